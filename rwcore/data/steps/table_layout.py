"""Combining the sheets of all files into one table with a row per trial."""

from collections.abc import Sequence
from dataclasses import replace

from rwcore.common.formatting import join_quoted
from rwcore.common.job import Job, scale_progress
from rwcore.data import limits
from rwcore.data.errors import CellLocation, DataError, Question
from rwcore.data.options.roles import IMPORT_OPTIONS, Roles
from rwcore.data.pipeline_state import ImportState
from rwcore.data.raw_table import RawSheet, RawTable
from rwcore.data.readers.file_names import parse_bids_entities
from rwcore.data.readers.wide_layout import find_wide_layout, reshape_sheet
from rwcore.data.steps.directory_levels import apply_directory_meaning
from rwcore.data.steps.fill_down import fill_down_labels
from rwcore.data.steps.sheet_selection import select_sheets


def _apply_layout(sheets: list[RawSheet], roles: Roles) -> Job[list[RawSheet]]:
    """Return `sheets` with a row per trial, or raise a `Question` if one may be wide or long."""
    if roles.layout == "long":
        return sheets
    if roles.layout == "wide" and not any(sheet.reshaped for sheet in sheets):
        reshaped_sheets = []
        for sheet in sheets:
            if not (layout := find_wide_layout(sheet, is_explicit=True)):
                message = "There are no numbered columns, such as rating_1 and rating_2."
                raise DataError(message, CellLocation(sheet.name))
            reshaped_sheets.append((yield from scale_progress(reshape_sheet(sheet, layout), 0, 0)))
        return reshaped_sheets
    if not roles.layout:
        named_headings = [roles.choice, roles.side, roles.response, roles.outcome]
        for sheet in sheets:
            if not sheet.reshaped:
                continue
            numbered = [name for name in sheet.headings if name not in sheet.reshaped.headings]
            if any(heading in numbered for heading in named_headings):
                return sheets
            if not sheet.is_wide:
                raise Question(
                    f"The columns {join_quoted(numbered, 3)} are numbered. Where are the trials?",
                    "layout",
                    IMPORT_OPTIONS["layout"].keywords.items(),
                    CellLocation(sheet.name),
                )
    return [sheet.reshaped or sheet for sheet in sheets]


def _complete_bids_columns(sheets: list[RawSheet]) -> list[RawSheet]:
    """Give `run` and `ses` a value in the BIDS files whose names omit them, if others have them."""
    entities = [parse_bids_entities(sheet.file_name) for sheet in sheets]
    defaults: dict[str, str] = {
        key: "none given" for names in entities for key in ("ses", "run") if key in names
    }
    return [
        sheet.add_constant_columns(defaults) if names else sheet
        for sheet, names in zip(sheets, entities, strict=True)
    ]


def build_import_state(tables: Sequence[RawTable], explicit_roles: Roles) -> Job[ImportState]:
    """Return the initial pipeline state for the sheets of `tables` that hold trials."""
    source_sheets, notes = select_sheets(tables, explicit_roles)
    yield 0
    sheets = yield from _apply_layout(source_sheets, explicit_roles)
    is_reshaped = sheets != source_sheets
    sheets, roles = apply_directory_meaning(_complete_bids_columns(sheets), explicit_roles)
    limits.enforce_data_limit(
        limits.MAX_ROWS, sum(sheet.row_count for sheet in sheets), "rows in all"
    )
    filled_sheets = []
    for sheet in sheets:
        filled_sheets.append((yield from fill_down_labels(sheet, roles)))
        yield 0
    import_state = ImportState(
        filled_sheets, replace(roles, layout="wide") if is_reshaped else roles
    )
    import_state.notes += notes
    return import_state
