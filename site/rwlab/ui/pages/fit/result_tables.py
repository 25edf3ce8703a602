"""Formats fit results as sentences and HTML tables."""

import math
from collections import Counter
from itertools import groupby

from rwcore.fitting.diagnostics import FLAG_DESCRIPTIONS
from rwcore.fitting.estimation import ModelFit
from rwcore.fitting.output import tables
from rwcore.fitting.output.plots import format_participant
from rwlab.ui.components.markup import (
    Markup,
    format_display_number,
    join_markup,
    render_table,
    render_tag,
    typeset_number,
)

MAX_ROWS = 100
"""The number of rows on one page of a table."""


def format_value(value: float | None) -> str:
    """Format `value` with two decimals, or more if needed for two significant figures."""
    if value is None or math.isnan(value):
        return "–"
    if value and abs(value) < 1e-4:
        return typeset_number(f"{value:.1e}")
    return format_display_number(
        value, max(2, 1 - math.floor(math.log10(abs(value)))) if value else 2
    )


def _format_estimate(
    model_fit: ModelFit, intervals: tables.ParameterIntervals, key: str, participant_index: int
) -> str:
    """Format one participant's estimate of parameter `key`, with its interval if it has one."""
    value = format_value(model_fit.estimates[key][participant_index])
    if key not in intervals or math.isnan(model_fit.nll[participant_index]):
        return value
    return f"{value} ({' to '.join(map(format_value, intervals[key][participant_index]))})"


def build_participant_options(model_fit: ModelFit, selected_index: int) -> dict[str, str]:
    """Return the options of the participant `<select>`, keyed by one-based participant number.

    Each participant on the table page of `selected_index` has one, and so does each other page.
    """
    dataset = model_fit.dataset
    options: dict[str, str] = {}
    for page_index, indices in groupby(
        model_fit.participant_indices.tolist(),
        lambda participant_index: participant_index // MAX_ROWS,
    ):
        page_indices = list(indices)
        if page_index == selected_index // MAX_ROWS:
            options |= {
                str(participant_index + 1): format_participant(dataset, participant_index)
                for participant_index in page_indices
            }
        else:
            first_label, last_label = (
                format_participant(dataset, page_indices[0]),
                format_participant(dataset, page_indices[-1]),
            )
            options[str(page_indices[0] + 1)] = f"{first_label} to {last_label}…"
    return options


def render_participant_table(
    model_fit: ModelFit,
    intervals: tables.ParameterIntervals,
    participant_flags: list[list[str]],
    selected_index: int,
) -> Markup:
    """Render the page of the participant table that contains `selected_index`."""
    dataset, first_index = model_fit.dataset, selected_index - selected_index % MAX_ROWS
    listed_indices = range(first_index, min(first_index + MAX_ROWS, len(dataset.participants)))
    caption = "Estimates, with 95% intervals. Misfit is the negative log likelihood."
    if len(listed_indices) < len(dataset.participants):
        caption += (
            f" These are people {first_index + 1:,} to {listed_indices.stop:,} of "
            f"{len(dataset.participants):,}."
        )
    names = [model_fit.behavior_model.parameters[key].name for key in model_fit.estimates]
    rows = (
        [
            format_participant(dataset, participant_index),
            *(
                _format_estimate(model_fit, intervals, key, participant_index)
                for key in model_fit.estimates
            ),
            f"{model_fit.trial_counts[participant_index]:,}",
            format_value(model_fit.nll[participant_index]),
            "; ".join(participant_flags[participant_index]),
        ]
        for participant_index in listed_indices
    )
    row_attributes = (
        {
            "data-pick": participant_index + 1,
            "aria-current": "true" if participant_index == selected_index else None,
        }
        for participant_index in listed_indices
    )
    return render_table(
        caption, ["Participant", *names, "Trials", "Misfit", "Flags"], rows, row_attributes
    )


def render_flag_list(participant_flags: list[list[str]]) -> Markup:
    """Render each type of flag in `participant_flags`, with its count and its description."""
    flag_counts = Counter(
        flag_type
        for flags in participant_flags
        for flag_type in FLAG_DESCRIPTIONS
        if any(flag_type in flag for flag in flags)
    )
    return join_markup(
        render_tag(
            "li",
            render_tag("b", f"{flag_type.capitalize()} ({count:,} of {len(participant_flags):,})."),
            " ",
            FLAG_DESCRIPTIONS[flag_type],
        )
        for flag_type, count in flag_counts.most_common()
    )
