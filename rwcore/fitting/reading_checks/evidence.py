"""The rules that turn the scores of two readings into evidence for a change."""

import math
from typing import NamedTuple

from rwcore.data.sample_statistics import compute_total_entropy
from rwcore.fitting.reading_checks.candidates import Change, ChangeKind, Prior
from rwcore.fitting.reading_checks.sample import Reading
from rwcore.fitting.reading_checks.scoring import Score

MIN_STEP_GAIN = 2.0
"""The log Bayes factor that a change needs to be confirmed, and to be built on."""
MIN_DECISIVE_GAIN = 4.5
MIN_DECISIVE_SCHEDULE_GAIN = 3.5
"""Lower, since the default for blocks is a guess, and few columns could be one."""
MIN_GAIN_PER_TRIAL = 0.003
"""The gain from a misspecified model grows with the sample, so the threshold does too."""
MIN_LEARNING_GAIN_PER_TRIAL = 0.005
_LEARNING_GAIN_RATIOS = {
    ChangeKind.STIMULUS: 1.0,
    ChangeKind.INTERLEAVED_CONTEXT: 1.0,
    ChangeKind.OUTCOME: 1.3,
    ChangeKind.BEHAVIOR: 1.5,
}
"""The factor by which a change whose column could leak behavior must raise the learning gain."""
_MIN_EXEMPT_GAIN = 8.0
"""People may settle on one option in each context, which leaves little learning to improve."""
_TYPICAL_COLUMN_COUNT = 8
_MIN_BASELINE_GAIN = -5.0
_MIN_GAIN_BY_PRIOR = {
    Prior.LOGGED_OUTCOMES: -8.0,
    Prior.CONTEXT_HEADING: -4.5,
    Prior.BLOCK_LAYOUT: -3.0,
    Prior.CONTINUED_BLOCKS: -2.0,
    Prior.UNKNOWN_HEADINGS: -1.0,
    Prior.REVERSED_SCALE: 1.0,
    Prior.INTERLEAVED_LABELS: 2.5,
}
"""The gain below which the behavior rules out a plausible change."""


class Evidence(NamedTuple):
    """The support for one or more changes, in nats."""

    gain: float = 0.0
    """The log Bayes factor over the unchanged reading."""
    plain_gain: float = 0.0
    """As `gain`, but with Rescorla-Wagner as the only model."""
    rank_gain: float = 0.0
    """The part of `gain` that orders readings: what a leaking column would not also give."""

    def add_evidence(self, other: "Evidence") -> "Evidence":
        """Return the evidence for these changes followed by those of `other`."""
        return Evidence(*(first + second for first, second in zip(self, other, strict=True)))


def _compute_offer_cost(change: Change, parent: Reading) -> float:
    """Return the information that a trial type column has about the choices, or else 0."""
    if change.kind is not ChangeKind.TRIAL_TYPE or change.column is None:
        return 0.0
    is_scored = parent.dataset.get_scored_mask()
    codes = change.column.codes[parent.row_indices][is_scored]
    choice = parent.dataset.behavior[is_scored]
    entropies = compute_total_entropy(codes) + compute_total_entropy(choice)
    return entropies - compute_total_entropy(codes, choice)


def compute_gain(change: Change, score: Score, parent: Reading, parent_score: Score) -> float:
    """Return the log Bayes factor of `change`, at most 0 unless it pays for any offer.

    Readings that predict different behavior are compared by the gain over their own baselines.
    """
    if change.kind is ChangeKind.BEHAVIOR:
        return score.baseline_gain - parent_score.baseline_gain
    gain = parent_score.nll - score.nll
    return gain if gain >= _compute_offer_cost(change, parent) else min(gain, 0.0)


def confirm_change(
    change: Change, score: Score, parent: Reading, parent_score: Score, plain_gain: float
) -> Evidence | None:
    """Return the evidence for `change` from scores with rival models, or None if it is weak."""
    gain = compute_gain(change, score, parent, parent_score)
    if gain < MIN_STEP_GAIN or (
        change.kind is not ChangeKind.OFFER and score.baseline_gain < MIN_STEP_GAIN
    ):
        return None
    is_exempt = change.kind is ChangeKind.INTERLEAVED_CONTEXT and gain >= _MIN_EXEMPT_GAIN
    if not is_exempt and (ratio := _LEARNING_GAIN_RATIOS.get(change.kind)):
        min_learning_gain = MIN_LEARNING_GAIN_PER_TRIAL * len(parent.row_indices)
        if score.learning_gain < max(ratio * parent_score.learning_gain, min_learning_gain):
            return None
    rank_gain = gain - _compute_offer_cost(change, parent)
    if change.kind is ChangeKind.BEHAVIOR:
        rank_gain = min(gain, score.learning_gain - parent_score.learning_gain)
    return Evidence(gain, plain_gain, rank_gain)


def is_decisive(
    evidence: Evidence, changes: tuple[Change, ...], trial_count: int, column_count: int
) -> bool:
    """Return whether `evidence` for `changes` warrants a question.

    The threshold rises with `trial_count`, `column_count` and the number of changes. It falls if
    Rescorla-Wagner alone, which is the default model, gains twice as much.
    """
    min_gain = MIN_DECISIVE_GAIN + math.log(max(column_count / _TYPICAL_COLUMN_COUNT, 1))
    if changes[0].kind is ChangeKind.SCHEDULE:
        min_gain = MIN_DECISIVE_SCHEDULE_GAIN
    min_gain += MIN_GAIN_PER_TRIAL * trial_count + MIN_STEP_GAIN * (len(changes) - 1)
    if evidence.plain_gain >= 2 * min_gain:
        min_gain -= MIN_STEP_GAIN
    return evidence.gain >= min_gain


def is_plausible(change: Change, gain: float) -> bool:
    """Return whether `change` has a prior, which its `gain` does not rule out."""
    return change.prior is not None and gain >= _MIN_GAIN_BY_PRIOR[change.prior]


def is_undecided(change: Change, score: Score, present_score: Score) -> bool:
    """Return whether `change` stays plausible with rival models, and the behavior is not random.

    Random behavior fits every reading equally, and its estimates are noise under each.
    """
    baseline_gain = max(score.baseline_gain, present_score.baseline_gain)
    return baseline_gain > _MIN_BASELINE_GAIN and is_plausible(
        change, present_score.nll - score.nll
    )
