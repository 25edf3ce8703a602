"""The command `rwlab fit`."""

import argparse
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from rwcore.cli.console import print_notes, print_stderr, write_results
from rwcore.cli.errors import CommandError
from rwcore.cli.options import parse_key_value
from rwcore.cli.output_file import OutputFile
from rwcore.cli.trial_table import is_trial_table
from rwcore.common.job import finish
from rwcore.common.progress import run_with_progress

if TYPE_CHECKING:
    from rwcore.api.fitting import Fit

_TABLE_NAMES = (
    "estimates", "comparison", "group", "effects", "reliability", "differences", "predictive",
)  # fmt: skip


def _fit_files(options: argparse.Namespace) -> "Fit":
    """Fit `options.files`. If they are ambiguous, raise CommandError with the possible answers."""
    from rwcore.api.fitting import Fit, import_and_fit
    from rwcore.cli.import_arguments import format_question, parse_import_arguments
    from rwcore.data import Question
    from rwcore.fitting.constraints import FitOptions

    roles = parse_import_arguments(options)
    fit_options = FitOptions(
        dict(options.set), dict(options.bounds), dict(options.prior), options.hierarchical
    )
    try:
        job = import_and_fit(options.files, roles, options.model, fit_options)
        return Fit(
            *run_with_progress(job, label="Fitting"), include_intervals=not options.no_intervals
        )
    except Question as question:
        raise CommandError(format_question(question, roles)) from None


def _describe_dataset(result: "Fit") -> str:
    """Return the one-line summary of the dataset that `result` was fitted to."""
    from rwcore.data.summary import summarize_dataset

    return str(finish(summarize_dataset(result.import_result.dataset)))


def _iter_trial_csv_bytes(result: "Fit") -> Iterator[bytes]:
    """Return the per-trial table of `result`, as chunks of UTF-8 CSV."""
    from rwcore.fitting.output.trial_table import iter_trial_csv_chunks

    chunks = iter_trial_csv_chunks(result.import_result, result.fit_set)
    return (chunk.encode() for chunk in chunks if isinstance(chunk, str))


def _prepare_trials_output(options: argparse.Namespace) -> OutputFile:
    """Return the destination of `--trials-out`, validated before the fit starts."""
    from rwcore.data.readers.paths import resolve_data_paths

    output = OutputFile(
        "--trials-out", options.trials_out, resolve_data_paths(options.files), is_trial_table
    )
    output.validate_destination()
    return output


def _validate_table(result: "Fit", table_name: str) -> None:
    """Raise CommandError if the design of `result` gives the table `table_name` no rows."""
    from rwcore.api.fitting import NO_EFFECTS_MESSAGE

    message = {
        "effects": NO_EFFECTS_MESSAGE,
        "reliability": "There is no reliability. It needs a free parameter, a --within column, "
        "and enough people with two of its levels.",
        "differences": "There are no differences. They need a free parameter, and two to four "
        "conditions of three people or more.",
    }.get(table_name)
    if message and not getattr(result, table_name):
        raise CommandError(message)


def _iter_summary_lines(result: "Fit", table_name: str) -> Iterator[str]:
    """Yield the model comparison, and the sentences and warnings of the table `table_name`."""
    yield from (repr(result.comparison), result.verdict)
    for model_fit in result.fit_set.model_fits:
        model_id, sentences = model_fit.behavior_model.id, []
        if table_name in ("group", "effects", "differences", "reliability"):
            sentences += result.describe_effects(model_id)
        if table_name == "reliability":
            sentences += result.describe_reliability(model_id)
        if sentences:
            yield from (f"Under {model_id}:", *sentences)


def _run_fit_command(options: argparse.Namespace) -> int:
    """Fit the files, print the requested table or the methods, and return the exit status."""
    trials_output = None if options.trials_out is None else _prepare_trials_output(options)
    result = _fit_files(options)
    if not options.methods:
        _validate_table(result, options.table)
    print_notes([*result.notes, _describe_dataset(result)])
    if trials_output:
        trials_output.write_chunks(_iter_trial_csv_bytes(result))
    text = f"{result.methods()}\n" if options.methods else getattr(result, options.table).to_csv()
    write_results([text])
    for line in _iter_summary_lines(result, options.table):  # Last, as it may be the slowest.
        print_stderr(line)
    return 0


def _add_data_options(parser: argparse.ArgumentParser) -> None:
    """Add the import options, whose declarations need NumPy, to `parser`."""
    from rwcore.cli.import_arguments import add_import_arguments

    add_import_arguments(parser)


def add_fit_command(add_parser: Callable[..., argparse.ArgumentParser]) -> None:
    """Register the subcommand `fit`."""
    parser = add_parser(
        "fit",
        help="fit models to each person's trials, and print estimates as CSV",
        add_deferred_arguments=_add_data_options,
    )
    parser.set_defaults(action=_run_fit_command)
    parser.add_argument(
        "files", nargs="+", metavar="FILE", help="CSV, TSV, JSON or .xlsx, or a directory"
    )
    parser.add_argument(
        "--model", action="append", default=[], metavar="ID",
        help="default: rescorla-wagner; repeat to compare",
    )  # fmt: skip
    for option, metavar, help_text in (
        ("--set", "KEY=VALUE", "fix a parameter"),
        ("--bounds", "KEY=LOW:HIGH", "free a parameter within these"),
        ("--prior", "KEY=DIST", "as in rate=beta(2,2), for a maximum a posteriori fit"),
    ):
        parser.add_argument(
            option,
            action="append",
            default=[],
            type=parse_key_value,
            metavar=metavar,
            help=help_text,
        )
    parser.add_argument("--hierarchical", action="store_true", help="learn priors from the group")
    parser.add_argument("--no-intervals", action="store_true", help="leave out the 95%% intervals")
    parser.add_argument(
        "--table", choices=_TABLE_NAMES, default=_TABLE_NAMES[0], help="the one to print"
    )
    parser.add_argument("--methods", action="store_true", help="print a methods paragraph instead")
    # The value stays a string, because `Path` would drop the trailing separator of a directory.
    parser.add_argument(
        "--trials-out", metavar="FILE", help="also write each trial's values and error"
    )
