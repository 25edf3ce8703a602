"""Tests of the CSV, workbook and in-memory readers. All data is synthetic."""

import io
import zipfile
from datetime import date

import numpy as np
import pandas as pd
import pytest

from rwcore.common.job import finish
from rwcore.data import DataError, is_workbook, limits, read_trials, table_from
from tests.data.support import (
    capture_question,
    expand_rows,
    get_chosen_labels,
    import_files,
    parse_table,
)
from tests.data.workbooks import build_workbook, replace_in_workbook

VALID_CSV = "subject,choice,outcome\n07,A,0.5\n07,B,-1\n"
HEADINGS = ["subject", "choice", "outcome"]


@pytest.mark.parametrize(
    "text",
    [
        VALID_CSV,
        "\ufeff" + VALID_CSV.replace("\n", "\r\n"),
        VALID_CSV.replace("\n", "\r"),
        VALID_CSV.replace(",", "\t"),
        VALID_CSV.replace(",", "   "),
        VALID_CSV.replace(",", " , "),
        VALID_CSV.replace(",", ";").replace(".", ","),
        "sep=;\n" + VALID_CSV.replace(",", ";"),
        "Study 1, pilot,\n,,\n" + VALID_CSV + ",,\n\n",
        VALID_CSV.replace("0.5", '"0,5"').replace("-1", "−1"),
        VALID_CSV.replace("07", '="07"'),
        VALID_CSV + "Total,,-0.5\n",
        ',subject,note,choice,outcome,\n0,07,"two\nlines",A,0.5,\n1,07,,B,-1\n',
        '"subject" "choice" "outcome"\n"1" "07" "A" 0.5\n"2" "07" "B" -1\n',
        "subject,choice,outcome,note\n07,A,0.5,café\n07,B,-1,\n".encode("cp1252"),
        ("cards.edat3\r\n" + VALID_CSV.replace(",", "\t")).encode("utf-16"),
        'subject,note,choice,outcome\n07,"Press "f", or "j"",A,0.5\n07,"Go" now,B,-1\n',
        'subject,note,choice,outcome\n07,"A 5" card,\nor not",A,0.5\n07,,B,-1\n',
        '[{"subject":"07","choice":"A","outcome":0.5},{"subject":"07","choice":"B","outcome":-1}]',
        '{"subject":"07","choice":"A","outcome":0.5}\n{"outcome":-1,"subject":"07","choice":"B"}',
        '{"subject":"07","data":[{"choice":"A","outcome":0.5},{"choice":"B","outcome":-1}]}',
        build_workbook(
            Notes=[["Made up"]], Data=[["Title"], [], HEADINGS, ["07", "A", 0.5], ["07", "B", -1]]
        ),
    ],
    ids=range(22),
)
def test_file_format_variants_import_identical_trials(text):
    assert import_files(text).first_trials(5) == [
        "07, trial 1: chose A out of A and B, and got 0.5.",
        "07, trial 2: chose B out of A and B, and got -1.",
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", b" \n", "a.csv: This file is empty"),
        ("a.csv", "choice,outcome\n", "no rows"),
        ("a.csv", "1\n2\n", "No table"),
        ("a.txt", VALID_CSV.encode("utf-16-le"), "a.txt: This is not text"),
        ("a.txt", "*** Header Start ***\r\n".encode("utf-16"), "E-Prime log.*E-DataAid"),
        ("a.txt", "File: C:\n\nStart Date: 01/02/03\nSubject: 5\nMSN: x\n", "MED-PC.*MPC2XL"),
        ("a.dat", b"MATLAB 5.0 MAT-file\0", "MATLAB.*writetable"),
        ("a.csv", VALID_CSV.replace("0.5", "0,5"), "row 2: This row has more cells"),
        ("a.csv", VALID_CSV.replace("A", '"A'), "row 2: A cell opens with a quotation mark"),
        ("a.txt", "trial choice outcome\n1 A 1\n2 0\n", "row 3: A cell is missing"),
        ("a.xls", b"\xd0\xcf\x11\xe0", "old Excel"),
        ("a.mat", b"MATLAB", "MATLAB"),
        ("a.psydat", b"\x80", "PsychoPy"),
        ("a.json", '[{"rt": 1},\n{"rt"', "JSON is invalid at line 2"),
        ("a.xlsx", b"PK\x03\x04 cut short", "damaged"),
        (
            "a.xlsx",
            build_workbook(S=[HEADINGS, [1, "A", "=1+1"]]),
            "row 2.*formula has no saved result",
        ),
        ("a.xlsx", build_workbook(S=[HEADINGS, [1, "A", date(2024, 5, 1)]]), "row 2.*like a date"),
    ],
    ids=range(17),
)
def test_invalid_file_error_names_cause(name, content, message):
    with pytest.raises(DataError, match=message):
        import_files({name: content})


def test_raw_table_exposes_parsed_cells():
    table = parse_table('Title\n,choice,choice,outcome\n0,"A\nB",A,1\n\n1, C ,A,0\n')
    assert table.headings == ("column 1", "choice", "choice (2)", "outcome")
    assert (table.row_count, table.get_first_rows(1)) == (2, [("0", "A\nB", "A", "1")])
    assert (table.get_distinct_values("choice", 5), table.get_distinct_values("outcome", 1)) == (
        ["A\nB", "C"],
        ["1"],
    )


def test_source_locations_use_spreadsheet_row_numbers():
    text = 'Title\nchoice,outcome,note\nA,1,"x\ny"\n\n' + "B,0,\n" * 9_000
    assert [import_files(text).get_source_location(index)[1] for index in (0, 1, 9_000)] == [
        3,
        5,
        9_004,
    ]


@pytest.mark.parametrize("irregular_rows", ['"B",1\r\n', ",\r\nB,1\r\n", "\r\nB,1\r\n"])
def test_irregular_row_after_first_chunk_is_parsed(irregular_rows):
    import_result = import_files("choice,outcome\r\n" + "A,0\r\n" * 4_500 + irregular_rows + "C,2")
    assert get_chosen_labels(import_result) == ["A"] * 4_500 + ["B", "C"]
    assert import_result.get_source_location(4_501)[1] == 4_502 + irregular_rows.count("\n")


def test_duplicate_heading_raises_question():
    question = capture_question(expand_rows("choice,choice,outcome A,B,1 B,B,0"))
    assert [answer.options["choice"] for answer in question.answers] == ["choice", "choice (2)"]


def test_workbook_import_reads_every_trial_sheet():
    rows = [["choice", "outcome"], [1, 1], [2.0, 0]]
    content = build_workbook(ann=rows, bo=rows[::2], key=[["word", "meaning"], ["a", "b"]])
    import_result = import_files({"a.xlsx": content})
    assert is_workbook("a.csv", content) and not is_workbook("a.xlsx", VALID_CSV.encode())
    assert import_result.dataset.participants == ("ann", "bo")
    assert import_result.get_source_location(2) == ("a.xlsx, sheet “bo”", 2)
    assert "Not read as trials: “key”." in import_result.notes


def test_workbook_id_keeps_formatted_leading_zeros():
    assert import_files(build_workbook(S=[HEADINGS, [7, "A", 1]])).dataset.participants == ("07",)


def test_zip_bomb_is_rejected_before_decompression():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(limits.MAX_WORKBOOK_METADATA_BYTES + 1))
    with pytest.raises(DataError, match="Too large"):
        parse_table(buffer.getvalue(), "a.xlsx")


COLUMNS = {"subject": ["s", "s", "s"], "choice": [1.0, np.nan, 2], "outcome": [True, None, False]}


@pytest.mark.parametrize(
    "source",
    [
        COLUMNS,
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).convert_dtypes().set_index("subject"),
        pd.DataFrame(COLUMNS).to_dict("records"),
        [list(COLUMNS), *zip(*COLUMNS.values(), strict=True)],
    ],
)
def test_table_from_accepts_in_memory_formats(source):
    import_result = finish(read_trials([table_from(source)]))
    assert (import_result.dataset.participants, get_chosen_labels(import_result)) == (
        ("s",),
        ["1", None, "2"],
    )
    assert import_result.dataset.outcome[::2].tolist() == [1, 0]


@pytest.mark.parametrize("source", [3, "text", [], {"a": [1], "b": []}, [1, 2]])
def test_table_from_rejects_invalid_source(source):
    with pytest.raises(DataError):
        table_from(source)


@pytest.mark.parametrize("limit", ["BYTES", "ROWS", "COLUMNS", "PARTICIPANTS", "TRIALS", "LABELS"])
def test_exceeded_size_limit_raises_data_error(monkeypatch, limit):
    monkeypatch.setattr(limits, f"MAX_{limit}", 2)
    with pytest.raises(DataError, match="Too large"):
        import_files(VALID_CSV + "07,C,1\n08,A,1\n09,A,1\n")


def test_strict_ooxml_is_read():
    content = replace_in_workbook(
        build_workbook(S=[HEADINGS, ["07", "A", 0.5], ["07", "B", -1]]),
        *(
            (b"schemas.openxmlformats.org/%s/2006" % part, b"purl.oclc.org/ooxml/%s" % part)
            for part in (b"spreadsheetml", b"officeDocument")
        ),
    )
    assert import_files(content).dataset.outcome.tolist() == [0.5, -1]


def test_placeholder_formula_results_are_rejected():
    content = build_workbook(S=[HEADINGS, [1, "A", "=1+1"], [1, "B", "=1-1"]])
    zeros = replace_in_workbook(
        content, (b"<v />", b"<v>0</v>"), (b"<v/>", b"<v>0</v>"), (b"<v></v>", b"<v>0</v>")
    )
    with pytest.raises(DataError, match=r"row 2.*no saved result"):
        import_files(zeros)
    supplied = replace_in_workbook(zeros, (b"1+1</f><v>0", b"1+1</f><v>2"))
    assert import_files(supplied).dataset.outcome.tolist() == [2, 0]
    recalculated = replace_in_workbook(zeros, (b'fullCalcOnLoad="1"', b""))
    assert import_files(recalculated).dataset.outcome.tolist() == [0, 0]


@pytest.mark.parametrize(
    "build_content",
    [
        lambda: "," * 200_000,
        lambda: VALID_CSV + "," * 200_000,
        lambda: "[" * 100_000,
        lambda: '{"a":' * 100_000,
        lambda: '{"a":' * 40 + "1" + "}" * 40,
        lambda: replace_in_workbook(
            build_workbook(S=[HEADINGS]), (b"</row>", b"<c/>" * 700_000 + b"</row>")
        ),
        lambda: replace_in_workbook(
            build_workbook(S=[HEADINGS]), (b"</row>", b"</row>" + b"<row></row>" * 500_000)
        ),
    ],
)
def test_excessively_wide_or_deep_file_is_rejected(build_content):
    with pytest.raises(DataError, match="Too large"):
        parse_table(build_content())


def test_brackets_in_json_strings_are_not_nesting():
    text = '\\"' + "[" * 100 + "\\\\"
    assert parse_table(f'[{{"a": "{text}", "b": "{text}"}}]').row_count == 1


def test_json_survey_responses_become_columns():
    table = parse_table(
        r"""[{"trial_type": "a", "response": {"Q0": 3}, "rt": 1.50, "stimuli": ["A", "B"]},
        {"trial_type": "b", "response": null, "responses": "{\"x\": 1, \"y\": true}"}]"""
    )
    assert [dict(zip(table.headings, row, strict=True)) for row in table.get_first_rows(2)] == [
        {"trial_type": "a", "response": "3", "response.Q0": "3", "rt": "1.50", "stimuli": "A,B"}
        | {"responses.x": "", "responses.y": ""},
        {"trial_type": "b", "response": "null", "response.Q0": "", "rt": "", "stimuli": ""}
        | {"responses.x": "1", "responses.y": "true"},
    ]


@pytest.mark.parametrize(
    ("template", "participants"),
    [
        ("[%s]\n[%s]", ("p 1", "p 2")),
        ('{"ann": [%s], "bo": [%s]}', ("ann", "bo")),
        ('[{"subject": 1, "trials": [%s]}, {"subject": 2, "trials": [%s]}]', ("1", "2")),
    ],
)
def test_each_json_array_is_read_like_a_file(template, participants):
    trials = '{"choice": "A", "outcome": 1}, {"choice": "B", "outcome": %d}'
    dataset = import_files({"p.json": template % (trials % 0, trials % 1)}).dataset
    assert (dataset.participants, dataset.outcome.tolist()) == (participants, [1, 0, 1, 1])


@pytest.mark.parametrize(
    "text",
    [
        "1,1,0\n2,2,1\n3,1,1\n",
        "s1 left win\ns1 right loss\ns1 left loss\n",
        "s1;left;0,5\ns1;right;1,5\ns1;left;0,5\n",
        "1,,\n2,A,1\n3,B,1\n",
        "10:01:05,deck,reward,1\n10:01:09,deck,none,2\n10:01:14,arm,reward,3\n",
    ],
)
def test_file_without_headings_keeps_its_first_row(text):
    table = parse_table(text)
    assert (table.headings[:3], table.row_count) == (("column 1", "column 2", "column 3"), 3)


@pytest.mark.parametrize(
    "text", ["wahl,geld A,1 B,0", "wahl,geld A,ja B,nein", "wahl,1,2 5,0,1 6,1,1"]
)
def test_unknown_headings_are_not_data(text):
    assert parse_table(expand_rows(text)).headings[0] == "wahl"
