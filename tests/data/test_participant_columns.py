"""Tests of who did which trials, and of the order of their files. All data is simulated."""

import pytest

from rwcore.data import DataError
from tests.data.simulated_tables import format_csv, simulate_bandit, stack_participants
from tests.data.support import capture_question, expand_rows, get_chosen_labels, import_files


def simulate_short_bandit(seed):
    """Return 24 (trial, choice, outcome) rows."""
    return [row[:3] for row in simulate_bandit(seed, 24)]


def build_run_csv(*outcomes):
    """Return a file of participant p, whose `outcomes` identify it."""
    rows = [("p", "AB"[index % 2], outcome) for index, outcome in enumerate(outcomes)]
    return format_csv("subject,choice,outcome", rows)


@pytest.mark.parametrize("sort_key", [None, lambda row: row[1] > 12, lambda row: row[1]])
def test_ids_under_unknown_heading_raise_question(sort_key):
    rows = sorted(stack_participants(simulate_short_bandit, ["ka", "lu", "mi"]), key=sort_key)
    text = format_csv("Kennung,n,choice,outcome", rows)
    answers = capture_question(text).answers
    assert [answers[0].options, answers[-1].options] == [
        {"participant": "Kennung"},
        {"participant": ""},
    ]
    assert import_files(text, **answers[0].options).dataset.participants == ("ka", "lu", "mi")


def test_finest_grouping_is_offered_first_as_participant():
    rows = [
        ("xy"[row[0] // 2], *row) for row in stack_participants(simulate_short_bandit, range(4))
    ]
    question = capture_question(format_csv("Gruppe,Kennung,trial,choice,outcome", rows))
    assert [answer.options["participant"] for answer in question.answers] == [
        "Kennung",
        "Gruppe",
        "",
    ]


def test_design_columns_of_one_participant_raise_no_question():
    rows = [(1 + (row[0] > 12), 0.2 + (row[0] > 12) / 2, *row) for row in simulate_short_bandit(0)]
    assert import_files(format_csv("phase,p,trial,choice,outcome", rows)).roles.participant == ""


@pytest.mark.parametrize("headings", ["group,subject,trial", "Gruppe,subject,Durchgang"])
def test_ids_that_repeat_across_groups_can_be_different_people(headings):
    rows = [
        (group, *row) for group in "xy" for row in stack_participants(simulate_short_bandit, "12")
    ]
    text = format_csv(f"{headings},choice,outcome", rows)
    dataset = import_files(text, **capture_question(text).answers[0].options).dataset
    assert dataset.participants == ("x/1", "x/2", "y/1", "y/2")
    assert dataset.conditions == ("x", "x", "y", "y")


def test_explicit_group_condition_still_asks_about_repeated_ids():
    text = expand_rows("group,id,choice,outcome x,1,A,1 x,1,B,0 y,1,B,1 y,1,A,1")
    assert capture_question(text, condition="group").role == "participant_group"
    dataset = import_files(text, condition="group", participant_group="").dataset
    assert dataset.participants == ("1", "1")


def test_ids_that_repeat_across_files_can_be_different_people():
    rows = stack_participants(simulate_short_bandit, "12")
    headings = "subject,trial,choice,outcome"
    files = {"old.csv": format_csv(headings, rows), "young.csv": format_csv(headings, rows[:-1])}
    dataset = import_files(files, **capture_question(files).answers[0].options).dataset
    assert dataset.participants == ("old/1", "old/2", "young/1", "young/2")


@pytest.mark.parametrize(
    ("names", "explicit_roles"),
    [
        (["p_run2", "p_run10", "p_run11"], {}),
        (["p_training", "p_reversal", "p_test"], {}),
        (["day1_learn", "day1_test", "day2_learn"], {}),
        (["p_zuerst", "p_dann", "p_am_ende"], {"file_order": ("zuerst", "dann", "ende")}),
    ],
)
def test_files_of_participant_are_joined_in_order_run(names, explicit_roles):
    files = {f"{names[index]}.csv": build_run_csv(index, index) for index in (2, 0, 1)}
    dataset = import_files(files, restarts="same-block", **explicit_roles).dataset
    assert dataset.outcome.tolist() == [0, 0, 1, 1, 2, 2]


def test_unknown_phase_names_offer_each_order():
    files = {"p_abruf.csv": build_run_csv(1, 1), "p_lernen.csv": build_run_csv(0, 0)}
    (options,) = [a.options for a in capture_question(files).answers if "file_order" in a.options]
    assert import_files(files, **options).dataset.outcome.tolist() == [0, 0, 1, 1]


@pytest.mark.parametrize("template", ["{}_run{}.csv", "{}_{}.csv"])
def test_run_files_without_ids_can_be_one_person(template):
    files = {
        template.format(name, run): expand_rows(f"choice,outcome A,{run} B,{index}")
        for index, name in enumerate(["s1", "s2"])
        for run in (2, 1)
    }
    dataset = import_files(files, **capture_question(files).answers[0].options).dataset
    assert dataset.participants == ("s1", "s2")
    assert dataset.outcome.tolist() == [1, 0, 2, 0, 1, 1, 2, 1]


def test_test_phase_without_outcomes_follows_learning():
    files = {
        "p_abruf.csv": expand_rows("subject,choice,confidence p,B,3 p,B,4"),
        "p_lernen.csv": expand_rows("subject,trial,choice,outcome p,1,A,1 p,2,B,0"),
    }
    import_result = import_files(files, **capture_question(files).answers[0].options)
    assert get_chosen_labels(import_result) == list("ABBB")
    assert repr(import_result.dataset.outcome.tolist()) == "[1.0, 0.0, nan, nan]"
    assert not import_result.dataset.block_indices.any()


@pytest.mark.parametrize("odd_text", ["choice,reward A,1", "key,score f,1", "id,age 1,20"])
def test_odd_file_is_blamed(odd_text):
    files = {f"s{index}.csv": expand_rows(f"key,points f,{index} j,0") for index in range(15)}
    with pytest.raises(DataError) as exception_info:
        import_files({"a.csv": expand_rows(odd_text)} | files)
    assert exception_info.value.file == "a.csv"


@pytest.mark.parametrize(
    ("answer", "expected"),
    [("skip", [0, 1]), ("same-block", [0, 0, 0, 1]), ("new-block", [0, 0, 1, 2])],
)
def test_blank_blocks_follow_answer(answer, expected):
    text = expand_rows("block,choice,outcome ,A,1 ,B,0 1,A,1 2,B,1")
    assert capture_question(text).role == "blank_block"
    assert import_files(text, blank_block=answer).dataset.block_indices.tolist() == expected


def test_skipping_blank_blocks_keeps_participant_with_no_other_choices():
    text = expand_rows("id,block,choice,outcome p,,A,1 p,,B,0 p,1,NA,0")
    assert get_chosen_labels(import_files(text, blank_block="skip")) == ["A", "B", None]


def test_carrying_on_across_run_files_takes_one_answer():
    files = {
        f"{run}.csv": expand_rows(f"id,run,choice,outcome p,{run},A,1 p,{run},B,0") for run in "12"
    }
    dataset = import_files(files, **capture_question(files).answers[-1].options).dataset
    assert dataset.block_indices.tolist() == [0] * 4


def test_rare_flag_is_not_offered_as_participant():
    rows = [(*row, int(row[0] in (10, 28, 51))) for row in simulate_bandit(0)]
    assert import_files(format_csv("trial,choice,reward,rt,invalid", rows)).roles.participant == ""
