"""Tests of wide sheets, filled-down labels, sheets, BIDS names and directories (simulated)."""

import pytest

from rwcore.common.job import finish
from rwcore.data import DataError, select_data_files
from rwcore.data.readers.paths import load_tables
from tests.data.support import capture_question, expand_rows, import_files, parse_table
from tests.data.workbooks import build_workbook

RATINGS = [[10, 25, 40, 55, 60, 45, 30, 20], [5, 15, 35, 50, 70, 65, 40, 25]]
SHOCKS = [[1, 1, 1, 1, 0, 0, 0, 1], [1, 0, 1, 1, 1, 0, 0, 0]]
TRIALS = "choice,outcome\nA,1\nB,0\nA,{}\n"


def build_wide_rows(template, trial_count=8):
    """Return a header row, formatted from `template`, and a row for each of two participants."""
    headings = [
        template.format(name=name, number=number)
        for name in ("rating", "shock")
        for number in range(1, trial_count + 1)
    ]
    return [["ID", *headings]] + [
        [f"w{index}", *RATINGS[index][:trial_count], *SHOCKS[index][:trial_count]]
        for index in range(2)
    ]


def format_csv(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def assert_wide_trials(import_result):
    dataset = import_result.dataset
    assert dataset.participants == ("w0", "w1")
    assert dataset.response.reshape(2, 8).tolist() == RATINGS
    assert dataset.outcome.reshape(2, 8).tolist() == SHOCKS


@pytest.mark.parametrize(
    "template",
    [
        "{name}_{number}",
        "{name}{number:02}",
        "T{number}.{name}",
        "{number}_{name}",
        "trial {number} {name}",
        "{name}Trial{number}",
        "{name}[{number}]",
        "{name}",
    ],
)
def test_wide_sheet_is_reshaped(template):
    import_result = import_files(format_csv(build_wide_rows(template)), cues=())
    assert_wide_trials(import_result)
    assert (import_result.get_source_location(8), import_result.roles.layout) == (
        ("p.csv", 3),
        "wide",
    )


def test_wide_sheet_with_merged_headings_is_reshaped():
    _, *rows = build_wide_rows("")
    headings = [["ID", "rating", *[None] * 7, "shock"], [None, *range(1, 9), *range(1, 9)]]
    content = build_workbook(["A1:A2", "B1:I1", "J1:Q1"], S=headings + rows)
    assert_wide_trials(import_files(content, cues=()))


def test_qualtrics_header_rows_and_questionnaires_are_not_trials():
    headings, *rows = build_wide_rows("{number}_{name}")
    headings = ["ResponseId", *headings[1:], *(f"bis_{number}" for number in range(1, 21))]
    extra_rows = [["Response ID", *["Expectancy"] * 36], ['"{""ImportId"":""x""}"'] * 37]
    text = format_csv([headings, *extra_rows, *(row + [3] * 20 for row in rows)])
    assert_wide_trials(import_files(text, cues=()))


def test_wide_units_and_summaries_are_not_trials():
    headings, *rows = (
        [*row, cell]
        for row, cell in zip(build_wide_rows("{name}{number}"), ["n_trials", 8, 7], strict=True)
    )
    text = format_csv([headings, ["", *["%"] * 17], *rows, ["Mean", *[1] * 17]])
    assert_wide_trials(import_files(text, cues=(), trial="trial", layout="wide"))


def test_wide_phases_are_stacked_in_column_order():
    headings = [
        f"{phase}_{name}_{number}"
        for name in ("rating", "shock")
        for phase in ("train", "ext")
        for number in range(1, 5)
    ]
    text = format_csv([["ID", *headings], *build_wide_rows("")[1:]])
    assert_wide_trials(import_files(text, cues=(), block=(), layout="wide"))


def test_short_series_raises_question():
    text = format_csv(build_wide_rows("{name}_{number}", trial_count=3))
    question = capture_question(text)
    assert [answer.options for answer in question.answers] == [
        {"layout": "wide"},
        {"layout": "long"},
    ]
    assert import_files(text, layout="wide", cues=()).dataset.response[:3].tolist() == [10, 25, 40]


@pytest.mark.parametrize("heading", ["choice", "trial"])
def test_numbered_columns_beside_trial_columns_stay_long(heading):
    headings = [f"{name}_{number}" for name in ("reward", "p") for number in range(1, 11)]
    table = parse_table(format_csv([[heading, *headings], [1] * 21, [2] * 21]))
    assert (table.headings, table.row_count) == ((heading, *headings), 2)


def test_first_row_labels_are_filled_down():
    text = (
        "subject,group,block,choice,outcome " + "{0},x,1,A,1 ,,,B,0 ,,,A,1 ,,2,A,0 ,,,B,1 ,,,B,1 "
    )
    text = text.format("u") + text.format("v").partition(" ")[2]
    dataset = import_files(expand_rows(text), block=("block",)).dataset
    assert (dataset.participants, dataset.conditions) == (("u", "v"), ("x", "x"))
    assert dataset.block_indices.tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3]


def test_isolated_blank_id_is_filled_only_on_request():
    text = expand_rows("subject,choice,outcome u,A,1 ,B,0 u,A,1 v,A,0 v,B,1")
    with pytest.raises(DataError, match="row 3"):
        import_files(text)
    dataset = import_files(text, fill_down=("subject",)).dataset
    assert dataset.participant_indices.tolist() == [0, 0, 0, 1, 1]


def test_merged_cells_repeat_their_value():
    rows = [
        ["subject", "choice", "outcome"],
        ["u", "A", 1],
        [None, "B"],
        ["v", "A", 0],
        [None, "B", 1],
    ]
    dataset = import_files(build_workbook(["A2:A3", "A4:A5", "C2:C3"], S=rows)).dataset
    assert (dataset.participant_indices.tolist(), dataset.outcome.tolist()) == (
        [0, 0, 1, 1],
        [1, 1, 0, 1],
    )


def build_trial_rows(participant, headings=("subject", "choice", "outcome")):
    return [headings, [participant, "A", 1], [participant, "B", 0]]


def test_sheets_with_extra_columns_are_read_and_demographics_are_not():
    content = build_workbook(
        People=[["subject", "group", "session", "age"], ["u", "a", 1, 20], ["v", "b", 1, 30]],
        Controls=build_trial_rows("u"),
        Patients=[
            [*row, cell] for row, cell in zip(build_trial_rows("v"), ["day", 1, 1], strict=True)
        ],
    )
    import_result = import_files(content)
    assert import_result.dataset.participants == ("u", "v")
    assert "Not read as trials: “People”." in import_result.notes


@pytest.mark.parametrize(
    "other_rows", [build_trial_rows("u"), build_trial_rows("v", ("subject", "rating", "us"))]
)
def test_ambiguous_sheets_raise_question(other_rows):
    content = build_workbook(Raw=other_rows, Clean=build_trial_rows("u"))
    assert {"sheets": ("Clean",)} in [
        answer.options for answer in capture_question(content).answers
    ]
    assert import_files(content, sheets=("Clean",)).row_count == 2
    with pytest.raises(DataError, match="No sheet “Typo”"):
        import_files(content, sheets=("Typo",))


def test_sheet_sorted_by_trial_is_not_mistaken_for_demographics():
    rows = [[f"v{index}", choice, 1] for choice in "AB" for index in range(250)]
    names = [["name", "sex"], *([f"n{index}", "fm"[index % 2]] for index in range(10))]
    content = build_workbook(
        A=build_trial_rows("u"), B=[["subject", "choice", "outcome"], *rows], Names=names
    )
    assert len(import_files(content).dataset.participants) == 251


def test_sheets_titled_as_sessions_are_one_participant():
    rows = [["choice", "outcome"], ["A", 1], ["B", 0]]
    content = build_workbook(**{"Day 1": rows, "Day 2": [*rows, ["A", 0]]})
    dataset = import_files({"ann.xlsx": content}, block=("session",)).dataset
    assert (dataset.participants, dataset.block_indices.tolist()) == (("ann",), [0, 0, 1, 1, 1])


def test_bids_runs_are_one_participant_in_chronological_order():
    files = {
        f"sub-1/ses-{session}/sub-1_ses-{session}_task-a_run-{run}_events.tsv": TRIALS.format(
            outcome
        )
        for session, run, outcome in [("post", 1, 4), ("pre", 10, 3), ("pre", 2, 2)]
    }
    dataset = import_files(files, block=(), restarts="same-block").dataset
    assert (dataset.participants, dataset.outcome[2::3].tolist()) == (("sub-1",), [2, 3, 4])


def test_bids_tasks_are_selected_like_sheets():
    files = {f"sub-1_task-{task}_beh.tsv": TRIALS.format(index) for index, task in enumerate("ab")}
    files["sub-1_task-rest_events.tsv"] = "onset\tduration\n0\t300\n"
    assert [answer.options["sheets"] for answer in capture_question(files).answers] == [
        ("task-a", "task-b"),
        ("task-a",),
        ("task-b",),
    ]
    assert import_files(files, sheets=("task-b",)).dataset.outcome.tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    ("meaning", "participants", "conditions"),
    [
        ("participant", ("a", "b"), ("", "")),
        ("session", ("1", "2"), ("", "")),
        ("condition", ("d/a/1", "d/a/2", "d/b/1", "d/b/2"), ("a", "a", "b", "b")),
    ],
)
def test_directories_have_the_chosen_meaning(meaning, participants, conditions):
    names = ["d/a/1.csv", "d/a/2.csv", "d/b/1.csv", "d/b/2.csv"]
    files = {name: TRIALS.format(index % 2) + "B,1\n" * index for index, name in enumerate(names)}
    assert {"directories": meaning} in [
        answer.options for answer in capture_question(files).answers
    ]
    dataset = import_files(files, directories=meaning, block=(), restarts="same-block").dataset
    assert (dataset.participants, dataset.conditions) == (participants, conditions)


def test_nested_directory_is_loaded(tmp_path):
    for name in ("p1/data.csv", "p2/deep/other.csv", "p2/.~lock.csv", "README.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(TRIALS.format(0))
    assert [table.name for table in finish(load_tables(tmp_path))] == [
        (tmp_path / name).as_posix() for name in ("p1/data.csv", "p2/deep/other.csv")
    ]


def test_sidecars_and_metadata_are_not_data_files():
    ordinary = ["a.csv", "b.json", "sub-1_data.json"]
    metadata = ["a.json", "participants.tsv", "task-a_events.json", "__MACOSX/a.csv", "x.nii.gz"]
    assert select_data_files(ordinary + metadata) == ordinary
    events = "sub-1/func/sub-1_task-a_events.tsv"
    assert select_data_files([events, f"derivatives/{events}", "phenotype/bis.tsv"]) == [events]
