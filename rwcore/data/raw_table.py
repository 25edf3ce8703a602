"""Raw tables: a file's headings and cells as text, before any column has a role."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.data.categorical_column import ColumnChunk


class RowChunk(NamedTuple):
    """Consecutive rows of a sheet, stored by column."""

    row_numbers: Array
    """The number of each row, as a spreadsheet displays it."""
    column_chunks: list[ColumnChunk]


@dataclass(eq=False)
class RawSheet:
    """A text file, or one sheet of a workbook."""

    name: str
    default_participant: str
    """The participant name to use if there is no participant column."""
    headings: tuple[str, ...]
    chunks: list[RowChunk] = field(default_factory=list)
    row_count: int = 0
    repeated_header_offsets: list[int] = field(default_factory=list)
    """The number of data rows before each repeated header row, which marks concatenated files."""
    checksum: int = 0
    notes: list[str] = field(default_factory=list)
    file_name: str = ""
    """The name of the file, with any directories."""
    title: str = ""
    """What the option `sheets` selects it by: a worksheet's title, or a BIDS task."""
    has_headings: bool = True
    """False if the file has no header row, so that `headings` are generated."""
    reshaped: "RawSheet | None" = None
    """This sheet with a row per trial, if it may have a numbered column per trial."""
    is_wide: bool = False
    """Whether `reshaped` is certainly the correct reading."""

    @property
    def default_form(self) -> "RawSheet":
        """`reshaped` if this sheet is certainly wide, or else this sheet."""
        return self.reshaped if self.reshaped and self.is_wide else self

    def add_constant_columns(self, text_by_heading: Mapping[str, str]) -> "RawSheet":
        """Return this sheet with a constant column for each heading that it does not yet have."""
        columns = {
            heading: text
            for heading, text in text_by_heading.items()
            if self.find_column_index(heading) is None
        }
        if not columns:
            return self
        chunks = []
        for row_numbers, column_chunks in self.chunks:
            codes = np.zeros(len(row_numbers), np.uint8)
            constants = [ColumnChunk(text, codes) for text in columns.values()]
            chunks.append(RowChunk(row_numbers, column_chunks + constants))
        return replace(
            self,
            headings=(*self.headings, *columns),
            chunks=chunks,
            reshaped=self.reshaped and self.reshaped.add_constant_columns(text_by_heading),
        )

    def slice_rows(self, start: int) -> "RawSheet":
        """Return this sheet without its first `start` data rows."""
        chunks, remaining = [], start
        for chunk in self.chunks:
            if remaining <= 0:
                chunks.append(chunk)
            elif remaining < len(chunk.row_numbers):
                columns = [
                    ColumnChunk.from_cells([texts[code] for code in codes[remaining:].tolist()])
                    for texts, codes in ((item.texts, item.codes) for item in chunk.column_chunks)
                ]
                chunks.append(RowChunk(chunk.row_numbers[remaining:], columns))
            remaining -= len(chunk.row_numbers)
        offsets = [offset - start for offset in self.repeated_header_offsets if offset > start]
        return replace(
            self, chunks=chunks, row_count=self.row_count - start, repeated_header_offsets=offsets
        )

    def find_column_index(self, heading: str) -> int | None:
        """Return the index of an exact or else a unique case-insensitive match, or None."""
        if heading in self.headings:
            return self.headings.index(heading)
        folded_heading = heading.strip().casefold()
        matches = [
            column_index
            for column_index, candidate in enumerate(self.headings)
            if candidate.casefold() == folded_heading
        ]
        return matches[0] if len(matches) == 1 else None

    def iter_column_chunks(self, heading: str) -> Iterator[ColumnChunk]:
        """Yield the chunks of the column `heading`, or blank chunks if the sheet lacks it."""
        column_index = self.find_column_index(heading)
        for row_numbers, column_chunks in self.chunks:
            yield (
                ColumnChunk("", np.zeros(len(row_numbers), np.uint8))
                if column_index is None
                else column_chunks[column_index]
            )

    def get_row_number(self, row_index: int) -> int:
        """Return the spreadsheet row number of the data row at `row_index`."""
        for chunk in self.chunks:
            if row_index < len(chunk.row_numbers):
                return int(chunk.row_numbers[row_index])
            row_index -= len(chunk.row_numbers)
        raise IndexError(row_index)

    def iter_rows(self, headings: Sequence[str]) -> Iterator[tuple[str, ...]]:
        """Yield each row's cells in the columns `headings`."""
        for column_chunks in zip(*map(self.iter_column_chunks, headings), strict=True):
            columns = [
                map(chunk.texts.__getitem__, chunk.codes.tolist()) for chunk in column_chunks
            ]
            yield from zip(*columns, strict=True)


def merge_headings(sheets: Sequence[RawSheet]) -> tuple[str, ...]:
    """Return the union of the sheets' headings, ignoring case differences between sheets."""
    headings: list[str] = []
    for sheet_headings in dict.fromkeys(sheet.headings for sheet in sheets):
        seen_headings = {heading.casefold() for heading in headings}
        headings += [
            heading for heading in sheet_headings if heading.casefold() not in seen_headings
        ]
    return tuple(headings)


@dataclass(frozen=True, eq=False)
class RawTable:
    """The sheets of one file or in-memory table."""

    name: str
    sheets: tuple[RawSheet, ...] = field(repr=False)
    byte_count: int = 0
    """The size of the file, or 0 for an in-memory table."""

    @cached_property
    def headings(self) -> tuple[str, ...]:
        """The headings of all sheets, in both layouts for a sheet that may be wide or long."""
        alternatives = [sheet.reshaped for sheet in self.sheets if sheet.reshaped]
        return merge_headings([*self._default_sheets, *alternatives])

    @property
    def _default_sheets(self) -> list[RawSheet]:
        return [sheet.default_form for sheet in self.sheets]

    @property
    def row_count(self) -> int:
        """The number of data rows, which excludes titles, header rows and empty lines."""
        return sum(sheet.row_count for sheet in self._default_sheets)

    def get_first_rows(self, count: int) -> list[tuple[str, ...]]:
        """Return the first `count` data rows, with a cell for each of `headings`."""
        rows = (row for sheet in self._default_sheets for row in sheet.iter_rows(self.headings))
        return list(islice(rows, count))

    def get_distinct_values(self, heading: str, max_count: int) -> list[str]:
        """Return up to `max_count` distinct texts of a column, in order of first occurrence.

        A sheet that lacks the column contributes the empty string.
        """
        values: dict[str, None] = {}
        for sheet in self._default_sheets:
            for chunk in sheet.iter_column_chunks(heading):
                values |= dict.fromkeys(chunk.texts)
                if len(values) >= max_count:
                    return list(values)[:max_count]
        return list(values)
