"""Grouping rows by pairs of integer codes."""

from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.data.categorical_column import compute_change_mask, iter_chunk_slices


class CodePairs(NamedTuple):
    """The distinct (first, second) pairs of two code arrays, in sorted order."""

    first: Array
    second: Array
    pair_indices: Array
    """The index of each row's pair."""


def find_distinct_values(values: Array) -> Array:
    """Return the sorted distinct `values`. `np.unique` needs a module that the page lacks."""
    sorted_values = np.sort(values, axis=None)
    distinct_values: Array = sorted_values[compute_change_mask(sorted_values)]
    return distinct_values


def find_code_pairs(first: Array, second: Array) -> Job[CodePairs]:
    """Group rows by `first` and `second`, non-empty arrays of non-negative codes."""
    base = int(second.max()) + 1
    chunk_slices = list(iter_chunk_slices(len(first)))

    def compute_keys(rows: slice) -> Array:
        """Return one integer for the pair of each of `rows`."""
        keys: Array = first[rows].astype(np.int64) * base + second[rows]
        return keys

    chunk_keys = []
    for chunk_slice in chunk_slices:
        chunk_keys.append(find_distinct_values(compute_keys(chunk_slice)))
        yield 0
    keys = find_distinct_values(np.concatenate(chunk_keys))
    pair_indices = np.empty(len(first), np.int32)
    for chunk_slice in chunk_slices:
        pair_indices[chunk_slice] = keys.searchsorted(compute_keys(chunk_slice))
        yield 0
    return CodePairs((keys // base).astype(np.int32), (keys % base).astype(np.int32), pair_indices)
