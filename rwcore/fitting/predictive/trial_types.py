"""Classify trials by the stimuli shown, their context, and whether there was feedback."""

from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.data.dataset import Dataset
from rwcore.fitting.predictive.binning import compute_row_ids

MAX_PLOTTED_TRIAL_TYPES = 48
"""With more trial types, a plot draws them together. A table still lists each."""
POOLED_LABEL = "All trials"


class TrialTypes(NamedTuple):
    """The trial types of a dataset."""

    labels: list[str]
    indices: Array
    """An index into `labels` for each trial."""


def pool_trial_types(dataset: Dataset) -> TrialTypes:
    """Return a single trial type that has every trial of `dataset`."""
    return TrialTypes([POOLED_LABEL], np.zeros(len(dataset.outcome), np.intp))


def _format_stimuli(dataset: Dataset, stimulus_indices: list[int], names: list[str]) -> str:
    """Return the label of a compound or a set of options, whose stimuli have `names`."""
    if not names:
        return "No cue"
    compound_separator = "" if max(map(len, names)) == 1 else " + "
    label = (compound_separator if dataset.has_compounds else " or ").join(names)
    if not dataset.stimulus_contexts:
        return label
    context = dataset.stimulus_contexts[stimulus_indices[0]][1]
    return f"{label} ({context})" if dataset.has_compounds else f"{context}: {label}"


def find_trial_types(dataset: Dataset) -> TrialTypes:
    """Return a trial type for each set of stimuli, with its trials without feedback as another.

    Test trials are thus never averaged with the training trials of the same stimuli. Each level
    of `dataset.parameter_levels` also has separate trial types.
    """
    stimulus_indices = np.sort(dataset.stimulus_indices, axis=1)
    has_no_feedback = np.isnan(dataset.outcome)
    if not dataset.learns_from_missed_trials:  # A missed choice has no outcome in any phase.
        has_no_feedback &= ~dataset.get_missed_mask()
    level_columns = () if dataset.level_indices is None else dataset.level_indices.T
    type_indices = compute_row_ids(
        np.column_stack([has_no_feedback, *level_columns, stimulus_indices])
    )
    example_rows = np.empty(type_indices.max() + 1, np.intp)
    example_rows[type_indices] = np.arange(len(type_indices))
    labels, stimulus_names = [], dataset.stimulus_names
    for row in example_rows.tolist():
        stimuli = [index for index in stimulus_indices[row].tolist() if index >= 0]
        label = _format_stimuli(dataset, stimuli, [stimulus_names[index] for index in stimuli])
        level_labels = dict.fromkeys(
            levels.labels[column[row]]
            for levels, column in zip(dataset.parameter_levels, level_columns, strict=True)
        )
        labels.append(
            ", ".join([label, *level_labels, *["no feedback"] * int(has_no_feedback[row])])
        )
    return TrialTypes(labels, type_indices)
