"""Ranking columns for a role by their profiles and headings, and asking which one has the role.

A score is a rough log odds. It orders a question's answers, and never assigns a role.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rwcore.common.job import Job
from rwcore.data.errors import Answer, AnswerOption, Question
from rwcore.data.inference.column_aliases import compute_heading_similarity
from rwcore.data.inference.column_profile import ColumnProfile, build_column_profile
from rwcore.data.options.roles import MULTI_COLUMN_ROLES
from rwcore.data.pipeline_state import ImportState
from rwcore.data.sample_statistics import is_contiguous

MAX_ANSWERS = 8
_HEADING_WEIGHT = 4
_IMPOSSIBLE = -math.inf


class RankedColumn(NamedTuple):
    """A candidate column for a role."""

    score: float
    profile: ColumnProfile


def _is_latency(profile: ColumnProfile) -> bool:
    """Return whether the column resembles reaction times, in seconds or milliseconds."""
    numbers = profile.numbers
    if profile.distinct_count < max(10, min(profile.filled_count / 3, 120)) or not len(numbers):
        return False
    return bool(
        profile.typical_minimum > 0
        and (np.sort(numbers)[len(numbers) // 2] > 150 or profile.has_fractions)
    )


def _score_trial_variable(profile: ColumnProfile) -> float:
    """Score a column as something that varies from trial to trial within a participant."""
    if profile.distinct_count < 2 or profile.is_counter or profile.is_timestamp:
        return _IMPOSSIBLE
    # An id occupies one run of rows. So may the outcomes 1 and 0, in acquisition and extinction.
    if is_contiguous(profile.codes) and profile.mean_run_length > 4 and not profile.is_boolean:
        return _IMPOSSIBLE
    blank_fraction = 1 - profile.filled_count / len(profile.codes)
    is_slow = profile.mean_run_length > 12 or profile.is_running_total
    return -4 * is_slow - 2 * blank_fraction - 3 * _is_latency(profile)


def _score_outcome(profile: ColumnProfile) -> float:
    """Score a column as outcomes: numbers that usually include 0 or a loss, or a few words."""
    score, numbers = _score_trial_variable(profile), profile.numbers
    if not profile.is_numeric:
        return score + profile.is_boolean - 0.5 if profile.distinct_count <= 4 else _IMPOSSIBLE
    if numbers.min() <= 0:
        return score + (1.5 if profile.distinct_count <= 3 or numbers.min() < 0 else 0.5)
    return score - 1.5 * bool(numbers.max() <= 9) - profile.is_balanced


def _score_choice(profile: ColumnProfile) -> float:
    """Score a column as choices: a few names or small whole numbers."""
    score, count = _score_trial_variable(profile), profile.distinct_count
    score += 1 if count <= 4 else -0.5 if count <= 9 else -3 if count <= 40 else -6
    score -= 2 * profile.is_balanced
    if not profile.is_numeric:
        return score + 0.5 * (not profile.is_boolean)
    minimum = profile.typical_minimum
    return float(score + (minimum == 1) - 1.5 * (minimum < 0) - 4 * profile.has_fractions)


def _score_response(profile: ColumnProfile) -> float:
    """Score a column as responses: graded numbers, or yes and no."""
    if not (profile.is_numeric or profile.is_boolean) and profile.distinct_count > 2:
        return _IMPOSSIBLE
    if _is_latency(profile) and profile.has_fractions:
        # Physiological amplitudes resemble reaction times in seconds.
        return _score_trial_variable(profile) + 3
    is_graded = profile.distinct_count >= 5
    return _score_trial_variable(profile) + (1.5 if is_graded else 0 if profile.is_boolean else -1)


def _score_cues(profile: ColumnProfile) -> float:
    """Score a column as cues: a few names, each of which recurs."""
    if profile.distinct_count > max(12, profile.filled_count / 4) or profile.is_counter:
        return _IMPOSSIBLE
    score = _score_trial_variable(profile) - 2 * (profile.distinct_count > 12)
    return score + profile.is_balanced + (not profile.is_numeric) - 3 * profile.has_fractions


def _score_grouping(profile: ColumnProfile) -> float:
    """Score a column as participants or blocks: long runs of a label."""
    return math.log(max(profile.mean_run_length, 1)) / 2 - 3 * profile.has_fractions


_SCORER_BY_ROLE: dict[str, Callable[[ColumnProfile], float]] = {
    "outcome": _score_outcome,
    "choice": _score_choice,
    "response": _score_response,
    "cues": _score_cues,
    "participant": _score_grouping,
    "block": _score_grouping,
    "trial": lambda profile: 2 * profile.is_counter,
}


def rank_profiles(
    role: str, profiles: Iterable[ColumnProfile], *, keep_all: bool = False
) -> list[RankedColumn]:
    """Return `profiles` with their scores for `role`, best first.

    Columns that cannot have the role are dropped, or placed last if `keep_all`.
    """
    ranked_columns = []
    for profile in profiles:
        score = _SCORER_BY_ROLE[role](profile) if profile.texts else _IMPOSSIBLE
        if keep_all or np.isfinite(score):
            similarity = compute_heading_similarity(role, profile.heading)
            score = max(score, -10) + _HEADING_WEIGHT * similarity
            ranked_columns.append(RankedColumn(score, profile))
    return sorted(ranked_columns, key=lambda column: -column.score)


def build_profiles(import_state: ImportState, headings: Iterable[str]) -> Job[list[ColumnProfile]]:
    """Return the profile of each of `headings`."""
    profiles = []
    for heading in headings:
        profiles.append((yield from build_column_profile(import_state, heading)))
    return profiles


def describe_other_columns(*roles: str) -> str:
    """Return the sentence that says how to give `roles` to columns that are not offered."""
    return f"If it is not listed, name the column yourself, as {' or '.join(roles)}."


def build_column_question(
    role: str, ranked_columns: Sequence[RankedColumn], message: str, *extra_answers: AnswerOption
) -> Question:
    """Build a `Question` with the first `ranked_columns` for `role`, then `extra_answers`."""
    answers = [
        Answer(
            {role: (profile.heading,) if role in MULTI_COLUMN_ROLES else profile.heading},
            profile.heading,
            profile.sample_values,
        )
        for _, profile in ranked_columns[: MAX_ANSWERS - len(extra_answers)]
    ]
    return Question(f"{message} {describe_other_columns(role)}", role, [*answers, *extra_answers])
