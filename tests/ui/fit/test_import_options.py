"""Tests of the fit page's summary, option controls, questions and per-study corrections."""

import html
import re
from dataclasses import fields
from importlib import resources
from urllib.parse import parse_qs, unquote_plus

import pytest
from markupsafe import escape

from rwcore.data import Answer, DataError, Question, Roles
from rwcore.data.options.declaration import OptionType
from rwcore.data.options.roles import (
    CHOICE_OPTIONS,
    COMMON_OPTIONS,
    IMPORT_OPTIONS,
    RESPONSE_OPTIONS,
)
from rwcore.data.readers.file_names import DATA_FILE_EXTENSIONS
from rwlab.ui.framework.url_state import QueryReader, format_query
from rwlab.ui.pages.fit import fit_cache
from rwlab.ui.pages.fit.option_codecs import parse_overrides, serialize_overrides
from rwlab.ui.pages.fit.state import FitPageState
from tests.ui.fit.helpers import click_button, download_estimates, is_hidden

BLOCKS_CSV = "subject,block,choice,reward,note\n" + "".join(
    f"p,{1 + index // 4},{choice},{reward},x\n"
    for index, (choice, reward) in enumerate(zip("ABAABB ABABA", "101101011010", strict=True))
)
OTHER_STUDY_CSV = BLOCKS_CSV.replace("note", "comment")
RATINGS_CSV = "cue,outcome,rating\n" + "".join(
    f"{'AB'[index % 2]},{1 - index % 2},{rating}\n"
    for index, rating in enumerate([50, 48, 61, "whatever", 70, 33, 78, 21, 85, 12])
)


@pytest.fixture
def explicit_roles_log(monkeypatch):
    """Return a list to which the page appends the explicit `Roles`, in place of an import."""
    log = []

    def record_roles(tables, roles):
        log.append(roles)
        raise DataError("The import is skipped.")

    monkeypatch.setattr(fit_cache, "read_checked_trials", record_roles)
    return log


def select_choice(page, element_id, label):
    """Select `label` in the first `<select>` inside the element `element_id`."""
    markup = page.html[element_id]
    value = re.search(rf'<option value="([^"]*)"[^>]*>{re.escape(escape(label))}<', markup)[1]
    return page.send_event(re.search(r'<select name="([^"]*)"', markup)[1], html.unescape(value))


def has_restarts(page):
    return "never restarts" not in page.html["fit-summary-entries"]


def test_summary_and_strip_show_restarts_and_unscored_trials(upload_files):
    page = upload_files(a=BLOCKS_CSV)
    assert page.html["fit-sample-size"].startswith("1 person, with 12 trials. Of 12 rows, 11 were")
    assert "learning restarts at trials 5 and 9" in page.html["fit-summary-entries"]
    strip = page.html["fit-trial-strip"]
    assert "A, 6 trials; B, 5 trials;" in strip and "not scored, 1 trial" in strip
    assert re.search(r'restart-lines" d="M4 0V\d+M8 0V\d+"', strip)
    # Lane A starts with a reward on trial 1, and lane B with none on trial 2.
    assert "M0.5 9v-8.0" in strip and "M1.5 19v-2.5" in strip


def test_chance_level_warning_is_shown_only_for_a_poor_fit(upload_files):
    page = upload_files(a="choice,reward\n" + "A,1\nB,1\nB,0\nA,0\nA,0\nB,0\nB,1\nA,1\n" * 3)
    assert "may have been read wrongly" in page.html["fit-chance-warning"]
    upload_files(page, a="choice,reward\nB,0\n" + "A,1\n" * 15 + "A,0\n" * 2 + "B,1\n" * 15)
    assert page.html["fit-chance-warning"] == ""


def test_each_option_has_a_working_control_and_survives_or_is_named_in_url(
    upload_files, explicit_roles_log
):
    page = upload_files(a=BLOCKS_CSV).send_event("toggle:options", "true")
    for name, option in IMPORT_OPTIONS.items():
        field_id = f"option-field-{name}"
        if name == "where":
            page.send_event("filter", "note")
            expected = (("note", "x"),)
        elif option.type is OptionType.PARAMETER_COLUMNS:
            page.send_event(f"option-text:{name}", "rate=note", kind="text")
            expected = ("rate=note",)
        elif option.holds_cell_values:
            control_name = re.search(r'<input [^>]*name="([^"]*)"', page.html[field_id])[1]
            text, expected = {
                OptionType.VALUE: ("secret, 1", "secret, 1"),
                OptionType.VALUES: ('secret, "a,b"', ("secret", "a,b")),
                OptionType.CELL_FILTERS: ("note=secret", (("note", "secret"),)),
            }[option.type]
            assert page.send_event(control_name, text, kind="text").values[control_name] == text
        elif option.keywords:
            expected, label = list(option.keywords.items())[-1]
            select_choice(page, field_id, label)
        else:
            select_choice(page, field_id, "note")
            expected = "note" if option.is_scalar else ("note",)
        expected_roles = Roles(**{name: expected})
        assert explicit_roles_log[-1] == expected_roles, name
        assert "secret" not in unquote_plus(page.url_query)
        reopened_overrides = parse_overrides(QueryReader(page.url_query))
        assert (
            format_query({"data": "own"} | serialize_overrides(reopened_overrides))
            == page.url_query
        )
        if not option.holds_cell_values:
            assert reopened_overrides.roles == expected_roles, name
        elif name != "where":
            assert reopened_overrides.pending_options == (name,)
        assert click_button(page, "fit-overrides", "×").url_query == "data=own&v=2", name


def test_option_names_are_declared_and_distinct_from_other_url_keys():
    assert set(IMPORT_OPTIONS) >= COMMON_OPTIONS | CHOICE_OPTIONS | RESPONSE_OPTIONS
    other_keys = {field.name for field in fields(FitPageState)} | {"filters", "omitted"}
    assert (other_keys | {"v", "view", "theme"}).isdisjoint(IMPORT_OPTIONS)


def test_editor_shows_options_of_the_task_type_and_rare_ones_on_request(upload_files):
    page = upload_files(a=BLOCKS_CSV).send_event("toggle:options", "true")

    def get_visibility(name):
        attributes = page.attributes[f"option-field-{name}"]
        return "hidden" if attributes["hidden"] else "rare" * attributes["data-advanced"] or "shown"

    names = ("choice", "forgone", "response", "cues", "decimal")
    assert list(map(get_visibility, names)) == ["shown", "rare", "rare", "hidden", "rare"]
    select_choice(page, "option-field-decimal", "Is a comma")
    select_choice(page, "option-field-response", "block")
    assert list(map(get_visibility, names)) == ["rare", "hidden", "shown", "shown", "shown"]


def test_missed_code_is_typed_and_link_says_what_it_lacks(upload_files):
    page = upload_files(a=RATINGS_CSV).send_event("toggle:options", "true")
    assert is_hidden(page, "workbench") and page.html["link-note"] == ""
    expected_rows = download_estimates(page.send_event("option-text:missed", "whatever"))
    assert expected_rows[0]["trials"] == "9"
    assert "pass these on" in page.html["link-note"] and "“whatever”" in page.html["link-note"]
    assert parse_qs(page.url_query) == {"data": ["own"], "omitted": ["missed"], "v": ["2"]}

    recipient = upload_files(page.reopen_page(), a=RATINGS_CSV)
    label = IMPORT_OPTIONS["missed"].label
    assert f"needs values for “{label}”" in recipient.html["fit-import-error"]
    assert (
        download_estimates(recipient.type_text("option-text:missed", "whatever")) == expected_rows
    )


def test_recipient_can_discard_omitted_values(upload_files):
    sender = upload_files(a=BLOCKS_CSV).send_event("filter", "block")
    sender.send_event("filter-value:0:0", "false").send_event("option-text:missed", "none")
    assert "Rows by “block”: “2” and “3”" in sender.html["link-note"]
    recipient = upload_files(sender.reopen_page(), a=BLOCKS_CSV)
    click_button(recipient, "fit-import-error", "Fit without them")
    assert download_estimates(recipient)[0]["trials"] == "11"


def test_answers_are_ranked_set_several_options_and_can_be_undone(upload_files, monkeypatch):
    answers = [
        Answer({"block": (), "where": (("block", "1"), ("block", "2"))}, "First", ("<1>", "2")),
        *(Answer({"block": ("block",), "missed": (f"m{n}",)}, f"Other {n}") for n in range(7)),
    ]
    read_checked_trials = fit_cache.read_checked_trials

    def ask_about_blocks(tables, roles):
        if roles.block is None:
            raise Question("Which?", "block", answers)
        return read_checked_trials(tables, roles)

    monkeypatch.setattr(fit_cache, "read_checked_trials", ask_about_blocks)
    page = upload_files(a=BLOCKS_CSV)
    markup = page.html["fit-import-error"]
    assert re.findall(r"First|Other \d", markup) == [answer.label for answer in answers]
    assert "<small>&lt;1&gt;, 2</small>" in markup
    assert download_estimates(click_button(page, "fit-import-error", "First"))[0]["trials"] == "7"
    assert re.findall(r"<li>([^<]*)", page.html["fit-overrides"]) == [
        "Block: none",
        "Rows by “block”: “1” and “2”",
    ]
    assert not is_hidden(page.send_event("undo"), "fit-import-error")
    select_choice(page, "fit-import-error", "Other 6")
    assert "“m6”" in page.html["fit-overrides"] and has_restarts(page)


@pytest.mark.parametrize("wrong_file", [b"\0\1\2", "choice,outcome\nA,1\nB,\nA,0\nB,1\n"])
def test_corrections_survive_a_wrong_file(upload_files, wrong_file):
    page = upload_files(a=BLOCKS_CSV).send_event("option:block:0", "[]")
    expected = download_estimates(page), page.url_query
    upload_files(page, b=wrong_file)
    if isinstance(wrong_file, str):
        click_button(page, "fit-import-error", "No feedback")
        assert "block" not in page.url_query
    upload_files(page, a=BLOCKS_CSV)
    assert (download_estimates(page), page.url_query) == expected and not has_restarts(page)


@pytest.mark.parametrize("is_from_link", [False, True])
def test_corrections_apply_to_another_study_only_on_request(upload_files, is_from_link):
    page = upload_files(a=BLOCKS_CSV).send_event("option:block:0", "[]")
    if is_from_link:
        page = upload_files(page.reopen_page(), a=BLOCKS_CSV)
    assert not has_restarts(page)
    upload_files(page, b=OTHER_STUDY_CSV)
    assert has_restarts(page) and "block" not in page.url_query
    assert "set aside (Block: none)" in page.html["fit-overrides"]
    assert not has_restarts(click_button(page, "fit-overrides", "Apply them here"))


def test_corrections_follow_a_study_that_gains_a_file(upload_files):
    page = upload_files(a=BLOCKS_CSV).send_event("option:block:0", "[]")
    page.send_event("option:choice:0", '["choice"]')
    upload_files(page, a=BLOCKS_CSV, b=OTHER_STUDY_CSV.replace("p,", "q,"))
    assert "2 people" in page.html["fit-sample-size"] and not has_restarts(page)


def test_link_corrections_outlast_a_file_without_their_columns(upload_files):
    page = upload_files(a=BLOCKS_CSV).send_event("option:condition:0", '["note"]').reopen_page()
    upload_files(page, b=OTHER_STUDY_CSV)
    assert "no such column: “note”" in page.html["fit-overrides"]
    assert "in 1 condition" in upload_files(page, a=BLOCKS_CSV).html["fit-sample-size"]


def test_directory_is_filtered_and_its_generated_columns_can_be_assigned(upload_files):
    text = BLOCKS_CSV.replace("subject,", "").replace("p,", "")
    paths = ("study/x/first", "study/x/second", "study/y/first", "study/y/second")
    files = {path: text + "3,B,1,x\n" * index for index, path in enumerate(paths)}
    page = upload_files(**files, **{"study/README": "Not data."})
    assert "4 files" in page.html["fit-source"] and "study/x/first.csv" in page.html["fit-source"]
    click_button(page, "fit-import-error", "Each holds a session")
    select_choice(page.send_event("toggle:options", "true"), "option-field-condition", "session")
    assert "2 people in 2 conditions" in page.html["fit-sample-size"]
    recipient = upload_files(page.reopen_page(), **files)
    assert download_estimates(recipient) == download_estimates(page)
    assert "no data file" in upload_files(page, **{"study/README": "Not data."}).field_error


def test_script_reads_the_extensions_that_a_directory_gives():
    script = resources.files("rwlab.web").joinpath("scripts/directories.js").read_text()
    extensions = re.search(r"DATA_FILE_PATTERN = /\\\.\((.*)\)", script)[1].split("|")
    assert {f".{extension}" for extension in extensions} == set(DATA_FILE_EXTENSIONS)
