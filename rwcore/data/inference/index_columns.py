"""Inference of the participant, trial, block and condition columns. Explicit roles are kept."""

import numpy as np

from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data.categorical_column import compute_change_mask
from rwcore.data.cell_parsing import parse_plain_number
from rwcore.data.errors import Answer, Question
from rwcore.data.inference.candidate_columns import (
    find_candidate_columns,
    get_unassigned_headings,
    has_same_grouping,
    is_constant_within_groups,
    resolve_candidate,
)
from rwcore.data.inference.column_aliases import normalize_heading
from rwcore.data.inference.participant_columns import (
    check_run_files,
    check_unrecognized_participants,
)
from rwcore.data.inference.repeated_ids import check_repeated_ids
from rwcore.data.inference.trial_counters import find_restarting_counter
from rwcore.data.options.declaration import OptionValue
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.partial_columns import (
    check_partial_sheets,
    resolve_blank_blocks,
    validate_column_merges,
)
from rwcore.data.steps.participants import read_condition_column, read_participant_column
from rwcore.data.steps.row_masks import compute_nonblank_mask

_MIN_ROWS_PER_BLOCK = 10
"""More than the events of one trial, such as a stimulus, a key and feedback."""


def infer_participant_column(import_state: ImportState) -> Job[None]:
    """Assign the `participant` role, ignoring an "id" column that only numbers the rows.

    Without a known heading the role stays unset, until the task's columns have their roles.
    """
    validate_column_merges(import_state)
    if import_state.roles.participant is not None:
        return
    candidates = []
    for heading in (yield from find_candidate_columns(import_state, "participant")):
        is_unique_per_row = (
            len((yield from import_state.get_column(heading)).texts)
            == len(import_state.row_indices)
            > 1
        )
        if not (is_unique_per_row and normalize_heading(heading) == "id"):
            candidates.append(heading)
    candidates.sort(key=lambda heading: normalize_heading(heading) != "participant")
    heading = yield from resolve_candidate(
        import_state, "participant", candidates, has_same_grouping
    )
    import_state.set_default_roles(participant=heading or None)


def _is_mostly_increasing(import_state: ImportState, heading: str) -> Job[bool]:
    """Return whether a column is numeric on every trial, and mostly increases between rows."""
    column = yield from import_state.get_column(heading)
    trial_numbers = yield from column.map_rows(parse_plain_number, float)
    trial_numbers = trial_numbers[
        (yield from compute_nonblank_mask(import_state, import_state.roles.outcome or heading))
    ]
    differences = np.diff(trial_numbers)
    increase_count = np.count_nonzero(differences > 0)
    decrease_count = np.count_nonzero(differences < 0)
    return bool(
        not np.isnan(trial_numbers).any()
        and 2 * decrease_count <= increase_count
        and 4 * increase_count >= len(differences)
    )


def infer_trial_column(import_state: ImportState) -> Job[None]:
    """Assign the `trial` role, and settle which participant each sheet's rows belong to."""
    yield from _assign_trial_role(import_state)
    if import_state.roles.participant is None:
        yield from check_unrecognized_participants(import_state)
        import_state.set_default_roles(participant="")
    check_run_files(import_state)
    yield from check_partial_sheets(import_state)


def _assign_trial_role(import_state: ImportState) -> Job[None]:
    """Assign the `trial` role to a column of trial numbers, if there is one."""
    if import_state.roles.trial is not None:
        return
    candidates = yield from find_candidate_columns(import_state, "trial")
    if import_state.source_sheets.is_raw_output:
        # Raw rows are in presentation order, but a "trial" column may index a list that was
        # shuffled.
        loops_innermost_first = [
            loop
            for loop in reversed(import_state.source_sheets.psychopy_loop_headings)
            if loop in get_unassigned_headings(import_state)
        ]
        for heading in candidates + loops_innermost_first:
            if (yield from _is_mostly_increasing(import_state, heading)):
                import_state.set_default_roles(trial=heading)
        import_state.set_default_roles(trial="")
        return
    numbered_headings = []
    for heading in candidates:
        texts = (yield from import_state.get_column(heading)).texts
        if len(texts) > 1 and any(text[-1:].isdigit() for text in texts):
            numbered_headings.append(heading)
    if not candidates and import_state.roles.block is None and import_state.roles.participant:
        numbered_headings += filter(None, [(yield from find_restarting_counter(import_state))])
    all_increase = len(numbered_headings) > 1
    for heading in numbered_headings if all_increase else ():
        all_increase &= yield from _is_mostly_increasing(import_state, heading)
    import_state.set_default_roles(
        trial=numbered_headings[0]
        if all_increase
        else (yield from resolve_candidate(import_state, "trial", numbered_headings))
    )


def _find_within_participant_columns(
    import_state: ImportState, headings: list[str]
) -> Job[list[str]]:
    """Return the `headings` whose values vary within some participant and condition."""
    varying_headings = []
    for heading in headings:
        participants = yield from read_participant_column(import_state)
        if import_state.roles.condition or import_state.roles.within:
            conditions = yield from read_condition_column(import_state)
            participants = yield from participants.cross_with(conditions)
        if not (
            yield from is_constant_within_groups(
                participants.codes, (yield from import_state.get_column(heading)).codes
            )
        ):
            varying_headings.append(heading)
    return varying_headings


def _has_one_value_per_sheet(import_state: ImportState, heading: str) -> Job[bool]:
    """Return whether the column `heading` is constant within each sheet."""
    start_rows = import_state.source_sheets.start_rows
    sheet_indices = yield from import_state.compute_segment_indices(start_rows)
    column = yield from import_state.get_column(heading)
    return (yield from is_constant_within_groups(sheet_indices, column.codes))


def _check_trials_are_rows(import_state: ImportState) -> Job[None]:
    """Raise a `Question` if each trial number spans many rows, as in a free-operant task."""
    roles = import_state.roles
    if not roles.trial:
        return
    codes = (yield from import_state.get_column(roles.trial)).codes
    participant_codes = (yield from read_participant_column(import_state)).codes
    is_new_trial = compute_change_mask(codes) | compute_change_mask(participant_codes)
    if len(codes) >= _MIN_ROWS_PER_BLOCK * np.count_nonzero(is_new_trial):
        heading = quote_text(roles.trial)
        blocks = (*(roles.block or ()), roles.trial)
        raise Question(
            f"Each value of {heading} has many rows. If every row is a trial, does learning "
            f"start again with each {heading}?",
            "trial",
            [
                Answer({"trial": "", "block": blocks}, f"Yes, with each {heading}"),
                Answer({"trial": ""}, "No, it carries on"),
            ],
        )


def infer_block_columns(import_state: ImportState) -> Job[None]:
    """Assign the `block` role, and resolve the trials whose block is blank."""
    yield from _check_trials_are_rows(import_state)
    yield from _assign_block_role(import_state)
    yield from resolve_blank_blocks(import_state)


def _assign_block_role(import_state: ImportState) -> Job[None]:
    """Assign the `block` role, or raise a `Question` if learning may continue across blocks."""
    if import_state.roles.block is not None:
        return
    block_headings = yield from _find_within_participant_columns(
        import_state, (yield from find_candidate_columns(import_state, "block"))
    )
    session_headings = yield from _find_within_participant_columns(
        import_state, (yield from find_candidate_columns(import_state, "session"))
    )
    if block_headings and not import_state.roles.response:
        import_state.set_default_roles(
            block=(
                (
                    yield from resolve_candidate(
                        import_state, "block", block_headings, has_same_grouping
                    )
                ),
            )
        )
    elif ambiguous_headings := block_headings + session_headings:
        # Learning usually continues across conditioning blocks, and may across any task's sessions.
        question = f"Does learning start again with each {quote_text(ambiguous_headings[0])}?"
        restart_answers = [
            ((heading,), f"Yes, with each {quote_text(heading)}") for heading in ambiguous_headings
        ]
        carry_on: dict[str, OptionValue] = {"block": ()}
        if not import_state.roles.restarts and (
            yield from _has_one_value_per_sheet(import_state, ambiguous_headings[0])
        ):
            # This answer also says what happens between a participant's files.
            carry_on["restarts"] = "same-block"
        raise Question(question, "block", [*restart_answers, Answer(carry_on, "No, it carries on")])
    import_state.set_default_roles(block=())


def infer_condition_column(import_state: ImportState) -> Job[None]:
    """Assign the `condition` role to a between-participants column, which cannot change a fit.

    A within-participant candidate gets a note, or a `Question` if an id starts again with it.
    """
    yield from check_repeated_ids(import_state)
    if import_state.roles.between:  # An inferred factor would change the explicit one's effect.
        import_state.set_default_roles(condition="")
    if import_state.roles.condition is not None:
        return
    candidates = yield from find_candidate_columns(import_state, "condition")
    varying_headings = yield from _find_within_participant_columns(import_state, candidates)
    for heading in varying_headings:
        import_state.add_note(
            f"{quote_text(heading)} changes within a person, and was not used. Make it the "
            "condition to fit each person once for each of its values."
        )
    import_state.set_default_roles(
        condition=next((heading for heading in candidates if heading not in varying_headings), "")
    )
