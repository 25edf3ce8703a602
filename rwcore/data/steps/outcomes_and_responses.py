"""Reading each trial's outcome and response as numbers."""

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.data.categorical_column import CategoricalColumn
from rwcore.data.cell_parsing import normalize_label
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.categorical_values import build_missed_predicate
from rwcore.data.steps.numeric_values import read_numeric_column
from rwcore.data.steps.row_masks import compute_feedback_mask
from rwcore.data.steps.value_coding import (
    check_choice_outcome_coding,
    check_no_outcome_code,
    recode_binary_responses,
)


def _read_outcome_term(import_state: ImportState, heading: str, has_feedback: Array) -> Job[Array]:
    """Return the numbers in the column `heading`, with NaN if blank or outside `has_feedback`."""
    column = yield from import_state.get_validated_column(heading)
    if heading == import_state.roles.outcome and import_state.roles.no_outcome:
        code = normalize_label(import_state.roles.no_outcome.strip()).lower()
        column = yield from column.rename_texts(
            lambda text: "0" if normalize_label(text).lower() == code else text
        )
    if not has_feedback.all():
        codes = np.where(has_feedback, column.codes, len(column.texts))
        column = CategoricalColumn(column.heading, [*column.texts, ""], codes)
        column = yield from column.select_rows(np.arange(len(codes), dtype=np.int32))
    return (yield from read_numeric_column(import_state, column))


def read_outcomes(import_state: ImportState) -> Job[Array]:
    """Return each row's outcome, with NaN where there is no feedback to learn from.

    The outcome is `roles.outcome` plus `roles.outcome_plus` minus `roles.outcome_minus`, negated
    if it is a cost. A blank term counts as 0, unless all of the row's terms are blank.
    """
    roles = import_state.roles
    has_feedback = yield from compute_feedback_mask(import_state)
    outcome = yield from _read_outcome_term(import_state, roles.outcome or "", has_feedback)
    for sign, headings in ((1, roles.outcome_plus), (-1, roles.outcome_minus)):
        for heading in headings or ():
            term = yield from _read_outcome_term(import_state, heading, has_feedback)
            outcome = np.where(np.isnan(term), outcome, np.nan_to_num(outcome) + sign * term)
    if roles.blank_outcome == "zero":
        outcome[np.isnan(outcome) & has_feedback] = 0
    if not roles.response:
        yield from check_choice_outcome_coding(import_state, outcome)
    # Unlike negation, subtraction from 0 never gives -0.0.
    return 0 - outcome if roles.outcome_type == "cost" else outcome


def read_responses(import_state: ImportState) -> Job[Array]:
    """Return each row's response, or NaN if missed. Yes and no are 1 and 0."""
    outcome = yield from read_outcomes(import_state)
    column = yield from import_state.get_validated_column(import_state.roles.response or "")
    response = yield from read_numeric_column(
        import_state, column, build_missed_predicate(import_state)
    )
    response = yield from recode_binary_responses(import_state, column, response, outcome)
    yield from check_no_outcome_code(import_state, outcome, response)
    return response
