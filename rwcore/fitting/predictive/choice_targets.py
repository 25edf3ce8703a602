"""The options whose choice rate summarizes a choice task."""

from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.data.dataset import ChoiceDataset
from rwcore.fitting.predictive.binning import compute_group_means, compute_row_ids


class TargetOption(NamedTuple):
    """The option whose choice rate is plotted, as a stimulus column for each trial."""

    label: str
    column_indices: Array

    def compute_choice_indicator(self, dataset: ChoiceDataset) -> Array:
        """Return 1 where the option was chosen, 0 where it was not, and NaN if not scored."""
        is_chosen = dataset.choice == self.select_values(dataset.stimulus_indices)
        return np.where(dataset.get_scored_mask(), is_chosen, np.nan)

    def select_values(self, table: Array) -> Array:
        """Return the option's entry in each row of `table`, of shape (trials, options)."""
        target_values: Array = table[np.arange(len(table)), self.column_indices]
        return target_values


def _find_best_option(dataset: ChoiceDataset) -> TargetOption:
    """Return each trial's offered option with the highest mean outcome in its block."""
    stimulus_indices = dataset.stimulus_indices
    is_chosen = dataset.stimulus_indices == dataset.choice[:, None]
    option_ids = compute_row_ids(
        np.stack(
            [np.repeat(dataset.block_indices, stimulus_indices.shape[1]), stimulus_indices.ravel()],
            1,
        )
    )
    forgone_outcomes = np.nan if dataset.forgone_outcomes is None else dataset.forgone_outcomes
    mean_outcomes = compute_group_means(
        option_ids, np.where(is_chosen, dataset.outcome[:, None], forgone_outcomes).ravel()
    )
    mean_outcomes = np.where(
        stimulus_indices < 0, np.nan, mean_outcomes[option_ids].reshape(stimulus_indices.shape)
    )
    return TargetOption(
        "the option that paid best",
        np.where(np.isnan(mean_outcomes), -np.inf, mean_outcomes).argmax(axis=1),
    )


def list_target_options(dataset: ChoiceDataset) -> list[TargetOption]:
    """Return the best option, preceded by a named one if every trial offers it as one of two.

    An option has the same name in every context.
    """
    targets, names = [_find_best_option(dataset)], dataset.stimulus_names
    name = names[min(index for index in dataset.stimulus_indices[0, :2] if index >= 0)]
    is_named = np.array([*(other == name for other in names), False])[dataset.stimulus_indices]
    if is_named.any(axis=1).all() and dataset.stimulus_indices[:, 2:].max(initial=-1) < 0:
        targets.insert(0, TargetOption(name, is_named.argmax(axis=1)))
    return targets
