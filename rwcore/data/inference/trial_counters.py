"""Finding trial numbers under an unknown heading, from the way in which they count."""

import numpy as np

from rwcore.common.job import Job
from rwcore.data.inference.column_aliases import compute_heading_similarity
from rwcore.data.inference.column_profile import build_column_profile, compute_participant_codes
from rwcore.data.inference.participant_columns import list_label_headings
from rwcore.data.pipeline_state import ImportState

_MIN_RUN_LENGTH = 8
_MAX_COLUMN_COUNT = 40


def find_restarting_counter(import_state: ImportState) -> Job[str]:
    """Return an unassigned column that counts by 1 and restarts within a participant, or ""."""
    participant_codes = yield from compute_participant_codes(import_state)
    for heading in list_label_headings(import_state)[:_MAX_COLUMN_COUNT]:
        first_chunk = next(import_state.source_sheets.sheets[0].iter_column_chunks(heading))
        if (
            first_chunk.packed_texts.count("\0") + 1 < _MIN_RUN_LENGTH
            or compute_heading_similarity("trial", heading) < 0
        ):
            continue
        profile = yield from build_column_profile(import_state, heading)
        values = profile.values
        is_restart = (values[1:] == values[0]) & (values[:-1] >= _MIN_RUN_LENGTH - 1)
        if (
            profile.is_numeric
            and values[0] in (0, 1)
            and (is_restart | (np.diff(values) == 1)).all()
            and (is_restart & (np.diff(participant_codes[: len(values)]) == 0)).any()
            and (yield from _is_numbered(import_state, heading))
        ):
            return heading
    return ""


def _is_numbered(import_state: ImportState, heading: str) -> Job[bool]:
    """Return whether every cell of the column `heading` is a whole number."""
    return all(map(str.isdecimal, (yield from import_state.get_column(heading)).texts))
