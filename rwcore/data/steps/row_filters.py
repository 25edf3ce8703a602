"""The row filters `where`, `exclude` and `practice`, which count each row that they drop."""

from rwcore.common.formatting import format_count, join_quoted
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data.errors import DataError
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.practice_rows import (
    compute_practice_mask,
)
from rwcore.data.steps.row_masks import (
    compute_match_mask,
    create_empty_mask,
    group_filter_values,
    read_filter_column,
)

REASON_FILTERED = "left out by the filter"
REASON_EXCLUDED = "excluded"
REASON_PRACTICE = "practice"


def drop_excluded_rows(import_state: ImportState) -> Job[None]:
    """Drop the rows that match `roles.exclude`."""
    is_excluded = yield from compute_match_mask(import_state, import_state.roles.exclude)
    import_state.drop_rows(is_excluded, REASON_EXCLUDED)


def apply_filter(import_state: ImportState) -> Job[None]:
    """Drop the rows that fail `roles.where` or match `roles.exclude`.

    Raises:
        DataError: No row has a value of `roles.where`.
    """
    for heading, values in group_filter_values(import_state.roles.where).items():
        column = yield from read_filter_column(import_state, heading)
        if unknown_values := sorted(values.difference(column.texts)):
            raise DataError(
                f"No row has {quote_text(unknown_values[0])} in the column "
                f"{quote_text(heading)}, whose values are {join_quoted(column.texts[:100])}."
            )
        is_match = yield from compute_match_mask(
            import_state, ((heading, value) for value in values)
        )
        import_state.drop_rows(~is_match, REASON_FILTERED)
    yield from drop_excluded_rows(import_state)


def drop_practice_rows(import_state: ImportState) -> Job[None]:
    """Drop the rows marked as practice, unless `roles.practice` is "keep" or all are marked."""
    if import_state.roles.practice == "keep":
        return
    is_practice, marker_headings = create_empty_mask(import_state), []
    for heading in import_state.source_sheets.headings:
        row_mask = yield from compute_practice_mask(import_state, heading)
        if row_mask.any():
            is_practice |= row_mask
            marker_headings.append(heading)
    if not marker_headings:
        return
    if is_practice.all() and not import_state.roles.practice:
        import_state.set_default_roles(practice="keep")
        import_state.add_note(
            f"Every row is marked as practice in {join_quoted(marker_headings)}, and all were kept."
        )
        return
    import_state.set_default_roles(practice="skip")
    count_text = format_count(int(is_practice.sum()), "row")
    import_state.add_note(
        f"Left out {count_text} marked as practice in {join_quoted(marker_headings)}."
    )
    import_state.drop_rows(is_practice, REASON_PRACTICE)
