"""Converts import options to and from URL values and control values, by their declared type."""

import csv
import json
from collections.abc import Mapping
from functools import partial
from typing import Any

from rwcore.common.errors import InputError
from rwcore.common.parameter import quote_text
from rwcore.data import Roles
from rwcore.data.options.declaration import OptionType, OptionValue
from rwcore.data.options.roles import IMPORT_OPTIONS
from rwlab.ui.framework.url_state import QueryReader, validate_choice
from rwlab.ui.pages.fit.overrides import FILTER_OPTION, ImportOverrides, RowFilter

_GARBLED_MESSAGE = "Its columns are garbled."
_FILTERS_KEY, _OMITTED_KEY = "filters", "omitted"
_URL_OPTION_NAMES = [name for name in IMPORT_OPTIONS if name != FILTER_OPTION]


def format_json(value: object) -> str:
    """Format `value` as compact JSON."""
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def _parse_json(text: str) -> Any:
    """Parse `text` as JSON, or raise `InputError`."""
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise InputError(_GARBLED_MESSAGE) from None


def _parse_string_list(text: str) -> tuple[str, ...]:
    """Parse a JSON list of strings, or raise `InputError`."""
    value = _parse_json(text)
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise InputError(_GARBLED_MESSAGE)
    return tuple(value)


def list_option_texts(name: str, value: Any) -> tuple[str, ...]:
    """Return the strings in `value` of the option `name`. A cell filter is COLUMN=VALUE."""
    if IMPORT_OPTIONS[name].type is OptionType.CELL_FILTERS:
        return tuple(map("=".join, value or ()))
    return (value,) if value and isinstance(value, str) else tuple(value or ())


def _build_option_value(name: str, texts: tuple[str, ...]) -> OptionValue:
    """Invert `list_option_texts`, or raise `InputError` if `texts` are invalid for `name`."""
    option = IMPORT_OPTIONS[name]
    if option.type is OptionType.CELL_FILTERS:
        for text in (text for text in texts if "=" not in text):
            raise InputError(f"{quote_text(text)} needs a column, an = and a value.")
        return tuple(text.partition("=")[::2] for text in texts)
    if option.type is OptionType.KEYWORD and texts:
        return validate_choice(option.keywords, texts[0])
    return "".join(texts[:1]) if option.is_scalar else texts


def parse_selected_value(name: str, text: str) -> OptionValue | None:
    """Parse the option `name` from a JSON list of strings. An empty `text` gives None."""
    return _build_option_value(name, _parse_string_list(text)) if text else None


def parse_typed_value(name: str, text: str) -> OptionValue | None:
    """Parse the option `name` from a text input: for a tuple, a CSV row. Blank gives None."""
    if not (text := " ".join(text.splitlines()).strip()):
        return None
    if IMPORT_OPTIONS[name].is_scalar:
        return text
    try:
        cells = next(csv.reader([text], skipinitialspace=True))
    except csv.Error:
        raise InputError("That is too long for a cell's value.") from None
    return _build_option_value(name, tuple(dict.fromkeys(filter(None, map(str.strip, cells)))))


def format_typed_value(name: str, value: OptionValue | None) -> str:
    """Return the text that `parse_typed_value` parses to `value`."""
    texts = list_option_texts(name, value)
    if IMPORT_OPTIONS[name].is_scalar:
        return "".join(texts)
    return ", ".join(
        '"' + text.replace('"', '""') + '"' if "," in text or text.startswith('"') else text
        for text in texts
    )


def parse_answer_options(text: str) -> dict[str, Any]:
    """Parse the JSON form of `Answer.options`, restoring its tuples."""

    def to_tuples(value: Any) -> Any:
        return tuple(map(to_tuples, value)) if isinstance(value, list) else value

    return {name: to_tuples(value) for name, value in _parse_json(text).items()}


def select_cell_values(values: Mapping[str, OptionValue]) -> dict[str, OptionValue]:
    """Return those of the options `values` that contain cell text, which no URL may hold."""
    return {
        name: value
        for name, value in values.items()
        if value and IMPORT_OPTIONS[name].holds_cell_values
    }


def _parse_url_value(name: str, text: str) -> OptionValue | None:
    """Parse the option `name` from a URL: a bare keyword, or else a JSON list."""
    if IMPORT_OPTIONS[name].type is OptionType.KEYWORD and text != "[]":
        return _build_option_value(name, (text,))
    return _build_option_value(name, _parse_string_list(text))


def _parse_option_names(text: str) -> tuple[str, ...]:
    """Parse comma-separated option names, dropping duplicates."""
    return tuple(
        dict.fromkeys(validate_choice(_URL_OPTION_NAMES, name) for name in text.split(","))
    )


def parse_overrides(query: QueryReader) -> ImportOverrides:
    """Parse the keys that `serialize_overrides` writes. The filters have no values yet."""
    columns: tuple[str, ...] = query.read_value(_FILTERS_KEY, _parse_string_list, ())
    values: dict[str, Any] = {
        name: value
        for name in _URL_OPTION_NAMES
        if (value := query.read_value(name, partial(_parse_url_value, name), None)) is not None
    }
    return ImportOverrides(
        Roles(**values),
        tuple(map(RowFilter, dict.fromkeys(columns))),
        query.read_value(_OMITTED_KEY, _parse_option_names, ()),
    )


def serialize_overrides(overrides: ImportOverrides) -> dict[str, object]:
    """Return a URL value for each explicit option. One that holds cell text is only named."""
    values = overrides.explicit_values
    omitted_names = {*select_cell_values(values), *overrides.pending_options}
    url_values: dict[str, object] = {
        name: value
        if value and IMPORT_OPTIONS[name].type is OptionType.KEYWORD
        else format_json(list_option_texts(name, value))
        for name, value in values.items()
        if name not in omitted_names
    }
    if overrides.filters:
        url_values[_FILTERS_KEY] = format_json([column for column, _, _ in overrides.filters])
    if omitted_names:
        url_values[_OMITTED_KEY] = ",".join(sorted(omitted_names))
    return url_values
