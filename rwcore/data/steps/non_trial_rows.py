"""Dropping the rows of instruction, fixation and feedback screens."""

import re

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.data.categorical_column import (
    CategoricalColumn,
    compute_change_mask,
    count_codes,
    take_rows_in_chunks,
)
from rwcore.data.cell_parsing import is_numeric_text
from rwcore.data.inference.column_aliases import normalize_heading
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.feedback_rows import find_dismissed_feedback_rows, move_outcomes_to_trials
from rwcore.data.steps.practice_rows import (
    ROW_TYPE_HEADING_PATTERN,
)
from rwcore.data.steps.row_filters import drop_excluded_rows
from rwcore.data.steps.row_masks import (
    compute_answered_mask,
    compute_nonblank_mask,
    compute_outcome_mask,
    create_empty_mask,
    get_behavior_heading,
)

REASON_NOT_A_TRIAL = "not a trial"
_SCREEN_NAME_PATTERN = re.compile(
    "(instructions?|fixation|feedback|iti|isi|welcome|consent|debrief|break|rest|blank|end|goodbye"
    "|preload|fullscreen|call-function|browser-check)([ _-]?(screen|cross|[0-9]+))?"
)


def _compute_named_screen_mask(import_state: ImportState) -> Job[Array]:
    """Return a mask of the rows labeled as non-trial screens, such as "fixation"."""
    row_mask = create_empty_mask(import_state)
    for heading in import_state.source_sheets.headings:
        if ROW_TYPE_HEADING_PATTERN.fullmatch(normalize_heading(heading)) and normalize_heading(
            heading
        ) not in (
            "condition",
            "block",
        ):
            column = yield from import_state.get_column(heading)
            row_mask |= yield from column.map_rows(
                lambda text: bool(_SCREEN_NAME_PATTERN.fullmatch(text.lower()))
            )
    return row_mask


def _resolve_dismissed_screens(
    import_state: ImportState, has_answer: Array, has_outcome: Array
) -> Job[Array]:
    """Return a mask of the feedback screens dismissed with a key, as `roles.screens` confirms."""
    answers = yield from import_state.get_column(get_behavior_heading(import_state))
    outcomes = yield from import_state.get_column(import_state.roles.outcome or "")
    row_mask = yield from find_dismissed_feedback_rows(answers, outcomes, has_answer, has_outcome)
    if not row_mask.any():
        return row_mask
    answer = import_state.require_answer(
        "screens",
        "This row has an outcome and an answer, and follows another answer. It may be a feedback "
        "screen that was ended with a key. Are such rows trials?",
        import_state.get_location(row_mask.argmax()),
        ("skip", "No, the answer before is the trial's"),
        ("keep", "Yes, they are trials"),
    )
    return row_mask if answer == "skip" else create_empty_mask(import_state)


def _merge_feedback_rows(import_state: ImportState, is_dismissed: Array) -> Job[None]:
    """Move outcomes from separate feedback rows to their trials' rows.

    This uses all source rows, because a dropped row may be either the trial or its feedback.
    """
    remaining_rows, outcome_heading = import_state.row_indices, import_state.roles.outcome or ""
    import_state.keep_rows(np.arange(import_state.source_sheets.row_count, dtype=np.int32))
    has_answer = yield from compute_answered_mask(import_state)
    has_answer[remaining_rows[is_dismissed]] = False
    column = yield from move_outcomes_to_trials(
        (yield from import_state.get_column(outcome_heading)),
        (yield from import_state.get_column(get_behavior_heading(import_state))),
        has_answer=has_answer,
        has_outcome=(yield from compute_nonblank_mask(import_state, outcome_heading)),
        is_screen=(yield from _compute_named_screen_mask(import_state)),
        sheet_indices=(
            yield from import_state.compute_segment_indices(import_state.source_sheets.start_rows)
        ),
    )
    if (column.codes < len(column.texts) - 1).any():
        import_state.replace_column(column)
        import_state.add_note(
            "Outcomes have rows of their own, so each was given to the trial just before it."
        )
    import_state.keep_rows(remaining_rows)


def _compute_trial_loop_mask(import_state: ImportState, is_complete: Array) -> Job[Array]:
    """Return a mask of the rows that are in the same PsychoPy loops as a row in `is_complete`."""
    loop_sets = CategoricalColumn("", [""], np.zeros(len(is_complete), np.int32))
    is_in_loop = create_empty_mask(import_state)
    for heading in import_state.source_sheets.psychopy_loop_headings:
        row_mask = yield from compute_nonblank_mask(import_state, heading)
        is_in_loop |= row_mask
        loop_sets = yield from loop_sets.cross_with(
            CategoricalColumn(heading, ["0", "1"], row_mask.astype(np.int32))
        )
    trial_counts = yield from count_codes(loop_sets.codes[is_complete], len(loop_sets.texts))
    is_in_loop &= yield from take_rows_in_chunks(trial_counts > 0, loop_sets.codes)
    return is_in_loop


def _compute_non_trial_mask(
    import_state: ImportState, has_answer: Array, has_outcome: Array
) -> Job[Array]:
    """Return a mask of the rows with no evidence of being a trial, even a missed one."""
    roles, is_non_trial = import_state.roles, create_empty_mask(import_state)
    if roles.trial:
        trial_column = yield from import_state.get_column(roles.trial)
        is_non_trial |= ~has_answer & ~(
            yield from trial_column.map_rows(lambda text: text[-1:].isdigit())
        )
        if roles.response:
            is_non_trial &= ~has_outcome
    if stimulus_headings := roles.options or roles.cues:
        has_no_stimulus = ~(yield from compute_nonblank_mask(import_state, *stimulus_headings))
        is_non_trial |= (
            has_no_stimulus
            & ~has_outcome
            & (import_state.source_sheets.is_raw_output | ~has_answer)
        )
        if roles.options:
            is_non_trial |= has_no_stimulus & ~has_answer
    if import_state.source_sheets.is_raw_output:
        # jsPsych and PsychoPy leave a cell empty on other screens, and write null or None for a
        # missed trial. PsychoPy may leave that empty too.
        marker_heading = (
            roles.outcome
            if import_state.source_sheets.is_jspsych
            else get_behavior_heading(import_state)
        )
        is_empty = yield from (yield from import_state.get_column(marker_heading or "")).map_rows(
            lambda text: not text
        )
        is_empty &= ~(yield from _compute_trial_loop_mask(import_state, has_answer & has_outcome))
        is_non_trial |= is_empty & ~has_answer & ~has_outcome
        answers = yield from import_state.get_column(get_behavior_heading(import_state))
        is_trial_answer = (
            yield from count_codes(answers.codes[has_outcome], len(answers.texts))
        ) > 0
        if roles.response:
            is_trial_answer |= yield from answers.map_texts(is_numeric_text)
        for heading in roles.options or ():
            option_labels = set((yield from import_state.get_column(heading)).texts)
            is_trial_answer |= yield from answers.map_texts(option_labels.__contains__)
        # An answer that never occurs with an outcome is a key press such as "space to continue".
        is_non_trial |= has_answer & ~(
            yield from take_rows_in_chunks(is_trial_answer, answers.codes)
        )
    return is_non_trial


def _drop_repeated_trial_rows(import_state: ImportState) -> Job[None]:
    """Drop a trial's extra screens, onto which jsPsych copies the trial's number and cues."""
    trial_column = yield from import_state.get_column(import_state.roles.trial or "")
    has_answer = yield from compute_answered_mask(import_state)
    sheet_indices = yield from import_state.compute_segment_indices(
        import_state.source_sheets.start_rows
    )
    is_trial_start = compute_change_mask(trial_column.codes) | compute_change_mask(sheet_indices)
    trial_indices = is_trial_start.cumsum() - 1
    yield 0
    trial_has_answer = (
        yield from count_codes(trial_indices[has_answer], int(trial_indices[-1]) + 1)
    ) > 0
    import_state.drop_rows(
        ~has_answer & (trial_has_answer[trial_indices] | ~is_trial_start), REASON_NOT_A_TRIAL
    )


def drop_non_trial_rows(import_state: ImportState) -> Job[None]:
    """Drop instruction, fixation and feedback rows, after moving their outcomes to the trials."""
    has_answer = yield from compute_answered_mask(import_state)
    has_outcome = yield from compute_outcome_mask(import_state)
    is_screen = yield from _compute_named_screen_mask(import_state)
    # A choice task in which no choice has an outcome must have its outcomes on other rows.
    is_event_log = not import_state.roles.response and not (has_answer & has_outcome).any()
    if import_state.source_sheets.is_raw_output or is_screen.any() or is_event_log:
        is_dismissed = yield from _resolve_dismissed_screens(import_state, has_answer, has_outcome)
        is_screen, has_answer = is_screen | is_dismissed, has_answer & ~is_dismissed
        if has_answer.any() and not (has_answer & has_outcome).any():
            yield from _merge_feedback_rows(import_state, is_dismissed)
            had_outcome, has_outcome = has_outcome, (yield from compute_outcome_mask(import_state))
            is_screen |= had_outcome & ~has_outcome & ~has_answer
    is_complete = has_answer & has_outcome
    if (is_screen & is_complete).any():
        answer = "keep"
        if (is_complete & ~is_screen).any():
            answer = import_state.require_answer(
                "screens",
                "This row is named as a screen between trials, yet it has an answer and an "
                "outcome. Are such rows trials?",
                import_state.get_location((is_screen & is_complete).argmax()),
                ("skip", "No, leave them out"),
                ("keep", "Yes, they are trials"),
            )
        if answer == "keep":
            is_screen &= ~(has_answer | has_outcome)
    import_state.drop_rows(
        is_screen | (yield from _compute_non_trial_mask(import_state, has_answer, has_outcome)),
        REASON_NOT_A_TRIAL,
    )
    if import_state.source_sheets.is_jspsych and import_state.roles.trial:
        yield from _drop_repeated_trial_rows(import_state)
    # An excluded outcome may have moved from its feedback row to its trial.
    yield from drop_excluded_rows(import_state)
