"""Phase shading and reference lines (rules): their shapes, and the positions of their labels."""

from collections.abc import Iterator
from itertools import accumulate, pairwise
from typing import NamedTuple

from rwcore.plot.axes import PanelGeometry
from rwcore.plot.label_placement import resolve_label_overlaps, select_nonoverlapping_labels
from rwcore.plot.panel_layout import MAX_OVERHANG_EMS
from rwcore.plot.phase_labels import LABEL_GAP_EMS
from rwcore.plot.spec import PlotlySpec, Rule
from rwcore.plot.text_metrics import measure_text_width, truncate_to_width
from rwcore.plot.themes import Theme

_MIN_STRIPE_WIDTH_PIXELS = 2
"""The minimum mean width of a phase for shading. Narrower stripes would blur together."""


def _compute_phase_intervals(geometry: PanelGeometry) -> list[tuple[int, float, float]]:
    """Return (1-based number, start x, end x) for each phase that has trials."""
    phases = geometry.inputs.phases
    edges = [end + 0.5 if end else 0 for end in accumulate(phase.length for phase in phases)]
    numbered_intervals = enumerate(pairwise([0, *edges]), start=1)
    return [(number, start, end) for number, (start, end) in numbered_intervals if end > start]


def _compute_rule_extent(rule: Rule, geometry: PanelGeometry) -> tuple[float, float]:
    """Return the two ends of a vertical rule, in pixels from the bottom of its panel."""
    low, high = (
        sorted(map(geometry.y_scale.to_pixel, rule.y_range))
        if rule.y_range
        else (0, geometry.y_scale.length_pixels)
    )
    return max(low, 0), min(high, geometry.y_scale.length_pixels)


def build_phase_and_rule_shapes(geometry: PanelGeometry, theme: Theme) -> Iterator[PlotlySpec]:
    """Yield one shape that shades alternate phases, then a dotted line for each rule."""
    x_ref, y_ref = f"x{geometry.axis_suffix}", f"y{geometry.axis_suffix}"
    intervals = _compute_phase_intervals(geometry)
    if 1 < len(intervals) <= geometry.x_scale.length_pixels / _MIN_STRIPE_WIDTH_PIXELS:
        yield {
            "type": "path",
            "path": "".join(
                f"M{left},0L{right},0L{right},1L{left},1Z" for _, left, right in intervals[1::2]
            ),
            "xref": x_ref,
            "yref": f"{y_ref} domain",
            "layer": "below",
            "fillcolor": theme.colors["phase"],
            "line": {"width": 0},
        }
    for rule in geometry.inputs.rules:
        if (rule.axis == "x") != geometry.has_horizontal_bars:
            coordinates = {
                "xref": x_ref,
                "x0": rule.position,
                "x1": rule.position,
                "yref": f"{y_ref} domain",
            }
            low, high = (
                end / geometry.y_scale.length_pixels for end in _compute_rule_extent(rule, geometry)
            )
            coordinates |= {"y0": low, "y1": high}
        else:
            coordinates = {
                "yref": y_ref,
                "y0": rule.position,
                "y1": rule.position,
                "xref": f"{x_ref} domain",
            }
            coordinates |= {"x0": 0, "x1": 1}
        yield {"type": "line", "line": theme.build_stroke(rule.tone, 1, "dot"), **coordinates}


def _place_rule_labels(
    rules: list[Rule], geometry: PanelGeometry, theme: Theme, *, is_beside_rule: bool
) -> list[tuple[float, str]]:
    """Return (center in pixels, text) for each rule's label, without overlaps.

    Labels keep the order of their rules, so that each is unambiguous. They are centered on their
    rules unless `is_beside_rule` is true.
    """
    gap = LABEL_GAP_EMS * theme.em_size
    rules = sorted(rules, key=lambda rule: geometry.x_scale.to_pixel(rule.position))
    names = [
        truncate_to_width(
            rule.label, geometry.x_scale.length_pixels / len(rules) - gap, theme.small_font_size
        )
        for rule in rules
    ]
    sizes = [measure_text_width(name, theme.small_font_size) + gap for name in names]
    target_centers = [geometry.x_scale.to_pixel(rule.position) for rule in rules]
    if is_beside_rule:  # The last label goes right of its rule, and the others left of theirs.
        target_centers = [
            center - size / 2 for center, size in zip(target_centers, sizes, strict=True)
        ]
        target_centers[-1] += sizes[-1]
    return list(
        zip(
            resolve_label_overlaps(target_centers, sizes, 0, geometry.x_scale.length_pixels),
            names,
            strict=True,
        )
    )


def _partition_labeled_rules(
    geometry: PanelGeometry, theme: Theme
) -> tuple[list[Rule], list[Rule]]:
    """Split the labeled vertical rules into those that reach the label strip and the rest."""
    rules = [rule for rule in geometry.inputs.rules if rule.label and rule.axis == "x"]
    partial_rules = [
        rule
        for rule in rules
        if _compute_rule_extent(rule, geometry)[1] < geometry.y_scale.length_pixels - theme.em_size
    ]
    return [rule for rule in rules if rule not in partial_rules], partial_rules


def position_inner_rule_labels(
    geometry: PanelGeometry, theme: Theme
) -> Iterator[tuple[float, float, str]]:
    """Yield (x, y, text), in data coordinates, for rules that end below the label strip."""
    if rules := _partition_labeled_rules(geometry, theme)[1]:
        top = min(_compute_rule_extent(rule, geometry)[1] for rule in rules)
        y = geometry.y_scale.to_value(max(top - 0.8 * theme.em_size, 0.7 * theme.em_size))
        for center, name in _place_rule_labels(rules, geometry, theme, is_beside_rule=True):
            yield geometry.x_scale.to_value(center), y, name


class PositionedLabel(NamedTuple):
    """A label above a panel. Positions are in pixels from the panel's left edge."""

    text: str
    center: float
    leader_start: float | None = None
    """The midpoint of the phase, if a leader line connects the label to it."""


def position_rule_labels(geometry: PanelGeometry, theme: Theme) -> list[PositionedLabel]:
    """Return the labels of the rules that reach the strip."""
    positioned_labels = _place_rule_labels(
        _partition_labeled_rules(geometry, theme)[0], geometry, theme, is_beside_rule=False
    )
    return [PositionedLabel(name, center) for center, name in positioned_labels if name]


def position_phase_names(geometry: PanelGeometry, theme: Theme) -> list[PositionedLabel]:
    """Return a label for every named phase, as near to the phase as the others allow."""
    labels, margin = geometry.box.phase_labels, LABEL_GAP_EMS * theme.em_size / 2
    named_phases = sorted(
        (
            geometry.x_scale.to_pixel((start + end) / 2),
            abs((end - start) / geometry.x_scale.units_per_pixel),
            labels.names[number],
        )
        for number, start, end in _compute_phase_intervals(geometry)
        if number in labels.names
    )
    sizes = [labels.measure_width(name, theme) for _, _, name in named_phases]
    centers = resolve_label_overlaps(
        [midpoint for midpoint, _, _ in named_phases],
        sizes,
        -margin,
        geometry.x_scale.length_pixels + margin,
    )
    positioned_labels = []
    for (midpoint, phase_width, name), size, center in zip(
        named_phases, sizes, centers, strict=True
    ):
        is_overhanging = abs(center - midpoint) + size / 2 > phase_width / 2 + margin
        positioned_labels.append(
            PositionedLabel(
                name, center, midpoint if labels.has_leaders and is_overhanging else None
            )
        )
    return positioned_labels


def position_phase_numbers(geometry: PanelGeometry, theme: Theme) -> list[PositionedLabel]:
    """Return "Phase 2", or else "2", for each unnamed phase where it fits, longest phase first."""
    labels, gap = geometry.box.phase_labels, LABEL_GAP_EMS * theme.em_size
    if len(geometry.inputs.phases) < 2:
        return []
    # The names are candidates too, so that no number overlaps a name.
    candidates: list[tuple[float, float, PositionedLabel | None]] = [
        (label.center, labels.measure_width(label.text, theme) - gap, None)
        for label in position_phase_names(geometry, theme)
    ]
    for number, start, end in sorted(
        _compute_phase_intervals(geometry), key=lambda interval: interval[1] - interval[2]
    ):
        if number not in labels.names:
            name, center = f"Phase {number}", geometry.x_scale.to_pixel((start + end) / 2)
            if (
                measure_text_width(name, theme.small_font_size)
                > (end - start) / abs(geometry.x_scale.units_per_pixel) - gap
            ):
                name = str(number)
            candidates.append(
                (
                    center,
                    measure_text_width(name, theme.small_font_size),
                    PositionedLabel(name, center),
                )
            )
    overhang = MAX_OVERHANG_EMS * theme.em_size
    right = geometry.x_scale.length_pixels + (0 if geometry.inputs.color_bar else overhang)
    return list(
        filter(None, select_nonoverlapping_labels(candidates, -overhang, right, 0.99 * gap))
    )
