"""Rejected input keeps its text and previous value, and Back restores only a step's fields."""

import pytest

from tests.ui.driver import AppDriver


def get_rejected_texts(driver):
    return {name: rejection["text"] for name, rejection in driver.rejections.items()}


def restore_step(driver, step):
    """Send the event that the browser's Back button sends for the `StepChange` `step`."""
    return driver.send_event(f"restore-step:{','.join(step['fields'])}", step["previous_address"])


@pytest.mark.parametrize(
    ("page_name", "query", "name", "text", "kind"),
    [
        ("dopamine", "withheld=7&v=2", "withheld", "15, 3O, 45, 60", "text"),
        ("dopamine", "withheld=7&v=2", "withheld", "100-90", "text"),
        ("dopamine", "withheld=7&v=2", "trials", "25-", "number"),
        ("lesson", "alpha=0.7&v=2", "alpha", "0.5x", "number"),
        ("lesson", "alpha=0.7&v=2", "alpha", "1/2", "number"),
        ("choice", "step=class&group=A&v=2", "group", "g" * 41, "text"),
    ],
)
def test_rejected_text_is_kept_with_previous_value(page_name, query, name, text, kind):
    driver = AppDriver(page_name, query).type_text(name, text, kind)
    assert driver.url_query == query
    assert get_rejected_texts(driver) == {name: text}
    assert driver.rejections[name]["message"] == driver.field_error != ""


def test_rejection_persists_until_its_control_is_set():
    driver = (
        AppDriver("dopamine", "withheld=7&v=2")
        .type_text("withheld", "9x")
        .type_text("trials", "5o", "number")
    )
    assert get_rejected_texts(driver.send_event("reseed")) == {"withheld": "9x", "trials": "5o"}
    assert get_rejected_texts(driver.send_event("trials", 50, kind="slider")) == {"withheld": "9x"}
    assert driver.send_event("ask", "blocking").values["withheld"] == ""
    assert driver.rejections == {}


def test_discarded_prefix_keeps_rejection_of_tied_control():
    driver = (
        AppDriver("lab")
        .type_text("set:beta", "1/x", "number")
        .type_text("set:betan", "1/y", "number")
    )
    assert get_rejected_texts(driver) == {"set:beta": "1/x", "set:betan": "1/y"}


def test_undo_discards_rejected_text_before_earlier_edits():
    driver = (
        AppDriver("lesson").type_text("alpha", "0.7", "number").type_text("alpha", "7", "number")
    )
    assert driver.send_event("undo").rejections == {} and driver.values["alpha"] == 0.7
    assert driver.send_event("undo").url_query == ""


def test_emptied_number_input_restores_its_value():
    driver = AppDriver("lesson", "alpha=0.75&v=2").send_event(
        "alpha", "0.7", kind="number", live=True
    )
    driver.send_event("alpha", "", kind="number")
    assert driver.field_error and driver.rejections == {} and driver.values["alpha"] == 0.75


def test_malformed_native_number_input_is_rejected():
    driver = AppDriver("lesson", "initial=3&v=2").send_event(
        "initial", "", kind="number", malformed=True
    )
    assert get_rejected_texts(driver) == {"initial": ""} and driver.values["initial"] == 3


def test_prefix_typed_during_playback_is_ignored():
    driver = AppDriver("dopamine", "withheld=7&v=2").send_event("play")
    driver.send_event("withheld", "100-", kind="text", live=True).send_event("tick")
    assert driver.send_event("withheld", "100-90", kind="text").values["withheld"] == "7"


def test_restore_step_keeps_answers_to_both_exercises():
    driver = AppDriver("exercises").type_text("answer:0", "12", "number")
    first_title, second_name = (
        driver.html["exercise-title"],
        driver.attributes["next-exercise"]["value"],
    )
    (step,) = driver.send_event("choose", second_name).steps
    restore_step(driver.type_text("answer:0", "34", "number"), step)
    assert driver.html["exercise-title"] == first_title and float(driver.values["answer:0"]) == 12
    assert float(driver.send_event("choose", second_name).values["answer:0"]) == 34


def test_rejected_answer_is_scoped_to_its_exercise():
    driver = AppDriver("exercises").type_text("answer:0", "12", "number")
    second_name = driver.attributes["next-exercise"]["value"]
    (step,) = driver.send_event("choose", second_name).steps
    restore_step(driver.type_text("answer:0", "25-", "number"), step)
    assert float(driver.values["answer:0"]) == 12
    assert driver.send_event("choose", second_name).values["answer:0"] == "25-"


def test_restore_step_reverts_question_as_undoable_edit():
    driver = AppDriver("dopamine", "trials=77&withheld=7&v=2")
    (step,) = driver.send_event("ask", "blocking").steps
    question_query = driver.send_event("trials", 99).url_query
    assert restore_step(driver, step).url_query == "trials=77&withheld=7&v=2"
    assert driver.send_event("undo").url_query == question_query


def test_only_scrolling_update_creates_navigation_step():
    driver = AppDriver("choice")
    assert driver.send_event("step", "play").steps == []
    assert driver.send_event("step", "class").steps == [
        {"fields": ["step"], "previous_address": ""}
    ]
    assert driver.send_event("group", "A", kind="text").steps == []
