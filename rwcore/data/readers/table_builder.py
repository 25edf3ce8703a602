"""Completing the sheets of any reader: extra header rows, wide layouts and columns from names."""

from collections.abc import Sequence
from itertools import islice

from rwcore.common.job import Job, scale_progress
from rwcore.data.inference.column_aliases import normalize_heading
from rwcore.data.raw_table import RawSheet, RawTable
from rwcore.data.readers.file_names import get_file_stem, parse_bids_entities
from rwcore.data.readers.header_row import QUALTRICS_HEADINGS
from rwcore.data.readers.object_cells import expand_object_cells
from rwcore.data.readers.sheet_contents import find_role_headings, is_session_title, may_hold_trials
from rwcore.data.readers.wide_layout import find_wide_layout, reshape_sheet


def _drop_qualtrics_header_rows(sheet: RawSheet) -> RawSheet:
    """Return `sheet` without the rows of question texts and import ids that Qualtrics adds."""
    if not (headings := [name for name in QUALTRICS_HEADINGS if name in sheet.headings]):
        return sheet
    row_count = sum(
        cell.startswith('{"ImportId"') or normalize_heading(cell) == headings[0].lower()
        for (cell,) in islice(sheet.iter_rows(headings[:1]), 2)
    )
    return sheet.slice_rows(row_count) if 0 < row_count < sheet.row_count else sheet


def _add_bids_columns(sheet: RawSheet, entities: dict[str, str]) -> RawSheet:
    """Return `sheet` with a column for each of `entities`. Its own participant column is kept."""
    id_headings = find_role_headings(sheet.default_form.headings, ["participant"])
    if any(normalize_heading(heading) != "id" for heading in id_headings):
        entities = {key: value for key, value in entities.items() if key != "sub"}
    return sheet.add_constant_columns(entities)


def _add_title_columns(sheets: list[RawSheet], file_stem: str) -> list[RawSheet]:
    """Return `sheets` with their titles in a column, if several of them may hold trials.

    Without ids, sheets are separate participants, unless they have titles such as "Day 1".
    """
    trial_sheets = list(filter(may_hold_trials, sheets))
    titles = {sheet.title for sheet in trial_sheets}
    if len(titles) < 2:
        return sheets
    if all(map(is_session_title, titles)):
        has_ids = find_role_headings(trial_sheets[0].default_form.headings, ["participant"])
        id_column = {} if has_ids else {"participant": file_stem}
        return [
            sheet.add_constant_columns(id_column | {"session": sheet.title}) for sheet in sheets
        ]
    for sheet in sheets:
        sheet.default_participant = sheet.default_form.default_participant = sheet.title
    return [sheet.add_constant_columns({"sheet": sheet.title}) for sheet in sheets]


def build_table(name: str, sheets: Sequence[RawSheet], byte_count: int = 0) -> Job[RawTable]:
    """Return the table of the file `name`, whose reader returned `sheets`."""
    sheets = list(map(_drop_qualtrics_header_rows, sheets))
    for index, sheet in enumerate(sheets):
        sheets[index] = yield from scale_progress(expand_object_cells(sheet), 1, 0)
    for sheet in sheets:
        sheet.file_name = name
        if layout := find_wide_layout(sheet):
            sheet.reshaped = yield from scale_progress(reshape_sheet(sheet, layout), 1, 0)
            sheet.is_wide = layout.is_certain
    if entities := parse_bids_entities(name):
        if len(sheets) == 1:
            sheets[0].title = f"task-{entities['task']}" if "task" in entities else ""
        sheets = [_add_bids_columns(sheet, entities) for sheet in sheets]
    if len(sheets) > 1:
        sheets = _add_title_columns(sheets, get_file_stem(name))
    return RawTable(name, tuple(sheets), byte_count)
