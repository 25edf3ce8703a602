"""Statistics of sample rows that distinguish choices, responses and outcomes from other columns.

They order a question's answers, or cause a question. They never select a reading.
"""

import math

import numpy as np

from rwcore.common.arrays import Array
from rwcore.data.categorical_column import compute_change_mask
from rwcore.data.inference.column_profile import ColumnProfile
from rwcore.data.sample_statistics import (
    compute_correlation,
    is_function_of,
    sort_into_sequences,
    subtract_group_means,
)

_LEARNING_RATE = 0.3
_OUTCOME_LAG_WEIGHTS = (0.4, 0.25, 0.15, 0.1, 0.06, 0.04)
_MAX_REPEAT_FRACTION = 0.94
"""A column that repeats more often than this is a schedule, such as the better option."""


class TrialSequences:
    """The sample rows with a behavior and an outcome, in a sequence per participant and cue."""

    def __init__(
        self,
        participant_codes: Array,
        behavior: ColumnProfile,
        outcome: ColumnProfile,
        cues: ColumnProfile | None,
    ) -> None:
        keys = participant_codes[: len(behavior.codes)].astype(np.int64)
        if cues:
            keys = keys * (cues.distinct_count + 1) + cues.codes + 1
        rows, self.sequence_indices = sort_into_sequences(
            keys, ~np.isnan(behavior.values + outcome.values)
        )
        self.behavior_codes, self.outcome_codes = behavior.codes[rows], outcome.codes[rows]
        self.participant_indices = compute_change_mask(participant_codes[rows]).cumsum() - 1
        self.behavior_ranks, self.outcome_ranks = behavior.ranks[rows], outcome.ranks[rows]
        self.behavior_residuals = subtract_group_means(self.behavior_ranks, self.sequence_indices)
        self.outcome_residuals = subtract_group_means(self.outcome_ranks, self.sequence_indices)
        self.standard_error = 1 / math.sqrt(max(len(rows), 1))
        """The standard error of a correlation between independent columns."""

    def _shrink_correlation(self, correlation: float) -> float:
        """Return the magnitude of `correlation`, less one standard error and at least 0."""
        return max(abs(correlation) - self.standard_error, 0)

    def compute_choice_evidence(self) -> float:
        """Return how far choices repeat, and repeat according to the last outcome, from 0 to 1."""
        has_next = np.diff(self.sequence_indices) == 0
        is_repeat = (np.diff(self.behavior_codes) == 0)[has_next]
        if not has_next.any() or is_repeat.mean() > _MAX_REPEAT_FRACTION:
            return 0.0
        win_stay = compute_correlation(
            is_repeat.astype(float), self.outcome_residuals[:-1][has_next]
        )
        frequencies = np.bincount(self.behavior_codes) / len(self.behavior_codes)
        chance = float(frequencies @ frequencies)
        persistence = (float(is_repeat.mean()) - chance) / max(1 - chance, 0.05)
        return min(
            self._shrink_correlation(win_stay)
            + 0.5 * self._shrink_correlation(min(max(persistence, 0), 0.4)),
            1,
        )

    def compute_response_evidence(self) -> float:
        """Return how closely the behavior follows a moving average of outcomes, from 0 to 1."""
        responses = subtract_group_means(self.behavior_ranks, self.participant_indices)
        outcomes = subtract_group_means(self.outcome_ranks, self.participant_indices)
        average = np.zeros(len(outcomes))
        for lag, weight in enumerate(_OUTCOME_LAG_WEIGHTS, start=1):
            is_same_sequence = self.sequence_indices[lag:] == self.sequence_indices[:-lag]
            average[lag:] += weight * outcomes[:-lag] * is_same_sequence
        return self._shrink_correlation(compute_correlation(responses, average))

    def is_prediction(self, min_evidence: float) -> bool:
        """Return whether the behavior follows outcomes by `min_evidence`, without causing them."""
        is_following = self.compute_response_evidence() > min_evidence
        return is_following and not self.is_outcome_contingent(is_detrended=True)

    def is_outcome_determined(self) -> bool:
        """Return whether a behavior always has the same outcome in a sequence, as accuracy does."""
        return is_function_of(self.outcome_codes, self.sequence_indices, self.behavior_codes)

    def is_outcome_contingent(self, *, is_detrended: bool = False) -> bool:
        """Return whether a trial's outcome depends on its behavior, as in an instrumental task.

        The test sums a chi-square statistic over sequences, since the sign may differ among them.
        If `is_detrended`, each outcome is taken relative to the next. That has less power, but
        ignores a change of phase that moves both outcomes and predictions.
        """
        behavior, outcome = self.behavior_residuals, self.outcome_residuals
        if is_detrended:
            has_next = np.diff(self.sequence_indices, append=-1) == 0
            outcome = -np.diff(outcome, append=0) * has_next
        covariances, behavior_variances, outcome_variances = (
            np.bincount(self.sequence_indices, products)
            for products in (behavior * outcome, behavior**2, outcome**2)
        )
        variances = behavior_variances * outcome_variances
        is_testable = variances > 1e-9
        sizes = np.bincount(self.sequence_indices)[is_testable]
        excess = ((sizes - 1) * covariances[is_testable] ** 2 / variances[is_testable] - 1).sum()
        return bool(excess > max(1.5 * math.sqrt(2 * len(sizes)), 0.04 * sizes.sum()))


def compute_value_advantages(blocks: Array, options: Array, choice: Array, outcome: Array) -> Array:
    """Return how far each choice's running value is above the mean of its trial's `options`.

    A running value is an exponential average of an option's centered outcomes in its block. The
    advantage of a random choice has a mean of 0. `options` is padded with −1.
    """
    is_known = ~np.isnan(outcome)
    centered_outcome = outcome - outcome[is_known].sum() / max(1, np.count_nonzero(is_known))
    values: dict[tuple[int, int], float] = {}
    advantages = []
    for block, row, chosen, reward in zip(
        blocks.tolist(), options.tolist(), choice.tolist(), centered_outcome.tolist(), strict=True
    ):
        value = values.get((block, chosen), 0.0)
        offered_values = [values.get((block, option), 0.0) for option in row if option >= 0]
        advantages.append(value - sum(offered_values) / len(offered_values))
        if not math.isnan(reward):
            values[block, chosen] = value + _LEARNING_RATE * (reward - value)
    return np.array(advantages)


def is_derived_column(values: Array, outcome: Array, chosen: Array) -> bool:
    """Return whether `values` counts trials, flags a switch, or recodes a nearby outcome."""
    if (np.diff(values) == 1).mean() > 0.8:
        return True
    for source, target in (
        (outcome, values),
        (outcome[:-1], values[1:]),
        (outcome[1:], values[:-1]),
        (chosen[1:] != chosen[:-1], values[1:]),
    ):
        if abs(compute_correlation(source, target)) > 0.85:
            return True
    return False
