"""The lab's graph of associations after the selected trial."""

import re
from itertools import combinations

import pytest

from rwcore import MODELS
from rwlab.ui.framework.url_state import compress_text
from tests.ui.driver import AppDriver


def open_graph(text, extra_query=""):
    """Open the lab on the design `text`, with the association graph shown."""
    return AppDriver("lab", f"design={compress_text(text)}&tool=trials&graph=1&{extra_query}&v=2")


def get_edge_labels(page):
    """Return the description of each edge, from the graph's accessible label."""
    return re.search(r'aria-label="(.*?)"', page.html["association-graph"])[1].split("; ")


def test_graph_shows_selected_trial_when_enabled():
    page = AppDriver("lab", f"design={compress_text('G | AB+/A-')}&tool=trials&v=2")
    assert page.attributes["association-graph"]["hidden"] and "association-graph" not in page.html
    assert get_edge_labels(page.send_event("graph", "true")) == ["A to US, 0.10", "B to US, 0.10"]
    assert get_edge_labels(page.send_event("pick", 2).reopen_page()) == [
        "A to US, 0.09",
        "B to US, 0.10",
    ]
    assert page.html["association-graph"].count("node present") == 1


def test_graph_includes_heidi_cue_to_cue_edges():
    page = open_graph("@model=heidi; alpha=.5; alpha_US=.8\nG | AB- | A+", "pick=2")
    # A and the outcome both expect B, which does not come.
    assert get_edge_labels(page) == [
        *("A to B, 0.13", "A to US, 0.40", "B to A, 0.25", "US to A, 0.40", "US to B, −0.20")
    ]


def test_graph_matches_trial_table_in_random_design():
    for model in MODELS:
        page = open_graph(f"@model={model}\nG | rand/9A+/3B-/A- | A+", "pick=14&decimals=2")
        final_strength = re.findall(r"<td>([^<]*)</td></tr>", page.html["trial-table"])[-1]
        assert f"A to US, {final_strength}" in get_edge_labels(page)


def test_graph_has_node_per_outcome_with_escaped_names():
    page = open_graph("G | (<b>)+[food]/A+[A]", "pick=2")
    assert get_edge_labels(page) == ["A to A, 0.10", "(&lt;b&gt;) to food, 0.10"]
    assert "<b>" not in page.html["association-graph"]


def test_large_graph_prioritizes_present_cues_and_reports_omissions():
    page = open_graph("@model=heidi\nG | ABCD+/EFG+/HIJ+/YZ+", "pick=4")
    graph = page.html["association-graph"]
    assert (
        "leaves out 4 cues" in graph
        and "Z to Y, 0.16" in get_edge_labels(page)
        and "<table" in graph
    )
    assert get_edge_labels(page.send_event("cues", "Y")) == ["Y to US, 0.16", "US to Y, 0.16"]


@pytest.mark.parametrize("model", ["kalman", "heidi"])
def test_nodes_are_distinct_and_disjoint_inside_view_box(model):
    trials = "/".join(f"(A rather long name {index})+[outcome{index}]" for index in range(8))
    graph = open_graph(f"@model={model}\nG | {trials}").html["association-graph"]
    left, top, width, height = map(float, re.search(r'viewBox="(.*?)"', graph)[1].split())
    boxes = re.findall(r'<rect x="(.*?)" y="(.*?)" width="(.*?)" height="(.*?)"', graph)
    boxes = [(x, y, x + w, y + h) for x, y, w, h in (map(float, box) for box in boxes)]
    assert len(boxes) == len(set(re.findall(r">([^<]*)</text></g>", graph))) == 16
    assert all(
        left < x_min < x_max < left + width and top < y_min < y_max < top + height
        for x_min, y_min, x_max, y_max in boxes
    )
    for first, second in combinations(boxes, 2):
        assert any(
            first[index + 2] < second[index] or second[index + 2] < first[index] for index in (0, 1)
        )


def test_edge_avoids_intermediate_node():
    text = "@model=heidi\nG | (Loud tone)(White noise)+/(Red light)-/(A1)(A2)(A3)(A4)(A5)-"
    graph = open_graph(text).html["association-graph"]
    boxes = re.findall(r'<rect x="(.*?)" y="(.*?)" width="(.*?)" height="(.*?)"', graph)
    curves = re.findall(r'd="M(.*?),(.*?)Q(.*?),(.*?) (.*?),(.*?)"', graph)
    assert len(curves) == 6
    for x0, y0, x1, y1, x2, y2 in (map(float, curve) for curve in curves):
        midpoint_x, midpoint_y = (x0 + 2 * x1 + x2) / 4, (y0 + 2 * y1 + y2) / 4
        for x, y, w, h in (map(float, box) for box in boxes):
            assert not (x < midpoint_x < x + w and y < midpoint_y < y + h)


def test_caption_explains_configural_model_edges():
    assert (
        "response to a cue alone"
        in open_graph("@model=pearce-configural\nG | AB+").html["association-graph"]
    )
    assert "alone" not in open_graph("G | AB+").html["association-graph"]
