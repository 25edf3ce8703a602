"""The columns that `by` names: a parameter has a separate value for each of their levels."""

from typing import Any

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data.categorical_column import CategoricalColumn
from rwcore.data.dataset import ParameterLevels
from rwcore.data.errors import DataError
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.contexts import read_trial_levels
from rwcore.data.steps.row_masks import compute_answered_mask

MAX_LEVELS = 8


def _parse_assignments(entries: tuple[str, ...]) -> dict[str, str]:
    """Return the heading for each parameter key in the KEY=COLUMN `entries`."""
    heading_by_key: dict[str, str] = {}
    for entry in entries:
        key, _, heading = (part.strip() for part in entry.partition("="))
        if not key or not heading:
            raise DataError(f"by has {quote_text(entry)}. Write KEY=COLUMN, as in rate=valence.")
        if heading_by_key.setdefault(key, heading) != heading:
            raise DataError(f"by gives {quote_text(key)} two columns. Combine them into one.")
    return heading_by_key


def _validate_levels(
    import_state: ImportState, key: str, column: CategoricalColumn, participant_indices: Array
) -> Job[None]:
    """Raise `DataError` unless every participant has answered trials at each level of `column`."""
    level_count = len(column.texts)
    if not 2 <= level_count <= MAX_LEVELS:
        raise DataError(
            f"by needs a column with 2 to {MAX_LEVELS} levels, but {quote_text(column.heading)} "
            f"has {level_count:,}.",
            import_state.get_location(0, column.heading),
        )
    if column.heading in (import_state.roles.within or ()):
        raise DataError(
            f"{quote_text(column.heading)} cannot be in both within and by. With within, every "
            "parameter has a value for each level, and learning restarts. With by, only "
            f"{quote_text(key)} does.",
            import_state.get_location(0, column.heading),
        )
    has_answer = yield from compute_answered_mask(import_state)
    has_level = np.zeros((participant_indices[-1] + 1, level_count), bool)
    has_level[participant_indices[has_answer], column.codes[has_answer]] = True
    for participant_index, level_index in np.argwhere(~has_level)[:1]:
        raise DataError(
            f"The participant who starts here has no trial at the level "
            f"{quote_text(column.texts[level_index])}, so {quote_text(key)} cannot be estimated "
            "for it. A column that is constant within a person belongs in between, not in by.",
            import_state.get_location(
                participant_indices.searchsorted(participant_index), column.heading
            ),
        )


def read_level_fields(import_state: ImportState, participant_indices: Array) -> Job[dict[str, Any]]:
    """Read the `parameter_levels` and `level_indices` fields of a `Dataset`."""
    parameter_levels, level_indices = [], []
    for key, heading in _parse_assignments(import_state.roles.by or ()).items():
        import_state.source_sheets.require_column(heading, in_every_sheet=True)
        column = yield from read_trial_levels(import_state, heading, "level")
        yield from _validate_levels(import_state, key, column, participant_indices)
        parameter_levels.append(ParameterLevels(key, heading, tuple(column.texts)))
        level_indices.append(column.codes.astype(np.int8))
    return {
        "parameter_levels": tuple(parameter_levels),
        "level_indices": np.stack(level_indices, axis=1) if level_indices else None,
    }
