"""The lesson's SVG diagrams: one update step, the estimate's weights and the meal distribution.

This module computes values and positions. styles/lesson.css defines appearance and animation.
"""

import math
from functools import lru_cache

from rwcore import restaurant
from rwcore.common.parameter import format_number
from rwlab.ui.components.markup import (
    Markup,
    format_count,
    format_display_number,
    format_fixed,
    join_markup,
    render_tag,
    typeset_number,
)
from rwlab.ui.framework.dom_patch import DomPatch
from rwlab.ui.pages.lesson.state import LearningHistory, LessonPageState
from rwlab.ui.pages.lesson.summary_text import format_percent

MAX_WEIGHT_SLICES = 30
"""The number of recent meals drawn separately. Earlier meals are merged into one slice."""

_ESTIMATE_TEMPLATE = Markup(
    '<g class="new"><line y1="{top}em" y2="7em"/><circle cy="7em" r=".42em"/>'
    '<text class="number" id="step-new" y="7em"/><text class="word" y="12.2em">{word}</text></g>'
)
_INITIAL_MARKERS = _ESTIMATE_TEMPLATE.format(top=6.3, word="your estimate")
_STEP_TEMPLATE = Markup(
    '<g data-visit="{visit}">'
    '<rect class="gap" y="4.1em" width="100%" height=".9em"/>'
    '<rect class="share" y="4.1em" width="100%" height=".9em"/>'
    '<g class="outcome-marker"><line y1="2.9em" y2="5em"/><text id="step-meal" y=".8em"/>'
    '<svg x="-1.5em" y="1em" width="3em" height="2em" viewBox="10 18 76 46">'
    '<use href="#covered-dish"/></svg></g>'
    '<g class="between"><text id="step-gap" y="3.7em"/></g>'
    '<g class="old"><line y1="4.1em" y2="7em"/><circle cy="7em" r=".36em"/>'
    '<text class="number" id="step-old" y="7em"/><text class="word" y="12.2em">expected</text>'
    "</g>{estimate}</g>"
)


def _compute_ticks(meals: list[float]) -> range:
    """Return ticks that span 0 to 10 and all `meals`, and therefore every estimate."""
    low, high = min(0, min(meals, default=0)), max(10, max(meals, default=10))
    step = 2 if high - low <= 16 else 5
    return range(step * math.floor(low / step), step * math.ceil(high / step) + 1, step)


def _compute_position(value: float, ticks: range) -> float:
    """Return the position of `value` as a fraction of the range of `ticks`."""
    return (value - ticks[0]) / (ticks[-1] - ticks[0])


@lru_cache(maxsize=1)
def _render_tick_labels(ticks: range) -> Markup:
    """Render an SVG label for each of `ticks`."""
    return join_markup(
        render_tag("text", typeset_number(str(tick)), x=f"{_compute_position(tick, ticks):.2%}")
        for tick in ticks
    )


@lru_cache(maxsize=1)
def _render_step_markers(visit: int) -> Markup:
    """Render the markers for `visit`, or the initial estimate's if `visit` is 0.

    The HTML depends only on `visit`, so a new visit restarts the animation and a slider does not.
    """
    if not visit:
        return _INITIAL_MARKERS
    return _STEP_TEMPLATE.format(
        visit=visit, estimate=_ESTIMATE_TEMPLATE.format(top=4.1, word="estimate")
    )


def render_step_diagram(state: LessonPageState, trajectory: LearningHistory) -> DomPatch:
    """Render the selected visit's old estimate, meal and new estimate on a number line."""
    visit, ticks = state.selected_visit, _compute_ticks(trajectory.meals)
    values = {"new": trajectory.estimates[visit]}
    html: dict[str, str] = {
        "step-ruler": _render_tick_labels(ticks),
        "step-marks": _render_step_markers(visit),
    }
    aria_label, direction = (
        f"Your estimate is {format_display_number(values['new'])}, on a scale from 0 to 10.",
        "",
    )
    if visit:
        old_estimate, meal, error = (
            trajectory.estimates[visit - 1],
            trajectory.meals[visit - 1],
            trajectory.errors[visit - 1],
        )
        values |= {"old": old_estimate, "meal": meal}
        html |= {
            "step-old": format_display_number(old_estimate),
            "step-meal": f"meal {format_display_number(meal)}",
            "step-gap": f"gap {format_display_number(error, signed=True)}",
        }
        aria_label = (
            f"You expected {format_display_number(old_estimate)} and the meal scored "
            f"{format_display_number(meal)}, "
            f"so the estimate is now {format_display_number(values['new'])}."
        )
        direction = "down" if error < 0 else "up"
    style = ";".join(
        f"--{name}-at:{_compute_position(value, ticks):.4f}" for name, value in values.items()
    )
    return DomPatch(
        html=html | {"step-new": format_display_number(values["new"])},
        attributes={
            "step": {"style": style, "data-direction": direction, "aria-label": aria_label}
        },
    )


def render_weight_diagram(state: LessonPageState) -> DomPatch:
    """Render a unit bar divided into the weights of the initial estimate and of each meal."""
    visit_count = state.visit_count or 1
    boundaries = [
        restaurant.compute_retained_fraction(state.alpha, lag)
        for lag in range(1, min(visit_count, MAX_WEIGHT_SLICES) + 1)
    ]
    initial_weight = restaurant.compute_retained_fraction(state.alpha, visit_count)
    verb = "makes" if state.visit_count else "will make"
    caption = (
        f"After {format_count(visit_count, 'visit')}, the latest meal {verb} up "
        f"{format_percent(state.alpha)} "
        f"of the estimate, and the first guess {format_percent(initial_weight)}."
    )
    return DomPatch(
        html={"memory-caption": caption},
        attributes={
            "memory-guess": {"width": format_fixed(initial_weight, 4)},
            "memory-latest": {"x": format_fixed(boundaries[0], 4)},
            "memory-segments": {
                "d": "".join(f"M{boundary:.4f} 0v1" for boundary in boundaries if boundary > 0.02)
            },
        },
    )


def build_normal_density_path(half_width: float) -> str:
    """Return SVG path data for a Gaussian of SD 1 and height 1, over ±`half_width`."""
    x_values = [half_width * index / 12 for index in range(-12, 13)]
    curve = "".join(f"L{x:.2f} {-math.exp(-x * x / 2):.3f}" for x in x_values)
    return f"M{-half_width} 0{curve}L{half_width} 0"


def render_meal_distribution(state: LessonPageState) -> DomPatch:
    """Render the normal distribution from which the next meal is sampled."""
    mean, sd = state.true_value, state.noise
    if sd:
        low, high = (typeset_number(format_number(round(mean + sign * sd, 9))) for sign in (-1, 1))
        caption = f"About two meals in three will score between {low} and {high}."
    else:
        caption = f"With no noise, every meal will score exactly {format_number(mean)}."
    # SVG does not render a shape that is scaled to zero width.
    transform = f"translate({mean:.3f}) scale({max(sd, 0.01):.3f} 1)"
    return DomPatch(
        html={"kitchen-caption": caption}, attributes={"kitchen-bell": {"transform": transform}}
    )
