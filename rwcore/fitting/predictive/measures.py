"""The measures of a predictive check. Each averages one per-trial value within cells of trials."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.data.dataset import ChoiceDataset, Dataset, ResponseDataset
from rwcore.fitting.predictive.binning import (
    compute_bin_indices,
    compute_group_means,
    compute_occurrence_numbers,
    compute_row_ids,
)
from rwcore.fitting.predictive.choice_targets import TargetOption, list_target_options
from rwcore.fitting.predictive.trial_types import (
    MAX_PLOTTED_TRIAL_TYPES,
    TrialTypes,
    find_trial_types,
    pool_trial_types,
)
from rwcore.likelihood.behavior_models import BehaviorModel

_STAY_LABELS = ("After a good outcome", "After a bad outcome")


class Cell(NamedTuple):
    """The trials of one group and trial type, within one bin of presentations."""

    group_index: int
    trial_type: str
    first_presentation: int | None = None
    """Counts the trials of this type in a block, from 1. None if the cell has all of them."""
    last_presentation: int | None = None
    mean_trial: float | None = None
    """The mean position of the cell's trials in their blocks, from 1."""


class Measure(NamedTuple):
    """A per-trial value, and the cells in which it is averaged."""

    name: str
    cells: list[Cell]
    evaluate: Callable[[Any, Any], tuple[Array, Array]]
    """Maps (history, replicate) to each trial's cell index and value, which is NaN if not counted.

    `replicate` supplies each trial's behavior, and `history` the trials that preceded it.
    """
    is_proportion: bool = True
    is_plotted: bool = True

    def compute_means(self, history: Dataset, replicate: Dataset) -> Array:
        """Return the mean value of each cell, or NaN if no trial counts. See `evaluate`."""
        return compute_group_means(*self.evaluate(history, replicate), len(self.cells))


def _bin_presentations(
    dataset: Dataset, trial_types: TrialTypes, group_indices: Array
) -> tuple[list[Cell], Array]:
    """Return the cells, sorted by group, trial type and bin, and each trial's cell index."""
    type_indices = trial_types.indices
    presentations = compute_occurrence_numbers(dataset.block_indices, type_indices)
    max_presentations = np.zeros(len(trial_types.labels), np.intp)
    np.maximum.at(max_presentations, type_indices, presentations)
    trial_groups = group_indices[dataset.participant_indices]
    bin_indices = compute_bin_indices(presentations, max_presentations[type_indices])
    cell_indices = compute_row_ids(np.column_stack([trial_groups, type_indices, bin_indices]))
    ranking = np.lexsort((presentations, cell_indices))
    cell_sizes = np.bincount(cell_indices)
    cell_ends = cell_sizes.cumsum()
    first_rows, last_rows = ranking[cell_ends - cell_sizes], ranking[cell_ends - 1]
    mean_trials = compute_group_means(
        cell_indices, compute_occurrence_numbers(dataset.block_indices).astype(float)
    )
    cells = map(
        Cell,
        trial_groups[first_rows].tolist(),
        [trial_types.labels[index] for index in type_indices[first_rows].tolist()],
        presentations[first_rows].tolist(),
        presentations[last_rows].tolist(),
        mean_trials.tolist(),
    )
    return list(cells), cell_indices


def _build_curve_measures(
    dataset: Dataset,
    trial_types: TrialTypes,
    group_indices: Array,
    name: str,
    compute_values: Callable[[Any], Array],
) -> list[Measure]:
    """Return a measure by trial type, followed by a pooled one if it has too many to plot."""

    def build_measure(types: TrialTypes) -> Measure:
        cells, cell_indices = _bin_presentations(dataset, types, group_indices)
        return Measure(
            name,
            cells,
            lambda _history, replicate: (cell_indices, compute_values(replicate)),
            is_proportion=isinstance(dataset, ChoiceDataset),
            is_plotted=len(types.labels) <= MAX_PLOTTED_TRIAL_TYPES,
        )

    measure = build_measure(trial_types)
    return [measure] if measure.is_plotted else [measure, build_measure(pool_trial_types(dataset))]


def _find_choice_trial_types(dataset: ChoiceDataset) -> TrialTypes:
    """Return the trial types, which are pooled if blocks only repeat one task with new options."""
    trial_types = find_trial_types(dataset)
    is_mixed = (np.diff(trial_types.indices) != 0) & (np.diff(dataset.block_indices) == 0)
    has_labels = dataset.stimulus_contexts or dataset.parameter_levels
    return trial_types if has_labels or is_mixed.any() else pool_trial_types(dataset)


def _select_informative_target(dataset: ChoiceDataset, trial_types: TrialTypes) -> TargetOption:
    """Return the option whose curves, over all groups together, are farthest from chance."""
    chance_level = 1 / (dataset.stimulus_indices >= 0).sum(axis=1)
    _, cell_indices = _bin_presentations(
        dataset, trial_types, np.zeros(len(dataset.participants), np.intp)
    )

    def compute_deviation(target: TargetOption) -> float:
        excess = target.compute_choice_indicator(dataset) - chance_level
        return float(np.nansum(compute_group_means(cell_indices, excess) ** 2))

    return max(list_target_options(dataset), key=compute_deviation)


def _build_stay_measure(
    dataset: ChoiceDataset, group_indices: Array, outcome_thresholds: float | Array
) -> Measure:
    """Return the rate of repeating a choice that is offered again, after good and bad outcomes.

    A free choice is compared with the previous trial of its block and context. A good outcome is
    above `outcome_thresholds`, a scalar or an array with one value per participant.
    """
    run_ids = compute_row_ids(
        np.column_stack([dataset.block_indices, dataset.get_context_indices()])
    )
    ranking = np.argsort(run_ids, kind="stable")
    previous_rows = np.zeros(len(ranking), np.intp)
    previous_rows[ranking[1:]] = ranking[:-1]
    is_eligible = (compute_occurrence_numbers(run_ids) > 1) & dataset.get_scored_mask()
    thresholds = np.broadcast_to(outcome_thresholds, len(group_indices))[
        dataset.participant_indices
    ]
    first_cell_indices = len(_STAY_LABELS) * group_indices[dataset.participant_indices]

    def evaluate_stays(history: ChoiceDataset, replicate: ChoiceDataset) -> tuple[Array, Array]:
        previous_choice, outcome = history.choice[previous_rows], history.outcome[previous_rows]
        is_counted = (
            is_eligible
            & (previous_choice >= 0)
            & (dataset.stimulus_indices == previous_choice[:, None]).any(axis=1)
            & ~np.isnan(outcome)
        )
        return (
            first_cell_indices + (outcome <= thresholds),
            np.where(is_counted, replicate.choice == previous_choice, np.nan),
        )

    cells = [
        Cell(index, label) for index in range(group_indices.max() + 1) for label in _STAY_LABELS
    ]
    return Measure("Chose the same again", cells, evaluate_stays)


def _build_choice_measures(
    dataset: ChoiceDataset, group_indices: Array, behavior_model: BehaviorModel
) -> list[Measure]:
    """Return the learning curves and the stay rates of a choice task."""
    trial_types = _find_choice_trial_types(dataset)
    target = _select_informative_target(dataset, trial_types)
    curve_measures = _build_curve_measures(
        dataset,
        trial_types,
        group_indices,
        f"Chose {target.label}",
        target.compute_choice_indicator,
    )
    return [
        *curve_measures,
        _build_stay_measure(dataset, group_indices, behavior_model.initial_values),
    ]


def _build_response_measures(
    dataset: ResponseDataset, group_indices: Array, _behavior_model: BehaviorModel
) -> list[Measure]:
    """Return the mean response curves of a response task."""
    return _build_curve_measures(
        dataset,
        find_trial_types(dataset),
        group_indices,
        "Mean response",
        lambda replicate: replicate.response,
    )


_MEASURE_BUILDERS: dict[type[Dataset], Callable[[Any, Array, BehaviorModel], list[Measure]]] = {
    ChoiceDataset: _build_choice_measures,
    ResponseDataset: _build_response_measures,
}


def build_measures(
    dataset: Dataset, group_indices: Array, behavior_model: BehaviorModel
) -> list[Measure]:
    """Return the measures of the task type of `dataset`, with `group_indices` by participant."""
    return _MEASURE_BUILDERS[type(dataset)](dataset, group_indices, behavior_model)
