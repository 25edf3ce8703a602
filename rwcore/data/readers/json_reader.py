"""The reader for JSON: an array of trials as jsPsych saves it, or one trial on each line."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain
from typing import Any

import numpy as np

from rwcore.common.job import Job, JobSequence
from rwcore.common.parameter import quote_text
from rwcore.data import limits
from rwcore.data.categorical_column import iter_chunk_slices
from rwcore.data.cell_parsing import format_cell_value
from rwcore.data.errors import CellLocation, DataError
from rwcore.data.raw_table import RawSheet
from rwcore.data.readers.file_names import get_file_stem
from rwcore.data.readers.sheet_builder import SheetBuilder

Record = dict[str, str]
SheetKey = tuple[int, str]
"""A number that identifies an array of trials, and its key if it is one of several in an object."""
RECORD_CHUNK_SIZE = 200
CELL_CHUNK_SIZE = 12_000
_SEPARATOR_PATTERN = re.compile(r"[\s,]*+")
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)
"""Keeps numbers as they were written."""


def _iter_values(name: str, text: str) -> Iterator[tuple[int, Any, float]]:
    """Yield (array number, value, progress) for each object in `text`, one object at a time.

    The objects are at the top level, where the array number is 0, or within arrays.
    """
    position, array_number, open_arrays = 0, 0, [0]
    while (separator := _SEPARATOR_PATTERN.match(text, position)) and separator.end() < len(text):
        position = separator.end()
        if text[position] == "[":
            array_number += 1
            open_arrays.append(array_number)
            limits.enforce_data_limit(limits.MAX_FILES, array_number, "arrays", CellLocation(name))
            position += 1
        elif text[position] == "]" and len(open_arrays) > 1:
            open_arrays.pop()
            position += 1
        elif text[position] == "{":
            value, position = _DECODER.raw_decode(text, position)
            yield open_arrays[-1], value, position / len(text)
        else:
            raise json.JSONDecodeError("Expecting an object for each trial", text, position)
    if len(open_arrays) > 1:
        raise json.JSONDecodeError("The file ends inside an array", text, len(text))


def _enforce_depth_limit(name: str, text: str) -> Job[None]:
    """Raise `DataError` if the brackets in `text` nest too deeply.

    This precedes decoding, because in a browser the decoder's stack overflow is fatal.
    """
    content = np.frombuffer(text.replace("\\\\", "").replace('\\"', "").encode(), np.uint8)
    depth = quote_count = 0
    for chunk_slice in iter_chunk_slices(len(content)):
        chunk = content[chunk_slice]
        quote_counts = quote_count + (chunk == ord('"')).cumsum()
        steps = ((chunk == ord("[")) | (chunk == ord("{"))).astype(np.int8)
        steps -= (chunk == ord("]")) | (chunk == ord("}"))
        depths = depth + (steps * (quote_counts % 2 == 0)).cumsum()
        limits.enforce_data_limit(
            limits.MAX_JSON_DEPTH,
            int(depths.max()),
            "levels of nesting or more",
            CellLocation(name),
        )
        depth, quote_count = int(depths[-1]), int(quote_counts[-1])
        yield 0


def _is_encoded_object(value: Any) -> bool:
    """Return whether `value` is a string that may hold a JSON object of acceptable depth."""
    return (
        isinstance(value, str)
        and value.startswith('{"')
        and value.count("{") + value.count("[") <= limits.MAX_JSON_DEPTH
    )


def _format_value(value: Any) -> str:
    """Return the cell text of a JSON scalar or array. An array of scalars is joined by commas."""
    if value is None:
        return "null"  # As in jsPsych's CSV, where it differs from an absent field.
    if isinstance(value, list) and value and all(isinstance(item, str) for item in value):
        value = ",".join(value)
    return format_cell_value(value if isinstance(value, str) else json.dumps(value))


def _flatten_object(fields: dict[str, Any], prefix: str = "") -> Record:
    """Return the cells of `fields`, with headings such as `response.Q0` for nested objects."""
    record: Record = {}
    for key, value in fields.items():
        if _is_encoded_object(value):
            with suppress(ValueError):  # jsPsych 6 saves a survey's responses as a JSON string.
                value = _DECODER.decode(value)
        if not isinstance(value, dict):
            record[prefix + key] = _format_value(value)
            continue
        nested_record = _flatten_object(value, f"{prefix}{key}.")
        if key == "response" and len(nested_record) == 1:
            (record[prefix + key],) = nested_record.values()  # A survey with one question.
        record |= nested_record
    return record


def flatten_cell(heading: str, text: str) -> Record:
    """Return the cells of the JSON object in `text`, or else `text` itself under `heading`."""
    record = _flatten_object({heading: text})
    return {format_cell_value(name): cell for name, cell in record.items()}


def _find_trial_arrays(fields: dict[str, Any]) -> dict[str, list[dict[str, Any]]]:
    """Return the arrays of objects in `fields` by key, unless `fields` is itself a trial."""
    if "trial_type" in fields or "trial_index" in fields:
        return {}
    return {
        key: value
        for key, value in fields.items()
        if isinstance(value, list) and value and all(isinstance(item, dict) for item in value)
    }


def _transpose_arrays(fields: dict[str, Any]) -> list[dict[str, Any]]:
    """Return an object for each index of the longest arrays in `fields`, with its other fields."""
    arrays = {key: value for key, value in fields.items() if isinstance(value, list)}
    length = max(map(len, arrays.values()), default=0)
    columns = {key: array for key, array in arrays.items() if len(array) == length}
    if len(columns) < 2 or length < 5 or "trial_type" in fields.keys() - columns.keys():
        return []
    limits.enforce_data_limit(limits.MAX_JSON_VALUES, length * len(fields), "values")
    constants = {key: value for key, value in fields.items() if key not in arrays}
    return [
        constants | dict(zip(columns, cells, strict=True))
        for cells in zip(*columns.values(), strict=True)
    ]


def _iter_records(
    name: str, fields: dict[str, Any], group: SheetKey, object_number: int
) -> Iterator[tuple[SheetKey, Record]]:
    """Yield (sheet key, record) for `fields`, or else for each trial that `fields` contains."""
    if arrays := _find_trial_arrays(fields):
        shared_record = _flatten_object(
            {key: value for key, value in fields.items() if key not in arrays}
        )
        limits.enforce_data_limit(limits.MAX_COLUMNS, len(shared_record), "columns")
        for key, items in arrays.items():
            item_group = -object_number, key if len(arrays) > 1 else ""
            for item_number, item in enumerate(items, start=1):
                nested_number = object_number * limits.MAX_JSON_VALUES + item_number
                for sheet_key, record in _iter_records(name, item, item_group, nested_number):
                    yield sheet_key, shared_record | record
    elif rows := _transpose_arrays(fields):
        yield from (((-object_number, ""), _flatten_object(row)) for row in rows)
    else:
        yield group, _flatten_object(fields)


def _read_records(name: str, text: str) -> Job[dict[SheetKey, list[Record]]]:
    """Return the records of each array of trials in `text`, by its number and its key."""
    records_by_key: dict[SheetKey, list[Record]] = {}
    record_count, headings = 0, set[str]()
    for object_number, (array_number, fields, progress) in enumerate(_iter_values(name, text), 1):
        for sheet_key, record in _iter_records(name, fields, (array_number, ""), object_number):
            records_by_key.setdefault(sheet_key, []).append(record)
            headings.update(record)
            if (record_count := record_count + 1) % RECORD_CHUNK_SIZE == 0:
                limits.enforce_data_limit(
                    limits.MAX_COLUMNS, len(headings), "columns or more", CellLocation(name)
                )
                yield progress
    return records_by_key


def _build_sheet(name: str, stem: str, records: list[Record]) -> Job[RawSheet]:
    """Return a sheet with a column for each key in `records`, whose rows are numbered from 1."""
    headings = list(dict.fromkeys(chain.from_iterable(records))) or [""]
    builder = SheetBuilder(name, stem, list(map(format_cell_value, headings)), header_row_number=0)
    limits.enforce_data_limit(
        limits.MAX_CELLS, len(headings) * len(records), "cells", CellLocation(name)
    )
    rows = ([record.get(heading, "") for heading in headings] for record in records)
    return builder.read_rows(rows, CELL_CHUNK_SIZE, lambda: builder.last_row_number / len(records))


def _build_sheets(name: str, records_by_key: dict[SheetKey, list[Record]]) -> Job[list[RawSheet]]:
    """Return a sheet for each array in `records_by_key`, named by its key or else its number."""
    sheets, jobs = [], JobSequence([1] * len(records_by_key))
    for number, ((_, key), records) in enumerate(records_by_key.items(), start=1):
        sheet_name, stem, title = name, get_file_stem(name), format_cell_value(key)
        if len(records_by_key) > 1:
            sheet_name = f"{name}, array {quote_text(title) if title else number}"
            stem = title or f"{stem} {number}"
        sheets.append((yield from jobs.run_next(_build_sheet(sheet_name, stem, records))))
        sheets[-1].title = title
    return sheets


def read_json(name: str, text: str) -> Job[list[RawSheet]]:
    """Parse `text`, the content of the JSON file `name`, into a sheet for each array of trials."""
    location = CellLocation(name)
    limits.enforce_data_limit(limits.MAX_JSON_VALUES, text.count(","), "values", location)
    container_count = text.count("{") + text.count("[")
    limits.enforce_data_limit(
        limits.MAX_JSON_CONTAINERS, container_count, "objects and arrays", location
    )
    yield from _enforce_depth_limit(name, text)
    stages = JobSequence([3, 1])
    try:
        records_by_key = yield from stages.run_next(_read_records(name, text))
    except json.JSONDecodeError as error:
        message = f"This JSON is invalid at line {error.lineno}, column {error.colno}: {error.msg}."
        raise DataError(message, location) from None
    if not records_by_key:
        raise DataError("This JSON holds no trials.", location)
    limits.enforce_data_limit(limits.MAX_FILES, len(records_by_key), "arrays", location)
    return (yield from stages.run_next(_build_sheets(name, records_by_key)))
