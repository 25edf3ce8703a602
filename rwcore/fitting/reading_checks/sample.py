"""A bounded sample of the imported trials, which can be imported again under other options."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from rwcore.common.arrays import Array, expand_ranges
from rwcore.common.job import Job
from rwcore.data import DataError, Dataset, ImportResult, Question, RawTable, Roles, read_trials
from rwcore.data.cell_parsing import format_cell_value, is_blank
from rwcore.data.options.declaration import OptionValue
from rwcore.data.options.task_options import TaskOptions
from rwcore.data.options.value_options import ValueOptions
from rwcore.data.raw_table import RawSheet, RowChunk
from rwcore.data.sample_column import SampleColumn, sample_source_columns

MAX_SAMPLE_ROWS = 2_400
MAX_SAMPLE_PARTICIPANTS = 40
MAX_TRIALS_PER_PARTICIPANT = 600
MAX_UNUSED_COLUMNS = 80
_MAX_DEFAULT_ANSWERS = 3
_PARTICIPANT_HEADING, _BLOCK_HEADING = "(sample participant)", "(sample block)"
_COPIED_OPTIONS = (
    *(field.name for group in (TaskOptions, ValueOptions) for field in fields(group)),
    "merged_columns",
)
_SAMPLE_OPTIONS: dict[str, Any] = {
    "participant": _PARTICIPANT_HEADING,
    "condition": "",
    "trial": "",
    "block": (_BLOCK_HEADING,),
    "returning_block": "same-block",
    "layout": "long",
    "fill_down": (),
    "where": (),
    "exclude": (),
    "practice": "keep",
    "screens": "keep",
}
"""The options for a table whose rows are already filtered and in presentation order."""


@dataclass(frozen=True, eq=False)
class Reading:
    """The sample, imported with some options changed."""

    changes: Mapping[str, OptionValue]
    """The options that differ from those of the original import."""
    roles: Roles
    """The roles of the original import, with `changes` applied."""
    dataset: Dataset
    row_indices: Array
    """The sample row of each trial of `dataset`."""


@dataclass(frozen=True, eq=False)
class TrialSample:
    """The first trials of evenly spaced participants, in presentation order."""

    roles: Roles
    columns: Mapping[str, SampleColumn]
    """The columns that options name, and the unused ones that are tried, by heading."""
    participants: SampleColumn
    blocks: SampleColumn

    @cached_property
    def _column_by_folded_heading(self) -> dict[str, SampleColumn]:
        columns = (*self.columns.values(), self.participants, self.blocks)
        return {column.heading.casefold(): column for column in columns}

    def find_column(self, heading: str) -> SampleColumn | None:
        """Return the column that an option names as `heading`, or None if there is none."""
        folded_heading = heading.strip().casefold()
        return self.columns.get(heading) or self._column_by_folded_heading.get(folded_heading)

    def find_used_columns(self, roles: Roles) -> dict[str, SampleColumn]:
        """Return the columns that any option of `roles` names, by heading."""
        columns = map(self.find_column, _iter_option_names(roles))
        return {column.heading: column for column in columns if column}

    def import_trials(self, changes: Mapping[str, Any]) -> Job[Reading | None]:
        """Import the sample with the options `changes`. Return None if the cells do not allow it.

        A question that concerns none of `changes` gets its likeliest answer.
        """
        options = {name: getattr(self.roles, name) for name in _COPIED_OPTIONS} | _SAMPLE_OPTIONS
        # A value that is rare in the sample may be common in the files.
        options |= {"missed": self.roles.missed or (), **changes}
        for _ in range(_MAX_DEFAULT_ANSWERS + 1):
            roles = Roles(**options)
            try:
                result = yield from read_trials([self._build_table(roles)], roles)
            except Question as question:
                if not question.answers or changes.keys() & question.answers[0].options.keys():
                    break
                options |= question.answers[0].options
            except DataError:
                break
            else:
                changed_roles = replace(self.roles, **changes)
                return Reading(changes, changed_roles, result.dataset, result._source_row_indices)
        return None

    def _build_table(self, roles: Roles) -> RawTable:
        """Return a table of only the columns that `roles` names."""
        columns, row_count = self.find_used_columns(roles), len(self.participants.codes)
        chunk = RowChunk(np.arange(row_count), [column.chunk for column in columns.values()])
        return RawTable("sample", (RawSheet("sample", "", tuple(columns), [chunk], row_count),))


def _iter_option_texts(value: tuple[Any, ...] | str | None) -> Iterator[str]:
    """Yield each non-empty string in an option's `value`."""
    if isinstance(value, tuple):
        for item in value:
            yield from _iter_option_texts(item)
    elif value:
        yield value


def _iter_option_names(roles: Roles) -> Iterator[str]:
    """Yield each text in `roles` that could be a heading, including either side of "A=B"."""
    for text in _iter_option_texts(tuple(vars(roles).values())):
        yield from dict.fromkeys((text, *text.split("=")))


def _select_headings(import_result: ImportResult) -> list[str]:
    """Return the headings that options name, and up to `MAX_UNUSED_COLUMNS` others, in order.

    Columns that are constant at the start of the first sheet are the first to be left out.
    """
    sheet = import_result._source_sheets.sheets[0]
    constant_headings = set()
    for index, heading in enumerate(sheet.headings):
        texts = {chunk.column_chunks[index].packed_texts for chunk in sheet.chunks[:20]}
        if len(texts) == 1 and "\0" not in texts.pop():
            constant_headings.add(heading)
    names = {name.strip().casefold() for name in _iter_option_names(import_result.roles)}
    headings = import_result.source_headings
    unused_headings = [heading for heading in headings if heading.casefold() not in names]
    unused_headings.sort(key=constant_headings.__contains__)
    omitted_headings = set(unused_headings[MAX_UNUSED_COLUMNS:])
    return [heading for heading in headings if heading not in omitted_headings]


def _select_trials(dataset: Dataset) -> Array:
    """Return the indices of the sample's trials in `dataset`, in presentation order."""
    participant_count = len(dataset.participants)
    mean_length = min(len(dataset.outcome) / participant_count, MAX_TRIALS_PER_PARTICIPANT)
    sample_size = min(int(MAX_SAMPLE_ROWS / mean_length), MAX_SAMPLE_PARTICIPANTS)
    sample_size = min(sample_size, participant_count)
    selected = np.linspace(0, participant_count - 1, sample_size).round()
    selected = selected.astype(dataset.participant_indices.dtype)
    trials, positions = expand_ranges(
        *(dataset.participant_indices.searchsorted(selected, side) for side in ("left", "right"))
    )
    trials = trials[np.lexsort((dataset.trial_numbers[trials], positions))]
    trials = trials[dataset.trial_numbers[trials] <= MAX_TRIALS_PER_PARTICIPANT]
    return trials[: 2 * MAX_SAMPLE_ROWS]


def draw_sample(import_result: ImportResult) -> Job[TrialSample]:
    """Return a deterministic sample of the trials of `import_result`, with their cells."""
    dataset, roles = import_result.dataset, import_result.roles
    trials = _select_trials(dataset)
    source_columns = yield from sample_source_columns(
        import_result._source_sheets.sheets,
        _select_headings(import_result),
        import_result._source_row_indices[trials],
    )
    columns = {column.heading: column for column in source_columns}
    outcomes = columns.get(roles.outcome or "")
    if outcomes and all(map(is_blank, outcomes.texts)):
        # The outcomes were on separate feedback rows, which the sample does not have.
        cells = list(map(format_cell_value, dataset.outcome[trials].tolist()))
        columns[outcomes.heading] = SampleColumn.from_cells(outcomes.heading, cells)
        roles = replace(roles, outcome_plus=(), outcome_minus=(), outcome_type=None, no_outcome="")
    participants, blocks = (
        SampleColumn.from_cells(heading, list(map(str, indices[trials].tolist())))
        for heading, indices in (
            (_PARTICIPANT_HEADING, dataset.participant_indices),
            (_BLOCK_HEADING, dataset.block_indices),
        )
    )
    return TrialSample(roles, columns, participants, blocks)
