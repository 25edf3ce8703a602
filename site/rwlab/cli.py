"""The entry point of the `rwlab` command, and the subcommands `serve` and `build`.

The analysis subcommands are in `rwcore.cli`. Each subcommand imports its dependencies when it runs,
so that `rwlab run` starts quickly.
"""

import argparse
from collections.abc import Callable, Sequence
from pathlib import Path

from rwcore import __version__
from rwcore.cli.console import guard_standard_streams, print_stdout
from rwcore.cli.errors import EXIT_FAILURE, run_command
from rwcore.cli.fit import add_fit_command
from rwcore.cli.options import SubcommandParser
from rwcore.cli.recover import add_recover_command
from rwcore.cli.simulate import add_phenomena_command, add_simulation_commands
from rwcore.cli.sweep import add_hypothesis_commands

_MAX_PORT = 65535


def _build_site(options: argparse.Namespace) -> int:
    """Write the static site and the offline file to `options.out`."""
    from rwlab.build import OFFLINE_FILE, build_site

    build_site(options.out)
    print_stdout(f"Built {options.out / 'index.html'} and {options.out / OFFLINE_FILE}")
    return 0


def _serve_site(options: argparse.Namespace) -> int:
    """Serve the site on the loopback interface until interrupted."""
    from rwlab.build import load_or_build_site
    from rwlab.server import create_server

    with create_server(load_or_build_site(), options.port) as server:
        print_stdout(f"Serving at http://127.0.0.1:{server.server_port}/ (Ctrl+C stops it)")
        server.serve_forever()
    return 0


def _parse_port(text: str) -> int:
    if not text.isdecimal() or int(text) > _MAX_PORT:
        raise argparse.ArgumentTypeError(f"a port is a number from 0 to {_MAX_PORT}")
    return int(text)


def _add_site_commands(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    """Register the subcommands `serve` and `build`."""
    serve_parser = add_parser(
        "serve", help="build the site if needed, and serve it on this machine"
    )
    serve_parser.add_argument("--port", type=_parse_port, help="default: 8000, or any free port")
    serve_parser.set_defaults(action=_serve_site, error_status=EXIT_FAILURE)

    build_parser = add_parser("build", help="write the static site and the offline file")
    build_parser.add_argument(
        "--out", type=Path, default=Path("dist"), metavar="DIR", help="default: dist"
    )
    build_parser.set_defaults(action=_build_site, error_status=EXIT_FAILURE)


def _create_parser() -> argparse.ArgumentParser:
    """Return the argument parser, with the subcommands in the order that `--help` lists them."""
    parser = argparse.ArgumentParser(prog="rwlab", description="The Rescorla-Wagner Lab.")
    parser.add_argument("--version", action="version", version=__version__)
    add_parser = parser.add_subparsers(
        required=True, metavar="COMMAND", parser_class=SubcommandParser
    ).add_parser
    _add_site_commands(add_parser)
    add_simulation_commands(add_parser)
    add_hypothesis_commands(add_parser)
    add_fit_command(add_parser)
    add_recover_command(add_parser)
    add_phenomena_command(add_parser)
    return parser


@guard_standard_streams()
def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command in `arguments` (default: `sys.argv[1:]`), and return its exit status."""
    return run_command(_create_parser().parse_args(arguments))
