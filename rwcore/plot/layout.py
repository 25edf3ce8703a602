"""Construction of Plotly's `layout`. Every position is explicit, so Plotly adjusts nothing."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from rwcore.plot.axes import PanelGeometry, build_axis_specs, compute_panel_geometry
from rwcore.plot.hatching import build_hatching_shapes
from rwcore.plot.layout_inputs import LayoutInputs
from rwcore.plot.legend import LEGEND_ROW_HEIGHT_EMS, build_swatch_shapes
from rwcore.plot.panel_layout import EDGE_MARGIN_EMS, LABEL_STRIP_HEIGHT_EMS
from rwcore.plot.phase_labels import LEADER_HEIGHT_EMS
from rwcore.plot.reference_lines import (
    build_phase_and_rule_shapes,
    position_inner_rule_labels,
    position_phase_names,
    position_phase_numbers,
    position_rule_labels,
)
from rwcore.plot.spec import PlotlySpec
from rwcore.plot.subplot_grid import TITLE_FONT_SCALE, SubplotGrid, compute_subplot_grid
from rwcore.plot.text_metrics import escape_plotly_text, truncate_to_width
from rwcore.plot.themes import LINE_HEIGHT_EMS, Theme


class PlotArea(NamedTuple):
    """The bounding box of all panels, in pixels from the figure's top left corner.

    Plotly's "paper" coordinates are fractions of this box.
    """

    left: int
    top: int
    right: int
    bottom: int

    def to_x_fraction(self, pixel: float) -> float:
        """Convert a distance from the figure's left edge to a paper x, clamped to [0, 1]."""
        return min(max(round((pixel - self.left) / (self.right - self.left), 5), 0), 1)

    def to_y_fraction(self, pixel: float) -> float:
        """Convert a distance from the figure's top edge to a paper y, clamped to [0, 1]."""
        return min(max(round((self.bottom - pixel) / (self.bottom - self.top), 5), 0), 1)


class FigureLayout(NamedTuple):
    """A Plotly `layout`, with the geometry needed to build its traces."""

    spec: PlotlySpec
    panel_geometries: list[PanelGeometry]
    plot_area: PlotArea


def _build_annotation(
    lines: Sequence[str], x: float, y: float, x_shift: float, y_shift: float
) -> PlotlySpec:
    """Return an annotation whose middle left is `x_shift`, `y_shift` pixels from paper (x, y)."""
    return {
        "text": escape_plotly_text("\n".join(lines)),
        **{"xref": "paper", "x": x, "xanchor": "left", "xshift": round(x_shift, 1)},
        **{"yref": "paper", "y": y, "yanchor": "middle", "yshift": round(y_shift, 1)},
        "align": "left",
        "showarrow": False,
        "borderpad": 0,
    }


def _iter_panel_annotations(
    geometry: PanelGeometry, plot_area: PlotArea, theme: Theme
) -> Iterator[PlotlySpec]:
    """Yield a panel's title, the labels of its partial-height rules, and its color bar's title."""
    box, em = geometry.box, theme.em_size
    left, top = plot_area.to_x_fraction(box.left), plot_area.to_y_fraction(box.top)
    if box.title_lines:
        y_shift = (box.label_strip_height or 0.25 * em) + LINE_HEIGHT_EMS * len(
            box.title_lines
        ) / 2 * em
        font = {"color": theme.colors["ink"], "weight": 600, "size": em}
        yield _build_annotation(box.title_lines, left, top, 0, y_shift) | {"font": font}
    for x, y, name in position_inner_rule_labels(geometry, theme):
        reference = {
            "xref": f"x{geometry.axis_suffix}",
            "yref": f"y{geometry.axis_suffix}",
            "xanchor": "center",
        }
        yield _build_annotation([name], x, y, 0, 0) | reference | {"bgcolor": theme.colors["card"]}
    if geometry.inputs.color_bar and geometry.inputs.color_bar.title:
        title = truncate_to_width(
            geometry.inputs.color_bar.title, box.color_bar_title_width, theme.small_font_size
        )
        yield _build_annotation(
            [title],
            plot_area.to_x_fraction(box.left + box.width),
            top,
            0.5 * em,
            LABEL_STRIP_HEIGHT_EMS * em / 2,
        )


def _build_rule_labels(
    geometry: PanelGeometry, plot_area: PlotArea, theme: Theme
) -> Iterator[PlotlySpec]:
    """Yield a labeled shape for each rule's label, because shapes can move without a redraw."""
    top, height = plot_area.to_y_fraction(geometry.box.top), LABEL_STRIP_HEIGHT_EMS * theme.em_size
    for name, center, _ in position_rule_labels(geometry, theme):
        x = geometry.x_scale.to_value(center)
        x_bounds = {"xref": f"x{geometry.axis_suffix}", "x0": x, "x1": x}
        y_bounds = {"yref": "paper", "ysizemode": "pixel", "yanchor": top, "y0": 0, "y1": height}
        label = {"text": escape_plotly_text(name), "textposition": "middle center"}
        yield {"type": "rect", "line": {"width": 0}, "label": label, **x_bounds, **y_bounds}


def _build_phase_labels(
    geometry: PanelGeometry, plot_area: PlotArea, theme: Theme
) -> tuple[list[PlotlySpec], list[PlotlySpec]]:
    """Return the annotations that label the phases, and the shapes of their leader lines."""
    box, em, axis = geometry.box, theme.em_size, f"x{geometry.axis_suffix}"
    left, top = plot_area.to_x_fraction(box.left), plot_area.to_y_fraction(box.top)
    baseline = box.phase_label_offset + box.phase_labels.has_leaders * LEADER_HEIGHT_EMS * em
    names = position_phase_names(geometry, theme)
    annotations, segments = [], []
    for label in (*names, *position_phase_numbers(geometry, theme)):
        middle = (
            baseline
            + (
                LABEL_STRIP_HEIGHT_EMS * em
                + LINE_HEIGHT_EMS * theme.small_font_size * label.text.count("\n")
            )
            / 2
        )
        annotation = _build_annotation(
            [label.text], geometry.x_scale.to_value(label.center), top, 0, middle
        )
        annotation |= {"xref": axis, "xanchor": "center", "align": "center"}
        if box.phase_labels.is_rotated and label in names:
            annotation |= {"textangle": -90, "align": "left"}
            annotation |= {"yanchor": "bottom", "yshift": round(baseline + 0.1 * em, 1)}
        annotations.append(annotation)
        if label.leader_start is not None:
            start = f"{label.leader_start:.1f},{box.phase_label_offset:.1f}"
            segments.append(f"M{start}L{label.center:.1f},{baseline:.1f}")
    leaders: PlotlySpec = {
        "type": "path",
        "path": "".join(segments),
        "line": theme.build_stroke("muted", 0.75),
    }
    leaders |= {"xref": "paper", "xsizemode": "pixel", "xanchor": left}
    leaders |= {"yref": "paper", "ysizemode": "pixel", "yanchor": top}
    return annotations, [leaders] if segments else []


def _build_legend_and_notes(
    grid: SubplotGrid, plot_area: PlotArea, theme: Theme
) -> tuple[list[PlotlySpec], list[PlotlySpec]]:
    """Return the annotations and the shapes of the legend and the notes."""
    annotations: list[PlotlySpec] = []
    shapes: list[PlotlySpec] = []
    left = EDGE_MARGIN_EMS * theme.em_size - plot_area.left
    for entry in grid.legend_entries:
        y_shift = (
            plot_area.top
            - grid.legend_top
            - (entry.row_index + 0.5) * LEGEND_ROW_HEIGHT_EMS * theme.em_size
        )
        shapes += build_swatch_shapes(entry.entry, left + entry.swatch_left, y_shift, theme)
        y_shift -= entry.wrapped_name.count("\n") * LINE_HEIGHT_EMS * theme.small_font_size / 2
        annotations.append(
            _build_annotation([entry.wrapped_name], 0, 1, left + entry.text_left, y_shift)
        )
    if grid.note_lines:
        middle = (
            grid.height
            - EDGE_MARGIN_EMS * theme.em_size
            - len(grid.note_lines) * LINE_HEIGHT_EMS * theme.small_font_size / 2
        )
        annotations.append(
            _build_annotation(grid.note_lines, 0, 0, left, plot_area.bottom - middle)
        )
    return annotations, shapes


def build_layout(inputs: LayoutInputs, width: int, height: int, theme: Theme) -> FigureLayout:
    """Lay out a figure `width` pixels wide and at least `height` pixels high."""
    grid = compute_subplot_grid(inputs, width, height, theme)
    geometries = [
        compute_panel_geometry(inputs.panels, grid, index, theme)
        for index in range(len(grid.panel_boxes))
    ]
    first_box, last_box = grid.panel_boxes[0], grid.panel_boxes[-1]
    right = max(box.left + box.width for box in grid.panel_boxes)
    plot_area = PlotArea(
        round(first_box.left),
        round(first_box.top),
        round(right),
        round(last_box.top + last_box.height),
    )
    annotations, shapes = _build_legend_and_notes(grid, plot_area, theme)
    margin = {"l": plot_area.left, "t": plot_area.top, "r": width - plot_area.right}
    spec: PlotlySpec = {
        "width": width,
        "height": grid.height,
        "margin": margin | {"b": grid.height - plot_area.bottom, "autoexpand": False},
        "template": {},  # Otherwise plotly.py applies its default template over the theme.
        "font": {
            "family": theme.font,
            "size": theme.small_font_size,
            "color": theme.colors["muted"],
        },
        "paper_bgcolor": theme.colors["card"],
        "plot_bgcolor": theme.colors["card"],
        "showlegend": False,
        "barmode": "overlay",
        "dragmode": False,  # Otherwise the chart captures touch scrolling.
        "hovermode": "closest",
        "hoverlabel": {"namelength": -1},
    }
    if grid.title_lines:
        font_size = TITLE_FONT_SCALE * theme.em_size
        spec["title"] = {
            "text": escape_plotly_text("\n".join(grid.title_lines)),
            "font": {"size": font_size, "weight": 600, "color": theme.colors["ink"]},
            **{"x": EDGE_MARGIN_EMS * theme.em_size / width, "xanchor": "left"},
            **{
                "y": 1 - (EDGE_MARGIN_EMS * theme.em_size + font_size) / grid.height,
                "yanchor": "bottom",
            },
        }
    for geometry in geometries:
        box, (x_spec, y_spec) = geometry.box, build_axis_specs(geometry, theme)
        x_spec["domain"] = [
            plot_area.to_x_fraction(box.left),
            plot_area.to_x_fraction(box.left + box.width),
        ]
        y_spec["domain"] = [
            plot_area.to_y_fraction(box.top + box.height),
            plot_area.to_y_fraction(box.top),
        ]
        spec |= {f"xaxis{geometry.axis_suffix}": x_spec, f"yaxis{geometry.axis_suffix}": y_spec}
        phase_names, leaders = _build_phase_labels(geometry, plot_area, theme)
        annotations += (*phase_names, *_iter_panel_annotations(geometry, plot_area, theme))
        shapes += (
            *build_hatching_shapes(geometry, theme),
            *build_phase_and_rule_shapes(geometry, theme),
            *leaders,
            *_build_rule_labels(geometry, plot_area, theme),
        )
    return FigureLayout(
        spec | {"annotations": annotations, "shapes": shapes}, geometries, plot_area
    )
