"""Group trials by key, and bin them by position."""

import numpy as np

from rwcore.common.arrays import Array

_MAX_BINS = 50


def compute_row_ids(keys: Array) -> Array:
    """Return consecutive ids from 0 for the rows of `keys`, equal for equal rows."""
    ranking = np.lexsort(keys.T[::-1])
    row_ids = np.empty(len(keys), np.intp)
    row_ids[ranking] = np.append(0, (np.diff(keys[ranking], axis=0) != 0).any(axis=1).cumsum())
    return row_ids


def compute_group_means(groups: Array, values: Array, group_count: int = 0) -> Array:
    """Return the mean of `values` in each group, ignoring NaN."""
    is_present, group_count = ~np.isnan(values), group_count or groups.max() + 1
    group_sizes = np.bincount(groups[is_present], minlength=group_count)
    return np.bincount(groups[is_present], values[is_present], group_count) / np.where(
        group_sizes, group_sizes, np.nan
    )


def compute_bin_indices(positions: Array, max_positions: Array | int) -> Array:
    """Return the bin of each 1-based position. 1 to `max_positions` span at most `_MAX_BINS`."""
    bin_indices: Array = (positions - 1) // -(-max_positions // _MAX_BINS)
    return bin_indices


def compute_bin_means(positions: Array, *series: Array) -> list[Array]:
    """Return the means of `positions` and of each of `series`, in at most `_MAX_BINS` bins."""
    bins = compute_bin_indices(positions, positions.max())
    return [compute_group_means(bins, values) for values in (positions.astype(float), *series)]


def compute_occurrence_numbers(*keys: Array) -> Array:
    """Return each row's 1-based position among the rows that are equal in all of `keys`."""
    row_ids = compute_row_ids(np.column_stack(keys))
    ranking = np.argsort(row_ids, kind="stable")
    sorted_ids, numbers = row_ids[ranking], np.empty(len(ranking), np.intp)
    numbers[ranking] = np.arange(len(ranking)) - np.searchsorted(sorted_ids, sorted_ids) + 1
    return numbers
