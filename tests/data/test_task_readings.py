"""Tests of ranking columns and of detecting the task type. All data is simulated."""

import random
from pathlib import Path

import pytest

from rwcore.data import DataError, Question
from tests.data.simulated_tables import (
    format_csv,
    simulate_bandit,
    simulate_go_no_go,
    simulate_ratings,
    simulate_two_step,
    stack_participants,
)
from tests.data.support import capture_question, get_chosen_labels, import_files

CASE_DIRECTORY = Path(__file__).parents[1] / "fixtures" / "cases"


@pytest.mark.parametrize("seed", range(4))
def test_first_answer_sets_choice_and_outcome_under_foreign_headings(seed):
    text = format_csv("Durchgang,Wahl,Gewinn,Zeit", simulate_bandit(seed))
    answer = capture_question(text).answers[0]
    assert answer.options == {"choice": "Wahl", "outcome": "Gewinn"} and answer.sample_values
    assert len(import_files(text, **answer.options).dataset.outcome) == 80


@pytest.mark.parametrize("seed", range(4))
def test_first_answer_sets_response_roles_for_ratings(seed):
    question = capture_question(format_csv("n,Reiz,Schock,Urteil", simulate_ratings(seed)))
    assert "choices" not in str(question)
    assert question.answers[0].options == {
        "response": "Urteil",
        "cues": ("Reiz",),
        "outcome": "Schock",
    }


def test_outcome_question_omits_impossible_columns_and_lists_eight():
    rng = random.Random(0)
    rows = [
        (*(rng.randrange(2) for _ in range(28)), "v1", f"10:{trial:02}", trial, choice, outcome)
        for trial, choice, outcome, _ in simulate_bandit(1, 200)
    ]
    headings = ",".join(f"noise{letter}{index}x" for index in range(7) for letter in "klmn")
    question = capture_question(format_csv(f"{headings},build,clock,n,choice,Gewinn", rows))
    offered = [answer.options["outcome"] for answer in question.answers]
    assert offered[0] == "Gewinn" and len(offered) == 8
    assert not {"build", "clock", "n"} & {*offered} and "name the column" in str(question)
    assert sorted(question.answers[0].sample_values) == ["0", "1"]


def test_answer_reads_keys_as_positions_among_unrecognized_stimulus_columns():
    rng, rows, expected = random.Random(0), [], []
    for _, choice, outcome, _ in simulate_bandit(2, 120):
        stimuli = rng.sample(["oak", "elm"], 2)
        expected.append(["oak", "elm"][choice - 1])
        rows.append((*stimuli, stimuli.index(expected[-1]) + 1, outcome))
    text = format_csv("links,rechts,Taste,Gewinn", rows)
    options = capture_question(text).answers[0].options
    assert get_chosen_labels(import_files(text, **options)) == expected


def test_slider_responses_are_ratings():
    roles = import_files((CASE_DIRECTORY / "jspsych_slider.csv").read_bytes()).roles
    assert (roles.response, roles.cues, roles.choice) == ("response", ("stimulus",), "")


def test_short_scale_that_follows_outcomes_is_read_as_ratings():
    text = format_csv("trial,stimulus,outcome,response", simulate_ratings(0, maximum=7))
    roles = import_files(text).roles
    assert (roles.response, roles.cues) == ("response", ("stimulus",))


def test_binary_predictions_with_unrecognized_cues_are_offered_as_responses():
    rows = [(*row[:3], int(row[3] > 50)) for row in simulate_ratings(0)]
    answers = capture_question(format_csv("trial,shape,outcome,response", rows)).answers
    assert {"response": "response", "cues": ("shape",)} in [answer.options for answer in answers]


def test_ids_are_not_offered_as_behavior_or_outcome():
    rows = [(101 + seed, *row[1:3]) for seed in range(3) for row in simulate_bandit(seed)]
    answers = capture_question(format_csv("V1,V2,V3", rows)).answers
    assert not any("V1" in answer.options.values() for answer in answers)


@pytest.mark.parametrize("heading", ["keyPressed", "response"])
def test_contingent_outcome_offers_go_no_go_first(heading):
    question = capture_question(format_csv(f"cue,{heading},outcome", simulate_go_no_go(0)))
    assert question.answers[0].options == {"choice": heading, "context": ("cue",)}
    assert {"response": heading, "cues": ("cue",)} in [item.options for item in question.answers]


def test_single_key_with_blanks_is_offered_as_choice():
    rows = [(cue, "space" * press, outcome) for cue, press, outcome in simulate_go_no_go(1, 240)]
    answers = capture_question(format_csv("Reiz,Taste,outcome", rows)).answers
    assert answers[0].options == {"choice": "Taste", "context": ("Reiz",)}


def test_columns_repeated_under_loop_names_raise_no_question():
    import_result = import_files((CASE_DIRECTORY / "psychopy_two_loops.csv").read_bytes())
    assert import_result.roles.side == "key_resp.keys"
    assert get_chosen_labels(import_result)[:3] == ["B", "A", "A"]


def test_keyboard_columns_of_phases_are_merged():
    keys = ["fj"[choice - 1] for _, choice, _, _ in simulate_bandit(0, 20)]
    rows = [(key, "", 1) for key in keys[:12]] + [("", key, 0) for key in keys[12:]]
    text = format_csv("learn.keys,reverse.keys,outcome", rows)
    import_result = import_files(text)
    assert get_chosen_labels(import_result) == keys and not import_result.unscored
    assert import_result.roles.merged_columns == ("reverse.keys=learn.keys",)
    assert capture_question(text, merged_columns=()).role == "choice"


@pytest.mark.parametrize("entry", ["absent=choice", "choice", "choice=choice"])
def test_invalid_column_merge_is_rejected(entry):
    with pytest.raises(DataError, match=r"absent|SOURCE=TARGET"):
        import_files("choice,outcome\nA,1\nB,0", merged_columns=(entry,))


@pytest.mark.parametrize(
    "headings",
    [
        "subject,choice1,state,choice2,reward",
        "subject,action,planet,alien,reward",
        "subject,Rakete,Planet,Wesen,Schatz",
    ],
)
def test_two_step_task_is_declined_unless_choice_is_explicit(headings):
    text = format_csv(headings, stack_participants(simulate_two_step, "abc"))
    with pytest.raises(DataError, match="two-step task") as raised:
        import_files(text)
    # Without headings for the stages, the evidence is only statistical.
    assert isinstance(raised.value, Question) == ("choice1" not in headings)
    _, _, _, choice, outcome = headings.split(",")
    assert len(import_files(text, choice=choice, outcome=outcome).dataset.outcome) == 600


@pytest.mark.parametrize("seed", range(4))
def test_bandit_with_derived_binary_columns_is_not_two_step(seed):
    rows = [
        (
            choice,
            outcome,
            "ab"[(trial - 1) // 20 % 2],
            int(choice - 1 == (trial - 1) // 20 % 2),
            time % 2,
        )
        for trial, choice, outcome, time in simulate_bandit(seed, 400)
    ]
    assert import_files(format_csv("choice,reward,best,correct,tint", rows)).roles.choice
