"""Finding the candidate columns for a role, and resolving ties between them."""

from collections.abc import Callable, Sequence

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import join_quoted
from rwcore.common.job import Job
from rwcore.data.categorical_column import CategoricalColumn, iter_chunk_slices, take_rows_in_chunks
from rwcore.data.cell_parsing import is_blank, normalize_label
from rwcore.data.inference.column_aliases import rank_headings_for_role
from rwcore.data.inference.column_ranking import (
    MAX_ANSWERS,
    build_column_question,
    build_profiles,
    rank_profiles,
)
from rwcore.data.options.roles import MULTI_COLUMN_ROLES, SINGLE_COLUMN_ROLES, Roles
from rwcore.data.pipeline_state import ImportState

ColumnComparator = Callable[[CategoricalColumn, CategoricalColumn], Job[bool]]
_MIN_MERGED_ROW_COUNT = 5
_RESTART_ROLES = frozenset({"block", "session", "condition"})
"""Learning restarts with these, so they are never inferred for a column that `by` names."""


def list_level_headings(roles: Roles) -> list[str]:
    """Return the headings in the KEY=COLUMN entries of `roles.by`."""
    return [heading for entry in roles.by or () if (heading := entry.partition("=")[2].strip())]


def get_role_columns(roles: Roles) -> dict[str, tuple[str, ...]]:
    """Return the headings assigned to each role, omitting roles that have none."""
    single_columns = {
        role: (heading,) for role in SINGLE_COLUMN_ROLES if (heading := getattr(roles, role))
    }
    return single_columns | {
        role: tuple(headings) for role in MULTI_COLUMN_ROLES if (headings := getattr(roles, role))
    }


def get_unassigned_headings(import_state: ImportState) -> list[str]:
    """Return the headings that have no role yet."""
    assigned_headings = {
        name.casefold() for names in get_role_columns(import_state.roles).values() for name in names
    }
    assigned_headings |= {source.casefold() for source, _ in import_state.list_column_merges()}
    return [
        heading
        for heading in import_state.source_sheets.headings
        if heading.casefold() not in assigned_headings
    ]


def find_candidate_columns(import_state: ImportState, *roles: str) -> Job[list[str]]:
    """Return the unassigned, non-blank columns in the best tier of aliases for any of `roles`.

    A tier that only a minority of the sheets has is used as a last resort, so that an unrelated
    file does not decide how the others are read.
    """
    headings, minority_candidates = get_unassigned_headings(import_state), list[str]()
    if not _RESTART_ROLES.isdisjoint(roles):
        level_headings = set(map(str.casefold, list_level_headings(import_state.roles)))
        headings = [heading for heading in headings if heading.casefold() not in level_headings]
    for tier in (tier for role in roles for tier in rank_headings_for_role(role, headings)):
        candidates = []
        for heading in tier:
            if not all(map(is_blank, (yield from import_state.get_column(heading)).texts)):
                candidates.append(heading)
        if import_state.source_sheets.is_in_most_sheets(candidates):
            return candidates
        minority_candidates = minority_candidates or candidates
    return minority_candidates


def is_constant_within_groups(group_indices: Array, values: Array) -> Job[bool]:
    """Return whether all rows with the same entry of `group_indices` have equal `values`."""
    last_values = np.zeros(int(group_indices.max()) + 1, values.dtype)
    for chunk_slice in iter_chunk_slices(len(group_indices)):
        last_values[group_indices[chunk_slice]] = values[chunk_slice]
        yield 0
    return bool(((yield from take_rows_in_chunks(last_values, group_indices)) == values).all())


def has_same_grouping(first: CategoricalColumn, second: CategoricalColumn) -> Job[bool]:
    """Return whether two columns partition the rows identically, whatever their labels."""
    if len(first.texts) != len(second.texts):
        return False
    return (yield from is_constant_within_groups(first.codes, second.codes))


def has_same_cells(first: CategoricalColumn, second: CategoricalColumn) -> Job[bool]:
    """Return whether two columns are equal after `normalize_label`."""
    first = yield from first.rename_texts(normalize_label)
    second = yield from second.rename_texts(normalize_label)
    return first.texts == second.texts and bool((first.codes == second.codes).all())


def _is_complement(
    import_state: ImportState, target: CategoricalColumn, source: CategoricalColumn
) -> Job[bool]:
    """Return whether `source` records what `target` does, and merge it if it fills other rows.

    The columns must agree wherever both are filled. If `source` fills other rows, it must also
    share a value with `target`, or be in other sheets.
    """
    has_target = ~(yield from target.map_rows(is_blank))
    has_source = ~(yield from source.map_rows(is_blank))
    shared_rows = np.flatnonzero(has_target & has_source)
    target_cells = yield from target.select_rows(shared_rows)
    source_cells = yield from source.select_rows(shared_rows)
    pairs = yield from target_cells.cross_with(source_cells)
    if any(len({*map(normalize_label, pair.split("\0"))}) > 1 for pair in pairs.texts):
        return False
    added_count = np.count_nonzero(has_source & ~has_target)
    if not added_count:
        return True
    has_shared_value = not all(map(is_blank, {*target.texts} & {*source.texts}))
    is_in_other_sheets = not any(
        sheet.find_column_index(target.heading) is not None
        for sheet in import_state.source_sheets.sheets
        if sheet.find_column_index(source.heading) is not None
    )
    is_phase = has_shared_value and added_count >= min(_MIN_MERGED_ROW_COUNT, has_target.sum())
    if import_state.roles.merged_columns == () or not (is_phase or is_in_other_sheets):
        return False
    import_state.merge_columns(source.heading, target.heading)
    return True


def reduce_candidates(
    import_state: ImportState,
    candidates: Sequence[str],
    are_equivalent: ColumnComparator = has_same_cells,
) -> Job[list[str]]:
    """Return `candidates` without the columns that repeat or complement another one.

    Experiment software repeats a column under each loop's name, or writes one for each phase.
    """
    if len(candidates) < 2:
        return list(candidates)
    blank_counts = {}
    for heading in candidates:
        column = yield from import_state.get_column(heading)
        blank_counts[heading] = np.count_nonzero((yield from column.map_rows(is_blank)))
    distinct_headings: list[str] = []
    for heading in sorted(candidates, key=blank_counts.__getitem__):
        source = yield from import_state.get_column(heading)
        for target_heading in distinct_headings[:MAX_ANSWERS]:
            target = yield from import_state.get_column(target_heading)
            if (yield from are_equivalent(target, source)) or (
                blank_counts[heading] and (yield from _is_complement(import_state, target, source))
            ):
                break
        else:
            distinct_headings.append(heading)
    return distinct_headings


def resolve_candidate(
    import_state: ImportState,
    role: str,
    candidates: Sequence[str],
    are_equivalent: ColumnComparator = has_same_cells,
) -> Job[str]:
    """Return the one column that `candidates` reduces to, or "" if there is none.

    Raises:
        Question: Several candidates remain.
    """
    headings = yield from reduce_candidates(import_state, candidates, are_equivalent)
    if len(headings) > 1:
        profiles = yield from build_profiles(import_state, headings)
        raise build_column_question(
            role,
            rank_profiles(role, profiles, keep_all=True),
            f"{join_quoted(headings)} could each be the {role}. Which is it?",
        )
    return headings[0] if headings else ""
