"""Plots of sweeps (line charts for one axis, heatmaps for two) and of robustness."""

from collections.abc import Mapping, Sequence
from typing import Protocol

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.errors import InputError
from rwcore.hypotheses.contrast import MIN_DIFFERENCE_FRACTION
from rwcore.hypotheses.formatting import format_probe
from rwcore.hypotheses.sweep_axes import SweepAxis
from rwcore.hypotheses.sweep_grid import SweepGrid
from rwcore.plot import DASH_STYLES, SERIES_TONES, Axis, Bars, Heatmap, Line, Panel, Plot, Rule

MAX_HEATMAPS = 24
_MAX_MARKER_COUNT = 15
DIVERGENCE_NOTE = "Settings at which learning diverges are left out."


class SweptContrast(Protocol):
    """The parts of a `ContrastResult` that its plot is built from."""

    @property
    def sweep(self) -> SweepGrid: ...

    @property
    def display_name(self) -> str: ...

    def values(self, model: str) -> Array: ...


def _select_plotted_axes(sweep: SweepGrid) -> list[SweepAxis]:
    """Return the one or two axes to plot: those with several values, or else the first."""
    varied_axes = [sweep_axis for sweep_axis in sweep.sweep_axes if len(sweep_axis.values) > 1]
    if len(varied_axes) > 2:
        raise InputError(
            f"A plot shows one or two varied settings, and this has {len(varied_axes)}."
        )
    return varied_axes or [sweep.sweep_axes[0]]


def _prepare_values(sweep: SweepGrid, model: str, values: Array) -> Array:
    """Reshape `values` to the plotted axes, each ascending, with NaN where learning diverges."""
    plotted_axes = _select_plotted_axes(sweep)
    table = np.where(sweep.get_divergence_mask(model), np.nan, values.reshape(sweep.grid_shape))
    sort_indices = np.ix_(*(np.argsort(sweep_axis.values) for sweep_axis in plotted_axes))
    sorted_table: Array = table.reshape([len(sweep_axis.values) for sweep_axis in plotted_axes])[
        sort_indices
    ]
    return sorted_table


def _build_line(name: str, x_axis: SweepAxis, values: Array, series_index: int) -> Line:
    """Build a line of `values` over `x_axis`, styled by `series_index`."""
    tone, dash = (
        SERIES_TONES[series_index % len(SERIES_TONES)],
        DASH_STYLES[series_index % len(DASH_STYLES)],
    )
    marker_size = 6 if len(values) <= _MAX_MARKER_COUNT else 0
    return Line(name, np.sort(x_axis.values), values, tone, dash, marker_size=marker_size)


def _build_heatmap_panels(
    sweep: SweepGrid, tables: Mapping[str, Array], axes: Sequence[Axis], value_label: str
) -> list[Panel]:
    """Build a heatmap panel per table, on a shared color scale that outliers do not stretch."""
    x, y = (np.sort(sweep_axis.values) for sweep_axis in _select_plotted_axes(sweep))
    magnitudes = np.sort(np.abs(np.nan_to_num(list(tables.values()))), axis=None)
    color_limit = float(
        max(
            min(magnitudes[-1], sweep.outcome_scale),
            magnitudes[len(magnitudes) * 9 // 10],
            MIN_DIFFERENCE_FRACTION * sweep.outcome_scale,
        )
    )
    heatmaps = (
        Heatmap(
            title,
            x,
            y,
            z.T,
            value_label,
            is_diverging=True,
            color_range=(-color_limit, color_limit),
            missing_label="Learning diverges",
        )
        for title, z in tables.items()
    )
    return [Panel([heatmap], axes[0], axes[1], heatmap.name) for heatmap in heatmaps]


def _build_plot_axes(sweep: SweepGrid) -> list[Axis]:
    return [Axis(sweep_axis.key) for sweep_axis in _select_plotted_axes(sweep)]


def _get_model_names(sweep: SweepGrid) -> dict[str, str]:
    return {plan.design.model.id: plan.design.model.name for plan in sweep.plans}


def _list_notes(sweep: SweepGrid) -> list[str]:
    """Return the note on gaps in lines. A heatmap labels its own hatched cells."""
    has_diverged = any(sweep.get_divergence_mask(model).any() for model in sweep.results_by_model)
    return [DIVERGENCE_NOTE] if has_diverged and len(_select_plotted_axes(sweep)) == 1 else []


def _prepare_contrasts(contrast: SweptContrast) -> dict[str, Array]:
    """Return each model's plottable contrast values, keyed by model name."""
    sweep = contrast.sweep
    return {
        name: _prepare_values(sweep, model_id, contrast.values(model_id))
        for model_id, name in _get_model_names(sweep).items()
    }


def build_contrast_plot(contrast: SweptContrast, axes: Sequence[Axis] = ()) -> Plot:
    """Build a line or a heatmap of `contrast` per model. `axes` replaces the default axes."""
    sweep, tables = contrast.sweep, _prepare_contrasts(contrast)
    plotted_axes, axes = _select_plotted_axes(sweep), axes or _build_plot_axes(sweep)
    if len(plotted_axes) == 2:
        panels = _build_heatmap_panels(sweep, tables, axes, "Contrast")
    else:
        lines = [
            _build_line(name, plotted_axes[0], y, series_index)
            for series_index, (name, y) in enumerate(tables.items())
        ]
        panels = [Panel(lines, axes[0], Axis("Contrast", (0,)), rules=[Rule("y", 0)])]
    return Plot(panels, contrast.display_name, _list_notes(sweep))


def build_probes_plot(sweep: SweepGrid) -> Plot:
    """Build a plot of every probe's mean prediction under every model of `sweep`."""
    plotted_axes, axes, panels = _select_plotted_axes(sweep), _build_plot_axes(sweep), []
    for model, name in _get_model_names(sweep).items():
        tables = {
            format_probe(probe, sweep.primary_design): _prepare_values(
                sweep, model, statistics.mean
            )
            for probe, statistics in sweep.results_by_model[model].statistics.items()
        }
        if len(plotted_axes) == 2:
            tables_by_title = {f"{probe}\n{name}": z for probe, z in tables.items()}
            panels += _build_heatmap_panels(sweep, tables_by_title, axes, "Prediction")
        else:
            lines = [
                _build_line(probe, plotted_axes[0], y, series_index)
                for series_index, (probe, y) in enumerate(tables.items())
            ]
            panels.append(Panel(lines, axes[0], Axis("Prediction", (0,)), name))
    if len(panels) > MAX_HEATMAPS:
        raise InputError(
            f"That would be {len(panels):,} maps. Plot a contrast, as in "
            '.contrast("X in Blocking < X in Control").plot()'
        )
    return Plot(panels, notes=_list_notes(sweep))


def build_robustness_plot(robustness_by_name: Mapping[str, float], title: str) -> Plot:
    """Build a bar chart of robustness, from 0 to 1, with a bar per model name."""
    bars = Bars("Robustness", list(robustness_by_name), list(robustness_by_name.values()), key="")
    axis = Axis("Share of nearby settings in which it holds", (0, 1))
    return Plot([Panel([bars], y=axis)], title)
