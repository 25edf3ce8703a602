"""Verdicts agree across all interfaces, and no control changes another model's verdict."""

import csv
import io
import random
import re

import pytest

import rwcore
from rwcore import MODELS
from rwlab import cli
from rwlab.ui.components.verdict_badge import VERDICT_LABELS
from tests.ui.driver import AppDriver
from tests.ui.lab.test_hypothesis_tab import get_design_text, open_hypothesis_tab, strip_tags

NEGATIVE_TRANSFER = "Pretrained | 60X+[0.1] | 5X+ | #X\nControl | 60Y+[0.1] | 5X+ | #X"


def get_rows(page):
    """Return the text of each model's row in the verdict table."""
    return list(map(strip_tags, re.findall("<tbody.*?</tbody>", page.html["verdicts-table"], re.S)))


def get_verdicts(table):
    return {row["model"]: row["verdict"] for row in csv.DictReader(io.StringIO(table))}


@pytest.mark.parametrize("seed", range(6))
def test_lab_command_sweep_and_saved_file_agree(seed, tmp_path, capsys):
    rng = random.Random(seed)
    model = rng.choice(list(MODELS.values()))
    first, second = rng.sample(["A+", "A-", "AB+[50%]", "BX-", "ABX+"], 2)
    text = (
        f"@model={model.id}; lambda={rng.choice([0.01, 1, 2])}; orders={rng.choice([3, 20])}\n"
        f"@seed={rng.randrange(99)}; kalman.seed=7; alpha={rng.random():.2f}; beta={1 + seed % 2}\n"
        f"One | rand/4AX+/4{first} | #X\nTwo | rand/4AX+/4{second} | #X"
    )
    page = (
        open_hypothesis_tab(text)
        .send_event(f"set:{model.parameters[0].key}", 0.6, kind="slider")
        .send_event("add-hypothesis")
    )
    rows, table = get_rows(page), page.send_event("verdicts-csv").downloaded_text
    verdicts = get_verdicts(table)
    assert all(
        VERDICT_LABELS[model_verdict][1] in row
        for model_verdict, row in zip(verdicts.values(), rows, strict=True)
    )

    (path := tmp_path / "saved.rw").write_text(page.send_event("save").downloaded_text, "utf-8")
    assert cli.main(["verdicts", str(path)]) == 0
    assert capsys.readouterr().out == table
    assert (
        get_rows(page.reopen_page())
        == get_rows(open_hypothesis_tab(path.read_text("utf-8")))
        == rows
    )

    for model_id, verdict in verdicts.items():
        lam = rwcore.simulate(path, model_id).design.parameter_values["lambda", "", "", ""]
        sweep_result = rwcore.sweep(path, {"lambda": [lam, 5 * lam]}, model_id)
        assert sweep_result.contrast().compute_verdicts(model_id)[0] == verdict
        notes = rwcore.simulate(path, model_id).notes
        assert any("diverges" in note for note in notes) == (verdict == "not-applicable")


def test_save_before_adding_hypothesis_preserves_verdicts():
    before = get_rows(open_hypothesis_tab(NEGATIVE_TRANSFER).send_event("add-hypothesis"))
    saved = open_hypothesis_tab(NEGATIVE_TRANSFER).send_event("save").downloaded_text
    assert get_rows(open_hypothesis_tab(saved).send_event("add-hypothesis")) == before
    assert before[1].startswith("Pearce-Kaye-Hall ✓ Predicts it 0.116 0.204")
    assert "α = 0.9, S = 0.2, β = 0.3" in before[1]


@pytest.mark.parametrize("settings", ["", "@alpha=0.2; alpha_X=0.3; lambda=1\n", "@k=0.2\n"])
def test_controls_change_only_the_row_of_their_model(settings):
    page = open_hypothesis_tab(settings + NEGATIVE_TRANSFER).send_event("add-hypothesis")
    _, *other_rows = rows = get_rows(page)
    edits = [("set:alpha", 0.21), ("set:beta", 0.4), ("set:lambda", 2), ("set:alpha_X", 0.6)]
    for name, value in [*edits, ("unset", "alpha_X"), ("configural", "true")]:
        previous, rows = rows, get_rows(page.send_event(name, value))
        assert rows[0] != previous[0] and rows[1:] == other_rows, name


def test_methods_reflect_edits_with_equal_simulation_inputs():
    text = "@phases=Train, Test; predict=A < 0.5\nG | A+ | #A"
    page = AppDriver("lab").send_event("text", text).send_event("tool", "methods")
    page.send_event("text", text.replace("<", ">").replace("Train", "Pairing"))
    assert "would be above" in page.html["methods-text"]
    assert "(Pairing)" in page.html["methods-text"] and "Train" not in page.html["methods-script"]


def test_every_verdict_is_shown_before_any_robustness_is_computed(monkeypatch):
    page, tables = open_hypothesis_tab("G | 7A+ | #A"), []
    compute_robustness = rwcore.hypotheses.evaluation.compute_robustness

    def record_table(tests, design):
        tables.append(strip_tags(page.html["verdicts-table"]))
        return (yield from compute_robustness(tests, design))

    monkeypatch.setattr("rwcore.hypotheses.evaluation.compute_robustness", record_table)
    page.send_event("add-hypothesis")
    assert tables[0].count("Predicts it") == len(MODELS) and "%" not in tables[0]
    assert strip_tags(page.html["verdicts-table"]).count("%") == len(MODELS)


def test_open_in_lab_url_includes_hypothesis_and_slider_values():
    page = AppDriver("phenomena").send_event("show", "spontaneous-recovery:decaying-inhibition")
    assert "48 tries" in page.html["effect-explanation"].split("Decaying inhibition")[-1]
    page.send_event("set:decay", 0.1)
    assert "tries" not in page.html["effect-explanation"].split("Decaying inhibition")[-1]
    lab = AppDriver("lab", page.attributes["open-in-lab"]["href"].partition("?")[2])
    assert "@predict=CX in Delayed test > CX in Control\n" in get_design_text(lab)
    assert lab.values["set:decay"] == 0.1


def test_phenomena_page_reports_effect_within_noise():
    page = AppDriver("phenomena").send_event("show", "negative-patterning:rescorla-wagner")
    for key in ("alpha", "beta", "betan"):
        page.send_event(f"set:{key}", 0.7)
    assert 'data-verdict="no-effect"' in page.html["effect-explanation"]
    assert "within the noise of the random orders" in page.html["effect-explanation"]


def test_text_editor_reports_unscoped_key_overridden_by_slider():
    page = AppDriver("lab").send_event("set:alpha", 0.4)
    assert page.html["design-notes"] == ""
    note = "alpha=0.3 reaches only other models: rescorla-wagner.alpha overrides it."
    assert strip_tags(page.send_event("editor", "text").html["design-notes"]) == note
