"""Questions about coded values: which outcome means none, and which response means yes."""

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.common.parameter import format_number, quote_text
from rwcore.data.categorical_column import CategoricalColumn, count_codes
from rwcore.data.cell_parsing import is_numeric_text, normalize_label
from rwcore.data.errors import Answer, DataError, Question
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.outcome_terms import compute_stay_z_score
from rwcore.data.steps.participants import read_participant_column
from rwcore.data.steps.stray_values import list_named_option_answers

_MAX_CODE_COUNT = 5
"""A column with more distinct values than this holds amounts."""
_DECISIVE_Z_SCORE = 3
_MIN_TRIAL_COUNT = 8
"""With fewer trials than this, having few distinct values is no evidence of a code."""


def _find_levels(column: CategoricalColumn, row_numbers: Array) -> dict[float, str]:
    """Return a cell for each distinct number, ascending. Return {} if there are too many."""
    numbers = np.full(len(column.texts), np.nan)
    numbers[column.codes] = row_numbers
    text_by_number: dict[float, str] = {}
    for text_index in np.flatnonzero(~np.isnan(numbers)):
        text_by_number.setdefault(float(numbers[text_index]), column.texts[text_index])
        if len(text_by_number) > _MAX_CODE_COUNT:
            return {}
    return dict(sorted(text_by_number.items()))


def _count_participant_rows(import_state: ImportState, *row_masks: Array) -> Job[Array]:
    """Return the number of rows in each of `row_masks`, with shape (masks, participants)."""
    participants = yield from read_participant_column(import_state)
    counts = []
    for row_mask in row_masks:
        counts.append(
            (yield from count_codes(participants.codes[row_mask], len(participants.texts)))
        )
    return np.array(counts)


def _compute_mean(values: Array) -> float:
    """Return the mean of the `values` that are not NaN, or 0 if there are none."""
    return float(np.nansum(values) / max(1, np.count_nonzero(~np.isnan(values))))


def _read_outcome_levels(import_state: ImportState, outcome: Array) -> Job[dict[float, str]]:
    """Return `_find_levels` for `outcome`, or {} if an option or a word gives their meaning."""
    roles = import_state.roles
    if (
        len(outcome) < _MIN_TRIAL_COUNT
        or roles.no_outcome is not None
        or roles.outcome_type
        or roles.outcome_plus
        or roles.outcome_minus
    ):
        return {}
    levels = _find_levels((yield from import_state.get_column(roles.outcome or "")), outcome)
    return levels if all(map(is_numeric_text, levels.values())) else {}


def check_choice_outcome_coding(import_state: ImportState, outcome: Array) -> Job[None]:
    """Raise a `Question` for outcomes of 1 and 2, unless choices are clearly repeated after 2."""
    levels = yield from _read_outcome_levels(import_state, outcome)
    if list(levels) != [1, 2]:
        return
    roles = import_state.roles
    choices = yield from import_state.get_column(roles.choice or roles.side or "")
    z_score = compute_stay_z_score(choices.codes, outcome == 2, outcome == 1)
    if z_score > _DECISIVE_Z_SCORE:
        return
    answers = [
        Answer({"no_outcome": "2"}, "1 is a win, and 2 is none"),
        Answer({"outcome_type": "reward"}, "2 is better than 1"),
    ][:: -1 if z_score > 0 else 1]
    answers += yield from list_named_option_answers(import_state, roles.outcome or "", ("1", "2"))
    location = import_state.get_location((outcome == 2).argmax(), roles.outcome or "")
    raise Question("The outcomes are 1 and 2. What do they mean?", "no_outcome", answers, location)


def check_no_outcome_code(import_state: ImportState, outcome: Array, response: Array) -> Job[None]:
    """Raise a `Question` if a participant in a response task has several outcomes, but no 0."""
    levels = yield from _read_outcome_levels(import_state, outcome)
    codes = [number for number in levels if number]
    if len(codes) < 2:
        return
    counts = yield from _count_participant_rows(
        import_state, outcome == 0, *(outcome == code for code in codes)
    )
    if not ((counts[0] == 0) & ((counts > 0).sum(axis=0) > 1)).any():
        return
    codes.sort(key=lambda code: _compute_mean(response[outcome == code]))
    answers = []
    for code in codes:
        options = {"no_outcome": normalize_label(levels[code])}
        if all(other_code < 0 for other_code in codes if other_code != code):
            options["outcome_type"] = "cost"  # The outcome that occurs must be above none.
        answers.append(Answer(options, f"{quote_text(levels[code])} means no outcome"))
    raise Question(
        "A participant's outcomes are never 0. Which value means that nothing happened?",
        "no_outcome",
        [*answers, ("", "None of them: they are amounts")],
        import_state.get_location((outcome == codes[0]).argmax(), import_state.roles.outcome or ""),
    )


def _has_button_indices(import_state: ImportState) -> Job[bool]:
    """Return whether jsPsych logged the responses as button indices, in which Yes is often 0."""
    if not import_state.source_sheets.is_jspsych:
        return False
    return any(
        "button" in text for text in (yield from import_state.get_column("trial_type")).texts
    )


def recode_binary_responses(
    import_state: ImportState, column: CategoricalColumn, response: Array, outcome: Array
) -> Job[Array]:
    """Return `response` with 1 for `roles.yes_response` and 0 for the other value, if it is set.

    Raises:
        Question: There are two values, and it is not evident which means yes.
    """
    roles, levels = import_state.roles, _find_levels(column, response)
    if roles.yes_response:
        code = normalize_label(roles.yes_response.strip()).lower()
        is_yes = yield from column.map_rows(lambda text: normalize_label(text).lower() == code)
        is_no = ~is_yes & ~np.isnan(response)
        if (is_invalid := is_no & (response != response[is_no.argmax()])).any():
            raise DataError(
                f"yes_response is {quote_text(roles.yes_response)}, so the column may have only "
                f"one other value, but it has {quote_text(column.get_text(int(is_no.argmax())))} "
                f"and {quote_text(column.get_text(int(is_invalid.argmax())))}.",
                import_state.get_location(is_invalid.argmax(), column.heading),
            )
        return np.where(np.isnan(response), np.nan, is_yes)
    is_explicit = roles.yes_response == "" or roles.response_direction
    if is_explicit or len(levels) != 2 or len(response) < _MIN_TRIAL_COUNT:
        return response
    # The models take the higher value as yes. That is evident for 0 and 1, but not for 1 and 2.
    if not all(map(is_numeric_text, levels.values())) or (
        min(levels) <= 0 and not (yield from _has_button_indices(import_state))
    ):
        return response
    numbers = sorted(levels, key=lambda number: -_compute_mean(outcome[response == number]))
    answers = [
        (normalize_label(levels[number]), f"{quote_text(levels[number])} is yes")
        for number in numbers
    ]
    raise Question(
        f"The only responses are {' and '.join(map(format_number, levels))}. Which means yes, "
        "that the outcome is expected?",
        "yes_response",
        answers,
        import_state.get_location((response == numbers[0]).argmax(), column.heading),
    )
