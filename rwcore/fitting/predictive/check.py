"""Compare each measure's observed means with their distribution under the fitted model.

A band comes from one-step-ahead simulation, in which each trial's behavior is sampled given the
participant's recorded history. A free-running agent needs the payoffs of options that were not
chosen, and the error in estimating those would put a true model outside its own bands.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job, JobSequence, run_jobs
from rwcore.common.rng import RandomStream
from rwcore.data.dataset import ChoiceDataset, Dataset
from rwcore.fitting.estimation import ModelFit
from rwcore.fitting.predictive.binning import compute_row_ids
from rwcore.fitting.predictive.measures import Measure, build_measures
from rwcore.likelihood.dataset_subsets import restrict_to_participants, select_participants
from rwcore.likelihood.evaluator import LikelihoodEvaluator
from rwcore.likelihood.participant_values import ParticipantValue
from rwcore.likelihood.trial_predictions import compute_trial_predictions
from rwcore.tasks.registry import simulate_dataset

MAX_CHECKED_TRIALS = 50_000
"""A larger study is checked on an evenly spaced sample of each group's participants."""
_TAIL_DENOMINATOR = 40
"""Each tail outside a band has probability 1/40."""
SIMULATION_COUNT = 2 * _TAIL_DENOMINATOR - 1
"""A further draw lies below the k-th lowest of n draws with probability k / (n + 1)."""
_TRIAL_CHUNK_SIZE = 50_000
_FREE_RUNNING_TRIAL_COUNT, _MAX_FREE_RUNNING_SIMULATIONS = 20_000, 10
_SEED = 1


class MeasureCheck(NamedTuple):
    """One measure's observed and simulated means. Arrays have one entry per cell."""

    measure: Measure
    participant_counts: Array
    trial_counts: Array
    observed: Array
    simulated: Array
    """The mean over simulations."""
    low: Array
    high: Array
    free_running: Array
    """The mean of agents that learn from their own choices. NaN for a response task."""


class PredictiveCheck(NamedTuple):
    """The predictive check of one fitted model."""

    model_id: str
    group_labels: list[str]
    measure_checks: list[MeasureCheck]
    checked_participant_count: int
    fitted_participant_count: int


def compute_band(simulated_means: Array) -> tuple[Array, Array, Array]:
    """Return the mean and the 95% limits of `simulated_means`, of shape (simulations, cells).

    NaN entries are ignored. The limits are order statistics, and at most the extremes.
    """
    counts = (~np.isnan(simulated_means)).sum(axis=0)
    ranks = np.maximum((counts + 1) // _TAIL_DENOMINATOR, 1)
    sorted_means, cell_indices = np.sort(simulated_means, axis=0), np.arange(len(counts))
    return (
        np.nansum(simulated_means, axis=0) / np.where(counts, counts, np.nan),
        sorted_means[ranks - 1, cell_indices],
        sorted_means[counts - ranks, cell_indices],
    )


def _sample_participants(model_fit: ModelFit, participant_groups: Sequence[str]) -> Array:
    """Return the fitted participants, or every n-th of each group to fit `MAX_CHECKED_TRIALS`."""
    participant_indices = model_fit.participant_indices
    trial_count = np.bincount(model_fit.dataset.participant_indices)[participant_indices].sum()
    stride = -(-int(trial_count) // MAX_CHECKED_TRIALS)
    indices_by_group: dict[str, list[int]] = {}
    for index in participant_indices.tolist():
        indices_by_group.setdefault(participant_groups[index], []).append(index)
    return np.sort(np.concatenate([indices[::stride] for indices in indices_by_group.values()]))


def _iter_chunk_sizes(trial_count: int) -> Iterator[int]:
    """Split `SIMULATION_COUNT` simulations of `trial_count` trials into chunks."""
    chunk_size = max(_TRIAL_CHUNK_SIZE // trial_count, 1)
    for start in range(0, SIMULATION_COUNT, chunk_size):
        yield min(chunk_size, SIMULATION_COUNT - start)


class _Simulator(NamedTuple):
    """Simulates the dataset of `evaluator`. Each method returns (simulations, cells) means."""

    evaluator: LikelihoodEvaluator
    values: Mapping[str, ParticipantValue]
    measures: list[Measure]

    def _compute_means(self, history: Dataset, replicate: Dataset) -> Array:
        """Return the cell means of all measures, concatenated."""
        return np.concatenate(
            [measure.compute_means(history, replicate) for measure in self.measures]
        )

    def simulate_free_running(self, simulation_count: int, seed: int) -> Job[Array]:
        """Simulate whole sessions, in which agents learn from their own behavior."""
        participant_indices = np.arange(len(self.evaluator.dataset.participants))
        stages = JobSequence([1, 9])
        evaluator, values = yield from stages.run_next(
            restrict_to_participants(
                self.evaluator, self.values, np.tile(participant_indices, simulation_count)
            )
        )
        simulated = yield from stages.run_next(simulate_dataset(evaluator, values, seed))
        means = []
        for agent_indices in np.arange(len(simulated.participants)).reshape(simulation_count, -1):
            replicate = select_participants(simulated, agent_indices)
            means.append(self._compute_means(replicate, replicate))
            yield 1.0
        return np.array(means)

    def simulate_one_step_ahead(self) -> Job[Array]:
        """Sample each trial's behavior `SIMULATION_COUNT` times, given the recorded history."""
        observed = self.evaluator.dataset
        if not isinstance(observed, ChoiceDataset):  # A response does not affect later trials.
            chunk_sizes = _iter_chunk_sizes(len(observed.outcome))
            chunks = yield from run_jobs(
                self.simulate_free_running(size, _SEED + index)
                for index, size in enumerate(chunk_sizes)
            )
            return np.concatenate(chunks)
        predictions = yield from JobSequence([1, 4]).run_next(
            compute_trial_predictions(self.evaluator, self.values)
        )
        cumulative = np.nan_to_num(predictions.choice_probabilities).T.cumsum(axis=0)
        rng, rows, means = RandomStream(_SEED), np.arange(len(observed.choice)), []
        is_scored = observed.get_scored_mask()
        for index in range(SIMULATION_COUNT):
            columns = (cumulative[:-1] <= rng.draw_uniform(len(rows)) * cumulative[-1]).sum(axis=0)
            choice = np.where(is_scored, observed.stimulus_indices[rows, columns], observed.choice)
            means.append(self._compute_means(observed, replace(observed, choice=choice)))
            yield 0.2 + 0.8 * (index + 1) / SIMULATION_COUNT
        return np.array(means)


def _check_measure(measure: Measure, observed: Dataset, simulated_means: Array) -> MeasureCheck:
    """Compare `observed` with `simulated_means`: the mean, low, high and free-running rows."""
    cell_indices, values = measure.evaluate(observed, observed)
    is_counted, cell_count = ~np.isnan(values), len(measure.cells)
    pair_ids = compute_row_ids(np.column_stack([cell_indices, observed.participant_indices]))
    pair_cells = np.full(pair_ids.max() + 1, -1)
    pair_cells[pair_ids[is_counted]] = cell_indices[is_counted]
    return MeasureCheck(
        measure,
        np.bincount(pair_cells[pair_cells >= 0], minlength=cell_count),
        np.bincount(cell_indices[is_counted], minlength=cell_count),
        measure.compute_means(observed, observed),
        *simulated_means,
    )


def run_predictive_check(
    model_fit: ModelFit, participant_groups: Sequence[str]
) -> Job[PredictiveCheck]:
    """Simulate every participant from their estimates, and compute a 95% band for each cell.

    Of participants with different observation models, only the largest subgroup is checked.

    Args:
        model_fit: The fit whose estimates are simulated, on its participants' own trials.
        participant_groups: The group label of each participant in the dataset of `model_fit`.
    """
    subgroup_fit = model_fit.largest_subgroup_fit
    participant_indices = _sample_participants(subgroup_fit, participant_groups)
    labels = [participant_groups[index] for index in participant_indices.tolist()]
    index_by_label = {label: index for index, label in enumerate(sorted(set(labels)))}
    stages = JobSequence([1, 5, 4])
    evaluator, values = yield from stages.run_next(
        restrict_to_participants(
            subgroup_fit.evaluator, subgroup_fit.parameter_values, participant_indices
        )
    )
    observed, group_indices = (
        evaluator.dataset,
        np.array([index_by_label[label] for label in labels]),
    )
    measures = build_measures(observed, group_indices, evaluator.behavior_model)
    simulator = _Simulator(evaluator, values, measures)
    band = compute_band((yield from stages.run_next(simulator.simulate_one_step_ahead())))
    free_running_means = np.full(len(band[0]), np.nan)
    if isinstance(observed, ChoiceDataset):
        simulation_count = min(
            max(_FREE_RUNNING_TRIAL_COUNT // len(observed.choice), 1), _MAX_FREE_RUNNING_SIMULATIONS
        )
        free_running_means, *_ = compute_band(
            (yield from stages.run_next(simulator.simulate_free_running(simulation_count, _SEED)))
        )
    cell_ends = np.cumsum([len(measure.cells) for measure in measures])
    means_by_measure = np.split(np.array([*band, free_running_means]), cell_ends[:-1], axis=1)
    return PredictiveCheck(
        model_fit.behavior_model.id,
        list(index_by_label),
        [
            _check_measure(measure, observed, means)
            for measure, means in zip(measures, means_by_measure, strict=True)
        ],
        len(participant_indices),
        len(model_fit.participant_indices),
    )
