"""Measurements, checks and phrases that several of the lesson's answers use."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from rwcore.common.parameter import format_number
from rwcore.restaurant import StationarySegment
from rwlab.ui.components.markup import format_count, format_display_number, round_half_up
from rwlab.ui.pages.lesson.measures import (
    RECENT_VISITS,
    ScoreOrdering,
)
from rwlab.ui.pages.lesson.state import LearnerSettings, LessonPageState

CURRENT_LEARNER_LABEL, PINNED_LEARNER_LABEL = "your learner", "the pinned one"


class _TrueValueChange(NamedTuple):
    """A change of the true value between two consecutive visits."""

    last_visit_before: int
    old_value: float
    new_value: float


def find_last_change(state: LessonPageState) -> _TrueValueChange | None:
    """Return the most recent change of the true value, or None if it is constant."""
    last_visit_before, new_value = state.visit_count, state.history[-1].true_value
    for segment in reversed(state.history):
        if segment.true_value != new_value:
            return _TrueValueChange(last_visit_before, segment.true_value, new_value)
        last_visit_before -= segment.visit_count
    return None


def list_learners(state: LessonPageState) -> list[LearnerSettings]:
    """Return the current learner, followed by the pinned learner if there is one."""
    return [state.learner, state.pinned] if state.pinned else [state.learner]


def order_by_rate(state: LessonPageState) -> tuple[ScoreOrdering, ScoreOrdering] | None:
    """Return the faster and the slower learner, if both learn and differ only in α."""
    pinned = state.pinned
    if not pinned or pinned.initial != state.initial or pinned.alpha == state.alpha:
        return None
    if not pinned.alpha or not state.alpha:
        return None
    if state.alpha > pinned.alpha:
        return ScoreOrdering.FIRST, ScoreOrdering.SECOND
    return ScoreOrdering.SECOND, ScoreOrdering.FIRST


def describe_rms(state: LessonPageState, names: tuple[str, str], distances: Sequence[float]) -> str:
    """Describe the recent RMS `distances` of the two series in `names`."""
    window = min(state.visit_count, RECENT_VISITS)
    period = f"Over the last {window} visits" if window > 1 else "So far"
    return (
        f"{period}, the typical distance from the truth (root mean square) was "
        f"{format_display_number(distances[0])} for {names[0]} and "
        f"{format_display_number(distances[1])} for {names[1]}."
    )


def describe_convergence(target: str, visit_counts: Sequence[float]) -> str:
    """Describe each learner's number of visits to come within 1 of `target`."""
    special_cases = {0: "was there already", math.inf: "has not got there yet"}
    clauses = (
        f"{name} {special_cases.get(count) or 'took ' + format_count(int(count), 'visit')}"
        for name, count in zip(
            (CURRENT_LEARNER_LABEL, PINNED_LEARNER_LABEL), visit_counts, strict=False
        )
    )
    return f"To come within 1 point of {target}, {' and '.join(clauses)}."


def describe_learners(state: LessonPageState) -> str:
    """Describe the parameters of the current and pinned learners."""

    def describe_learner(learner: LearnerSettings) -> str:
        """Describe `learner`, with its initial estimate only if the two learners' differ."""
        has_distinct_initials = state.pinned and state.pinned.initial != state.initial
        initial_text = (
            f" (starting from {format_number(learner.initial)})" if has_distinct_initials else ""
        )
        return f"α = {format_number(learner.alpha)}{initial_text}"

    pinned_text = (
        f", and {PINNED_LEARNER_LABEL} {describe_learner(state.pinned)}" if state.pinned else ""
    )
    return f"Your learner has {describe_learner(state.learner)}{pinned_text}."


def format_noise_range(segments: Sequence[StationarySegment]) -> str:
    """Format the noise SD of `segments` as one value or as a range."""
    low, high = (
        format_number(extremum(segment.noise_sd for segment in segments)) for extremum in (min, max)
    )
    return f"σ = {low}" if low == high else f"σ from {low} to {high}"


def format_steady_state_prefix(state: LessonPageState) -> str:
    """Return the opening of a sentence on the steady state at the last segment's noise SD."""
    return f"In the long run at {format_noise_range(state.history[-1:])}"


def format_positive_value(value: float) -> str:
    """Format a positive `value` so that it never displays as zero."""
    return f"about {format_display_number(value)}" if round_half_up(value) else "less than 0.01"


def check_has_visits(state: LessonPageState) -> str:
    """Return the reason that there is no answer if `state` has no visits, else ""."""
    return "" if state.visit_count else "There are no visits yet."


def check_has_pinned_run(state: LessonPageState) -> str:
    """Return the reason that there is no answer without a pinned learner or visits, else ""."""
    return check_has_visits(state) if state.pinned else "It needs two learners, and none is pinned."
