"""Renders the model comparison: its verdict, its table and its chart."""

from rwcore.fitting.comparison.description import describe_comparison
from rwcore.fitting.comparison.ranking import ModelComparison
from rwcore.fitting.output.comparison_plot import (
    build_comparison_plot,
    format_criterion_heading,
    format_model_label,
)
from rwlab.ui.components.markup import (
    Markup,
    format_display_number,
    render_table,
    render_tag,
)
from rwlab.ui.framework.dom_patch import Chart, DomPatch, RenderStream
from rwlab.ui.pages.fit.chart_stream import render_chart


def _render_ranking_table(comparison: ModelComparison) -> Markup:
    """Render a row for each model, with random effects if there are several people and models."""
    has_random_effects = comparison.participant_count > 1 and len(comparison.fit_set.model_fits) > 1
    header = [
        "Model",
        format_criterion_heading(comparison),
        "Above the best",
        "People it fits best",
    ]
    caption = "BIC is misfit plus a charge for each parameter, so lower is better."
    if has_random_effects:
        header += ["Frequency", "Protected exceedance"]
        caption += " Exceedance is the chance that a model is the most frequent."
    rows = (
        [
            format_model_label(entry),
            format_display_number(entry.score, 1),
            format_display_number(entry.above_best, 1),
            f"{entry.wins:,}",
            format_display_number(entry.frequency, 2),
            format_display_number(entry.protected_exceedance, 2),
        ][: len(header)]
        for entry in comparison.ranking
    )
    return render_table(caption, header, rows)


def render_comparison(comparison: ModelComparison, provenance: str) -> RenderStream:
    """Render `comparison`. `provenance` is the caption of the chart's exported image."""
    headline, details = describe_comparison(comparison)
    yield DomPatch(
        {
            "fit-headline": render_tag("b", headline),
            "fit-comparison-details": details,
            "fit-comparison": _render_ranking_table(comparison),
        }
    )
    if len(comparison.fit_set.model_fits) > 1:
        summary = "How far each model is behind the best."
        chart = Chart(build_comparison_plot(comparison), summary, parameter_caption=provenance)
        yield from render_chart("fit-models-chart", chart)
