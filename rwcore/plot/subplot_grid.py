"""Subplot grid layout: allocation of a figure's pixels to its title, legend, panels and notes.

Widths are computed before heights, because they determine how text wraps. Lengths are in pixels
unless a name says ems.
"""

import math
from typing import NamedTuple

from rwcore.plot.layout_inputs import LayoutInputs
from rwcore.plot.legend import LEGEND_ROW_HEIGHT_EMS, PositionedLegendEntry, layout_legend
from rwcore.plot.panel_layout import (
    EDGE_MARGIN_EMS,
    MAX_LABEL_LINES,
    MAX_NOTE_LINES,
    PanelBox,
    build_panel_box,
    compute_horizontal_layout,
    compute_min_panel_height,
    count_max_lines,
    measure_bottom_margin,
    measure_top_margin,
    wrap_vertical_bar_labels,
)
from rwcore.plot.phase_labels import (
    ROTATED_PITCH_EMS,
    get_phase_names,
)
from rwcore.plot.text_metrics import wrap_text
from rwcore.plot.themes import LINE_HEIGHT_EMS, Theme

TITLE_FONT_SCALE = 1.2
_MIN_COLUMN_WIDTH_EMS = 9
_MIN_LABELED_COLUMN_WIDTH_EMS = 16
"""For panels with a color bar, or with names as tick labels."""
_PREFERRED_COLUMN_WIDTH_EMS = 20
_DEFAULT_ASPECT_RATIO = 0.7
"""A panel's height divided by its width."""
_DEFAULT_HEIGHT_EMS = 19


class SubplotGrid(NamedTuple):
    """The positions and wrapped text of all the parts of a figure."""

    height: int
    title_lines: list[str]
    legend_entries: list[PositionedLegendEntry]
    legend_top: float
    panel_boxes: list[PanelBox]
    note_lines: list[str]
    has_line_labels: bool
    has_horizontal_bars: bool
    """Whether grouped bars are horizontal, because category labels do not fit below them."""


def _choose_column_count(inputs: LayoutInputs, width: float, em: float) -> int:
    """Return the number of columns: the requested one if it fits, or one that balances the rows."""
    min_width_ems = (
        _MIN_LABELED_COLUMN_WIDTH_EMS
        if any(
            panel.color_bar or panel.x_axis.names or panel.y_axis.names for panel in inputs.panels
        )
        else _MIN_COLUMN_WIDTH_EMS
    )
    name_count = max(len(get_phase_names(panel)) for panel in inputs.panels)
    # Labels and padding take up to about a third of a column's width.
    min_width_ems = max(min_width_ems, math.ceil(1.5 * ROTATED_PITCH_EMS * name_count))
    panel_count, max_column_count = (
        len(inputs.panels),
        max(int((width / em - 4) / min_width_ems), 1),
    )
    if inputs.column_count:
        return min(inputs.column_count, panel_count, max_column_count)
    preferred_count = min(max(int(width / em / _PREFERRED_COLUMN_WIDTH_EMS), 2), max_column_count)
    return math.ceil(panel_count / math.ceil(panel_count / preferred_count))


def compute_subplot_grid(
    inputs: LayoutInputs, width: int, height: int, theme: Theme
) -> SubplotGrid:
    """Lay out a figure of at least `height` pixels, taller if its panels would be illegible.

    If `height` is 0, the panels have the default aspect ratio.
    """
    panels, em = inputs.panels, theme.em_size
    column_count = _choose_column_count(inputs, width, em)
    widths = compute_horizontal_layout(
        panels, column_count, width, theme, has_horizontal_bars=False
    )
    has_horizontal_bars = any(
        wrap_vertical_bar_labels(panel, widths.panel_width, theme) is None for panel in panels
    )
    if has_horizontal_bars:
        widths = compute_horizontal_layout(
            panels, column_count, width, theme, has_horizontal_bars=True
        )
    boxes = [
        build_panel_box(inputs, index, column_count, widths, theme) for index in range(len(panels))
    ]
    rows = [boxes[start : start + column_count] for start in range(0, len(boxes), column_count)]
    # Equal strip heights align the titles in a row.
    rows = [
        [
            box._replace(label_strip_height=max(other.label_strip_height for other in row))
            for box in row
        ]
        for row in rows
    ]

    max_width = width - 2 * EDGE_MARGIN_EMS * em
    title_lines = wrap_text(
        inputs.title, max_width, TITLE_FONT_SCALE * em, MAX_LABEL_LINES, bold=True
    )
    footnotes = filter(None, dict.fromkeys(box.phase_labels.footnote for box in boxes))
    paragraphs = " ".join([*footnotes, *inputs.notes]).replace("\n ", "\n")
    note_lines = wrap_text(paragraphs, max_width, theme.small_font_size, MAX_NOTE_LINES)
    legend_entries = (
        inputs.unlabeled_legend_entries
        if widths.has_line_labels and not theme.is_grayscale
        else inputs.legend_entries
    )
    positioned_entries = layout_legend(legend_entries, max_width, theme)
    legend_top = (
        (len(title_lines) * LINE_HEIGHT_EMS * TITLE_FONT_SCALE + 2 * EDGE_MARGIN_EMS) * em
        if title_lines
        else 0
    )
    legend_top = max(legend_top, EDGE_MARGIN_EMS * em if theme.is_for_print else 0)
    top = legend_top + (
        (positioned_entries[-1].row_index + count_max_lines([positioned_entries[-1].wrapped_name]))
        * LEGEND_ROW_HEIGHT_EMS
        * em
        + 0.2 * em
        if positioned_entries
        else 0
    )
    notes_height = (
        len(note_lines) * LINE_HEIGHT_EMS * theme.small_font_size + 2 * EDGE_MARGIN_EMS * em
        if note_lines
        else 0
    )

    top_margins = [max(measure_top_margin(box, theme) for box in row) for row in rows]
    bottom_margins = [
        max(
            measure_bottom_margin(box, theme, has_horizontal_bars=has_horizontal_bars)
            for box in row
        )
        for row in rows
    ]
    reserved_height = top + sum(top_margins) + sum(bottom_margins) + notes_height
    has_separate_rows = len(rows) > 1 and all(box.has_x_tick_labels for box in boxes)
    min_panel_height = max(
        compute_min_panel_height(panel, box, widths, theme)
        for panel, box in zip(panels, boxes, strict=True)
    )
    has_leaders = any(box.phase_labels.has_leaders for box in boxes)
    min_panel_height = max(min_panel_height, (10 if has_separate_rows or has_leaders else 4) * em)
    if not height:
        max_panel_height = (
            _DEFAULT_HEIGHT_EMS * em / math.sqrt(len(rows))
        )  # Keeps a grid on one page.
        min_panel_height = max(
            min_panel_height,
            min(_DEFAULT_ASPECT_RATIO * widths.panel_width, max_panel_height),
            10 * em,
        )
    height = max(height, math.ceil(reserved_height + len(rows) * min_panel_height))
    panel_height, positioned_boxes = (height - reserved_height) / len(rows), []
    for row, top_margin, bottom_margin in zip(rows, top_margins, bottom_margins, strict=True):
        positioned_boxes += [box._replace(top=top + top_margin, height=panel_height) for box in row]
        top += top_margin + panel_height + bottom_margin
    return SubplotGrid(
        height,
        title_lines,
        positioned_entries,
        legend_top,
        positioned_boxes,
        note_lines,
        widths.has_line_labels,
        has_horizontal_bars,
    )
