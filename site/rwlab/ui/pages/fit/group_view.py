"""Renders the group's distribution, and the effects and reliability of its group model."""

from typing import Any

from rwcore.common.parameter import truncate_text
from rwcore.fitting.estimation import ModelFit
from rwcore.fitting.output import effect_summary
from rwcore.fitting.output.effect_summary import iter_group_warnings
from rwcore.fitting.output.effect_tables import has_effects, has_visits
from rwcore.fitting.output.group_tables import build_group_table
from rwlab.ui.components.markup import Markup, join_markup, render_table, render_tag
from rwlab.ui.framework.dom_patch import Chart, DomPatch, RenderStream
from rwlab.ui.pages.fit.chart_stream import render_chart
from rwlab.ui.pages.fit.fit_cache import LoadedDataset
from rwlab.ui.pages.fit.result_tables import MAX_ROWS, format_value


def _format_range(low: float | None, high: float | None) -> str:
    return "–" if low is None else f"{format_value(low)} to {format_value(high)}"


def _render_sentences(sentences: list[str]) -> Markup:
    return join_markup(render_tag("p", sentence) for sentence in sentences)


def _render_group_table(model_fit: ModelFit) -> Markup:
    """Render the group model's distribution if it has one, or else that of the estimates.

    The sentences on effects come from the group model, which the estimates' medians may contradict.
    """
    rows: list[dict[str, Any]] = list(build_group_table(model_fit).rows())[:MAX_ROWS]
    behavior_model = model_fit.behavior_model
    if any("group_centre" in row for row in rows):
        rows = [row for row in rows if row["group_centre"] is not None]
        caption = f"The group model of {behavior_model.name}."
        header = ["Centre", "Two thirds of people", "People"]
        cells = [
            [
                format_value(row["group_centre"]),
                _format_range(row["group_low"], row["group_high"]),
                f"{row['people']:,}",
            ]
            for row in rows
        ]
    else:
        caption, header = (
            f"Estimates under {behavior_model.name}.",
            ["Median", "Middle half", "Mean (SD)"],
        )
        cells = [
            [
                format_value(row["median"]),
                _format_range(row["lower_quartile"], row["upper_quartile"]),
                f"{format_value(row['mean'])} ({format_value(row['sd'])})",
            ]
            for row in rows
        ]
    labels = (
        behavior_model.parameters[row["parameter"]].name
        + (f", {truncate_text(row['condition'])}" if row.get("condition") else "")
        for row in rows
    )
    table = render_table(
        caption,
        ["Parameter", *header],
        ([label, *row_cells] for label, row_cells in zip(labels, cells, strict=True)),
    )
    return render_tag(
        "div",
        table,
        class_="scroll data",
        tabindex="0",
        role="group",
        aria_label="The group's spread",
    )


def render_group_summary(loaded_dataset: LoadedDataset, model_fit: ModelFit) -> RenderStream:
    """Render the group table, with the warnings of a group model that has no effects to list."""
    warnings = []
    if model_fit.individual_fit or has_effects(model_fit):
        group_fit = yield from loaded_dataset.fit_group(model_fit)
        warnings = [] if has_effects(model_fit) else list(iter_group_warnings(group_fit))
    yield DomPatch(
        {"fit-group": join_markup([_render_group_table(model_fit), _render_sentences(warnings)])}
    )


def render_effects(
    loaded_dataset: LoadedDataset, model_fit: ModelFit, caption: str
) -> RenderStream:
    """Render the sentences and the chart of the effects, whose exported image has `caption`."""
    if not has_effects(model_fit):
        return
    yield from loaded_dataset.fit_group(model_fit)
    sentences = yield from loaded_dataset.run_cached(
        "effects", model_fit, lambda: effect_summary.describe_effects(model_fit)
    )
    yield DomPatch({"fit-effects": _render_sentences(sentences)})
    plot = yield from loaded_dataset.run_cached(
        "effects plot", model_fit, lambda: effect_summary.build_effects_plot(model_fit)
    )
    summary = (
        f"Each dot is an effect under {model_fit.behavior_model.name}. "
        "If its bar crosses 0, it could be chance."
    )
    yield from render_chart("fit-effects-chart", Chart(plot, summary, parameter_caption=caption))


def render_reliability(loaded_dataset: LoadedDataset, model_fit: ModelFit) -> RenderStream:
    """Render the sentences on reliability, if participants have several visits."""
    if not has_visits(model_fit):
        return
    sentences = yield from loaded_dataset.run_cached(
        "reliability", model_fit, lambda: effect_summary.describe_reliability(model_fit)
    )
    fallback = ["Too few people have two visits for a reliability."]
    yield DomPatch({"fit-reliability": _render_sentences(sentences or fallback)})
