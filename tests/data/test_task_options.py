"""Tests of the explicit options that describe a task. All data is synthetic."""

import math

import numpy as np
import pytest

from rwcore.data import DataError
from tests.data.support import (
    capture_question,
    expand_rows,
    get_chosen_labels,
    get_stimulus_labels,
    import_files,
    list_answer_options,
)

NAN = math.nan


def import_rows(text, **explicit_roles):
    """Import the compact table `text`."""
    return import_files(expand_rows(text), **explicit_roles)


def test_context_gives_each_option_a_label_per_context():
    result = import_rows("room,choice,reward x,A,1 y,A,0 ,,  x,B,0 y,A,1", context=("room",))
    assert get_chosen_labels(result) == ["A (x)", "A (y)", "B (x)", "A (y)"]
    assert get_stimulus_labels(result)[:2] == [["A (x)", "B (x)"], ["A (y)", "B (y)"]]
    assert result.dataset.stimulus_contexts == (("A", "x"), ("B", "x"), ("A", "y"), ("B", "y"))


def test_contexts_with_different_options_are_not_pooled():
    text = "pair,choice,reward 1,A,1 2,C,0 1,B,0 2,D,1"
    assert get_stimulus_labels(import_rows(text, context=("pair",)))[:2] == [
        ["A (1)", "B (1)"],
        ["C (2)", "D (2)"],
    ]


def test_several_context_columns_apply_to_cues():
    text = "room,light,cue,rating,shock x,on,A,5,1 x,off,AB,3,0 x,on,B,4,1"
    assert get_stimulus_labels(import_rows(text, context=("room", "light"))) == [
        ["A (x, on)"],
        ["A (x, off)", "B (x, off)"],
        ["B (x, on)"],
    ]


def test_only_a_missed_choice_may_lack_a_context():
    text = "room,choice,reward x,A,1 ,{},0 x,B,1"
    result = import_rows(text.format("NA"), context=("room",))
    assert get_chosen_labels(result) == ["A (x)", None, "B (x)"]
    with pytest.raises(DataError, match=r"row 3, column .room.: This trial has no context"):
        import_rows(text.format("A"), context=("room",))


def test_trial_type_offers_its_chosen_options_and_a_lone_option_is_forced():
    text = "kind,choice,reward 1,A,1 2,C,0 3,A,1 1,B,0 2,B,1"
    result = import_rows(text, trial_type="kind")
    assert get_stimulus_labels(result) == [["A", "B"], ["B", "C"], ["A"], ["A", "B"], ["B", "C"]]
    assert result.dataset.forced_mask.tolist() == [False, False, True, False, False]
    assert result.unscored == {"forced choice": 1}


def test_counterbalanced_trial_types_raise_a_question():
    text = "id,kind,choice,reward p,1,A,1 p,1,B,0 p,2,C,0 p,2,D,1 q,2,A,1 q,2,B,0 q,1,C,0 q,1,D,1"
    options = list_answer_options(capture_question(expand_rows(text), trial_type="kind"))[0]
    result = import_rows(text, trial_type="kind", **options)
    assert get_stimulus_labels(result)[::2] == [["A", "B"], ["C", "D"]] * 2


def test_forced_marks_rows_by_value():
    result = import_rows("free,choice,reward 0.0,A,1 1,B,0 0,NA, 1,A,1", forced=("free=0",))
    assert result.dataset.forced_mask.tolist() == [True, False, False, False]
    assert result.unscored == {"forced choice": 1, "missed choice": 1}


@pytest.mark.parametrize("blank", ["", "None", "no~response"])
def test_blank_choice_can_be_no_go_which_is_the_last_option(blank):
    text = "choice,reward " + f"space,1 {blank},0 space,0 {blank},1 " * 3
    assert list_answer_options(capture_question(expand_rows(text)))[0] == {"blank_choice": "no-go"}
    result = import_rows(text, blank_choice="no-go")
    assert get_chosen_labels(result)[:2] == get_stimulus_labels(result)[0] == ["space", "no-go"]
    assert import_rows(text, blank_choice="missed").unscored == {"missed choice": 6}


def test_a_press_coded_as_one_is_the_first_option():
    result = import_rows("keyPressed,reward 0,1 1,0", choice="keyPressed")
    assert get_stimulus_labels(result)[0] == ["1", "0"]


def test_forgone_outcome_belongs_to_the_unchosen_option():
    result = import_rows("choice,reward,other A,1,5 B,2,6 B,3, NA,,7", forgone="other")
    np.testing.assert_array_equal(
        result.dataset.forgone_outcomes, [[NAN, 5], [6, NAN], [NAN, NAN], [NAN, NAN]]
    )


def test_option_outcomes_supply_the_outcome_and_follow_their_options():
    text = "opt1,opt2,opt3,choice,p,q,s A,B,C,B,1,2,3 ,C,A,A,4,5,6"
    result = import_rows(text, option_outcomes=("p", "q", "s"))
    assert result.dataset.outcome.tolist() == [2, 6]
    np.testing.assert_array_equal(result.dataset.forgone_outcomes, [[1, NAN, 3], [5, NAN, NAN]])
    hidden = import_rows(text, option_outcomes=("p", "q", "s"), unchosen_outcomes="hidden")
    assert hidden.dataset.outcome.tolist() == [2, 6] and hidden.dataset.forgone_outcomes is None


def test_option_outcomes_may_follow_names_while_positions_vary():
    text = "left,right,choice,reward,p,q A,B,A,1,1,2 B,A,A,3,3,4"
    result = import_rows(text, option_outcomes=("p", "q"))
    np.testing.assert_array_equal(result.dataset.forgone_outcomes, [[NAN, 2], [4, NAN]])


@pytest.mark.parametrize(
    ("text", "outcome_type", "expected"),
    [
        ("choice,outcome A,A A,B B,B", "winning-option", [1, 0, 1]),
        ("choice,outcome 1,1 2,1 2,0 1,0", "losing-option", [-1, 0, -1, 0]),
        ("left,right,choice,outcome A,B,A,left B,A,A,left", "winning-option", [1, 0]),
        ("left,right,side,outcome A,B,1,1 B,A,2,1 B,A,2,2", "winning-option", [1, 0, 1]),
    ],
)
def test_outcome_can_name_an_option(text, outcome_type, expected):
    assert import_rows(text, outcome_type=outcome_type).dataset.outcome.tolist() == expected


@pytest.mark.parametrize(
    ("explicit_roles", "message"),
    [
        ({"forgone": "x"}, "row 2, .* several unchosen options"),
        ({"option_outcomes": ("x", "y")}, "has 2 columns"),
        ({"option_outcomes": ("x", "y", "z")}, "row 3, .* differs from the chosen option's"),
        ({"outcome_type": "winning-option"}, "does not name one of"),
        ({"trial_type": "x"}, "No trial offers two options"),
        ({"trial_type": "x", "offered": ("A", "B", "C")}, "only one of"),
        ({"offered": ("A", "B")}, "row 4, .* not among this trial's options"),
        ({"option_count": "2"}, "more options than that"),
        ({"option_count": "many"}, "whole number"),
        ({"forced": ("x",)}, "COLUMN=VALUE"),
    ],
)
def test_reading_that_the_table_contradicts_is_rejected(explicit_roles, message):
    with pytest.raises(DataError, match=message):
        import_rows("choice,reward,x,y,z A,1,1,4,4 B,0,2,4,4 C,1,3,4,4", **explicit_roles)
