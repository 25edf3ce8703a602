"""Panel geometry and Plotly axis specifications: pixel scales, bar widths and tick selection."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

from rwcore.plot.label_placement import select_nonoverlapping_labels
from rwcore.plot.layout_inputs import PanelInputs
from rwcore.plot.panel_layout import MAX_OVERHANG_EMS, PanelBox
from rwcore.plot.scales import (
    LinearScale,
    Span,
    Tick,
    build_padded_scale,
    build_ticks,
    iter_tick_steps,
)
from rwcore.plot.spec import Axis, PlotlySpec
from rwcore.plot.subplot_grid import SubplotGrid
from rwcore.plot.text_metrics import escape_plotly_text, format_number_label, measure_text_width
from rwcore.plot.themes import LINE_HEIGHT_EMS, Theme

_DATA_PADDING_EMS = 0.5
"""Padding around the data, so that a line's width or a marker is not clipped."""
MAX_BAR_WIDTH_EMS = 6


class PanelGeometry(NamedTuple):
    """A panel's bounding box and the scales that map its data to pixels."""

    inputs: PanelInputs
    box: PanelBox
    x_scale: LinearScale
    y_scale: LinearScale
    axis_suffix: str
    """The suffix of the panel's Plotly axis names: "" for the first panel, then "2", "3", etc."""
    has_line_labels: bool
    has_horizontal_bars: bool
    bar_width: float
    """The width of a grouped bar, in axis units. Adjacent categories are 1 unit apart."""
    value_format: str
    """The format spec of the value labels on grouped bars, or "" if the labels do not fit."""


def _choose_value_format(span: Span) -> str:
    """Return a format spec that suits bar values in `span`."""
    max_magnitude = max(map(abs, span))
    return ".3f" if max_magnitude < 10 else ".1f" if max_magnitude < 1e4 else ".2e"


def _compute_bar_panel_geometry(
    panel_inputs: PanelInputs, box: PanelBox, axis_suffix: str, theme: Theme, *, is_horizontal: bool
) -> PanelGeometry:
    """Return the geometry of a panel of grouped bars, with padding for value labels that fit."""
    em, span = theme.em_size, panel_inputs.y_span
    category_axis_length, value_axis_length = (
        (box.height, box.width) if is_horizontal else (box.width, box.height)
    )
    category_width = category_axis_length / len(panel_inputs.categories)
    thickness = min(
        0.8 * category_width / panel_inputs.max_bars_per_category,
        (2 if is_horizontal else MAX_BAR_WIDTH_EMS) * em,
    )
    value_format = _choose_value_format(span)
    label_size = [
        max(
            measure_text_width(format_number_label(end, value_format), theme.small_font_size)
            for end in span
        )
        + 0.4 * em,
        1.4 * em,
    ]
    label_length, label_thickness = label_size if is_horizontal else label_size[::-1]
    pitch = category_width if panel_inputs.max_bars_per_category == 1 else thickness
    if (
        pitch < (theme.small_font_size if is_horizontal else label_thickness)
        or 3 * label_length > value_axis_length
    ):
        value_format, label_length = "", _DATA_PADDING_EMS * em
    value_scale = build_padded_scale(
        span, value_axis_length, label_length if span[0] < 0 else 1, label_length, is_reversed=False
    )
    category_scale = build_padded_scale(
        panel_inputs.x_span, category_axis_length, 0, 0, is_reversed=is_horizontal
    )
    x_scale, y_scale = (
        (value_scale, category_scale) if is_horizontal else (category_scale, value_scale)
    )
    return PanelGeometry(
        panel_inputs,
        box,
        x_scale,
        y_scale,
        axis_suffix,
        False,
        is_horizontal,
        thickness / category_width,
        value_format,
    )


def compute_panel_geometry(
    panels: Sequence[PanelInputs], grid: SubplotGrid, index: int, theme: Theme
) -> PanelGeometry:
    """Return the scales and bounding box of `panels[index]` in `grid`."""
    panel_inputs, box, axis_suffix = (
        panels[index],
        grid.panel_boxes[index],
        str(index + 1) if index else "",
    )
    if panel_inputs.categories:
        return _compute_bar_panel_geometry(
            panel_inputs, box, axis_suffix, theme, is_horizontal=grid.has_horizontal_bars
        )
    padding = 0 if panel_inputs.color_bar else _DATA_PADDING_EMS * theme.em_size
    # More labels are displaced further from their lines. Longer leader lines are less steep,
    # which makes them easier to follow.
    leader_length = (
        min(max(1, 0.22 * max(len(panel.line_labels) for panel in panels)), 2.5) * theme.em_size
    )
    end_padding = min(leader_length, box.width / 5) if grid.has_line_labels else padding
    x_scale = build_padded_scale(
        panel_inputs.x_span,
        box.width,
        padding,
        end_padding,
        is_reversed=panel_inputs.x_axis.is_reversed,
    )
    y_scale = build_padded_scale(
        panel_inputs.y_span,
        box.height,
        padding,
        padding,
        is_reversed=panel_inputs.y_axis.is_reversed,
    )
    return PanelGeometry(
        panel_inputs, box, x_scale, y_scale, axis_suffix, grid.has_line_labels, False, 0, ""
    )


def choose_vertical_ticks(
    span: Span, scale: LinearScale, theme: Theme, *, is_integer: bool = False
) -> list[Tick]:
    """Return widely spaced ticks if at least three fit, otherwise the densest legible ticks."""
    for spacing_ems in (2.4, LINE_HEIGHT_EMS):
        min_step = spacing_ems * theme.small_font_size * abs(scale.units_per_pixel)
        steps = iter_tick_steps(span, is_integer=is_integer)
        ticks = build_ticks(span, next(step for step in steps if step >= min_step))
        if len(ticks) >= 3:
            break
    return ticks


def _choose_horizontal_ticks(
    span: Span, geometry: PanelGeometry, axis: Axis, theme: Theme
) -> list[Tick]:
    """Return ticks whose labels do not overlap, widely spaced if at least three fit that way.

    If `axis.restarts_each_phase`, the last trial of each phase has priority, longest phase first.
    """
    scale, em = geometry.x_scale, theme.em_size
    for gap_ems in (2.5, 0.8):
        for step in iter_tick_steps(span, is_integer=axis.whole):
            ticks = build_ticks(span, step)
            max_label_width = max(
                (measure_text_width(label, theme.small_font_size) for _, label in ticks),
                default=0,
            )
            if step / abs(scale.units_per_pixel) >= max_label_width + gap_ems * em:
                break
        if len(ticks) >= 3:
            break
    phase_lengths = [phase.length for phase in geometry.inputs.phases]
    if axis.restarts_each_phase and len(phase_lengths) > 1:
        phases = sorted(
            zip(phase_lengths, accumulate([0, *phase_lengths]), strict=False), reverse=True
        )
        ticks = [(start + length, f"{length:,}") for length, start in phases if length]
        for length, start in phases:
            ticks += [
                (start + position, label) for position, label in build_ticks((1, length), step)
            ]
    candidates = (
        (
            scale.to_pixel(position),
            measure_text_width(label, theme.small_font_size),
            (position, label),
        )
        for position, label in ticks
    )
    return select_nonoverlapping_labels(
        candidates, -MAX_OVERHANG_EMS * em, scale.length_pixels + MAX_OVERHANG_EMS * em, 0.7 * em
    )


def _build_axis_spec(
    scale: LinearScale, ticks: list[Tick], title_lines: list[str], theme: Theme, *, has_grid: bool
) -> PlotlySpec:
    """Return the Plotly properties common to x and y axes."""
    axis = {
        "type": "linear",
        "range": [scale.start, scale.end],
        "tickvals": [position for position, _ in ticks],
        "ticktext": [escape_plotly_text(label) for _, label in ticks],
        "tickangle": 0,
        "ticks": "",
        "ticklabelstandoff": round(0.15 * theme.em_size),
        "ticklabeloverflow": "allow",
        "title": {
            "text": escape_plotly_text("\n".join(title_lines)),
            "standoff": round(0.45 * theme.em_size),
            "font": {"size": theme.em_size},
        },
        "fixedrange": True,
        "showgrid": has_grid,
        "zeroline": has_grid,
        "gridcolor": theme.colors["grid"],
        "zerolinecolor": theme.colors["rule"],
    }
    if not theme.is_for_print:
        return axis
    color, line_width = theme.colors["ink"], 0.9 * theme.scale
    line_style = {"showline": True, "linecolor": color, "linewidth": line_width, "showgrid": False}
    tick_style = {
        "ticks": "outside",
        "ticklen": 0.25 * theme.em_size,
        "tickcolor": color,
        "tickwidth": line_width,
    }
    return axis | line_style | tick_style | {"ticklabelstandoff": 0}


def build_axis_specs(geometry: PanelGeometry, theme: Theme) -> tuple[PlotlySpec, PlotlySpec]:
    """Return the Plotly x axis and y axis of a panel, without their `domain`."""
    panel_inputs, box = geometry.inputs, geometry.box
    category_ticks: list[Tick] = list(enumerate(box.category_labels))
    if geometry.has_horizontal_bars:
        x_ticks, y_ticks = (
            _choose_horizontal_ticks(panel_inputs.y_span, geometry, panel_inputs.y_axis, theme),
            category_ticks,
        )
    else:
        column_ticks: list[Tick] = list(enumerate(panel_inputs.x_axis.names))
        row_ticks: list[Tick] = list(enumerate(panel_inputs.y_axis.names))
        x_ticks = (
            category_ticks
            or column_ticks
            or _choose_horizontal_ticks(panel_inputs.x_span, geometry, panel_inputs.x_axis, theme)
        )
        y_ticks = row_ticks or choose_vertical_ticks(
            panel_inputs.y_span, geometry.y_scale, theme, is_integer=panel_inputs.y_axis.whole
        )
    has_grid = (
        panel_inputs.y_axis.has_ticks
        and not panel_inputs.y_axis.whole
        and not panel_inputs.color_bar
    )
    x_spec = _build_axis_spec(
        geometry.x_scale,
        x_ticks,
        box.x_title_lines,
        theme,
        has_grid=has_grid and geometry.has_horizontal_bars,
    )
    y_spec = _build_axis_spec(
        geometry.y_scale,
        y_ticks,
        box.y_title_lines,
        theme,
        has_grid=has_grid and not geometry.has_horizontal_bars,
    )
    x_spec |= {
        "anchor": f"y{geometry.axis_suffix}",
        "showticklabels": box.has_x_tick_labels and panel_inputs.x_axis.has_ticks,
    }
    y_spec |= {
        "anchor": f"x{geometry.axis_suffix}",
        "showticklabels": box.has_y_tick_labels and panel_inputs.y_axis.has_ticks,
    }
    x_spec["hoverformat"], y_spec["hoverformat"] = (
        ".4~f" if axis.whole else ".4~g" for axis in (panel_inputs.x_axis, panel_inputs.y_axis)
    )
    if not panel_inputs.y_axis.has_ticks:  # Align its title with those of axes that have ticks.
        y_spec["title"]["standoff"] += round(1.3 * theme.em_size)
    return x_spec, y_spec
