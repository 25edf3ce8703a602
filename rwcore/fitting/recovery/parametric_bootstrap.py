"""Parametric bootstrap: recovery on the participants' trials, simulated from their estimates."""

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job, JobSequence
from rwcore.fitting.estimation import ModelFitSet
from rwcore.fitting.group.hierarchical import MIN_HIERARCHICAL_PARTICIPANTS
from rwcore.fitting.recovery.refit import copy_participants_as_agents, refit_models
from rwcore.fitting.recovery.results import RecoveryResult
from rwcore.fitting.recovery.statistics import SimulatedCohort
from rwcore.likelihood.batching import pack_trials
from rwcore.likelihood.participant_values import select_values
from rwcore.tasks.registry import create_evaluator, simulate_dataset

TARGET_AGENT_COUNT, MAX_AGENTS = 60, 200
MAX_SIMULATED_TRIALS = 60_000
"""The limit for each model, summed over its agents."""


def _select_source_participants(fit_set: ModelFitSet) -> Array:
    """Return each agent's participant index: all repeated, or evenly subsampled if too many."""
    participant_indices = fit_set.model_fits[0].largest_subgroup_fit.participant_indices
    mean_trial_count = np.bincount(fit_set.dataset.participant_indices)[participant_indices].mean()
    max_agent_count = min(
        max(int(MAX_SIMULATED_TRIALS / mean_trial_count), MIN_HIERARCHICAL_PARTICIPANTS), MAX_AGENTS
    )
    if len(participant_indices) > max_agent_count:
        subsample: Array = participant_indices[
            np.arange(max_agent_count) * len(participant_indices) // max_agent_count
        ]
        return subsample
    return np.repeat(
        participant_indices,
        min(
            -(-TARGET_AGENT_COUNT // len(participant_indices)),
            max_agent_count // len(participant_indices),
        ),
    )


def run_parametric_bootstrap(fit_set: ModelFitSet, seed: int) -> Job[RecoveryResult]:
    """Simulate agents from each model's estimates, and refit all models with the same options.

    An agent has the defaults of its participant. Of participants with different observation
    models, only the largest subgroup is simulated.
    """
    model_fits = [model_fit.largest_subgroup_fit for model_fit in fit_set.model_fits]
    participant_indices = _select_source_participants(fit_set)
    behavior_models = [
        model_fit.behavior_model.select_participants(participant_indices)
        for model_fit in model_fits
    ]
    stages = JobSequence([0] + [1, 4] * len(behavior_models))
    packed_trials = yield from stages.run_next(
        pack_trials(copy_participants_as_agents(fit_set.dataset, participant_indices))
    )
    cohorts = []
    for index, model_fit in enumerate(model_fits):
        true_values = {
            key: values[participant_indices] for key, values in model_fit.estimates.items()
        }
        agent_values = {
            key: select_values(values, participant_indices)
            for key, values in model_fit.parameter_values.items()
        }
        evaluator = create_evaluator(behavior_models[index], packed_trials)
        simulation_job = simulate_dataset(evaluator, agent_values, seed + (index << 32))
        dataset = yield from stages.run_next(simulation_job)
        refit_job = refit_models(dataset, behavior_models, fit_set.options)
        refits = yield from stages.run_next(refit_job)
        cohorts.append(SimulatedCohort(behavior_models[index], true_values, refits))
    sampled_count = len(set(participant_indices.tolist()))
    participant_count = len(fit_set.model_fits[0].participant_indices)
    reason = (
        "As binary and continuous responses cannot be mixed"
        if fit_set.model_fits[0].merged_fits
        else "To save time"
    )
    note = f"{reason}, agents stand in for {sampled_count:,} of the {participant_count:,} people."
    return RecoveryResult(
        tuple(behavior_models), tuple(cohorts), (note,) if sampled_count < participant_count else ()
    )
