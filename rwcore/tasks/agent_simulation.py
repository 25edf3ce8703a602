"""Simulate agents in a choice task: each samples a choice, and learns from its payoff."""

from collections.abc import Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.common.rng import RandomStream
from rwcore.data.dataset import ChoiceDataset
from rwcore.likelihood.batching import TrialWindow, pack_trials
from rwcore.likelihood.behavior_models import BehaviorModel
from rwcore.likelihood.choice_evaluator import ChoiceEvaluator
from rwcore.likelihood.evaluator import TrialFeedback, to_parameter_set

_NEIGHBOR_COUNT = 5


class PayoffSchedule(NamedTuple):
    """The options offered on each trial, and the payoff of each."""

    dataset: ChoiceDataset
    """The options offered, and the trials that are missed, forced or show forgone outcomes."""
    payoffs: Array
    """The outcome of each option in `dataset.stimulus_indices`, if it is chosen."""


def build_payoff_schedule(payoffs: Array, option_labels: tuple[str, ...]) -> PayoffSchedule:
    """Return a schedule with one block per agent. `payoffs` has shape (agents, trials, options)."""
    agent_count, trial_count, option_count = payoffs.shape
    agent_indices = np.repeat(np.arange(agent_count), trial_count)
    dataset = ChoiceDataset(
        participants=tuple(str(index + 1) for index in range(agent_count)),
        conditions=("",) * agent_count,
        stimulus_labels=option_labels,
        participant_indices=agent_indices,
        block_indices=agent_indices,
        stimulus_indices=np.tile(np.arange(option_count), (len(agent_indices), 1)),
        outcome=np.zeros(len(agent_indices)),
        trial_numbers=np.tile(np.arange(1, trial_count + 1), agent_count),
        choice=np.zeros(len(agent_indices), np.intp),
    )
    return PayoffSchedule(dataset, payoffs.reshape(-1, option_count))


def resample_payoff_schedule(dataset: ChoiceDataset, rng: RandomStream) -> Job[PayoffSchedule]:
    """Return a schedule on which agents can repeat the participants' trials.

    An option's payoff is its recorded outcome, received or forgone. Otherwise it is sampled from
    the five nearest such outcomes in the block. If there are none, or the trial had no feedback, it
    is the outcome of the current trial.
    """
    payoffs = np.repeat(dataset.outcome[:, None], dataset.stimulus_indices.shape[1], axis=1)
    recorded_mask = dataset.stimulus_indices == dataset.choice[:, None]
    if dataset.forgone_outcomes is not None:
        shown_mask = ~np.isnan(dataset.forgone_outcomes)
        payoffs[shown_mask] = dataset.forgone_outcomes[shown_mask]
        recorded_mask |= shown_mask
    feedback_mask = ~np.isnan(payoffs)
    source_mask = feedback_mask & recorded_mask & (dataset.choice >= 0)[:, None]
    target_mask = feedback_mask & ~recorded_mask
    block_ends = np.searchsorted(
        dataset.block_indices, np.arange(dataset.block_indices[-1] + 1), "right"
    ).tolist()
    for start, end in zip([0, *block_ends], block_ends, strict=False):
        offered_options, block_payoffs = dataset.stimulus_indices[start:end], payoffs[start:end]
        for option in sorted(set(offered_options[source_mask[start:end]].tolist())):
            source_cells = np.nonzero((offered_options == option) & source_mask[start:end])
            target_cells = np.nonzero((offered_options == option) & target_mask[start:end])
            source_trials, target_trials = source_cells[0], target_cells[0]
            neighbor_count = min(_NEIGHBOR_COUNT, len(source_trials))
            first_neighbors = (
                np.searchsorted(source_trials, target_trials) - neighbor_count // 2
            ).clip(0, len(source_trials) - neighbor_count)
            sampled_neighbors = first_neighbors + (
                neighbor_count * rng.draw_uniform(len(target_trials))
            ).astype(np.intp)
            block_payoffs[target_cells] = block_payoffs[source_cells][sampled_neighbors]
        yield end / block_ends[-1]
    return PayoffSchedule(dataset, payoffs)


def _compute_forgone_outcomes(
    schedule: PayoffSchedule, rows: Array, chosen_columns: Array
) -> Array | None:
    """Return the forgone outcomes of agents that take `chosen_columns` on the trials at `rows`.

    An agent sees the options that the participant saw. If it takes one of those, it sees the
    participant's choice instead. The result has the shape of `schedule.payoffs[rows]`.
    """
    dataset = schedule.dataset
    if dataset.forgone_outcomes is None:
        return None
    shown_mask = ~np.isnan(dataset.forgone_outcomes[rows])
    agent_mask = np.arange(shown_mask.shape[-1]) == chosen_columns[..., None]
    participant_mask = dataset.stimulus_indices[rows] == dataset.choice[rows][..., None]
    shown_mask |= participant_mask & (shown_mask & agent_mask).any(axis=-1, keepdims=True)
    return np.where(shown_mask & ~agent_mask, schedule.payoffs[rows], np.nan)


def simulate_choices(
    behavior_model: BehaviorModel,
    values: Mapping[str, float | Array],
    schedule: PayoffSchedule,
    rng: RandomStream,
) -> Job[ChoiceDataset]:
    """Return `schedule.dataset` with simulated choices and outcomes.

    Missed trials stay missed, and forced trials keep their choices.

    Args:
        values: By parameter key, a scalar or an array with one value per agent.
        rng: Supplies one uniform draw per trial.
    """
    dataset, trial_count = schedule.dataset, len(schedule.payoffs)
    choice = dataset.stimulus_indices[:, 0].copy()
    choice[dataset.choice < 0] = -1
    # Packing moves the choice first, so a placeholder choice of the first option keeps the order.
    placeholder_outcome = np.where(np.isnan(schedule.payoffs).any(axis=1), np.nan, 0)
    packed_trials = yield from pack_trials(
        replace(dataset, choice=choice, outcome=placeholder_outcome, forgone_outcomes=None)
    )
    recorded_columns = (dataset.stimulus_indices == dataset.choice[:, None]).argmax(axis=1)
    evaluator = ChoiceEvaluator(behavior_model, packed_trials)
    draws = rng.draw_uniform(trial_count)
    parameter_set = to_parameter_set({**behavior_model.fixed_values, **values})
    chosen_columns, finished_trial_count = np.zeros(trial_count, np.intp), 0
    blocks = packed_trials.get_participant_blocks(np.arange(packed_trials.participant_count))

    for batch in evaluator.iter_batches(parameter_set, *blocks):
        for window in batch.windows:
            for index, (offered_cues, active_mask) in enumerate(
                zip(window.cue_indices, window.active_mask[:, None], strict=True)
            ):
                trial = TrialWindow(window.trial_indices[index, None], None, offered_cues[None])
                rows = packed_trials.dataset_indices[trial.trial_indices]
                signals = [
                    learner.get_cue_state("v", evaluator.get_valued_cues(learner, trial)[0])[
                        :, None
                    ]
                    for learner in batch.learners
                ]
                with np.errstate(all="ignore"):
                    probabilities = behavior_model.observation_model.compute_probabilities(
                        evaluator.build_choice_observations(trial, signals), batch.parameter_values
                    )
                cumulative = probabilities.cumsum(axis=0)
                column = (cumulative[:-1] <= draws[rows] * cumulative[-1]).sum(axis=0)
                if dataset.forced_mask is not None:
                    column = np.where(dataset.forced_mask[rows], recorded_columns[rows], column)
                chosen_cue = np.take_along_axis(trial.cue_indices, column[None], axis=1)
                shown = _compute_forgone_outcomes(schedule, rows, column)
                forgone = evaluator.build_forgone_feedback(
                    trial.cue_indices, None if shown is None else np.moveaxis(shown, -1, 1)
                )
                feedback = TrialFeedback(chosen_cue, schedule.payoffs[rows, column], forgone)
                for learner in batch.learners:
                    batch.evaluator.update_learner(learner, batch.parameter_values, trial, feedback)
                chosen_columns[rows[active_mask]] = column[active_mask]
                finished_trial_count += int(active_mask.sum())
                yield finished_trial_count / trial_count
    all_rows, has_choice = np.arange(trial_count), choice >= 0
    return replace(
        dataset,
        choice=np.where(has_choice, dataset.stimulus_indices[all_rows, chosen_columns], -1),
        outcome=np.where(has_choice, schedule.payoffs[all_rows, chosen_columns], np.nan),
        forgone_outcomes=_compute_forgone_outcomes(schedule, all_rows, chosen_columns),
    )
