"""The lesson's five guided questions.

An answer first reports the current run. It draws a general conclusion only from a closed form, or
from a comparison that other seeds reproduce.
"""

from dataclasses import replace

from rwcore.restaurant import StationarySegment
from rwlab.ui.components.guided_questions import (
    GuidedQuestion,
    GuidedQuestionSet,
)
from rwlab.ui.pages.lesson.questions.answer_parts import check_has_pinned_run, check_has_visits
from rwlab.ui.pages.lesson.questions.noise_answers import (
    check_visit_count,
    conclude_errors,
    conclude_noise,
    describe_noise_setup,
    report_errors,
    report_noise,
)
from rwlab.ui.pages.lesson.questions.rate_answers import (
    check_has_change,
    conclude_change,
    conclude_rates,
    describe_change_setup,
    describe_forgetting_setup,
    describe_rates_setup,
    report_change,
    report_forgetting,
    report_rates,
)
from rwlab.ui.pages.lesson.state import (
    LearnerSettings,
    LessonPageState,
)


def _build_scenario(
    alpha: float, *history: StationarySegment, pinned_alpha: float | None = None
) -> LessonPageState:
    """Build a question's initial state, with the sliders at the last segment of `history`."""
    state = LessonPageState(history[-1].true_value, history[-1].noise_sd, alpha, history=history)
    return (
        state
        if pinned_alpha is None
        else replace(state, pinned=LearnerSettings(pinned_alpha, state.initial))
    )


LESSON_QUESTIONS = GuidedQuestionSet(
    GuidedQuestion(
        "rates",
        "The hare and the tortoise",
        _build_scenario(0.5, StationarySegment(50, 9, 1), pinned_alpha=0.1),
        describe_rates_setup,
        "Who gets close first, and who then stays closer?",
        report_rates,
        check_has_pinned_run,
        conclude_rates,
    ),
    GuidedQuestion(
        "noise",
        "An erratic kitchen",
        _build_scenario(0.2, StationarySegment(50, 9, 4)),
        describe_noise_setup,
        "Can the estimate get closer to the truth than single meals do?",
        report_noise,
        check_has_visits,
        conclude_noise,
    ),
    GuidedQuestion(
        "forgetful",
        "Only as good as the last meal",
        _build_scenario(1, StationarySegment(30, 9, 1.5)),
        describe_forgetting_setup,
        "What does the estimate become?",
        report_forgetting,
        check_has_visits,
    ),
    GuidedQuestion(
        "errors",
        "Shrinking surprises",
        _build_scenario(0.2, StationarySegment(60, 9, 0.8)),
        lambda state: "Watch the bars under the learning curve.",
        "Do the prediction errors shrink, and will they reach zero?",
        report_errors,
        check_visit_count,
        conclude_errors,
    ),
    GuidedQuestion(
        "change",
        "A new chef",
        _build_scenario(
            0.5, StationarySegment(40, 9, 1), StationarySegment(40, 3, 1), pinned_alpha=0.1
        ),
        describe_change_setup,
        "How long does it take to catch up with the change?",
        report_change,
        check_has_change,
        conclude_change,
    ),
)
