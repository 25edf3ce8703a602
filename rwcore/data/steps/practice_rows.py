"""Detecting practice rows from the cells of any column."""

import re
from collections.abc import Sequence

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.data.categorical_column import CategoricalColumn, count_codes, take_rows_in_chunks
from rwcore.data.cell_parsing import is_blank, parse_boolean
from rwcore.data.inference.column_aliases import (
    normalize_heading,
    rank_headings_for_role,
    split_heading,
)
from rwcore.data.pipeline_state import ImportState

ROW_TYPE_HEADING_PATTERN = re.compile(
    "(trial|test|exp|block|event|screen)?(type|part|phase|stage|name|tag|kind)"
    "|task|screen|event|routine|block|session|condition|sender|display|procedure|running"
)
"""Matches the normalized heading of a column that says what each row is."""
_PRACTICE_WORDS = "(practi[cs]e|prac|pract|demo|tutorial|warm ?up)"
_PRACTICE_STEMS = ("prac", "demo", "tutorial", "warm")
_PRACTICE_HEADING_PATTERN = re.compile(f"(is)?{_PRACTICE_WORDS}(trial|block)?")
_PRACTICE_LABEL_PATTERN = re.compile(rf"{_PRACTICE_WORDS}(trials?|block|phase|round)?[0-9]*")
_PRACTICE_WORD_PATTERN = re.compile(rf"\b{_PRACTICE_WORDS}\b")
_NEGATION_PATTERN = re.compile(rf"\b(post|non?|not|after|without) {_PRACTICE_WORDS}")
_MAX_LABEL_WORDS = 6
"""A cell with more words than this is prose, such as an instruction or a comment."""


def _is_practice_label(text: str) -> bool:
    """Return whether `text` is a label that names practice, such as practice_card_pick."""
    words = split_heading(text)
    phrase = " ".join(words)
    return bool(
        len(words) <= _MAX_LABEL_WORDS
        and (
            _PRACTICE_WORD_PATTERN.search(phrase)
            or _PRACTICE_LABEL_PATTERN.fullmatch("".join(words))
        )
        and not _NEGATION_PATTERN.search(phrase)
    )


def has_cell_substring(
    import_state: ImportState, heading: str, substrings: Sequence[str]
) -> Job[bool]:
    """Return whether a cell of the column has one of the lowercase `substrings`, in any case.

    This is much faster than unpacking the column.
    """
    for sheet in import_state.source_sheets.sheets:
        for chunk in sheet.iter_column_chunks(heading):
            if any(map(chunk.packed_texts.lower().__contains__, substrings)):
                return True
            yield 0
    return False


def _compute_partial_marker_mask(import_state: ImportState, row_mask: Array) -> Job[Array]:
    """Return `row_mask` without the participants, or else files, whose rows it marks entirely.

    Such a marker is the name of a study or a group, or a comment.
    """
    sheets = import_state.source_sheets
    sheet_indices = yield from import_state.compute_segment_indices(sheets.start_rows)
    groups = CategoricalColumn("", list(map(str, range(len(sheets.start_rows)))), sheet_indices)
    alias_tiers = rank_headings_for_role("participant", sheets.headings)
    heading = import_state.roles.participant or next((tier[0] for tier in alias_tiers if tier), "")
    if heading:
        groups = yield from groups.cross_with((yield from import_state.get_column(heading)))
    unmarked_counts = yield from count_codes(groups.codes[~row_mask], len(groups.texts))
    is_partial: Array = row_mask & (
        yield from take_rows_in_chunks(unmarked_counts > 0, groups.codes)
    )
    return is_partial


def compute_practice_mask(import_state: ImportState, heading: str) -> Job[Array]:
    """Return a mask of the rows that the column `heading` marks as practice."""
    normalized_heading = normalize_heading(heading)
    is_practice_loop = (
        heading in import_state.source_sheets.psychopy_loop_headings and "prac" in heading.lower()
    )
    is_flag = _PRACTICE_HEADING_PATTERN.fullmatch(normalized_heading) is not None
    if not (
        is_practice_loop
        or is_flag
        or (yield from has_cell_substring(import_state, heading, _PRACTICE_STEMS))
    ):
        return np.zeros(len(import_state.row_indices), bool)
    column = yield from import_state.get_column(heading)
    if is_practice_loop:
        return ~(yield from column.map_rows(is_blank))
    row_mask = yield from column.map_rows(
        lambda text: (is_flag and parse_boolean(text)) or _is_practice_label(text)
    )
    if is_flag or ROW_TYPE_HEADING_PATTERN.fullmatch(normalized_heading):
        return row_mask
    is_practice = yield from column.map_rows(lambda text: text.lower() in ("practice", "practise"))
    is_practice |= yield from _compute_partial_marker_mask(import_state, row_mask)
    return is_practice
