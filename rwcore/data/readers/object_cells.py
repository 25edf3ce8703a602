"""The JSON objects in which jsPsych's CSV files hold the responses to a survey."""

from dataclasses import replace

from rwcore.common.job import Job
from rwcore.data import limits
from rwcore.data.categorical_column import ColumnChunk
from rwcore.data.errors import CellLocation
from rwcore.data.inference.column_aliases import has_jspsych_headings
from rwcore.data.raw_table import RawSheet, RowChunk
from rwcore.data.readers.json_reader import flatten_cell

_RESPONSE_HEADINGS = ("response", "responses")
"""The column of a survey's responses in jsPsych 7 and later, and in jsPsych 6."""


def expand_object_cells(sheet: RawSheet) -> Job[RawSheet]:
    """Return `sheet` with the columns that `read_json` would give its survey responses."""
    if not has_jspsych_headings(sheet.headings):
        return sheet
    for heading in filter(sheet.headings.__contains__, _RESPONSE_HEADINGS):
        if any('{"' in chunk.packed_texts for chunk in sheet.iter_column_chunks(heading)):
            sheet = yield from _expand_column(sheet, heading)
    return sheet


def _expand_column(sheet: RawSheet, heading: str) -> Job[RawSheet]:
    """Return `sheet` with a column for each field of the objects in the column `heading`."""
    records_by_chunk, headings = [], dict.fromkeys(sheet.headings)
    location, column_index = CellLocation(sheet.name), sheet.headings.index(heading)
    for column_chunk in sheet.iter_column_chunks(heading):
        records_by_chunk.append([flatten_cell(heading, text) for text in column_chunk.texts])
        headings |= {name: None for record in records_by_chunk[-1] for name in record}
        limits.enforce_data_limit(limits.MAX_COLUMNS, len(headings), "columns or more", location)
        yield 0
    limits.enforce_data_limit(limits.MAX_CELLS, len(headings) * sheet.row_count, "cells", location)
    new_headings, chunks = list(headings)[len(sheet.headings) :], []
    for (row_numbers, columns), records in zip(sheet.chunks, records_by_chunk, strict=True):
        row_records = [records[code] for code in columns[column_index].codes.tolist()]
        new_columns = []
        for name in (heading, *new_headings):
            new_columns.append(ColumnChunk.from_cells([row.get(name, "") for row in row_records]))
            yield 0
        columns = [*columns, *new_columns[1:]]
        columns[column_index] = new_columns[0]
        chunks.append(RowChunk(row_numbers, columns))
    return replace(sheet, headings=tuple(headings), chunks=chunks)
