"""The page, the command and the library agree on a study with groups, visits and a score."""

import json
import shlex

import pytest

import rwcore
from rwlab.cli import main
from tests.fitting.synthetic_data import simulate_choice_dataset, to_csv_text
from tests.ui.driver import AppDriver
from tests.ui.fit.helpers import is_hidden

ROLES = {"between": "arm", "within": "visit", "covariate": "score"}


def build_study_csv():
    """Return 8 simulated participants in 2 arms, with 2 visits of 30 trials each."""
    dataset = simulate_choice_dataset(1, [0.15] * 8 + [0.6] * 8, [5] * 16, trials=30)
    columns = {
        "person": [f"s{index // 2}" for index in range(16)],
        "arm": ["control"] * 8 + ["drug"] * 8,
        "visit": [1, 2] * 8,
        "score": [index // 2 % 3 for index in range(16)],
    }
    lines = to_csv_text(dataset, **columns).replace("person", "subject").splitlines()
    return "".join(line.partition(",")[2] + "\n" for line in lines)


def test_tables_and_sentences_agree(upload_files, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "a.csv").write_text(build_study_csv())
    fit = rwcore.fit("a.csv", params={"inverse_temperature": 5}, **ROLES)
    page = AppDriver("fit", "data=own&fixed=inverse_temperature%3D5&v=2")
    upload_files(page, a=build_study_csv())
    for name, heading in ROLES.items():
        page.send_event(f"option:{name}:0", json.dumps([heading]))
    for name in ("comparison", "group", "effects", "reliability", "differences", "predictive"):
        assert page.send_event(f"{name}-csv").downloaded_text == getattr(fit, name).to_csv(), name
    assert [row["term"] for row in fit.effects.rows()] == ["arm", "visit", "score", "arm:visit"]
    assert {row["group"] for row in fit.predictive.rows()} == {
        "control, 1", "control, 2", "drug, 1", "drug, 2",
    }  # fmt: skip
    assert page.get_trace("fit-effects-chart", "Learning rate")["y"][0] == pytest.approx(
        next(fit.effects.rows())["estimate"], abs=1e-4
    )
    assert fit.describe_effects()[0].replace("<", "&lt;") in page.html["fit-effects"]
    assert "correlate at" in page.html["fit-reliability"]
    methods = fit.methods()
    assert page.send_event("copy-methods").copied_text.startswith(methods.paragraph)
    assert "by “arm” and “visit”, were “control, 1” (n = 4)" in methods.paragraph
    assert any(reference.startswith("Holm, S.") for reference in methods.references)

    assert main([*shlex.split(methods.command)[1:], "--table", "effects"]) == 0
    output = capsys.readouterr()
    assert output.out == fit.effects.to_csv() and fit.describe_effects()[0] in output.err


def test_first_screen_has_no_effects(upload_files):
    page = upload_files(a=to_csv_text(simulate_choice_dataset(1, [0.3] * 2, [5] * 2)))
    assert is_hidden(page, "fit-effects-section") and is_hidden(page, "fit-effects-download")


def test_new_estimates_hide_the_old_comparison_until_it_is_replaced(upload_files):
    page = upload_files(a=to_csv_text(simulate_choice_dataset(1, [0.3] * 2, [5] * 2)))
    event = {"name": "model:bias", "value": "true"}
    messages = [json.loads(page.app.receive_events(json.dumps([event])))]
    while "resume" in messages[-1]:
        messages.append(json.loads(page.app.resume_tasks()))
    estimates_index, comparison_index = (
        [element_id in message["html"] for message in messages].index(True)
        for element_id in ("shown", "fit-comparison")
    )
    outdated_flags = [
        message["attributes"].get("fit-comparison", {}).get("data-outdated") for message in messages
    ]
    assert outdated_flags.index(True) <= estimates_index < comparison_index
    assert outdated_flags.index(False) == comparison_index
