"""Assigning rows to participants and conditions, and detecting duplicate files."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from rwcore.common.formatting import join_names
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data import limits
from rwcore.data.categorical_column import CategoricalColumn, count_codes, take_rows_in_chunks
from rwcore.data.errors import CellLocation, DataError
from rwcore.data.pipeline_state import ImportState
from rwcore.data.raw_table import RawSheet
from rwcore.data.steps.categorical_values import read_label_column
from rwcore.data.steps.file_sequence import list_names_without_runs

LEVEL_SEPARATOR = ", "
_COPY_AFFIX_PATTERN = re.compile(r"( ?\([0-9]+\)|[ _-]+copy( [0-9]+)?)+$|^copy of ", re.IGNORECASE)


def check_duplicate_files(import_state: ImportState) -> None:
    """Reject sheets that have identical rows and the same name, ignoring affixes such as "copy".

    Identical rows under different names get only a note, because short sessions can coincide.
    """
    sheet_by_fingerprint: dict[tuple[int, int], RawSheet] = {}
    duplicates = []
    for sheet in import_state.source_sheets.sheets:
        fingerprint = sheet.row_count, sheet.checksum
        if original := sheet_by_fingerprint.get(fingerprint):
            message = f"It has the same rows as {original.name}."
            has_same_name = _COPY_AFFIX_PATTERN.sub(
                "", original.default_participant
            ) == _COPY_AFFIX_PATTERN.sub("", sheet.default_participant)
            if has_same_name:
                raise DataError(f"{message} Give each file once.", CellLocation(sheet.name))
            duplicates.append(f"{sheet.name} as {original.name}")
        sheet_by_fingerprint.setdefault(fingerprint, sheet)
    if duplicates:
        import_state.add_note(f"Some files have the very same rows: {join_names(duplicates, 3)}.")


def _build_default_participant_names(
    sheets: Sequence[RawSheet], reserved_names: Sequence[str]
) -> list[str]:
    """Return a unique name for each sheet: its stem, else its path, else its path and a number."""
    stem_counts = Counter([*reserved_names, *(sheet.default_participant for sheet in sheets)])
    used_names, names = set(reserved_names), []
    copy_counts: Counter[str] = Counter()
    for sheet in sheets:
        name = base_name = sheet.default_participant
        if stem_counts[base_name] > 1:
            name = base_name = re.sub(r"\.\w+$", "", sheet.name)
        while name in used_names:
            copy_counts[base_name] += 1
            name = f"{base_name} ({copy_counts[base_name] + 1})"
        used_names.add(name)
        names.append(name)
    return names


def is_absent_label(text: str) -> bool:
    """Return whether `text` is a missing id or block. Other blank markers may be real labels."""
    return text in ("", "NA", "nan", "null", "None")


def _qualify_ids(groups: CategoricalColumn, ids: CategoricalColumn) -> Job[CategoricalColumn]:
    """Return `ids` as "group/id", so that the same id in two groups is two participants."""
    pairs = yield from groups.cross_with(ids)
    return (yield from pairs.rename_texts(lambda text: text.replace("\0", "/")))


def read_participant_column(import_state: ImportState) -> Job[CategoricalColumn]:
    """Return each row's participant, qualified by its group or file if ids repeat across them."""
    roles, source_sheets = import_state.roles, import_state.source_sheets
    ids = yield from _read_participant_ids(import_state)
    if roles.participant_group:
        groups = yield from read_label_column(
            import_state, roles.participant_group, is_absent_label
        )
        ids = yield from _qualify_ids(groups, ids)
    if roles.participant and roles.file_participants == "separate":
        sheet_indices = yield from import_state.compute_segment_indices(source_sheets.start_rows)
        names = _build_default_participant_names(source_sheets.sheets, [])
        ids = yield from _qualify_ids(CategoricalColumn("", names, sheet_indices), ids)
    return ids


def _read_participant_ids(import_state: ImportState) -> Job[CategoricalColumn]:
    """Return each row's id. A sheet that has no participant ids is one participant."""
    sheets, heading = import_state.source_sheets.sheets, import_state.roles.participant
    sheet_indices = yield from import_state.compute_segment_indices(
        import_state.source_sheets.start_rows
    )
    if not heading and import_state.roles.file_participants == "shared":
        names = CategoricalColumn("", list_names_without_runs(sheets), sheet_indices)
        return (yield from names.rename_texts(str))
    if not heading:
        return CategoricalColumn("", _build_default_participant_names(sheets, []), sheet_indices)
    ids = yield from read_label_column(import_state, heading, is_absent_label, str)
    if "" not in ids.texts:
        return ids
    has_blank_id = ids.codes == ids.texts.index("")
    sheet_has_ids = (yield from count_codes(sheet_indices[~has_blank_id], len(sheets))) > 0
    if (
        is_unassigned := has_blank_id
        & (yield from take_rows_in_chunks(sheet_has_ids, sheet_indices))
    ).any():
        message = "The participant is blank. Every trial needs one, if others in its file have."
        raise DataError(message, import_state.get_location(is_unassigned.argmax(), heading))
    import_state.add_note(
        f"Where a file has nobody in {quote_text(heading)}, it is one person, named after it."
    )
    texts = ids.texts + _build_default_participant_names(sheets, ids.texts)
    return CategoricalColumn(
        heading, texts, np.where(has_blank_id, sheet_indices + len(ids.texts), ids.codes)
    )


def read_condition_column(import_state: ImportState) -> Job[CategoricalColumn]:
    """Return each row's levels of the `condition` and `within` columns, joined as one label."""
    roles = import_state.roles
    conditions = CategoricalColumn("", [""], np.zeros(len(import_state.row_indices), np.int32))
    if roles.condition:
        conditions = yield from read_label_column(
            import_state, roles.condition, lambda text: not text
        )
    for heading in roles.within or ():
        levels = yield from read_label_column(import_state, heading, is_absent_label)
        conditions = yield from (yield from conditions.cross_with(levels)).rename_texts(
            lambda text: text.removeprefix("\0").replace("\0", LEVEL_SEPARATOR)
        )
    return conditions


def read_participant_conditions(import_state: ImportState) -> Job[CategoricalColumn]:
    """Return each row's participant key: the participant and the condition, joined by NUL.

    Codes are assigned in order of first occurrence.
    """
    participants = yield from read_participant_column(import_state)
    conditions = yield from read_condition_column(import_state)
    participant_keys = yield from participants.cross_with(conditions)
    limits.enforce_data_limit(limits.MAX_PARTICIPANTS, len(participant_keys.texts), "people")
    return participant_keys


def get_participant_name(participant_key: str) -> str:
    """Return the participant part of a key from `read_participant_conditions`."""
    return participant_key.rpartition("\0")[0]


def get_condition_name(participant_key: str) -> str:
    """Return the condition part of a key from `read_participant_conditions`."""
    return participant_key.rpartition("\0")[2]


def format_participant_label(participant_key: str) -> str:
    """Format `participant_key` as "name (condition)", or as "name" if it has no condition."""
    condition = get_condition_name(participant_key)
    return get_participant_name(participant_key) + (f" ({condition})" if condition else "")
