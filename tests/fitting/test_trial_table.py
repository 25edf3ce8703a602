"""The table of trials: source columns, contexts, many stimuli, and its recognition."""

import csv
import io

import pytest

import rwcore
from rwcore.cli.trial_table import is_trial_table
from rwcore.fitting.output.trial_table import iter_trial_csv_chunks

TABLE = {
    "subject": ["a", "b"] * 3,
    "choice": ["x", "y", "y", "x", "x", "x"],
    "reward": [1, 0, 0, 1, 1, 0],
    "onset": ["-0.50", "1.5", "2", "3", "4", "5"],
    "Model": ["=1+1", "007", "", "-x", "@a", "b"],
    "source_model": list("cdefgh"),
    "value_x": list("ijklmn"),
}


def format_trial_csv(fit):
    chunks = iter_trial_csv_chunks(fit.import_result, fit.fit_set)
    return "".join(chunk for chunk in chunks if isinstance(chunk, str))


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


@pytest.fixture(scope="module")
def fit():
    return rwcore.fit(TABLE, ["rescorla-wagner", "bias"])


def test_source_columns_follow_the_computed_columns_under_distinct_headings(fit):
    rows = list(fit.trials.rows())
    assert list(rows[0])[-8:] == [
        *("attention", "value_x", "value_y"),
        *("onset", "source_source_Model", "source_model", "source_value_x", "source_column_count"),
    ]
    assert [row["onset"] for row in rows] == [-0.5, 2, 4, 1.5, 3, 5] * 2
    assert [row["source_source_Model"] for row in rows[:4]] == ["=1+1", None, "@a", "007"]


def test_csv_keeps_numbers_as_written_and_escapes_formulas(fit):
    rows = parse_csv(format_trial_csv(fit))[:6]
    assert rows[0]["onset"] == "-0.50"
    assert [row["source_source_Model"] for row in rows] == ["'=1+1", "", "'@a", "007", "'-x", "b"]


def test_source_cells_match_their_rows_across_files_and_chunks(tmp_path):
    for name, heading in (("first", "rt"), ("second", "onset")):
        lines = [f"{name}{i % 3},{'xy'[i % 7 % 2]},{i % 5 % 2},{i + 2}.25" for i in range(9000)]
        (tmp_path / f"{name}.csv").write_text(
            f"subject,choice,reward,{heading}\n" + "\n".join(lines)
        )
    rows = list(rwcore.fit(tmp_path, "bias").trials.rows())
    assert len(rows) == 18_000
    for row in rows:
        expected = (row["row"] + 0.25, None)
        assert (row["rt"], row["onset"]) == expected[:: 1 if "first" in row["file"] else -1]


def test_earlier_table_is_recognized_unless_a_column_was_added(fit, tmp_path):
    path, lines = tmp_path / "trials.csv", format_trial_csv(fit).splitlines()
    path.write_text("\n".join(lines))
    assert is_trial_table(path)
    column_count = lines[0].count(",") + 1
    for position in range(column_count + 1):
        rows = [line.split(",") for line in lines]
        path.write_text(
            "\n".join(",".join([*row[:position], "1", *row[position:]]) for row in rows)
        )
        assert not is_trial_table(path)


def test_context_has_its_own_column(tmp_path):
    table = {key: TABLE[key] for key in ("choice", "reward")} | {"room": ["red", "blue"] * 3}
    fit = rwcore.fit(table, context="room")
    rows = list(fit.trials.rows())
    assert [(row["context"], row["choice"]) for row in rows[:2]] == [("red", "x"), ("blue", "y")]
    (tmp_path / "trials.csv").write_text(format_trial_csv(fit))
    assert is_trial_table(tmp_path / "trials.csv")


def test_many_stimuli_have_a_value_column_for_each_position(tmp_path):
    cues = [f"cue{index:02}" for index in range(41)]
    table = {"cues": [*cues, "cue00+cue01"], "outcome": [1, 0] * 21, "rating": list(range(42))}
    fit = rwcore.fit(table, params={"rate": 0.5})
    *_, single, compound = fit.trials.rows()
    headings = ["stimulus_1", "value_1", "stimulus_2", "value_2"]
    assert [single[heading] for heading in headings] == ["cue40", 0, None, None]
    assert [compound[heading] for heading in headings] == ["cue00", 0.5, "cue01", 0]
    (tmp_path / "trials.csv").write_text(format_trial_csv(fit))
    assert is_trial_table(tmp_path / "trials.csv")
