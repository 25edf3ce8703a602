"""Accessibility tests: keyboard, screen reader, phone, projector, iframe and print."""

import pytest
from playwright.sync_api import expect

from e2e.support import expand_all_details, find_axe_violations, inject_axe
from rwlab.ui.framework.url_state import compress_text
from rwlab.ui.pages.choice.game import BanditGame, format_game
from rwlab.ui.pages.lab.tabs import TABS

FINISHED_GAME = BanditGame(
    "reversing", 40, 4242, player_id="ab", choices="0010" * 10, is_revealed=True
)
# For each page: the URL of a content-rich state, its main chart's id, and a slider's name or None.
PAGE_CASES = [
    ("#/lesson?visits=30:9:1.5&pinned=0.5:5&v=1", "learning-curve", "Noise"),
    ("#/lab?tool=measures&v=2", "strengths", "Outcome size"),
    (
        "#/phenomena?effect=latent-inhibition&model=kalman&guess=predicts&v=1",
        "effect-curves",
        "Drift",
    ),
    (f"#/choice?step=model&game={format_game(FINISHED_GAME)}&v=2", "your-values", "Decisiveness"),
    ("#/fit", "fit-estimates", None),
    ("#/dopamine", "td-heatmap", "Reward probability"),
]


@pytest.mark.parametrize(("theme", "width"), [("light", 1280), ("dark", 360)])
def test_pages_have_no_axe_violations(new_tab, theme, width):
    tab = new_tab(width=width, color_scheme=theme).open_url()
    inject_axe(tab)
    assert find_axe_violations(tab) == []
    assert find_axe_violations(tab.open_url("#/phenomena")) == []
    for url, _, _ in PAGE_CASES:
        tab.open_url(url)
        assert find_axe_violations(expand_all_details(tab) if "dopamine" not in url else tab) == []
    graded_tab = tab.open_url("#/exercises?answers=one-cue:0:1:1,one-cue:1:0.6:1&v=2")
    assert (
        find_axe_violations(graded_tab)
        == find_axe_violations(graded_tab.click_checkbox("Key", "radio"))
        == []
    )
    tab.open_url("#/lab").page.get_by_role("textbox", name="Group 1, phase 1").fill("10Tone+")
    assert find_axe_violations(tab.wait_until_idle()) == []
    assert find_axe_violations(tab.click("Share")) == []


@pytest.mark.extended
def test_lab_tabs_are_accessible_at_phone_width(new_tab):
    design = compress_text(
        "@compare=kalman; predict=B in X < B in Y\nX | 5A+/5AB+ | #B\nY | 5AB+ | #B"
    )
    tab = new_tab(width=360).open_url(f"#/lab?design={design}&v=2")
    inject_axe(tab)
    for lab_tab in TABS.values():
        assert find_axe_violations(tab.click(lab_tab.name)) == [], lab_tab.name
        assert tab.page.evaluate("document.documentElement.scrollWidth") == 360, lab_tab.name


@pytest.mark.extended
def test_charts_have_text_alternatives(new_tab):
    tab = new_tab()
    for url, _, _ in PAGE_CASES:
        for figure in (
            expand_all_details(tab.open_url(url))
            .page.locator("figure:visible:not(.trial-strip)")
            .all()
        ):
            assert figure.locator(".summary").inner_text().endswith(".")
            assert figure.locator("tbody tr").count() >= 2
    first_row = tab.page.locator("#td-heatmap-table tbody tr").first.locator("td").all_inner_texts()
    assert (first_row[0], first_row[24], first_row[25]) == ("1", "0.000", "1.000")


@pytest.mark.extended
def test_tab_key_reaches_every_control_with_visible_focus(new_tab):
    tab = new_tab()
    for url, _, _ in PAGE_CASES:
        tab.open_url(url).page.locator("main").focus()
        controls = tab.page.locator(
            "main :is(button, a, select, summary, input:not([type=radio])):visible:not(:disabled)"
        )
        controls.evaluate_all("""nodes => { window.unreached = new Set(nodes);
          addEventListener("focusin", ({ target }) => {
            if (getComputedStyle(target).outlineStyle !== "none") unreached.delete(target);
          }); }""")
        for _ in range(controls.count() + 6):
            tab.page.keyboard.press("Tab")
        assert tab.page.evaluate("[...unreached].map(node => node.outerHTML)") == []
    tab.find_slider("Trace decay").press("ArrowRight")
    expect(tab.wait_until_idle().find_slider("Trace decay")).to_have_attribute(
        "aria-valuetext", "0.61"
    )


def test_phone_viewport_shows_charts_with_controls(new_tab):
    tab = new_tab(width=360, height=640, has_touch=True, is_mobile=True)
    for url, figure, action in (
        ("#/phenomena", "#guess-curves", "as in animals"),
        ("#/choice", ".street", "Eat at the Lantern"),
        ("#/fit", "#fit-estimates", "Open your files"),
        ("#/exercises", ".trial-list", "Check"),
    ):
        expect(tab.open_url(url).page.locator(figure)).to_be_in_viewport(ratio=1)
        expect(tab.find_button(action)).to_be_in_viewport(ratio=1)
    devtools = tab.page.context.new_cdp_session(tab.page)
    for url, chart_id, slider in PAGE_CASES:
        chart_locator = tab.open_url(url).page.locator(f"#{chart_id}")
        bottom_element = tab.find_slider(slider) if slider else chart_locator
        bottom_element.evaluate("node => node.scrollIntoView({ block: 'end' })")
        chart_box = chart_locator.bounding_box()
        assert chart_box["y"] >= 0
        assert (
            not slider
            or chart_box["y"] + chart_box["height"] <= bottom_element.bounding_box()["y"] <= 640
        )

        initial_scroll_y, x, y = (
            tab.page.evaluate("scrollY"),
            200,
            chart_box["y"] + chart_box["height"] - 50,
        )
        for event_type, offset_y in (
            ("touchStart", 0),
            *(("touchMove", step) for step in range(10, 110, 10)),
        ):
            devtools.send(
                "Input.dispatchTouchEvent",
                {"type": event_type, "touchPoints": [{"x": x, "y": y - offset_y}]},
            )
        devtools.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        tab.page.wait_for_function(f"scrollY > {initial_scroll_y} + 40")
        assert expand_all_details(tab).page.evaluate("document.documentElement.scrollWidth") == 360


def test_reduced_motion_disables_smooth_scrolling(new_tab):
    tab = new_tab()
    tab.page.goto(tab.base_url)
    for preference, scroll_behavior in (("reduce", "auto"), ("no-preference", "smooth")):
        tab.page.emulate_media(reduced_motion=preference)
        expect(tab.page.locator("html")).to_have_css("scroll-behavior", scroll_behavior)


@pytest.mark.one_build
def test_display_modes_apply_to_charts_and_url(tab):
    def get_estimate_style():
        return tab.get_traces("learning-curve")["Estimate"]["line"]

    tab.open_url()
    default_style = get_estimate_style()
    tab.click("Projector").click("Dark").click("Visit once").page.reload()
    tab.wait_until_idle()
    assert (
        get_estimate_style()["width"] == 1.5 * default_style["width"]
        and get_estimate_style()["color"] != default_style["color"]
    )
    assert tab.page.evaluate("parseFloat(getComputedStyle(document.body).fontSize)") >= 20
    assert "view=projector&theme=dark" in tab.navigate_to("Lab").page.url
    tab.page.set_viewport_size({"width": 1280, "height": 720})
    for url, chart_id, _ in PAGE_CASES[2:5]:
        page, _, query = url.partition("?")
        tab.open_url(f"{page}?view=projector&{query}")
        expect(tab.page.locator(f"#{chart_id}")).to_be_in_viewport(ratio=1)


def test_embed_view_runs_in_iframe(new_tab):
    tab = new_tab().open_url().click("Visit 10 times").click("Share")
    snippet = tab.page.locator("#share-embed").input_value()
    tab.page.route("**/course", lambda route: route.fulfill(body=snippet, content_type="text/html"))
    tab.page.goto(tab.base_url + "course")
    frame = tab.page.frame_locator("iframe")
    frame.get_by_role("button", name="Visit once").click()
    expect(frame.locator("#card-visits")).to_have_text("11 visits")
    expect(frame.locator("nav:visible, .prose:visible, h1:visible, footer:visible")).to_have_count(
        0
    )
    tab.errors = [error for error in tab.errors if "404" not in error]  # The parent's favicon.


@pytest.mark.extended
def test_print_layout_uses_fixed_width_light_charts(new_tab):
    tab = new_tab(color_scheme="dark")
    for url, chart_id, _ in PAGE_CASES:
        tab.open_url(url).page.emulate_media(media="print")
        tab.page.evaluate("dispatchEvent(new Event('beforeprint'))")
        layout = tab.page.evaluate("id => document.getElementById(id).layout", chart_id)
        assert (layout["width"], layout["paper_bgcolor"]) == (640, "#ffffff")
        expect(tab.page.locator("nav:visible, [type=range]:visible")).to_have_count(0)
        tab.page.evaluate("dispatchEvent(new Event('afterprint'))")
