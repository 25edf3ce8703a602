"""Renders a fit's results incrementally, cheapest first."""

from dataclasses import replace

import numpy as np

from rwcore.common.job import Job
from rwcore.fitting.diagnostics import compute_fit_flags
from rwcore.fitting.estimation import ModelFit, ModelFitSet
from rwcore.fitting.output import likelihood_surface, participant_plots, plots, predictive_plots
from rwcore.fitting.output.effect_tables import has_effects, has_visits
from rwcore.fitting.output.group_tables import find_condition_pairs
from rwcore.fitting.reading_checks.chance_level import describe_chance_level_fit
from rwcore.fitting.recovery.parametric_bootstrap import run_parametric_bootstrap
from rwcore.fitting.recovery.results import RecoveryResult
from rwcore.reporting.fit_command import build_fit_command
from rwcore.reporting.fit_methods import FitMethods, build_fit_methods
from rwlab.ui.components.markup import join_markup, render_options, render_tag
from rwlab.ui.components.recovery_summary import build_recovery_charts, render_recovery_summary
from rwlab.ui.framework.dom_patch import Chart, DomPatch, RenderStream, YieldPoint
from rwlab.ui.pages.fit import group_view, result_tables
from rwlab.ui.pages.fit.chart_stream import render_chart
from rwlab.ui.pages.fit.comparison_view import render_comparison
from rwlab.ui.pages.fit.fit_cache import LoadedDataset
from rwlab.ui.pages.fit.stale_results import mark_slow_results
from rwlab.ui.pages.fit.state import UPLOADED_DATA, FitPageState

_RECOVERY_SEED = 1


def build_methods(
    state: FitPageState, loaded_dataset: LoadedDataset, fits: ModelFitSet
) -> Job[FitMethods]:
    """Return the methods text and the command. The text says so if the data are simulated."""
    command = build_fit_command(
        [file.name for file in state.files],
        loaded_dataset.import_result,
        loaded_dataset.explicit_roles,
        fits,
    )
    comparison = yield from loaded_dataset.compare_models(fits)
    methods_text = build_fit_methods(loaded_dataset.import_result, comparison, command)
    if state.data == UPLOADED_DATA:
        return methods_text
    return replace(methods_text, paragraph=f"The data were simulated. {methods_text.paragraph}")


def run_recovery(loaded_dataset: LoadedDataset, fits: ModelFitSet) -> Job[RecoveryResult]:
    """Run the parametric bootstrap for `fits`, or reuse the cached result."""
    return loaded_dataset.run_cached(
        "recovery", fits.model_fits, lambda: run_parametric_bootstrap(fits, _RECOVERY_SEED)
    )


def _select_model_fit(
    state: FitPageState, loaded_dataset: LoadedDataset, fits: ModelFitSet
) -> Job[ModelFit]:
    """Return the fit of `state.shown`, or else the best: by BIC until the comparison is cached."""
    ranked_fits = sorted(fits.model_fits, key=lambda model_fit: np.nansum(model_fit.bic))
    if loaded_dataset.has_comparison(fits):
        ranking = (yield from loaded_dataset.compare_models(fits)).ranking
        ranked_fits = [entry.model_fit for entry in ranking if entry.model_fit in fits.model_fits]
    return next(
        (model_fit for model_fit in fits.model_fits if model_fit.behavior_model.id == state.shown),
        ranked_fits[0],
    )


def _render_overview(fits: ModelFitSet, model_fit: ModelFit) -> DomPatch:
    """Render the model selector, and show the sections that apply to `model_fit`."""
    has_multiple_models, has_free_parameters = len(fits.model_fits) > 1, bool(model_fit.estimates)
    patch = DomPatch(
        html={
            "fit-chance-warning": describe_chance_level_fit(fits),
            "shown": render_options(
                {
                    model_fit.behavior_model.id: model_fit.behavior_model.name
                    for model_fit in fits.model_fits
                }
            ),
        },
        values={"shown": model_fit.behavior_model.id},
    )
    patch.set_visibility(
        fit_model_selector=has_multiple_models,
        fit_comparison_section=has_multiple_models,
        fit_estimates_section=has_free_parameters,
        fit_recovery_section=has_free_parameters,
    )
    patch.set_visibility(
        fit_group_section=has_free_parameters and len(model_fit.participant_indices) > 1,
        fit_surface_section=model_fit.objective.parameter_keys,
        fit_effects_section=has_effects(model_fit),
        fit_reliability_section=has_visits(model_fit),
    )
    free_fits = [fit for fit in fits.model_fits if fit.estimates]
    patch.set_visibility(
        fit_group_download=free_fits,
        fit_effects_download=any(map(has_effects, free_fits)),
        fit_reliability_download=any(map(has_visits, free_fits)),
        fit_differences_download=any(map(find_condition_pairs, free_fits)),
    )
    return patch


def _format_caption(
    provenance: str, model_fit: ModelFit, participant_index: int | None = None
) -> str:
    """Return an exported image's caption: `provenance`, the model and any participant."""
    return f"{provenance} {plots.describe_subject(model_fit, participant_index)}".strip()


def _render_participant_charts(
    loaded_dataset: LoadedDataset, model_fit: ModelFit, participant_index: int, provenance: str
) -> RenderStream:
    """Render one participant's prediction curve and likelihood surface."""
    dataset, cache_key = loaded_dataset.import_result.dataset, (model_fit, participant_index)
    participant_label = plots.format_participant(dataset, participant_index)
    caption = _format_caption(provenance, model_fit, participant_index)
    curve_plot = yield from loaded_dataset.run_cached(
        "curve",
        cache_key,
        lambda: participant_plots.build_participant_plot(model_fit, participant_index),
    )
    behavior_plural = f"{loaded_dataset.import_result.dataset.behavior_name}s"
    summary = (
        f"The {behavior_plural} of {participant_label}, and what {model_fit.behavior_model.name} "
        "expected on each trial."
    )
    yield from render_chart("fit-curve", Chart(curve_plot, summary, parameter_caption=caption))
    if model_fit.objective.parameter_keys:
        plot = yield from loaded_dataset.run_cached(
            "map",
            cache_key,
            lambda: likelihood_surface.build_likelihood_surface_plot(model_fit, participant_index),
        )
        summary = (
            f"How likely the {behavior_plural} of {participant_label} are at each setting, as a "
            "share of the best. The wider, the looser the estimate."
        )
        yield from render_chart(
            "fit-likelihood-surface", Chart(plot, summary, parameter_caption=caption)
        )


def _render_all_participants(
    loaded_dataset: LoadedDataset,
    fits: ModelFitSet,
    model_fit: ModelFit,
    participant_index: int,
    provenance: str,
) -> RenderStream:
    """Render the participant table, the flags and the chart of all estimates."""
    intervals = yield from loaded_dataset.compute_intervals(model_fit)
    participant_flags = compute_fit_flags(model_fit, fits.baseline_fit)
    yield YieldPoint.YIELD_TO_BROWSER
    patch = DomPatch(
        html={
            "fit-participant-table": result_tables.render_participant_table(
                model_fit, intervals, participant_flags, participant_index
            ),
            "fit-flags": result_tables.render_flag_list(participant_flags),
            "person": render_options(
                result_tables.build_participant_options(model_fit, participant_index)
            ),
        },
        values={"person": str(participant_index + 1)},
    )
    yield patch
    if model_fit.estimates:
        plot = plots.build_estimates_plot(model_fit, intervals)
        summary = (
            f"Each dot is a person's estimate under {model_fit.behavior_model.name}. "
            "The longer its line, the less their trials pin it down."
        )
        title = "Estimates for simulated people" if provenance else "Everybody's estimates"
        caption = _format_caption(provenance, model_fit)
        yield from render_chart("fit-estimates", Chart(plot, summary, title, caption))


def _render_recovery(
    state: FitPageState, loaded_dataset: LoadedDataset, fits: ModelFitSet, model_fit: ModelFit
) -> RenderStream:
    """Render the recovery results if they were requested and a parameter is free."""
    patch, is_requested = DomPatch(), state.is_recovery_requested and bool(model_fit.estimates)
    if is_requested:
        recovery_result, model_id = (
            (yield from run_recovery(loaded_dataset, fits)),
            model_fit.behavior_model.id,
        )
        patch.html["fit-recovery-summary"] = render_recovery_summary(recovery_result, model_id)
        charts = build_recovery_charts(recovery_result, model_id)
        charts["parameters"] = charts["parameters"]._replace(
            parameter_caption=plots.describe_subject(model_fit)
        )
        patch.charts = {f"fit-{key}-chart": chart for key, chart in charts.items()}
    patch.set_visibility(
        fit_recovery=is_requested,
        fit_confusion_section=is_requested and len(fits.model_fits) > 1,
        recover=not is_requested,
    )
    yield patch


def _render_methods(methods_text: FitMethods) -> DomPatch:
    """Render the methods text, the references and the command."""
    return DomPatch(
        {
            "fit-methods": join_markup(
                render_tag("p", paragraph) for paragraph in methods_text.paragraph.split("\n\n")
            ),
            "fit-references": join_markup(
                render_tag("li", reference) for reference in methods_text.references
            ),
            "fit-command": methods_text.command,
        }
    )


def _render_estimates(
    state: FitPageState,
    loaded_dataset: LoadedDataset,
    fits: ModelFitSet,
    model_fit: ModelFit,
    provenance: str,
) -> RenderStream:
    """Render all participants' estimates under `model_fit`, and the selected one's charts."""
    participant_index = (
        state.person - 1
        if state.person - 1 in model_fit.participant_indices
        else int(model_fit.participant_indices[0])
    )
    yield _render_overview(fits, model_fit)
    if not has_effects(model_fit):  # The summary then needs no group model, so it can come first.
        yield from group_view.render_group_summary(loaded_dataset, model_fit)
    yield from _render_all_participants(
        loaded_dataset, fits, model_fit, participant_index, provenance
    )
    yield from _render_participant_charts(loaded_dataset, model_fit, participant_index, provenance)


def _render_predictive_check(
    loaded_dataset: LoadedDataset, model_fit: ModelFit, caption: str
) -> RenderStream:
    """Render the observed means over the simulated ones."""
    check = yield from loaded_dataset.run_predictive_check(model_fit)
    summary = (
        f"{model_fit.behavior_model.name} acts on the same trials, with each person's estimates. "
        "Where many dots lie outside the bands, the model misses something."
    )
    chart = Chart(predictive_plots.build_predictive_plot(check), summary, parameter_caption=caption)
    yield from render_chart("fit-simulated", chart)


def render_results(
    state: FitPageState,
    loaded_dataset: LoadedDataset,
    fits: ModelFitSet,
    open_details: frozenset[str],
) -> RenderStream:
    """Render the estimates of the selected model, and then each slower result."""
    provenance = "" if state.data == UPLOADED_DATA else "Simulated data."
    first_fit = yield from _select_model_fit(state, loaded_dataset, fits)
    yield mark_slow_results(fits, first_fit)
    if not loaded_dataset.has_comparison(fits):
        yield DomPatch({"fit-headline": "Comparing the models…"})
    yield from _render_estimates(state, loaded_dataset, fits, first_fit, provenance)
    comparison = yield from loaded_dataset.compare_models(fits)
    yield from render_comparison(comparison, provenance)
    model_fit = yield from _select_model_fit(state, loaded_dataset, fits)
    if model_fit is not first_fit:
        yield mark_slow_results(fits, model_fit)
        yield from _render_estimates(state, loaded_dataset, fits, model_fit, provenance)
    if "methods" in open_details:
        yield _render_methods((yield from build_methods(state, loaded_dataset, fits)))
    caption = _format_caption(provenance, model_fit)
    if has_effects(model_fit):
        yield from group_view.render_group_summary(loaded_dataset, model_fit)
    yield from group_view.render_effects(loaded_dataset, model_fit, caption)
    yield from _render_predictive_check(loaded_dataset, model_fit, caption)
    yield from group_view.render_reliability(loaded_dataset, model_fit)
    yield from _render_recovery(state, loaded_dataset, fits, model_fit)
