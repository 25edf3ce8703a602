"""Tests of the fit page with workbooks, wide sheets and JSON."""

import json

import pytest

from tests.data.simulated_tables import format_csv
from tests.data.workbooks import build_workbook
from tests.ui.driver import AppDriver
from tests.ui.fit.helpers import click_button, download_estimates
from tests.ui.upload_helpers import write_uploads

TRIALS = {
    "u": list(zip("AABAABBB", (1, 0, 0, 1, 0, 1, 1, 1), strict=True)),
    "v": list(zip("BBAAABAA", (1, 0, 1, 1, 0, 0, 1, 1), strict=True)),
}


def open_file(directory, name, content):
    write_uploads(directory, upload=content)
    (directory / "names.json").write_text(json.dumps([name]))
    return AppDriver("fit", "data=own&v=2").send_event("files", directory)


def fit_long_table(upload_files, trial_count):
    rows = [(name, *trial) for name, trials in TRIALS.items() for trial in trials[:trial_count]]
    return download_estimates(upload_files(long=format_csv("id,choice,reward", rows)))


def test_workbook_with_merged_ids_fits_as_its_long_table(tmp_path, upload_files):
    rows = [(name, *trial) for name, trials in TRIALS.items() for trial in trials]
    content = build_workbook(("A2:A9", "A10:A17"), Data=[("id", "choice", "reward"), *rows])
    page = open_file(tmp_path / "upload", "study.xlsx", content)
    assert download_estimates(page) == fit_long_table(upload_files, 8)


@pytest.mark.parametrize("trial_count", [6, 8])
def test_wide_sheet_fits_as_its_long_table(tmp_path, upload_files, trial_count):
    numbers = range(1, trial_count + 1)
    headings = ["id", *(f"{stem}_{number}" for number in numbers for stem in ("choice", "reward"))]
    rows = [
        (name, *(cell for trial in trials[:trial_count] for cell in trial))
        for name, trials in TRIALS.items()
    ]
    page = open_file(tmp_path / "upload", "study.xlsx", build_workbook(Data=[headings, *rows]))
    if trial_count < 8:
        click_button(page, "fit-import-error", "A numbered column for each trial")
    assert download_estimates(page) == fit_long_table(upload_files, trial_count)


def test_deeply_nested_json_is_rejected(tmp_path):
    page = open_file(tmp_path / "upload", "study.json", '[{"a":' * 100_000)
    assert "levels of nesting" in page.notice + page.html.get("fit-import-error", "")
