"""Conversion between the data keywords of `rwcore.fit` and `Roles`."""

import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from rwcore.common.errors import InputError
from rwcore.common.parameter import quote_text
from rwcore.data import Answer, Roles
from rwcore.data.cell_parsing import format_cell_value
from rwcore.data.options.declaration import OptionType
from rwcore.data.options.roles import IMPORT_OPTIONS

_DESCRIPTION_BY_TYPE = {
    OptionType.COLUMN: "A column",
    OptionType.COLUMNS: "One or more columns",
    OptionType.PARAMETER_COLUMNS: 'A column by parameter, as in {"rate": "valence"}',
    OptionType.VALUE: "A cell value",
    OptionType.VALUES: "One or more cell values",
    OptionType.CELL_FILTERS: 'Values by column, as in {"phase": ["a", "b"]}',
}


def _to_text_tuple(value: object) -> tuple[str, ...]:
    """Convert a scalar, an iterable or a mapping (as KEY=VALUE items) to a tuple of cell texts."""
    if isinstance(value, Mapping):
        return tuple(f"{key}={format_cell_value(item)}" for key, item in value.items())
    if isinstance(value, str) or not isinstance(value, Iterable):
        return (format_cell_value(value),)
    return tuple(map(format_cell_value, value))


def _iter_filter_pairs(name: str, filters: object) -> Iterator[tuple[str, str]]:
    """Yield a (column, value) pair for each value in `filters`, the argument `name`."""
    if isinstance(filters, tuple) and all(isinstance(pair, tuple) for pair in filters):
        yield from ((column, format_cell_value(value)) for column, value in filters)
        return
    if not isinstance(filters, Mapping):
        raise TypeError(f'{name} gives columns and their values, as in {name}={{"phase": "main"}}.')
    for column, accepted in filters.items():
        if not (values := _to_text_tuple(accepted)):
            raise InputError(f"{name} gives no value of {quote_text(column)}, so matches no row.")
        yield from ((column, value) for value in values)


def parse_roles(keywords: Mapping[str, object]) -> Roles:
    """Convert the `**roles` keywords of `fit` to `Roles`. Raise TypeError for an unknown one.

    The `options` of an `Answer` are valid keywords.
    """
    values: dict[str, Any] = {}
    for name, value in keywords.items():
        if not (option := IMPORT_OPTIONS.get(name)):
            raise TypeError(
                f"fit() has no argument {name}. Those for the data are {', '.join(IMPORT_OPTIONS)}."
            )
        if value is None:
            continue
        if option.type is OptionType.CELL_FILTERS:
            values[name] = tuple(_iter_filter_pairs(name, value))
        elif option.is_scalar:
            values[name] = format_cell_value(value)
        else:
            values[name] = tuple(filter(None, _to_text_tuple(value)))
    return Roles(**values)


def format_answer_note(answer: Answer) -> str:
    """Format `answer` as the keywords to pass to `fit`, followed by its label."""
    keywords = ", ".join(f"{name}={value!r}" for name, value in answer.options.items())
    return f"{keywords}: {answer.full_label}"


def insert_import_keywords(docstring: str) -> str:
    """Replace the line {import_keywords} in `docstring` with an entry for each import option."""
    entries = []
    for name, option in IMPORT_OPTIONS.items():
        type_text = " or ".join(map('"{}"'.format, option.keywords))
        help_text = re.sub(r"--([a-z-]+)", lambda flag: flag[1].replace("-", "_"), option.help)
        entry = f"{name}: {type_text or _DESCRIPTION_BY_TYPE[option.type]}: {help_text}."
        entries.append(textwrap.fill(entry, 92, subsequent_indent="    "))
    return re.sub(
        r"( *)\{import_keywords\}",
        lambda placeholder: textwrap.indent("\n".join(entries), placeholder[1]),
        docstring,
    )
