"""The lab's trial diagram, its explanation, and playback of the trials."""

import html
import re
from xml.etree import ElementTree

import pytest
from pytest import approx

from rwcore import MODELS, simulate
from rwlab.ui.framework.url_state import compress_text
from tests.ui.driver import AppDriver

HALF_RATE_SETTINGS = "@alpha=0.5; beta=1\n"
A_BEFORE_B = 1 - 0.85**10
"""The strength of A after phase 1 of the default blocking example."""


def open_trial(text, trial, extra_query=""):
    """Open the "Trial by trial" tab on the design `text`, at the 1-based `trial`."""
    return AppDriver(
        "lab", f"design={compress_text(text)}&tool=trials&pick={trial}{extra_query}&v=2"
    )


def get_text(page, element_id):
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", page.html[element_id])).split())


def measure_diagram(page, slot=0, lam=1):
    """Return the value range of each rectangle, calibrated by the lines at 0 and at `lam`."""
    svg = ElementTree.fromstring(f"<p>{page.html[f'trial-diagram-{slot}-picture']}</p>").find("svg")

    def get_percent(element, name):
        return float(element.get(name).removesuffix("%"))

    zero, top = (
        get_percent(svg.find(f"line[@class='{css_class}']"), "y1")
        for css_class in ("ground", "target")
    )
    value_per_percent = lam / (zero - top) if lam else 1 / zero

    def get_value_range(box):
        y, height = get_percent(box, "y"), get_percent(box, "height")
        assert y >= 0 and y + height <= 100.02
        return approx(
            ((zero - y - height) * value_per_percent, (zero - y) * value_per_percent), abs=1e-3
        )

    boxes = svg.findall("rect")
    return {
        "stack": [get_value_range(box) for box in boxes if "gap" not in box.get("class")],
        "gap": [get_value_range(box) for box in boxes if "gap" in box.get("class")],
        "step": [get_value_range(box) for box in svg.findall("g/rect")],
    }


def test_blocking_group_has_smaller_error_than_control():
    page = AppDriver("lab").send_event("pick:0:", 11)
    strength_a, step = A_BEFORE_B, 0.15 * (1 - A_BEFORE_B)
    assert measure_diagram(page) == {
        "stack": [(0, strength_a)],
        "gap": [(strength_a, 1)],
        "step": [(strength_a, strength_a + step), (strength_a + step, strength_a + 2 * step)],
    }
    assert measure_diagram(page, 1) == {
        "stack": [],
        "gap": [(0, 1)],
        "step": [(0, 0.15), (0.15, 0.3)],
    }
    assert get_text(page, "trial-diagram-0-picture").endswith(
        "predicted 0.80 error +0.20 step +0.06 A 0.80 → 0.83 B 0.00 → 0.03"
    )
    assert get_text(page, "trial-explanation") == (
        "A small step in Blocking: A and B already predict 0.80 of the 1.00 that the outcome "
        "brings, which leaves a small error of 0.20, and the share learned is 15% each (α × β)."
    )
    assert get_text(page.send_event("run", 1), "trial-explanation").startswith(
        "A large step in Control: A and B p"
    )


def test_negative_segment_descends_from_stack_top():
    assert measure_diagram(open_trial(f"{HALF_RATE_SETTINGS}@v_A=0.8; v_X=-0.3\nG | AX+", 1)) == {
        "stack": [(0, 0.8), (0.5, 0.8)],
        "gap": [(0.5, 1)],
        "step": [(0.5, 0.75), (0.75, 1)],
    }


def test_overprediction_draws_negative_update():
    assert measure_diagram(open_trial(f"{HALF_RATE_SETTINGS}@v=0.8\nG | AB+", 1)) == {
        "stack": [(0, 0.8), (0.8, 1.6)],
        "gap": [(1, 1.6)],
        "step": [(1.3, 1.6), (1, 1.3)],
    }
    assert measure_diagram(open_trial(f"{HALF_RATE_SETTINGS}@v=1\nG | A-", 1), lam=0)["step"] == [
        (0.5, 1)
    ]


def test_mackintosh_diagram_has_error_per_cue():
    assert measure_diagram(
        open_trial(f"@model=mackintosh\n{HALF_RATE_SETTINGS}@v_A=0.8\nG | AB+", 1)
    ) == {
        "stack": [(0, 0.8)],
        "gap": [(0.8, 1), (0, 1)],
        "step": [(0.8, 0.9), (0, 0.5)],
    }


def test_merged_segments_preserve_total():
    page = open_trial("@alpha=0.1; beta=1; v=0.05; v_G=0.2\nG | ABCDEFG+", 1)
    assert measure_diagram(page)["stack"][-2:] == [(0.15, 0.35), (0.35, 0.5)]
    assert get_text(page, "trial-diagram-0-picture").endswith("G 0.20 → 0.25 3 others 0.15 → 0.30")
    large_compound = "".join(f"S^{number}" for number in range(51))
    assert "too many to picture" in get_text(
        open_trial(f"@alpha=0.01\nG | {large_compound}+", 1), "trial-explanation"
    )


@pytest.mark.parametrize("model", MODELS)
def test_diagram_error_and_update_match_simulation(model):
    text = f"@model={model}; lambda=1\nG | 4A+/4B+ | 3AX- | 2ABX+"
    run, page = simulate(text)["G"], open_trial(text, 12)
    if model == "mackintosh":
        assert measure_diagram(page)["gap"] == [(v, 1) for v in run.v[11]]
        return
    prediction, _, step = re.findall(r"<b>([−+\d.]+)</b>", page.html["trial-diagram-0-picture"])
    target = 0.4 if model == "heidi" else 1
    assert measure_diagram(page, lam=target)["gap"] == [
        tuple(sorted((target - run.error[11], target)))
    ]
    assert float(prediction) == approx(target - run.error[11], abs=0.005)
    # Under Pearce's model the step is the pattern's, which shows in its next prediction.
    prediction_change = run.prediction[12] - run.prediction[11]
    expected = prediction_change if model == "pearce-configural" else (run.v[12] - run.v[11]).sum()
    assert float(step.replace("−", "-")) == approx(expected, abs=0.005)


@pytest.mark.parametrize(
    ("text", "trial", "sentence", "note"),
    [
        (
            f"{HALF_RATE_SETTINGS}G | A+ | A-",
            2,
            "A predicts 0.50 and the outcome does not come",
            "",
        ),
        (
            f"{HALF_RATE_SETTINGS}G | A+ | #A",
            2,
            "No step in G: A predicts 0.50, but a probe only measures",
            "",
        ),
        (f"{HALF_RATE_SETTINGS}@v=1\nG | A+", 1, "so there is no error to learn from.", ""),
        (
            f"{HALF_RATE_SETTINGS}@v=1\nG | AB+",
            1,
            "predict 2.00, beyond the 1.00 that the outcome brings",
            "",
        ),
        (f"{HALF_RATE_SETTINGS}G | ABC+", 1, "50% each (α × β), which overshoots.", ""),
        (
            f"{HALF_RATE_SETTINGS}@v=-1\nG | X+",
            1,
            "X predicts −1.00 and the outcome brings 1.00, which",
            "",
        ),
        (
            f"{HALF_RATE_SETTINGS}@alpha_B=0.2\nG | AB+",
            1,
            "is 50% for A and 20% for B (α × β).",
            "",
        ),
        ("@alpha=0.02; beta=1\nG | A+", 1, "error of 1.00, but the share learned is only 2%", ""),
        (
            f"{HALF_RATE_SETTINGS}G | 2A+[100]\nH | A+",
            2,
            "50.0 of the 100.0 that the outcome brings",
            "",
        ),
        (
            f"{HALF_RATE_SETTINGS}G | A+\nH | A+[100]",
            1,
            "A large step in G: A predicts 0.00 of the 1.00",
            "",
        ),
        (
            f"{HALF_RATE_SETTINGS}G | A+[food] | A+[shock]",
            2,
            "G, food: A predicts 0.50 and food does not",
            "",
        ),
        ("@orders=7\nG | rand/A+/B-", 1, "step in G", "averages 7 random orders, and a picture"),
        ("@model=pearce-kaye-hall\nG | A+", 1, "attention at 0.90 that share is 5.4%.", ""),
        ("@model=mackintosh; v_A=0.8\nG | AB+", 1, "here 0.20 for A and 1.00 for B", "no error"),
        ("@model=kalman; diffusion=0\nG | AB+ | A-", 2, "is 40% (the gain", "too: B by +0.07."),
        ("@model=van-hamme-wasserman\nG | AB+ | A+", 2, "error of 0.90", "too: B by −0.05."),
        ("@model=pearce-configural\nG | A+ | AB+", 2, "the pattern AB predicts 0.10", "whole"),
        ("@model=decaying-inhibition; v=-1\nG | X-", 1, "from; inhibition also fades", "than 0"),
        ("@model=heidi\nG | 2A+", 2, "A predicts 0.16 of the 0.40 that", "towards αUS λ"),
        (
            "@model=heidi\nG | 2A+[x y]",
            2,
            "A and other outcomes already predict 0.32",
            "Other outcomes",
        ),
        ("@alpha=1; beta=1\nG | 99ABCD+", 60, "The run diverged before this trial.", ""),
    ],
)
def test_explanation_and_note_text(text, trial, sentence, note):
    page = open_trial(text, trial)
    assert sentence in get_text(page, "trial-explanation")
    assert (
        note in get_text(page, "trial-diagrams-note")
        if note
        else not page.html["trial-diagrams-note"]
    )


def test_names_are_html_escaped():
    page = open_trial("<i>G | (<u>)+\n<s> | A+", 1)
    assert not re.search("<[ius]>", "".join(page.html.values()))


def test_second_diagram_shows_adjacent_run_or_message():
    page = open_trial("G | 3A+\nH | A+\nI | 3B+", 2)
    assert get_text(page, "trial-diagram-1-picture") == "This group has only 1 trial in Phase 1."
    assert [
        get_text(page.send_event("run", 2), f"trial-diagram-{slot}-group") for slot in (0, 1)
    ] == [
        "H",
        "I",
    ]
    assert page.send_event("text", "G | 3A+").attributes["trial-diagram-1"]["hidden"]


def get_rule_positions(page):
    shapes = page.charts["strengths"]["layout"]["shapes"]
    return [shape["x0"] for shape in shapes if shape["type"] == "line"]


def test_playback_reveals_trials_on_fixed_axes():
    page = AppDriver("lab")
    axes = [page.charts["strengths"]["layout"][name] for name in ("xaxis", "yaxis")]
    page.send_event("play").send_event("tick").send_event("tick")
    assert page.get_trace("strengths", "Blocking: A")["y"] == approx(
        [1 - 0.85**n for n in range(4)]
    )
    assert [page.charts["strengths"]["layout"][name] for name in ("xaxis", "yaxis")] == axes
    assert get_rule_positions(page) == [3, 3] and page.reopen_page().charts == page.charts
    saved = page.app.export_image('{"chart": "strengths", "title": "", "display_mode": {}}')
    assert "Trials after 3 are hidden." in saved
    assert len(page.send_event("csv").downloaded_text.splitlines()) == 1 + 21 * (2 + 3)
    for _ in range(19):
        page.send_event("tick")
    assert (page.values["pick"], page.timer_ms) == (21, None)
    assert page.send_event("play").values["pick"] == 1


def test_chart_hides_later_trials_only_after_stepping():
    def count_points(page):
        return len(page.get_trace("strengths", "Control: B")["y"])

    page = AppDriver("lab", "pick=5&v=1")
    assert (count_points(page), get_rule_positions(page)) == (22, [5, 5])
    assert (
        count_points(page.send_event("step", 1)) == 7
        and count_points(page.send_event("all-trials")) == 22
    )
    assert (
        count_points(page.send_event("step", -1)) == 6
        and count_points(page.send_event("tool", "trials")) == 22
    )
    assert get_rule_positions(page) == []


def test_selection_rule_aligns_by_phase_position():
    assert get_rule_positions(
        open_trial("G | 2A+ | 3A-\nH | 5A+ | 3A-", 4, "&arrange=overlay")
    ) == [7]
    page = open_trial("G | 10A+ | 10AB+\nH | | 10AB+", 10).send_event("step", 1)
    assert (
        get_rule_positions(page) == [11, 1] and len(page.get_trace("strengths", "H: B")["y"]) == 2
    )
    assert len(page.send_event("step", -1).get_trace("strengths", "H: B")["y"]) == 1


def test_playback_continues_on_slider_and_pauses_on_edit():
    page = AppDriver("lab").send_event("play").send_event("tick")
    page.send_event("set:alpha", 1, kind="slider", live=True).send_event("tick")
    assert page.timer_ms and measure_diagram(page)["stack"] == [(0, 0.75)]
    assert not page.type_text("cell:0:1", "2A*").timer_ms and page.stale_message
    assert page.send_event("step", 1).values["pick"] == 4


def test_playback_stops_at_divergence():
    # The error triples on each trial, and so passes 10¹² after the 26th.
    page = open_trial("@alpha=1; beta=1\nG | 100ABCD+\nH | 100A+", 24).send_event("play")
    for _ in range(10):
        page.send_event("tick")
    assert (page.values["pick"], page.timer_ms) == (27, None)
    assert get_text(page, "trial-explanation") == "The run diverged before this trial."
    assert page.send_event("run", 1).send_event("play").send_event("tick").values["pick"] == 28
    assert page.send_event("play").send_event("run", 0).send_event("play").values["pick"] == 1


def test_small_update_gets_extra_decimal():
    assert "step +0.005 A 0.95 → 0.96" in get_text(
        open_trial("G | 60A+", 30), "trial-diagram-0-picture"
    )  # 0.1 × 0.9²⁹


def test_trial_sign_is_outside_truncated_span():
    assert open_trial("G | (Tone)++", 1).html["trial-diagram-0-type"] == "<span>(Tone)</span>++"


@pytest.mark.parametrize(("width", "projector", "row_count"), [(720, True, 1), (340, False, 2)])
def test_three_panels_share_row_except_at_narrow_width(width, projector, row_count):
    page = (
        AppDriver("lab")
        .send_event("text", "One | 9A+\nTwo | 9B+\nThree | 9C+")
        .send_event("step", 1)
    )
    layout = page.draw_charts(["strengths"], (width, 345), projector=projector).charts["strengths"][
        "layout"
    ]
    assert (
        len({tuple(layout[axis]["domain"]) for axis in ("yaxis", "yaxis2", "yaxis3")}) == row_count
    )
