"""Browser tests of the choice page: the bandit game, class links and recovery."""

from dataclasses import replace

import pytest
from playwright.sync_api import expect

import rwcore
from e2e.support import expand_all_details, find_axe_violations, inject_axe, parse_csv
from e2e.test_phone_layout import FIND_SEPARATED_CONTROLS
from rwlab.ui.pages.choice.game import BanditGame, format_game, parse_game

GAME = BanditGame("reversing", 40, 4242, player_id="ab")


def build_game_url(game, query=""):
    return f"#/choice?{query}game={format_game(game)}&v=2"


def get_choices(tab):
    return parse_game(tab.wait_until_idle().page.url.split("game=")[1].split("&")[0]).choices


def test_class_game_keeps_keyboard_choices_across_reload(new_tab):
    tab = new_tab("offline").open_url("#/choice?step=class&class_visits=40&v=2")
    url = tab.click("Copy link: reversing").read_clipboard()
    keyboard = tab.open_url(url.removeprefix("rwlab-offline.html")).page.keyboard
    for key in ["ArrowLeft", "j", "ArrowRight", "F"] * 9:  # Exceeds the URL rate limit.
        keyboard.press(key)
    tab.page.locator("[aria-keyshortcuts]").first.focus()
    for key in ("f", "Enter"):
        keyboard.down(key)
        keyboard.down(key)  # A second keydown is an auto-repeat.
        keyboard.up(key)
    keyboard.press("Control+z")
    tab.page.reload()
    assert get_choices(tab) == "0110" * 9 + "00"
    for _ in range(5):
        keyboard.press("j")
    rows = parse_csv(tab.click("Reveal the odds").download_file("Download the file to hand in"))
    assert [row["choice"][0] for row in rows] == list("ALLA" * 9 + "AALL")
    assert tab.get_text("tile-you") == str(sum(int(row["outcome"]) for row in rows))


@pytest.mark.one_build
def test_seeded_recovery_matches_native_result(tab):
    query = "change=drifting&trials=48&agents=10&weights=1%2Bexponential(3)&seed=77"
    browser_rows = parse_csv(
        tab.open_url(f"#/choice?step=trust&{query}&v=2").download_file("simulated fits")
    )
    native_result = rwcore.recover(
        ["rescorla-wagner", "win-stay-lose-shift"], agents=10, trials=[6, 12, 24, 48], seed=77,
        rewards=[0.25, 0.75], drift=0.06, draw={"inverse_temperature": "1+exponential(3)"},
    )  # fmt: skip
    for browser_row, native_row in zip(browser_rows, native_result.rows(), strict=True):
        for key in ("true_rate", "true_inverse_temperature", "true_lapse"):
            assert browser_row[key] == str(native_row[key] or "")
        assert float(browser_row["nll"]) == pytest.approx(native_row["nll"], abs=1e-4)

    tab.find_number_input("Agents").fill("1000")
    tab.click("Cancel")
    expect(tab.page.locator("#stale")).to_contain_text("Stopped")
    tab.page.locator("#recovered-confusion").scroll_into_view_if_needed()
    expect(tab.find_button("Run again")).to_be_in_viewport(ratio=1)
    assert tab.click("Undo").get_text("stale") == ""


@pytest.mark.extended
def test_choice_steps_are_accessible_at_phone_width(new_tab):
    tab = new_tab(width=360, height=640, has_touch=True, is_mobile=True, color_scheme="dark")
    tab.open_url(build_game_url(replace(GAME, choices="0010" * 9 + "110"), "trials=16&agents=10&"))
    inject_axe(tab)
    tab.find_button("Eat at the Lantern").tap()
    expect(tab.find_button("Reveal the odds")).to_be_in_viewport(ratio=1)
    expect(tab.page.get_by_role("navigation").get_by_role("link").last).to_be_in_viewport(ratio=1)
    expect(tab.page.locator("#dish-1 .dish")).to_have_css("animation-name", "none")
    assert find_axe_violations(tab.wait_until_idle()) == []
    for step in ("Reveal the odds", "Your model", "An agent", "A class", "Trust"):
        assert find_axe_violations(tab.click(step)) == [], step
    assert expand_all_details(tab).page.evaluate("document.documentElement.scrollWidth") == 360


def test_choice_controls_are_visible_with_results_on_phone(new_tab):
    tab = new_tab(width=360, height=640, has_touch=True, is_mobile=True)
    game = replace(GAME, choices="0010" * 10, is_revealed=True)
    tab.open_url(build_game_url(game, "trials=16&agents=10&"))
    for step, controls, results in (
        ("Your model", ".panel [name]", ["#your-values", ".scores", "#score-gap"]),
        ("An agent", ".scrubber [name]", ["#agent-values", ".softmax", "#agent-summary"]),
        ("An agent", ".panel [name]", ["#agent-values"]),
        ("Trust", ".chart-layout :is(.panel, .recovery-actions) [name]", ["#recovered-trials"]),
        ("A class", ".instructions input", ["#condition-stable"]),
    ):
        control_count, separated = tab.click(step).page.evaluate(
            FIND_SEPARATED_CONTROLS, [controls, results]
        )
        assert control_count and separated == [], step

    url = tab.click("Copy link: drifting").read_clipboard()
    tab.click("QR code: drifting")
    expect(tab.page.locator("#share-link")).to_have_value(url)
    expect(tab.page.locator("#share-what")).to_contain_text("game for your class")
    expect(tab.page.locator("#share-code img")).to_be_in_viewport(ratio=1)
