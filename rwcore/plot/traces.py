"""Construction of Plotly's `data`: a trace for each mark, plus error bands and labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from rwcore.plot.axes import PanelGeometry, choose_vertical_ticks
from rwcore.plot.labels import (
    build_bar_value_trace,
    build_heatmap_value_trace,
    build_line_label_traces,
)
from rwcore.plot.layout import PlotArea
from rwcore.plot.legend import BAND_OPACITY
from rwcore.plot.panel_layout import COLOR_BAR_WIDTH_EMS
from rwcore.plot.scales import LinearScale, to_json_list
from rwcore.plot.spec import Bars, Heatmap, Line, Panel, PlotlySpec, Points, SeriesValues
from rwcore.plot.text_metrics import escape_plotly_text
from rwcore.plot.themes import Theme

_MAX_GRAYSCALE_LINE_MARKERS = 7
_MIN_OUTLINED_MARKER_SIZE = 10
"""A marker this large is a highlight, so an outline separates it from the marks beneath it."""


def _build_trace(
    trace_type: str, name: str, x: SeriesValues, y: SeriesValues, *, is_decorative: bool = False
) -> PlotlySpec:
    """Return the properties common to all traces. A decorative trace has no hover label."""
    trace = {"type": trace_type, "name": escape_plotly_text(name), "x": x, "y": y}
    return trace | {"hoverinfo": "skip"} if is_decorative else trace


def _build_error_bars(spread: SeriesValues, tone: str, theme: Theme) -> PlotlySpec:
    """Return a Plotly `error_y` property for symmetric error bars of half-length `spread`."""
    sizes = {"thickness": theme.scale, "width": 3 * theme.scale}
    return {"array": spread, "color": theme.colors[tone], **sizes}


def _build_band_trace(line: Line, spread: SeriesValues, opacity: float, theme: Theme) -> PlotlySpec:
    """Return a filled polygon of y ± `spread` around each contiguous segment of `line`."""
    x: list[float | None] = []
    y: list[float | None] = []
    points = zip(line.x, line.y, spread, strict=True)
    for is_complete, segment in groupby(points, lambda point: None not in point):
        if is_complete:
            segment_x, means, half_widths = zip(*segment, strict=True)
            pairs = list(zip(means, half_widths, strict=True))
            x += [None, *segment_x, *reversed(segment_x)]
            y += [
                None,
                *[mean + half_width for mean, half_width in pairs],
                *[mean - half_width for mean, half_width in reversed(pairs)],
            ]
    fill = {"fill": "toself", "fillcolor": theme.colors[line.tone], "opacity": opacity}
    # Without a line, Plotly would keep the path of the previous trace at this index.
    outline = {"mode": "lines", "line": {"width": 0}}
    return _build_trace("scatter", "Spread", x[1:], y[1:], is_decorative=True) | outline | fill


def _build_line_trace(line: Line, theme: Theme) -> PlotlySpec:
    """Return the trace of `line`, with markers if it requests them or the theme is grayscale."""
    trace = _build_trace("scatter", line.name, line.x, line.y, is_decorative=line.is_decorative)
    stroke = theme.build_stroke(line.tone, line.width, line.dash)
    trace |= {"mode": "lines", "line": stroke | {"shape": "hvh"} if line.is_stepped else stroke}
    if (symbol := theme.get_marker_symbol(line.tone)) or line.marker_size:
        marker = {
            "size": (line.marker_size or 7) * theme.scale,
            "symbol": symbol or line.symbol or "circle",
        }
        marker["maxdisplayed"] = 0 if line.marker_size else _MAX_GRAYSCALE_LINE_MARKERS
        trace |= {"mode": "lines+markers", "marker": marker}
    if line.hover_x is not None:
        trace["customdata"] = to_json_list(line.hover_x)
        trace["hovertemplate"] = "(%{customdata:.4~f}, %{y})"
    return trace | {"meta": dict(line.meta)} if line.meta else trace


def _build_points_trace(points: Points, theme: Theme) -> PlotlySpec:
    """Return the scatter trace of `points`, with any error bars."""
    marker: PlotlySpec = {"color": theme.colors[points.tone], "size": points.size * theme.scale}
    marker["symbol"] = theme.get_marker_symbol(points.tone) or points.symbol
    trace = _build_trace(
        "scatter", points.name, points.x, points.y, is_decorative=points.is_decorative
    )
    if points.size >= _MIN_OUTLINED_MARKER_SIZE:
        marker["line"] = {"color": theme.colors["card"], "width": theme.scale}
        trace["cliponaxis"] = False
    if points.spread:
        trace["error_y"] = _build_error_bars(points.spread, "ink", theme)
    return trace | {"mode": "markers", "marker": marker}


def _build_bar_trace(bars: Bars, theme: Theme) -> PlotlySpec:
    """Return a vertical bar trace for `bars`, whose `x` must be numeric."""
    style = theme.get_bar_style(bars.tone, bars.pattern_index)
    marker: PlotlySpec = {"color": style.fill_color}
    if bars.sign_labels:
        positive_color, negative_color = theme.colors["positive"], theme.colors["negative"]
        marker = {"color": [negative_color if y and y < 0 else positive_color for y in bars.y]}
    elif style.outline_color:
        marker["line"] = {"color": style.outline_color, "width": theme.scale}
        if style.hatch:
            pattern = {
                "shape": style.hatch,
                "fgcolor": style.hatch_color,
                "bgcolor": style.fill_color,
            }
            marker["pattern"] = pattern | {"size": 6 * theme.scale, "solidity": 0.25}
    trace = _build_trace("bar", bars.name, bars.x, bars.y, is_decorative=bars.is_decorative)
    trace |= {"marker": marker, "width": bars.width}
    return (
        trace | {"error_y": _build_error_bars(bars.spread, "whisker", theme)}
        if bars.spread
        else trace
    )


def _iter_grouped_bar_traces(
    series: Sequence[Bars], geometry: PanelGeometry, theme: Theme
) -> Iterator[PlotlySpec]:
    """Yield a trace for each of `series`, then a trace of value labels if they fit.

    Categories become numeric positions, because Plotly would interpret some names as numbers, dates
    or code.
    """
    category_indices = {name: index for index, name in enumerate(geometry.inputs.categories)}
    bar_counts, placed_counts = Counter(name for bars in series for name in bars.x), Counter[str]()
    positioned_series = []
    for bars in series:
        positions = []
        for name in bars.x:
            positions.append(
                category_indices[name]
                + (placed_counts[name] - (bar_counts[name] - 1) / 2) * geometry.bar_width
            )
            placed_counts[name] += 1
        positioned_series.append(bars._replace(x=positions, width=0.92 * geometry.bar_width))
        trace = _build_bar_trace(positioned_series[-1], theme) | {
            "hovertext": list(map(escape_plotly_text, bars.x))
        }
        trace["hoverinfo"] = "text+x+name" if geometry.has_horizontal_bars else "text+y+name"
        if geometry.has_horizontal_bars:
            trace |= {"orientation": "h", "x": bars.y, "y": positions}
            if bars.spread:
                trace["error_x"] = trace.pop("error_y")
        yield trace
    if geometry.value_format:
        yield build_bar_value_trace(positioned_series, geometry, theme)


def _build_color_scale(heatmap: Heatmap, theme: Theme) -> list[tuple[float, str]]:
    """Return the (position from 0 to 1, color) stops of the color scale of `heatmap`."""
    midpoint = heatmap.midpoint_fraction
    if theme.is_grayscale:  # Only lightness can vary, so the scale must be monotonic.
        stops = [(0.0, "card"), (1, "ink")]
    elif heatmap.is_diverging:
        stops = [(0, "negative"), (0.5 - midpoint / 2, "negative-soft"), (0.5, "card")]
        stops += [(0.5 + midpoint / 2, "positive-soft"), (1, "positive")]
    else:
        stops = [(0, "card"), (midpoint, "estimate-soft"), (1, "estimate")]
    return [(position, theme.colors[tone]) for position, tone in stops]


def _build_heatmap_trace(
    heatmap: Heatmap, geometry: PanelGeometry, plot_area: PlotArea, theme: Theme
) -> PlotlySpec:
    """Return the trace of `heatmap`, with its color bar to the right of the panel."""
    assert geometry.inputs.color_bar
    box, span, em = geometry.box, geometry.inputs.color_bar.span, theme.em_size
    # The color bar is shorter than the panel, so that its end labels do not extend past it.
    length = box.height - em
    ticks = choose_vertical_ticks(span, LinearScale(*span, length), theme)
    x_title, y_title = (
        escape_plotly_text(axis.title) for axis in (geometry.inputs.x_axis, geometry.inputs.y_axis)
    )
    z_title = escape_plotly_text(heatmap.title or heatmap.name)
    return _build_trace("heatmap", heatmap.name, heatmap.x, heatmap.y) | {
        **{"z": heatmap.z, "zmin": span[0], "zmax": span[1]},
        "colorscale": [list(stop) for stop in _build_color_scale(heatmap, theme)],
        "colorbar": {
            **{
                "x": plot_area.to_x_fraction(box.left + box.width),
                "xpad": 0.5 * em,
                "xanchor": "left",
            },
            **{
                "y": plot_area.to_y_fraction(box.top + box.height / 2),
                "ypad": 0,
                "yanchor": "middle",
            },
            **{"len": length, "lenmode": "pixels", "thickness": (COLOR_BAR_WIDTH_EMS - 0.6) * em},
            "outlinewidth": 0,
            "tickvals": [position for position, _ in ticks],
            "ticktext": [label for _, label in ticks],
            "ticklabeloverflow": "allow",
        },
        "hovertemplate": (
            f"{y_title} %{{y}}, {x_title} %{{x}}: {z_title} = %{{z:.3~g}}<extra></extra>"
        ),
    }


def build_panel_traces(
    panel: Panel, geometry: PanelGeometry, plot_area: PlotArea, theme: Theme
) -> list[PlotlySpec]:
    """Return the traces of `panel` in mark order, with all bands below the first banded line."""
    banded_lines = [
        (mark, mark.spread) for mark in panel.marks if isinstance(mark, Line) and mark.spread
    ]
    grouped_bars = [mark for mark in panel.marks if isinstance(mark, Bars) and mark.is_grouped]
    traces = list(_iter_grouped_bar_traces(grouped_bars, geometry, theme)) if grouped_bars else []
    for mark in panel.marks:
        if banded_lines and mark is banded_lines[0][0]:
            # Opacity decreases with the band count, so that overlapping bands stay legible.
            opacity = min(BAND_OPACITY, 0.4 / len(banded_lines))
            traces += [
                _build_band_trace(line, spread, opacity, theme) for line, spread in banded_lines
            ]
        if isinstance(mark, Line):
            traces.append(_build_line_trace(mark, theme))
        elif isinstance(mark, Points):
            traces.append(_build_points_trace(mark, theme))
        elif isinstance(mark, Heatmap):
            traces.append(_build_heatmap_trace(mark, geometry, plot_area, theme))
            traces += [build_heatmap_value_trace(mark, geometry, theme)] if mark.numbered else []
        elif not mark.is_grouped:
            traces.append(_build_bar_trace(mark, theme))
    if geometry.has_line_labels and geometry.inputs.line_labels:
        traces += build_line_label_traces(panel, geometry, theme)
    # Plotly omits a subplot that has no trace.
    traces = traces or [_build_trace("scatter", "Nothing", [None], [None], is_decorative=True)]
    return [
        trace | {"xaxis": f"x{geometry.axis_suffix}", "yaxis": f"y{geometry.axis_suffix}"}
        for trace in traces
    ]
