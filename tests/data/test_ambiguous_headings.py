"""Tests of familiar headings that have an unfamiliar meaning. All data is synthetic."""

from tests.data.support import capture_question, expand_rows, import_files


def list_answer_options(text):
    return [answer.options for answer in capture_question(text).answers]


def test_block_type_column_raises_restart_question():
    text = expand_rows("block_type,choice,reward gain,A,1 gain,B,0 loss,A,0 loss,B,1")
    assert {"block": ("block_type",)} in list_answer_options(text)


def test_trial_column_that_spans_many_rows_is_offered_as_block():
    rows = (f"{row // 20},{'AB'[row % 3 % 2]},{row % 2}" for row in range(40))
    text = "\n".join(["trial,choice,reward", *rows])
    dataset = import_files(text, **list_answer_options(text)[0]).dataset
    assert dataset.block_indices.tolist() == [0] * 20 + [1] * 20


def test_deck_beside_estimate_is_not_assumed_to_be_choice():
    text = expand_rows("deck,estimate,reward A,50,70 B,45,20 A,62,65 B,33,30 A,64,75 B,31,25")
    assert "estimate" in [options.get("response") for options in list_answer_options(text)]


def test_choice_that_never_wins_is_offered_as_missed():
    rows = (f"{'x' if row % 10 == 9 else 'ab'[row % 2]},{'ab'[row % 3 % 2]}" for row in range(60))
    text = "\n".join(["choice,outcome", *rows])
    question = capture_question(text, outcome_type="winning-option")
    assert question.answers[0].options == {"missed": ("x",)}


def test_binary_winner_column_is_not_assumed_to_be_reward():
    text = "\n".join(["choice,winner", *(f"{row % 2},{row % 3 % 2}" for row in range(40))])
    assert capture_question(text, outcome="winner").role == "outcome_type"


def test_rare_option_with_numbered_name_raises_no_question():
    rows = (f"img{3 if row == 7 else 1 + row % 2}.png,{row % 3 % 2}" for row in range(60))
    assert len(import_files("\n".join(["choice,reward", *rows])).dataset.stimulus_labels) == 3
