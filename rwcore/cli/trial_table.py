"""Detection of the table that `rwlab fit --trials-out` writes."""

import csv
import math
import re
from collections.abc import Mapping
from itertools import chain, islice
from pathlib import Path

_HEADER_PREFIX = re.compile(
    r"participant,(condition,)?model,file,row,block,trial,(context,)?"
    r"(choice,outcome,scored,prediction,prediction_error,choice_probability"
    r"|cues,response,outcome,scored,prediction,prediction_error,fitted_response),attention"
)
_VALUE_PREFIX = "value_"
_VALUE_HEADING = re.compile(r"value_|stimulus_[0-9]+$")
_SOURCE_COUNT_HEADING = "source_column_count"


def _is_generated_row(row: Mapping[str, str]) -> bool:
    """Return whether the computed cells of `row` agree. Raise ValueError if one is not numeric."""
    value_columns = [column for column in row if column.startswith(_VALUE_PREFIX)]
    outcome, prediction, error, *_ = (
        float(row[column] or "nan")
        for column in ("outcome", "prediction", "prediction_error", *value_columns)
    )
    difference = outcome - prediction
    is_consistent = math.isnan(error) if math.isnan(difference) else error == difference
    return is_consistent and row["scored"] in ("0", "1") and bool(row["model"])


def _has_generated_columns(header: list[str], rows: list[list[str]]) -> bool:
    """Return whether `header` ends with value columns, and the source columns that `rows` count."""
    has_source_columns = rows and rows[0] and header[-1] == _SOURCE_COUNT_HEADING
    end = -int(rows[0][-1]) - 1 if has_source_columns else None
    return all(map(_VALUE_HEADING.match, header[header.index("attention") + 1 : end]))


def is_trial_table(path: Path) -> bool:
    """Return whether `path` has exactly the table's columns, and rows that a fit computed."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            if not _HEADER_PREFIX.match(file.read(200)):
                return False
            file.seek(0)
            rows = csv.reader(file)
            header = next(rows)
            first_rows = list(islice(rows, 1))
            cells = (dict(zip(header, row, strict=True)) for row in chain(first_rows, rows))
            return _has_generated_columns(header, first_rows) and all(map(_is_generated_row, cells))
    except (ValueError, csv.Error):
        return False
