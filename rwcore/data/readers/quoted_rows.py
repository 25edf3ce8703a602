"""Parsing lines of delimited text into rows, with recovery from unescaped quotation marks."""

import csv
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

from rwcore.data import limits
from rwcore.data.errors import CellLocation, DataError
from rwcore.data.readers.header_row import CellRow

MAX_REPAIRED_LINES = 50
"""The number of lines that a row with unescaped quotation marks may span."""
_QUOTED_TEXT_PATTERN = re.compile(r'"[^"]*+"')
_CELL_END_RULES: tuple[Callable[[int, bool, int], bool], ...] = (
    lambda quote_count, ends_with_quote, _: ends_with_quote and quote_count % 2 == 0,
    lambda quote_count, ends_with_quote, piece_count: (
        quote_count % 2 == 0 and (ends_with_quote or piece_count == 1)
    ),
    lambda quote_count, ends_with_quote, _: ends_with_quote and quote_count > 1,
)
"""Tests of whether a cell that opened with a quotation mark ends here, strictest first."""


def parse_rows(lines: Iterable[str], delimiter: str, *, strict: bool) -> Iterator[CellRow]:
    """Parse `lines` into rows of cells. If `strict`, invalid quoting raises `csv.Error`."""
    if delimiter == " ":
        lines = (line.strip() + "\n" for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _iter_lenient_splits(text: str, delimiter: str) -> Iterator[CellRow]:
    """Yield the cells of the row `text` under each of `_CELL_END_RULES` that closes every cell."""
    pieces = text.rstrip("\r\n").split(delimiter)
    for is_cell_end in _CELL_END_RULES:
        cells, start, quote_count = [], 0, 0
        for stop, piece in enumerate(pieces, start=1):
            if pieces[start].startswith('"'):
                quote_count += piece.count('"')
                if not is_cell_end(quote_count, piece.endswith('"'), stop - start):
                    continue
            cell = delimiter.join(pieces[start:stop])
            cells.append(cell[1:-1] if quote_count and cell.endswith('"') else cell)
            start, quote_count = stop, 0
        if start == len(pieces):
            yield cells


def _repair_row(lines: Iterable[str], delimiter: str, column_count: int) -> CellRow | None:
    """Consume `lines` until they can be split into `column_count` cells, or return None."""
    text = ""
    for line in islice(lines, MAX_REPAIRED_LINES):
        text += line
        if len(text) > limits.MAX_LINE_CELLS:
            break
        for cells in _iter_lenient_splits(text, delimiter):
            if len(cells) == column_count:
                return cells
    return None


def iter_rows(
    lines: Iterator[str], delimiter: str, column_count: int, first_row: CellLocation
) -> Iterator[CellRow]:
    """Yield the rows in `lines`, of which the first is at the location `first_row`.

    PsychoPy does not double the quotation marks in a cell. Such a row is accepted if it can be
    split into `column_count` cells.

    Raises:
        DataError: A quoted cell has no end, or a line has too many cells.
    """
    row_number, row_lines = first_row.row, list[str]()

    def record_lines() -> Iterator[str]:
        for line in lines:
            if len(line) > limits.MAX_LINE_CELLS and delimiter != " ":
                limits.enforce_data_limit(
                    limits.MAX_LINE_CELLS,
                    _QUOTED_TEXT_PATTERN.sub("", line).count(delimiter) + 1,
                    "cells in one line",
                    first_row._replace(row=row_number),
                )
            row_lines.append(line)
            yield line

    while True:
        try:
            for row in parse_rows(record_lines(), delimiter, strict=True):
                yield row
                row_number += 1
                row_lines.clear()
            return
        except csv.Error:
            consumed_lines = iter(row_lines)
            repaired_row = _repair_row(chain(consumed_lines, lines), delimiter, column_count)
            if repaired_row is None:
                raise DataError(
                    'A cell opens with a quotation mark (") and does not end with one.',
                    first_row._replace(row=row_number),
                ) from None
        yield repaired_row
        if unused_lines := list(consumed_lines):
            lines = chain(unused_lines, lines)
        row_number += 1
        row_lines.clear()
