"""Filling the blank cells below a label that is written only on the first row that it covers."""

from dataclasses import replace

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import join_quoted
from rwcore.common.job import Job
from rwcore.data.categorical_column import (
    CategoricalColumn,
    ColumnChunk,
    concatenate_column_chunks,
)
from rwcore.data.cell_parsing import is_numeric_text
from rwcore.data.inference import column_aliases
from rwcore.data.options.roles import Roles
from rwcore.data.raw_table import RawSheet, RowChunk
from rwcore.data.readers.sheet_contents import MEASURE_ROLES, find_role_headings

MIN_ROWS_PER_UNNAMED_LABEL = 8
"""The mean run length from which distinct texts are labels, whatever their column's heading."""


def _read_column(sheet: RawSheet, heading: str) -> Job[CategoricalColumn]:
    """Return the whole column `heading` of `sheet`."""
    return concatenate_column_chunks(heading, sheet.iter_column_chunks(heading), sheet.row_count)


def _find_nonblank_rows(column: CategoricalColumn) -> Array:
    """Return the indices of the rows of `column` that are not empty."""
    return np.flatnonzero(np.array(list(map(bool, column.texts)))[column.codes])


def _has_blank_second_row(chunk: ColumnChunk) -> bool:
    """Return whether only the first of the first two cells is filled, without unpacking `chunk`."""
    if len(chunk.codes) < 2 or chunk.codes[:2].tolist() != [0, 1]:
        return False
    first_text, second_text, *_ = chunk.packed_texts.split("\0", 2)
    return bool(first_text.strip()) and not second_text.strip()


def _infer_label_headings(sheet: RawSheet, roles: Roles) -> Job[list[str]]:
    """Return the columns whose isolated cells each start a participant, a group or a block."""
    headings = [
        heading
        for heading, chunk in zip(sheet.headings, sheet.chunks[0].column_chunks, strict=True)
        if _has_blank_second_row(chunk) and not find_role_headings([heading], MEASURE_ROLES)
    ]
    if not headings:
        return []
    id_headings = {roles.participant, *find_role_headings(headings, ["participant"])}
    index_headings = {
        roles.condition,
        *(roles.block or ()),
        *(roles.within or ()),
        *find_role_headings(headings, ["condition", "block", "session"]),
    }
    is_log = column_aliases.has_jspsych_headings(
        sheet.headings
    ) or column_aliases.find_psychopy_loop_headings(sheet.headings)
    label_headings: list[str] = []
    id_rows = np.zeros(1, np.intp)
    for heading in sorted(headings, key=lambda heading: heading not in id_headings):
        column = yield from _read_column(sheet, heading)
        rows = _find_nonblank_rows(column)
        if 3 * len(rows) > sheet.row_count or (is_log and heading not in id_headings):
            continue
        is_id_row = np.zeros(sheet.row_count, bool)
        is_id_row[id_rows] = True
        is_label_change = (np.diff(column.codes[rows]) != 0) | is_id_row[rows[1:]]
        if heading in id_headings:
            is_label, id_rows = bool((np.diff(rows) > 1).all()), rows
        elif heading in index_headings:
            is_label = bool(is_label_change.all()) and (len(rows) > 1 or bool(label_headings))
        else:
            is_label = (
                len(column.texts) - 1 == len(rows) > 1
                and len(rows) * MIN_ROWS_PER_UNNAMED_LABEL <= sheet.row_count
                and not any(map(is_numeric_text, column.texts))
            ) or (len(rows) > 1 and np.array_equal(rows, id_rows))
        if is_label:
            label_headings.append(heading)
    return label_headings


def fill_down_labels(sheet: RawSheet, roles: Roles) -> Job[RawSheet]:
    """Return `sheet` with the columns `roles.fill_down`, or else the inferred ones, filled down."""
    headings = roles.fill_down
    if headings is None:
        headings = tuple((yield from _infer_label_headings(sheet, roles)))
    if not headings:
        return sheet
    chunks = [RowChunk(chunk.row_numbers, list(chunk.column_chunks)) for chunk in sheet.chunks]
    for heading in headings:
        if (column_index := sheet.find_column_index(heading)) is None:
            continue
        last_text = ""
        for _, column_chunks in chunks:
            texts = column_chunks[column_index].texts
            codes = column_chunks[column_index].codes.tolist()
            cells = [last_text := texts[code] or last_text for code in codes]
            column_chunks[column_index] = ColumnChunk.from_cells(cells)
            yield 0
    note = f"Blank cells in {join_quoted(headings)} repeat the value above them."
    return replace(sheet, chunks=chunks, notes=[*sheet.notes, note])
