"""A column at a bounded sample of rows, which is examined at a cost independent of file size."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import accumulate

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.data.categorical_column import ColumnChunk, create_code_index
from rwcore.data.cell_parsing import clean_cell_text, is_missed, normalize_label, parse_plain_number
from rwcore.data.grouping import find_distinct_values
from rwcore.data.raw_table import RawSheet, RowChunk

MAX_SAMPLE_VALUES = 4
_MAX_LABEL_COUNT = 400
_MAX_MAGNITUDE = 1e15


def _parse_number(text: str) -> float:
    """Return the number in `text`, which may have a decimal comma, or else NaN."""
    number = parse_plain_number(text.replace(",", ".").replace("−", "-"))
    return math.nan if number is None or abs(number) > _MAX_MAGNITUDE else number


@dataclass(frozen=True, eq=False)
class SampleColumn:
    """A column in which the cell of sample row `i` is `texts[text_indices[i]]`."""

    heading: str
    texts: list[str]
    text_indices: Array

    @classmethod
    def from_cells(cls, heading: str, cells: Sequence[str]) -> "SampleColumn":
        """Encode `cells`, with `texts` in order of first occurrence."""
        packed_texts, text_indices = ColumnChunk.from_cells(cells)
        return cls(heading, packed_texts.split("\0"), text_indices.astype(np.intp))

    @cached_property
    def chunk(self) -> ColumnChunk:
        """The column as a `RawSheet` stores it."""
        return ColumnChunk("\0".join(self.texts), self.text_indices)

    @property
    def is_categorical(self) -> bool:
        """Whether the texts recur, as labels do but measurements do not."""
        return len(self.texts) <= min(_MAX_LABEL_COUNT, 2 + 0.75 * len(self.text_indices))

    @cached_property
    def _normalized_texts(self) -> list[str]:
        return ["" if is_missed(text) else normalize_label(text) for text in self.texts]

    @cached_property
    def labels(self) -> list[str]:
        """The distinct normalized texts. A missed cell counts as blank, and has no label."""
        return list(dict.fromkeys(filter(None, self._normalized_texts)))

    @property
    def sample_values(self) -> tuple[str, ...]:
        """The first few labels, for an `Answer`."""
        return tuple(self.labels[:MAX_SAMPLE_VALUES])

    @cached_property
    def codes(self) -> Array:
        """Each row's index into `labels`, or −1 if it is blank."""
        return self.encode_labels(self.labels)

    @cached_property
    def _text_numbers(self) -> Array:
        return np.array(list(map(_parse_number, self.texts)), float)

    @cached_property
    def numbers(self) -> Array:
        """Each row's number, or NaN if it has none."""
        return self._text_numbers.take(self.text_indices)

    @cached_property
    def has_words(self) -> bool:
        """Whether some text is neither a number nor a blank."""
        other_indices = np.flatnonzero(np.isnan(self._text_numbers))
        return not all(is_missed(self.texts[index]) for index in other_indices)

    @property
    def change_fraction(self) -> float:
        """The fraction of rows whose label differs from the previous row's."""
        return np.count_nonzero(np.diff(self.codes)) / max(1, len(self.codes) - 1)

    def encode_labels(self, labels: Sequence[str]) -> Array:
        """Return each row's index into `labels`: −1 if it is blank, and −2 if it is not listed."""
        code_by_label = {label: code for code, label in enumerate(labels)} | {"": -1}
        codes = [code_by_label.get(text, -2) for text in self._normalized_texts]
        return np.array(codes, np.intp).take(self.text_indices)

    def compare_with(self, other: "SampleColumn") -> Array:
        """Return a mask of the rows in which this column and `other` have the same label."""
        is_equal: Array = (other.encode_labels(self.labels) == self.codes) & (self.codes >= 0)
        return is_equal


def sample_source_columns(
    sheets: Sequence[RawSheet], headings: Iterable[str], source_rows: Array
) -> Job[list[SampleColumn]]:
    """Return the columns `headings` of the concatenated `sheets` at the indices `source_rows`.

    Only the chunks that hold those rows are unpacked. A sheet without a column gives blanks.
    """
    sheet_chunks = [(sheet, chunk) for sheet in sheets for chunk in sheet.chunks]
    starts = list(accumulate((len(chunk.row_numbers) for _, chunk in sheet_chunks), initial=0))
    chunk_indices = np.searchsorted(starts, source_rows, "right") - 1
    selections: list[tuple[RawSheet, RowChunk, Array, Array]] = []
    for chunk_index in find_distinct_values(chunk_indices).tolist():
        positions = np.flatnonzero(chunk_indices == chunk_index)
        chunk_rows = source_rows[positions] - starts[chunk_index]
        sheet, chunk = sheet_chunks[chunk_index]
        selections.append((sheet, chunk, positions, chunk_rows))
    columns = []
    for heading in headings:
        raw_cells = np.full(len(source_rows), "", object)
        for sheet, chunk, positions, chunk_rows in selections:
            if (column_index := sheet.find_column_index(heading)) is not None:
                packed_texts, codes = chunk.column_chunks[column_index]
                codes = codes[chunk_rows]
                texts = packed_texts.split("\0", int(codes.max()) + 1)
                raw_cells[positions] = np.array(texts, object).take(codes)
        raw_column = SampleColumn.from_cells(heading, raw_cells.tolist())
        index_by_text = create_code_index()
        indices = [index_by_text[clean_cell_text(text)] for text in raw_column.texts]
        text_indices = np.array(indices).take(raw_column.text_indices)
        columns.append(SampleColumn(heading, list(index_by_text), text_indices))
        yield 0
    return columns
