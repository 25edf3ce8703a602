"""The reader for in-memory tables: data frames, dicts of columns, records and lists of rows."""

from collections.abc import Iterable, Mapping
from typing import Any

from rwcore.common.job import finish
from rwcore.data.cell_parsing import format_cell_value
from rwcore.data.errors import CellLocation, DataError
from rwcore.data.raw_table import RawTable
from rwcore.data.readers.sheet_builder import SheetBuilder
from rwcore.data.readers.table_builder import build_table

_CELL_CHUNK_SIZE = 100_000
_UNSUPPORTED_SOURCE_MESSAGE = (
    "A table is a data frame, a dict of columns, a list of dicts, or a list of rows whose first "
    "holds the headings."
)


def _to_list(values: Any, name: str) -> list[Any]:
    """Return `values` as a list. Raise `DataError` for a string, a mapping or a non-iterable."""
    if isinstance(values, str | bytes | Mapping) or not isinstance(values, Iterable):
        raise DataError(_UNSUPPORTED_SOURCE_MESSAGE, CellLocation(name))
    return list(values)


def _transpose_columns(columns: Iterable[tuple[Any, Any]], name: str) -> list[Any]:
    """Convert `(heading, values)` pairs of equal length to a header row and data rows."""
    headed_columns = [[heading, *_to_list(values, name)] for heading, values in columns]
    for column in headed_columns:
        if len(column) != len(headed_columns[0]):
            raise DataError(
                f"Its length is {len(column) - 1:,}, and the first column's is "
                f"{len(headed_columns[0]) - 1:,}.",
                CellLocation(name, column=str(column[0])),
            )
    return list(zip(*headed_columns, strict=True))


def _extract_rows(source: Any, name: str) -> list[Any]:
    """Return the header row of `source`, followed by its data rows."""
    if hasattr(source, "reset_index") and hasattr(source, "columns"):
        levels = [level for level in source.index.names if level and level not in source.columns]
        return _transpose_columns((source.reset_index(levels) if levels else source).items(), name)
    if isinstance(source, Mapping):
        return _transpose_columns(source.items(), name)
    field_names = getattr(getattr(source, "dtype", None), "names", None)
    if headings := field_names or getattr(source, "columns", None):
        return _transpose_columns(((heading, source[heading]) for heading in headings), name)
    rows = _to_list(source, name)
    if all(isinstance(row, Mapping) for row in rows):
        keys = list(dict.fromkeys(key for row in rows for key in row))
        return [keys, *([row.get(key) for key in keys] for row in rows)]
    return [_to_list(row, name) for row in rows]


def table_from(source: object, name: str = "table") -> RawTable:
    """Convert an in-memory table to a `RawTable` for `read_trials`.

    Values are converted to the text that a CSV file would hold, so None and NaN become blanks.

    Args:
        source: A data frame, a NumPy structured array, a dict of columns, a list of dicts, or a
            list of rows whose first is the header row. Named pandas index levels become columns.
        name: The table's name in messages, and the participant's if no column gives one.

    Returns:
        A table with one sheet. Unlike `read_table`, this function does not return a job.

    Raises:
        DataError: `source` has an unsupported type, has no data rows, has columns of unequal
            length, or exceeds a size limit.
    """
    rows = (list(map(format_cell_value, row)) for row in _extract_rows(source, name))
    if not (headings := next(rows, None)):
        raise DataError("This table is empty.", CellLocation(name))
    sheet = finish(SheetBuilder(name, name, headings).read_rows(rows, _CELL_CHUNK_SIZE, lambda: 0))
    return finish(build_table(name, [sheet]))
