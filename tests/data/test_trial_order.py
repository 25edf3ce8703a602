"""Tests of participants, blocks and trial order. All data is synthetic."""

import random

import pytest

from rwcore.data import DataError
from tests.data.support import (
    capture_question,
    expand_rows,
    get_chosen_labels,
    get_stimulus_labels,
    import_files,
    snapshot_dataset,
)

FIRST_CSV, SECOND_CSV = expand_rows("choice,outcome A,1 B,0"), expand_rows("Outcome,Choice 1,B 1,A")


def test_each_file_defaults_to_one_participant():
    import_result = import_files(
        [("x/s.csv", FIRST_CSV), ("y/s.csv", SECOND_CSV), ("t.1.csv", FIRST_CSV + "\nA,0")]
    )
    assert import_result.dataset.participants == ("x/s", "y/s", "t.1")
    assert get_chosen_labels(import_result) == list("ABBAABA")
    assert import_files([("s.csv", FIRST_CSV), ("s.csv", SECOND_CSV)]).dataset.participants == (
        "s",
        "s (2)",
    )


@pytest.mark.parametrize("copy_name", ["s.csv", "s (1).csv", "s copy.csv"])
@pytest.mark.parametrize(
    "text", [FIRST_CSV, expand_rows("subject,trial,choice,outcome 1,1,A,1 1,2,B,0")]
)
def test_duplicate_file_is_rejected(copy_name, text):
    with pytest.raises(DataError, match="same rows as s"):
        import_files([("s.csv", text), (copy_name, text)])


def test_duplicate_trial_number_is_rejected():
    with pytest.raises(DataError, match=r"row 4, column “trial”.*trial 2 twice.*row 3"):
        import_files(expand_rows("subject,trial,choice,outcome 1,1,A,1 1,2,B,0 1,2,B,0"))


def test_blank_participant_is_rejected():
    with pytest.raises(DataError, match="row 3, column “subject”"):
        import_files(expand_rows("subject,choice,outcome 1,A,1 ,B,0"))


@pytest.mark.parametrize(
    ("files", "role", "new_block_indices", "same_block_indices"),
    [
        (
            expand_rows("trial,choice,outcome 1,A,1 2,B,0 1,A,0 2,A,1"),
            "restarts",
            [0, 0, 1, 1],
            [0] * 4,
        ),
        (
            expand_rows("block,choice,outcome x,A,1 y,B,0 x,B,0"),
            "returning_block",
            [0, 1, 2],
            [0, 0, 1],
        ),
        (f"{FIRST_CSV}\n{FIRST_CSV}", "restarts", [0, 0, 1, 1], [0] * 4),
        (
            {
                "a": expand_rows("ppt,choice,outcome 1,A,1"),
                "b": expand_rows("ppt,choice,outcome 1,B,1"),
            },
            "restarts",
            [0, 1],
            [0, 0],
        ),
    ],
)
def test_ambiguous_block_boundary_follows_answer(
    files, role, new_block_indices, same_block_indices
):
    assert capture_question(files).role == role
    assert (
        import_files(files, **{role: "new-block"}).dataset.block_indices.tolist()
        == new_block_indices
    )
    assert (
        import_files(files, **{role: "same-block"}).dataset.block_indices.tolist()
        == same_block_indices
    )


def test_interleaved_blocks_are_grouped_by_label():
    dataset = import_files(
        expand_rows("block,trial,choice,outcome y,1,A,1 x,1,C,2 y,2,B,3 x,2,D,4")
    ).dataset
    assert (dataset.outcome.tolist(), dataset.trial_numbers.tolist()) == (
        [1, 3, 2, 4],
        [1, 3, 2, 4],
    )


def test_session_or_rating_block_column_raises_question():
    assert capture_question(expand_rows("session,choice,outcome 1,A,1 2,B,0")).answers[0].options[
        "block"
    ] == ("session",)
    assert capture_question(expand_rows("block,cue,rating,outcome 1,A,5,1 2,A,7,0")).role == "block"


def test_condition_is_inferred_only_between_participants():
    text = expand_rows("ppt,condition,choice,outcome 1,x,A,1 1,y,B,0 2,y,A,1 1,x,B,0")
    assert import_files(text).dataset.conditions == ("", "")
    dataset = import_files(text, condition="condition").dataset
    assert (dataset.participants, dataset.conditions) == (("1", "1", "2"), ("x", "y", "y"))
    assert dataset.participant_indices.tolist() == [0, 0, 1, 2]
    assert import_files(text.replace("1,y", "1,x")).dataset.conditions == ("x", "y")


def test_options_are_inferred_from_block_choices():
    text = expand_rows("block,choice,outcome 1,10,1 1,2,0 2,3,1 2,3,1")
    assert get_stimulus_labels(import_files(text))[1:3] == [["2", "10"], ["3", "(another option)"]]
    assert get_stimulus_labels(import_files(text, block=())) == [["2", "3", "10"]] * 4


@pytest.mark.parametrize("seed", range(15))
def test_shuffled_table_imports_in_presentation_order(seed):
    rng = random.Random(seed)
    rows_by_participant = {
        f"0{participant}": [
            (
                f"0{participant}",
                block,
                trial,
                rng.choice(["A", "B", "é, è", "NA"]),
                rng.randint(-9, 9),
            )
            if trial
            else (f"0{participant}", block, trial, "A", 1)
            for block in (2, 10)
            for trial in range(rng.randint(8, 20))
        ]
        for participant in range(rng.randint(1, 5))
    }
    rows = [row for participant_rows in rows_by_participant.values() for row in participant_rows]
    rng.shuffle(rows)
    column_order, delimiter = rng.sample(range(5), 5), rng.choice(",;\t")
    table_rows = [("subjID", "block", "trial", "choice", "reward"), *rows]
    import_result = import_files(
        "\n".join(
            delimiter.join(f'"{row[column_index]}"' for column_index in column_order)
            for row in table_rows
        )
    )
    expected = [
        row
        for participant in import_result.dataset.participants
        for row in rows_by_participant[participant]
    ]
    assert get_chosen_labels(import_result) == [
        None if row[3] == "NA" else row[3] for row in expected
    ]
    outcomes = [float("nan" if row[3] == "NA" else row[4]) for row in expected]
    assert snapshot_dataset(import_result.dataset)["outcome"] == repr(outcomes)
    assert [
        table_rows[import_result.get_source_location(trial_index)[1] - 1]
        for trial_index in range(len(rows))
    ] == expected
