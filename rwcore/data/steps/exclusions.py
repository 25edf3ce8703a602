"""Count the participants that a row filter removed entirely."""

from rwcore.common.job import Job
from rwcore.data.categorical_column import count_codes
from rwcore.data.cell_parsing import is_blank
from rwcore.data.pipeline_state import ImportState
from rwcore.data.readers.sheet_contents import is_summary_label


def count_filtered_participants(import_state: ImportState) -> Job[None]:
    """Add to `excluded_counts` the ids in the participant column that have no remaining row."""
    heading = import_state.roles.participant
    if not heading or not import_state.roles.where:
        return
    column = yield from import_state.get_full_column(heading)
    all_counts = yield from count_codes(column.codes, len(column.texts))
    kept_counts = yield from count_codes(column.codes[import_state.row_indices], len(column.texts))
    excluded_count = sum(
        not (is_blank(text) or text == heading or is_summary_label(text))
        for text, is_excluded in zip(
            column.texts, (all_counts > 0) & (kept_counts == 0), strict=True
        )
        if is_excluded
    )
    if excluded_count:
        import_state.excluded_counts["by the row filter"] = excluded_count
