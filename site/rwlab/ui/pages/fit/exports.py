"""The fit page's exports: CSV downloads, and text for the clipboard."""

from collections.abc import Callable
from functools import partial

from rwcore.common.job import Job, run_jobs
from rwcore.common.spreadsheet import format_csv
from rwcore.common.tables import ResultTable
from rwcore.fitting.estimation import ModelFitSet
from rwcore.fitting.output import tables
from rwcore.fitting.output.comparison_table import build_ranking_table
from rwcore.fitting.output.effect_tables import (
    build_effects_table,
    build_reliability_table,
    has_effects,
)
from rwcore.fitting.output.group_tables import build_differences_table, build_group_table
from rwcore.fitting.output.predictive_table import build_predictive_table
from rwcore.fitting.output.trial_table import iter_trial_csv_chunks
from rwlab.ui.components.recovery_summary import export_recovery_csv
from rwlab.ui.framework.dom_patch import (
    DomPatch,
    RenderStream,
    interleave_progress,
    stream_download,
)
from rwlab.ui.pages.fit import results_view
from rwlab.ui.pages.fit.examples import EXAMPLES
from rwlab.ui.pages.fit.fit_cache import LoadedDataset, load_and_fit
from rwlab.ui.pages.fit.state import UPLOADED_DATA, FitPageState

_CSV_CHUNK_SIZE = 500


def _format_file_name(state: FitPageState, table_name: str) -> str:
    """Return the download's file name, whose prefix marks simulated data."""
    return f"{'fit' if state.data == UPLOADED_DATA else 'simulated'}-{table_name}.csv"


def _export_estimates(state: FitPageState) -> RenderStream:
    """Download every model's estimates, with their intervals."""
    loaded_dataset, fits = yield from load_and_fit(state)
    intervals = []
    for model_fit in fits.model_fits:
        intervals.append((yield from loaded_dataset.compute_intervals(model_fit)))
    table = yield from tables.build_estimates_table(fits, intervals)
    rows = [table.column_names, *table.row_values]
    chunk_starts = range(0, len(rows), _CSV_CHUNK_SIZE)
    chunks = (format_csv(rows[start : start + _CSV_CHUNK_SIZE]) for start in chunk_starts)
    yield from stream_download(
        _format_file_name(state, "estimates"), interleave_progress(chunks, len(chunk_starts))
    )


def _export_trials(state: FitPageState) -> RenderStream:
    """Download the trial-by-trial predictions."""
    loaded_dataset, fits = yield from load_and_fit(state)
    yield from stream_download(
        _format_file_name(state, "trials"),
        iter_trial_csv_chunks(loaded_dataset.import_result, fits),
    )


def _build_comparison_table(loaded_dataset: LoadedDataset, fits: ModelFitSet) -> Job[ResultTable]:
    return build_ranking_table((yield from loaded_dataset.compare_models(fits)))


def _build_group_table(loaded_dataset: LoadedDataset, fits: ModelFitSet) -> Job[ResultTable]:
    yield from run_jobs(map(loaded_dataset.fit_group, filter(has_effects, fits.model_fits)))
    return build_group_table(*fits.model_fits)


def _build_predictive_table(loaded_dataset: LoadedDataset, fits: ModelFitSet) -> Job[ResultTable]:
    checks = yield from run_jobs(map(loaded_dataset.run_predictive_check, fits.model_fits))
    return build_predictive_table(*checks)


_TABLE_BUILDERS: dict[str, Callable[[LoadedDataset, ModelFitSet], Job[ResultTable]]] = {
    "comparison": _build_comparison_table,
    "group": _build_group_table,
    "effects": lambda _, fits: build_effects_table(*fits.model_fits),
    "reliability": lambda _, fits: build_reliability_table(*fits.model_fits),
    "differences": lambda _, fits: build_differences_table(*fits.model_fits),
    "predictive": _build_predictive_table,
}
"""By the name that `rwlab fit --table` takes."""


def _export_table(table_name: str, state: FitPageState) -> RenderStream:
    """Download the table `table_name` of `_TABLE_BUILDERS`, for every selected model."""
    table = yield from _TABLE_BUILDERS[table_name](*(yield from load_and_fit(state)))
    yield from stream_download(_format_file_name(state, table_name), [table.to_csv()])


def _export_recovery(state: FitPageState) -> RenderStream:
    """Download the parametric bootstrap's fits."""
    loaded_dataset, fits = yield from load_and_fit(state)
    yield from export_recovery_csv((yield from results_view.run_recovery(loaded_dataset, fits)))


def _export_example(state: FitPageState) -> RenderStream:
    """Download the selected example dataset."""
    yield from stream_download(
        EXAMPLES[state.data].file_name, [EXAMPLES[state.data].generate_csv()]
    )


def _copy_methods(state: FitPageState, *, is_command: bool) -> RenderStream:
    """Copy the `rwlab fit` command if `is_command`, or else the methods text and references."""
    loaded_dataset, fits = yield from load_and_fit(state)
    methods = yield from results_view.build_methods(state, loaded_dataset, fits)
    yield DomPatch(
        commands={
            "copy": methods.command
            if is_command
            else "\n\n".join([methods.paragraph, *methods.references])
        }
    )


EXPORTS: dict[str, Callable[[FitPageState], RenderStream]] = {
    "csv": _export_estimates,
    "trials-csv": _export_trials,
    **{f"{name}-csv": partial(_export_table, name) for name in _TABLE_BUILDERS},
    "recovery-csv": _export_recovery,
    "example-csv": _export_example,
    "copy-methods": partial(_copy_methods, is_command=False),
    "copy-command": partial(_copy_methods, is_command=True),
}
