"""The layout of panels in a subplot grid: their widths, heights, margins and wrapped labels."""

from collections.abc import Sequence
from typing import NamedTuple

from rwcore.plot.layout_inputs import LayoutInputs, PanelInputs
from rwcore.plot.phase_labels import (
    PhaseLabels,
    get_phase_names,
    layout_phase_labels,
)
from rwcore.plot.scales import Span, build_ticks, iter_tick_steps
from rwcore.plot.text_metrics import break_at_spaces, measure_text_width, wrap_text
from rwcore.plot.themes import LINE_HEIGHT_EMS, Theme

EDGE_MARGIN_EMS = 0.3
MAX_OVERHANG_EMS = 0.8
"""The maximum distance that text may extend past either side of a panel."""
LINE_LABEL_HEIGHT_EMS = 1.15
LABEL_STRIP_HEIGHT_EMS = 1.25
"""The height of one row of phase or rule labels above a panel."""
COLOR_BAR_WIDTH_EMS = 1.3
"""Includes the gap between the panel and the color bar."""
MAX_LINE_LABELS = 16
_MAX_Y_TITLE_LENGTH_EMS = 13
MAX_LABEL_LINES, MAX_NOTE_LINES = 8, 60


class PanelBox(NamedTuple):
    """A panel's bounding box, in pixels from the figure's top left corner, and its wrapped text."""

    left: float
    top: float
    width: float
    height: float
    title_lines: list[str]
    x_title_lines: list[str]
    y_title_lines: list[str]
    category_labels: list[str]
    has_x_tick_labels: bool
    has_y_tick_labels: bool
    label_strip_height: float
    """The height of the label strip above the panel, or 0 if there is none."""
    phase_labels: PhaseLabels
    phase_label_offset: float
    """The distance from the panel's top to the phase labels, which leaves a row for rule labels."""
    color_bar_title_width: float
    """The width available to the title of a color bar."""


def measure_tick_label_width(span: Span, theme: Theme, *, is_integer: bool = False) -> float:
    """Return the width of the widest tick label of `span`, at the smallest tick interval."""
    ticks = build_ticks(span, next(iter_tick_steps(span, is_integer=is_integer)))
    return max(
        (measure_text_width(label, theme.small_font_size) for _, label in ticks),
        default=0,
    )


def _wrap_y_title(title: str, em: float) -> list[str]:
    return wrap_text(title, _MAX_Y_TITLE_LENGTH_EMS * em, em, 4)


def _wrap_horizontal_bar_labels(panel: PanelInputs, max_width: float, theme: Theme) -> list[str]:
    """Return the category labels for the left of horizontal bars, wrapped to `max_width`."""
    wrapped = (
        wrap_text(name, max_width, theme.small_font_size, MAX_LABEL_LINES)
        for name in panel.categories
    )
    return ["\n".join(lines) for lines in wrapped]


def wrap_vertical_bar_labels(panel: PanelInputs, width: float, theme: Theme) -> list[str] | None:
    """Return the category labels for below vertical bars, or None if they do not fit."""
    category_width = width / max(len(panel.categories), 1)
    max_width = category_width - 0.6 * theme.em_size
    names = [
        "\n".join(break_at_spaces(name, max_width, theme.small_font_size))
        for name in panel.categories
    ]
    do_labels_fit = all(
        measure_text_width(name, theme.small_font_size) <= max_width and name.count("\n") < 3
        for name in names
    )
    return (
        names
        if do_labels_fit and category_width >= 0.5 * theme.em_size * panel.max_bars_per_category
        else None
    )


def count_max_lines(labels: Sequence[str]) -> int:
    """Return the largest number of lines in any of `labels`, or 1 if there are none."""
    return max((label.count("\n") + 1 for label in labels), default=1)


class _HorizontalLayout(NamedTuple):
    """The horizontal dimensions that all panels share."""

    left: float
    """The left edge of the first column's panels."""
    panel_width: float
    right_margin: float
    column_pitch: float
    has_separate_y_axes: bool
    """Whether every column has y tick labels and a y title, rather than only the first."""
    has_line_labels: bool
    category_labels: list[list[str]] | None
    """The category labels of each panel if bars are horizontal, otherwise None."""


def compute_horizontal_layout(
    panels: Sequence[PanelInputs],
    column_count: int,
    width: float,
    theme: Theme,
    *,
    has_horizontal_bars: bool,
) -> _HorizontalLayout:
    """Divide `width` among y axis gutters, panels, and margins for line labels or color bars."""
    em = theme.em_size
    category_labels = (
        [_wrap_horizontal_bar_labels(panel, 0.38 * width / column_count, theme) for panel in panels]
        if has_horizontal_bars
        else None
    )
    gutter = 0.0
    for index, panel in enumerate(panels):
        if category_labels and category_labels[index]:
            required_width = (
                max(
                    measure_text_width(name, theme.small_font_size)
                    for name in category_labels[index]
                )
                + 0.4 * em
            )
        else:
            # Reserve the width of a short number, so that a slider drag rarely moves the axis.
            tick_label_width = max(
                measure_tick_label_width(panel.y_span, theme, is_integer=panel.y_axis.whole),
                1.9 * em,
            )
            tick_label_width = max(
                [
                    tick_label_width,
                    *(
                        measure_text_width(name, theme.small_font_size)
                        for name in panel.y_axis.names
                    ),
                ]
            )
            required_width = (
                tick_label_width
                + (0.5 + LINE_HEIGHT_EMS * len(_wrap_y_title(panel.y_axis.title, em))) * em
            )
        gutter = max(gutter, required_width + (EDGE_MARGIN_EMS * em if theme.is_for_print else 0))
    has_separate_y_axes = (
        len(
            {
                (panel.y_axis, panel.y_span, panel.categories if has_horizontal_bars else ())
                for panel in panels
            }
        )
        > 1
    )
    total_gutter = gutter * (column_count if has_separate_y_axes else 1)
    column_width = (width - total_gutter - EDGE_MARGIN_EMS * em) / column_count
    label_widths = [
        measure_text_width(label, theme.small_font_size, bold=True)
        for panel in panels
        for label in panel.line_labels
    ]
    has_line_labels = bool(label_widths) and max(label_widths) <= 0.22 * column_width
    has_line_labels &= all(len(panel.line_labels) <= MAX_LINE_LABELS for panel in panels)
    right_margin = max([MAX_OVERHANG_EMS * em, *(label_widths if has_line_labels else ())])
    for color_bar in (panel.color_bar for panel in panels if panel.color_bar):
        title_width = min(
            measure_text_width(color_bar.title, theme.small_font_size) + 0.6 * em,
            0.25 * column_width,
        )
        right_margin = max(
            right_margin,
            title_width,
            (COLOR_BAR_WIDTH_EMS + 0.4) * em + measure_tick_label_width(color_bar.span, theme),
        )
    column_gap = (MAX_OVERHANG_EMS + 0.3) * em
    panel_width = column_width - right_margin - column_gap * (column_count - 1) / column_count
    column_pitch = panel_width + right_margin + column_gap + (gutter if has_separate_y_axes else 0)
    return _HorizontalLayout(
        gutter,
        panel_width,
        right_margin,
        column_pitch,
        has_separate_y_axes,
        has_line_labels,
        category_labels,
    )


def compute_min_panel_height(
    panel: PanelInputs, box: PanelBox, widths: _HorizontalLayout, theme: Theme
) -> float:
    """Return the height that the categories, y title, row names and line labels of `panel` need."""
    em = theme.em_size
    if widths.category_labels and panel.categories:
        category_height = max(
            count_max_lines(box.category_labels) * LINE_HEIGHT_EMS * theme.small_font_size,
            1.15 * em * panel.max_bars_per_category,
        )
        return len(panel.categories) * (category_height + 0.5 * em)
    title_length = max((measure_text_width(line, em) for line in box.y_title_lines), default=0)
    row_labels_height = len(panel.y_axis.names) * (
        count_max_lines(panel.y_axis.names) * LINE_HEIGHT_EMS * theme.small_font_size + 0.3 * em
    )
    return max(
        title_length,
        row_labels_height,
        1.25 * len(panel.line_labels) * LINE_LABEL_HEIGHT_EMS * em if widths.has_line_labels else 0,
    )


def _has_labeled_vertical_rules(panel: PanelInputs) -> bool:
    return any(rule.label and rule.axis == "x" for rule in panel.rules)


def build_panel_box(
    inputs: LayoutInputs, index: int, column_count: int, widths: _HorizontalLayout, theme: Theme
) -> PanelBox:
    """Return the box of `inputs.panels[index]`, with `top` and `height` left at 0."""
    panel, column_index, em = inputs.panels[index], index % column_count, theme.em_size
    panel_below = (
        inputs.panels[index + column_count] if index + column_count < len(inputs.panels) else None
    )
    horizontal_bar_labels = widths.category_labels[index] if widths.category_labels else []
    shares_x_axis = panel_below is not None and (panel_below.x_axis, panel_below.x_span) == (
        panel.x_axis,
        panel.x_span,
    )
    shares_x_axis &= not panel.categories
    # Stacked untitled panels with one x axis form one chart, with tick labels only at the bottom.
    is_joined_below = (
        shares_x_axis
        and panel_below is not None
        and not panel_below.title
        and panel_below.phases == panel.phases
    )
    x_title = (
        panel.y_axis.title if horizontal_bar_labels else "" if shares_x_axis else panel.x_axis.title
    )
    has_y_axis = widths.has_separate_y_axes or not column_index
    titles = panel.title.split("\n")[:2]
    phase_labels = layout_phase_labels(panel, widths.panel_width, theme)
    has_phase_row = len(panel.phases) > 1 or bool(get_phase_names(panel))
    phase_offset = (
        LABEL_STRIP_HEIGHT_EMS * em if any(map(_has_labeled_vertical_rules, inputs.panels)) else 0
    )
    if has_phase_row:
        strip_height = (
            phase_offset + LABEL_STRIP_HEIGHT_EMS * em + phase_labels.measure_extra_height(theme)
        )
    else:
        strip_height = (
            LABEL_STRIP_HEIGHT_EMS
            * em
            * bool(
                _has_labeled_vertical_rules(panel) or (panel.color_bar and panel.color_bar.title)
            )
        )
    return PanelBox(
        widths.left + column_index * widths.column_pitch,
        0,
        widths.panel_width,
        0,
        [
            line
            for title in titles
            for line in wrap_text(
                title, widths.panel_width + 0.5 * em, em, MAX_LABEL_LINES, bold=True
            )
        ],
        wrap_text(x_title, widths.panel_width + 2 * MAX_OVERHANG_EMS * em, em, MAX_LABEL_LINES),
        _wrap_y_title(panel.y_axis.title, em) if has_y_axis and not horizontal_bar_labels else [],
        horizontal_bar_labels or wrap_vertical_bar_labels(panel, widths.panel_width, theme) or [],
        has_x_tick_labels=not is_joined_below,
        has_y_tick_labels=has_y_axis,
        label_strip_height=strip_height,
        phase_labels=phase_labels,
        phase_label_offset=phase_offset,
        color_bar_title_width=widths.right_margin - 0.5 * em,
    )


def measure_top_margin(box: PanelBox, theme: Theme) -> float:
    """Return the height of the title and label strip above a panel."""
    return theme.em_size * (LINE_HEIGHT_EMS * len(box.title_lines) + 0.2) + (
        box.label_strip_height or 0.25 * theme.em_size
    )


def measure_bottom_margin(box: PanelBox, theme: Theme, *, has_horizontal_bars: bool) -> float:
    """Return the height of the tick labels and axis title below a panel."""
    tick_line_count = (
        (1 if has_horizontal_bars else count_max_lines(box.category_labels))
        if box.has_x_tick_labels
        else 0
    )
    return (
        tick_line_count * LINE_HEIGHT_EMS * theme.small_font_size
        + (0.4 + LINE_HEIGHT_EMS * len(box.x_title_lines)) * theme.em_size
    )
