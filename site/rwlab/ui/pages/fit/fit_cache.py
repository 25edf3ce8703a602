"""Imports and fits the page's data, caching each stage so that an edit reruns the minimum."""

from collections import defaultdict
from collections.abc import Callable, Generator, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeAlias, TypeVar

from rwcore.common.errors import InputError
from rwcore.common.formatting import join_names, join_quoted
from rwcore.common.job import Job, JobSequence, scale_progress
from rwcore.common.parameter import quote_text
from rwcore.data import DataError, ImportResult, Roles, infer_roles
from rwcore.data.options.roles import IMPORT_OPTIONS
from rwcore.data.steps.table_layout import build_import_state
from rwcore.data.summary import DatasetSummary, summarize_dataset
from rwcore.fitting.comparison.pipeline import compare_models
from rwcore.fitting.comparison.ranking import ModelComparison
from rwcore.fitting.constraints import FitOptions
from rwcore.fitting.estimation import (
    ModelFit,
    ModelFitSet,
    PreparedDataset,
    fit_group,
    fit_model,
    fit_prepared_dataset,
    prepare_dataset,
)
from rwcore.fitting.group.behavior_fit import BehaviorGroupFit
from rwcore.fitting.output.tables import ParameterIntervals
from rwcore.fitting.predictive.check import PredictiveCheck, run_predictive_check
from rwcore.fitting.reading_checks import read_checked_trials
from rwcore.likelihood.batching import PackedTrials
from rwcore.likelihood.behavior_models import DEFAULT_MODEL_ID, BehaviorModel
from rwcore.tasks.registry import create_task
from rwlab.ui.framework.dom_patch import DomPatch, YieldPoint
from rwlab.ui.framework.page import JobCache
from rwlab.ui.framework.session_local import SessionLocal
from rwlab.ui.pages.fit.model_builder import resolve_selected_models
from rwlab.ui.pages.fit.overrides import ImportOverrides
from rwlab.ui.pages.fit.state import FitPageState
from rwlab.ui.pages.fit.uploads import list_column_values, list_headings, list_tables, parse_files

_READ_PROGRESS = 0.8
"""The progress of an import once its trials have been read."""

T = TypeVar("T")
RenderJob: TypeAlias = Generator[DomPatch | float | YieldPoint, None, T]
"""A job that may also yield patches, to fetch a lazily loaded module."""


@dataclass(frozen=True, eq=False)
class LoadedDataset:
    """A successfully imported dataset, with a cache of the results computed from it."""

    explicit_roles: Roles
    """The roles and row conditions that the user set, as opposed to the inferred ones."""
    import_result: ImportResult
    summary: DatasetSummary
    prepared_dataset: PreparedDataset
    behavior_models: dict[str, BehaviorModel]
    """The models that apply to this type of data, by ID, without the baseline."""
    _job_caches: dict[str, JobCache[Any]] = field(default_factory=lambda: defaultdict(JobCache))

    def run_cached(self, cache_name: str, key: Hashable, start_job: Callable[[], Job[T]]) -> Job[T]:
        """Run `start_job`, or reuse its result. Each `cache_name` keeps only its latest `key`."""
        return self._job_caches[cache_name].run_cached(key, start_job)

    def get_selected_models(self, state: FitPageState) -> list[BehaviorModel]:
        """Return the selected models that apply to this dataset, or else the default model.

        `state.models` may also name models for the other type of data.
        """
        selected_models, _ = resolve_selected_models(
            state.models, self.behavior_models, self.import_result.dataset
        )
        return selected_models or [self.behavior_models[DEFAULT_MODEL_ID]]

    def build_fit_options(self, state: FitPageState) -> FitOptions:
        """Return the selected models' constraints."""
        keys = {
            key
            for behavior_model in self.get_selected_models(state)
            for key in behavior_model.base_parameters
        }
        is_hierarchical = state.method == "hierarchical"
        fixed, bounds, priors = (
            {key: text for key, text in constraints if key in keys}
            for constraints in (state.fixed, state.bounds, state.priors)
        )
        return FitOptions(fixed, bounds, priors, is_hierarchical)

    def _fit_model_cached(
        self, packed_trials: PackedTrials, behavior_model: BehaviorModel, options: FitOptions
    ) -> Job[ModelFit]:
        """Run `fit_model`, or reuse the last fit of this model if it had the same constraints."""
        cache_key = repr((options.resolve_constraints(behavior_model), options.hierarchical))
        return self.run_cached(
            f"estimates of {behavior_model.id}",
            cache_key,
            lambda: fit_model(packed_trials, behavior_model, options),
        )

    def fit_models(self, state: FitPageState) -> Job[ModelFitSet]:
        """Fit the selected models, reusing each cached fit whose constraints are unchanged."""
        behavior_models, options = self.get_selected_models(state), self.build_fit_options(state)
        options.validate_for_models(behavior_models)
        return fit_prepared_dataset(
            self.prepared_dataset, behavior_models, options, self._fit_model_cached
        )

    def compute_intervals(self, model_fit: ModelFit) -> Job[ParameterIntervals]:
        """Return the confidence intervals of `model_fit`, cached for each model."""
        return self.run_cached(
            f"intervals of {model_fit.behavior_model.id}", model_fit, model_fit.compute_intervals
        )

    def fit_group(self, model_fit: ModelFit) -> Job[BehaviorGroupFit]:
        """Return the group model of `model_fit`. An interrupted fit resumes where it stopped."""
        return self.run_cached(
            f"group model of {model_fit.behavior_model.id}", model_fit, lambda: fit_group(model_fit)
        )

    def has_comparison(self, fits: ModelFitSet) -> bool:
        """Return whether `compare_models` has a cached result for `fits`."""
        return self._job_caches["comparison"].has_result(fits.model_fits)

    def compare_models(self, fits: ModelFitSet) -> Job[ModelComparison]:
        """Return the cached comparison of `fits`, with any control models."""
        return self.run_cached(
            "comparison", fits.model_fits, lambda: compare_models(fits, self._fit_model_cached)
        )

    def run_predictive_check(self, model_fit: ModelFit) -> Job[PredictiveCheck]:
        """Return the predictive check of `model_fit`, cached for each model."""
        return self.run_cached(
            f"predictive check of {model_fit.behavior_model.id}",
            model_fit,
            lambda: run_predictive_check(model_fit, model_fit.dataset.conditions),
        )


class ImportFailure(NamedTuple):
    """Why the files could not be imported, and the column roles inferred from them."""

    error: InputError
    roles: Roles


class IncompleteOverridesError(InputError):
    """An option or a row filter needs values from the user before it can be applied."""

    def __init__(self, message: str, *actions: tuple[str, str, str]) -> None:
        super().__init__(message)
        self.actions = actions
        """The event name, event value and label of each button that resolves the error."""


_DATASET_CACHE = SessionLocal(JobCache[LoadedDataset | ImportFailure])
_GENERATED_HEADINGS_CACHE = SessionLocal(JobCache[list[str]])


def _build_explicit_roles(state: FitPageState) -> Roles:
    """Return the user's roles, with the filters' kept values as `where` conditions."""
    overrides, row_conditions = state.overrides, []
    for column, kept_values, _ in overrides.filters:
        present_values = set(list_column_values(state.files, column))
        row_conditions += [(column, value) for value in kept_values if value in present_values]
    return replace(overrides.roles, where=tuple(row_conditions))


def _import_dataset(state: FitPageState) -> Job[LoadedDataset | ImportFailure]:
    """Import the trials from the parsed files, and prepare them for fitting."""
    files, explicit_roles = state.files, _build_explicit_roles(state)
    stages = JobSequence([_READ_PROGRESS, 1 - _READ_PROGRESS])
    try:
        _check_omitted_values(state.overrides)
        _check_filters(state)
        import_result = yield from stages.run_next(
            read_checked_trials(list_tables(files), explicit_roles)
        )
        yield _READ_PROGRESS
        summary = yield from scale_progress(
            summarize_dataset(import_result.dataset), _READ_PROGRESS, 0
        )
        behavior_models = create_task(import_result.dataset).build_behavior_models()
        _, baseline_model = behavior_models.popitem()
        yield _READ_PROGRESS
        prepared_dataset = yield from stages.run_next(
            prepare_dataset(import_result.dataset, baseline_model)
        )
    except InputError as error:
        return ImportFailure(
            error,
            (yield from scale_progress(infer_roles(list_tables(files), explicit_roles), 1, 0)),
        )
    return LoadedDataset(explicit_roles, import_result, summary, prepared_dataset, behavior_models)


def _check_omitted_values(overrides: ImportOverrides) -> None:
    """Raise `IncompleteOverridesError` if `overrides` lack cell values that a URL omitted."""
    subjects = [quote_text(IMPORT_OPTIONS[name].label) for name in overrides.pending_options] + [
        f"the filter by {quote_text(column)}"
        for column, kept_values, dropped_values in overrides.filters
        if not kept_values and not dropped_values
    ]
    if subjects:
        raise IncompleteOverridesError(
            f"This link needs values for {join_names(subjects)}, as no link holds values from "
            "the data. Ask its sender, and set them below.",
            ("discard-omitted", "", "Fit without them"),
        )


def _check_filters(state: FitPageState) -> None:
    """Raise `IncompleteOverridesError` if a filter has new values or keeps no row."""
    for filter_index, row_filter in enumerate(state.overrides.filters):
        values = list_column_values(state.files, row_filter.column)
        column = quote_text(row_filter.column)
        if new_values := row_filter.find_new_values(values):
            raise IncompleteOverridesError(
                f"New to the filter by {column}: {join_quoted(new_values)}.",
                (f"filter-new-values:{filter_index}", "true", "Keep their rows"),
                (f"filter-new-values:{filter_index}", "false", "Leave them out"),
            )
        if set(row_filter.kept_values).isdisjoint(values):
            raise IncompleteOverridesError(f"No value of {column} is ticked, so no row is kept.")


def _find_generated_headings(state: FitPageState) -> Job[list[str]]:
    """Return the headings that the table options add, or [] if those are in doubt."""
    try:
        import_state = yield from build_import_state(
            list_tables(state.files), state.overrides.roles
        )
    except InputError:
        return []
    file_headings = set(list_headings(state.files))
    return [name for name in import_state.source_sheets.headings if name not in file_headings]


def list_generated_headings(state: FitPageState) -> Job[list[str]]:
    """Return the headings that the import adds, such as "directory", or reuse the cached list."""
    return _GENERATED_HEADINGS_CACHE.get().run_cached(
        get_dataset_key(state), lambda: _find_generated_headings(state)
    )


def get_dataset_key(state: FitPageState) -> Hashable:
    """Return the cache key of the dataset: everything in `state` that the import depends on."""
    return state.files, state.overrides


def load_dataset(state: FitPageState) -> RenderJob[LoadedDataset | ImportFailure]:
    """Parse the files and import their trials, or reuse the session's cached result."""
    files = state.files
    if not files:
        return ImportFailure(InputError("No file is open."), Roles())
    yield from parse_files(files)
    if failed_files := [file for file in files if file.error_message]:
        suffix = (
            f" {len(failed_files) - 1:,} more could not be read." if len(failed_files) > 1 else ""
        )
        return ImportFailure(DataError(failed_files[0].error_message + suffix), Roles())
    return (
        yield from _DATASET_CACHE.get().run_cached(
            get_dataset_key(state), lambda: _import_dataset(state)
        )
    )


def load_and_fit(state: FitPageState) -> RenderJob[tuple[LoadedDataset, ModelFitSet]]:
    """Return the dataset and its fits. Raise `InputError` if the import failed."""
    loaded_dataset = yield from load_dataset(state)
    if isinstance(loaded_dataset, ImportFailure):
        raise InputError(f"There is no fit yet. {loaded_dataset.error}")
    return loaded_dataset, (yield from loaded_dataset.fit_models(state))
