"""Tests of the fit page, driven without a browser."""

import csv
import html
import io
import json
import re
from urllib.parse import unquote_plus

import openpyxl
import plotly.graph_objects as go
import pytest
from pytest import approx

import rwcore
from rwlab.ui.pages.fit import fit_cache, result_tables
from tests.fitting import reference_likelihoods
from tests.fitting.synthetic_data import (
    simulate_choice_dataset,
    simulate_rating_dataset,
    to_csv_text,
    to_table_rows,
)
from tests.ui.driver import AppDriver
from tests.ui.fit.helpers import click_button, download_estimates, is_hidden
from tests.ui.upload_helpers import write_uploads

DATASET = simulate_choice_dataset(1, [0.1, 0.15, 0.2, 0.6, 0.7, 0.8], [5] * 6, trials=40)
CSV_TEXT = to_csv_text(DATASET, site=["north", "north", "south", "south", "south", "south"])


@pytest.mark.parametrize("example", ["choices", "ratings"])
def test_example_is_labeled_simulated_and_matches_library_fit(example, tmp_path):
    page = AppDriver("fit", f"data={example}&v=2")
    assert "Simulated data." in page.html["fit-source"]
    assert "simulated people" in page.html["fit-estimates-title"]
    (tmp_path / "a.csv").write_text(page.send_event("example-csv").downloaded_text)
    assert page.send_event("csv").downloaded_text == rwcore.fit(tmp_path / "a.csv").to_csv()
    assert page.send_event("copy-methods").copied_text.startswith("The data were simulated.")
    page.send_event("model:two-rates", "true").send_event("recover")
    assert {
        "fit-estimates",
        "fit-likelihood-surface",
        "fit-simulated",
        "fit-confusion-chart",
    } < set(page.charts)
    for figure in page.charts.values():
        go.Figure(figure)


def test_table_and_chart_match_scipy_estimate(upload_files):
    page = upload_files(a=CSV_TEXT).send_event("pick", 4)
    nll, expected_parameters = reference_likelihoods.minimize_with_scipy(
        lambda parameters: reference_likelihoods.compute_choice_nll(
            reference_likelihoods.extract_blocks(DATASET, 3), parameters
        ),
        ["rate", "inverse_temperature"],
        3,
    )
    row = re.search(r'aria-current="true">(.*?)</tr>', page.html["fit-participant-table"])[1]
    assert (
        row.startswith(f"<td>p3</td><td>{expected_parameters['rate']:.2f} (")
        and f"<td>{nll:.2f}</td>" in row
    )
    assert page.get_trace("fit-likelihood-surface", "Estimate")["x"] == approx(
        [expected_parameters["rate"]], abs=1e-3
    )
    assert "imulated" not in page.html["fit-source"] + page.html["fit-estimates-title"]
    assert (
        "6 people, with 40 trials each. All 240 rows were scored." in page.html["fit-sample-size"]
    )


def test_workbook_fit_equals_csv_fit(upload_files):
    workbook, buffer = openpyxl.Workbook(), io.BytesIO()
    for row in to_table_rows(DATASET):
        workbook.active.append(row)
    workbook.save(buffer)
    assert download_estimates(upload_files(a=buffer.getvalue())) == download_estimates(
        upload_files(a=to_csv_text(DATASET))
    )


def test_url_holds_settings_but_no_file_content(upload_files):
    page = upload_files(secret=CSV_TEXT.replace("choice", "picked it"))
    page.send_event("option:choice:0", '["picked it"]').send_event("filter", "site").send_event(
        "filter-value:0:0", "false"
    )
    page.send_event("model:bias", "true").type_text("bounds:rate", "0:0.5").type_text(
        "priors:bias", "beta(2,2)"
    )
    expected_rows = download_estimates(page)
    assert [row["participant"] for row in expected_rows] == ["p2", "p3", "p4", "p5"] * 2
    assert not re.search("secret|north|south|p2", unquote_plus(page.url_query))

    reopened_page = page.reopen_page()
    assert reopened_page.notice == "" and "No file is open" in reopened_page.html["fit-source"]
    assert is_hidden(reopened_page, "workbench")
    upload_files(reopened_page, secret=CSV_TEXT.replace("choice", "picked it"))
    assert "needs values for the filter by “site”" in reopened_page.html["fit-import-error"]
    assert reopened_page.attributes["fit-option-editor"]["open"]
    assert download_estimates(reopened_page.send_event("filter-value:0:1", "true")) == expected_rows


def test_uploads_survive_navigation(upload_files):
    page = upload_files(a=CSV_TEXT)
    url_query, original_rows = page.url_query, download_estimates(page)
    assert (
        download_estimates(page.send_event("route:lesson").send_event("route:fit", url_query))
        == original_rows
    )
    page.send_event("link:fit", "data=own&models=bias&v=2", id="another")
    assert [row["model"] for row in download_estimates(page)] == ["bias"] * 6


def test_uploads_and_fits_are_not_shared_between_apps(upload_files, monkeypatch):
    upload_files(a=CSV_TEXT)
    assert "No file is open" in AppDriver("fit", "data=own&v=2").html["fit-source"]
    calls, fit_model = [], fit_cache.fit_model
    monkeypatch.setattr(
        fit_cache, "fit_model", lambda *args: calls.append(args) or fit_model(*args)
    )
    AppDriver("fit").send_event("rerun").reopen_page()
    assert len(calls) == 2


def test_unreadable_file_is_reported_without_losing_state(upload_files):
    page = upload_files(a=CSV_TEXT)
    original_rows = download_estimates(page)
    upload_files(page, good=CSV_TEXT, bad=b"\0\1\2")
    assert "bad.csv" in page.html["fit-import-error"] and is_hidden(page, "workbench")
    assert "There is no fit yet" in page.send_event("csv").notice
    assert download_estimates(page.send_event("undo")) == original_rows
    assert (
        download_estimates(
            click_button(page.send_event("redo"), "fit-import-error", "Leave out bad.csv")
        )
        == original_rows
    )
    assert "Open them again" in page.send_event("files", "/nowhere").field_error


def test_import_question_answer_is_editable(upload_files):
    page = upload_files(a="choice,outcome\nA,1\nB,\nA,0\nB,1\n").send_event(
        "toggle:options", "true"
    )
    assert "a.csv, row 3" in page.html["fit-import-error"]
    name, value = re.search(
        r'name="([^"]*)" value="([^"]*zero[^"]*)"', page.html["fit-import-error"]
    ).groups()
    assert download_estimates(page.send_event(name, html.unescape(value)))[0]["trials"] == "4"
    assert "A blank outcome: is 0" in page.html["fit-overrides"]
    assert (
        download_estimates(page.send_event("option:blank_outcome:0", '["skip"]'))[0]["trials"]
        == "3"
    )


def test_inapplicable_settings_are_ignored_for_other_data_type(upload_files):
    page = (
        upload_files(a=CSV_TEXT)
        .send_event("option:choice:0", '["choice"]')
        .send_event("model:bias", "true")
    )
    page.send_event("filter", "site").type_text("fixed:inverse_temperature", "3")
    (row,) = download_estimates(
        upload_files(page, b=to_csv_text(simulate_rating_dataset(1, [0.3])))
    )
    assert float(row["rate"]) == approx(0.3, abs=0.06) and "slope" in row


def test_constraint_change_refits_only_affected_models(upload_files, monkeypatch):
    page, refitted_ids, fit_model = (
        upload_files(a=CSV_TEXT).send_event("model:bias", "true"),
        [],
        fit_cache.fit_model,
    )
    monkeypatch.setattr(
        fit_cache, "fit_model", lambda *args: refitted_ids.append(args[1].id) or fit_model(*args)
    )
    page.send_event("fixed:bias", "0.5").send_event("person", 2).send_event(
        "shown", "bias"
    ).send_event("toggle:methods", "true")
    assert refitted_ids == ["bias"]


def test_fit_error_is_shown_beside_controls(upload_files):
    page = upload_files(a=to_csv_text(simulate_choice_dataset(1, [0.3], [3]))).send_event(
        "method", "hierarchical"
    )
    assert "at least 5 people" in page.html["fit-error"] and is_hidden(page, "fit-overview")
    assert page.send_event("undo").html["fit-error"] == "" and not is_hidden(page, "fit-overview")
    assert "needs a model" in page.send_event("model:rescorla-wagner", "false").field_error
    page.send_event("fixed:rate", "0.2").send_event("fixed:inverse_temperature", "2")
    assert is_hidden(page, "fit-estimates-section") and download_estimates(page)[0]["rate"] == "0.2"


def test_file_content_is_escaped(upload_files):
    text = (
        CSV_TEXT.replace("p0", "<img src=x>").replace(",A,", ",=<b>A,").replace("site", "<i>site")
    )
    page = upload_files(**{"<u>": text})
    page.send_event("toggle:options", "true").send_event("toggle:methods", "true").send_event(
        "filter", "<i>site"
    )
    assert not re.search("<img|<b>A|<i>|<u>", "".join(page.html.values()) + json.dumps(page.charts))
    assert {
        row["choice"]
        for row in csv.DictReader(io.StringIO(page.send_event("trials-csv").downloaded_text))
    } == {
        "'=<b>A",
        "B",
    }


def test_conditions_are_compared_by_default(upload_files):
    conditions = ["calm"] * 3 + ["stormy"] * 3
    page = upload_files(a=to_csv_text(DATASET, condition=conditions))
    expected_text = rwcore.fit(to_table_rows(DATASET, condition=conditions)).describe_effects()[0]
    assert "“condition stormy” against" in expected_text
    assert expected_text in html.unescape(page.html["fit-effects"])
    page.send_event("method", "hierarchical")
    assert expected_text in html.unescape(page.html["fit-effects"])


@pytest.mark.parametrize(
    "query", ["choice=[1]", "choice={", "models=magic", "bounds=rate=2:3", "filters=7"]
)
def test_malformed_url_shows_notice(query):
    assert "could not be read in full" in AppDriver("fit", f"data=own&{query}&v=2").notice


def test_rejected_constraint_keeps_text_and_previous_value(upload_files):
    page = (
        upload_files(a=CSV_TEXT)
        .send_event("toggle:parameters", "true")
        .send_event("fixed:rate", "0.4")
    )
    original_rows = download_estimates(page)
    page.type_text("fixed:rate", "15").type_text(
        "priors:rate", "beta(2"
    )  # The prefix "1" of "15" is valid, and must be discarded.
    assert [rejection["text"] for rejection in page.rejections.values()] == ["15", "beta(2"]
    assert "between 0 and 1" in page.rejections["fixed:rate"]["message"]
    assert download_estimates(page) == original_rows
    page.send_event("fixed:rate", "").send_event("priors:rate", "beta(2,2)")
    assert page.rejections == {} and "priors" in page.url_query


def test_stale_results_are_hidden_until_replaced(upload_files, tmp_path):
    page = upload_files(a=CSV_TEXT).send_event("toggle:methods", "true")
    event = {
        "name": "files",
        "value": str(write_uploads(tmp_path / "b", b=CSV_TEXT.replace("p0", "q"))),
    }
    messages = [json.loads(page.app.receive_events(json.dumps([event])))]
    while "resume" in messages[-1]:
        messages.append(json.loads(page.app.resume_tasks()))
    for name in (
        "fit-headline",
        "fit-participant-table",
        "fit-command",
        "fit-estimates",
        "fit-simulated",
    ):
        render_index = [name in message["html"] | message["charts"] for message in messages].index(
            True
        )
        stale_flags = [
            message["attributes"].get(name, {}).get("data-outdated") for message in messages
        ]
        assert stale_flags[0] is True and stale_flags.index(False) == render_index > 0


def test_viewing_example_preserves_upload_settings(upload_files):
    page = (
        upload_files(a=CSV_TEXT)
        .send_event("option:condition:0", '["site"]')
        .send_event("filter", "participant")
    )
    original_rows, url_query = (
        download_estimates(page.send_event("filter-value:0:0", "false")),
        page.url_query,
    )
    assert "24 people" in page.send_event("data", "choices").html["fit-sample-size"]
    page.send_event("clear-overrides").send_event("data", "own")
    assert (download_estimates(page), page.url_query) == (original_rows, url_query)


def test_import_answers_reset_for_files_with_other_headings(upload_files):
    page = upload_files(a="choice,outcome\nA,1\nB,\nA,0\n").send_event(
        "option:blank_outcome", '["zero"]'
    )
    page.send_event("option:participant:0", "[]")
    upload_files(page, b="subject,choice,outcome\nx,A,1\nx,B,\ny,A,0\ny,B,1\n")
    assert "What does a blank mean?" in page.html["fit-import-error"]
    assert len(download_estimates(click_button(page, "fit-import-error", "No feedback"))) == 2


def test_filter_prompts_for_new_values(upload_files):
    page = (
        upload_files(a=CSV_TEXT)
        .send_event("filter", "participant")
        .send_event("filter-value:0:0", "false")
    )
    upload_files(page, a=CSV_TEXT.replace("p5", "late"))
    assert "“late”" in page.html["fit-import-error"] and is_hidden(page, "workbench")
    kept_participants = [
        row["participant"]
        for row in download_estimates(click_button(page, "fit-import-error", "Keep their"))
    ]
    assert kept_participants == ["p1", "p2", "p3", "p4", "late"]


def test_filter_keeps_files_without_its_column(upload_files):
    page = upload_files(
        a=CSV_TEXT, b=to_csv_text(simulate_choice_dataset(2, [0.3], [4])).replace("p0", "q")
    )
    assert len(download_estimates(page.send_event("filter", "site"))) == 7


def test_participant_in_two_conditions_is_counted_once(upload_files):
    text = to_csv_text(DATASET, dose=["low", "high"] * 3)
    for old_id, repeated_id in ("p1", "p0"), ("p3", "p2"), ("p5", "p4"):
        text = text.replace(old_id, repeated_id)
    page = upload_files(a=text).send_event("option:condition:0", '["dose"]')
    assert (
        "of 3 people" in page.html["fit-comparison-details"]
        and "3 people" in page.html["fit-sample-size"]
    )


def test_participant_table_is_paginated(upload_files, monkeypatch):
    monkeypatch.setattr(result_tables, "MAX_ROWS", 4)
    page = upload_files(a=CSV_TEXT)
    assert re.findall(r">([^<]+)</option", page.html["person"]) == [
        "p0",
        "p1",
        "p2",
        "p3",
        "p4 to p5…",
    ]
    assert re.findall(
        r"<td>(p.)</td>", page.send_event("person", 5).html["fit-participant-table"]
    ) == [
        "p4",
        "p5",
    ]


def test_hierarchical_fit_rejects_a_typed_prior(upload_files):
    page = upload_files(a=CSV_TEXT).send_event("priors:rate", "beta(2,2)")
    page.send_event("method", "hierarchical")
    assert "State none for rate" in page.html["fit-error"] and is_hidden(page, "fit-overview")
    assert page.send_event("priors:rate", "").html["fit-error"] == ""
