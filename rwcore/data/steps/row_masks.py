"""Masks over the remaining rows: which match a filter, and which have an answer or an outcome."""

from collections.abc import Iterable

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import join_quoted
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data.categorical_column import (
    CategoricalColumn,
    take_rows_in_chunks,
)
from rwcore.data.cell_parsing import is_blank, normalize_label
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.categorical_values import build_missed_predicate


def create_empty_mask(import_state: ImportState) -> Array:
    """Return an all-False mask over the remaining rows."""
    return np.zeros(len(import_state.row_indices), bool)


def group_filter_values(cell_filters: Iterable[tuple[str, str]]) -> dict[str, set[str]]:
    """Return the normalized values of the (heading, value) pairs `cell_filters`, by heading."""
    values_by_heading: dict[str, set[str]] = {}
    for heading, value in cell_filters:
        values_by_heading.setdefault(heading, set()).add(normalize_label(value.strip()))
    return values_by_heading


def read_filter_column(import_state: ImportState, heading: str) -> Job[CategoricalColumn]:
    """Return the column `heading` with all source rows and normalized labels."""
    import_state.source_sheets.require_column(heading, in_every_sheet=False)
    column = yield from import_state.get_full_column(heading)
    return (yield from column.rename_texts(normalize_label))


def compute_match_mask(
    import_state: ImportState, cell_filters: Iterable[tuple[str, str]]
) -> Job[Array]:
    """Return a mask of the rows that match any (heading, value) pair of `cell_filters`.

    A value that no row has gets a note, not an error, so that a command can be run on a subset of
    its files.
    """
    row_mask = create_empty_mask(import_state)
    for heading, values in group_filter_values(cell_filters).items():
        column = yield from read_filter_column(import_state, heading)
        if unknown_values := sorted(values.difference(column.texts)):
            import_state.add_note(
                f"No row has {join_quoted(unknown_values)} in {quote_text(heading)}."
            )
        is_match = yield from column.map_rows(values.__contains__)
        row_mask |= yield from take_rows_in_chunks(is_match, import_state.row_indices)
    return row_mask


def compute_nonblank_mask(import_state: ImportState, *headings: str) -> Job[Array]:
    """Return a mask of the rows that are non-blank in any of the columns `headings`."""
    row_mask = create_empty_mask(import_state)
    for heading in headings:
        row_mask |= ~(yield from (yield from import_state.get_column(heading)).map_rows(is_blank))
    return row_mask


def compute_outcome_mask(import_state: ImportState) -> Job[Array]:
    """Return a mask of the rows that have an outcome, in any of the columns that it sums."""
    roles = import_state.roles
    row_mask = yield from compute_nonblank_mask(
        import_state, roles.outcome or "", *roles.outcome_plus or (), *roles.outcome_minus or ()
    )
    if roles.no_outcome and is_blank(roles.no_outcome):
        column = yield from import_state.get_column(roles.outcome or "")
        row_mask |= yield from column.map_rows(roles.no_outcome.__eq__)
    return row_mask


def get_behavior_heading(import_state: ImportState) -> str:
    """Return the heading of the choice, side or response column."""
    return import_state.roles.choice or import_state.roles.side or import_state.roles.response or ""


def compute_answered_mask(import_state: ImportState) -> Job[Array]:
    """Return a mask of the rows that have a choice or a response."""
    column = yield from import_state.get_column(get_behavior_heading(import_state))
    return ~(yield from column.map_rows(build_missed_predicate(import_state)))


def compute_feedback_mask(import_state: ImportState) -> Job[Array]:
    """Return a mask of the rows whose outcome, if they have one, is learned from."""
    has_feedback = ~(yield from compute_match_mask(import_state, import_state.roles.no_feedback))
    if not import_state.roles.dataset_type.learns_from_missed_trials:
        # A missed choice's outcome, such as "too slow" or a penalty, must not widen the range.
        has_feedback &= yield from compute_answered_mask(import_state)
    return has_feedback
