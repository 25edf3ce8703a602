"""The import pipeline: role inference, row filtering, trial ordering and dataset construction."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import fields
from typing import Any

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import join_names, join_quoted
from rwcore.common.job import Job, JobSequence
from rwcore.common.parameter import quote_text
from rwcore.data import limits
from rwcore.data.categorical_column import CategoricalColumn, count_codes, take_rows_in_chunks
from rwcore.data.dataset import ChoiceDataset, Dataset, ResponseDataset
from rwcore.data.errors import DataError
from rwcore.data.import_result import ImportResult
from rwcore.data.inference import behavior_columns, index_columns, task_questions
from rwcore.data.inference.candidate_columns import get_role_columns
from rwcore.data.inference.trial_sample import sample_trials
from rwcore.data.options.roles import ALLOWED_ANSWERS, Roles
from rwcore.data.pipeline_state import ImportState
from rwcore.data.raw_table import RawTable
from rwcore.data.readers.sheet_contents import is_summary_label
from rwcore.data.steps import row_filters
from rwcore.data.steps.blank_outcomes import resolve_blank_outcomes
from rwcore.data.steps.choice_outcomes import assign_option_outcome_roles
from rwcore.data.steps.choice_trials import REASON_FORCED, read_choice_fields
from rwcore.data.steps.contexts import apply_contexts, read_contexts
from rwcore.data.steps.cues import read_cue_columns
from rwcore.data.steps.event_rows import check_event_rows
from rwcore.data.steps.exclusions import count_filtered_participants
from rwcore.data.steps.go_times import read_go_times
from rwcore.data.steps.level_columns import read_level_fields
from rwcore.data.steps.no_go import resolve_blank_choices
from rwcore.data.steps.non_trial_rows import drop_non_trial_rows
from rwcore.data.steps.outcomes_and_responses import read_outcomes, read_responses
from rwcore.data.steps.participants import (
    check_duplicate_files,
    format_participant_label,
    get_participant_name,
    read_participant_conditions,
)
from rwcore.data.steps.predictor_columns import check_predictor_columns, read_participant_fields
from rwcore.data.steps.row_masks import compute_answered_mask
from rwcore.data.steps.table_layout import build_import_state
from rwcore.data.steps.trial_order import TrialOrder, compute_trial_order

_DEFAULT_ROLES = Roles()
_OPTIONAL_ROLES = ("participant", "condition", "between", "covariate")
"""The roles whose column some sheets may lack."""
_EXCLUSIVE_ROLES = ("choice", "side", "response", "outcome", "participant")
"""A column can have at most one of these roles."""


def _validate_roles(import_state: ImportState) -> Job[None]:
    """Raise `DataError` for an invalid answer, a missing column or a column with two roles."""
    for role, allowed_answers in ALLOWED_ANSWERS.items():
        if (answer := getattr(import_state.roles, role)) and answer not in allowed_answers:
            raise DataError(
                f"{quote_text(str(answer))} is no answer for {role}: "
                f"{' or '.join(allowed_answers)}."
            )
    role_by_heading: dict[str, str] = {}
    for role, headings in get_role_columns(import_state.roles).items():
        for heading in headings:
            import_state.source_sheets.require_column(
                heading, in_every_sheet=role not in _OPTIONAL_ROLES
            )
            if (
                role in _EXCLUSIVE_ROLES
                and (other_role := role_by_heading.setdefault(heading, role)) != role
            ):
                raise DataError(
                    f"{quote_text(heading)} cannot be both the {other_role} and the {role}."
                )
            yield 0


def _get_missed_reason(import_state: ImportState) -> str:
    """Return the key of `unscored_counts` for missed trials."""
    return f"missed {import_state.roles.dataset_type.behavior_name}"


def _drop_absent_participants(
    import_state: ImportState, participants: CategoricalColumn, scored_codes: Array, reason: str
) -> Job[bool]:
    """Drop the `participants` who are not in `scored_codes`. Return whether there were any."""
    is_unscored = (yield from count_codes(scored_codes, len(participants.texts))) == 0
    if not is_unscored.any():
        return False
    keys = [participants.texts[index] for index in np.flatnonzero(is_unscored)]
    names = list(map(format_participant_label, keys))
    import_state.add_note(f"Left out, with no trial that can be scored: {join_quoted(names)}.")
    scope = " in a condition" if import_state.roles.condition or import_state.roles.within else ""
    exclusion, counts = f"for lack of a trial to score{scope}", import_state.excluded_counts
    counts[exclusion] = counts.get(exclusion, 0) + len(set(map(get_participant_name, keys)))
    import_state.drop_rows(
        (yield from take_rows_in_chunks(is_unscored, participants.codes)), reason
    )
    return True


def _drop_unscored_participants(import_state: ImportState) -> Job[None]:
    """Drop the rows of participants who have no choice or response on any trial."""
    has_answer = yield from compute_answered_mask(import_state)
    if not has_answer.all():
        participants = yield from read_participant_conditions(import_state)
        yield from _drop_absent_participants(
            import_state,
            participants,
            participants.codes[has_answer],
            _get_missed_reason(import_state),
        )


def _drop_summary_rows(import_state: ImportState) -> Job[None]:
    """Drop rows of totals, which would count as a participant and widen the outcome range."""
    if not import_state.roles.participant:
        return
    participants = yield from import_state.get_column(import_state.roles.participant)
    is_summary = yield from participants.map_texts(is_summary_label)
    if is_summary.any():
        is_summary &= (yield from count_codes(participants.codes, len(participants.texts))) <= len(
            import_state.source_sheets.sheets
        )
        import_state.drop_rows(
            (yield from take_rows_in_chunks(is_summary, participants.codes)), "totals"
        )


_STAGES: tuple[Callable[[ImportState], Job[None]], ...] = (
    _validate_roles,
    row_filters.apply_filter,
    row_filters.drop_practice_rows,
    index_columns.infer_participant_column,
    count_filtered_participants,
    _drop_summary_rows,
    assign_option_outcome_roles,
    read_go_times,
    behavior_columns.infer_outcome_column,
    behavior_columns.infer_behavior_columns,
    index_columns.infer_trial_column,
    _validate_roles,
    resolve_blank_choices,
    drop_non_trial_rows,
    check_event_rows,
    resolve_blank_outcomes,
    _drop_unscored_participants,
    check_predictor_columns,
    index_columns.infer_condition_column,
    index_columns.infer_block_columns,
    _validate_roles,
)


def _read_response_fields(
    import_state: ImportState, _trial_order: TrialOrder
) -> Job[dict[str, Any]]:
    """Read the stimulus, outcome and behavior fields of a `ResponseDataset`."""
    outcome = yield from read_outcomes(import_state)
    response = yield from read_responses(import_state)
    cues = yield from read_cue_columns(import_state, import_state.roles.cues or (), outcome)
    stimuli = yield from apply_contexts(cues, (yield from read_contexts(import_state)))
    return stimuli._asdict() | {
        "outcome": outcome,
        "response": response,
        "is_falling": import_state.roles.response_direction == "falling",
    }


_FIELD_READERS: dict[type[Dataset], Callable[[ImportState, TrialOrder], Job[dict[str, Any]]]] = {
    ChoiceDataset: read_choice_fields,
    ResponseDataset: _read_response_fields,
}


def _build_dataset(
    import_state: ImportState, participants: CategoricalColumn, trial_order: TrialOrder
) -> Job[Dataset]:
    """Parse the cells of the remaining rows, which must be in `trial_order`, into a dataset."""
    dataset_type = import_state.roles.dataset_type
    task_fields = yield from _FIELD_READERS[dataset_type](import_state, trial_order)
    task_fields |= yield from read_level_fields(import_state, trial_order.participant_indices)
    import_state.count_unscored_rows(
        ~(yield from compute_answered_mask(import_state)),
        _get_missed_reason(import_state),
    )
    participant_fields = yield from read_participant_fields(
        import_state, participants.texts, trial_order.participant_indices
    )
    return dataset_type(
        **participant_fields,
        participant_indices=trial_order.participant_indices,
        block_indices=trial_order.block_indices,
        trial_numbers=trial_order.trial_numbers,
        **task_fields,
    )


def _build_checked_dataset(
    import_state: ImportState,
    explicit_roles: Roles,
    participants: CategoricalColumn,
    trial_order: TrialOrder,
) -> Job[Dataset]:
    """Reorder the rows and build the dataset, asking about unused columns of a choice task."""
    import_state.keep_rows(
        (yield from take_rows_in_chunks(import_state.row_indices, trial_order.row_indices))
    )
    roles = import_state.roles
    if roles.dataset_type is not ChoiceDataset:
        return (yield from _build_dataset(import_state, participants, trial_order))
    has_answer = yield from compute_answered_mask(import_state)
    sample = yield from sample_trials(import_state, roles.choice or roles.side or "", has_answer)
    yield from task_questions.check_trial_structure(
        import_state, explicit_roles, sample, trial_order.block_indices
    )
    try:
        dataset = yield from _build_dataset(import_state, participants, trial_order)
    except DataError as error:
        raise task_questions.convert_option_error(import_state, explicit_roles, error) from None
    assert isinstance(dataset, ChoiceDataset)
    yield from task_questions.check_outcome_structure(import_state, explicit_roles, sample, dataset)
    return dataset


def _read_scored_participants(
    import_state: ImportState, explicit_roles: Roles
) -> Job[tuple[ImportState, Dataset]]:
    """Return the final state and the dataset, without participants whose choices are all forced.

    Only a dataset shows which trials offer one option, so it is rebuilt without their rows.
    """
    while True:
        final_state, jobs = import_state.copy(), JobSequence([1, 5, 5])
        participants = yield from jobs.run_next(read_participant_conditions(final_state))
        trial_order = yield from jobs.run_next(compute_trial_order(final_state, participants))
        dataset = yield from jobs.run_next(
            _build_checked_dataset(final_state, explicit_roles, participants, trial_order)
        )
        if REASON_FORCED not in final_state.unscored_counts:
            return final_state, dataset
        scored_codes = dataset.participant_indices[dataset.get_scored_mask()]
        if not (
            yield from _drop_absent_participants(
                import_state, participants, scored_codes, REASON_FORCED
            )
        ):
            return final_state, dataset


def _build_summary_notes(import_state: ImportState, inferred_roles: Sequence[str]) -> list[str]:
    """Return the leading notes: inferred columns, participants and the readers' notes."""
    roles, notes = import_state.roles, []
    inferred_columns = {
        role: headings
        for role, headings in get_role_columns(roles).items()
        if role in inferred_roles
    }
    if inferred_columns:
        summary = "; ".join(
            f"{role}: {join_quoted(headings)}" for role, headings in inferred_columns.items()
        )
        notes.append(f"Guessed from the headings. {summary[0].upper()}{summary[1:]}.")
    if not roles.participant:
        notes.append("With no participant column, each file is one person, named after it.")
    sheet_names_by_note: dict[str, list[str]] = {}
    for sheet in import_state.source_sheets.sheets:
        for note in sheet.notes:
            sheet_names_by_note.setdefault(note, []).append(sheet.name)
    return notes + [
        f"{join_names(names, 2)}: {note}" for note, names in list(sheet_names_by_note.items())[:10]
    ]


def _create_import_state(tables: Sequence[RawTable], explicit_roles: Roles) -> Job[ImportState]:
    """Check `tables` against the size limits, and return the initial pipeline state."""
    if not tables:
        raise DataError("There is no file to read.")
    limits.enforce_data_limit(limits.MAX_FILES, len(tables), "files")
    limits.enforce_data_limit(
        limits.MAX_BYTES, sum(table.byte_count for table in tables), "bytes in all"
    )
    limits.enforce_data_limit(
        limits.MAX_ROWS, sum(table.row_count for table in tables), "rows in all"
    )
    return (yield from build_import_state(tables, explicit_roles))


def read_trials(
    tables: Sequence[RawTable], explicit_roles: Roles = _DEFAULT_ROLES
) -> Job[ImportResult]:
    """Extract the trials from `tables`, inferring each role that is not explicit.

    Every data row is either scored or counted under a reason in the result's `unscored`.

    Args:
        tables: Tables from `read_table` or `table_from`. Their rows are concatenated, and their
            columns are matched by heading.
        explicit_roles: Column roles and answers to questions. Fields that are None are inferred.

    Returns:
        A job: a generator that yields its progress, from 0 to 1, and returns an `ImportResult`.
        Run it with `rwcore.common.job.finish`.

    Raises:
        Question: The data is ambiguous. Set the field of `Roles` that it names, and call again.
        DataError: The data or the roles are invalid, or a size limit is exceeded.
    """
    import_state = yield from _create_import_state(tables, explicit_roles)
    check_duplicate_files(import_state)
    jobs = JobSequence([*[1] * len(_STAGES), 11])
    for stage in _STAGES:
        yield from jobs.run_next(stage(import_state))
    import_state, dataset = yield from jobs.run_next(
        _read_scored_participants(import_state, explicit_roles)
    )
    field_names = [field.name for field in fields(Roles)]
    inferred_roles = tuple(
        name
        for name in field_names
        if getattr(explicit_roles, name) is None and getattr(import_state.roles, name)
    )
    notes = (*_build_summary_notes(import_state, inferred_roles), *import_state.notes)
    return ImportResult(
        dataset,
        import_state.roles,
        inferred_roles,
        notes,
        import_state.unscored_counts,
        import_state.source_sheets,
        import_state.row_indices,
        import_state.excluded_counts,
    )


def infer_roles(tables: Sequence[RawTable], explicit_roles: Roles = _DEFAULT_ROLES) -> Job[Roles]:
    """Infer as many roles as possible, suppressing data errors. Ambiguous roles stay None."""
    try:
        import_state = yield from _create_import_state(tables, explicit_roles)
    except DataError:
        return explicit_roles
    for stage in _STAGES:
        with suppress(DataError):
            yield from stage(import_state)
    return import_state.roles
