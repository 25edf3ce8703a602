"""Tests of Plotly's rendered output: during a drag, after it, and in an exported file."""

from xml.etree import ElementTree

import pytest

from rwlab.ui.framework.url_state import compress_text

# Compares the geometry and colors of every mark and text node with those of a new plot.
DEFINE_FIND_REDRAW_MISMATCHES = """window.findRedrawMismatches = async () => {
  const serializeMarks = (chart) => [...chart.querySelectorAll("svg :is(path, text, image)")]
    .filter((node) => !node.closest("defs, .hoverlayer"))
    .map((node) => {
      const { fill, stroke, opacity, strokeDasharray } = getComputedStyle(node);
      const geometry = ["d", "x", "y", "transform", "href"]
        .map((name) => node.getAttribute(name));
      return [node.textContent, ...geometry, fill, stroke, opacity, strokeDasharray].join();
    });
  const mismatches = [];
  for (const chart of document.querySelectorAll(".js-plotly-plot")) {
    const before = serializeMarks(chart);
    const reference = document.body.appendChild(document.createElement("div"));
    await Plotly.newPlot(reference, structuredClone(chart.data), structuredClone(chart.layout), {
      displayModeBar: false,
    });
    const after = serializeMarks(reference);
    const differing = after.filter((node, index) => node !== before[index]);
    if (differing.length || after.length !== before.length) {
      mismatches.push([chart.id, differing[0]]);
    }
    reference.remove();
  }
  return mismatches;
}"""
DRAG_SLIDER = """async ([id, values]) => {
  const [slider, mismatches] = [document.getElementById(id), []];
  let animationCount = 0;
  for (const chart of document.querySelectorAll(".js-plotly-plot")) {
    chart.on("plotly_animatingframe", () => animationCount++);
  }
  for (const value of values) {
    slider.value = value;
    slider.dispatchEvent(new Event("input", { bubbles: true }));
    await new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve)));
    mismatches.push(...await findRedrawMismatches());
  }
  return [animationCount, mismatches];
}"""
FIND_TEXT_OVERLAPS = """() => [...document.querySelectorAll(".js-plotly-plot")].flatMap((chart) => {
  const edge = chart.getBoundingClientRect();
  const boxes = [...chart.querySelectorAll("text")].filter((text) => text.textContent.trim())
    .map((text) => [text.textContent, text.getBoundingClientRect()]);
  // A text node's bounding box is taller than its glyphs.
  const overlaps = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 3
    && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 0.3 * Math.min(a.height, b.height);
  const getOverflow = (box) => Math.max(
    edge.left - box.left, box.right - edge.right, edge.top - box.top, box.bottom - edge.bottom);
  return boxes.flatMap(([label, box], index) => [
    ...(getOverflow(box) > 3 ? [[chart.id, label]] : []),
    ...boxes.slice(0, index).filter((other) => overlaps(box, other[1]))
      .map(([otherLabel]) => [label, otherLabel]),
  ]);
})"""
SHUFFLED_DESIGN = compress_text("G | rand/9AB+/9A- | #A/#B\nH | 9B+ | rand/3AB-/3B+ | #A")
CROWDED_DESIGN = compress_text(
    "\n".join(
        f"A group with a very long name, number {group_index} | 9AB+ | 2CD+ | E+ | F- | #A/#B | #C"
        for group_index in range(5)
    )
)


@pytest.mark.parametrize(
    ("url", "slider", "values"),
    [
        ("#/lesson?visits=30:9:1.5&v=2", "alpha", [0.9, 0.05, 0.6]),
        (f"#/lab?design={SHUFFLED_DESIGN}&tool=measures&v=2", "set:alpha", [0.9, 0.5, 0, 0.3, 0.4]),
        ("#/dopamine?probability=0.5&v=2", "alpha", [0.9, 0.5]),
        pytest.param(
            "#/dopamine?probability=0.5&v=2", "pick", [3, 4, 9], marks=pytest.mark.extended
        ),
        pytest.param("#/dopamine", "reward_time", [12, 30], marks=pytest.mark.extended),
    ],
)
def test_incremental_redraw_matches_new_plot(new_tab, url, slider, values):
    tab = new_tab()
    tab.page.set_viewport_size({"width": 1280, "height": 1800})
    tab.open_url(url).page.evaluate(f"() => {{ {DEFINE_FIND_REDRAW_MISMATCHES} }}")
    animation_count, mismatches = tab.page.evaluate(DRAG_SLIDER, [f"slider-{slider}", values])
    assert animation_count and mismatches == []
    tab.page.locator(f"[id='slider-{slider}']").dispatch_event("change")
    assert tab.wait_until_idle().page.evaluate("findRedrawMismatches()") == []
    get_chart_data = "[...document.querySelectorAll('.js-plotly-plot')].map(chart => chart.data)"
    data_after_drag = tab.page.evaluate(get_chart_data)
    tab.page.reload()
    assert tab.wait_until_idle().page.evaluate(get_chart_data) == data_after_drag


def test_chart_text_has_no_overlap_or_clipping(new_tab):
    tab = new_tab()
    for url in (
        "#/lesson",
        f"#/lab?design={CROWDED_DESIGN}&tool=measures&v=2",
        "#/dopamine?procedure=late&v=2",
    ):
        tab.open_url(url)
        for width in (340, 1280):
            tab.page.set_viewport_size({"width": width, "height": 800})
            assert tab.wait_until_idle().wait_until_idle().page.evaluate(FIND_TEXT_OVERLAPS) == []


def test_exported_svg_is_well_formed_and_self_contained(new_tab):
    tab = new_tab().open_url("#/lab").enter_design("50%{a}\ufffe & co | rand/5A+/5AB-")
    svg_texts = list(
        ElementTree.fromstring(tab.download_file("SVG of Associative strength")).itertext()
    )
    assert {"50%{a}  & co", "A", "B", "Bands are ± 1 SD over orders."} <= set(svg_texts)
    assert "Associative strength of each cue: Rescorla-Wagner" in svg_texts
