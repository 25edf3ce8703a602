"""Authoring an exercise in the lab, and answering one on the exercises page."""

import re
from fractions import Fraction

import pytest

from rwlab.ui.framework.url_state import compress_text
from rwlab.ui.pages.exercises.builtin_exercises import BUILTIN_EXERCISES
from tests.ui.driver import AppDriver

# Calculated independently of the simulator, in field order.
EXPECTED_ANSWERS = {
    "one-cue": "1 .3 .3  .7 .21 .51  .49 .147 .657",
    "salience": ".4 .64 .784  .1 .19 .271",
    "hundred": "25 25  18.75 43.75  14.0625 57.8125  10.546875 68.359375",
    "extinction": "-.8 -.24 .56  -.56 -.168 .392  -.392 -.1176 .2744",
    "partial": ".4 .4  -.08 .32  .272 .592  -.1184 .4736",
    "compound": "0 1 .2 .2  .4 .6 .32 .32  .64 .36 .392 .392",
    "overshadowing": ".4 .1  .6 .15  .7 .175  .1 .19 .271",
    "blocking": ".784  .784 .216 .0864  0 1 .4",
    "unblocking": "0 0 0 0  1 .2 .6 .32",
    "inhibition": "-1 .7 -.3  .3 .79  -.49 .643 -.447",
    "superconditioning": "1.5 .3 .9 .48  1 .2 .6 .32",
    "overexpectation": "1.7 -.7 .76 .66  1.42 -.42 .676 .576",
}


def open_shared_exercise(text):
    """Open the exercises page with the design `text` in its URL."""
    return AppDriver("exercises", f"design={compress_text(text)}&v=2")


def submit_answers(page, *values):
    """Enter `values` in field order, press Check and return `page`."""
    for field_index, value in enumerate(values):
        page.send_event(f"answer:{field_index}", value, kind="number")
    return page.send_event("check")


def get_grades(page):
    """Return the grade of each input field."""
    field_count = page.html["sheet"].count("<input")
    return [
        page.attributes[f"mark-{field_index}"]["data-mark"] for field_index in range(field_count)
    ]


def strip_tags(html):
    """Return the text of `html`, with normalized whitespace."""
    return " ".join(re.sub("<[^>]*>", " ", html).split())


def test_solved_builtin_exercises_persist_after_reload():
    page = AppDriver("exercises")
    assert list(EXPECTED_ANSWERS) == list(BUILTIN_EXERCISES)
    for exercise_id, answers in EXPECTED_ANSWERS.items():
        assert page.send_event("choose", exercise_id).attributes["exercise-footer"]["hidden"]
        assert set(get_grades(submit_answers(page, *answers.split()))) == {"right"}, exercise_id
        assert not page.attributes["exercise-footer"]["hidden"]
    reopened = page.reopen_page()
    assert reopened.notice == ""
    assert reopened.html["exercise-list"].count("solved") == 12
    assert reopened.values["answer:7"] == "0.576"


def test_results_are_absent_until_key_is_opened():
    page = AppDriver("exercises")
    submit_answers(page, 9, 9, 9, 9, 9, 9, 9, 9, 9).send_event("sheet", "blank")
    assert not re.search(r"0\.(21|51|49|15|66)", str([page.html, page.values]))
    assert page.html["sheet"].count('<b class="printed-answer"></b>') == 9
    key_values = re.findall(
        '"printed-answer">(.*?)<', page.send_event("sheet", "key").html["sheet"]
    )
    assert key_values == ["1.00", "0.30", "0.30", "0.70", "0.21", "0.51", "0.49", "0.15", "0.66"]
    assert page.send_event("choose", "salience").values["sheet"] == "answers"


def test_key_shows_range_for_intermediate_rounding():
    page = open_shared_exercise("@k=0.15; ask=V on 7\nG | 7A+").send_event("sheet", "key")
    assert "0.68 Accepted, to allow for rounding: New V of A, 0.67 to 0.69." in strip_tags(
        page.html["sheet"]
    )


def test_grade_persists_until_answer_changes():
    page = submit_answers(AppDriver("exercises"), "1", "0,3", "0.6")
    assert get_grades(page)[:4] == ["right", "right", "wrong", ""]
    assert page.html["score"] == "2 of 9 right, 1 to mend"
    assert "two rates" in page.html["advice-0-1"]
    assert get_grades(page.type_text("answer:2", "0.30", "number"))[:3] == ["right", "right", ""]
    assert get_grades(page.send_event("undo"))[2] == "wrong"
    assert page.send_event("clear").values["answer:0"] == ""
    assert page.send_event("undo").values["answer:0"] == "1.00"


@pytest.mark.parametrize(
    ("input_text", "expected"), [("3/10", "needs a number"), ("1,250", "1.25 or 1250")]
)
def test_parse_error_persists_after_check(input_text, expected):
    page = submit_answers(submit_answers(AppDriver("exercises"), 1, 0.3), 1, input_text)
    assert expected in page.html["advice-0-1"] and page.html["score"] == "1 of 9 right"
    assert page.reopen_page().notice == ""
    assert submit_answers(page, 1, 0.3).html["advice-0-1"] == ""


def test_invalid_input_keeps_text_and_previous_answer():
    page = (
        submit_answers(AppDriver("exercises"), 1)
        .type_text("answer:0", "25-", "number")
        .send_event("check")
    )
    assert (page.values["answer:0"], get_grades(page)[0]) == ("25-", "")
    assert "needs a number, not “25-”" in page.html["advice-0-1"]
    assert page.reopen_page().values["answer:0"] == "1.00"
    assert get_grades(submit_answers(page, 1))[0] == "right" and page.html["advice-0-1"] == ""


def test_second_incorrect_answer_gets_propagated_error_hint():
    page = submit_answers(AppDriver("exercises"), 1, 0.3, 0.37, 0.63)
    assert "Work each trial in turn" in page.html["advice-0-1"]
    assert "earlier answer" in page.html["advice-0-2"]


def test_share_url_omits_answers_and_sheet_mode():
    page = submit_answers(AppDriver("exercises").send_event("choose", "blocking"), 0.78).send_event(
        "sheet", "key"
    )
    assert page.attributes["exercise"]["data-shared"] == "exercises?exercise=blocking&v=2"


def test_random_design_is_solvable_from_sheet():
    page = open_shared_exercise("@k=0.5; seed=4; ask=V on 4; ask.decimals=4\nG | 4A+[50%]")
    trial_list = re.search('<ol class="trial-list">.*?</ol>', page.html["sheet"])[0]
    signs, strength = re.findall("<i>(.)</i>", trial_list), Fraction(0)
    for sign in signs:
        strength += ((sign == "+") - strength) / 2
    assert len(signs) == 4 and set(signs) == {"+", "−"}
    assert get_grades(submit_answers(page, float(strength))) == ["right"]


def test_sheet_lists_group_specific_values():
    page = open_shared_exercise(
        "@alpha=0.4; [Slow].beta=0.1; ask=V on 1\nFast/conf | AB+\nSlow | A+"
    )
    assert strip_tags(page.html["exercise-values"]) == "λ = 1 V starts at 0"
    sheet = strip_tags(page.html["sheet"])
    assert "Fast α of A = 0.4 α of B = 0.4 α of (AB) = 0.16 β = 0.5" in sheet
    assert "Slow α = 0.4 β = 0.1" in sheet


def test_worksheet_defines_all_symbols():
    page = AppDriver("exercises").send_event("choose", "partial").send_event("sheet", "blank")
    assert "β = 0.8 Without the outcome, β = 0.4" in strip_tags(page.html["exercise-values"])
    assert page.attributes["exercise-glossary"]["open"]
    assert "β: learning rate. λ: outcome size." in page.html["exercise-symbols"]
    for model, meaning in (("pearce-configural", "for it alone"), ("heidi", "prediction is R")):
        assert (
            meaning
            in open_shared_exercise(f"@model={model}; ask=V on 1\nG | A+").html["exercise-symbols"]
        )


def test_group_with_multiple_outcomes_is_described_once():
    groups = "G | A+[food]/B+[shock] | #A\nH | A+[food]/B+[shock]"
    sheet = open_shared_exercise(f"@ask=V on 3 in G for food\n{groups}").html["sheet"]
    assert re.findall("<h2>(.*?)<", sheet) == ["G, food", "H"]
    assert ">V of A</label>" in sheet


def test_design_text_is_html_escaped():
    page = open_shared_exercise("# <i>T\n# <img src=x>\n@ask=V on 1\n<u>G | (<s>)+\n<u>H | A+")
    for sheet in ("answers", "key"):
        assert not re.search("<(i>T|img|u>|s>)", str(page.send_event("sheet", sheet).html))


@pytest.mark.parametrize("text", ["G | 3A+", "@ask=V on 9\nG | 3A+", "G | 3A?"])
def test_invalid_shared_exercise_shows_recoverable_error(text):
    page = open_shared_exercise(text)
    assert "cannot be set" in page.html["exercise-problem"]
    assert page.attributes["exercise-body"]["hidden"]
    assert page.send_event("choose", "one-cue").html["exercise-problem"] == ""


def test_exercise_authored_in_lab_opens_from_url():
    lab = AppDriver("lab").send_event("set-exercise")
    assert lab.attributes["exercise-ready"]["hidden"]
    lab.send_event("add-ask").send_event("ask:0:what", "ΔV of B").send_event("ask:0:where", "")
    lab.type_text("ask:0:trials", "11").send_event("ask-decimals", 3)
    lab.type_text("heading:title", "Week 3").type_text(
        "heading:about", "Why; and how?\nShow your work."
    )
    assert strip_tags(lab.html["ask-answers"]).startswith(  # 0.15 × 0.85¹⁰, and 0.15.
        "Blocking, trial 11: ΔV of B = 0.030 (0.029 to 0.030) Control, trial 11: ΔV of B = 0.150"
    )
    student = AppDriver(*lab.attributes["exercise-link"]["data-shared"].split("?"))
    assert student.html["exercise-title"] == "Week 3"
    assert student.html["exercise-prompt"] == "<p>Why; and how?</p><p>Show your work.</p>"
    assert get_grades(submit_answers(student, 0.03, 0.03)) == ["right", "wrong"]
    assert "@ask=ΔV of B on trial 11\n" in lab.send_event("save").downloaded_text


def test_lab_questions_are_revalidated_after_edits():
    lab = (
        AppDriver("lab")
        .send_event("set-exercise")
        .send_event("add-ask")
        .type_text("cell:0:0", "Early")
    )
    assert (lab.values["ask:0:where"], lab.html["ask-problem"]) == ("Early", "")
    assert "not a trial" in lab.send_event("ask:0:trials", "1 in x").field_error
    assert "only 21 trials" in lab.send_event("ask:0:trials", "30").html["ask-problem"]
    assert lab.attributes["exercise-ready"]["hidden"]
    assert lab.send_event("remove-ask", 0).html["asks"] == ""


def test_lab_shows_accepted_ranges():
    lab = (
        AppDriver("lab")
        .send_event("text", "\n# Slow\nG | 9A+\n@k=0.004")
        .send_event("set-exercise")
    )
    lab.send_event("add-ask").send_event("ask:0:trials", "9")
    # 1 − 0.996⁹ is 0.035, but a step of 0.004 rounds to nothing.
    assert "V of A = 0.04 (0.03 to 0.04) " in strip_tags(lab.html["ask-answers"])
    assert "students are told: “Keep at least 3 decimals" in lab.html["ask-caveats"]
    student = AppDriver(*lab.attributes["exercise-link"]["data-shared"].split("?"))
    assert student.html["exercise-rounding"].endswith("Keep at least 3 decimals as you work.")


def test_undetected_misconceptions_are_reported_on_both_pages():
    text = "@alpha=0.5; beta=0.8; ask=V on 20\nG | 20A+"  # Any rate from 0.3 to 1 reaches 1.00.
    expected = "even with any of these slips: leaving out β and leaving out α."
    assert (
        expected
        in AppDriver("lab").send_event("text", text).send_event("set-exercise").html["ask-caveats"]
    )
    student = open_shared_exercise(text)
    assert student.html["undetected-misconceptions"] == ""
    assert expected in submit_answers(student, 1).html["undetected-misconceptions"]


@pytest.mark.parametrize("name", BUILTIN_EXERCISES)
def test_builtin_exercise_detects_every_misconception(name):
    page = AppDriver("exercises").send_event("choose", name).send_event("sheet", "key")
    assert page.html["undetected-misconceptions"] == ""


def test_check_without_answers_shows_prompt():
    page = AppDriver("exercises").send_event("check")
    assert page.html["score"] == "Type a number in a box, then press Check."
    assert page.type_text("answer:0", "1", "number").html["score"] == "9 values to work out"


def test_first_question_is_inserted_after_title_comment():
    lab = (
        AppDriver("lab")
        .send_event("text", "\n# Mine\nG | 3A+")
        .send_event("set-exercise")
        .send_event("add-ask")
    )
    assert lab.values["heading:title"] == "Mine"


def test_sheet_names_delivered_outcome():
    sheet = open_shared_exercise("@ask=V on 2 in G for food\nG | A+[shock]/A+[food]").html["sheet"]
    assert "1 A − shock 2 A + food" in strip_tags(sheet)
