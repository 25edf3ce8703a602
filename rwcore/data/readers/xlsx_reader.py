"""The reader for Excel (.xlsx) workbooks. Only this module imports openpyxl."""

import io
import warnings
import zipfile
from collections.abc import Container, Iterator
from contextlib import contextmanager
from datetime import datetime, time
from itertools import chain, islice, repeat
from typing import Any, NamedTuple

from openpyxl import load_workbook
from openpyxl.utils.cell import range_boundaries

from rwcore.common.formatting import join_quoted
from rwcore.common.job import Job, JobSequence, T
from rwcore.common.parameter import quote_text
from rwcore.data import limits
from rwcore.data.cell_parsing import UNCALCULATED_FORMULA, format_cell_value
from rwcore.data.errors import CellLocation, DataError
from rwcore.data.raw_table import RawSheet
from rwcore.data.readers import xlsx_archive
from rwcore.data.readers.file_names import get_file_stem
from rwcore.data.readers.header_row import (
    MAX_HEADER_SEARCH_ROWS,
    CellRow,
    TableStart,
    find_table_start,
)
from rwcore.data.readers.sheet_builder import SheetBuilder
from rwcore.data.readers.xlsx_archive import WorksheetScan

CELL_CHUNK_SIZE = 600
MAX_EXCEL_ROWS = 1_048_576
MAX_OVERWIDE_ROWS = 200
"""The number of rows that may have formatted, empty cells beyond `limits.MAX_COLUMNS`."""


class _CandidateSheet(NamedTuple):
    """A worksheet that has a table, of which only the leading rows have been read."""

    title: str
    leading_rows: list[CellRow]
    remaining_rows: Iterator[CellRow]
    start: TableStart
    declared_row_count: int
    """The row count in the sheet's metadata, which may be wrong."""


@contextmanager
def _translate_workbook_errors(name: str) -> Iterator[None]:
    """Suppress warnings, and convert any exception to a `DataError` for the file `name`."""
    try:
        with warnings.catch_warnings(action="ignore"):  # openpyxl warns of styles and extensions.
            yield
    except DataError:
        raise
    except Exception as error:  # A damaged file can raise anything in the zip and XML readers.
        message = "This is not an .xlsx workbook, or it is damaged. Save it again, or as CSV."
        raise DataError(message, CellLocation(name)) from error


def _run_guarded(name: str, job: Job[T]) -> Job[T]:
    """Run each step of `job` within `_translate_workbook_errors`, which must not span a yield."""
    while True:
        with _translate_workbook_errors(name):
            try:
                progress = next(job)
            except StopIteration as stop:
                result: T = stop.value
                return result
        yield progress


def _format_cell(cell: Any, formula_cell: Any, calculated_columns: Container[str] | None) -> str:
    """Return the text of `cell`.

    Args:
        formula_cell: The same cell loaded with formulas, or None.
        calculated_columns: The letters of the only columns in which a result of 0 is not a
            placeholder, or None if it never is.
    """
    value = cell.value
    if not value and formula_cell is not None and formula_cell.data_type == "f":
        is_placeholder = value is None or (
            calculated_columns is not None and cell.column_letter not in calculated_columns
        )
        if is_placeholder and cell.data_type == "n":
            return UNCALCULATED_FORMULA
    if value is None:
        return ""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if type(value) is int and not cell.number_format.strip("0"):
        return str(value).zfill(len(cell.number_format))  # An id displayed as 007.
    return format_cell_value(value)


def _iter_sheet_rows(
    name: str, value_sheet: Any, formula_sheet: Any, calculated_columns: Container[str] | None
) -> Iterator[CellRow]:
    """Yield a worksheet's rows as text, without trailing blank cells.

    openpyxl loads either cached results or formulas, so detecting a formula that has no result
    takes both `value_sheet` and `formula_sheet`. The latter is None if there are no formulas.
    """
    for sheet in filter(None, (value_sheet, formula_sheet)):
        sheet.reset_dimensions()
    formula_rows = formula_sheet.iter_rows() if formula_sheet else repeat(repeat(None))
    overwide_row_count = 0
    for cells, formula_cells in islice(
        zip(value_sheet.iter_rows(), formula_rows, strict=False), MAX_EXCEL_ROWS
    ):
        overwide_row_count += len(cells) > limits.MAX_COLUMNS
        if overwide_row_count > MAX_OVERWIDE_ROWS:
            limits.enforce_data_limit(limits.MAX_COLUMNS, len(cells), "columns", CellLocation(name))
        row = list(map(_format_cell, cells, formula_cells, repeat(calculated_columns)))
        while row and not row[-1]:
            row.pop()
        yield row


def _fill_merged_rows(rows: Iterator[CellRow], scan: WorksheetScan) -> Iterator[CellRow]:
    """Yield `rows`, with the value of each merged range repeated down its first column."""
    ranges_by_row: dict[int, list[tuple[int, int]]] = {}
    for first_column, first_row, _, last_row in map(range_boundaries, scan.merged_ranges):
        ranges_by_row.setdefault(first_row, []).append((first_column - 1, last_row))
    open_ranges: dict[int, tuple[str, int]] = {}
    for row_number, row in enumerate(rows, start=1):
        for column_index, (text, last_row) in open_ranges.items() if row else ():
            if row_number <= last_row:
                row += [""] * (column_index + 1 - len(row))
                row[column_index] = text
        for column_index, last_row in ranges_by_row.get(row_number, ()):
            if column_index < len(row):
                open_ranges[column_index] = row[column_index], last_row
        yield row


def _fill_merged_headings(header_row: CellRow, row_number: int, scan: WorksheetScan) -> None:
    """Repeat each heading that is merged across columns, in place."""
    for first_column, first_row, last_column, _ in map(range_boundaries, scan.merged_ranges):
        if first_row == row_number and first_column <= len(header_row):
            heading = header_row[first_column - 1]
            header_row[first_column:last_column] = [heading] * (last_column - first_column)


def _read_sheet(candidate: _CandidateSheet, name: str, default_participant: str) -> Job[RawSheet]:
    """Return a job that reads all the rows of `candidate` into a sheet."""
    start = candidate.start
    data_rows = candidate.leading_rows[start.row_index :]
    column_count = max(map(len, data_rows))
    raw_headings = data_rows.pop(0) if start.has_headings else []
    builder = SheetBuilder(
        name,
        default_participant,
        raw_headings + [""] * (column_count - len(raw_headings)),
        start.row_index + start.has_headings,
    )
    builder.sheet.title = candidate.title
    rows = (
        row + [""] * (column_count - len(row)) for row in chain(data_rows, candidate.remaining_rows)
    )
    return builder.read_rows(
        rows,
        CELL_CHUNK_SIZE,
        lambda: min(builder.last_row_number / candidate.declared_row_count, 1),
    )


def _find_candidate_sheets(
    name: str, content: bytes
) -> Job[tuple[list[_CandidateSheet], list[str]]]:
    """Return the visible sheets that have a table, and the titles of all sheets."""
    archive = zipfile.ZipFile(io.BytesIO(content))
    scans = yield from xlsx_archive.scan_worksheets(name, archive)
    has_placeholders = xlsx_archive.requests_recalculation(archive)
    if xlsx_archive.is_strict_ooxml(archive):
        content = yield from xlsx_archive.convert_strict_ooxml(archive)
    workbook = load_workbook(io.BytesIO(content), read_only=True, data_only=True, keep_links=False)
    has_formulas = any(scan.has_formulas for scan in scans.values())
    formula_workbook = has_formulas and load_workbook(io.BytesIO(content), read_only=True)
    candidates = []
    for sheet in (sheet for sheet in workbook.worksheets if sheet.sheet_state == "visible"):
        declared_row_count = sheet.max_row or MAX_EXCEL_ROWS
        scan = scans.get(sheet._worksheet_path, WorksheetScan())
        rows = _iter_sheet_rows(
            name,
            sheet,
            formula_workbook[sheet.title] if formula_workbook else None,
            scan.calculated_columns if has_placeholders else None,
        )
        rows = _fill_merged_rows(rows, scan) if scan.merged_ranges else rows
        leading_rows = []
        for row in islice(rows, MAX_HEADER_SEARCH_ROWS):
            leading_rows.append(row)
            yield 0
        if (start := find_table_start(leading_rows)) and any(leading_rows[start.row_index + 1 :]):
            _fill_merged_headings(leading_rows[start.row_index], start.row_index + 1, scan)
            candidates.append(
                _CandidateSheet(sheet.title, leading_rows, rows, start, declared_row_count)
            )
    return candidates, workbook.sheetnames


def _read_sheets(name: str, content: bytes) -> Job[list[RawSheet]]:
    """Read each visible sheet that has a table, and note the titles of the others."""
    candidates, titles = yield from _find_candidate_sheets(name, content)
    if not candidates:
        raise DataError("No sheet has a row of headings with trials under it.", CellLocation(name))
    has_known_headings = any(candidate.start.known_heading_count for candidate in candidates)
    sheets, jobs = [], JobSequence([1] * len(candidates))
    for candidate in candidates:
        sheet_name = f"{name}, sheet {quote_text(candidate.title)}" if len(titles) > 1 else name
        job = _read_sheet(candidate, sheet_name, get_file_stem(name))
        try:
            sheets.append((yield from jobs.run_next(job)))
        except DataError:
            # A malformed sheet of notes must not block a sheet whose headings name trials.
            if candidate.start.known_heading_count or not has_known_headings:
                raise
    read_titles = {sheet.title for sheet in sheets}
    if skipped_titles := [title for title in titles if title not in read_titles]:
        note = f"Not read, being hidden or not a table: {join_quoted(skipped_titles)}."
        for sheet in sheets:
            sheet.notes.append(note)
    return sheets


def read_workbook(name: str, content: bytes) -> Job[list[RawSheet]]:
    """Parse `content`, the bytes of the workbook `name`, into a sheet for each visible table."""
    return _run_guarded(name, _read_sheets(name, content))
