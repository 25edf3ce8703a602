"""The command `rwlab recover`."""

import argparse
from collections.abc import Callable

from rwcore.cli.console import print_stderr, write_results
from rwcore.cli.options import parse_key_value

_NUMERIC_OPTIONS = {
    "agents": ("N", "that each model simulates; default: 100"),
    "trials": ("N", "for each agent, or several as in 50,100,200; default: 100"),
    "rewards": ("P,P", "each option's chance of paying 1; default: 0.2,0.8"),
    "reverse_every": ("N", "the options swap their odds after every N trials"),
    "drift": ("SD", "the odds wander by this much on each trial"),
    "seed": ("N", "default: 1"),
}
_LIST_OPTION_NAMES = "trials", "rewards"
_KEY_VALUE_OPTIONS = {
    "draw": ("--draw", "KEY=DIST", "how true values vary, as in rate=beta(2,2)"),
    "params": ("--set", "KEY=VALUE", "fix a parameter, in the agents and in the fits"),
    "bounds": ("--bounds", "KEY=LOW:HIGH", "fit a parameter within these"),
    "priors": ("--prior", "KEY=DIST", "fit by maximum a posteriori"),
}


def _run_recover_command(options: argparse.Namespace) -> int:
    """Run a recovery, print its summary and its CSV table, and return the exit status."""
    from rwcore.api.recovery import recover

    keywords = {name: value for name, value in vars(options).items() if name != "action"}
    keywords.update((name, dict(keywords.get(name, ()))) for name in _KEY_VALUE_OPTIONS)
    keywords.update(
        (name, " ".join(keywords[name])) for name in _LIST_OPTION_NAMES if name in keywords
    )
    recovery = recover(**keywords)
    print_stderr(repr(recovery))
    write_results(recovery.iter_csv_chunks())
    return 0


def add_recover_command(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    """Register the subcommand `recover`."""
    parser = add_parser(
        "recover",
        help="simulate agents, fit them, and print true and fitted values as CSV",
        argument_default=argparse.SUPPRESS,  # Omitted options take the defaults of `recover`.
    )
    parser.set_defaults(action=_run_recover_command)
    parser.add_argument(
        "--model", action="extend", nargs="+", metavar="ID",
        help="such as two-rates+kernel; default: rescorla-wagner; with several, each is fitted to "
        "the agents of all",
    )  # fmt: skip
    for name, (metavar, help_text) in _NUMERIC_OPTIONS.items():
        option = f"--{name.replace('_', '-')}"
        nargs = "+" if name in _LIST_OPTION_NAMES else None
        parser.add_argument(option, nargs=nargs, metavar=metavar, help=help_text)
    for name, (option, metavar, help_text) in _KEY_VALUE_OPTIONS.items():
        parser.add_argument(
            option,
            dest=name,
            action="extend",
            nargs="+",
            type=parse_key_value,
            metavar=metavar,
            help=help_text,
        )
    parser.add_argument("--hierarchical", action="store_true", help="learn priors from the agents")
