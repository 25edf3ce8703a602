"""Direct labels for lines, bars and heatmap cells.

They are traces rather than annotations, so that they move with the data during a slider drag.
"""

from collections.abc import Sequence

from rwcore.plot.axes import PanelGeometry
from rwcore.plot.label_placement import resolve_label_overlaps
from rwcore.plot.layout_inputs import find_labeled_lines, find_max_x
from rwcore.plot.panel_layout import LINE_LABEL_HEIGHT_EMS
from rwcore.plot.spec import Bars, Heatmap, Panel, PlotlySpec
from rwcore.plot.text_metrics import escape_plotly_text, format_number_label, measure_text_width
from rwcore.plot.themes import Theme

_NO_HOVER_TRACE = {"type": "scatter", "hoverinfo": "skip"}
_TEXT_TRACE = _NO_HOVER_TRACE | {"mode": "text", "cliponaxis": False}


def build_line_label_traces(
    panel: Panel, geometry: PanelGeometry, theme: Theme
) -> list[PlotlySpec]:
    """Return a trace of leader lines and a trace of line labels, in a column right of the data.

    A label has a leader line unless it is unambiguously adjacent to the end of its line.
    """
    em, max_x = theme.em_size, find_max_x(panel)
    lines = sorted(
        find_labeled_lines(panel, geometry.inputs.x_span),
        key=lambda line_end: geometry.y_scale.to_pixel(line_end[2]),
    )
    target_centers = [geometry.y_scale.to_pixel(y) for _, _, y in lines]
    centers = resolve_label_overlaps(
        target_centers, [LINE_LABEL_HEIGHT_EMS * em] * len(lines), 0, geometry.y_scale.length_pixels
    )
    label_x = max_x + 0.98 * (geometry.x_scale.end - geometry.inputs.x_span[1])
    has_unlabeled_marks = len(lines) < len(panel.marks)
    leader_x: list[float | None] = [None]
    leader_y: list[float | None] = [None]
    for (_, x, y), target_center, center in zip(lines, target_centers, centers, strict=True):
        if abs(center - target_center) > 0.15 * em or x < max_x or has_unlabeled_marks:
            start, bend = (
                position + 0.15 * em * geometry.x_scale.units_per_pixel for position in (x, max_x)
            )
            leader_x += [start, bend, label_x - 0.15 * em * geometry.x_scale.units_per_pixel, None]
            leader_y += [y, y, geometry.y_scale.to_value(center), None]
    leader_trace = {"name": "Leaders", "mode": "lines", "x": leader_x, "y": leader_y}
    label_trace = {
        "name": "Labels",
        "x": [label_x] * len(lines),
        "y": [geometry.y_scale.to_value(center) for center in centers],
        "text": [escape_plotly_text(line.label.replace("\n", " ")) for line, _, _ in lines],
        "textposition": "middle right",
        "textfont": {"color": [theme.colors[line.tone] for line, _, _ in lines], "weight": 600},
    }
    return [
        _NO_HOVER_TRACE | leader_trace | {"line": theme.build_stroke("muted", 0.75)},
        _TEXT_TRACE | label_trace,
    ]


def build_bar_value_trace(
    series: Sequence[Bars], geometry: PanelGeometry, theme: Theme
) -> PlotlySpec:
    """Return a text trace with each bar's value, just beyond the bar or its error bar."""
    scale = geometry.x_scale if geometry.has_horizontal_bars else geometry.y_scale
    # Plotly centers a vertical bar's text slightly above its point. On a horizontal bar, the text
    # starts at the point.
    positive_gap, negative_gap = (0.25, 0.25) if geometry.has_horizontal_bars else (0.55, 0.9)
    em = theme.em_size * scale.units_per_pixel
    positions, label_coordinates, texts = [], [], []
    for bars in series:
        for x, y, half_width in zip(bars.x, bars.y, bars.spread or [0] * len(bars.y), strict=True):
            if y is not None:
                positions.append(x)
                texts.append(format_number_label(y, geometry.value_format))
                is_negative = texts[-1].startswith("−")
                label_coordinates.append(
                    y - (half_width or 0) - negative_gap * em
                    if is_negative
                    else y + (half_width or 0) + positive_gap * em
                )
    text_positions = ["middle left" if end < 0 else "middle right" for end in label_coordinates]
    return _TEXT_TRACE | {
        "name": "Values",
        "x": label_coordinates if geometry.has_horizontal_bars else positions,
        "y": positions if geometry.has_horizontal_bars else label_coordinates,
        "text": texts,
        "textposition": text_positions if geometry.has_horizontal_bars else "middle center",
    }


def _format_fraction(value: float) -> str:
    """Format a value from 0 to 1 compactly, as "0", ".25" or "1"."""
    label = format_number_label(value, ".2f")
    return label[0] if label.endswith(".00") else label.removeprefix("0")


def build_heatmap_value_trace(
    heatmap: Heatmap, geometry: PanelGeometry, theme: Theme
) -> PlotlySpec:
    """Return a text trace of the cell values, sized to fit and in a contrasting color."""
    cells = [
        (x, y, z)
        for y, row in zip(heatmap.y, heatmap.z, strict=True)
        for x, z in zip(heatmap.x, row, strict=True)
        if z is not None
    ]
    font_size = min(
        theme.em_size, 0.9 * geometry.box.width / len(heatmap.x) / measure_text_width(".00", 1)
    )
    return _TEXT_TRACE | {
        "name": "Values",
        "x": [x for x, _, _ in cells],
        "y": [y for _, y, _ in cells],
        "text": [_format_fraction(z) for *_, z in cells],
        "textfont": {
            "color": [theme.colors["card" if z > 0.75 else "ink"] for *_, z in cells],
            "size": font_size,
        },
    }
