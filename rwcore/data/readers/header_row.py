"""Finding the header row among a file's leading rows, or finding that there is none."""

from collections.abc import Sequence
from typing import NamedTuple

from rwcore.data import limits
from rwcore.data.cell_parsing import is_missed, is_numeric_text
from rwcore.data.inference.column_aliases import count_known_headings

CellRow = list[str]
MAX_HEADER_SEARCH_ROWS = 60
"""The number of leading rows that are searched for the header row."""
QUALTRICS_HEADINGS = ("StartDate", "ResponseId", "RecordedDate")


class TableStart(NamedTuple):
    """The first row of a table, which is its header row if `has_headings`."""

    row_index: int
    known_heading_count: int = 0
    """The number of headings that name a role, or 0 if there are fewer than two."""
    has_headings: bool = True


def _is_data_row(row: CellRow, later_rows: Sequence[CellRow]) -> bool:
    """Return whether the cells of `row` resemble those below them, unlike headings."""
    later_rows = [other for other in later_rows if other != row]
    text_count = recurring_count = numeric_count = 0
    for column_index, cell in enumerate(map(str.strip, row[: limits.MAX_COLUMNS])):
        if is_numeric_text(cell):
            numeric_count += 1
        elif not is_missed(cell):
            column = {other[column_index].strip() for other in later_rows if other[column_index:]}
            values = [value for value in column if not is_missed(value)]
            if values and all(map(is_numeric_text, values)):
                return False
            text_count += 1
            recurring_count += cell in column
    return recurring_count + numeric_count > text_count - recurring_count - bool(numeric_count)


def find_table_start(leading_rows: Sequence[CellRow]) -> TableStart | None:
    """Return where the table in `leading_rows` starts, or None if no row has two cells.

    The header is the row with the most known headings, if it has at least two. Otherwise the table
    starts at the first wide row, which is its header unless it resembles the rows below it.
    """
    nonblank_rows = [
        [cell for cell in row[: limits.MAX_COLUMNS] if cell.strip()] for row in leading_rows
    ]
    max_width = max(map(len, nonblank_rows), default=0)
    best_match, first_wide_index = TableStart(0, 1), None
    for row_index, cells in enumerate(nonblank_rows):
        if len(cells) < 2:
            continue
        has_numbers = any(is_numeric_text(cell.strip()) for cell in cells)
        known_count = count_known_headings(cells)
        if any(heading in cells for heading in QUALTRICS_HEADINGS):
            return TableStart(row_index, max(known_count, 2))  # The next row has question texts.
        if known_count > best_match.known_heading_count and not (
            has_numbers and _is_data_row(leading_rows[row_index], leading_rows[row_index + 1 :])
        ):
            best_match = TableStart(row_index, known_count)
        if 3 * len(cells) > 2 * max_width:
            if first_wide_index is None:
                first_wide_index = row_index
            if has_numbers or best_match.known_heading_count > 1:
                break
    if best_match.known_heading_count > 1:
        return best_match
    if first_wide_index is None:
        return None
    first_row, *later_rows = leading_rows[first_wide_index:]
    if not _is_data_row(first_row, later_rows):
        return TableStart(first_wide_index)
    # A header with blank cells is narrower than the data.
    if first_wide_index and 2 * len(cells := nonblank_rows[first_wide_index - 1]) > max_width:
        has_numbers = any(is_numeric_text(cell.strip()) for cell in cells)
        is_header = not _is_data_row(leading_rows[first_wide_index - 1], later_rows)
        if is_header and not has_numbers and len(cells) > 1:
            return TableStart(first_wide_index - 1)
    while first_wide_index and any(map(is_numeric_text, nonblank_rows[first_wide_index - 1])):
        first_wide_index -= 1  # A data row with blank cells, such as a missed trial.
    return TableStart(first_wide_index, has_headings=False)
