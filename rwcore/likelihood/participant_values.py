"""Values that come from each participant's own trials, such as the range of their outcomes."""

from typing import NamedTuple, TypeAlias

import numpy as np

from rwcore.common.arrays import Array

ParticipantValue: TypeAlias = float | Array
"""A float if all participants have the same value, or else an array with one value for each."""


def collapse_values(values: ParticipantValue) -> ParticipantValue:
    """Return `values` as a float if they are all equal. A float needs no indexing in a fit."""
    array = np.asarray(values, float)
    first_value = float(array.flat[0])
    return first_value if not array.ndim or (array == first_value).all() else array


def select_values(values: ParticipantValue, participant_indices: Array) -> ParticipantValue:
    """Return `values` at `participant_indices`. A float is unchanged."""
    return values[participant_indices] if isinstance(values, np.ndarray) else values


def find_first_trials(participant_indices: Array) -> Array:
    """Return the index of each participant's first trial in the sorted `participant_indices`."""
    return np.searchsorted(
        participant_indices, np.arange(participant_indices[-1] + 1, dtype=participant_indices.dtype)
    )


class ValueRange(NamedTuple):
    """The minimum and maximum of outcomes or responses, for everybody or for each participant."""

    low: ParticipantValue
    high: ParticipantValue

    @classmethod
    def _from_extrema(cls, low: Array, high: Array) -> "ValueRange":
        """Return a range of nonzero width.

        A constant is taken to be the alternative to 0, and a constant 0 the alternative to 1. So
        are no values at all, whose extrema are NaN.
        """
        is_varying = low < high
        constant = np.where(np.isnan(low) | (low == 0), 1, low)
        return cls(
            collapse_values(np.where(is_varying, low, np.minimum(constant, 0))),
            collapse_values(np.where(is_varying, high, np.maximum(constant, 0))),
        )

    @classmethod
    def from_array(cls, values: Array) -> "ValueRange":
        """Return the range of all `values`, ignoring NaN. The array is not copied."""
        return cls._from_extrema(
            *(extremum.reduce(values, None, initial=np.nan) for extremum in (np.fmin, np.fmax))
        )

    @classmethod
    def from_participants(cls, values: Array, participant_indices: Array) -> "ValueRange":
        """Return each participant's range of `values`, which has a row per trial, ignoring NaN."""
        first_trials, table = (
            find_first_trials(participant_indices),
            values.reshape(len(values), -1),
        )
        return cls._from_extrema(
            *(
                extremum.reduce(extremum.reduceat(table, first_trials), axis=1)
                for extremum in (np.fmin, np.fmax)
            )
        )

    @property
    def is_shared(self) -> bool:
        """Whether all participants have the same range."""
        return not any(map(np.ndim, self))

    @property
    def midpoint(self) -> ParticipantValue:
        return collapse_values((self.low + self.high) / 2)

    @property
    def span(self) -> ParticipantValue:
        return collapse_values(self.high - self.low)

    @property
    def max_magnitude(self) -> ParticipantValue:
        """The largest absolute value in the range."""
        return collapse_values(np.maximum(-self.low, self.high))
