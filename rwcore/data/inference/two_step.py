"""Recognizing a two-step task, in which a first choice leads by chance to a second one."""

import math
import re
from collections.abc import Sequence
from itertools import permutations

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data.errors import CellLocation, DataError
from rwcore.data.inference.candidate_columns import get_unassigned_headings
from rwcore.data.inference.column_aliases import compute_heading_similarity, is_alias, split_heading
from rwcore.data.inference.column_profile import ColumnProfile, compute_participant_codes
from rwcore.data.inference.column_ranking import build_profiles
from rwcore.data.pipeline_state import ImportState
from rwcore.data.sample_statistics import (
    combine_codes,
    compute_correlation,
    is_determined_by,
    sort_into_sequences,
)

_MAX_DISTINCT_TEXTS = 7
_MAX_COLUMNS = 14
_MIN_TRIAL_COUNT = 20
_STAGE_NUMBER_BY_WORD = {"first": "1", "one": "1", "second": "2", "two": "2"}
_STAGE_WORD_PATTERN = re.compile("stage|level|step")


def _rank_frequent_values(profile: ColumnProfile) -> Array | None:
    """Return each row's rank among the column's two or four frequent values, or −1 for others.

    Return None if the column has another number of frequent values.
    """
    counts = np.bincount(profile.codes + 1, minlength=profile.distinct_count + 1)[1:]
    is_frequent = counts > 0.04 * counts.sum()
    if np.count_nonzero(is_frequent) not in (2, 4):
        return None
    frequent_codes = sorted(np.flatnonzero(is_frequent), key=profile.texts.__getitem__)
    ranks = np.full(profile.distinct_count + 1, -1)
    ranks[frequent_codes] = np.arange(len(frequent_codes))
    return ranks[profile.codes]


def _are_stage_headings(first_heading: str, second_heading: str) -> bool:
    """Return whether two headings name choices, and differ only in a 1 and a 2."""
    if compute_heading_similarity("choice", first_heading) <= 0:
        return False
    first_words, second_words = (
        [_STAGE_NUMBER_BY_WORD.get(word, word) for word in split_heading(heading)]
        for heading in (first_heading, second_heading)
    )
    return (
        first_words != second_words
        and ["2" if word == "1" else word for word in first_words] == second_words
    )


def _has_random_transitions(participant_codes: Array, choices: Array, states: Array) -> bool:
    """Return whether each binary choice usually leads to its own state, independently by trial."""
    is_complete = (choices >= 0) & (states >= 0)
    match_excesses = np.bincount(participant_codes, is_complete * ((choices == states) - 0.5))
    if np.abs(match_excesses).sum() < 0.1 * np.count_nonzero(is_complete):
        return False
    rows, participant_indices = sort_into_sequences(participant_codes, is_complete)
    if len(rows) < _MIN_TRIAL_COUNT * (1 + participant_indices.max(initial=0)):
        return False
    choices, is_match = choices[rows], choices[rows] == states[rows]
    # Which state is the common one may be counterbalanced across participants.
    is_direct = np.bincount(participant_indices, is_match - 0.5) > 0
    is_common = (is_match == is_direct[participant_indices]).astype(float)
    tolerance = 2 / math.sqrt(len(rows))
    return bool(
        0.6 < is_common.mean() < 0.92
        and abs(compute_correlation(is_common, choices)) < 0.1 + tolerance
        and np.diff(choices)[np.diff(participant_indices) == 0].astype(bool).mean() > 0.05
        and min(is_common[choices == 0].mean(), is_common[choices == 1].mean()) > 0.55
        and abs(compute_correlation(is_common[1:], is_common[:-1])) < 0.05 + tolerance
    )


def _is_learned_by_state(
    participant_codes: Array,
    first_choices: Array,
    states: Array,
    second_choices: Array,
    outcomes: Sequence[Array],
) -> bool:
    """Return whether `second_choices` behaves as a choice that is learned separately by state.

    It must repeat after one of `outcomes` on the last visit to the state, even when the other
    state intervened, and must not change in step with `first_choices`, which must itself persist.
    """
    is_complete = (first_choices >= 0) & (states >= 0) & (second_choices >= 0)
    rows, sequence_indices = sort_into_sequences(participant_codes * 2 + states, is_complete)
    has_next = np.diff(sequence_indices) == 0
    previous_rows, next_rows = rows[:-1][has_next], rows[1:][has_next]
    is_delayed = next_rows - previous_rows > 1
    if np.count_nonzero(is_delayed) < _MIN_TRIAL_COUNT:
        return False
    # A correct answer follows from a context, and accuracy from a choice and a correct answer.
    if is_determined_by(first_choices, combine_codes(participant_codes, second_choices)) or (
        is_determined_by(second_choices, combine_codes(participant_codes, first_choices, states))
    ):
        return False
    is_repeat, is_first_repeat = (
        (choices[next_rows] == choices[previous_rows]).astype(float)
        for choices in (second_choices, first_choices)
    )
    is_recent_repeat = second_choices[next_rows] == second_choices[next_rows - 1]
    # A column that says whether the choice was repeated is derived from it.
    if abs(compute_correlation(is_recent_repeat.astype(float), first_choices[next_rows])) > 0.5:
        return False
    first_choices = first_choices[is_complete].astype(float)
    threshold = max(0.1, 3 / math.sqrt(np.count_nonzero(is_delayed)))
    chance_level = np.square(np.bincount(second_choices[rows]) / len(rows)).sum()
    return (
        abs(compute_correlation(is_repeat, is_first_repeat)) < 0.35
        and compute_correlation(first_choices[1:], first_choices[:-1]) > 0.1
        and is_repeat[is_delayed].mean()
        > max(
            0.6, chance_level + threshold / 2, is_recent_repeat[is_delayed].mean() + threshold / 2
        )
        and any(
            abs(compute_correlation(is_repeat[is_delayed], outcome[previous_rows[is_delayed]]))
            > threshold
            for outcome in outcomes
        )
    )


def _find_stage_columns(
    import_state: ImportState, outcome_headings: Sequence[str]
) -> Job[tuple[str, str] | None]:
    """Return the headings of a two-step task's first and second choices, or None."""
    sheet = max(import_state.source_sheets.sheets, key=lambda sheet: sheet.row_count)
    headings = [
        heading
        for heading in get_unassigned_headings(import_state)
        if heading not in outcome_headings
        and not is_alias(heading, "accuracy")
        and 0
        < next(sheet.iter_column_chunks(heading)).packed_texts.count("\0")
        < _MAX_DISTINCT_TEXTS
    ]
    headings.sort(key=lambda heading: -compute_heading_similarity("choice", heading))
    if len(headings) < 2:
        return None
    profiles = yield from build_profiles(import_state, headings[:_MAX_COLUMNS])
    ranks_by_heading = {
        profile.heading: ranks
        for profile in profiles
        if (ranks := _rank_frequent_values(profile)) is not None
    }
    participant_codes = (yield from compute_participant_codes(import_state))[
        : len(profiles[0].codes)
    ]
    for (first, first_choices), (state, state_ranks) in permutations(ranks_by_heading.items(), 2):
        yield 0
        if first_choices.max() > 1:
            continue
        if _are_stage_headings(first, state) and _STAGE_WORD_PATTERN.search(first.lower()):
            return first, state
        # A second choice with four values also gives the state, which is its pair of values.
        has_four_values = state_ranks.max() > 1
        states = state_ranks >> int(has_four_values)
        if not _has_random_transitions(participant_codes, first_choices, states):
            continue
        outcomes = (yield from build_profiles(import_state, outcome_headings)) or profiles
        for second in [state] if has_four_values else ranks_by_heading.keys() - {first, state}:
            outcome_values = [
                np.nan_to_num(outcome.values)
                for outcome in outcomes
                if outcome.heading not in (first, state, second)
            ]
            if _are_stage_headings(first, second) or _is_learned_by_state(
                participant_codes, first_choices, states, ranks_by_heading[second], outcome_values
            ):
                return first, second
    return None


def check_two_step_task(import_state: ImportState, outcome_headings: Sequence[str]) -> Job[str]:
    """Return a warning if only the cells suggest a two-step task, or else "".

    Derived columns can imitate its statistics. An explicit behavior column skips the check.

    Raises:
        DataError: The headings name the two stages.
    """
    roles = import_state.roles
    if roles.choice or roles.side or roles.response:
        return ""
    if not (headings := (yield from _find_stage_columns(import_state, outcome_headings))):
        return ""
    first_heading, second_heading = map(quote_text, headings)
    message = (
        f"This looks like a two-step task: the choice in {first_heading} leads by chance to a "
        f"state, with a second choice in {second_heading}. We cannot fit such a task, because our "
        "models make one choice per trial and do not learn transitions."
    )
    if _are_stage_headings(*headings):
        raise DataError(
            f"{message} To fit one stage as if it were the whole task, name its column as choice.",
            CellLocation(import_state.source_sheets.sheets[0].name),
        )
    return f"{message} Answer only if each trial had one stage."
