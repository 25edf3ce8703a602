"""Columns that only some files or rows have: a test phase's outcomes, and blank blocks."""

import numpy as np

from rwcore.common.formatting import format_count
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data.categorical_column import count_codes
from rwcore.data.errors import Answer, CellLocation, DataError, Question
from rwcore.data.options.declaration import OptionValue
from rwcore.data.pipeline_state import ImportState
from rwcore.data.raw_table import RawSheet
from rwcore.data.steps.participants import is_absent_label, read_participant_column
from rwcore.data.steps.row_masks import compute_answered_mask

REASON_NO_BLOCK = "no block"


def _find_sheets_without(import_state: ImportState, heading: str) -> list[RawSheet]:
    """Return the sheets that have neither `heading` nor a column that is merged into it."""
    sources = [source for source, target in import_state.list_column_merges() if target == heading]
    return import_state.source_sheets.find_sheets_without([heading, *sources])


def validate_column_merges(import_state: ImportState) -> None:
    """Raise `DataError` unless each entry of `roles.merged_columns` names two columns."""
    for source, target in import_state.list_column_merges():
        if not source or not target or source == target:
            raise DataError(
                f"{quote_text(source or target)} is not merged with another column. Write "
                "SOURCE=TARGET, as in test_key=key."
            )
        for heading in (source, target):
            import_state.source_sheets.require_column(heading, in_every_sheet=False)


def check_partial_sheets(import_state: ImportState) -> Job[None]:
    """Reject a sheet that lacks the behavior, or lacks the outcome without being a test phase.

    Raises:
        Question: A sheet has no outcome column, its participants have one in another sheet, and
            `roles.blank_outcome` is unset.
    """
    roles, source_sheets = import_state.roles, import_state.source_sheets
    behavior_heading = roles.choice or roles.side or roles.response
    if behavior_heading and (sheets := _find_sheets_without(import_state, behavior_heading)):
        raise source_sheets.build_missing_column_error(behavior_heading, sheets)
    if not roles.outcome or not (sheets := _find_sheets_without(import_state, roles.outcome)):
        return
    participants = yield from read_participant_column(import_state)
    sheet_indices = yield from import_state.compute_segment_indices(source_sheets.start_rows)
    sheet_set = set(sheets)
    is_test = np.array([sheet in sheet_set for sheet in source_sheets.sheets])[sheet_indices]
    if not is_test.any():
        return
    has_outcomes = (
        yield from count_codes(participants.codes[~is_test], len(participants.texts))
    ) > 0
    if not (is_covered := has_outcomes[participants.codes]).all():
        odd_sheet = source_sheets.sheets[sheet_indices[is_covered.argmin()]]
        sheets.sort(key=lambda sheet: sheet is not odd_sheet)
        raise source_sheets.build_missing_column_error(roles.outcome, sheets)
    if roles.blank_outcome:
        return
    test_phase: dict[str, OptionValue] = {"blank_outcome": "no-feedback"}
    # With more files, learning may restart between the others, which is a separate question.
    if not roles.restarts and len(source_sheets.sheets) <= 2 * len(sheets):
        test_phase["restarts"] = "same-block"
    raise Question(
        f"There is no column {quote_text(roles.outcome)}. Is this a test phase without feedback?",
        "blank_outcome",
        [
            Answer(test_phase, "Yes: its trials are scored, but nothing is learned"),
            ("skip", "Leave its trials out"),
            ("zero", "No: every outcome was 0"),
        ],
        CellLocation(sheets[0].name),
    )


def resolve_blank_blocks(import_state: ImportState) -> Job[None]:
    """Require `roles.blank_block` if only some of a participant's trials have a block."""
    for heading in import_state.roles.block or ():
        has_no_block = yield from (yield from import_state.get_column(heading)).map_rows(
            is_absent_label
        )
        if not has_no_block.any():
            continue
        participants = yield from read_participant_column(import_state)
        has_answer = yield from compute_answered_mask(import_state)
        block_counts = yield from count_codes(
            participants.codes[~has_no_block & has_answer], len(participants.texts)
        )
        has_no_block &= block_counts[participants.codes] > 0
        if not has_no_block.any():
            continue
        answers = [
            ("skip", "Practice, or not trials: left out"),
            ("same-block", "Part of the block before"),
            ("new-block", "A block of their own"),
        ]
        if not has_no_block[0]:
            answers.insert(0, answers.pop(1))
        answer = import_state.require_answer(
            "blank_block",
            f"The block is blank on {format_count(int(has_no_block.sum()), 'trial')}. What are "
            "such trials?",
            import_state.get_location(has_no_block.argmax(), heading),
            *answers,
        )
        if answer == "skip":
            import_state.drop_rows(has_no_block, REASON_NO_BLOCK)
