"""Browser tests of undo, history navigation, reloads and URL synchronization."""

import pytest
from playwright.sync_api import expect
from pytest import approx

from e2e.support import find_textbox
from rwlab.ui.framework.url_state import compress_text

pytestmark = pytest.mark.one_build


def press_keys(tab, keys):
    tab.page.keyboard.press(keys)
    return tab.wait_until_idle()


def go_back(tab, step_count=1):
    for _ in range(step_count):
        tab.page.go_back()
        tab.wait_until_idle()
    return tab


def scroll_to(tab, top):
    tab.page.evaluate("top => scrollTo(0, top)", top)
    return tab.wait_until_idle()


def test_committed_edit_is_one_undo_step(tab):
    tab.open_url("#/lab").click("New").click("Add a group")
    input_field = find_textbox(tab, "Group 2, phase 1")
    for text in ("5B+", "10AB*"):
        input_field.select_text()
        input_field.press_sequentially(text, delay=40)
        input_field.press("Enter")
    assert "Group 2: B" in tab.wait_until_idle().get_traces("strengths") and tab.get_text("stale")
    # The intermediate text 10AB would have added this trace.
    assert "Group 2: A" not in tab.get_traces("strengths")
    press_keys(tab, "ControlOrMeta+z")
    expect(input_field).to_have_value("5B+")

    slider_box = tab.find_slider("Salience").bounding_box()
    tab.page.mouse.move(slider_box["x"] + 90, slider_box["y"] + 10)
    tab.page.mouse.down()
    for x in (120, 160, 200):
        tab.page.mouse.move(slider_box["x"] + x, slider_box["y"] + 10)
        tab.wait_until_idle()
    tab.page.mouse.up()
    dragged_value = tab.wait_until_idle().find_number_input("Salience").input_value()
    assert float(dragged_value) > 0.6
    assert tab.click("Undo").find_number_input("Salience").input_value() == "0.3"
    assert (
        press_keys(tab, "ControlOrMeta+Shift+z").find_number_input("Salience").input_value()
        == dragged_value
    )

    tab.click("Add a phase").click("Add a phase").find_button("Remove phase 1").dblclick()
    assert tab.wait_until_idle().page.locator("[data-cell]").count() == 2 * 3


def test_undo_notice_is_dismissed_by_next_edit(tab):
    tab.open_url().click("Visit 10 times").click("Draw other meals")
    expect(tab.find_button("Undo that")).to_be_visible()
    expect(tab.click("Visit once").find_button("Undo that")).to_be_hidden()
    assert tab.click("Undo").get_text("card-visits") == "10 visits"


@pytest.mark.parametrize("build", ["hosted", pytest.param("offline", marks=pytest.mark.extended)])
def test_back_and_reload_preserve_state_theme_and_scroll(new_tab, build):
    tab = (
        new_tab(build)
        .open_url()
        .navigate_to("Lab")
        .navigate_to("Lesson")
        .click("Visit 50 times")
        .navigate_to("Lab")
    )
    find_textbox(tab, "Group 1, phase 1").fill("3A+")
    go_back(tab.wait_until_idle().click("Projector").click("Dark"), 3)
    assert tab.get_text("card-visits") == "50 visits" and "visits=50" in tab.page.url
    assert "view=projector&theme=dark" in tab.page.url
    scroll_to(tab, 900).page.reload()
    assert tab.wait_until_idle().page.evaluate("scrollY") == 900
    tab.page.go_forward()
    expect(
        find_textbox(tab.wait_until_idle().click("Edit the design"), "Group 1, phase 1")
    ).to_have_value("3A+")
    assert tab.page.evaluate("scrollY") == 0
    assert go_back(tab).page.evaluate("scrollY") == 900
    expect(tab.page.locator("html[data-dark][data-view=projector]")).to_be_attached()


def test_opening_url_preserves_theme_and_undo_history(tab):
    tab.open_url("#/lab").click("Dark").set_slider("Salience", 0.9).navigate_to(
        "Phenomena"
    ).page.reload()
    tab.wait_until_idle().click("Just show me").page.get_by_role(
        "link", name="Open in the lab"
    ).click()
    assert "in place of your earlier set-up" in tab.wait_until_idle().get_text("notice-text")
    assert tab.click("Undo that").find_number_input("Salience").input_value() == "0.9"

    tab.open_url(f"#/lab?design={compress_text('G | 10Tone+')}&v=2")
    assert "theme=dark" in tab.page.url
    expect(tab.page.locator("#strengths")).to_be_hidden()
    assert "not up to date" in tab.page.evaluate("""() => {
      document.querySelector("[data-action=image]").click();
      return document.getElementById("notice-text").textContent;
    }""")
    assert go_back(tab).find_number_input("Salience").input_value() == "0.9"
    expect(tab.page.locator("#strengths")).to_be_visible()


def test_url_stays_current_after_rapid_edits(tab):
    tab.open_url().find_slider("Initial estimate").focus()
    for _ in range(30):
        tab.page.keyboard.down("ArrowRight")
    tab.page.keyboard.up("ArrowRight")
    assert "initial=8&" in tab.wait_until_idle().page.url
    assert tab.click("Undo").find_number_input("Initial estimate").input_value() == "5"
    # More edits than the burst that the URL rate limiter allows.
    tab.page.evaluate("""() => {
      for (let n = 0; n < 50; n++) document.querySelector("[name=visit]").click();
    }""")
    assert "visits=50:" in tab.wait_until_idle().page.url
    assert go_back(tab.navigate_to("Lab")).get_text("card-visits") == "50 visits"

    # The URL must also catch up after the browser's own rate limit is exceeded.
    tab.page.evaluate("for (let n = 0; n < 250; n++) history.replaceState(history.state, '')")
    tab.find_button("Visit once").click()
    assert "visits=51:" in tab.wait_until_idle().page.url


def test_playback_ignores_partially_typed_number(tab):
    tab.open_url().set_slider("Noise", 0).find_button("Play").click()
    input_field = tab.find_number_input("True value")
    input_field.select_text()
    input_field.press_sequentially("10", delay=900)
    input_field.press("Enter")
    tab.find_number_input("Learning rate").select_text()
    tab.find_number_input("Learning rate").press_sequentially(".5\n", delay=500)
    assert tab.find_number_input("Learning rate").input_value() == "0.5"
    assert sorted(
        set(tab.click("Pause").get_plotted_values("learning-curve", "Feedback"))
    ) == approx([9, 10])


def test_rejected_input_keeps_text_and_previous_value(tab):
    input_field = tab.open_url("#/dopamine?withheld=10&v=2").find_number_input("Reward size")
    withheld_input = tab.page.locator("#withheld")
    for control, input_text in (
        (input_field, "2,5"),
        (withheld_input, "15, 3O, 45"),
        (input_field, "1/2"),
        (input_field, "25-"),
    ):
        control.select_text()
        control.press_sequentially(input_text + "\n", delay=20)
        expect(control).to_have_value("2.5" if input_text == "2,5" else input_text)
    assert tab.wait_until_idle().page.url.endswith("?size=2.5&withheld=10&v=2")
    assert "“25-”" in tab.get_text("problem-size")
    assert "is not a trial" in tab.navigate_to("Lesson").navigate_to("Dopamine").get_text(
        "problem-withheld"
    )
    expect(withheld_input).to_have_value("15, 3O, 45")
    withheld_input.fill("15, 30, 45")
    assert "withheld=15,+30,+45" in tab.wait_until_idle().page.url and not tab.get_text(
        "problem-withheld"
    )
    expect(tab.set_slider("Reward size", 0.5).find_number_input("Reward size")).to_have_value("0.5")
    input_field.press("ArrowUp")
    assert float(tab.wait_until_idle().find_number_input("Reward size").input_value()) > 0.5


def test_revisiting_url_restores_progress(tab):
    tab.open_url().click("Visit 50 times").click("Set it up")
    assert go_back(tab).get_text("card-visits") == "50 visits"
    expect(tab.find_button("Set it up")).to_be_in_viewport()
    tab.page.go_forward()
    assert "question=" in tab.wait_until_idle().page.url

    answer_input = tab.open_url("#/exercises").page.locator("#answer-0")
    first_title = tab.get_text("exercise-title")
    answer_input.fill("12")
    tab.wait_until_idle().page.locator("#exercise-list button").nth(1).click()
    tab.wait_until_idle().page.locator("#answer-0").press_sequentially("34")
    assert go_back(tab.wait_until_idle()).get_text("exercise-title") == first_title
    assert float(answer_input.input_value()) == 12
    tab.page.go_forward()
    assert (
        tab.wait_until_idle().get_text("exercise-title") != first_title
        and float(answer_input.input_value()) == 34
    )
    assert tab.open_url("#/exercises").get_text("exercise-title") == first_title
    assert float(answer_input.input_value()) == 12
    expect(tab.click("Start again").page.locator("#answer-0")).to_have_value("")

    class_link = tab.open_url("#/choice?step=class&v=2").page.locator("#try-stable")
    url = class_link.get_attribute("href")
    tab.open_url(url).click("Eat at The Anchor").click("Eat at The Lantern")
    visit_text = tab.get_text("game-visit")
    tab.page.goto("about:blank")
    assert tab.open_url(url).get_text("game-visit") == visit_text
    tab.open_url("#/choice").click("Eat at The Anchor")
    tab.expand_details("Change the game").click("Start a new game").click("Eat at The Anchor")
    played_url = tab.page.url
    assert go_back(tab).page.url == played_url


def test_example_menu_loads_only_on_enter(tab):
    menu = tab.open_url("#/lab").page.get_by_role("combobox", name="Load an example")
    for _ in range(3):
        menu.press("ArrowDown")
    assert tab.wait_until_idle().get_text("design-title") == "Blocking"
    menu.press("Enter")
    assert tab.wait_until_idle().get_text("design-title") == "Overshadowing"
