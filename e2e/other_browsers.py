"""Smoke tests of both builds in Firefox and WebKit. Usage: [firefox] [webkit]

Needs `firefox-esr` or `firefox` with `geckodriver`, and WebKitGTK's `WebKitWebDriver`, on the PATH.
WebKitGTK needs a display, so use xvfb-run where there is none.
"""

import csv
import sys
import tempfile
import traceback
from functools import partial
from pathlib import Path

from selenium.webdriver.common.keys import Keys

import rwcore
from e2e.hosting import build_and_serve_site, serve_directory
from e2e.selenium_tab import SeleniumTab, launch_firefox, launch_webkit
from rwcore import simulate
from rwcore.common.job import finish
from rwcore.restaurant import StationarySegment, learn, sample_meals
from rwcore.td import experiments
from rwlab.build import OFFLINE_FILE
from rwlab.ui.pages.choice.agent_step import get_agent_history
from rwlab.ui.pages.choice.state import AgentSettings
from rwlab.ui.pages.lab.examples import EXAMPLES
from tests.fitting.synthetic_data import simulate_choice_dataset, to_csv_text, to_table_rows

BROWSER_LAUNCHERS = {"firefox": launch_firefox, "webkit": launch_webkit}
STRICT_SANDBOX = "allow-scripts"
MEALS = sample_meals([StationarySegment(10, 9, 1.5)], 1)
CONTINGENCY_STRENGTHS = simulate(EXAMPLES["contingency"])["Informative"].strength("A")


def assert_lesson_chart(tab, alpha):
    tab.assert_plotted_values("learning-curve", "Estimate", learn(MEALS, alpha, 5))


def assert_dopamine_chart(tab):
    errors = finish(experiments.run_experiment(experiments.Experiment())).errors
    tab.assert_plotted_values("td-trial", "Error δ", errors[-1])


def check_lesson_controls(tab):
    """Add ten visits, raise alpha by one step, and check the learning curve."""
    tab.click("[name=visit][value='10']")
    tab.press_keys("#slider-alpha", Keys.ARROW_RIGHT)
    assert_lesson_chart(tab, 0.21)


def check_pages(tab, url):
    """Check the lesson across a reload, and then the lab, phenomena and dopamine pages."""
    tab.open_url(url)
    check_lesson_controls(tab)
    tab.browser.refresh()
    tab.wait_until_idle()
    assert_lesson_chart(tab, 0.21)
    tab.click("nav [data-page=lab]")
    tab.find_element("[name=example] [value=contingency]").click()
    tab.wait_until_idle()
    tab.assert_plotted_values("strengths", "Informative: A", CONTINGENCY_STRENGTHS)
    tab.click("nav [data-page=phenomena]")
    tab.click("[name=guess][value=predicts]")
    assert "You guessed right" in tab.find_element("#guess-result").text
    tab.click("nav [data-page=dopamine]")
    assert_dopamine_chart(tab)


def check_history(tab, _):
    """Check that Back and Forward restore the pages that `check_pages` opened."""
    for _ in range(3):  # The guess on the phenomena page adds a history entry.
        tab.browser.back()
        tab.wait_until_idle()
    tab.assert_plotted_values("strengths", "Informative: A", CONTINGENCY_STRENGTHS)
    tab.browser.back()
    tab.wait_until_idle()
    assert_lesson_chart(tab, 0.21)
    tab.browser.forward()
    tab.wait_until_idle()
    tab.assert_plotted_values("strengths", "Informative: A", CONTINGENCY_STRENGTHS)


def check_key_repeat(tab, _):
    """Check that the URL has the last value after more key presses than any rate limit allows."""
    tab.click("nav [data-page=lesson]")
    tab.press_keys("#slider-alpha", *[Keys.ARROW_RIGHT, Keys.ARROW_LEFT] * 120, Keys.ARROW_RIGHT)
    assert "alpha=0.22" in tab.browser.current_url
    tab.press_keys("#slider-alpha", Keys.ARROW_LEFT)


def check_downloads(tab, _):
    """Check the lesson's CSV, PNG and SVG exports."""
    csv_text = tab.download_file("[name=csv]", ".csv").decode("utf-8-sig")
    errors = [float(row["prediction_error"]) for row in csv.DictReader(csv_text.splitlines())]
    assert len(errors) == 10 and abs(errors[0] - (MEALS[0] - 5)) < 1e-9
    image_button = "figure:has(#learning-curve) [data-action=image]"
    assert tab.download_file(f"{image_button}[value=png]", ".png").startswith(b"\x89PNG")
    assert b"Estimate" in tab.download_file(f"{image_button}[value=svg]", ".svg")


def check_clipboard(tab, _):
    """Check that a copied URL restores the state when it is pasted."""
    tab.click("main [data-action=copy-link]")
    tab.wait_until(
        lambda: "copied" in tab.find_element("#notice-text").text, "the link was not copied"
    )
    tab.press_keys("#slider-alpha", Keys.ARROW_RIGHT)
    tab.click("[data-action=share]")
    tab.press_keys("#pasted-link", Keys.CONTROL, "v")
    tab.click("#paste-form button")
    assert_lesson_chart(tab, 0.21)


def check_embed(tab, url, sandbox):
    """Check the lesson, and a page that needs NumPy, in a cross-origin iframe.

    Return a status message if the browser is expected to block the app, and otherwise None.
    """
    # WebKit's 'self' matches nothing in a frame with no origin, so the page shows an error.
    is_blocked = (
        tab.browser.name != "firefox" and sandbox == STRICT_SANDBOX and OFFLINE_FILE not in url
    )
    with tempfile.TemporaryDirectory() as directory, serve_directory(Path(directory)) as parent_url:
        for page, check_page in (
            ("lesson", check_lesson_controls),
            ("dopamine", assert_dopamine_chart),
        ):
            frame_attributes = f'src="{url}#/{page}?view=embed" sandbox="{sandbox}"'
            Path(directory, f"{page}.html").write_text(
                f"<iframe {frame_attributes} width=900 height=700>"
            )
            tab.browser.get(f"{parent_url}{page}.html")
            tab.browser.switch_to.frame(0)
            if is_blocked:
                tab.wait_until(
                    lambda: "allow-same-origin" in tab.find_element("#status").text,
                    "no sandbox hint was shown",
                )
            else:
                tab.wait_until_idle()
                check_page(tab)
    return "explains that it cannot load" if is_blocked else None


def check_exercise(tab, _):
    """Check an exercise's score and its QR code."""
    tab.click("nav [data-page=lab]")
    tab.click(".lead [href='#/exercises']")
    tab.press_keys("#answer-1", "0,3")
    tab.press_keys("#answer-2", "-0.3", Keys.ENTER)
    assert tab.find_element("#score").text == "1 of 9 right, 1 to mend"
    tab.click(".header-actions [data-action=share]")
    tab.wait_until(
        lambda: tab.find_element("#share-code img").get_property("naturalWidth"), "no QR code"
    )
    tab.click("#share-dialog .close")


def check_choice(tab, _):
    """Check that the bandit game survives a reload, and that the agent matches the library."""
    tab.click("nav [data-page=choice]")
    tab.click("#eat-0")
    tab.press_keys("#eat-0", Keys.ARROW_RIGHT)
    tab.browser.refresh()
    tab.wait_until_idle()
    assert "at the Lantern, on visit 2" in tab.find_element("#game-feedback").get_attribute(
        "textContent"
    )
    tab.click("#game-alternatives [value=agent]")
    tab.assert_plotted_values(
        "agent-values", "Anchor: value", get_agent_history(AgentSettings()).stimulus_values[:, 0]
    )


def check_fit(tab, _):
    """Check that the fit of an uploaded file matches the library."""
    dataset = simulate_choice_dataset(1, [0.2, 0.4, 0.6], [5] * 3)
    tab.click("nav [data-page=fit]")
    tab.browser.execute_script(
        """const [files, picker] = [new DataTransfer(), document.getElementById("file")];
        files.items.add(new File([arguments[0]], "simulated.csv"));
        picker.files = files.files;
        picker.dispatchEvent(new Event("change", { bubbles: true }));""",
        to_csv_text(dataset),
    )
    tab.wait_until(
        lambda: "3 people" in tab.find_element("#fit-sample-size").text, "the file was not read"
    )
    tab.wait_until_idle()
    table_text = tab.find_element("#fit-participant-table").get_attribute("textContent")
    assert all(
        f"{row['nll']:.2f}" in table_text for row in rwcore.fit(to_table_rows(dataset)).rows()
    )
    tab.click("#undo")  # Avoids a beforeunload prompt in the next check.


def iter_checks(site):
    """Yield (title, check, url). Within a build, each check starts where the previous one ended."""
    lesson_checks = (check_pages, check_history, check_key_repeat, check_downloads, check_clipboard)
    for build in ("hosted", "offline"):
        for check in (*lesson_checks, check_exercise, check_choice, check_fit):
            yield f"{build} {check.__name__.removeprefix('check_')}", check, getattr(site, build)
    for sandbox in (f"{STRICT_SANDBOX} allow-same-origin allow-downloads", STRICT_SANDBOX):
        for file_name in ("index.html", OFFLINE_FILE):
            yield (
                f"embed {file_name} ({sandbox})",
                partial(check_embed, sandbox=sandbox),
                site.hosted + file_name,
            )


def main(browser_names):
    """Run every check in the named browsers (default: all), and return the exit status."""
    has_failed = False
    with build_and_serve_site() as site, tempfile.TemporaryDirectory() as directory:
        for name in browser_names or BROWSER_LAUNCHERS:
            with BROWSER_LAUNCHERS[name](Path(directory)) as browser:
                browser.set_window_size(1280, 900)
                for title, check, url in iter_checks(site):
                    print(name, browser.capabilities["browserVersion"], title, end=": ", flush=True)
                    try:
                        print(check(SeleniumTab(browser, Path(directory)), url) or "passed")
                    except Exception:
                        has_failed = True
                        print("FAILED", traceback.format_exc(), sep="\n")
    return int(has_failed)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
