"""The plot of a predictive check: observed means over the simulated means and their bands."""

from collections.abc import Iterator
from textwrap import fill

import numpy as np

from rwcore.common.parameter import truncate_text
from rwcore.fitting.predictive.check import SIMULATION_COUNT, MeasureCheck, PredictiveCheck
from rwcore.fitting.predictive.trial_types import MAX_PLOTTED_TRIAL_TYPES
from rwcore.plot import SERIES_TONES, Axis, Line, Mark, Panel, Plot, Points

_MAX_CURVES, _MAX_CATEGORIES = 4, 8
"""The limits on trial types in one panel."""
_MAX_PANELS = 48
_MAX_CATEGORY_LINE_LENGTH = 12


def _build_value_axis(measure_check: MeasureCheck) -> Axis:
    measure = measure_check.measure
    return Axis("Share of choices", (0, 1)) if measure.is_proportion else Axis(measure.name)


def _iter_curve_marks(
    measure_check: MeasureCheck, indices: list[int], name: str, tone: str | None
) -> Iterator[Mark]:
    """Yield the band, lines and points of the cells at `indices`.

    `tone` is None for a measure's only curve, whose legend names the marks and not the curve.
    """
    trial = [measure_check.measure.cells[index].mean_trial for index in indices]
    observed, simulated, low, high, free_running = (means[indices] for means in measure_check[3:])
    keys = (name, "", "") if tone else ("Simulated", "Free-running", "Observed")
    line_tone = tone or "estimate"
    # A `spread` is symmetric, so the band surrounds an invisible line at its midpoint.
    band = Line(f"{name}, band", trial, (low + high) / 2, line_tone, spread=(high - low) / 2)
    yield band._replace(width=0, key="", is_decorative=True)
    yield Line(f"{name}, simulated", trial, simulated, line_tone, width=1.5, key=keys[0])
    if not np.isnan(free_running).all():
        yield Line(
            f"{name}, free-running", trial, free_running, tone or "muted", "dot", 1, key=keys[1]
        )
    yield Points(f"{name}, observed", trial, observed, tone or "meal", 5, key=keys[2])


def _build_curve_panel(
    measure_check: MeasureCheck, cells_by_type: dict[str, list[int]], tone_indices: dict[str, int]
) -> Panel:
    """Return a panel with a curve over the cells at each of `cells_by_type`."""
    marks: list[Mark] = []
    for trial_type, indices in cells_by_type.items():
        tone = SERIES_TONES[tone_indices[trial_type] % len(SERIES_TONES)]
        marks += _iter_curve_marks(
            measure_check,
            indices,
            truncate_text(trial_type),
            tone if len(tone_indices) > 1 else None,
        )
    return Panel(marks, Axis("Trial in the block", whole=True), _build_value_axis(measure_check))


def _build_category_panel(
    measure_check: MeasureCheck, cells_by_type: dict[str, list[int]]
) -> Panel:
    """Return a panel with a row for each of `cells_by_type`, which have one cell each."""
    indices = [index for (index,) in cells_by_type.values()]
    observed, simulated, low, high, _ = (means[indices] for means in measure_check[3:])
    rows, gaps = np.arange(len(indices)), np.full(len(indices), np.nan)
    limits = np.column_stack([low, high, gaps]).ravel()
    band_rows = np.column_stack([rows, rows, gaps]).ravel()
    marks: list[Mark] = [
        Line("Band", limits, band_rows, "estimate-soft", width=14, key="", is_decorative=True),
        Points("Simulated", simulated, rows, "estimate", 5, "square", key=""),
        Points("Observed", observed, rows, "meal", 7, key=""),
    ]
    names = tuple(fill(truncate_text(name), _MAX_CATEGORY_LINE_LENGTH) for name in cells_by_type)
    y_axis = Axis("", (-0.5, len(indices) - 0.5), whole=True, is_reversed=True, names=names)
    return Panel(marks, _build_value_axis(measure_check), y_axis)


def _iter_panels(measure_check: MeasureCheck, group_labels: list[str]) -> Iterator[Panel]:
    """Yield a panel for each chunk of trial types and each group.

    Trial types that are presented once in a block, such as test cues, are drawn as categories.
    """
    measure = measure_check.measure
    cell_indices: dict[str, dict[int, list[int]]] = {}  # By trial type, and then by group.
    for index in np.flatnonzero(measure_check.trial_counts).tolist():
        cell = measure.cells[index]
        cell_indices.setdefault(cell.trial_type, {}).setdefault(cell.group_index, []).append(index)
    curve_types = [
        name for name, groups in cell_indices.items() if max(map(len, groups.values())) > 1
    ]
    category_types = [name for name in cell_indices if name not in curve_types]
    tone_indices = {name: index for index, name in enumerate(curve_types)}
    for trial_types, chunk_size in (curve_types, _MAX_CURVES), (category_types, _MAX_CATEGORIES):
        chunk_count = -(-len(trial_types) // chunk_size)
        for chunk_index in range(chunk_count):
            start, end = (
                len(trial_types) * index // chunk_count for index in (chunk_index, chunk_index + 1)
            )
            for group_index, group_label in enumerate(group_labels):
                cells_by_type = {
                    name: cell_indices[name][group_index]
                    for name in trial_types[start:end]
                    if group_index in cell_indices[name]
                }
                if not cells_by_type:
                    continue
                panel = (
                    _build_curve_panel(measure_check, cells_by_type, tone_indices)
                    if trial_types is curve_types
                    else _build_category_panel(measure_check, cells_by_type)
                )
                title_parts = (
                    truncate_text(group_label),
                    measure.name if measure.is_proportion else "",
                )
                yield panel._replace(title="\n".join(filter(None, title_parts)))


def build_predictive_plot(check: PredictiveCheck) -> Plot:
    """Plot the cells of `check`, with separate panels for each group."""
    panels = [
        panel
        for measure_check in check.measure_checks
        if measure_check.measure.is_plotted
        for panel in _iter_panels(measure_check, check.group_labels)
    ]
    notes = [
        "Dots are observed means. Bands hold 95% of the means of "
        f"{SIMULATION_COUNT} simulations of each trial, given the trials before it."
    ]
    if not np.isnan(check.measure_checks[0].free_running).all():
        notes.append("Dotted lines are free-running agents, whose payoffs are partly estimated.")
    if check.checked_participant_count < check.fitted_participant_count:
        notes.append(
            f"Of {check.checked_participant_count:,} of the "
            f"{check.fitted_participant_count:,} people."
        )
    if not all(measure_check.measure.is_plotted for measure_check in check.measure_checks):
        notes.append(
            f"There are over {MAX_PLOTTED_TRIAL_TYPES} trial types, so they are drawn together. "
            "The table of predictive checks lists each."
        )
    if len(panels) > _MAX_PANELS:
        notes.append(
            f"These are the first {_MAX_PANELS} of {len(panels):,} panels. "
            "The table of predictive checks has them all."
        )
    return Plot(panels[:_MAX_PANELS], notes=notes, columns=3 if len(check.group_labels) == 3 else 2)
