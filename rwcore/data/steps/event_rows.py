"""The question about event logs that repeat a trial's cells on a row for each of its events."""

import numpy as np

from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data.categorical_column import compute_change_mask
from rwcore.data.errors import Answer, Question
from rwcore.data.inference.trial_sample import sample_trials
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.row_masks import (
    compute_answered_mask,
    compute_outcome_mask,
    get_behavior_heading,
)

_MAX_SAMPLE_ROWS = 600
_MIN_CHANGE_COUNT = 15
"""By chance, this many changes all fall on even rows with a probability of 1 in 30,000."""
_MAX_EVENT_COUNT = 8


def check_event_rows(import_state: ImportState) -> Job[None]:
    """Raise a `Question` if the answer and outcome change only when a cycle of labels restarts."""
    roles = import_state.roles
    if roles.screens == "keep":
        return
    is_complete = yield from compute_answered_mask(import_state)
    is_complete &= yield from compute_outcome_mask(import_state)
    rows = np.flatnonzero(is_complete)[:_MAX_SAMPLE_ROWS]
    is_change = np.zeros(len(rows), bool)
    for heading in (get_behavior_heading(import_state), roles.outcome or ""):
        is_change |= compute_change_mask((yield from import_state.get_column(heading)).codes[rows])
    change_indices = np.flatnonzero(is_change)
    if len(change_indices) <= _MIN_CHANGE_COUNT:
        return
    event_count = int(np.gcd.reduce(change_indices))
    if not 1 < event_count <= _MAX_EVENT_COUNT:
        return
    sample = yield from sample_trials(import_state, roles.outcome or "", is_complete)
    for column in sample.columns:
        is_first_label = column.codes[: len(rows)] == column.codes[0]
        if (is_first_label == (np.arange(len(rows)) % event_count == 0)).all():
            label = (yield from import_state.get_column(column.heading)).get_text(rows[0])
            where = (*roles.where, (column.heading, label))
            raise Question(
                f"Each answer and outcome is repeated on {event_count} rows. Are those rows "
                "events of one trial?",
                "where",
                [
                    Answer({"where": where}, f"Yes, read only the rows with {quote_text(label)}"),
                    Answer({"screens": "keep"}, "No, each row is a trial"),
                ],
                import_state.get_location(rows[1], column.heading),
            )
