"""The lesson page's controls, readouts, charts, CSV export and URL state."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from rwcore import restaurant
from rwcore.restaurant import StationarySegment
from tests.ui.driver import AppDriver


@pytest.fixture
def lesson():
    """Open the lesson in its default state."""
    return AppDriver("lesson")


def get_curve_values(lesson, trace_name):
    """Return the y values of a trace in the learning curve chart."""
    return lesson.get_trace("learning-curve", trace_name)["y"]


def test_readouts_match_calculated_values(lesson):
    assert [lesson.html[f"tile-{name}"] for name in ("miss", "average", "last")] == ["–"] * 3
    lesson.send_event("noise", 0).send_event("visit", 1).send_event("true_value", 2).send_event(
        "visit", 1
    )
    assert lesson.html["tile-estimate"] == "5.04"
    assert lesson.html["tile-miss"] == "3.04"
    assert lesson.html["tile-average"] == "+0.10 <small>mean size 3.90</small>"
    assert lesson.html["tile-last"] == "−3.80"
    assert "3.80 worse" in lesson.html["card-meal"]
    lesson.send_event("step", -1)
    assert [lesson.html[f"term-{name}"] for name in ("new", "old", "meal")] == [
        "5.80",
        "5.00",
        "9.00",
    ]


def test_restaurant_sliders_affect_future_visits_and_learner_sliders_all_visits(lesson):
    meals = get_curve_values(lesson.send_event("visit", 10), "Feedback")
    lesson.send_event("true_value", 3).send_event("noise", 4)
    assert "visit 11" in lesson.html["restaurant-note"]
    assert get_curve_values(lesson, "True value")[10:12] == [9, 3]
    lesson.send_event("alpha", 0.7).send_event("initial", 1)
    assert get_curve_values(lesson, "Feedback") == meals
    assert get_curve_values(lesson, "Estimate") == restaurant.learn(meals, 0.7, 1)


@pytest.mark.parametrize("slider", ["true_value", "noise", "alpha", "initial"])
def test_slider_changes_expected_path_before_first_visit(lesson, slider):
    before = get_curve_values(lesson, "Spread")
    assert get_curve_values(lesson.send_event(slider, 0.9), "Spread") != before


def test_reset_keeps_seed_and_is_undoable(lesson):
    meals = get_curve_values(lesson.send_event("visit", 10), "Feedback")
    assert get_curve_values(lesson.send_event("reset"), "Feedback") == []
    assert get_curve_values(lesson.send_event("undo"), "Feedback") == meals
    assert get_curve_values(lesson.send_event("redo").send_event("visit", 10), "Feedback") == meals
    assert get_curve_values(lesson.send_event("reseed"), "Feedback") != meals


def test_invalid_input_discards_intermediate_value(lesson):
    lesson.send_event("true_value", 1, live=True, kind="number").send_event(
        "true_value", 15, live=True, kind="number"
    )
    assert "between 0 and 10" in lesson.field_error
    assert lesson.values["true_value"] == 9


def test_axis_range_is_fixed_during_drag(lesson):
    lesson.send_event("noise", 0).send_event("initial", 0).send_event("visit", 5)
    initial_range = lesson.charts["prediction-errors"]["layout"]["yaxis"]["range"]
    lesson.send_event("initial", 9, live=True, kind="slider")
    assert lesson.charts["prediction-errors"]["layout"]["yaxis"]["range"] == initial_range
    lesson.send_event("initial", 9)
    assert lesson.charts["prediction-errors"]["layout"]["yaxis"]["range"][1] < initial_range[1]


def test_downsampled_chart_axis_spans_all_meals(lesson):
    lesson.send_event("noise", 5).send_event("visit", 20_000)
    meals = restaurant.sample_meals([StationarySegment(10_000, 9, 5)], 1)
    plotted_meals, (low, high) = (
        get_curve_values(lesson, "Feedback"),
        lesson.charts["learning-curve"]["layout"]["yaxis"]["range"],
    )
    assert len(plotted_meals) <= 300 and low < min(meals) and high > max(meals)
    assert "limit is 10,000" in lesson.send_event("visit", 1).field_error


def test_csv_has_one_row_per_visit(lesson):
    lesson.send_event("pin").send_event("alpha", 0.5).send_event("visit", 3).send_event("csv")
    rows = list(csv.DictReader(io.StringIO(lesson.downloaded_text)))
    assert [float(row["estimate_after"]) for row in rows] == get_curve_values(lesson, "Estimate")[
        1:
    ]
    assert [float(row["pinned_estimate_after"]) for row in rows] == get_curve_values(
        lesson, "Pinned (α = 0.2)"
    )[1:]
    assert float(rows[0]["prediction_error"]) == approx(float(rows[0]["feedback"]) - 5)


def test_selected_visit_resets_with_new_run(lesson):
    lesson.send_event("ask", "change").send_event("pick", 66).send_event("ask", "forgetful")
    assert lesson.values["pick"] == 30 and "On visit 30 " in lesson.html["term-note"]
    lesson.send_event("pick", 9).send_event("reset").send_event("visit", 1).send_event(
        "step", -1
    ).send_event("visit", 10)
    assert lesson.values["pick"] == 11


def test_notices_match_event_outcome(lesson):
    assert (
        "to come"
        in lesson.send_event("noise", 0).send_event("visit", 1).send_event("reseed").notice
    )
    assert (
        "other meals"
        in lesson.send_event("noise", 1).send_event("visit", 1).send_event("reseed").notice
    )
    assert "Stopped at the limit" in lesson.send_event("visit", 9_999).notice
    assert "no more visits" in lesson.send_event("noise", 2).html["restaurant-note"]


def test_pinned_legend_includes_differing_initial_estimate(lesson):
    layout = lesson.send_event("pin").send_event("initial", 1).charts["learning-curve"]["layout"]
    assert "Pinned (α = 0.2, V₀ = 5)" in [
        annotation["text"] for annotation in layout["annotations"]
    ]


EVENT_STRATEGY = st.sampled_from(
    [
        ("visit", 1),
        ("visit", 50),
        ("noise", 0.123),
        ("true_value", 0),
        ("alpha", 1),
        ("initial", 0),
        ("pin", ""),
        ("reseed", ""),
        ("step", -1),
        ("reset", ""),
        ("ask", "change"),
    ]
)


@given(st.lists(EVENT_STRATEGY, max_size=8))
def test_url_round_trips_state(events):
    lesson = AppDriver("lesson")
    for event in events:
        lesson.send_event(*event)
    reopened = lesson.reopen_page()
    assert (reopened.notice, reopened.charts, reopened.values) == ("", lesson.charts, lesson.values)


def test_long_run_samples_meals_at_fixed_stride():
    lesson = AppDriver("lesson", "visits=3000:9:1.5&v=2")
    trace, rows = (
        lesson.get_trace("learning-curve", "Feedback"),
        lesson.send_event("csv").downloaded_text.splitlines(),
    )
    assert trace["x"] == list(range(10, 3001, 10))
    assert trace["y"] == approx([float(row.split(",")[5]) for row in rows[10::10]])
    assert sum(abs(meal - 9) < 1.5 for meal in trace["y"]) / 300 == approx(0.68, abs=0.08)
    assert "One meal in 10 is drawn." in lesson.html["learning-curve-summary"]


def test_selecting_visit_pauses_playback():
    for name, value in (("step", -1), ("pick", 2)):
        lesson = (
            AppDriver("lesson")
            .send_event("play")
            .send_event("tick")
            .send_event("tick")
            .send_event("tick")
        )
        assert (
            lesson.send_event(name, value).send_event("tick").values["pick"] == 2
            and not lesson.timer_ms
        )
