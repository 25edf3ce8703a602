"""The dopamine page's controls, charts, event markers and CSV export."""

import re

import numpy as np
import pytest
from pytest import approx

from tests.ui.driver import AppDriver


def test_cue_time_stays_before_reward_time():
    page = AppDriver("dopamine").send_event("cue_time", 30, live=True, kind="number")
    assert page.values["reward_time"] == 31
    assert page.send_event("cue_time", 12, kind="number").values["reward_time"] == 25
    assert page.send_event("reward_time", 4).values["cue_time"] == 3
    assert "between 3 and 500" in page.send_event("reward_time", 501).field_error


def test_downsampled_heatmap_keeps_first_trial():
    heatmap = AppDriver("dopamine").send_event("trials", 20_000).charts["td-heatmap"]["data"][0]
    assert (len(heatmap["z"]), heatmap["y"][0], heatmap["z"][0][24]) == (400, 1, 1)


def test_csv_matches_single_trial_chart():
    page = AppDriver("dopamine").send_event("pick", 2).send_event("csv")
    rows = [line.split(",") for line in page.downloaded_text.splitlines()[41:81]]
    assert [float(row[5]) for row in rows] == page.get_trace("td-trial", "Error δ")["y"]
    assert rows[24][:4] == ["2", "25", "A", "1"] and float(rows[24][5]) == approx(0.8)


def get_event_markers(page, chart_id):
    """Return the label and step of each vertical rule, with those of later trials last."""
    layout = page.charts[chart_id]["layout"]
    vertical_rules = [shape for shape in layout["shapes"] if shape["xref"] == "x"]
    steps = [shape["x0"] for shape in vertical_rules if "label" not in shape]
    labels = [(shape["label"]["text"], shape["x0"]) for shape in vertical_rules if "label" in shape]
    labels += [
        (annotation["text"], annotation["x"])
        for annotation in layout["annotations"]
        if annotation["xref"] == "x"
    ]
    assert [x for _, x in labels] == approx(steps, abs=2)
    return [(name, step) for (name, _), step in zip(labels, steps, strict=True)]


def test_reward_error_trace_follows_delayed_reward():
    page = AppDriver("dopamine").send_event("procedure", "late")
    assert page.get_trace("td-comparison", "TD: error at the reward")["y"][90] == approx(
        1, abs=1e-6
    )
    omission_trace = page.get_trace("td-comparison", "TD: error at the reward's old time")
    assert (omission_trace["x"][0], omission_trace["y"][0]) == (91, approx(0.8**90 - 1))


@pytest.mark.parametrize(
    ("procedure", "training", "later"),
    [
        ("late", [("Cue", 10), ("Reward", 25)], [("Cue", 10), ("Reward", 30)]),
        ("blocking", [("Cue A", 10), ("Reward", 25)], [("A + B", 10), ("Reward", 25)]),
        ("blocking-control", [("Cue C", 10), ("Reward", 25)], [("A + B", 10), ("Reward", 25)]),
        ("second-order", [("Cue A", 10), ("Reward", 25)], [("B", 5), ("A", 10), ("No reward", 25)]),
    ],
)
def test_event_markers_match_procedure(procedure, training, later):
    page = AppDriver("dopamine").send_event("procedure", procedure)
    added_markers = [rule for rule in later if rule[0] not in ("Cue", "A")]
    assert get_event_markers(page, "td-heatmap") == training + added_markers
    assert get_event_markers(page.send_event("pick", 90), "td-trial") == training
    assert get_event_markers(page.send_event("pick", 91), "td-trial") == later


@pytest.mark.parametrize("slider", ["size", "probability"])
def test_unrewarded_trials_are_labeled_no_reward(slider):
    page = AppDriver("dopamine").send_event(slider, 0)
    assert (
        get_event_markers(page, "td-heatmap")
        == get_event_markers(page, "td-trial")
        == [("Cue", 10), ("No reward", 25)]
    )


def test_downsampled_heatmap_preserves_rewarded_fraction():
    page = AppDriver("dopamine").send_event("trials", 4000).send_event("probability", 0.75)
    heatmap = page.send_event("procedure", "blocking").charts["td-heatmap"]["data"][0]
    assert (np.array(heatmap["z"])[:, 24] > 0).mean() == approx(0.75, abs=0.06)
    assert "400 evenly spaced trials of 4,000" in page.html["td-heatmap-title"]
    for trial in (3001, heatmap["y"][77], 4000):
        errors = page.send_event("pick", trial).get_trace("td-trial", "Error δ")["y"]
        assert heatmap["z"][heatmap["y"].index(trial)] == approx(errors, abs=1e-6)


def test_selected_trial_resets_when_out_of_range():
    page = AppDriver("dopamine").send_event("pick", 100).send_event("trials", 50)
    assert "pick" not in page.url_query and page.send_event("trials", 200).values["pick"] == 200


def test_reseeding_is_undoable():
    page = AppDriver("dopamine").send_event("probability", 0.5)
    before = dict(page.charts)
    assert "other trials" in page.send_event("reseed").notice and page.charts != before
    assert page.send_event("undo").charts == before


def test_unstable_run_shows_warning_and_scientific_notation():
    page = AppDriver("dopamine", "alpha=1&probability=0.5&trials=20000&procedure=blocking&v=2")
    page.send_event("toggle:table-td-heatmap", "true").send_event("toggle:table-td-trial", "true")
    assert not page.attributes["td-unstable"]["hidden"] and "×10⁴⁰" in page.html["td-trial-summary"]
    assert not re.search(r"\d{8}", "".join(page.html.values()))
    assert page.send_event("alpha", 0.5).attributes["td-unstable"]["hidden"]
