"""Telling a sheet of trials from notes, demographics and summaries."""

import re
from collections.abc import Iterable
from functools import lru_cache

from rwcore.data import limits
from rwcore.data.inference.column_aliases import normalize_heading, rank_headings_for_role
from rwcore.data.raw_table import RawSheet

BEHAVIOR_ROLES = ("choice", "side", "key", "response")
MEASURE_ROLES = (*BEHAVIOR_ROLES, "outcome")
MIN_UNNAMED_TRIAL_ROWS = 8
"""The number of rows from which a sheet may hold trials, whatever its headings."""
_SUMMARY_LABEL_PATTERN = re.compile("(grand )?(totals?|sum|mean|average):?")


@lru_cache(maxsize=8192)
def _is_role_heading(heading: str, role: str) -> bool:
    """Return whether `heading` is an alias of `role`."""
    return any(rank_headings_for_role(role, [heading]))


def find_role_headings(headings: Iterable[str], roles: Iterable[str]) -> list[str]:
    """Return the `headings` that are aliases of any of `roles`."""
    return [
        heading for heading in headings if any(_is_role_heading(heading, role) for role in roles)
    ]


def is_summary_label(text: str) -> bool:
    """Return whether the id `text` marks a row of totals or means."""
    return _SUMMARY_LABEL_PATTERN.fullmatch(text.lower()) is not None


def is_session_title(title: str) -> bool:
    """Return whether the sheet title `title` names a session or a block, as "Day 1" does."""
    return bool(find_role_headings([title.rstrip("0123456789")], ["block", "session"]))


def _has_unique_cells(sheet: RawSheet, heading: str) -> bool:
    """Return whether the column `heading` has no text twice, other than a blank."""
    seen_texts: set[str] = set()
    for chunk in sheet.iter_column_chunks(heading):
        texts = chunk.texts
        cells = [texts[code] for code in chunk.codes.tolist() if texts[code]]
        expected_count = len(seen_texts) + len(cells)
        seen_texts.update(cells)
        # Ids that are only on their first row leave most cells blank.
        if len(seen_texts) < expected_count or 2 * len(cells) <= len(chunk.codes):
            return False
    return True


def has_row_per_participant(sheet: RawSheet) -> bool:
    """Return whether `sheet` has several rows, and ids or leading names that never repeat."""
    if not 1 < sheet.row_count <= limits.MAX_PARTICIPANTS:
        return False
    id_headings = find_role_headings(sheet.headings, ["participant"])
    if find_role_headings(sheet.headings, [*MEASURE_ROLES, "trial"]):
        # A bare "id" may number the trials.
        id_headings = [heading for heading in id_headings if normalize_heading(heading) != "id"]
    elif not id_headings and sheet.chunks[0].column_chunks[0].texts[0][:1].isalpha():
        id_headings = [sheet.headings[0]]
    return bool(id_headings) and all(_has_unique_cells(sheet, heading) for heading in id_headings)


def may_hold_trials(sheet: RawSheet) -> bool:
    """Return whether `sheet` names a behavior or an outcome, or has columns of repeated values."""
    if sheet.reshaped:
        return True
    if has_row_per_participant(sheet):
        return False
    if find_role_headings(sheet.headings, MEASURE_ROLES):
        return True
    row_numbers, column_chunks = sheet.chunks[0]
    return sheet.row_count >= MIN_UNNAMED_TRIAL_ROWS and any(
        1 < len(chunk.texts) <= len(row_numbers) // 2 for chunk in column_chunks
    )


def get_measure_signature(sheet: RawSheet) -> frozenset[str]:
    """Return a key that is equal for sheets with the same behavior and outcome columns."""
    headings = sheet.default_form.headings
    return frozenset(map(str.casefold, find_role_headings(headings, MEASURE_ROLES) or headings))
