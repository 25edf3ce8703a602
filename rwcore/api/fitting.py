"""The library's fitting API: `rwcore.fit` and its result, `Fit`."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from rwcore.api.import_keywords import format_answer_note, insert_import_keywords, parse_roles
from rwcore.common.errors import InputError
from rwcore.common.formatting import format_count
from rwcore.common.job import Job, JobSequence, finish, run_jobs
from rwcore.common.parameter import quote_text
from rwcore.common.progress import ProgressOption, run_with_progress
from rwcore.common.tables import ResultSummary, ResultTable, build_plotly_figure
from rwcore.data import ImportResult, Question, Roles
from rwcore.data.cell_parsing import format_cell_value
from rwcore.data.readers.paths import load_tables, resolve_data_paths
from rwcore.fitting.comparison.description import describe_comparison
from rwcore.fitting.comparison.pipeline import compare_models
from rwcore.fitting.comparison.ranking import ModelComparison
from rwcore.fitting.constraints import FitOptions, format_option_values
from rwcore.fitting.estimation import ModelFit, ModelFitSet, fit_dataset, fit_group
from rwcore.fitting.output import (
    comparison_plot,
    comparison_table,
    effect_summary,
    effect_tables,
    group_tables,
    likelihood_surface,
    participant_plots,
    plots,
    predictive_plots,
    tables,
)
from rwcore.fitting.output.predictive_table import build_predictive_table
from rwcore.fitting.output.trial_table import iter_trial_table_chunks
from rwcore.fitting.predictive.check import PredictiveCheck, run_predictive_check
from rwcore.fitting.reading_checks import read_checked_trials
from rwcore.fitting.reading_checks.chance_level import describe_chance_level_fit
from rwcore.models.base import Model
from rwcore.models.selection import to_model_list
from rwcore.plot import draw
from rwcore.reporting.fit_command import build_fit_command
from rwcore.reporting.fit_methods import (
    FitMethods,
    build_fit_methods,
    describe_row_counts,
)

T = TypeVar("T")
NO_EFFECTS_MESSAGE = (
    "There are no effects. They need a free parameter, and a between, within or covariate column, "
    "or conditions of three people or more."
)
_PLOT_KINDS = ("estimates", "comparison", "effects", "simulated", "curve", "map")


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """The result of `rwcore.fit`. It prints as the model comparison, with notes on the data.

    The tables are `estimates`, `comparison`, `group`, `effects`, `reliability`, `differences`,
    `predictive` and `trials`. Each is computed on first use, and has `rows()`, `to_csv()` and
    `to_pandas()`. The same methods of a `Fit` give `estimates`.
    `plot()` draws a figure, and `methods()` writes a methods section.

    Attributes:
        import_result: The dataset, with the roles and notes from reading it.
        fit_set: The fit of each model, as arrays.
        command: The `rwlab fit` command that repeats the fit, or "" if there is none.
        include_intervals: Whether tables and plots have 95% profile likelihood intervals.
        progress: How to report progress while a table is first computed. See `rwcore.fit`.
    """

    import_result: ImportResult
    fit_set: ModelFitSet
    command: str = ""
    include_intervals: bool = True
    progress: ProgressOption = None

    def _run_group_job(self, job: Job[T]) -> T:
        """Run `job`, which may fit group models, with progress, and return its result."""
        return run_with_progress(job, self.progress, "Fitting the group")

    @cached_property
    def _intervals(self) -> Sequence[tables.ParameterIntervals]:
        """Each model's confidence intervals, computed on first use."""
        if not self.include_intervals:
            return [{} for _ in self.fit_set.model_fits]
        job = run_jobs(model_fit.compute_intervals() for model_fit in self.fit_set.model_fits)
        return tuple(run_with_progress(job, self.progress, "Finding intervals"))

    @cached_property
    def estimates(self) -> ResultTable:
        """A row per model and participant.

        Its columns include `trials` (the number scored), `nll`, `aic`, `bic`, `flags`,
        `chance_nll`, `chance_bic`, and each parameter with its interval, `KEY_low` and `KEY_high`.
        """
        return finish(tables.build_estimates_table(self.fit_set, self._intervals))

    @cached_property
    def _model_comparison(self) -> ModelComparison:
        """The comparison of the models, with any controls, computed on first use."""
        return run_with_progress(compare_models(self.fit_set), self.progress, "Comparing models")

    @property
    def comparison(self) -> ResultTable:
        """A row per model, best first, with a baseline and any control models.

        It has the summed criteria, `above_best` by the ranking criterion, and the random-effects
        `wins`, `frequency` and `protected_exceedance`.
        """
        return comparison_table.build_ranking_table(self._model_comparison)

    @property
    def verdict(self) -> str:
        """Sentences on which model is best, by what margin, and the result of any controls."""
        return str(describe_comparison(self._model_comparison))

    @property
    def group(self) -> ResultTable:
        """A row per parameter and condition, with the mean, SD and quartiles of the estimates.

        With conditions, or in a hierarchical fit, it adds the group model's center and ± 1 SD.
        """
        model_fits = self.fit_set.model_fits
        self._run_group_job(run_jobs(map(fit_group, filter(effect_tables.has_effects, model_fits))))
        return group_tables.build_group_table(*model_fits)

    @cached_property
    def effects(self) -> ResultTable:
        """A row per model, parameter and term, such as a group, visit, interaction or covariate.

        It has the `estimate` on the logit scale of the bounds, its 95% interval from `low` to
        `high`, `p`, and `p_holm`, which allows for all of the model's tests. It has no rows
        without `between`, `within`, `covariate` or `condition`.
        """
        return self._run_group_job(effect_tables.build_effects_table(*self.fit_set.model_fits))

    @cached_property
    def reliability(self) -> ResultTable:
        """A row per model and parameter, with its `correlation` between the levels of `within`."""
        return self._run_group_job(effect_tables.build_reliability_table(*self.fit_set.model_fits))

    def describe_effects(self, model: str | None = None) -> list[str]:
        """Return sentences on the `effects` of the id `model` (or the first), and any warnings."""
        model_fit = self.fit_set.model_fits[self._find_model_index(model)]
        return self._run_group_job(effect_summary.describe_effects(model_fit))

    def describe_reliability(self, model: str | None = None) -> list[str]:
        """Return a sentence for each `reliability` row of the id `model`, or of the first."""
        model_fit = self.fit_set.model_fits[self._find_model_index(model)]
        return self._run_group_job(effect_summary.describe_reliability(model_fit))

    @property
    def differences(self) -> ResultTable:
        """A row per parameter and pair of conditions, for up to four conditions.

        It has the difference of the group model's centers, with its 95% interval. The difference
        is `paired` if participants are in both conditions.
        """
        return self._run_group_job(group_tables.build_differences_table(*self.fit_set.model_fits))

    @cached_property
    def _predictive_checks(self) -> Sequence[PredictiveCheck]:
        """Each model's predictive check, computed on first use."""
        job = run_jobs(
            run_predictive_check(model_fit, self.fit_set.dataset.conditions)
            for model_fit in self.fit_set.model_fits
        )
        return run_with_progress(job, self.progress, "Simulating")

    @property
    def predictive(self) -> ResultTable:
        """A row per model, measure, group, trial type and bin of presentations.

        It has the `observed` mean, and the mean `simulated` from the estimates, with its 95% band
        from `low` to `high`.
        """
        return build_predictive_table(*self._predictive_checks)

    @cached_property
    def trials(self) -> ResultTable:
        """A row per model and trial, including missed trials, from the state before the outcome.

        Its columns include `prediction`, `prediction_error`, `choice_probability` or
        `fitted_response`, and the value of each option or cue shown.
        """
        chunks = [
            chunk
            for chunk in iter_trial_table_chunks(self.import_result, self.fit_set)
            if isinstance(chunk, dict)
        ]
        rows = [row for chunk in chunks for row in zip(*chunk.values(), strict=True)]
        return ResultTable(list(chunks[0]), rows)

    @property
    def notes(self) -> tuple[str, ...]:
        """Notes on how the data was read, ending with the number of rows that were scored.

        If most participants fit no better than chance, the first note says so.
        """
        warning = describe_chance_level_fit(self.fit_set)
        return (warning, *self._import_notes) if warning else self._import_notes

    @property
    def _import_notes(self) -> tuple[str, ...]:
        """The notes of `import_result`, followed by its row counts."""
        return (*self.import_result.notes, describe_row_counts(self.import_result))

    def rows(self) -> Iterator[dict[str, object]]:
        """Yield each row of `estimates` as a dict keyed by column name."""
        return self.estimates.rows()

    def to_csv(self) -> str:
        """Return `estimates` as CSV text."""
        return self.estimates.to_csv()

    def to_pandas(self) -> Any:
        """Return `estimates` as a `pandas.DataFrame`."""
        return self.estimates.to_pandas()

    def methods(self) -> FitMethods:
        """Return the methods `paragraph`, its `references`, and the fit's `command`."""
        return build_fit_methods(
            self.import_result,
            self._model_comparison,
            self.command,
            include_intervals=self.include_intervals,
        )

    def _find_model_index(self, model: str | None) -> int:
        """Return the index in `fit_set.model_fits` of the id `model`, or 0 for None."""
        model_ids = [model_fit.behavior_model.id for model_fit in self.fit_set.model_fits]
        if model is not None and model not in model_ids:
            raise InputError(
                f"{quote_text(model)} was not fitted. The models are {', '.join(model_ids)}."
            )
        return model_ids.index(model) if model else 0

    def _find_participant_index(
        self, model_fit: ModelFit, participant: object, condition: object
    ) -> int:
        """Return the index of the first fitted participant that matches. None matches any."""
        dataset = self.import_result.dataset
        for index in model_fit.participant_indices.tolist():
            criteria = (
                (participant, dataset.participants[index]),
                (condition, dataset.conditions[index]),
            )
            if all(
                requested is None or format_cell_value(requested) == text
                for requested, text in criteria
            ):
                return int(index)
        participant_text = (
            "" if participant is None else f" {quote_text(format_cell_value(participant))}"
        )
        condition_text = (
            "" if condition is None else f" in {quote_text(format_cell_value(condition))}"
        )
        raise InputError(f"No participant{participant_text} was fitted{condition_text}.")

    def plot(
        self,
        kind: str = "estimates",
        *,
        model: str | None = None,
        participant: object = None,
        condition: object = None,
    ) -> Any:
        """Draw the fit as a `plotly.graph_objects.Figure`.

        Args:
            kind: For all participants, "estimates", "comparison" (of the models), "effects" or
                "simulated" (the predictive check). For one participant, "curve" (behavior and
                model by trial) or "map" (the likelihood surface).
            model: The id of a fitted model. The default is the first.
            participant: The participant id for "curve" and "map". The default is the first.
            condition: Selects among that participant's conditions. The default is the first.

        Raises:
            InputError: `kind` is unknown, the model or participant was not fitted, or the fit
                has no "effects", or searched for no parameter to "map".
        """
        model_index = self._find_model_index(model)
        model_fit = self.fit_set.model_fits[model_index]
        participant_index = None
        match kind:
            case "estimates":
                plot = plots.build_estimates_plot(model_fit, self._intervals[model_index])
            case "comparison":
                return build_plotly_figure(
                    draw(comparison_plot.build_comparison_plot(self._model_comparison))
                )
            case "effects" if not effect_tables.has_effects(model_fit):
                raise InputError(NO_EFFECTS_MESSAGE)
            case "effects":
                plot = self._run_group_job(effect_summary.build_effects_plot(model_fit))
            case "simulated":
                plot = predictive_plots.build_predictive_plot(self._predictive_checks[model_index])
            case "map" if not model_fit.objective.parameter_keys:
                raise InputError("There is no map, as no parameter was searched for.")
            case "curve" | "map":
                build_plot = (
                    participant_plots.build_participant_plot
                    if kind == "curve"
                    else likelihood_surface.build_likelihood_surface_plot
                )
                participant_index = self._find_participant_index(model_fit, participant, condition)
                plot = finish(build_plot(model_fit, participant_index))
            case _:
                raise InputError(
                    f"There is no plot {quote_text(kind)}. Ask for {', '.join(_PLOT_KINDS)}."
                )
        title = plots.describe_subject(model_fit, participant_index)
        return build_plotly_figure(draw(plot._replace(title=title)))

    def _build_summary(self) -> ResultSummary:
        """Return the title, table and notes that the text and HTML representations show."""
        participant_text = format_count(
            len(set(self.import_result.dataset.participants)), "participant"
        )
        condition_text = (
            ", in each condition" if group_tables.is_within_participants(self.fit_set) else ""
        )
        title = f"Fitted to {participant_text}{condition_text}. {self.verdict}\nModels, best first:"
        if warning := describe_chance_level_fit(self.fit_set):
            title = f"{warning}\n{title}"
        return ResultSummary(title, self.comparison, self._import_notes)

    def __repr__(self) -> str:
        return self._build_summary().to_text()

    def _repr_html_(self) -> str:
        return self._build_summary().to_html()


def import_and_fit(
    data: object, roles: Roles, models: Sequence[str | Model], fit_options: FitOptions
) -> Job[tuple[ImportResult, ModelFitSet, str]]:
    """Read `data`, and fit `models` to it.

    Returns:
        The import result, the fits, and the command that repeats them. The command is "" for a
        table in memory or a custom model.
    """
    stages = JobSequence([1, 1, 18])
    raw_tables = yield from stages.run_next(load_tables(data))
    import_result = yield from stages.run_next(read_checked_trials(raw_tables, roles))
    fit_set = yield from stages.run_next(fit_dataset(import_result.dataset, models, fit_options))
    file_names = [path.as_posix() for path in resolve_data_paths(data)]
    is_repeatable = file_names and all(isinstance(model, str) for model in models)
    command = build_fit_command(file_names, import_result, roles, fit_set) if is_repeatable else ""
    return import_result, fit_set, command


def fit(
    data: object,
    model: str | Model | Sequence[str | Model] | None = None,
    *,
    params: Mapping[str, object] | None = None,
    bounds: Mapping[str, object] | None = None,
    priors: Mapping[str, object] | None = None,
    hierarchical: bool = False,
    intervals: bool = True,
    progress: ProgressOption = None,
    **roles: object,
) -> Fit:
    """Fit one or more models to each participant's trials.

    The data has a header and one row per trial, of either choices between options or responses
    (such as ratings) to cues. The role of each column is inferred from its name, unless a keyword
    below names the column. By default, estimates are by maximum likelihood.

    Args:
        data: A CSV, TSV or .xlsx path, a directory, a glob pattern, or a list of these. Or a table
            in memory: a data frame, a dict of columns, a list of dicts, or a header row followed
            by data rows.
        model: A model id, a `Model`, or a list of them to compare. The default is
            "rescorla-wagner".
            For choices: "rescorla-wagner", "two-rates", "forgetting", "associability", "kalman",
            "choice-kernel", "rescorla-wagner-kernel", "win-stay-lose-shift" and "bias".
            For responses: "two-rates", "associability" and the ids in `rwcore.MODELS`. With a
            suffix, as in "associability:attention", responses follow the model's attention.
            An id may add components, as in "two-rates+kernel+lapse": "+kernel", "+lapse", "+bias",
            "+pavlovian", "+forgone" and "+fictive" for choices, and "+drift" for responses.
        params: Fixes parameters, as in {"start": 0}. Here and in `bounds` and `priors`, a key
            applies to every model that has it, and "two-rates.start" applies to one model.
        bounds: Frees parameters within bounds, as in {"rate": (0, 0.5)}.
        priors: Frees parameters and fits by maximum a posteriori, as in {"rate": "beta(2,2)"}. A
            prior is uniform(a,b), normal(mean,sd), beta(a,b), gamma(shape,scale) or
            exponential(mean), and may be shifted, as in "1+exponential(1)".
        hierarchical: Estimates the priors from the group, which needs at least five participants.
        intervals: False skips the 95% profile likelihood intervals. They take about as long as the
            fit, and are computed when a table or plot first needs them.
        progress: A function to call with the fraction completed, or False for no output. By
            default, a fit that takes over a second reports its progress on standard error.
        **roles: The keywords in the next section. None means infer, or raise `Question`.

    Keywords for the data ("" or [] means that there is no such column):
        {import_keywords}

    Returns:
        A `Fit`, with the estimates, comparison, effects, checks, plots and methods text.

    Raises:
        Question: The data is ambiguous. The exception's notes list the keywords that resolve it.
        InputError: The data, a model id or a parameter constraint is invalid.
        TypeError: A keyword is unknown, or `where` is not a mapping.

    Example:
        >>> rating = [0, 50, 75, 37.5, 68.75, 34.375]
        >>> table = {"cues": ["A"] * 6, "outcome": [1, 1, 0, 1, 0, 1], "rating": rating}
        >>> (row,) = fit(table).rows()
        >>> round(row["rate"], 3), round(row["slope"])
        (0.5, 100)
    """
    data = list(data) if isinstance(data, Iterator) else data  # For example, from Path.glob.
    models = to_model_list(model)
    fit_options = FitOptions(
        dict(params or {}),
        dict(bounds or {}),
        format_option_values(priors),
        hierarchical,
    )
    try:
        results = run_with_progress(
            import_and_fit(data, parse_roles(roles), models, fit_options), progress, "Fitting"
        )
    except Question as question:
        for answer in question.answers:
            question.add_note(format_answer_note(answer))
        raise
    return Fit(*results, intervals, progress)


fit.__doc__ = insert_import_keywords(fit.__doc__ or "")
