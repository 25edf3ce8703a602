"""The reader for delimited text (CSV, TSV), with detection of the delimiter and the header row."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import chain, islice, repeat
from typing import NamedTuple

from rwcore.common.job import Job
from rwcore.data import limits
from rwcore.data.errors import CellLocation, DataError
from rwcore.data.raw_table import RawSheet
from rwcore.data.readers.file_names import get_file_stem
from rwcore.data.readers.header_row import (
    MAX_HEADER_SEARCH_ROWS,
    CellRow,
    TableStart,
    find_table_start,
)
from rwcore.data.readers.quoted_rows import iter_rows, parse_rows
from rwcore.data.readers.sheet_builder import SheetBuilder

SAMPLE_CHARACTER_COUNT = 100_000
CELL_CHUNK_SIZE = 12_000
BYTE_CHUNK_SIZE = 300_000
_DELIMITER_HINT_PATTERN = re.compile(r'"?sep=([^\w"\r\n])"?[,;\t]*[\r\n]')
"""Matches the `sep=;` first line that Excel uses to declare the delimiter."""


class _Dialect(NamedTuple):
    """A candidate delimiter, with the header row that it implies and the evidence for it."""

    start: TableStart
    regular_row_count: int
    """The number of sampled rows that have as many cells as the first."""
    delimiter: str
    leading_rows: list[CellRow]
    """The sampled rows, starting with the table's first."""


def _iter_dialects(sample: str, delimiters: str) -> Iterator[_Dialect]:
    """Yield a dialect for each of `delimiters` with which `sample` has a table."""
    for delimiter in filter(sample.__contains__, delimiters):
        parsed_rows = parse_rows(io.StringIO(sample, newline=""), delimiter, strict=False)
        rows = list(islice(parsed_rows, MAX_HEADER_SEARCH_ROWS))
        if start := find_table_start(rows):
            rows = rows[start.row_index :]
            regular_row_count = sum(len(row) == len(rows[0]) for row in rows)
            yield _Dialect(start, regular_row_count, delimiter, rows)


def _detect_dialect(name: str, sample: str) -> _Dialect:
    """Return the dialect with the most known headings, and then the most regular rows."""
    hint = _DELIMITER_HINT_PATTERN.match(sample)
    # On a tie the first wins. Commas are last, because they also occur in numbers.
    dialects = list(_iter_dialects(sample, hint[1] if hint else "\t;|,"))
    if not any(
        dialect.start.known_heading_count or dialect.regular_row_count > 1 for dialect in dialects
    ):
        dialects += _iter_dialects(sample, " ")
    if not dialects:
        raise DataError(
            "No table was found. The file needs a row of headings, such as “participant, choice, "
            "outcome”, and then a row for each trial.",
            CellLocation(name),
        )
    return max(
        dialects, key=lambda dialect: (dialect.start.known_heading_count, dialect.regular_row_count)
    )


def _has_row_names(dialect: _Dialect, sample: str) -> bool:
    """Return whether rows start with R's quoted row names, which have no heading."""
    headings, *rows = dialect.leading_rows[:-1] or dialect.leading_rows
    has_extra_cell = {len(row) - len(headings) for row in rows} == {1}
    return (
        has_extra_cell
        and f'\n"{rows[0][0]}"{dialect.delimiter}' in sample
        and rows[0][0].isdecimal()
    )


def _reject_short_rows(
    rows: Iterator[CellRow], name: str, column_count: int, first_row_number: int
) -> Iterator[CellRow]:
    """Yield space-delimited `rows`, raising `DataError` at one with too few cells.

    A blank cell between spaces is undetectable, and would shift the later cells to the left.
    """
    for row_number, row in enumerate(rows, first_row_number):
        if 0 < len(row) < column_count:
            message = "A cell is missing. Where spaces part the cells, write NA for a blank."
            raise DataError(message, CellLocation(name, row_number))
        yield row


def _split_unquoted_lines(lines: list[str], delimiter: str, column_count: int) -> list[list[str]]:
    """Split `lines` into columns, or return [] if any has quotes or the wrong cell count.

    This fast path is several times faster than the `csv` module.
    """
    text = delimiter.join(lines)
    if '"' in text or {*map(str.count, lines, repeat(delimiter))} != {column_count - 1}:
        return []
    cells = text.replace("\r", "").replace("\n", "").split(delimiter)
    return [cells[column_index::column_count] for column_index in range(column_count)]


def _get_raw_headings(dialect: _Dialect, sample: str) -> CellRow:
    """Return a heading for each column, which is blank if the file has none for it."""
    if not dialect.start.has_headings:
        return [""] * len(dialect.leading_rows[0])
    return [""] * _has_row_names(dialect, sample) + dialect.leading_rows[0]


def read_delimited_text(name: str, text: str) -> Job[RawSheet]:
    """Parse `text`, the content of the delimited text file `name`, into a sheet."""
    # jsPsych can store an entire image in one cell.
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_BYTES))
    limits.enforce_data_limit(limits.MAX_ROWS, text.count("\n") - 1, "rows", CellLocation(name))
    sample = text[:SAMPLE_CHARACTER_COUNT]
    if len(text) > len(sample) and not re.search(r"[\r\n]", sample):
        limits.enforce_data_limit(
            len(sample), len(sample) + 1, "characters or more in the first line", CellLocation(name)
        )
    dialect = _detect_dialect(name, sample)
    delimiter, raw_headings = dialect.delimiter, _get_raw_headings(dialect, sample)
    content = text.encode()  # StringIO would take 4 bytes for each character.
    lines = io.TextIOWrapper(io.BytesIO(content), "utf-8", newline="")
    yield 0
    skipped_row_count = dialect.start.row_index + dialect.start.has_headings
    builder = SheetBuilder(name, get_file_stem(name), raw_headings, skipped_row_count)
    cells = [cell for row in dialect.leading_rows for cell in row]
    cell_chunk_size = min(CELL_CHUNK_SIZE, BYTE_CHUNK_SIZE * len(cells) // sum(map(len, cells)))

    def get_progress() -> float:
        return lines.buffer.tell() / len(content)

    if skipped_row_count:
        rows = parse_rows(lines, delimiter, strict=False)
        next(islice(rows, skipped_row_count - 1, None), None)
    batch: list[str] = []
    while delimiter != " " and (
        batch := list(islice(lines, builder.compute_row_chunk_size(cell_chunk_size)))
    ):
        columns = _split_unquoted_lines(batch, delimiter, len(raw_headings))
        if not columns or not builder.add_columns(columns):
            break
        yield get_progress()
    first_row = CellLocation(name, builder.last_row_number + 1)
    rows = iter_rows(chain(batch, lines), delimiter, len(raw_headings), first_row)
    if delimiter == " ":
        rows = _reject_short_rows(rows, name, len(raw_headings), first_row.row)
    return (yield from builder.read_rows(rows, cell_chunk_size, get_progress))
