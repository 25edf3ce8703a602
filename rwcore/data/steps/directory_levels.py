"""Interpreting the directories that the files are in, as participants, groups or sessions."""

from collections.abc import Sequence
from dataclasses import replace

from rwcore.common.formatting import join_quoted
from rwcore.data.errors import Question
from rwcore.data.options.roles import IMPORT_OPTIONS, Roles
from rwcore.data.raw_table import RawSheet
from rwcore.data.readers.file_names import parse_bids_entities, split_path
from rwcore.data.readers.sheet_contents import find_role_headings
from rwcore.data.steps.sheet_selection import get_chronological_key, has_shared_participants

DIRECTORY_HEADING = "directory"


def _group_by_directory(sheets: Sequence[RawSheet]) -> dict[str, list[RawSheet]]:
    """Return `sheets` by their directory, relative to the deepest one that contains them all."""
    paths = [split_path(sheet.file_name)[:-1] for sheet in sheets]
    shared_depth = 0
    for components in zip(*paths, strict=False):
        if len(set(components)) > 1:
            break
        shared_depth += 1
    sheets_by_directory: dict[str, list[RawSheet]] = {}
    for sheet, path in zip(sheets, paths, strict=True):
        sheets_by_directory.setdefault("/".join(path[shared_depth:]) or ".", []).append(sheet)
    return sheets_by_directory


def _rank_meanings(
    sheets_by_directory: dict[str, list[RawSheet]], roles: Roles, *, has_ids: bool
) -> list[str]:
    """Return the plausible values of `directories`, likeliest first, or [] if none is needed."""
    groups = list(sheets_by_directory.values())
    if has_ids:
        is_shared = has_shared_participants(groups, roles.participant)
        meanings = ["session", "condition", "ignore"] * (
            is_shared and not (roles.condition or roles.within)
        )
    elif max(map(len, groups)) == 1:
        meanings = []
    elif max(map(len, groups)) <= len(groups):
        meanings = ["participant", "condition", "session", "ignore"]
    else:
        meanings = ["condition", "participant", "session", "ignore"]
    if "." in sheets_by_directory and (has_ids or meanings):
        return ["outermost", *(meanings or ["ignore"])]  # A subdirectory may hold excluded data.
    return meanings


def apply_directory_meaning(sheets: list[RawSheet], roles: Roles) -> tuple[list[RawSheet], Roles]:
    """Return `sheets` with the columns that their directories imply, and `roles` that name them.

    Raises:
        Question: `roles.directories` is None, and its value would change who the participants are.
    """
    sheets_by_directory = _group_by_directory(sheets)
    if len(sheets_by_directory) == 1:
        return sheets, roles
    has_ids = bool(roles.participant) and roles.participant not in (DIRECTORY_HEADING, "file name")
    if roles.participant is None:
        has_ids = bool(find_role_headings(sheets[0].headings, ["participant"]))
    is_bids = all(parse_bids_entities(sheet.file_name) for sheet in sheets)
    if not (roles.directories or is_bids) and (
        meanings := _rank_meanings(sheets_by_directory, roles, has_ids=has_ids)
    ):
        labels = IMPORT_OPTIONS["directories"].keywords
        raise Question(
            f"The files are in several directories: {join_quoted(sheets_by_directory, 4)}. What "
            "do the directories stand for?",
            "directories",
            [(meaning, labels[meaning]) for meaning in meanings],
        )
    if roles.directories == "outermost":
        return sheets_by_directory.get(".", sheets), roles
    if roles.directories not in ("participant", "condition", "session"):
        return sheets, roles
    labeled_sheets = []
    for directory in sorted(sheets_by_directory, key=get_chronological_key):
        members = sheets_by_directory[directory]
        for sheet in sorted(
            members, key=lambda item: get_chronological_key(item.default_participant)
        ):
            stem = sheet.default_participant
            columns = {
                "participant": {DIRECTORY_HEADING: directory, "run": stem},
                "condition": {DIRECTORY_HEADING: directory},
                "session": {"session": directory} | ({} if has_ids else {"file name": stem}),
            }[roles.directories]
            labeled_sheets.append(sheet.add_constant_columns(columns))
    role, heading = {
        "participant": ("participant", DIRECTORY_HEADING),
        "condition": ("condition", DIRECTORY_HEADING),
        "session": ("participant", None if has_ids else "file name"),
    }[roles.directories]
    if getattr(roles, role) is None:
        roles = replace(roles, **{role: heading})  # type: ignore[arg-type]
    return labeled_sheets, roles
