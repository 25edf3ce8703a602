"""Random access to the cells of the source sheets, without unpacking whole columns."""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np

from rwcore.common.arrays import Array
from rwcore.data.categorical_column import ColumnChunk
from rwcore.data.cell_parsing import clean_cell_text
from rwcore.data.raw_table import RawSheet


class SourceCellReader:
    """Reads the columns `headings` of the concatenated `sheets`, at rows in any order.

    It keeps one offset for each distinct text of a chunk that it has read, and no copy of a text.
    """

    def __init__(self, sheets: Sequence[RawSheet], headings: Sequence[str]) -> None:
        self._headings = headings
        self._sheet_chunks = [(sheet, chunk) for sheet in sheets for chunk in sheet.chunks]
        chunk_lengths = [len(chunk.row_numbers) for _, chunk in self._sheet_chunks]
        self._chunk_starts = np.array(list(accumulate(chunk_lengths, initial=0)))
        self._indexed_chunks: dict[int, list[tuple[ColumnChunk, Array] | None]] = {}

    def _index_chunk(self, chunk_index: int) -> list[tuple[ColumnChunk, Array] | None]:
        """Return each column of a chunk with its texts' offsets, or None if its sheet lacks it."""
        if chunk_index not in self._indexed_chunks:
            sheet, chunk = self._sheet_chunks[chunk_index]
            columns = self._indexed_chunks[chunk_index] = []
            for column_index in map(sheet.find_column_index, self._headings):
                if column_index is None:
                    columns.append(None)
                    continue
                column = chunk.column_chunks[column_index]
                lengths = [len(text) + 1 for text in column.packed_texts.split("\0")]
                columns.append((column, np.cumsum([0, *lengths], dtype=np.int32)))
        return self._indexed_chunks[chunk_index]

    def read_columns(self, row_indices: Array) -> list[list[str]]:
        """Return each column's cells at `row_indices`, with "" where a sheet lacks the column."""
        cells = np.full((len(self._headings), len(row_indices)), "", object)
        chunk_indices = np.searchsorted(self._chunk_starts, row_indices, "right") - 1
        for chunk_index in set(chunk_indices.tolist()):
            positions = np.flatnonzero(chunk_indices == chunk_index)
            chunk_rows = row_indices[positions] - self._chunk_starts[chunk_index]
            for column_cells, indexed in zip(cells, self._index_chunk(chunk_index), strict=True):
                if indexed:
                    (packed_texts, codes), offsets = indexed
                    starts, ends = offsets[:-1][codes[chunk_rows]], offsets[1:][codes[chunk_rows]]
                    column_cells[positions] = [
                        clean_cell_text(packed_texts[start : end - 1])
                        for start, end in zip(starts.tolist(), ends.tolist(), strict=True)
                    ]
        columns: list[list[str]] = cells.tolist()
        return columns
