"""Conversion of arrays and row dictionaries to result tables. None marks an empty cell."""

import math
from collections.abc import Mapping, Sequence

from rwcore.common.arrays import Array
from rwcore.common.tables import ResultTable


def to_table_cells(values: Array) -> list[float | None]:
    """Convert `values` to a list, with None for NaN."""
    return [None if math.isnan(value) else value for value in values.tolist()]


def build_table(rows: Sequence[Mapping[str, object]]) -> ResultTable:
    """Build a table whose columns are the union of the keys of `rows`."""
    columns = list(dict.fromkeys(key for row in rows for key in row))
    return ResultTable(columns, [[row.get(key) for key in columns] for row in rows])
