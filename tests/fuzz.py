"""Coverage-guided fuzzing of the design, URL and data parsers. Arguments go to libFuzzer.

A design must run and round-trip through saving, or fail with a source location. A URL must always
open. A data file must be read with every row accounted for, or be rejected.
"""

import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(
    include=[
        "rwcore.data",
        "rwcore.common.text_decoding",
        "rwcore.design",
        "rwcore.common.parameter",
        "rwlab.ui",
    ]
):
    from rwcore import DesignError, from_calmr, read_design
    from rwcore.design import decode_design_bytes, editing, limits
    from rwlab.build.page_registry import PAGES
    from rwlab.ui.framework.url_state import compress_text
    from rwlab.ui.pages import choice, dopamine, lab, lesson, phenomena  # noqa: F401
    from tests.data.reader_invariants import SAMPLE_FILES, check_reader_invariants
    from tests.data.workbooks import build_workbook, replace_in_workbook

from tests.support import FIXTURE_DIRECTORY, REFERENCE_DESIGNS, SAVED_LINKS
from tests.ui.driver import AppDriver

limits.MAX_TOTAL_UPDATES = 500_000  # Long runs are slow, and add no coverage.
DATA_PREFIX = "data:"
WORKSHEET_PREFIX = "sheet:"
"""Starts the XML of a worksheet's rows, which is inserted into an otherwise valid workbook."""
WORKBOOK = build_workbook(S=[["subject", "choice", "outcome"]], T=[["choice", "us"], ["A", 1]])
WORKSHEET_SEED = (
    '<row r="2"><c r="A2"><v>1</v></c><c r="B2"><v>2</v></c><c r="C2"><f>1</f><v>3</v></c></row>'
    '<row r="3"><c r="B3"><v>1</v></c><c r="C3"><v>0</v></c></row></sheetData>'
    '<mergeCells><mergeCell ref="A2:A3"/></mergeCells>'
)
FORMAT_SEEDS = [
    '[{"trial_type":"a","trial_index":0,"response":{"Q0":1},"cue":["A","X"],"us":true}]',
    '{"id":1,"a":[{"choice":"A","reward":1}],"b":[{"choice":null,"reward":0}]}',
    '{"choice":[1,2,1,2,1],"reward":[0,1,1,0,1]}\n{"choice":1,"reward":"{\\"a\\":1}"}',
    "ID,choice_1,choice_2,choice_3,us_1,us_2,us_3\nw,A,B,A,1,0,1\nv,B,B,,0,1,\n",
    "a_key1,a_key2,a_key3,a_us1,a_us2,b_key1,b_key2,b_us1,b_us2\nf,j,f,1,0,j,f,1,1\n",
    "ResponseId,cs,rating,us\nResponse ID,x,y,z\nR_1,A,5,1\nR_1,B,2,0\n",
    "subject,block,choice,reward\nu,1,A,1\n,,B,0\n,,A,0\n,2,A,1\n,,B,1\n,,B,0\n",
    'note,choice,reward\n"a "b", c",A,1\n"d" e,B,0\n',
    "1,A,1\n2,B,0\n3,A,0\n",
]
DICTIONARY_TOKENS = """rand repeat= wait= lambda= beta= betan= @k= kalman. Group Notes CS
@model= @alpha_ v_ @orders= /conf (US) [50%] ++
\\x09 &v=1 visits= pick= practice session option_1 option_2 side .thisN null win shock sep=;
\\xff\\xfe \\xef\\xbb\\xbf \\xe9 rating_1 trial_type ImportId"""


def check_design(data):
    """Assert that `data` round-trips as a design, or raises an error with a source location."""
    try:
        text = decode_design_bytes(data)
    except DesignError:
        return
    AppDriver("lab", f"design={compress_text(text)}&v=1")
    for convert in (str, from_calmr):
        try:
            converted = convert(text)
            design = read_design(converted)
        except DesignError as error:
            assert error.line >= 1 and error.column >= 1
        else:
            assert read_design(editing.make_defaults_explicit(converted)).inputs == design.inputs
            assert all(
                diagnostic.rewrite.text != converted
                for diagnostic in design.remarks
                if diagnostic.rewrite
            )


def check_input(data):
    """Dispatch `data` by its prefix to the URL parser, the data readers or the design parser."""
    page, _, query = data.decode(errors="replace").removeprefix("#/").partition("?")
    if page in PAGES:
        AppDriver(page, query)
    elif data.startswith(DATA_PREFIX.encode()):
        check_reader_invariants(data[len(DATA_PREFIX) :])
    elif data.startswith(WORKSHEET_PREFIX.encode()):
        rows = data[len(WORKSHEET_PREFIX) :]
        check_reader_invariants(replace_in_workbook(WORKBOOK, (b"</sheetData>", rows)))
    else:
        check_design(data)


if __name__ == "__main__":
    seeds = [
        case[key] for case in REFERENCE_DESIGNS[::3] for key in ("design", "calmr") if key in case
    ]
    seeds += [saved_link["link"] for saved_link in SAVED_LINKS] + ["Group\tPhase 1\nG\tA+"]
    seeds += [path.read_text("utf-8") for path in FIXTURE_DIRECTORY.glob("*/*.rw")]
    seeds += [DATA_PREFIX + sample for sample in SAMPLE_FILES + FORMAT_SEEDS]
    seeds.append(WORKSHEET_PREFIX + WORKSHEET_SEED)
    corpus_directory = Path(tempfile.mkdtemp(prefix="rwlab-fuzz-"))
    for index, seed in enumerate(seeds):
        (corpus_directory / str(index)).write_text(seed, "utf-8")
    (corpus_directory / "dictionary").write_text(
        "".join(f'"{token}"\n' for token in DICTIONARY_TOKENS.split())
    )
    options = [
        "-max_total_time=600",
        "-max_len=600",
        "-timeout=10",
        f"-dict={corpus_directory / 'dictionary'}",
    ]
    atheris.Setup(
        [
            sys.argv[0],
            *options,
            f"-artifact_prefix={corpus_directory}/",
            *sys.argv[1:],
            str(corpus_directory),
        ],
        check_input,
    )
    atheris.Fuzz()
