"""Ranking the readings of a task, which assign its behavior, outcome and cue columns."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np

from rwcore.common.job import Job
from rwcore.data.inference.candidate_columns import get_unassigned_headings
from rwcore.data.inference.column_profile import ColumnProfile, compute_participant_codes
from rwcore.data.inference.column_ranking import (
    MAX_ANSWERS,
    RankedColumn,
    build_profiles,
    rank_profiles,
)
from rwcore.data.inference.learning_evidence import TrialSequences
from rwcore.data.inference.offer_columns import find_stimulus_pairs
from rwcore.data.inference.trial_sample import MIN_SAMPLE_ROWS, sample_trials
from rwcore.data.pipeline_state import ImportState

_EVIDENCE_WEIGHT = 8
_CONTEXT_PENALTY = 2
_DERIVED_PENALTY = 4
_OPTION_PAIR_BONUS = 3
_MAX_CUE_CANDIDATES = 4
_MAX_CANDIDATES = 40
"""The number of columns tried as the behavior or the outcome, if the other is known."""


class TaskCandidates(NamedTuple):
    """What explicit roles and headings show about a task. An empty field is unknown."""

    behavior_roles: Sequence[str]
    """The possible roles of the behavior column: "choice", "response" or both."""
    behavior_headings: Sequence[str] = ()
    outcome_headings: Sequence[str] = ()
    cue_headings: Sequence[str] = ()
    has_cue_indicators: bool = False
    """Whether the cues are in several columns, which are inferred without a question."""
    warning: str = ""
    """Why the task may be one that cannot be fitted. An explicit behavior column dismisses it."""

    @property
    def is_behavior_known(self) -> bool:
        """Whether an answer need not name the behavior column."""
        return len(self.behavior_headings) == len(self.behavior_roles) == 1 and not self.warning


class _Behavior(NamedTuple):
    """A candidate for the behavior column."""

    score: float
    role: str
    profile: ColumnProfile
    evidence_profile: ColumnProfile
    """`profile`, or the stimulus that it selects if it is a position among `option_headings`."""
    option_headings: tuple[str, ...] = ()


class Reading(NamedTuple):
    """One assignment of columns to the task's roles. `cues` is the context of a choice."""

    score: float
    behavior: _Behavior
    outcome: ColumnProfile
    cues: ColumnProfile | None


def find_stimulus_pair(import_state: ImportState) -> Job[list[ColumnProfile]]:
    """Return the two unassigned columns that hold the stimuli at two positions, or []."""
    all_rows = np.ones(len(import_state.row_indices), bool)
    sample = yield from sample_trials(import_state, "", all_rows)
    pairs = find_stimulus_pairs(sample.columns) if len(sample.rows) >= MIN_SAMPLE_ROWS else []
    for first, second in pairs:
        if 2 * len({*first.labels} & {*second.labels}) > max(len(first.labels), len(second.labels)):
            pair = yield from build_profiles(import_state, (first.heading, second.heading))
            if not any(profile.is_counter for profile in pair):
                return pair
    return []


def _is_lagged_copy(profile: ColumnProfile, profiles: Sequence[ColumnProfile]) -> bool:
    """Return whether `profile` repeats the previous row of another of `profiles`."""
    return profile.filled_count >= MIN_SAMPLE_ROWS and any(
        (profile.values[1:] == other.values[:-1]).sum() > 0.9 * profile.filled_count
        for other in profiles
        if other is not profile and other.mean_run_length < 8
    )


def _list_choice_behaviors(column: RankedColumn, pair: Sequence[ColumnProfile]) -> list[_Behavior]:
    """Return `column` as the option chosen and, if it may be, as a position among `pair`."""
    score, profile = column
    if not pair:
        return [_Behavior(score, "choice", profile, profile)]
    labels = list(dict.fromkeys(pair[0].texts + pair[1].texts))
    choice_codes, left_codes, right_codes = (
        np.array([*(labels.index(text) if text in labels else -2 for text in item.texts), -1])[
            item.codes
        ]
        for item in (profile, *pair)
    )
    is_offered = ((choice_codes == left_codes) | (choice_codes == right_codes)).mean() > 0.85
    bonus = _OPTION_PAIR_BONUS * (is_offered and not (profile.is_numeric and len(labels) < 3))
    behaviors = [_Behavior(score + bonus, "choice", profile, profile)]
    counts = np.bincount(profile.codes + 1, minlength=3)[1:]
    first_code, second_code = counts.argsort()[-2:]
    if not bonus and counts[first_code] > 0.25 * counts.sum() < counts[second_code]:
        # The evidence is the same whichever of the two values means left.
        codes = np.select(
            [profile.codes == first_code, profile.codes == second_code],
            [left_codes, right_codes],
            -1,
        )
        chosen = replace(profile, codes=codes, values=np.where(codes < 0, np.nan, codes))
        headings = (pair[0].heading, pair[1].heading)
        behaviors.append(
            _Behavior(score + _OPTION_PAIR_BONUS / 2, "choice", profile, chosen, headings)
        )
    return behaviors


def _score_evidence(role: str, sequences: TrialSequences, *, has_cues: bool) -> float:
    """Return a score for the learning in `sequences`, if the behavior has `role`."""
    is_contingent = float(sequences.is_outcome_contingent())
    if role == "choice":
        evidence = sequences.compute_choice_evidence()
        offset = is_contingent - _CONTEXT_PENALTY * has_cues
    else:
        evidence, offset = sequences.compute_response_evidence(), -is_contingent
    offset -= _DERIVED_PENALTY / 2 * (role == "choice" and sequences.is_outcome_determined())
    offset -= _DERIVED_PENALTY * (not sequences.behavior_residuals.round(9).any())
    # The square root separates some learning from none, without favoring derived columns.
    return _EVIDENCE_WEIGHT * math.sqrt(evidence) + offset


def rank_readings(import_state: ImportState, candidates: TaskCandidates) -> Job[list[Reading]]:
    """Return the readings that `candidates` allows, by their columns' scores and their evidence."""
    roles = import_state.roles
    profiles = yield from build_profiles(import_state, get_unassigned_headings(import_state))
    participant_codes = yield from compute_participant_codes(import_state)
    pair = (yield from find_stimulus_pair(import_state)) if roles.options is None else []
    is_partly_known = candidates.behavior_headings or candidates.outcome_headings
    max_count = _MAX_CANDIDATES if is_partly_known else MAX_ANSWERS
    pair_headings = {profile.heading for profile in pair}

    def rank_columns(role: str, headings: Sequence[str]) -> Job[list[RankedColumn]]:
        """Rank `headings`, or else the unassigned columns that can have `role`."""
        named_profiles = yield from build_profiles(import_state, headings)
        columns = rank_profiles(role, named_profiles or profiles, keep_all=bool(headings))
        if not columns and role != "cues":
            columns = rank_profiles(role, profiles, keep_all=True)
        penalized_columns = []
        for score, profile in columns[: 2 * max_count]:
            is_derived = profile.heading in pair_headings or _is_lagged_copy(profile, profiles)
            penalized_columns.append(RankedColumn(score - _DERIVED_PENALTY * is_derived, profile))
            yield 0
        return sorted(penalized_columns, key=lambda column: -column.score)[:max_count]

    outcomes = yield from rank_columns("outcome", candidates.outcome_headings)
    cue_columns = (yield from rank_columns("cues", candidates.cue_headings))[:_MAX_CUE_CANDIDATES]
    is_known_choice = candidates.behavior_headings and "response" not in candidates.behavior_roles
    readings = []
    for role in candidates.behavior_roles:
        columns = yield from rank_columns(role, candidates.behavior_headings)
        cue_options: list[RankedColumn | None] = [*cue_columns, None]
        if role == "choice":
            behaviors = [
                behavior
                for column in columns
                for behavior in _list_choice_behaviors(
                    column, [] if column.profile.heading in pair_headings else pair
                )
            ]
            contexts = [
                column for column in cue_columns if column.profile.heading not in pair_headings
            ]
            cue_options = [*contexts, None] if roles.context is None else [None]
        else:
            behaviors = [_Behavior(score, role, profile, profile) for score, profile in columns]
            if candidates.has_cue_indicators or candidates.cue_headings:
                cue_options = [None] if candidates.has_cue_indicators else [*cue_columns]
        for behavior, outcome, cues in product(behaviors, outcomes, cue_options):
            cue_profile = cues.profile if cues else None
            headings = [p.heading for p in (behavior.profile, outcome.profile, cue_profile) if p]
            headings += behavior.option_headings
            if len(set(headings)) < len(headings):
                continue
            sequences = TrialSequences(
                participant_codes, behavior.evidence_profile, outcome.profile, cue_profile
            )
            score = behavior.score + outcome.score + (min(cues.score, 4) / 2 if cues else 0)
            score += _score_evidence(role, sequences, has_cues=bool(cues))
            # Among known choice columns a context only adds evidence. A later check sets it.
            readings.append(
                Reading(score, behavior, outcome.profile, None if is_known_choice else cue_profile)
            )
            yield 0
    return _diversify_readings(sorted(readings, key=lambda reading: -reading.score))


def _diversify_readings(readings: Sequence[Reading]) -> list[Reading]:
    """Reorder `readings`, demoting each that shares its behavior with a better one.

    The first few answers then cover several behavior columns rather than variants of one.
    """
    behavior_counts: Counter[object] = Counter()
    pair_counts: Counter[object] = Counter()
    rescored_readings = []
    for reading in readings:
        behavior = reading.behavior
        key = behavior.role, behavior.profile.heading, behavior.option_headings
        pair_key = key, reading.outcome.heading
        is_plain_choice = behavior.role == "choice" and not reading.cues
        penalty = 0.4 * behavior_counts[key] + 2 * pair_counts[pair_key] * (not is_plain_choice)
        rescored_readings.append(reading._replace(score=reading.score - min(penalty, 6)))
        behavior_counts[key] += not pair_counts[pair_key]
        pair_counts[pair_key] += 1
    return sorted(rescored_readings, key=lambda reading: -reading.score)
