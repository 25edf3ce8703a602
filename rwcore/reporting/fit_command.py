"""`rwlab fit` command lines: an answer's options, and the command that repeats a fit."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rwcore.data import ImportResult, Roles
from rwcore.data.options.declaration import OptionType
from rwcore.data.options.roles import IMPORT_OPTIONS
from rwcore.fitting.constraints import format_option_values
from rwcore.fitting.estimation import ModelFitSet

_CONTROL_CHARACTERS = r"\x00-\x1f\x7f-\x9f\u2028\u2029"
_UNSAFE_TEXT_PATTERN = re.compile(rf"[{_CONTROL_CHARACTERS}]|&(?=#)| (?= \()|^-(?=-\Z)")
"""What would split an answer's line or imitate its label, and "--", which argparse discards."""
_ESCAPABLE_CHARACTER_PATTERN = re.compile(rf"[{_CONTROL_CHARACTERS}& =-]")


def _escape_argument(text: str) -> str:
    """Replace each unsafe character of `text` with its code point, such as &#10; for a newline."""
    return _UNSAFE_TEXT_PATTERN.sub(lambda match: f"&#{ord(match[0])};", text)


def unescape_argument(text: str) -> str:
    """Return the heading or cell text that `format_import_arguments` wrote as `text`.

    References to other characters stay as they are, since cells may contain HTML.
    """

    def decode_reference(match: re.Match[str]) -> str:
        character = chr(int(match[1]))
        return character if _ESCAPABLE_CHARACTER_PATTERN.match(character) else match[0]

    return re.sub(r"&#([0-9]{1,4});", decode_reference, text)


def format_option_flag(name: str) -> str:
    """Return the command-line flag for a field of `Roles`, such as --blank-outcome."""
    return f"--{name.replace('_', '-')}"


def _format_arguments(flag: str, values: Sequence[str], *, is_variadic: bool = False) -> list[str]:
    """Return the command-line arguments that pass `values` to `flag`.

    If any value starts with "-", each is written as FLAG=VALUE so that it is not parsed as a flag.
    """
    if any(value.startswith("-") for value in values):
        return [f"{flag}={value}" for value in values]
    if is_variadic:
        return [flag, *values]
    return [argument for value in values for argument in (flag, value)]


def join_arguments(arguments: Iterable[str]) -> str:
    """Join `arguments` for a POSIX shell. In --FLAG=VALUE, only the value is quoted."""
    return " ".join(re.sub(r"^'(--[a-z-]+=)", r"\1'", shlex.quote(text)) for text in arguments)


def format_import_arguments(
    option_values: Mapping[str, Any], previous_roles: Roles | None = None
) -> list[str]:
    """Return the command-line arguments for `option_values`, which are fields of `Roles`.

    They are to be appended to the arguments that gave `previous_roles`. A tuple accumulates, so
    one that does not extend its previous value starts with "", which clears that.
    """
    arguments = []
    for name, value in option_values.items():
        option = IMPORT_OPTIONS[name]
        if option.type is OptionType.CELL_FILTERS:
            texts = [
                f"{_escape_argument(column).replace('=', '&#61;')}={_escape_argument(text)}"
                for column, text in value
            ]
        else:
            texts = list(map(_escape_argument, [value] if option.is_scalar else value))
        previous_value = getattr(previous_roles, name, None) or ()
        if not option.is_scalar and (not value or value[: len(previous_value)] != previous_value):
            texts.insert(0, "")
        arguments += _format_arguments(
            format_option_flag(name), texts, is_variadic=option.is_variadic
        )
    return arguments


def build_fit_command(
    file_names: Sequence[str],
    import_result: ImportResult,
    explicit_roles: Roles,
    fit_set: ModelFitSet,
) -> str:
    """Return the `rwlab fit` command that repeats a fit, quoted for a POSIX shell.

    Inferred roles are written out, so that the command does not depend on inference.
    """
    option_values = {
        name: value
        for name, value in vars(import_result.roles).items()
        if value or getattr(explicit_roles, name) != getattr(Roles(), name)
    }
    arguments = [
        "rwlab",
        "fit",
        *(f"./{name}" if name.startswith("-") else name for name in file_names),
        *format_import_arguments(option_values),
    ]
    for model_fit in fit_set.model_fits:
        arguments += ["--model", model_fit.behavior_model.id]
    fit_options = fit_set.options
    for flag, texts_by_key in (
        ("--set", format_option_values(fit_options.fixed)),
        ("--bounds", format_option_values(fit_options.bounds)),
        ("--prior", fit_options.priors),
    ):
        arguments += _format_arguments(
            flag, [f"{key}={text}" for key, text in texts_by_key.items()]
        )
    return join_arguments([*arguments, *(["--hierarchical"] if fit_options.hierarchical else [])])
