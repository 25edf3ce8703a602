"""The restaurant lesson page: event handling, rendering and CSV export.

The package must not import NumPy, because it is loaded at startup.
"""

from dataclasses import replace

from rwcore.common.parameter import format_number
from rwcore.common.spreadsheet import format_csv
from rwcore.restaurant import MAX_VISITS
from rwlab.ui.components.markup import render_tag
from rwlab.ui.framework.dom_patch import DomPatch, RenderStream, stream_download
from rwlab.ui.framework.page import ControlEvent, Page, PlaybackConfig, RenderContext, StateUpdate
from rwlab.ui.framework.url_state import QueryReader
from rwlab.ui.pages.lesson import charts, diagrams
from rwlab.ui.pages.lesson import state as page_state
from rwlab.ui.pages.lesson.questions import LESSON_QUESTIONS
from rwlab.ui.pages.lesson.state import LessonPageState, simulate_visits
from rwlab.ui.pages.lesson.summary_text import render_readouts


def _migrate_state(state: LessonPageState, query: QueryReader) -> LessonPageState:
    """Resolve the question in `query`, and record whether the URL held a non-default state."""
    scenario = replace(state, seed=LessonPageState.seed, picked=None)
    question = LESSON_QUESTIONS.resolve_question_id(state.question, query, scenario)
    return replace(state, question=question, from_link=state != LessonPageState())


def _describe_reset(state: LessonPageState) -> str:
    """Describe a reset of `state`, which keeps the seed and sliders but not past segments."""
    if all(segment[1:] == (state.true_value, state.noise) for segment in state.history):
        return "Back to the start, with the same meals to come."
    return (
        "Back to the start, with the restaurant as it is now: a true value of "
        f"{format_number(state.true_value)} and σ = {format_number(state.noise)}."
    )


def _handle_event(
    state: LessonPageState, event: ControlEvent
) -> LessonPageState | StateUpdate[LessonPageState]:
    """Apply `event` to `state`, with a notice for the events that need one."""
    if event.name == "ask":
        question = LESSON_QUESTIONS[event.value]
        return question.build_setup_update(
            replace(question.initial_scenario, seed=state.seed, question=question.id)
        )
    new_state = page_state.apply_event(state, event)
    if event.name == "reset" and state.visit_count:
        return StateUpdate(new_state, _describe_reset(state))
    if event.name == "reseed":
        has_same_meals = simulate_visits(new_state).meals == simulate_visits(state).meals
        notice = (
            "Any noisy meals to come will differ."
            if has_same_meals
            else "Same restaurant, other meals."
        )
        return StateUpdate(new_state, notice)
    if event.name == "best":
        return StateUpdate(new_state, f"The learning rate is now {format_number(new_state.alpha)}.")
    if event.name == "visit" and new_state.visit_count < state.visit_count + int(event.value):
        return StateUpdate(new_state, f"Stopped at the limit of {MAX_VISITS:,} visits.")
    return new_state


def _render_restaurant_note(state: LessonPageState) -> str:
    """Return the note on when the restaurant's sliders take effect."""
    if state.visit_count == MAX_VISITS:
        return "These act after a reset, as no more visits fit."
    if state.history and state.history[-1][1:] != (state.true_value, state.noise):
        return render_tag("b", f"Changed: takes effect on visit {state.visit_count + 1:,}.")
    return "These act from the next visit."


def _render_page(state: LessonPageState, context: RenderContext) -> RenderStream:
    """Yield the patches for the text, charts, diagrams and guided questions."""
    trajectory = simulate_visits(state)
    patch = DomPatch(
        html=render_readouts(state, trajectory),
        charts={
            "learning-curve": charts.build_learning_curve_chart(state, trajectory),
            "prediction-errors": charts.build_prediction_error_chart(state, trajectory),
            "trade-off": charts.build_trade_off_chart(state),
        },
        commands={"stale": None},
    )
    patch.html |= {
        "pin": "Unpin the learner" if state.pinned else "Pin this learner",
        "restaurant-note": _render_restaurant_note(state),
    }
    patch.values["pick"] = state.selected_visit or ""
    patch.set_visibility(opening_question=not state.visit_count, update=state.visit_count)
    patch.attributes["lesson"] = {"data-asking": bool(state.question)}
    patch.attributes["workbench"] = {"data-landing": state.visit_count > 1 or bool(state.question)}
    if state.from_link or state.question:
        patch.attributes["lesson"]["data-reached"] = True
    yield from (
        patch,
        diagrams.render_step_diagram(state, trajectory),
        diagrams.render_weight_diagram(state),
        diagrams.render_meal_distribution(state),
    )
    yield from LESSON_QUESTIONS.render_questions(state.question, state, context.open_details)


def _export_visits_csv(state: LessonPageState) -> RenderStream:
    """Stream a CSV download with one row per visit."""
    trajectory = simulate_visits(state)
    segment_by_visit = [segment for segment in state.history for _ in range(segment.visit_count)]
    columns: dict[str, list[float]] = {
        "visit": list(range(1, state.visit_count + 1)),
        "true_value": [segment.true_value for segment in segment_by_visit],
        "noise": [segment.noise_sd for segment in segment_by_visit],
        "alpha": [state.alpha] * state.visit_count,
        "estimate_before": trajectory.estimates[:-1],
        "feedback": trajectory.meals,
        "prediction_error": trajectory.errors,
        "estimate_after": trajectory.estimates[1:],
    }
    if state.pinned:
        columns["pinned_alpha"] = [state.pinned.alpha] * state.visit_count
        columns["pinned_estimate_after"] = simulate_visits(state, state.pinned).estimates[1:]
    rows = zip(*columns.values(), strict=True)
    yield from stream_download("restaurant-visits.csv", [format_csv([columns, *rows])])


_PLAYBACK = PlaybackConfig(
    350, page_state.advance_playback, ("reset", "ask", "pick", "step"), live_region_id="card-meal"
)
PAGE = Page(
    LessonPageState(),
    _handle_event,
    _render_page,
    {"csv": _export_visits_csv},
    _PLAYBACK,
    _migrate_state,
)
