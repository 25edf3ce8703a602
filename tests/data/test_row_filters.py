"""Tests of selecting the rows that are trials. All data is synthetic."""

from itertools import cycle

import pytest

from rwcore.data import DataError
from tests.data.support import (
    capture_question,
    expand_rows,
    get_chosen_labels,
    get_stimulus_labels,
    import_files,
)

JSPSYCH_CSV = """rt,stimulus,response,trial_type,trial_index,time_elapsed,task,reward
900,Welcome,enter,html-keyboard-response,0,1,,
400,pair,f,html-keyboard-response,1,2,practice,1
null,+,null,html-keyboard-response,2,3,fixation,
500,pair,j,html-keyboard-response,3,4,choice,1
null,You won,null,html-keyboard-response,4,5,feedback,1
null,pair,null,html-keyboard-response,5,6,choice,null
450,pair,f,html-keyboard-response,6,7,choice,0
800,,"{""age"":""20""}",survey-text,7,8,,
"""


PSYCHOPY_CSV = expand_rows(
    "trial,practice_loop.thisN,trials.thisN,start.keys,key_resp.keys,reward,participant, "
    ",,,space,,,00, 1,0,,,left,1,00, ,,,space,,,00, 3,,0,,right,1,00, 2,,1,,None,,00, "
    "2,,2,,left,0,00, 1,,3,,left,1,00,"
)


def test_jspsych_import_drops_non_trial_rows():
    import_result = import_files(JSPSYCH_CSV)
    assert get_chosen_labels(import_result) == ["j", None, "f"]
    assert import_result.unscored == {"practice": 1, "not a trial": 4, "missed choice": 1}
    assert get_chosen_labels(import_files(JSPSYCH_CSV, practice="keep")) == ["f", "j", None, "f"]


def test_feedback_row_outcome_moves_to_trial():
    text = expand_rows("response,trial_type,trial_index,reward f,k,0, null,k,1,5 j,k,2, null,k,3,7")
    import_result = import_files(text)
    assert (get_chosen_labels(import_result), import_result.dataset.outcome.tolist()) == (
        ["f", "j"],
        [5, 7],
    )


CHOICES_AND_OUTCOMES = [
    ("f", 1),
    ("j", 0),
    ("j", 1),
    (None, 0),
    ("f", 0),
    ("f", 1),
    ("j", 1),
    ("f", 0),
]


def build_feedback_screen_csv(keys, *, is_copied, is_labeled):
    """Build a jsPsych log with outcomes on feedback rows, and on trial rows if `is_copied`."""
    rows = ["response,trial_type,trial_index,task,reward", "y,k,0,,"]
    for (choice, outcome), key in zip(CHOICES_AND_OUTCOMES, cycle(keys)):
        rows.append(f"{choice or 'null'},k,{len(rows)},,{outcome if is_copied else ''}")
        rows.append(f"{key},k,{len(rows)},{'feedback' if is_labeled else ''},{outcome}")
    return "\n".join(rows)


@pytest.mark.parametrize("is_labeled", [False, True])
@pytest.mark.parametrize(
    ("keys", "is_copied"), [(["enter"], False), (["j", " ", "f", "n"], False), (["enter"], True)]
)
def test_feedback_dismissal_key_is_not_read_as_choice(keys, is_copied, is_labeled):
    text = build_feedback_screen_csv(keys, is_copied=is_copied, is_labeled=is_labeled)
    question = capture_question(text)
    assert question.role == "screens" and "row 4:" in str(question)
    import_result = import_files(text, screens="skip")
    assert get_chosen_labels(import_result) == [choice for choice, _ in CHOICES_AND_OUTCOMES]
    assert import_result.dataset.outcome[import_result.dataset.choice >= 0].tolist() == [
        1,
        0,
        1,
        0,
        1,
        1,
        0,
    ]
    assert import_result.unscored == {"not a trial": 9, "missed choice": 1}


def test_trial_start_key_raises_no_question():
    rows = (
        f"enter,k,{2 * index}, {'fj'[index % 3 % 2]},k,{2 * index + 1},{index % 2}"
        for index in range(6)
    )
    import_result = import_files(
        expand_rows(f"response,trial_type,trial_index,reward {' '.join(rows)}")
    )
    assert get_chosen_labels(import_result) == list("fjffjf")


def test_jspsych_rating_import_keeps_only_trial_rows():
    text = expand_rows(
        "stimulus,response,trial_type,trial_index,shock Hello,enter,k,0, tone,10,s,1,1 "
        "+,null,k,2, tone,55,s,3,0 light,30,s,4,"
    )
    import_result = import_files(text, response="response", blank_outcome="no-feedback")
    assert get_stimulus_labels(import_result) == [["tone"], ["tone"], ["light"]]


def test_psychopy_import_preserves_presentation_order():
    import_result = import_files(PSYCHOPY_CSV)
    assert (import_result.dataset.participants, get_chosen_labels(import_result)) == (
        ("00",),
        ["right", None, "left", "left"],
    )
    assert import_result.unscored == {"practice": 1, "not a trial": 2, "missed choice": 1}


def test_where_filter_selects_rows_by_existing_values():
    text = expand_rows("phase,choice,outcome 1.0,A,1 2,B,0 3,C,1")
    import_result = import_files(text, where=(("phase", "1"), ("phase", "3")))
    assert (get_chosen_labels(import_result), import_result.unscored) == (
        ["A", "C"],
        {"left out by the filter": 1},
    )
    with pytest.raises(DataError, match="No row has “4”"):
        import_files(text, where=(("phase", "4"),))


FEEDBACK_SCREENS_CSV = expand_rows(
    "response,trial_type,trial_index,task,reward enter,k,0,, f,k,1,practice, null,k,2,feedback,9 "
    "null,k,3,fixation, j,k,4,main, null,k,5,feedback,1 enter,k,6,, null,k,7,fixation, "
    "null,k,8,main, null,k,9,feedback,2 f,k,10,main, null,k,11,feedback,3 j,k,12,main, "
    "null,k,13,, null,k,14,feedback,4"
)


def test_feedback_row_pairs_with_missed_or_excluded_trial():
    for where in ((), (("task", "main"),)):
        import_result = import_files(FEEDBACK_SCREENS_CSV, outcome="reward", where=where)
        assert get_chosen_labels(import_result) == ["j", None, "f", "j"]
        assert import_result.dataset.outcome[[0, 2, 3]].tolist() == [1, 3, 4]
        assert import_result.unscored["missed choice"] == 1


def test_missed_rating_receives_feedback_row_outcome():
    text = expand_rows(
        "cue,rating,trial_type,trial_index,shock A,10,s,0, ,null,k,1,1 B,null,s,2, ,null,k,3,1 "
        "A,30,s,4, ,null,k,5,0"
    )
    import_result = import_files(text)
    assert (get_stimulus_labels(import_result), import_result.dataset.outcome.tolist()) == (
        [["A"], ["B"], ["A"]],
        [1, 1, 0],
    )
