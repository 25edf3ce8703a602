"""Browser tests of fitting models to uploaded files."""

import io

import openpyxl
import pytest
from playwright.sync_api import expect
from pytest import approx

import rwcore
from e2e.support import parse_csv
from tests.fitting.synthetic_data import (
    simulate_choice_dataset,
    simulate_rating_dataset,
    to_csv_text,
    to_table_rows,
)

CHOICE_DATASET = simulate_choice_dataset(1, [0.1, 0.2, 0.3, 0.5, 0.7], [5] * 5)
SERIALIZE_BROWSER_STORAGE = (
    "JSON.stringify([location.href, history.state, { ...sessionStorage }, { ...localStorage }])"
)


def upload_files(tab, **files):
    """Select `files`, a mapping of file name to bytes, without waiting for the app."""
    payloads = [
        {"name": name, "mimeType": "text/plain", "buffer": data} for name, data in files.items()
    ]
    tab.page.locator("input[type=file][multiple]").set_input_files(payloads)


def open_files(tab, **files):
    """Upload `files`, and wait until they are fitted."""
    upload_files(tab, **files)
    expect(tab.page.locator("#fit-source")).to_contain_text(min(files))
    return tab.wait_until_idle()


def parse_csv_column(content, name):
    return [float(row[name]) for row in parse_csv(content)]


def to_xlsx_bytes(dataset):
    workbook, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in to_table_rows(dataset):
        workbook.active.append(row)
    workbook.save(buffer)
    return buffer.getvalue()


def test_csv_and_xlsx_fits_match_native_results(new_tab):
    tab = new_tab("offline")
    open_files(tab.open_url("#/fit"), **{"a.csv": to_csv_text(CHOICE_DATASET).encode()})
    tab.select_option("How to fit", "hierarchical").click("Test the recovery")
    expect(tab.page.locator("#fit-recovery-summary")).to_contain_text("Learning rate is recovered")
    expected = rwcore.fit(to_table_rows(CHOICE_DATASET), hierarchical=True).to_pandas()
    for name in ("nll", "rate", "rate_high"):
        assert parse_csv_column(tab.download_file("Estimates (CSV)"), name) == approx(
            expected[name], abs=1e-3
        )

    ratings = simulate_rating_dataset(1, [0.2, 0.4])
    open_files(tab.select_option("How to fit", "each"), **{"b.xlsx": to_xlsx_bytes(ratings)})
    expected = rwcore.fit(to_table_rows(ratings)).trials.to_pandas()
    errors = parse_csv_column(tab.download_file("Every trial's"), "prediction_error")
    assert errors == approx(expected["prediction_error"], abs=1e-5)


@pytest.mark.one_build
def test_uploaded_data_is_never_persisted(tab):
    text = to_csv_text(CHOICE_DATASET).replace("p0", "secret-id").encode()
    release_request = tab.delay_request("**/numpy*")
    tab.page.goto(tab.base_url + "#/fit")
    upload_files(tab, **{"secret-name.csv": text})
    tab.page.wait_for_selector(".page[data-stale]")  # The files are waiting for Python.
    tab.page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    assert "secret" not in tab.page.evaluate(SERIALIZE_BROWSER_STORAGE)
    release_request()
    expect(tab.page.locator("#fit-participant-table")).to_contain_text("secret-id")
    tab.wait_until_idle().expand_details("Correct the columns").select_option(
        "Filter by a column", "participant"
    )
    tab.click_checkbox("p1").navigate_to("Lesson")

    dialog_types = []
    tab.page.on("dialog", lambda dialog: (dialog_types.append(dialog.type), dialog.dismiss()))
    tab.page.evaluate("location.reload()")
    tab.navigate_to("Fit")
    assert dialog_types == ["beforeunload"]
    assert "4 people" in tab.get_text("fit-sample-size") and "secret-id" in tab.get_text(
        "fit-participant-table"
    )
    open_files(
        tab.click("Clear my corrections"),
        **{"secret-book.xlsx": to_xlsx_bytes(simulate_rating_dataset(1, [0.2, 0.4]))},
    )
    assert "2 people" in tab.get_text("fit-sample-size")
    assert "secret" not in tab.page.evaluate(SERIALIZE_BROWSER_STORAGE)


@pytest.mark.one_build
def test_fit_of_dropped_files_can_be_cancelled(tab):
    texts = [
        to_csv_text(simulate_choice_dataset(seed, [0.3], [4], trials=5000)).replace(
            "p0", f"p{seed}"
        )
        for seed in range(6)
    ]
    files = (
        tab.open_url("#/fit?data=own&method=hierarchical&models=forgetting,kalman&v=2")
        .navigate_to("Lesson")
        .page.evaluate_handle(
            """texts => {
          const files = new DataTransfer();
          texts.forEach((text, index) => files.items.add(new File([text], `${index}.csv`)));
          return files;
        }""",
            texts,
        )
    )
    tab.page.dispatch_event("h1", "drop", {"dataTransfer": files})
    expect(tab.page.locator("#fit-sample-size")).to_contain_text("All 30,000 rows were scored")
    tab.page.get_by_role("button", name="Cancel").click()
    expect(tab.page.locator("#stale")).to_contain_text("Stopped")
    assert tab.page.locator(".page[data-stale]").count() == 1


@pytest.mark.one_build
def test_nested_directory_can_be_dropped_or_chosen(tab, tmp_path):
    for path in ("study/data/a.csv", "study/README.txt", "study/video.mp4", "other/b.csv"):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / path).write_text(to_csv_text(CHOICE_DATASET))
    devtools = tab.page.context.new_cdp_session(tab.open_url("#/fit").page)
    drag_data = {"items": [], "files": [str(tmp_path / "study")], "dragOperationsMask": 1}
    for event_type in ("dragEnter", "dragOver", "drop"):
        devtools.send(
            "Input.dispatchDragEvent", {"type": event_type, "x": 99, "y": 99, "data": drag_data}
        )
    expect(tab.page.locator("#fit-source")).to_have_text("1 file: study/data/a.csv")
    expect(tab.page.locator("#fit-sample-size")).to_contain_text("5 people")
    with tab.page.expect_file_chooser() as chooser:
        tab.click("open a folder")
    chooser.value.set_files(tmp_path / "other")
    expect(tab.page.locator("#fit-source")).to_have_text("1 file: other/b.csv")


IS_UNOBSCURED = """element => {
  const { left, right, top, bottom } = element.getBoundingClientRect();
  return [top + 6, bottom - 6].every(y =>
    element.contains(document.elementFromPoint((left + right) / 2, y)));
}"""


def test_fit_controls_are_visible_with_results_on_phone(new_tab):
    tab = new_tab(width=360, height=640).open_url("#/fit")
    tab.expand_details("More models").expand_details("Parameters and priors").expand_details(
        "Correct the columns"
    )
    for control, result in [
        ("#filter", "#fit-sample-size"),
        ('[name="model:bias"]', "#fit-headline"),
        ("#method", "#fit-estimates"),
        ('[name="fixed:rate"]', "#fit-estimates"),
        ('[name="fixed:rate"]', "#fit-headline"),
        ('#fit-participant-table [data-pick="2"] td', "#fit-curve"),
    ]:
        locator = tab.page.locator(control).first
        locator.evaluate("element => scrollBy(0, element.getBoundingClientRect().top - 520)")
        assert locator.evaluate(IS_UNOBSCURED), control
        assert tab.page.locator(result).evaluate(IS_UNOBSCURED), (control, result)
    tab.page.locator("#fit-likelihood-surface").scroll_into_view_if_needed()
    assert tab.page.locator("#person").evaluate(IS_UNOBSCURED)
