"""Browser tests of failure handling: slow or failed downloads, invalid URLs and disabled APIs."""

import re
import subprocess
import sys
from urllib.request import urlopen

import pytest
from playwright.sync_api import expect
from pytest import approx

from e2e.hosting import read_response_body, serve_directory
from rwlab.ui.framework.url_state import compress_text
from tests.support import SAVED_LINKS

CURVE_ID = "learning-curve"


def test_input_is_queued_until_python_loads(new_tab):
    tab = new_tab()
    release_request = tab.delay_request("**/*.wasm")
    tab.page.goto(tab.base_url)
    expect(tab.page.locator(f"#{CURVE_ID} .scatterlayer .trace").first).to_be_attached()
    expect(tab.page.locator("#status-text")).to_have_text("Loading Python…")
    assert tab.page.evaluate("document.getElementById('status-bar').value") < 0.5
    tab.find_slider("Noise").fill("0")
    tab.find_button("Visit once").click()
    tab.find_slider("True value").fill("1")
    tab.find_button("Visit once").click()
    assert tab.page.locator("html[data-ready]").count() == 0
    tab.find_button("Share").click()
    assert "would lack your changes" in tab.get_text("notice-text")
    expect(tab.page.locator(".page[data-stale]")).to_be_attached()
    release_request()
    assert tab.wait_until_idle().get_plotted_values(CURVE_ID, "Estimate") == approx([5, 5.8, 4.84])


def test_prerendered_pages_show_before_numpy_loads(new_tab):
    tab = new_tab()
    release_request = tab.delay_request("**/numpy.*")
    tab.open_url().page.get_by_role("link", name="Phenomena").click()
    expect(tab.page.locator("#scoreboard td")).to_have_count(32 * 12)
    assert tab.navigate_to("Lesson").click("Visit once").get_text("card-visits") == "1 visit"
    tab.page.get_by_role("link", name="Lab", exact=True).click()
    expect(tab.page.locator("#strengths .trace").first).to_be_attached()
    assert len(tab.get_plotted_values("strengths", "Blocking: B")) == 22
    tab.page.get_by_role("textbox", name="Group 1, phase 1").fill("A+")
    release_request()
    assert len(tab.wait_until_idle().get_plotted_values("strengths", "Blocking: B")) == 13


# For each page: a heading, an edit to make after the load fails, and (element id, expected text).
EDITS_BY_PAGE = {
    "dopamine": (
        "An error at every moment",
        lambda tab: tab.find_slider("Trials").fill("33"),
        ("td-trial-title", "Trial 33"),
    ),
    "choice": (
        "Where will you eat?",
        lambda tab: tab.find_button("set up a class").click(),
        ("condition-stable", "stable"),
    ),
    "fit": (
        "Fit models to your own data",
        lambda tab: tab.page.get_by_role("radio", name="Example ratings").click(),
        ("fit-summary-entries", "4 cues"),
    ),
}


@pytest.mark.parametrize(
    ("asset", "fault", "page"),
    [
        ("*.wasm", "truncated", "dopamine"),
        pytest.param("python.*", "truncated", "choice", marks=pytest.mark.extended),
        pytest.param("pyscript.*", "truncated", "dopamine", marks=pytest.mark.extended),
        pytest.param("plotly.*", "truncated", "dopamine", marks=pytest.mark.extended),
        ("numpy.*", "truncated", "fit"),
        # One each of the assets that are compiled, loaded by URL, and read as bytes.
        pytest.param("*.wasm", "blocked", "fit", marks=pytest.mark.extended),
        ("plotly.*", "blocked", "dopamine"),
        pytest.param("numpy.*", "blocked", "choice", marks=pytest.mark.extended),
    ],
)
def test_retry_after_failed_download_keeps_input(new_tab, asset, fault, page):
    def inject_fault(route):
        if fault == "blocked":
            return route.abort()
        body = route.fetch().body()
        return route.fulfill(body=body[: len(body) // 2], content_type="application/wasm")

    tab, (heading, apply_edit, (element_id, expected_text)) = new_tab(), EDITS_BY_PAGE[page]
    tab.page.route(f"**/assets/{asset}", inject_fault)
    tab.page.goto(f"{tab.base_url}#/{page}")
    expect(tab.page.locator("#status-text")).to_contain_text("could not load")
    expect(tab.page.get_by_role("heading", name=heading)).to_be_visible()
    apply_edit(tab)
    tab.page.unroute_all()
    with tab.page.expect_navigation():
        tab.find_button("Retry").click()
    assert expected_text in tab.wait_until_idle().get_text(element_id)
    tab.errors.clear()


def test_stale_cached_page_reloads(new_tab, site):
    stale_html = re.sub(
        r"(assets/python\.)\w+",
        r"\g<1>000000000000",
        (site.directory / "index.html").read_text("utf-8"),
    )
    tab = new_tab()
    tab.page.route(
        tab.base_url,
        lambda route: route.fulfill(body=stale_html, content_type="text/html"),
        times=1,
    )
    tab.page.goto(tab.base_url + "#/lesson?visits=7:9:1&v=1", wait_until="commit")
    expect(tab.page.locator("#card-visits")).to_have_text("7 visits")
    assert any("000000000000" in url for url in tab.requests)
    tab.errors.clear()


def test_truncated_offline_file_shows_error(new_tab, site, tmp_path):
    truncated_file = tmp_path / "cut.html"
    truncated_file.write_bytes((site.directory / "rwlab-offline.html").read_bytes()[:3_000_000])
    tab = new_tab("offline")
    tab.base_url = truncated_file.as_uri()
    tab.page.goto(tab.base_url)
    expect(tab.page.locator("#status-text")).to_contain_text("Download it again")
    tab.errors.clear()


def test_saved_urls_restore_results(tab):
    for case in SAVED_LINKS:
        tab.open_url(case["link"])
        assert tab.get_plotted_values(case["chart"], case["trace"])[-1] == approx(
            case["last"], abs=1e-12
        )
        assert tab.get_text("notice-text") == ""


@pytest.mark.one_build
def test_invalid_urls_show_error(tab):
    for url, expected_message in (
        ("#/lesson?alpha=9&v=1", "between 0 and 1"),
        ("#/lesson?alpha=%E0%A4%A&v=1", "needs a number"),
        ("#/lesson?visits=10:9", "cut short"),
        ("#/nowhere", "no page called"),
        ("#/dopamine?alpha=0.5&v=3", "newer version"),
        ("#/lab?design=%3Cb%3E&v=1", "garbled"),
        (f"#/lab?design={compress_text('A' * 50_000_000)}&v=1", "too large"),
        (f"#/phenomena?{'x' * 500_000}", "longer than the limit"),
    ):
        assert expected_message in tab.open_url(url).get_text("notice-text")
    tab.open_url(f"#/lab?design={compress_text('G | repeat=200000/200000A+')}&v=1")
    assert "Too large" in tab.get_text("design-problem")


@pytest.mark.one_build
def test_history_navigation_restores_page_state(tab):
    meals = tab.open_url().click("Visit 10 times").get_plotted_values(CURVE_ID, "Feedback")
    strengths = tab.navigate_to("Lab").set_slider("Salience", 0.9).get_traces("strengths")
    tab.navigate_to("Dopamine").page.go_back()
    assert tab.wait_until_idle().get_traces("strengths") == strengths
    tab.page.go_back()
    assert tab.wait_until_idle().get_plotted_values(CURVE_ID, "Feedback") == meals
    tab.page.go_forward()
    assert tab.wait_until_idle().find_slider("Salience").input_value() == "0.9"
    assert tab.navigate_to("Lesson").get_plotted_values(CURVE_ID, "Feedback") == meals


def test_edit_in_same_frame_as_navigation_is_kept(new_tab):
    tab = new_tab().open_url("#/lab").navigate_to("Lesson")
    tab.page.evaluate("""() => {
      const slider = document.getElementById("slider-initial");
      slider.value = 2;
      slider.dispatchEvent(new Event("change", { bubbles: true }));
      document.querySelector("nav [data-page=lab]").click();
    }""")
    assert tab.wait_until_idle().navigate_to("Lesson").get_plotted_values(CURVE_ID, "Estimate") == [
        2
    ]


def test_app_runs_without_storage_or_clipboard(tab):
    tab.page.add_init_script("""
      const denied = { get() { throw new DOMException("Disabled", "SecurityError"); } };
      for (const name of ["localStorage", "sessionStorage", "indexedDB", "caches"]) {
        Object.defineProperty(window, name, denied);
      }
      Object.defineProperty(navigator, "clipboard", denied);
    """)
    assert (
        tab.open_url("#/lab")
        .set_slider("Salience", 1)
        .get_plotted_values("strengths", "Blocking: A")[1]
        == 0.5
    )
    expect(tab.click("Copy link").page.locator("#copy-text")).to_have_value(re.compile("#/lab"))


def test_content_security_policy_blocks_other_origins_and_data_urls(tab, tmp_path):
    (tmp_path / "index.html").write_text("another host")
    with serve_directory(tmp_path) as other_origin:
        violated_directive = tab.open_url().page.evaluate(
            """url => new Promise(resolve => {
              addEventListener("securitypolicyviolation", event =>
                resolve(event.effectiveDirective));
              fetch(url, { mode: "no-cors" }).then(() => resolve("fetched"), () => {});
            })""",
            other_origin,
        )
    assert violated_directive == "connect-src"
    import_data_url = "import('data:text/javascript,').then(() => 'ran', () => 'refused')"
    assert tab.page.evaluate(import_data_url) == "refused"
    assert tab.page.locator(".modebar-btn").count() == 0
    tab.errors.clear()


def test_unsupported_browser_shows_message_with_lesson_text(tab):
    tab.page.add_init_script("delete window.DecompressionStream")
    tab.page.goto(tab.base_url)
    expect(tab.page.get_by_text("too old")).to_be_visible()
    expect(tab.page.get_by_role("heading", name="The learning rate")).to_be_visible()


def test_internal_error_is_reported_by_trimmed_runtime(new_tab):
    tab = new_tab().open_url()
    tab.run_python(
        "from rwlab.ui.pages.lesson import charts\n"
        "original, charts.build_trade_off_chart = charts.build_trade_off_chart, lambda *_: 1 / 0"
    )
    assert "fault in the lab itself" in tab.click("Visit once").get_text("stale")
    assert any("ZeroDivisionError" in error for error in tab.errors)
    tab.run_python("charts.build_trade_off_chart = original")
    assert tab.click("Run again").get_text("card-visits") == "1 visit"
    tab.errors.clear()


def test_builds_meet_size_and_licence_requirements(new_tab, site):
    tab = new_tab().enable_data_saver().open_url()
    paths = [
        url.removeprefix(tab.base_url) or "index.html"
        for url in tab.requests
        if url.startswith(tab.base_url)
    ]
    sizes = {name: len(read_response_body(site.directory / name)) for name in paths}
    assert sum(sizes.values()) <= 6e6
    assert (
        sum(size for name, size in sizes.items() if name == "index.html" or "plotly" in name)
        <= 0.7e6
    )
    with tab.page.expect_download() as download:
        tab.page.get_by_role("link", name="Download the offline file").click()
    assert 1e6 < download.value.path().stat().st_size <= 12e6
    offline_licences = new_tab("offline").open_url().click("Licences").get_text("licences")
    for text in (offline_licences, (site.directory / "licences.txt").read_text("utf-8")):
        for expected_text in (
            "Mozilla Public",
            "PYTHON SOFTWARE FOUNDATION",
            "Apache License",
            "NumPy Developers",
            "Pallets",
            "Plotly",
            "Open Font",
            "Lab contributors",
        ):
            assert expected_text in text


def test_serve_prints_loopback_url(site):
    command = [sys.executable, "-m", "rwlab", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = re.search(r"http://127\.0\.0\.1:\d+/", server.stdout.readline())[0]
            assert urlopen(url).read() == (site.directory / "index.html").read_bytes()
        finally:
            server.terminate()
