"""The mutable state of an import: the remaining rows, the roles so far, and cached columns."""

from bisect import bisect_right
from collections.abc import Sequence
from copy import copy
from dataclasses import replace
from itertools import accumulate
from typing import Any

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import join_quoted
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data.categorical_column import (
    CategoricalColumn,
    concatenate_column_chunks,
    iter_chunk_slices,
    take_rows_in_chunks,
)
from rwcore.data.cell_parsing import REPLACEMENT_CHARACTER, UNCALCULATED_FORMULA, is_blank
from rwcore.data.errors import AnswerOption, CellLocation, DataError, Question
from rwcore.data.inference import column_aliases
from rwcore.data.options.roles import Roles
from rwcore.data.raw_table import RawSheet, merge_headings

_ERROR_BY_INVALID_MARKER = {
    REPLACEMENT_CHARACTER: "This cell is not UTF-8 text. Save the file again as CSV UTF-8.",
    UNCALCULATED_FORMULA: "This formula has no saved result. Open the workbook in a "
    "spreadsheet program, and save it again.",
    **dict.fromkeys(
        ("#REF!", "#VALUE!", "#DIV/0!", "#NAME?", "#NUM!"), "This cell holds a spreadsheet's error."
    ),
}


def _fill_blank_cells(
    target: CategoricalColumn, source: CategoricalColumn
) -> Job[CategoricalColumn]:
    """Return `target` with each blank cell replaced by that of `source`, unless that is empty."""
    is_replaced = (yield from target.map_rows(is_blank)) & (yield from source.map_rows(bool))
    codes = np.where(is_replaced, source.codes + len(target.texts), target.codes)
    column = CategoricalColumn(target.heading, target.texts + source.texts, codes)
    return (yield from column.rename_texts(str))


class ConcatenatedSheets:
    """Vertically concatenated sheets, whose rows are indexed consecutively from 0."""

    def __init__(self, sheets: Sequence[RawSheet]) -> None:
        self.sheets = sheets
        self.headings = merge_headings(sheets)
        *self.start_rows, self.row_count = accumulate(
            (sheet.row_count for sheet in sheets), initial=0
        )
        self.is_jspsych = column_aliases.has_jspsych_headings(self.headings)
        self.psychopy_loop_headings = column_aliases.find_psychopy_loop_headings(self.headings)
        self.is_raw_output = self.is_jspsych or bool(self.psychopy_loop_headings)
        """Whether this is a jsPsych or PsychoPy log, which has rows for non-trial screens."""
        self.optional_headings: set[str] = set()
        """The columns that a sheet may lack, because a later step reads or reports their blanks."""

    def get_location(self, row_index: int, heading: str = "") -> CellLocation:
        """Return the sheet name and spreadsheet row number of the concatenated row `row_index`."""
        sheet_index = bisect_right(self.start_rows, row_index) - 1
        sheet = self.sheets[sheet_index]
        return CellLocation(
            sheet.name, sheet.get_row_number(row_index - self.start_rows[sheet_index]), heading
        )

    def find_sheets_without(self, headings: Sequence[str]) -> list[RawSheet]:
        """Return the sheets that have none of `headings`."""
        return [
            sheet
            for sheet in self.sheets
            if all(sheet.find_column_index(heading) is None for heading in headings)
        ]

    def is_in_most_sheets(self, headings: Sequence[str]) -> bool:
        """Return whether at least half of the sheets have one of `headings`."""
        return bool(headings) and 2 * len(self.find_sheets_without(headings)) <= len(self.sheets)

    def require_column(self, heading: str, *, in_every_sheet: bool = True) -> None:
        """Raise `DataError` unless a sheet has `heading`.

        If `in_every_sheet`, all must have it, unless it is one of `optional_headings`.
        """
        sheets_without_column = self.find_sheets_without([heading])
        is_required = in_every_sheet and heading not in self.optional_headings
        if len(sheets_without_column) >= (1 if is_required else len(self.sheets)):
            raise self.build_missing_column_error(heading, sheets_without_column)

    def build_missing_column_error(
        self, heading: str, sheets_without_column: Sequence[RawSheet]
    ) -> DataError:
        """Build the error for sheets that lack `heading`, located at a sheet of the minority."""
        first_sheet, missing_count = sheets_without_column[0], len(sheets_without_column)
        if len(self.sheets) / 2 < missing_count < len(self.sheets):
            odd_sheet = next(
                sheet for sheet in self.sheets if sheet.find_column_index(heading) is not None
            )
            return DataError(
                f"It has a column {quote_text(heading)}, which {missing_count:,} other files lack. "
                "Leave it out, or name a column that they all have.",
                CellLocation(odd_sheet.name),
            )
        return DataError(
            f"There is no column {quote_text(heading)}. Its columns are "
            f"{join_quoted(first_sheet.headings, 20)}.",
            CellLocation(first_sheet.name),
        )


class ImportState:
    """The state that the pipeline's steps share and update.

    `row_indices` selects the remaining rows of `source_sheets`. Columns, masks and row indices in
    the steps refer to the remaining rows unless their documentation says otherwise.
    """

    def __init__(self, sheets: Sequence[RawSheet], explicit_roles: Roles) -> None:
        self.source_sheets = ConcatenatedSheets(sheets)
        self.roles = explicit_roles
        self.row_indices = np.arange(self.source_sheets.row_count, dtype=np.int32)
        self.notes: list[str] = []
        self.unscored_counts: dict[str, int] = {}
        self.excluded_counts: dict[str, int] = {}
        self._full_columns: dict[str, CategoricalColumn] = {}
        self._selected_columns: dict[str, CategoricalColumn] = {}
        self._update_optional_headings()

    def copy(self) -> "ImportState":
        """Return a state in which an inference can be tried without changing this one."""
        duplicate = copy(self)
        vars(duplicate).update({name: copy(value) for name, value in vars(self).items()})
        return duplicate

    def _update_optional_headings(self) -> None:
        """Let a sheet lack the columns that a test phase may omit, and the targets of merges."""
        roles = self.roles
        self.source_sheets.optional_headings = {
            *filter(None, (roles.outcome, roles.forgone, roles.trial)),
            *(roles.block or ()),
            *(target for _, target in self.list_column_merges()),
        }

    def list_column_merges(self) -> list[tuple[str, str]]:
        """Return the source and target heading of each entry of `roles.merged_columns`."""
        entries = (entry.partition("=") for entry in self.roles.merged_columns or ())
        return [(source, target) for source, _, target in entries]

    def merge_columns(self, source_heading: str, target_heading: str) -> None:
        """Fill the blank cells of the column `target_heading` from `source_heading`."""
        entries = (*(self.roles.merged_columns or ()), f"{source_heading}={target_heading}")
        self.roles = replace(self.roles, merged_columns=entries)
        self._full_columns.pop(target_heading, None)
        self._selected_columns.pop(target_heading, None)
        self._update_optional_headings()

    def set_default_roles(self, **roles: Any) -> None:
        """Assign each of `roles` whose current value is None."""
        defaults = {
            role: value for role, value in roles.items() if getattr(self.roles, role) is None
        }
        self.roles = replace(self.roles, **defaults)
        self._update_optional_headings()

    def add_note(self, note: str) -> None:
        """Append `note` to `notes`, unless it is a duplicate."""
        if note not in self.notes:
            self.notes.append(note)

    def _read_source_column(self, heading: str) -> Job[CategoricalColumn]:
        """Return the cells under `heading` in all sheets."""
        column_chunks = (
            chunk
            for sheet in self.source_sheets.sheets
            for chunk in sheet.iter_column_chunks(heading)
        )
        return concatenate_column_chunks(heading, column_chunks, self.source_sheets.row_count)

    def get_full_column(self, heading: str) -> Job[CategoricalColumn]:
        """Return the column `heading` with all source rows, including dropped ones."""
        if heading not in self._full_columns:
            column = yield from self._read_source_column(heading)
            for source_heading, target_heading in self.list_column_merges():
                if target_heading == heading:
                    source = yield from self._read_source_column(source_heading)
                    column = yield from _fill_blank_cells(column, source)
            self._full_columns[heading] = column
        return self._full_columns[heading]

    def get_column(self, heading: str) -> Job[CategoricalColumn]:
        """Return the column `heading` at the remaining rows."""
        if heading not in self._selected_columns:
            column = yield from self.get_full_column(heading)
            self._selected_columns[heading] = yield from column.select_rows(self.row_indices)
        return self._selected_columns[heading]

    def get_validated_column(self, heading: str) -> Job[CategoricalColumn]:
        """Return `get_column(heading)`, rejecting invalid UTF-8 and failed or unsaved formulas."""
        column = yield from self.get_column(heading)
        for chunk_slice in iter_chunk_slices(len(column.texts)):
            joined_text = "".join(column.texts[chunk_slice])
            for marker in filter(joined_text.__contains__, _ERROR_BY_INVALID_MARKER):
                for text in (text for text in column.texts[chunk_slice] if marker in text):
                    raise DataError(
                        _ERROR_BY_INVALID_MARKER[marker],
                        self.get_location(column.find_first_row(text), heading),
                    )
            yield 0
        return column

    def replace_column(self, column: CategoricalColumn) -> None:
        """Replace the cells of the column `column.heading` at the remaining rows."""
        codes = np.zeros(self.source_sheets.row_count, np.int32)
        codes[self.row_indices] = column.codes
        self._full_columns[column.heading] = column._replace(codes=codes)
        self._selected_columns.pop(column.heading, None)

    def compute_segment_indices(self, start_rows: Sequence[int]) -> Job[Array]:
        """Return each remaining row's segment index, given the source row that starts each one."""
        lengths = np.diff([*start_rows, self.source_sheets.row_count])
        return take_rows_in_chunks(
            np.arange(len(start_rows), dtype=np.int32).repeat(lengths), self.row_indices
        )

    def count_unscored_rows(self, row_mask: Array, reason: str) -> None:
        """Add the number of rows in `row_mask` to `unscored_counts[reason]`."""
        if row_count := int(np.count_nonzero(row_mask)):
            self.unscored_counts[reason] = self.unscored_counts.get(reason, 0) + row_count

    def drop_rows(self, row_mask: Array, reason: str) -> None:
        """Drop the rows in `row_mask` and count them under `reason`. Raise if none remains."""
        self.count_unscored_rows(row_mask, reason)
        if row_mask.all():
            reasons = "; ".join(
                f"{label}: {count:,}" for label, count in self.unscored_counts.items()
            )
            raise DataError(f"No row is left to fit ({reasons}).")
        if row_mask.any():
            self.keep_rows(self.row_indices[~row_mask])

    def keep_rows(self, row_indices: Array) -> None:
        """Select the source rows at `row_indices`, in that order, as the remaining rows."""
        self.row_indices, self._selected_columns = row_indices, {}

    def get_location(self, row_index: int | np.integer[Any], heading: str = "") -> CellLocation:
        """Return the location of a cell, where `row_index` indexes the remaining rows."""
        return self.source_sheets.get_location(int(self.row_indices[row_index]), heading)

    def require_answer(
        self, role: str, question: str, location: CellLocation | None, *answers: AnswerOption
    ) -> Any:
        """Return the value of the field `role` of `roles`, or raise a `Question` if it is unset."""
        if answer := getattr(self.roles, role):
            return answer
        raise Question(question, role, answers, location)
