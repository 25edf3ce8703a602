"""The lab's "Test a prediction" tab: the hypothesis editor, the verdict table and the sweep."""

import csv
import io
import json
import re

import numpy as np
from pytest import approx

import rwcore
from rwlab.ui.framework.url_state import QueryReader, decompress_text
from rwlab.ui.pages.lab.sweep_settings import SweepSettings
from rwlab.ui.pages.lab.tabs.hypothesis import sweep_controls
from tests.ui.driver import AppDriver

BLOCKING = "@alpha=0.2; beta=0.5\nBlocking | 10A+ | 10AX+ | #X\nControl | 10B+ | 10AX+ | #X"


def open_hypothesis_tab(text=BLOCKING):
    return AppDriver("lab").send_event("text", text).send_event("tool", "prediction")


def open_two_parameter_sweep():
    """Open the blocking design with a hypothesis and an 11 × 11 sweep of α and β."""
    return (
        open_hypothesis_tab()
        .send_event("add-hypothesis")
        .send_event("vary1", "alpha")
        .send_event("vary2", "beta")
        .send_event("steps", 11)
    )


def get_design_text(page):
    return QueryReader(page.url_query).read_value("design", decompress_text, "")


def strip_tags(html):
    return " ".join(re.sub("<[^>]*>", " ", html).split())


def compute_closed_form(rate):
    """Return the final strength of X in the blocking and control groups, for `rate` = αβ."""
    control = (1 - (1 - 2 * rate) ** 10) / 2
    return (1 - rate) ** 10 * control, control


def test_menus_edit_hypothesis_and_update_verdicts():
    page = open_hypothesis_tab()
    assert page.attributes["verdict-results"]["hidden"] and "predict" not in get_design_text(page)
    page.send_event("add-hypothesis")
    assert "@predict=X in Blocking < X in Control\n" in get_design_text(page)
    blocked, control = compute_closed_form(0.1)
    table = strip_tags(page.html["verdicts-table"])
    assert f"✓ Predicts it {blocked:.3f} {control:.3f} 100%" in table
    assert (
        page.send_event("verdicts-csv").downloaded_text
        == rwcore.verdicts(get_design_text(page)).to_csv()
    )

    page.send_event("hypothesis:0:left", "X in Control")
    assert "@predict=X in Control < X in Blocking\n" in get_design_text(page)
    assert f"✕ The opposite {control:.3f} {blocked:.3f} 0%" in strip_tags(
        page.html["verdicts-table"]
    )
    assert "predict" not in get_design_text(page.send_event("remove-hypothesis", 0))


def test_add_probes_appends_test_phase():
    page = open_hypothesis_tab("One | 2A+ | AB- |\n\nTwo/conf | 3(Tone)C+")
    assert not page.attributes["no-probes"]["hidden"]
    assert get_design_text(page.send_event("add-probes")).split("\n") == [
        *("One | 2A+ | AB- | #A/#B/#AB", "", "Two/conf | 3(Tone)C+ |  | #C/#(Tone)/#C(Tone)")
    ]
    assert page.attributes["no-probes"]["hidden"]


def test_hypothesis_about_removed_group_is_kept_with_error():
    page = open_two_parameter_sweep().send_event("cell:1:0", "<b>Sham")
    assert "X in &lt;b&gt;Sham" in page.html["hypothesis-list"]
    page.send_event("remove-group", 1)
    assert "no group or phase called" in page.html["hypothesis-list"]
    assert "<b>" not in page.html["hypothesis-list"]
    assert page.attributes["verdict-results"]["hidden"] and page.attributes["sweep"]["hidden"]
    assert not page.send_event("undo").attributes["sweep"]["hidden"]


def test_sweep_heatmap_and_csv_match_closed_form():
    page, values = open_two_parameter_sweep(), np.arange(11) / 10
    assert page.attributes["sweep-results"] == {"hidden": False, "aria-busy": "false"}
    blocked, control = compute_closed_form(np.outer(values, values))
    assert np.array(page.charts["sweep-chart"]["data"][0]["z"]) == approx(
        control - blocked, abs=1e-6
    )
    marker = page.get_trace("sweep-chart", "Current setting")
    assert (marker["x"], marker["y"]) == ([0.2], [0.5])
    rows = csv.DictReader(io.StringIO(page.send_event("sweep-csv").downloaded_text))
    assert [float(row["contrast"]) for row in rows] == approx((control - blocked).ravel())
    assert page.reopen_page().charts["sweep-chart"] == page.charts["sweep-chart"]


def test_heatmap_click_sets_sliders_without_rerunning_sweep(monkeypatch):
    page = open_two_parameter_sweep()
    before = page.url_query
    monkeypatch.setattr(sweep_controls, "run_sweep", None)
    page.send_event("map-point", "0.69 0.12")
    assert (page.values["set:alpha"], page.values["set:beta"]) == (0.7, 0.1)
    assert page.get_trace("sweep-chart", "Current setting")["x"] == [0.7]
    assert page.send_event("nudge:1", "down").send_event("nudge:1", "down").values["set:beta"] == 0
    assert page.send_event("undo").send_event("undo").url_query == before


def test_disagreement_button_sets_both_models():
    text = "@predict=A > 0; pearce-configural.beta=0.3; alpha=0.25\nG | A+ | #A"
    page = (
        open_hypothesis_tab(text)
        .send_event("vary1", "beta")
        .send_event("rival", "pearce-configural")
    )
    assert "β = 1. The contrast there is +0.250 under" in strip_tags(page.html["disagreement"])
    page.send_event(
        "map-point", re.search('name="map-point" value="(.*?)"', page.html["disagreement"])[1]
    )
    verdicts = rwcore.verdicts(get_design_text(page))
    predictions = [
        verdicts[model_id].result.operand_values[0][0]
        for model_id in ("rescorla-wagner", "pearce-configural")
    ]
    assert predictions == approx([0.25, 1])


def test_invalid_sweep_shows_error_instead_of_results():
    page = open_two_parameter_sweep().send_event("to1", 2)
    assert "between 0 and 1" in page.html["sweep-problem"]
    assert page.attributes["sweep-results"]["hidden"]
    page.send_event("undo").send_event("model", "kalman")
    assert "is not a setting of kalman" in page.html["sweep-problem"]


def test_slider_drag_only_marks_results_busy():
    page = open_two_parameter_sweep()
    event = {"name": "set:lambda", "value": "2", "kind": "slider", "live": True}
    frame = json.loads(page.app.receive_events(json.dumps([event])))
    assert list(frame["charts"]) == ["strengths"] and "verdicts-table" not in frame["html"]
    for element_id in ("verdict-results", "sweep-results"):
        assert frame["attributes"][element_id] == {"aria-busy": "true"}
    page.send_event("set:lambda", 2, kind="slider")
    assert page.attributes["verdict-results"]["aria-busy"] == "false"
    assert f"{2 * compute_closed_form(0.1)[1]:.3f}" in page.html["verdicts-table"]


def test_rename_groups_updates_swept_keys():
    settings = SweepSettings("[A].alpha_X", vary2="[AB].beta").rename_groups(
        {"A": "Lesion", "AB": None}
    )
    assert (settings.vary1, settings.vary2) == ("[Lesion].alpha_X", "[AB].beta")


def test_sweep_survives_group_rename():
    page = open_hypothesis_tab("@[Control].alpha=0.3\n" + BLOCKING).send_event("add-hypothesis")
    before = page.send_event("vary1", "[Control].alpha").charts["sweep-chart"]["data"][0]["y"]
    page.type_text("cell:1:0", "Sham")
    assert (page.values["vary1"], page.html["sweep-problem"]) == ("[Sham].alpha", "")
    assert page.charts["sweep-chart"]["data"][0]["y"] == before


def test_main_chart_is_current_after_canceled_sweep_but_not_during_simulation():
    page = open_two_parameter_sweep().send_event("cancel")
    assert page.stale_message and page.attributes["strengths"]["data-current"]
    slow_events = [{"name": "text", "value": "@orders=1000\nG | rand/2000A+/2000AB-"}]
    patch = json.loads(page.app.receive_events(json.dumps(slow_events)))
    assert "progress" in patch and not patch["attributes"]["strengths"]["data-current"]
