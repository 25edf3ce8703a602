"""Command-line arguments and argument parsers that several commands share."""

import argparse
from collections.abc import Callable
from typing import Any

from rwcore.common.parameter import quote_text


class SubcommandParser(argparse.ArgumentParser):
    """A parser that can add arguments when it is used, so other subcommands skip their imports."""

    def __init__(
        self,
        add_deferred_arguments: Callable[[argparse.ArgumentParser], None] | None = None,
        **keywords: Any,
    ) -> None:
        super().__init__(**keywords)
        self._add_deferred_arguments = add_deferred_arguments

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        if self._add_deferred_arguments:
            self._add_deferred_arguments(self)
            self._add_deferred_arguments = None
        return super().parse_known_args(args, namespace)


def parse_key_value(text: str) -> tuple[str, str]:
    """Split a KEY=VALUE argument at its first "="."""
    key, separator, value = text.partition("=")
    if not key or not separator:
        raise argparse.ArgumentTypeError(f"{quote_text(text)} needs a name, an = and a value")
    return key, value


def _parse_model_id(name: str) -> str:
    """Return the id of the model that `name` refers to, or raise ArgumentTypeError."""
    from rwcore.design.errors import START_LOCATION, DesignError
    from rwcore.design.parser.settings import find_model

    try:
        return find_model(name, START_LOCATION).id
    except DesignError as error:
        raise argparse.ArgumentTypeError(error.message) from None


def add_design_options(parser: argparse.ArgumentParser) -> None:
    """Add the design file argument and `--model` to `parser`."""
    parser.add_argument("file", metavar="FILE", help="a .rw file, or - for standard input")
    parser.add_argument(
        "--model",
        action="append",
        type=_parse_model_id,
        metavar="NAME",
        help="use this model, not those that FILE names; repeat to compare",
    )
