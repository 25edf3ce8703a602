"""Ordering all trials by participant, block and presentation."""

from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data import limits
from rwcore.data.categorical_column import (
    CategoricalColumn,
    count_codes,
    iter_chunk_slices,
    take_rows_in_chunks,
)
from rwcore.data.cell_parsing import get_label_sort_key
from rwcore.data.errors import DataError
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.categorical_values import read_label_column
from rwcore.data.steps.numeric_values import build_number_error, parse_column_numbers
from rwcore.data.steps.participants import get_participant_name, is_absent_label
from rwcore.data.steps.trial_sorter import TrialSorter


class TrialOrder(NamedTuple):
    """Arrays with one entry per trial, in the order of `Dataset`."""

    row_indices: Array
    """Indices into the import state's remaining rows."""
    participant_indices: Array
    block_indices: Array
    trial_numbers: Array


def _argsort_by_counting(codes: Array, counts: Array) -> Job[Array]:
    """Return a stable argsort of `codes`, given the frequency of each code in `counts`.

    Unlike NumPy's sort, this counting sort can yield between chunks.
    """
    sort_order, next_offsets = np.empty(len(codes), np.int32), counts.cumsum() - counts
    for chunk_slice in iter_chunk_slices(len(codes)):
        chunk_order = codes[chunk_slice].argsort(kind="stable")
        chunk_counts = np.bincount(codes[chunk_slice], minlength=len(counts))
        offsets = np.repeat(next_offsets - (chunk_counts.cumsum() - chunk_counts), chunk_counts)
        sort_order[offsets + np.arange(len(chunk_order))] = chunk_order + chunk_slice.start
        next_offsets += chunk_counts
        yield 0
    return sort_order


def _read_trial_numbers(import_state: ImportState, sheet_indices: Array) -> Job[Array | None]:
    """Return each row's trial number, or None if there is no trial column.

    A sheet that has no trial numbers is numbered in the order of its rows.
    """
    if not import_state.roles.trial:
        return None
    column = yield from import_state.get_validated_column(import_state.roles.trial)
    trial_numbers = yield from take_rows_in_chunks(
        (yield from parse_column_numbers(import_state, column)), column.codes
    )
    if not np.isnan(trial_numbers).any():
        return trial_numbers
    source_sheets = import_state.source_sheets
    is_filled = yield from column.map_rows(bool)
    filled_counts = yield from count_codes(sheet_indices[is_filled], len(source_sheets.sheets))
    is_unnumbered = filled_counts[sheet_indices] == 0
    if (is_invalid := np.isnan(trial_numbers) & ~is_unnumbered).any():
        row_index = int(is_invalid.argmax())
        if text := column.get_text(row_index):
            raise build_number_error(import_state, column, text)
        raise DataError(
            "This trial has no number.", import_state.get_location(row_index, column.heading)
        )
    row_offsets = import_state.row_indices - np.array(source_sheets.start_rows)[sheet_indices]
    return np.where(is_unnumbered, row_offsets, trial_numbers)


def _read_block_labels(import_state: ImportState) -> Job[CategoricalColumn]:
    """Return the block columns combined into one, with codes in the labels' sorted order."""
    block_column = CategoricalColumn("", [""], np.zeros(len(import_state.row_indices), np.int32))
    for heading in import_state.roles.block or ():
        column = yield from read_label_column(import_state, heading, is_absent_label)
        block_column = (
            (yield from block_column.cross_with(column)) if block_column.heading else column
        )
        limits.enforce_data_limit(limits.MAX_LABELS, len(block_column.texts), "different blocks")
    sorted_texts = sorted(
        block_column.texts, key=lambda text: list(map(get_label_sort_key, text.split("\0")))
    )
    rank_by_text = {text: rank for rank, text in enumerate(sorted_texts)}
    return CategoricalColumn(
        block_column.heading,
        sorted_texts,
        (yield from block_column.map_rows(rank_by_text.__getitem__, np.int32)),
    )


def compute_trial_order(
    import_state: ImportState, participants: CategoricalColumn
) -> Job[TrialOrder]:
    """Order the remaining rows by participant, then block, then presentation."""
    trial_counts = yield from count_codes(participants.codes, len(participants.texts))
    largest_participant = quote_text(
        get_participant_name(participants.texts[int(trial_counts.argmax())])
    )
    limits.enforce_data_limit(
        limits.MAX_TRIALS, int(trial_counts.max()), f"trials of {largest_participant}"
    )
    row_indices = yield from _argsort_by_counting(participants.codes, trial_counts)
    sheets = zip(
        import_state.source_sheets.start_rows, import_state.source_sheets.sheets, strict=True
    )
    segment_starts = [
        start + offset for start, sheet in sheets for offset in (0, *sheet.repeated_header_offsets)
    ]
    sheet_indices = yield from import_state.compute_segment_indices(
        import_state.source_sheets.start_rows
    )
    trial_numbers = yield from _read_trial_numbers(import_state, sheet_indices)
    block_column = yield from _read_block_labels(import_state)
    sorter = TrialSorter(
        import_state,
        trial_numbers,
        block_column,
        sheet_indices,
        (yield from import_state.compute_segment_indices(segment_starts)),
    )
    trial_order = TrialOrder(row_indices, *np.empty((3, len(row_indices)), np.int32))
    is_presorted = yield from sorter.find_presorted_participants(participants, row_indices)
    consecutive_numbers = np.arange(1, trial_counts.max() + 1)
    start = block_offset = 0
    for participant_index, trial_count in enumerate(trial_counts.tolist()):
        trial_slice = slice(start, start + trial_count)
        trial_order.participant_indices[trial_slice] = participant_index
        if is_presorted[participant_index]:
            trial_order.block_indices[trial_slice] = block_offset
            trial_order.trial_numbers[trial_slice] = consecutive_numbers[:trial_count]
        else:
            presented_rows, block_indices = sorter.sort_trials(
                get_participant_name(participants.texts[participant_index]),
                row_indices[trial_slice],
            )
            block_order = block_indices.argsort(kind="stable")
            trial_order.row_indices[trial_slice] = presented_rows[block_order]
            trial_order.block_indices[trial_slice] = block_indices[block_order] + block_offset
            trial_order.trial_numbers[trial_slice] = block_order + 1
        start = trial_slice.stop
        block_offset = int(trial_order.block_indices[trial_slice.stop - 1]) + 1
        limits.enforce_data_limit(limits.MAX_BLOCKS, block_offset, "blocks or more")
        yield start / len(row_indices)
    return trial_order
