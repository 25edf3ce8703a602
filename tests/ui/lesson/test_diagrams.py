"""The lesson's diagrams and captions, checked against independently calculated values."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from rwlab.ui.pages.lesson.diagrams import build_normal_density_path
from rwlab.ui.pages.lesson.summary_text import format_percent
from tests.ui.driver import AppDriver


def open_lesson(query):
    """Open the lesson with the URL `query`."""
    return AppDriver("lesson", f"{query}&v=2")


def read_step_markers(page):
    """Return the value of each step marker, computed from its position and the tick labels."""
    ticks = [
        int(label.replace("−", "-")) for label in re.findall(r">(−?\d+)<", page.html["step-ruler"])
    ]
    positions = re.findall(r"--(\w+)-at:([-\d.]+)", page.attributes["step"]["style"])
    assert all(0 <= float(position) <= 1 for _, position in positions)
    return {
        name: ticks[0] + float(position) * (ticks[-1] - ticks[0]) for name, position in positions
    }


def test_step_diagram_shows_only_estimate_before_first_visit():
    page = AppDriver("lesson")
    assert read_step_markers(page) == {"new": 5}
    assert page.attributes["update"]["hidden"] and not page.attributes["opening-question"]["hidden"]
    assert read_step_markers(
        page.send_event("initial", 2.5).send_event("visit", 1).send_event("reset")
    ) == {"new": 2.5}


def test_step_diagram_shows_update_direction():
    page = open_lesson("visits=1:9:0,1:2:0")
    assert read_step_markers(page) == approx({"old": 5.8, "meal": 2, "new": 5.04})
    labels = [page.html[f"step-{name}"] for name in ("old", "meal", "gap", "new")]
    assert labels == ["5.80", "meal 2.00", "gap −3.80", "5.04"]
    assert page.attributes["step"]["data-direction"] == "down"
    assert read_step_markers(page.send_event("step", -1)) == approx(
        {"old": 5, "meal": 9, "new": 5.8}
    )
    assert page.attributes["step"]["data-direction"] == "up"
    assert re.sub("<.*?>", "", page.html["card-meal"]) == (
        "Meal 1 was 4.00 better than expected. Your estimate moves 20% of the way."
    )


def test_zero_error_leaves_estimate_unchanged():
    page = open_lesson("initial=9&visits=1:9:0")
    assert read_step_markers(page) == approx({"old": 9, "meal": 9, "new": 9})
    assert "nothing to learn" in page.html["card-meal"]


@given(st.integers(1, 999), st.sampled_from([0, 0.3, 1]), st.sampled_from([0, 10]))
def test_step_diagram_range_contains_all_markers(seed, alpha, truth):
    page = open_lesson(f"seed={seed}&alpha={alpha}&visits=8:{truth}:5")
    markers = read_step_markers(page)
    assert markers["meal"] == approx(
        page.get_trace("learning-curve", "Feedback")["y"][-1], abs=0.01
    )
    assert markers["new"] == approx(
        (1 - alpha) * markers["old"] + alpha * markers["meal"], abs=0.01
    )


def test_step_animation_restarts_only_on_new_visit():
    page = open_lesson("visits=3:9:1")
    markers = page.html["step-marks"]
    assert page.send_event("alpha", 0.9).html["step-marks"] == markers
    assert page.send_event("visit", 1).html["step-marks"] != markers


def test_weight_diagram_shows_exponential_weights():
    page = open_lesson("alpha=0.5&visits=3:9:1")
    assert float(page.attributes["memory-guess"]["width"]) == 0.125
    assert float(page.attributes["memory-latest"]["x"]) == 0.5
    boundaries = re.findall(r"M([\d.]+)", page.attributes["memory-segments"]["d"])
    assert list(map(float, boundaries)) == [0.5, 0.25, 0.125]
    assert "up 50% of the estimate, and the first guess 12.5%" in page.html["memory-caption"]


@pytest.mark.parametrize(
    ("fraction", "expected"),
    [(0, "0%"), (1e-9, "under 0.1%"), (0.07, "7%"), (0.9999, "over 99.9%"), (1, "100%")],
)
def test_format_percent_reserves_0_and_100_for_exact_values(fraction, expected):
    assert format_percent(fraction) == expected


def test_meal_distribution_follows_restaurant_sliders():
    page = open_lesson("true_value=0.1&noise=0.3&visits=5:9:1")
    assert "between −0.2 and 0.4." in page.html["kitchen-caption"]
    assert page.attributes["kitchen-bell"]["transform"] == "translate(0.100) scale(0.300 1)"
    assert "exactly 0.1." in page.send_event("noise", 0).html["kitchen-caption"]
    assert all(
        point in build_normal_density_path(2)
        for point in ("L0.00 -1.000", "L1.00 -0.607", "L-2.00 -0.135")
    )


def test_best_rate_matches_closed_form_after_one_visit():
    # (1 − α)² × 4² + α² × 2² is least at α = 16 / 20.
    page = open_lesson("noise=2&visits=1:9:2")
    assert "α = 0.8 would" in page.html["trade-off-summary"]
    assert page.send_event("best").values["alpha"] == 0.8
    assert page.send_event("undo").values["alpha"] == 0.2


def test_saved_url_or_question_reveals_expected_path():
    page = AppDriver("lesson").send_event("visit", 10)
    assert page.attributes["lesson"] == {"data-asking": False}
    assert page.reopen_page().attributes["lesson"] == {"data-asking": False, "data-reached": True}
    assert all(page.send_event("ask", "noise").attributes["lesson"].values())
    assert not page.send_event("close-question").attributes["lesson"]["data-asking"]
