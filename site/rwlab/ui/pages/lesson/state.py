"""The lesson's page state, its URL serialization, its event reducer and its simulation."""

import dataclasses
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, NamedTuple

from rwcore import restaurant
from rwcore.common.errors import InputError
from rwcore.common.parameter import SEED, Parameter, format_number, quote_text
from rwcore.restaurant import MAX_VISITS, StationarySegment
from rwlab.ui.framework.page import ControlEvent, generate_seed
from rwlab.ui.framework.state_fields import (
    FieldCodec,
    apply_control_value,
    declare_field,
    declare_number_field,
)

RESTAURANT_PARAMETERS = (restaurant.TRUE_VALUE, restaurant.NOISE)
LEARNER_PARAMETERS = (restaurant.LEARNING_RATE, restaurant.INITIAL_ESTIMATE)
VISIT_PARAMETER = Parameter("pick", "", "A visit's number", "", 1, 1, MAX_VISITS, 1, whole=True)
DEFAULT_VISIT_COUNT = 20


class LearnerSettings(NamedTuple):
    """A learner's learning rate and initial estimate."""

    alpha: float
    initial: float


def _format_numbers(numbers: tuple[float, ...]) -> str:
    """Format `numbers` as a colon-separated list."""
    return ":".join(map(format_number, numbers))


def _parse_numbers(text: str, parameters: tuple[Parameter, ...]) -> list[Any]:
    """Parse colon-separated `text` as one value for each of `parameters`."""
    fields = text.split(":")
    if len(fields) != len(parameters):
        raise InputError(f"{quote_text(text)} should be {len(parameters)} numbers.")
    return [
        parameter.parse_value(field) for parameter, field in zip(parameters, fields, strict=True)
    ]


def _parse_history(text: str) -> tuple[StationarySegment, ...]:
    """Parse comma-separated `visit_count:true_value:noise_sd` segments."""
    count_parameter = replace(VISIT_PARAMETER, name="The number of visits")
    segment_texts = text.split(",", MAX_VISITS)
    history = tuple(
        StationarySegment(*_parse_numbers(segment_text, (count_parameter, *RESTAURANT_PARAMETERS)))
        for segment_text in segment_texts
    )
    if sum(segment.visit_count for segment in history) > MAX_VISITS:
        raise InputError(f"It has more than the limit of {MAX_VISITS:,} visits.")
    return history


def _format_history(history: tuple[StationarySegment, ...]) -> str:
    """Format `history` for `_parse_history`."""
    return ",".join(map(_format_numbers, history))


def _parse_learner(text: str) -> LearnerSettings:
    """Parse `alpha:initial`."""
    return LearnerSettings(*_parse_numbers(text, LEARNER_PARAMETERS))


@dataclass(frozen=True)
class LessonPageState:
    """The lesson's state. Field names are the default URL query keys and control names."""

    true_value: float = declare_number_field(restaurant.TRUE_VALUE)
    """The mean meal quality from the next visit on."""
    noise: float = declare_number_field(restaurant.NOISE)
    """The SD of meal quality from the next visit on."""
    alpha: float = declare_number_field(restaurant.LEARNING_RATE)
    """The learning rate."""
    initial: float = declare_number_field(restaurant.INITIAL_ESTIMATE)
    """The estimate before the first visit."""
    seed: int = declare_number_field(SEED, control=False)
    """The seed of the meal noise."""
    history: tuple[StationarySegment, ...] = declare_field(
        (), FieldCodec(_parse_history, _format_history, "visits", control=False)
    )
    """The visits so far, as segments of constant true value and noise."""
    pinned: LearnerSettings | None = declare_field(
        None, FieldCodec(_parse_learner, _format_numbers, control=False)
    )
    """A second learner that receives the same meals, for comparison."""
    picked: int | None = declare_field(
        None, FieldCodec(VISIT_PARAMETER.parse_value, key="pick", control=False)
    )
    """The 1-based visit whose equation is shown, or None for the latest."""
    question: str = declare_field("", FieldCodec(str, control=False))
    """The ID of the open guided question, or an empty string."""
    from_link: bool = dataclasses.field(default=False, compare=False)
    """Whether the URL held a non-default state, which shows the expected path immediately."""

    def __post_init__(self) -> None:
        """Reset `picked` unless it precedes the latest visit."""
        if self.picked and self.picked >= self.visit_count:
            object.__setattr__(self, "picked", None)

    @property
    def visit_count(self) -> int:
        """The total number of visits."""
        return sum(segment.visit_count for segment in self.history)

    @property
    def selected_visit(self) -> int:
        """The 1-based visit that the step diagram shows, or 0 before the first visit."""
        return self.picked or self.visit_count

    @property
    def current_segment(self) -> StationarySegment:
        """The current restaurant settings over all visits so far, or `DEFAULT_VISIT_COUNT`."""
        return StationarySegment(
            self.visit_count or DEFAULT_VISIT_COUNT, self.true_value, self.noise
        )

    @property
    def learner(self) -> LearnerSettings:
        """The current learner's settings."""
        return LearnerSettings(self.alpha, self.initial)


class LearningHistory(NamedTuple):
    """One learner's meals, estimates and prediction errors, by visit."""

    meals: list[float]
    estimates: list[float]
    """One longer than `meals`: index 0 is the initial estimate."""
    errors: list[float]


_sample_meals_cached = lru_cache(maxsize=2)(restaurant.sample_meals)


@lru_cache(maxsize=4)
def _simulate_learner(
    history: tuple[StationarySegment, ...], seed: int, learner: LearnerSettings
) -> LearningHistory:
    """Run `learner` on the meals sampled from `history` with `seed`."""
    meals = _sample_meals_cached(history, seed)
    estimates = restaurant.learn(meals, *learner)
    return LearningHistory(meals, estimates, list(map(float.__sub__, meals, map(float, estimates))))


def simulate_visits(
    state: LessonPageState, learner: LearnerSettings | None = None
) -> LearningHistory:
    """Return the cached simulation of `learner`, by default the current one, on `state`'s meals."""
    return _simulate_learner(state.history, state.seed, learner or state.learner)


@lru_cache(maxsize=1)
def compute_best_rate(initial: float, segment: StationarySegment) -> float:
    """Return the optimal learning rate, rounded to the two significant digits displayed."""
    return float(f"{restaurant.find_optimal_learning_rate(initial, segment):.2g}")


def _add_visits(state: LessonPageState, visit_count: int) -> LessonPageState:
    """Append up to `visit_count` visits, extending the last segment if its settings match."""
    visit_count = min(visit_count, MAX_VISITS - state.visit_count)
    if not visit_count:
        raise InputError(f"The limit is {MAX_VISITS:,} visits. Reset to start again.")
    earlier_segments, new_segment = (
        state.history,
        StationarySegment(visit_count, state.true_value, state.noise),
    )
    if earlier_segments and earlier_segments[-1][1:] == new_segment[1:]:
        earlier_segments, new_segment = (
            earlier_segments[:-1],
            new_segment._replace(visit_count=earlier_segments[-1].visit_count + visit_count),
        )
    return replace(state, history=(*earlier_segments, new_segment), picked=None)


def advance_playback(state: LessonPageState) -> LessonPageState | None:
    """Return `state` with one more visit, or None at `MAX_VISITS`."""
    return _add_visits(state, 1) if state.visit_count < MAX_VISITS else None


def _select_visit(state: LessonPageState, visit: int) -> LessonPageState:
    """Select the 1-based `visit`, clamped to the visits so far."""
    if not state.visit_count:
        raise InputError("There are no visits yet.")
    return replace(state, picked=max(visit, 1))


def apply_event(state: LessonPageState, event: ControlEvent) -> LessonPageState:
    """Return the state after `event`. Raise InputError if its value is invalid."""
    match event.name:
        case "visit":
            return _add_visits(state, int(event.value))
        case "reset":
            return replace(state, history=())
        case "reseed":
            return replace(state, seed=generate_seed())
        case "best":
            return replace(state, alpha=compute_best_rate(state.initial, state.current_segment))
        case "close-question":
            return replace(state, question="")
        case "pin":
            return replace(state, pinned=None if state.pinned else state.learner)
        case "pick":
            return _select_visit(state, int(VISIT_PARAMETER.parse_value(event.value)))
        case "step":
            return _select_visit(state, state.selected_visit + int(event.value))
    return apply_control_value(state, event.name, event.value)
