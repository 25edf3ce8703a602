"""Tests of role inference. All data is synthetic."""

import pytest

from rwcore.common.job import finish
from rwcore.data import Roles, infer_roles
from tests.data.support import (
    capture_question,
    expand_rows,
    get_chosen_labels,
    import_files,
    parse_table,
)


def test_game_export_roles_are_inferred():
    text = expand_rows(
        "participant,condition,trial,option_1,option_2,choice,outcome me,x,1,B,A,A,1"
    )
    text += "\nme,x,2,A,B,B,0"
    import_result = import_files(text)
    assert import_result.first_trials(1) == ["me (x), trial 1: chose A out of B and A, and got 1."]
    assert set(import_result.inferred_roles) == {
        "participant",
        "condition",
        "trial",
        "choice",
        "outcome",
        "options",
    }


@pytest.mark.parametrize(
    ("text", "role", "answer", "expected"),
    [
        ("left,right,choice,reward 1,2,1,1 2,1,1,0", "side", "choice", None),
        ("left,right,key,reward A,B,a,1 B,A,s,0", "side", "key", ["A", "A"]),
        ("left,right,side,reward A,B,1,1 B,A,1,0", "first_side", "0", ["B", "A"]),
        ("choice,reward 1,1 2,0 -99,0", "missed", ("-99",), ["1", "2", None]),
        ("choice,reward 1,1 2,0 0,0", "missed", (), ["1", "2", "0"]),
        ("choice,reward f,1 F,0 j,1", "letter_case", "ignore", ["F", "F", "j"]),
        ("choice,reward go,1 go.,0 ｇｏ,1", "letter_case", "ignore", ["go"] * 3),
        ("choice,reward A,1 B,", "blank_outcome", "skip", ["A"]),
        ("choice,reward,outcome A,1,0 B,0,0", "outcome", "reward", ["A", "B"]),
        ("choice,correct A,1 B,0", "outcome", "correct", ["A", "B"]),
        ("task,choice,reward pick,A,1 feedback,A,1", "screens", "skip", ["A"]),
    ],
)
def test_ambiguous_data_raises_answerable_question(text, role, answer, expected):
    question = capture_question(expand_rows(text))
    assert question.role == role and {role: answer} in [
        offered.options for offered in question.answers
    ]
    if expected:
        assert get_chosen_labels(import_files(expand_rows(text), **{role: answer})) == expected


def test_infer_roles_returns_partial_roles_on_error():
    tables = [parse_table(expand_rows("ppt,choice,reward,feedback 1,A,1,0 1,B,0,0"))]
    roles = finish(infer_roles(tables, Roles()))
    assert (roles.participant, roles.choice, roles.outcome) == ("ppt", "choice", None)
    assert finish(infer_roles(tables, Roles(trial="absent"))).choice == "choice"
    assert finish(infer_roles([], Roles())) == Roles()


def test_trial_restart_per_condition_raises_question():
    text = expand_rows("id,condition,trial,choice,reward p,x,1,A,1 p,x,2,B,0 p,y,1,B,1 p,y,2,A,0")
    assert capture_question(text).role == "condition"
    assert import_files(text, condition="condition").dataset.conditions == ("x", "y")
    assert capture_question(text, condition="").role == "restarts"


def test_excluded_participant_note_includes_condition():
    import_result = import_files(
        expand_rows("id,dose,choice,reward p,x,A,1 p,x,B,0 p,y,NA,1"), condition="dose"
    )
    assert "Left out, with no trial that can be scored: “p (y)”." in import_result.notes


def test_totals_row_is_not_read_as_participant():
    import_result = import_files(
        expand_rows("id,cues,outcome,rating p1,A,1,20 p1,A,0,50 p1,A,1,30 Total,,2,100")
    )
    assert (import_result.dataset.participants, dict(import_result.unscored)) == (
        ("p1",),
        {"totals": 1},
    )
