"""Answers about noise: the estimate's error, and the size of prediction errors."""

from dataclasses import replace
from statistics import fmean

from rwcore import restaurant
from rwcore.common.job import Job
from rwlab.ui.components.guided_questions import join_sentences
from rwlab.ui.components.markup import format_display_number, round_half_up
from rwlab.ui.pages.lesson.measures import (
    EARLY_VISITS,
    RECENT_VISITS,
    ScoreComparison,
    compute_recent_rms,
    replicate_comparisons,
)
from rwlab.ui.pages.lesson.questions.answer_parts import (
    describe_learners,
    describe_rms,
    find_last_change,
    format_noise_range,
    format_positive_value,
    format_steady_state_prefix,
)
from rwlab.ui.pages.lesson.state import LessonPageState, simulate_visits


def describe_noise_setup(state: LessonPageState) -> str:
    """Describe the setup of the "noise" question."""
    return (
        f"The kitchen's noise is {format_noise_range(state.history)}. "
        f"{describe_learners(replace(state, pinned=None))}"
    )


def _measure_estimate_and_meal_rms(state: LessonPageState) -> list[float]:
    """Return the recent RMS distances of the estimates and the meals from the true value."""
    trajectory = simulate_visits(state)
    return [
        compute_recent_rms(state, values) for values in (trajectory.estimates, trajectory.meals)
    ]


def describe_estimate_and_meal_rms(state: LessonPageState) -> str:
    """Describe the recent RMS distances of the estimates and the meals."""
    names = "the estimate", "single meals"
    return describe_rms(state, names, _measure_estimate_and_meal_rms(state))


def _describe_noise_limit(state: LessonPageState) -> str:
    """Describe the estimate's steady-state SD."""
    noise_sd = state.history[-1].noise_sd
    if state.alpha == 0:
        return "With α = 0 the estimate ignores every meal, so only the first guess counts."
    if noise_sd == 0:
        return f"{format_steady_state_prefix(state)}, nothing keeps the estimate from the truth."
    if state.alpha == 1:
        return "With α = 1 nothing is averaged, so the estimate is as noisy as the meals."
    steady_state_sd = restaurant.compute_steady_state_sd(state.alpha, noise_sd)
    effect = "cancels some of the noise but never all"
    if round_half_up(steady_state_sd) >= round_half_up(noise_sd):
        effect = "removes too little noise to show"
    return (
        f"{format_steady_state_prefix(state)}, averaging {effect}: the estimate's distance "
        f"settles at "
        f"{format_positive_value(steady_state_sd)}."
    )


def report_noise(state: LessonPageState) -> str:
    """Report the range of the meals, and the estimate's recent and steady-state distances."""
    meals = simulate_visits(state).meals
    low, high = round_half_up(min(meals), 1), round_half_up(max(meals), 1)
    has_range = low != high
    return join_sentences(
        f"Meals ran from {format_display_number(low, 1)} to {format_display_number(high, 1)}."
        if has_range
        else "",
        "Luck does not stop at 0 or 10." if has_range and (low < 0 or high > 10) else "",
        describe_estimate_and_meal_rms(state),
        _describe_noise_limit(state),
    )


def conclude_noise(state: LessonPageState) -> Job[str]:
    """Compare the RMS distances of the estimates and the meals across seeds."""
    clauses = (
        "the estimate did better than single meals",
        "the estimate did worse than single meals",
        "the estimate and single meals did equally well, to two decimals",
    )
    comparison = ScoreComparison(_measure_estimate_and_meal_rms, clauses)
    (result,) = yield from replicate_comparisons(state, comparison)
    return result.text


def check_visit_count(state: LessonPageState) -> str:
    """Return the reason that there is no answer if two error windows do not fit, else ""."""
    if state.visit_count >= 2 * EARLY_VISITS:
        return ""
    return f"It takes {2 * EARLY_VISITS} visits, and this run has {state.visit_count or 'none'}."


def _measure_error_sizes(state: LessonPageState) -> list[float]:
    """Return the mean absolute error of the early visits and of the recent ones, as printed."""
    errors = simulate_visits(state).errors
    windows = errors[:EARLY_VISITS], errors[EARLY_VISITS:][-RECENT_VISITS:]
    return [round_half_up(fmean(map(abs, window))) for window in windows]


def _describe_error_limit(state: LessonPageState) -> str:
    """Describe the steady-state mean absolute prediction error."""
    noise_sd = state.history[-1].noise_sd
    if state.alpha == 0:
        return "With α = 0 nothing is learned, so any change in them is not the learner's doing."
    if noise_sd == 0:
        return (
            f"{format_steady_state_prefix(state)}, learning takes them as close to zero "
            f"as you like."
        )
    steady_state_error = format_positive_value(
        restaurant.compute_steady_state_abs_error(state.alpha, noise_sd)
    )
    return (
        "Learning can mend a wrong first guess, but nobody can predict noise. "
        f"{format_steady_state_prefix(state)}, their mean size is {steady_state_error}, and "
        f"never zero."
    )


def report_errors(state: LessonPageState) -> str:
    """Report the early, recent and steady-state sizes of the prediction error."""
    (early, recent), change = _measure_error_sizes(state), find_last_change(state)
    recent_count = min(state.visit_count - EARLY_VISITS, RECENT_VISITS)
    has_noise_changed = len({segment.noise_sd for segment in state.history}) > 1
    return join_sentences(
        f"The first {EARLY_VISITS} errors had a mean size of {format_display_number(early)}, "
        f"and the last "
        f"{recent_count} of {format_display_number(recent)}.",
        f"The true value changed after visit {change.last_visit_before:,}." if change else "",
        "The noise changed during the run." if has_noise_changed else "",
        _describe_error_limit(state),
    )


def conclude_errors(state: LessonPageState) -> Job[str]:
    """Compare the early and recent error sizes across seeds."""
    clauses = "the errors grew", "the errors shrank", "the errors kept their size, to two decimals"
    (result,) = yield from replicate_comparisons(
        state, ScoreComparison(_measure_error_sizes, clauses)
    )
    return result.text
