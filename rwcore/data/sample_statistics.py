"""Model-free statistics of sample rows, which decide cheaply what to ask or to score."""

import math

import numpy as np

from rwcore.common.arrays import Array
from rwcore.data.categorical_column import compute_change_mask
from rwcore.data.grouping import find_distinct_values

_MAX_EXCEPTION_FRACTION = 0.01
_MIN_ROWS_PER_GROUP = 4


def combine_codes(*code_arrays: Array) -> Array:
    """Return consecutive codes from 0 for the distinct combinations of codes (each at least −1)."""
    keys = np.zeros(len(code_arrays[0]), np.int64)
    for codes in code_arrays:
        keys = keys * (int(codes.max(initial=0)) + 2) + codes + 1
    if keys.max(initial=0) < 16 * len(keys):
        ranks: Array = (np.bincount(keys) > 0).cumsum() - 1
        return ranks.take(keys)
    return find_distinct_values(keys).searchsorted(keys)


def count_combinations(*code_arrays: Array) -> int:
    """Return the number of distinct combinations of the codes in `code_arrays`."""
    return int(combine_codes(*code_arrays).max(initial=-1)) + 1


def is_function_of(codes: Array, *group_arrays: Array) -> bool:
    """Return whether `codes` is constant for each combination of the codes in `group_arrays`."""
    group_codes = combine_codes(*group_arrays)
    return count_combinations(group_codes, codes) == count_combinations(group_codes)


def is_determined_by(codes: Array, group_codes: Array) -> bool:
    """Return whether `codes` is constant within the groups, but for 1% of the rows.

    `group_codes` are from `combine_codes`. Groups that are too small to show this give False.
    """
    group_count = int(group_codes.max()) + 1
    if group_count * _MIN_ROWS_PER_GROUP > len(codes):
        return False
    pair_codes = combine_codes(group_codes, codes)
    modal_counts = np.zeros(group_count, np.intp)
    np.maximum.at(modal_counts, group_codes, np.bincount(pair_codes)[pair_codes])
    return bool(modal_counts.sum() >= (1 - _MAX_EXCEPTION_FRACTION) * len(codes))


def repeats_above_chance(codes: Array, label_count: float) -> bool:
    """Return whether `codes` repeat clearly more than uniform draws from `label_count` labels."""
    expected_count = len(codes) / label_count
    repeat_count = np.count_nonzero(np.diff(codes) == 0)
    return bool(repeat_count > 1.1 * expected_count + 1.5 * math.sqrt(expected_count / 2))


def compute_total_entropy(*code_arrays: Array) -> float:
    """Return the NLL of the combinations in `code_arrays` under their own frequencies."""
    counts = np.bincount(combine_codes(*code_arrays))
    return float(-counts @ np.log(counts / counts.sum()))


def find_next_presentations(sequence_codes: Array, stimuli: Array, targets: Array) -> Array:
    """Return each trial's next row in its sequence that presents its target, or −1 for none.

    Args:
        sequence_codes: Rows with different codes share no learning.
        stimuli: Codes of shape (trials, stimuli per trial), padded with −1.
        targets: A stimulus code for each trial, or −1.
    """
    row_count, base = len(targets), max(int(stimuli.max()), int(targets.max())) + 2
    rows, offsets = np.arange(row_count), sequence_codes.astype(np.int64) * base + 1
    keys = np.sort((offsets[:, None] + stimuli) * row_count + rows[:, None], axis=None)
    positions = keys.searchsorted((offsets + targets) * row_count + rows, "right")
    groups, next_rows = np.divmod(np.append(keys, -1)[positions], row_count)
    return np.where((groups == offsets + targets) & (targets >= 0), next_rows, -1)


def subtract_group_means(values: Array, group_codes: Array) -> Array:
    """Return `values` less the mean of each one's group."""
    means = np.bincount(group_codes, values) / np.maximum(np.bincount(group_codes), 1)
    residuals: Array = values - means[group_codes]
    return residuals


def compute_z_score(first: Array, second: Array, group_codes: Array) -> float:
    """Return the within-group correlation in standard errors, over rows in which neither is NaN."""
    is_valid = ~np.isnan(first + second)
    first, second = (
        subtract_group_means(values[is_valid], group_codes[is_valid]) for values in (first, second)
    )
    return compute_correlation(first, second) * math.sqrt(len(first))


def compute_correlation(first: Array, second: Array) -> float:
    """Return the Pearson correlation of two vectors, or 0 if either is constant or empty."""
    if not len(first):
        return 0.0
    first, second = first - first.mean(), second - second.mean()
    norm = math.sqrt((first @ first) * (second @ second))
    return float(first @ second / norm) if norm > 1e-9 else 0.0


def sort_into_sequences(sequence_keys: Array, row_mask: Array) -> tuple[Array, Array]:
    """Return the rows in `row_mask`, stably sorted by key, and each one's sequence index from 0."""
    rows = np.flatnonzero(row_mask)
    rows = rows[sequence_keys[rows].argsort(kind="stable")]
    return rows, compute_change_mask(sequence_keys[rows]).cumsum() - 1


def is_contiguous(codes: Array) -> bool:
    """Return whether each value of `codes` occupies a single run of rows."""
    run_codes = codes[compute_change_mask(codes)]
    return len(find_distinct_values(run_codes)) == len(run_codes)
