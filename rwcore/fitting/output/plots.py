"""Plots of every participant's estimates, and of the model comparison."""

import numpy as np

from rwcore.common.parameter import truncate_text
from rwcore.data.dataset import Dataset
from rwcore.fitting.estimation import ModelFit
from rwcore.fitting.output.group_tables import group_by_condition
from rwcore.fitting.output.tables import ParameterIntervals
from rwcore.plot import SERIES_TONES, Axis, Line, Mark, Panel, Plot, Points

_MAX_PLOTTED_PARTICIPANTS = 120


def format_participant(dataset: Dataset, participant_index: int) -> str:
    """Return the participant's name, with any condition in parentheses."""
    condition = dataset.conditions[participant_index]
    return truncate_text(dataset.participants[participant_index]) + (
        f" ({truncate_text(condition)})" if condition else ""
    )


def describe_subject(model_fit: ModelFit, participant_index: int | None = None) -> str:
    """Return a caption that names the model, and the participant if one is given."""
    caption = f"Model: {model_fit.behavior_model.name}."
    if participant_index is None:
        return caption
    dataset = model_fit.dataset
    return f"{caption} Participant: {format_participant(dataset, participant_index)}."


def build_estimates_plot(model_fit: ModelFit, intervals: ParameterIntervals) -> Plot:
    """Plot each parameter's estimates and `intervals`, sorted by value within each condition."""
    panels, estimates = [], model_fit.comparable_estimates
    stride = -(-len(model_fit.participant_indices) // _MAX_PLOTTED_PARTICIPANTS)
    marker_size = 7 if len(model_fit.participant_indices) <= 60 else 4
    for key in model_fit.largest_subgroup_fit.objective.parameter_keys or estimates:
        marks: list[Mark] = []
        values, offset, groups = estimates[key], 0, group_by_condition(model_fit, key)
        if len(groups) > len(SERIES_TONES):
            groups = {"": np.flatnonzero(~np.isnan(values))}
        for tone, (condition, participant_indices) in zip(
            SERIES_TONES, groups.items(), strict=False
        ):
            participant_indices = participant_indices[
                np.argsort(values[participant_indices], kind="stable")
            ]
            participant_indices = participant_indices[
                np.linspace(0, len(participant_indices) - 1, -(-len(participant_indices) // stride))
                .round()
                .astype(np.intp)
            ]
            positions = offset + 1 + np.arange(len(participant_indices))
            offset = offset + len(participant_indices)
            if key in intervals:
                limits = np.column_stack(
                    [intervals[key][participant_indices], np.full(len(participant_indices), np.nan)]
                )
                interval_lines = np.repeat(positions, 3), limits.ravel()
                marks.append(
                    Line(
                        "95% interval",
                        *interval_lines,
                        "faint",
                        width=marker_size / 5,
                        is_decorative=True,
                    )
                )
            marks.append(
                Points(
                    condition or "Estimate",
                    positions,
                    values[participant_indices],
                    tone,
                    marker_size,
                )
            )
        x_axis = Axis("People, in order", (0.5, offset + 0.5), whole=True, has_ticks=False)
        panels.append(
            Panel(marks, x_axis, Axis(model_fit.behavior_model.parameters[key].name, (0,)))
        )
    return Plot(
        panels, notes=[f"One person in {stride} is drawn, evenly by rank."] if stride > 1 else []
    )
