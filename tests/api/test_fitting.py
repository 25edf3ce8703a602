"""End-to-end tests of `rwcore.fit` and `rwlab fit`: input files, tables, plots and methods text."""

import csv
import io
import math
import shlex
from dataclasses import fields

import numpy as np
import pandas as pd
import pytest
from pytest import approx

import rwcore
from rwcore.common.errors import InputError
from rwcore.data import Question, Roles
from rwlab.cli import main
from tests.fitting import reference_likelihoods
from tests.fitting.synthetic_data import (
    simulate_choice_dataset,
    simulate_rating_dataset,
    to_csv_text,
    to_table_rows,
)

SMALL_CSV = "subjID,choice,reward\n=1+1,A,1\n=1+1,A,0\n=1+1,,\n=1+1,B,1\n"
FIXED_PARAMETER_ARGUMENTS = ["--set", "rate=0.5", "--set", "inverse_temperature=4"]
CHOICE_DATASET = simulate_choice_dataset(1, [0.1, 0.15, 0.2, 0.6, 0.7, 0.8], [5] * 6, trials=80)


@pytest.fixture
def run_cli(capfd, tmp_path, monkeypatch):
    """Return a function that runs `rwlab` in `tmp_path`, checks the status and captures output."""
    monkeypatch.chdir(tmp_path)

    def run_command(*arguments, expected_status=0):
        assert main(list(arguments)) == expected_status
        return capfd.readouterr()

    return run_command


def parse_csv(text):
    return list(csv.DictReader(io.StringIO(text)))


def test_fit_command_matches_closed_form(run_cli, tmp_path):
    (tmp_path / "a.csv").write_text(SMALL_CSV)
    stdout, stderr = run_cli(
        "fit", "a.csv", *FIXED_PARAMETER_ARGUMENTS, "--trials-out", "trials.csv"
    )
    probabilities = [0.5, 1 / (1 + math.exp(-1)), 1 / (1 + math.exp(-0.5))]
    (row,) = parse_csv(stdout)
    assert (row["participant"], row["trials"], row["start"]) == ("'=1+1", "3", "0.5")
    assert [float(row[key]) for key in ("nll", "bic", "chance_nll")] == approx(
        [-np.log(probabilities).sum(), -2 * np.log(probabilities).sum(), 3 * math.log(2)]
    )
    assert "Of 4 rows, 3 were scored" in stderr and "chance" in stderr
    trials = parse_csv((tmp_path / "trials.csv").read_text())
    assert [(trial["row"], trial["scored"]) for trial in trials] == [
        ("2", "1"),
        ("3", "1"),
        ("4", "0"),
        ("5", "1"),
    ]
    assert [trial["prediction_error"] for trial in trials] == ["0.5", "-0.75", "", "0.5"]
    assert [trial["value_A"] for trial in trials] == ["0.5", "0.75", "", "0.375"]
    assert [float(trial["choice_probability"]) for trial in trials if trial["choice"]] == approx(
        probabilities
    )


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.csv", "no such file"),
        ("a.csv --model two-rate", "Did you mean two-rates"),
        ("a.csv --choice key", "key"),
        ("a.csv --set rate=fast", "rate needs a number"),
        ("a.csv --trials-out a.csv", "one of the input files"),
        ("a.csv --trials-out nowhere/t.csv", "no directory"),
        ("a.csv --trials-out .", "is a directory"),
        ("a.csv --trials-out new/", "is given as a directory"),
        ("a.csv --table differences", "no differences"),
        ("blank.csv", "--blank-outcome no-feedback"),
        ("word.csv", "word.csv, row 3, column “reward”"),
    ],
)
def test_fit_command_reports_invalid_input_with_status_2(run_cli, tmp_path, arguments, cause):
    (tmp_path / "a.csv").write_text(SMALL_CSV)
    (tmp_path / "blank.csv").write_text(SMALL_CSV.replace("A,0", "A,"))
    (tmp_path / "word.csv").write_text(SMALL_CSV.replace("A,0", "A,oops"))
    stdout, stderr = run_cli("fit", *arguments.split(), expected_status=2)
    assert stdout == "" and cause in stderr
    assert (tmp_path / "a.csv").read_text() == SMALL_CSV
    assert not (tmp_path / "new").exists()


def test_fit_command_has_option_for_every_role(capfd):
    with pytest.raises(SystemExit):
        main(["fit", "--help"])
    usage = capfd.readouterr().out
    assert [
        field.name for field in fields(Roles) if f"--{field.name.replace('_', '-')} " not in usage
    ] == []


def test_fit_docstring_documents_every_role():
    assert [
        field.name for field in fields(Roles) if f" {field.name}: " not in rwcore.fit.__doc__
    ] == []


def test_methods_command_reproduces_fit_with_special_characters(run_cli, tmp_path):
    name, text = (
        "-it's $(here).csv",
        to_csv_text(CHOICE_DATASET, **{"-a b": "xxyxxx"}).replace("choice", "-picked"),
    )
    (tmp_path / name).write_text(text)
    result = rwcore.fit(
        name, ["rescorla-wagner", "bias"], choice="-picked", where={"-a b": "x"},
        params={"start": 0}, bounds={"inverse_temperature": (0, 9)}, priors={"bias": "beta(2,2)"},
    )  # fmt: skip
    methods = result.methods()
    assert run_cli(*shlex.split(methods.command)[1:]).out == result.to_csv()
    for expected_text in (
        "5 participants (80 trials each)",
        "Of 480 rows, 400 were scored",
        "inverse_temperature (0 to 9)",
        "prior beta(2,2)",
        "start = 0",
        "maximum a posteriori",
    ):
        assert expected_text in methods.paragraph


def test_fit_is_identical_for_all_data_source_types(tmp_path):
    header, *rows = to_table_rows(CHOICE_DATASET)
    frame = pd.DataFrame(rows, columns=header)
    for name, participant_frame in frame.groupby("participant"):
        participant_frame.drop(columns="participant").to_csv(tmp_path / f"{name}.csv", index=False)
    sources = (tmp_path, str(tmp_path / "p*.csv"), frame, [header, *rows])
    assert len({rwcore.fit(source, intervals=False).to_csv() for source in sources}) == 1


def test_summary_tables_are_consistent_with_estimates():
    result = rwcore.fit(to_table_rows(CHOICE_DATASET), ["rescorla-wagner", "win-stay-lose-shift"])
    table, comparison = result.to_pandas(), result.comparison.to_pandas().set_index("model")
    bic = table.pivot(index="participant", columns="model", values="bic").assign(
        chance=160 * math.log(2)
    )
    assert comparison["bic"].to_dict() == approx(bic.sum().to_dict())
    assert (
        comparison["wins"][comparison["wins"] > 0].to_dict()
        == bic.idxmin(axis=1).value_counts().to_dict()
    )
    scores = comparison["integrated_bic"]
    assert comparison["above_best"].tolist() == approx(sorted(scores - scores.min()))
    assert scores["chance"] == approx(bic["chance"].sum())
    assert result.verdict.startswith("Of these models, Rescorla-Wagner") and result.verdict in repr(
        result
    )
    rate, group_row = table["rate"].dropna(), next(result.group.rows())
    expected = [rate.mean(), rate.std(), *rate.quantile([0.25, 0.5, 0.75])]
    assert [
        group_row[key] for key in ("mean", "sd", "lower_quartile", "median", "upper_quartile")
    ] == approx(expected)
    assert (table["rate_low"].dropna() < rate).all() and (rate <= table["rate_high"].dropna()).all()


def test_condition_difference_is_that_of_the_group_centers():
    dataset = simulate_choice_dataset(2, [0.15] * 15 + [0.6] * 15, [5] * 30)
    result = rwcore.fit(
        to_table_rows(dataset, condition=["calm"] * 15 + ["stormy"] * 15), intervals=False
    )
    row, (calm, stormy, *_) = next(result.differences.rows()), result.group.rows()
    assert (row["condition"], row["against"], row["paired"]) == ("stormy", "calm", False)
    assert row["difference"] == approx(stormy["group_centre"] - calm["group_centre"])
    assert 0.2 < row["low"] < 0.45 < row["high"] < 0.7


def test_rating_trial_table_matches_reference():
    dataset = simulate_rating_dataset(1, [0.3])
    dataset.response[4] = math.nan
    result = rwcore.fit(to_table_rows(dataset))
    (estimates,), trials = result.rows(), result.trials.to_pandas()
    signals, _ = reference_likelihoods.compute_signals(
        reference_likelihoods.extract_blocks(dataset, 0), estimates
    )
    scored_trials = trials[trials["scored"] == 1]
    assert scored_trials["prediction"].tolist() == approx(signals)
    assert scored_trials["fitted_response"].tolist() == approx(
        estimates["intercept"] + estimates["slope"] * signals
    )
    assert len(trials) == 60 > len(scored_trials)


def find_trace(figure, name):
    return next(trace for trace in figure.data if trace.name == name)


def test_plot_data_matches_fit():
    result = rwcore.fit(to_table_rows(CHOICE_DATASET))
    table, blocks = result.to_pandas(), reference_likelihoods.extract_blocks(CHOICE_DATASET, 3)
    assert list(find_trace(result.plot(), "Estimate").y) == approx(sorted(table["rate"]))
    heatmap = result.plot("map", participant="p3").data[0]
    values = {"rate": heatmap.x[30], "inverse_temperature": heatmap.y[12]}
    assert heatmap.z[12][30] == approx(
        math.exp(table["nll"][3] - reference_likelihoods.compute_choice_nll(blocks, values)),
        abs=1e-4,
    )
    curve = result.plot("curve", participant="p3")
    probabilities, choices = (
        np.array(find_trace(curve, name).y) for name in ("The model's chance", "Choices")
    )
    assert -np.log(np.where(choices, probabilities, 1 - probabilities)).sum() == approx(
        table["nll"][3], abs=1e-3
    )
    stay_mask = (np.diff(CHOICE_DATASET.choice.reshape(6, 80)) == 0).ravel()
    win_mask = CHOICE_DATASET.outcome.reshape(6, 80)[:, :-1].ravel() == 1
    observed, simulated = (
        find_trace(result.plot("simulated"), name).x for name in ("Observed", "Simulated")
    )
    assert list(observed) == approx(
        [stay_mask[win_mask].mean(), stay_mask[~win_mask].mean()], abs=1e-6
    )
    assert list(simulated) == approx(list(observed), abs=0.08)
    with pytest.raises(InputError, match="No participant “p9”"):
        result.plot("map", participant="p9")


def test_fit_accepts_custom_model():
    custom_model = rwcore.Model(
        "halved",
        "Halved",
        [rwcore.Parameter("step", "", "Step", "", 0.5, 0, 2)],
        lambda state, trial: {"v": state["v"] + trial.value("step") / 2 * trial.error},
        fitted={"step": (0, 2)},
    )
    builtin_row, custom_row = rwcore.fit(
        to_table_rows(simulate_rating_dataset(1, [0.3])), ["rescorla-wagner", custom_model]
    ).rows()
    assert custom_row["step"] == approx(2 * builtin_row["rate"], abs=1e-3)


def test_question_notes_list_answer_keywords():
    rows = [["choice", "outcome"], ["A", 1], ["B", None], ["A", 0]]
    with pytest.raises(Question) as exception_info:
        rwcore.fit(rows)
    assert any("blank_outcome='zero'" in note for note in exception_info.value.__notes__)
    assert next(rwcore.fit(rows, blank_outcome="skip").rows())["trials"] == 2
    with pytest.raises(TypeError, match="no argument choise"):
        rwcore.fit(rows, choise="choice")


def test_difference_is_paired_when_one_participant_lacks_a_condition():
    header, *rows = to_table_rows(CHOICE_DATASET)
    frame = pd.DataFrame(rows, columns=header)
    frame["dose"] = np.tile(np.repeat(["a", "b"], 40), 6)
    result = rwcore.fit(frame[40:], condition="dose", intervals=False)
    row = next(result.differences.rows())
    assert (row["paired"], row["people"]) == (True, 6)
    assert repr(result).startswith("Fitted to 6 participants, in each condition.")


def test_methods_of_fixed_fit_report_import_decisions_without_search():
    table = {"day": [1, 1, 1, 2], "choice": list("ABAB"), "reward": [1, None, 1, 0]}
    fixed = {"rate": 0.5, "inverse_temperature": 1}
    result = rwcore.fit(table, params=fixed, where={"day": 1}, blank_outcome="zero")
    paragraph = result.methods().paragraph
    for expected_text in ("“day” kept “1”", "blank outcome was taken as 0", "offer every option"):
        assert expected_text in paragraph
    assert "search" not in paragraph and "intervals" not in paragraph
    with pytest.raises(InputError, match="no map"):
        result.plot("map")


def test_fit_accepts_any_iterable_as_list(tmp_path):
    (tmp_path / "a.csv").write_text(to_csv_text(CHOICE_DATASET))
    result = rwcore.fit(tmp_path.glob("*.csv"), where={"participant": np.array(["p1", "p4"])})
    assert [row["participant"] for row in result.rows()] == ["p1", "p4"]
