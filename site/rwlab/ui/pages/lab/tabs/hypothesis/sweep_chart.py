"""A sweep's curve or heatmap, marking the current values and the models' largest disagreement."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rwcore.common.parameter import format_number
from rwcore.hypotheses.contrast import MIN_DIFFERENCE_FRACTION, Verdict
from rwcore.hypotheses.parameter_sweep import SweepPlan, diagnose_sweep_plan
from rwcore.hypotheses.plots import build_contrast_plot
from rwcore.hypotheses.sweep_results import ContrastResult, Disagreement
from rwcore.plot import Axis, Heatmap, Mark, Panel, Plot, Points, Rule
from rwlab.ui.components.markup import (
    format_display_number,
    join_markup,
    render_button,
    render_tag,
    typeset_number,
)
from rwlab.ui.framework.dom_patch import Chart, DomPatch
from rwlab.ui.pages.lab.tabs.hypothesis.sweep_controls import get_current_point

CURRENT_LABEL, DISAGREEMENT_LABEL = "Current setting", "Most disagreement"


class SweepAxisLabel(NamedTuple):
    """A sweep axis's full name and its symbol."""

    name: str
    symbol: str


def _format_value(value: float) -> str:
    return typeset_number(f"{value:.4g}")


def _is_in_range(plan: SweepPlan, point: Sequence[float]) -> bool:
    """Return whether `point`, with one value per axis, is within the swept ranges."""
    pairs = zip(plan.sweep_axes, point, strict=True)
    return all(axis.values[0] <= value <= axis.values[-1] for axis, value in pairs)


def _annotate_heatmap(
    panel: Panel, current_point: Sequence[float] | None, disagreement: Disagreement | None
) -> Panel:
    """Return `panel` with markers at `current_point` and `disagreement`, where given."""
    (heatmap,) = panel.marks
    assert isinstance(heatmap, Heatmap)
    # Rounding to six digits of the color scale makes the message smaller.
    decimals = (
        6 - min(math.ceil(math.log10(heatmap.color_range[1])), 0) if heatmap.color_range else 6
    )
    marks: list[Mark] = [heatmap._replace(z=np.round(list(heatmap.z), decimals))]
    if disagreement:
        x, y = disagreement.setting.values()
        marks.append(
            Points(DISAGREEMENT_LABEL, [x], [y], "pinned", 13, "diamond", is_decorative=True)
        )
    if current_point:
        marks.append(
            Points(
                CURRENT_LABEL, current_point[:1], current_point[1:], "ink", 11, is_decorative=True
            )
        )
    return panel._replace(marks=marks)


def _annotate_plot(plot: Plot, plans: list[SweepPlan], disagreement: Disagreement | None) -> Plot:
    """Return `plot` with each model's current values and `disagreement` marked."""
    points = [get_current_point(plans, plan_index) for plan_index in range(len(plans))]
    visible_points = [point if _is_in_range(plans[0], point) else None for point in points]
    if len(plans[0].sweep_axes) == 2:
        panels = [
            _annotate_heatmap(*panel_and_point, disagreement)
            for panel_and_point in zip(plot.panels, visible_points, strict=True)
        ]
        return plot._replace(panels=panels)
    (panel,) = plot.panels
    marks, rules = list(panel.marks), list(panel.rules)
    if disagreement:
        x, y = [*disagreement.setting.values()] * 2, list(disagreement.contrasts.values())
        marks.append(Points(DISAGREEMENT_LABEL, x, y, "pinned", 11, "diamond", is_decorative=True))
    positions = [point[0] if point else None for point in visible_points]
    for position, plan in zip(positions, plans, strict=True):
        if position is not None and not any(
            rule.position == position for rule in rules if rule.axis == "x"
        ):
            label = "Now" if len(set(positions)) == 1 else f"Now, {plan.design.model.name}"
            rules.append(Rule("x", position, label, "ink"))
    return plot._replace(panels=[panel._replace(marks=marks, rules=rules)])


def _summarize_sweep(contrast: ContrastResult, plans: list[SweepPlan]) -> str:
    """Describe in how many parameter sets the hypotheses hold under each model."""
    model_summaries = []
    for model in (plan.design.model for plan in plans):
        verdicts, undecided_count = (
            contrast.compute_verdicts(model.id),
            contrast.count_undecided(model.id),
        )
        undecided = f" (too noisy to tell in {undecided_count:,})" if undecided_count else ""
        model_summaries.append(
            f"{verdicts.count(Verdict.PREDICTS):,} under {model.name}{undecided}"
        )
    region = "Green" if len(plans[0].sweep_axes) == 2 else "Above zero"
    range_note = (
        ""
        if _is_in_range(plans[0], get_current_point(plans))
        else " The current setting is off the chart."
    )
    return (
        f"{region} is as predicted. Of {len(verdicts):,} settings, it holds in "
        f"{', and in '.join(model_summaries)}.{range_note}"
    )


def _render_disagreement(
    plans: list[SweepPlan], labels: Sequence[SweepAxisLabel], disagreement: Disagreement
) -> str:
    """Render the sentence on `disagreement`, with a button that moves the sliders there."""
    parameter_set = zip(labels, disagreement.setting.values(), strict=True)
    location = " and ".join(
        f"{axis_label.symbol} = {_format_value(value)}" for axis_label, value in parameter_set
    )
    contrasts = zip(plans, disagreement.contrasts.values(), strict=True)
    values = " and ".join(
        f"{format_display_number(value, 3, signed=True)} under {plan.design.model.name}"
        for plan, value in contrasts
    )
    point = " ".join(map(format_number, disagreement.setting.values()))
    return join_markup(
        [
            render_tag("b", "They disagree most"),
            f" at {location}. The contrast there is {values}. ",
            render_button("map-point", point, "Go there", css_class="link"),
        ]
    )


def _render_stepper(axis_index: int, axis_label: SweepAxisLabel, value: float) -> str:
    """Render the − and + buttons of one axis, the keyboard alternative to clicking the chart."""
    down, up = (
        render_tag(
            "button",
            sign,
            type="button",
            class_="icon",
            name=f"nudge:{axis_index}",
            value=direction,
            id=f"nudge-{axis_index}-{direction}",
            aria_label=f"{axis_label.name}: one step {direction}",
        )
        for sign, direction in (("−", "down"), ("+", "up"))
    )
    return render_tag("span", axis_label.symbol, down, render_tag("b", _format_value(value)), up)


def build_sweep_patch(
    contrast: ContrastResult, plans: list[SweepPlan], labels: Sequence[SweepAxisLabel]
) -> DomPatch:
    """Build the patch for the sweep's chart, steppers and notes.

    `plans` hold the designs with their current values, and `labels` has one item per axis.
    """
    model_ids = [plan.design.model.id for plan in plans]
    disagreement = contrast.disagreement(*model_ids) if len(model_ids) == 2 else None
    comparison = _render_disagreement(plans, labels, disagreement) if disagreement else ""
    if disagreement and contrast.is_disagreement_negligible(*model_ids):
        diverged = any(contrast.sweep.get_divergence_mask(model_id).any() for model_id in model_ids)
        qualifier = "wherever neither diverges" if diverged else "at every setting"
        comparison = (
            f"The two models agree to within {MIN_DIFFERENCE_FRACTION:.0%} "
            f"of the outcome {qualifier}."
        )
        disagreement = None
    plot = build_contrast_plot(contrast, [Axis(axis_label.name) for axis_label in labels])
    plot = _annotate_plot(plot._replace(title=""), plans, disagreement)
    notes = dict.fromkeys(note for plan in plans for note in diagnose_sweep_plan(plan))
    steppers = map(_render_stepper, range(len(labels)), labels, get_current_point(plans))
    return DomPatch(
        charts={
            "sweep-chart": Chart(plot, _summarize_sweep(contrast, plans), contrast.display_name)
        },
        html={
            "sweep-steppers": join_markup(steppers),
            "disagreement": comparison,
            "sweep-notes": " ".join(notes),
        },
    )
