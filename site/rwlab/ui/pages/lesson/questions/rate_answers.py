"""Answers that compare learning rates: from the start, at a rate of 1, and after a change."""

from rwcore import restaurant
from rwcore.common.job import Job
from rwcore.common.parameter import format_number
from rwlab.ui.components.guided_questions import join_sentences
from rwlab.ui.components.markup import format_count, format_display_number
from rwlab.ui.pages.lesson.measures import (
    ScoreComparison,
    compute_recent_rms,
    count_visits_to_converge,
    replicate_comparisons,
)
from rwlab.ui.pages.lesson.questions.answer_parts import (
    CURRENT_LEARNER_LABEL,
    PINNED_LEARNER_LABEL,
    check_has_visits,
    describe_convergence,
    describe_learners,
    describe_rms,
    find_last_change,
    format_noise_range,
    format_steady_state_prefix,
    list_learners,
    order_by_rate,
)
from rwlab.ui.pages.lesson.questions.noise_answers import describe_estimate_and_meal_rms
from rwlab.ui.pages.lesson.state import LessonPageState, simulate_visits


def describe_rates_setup(state: LessonPageState) -> str:
    """Describe the setup of the "rates" question."""
    meals = format_count(state.visit_count, "meal")
    return (
        f"Two learners eat the same {meals} at {format_noise_range(state.history)}. "
        f"{describe_learners(state)}"
    )


def _measure_convergence(state: LessonPageState) -> list[float]:
    """Return each learner's number of visits to converge from the start."""
    return [count_visits_to_converge(state, learner) for learner in list_learners(state)]


def _measure_learner_rms(state: LessonPageState) -> list[float]:
    """Return each learner's recent RMS distance from the true value."""
    trajectories = (simulate_visits(state, learner) for learner in list_learners(state))
    return [compute_recent_rms(state, trajectory.estimates) for trajectory in trajectories]


_CONVERGENCE_CLAUSES = (
    f"{CURRENT_LEARNER_LABEL} got close first",
    f"{PINNED_LEARNER_LABEL} got close first",
    "neither got close before the other",
)
_LEARNER_RMS_CLAUSES = (
    f"{CURRENT_LEARNER_LABEL} stayed closer over those visits",
    f"{PINNED_LEARNER_LABEL} stayed closer over those visits",
    "their distances were equal to two decimals",
)


def report_rates(state: LessonPageState) -> str:
    """Report both learners' convergence, recent RMS distance and steady-state RMSE."""
    current_rmse, pinned_rmse = (
        format_display_number(restaurant.compute_steady_state_rmse(*learner, state.history[-1]))
        for learner in list_learners(state)
    )
    return join_sentences(
        describe_convergence("the truth", _measure_convergence(state)),
        describe_rms(
            state, (CURRENT_LEARNER_LABEL, PINNED_LEARNER_LABEL), _measure_learner_rms(state)
        ),
        f"{format_steady_state_prefix(state)}, those settle at {current_rmse} and {pinned_rmse}.",
    )


def conclude_rates(state: LessonPageState) -> Job[str]:
    """Compare the learners' convergence and RMS distance across seeds."""
    speed, distance = yield from replicate_comparisons(
        state,
        ScoreComparison(_measure_convergence, _CONVERGENCE_CLAUSES),
        ScoreComparison(_measure_learner_rms, _LEARNER_RMS_CLAUSES),
    )
    has_trade_off = (speed.reliable_ordering, distance.reliable_ordering) == order_by_rate(state)
    conclusion = "Speed is paid for in steadiness." if has_trade_off else ""
    return join_sentences(speed.text, distance.text, conclusion)


def describe_forgetting_setup(state: LessonPageState) -> str:
    """Describe the setup of the "forgetful" question."""
    fraction_text = {0.0: "none", 1.0: "all"}.get(state.alpha, "part")
    return (
        f"With α = {format_number(state.alpha)}, {fraction_text} of each surprise is "
        f"taken to heart."
    )


def report_forgetting(state: LessonPageState) -> str:
    """Report how the estimate relates to the last meal."""
    trajectory = simulate_visits(state)
    explanation = {
        0.0: "It never leaves the first guess.",
        1.0: "It becomes the last meal, and all earlier ones are forgotten.",
    }.get(state.alpha, "It blends the last meal with what came before. Only α = 1 forgets it all.")
    return (
        f"{explanation} The last meal scored {format_display_number(trajectory.meals[-1])}, "
        f"and the estimate is "
        f"{format_display_number(trajectory.estimates[-1])}. "
        f"{describe_estimate_and_meal_rms(state)}"
    )


def check_has_change(state: LessonPageState) -> str:
    """Return the reason that there is no answer if the true value never changed, else ""."""
    has_change = state.visit_count and find_last_change(state)
    return (
        ""
        if has_change
        else check_has_visits(state) or "The true value was the same on every visit."
    )


def describe_change_setup(state: LessonPageState) -> str:
    """Describe the setup of the "change" question."""
    change = find_last_change(state)
    assert change
    return (
        f"After {format_count(change.last_visit_before, 'visit')} the true value "
        f"{'drops' if change.new_value < change.old_value else 'rises'} from "
        f"{format_number(change.old_value)} to "
        f"{format_number(change.new_value)}. {describe_learners(state)}"
    )


def _measure_reconvergence(state: LessonPageState) -> list[float]:
    """Return each learner's number of visits to converge after the last change."""
    change = find_last_change(state)
    assert change
    learners = list_learners(state)
    return [
        count_visits_to_converge(state, learner, change.last_visit_before) for learner in learners
    ]


def report_change(state: LessonPageState) -> str:
    """Report each learner's convergence after the last change."""
    return describe_convergence("the new value", _measure_reconvergence(state))


def conclude_change(state: LessonPageState) -> Job[str]:
    """Compare the learners' convergence after the last change across seeds."""
    if not state.pinned:
        return ""
    comparison = ScoreComparison(_measure_reconvergence, _CONVERGENCE_CLAUSES)
    (result,) = yield from replicate_comparisons(state, comparison)
    rate_order = order_by_rate(state)
    # A learner that starts within 1 point did not need to reconverge.
    if (
        rate_order
        and result.reliable_ordering == rate_order[0]
        and all(_measure_reconvergence(state))
    ):
        return (
            f"{result.text} The long memory that steadies a slow learner also holds it back "
            "when the world changes."
        )
    return result.text
