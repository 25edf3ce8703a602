"""The question about an id that starts again, as when two groups use the same numbers."""

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data.categorical_column import compute_change_mask
from rwcore.data.cell_parsing import parse_plain_number
from rwcore.data.errors import Answer, Question
from rwcore.data.inference.candidate_columns import (
    find_candidate_columns,
    get_unassigned_headings,
)
from rwcore.data.inference.column_aliases import split_heading
from rwcore.data.inference.participant_columns import (
    list_label_headings,
)
from rwcore.data.options.declaration import OptionValue
from rwcore.data.pipeline_state import ImportState
from rwcore.data.sample_statistics import combine_codes, is_contiguous
from rwcore.data.steps.participants import read_participant_column


def _find_counter_heading(import_state: ImportState) -> str:
    """Return the trial column, or else an unassigned column that counts up from 0 or 1, or ""."""
    sheet = import_state.source_sheets.sheets[0]
    return import_state.roles.trial or next(
        (
            heading
            for heading in get_unassigned_headings(import_state)
            if next(sheet.iter_column_chunks(heading))
            .packed_texts.removeprefix("0\0")
            .startswith("\0".join("12345678"))
        ),
        "",
    )


def _compute_new_label_mask(
    import_state: ImportState, headings: list[str], participant_codes: Array, row_order: Array
) -> Job[Array]:
    """Return a mask, in `row_order`, of each participant's first row with a label of `headings`."""
    is_new_label = np.zeros(len(row_order), bool)
    for heading in headings:
        codes = combine_codes(
            participant_codes, (yield from import_state.get_column(heading)).codes
        )
        run_starts = np.flatnonzero(compute_change_mask(codes[row_order]))
        run_codes = codes[row_order[run_starts]]
        run_order = run_codes.argsort(kind="stable")
        is_new_label[run_starts[run_order[compute_change_mask(run_codes[run_order])]]] = True
    return is_new_label


def _build_repeated_id_question(
    import_state: ImportState,
    heading: str,
    row_index: int,
    participant_name: str,
    *,
    is_group: bool,
) -> Job[Question]:
    """Build the `Question` about a participant who starts again when `heading` changes."""
    roles, name = import_state.roles, quote_text(heading)
    same_person: dict[str, OptionValue] = {"participant_group": ""}
    condition: dict[str, OptionValue] = {"condition": heading} if roles.condition is None else {}
    answers = [Answer(same_person, "One person, fitted once in all")]
    if roles.block is None and not (yield from find_candidate_columns(import_state, "block")):
        answers = [
            Answer(same_person | {"block": (heading,)}, "One person, whose learning starts again"),
            Answer(
                same_person | {"block": (), "restarts": "same-block"},
                "One person, whose learning carries on",
            ),
        ]
    if condition:
        is_condition = heading in (yield from find_candidate_columns(import_state, "condition"))
        answer = Answer(same_person | condition, f"One person, fitted once for each {name}")
        answers.insert(0 if is_condition else len(answers), answer)
    if roles.participant:
        label = f"Different people: ids repeat in each {name}"
        answer = Answer({"participant_group": heading} | condition, label)
        answers.insert(0 if is_group else len(answers), answer)
    return Question(
        f"{quote_text(participant_name)} starts again here, with another {name}. Is this the same "
        "person?",
        "condition" if condition else "participant_group",
        answers,
        import_state.get_location(row_index, heading),
    )


def check_repeated_ids(import_state: ImportState) -> Job[None]:
    """Raise a `Question` if an id starts again where a column changes, other than a new block.

    An id starts again where it returns after other ids, or where its trial numbers restart.
    """
    roles = import_state.roles
    if roles.participant_group is not None or roles.condition == "" or roles.restarts:
        return
    participants = yield from read_participant_column(import_state)
    codes = participants.codes
    condition_headings = yield from find_candidate_columns(import_state, "condition")
    if roles.condition and "group" in split_heading(roles.condition):
        condition_headings = [roles.condition]
    elif roles.condition:
        codes = combine_codes(codes, (yield from import_state.get_column(roles.condition)).codes)
    for heading in roles.within or ():
        codes = combine_codes(codes, (yield from import_state.get_column(heading)).codes)
    row_order = np.arange(len(codes)) if is_contiguous(codes) else codes.argsort(kind="stable")
    yield 0
    is_continuation = ~compute_change_mask(codes[row_order])
    is_return = is_continuation & (np.diff(row_order, prepend=0) > 1)
    is_return &= np.count_nonzero(is_return) * 2 < len(codes)
    is_break = is_return.copy()
    if counter_heading := _find_counter_heading(import_state):
        counter = yield from import_state.get_column(counter_heading)
        numbers = (yield from counter.map_rows(parse_plain_number, float))[row_order]
        steps = np.diff(numbers, prepend=0)
        # A person whose trial numbers go on has not started again, but a row counter always does.
        is_break = is_continuation & ((steps < 0) | (is_return & (steps != 1)))
    elif condition_headings and "group" in split_heading(condition_headings[0]):
        groups = yield from import_state.get_column(condition_headings[0])
        is_break |= is_continuation & compute_change_mask(groups.codes[row_order])
    if not is_break.any():
        return
    block_headings = [*(roles.block or (yield from find_candidate_columns(import_state, "block")))]
    is_break &= ~(
        yield from _compute_new_label_mask(import_state, block_headings, codes, row_order)
    )
    if not is_break.any():
        return
    # A new session or file has its own question, unless a condition changes with it.
    sheet_indices = yield from import_state.compute_segment_indices(
        import_state.source_sheets.start_rows
    )
    session_headings = yield from find_candidate_columns(import_state, "session")
    is_unexplained = is_break & ~compute_change_mask(sheet_indices[row_order])
    is_unexplained &= ~(
        yield from _compute_new_label_mask(import_state, session_headings, codes, row_order)
    )
    other_headings = list_label_headings(import_state) if is_unexplained.any() else []
    matches = []
    for heading in dict.fromkeys(condition_headings + other_headings):
        column = yield from import_state.get_column(heading)
        is_change = is_continuation & compute_change_mask(column.codes[row_order])
        is_condition = heading in condition_headings
        if (
            is_change.any()
            and (is_break if is_condition else is_unexplained)[is_change].all()
            and is_contiguous(combine_codes(codes, column.codes)[row_order])
        ):
            sort_key = not is_condition, -np.count_nonzero(is_change), len(column.texts)
            matches.append((sort_key, heading, int(is_change.argmax())))
        yield 0
    if matches:
        _, heading, position = min(matches)
        is_group = "group" in split_heading(heading) or bool(is_return[position])
        row_index = int(row_order[position])
        raise (
            yield from _build_repeated_id_question(
                import_state,
                heading,
                row_index,
                participants.get_text(row_index),
                is_group=is_group,
            )
        )
