"""Renders a `DatasetSummary`: its entries, and a strip chart of one participant's trials."""

import math
from collections.abc import Iterable

from rwcore.common.formatting import join_names
from rwcore.data import ImportResult
from rwcore.data.summary import DatasetSummary, TrialStrip
from rwcore.reporting.fit_methods import describe_row_counts
from rwlab.ui.components.markup import Markup, format_count, join_markup, render_tag

_LANE_HEIGHT, _MIN_BAR_HEIGHT, _MAX_BAR_HEIGHT = 10, 2.5, 8
"""In SVG units. A trial is one unit wide."""
_MIN_AXIS_LENGTH = 60
"""In trials. It keeps the bars of a short session narrow."""


def _compute_bar_heights(outcomes: list[float]) -> list[float]:
    """Scale `outcomes` linearly to the range of bar heights. NaN gets the minimum."""
    known_outcomes = [outcome for outcome in outcomes if not math.isnan(outcome)] or [0]
    low, high = min(known_outcomes), max(known_outcomes)
    scale = (_MAX_BAR_HEIGHT - _MIN_BAR_HEIGHT) / ((high - low) or 1)
    return [
        _MIN_BAR_HEIGHT + (0 if math.isnan(outcome) else (outcome - low) * scale)
        for outcome in outcomes
    ]


def _list_annotation_lanes(strip: TrialStrip) -> list[tuple[str, list[int]]]:
    """Return a lane for the trials with no feedback and one for unscored trials, if any."""
    lanes = [("no feedback", strip.no_feedback_indices), ("not scored", strip.unscored_indices)]
    return [(label, indices) for label, indices in lanes if indices]


def _render_path(css_class: str, segments: Iterable[str]) -> Markup:
    return render_tag("path", class_=css_class, d="".join(segments) or None)


def _describe_strip(strip: TrialStrip) -> str:
    """Return the strip's text alternative: the trials in each lane, and where learning restarts."""
    counts = [
        f"{label}, {format_count(len(indices), 'trial')}"
        for label, indices in (*strip.lanes, *_list_annotation_lanes(strip))
    ]
    restarts = join_names(str(index + 1) for index in strip.restart_indices)
    restart_text = f" Learning restarts at trial {restarts}." if restarts else ""
    return f"The first person's trials, by {strip.lane_type}: {'; '.join(counts)}.{restart_text}"


def _render_strip(strip: TrialStrip) -> Markup:
    """Render a label for each lane, and an SVG with a bar for each trial, scaled by its outcome."""
    annotation_lanes = _list_annotation_lanes(strip)
    lanes, bar_heights = [*strip.lanes, *annotation_lanes], _compute_bar_heights(strip.outcomes)
    trial_count, height = len(bar_heights), len(lanes) * _LANE_HEIGHT
    baselines = range(_LANE_HEIGHT - 1, height, _LANE_HEIGHT)
    paths = [
        _render_path("baselines", (f"M0 {y}H{trial_count}" for y in baselines)),
        _render_path(
            "trial-bars",
            (
                f"M{index + 0.5} {y}v-{bar_heights[index]:.1f}"
                for y, (_, indices) in zip(baselines, strip.lanes, strict=False)
                for index in indices
            ),
        ),
        _render_path(
            "annotation-bars",
            (
                f"M{index + 0.5} {y}v-{_LANE_HEIGHT // 2}"
                for y, (_, indices) in zip(
                    baselines[len(strip.lanes) :], annotation_lanes, strict=True
                )
                for index in indices
            ),
        ),
        _render_path("restart-lines", (f"M{index} 0V{height}" for index in strip.restart_indices)),
    ]
    svg = render_tag(
        "svg", *paths, viewBox=f"0 0 {max(trial_count, _MIN_AXIS_LENGTH)} {height}",
        preserveAspectRatio="none", role="img", aria_label=_describe_strip(strip),
    )  # fmt: skip
    labels = render_tag("div", *(render_tag("p", label) for label, _ in lanes), aria_hidden="true")
    return join_markup([labels, render_tag("div", svg)])


def _format_caption(strip: TrialStrip, first_trial: str) -> str:
    """Return the strip's legend in words, followed by the sentence `first_trial`."""
    trial_count = len(strip.outcomes)
    extent = "trials" if trial_count == strip.total_trial_count else f"first {trial_count} trials"
    restart_text = " Dashed lines are restarts." if strip.restart_indices else ""
    return (
        f"One person's {extent}, by {strip.lane_type}; taller bars are higher outcomes."
        f"{restart_text} {first_trial}"
    )


def render_summary(summary: DatasetSummary, import_result: ImportResult) -> dict[str, str]:
    """Return the HTML of the summary's elements, by id."""
    strip = summary.trial_strip
    caption = _format_caption(strip, import_result.first_trials(1)[0])
    return {
        "fit-sample-size": f"{summary.sample_size}. {describe_row_counts(import_result)}",
        "fit-summary-entries": join_markup(
            render_tag("div", render_tag("dt", term), render_tag("dd", description))
            for term, description in summary.entries
        ),
        "fit-trial-strip": join_markup(
            [_render_strip(strip), render_tag("figcaption", caption, class_="help")]
        ),
    }
