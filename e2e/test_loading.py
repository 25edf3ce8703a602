"""Browser tests of the lazy loading of pages and their modules."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from playwright.sync_api import expect

import rwlab
from e2e.hosting import serve_directory
from e2e.tab import PlaywrightTab

NEW_PAGE_FILES = {
    "rwlab/web/templates/dice.html": """{% import "macros.html" as macros %}
<section class="page"><h1>{{ heading }}</h1>
{{ macros.render_undo_buttons() }}{{ macros.render_stale_notice() }}
<button type="button" name="roll">Roll</button><p id="result"></p></section>""",
    "rwlab/ui/pages/dice/__init__.py": """
from dataclasses import replace
from rwlab.ui.framework.lazy_import import fetch
from rwlab.ui.framework.dom_patch import DomPatch
from rwlab.ui.pages.lesson import PAGE as LESSON

def render(state, context):
    yield DomPatch(commands={"stale": None})
    if state.seed == 7:
        yield from fetch("rwlab.ui.pages.dice.odds")
        from rwlab.ui.pages.dice.odds import count_ways
        yield DomPatch(html={"result": f"{count_ways(7)} ways"})

def handle_event(state, event):
    return replace(state, seed=7)

PAGE = replace(LESSON, render=render, playback=None, handle_event=handle_event)
""",
    "rwlab/ui/pages/dice/odds.py": """
import numpy as np

def count_ways(total):
    die = np.ones(6)
    return round(np.fft.irfft(np.fft.rfft(die, 12) ** 2)[total - 2])
""",
}
PAGE_REGISTRATION = """
dependencies = PageDependencies(lazy_modules={"rwlab.ui.pages.dice.odds": ["numpy"]})
PAGES["dice"] = PageConfig(
    "Dice", dependencies, get_template_context=lambda: {"heading": "Two dice"}
)
"""


def get_requested_assets(tab):
    """Return the names of the assets that `tab` has requested, without hashes or suffixes."""
    return {url.rpartition("/")[2].partition(".")[0] for url in tab.requests if "/assets/" in url}


def test_page_assets_load_on_demand(new_tab, site):
    assert b'id="scoreboard"' not in (site.directory / "index.html").read_bytes()
    tab = new_tab().enable_data_saver()
    initial_assets = get_requested_assets(tab.open_url())
    assert initial_assets == {"plotly", "pyodide", "pyscript", "python"}
    lab_assets = get_requested_assets(tab.navigate_to("Lab")) - initial_assets
    assert {name for name in lab_assets if not name.startswith("lab")} == {"numpy", "shared"}


def test_history_navigation_works_while_page_loads(new_tab):
    tab = new_tab()
    release_request = tab.delay_request("**/dopamine.*.json")
    tab.open_url().click("Visit 10 times").page.get_by_role("link", name="Dopamine").first.click()
    expect(tab.page.locator("#status-text")).to_contain_text("Loading")
    assert tab.page.url.endswith("#/dopamine") and tab.get_text("main") == ""
    tab.page.go_back()
    release_request()
    assert tab.wait_until_idle().click("Visit once").get_text("card-visits") == "11 visits"
    tab.page.go_forward()
    expect(tab.wait_until_idle().page.get_by_role("heading", level=1)).to_contain_text(
        "the surprise"
    )


def test_deep_link_hides_default_state_while_loading(new_tab):
    tab = new_tab()
    release_request = tab.delay_request("**/numpy.*")
    tab.page.goto(tab.base_url + "#/dopamine?trials=33&v=2")
    expect(tab.page.locator(".page")).to_have_attribute("data-withheld", "everything")
    release_request()
    assert "Trial 33" in tab.wait_until_idle().get_text("td-trial-title")


@pytest.mark.parametrize(
    "body",
    [None, pytest.param(b'{"html": "', marks=pytest.mark.extended)],
    ids=["blocked", "truncated"],
)
def test_failed_page_load_is_isolated_and_retryable(new_tab, body):
    tab = new_tab()
    tab.page.route(
        "**/lab.*.json", lambda route: route.fulfill(body=body) if body else route.abort()
    )
    tab.open_url().page.get_by_role("link", name="Lab", exact=True).click()
    expect(tab.page.locator("#status-text")).to_contain_text("could not load")
    assert tab.navigate_to("Lesson").click("Visit once").get_text("card-visits") == "1 visit"
    tab.page.get_by_role("link", name="Lab", exact=True).click()
    tab.page.unroute_all()
    with tab.page.expect_navigation():
        tab.find_button("Retry").click()
    assert tab.wait_until_idle().get_text("design-title") == "Blocking"
    assert tab.navigate_to("Lesson").get_text("card-visits") == "1 visit"
    tab.errors.clear()


@pytest.mark.extended
def test_registering_page_adds_it_with_lazy_module(browser, tmp_path):
    source_directory, output_directory = tmp_path / "source", tmp_path / "site"
    shutil.copytree(Path(rwlab.__file__).parent, source_directory / "rwlab")
    for name, text in NEW_PAGE_FILES.items():
        (source_directory / name).parent.mkdir(exist_ok=True)
        (source_directory / name).write_text(text)
    with (source_directory / "rwlab/build/page_registry.py").open("a") as registry_file:
        registry_file.write(PAGE_REGISTRATION)
    subprocess.run(
        [sys.executable, "-m", "rwlab", "build", "--out", output_directory],
        cwd=source_directory,
        check=True,
    )

    with serve_directory(output_directory) as url, browser.new_page() as page:
        tab = PlaywrightTab(page, url)
        release_request = tab.delay_request("**/numpy.*")
        assert "Two dice" in tab.open_url("#/dice").get_text("main")
        tab.find_button("Roll").click()
        expect(page.locator("#status-text")).to_contain_text("Loading")
        tab.find_button("Roll").click()
        release_request()
        assert tab.wait_until_idle().get_text("result") == "6 ways"
        assert tab.navigate_to("Lab").get_text("design-title") == "Blocking"
        assert tab.errors == []
