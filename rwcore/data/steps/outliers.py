"""Outlier detection for a column of outcomes or responses, from its values and their counts.

The values are split at their widest gaps into a core and up to two tails. A tail is outlying if
its gap is large for the core's range and shape, or if it lies outside the core's rating scale.
"""

import re
from itertools import product
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.parameter import format_number

MAX_TAIL_VALUES = 30
"""A tail with more distinct values than this is part of the distribution."""
_GAP_CANDIDATE_COUNT = 3
_MAX_TAIL_FRACTION = 0.15
_MAX_GAP_THRESHOLD = 20
"""This and the next thresholds are gaps in multiples of the core's range."""
_SINGLE_GAP_THRESHOLD = 5
_RARE_GAP_THRESHOLD = 10
_RECURRENT_GAP_THRESHOLD = 50
_SCALE_MAXIMA = (1, 4, 5, 6, 7, 9, 10, 100)
_MIN_SCALE_END_COUNT = 4
_SENTINEL_PATTERN = re.compile(r"-?(9+|([78])\2+|99+[78])")


class _Histogram(NamedTuple):
    """Distinct values in ascending order, and the number of rows that have each."""

    values: Array
    counts: Array

    def select_range(self, start: int, stop: int) -> "_Histogram":
        """Return the entries from index `start` up to `stop`."""
        return _Histogram(self.values[start:stop], self.counts[start:stop])

    @property
    def value_range(self) -> float:
        return float(self.values[-1] - self.values[0])

    @property
    def tail_weight(self) -> float:
        """The range over the interdecile range: 1 if two-valued, about 2 if normal."""
        cumulative_counts = self.counts.cumsum()
        low, high = self.values[
            cumulative_counts.searchsorted(cumulative_counts[-1] * np.array([0.1, 0.9]))
        ]
        return self.value_range / float(high - low) if high > low else 1.0


def _is_sentinel(value: float) -> bool:
    """Return whether `value` has the form of a missing-value code, such as -99, 888 or 998."""
    return _SENTINEL_PATTERN.fullmatch(format_number(value)) is not None


def _is_outside_scale(core: _Histogram, tail: _Histogram) -> bool:
    """Return whether the responses in `core` fill a conventional scale that excludes `tail`."""
    if core.values[0] < 0:
        return False
    is_integral = not (core.values[:1000] % 1).any()
    if tail.values[0] < 0:
        # A bipolar scale has a run of negative values, and noise around 0 has fractional ones.
        has_codes_only = len(tail.values) <= 2 and not (tail.values % 1).any()
        return has_codes_only and not (
            is_integral and 1 < core.values[-1] <= 3 and tail.values[-1] >= -3
        )
    maximum = next((maximum for maximum in _SCALE_MAXIMA if maximum >= core.values[-1]), np.inf)
    end_count = core.counts[core.values > 0.9 * maximum].sum()
    nearest = tail.values[0]
    if nearest <= maximum + 1 or not (is_integral or core.values[-1] == maximum):
        return False
    # The top of a scale is well populated, unlike the tail of a count or of an amplitude.
    min_end_count = max(_MIN_SCALE_END_COUNT, 0.04 * core.counts.sum())
    if nearest <= 10 and not _is_sentinel(nearest):
        min_end_count *= 3
    return bool(end_count >= min_end_count)


def _is_outlying_tail(core: _Histogram, tail: _Histogram, *, is_response: bool) -> bool:
    """Return whether `tail`, which lies to one side of `core`, is unlikely to be valid data."""
    gap = max(tail.values[0] - core.values[-1], core.values[0] - tail.values[-1])
    relative_gap = gap / core.value_range
    row_count = core.counts.sum() + tail.counts.sum()
    if all(map(_is_sentinel, tail.values)):
        changes_sign = tail.values[-1] < 0 <= core.values[0]
        if changes_sign or relative_gap > (2 if abs(tail.values).min() < 10 else 0.5):
            return True
    if tail.counts.sum() > _MAX_TAIL_FRACTION * row_count:
        return False
    threshold = min(core.tail_weight**2, _MAX_GAP_THRESHOLD)
    if is_response:
        return bool(relative_gap >= 1.5 * threshold) or _is_outside_scale(core, tail)
    # An outcome that recurs is probably a jackpot or a large loss.
    if tail.counts.sum() > max(3, 0.005 * row_count) and tail.counts.max() > 1:
        threshold = _RECURRENT_GAP_THRESHOLD
    elif tail.counts.max() > max(1, 0.001 * row_count):
        threshold = max(threshold, _RARE_GAP_THRESHOLD)
    elif len(core.values) > 2:
        threshold = max(threshold, _SINGLE_GAP_THRESHOLD)
    return bool(relative_gap > threshold)


def _list_tail_lengths(outermost_values: Array) -> list[int]:
    """Return 0, and the tail lengths that end at the widest gaps or at a change of sign.

    `outermost_values` are distinct, and are ordered from one end of the range inward.
    """
    gaps = abs(np.diff(outermost_values))
    widest_indices = (-gaps).argsort(kind="stable")[:_GAP_CANDIDATE_COUNT]
    sign_change_indices = np.flatnonzero(np.diff(outermost_values < 0))
    return [0, *{int(index) + 1 for index in (*widest_indices, *sign_change_indices)}]


def find_valid_range(numbers: Array, counts: Array, *, is_response: bool) -> tuple[float, float]:
    """Return the minimum and maximum of the `numbers` that are not outliers.

    Args:
        numbers: Finite values, in any order and possibly repeated. There is at least one.
        counts: The number of rows for each of `numbers`.
        is_response: Whether they are responses, which may lie on a scale, or else outcomes.
    """
    order = numbers.argsort()
    starts = np.flatnonzero(np.diff(numbers[order], prepend=-np.inf))
    histogram = _Histogram(numbers[order][starts], np.add.reduceat(counts[order], starts))
    value_count = len(starts)
    core = histogram
    for low_length, high_length in product(
        _list_tail_lengths(histogram.values[: MAX_TAIL_VALUES + 1]),
        _list_tail_lengths(histogram.values[::-1][: MAX_TAIL_VALUES + 1]),
    ):
        stop = value_count - high_length
        candidate = histogram.select_range(low_length, stop)
        tails = histogram.select_range(0, low_length), histogram.select_range(stop, value_count)
        if 2 <= len(candidate.values) < len(core.values) and all(
            _is_outlying_tail(candidate, tail, is_response=is_response)
            for tail in tails
            if len(tail.values)
        ):
            core = candidate
    return float(core.values[0]), float(core.values[-1])
