"""The construction of a `RawSheet` from rows of cells."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from itertools import islice

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import format_count
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data import limits
from rwcore.data.categorical_column import ColumnChunk
from rwcore.data.cell_parsing import clean_cell_text
from rwcore.data.errors import CellLocation, DataError
from rwcore.data.raw_table import RawSheet, RowChunk
from rwcore.data.readers.header_row import CellRow

MAX_ROW_CHUNK_SIZE = 4_000


def _deduplicate_headings(raw_headings: CellRow) -> tuple[str, ...]:
    """Return unique headings: a blank one becomes `column 3`, and a duplicate `choice (2)`."""
    names: dict[str, None] = {}
    copy_counts: dict[str, int] = {}
    for column_number, cell in enumerate(raw_headings, start=1):
        name = base_name = " ".join(clean_cell_text(cell).split()) or f"column {column_number}"
        while name in names:
            copy_counts[base_name] = copy_counts.get(base_name, 1) + 1
            name = f"{base_name} ({copy_counts[base_name]})"
        names[name] = None
    return tuple(names)


class SheetBuilder:
    """Builds a `RawSheet` incrementally from the rows below a header row."""

    def __init__(
        self, name: str, default_participant: str, raw_headings: CellRow, header_row_number: int = 1
    ) -> None:
        limits.enforce_data_limit(
            limits.MAX_COLUMNS, len(raw_headings), "columns", CellLocation(name)
        )
        self.sheet = RawSheet(name, default_participant, _deduplicate_headings(raw_headings))
        self.raw_headings = raw_headings
        self.last_row_number = header_row_number
        """The spreadsheet row number of the last row consumed."""
        self.short_row_count = 0
        self.sheet.has_headings = any(raw_headings)
        if not self.sheet.has_headings:
            self.sheet.notes.append("There are no headings, so the columns are numbered from 1.")
        elif header_row_number > 1:
            self.sheet.notes.append(
                f"The headings are not in the first row, but in row {header_row_number}."
            )
        if duplicates := [
            cell for cell in raw_headings if cell.strip() and raw_headings.count(cell) > 1
        ]:
            self.sheet.notes.append(
                f"Several columns are headed {quote_text(duplicates[0])}, so the second is called "
                f"{quote_text(clean_cell_text(duplicates[0]) + ' (2)')}."
            )

    def compute_row_chunk_size(self, cell_count: int) -> int:
        """Return the number of rows in a chunk of about `cell_count` cells."""
        return min(max(cell_count // len(self.raw_headings), 1), MAX_ROW_CHUNK_SIZE)

    def read_rows(
        self, rows: Iterator[CellRow], cell_chunk_size: int, get_progress: Callable[[], float]
    ) -> Job[RawSheet]:
        """Consume `rows`, yielding `get_progress()` after each chunk, and return the sheet."""
        while batch := list(islice(rows, self.compute_row_chunk_size(cell_chunk_size))):
            self._add_rows(batch)
            yield get_progress()
        return self.finish_sheet()

    def add_numbered_rows(self, rows: Sequence[CellRow], row_numbers: Sequence[int]) -> None:
        """Append `rows`, which have one cell per heading, under the given `row_numbers`."""
        if rows:
            column_chunks = list(map(ColumnChunk.from_cells, zip(*rows, strict=True)))
            self._append_chunk(np.array(row_numbers, np.int32), column_chunks)

    def finish_sheet(self) -> RawSheet:
        """Return the sheet with its notes, or raise `DataError` if it has no rows."""
        if not self.sheet.row_count:
            raise DataError(
                "There are headings, but no rows under them.", CellLocation(self.sheet.name)
            )
        if self.short_row_count:
            self.sheet.notes.append(
                f"Cells missing from the end of {format_count(self.short_row_count, 'row')} were "
                "read as blank."
            )
        if self.sheet.repeated_header_offsets:
            self.sheet.notes.append("Rows that repeat the headings were passed over.")
        return self.sheet

    def add_columns(self, columns: Sequence[Sequence[str]]) -> bool:
        """Append a chunk given as `columns`, and return True.

        If the chunk may have an empty row or a repeated header, append nothing and return False.
        """
        column_chunks = list(map(ColumnChunk.from_cells, columns))
        if self._may_contain_non_data_rows(column_chunks):
            return False
        self._append_chunk(self._allocate_row_numbers(len(columns[0])), column_chunks)
        return True

    def _add_rows(self, rows: list[CellRow]) -> None:
        """Append `rows`, normalizing them one by one only if `add_columns` does not apply."""
        is_rectangular = {*map(len, rows)} == {len(self.raw_headings)}
        if is_rectangular and self.add_columns(list(zip(*rows, strict=True))):
            return
        row_numbers = self._allocate_row_numbers(len(rows))
        if data_row_indices := self._normalize_rows(rows, row_numbers.tolist()):
            columns = zip(*(rows[row_index] for row_index in data_row_indices), strict=True)
            self._append_chunk(
                row_numbers[data_row_indices], list(map(ColumnChunk.from_cells, columns))
            )

    def _allocate_row_numbers(self, row_count: int) -> Array:
        """Return the next `row_count` spreadsheet row numbers, enforcing the row limit."""
        self.last_row_number += row_count
        limits.enforce_data_limit(
            limits.MAX_ROWS, self.last_row_number - 1, "rows or more", CellLocation(self.sheet.name)
        )
        return np.arange(
            self.last_row_number - row_count + 1, self.last_row_number + 1, dtype=np.int32
        )

    def _append_chunk(self, row_numbers: Array, column_chunks: list[ColumnChunk]) -> None:
        """Append a chunk to the sheet, and update its row count and checksum."""
        sheet = self.sheet
        sheet.chunks.append(RowChunk(row_numbers, column_chunks))
        sheet.row_count += len(row_numbers)
        cell_count = sheet.row_count * len(column_chunks)
        limits.enforce_data_limit(
            limits.MAX_CELLS, cell_count, "cells or more", CellLocation(sheet.name)
        )
        for packed_texts, codes in column_chunks:
            sheet.checksum = zlib.crc32(packed_texts.encode() + codes.tobytes(), sheet.checksum)

    def _may_contain_non_data_rows(self, column_chunks: list[ColumnChunk]) -> bool:
        """Return False if a fast check rules out both empty rows and repeated header rows."""
        if self.sheet.has_headings and all(
            heading in chunk.packed_texts
            for heading, chunk in zip(self.raw_headings, column_chunks, strict=True)
        ):
            return True
        return all("" in chunk.texts for chunk in column_chunks)

    def _normalize_rows(self, rows: list[CellRow], row_numbers: list[int]) -> list[int]:
        """Resize `rows` in place to one cell per heading, and return the data rows' indices."""
        column_count, data_row_indices = len(self.raw_headings), list[int]()
        for row_index, row in enumerate(rows):
            if not "".join(row).strip():
                continue
            if extra_text := "".join(row[column_count:]).strip():
                raise DataError(
                    f"This row has more cells than there are headings ({quote_text(extra_text)} "
                    "is left over). Give every column a heading, and put quotes around any cell "
                    "that holds the separator.",
                    CellLocation(self.sheet.name, row_numbers[row_index]),
                )
            self.short_row_count += len(row) < column_count and bool(
                self.raw_headings[len(row)].strip()
            )
            row[:] = row[:column_count] + [""] * (column_count - len(row))
            if row[1:] == self.raw_headings[1:] and clean_cell_text(row[0]) == clean_cell_text(
                self.raw_headings[0]
            ):
                self.sheet.repeated_header_offsets.append(
                    self.sheet.row_count + len(data_row_indices)
                )
            else:
                data_row_indices.append(row_index)
        return data_row_indices
