"""Tests of parsing numbers, responses and cues. All data is synthetic."""

import pytest

from rwcore.data import DataError
from tests.data.support import (
    capture_question,
    expand_rows,
    get_stimulus_labels,
    import_files,
)


@pytest.mark.parametrize(
    ("cells", "explicit_roles", "expected"),
    [
        ("win loss", {}, [1, 0]),
        ("Win neutral loss", {}, [1, 0, -1]),
        ("TRUE FALSE", {}, [1, 0]),
        ("correct incorrect", {}, [1, 0]),
        ("shock no~shock", {"codes": ("shock=-1", "no shock=0")}, [-1, 0]),
        ("1,250.5 2,000 £3", {}, [1250.5, 2000, 3]),
        ("1.250,5 2,000 +3", {}, [1250.5, 2, 3]),
        ("1,250 3", {"decimal": "comma"}, [1.25, 3]),
        ("2 NA", {"blank_outcome": "zero"}, [2, 0]),
    ],
)
def test_outcome_cells_parse_to_numbers(cells, explicit_roles, expected):
    text = expand_rows("choice;outcome " + " ".join(f"A;{cell}" for cell in cells.split()))
    assert import_files(text, **explicit_roles).dataset.outcome.tolist() == expected
    if explicit_roles:
        assert capture_question(text).role in explicit_roles


@pytest.mark.parametrize("cell", ["oops", "inf", "1e999", "1_0"])
def test_non_numeric_outcome_error_reports_location(cell):
    with pytest.raises(DataError) as exception_info:
        import_files(expand_rows(f"choice,outcome A,1 B,{cell}"))
    assert (exception_info.value.file, exception_info.value.row, exception_info.value.column) == (
        "p.csv",
        3,
        "outcome",
    )


@pytest.mark.parametrize("pair", ["yes no", "Y N", "1 0", "True False"])
def test_two_valued_responses_are_recoded_as_binary(pair):
    text = "cue,prediction,outcome A,{},shock B,{},no~shock A,,shock".format(*pair.split())
    import_result = import_files(expand_rows(text))
    assert repr(import_result.dataset.response.tolist()) == "[1.0, 0.0, nan]"
    assert import_result.dataset.outcome.tolist() == [1, 0, 1]
    assert import_result.first_trials(3)[2] == "p, trial 3: saw A, gave no response, and got 1."


def test_outlier_rating_raises_missed_question():
    assert capture_question(expand_rows("cue,rating,outcome A,1,1 A,7,1 A,-99,0")).role == "missed"


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        ("A XA", [["A"], ["A", "X"]]),
        ("A+X B~+~Y", [["A", "X"], ["B", "Y"]]),
        ("A+ AX-", [["A"], ["A", "X"]]),
        ("CS+ CS- CS+E", [["CS+"], ["CS-"], ["CS+E"]]),
        ("tone red~light+tone", [["tone"], ["red light", "tone"]]),
        ("CS1+CS2 ITI", [["CS1", "CS2"], ["ITI"]]),
        ("0 1", [["0"], ["1"]]),
    ],
)
def test_cue_cells_split_into_labels(cells, expected):
    text = expand_rows("cues,rating,outcome " + " ".join(f"{cell},5,1" for cell in cells.split()))
    assert get_stimulus_labels(import_files(text)) == expected


def test_uppercase_cue_raises_compounds_question():
    text = expand_rows("cue,rating,outcome TONE,1,1 LIGHT,2,0")
    assert capture_question(text).role == "compounds"
    assert get_stimulus_labels(import_files(text, compounds="whole")) == [["TONE"], ["LIGHT"]]


def test_indicator_columns_are_read_as_cues():
    import_result = import_files(expand_rows("X,A,scr,us 1,1,0.1,1 0,1,0.4,0 0,0,0.2,1"))
    assert get_stimulus_labels(import_result) == [["A", "X"], ["A"], []]
