"""The exercises page: a design with hidden results, and values for a student to calculate."""

from contextlib import suppress
from functools import lru_cache
from itertools import pairwise

from rwcore.common.errors import InputError
from rwcore.common.formatting import format_count
from rwcore.common.job import Job
from rwcore.design import editing, read_design
from rwcore.exercises import Exercise, Grader, build_exercise
from rwlab.ui.components.answer_key import describe_undetected_misconceptions
from rwlab.ui.components.markup import join_markup, render_tag
from rwlab.ui.components.model_controls import show_equations
from rwlab.ui.framework.dom_patch import DomPatch, RenderStream
from rwlab.ui.framework.page import Page, RenderContext
from rwlab.ui.framework.session_local import SessionLocal
from rwlab.ui.framework.url_state import compress_text, format_query
from rwlab.ui.pages.exercises.builtin_exercises import BUILTIN_EXERCISES
from rwlab.ui.pages.exercises.grading_feedback import (
    format_score,
    grade_answers,
    is_exercise_solved,
    render_grades,
)
from rwlab.ui.pages.exercises.problem_statement import describe_symbols, render_value_items
from rwlab.ui.pages.exercises.state import SHARED_EXERCISE_ID, ExercisesPageState, apply_event
from rwlab.ui.pages.exercises.worksheet import format_common_values, render_sheet

_GRADERS = SessionLocal(dict[str, tuple[str, Grader]])
"""The design text and its grader, by exercise ID."""


def _load_grader(state: ExercisesPageState, exercise_id: str) -> Job[Grader]:
    """Return the cached grader of `exercise_id`, rebuilding it if the design text changed."""
    text = state.exercises[exercise_id].text
    graders = _GRADERS.get()
    if exercise_id not in graders or graders[exercise_id][0] != text:
        exercise = yield from build_exercise(read_design(text, notes=False))
        graders[exercise_id] = text, Grader(exercise)
    return graders[exercise_id][1]


def _parse_title(text: str) -> str:
    """Return the truncated title comment of the design `text`, or a default title."""
    return editing.parse_title_comment(text).title[:200] or "An exercise"


def _render_heading(state: ExercisesPageState) -> DomPatch:
    """Render the open exercise's title, prompt and navigation links."""
    exercise_id = state.exercise_id
    text = state.exercises[exercise_id].text
    paragraphs = filter(None, editing.parse_title_comment(text).about.split("\n"))
    design_query = {"design": compress_text(text)}
    share_query = format_query(
        design_query if exercise_id == SHARED_EXERCISE_ID else {"exercise": exercise_id}
    )
    position_text = (
        f"Exercise {list(BUILTIN_EXERCISES).index(exercise_id) + 1} of {len(BUILTIN_EXERCISES)}"
        if exercise_id in BUILTIN_EXERCISES
        else ""
    )
    next_id = dict(pairwise(BUILTIN_EXERCISES)).get(exercise_id, "")
    lab_query = format_query(design_query | {"tool": "trials"})
    return DomPatch(
        html={
            "exercise-position": (position_text or "Exercise")
            + (": the key" if state.sheet == "key" else ""),
            "exercise-title": _parse_title(text),
            "exercise-prompt": join_markup(render_tag("p", paragraph) for paragraph in paragraphs),
            "exercise-conclusion": state.exercises[exercise_id].conclusion,
        },
        attributes={
            "exercise": {
                "data-sheet": state.sheet,
                "data-shared": f"exercises?{share_query}",
            },
            "exercise-lab-link": {"href": f"#/lab?{lab_query}"},
            "next-exercise": {"value": next_id, "hidden": not next_id},
        },
    )


def _render_rounding(grader: Grader) -> Job[DomPatch]:
    """Render the instructions on the precision of answers and intermediate values."""
    decimals = grader.exercise.decimals
    precision = f"to {format_count(decimals, 'decimal')}" if decimals else "in whole numbers"
    advice = yield from grader.describe_rounding()
    return DomPatch(html={"exercise-rounding": f"Answer {precision}. {advice}"})


def _render_model_description(exercise: Exercise) -> DomPatch:
    """Render the model's equations, the common parameter values and the symbol glossary."""
    patch = DomPatch(
        html={
            "exercise-values": render_value_items(format_common_values(exercise)),
            "exercise-symbols": describe_symbols(exercise.design),
        }
    )
    show_equations(patch, exercise.design.model)
    return patch


@lru_cache(maxsize=1)
def _render_input_sheet(exercise: Exercise) -> str:
    """Render the sheet with input fields. It is cached because every keystroke renders the page."""
    return render_sheet(exercise, None)


def _render_exercise(state: ExercisesPageState) -> RenderStream:
    """Yield the patches for the open exercise's sheet, score and feedback."""
    grader = yield from _load_grader(state, state.exercise_id)
    exercise, answers = grader.exercise, state.get_answers(state.exercise_id)
    grades = yield from grade_answers(grader, answers)
    answer_key = (yield from grader.build_answer_key()) if state.sheet == "key" else {}
    yield _render_model_description(exercise)
    patch = DomPatch(html={"score": format_score(exercise, grades, state.is_check_empty)})
    is_printable = state.sheet != "answers"
    patch.html["sheet"] = (
        render_sheet(exercise, answer_key) if is_printable else _render_input_sheet(exercise)
    )
    if is_printable:
        patch.attributes["exercise-glossary"] = {"open": True}  # It cannot be expanded on paper.
    is_finished = is_exercise_solved(exercise, grades) and not is_printable
    undetected = (
        (yield from grader.find_undetected_misconceptions()) if answer_key or is_finished else []
    )
    advice = "Compare your working with the key's, line by line."
    patch.html["undetected-misconceptions"] = describe_undetected_misconceptions(undetected, advice)
    patch.set_visibility(
        exercise_body=True, exercise_footer=answer_key or is_finished, clear=answers
    )
    yield patch
    if not is_printable:
        yield render_grades(exercise, state, grades)
    yield (yield from _render_rounding(grader))  # Last, because it simulates every run.


def _find_solved_ids(state: ExercisesPageState) -> Job[set[str]]:
    """Return the IDs of the exercises whose answers are all checked and correct."""
    solved_ids = set()
    for exercise_id in state.exercises.keys() & {answer.exercise_id for answer in state.answers}:
        with suppress(InputError):  # The error is shown when the exercise is opened.
            grader = yield from _load_grader(state, exercise_id)
            if is_exercise_solved(
                grader.exercise, (yield from grade_answers(grader, state.get_answers(exercise_id)))
            ):
                solved_ids.add(exercise_id)
    return solved_ids


def _render_list_item(state: ExercisesPageState, exercise_id: str, *, is_solved: bool) -> str:
    """Render the item for `exercise_id` in the list of exercises."""
    check_mark = (
        render_tag(
            "span", render_tag("span", " solved", class_="visually-hidden"), data_mark="right"
        )
        if is_solved
        else ""
    )
    button = render_tag(
        "button",
        _parse_title(state.exercises[exercise_id].text),
        check_mark,
        type="button",
        name="choose",
        value=exercise_id,
        id=f"choose-{exercise_id}",
        aria_current="true" if exercise_id == state.exercise_id else None,
    )
    return render_tag(
        "li", button, class_=SHARED_EXERCISE_ID if exercise_id == SHARED_EXERCISE_ID else None
    )


def _render_page(state: ExercisesPageState, context: RenderContext) -> RenderStream:
    """Yield the patches for the open exercise, or its error, and for the list of exercises."""
    patch = DomPatch(html={"exercise-problem": ""}, commands={"stale": None})
    yield _render_heading(state)
    try:
        yield from _render_exercise(state)
    except InputError as error:
        patch.html["exercise-problem"] = f"This exercise cannot be set. {error}"
        patch.html["undetected-misconceptions"] = ""
        patch.set_visibility(exercise_body=False, exercise_footer=True)
    solved_ids = yield from _find_solved_ids(state)
    list_items = (
        _render_list_item(state, exercise_id, is_solved=exercise_id in solved_ids)
        for exercise_id in state.exercises
    )
    patch.html["exercise-list"] = join_markup(list_items)
    yield patch


PAGE = Page(ExercisesPageState(), apply_event, _render_page)
