"""A sample of trials, in which columns are compared at a cost that does not grow with the data."""

from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.data.inference.candidate_columns import get_unassigned_headings
from rwcore.data.pipeline_state import ImportState
from rwcore.data.sample_column import SampleColumn, sample_source_columns

MAX_SAMPLE_ROWS = 1_000
MIN_SAMPLE_ROWS = 12
"""With fewer trials, columns can agree by chance, so only their headings count."""
_MAX_SAMPLE_COLUMNS = 200


def sample_assigned_column(
    import_state: ImportState, heading: str, rows: Array
) -> Job[SampleColumn]:
    """Return the column `heading` at `rows`, with any changes that earlier steps made to it."""
    column = yield from (yield from import_state.get_column(heading)).select_rows(rows)
    return SampleColumn(heading, column.texts, column.codes)


class TrialSample(NamedTuple):
    """The first trials of a choice task that were not missed."""

    rows: Array
    """Indices into the remaining rows."""
    choice: SampleColumn
    columns: list[SampleColumn]
    """The other columns that have no role."""


def sample_trials(import_state: ImportState, heading: str, is_trial: Array) -> Job[TrialSample]:
    """Return the first rows in the mask `is_trial`, whose choices are in the column `heading`."""
    rows = np.flatnonzero(is_trial)[:MAX_SAMPLE_ROWS]
    choice = yield from sample_assigned_column(import_state, heading, rows)
    headings = [other for other in get_unassigned_headings(import_state) if other != heading]
    columns = yield from sample_source_columns(
        import_state.source_sheets.sheets,
        headings[:_MAX_SAMPLE_COLUMNS],
        import_state.row_indices[rows],
    )
    return TrialSample(rows, choice, columns)
