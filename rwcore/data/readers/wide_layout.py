"""Reshaping a wide sheet, with numbered columns such as rating_1 to rating_40, to a row per trial.

A series is the set of columns whose headings differ only in the trial number.
"""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rwcore.common.formatting import join_quoted
from rwcore.common.job import Job
from rwcore.data import limits
from rwcore.data.cell_parsing import is_blank, is_missed, is_numeric_text
from rwcore.data.errors import CellLocation
from rwcore.data.raw_table import RawSheet
from rwcore.data.readers.sheet_builder import SheetBuilder
from rwcore.data.readers.sheet_contents import (
    BEHAVIOR_ROLES,
    MEASURE_ROLES,
    find_role_headings,
    is_summary_label,
)

MIN_SERIES_LENGTH = 3
MIN_UNNAMED_SERIES_LENGTH = 5
"""Applies if no series is named like a behavior. A shorter one usually numbers the options."""
MIN_CERTAIN_SERIES_LENGTH = 8
_CELL_CHUNK_SIZE = 12_000
_NUMBER_PATTERN = re.compile(r"([0-9]{1,6})")
_TRIAL_PREFIX_PATTERN = re.compile(r"(?:(?<![A-Za-z])(?i:t|tr|trial)|(?<=[a-z])Trial)[ _.-]?$")
_WORD_PATTERN = re.compile(r"[^ _.-]+")

Series = dict[int, str]
"""The heading for each trial number."""


class WideLayout(NamedTuple):
    """The columns of a wide sheet."""

    series_by_block: dict[str, dict[str, Series]]
    """Each series by its name, for each block label. The label is "" if there are no blocks."""
    constant_headings: list[str]
    """The columns that describe a whole row, such as the participant's id."""
    is_certain: bool
    """Whether the sheet cannot reasonably have a row per trial."""


def _group_series(headings: Sequence[str]) -> dict[str, Series]:
    """Return the series among `headings`, by their heading without the trial number."""
    parts_by_template: dict[tuple[str, ...], list[list[str]]] = {}
    for heading in headings:
        if len(parts := _NUMBER_PATTERN.split(heading)) > 1:
            parts_by_template.setdefault(tuple(parts[::2]), []).append(parts)
    series_by_name: dict[str, Series] = {}
    for template, members in parts_by_template.items():
        *_, position = max(
            (
                bool(_TRIAL_PREFIX_PATTERN.search(text)),
                len({parts[index] for parts in members}),
                index,
            )
            for text, index in zip(template, range(1, len(members[0]), 2), strict=False)
        )
        for parts in members:
            prefix = _TRIAL_PREFIX_PATTERN.sub("", "".join(parts[:position])).rstrip(" _.-([")
            suffix = "".join(parts[position + 1 :]).lstrip(" _.-)]")
            name = "_".join(filter(None, (prefix, suffix))) or "trial"
            series_by_name.setdefault(name, {})[int(parts[position])] = "".join(parts)
    for name, series in series_by_name.items():
        # Repeated headings are told apart as `choice (2)` here, and as `choice.1` by pandas and R.
        if name in headings and series[min(series)] in (f"{name} (2)", f"{name}.1"):
            series[min(series) - 1] = name
    return {name: series for name, series in series_by_name.items() if len(series) > 1}


def _split_blocks(series_by_name: dict[str, Series]) -> dict[str, dict[str, Series]]:
    """Group series such as acq_rating, acq_us, ext_rating and ext_us by first or last word."""
    for label_index in (0, -1):
        series_by_block: dict[str, dict[str, Series]] = {}
        for name, series in series_by_name.items():
            words = _WORD_PATTERN.findall(name) or [name]
            label = words.pop(label_index)
            series_by_block.setdefault(label, {})["_".join(words)] = series
        first_names, *other_names = (block.keys() for block in series_by_block.values())
        if (
            other_names
            and all(names == first_names for names in other_names)
            and len(first_names) > 1
            and "" not in first_names
            and not find_role_headings(series_by_block, MEASURE_ROLES)
        ):
            return series_by_block
    return {"": series_by_name}


def _select_trial_series(series_by_name: dict[str, Series]) -> dict[str, Series]:
    """Return the series that cover the trials, omitting others such as a questionnaire's items."""
    anchor_names = [
        name
        for name in series_by_name
        if find_role_headings([name, *_WORD_PATTERN.findall(name)], MEASURE_ROLES)
    ]
    anchors = [frozenset(series_by_name[name]) for name in anchor_names]
    if not anchors:
        counts = Counter(map(frozenset, series_by_name.values()))
        anchors = [max(counts, key=lambda numbers: (counts[numbers], len(numbers)))]
    trial_numbers = frozenset[int]().union(*anchors)
    return {
        name: series
        for name, series in series_by_name.items()
        if name in anchor_names
        or (series.keys() <= trial_numbers and 2 * len(series) >= len(trial_numbers))
    }


def find_wide_layout(sheet: RawSheet, *, is_explicit: bool = False) -> WideLayout | None:
    """Return the layout of `sheet` if it may be wide, or if `is_explicit` and it has any series."""
    if not sheet.has_headings or not (all_series := _group_series(sheet.headings)):
        return None
    series_by_block = _split_blocks(all_series)
    if "" in series_by_block:
        series_by_block = _split_blocks(_select_trial_series(all_series))
    series = [item for block in series_by_block.values() for item in block.values()]
    series_headings = {heading for item in series for heading in item.values()}
    constants = [heading for heading in sheet.headings if heading not in series_headings]
    names = list(next(iter(series_by_block.values())))
    length = max(map(len, series))
    is_lengthy = length >= MIN_CERTAIN_SERIES_LENGTH
    has_measure_column = bool(find_role_headings(constants, MEASURE_ROLES))
    has_trial_column = bool(find_role_headings(constants, ["trial"]))
    if find_role_headings(names, BEHAVIOR_ROLES):
        is_plausible = is_lengthy or (length >= MIN_SERIES_LENGTH and not has_trial_column)
        has_conflict = has_measure_column and not find_role_headings(names, ["outcome"])
    else:
        is_plausible = (
            is_lengthy or (length >= MIN_UNNAMED_SERIES_LENGTH and not has_measure_column)
        ) and not find_role_headings(constants, [*BEHAVIOR_ROLES, "trial"])
        has_conflict = has_measure_column
    if not (is_explicit or (is_plausible and len(names) > 1)):
        return None
    is_certain = is_lengthy and not (has_conflict or has_trial_column)
    return WideLayout(series_by_block, constants, is_certain)


def _is_extra_header_row(
    cells: dict[str, str], layout: WideLayout, last_row: dict[str, str]
) -> bool:
    """Return whether `cells` holds trial numbers, or question texts or units above numbers."""
    series = [item for block in layout.series_by_block.values() for item in block.values()]
    if all(
        [cells[heading] for heading in item.values()] == list(map(str, range(1, len(item) + 1)))
        for item in (dict(sorted(item.items())) for item in series)
    ):
        return True
    numeric_headings = [
        heading
        for item in series
        for heading in item.values()
        if is_numeric_text(last_row[heading])
    ]
    return bool(numeric_headings) and all(
        not (is_numeric_text(cells[heading]) or is_missed(cells[heading]))
        for heading in numeric_headings
    )


def _find_id_heading(headings: Iterable[str]) -> str:
    """Return the first of `headings` that ends in "id", such as Qualtrics' ResponseId, or ""."""
    return next((heading for heading in headings if re.search(r"(\b|_)id$|I[Dd]$", heading)), "")


def reshape_sheet(sheet: RawSheet, layout: WideLayout) -> Job[RawSheet]:
    """Return `sheet` with a row for each trial. Each keeps the row number of its source row."""
    names = list(next(iter(layout.series_by_block.values())))
    folded_names = {name.casefold() for name in names}
    constants = layout.constant_headings
    needs_ids = sheet.row_count > 1 and not find_role_headings(constants, ["participant"])
    id_heading = _find_id_heading(constants)
    if not id_heading and (block_headings := find_role_headings(constants, ["block", "session"])):
        labels = [*sheet.iter_rows(block_headings)]
        needs_ids &= len(set(labels)) < len(labels)  # Otherwise the rows are one person's blocks.
    if needs_ids:
        constants = [heading for heading in constants if heading != id_heading]
    has_blocks = "" not in layout.series_by_block
    headings = [
        *["participant"] * needs_ids,
        *["block"] * has_blocks,
        "trial number" if "trial" in folded_names else "trial",
        *names,
        *constants,
    ]
    trials = [
        (label, number, [block[name].get(number) for name in names])
        for label, block in layout.series_by_block.items()
        for number in sorted({number for series in block.values() for number in series})
    ]
    cell_count = sheet.row_count * len(trials) * len(headings)
    limits.enforce_data_limit(
        limits.MAX_RESHAPED_CELLS, cell_count, "cells once reshaped", CellLocation(sheet.name)
    )
    builder = SheetBuilder(sheet.name, sheet.default_participant, headings)
    (last_cells,) = sheet.slice_rows(sheet.row_count - 1).iter_rows(sheet.headings)
    last_row = dict(zip(sheet.headings, last_cells, strict=True))
    row_numbers = (number for chunk in sheet.chunks for number in chunk.row_numbers.tolist())
    rows: list[list[str]] = []
    source_numbers: list[int] = []
    summary_labels: list[str] = []
    label_heading, *_ = (
        *find_role_headings(constants, ["participant"]),
        *layout.constant_headings,
        "",
    )
    for row_index, (row_number, source_cells) in enumerate(
        zip(row_numbers, sheet.iter_rows(sheet.headings), strict=True)
    ):
        cells = dict(zip(sheet.headings, source_cells, strict=True))
        if row_index < 2 and _is_extra_header_row(cells, layout, last_row):
            continue
        if label_heading and is_summary_label(cells[label_heading]):
            summary_labels.append(cells[label_heading])
            continue
        ids = [cells.get(id_heading) or f"{sheet.name}, row {row_number}"] * needs_ids
        constant_cells = [cells[heading] for heading in constants]
        for position, (label, number, trial_headings) in enumerate(trials, start=1):
            values = [cells[heading] if heading else "" for heading in trial_headings]
            if not all(map(is_blank, values)):
                index_cells = [label, str(position)] if has_blocks else [str(number)]
                rows.append([*ids, *index_cells, *values, *constant_cells])
                source_numbers.append(row_number)
        if len(rows) >= builder.compute_row_chunk_size(_CELL_CHUNK_SIZE):
            builder.add_numbered_rows(rows, source_numbers)
            rows, source_numbers = [], []
        yield row_index / sheet.row_count
    builder.add_numbered_rows(rows, source_numbers)
    reshaped = builder.finish_sheet()
    reshaped.title, reshaped.file_name = sheet.title, sheet.file_name
    reshaped.notes = [
        *sheet.notes,
        f"The numbered columns of {join_quoted(names)} were read as one trial for each number.",
    ]
    if summary_labels:
        reshaped.notes.append(f"Summary rows were left out: {join_quoted(summary_labels)}.")
    return reshaped
