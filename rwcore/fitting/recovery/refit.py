"""Datasets of simulated agents, and the refit of every model to them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job, JobSequence
from rwcore.data.dataset import ChoiceDataset, Dataset
from rwcore.fitting.constraints import FitOptions
from rwcore.fitting.estimation import fit_model
from rwcore.likelihood.batching import pack_trials
from rwcore.likelihood.behavior_models import BehaviorModel
from rwcore.likelihood.dataset_subsets import select_participants

_AGENT_NAME = "a simulated agent"


def copy_participants_as_agents(dataset: Dataset, participant_indices: Array) -> Dataset:
    """Return a dataset with one agent per entry of `participant_indices`, with its trials."""
    return replace(
        select_participants(dataset, participant_indices),
        participants=(_AGENT_NAME,) * len(participant_indices),
    )


def concatenate_first_trials(
    truncations: Sequence[tuple[ChoiceDataset, int]],
) -> Job[ChoiceDataset]:
    """Concatenate datasets, each truncated to the paired number of trials per agent.

    All agents must have the same task, with a single block.
    """
    chunks_by_field: dict[str, list[Array]] = {
        name: []
        for name in ("stimulus_indices", "outcome", "trial_numbers", "choice", "forgone_outcomes")
        if getattr(truncations[0][0], name) is not None
    }
    for dataset, trial_count in truncations:
        is_kept = dataset.trial_numbers <= trial_count
        for name, chunks in chunks_by_field.items():
            chunks.append(getattr(dataset, name)[is_kept])
        yield 0.0
    columns: dict[str, Any] = {
        name: np.concatenate(chunks) for name, chunks in chunks_by_field.items()
    }
    agent_indices = (columns["trial_numbers"] == 1).cumsum() - 1
    agent_count = int(agent_indices[-1]) + 1
    return replace(
        truncations[0][0],
        participants=(_AGENT_NAME,) * agent_count,
        conditions=("",) * agent_count,
        participant_indices=agent_indices,
        block_indices=agent_indices,
        **columns,
    )


class RefitResult(NamedTuple):
    """One model's fits to simulated agents. Arrays have one entry per agent."""

    estimates: dict[str, Array]
    nll: Array
    bic: Array
    trial_counts: Array

    def select_agents(self, agent_indices: Array) -> "RefitResult":
        """Return the fits of the agents at `agent_indices`."""
        estimates = {key: array[agent_indices] for key, array in self.estimates.items()}
        return RefitResult(
            estimates,
            self.nll[agent_indices],
            self.bic[agent_indices],
            self.trial_counts[agent_indices],
        )


def concatenate_refits(chunks: Sequence[RefitResult]) -> RefitResult:
    """Concatenate one model's fits to consecutive chunks of agents."""
    chunk_estimates, *other_fields = zip(*chunks, strict=True)
    estimates = {
        key: np.concatenate([arrays[key] for arrays in chunk_estimates])
        for key in chunk_estimates[0]
    }
    return RefitResult(estimates, *map(np.concatenate, other_fields))


def refit_models(
    dataset: Dataset, behavior_models: Sequence[BehaviorModel], options: FitOptions
) -> Job[list[RefitResult]]:
    """Fit each of `behavior_models` to `dataset`, and return the results in that order."""
    stages = JobSequence([0] + [1] * len(behavior_models))
    packed_trials = yield from stages.run_next(pack_trials(dataset))
    refits = []
    for behavior_model in behavior_models:
        model_fit = yield from stages.run_next(fit_model(packed_trials, behavior_model, options))
        refits.append(
            RefitResult(model_fit.estimates, model_fit.nll, model_fit.bic, model_fit.trial_counts)
        )
    return refits
