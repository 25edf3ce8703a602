"""The import options of `rwlab fit`, and the printed form of a `Question`."""

import argparse
from typing import Any

from rwcore.cli.options import parse_key_value
from rwcore.data import Question, Roles
from rwcore.data.options.declaration import OptionType
from rwcore.data.options.roles import IMPORT_OPTIONS, OPTION_GROUPS
from rwcore.reporting.fit_command import (
    format_import_arguments,
    format_option_flag,
    join_arguments,
    unescape_argument,
)

_METAVAR_BY_TYPE = {
    OptionType.COLUMN: "COLUMN",
    OptionType.COLUMNS: "COLUMN",
    OptionType.PARAMETER_COLUMNS: "KEY=COLUMN",
    OptionType.VALUE: "TEXT",
    OptionType.VALUES: "TEXT",
    OptionType.CELL_FILTERS: "COLUMN=VALUE",
}


def _parse_cell_filter(text: str) -> tuple[str, ...]:
    """Parse a COLUMN=VALUE argument into a pair, or "" into ()."""
    return tuple(map(unescape_argument, parse_key_value(text))) if text else ()


def add_import_arguments(parser: argparse.ArgumentParser) -> None:
    """Add a flag for each field of `Roles` to `parser`."""
    parser.epilog = (
        "Columns are guessed unless named, and '' means none. If the data is ambiguous, the "
        "command lists the options that answer its question. In a heading or a value, &#10; is a "
        "line break."
    )
    for title, options in OPTION_GROUPS.items():
        group = parser.add_argument_group(title.lower())
        for name, option in options.items():
            keywords: dict[str, Any] = {"type": unescape_argument}
            if option.is_variadic:
                keywords |= {"action": "extend", "nargs": "+"}
            elif not option.is_scalar:
                keywords |= {"action": "append"}
            if option.type is OptionType.CELL_FILTERS:
                keywords |= {"type": _parse_cell_filter, "default": []}
            metavar = option.metavar or "|".join(option.keywords) or _METAVAR_BY_TYPE[option.type]
            group.add_argument(
                format_option_flag(name), metavar=metavar, help=option.help, **keywords
            )


def _merge_repeated_values(values: list[Any]) -> tuple[Any, ...]:
    """Return the distinct `values` that follow the last empty one."""
    start = max((index + 1 for index, value in enumerate(values) if not value), default=0)
    return tuple(dict.fromkeys(values[start:]))


def parse_import_arguments(arguments: argparse.Namespace) -> Roles:
    """Return the `Roles` in `arguments`. An answer may repeat values that were already given."""
    values: dict[str, Any] = {name: getattr(arguments, name) for name in IMPORT_OPTIONS}
    values |= {
        name: _merge_repeated_values(value)
        for name, value in values.items()
        if isinstance(value, list)
    }
    return Roles(**values)


def format_question(question: Question, explicit_roles: Roles) -> str:
    """Format `question` with a line for each answer: the options to add, and a label.

    `explicit_roles` holds the options that the command line already has.
    """
    answer_lines = (
        f"  {join_arguments(format_import_arguments(answer.options, explicit_roles))}"
        f"  ({answer.full_label})"
        for answer in question.answers
    )
    return "\n".join([f"{' '.join(str(question).split())} Add one of:", *answer_lines])
