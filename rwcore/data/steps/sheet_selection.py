"""Choosing which sheets of a workbook, or which tasks of a BIDS data set, to read."""

import re
from collections.abc import Sequence

from rwcore.common.formatting import join_quoted
from rwcore.common.parameter import quote_text
from rwcore.data.errors import Answer, CellLocation, DataError, Question
from rwcore.data.options.roles import Roles
from rwcore.data.raw_table import RawSheet, RawTable
from rwcore.data.readers.file_names import parse_bids_entities
from rwcore.data.readers.sheet_contents import (
    MEASURE_ROLES,
    find_role_headings,
    get_measure_signature,
    has_row_per_participant,
    is_session_title,
    may_hold_trials,
)

_EARLY_LABEL_PATTERN = re.compile(r"pre(test|[^a-z]|$)|base|train|learn|acq")
_LATE_LABEL_PATTERN = re.compile(r"post|test|transfer|ext")


def get_chronological_key(label: str) -> tuple[bool, bool, list[str]]:
    """Return a key that sorts "run2" before "run10", "pre" before "post", and "test" last."""
    label = label.lower()
    is_early = bool(_EARLY_LABEL_PATTERN.match(label))
    parts = [part.zfill(20) if part.isdecimal() else part for part in re.split(r"([0-9]+)", label)]
    return not is_early, bool(_LATE_LABEL_PATTERN.match(label)), parts


def _get_bids_sort_key(table: RawTable) -> list[tuple[bool, bool, list[str]]]:
    """Return a key that sorts BIDS files by participant and then by time."""
    entities = parse_bids_entities(table.name)
    return [get_chronological_key(entities.get(key, "")) for key in ("sub", "ses", "task", "run")]


def has_shared_participants(groups: Sequence[Sequence[RawSheet]], heading: str | None) -> bool:
    """Return whether two `groups` have an id in common. A `heading` of None is inferred."""
    seen_ids: set[str] = set()
    for sheets in groups:
        ids = {
            text
            for sheet in (sheet.default_form for sheet in sheets)
            for id_heading in (
                find_role_headings(sheet.headings, ["participant"])[:1]
                if heading is None
                else [heading]
            )
            for chunk in sheet.iter_column_chunks(id_heading)
            for text in filter(None, chunk.texts)
        }
        if not seen_ids.isdisjoint(ids):
            return True
        seen_ids |= ids
    return False


def _infer_titles(source_name: str, sheets: Sequence[RawSheet], roles: Roles) -> list[str]:
    """Return the titles of the `sheets` that hold the trials, or raise a `Question`."""
    sheets_by_title: dict[str, list[RawSheet]] = {}
    for sheet in [sheet for sheet in sheets if may_hold_trials(sheet)] or sheets:
        sheets_by_title.setdefault(sheet.title, []).append(sheet)
    titles_by_signature: dict[frozenset[str], list[str]] = {}
    for title, (sheet, *_) in sheets_by_title.items():
        titles_by_signature.setdefault(get_measure_signature(sheet), []).append(title)
    titles, groups = list(sheets_by_title), list(titles_by_signature.values())
    is_shared = (
        len(titles) > 1
        and not all(map(is_session_title, titles))
        and has_shared_participants(list(sheets_by_title.values()), roles.participant)
    )
    if len(groups) == 1 and not is_shared:
        return titles

    def rank_group(group: list[str]) -> tuple[int, int]:
        members = [sheet.default_form for title in group for sheet in sheets_by_title[title]]
        measure_count = len(find_role_headings(members[0].headings, MEASURE_ROLES))
        return min(measure_count, 2), sum(sheet.row_count for sheet in members)

    def build_answer(selected: list[str], label: str, **options: str) -> Answer:
        return Answer({"sheets": (*(roles.sheets or ()), *selected), **options}, label)

    groups.sort(key=rank_group, reverse=True)
    answers = []
    for group in (group for group in groups if len(group) > 1):
        answers.append(build_answer(group, f"{join_quoted(group)} together"))
        if is_shared and source_name and roles.condition is None:
            label = f"{join_quoted(group)}, as conditions or groups"
            answers.append(build_answer(group, label, condition="sheet"))
    answers += [
        build_answer([title], f"Only {quote_text(title)}") for group in groups for title in group
    ]
    if len(groups) > 1:
        answers.append(build_answer(titles, "All of them"))
    raise Question(
        f"{join_quoted(titles)} could each hold trials. Which are to be fitted?",
        "sheets",
        answers,
        CellLocation(source_name) if source_name else None,
    )


def select_sheets(tables: Sequence[RawTable], roles: Roles) -> tuple[list[RawSheet], list[str]]:
    """Return the sheets of `tables` to read, and notes that name all the others.

    Raises:
        Question: Sheets with different columns, or with the same participants, could hold trials.
        DataError: `roles.sheets` has a title that no sheet has.
    """
    all_titles = dict.fromkeys(sheet.title for table in tables for sheet in table.sheets)
    for title in (title for title in roles.sheets or () if title not in all_titles):
        known_titles = join_quoted(filter(None, all_titles), 20) or "none"
        raise DataError(f"No sheet {quote_text(title)} has a table. Those that do: {known_titles}.")
    is_bids = [len(table.sheets) == 1 and bool(parse_bids_entities(table.name)) for table in tables]
    bids_tables = [table for table, flag in zip(tables, is_bids, strict=True) if flag]
    sources = [
        (table.name, list(table.sheets))
        for table, flag in zip(tables, is_bids, strict=True)
        if not flag
    ]
    if bids_tables:
        bids_tables.sort(key=_get_bids_sort_key)
        sources.append(("", [table.sheets[0] for table in bids_tables]))
    selected: list[RawSheet] = []
    skipped: list[RawSheet] = []
    for source_name, sheets in sources:
        titles = {sheet.title for sheet in sheets}
        if len(titles) > 1:
            titles = titles.intersection(roles.sheets or ()) or {
                *_infer_titles(source_name, sheets, roles)
            }
        for sheet in sheets:
            (selected if sheet.title in titles or not sheet.title else skipped).append(sheet)
    if len({sheet.headings for sheet in selected}) > 1:
        rosters = {
            sheet
            for sheet in selected
            if not sheet.reshaped
            and sheet.title not in (roles.sheets or ())
            and has_row_per_participant(sheet)
        }
        if any(may_hold_trials(sheet) for sheet in selected):
            skipped += [sheet for sheet in selected if sheet in rosters]
            selected = [sheet for sheet in selected if sheet not in rosters]
    skipped_names = dict.fromkeys(sheet.title or sheet.name for sheet in skipped)
    return selected, [f"Not read as trials: {join_quoted(skipped_names)}."] * bool(skipped)
