"""Questions about participants without a known id column: unknown headings, and run files."""

import re
from collections import Counter

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import join_quoted
from rwcore.common.job import Job
from rwcore.data.categorical_column import CategoricalColumn, compute_change_mask
from rwcore.data.cell_parsing import is_blank
from rwcore.data.errors import Answer, Question
from rwcore.data.inference.candidate_columns import (
    find_candidate_columns,
    get_unassigned_headings,
    is_constant_within_groups,
)
from rwcore.data.inference.column_aliases import compute_heading_similarity, split_heading
from rwcore.data.inference.column_profile import ColumnProfile, build_column_profile
from rwcore.data.inference.column_ranking import build_column_question, rank_profiles
from rwcore.data.pipeline_state import ImportState
from rwcore.data.sample_statistics import combine_codes, count_combinations, is_contiguous
from rwcore.data.steps.file_sequence import has_date_name, has_run_name, list_names_without_runs

_MIN_ROWS_PER_PARTICIPANT = 5
_MAX_UNNAMED_RUNS = 6
_DESIGN_WORD_PATTERN = re.compile(
    "phase|stage|part|task|type|correct|best|better|good|optimal|reversal|reversed|stim|this"
)
"""Words in the headings of columns that change in long runs, but describe the design."""


def list_label_headings(import_state: ImportState) -> list[str]:
    """Return the unassigned columns whose first cells repeat, as labels do but measures do not."""
    sheet = max(import_state.source_sheets.sheets, key=lambda sheet: sheet.row_count)
    return [
        heading
        for heading in get_unassigned_headings(import_state)
        if 2 * (chunk := next(sheet.iter_column_chunks(heading))).packed_texts.count("\0")
        < len(chunk.codes)
    ]


def _has_one_sequence_per_sheet(import_state: ImportState, sheet_indices: Array) -> Job[bool]:
    """Return whether blocks advance without repeating, or a raw log's counter never restarts."""
    headings = yield from find_candidate_columns(import_state, "block")
    if import_state.source_sheets.is_jspsych:
        headings = ["trial_index"]
    for heading in headings:
        codes = combine_codes(sheet_indices, (yield from import_state.get_column(heading)).codes)
        if is_contiguous(codes) and count_combinations(codes) > count_combinations(sheet_indices):
            return True
    return False


def _may_hold_ids(
    column: CategoricalColumn, profile: ColumnProfile, sheet_indices: Array, is_filled: Array
) -> bool:
    """Return whether `column`, at the rows in `is_filled`, is laid out as participant ids are."""
    codes, sheet_indices = column.codes[is_filled], sheet_indices[is_filled]
    is_run_start = compute_change_mask(codes) | compute_change_mask(sheet_indices)
    run_codes, id_count = codes[is_run_start], count_combinations(codes)
    has_id_word = compute_heading_similarity("participant", column.heading) > 0
    if id_count < 2 or id_count * _MIN_ROWS_PER_PARTICIPANT > len(column.codes):
        return False
    if len(run_codes) == count_combinations(sheet_indices):
        # The column is constant in each sheet, so it matters only if it joins sheets.
        sheet_counts = set(Counter(run_codes.tolist()).values())
        is_balanced = len(sheet_counts) == 1 and id_count > max(sheet_counts)
        return max(sheet_counts) > 1 and (has_id_word or is_balanced)
    if has_id_word or is_contiguous(combine_codes(sheet_indices, codes)):
        return True
    # Rows that are sorted by block or by trial cycle through the ids, as a counter also does.
    is_cyclic = bool((run_codes[id_count:] == run_codes[:-id_count]).all())
    # Any flag cycles through its two values, but the runs of a flag have irregular lengths.
    run_lengths = np.diff(np.flatnonzero(is_run_start), append=len(codes))
    min_length = max(_MIN_ROWS_PER_PARTICIPANT, run_lengths.mean() / 2)
    has_long_runs = bool((run_lengths >= min_length).mean() > 0.8)
    return is_cyclic and (has_long_runs or (id_count > 2 and not profile.is_numeric))


def check_unrecognized_participants(import_state: ImportState) -> Job[None]:
    """Raise a `Question` if a column under an unknown heading may hold participant ids."""
    sheet_indices = yield from import_state.compute_segment_indices(
        import_state.source_sheets.start_rows
    )
    has_one_sequence = yield from _has_one_sequence_per_sheet(import_state, sheet_indices)
    id_count_by_profile = {}
    for heading in list_label_headings(import_state):
        similarity = compute_heading_similarity("participant", heading)
        is_design = any(map(_DESIGN_WORD_PATTERN.fullmatch, split_heading(heading)))
        if similarity < 0 or (not similarity and is_design):
            continue
        column = yield from import_state.get_column(heading)
        is_filled = ~(yield from column.map_rows(is_blank))
        is_excluded = has_one_sequence and not similarity
        if is_excluded and not (yield from is_constant_within_groups(sheet_indices, column.codes)):
            continue
        profile = yield from build_column_profile(import_state, heading)
        if not profile.has_fractions and _may_hold_ids(column, profile, sheet_indices, is_filled):
            id_count_by_profile[profile] = len(column.texts)
    if not id_count_by_profile:
        return
    # Of nested groupings, such as group, age and id, the finest is the likeliest.
    ranked_columns = sorted(
        rank_profiles("participant", id_count_by_profile, keep_all=True),
        key=lambda column: -column.score - np.log(id_count_by_profile[column.profile]),
    )
    raise build_column_question(
        "participant",
        ranked_columns,
        "Which column says who did each trial?",
        ("", "None: each file is one person"),
    )


def check_run_files(import_state: ImportState) -> None:
    """Raise a `Question` if files without ids have names that differ only in a run or phase."""
    roles, sheets = import_state.roles, import_state.source_sheets.sheets
    if roles.participant or roles.file_participants or len(sheets) < 2:
        return
    names = list_names_without_runs(sheets)
    file_counts = Counter(names)
    ((name, file_count),) = file_counts.most_common(1)
    run_sheets = [sheet for sheet, other in zip(sheets, names, strict=True) if other == name]
    if len({(sheet.name, sheet.default_participant) for sheet in run_sheets}) < 2:
        return
    if not any(map(has_run_name, run_sheets)) and (
        len(file_counts) < 2
        or (file_count > _MAX_UNNAMED_RUNS and not has_date_name(run_sheets[0]))
    ):
        return
    answers = [
        Answer({"file_participants": "shared", "restarts": keyword}, f"One person, {label}")
        for keyword, label in (
            ("same-block", "whose learning carries on"),
            ("new-block", "whose learning starts again in each file"),
        )
    ]
    if roles.restarts:
        answers = [Answer({"file_participants": "shared"}, "One person")]
    raise Question(
        f"Are {join_quoted((sheet.name for sheet in run_sheets), 3)} from one person?",
        "file_participants",
        [*answers, ("separate", "Different people")],
    )
