"""Parsing numbers in locale-specific formats, with a decimal mark for each file."""

import math
import re

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data.categorical_column import CategoricalColumn, count_codes, take_rows_in_chunks
from rwcore.data.cell_parsing import parse_plain_number
from rwcore.data.errors import Question
from rwcore.data.pipeline_state import ImportState

MAX_MAGNITUDE = 1e15
_NUMBER_TRANSLATION_TABLE = str.maketrans(
    "−–－．０１２３４５６７８９", "---.0123456789", "$£€¥%\xa0\u202f\u2009'’"
)
_NUMBER_SPACE_PATTERN = re.compile(r"(?<=[0-9]) (?=[0-9]{3}\b)|(?<=^[+-]) ")
_GROUPED_NUMBER_PATTERNS = {
    "point": re.compile(r"[+-]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?"),
    "comma": re.compile(r"[+-]?[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]*)?"),
}


def parse_localized_number(text: str, decimal_mark: str) -> float:
    """Parse `text` with `decimal_mark`, "point" or "comma". Return NaN if invalid or too large."""
    number = parse_plain_number(text) if decimal_mark == "point" else None
    if number is None:
        text = _NUMBER_SPACE_PATTERN.sub("", text.translate(_NUMBER_TRANSLATION_TABLE).strip())
        if _GROUPED_NUMBER_PATTERNS[decimal_mark].fullmatch(text):
            text = text.replace("," if decimal_mark == "point" else ".", "")
        number = parse_plain_number(text.replace(",", ".") if decimal_mark == "comma" else text)
    return math.nan if number is None or abs(number) > MAX_MAGNITUDE else number


def _compute_decimal_comma_mask(
    import_state: ImportState,
    column: CategoricalColumn,
    has_comma: Array,
    numbers: dict[str, Array],
) -> Job[Array]:
    """Return a mask of the rows whose file has a decimal comma in `column`.

    A cell such as 0,5 decides for its own file. `has_comma` and `numbers[decimal_mark]` have an
    entry for each of `column.texts`.

    Raises:
        Question: A file has a cell such as 1,500, and none that decides.
    """
    start_rows = import_state.source_sheets.start_rows
    sheet_indices = yield from import_state.compute_segment_indices(start_rows)

    def compute_same_sheet_mask(text_mask: Array) -> Job[Array]:
        """Return a mask of the rows whose sheet has a cell with a comma that is in `text_mask`."""
        row_mask = yield from take_rows_in_chunks(has_comma & text_mask, column.codes)
        sheet_counts = yield from count_codes(sheet_indices[row_mask], len(start_rows))
        return (yield from take_rows_in_chunks(sheet_counts > 0, sheet_indices))

    is_point, is_comma = ~np.isnan(numbers["point"]), ~np.isnan(numbers["comma"])
    comma_mask = yield from compute_same_sheet_mask(is_comma & ~is_point)
    point_mask = yield from compute_same_sheet_mask(is_point & ~is_comma)
    is_ambiguous = yield from take_rows_in_chunks(has_comma & is_point & is_comma, column.codes)
    is_ambiguous &= comma_mask == point_mask
    if is_ambiguous.any():
        row_index = int(is_ambiguous.argmax())
        text_index = column.codes[row_index]
        raise Question(
            f"Is the comma in {quote_text(column.get_text(row_index))} a decimal comma?",
            "decimal",
            [
                ("comma", f"Yes, it is {numbers['comma'][text_index]:.15g}"),
                ("point", f"No, it is {numbers['point'][text_index]:.15g}"),
            ],
            import_state.get_location(row_index, column.heading),
        )
    return comma_mask


def parse_row_numbers(import_state: ImportState, column: CategoricalColumn) -> Job[Array]:
    """Return each row's number, or NaN if its cell is not a number or is too large."""

    def parse_texts(decimal_mark: str) -> Job[Array]:
        """Return the number for each of `column.texts` under `decimal_mark`."""
        return column.map_texts(lambda text: parse_localized_number(text, decimal_mark), float)

    numbers = yield from parse_texts(import_state.roles.decimal or "point")
    row_numbers = yield from take_rows_in_chunks(numbers, column.codes)
    has_comma = yield from column.map_texts(lambda text: "," in text)
    if has_comma.any() and not import_state.roles.decimal:
        comma_numbers = yield from parse_texts("comma")
        comma_mask = yield from _compute_decimal_comma_mask(
            import_state, column, has_comma, {"point": numbers, "comma": comma_numbers}
        )
        row_numbers[comma_mask] = comma_numbers[column.codes[comma_mask]]
    return row_numbers
