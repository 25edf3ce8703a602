"""Trials whose outcome is blank."""

from rwcore.common.formatting import format_count
from rwcore.common.job import Job
from rwcore.data.cell_parsing import is_blank
from rwcore.data.errors import DataError
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.outcome_terms import check_outcome_terms
from rwcore.data.steps.phase_feedback import check_test_phases
from rwcore.data.steps.row_masks import compute_feedback_mask, compute_outcome_mask

REASON_BLANK_OUTCOME = "blank outcome"


def resolve_blank_outcomes(import_state: ImportState) -> Job[None]:
    """Ask what an absent outcome means, and drop the trials without one on the answer "skip".

    The outcome may be in another column, hidden in a test phase, or as `roles.blank_outcome` says.
    """
    roles = import_state.roles
    outcomes = yield from import_state.get_column(roles.outcome or "")
    has_blank_outcome = ~(yield from compute_outcome_mask(import_state))
    if has_blank_outcome.all():
        raise DataError(
            "Every trial's outcome is blank.", import_state.get_location(0, outcomes.heading)
        )
    has_feedback = yield from compute_feedback_mask(import_state)
    has_blank_outcome &= has_feedback
    yield from check_outcome_terms(import_state, has_feedback)
    yield from check_test_phases(import_state, outcomes, has_feedback, has_blank_outcome)
    if not has_blank_outcome.any():
        return
    count_text = format_count(int(has_blank_outcome.sum()), "trial")
    answer_labels = {
        "zero": "Nothing happened: an outcome of 0",
        "no-feedback": "No feedback: scored, but nothing is learned",
        "skip": "Not a trial: left out",
    }
    if sum(not is_blank(text) for text in outcomes.texts) > 1:
        # A column that has several values probably has its own value for "nothing happened".
        answer_labels = {"no-feedback": answer_labels["no-feedback"]} | answer_labels
    question = f"The outcome is blank on {count_text}. What does a blank mean?"
    location = import_state.get_location(has_blank_outcome.argmax(), outcomes.heading)
    answer = import_state.require_answer(
        "blank_outcome", question, location, *answer_labels.items()
    )
    import_state.add_note(f"The outcome is blank on {count_text}. {answer_labels[answer]}.")
    if answer == "skip":
        import_state.drop_rows(has_blank_outcome, REASON_BLANK_OUTCOME)
