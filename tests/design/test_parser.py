"""Tests of the design parser: notation, tables, error locations and size limits."""

import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from rwcore import DesignError, from_calmr, read_design, simulate
from rwcore.design import CalmrNotationError, SettingKey, decode_design_bytes

CANONICAL_TEXT = """@model=mackintosh
@beta=0.5; alpha_B'=0.2
One | rand/10AB'+/5Ñ- | #(Tone)
Two | | 3A+[0.5 50%]
"""


def get_trial_labels(phase):
    return [label for _, _, label in simulate(f"G | {phase}").runs[0].iter_trial_labels()]


@pytest.mark.parametrize(
    ("phase", "expected"),
    [
        ("2BA+/C", ["AB+", "AB+", "C-"]),
        ("repeat=2/A+/#B", ["A+", "#B", "A+", "#B"]),
        ("D^10D^2A''A'(Tone)Ñ++", ["A'A''D^2D^10Ñ(Tone)++"]),
        ("2#AB", ["#AB", "#AB"]),
        ("A+[ 100 % 2 food ]", ["A+[food 2]"]),
        ("A+ 2B- #A", ["A+", "B-", "B-", "#A"]),
        ("wait=5/lambda=1/lambda=1.0/A+", ["A+"]),
    ],
)
def test_phase_notation_expands_to_expected_trials(phase, expected):
    assert get_trial_labels(phase) == expected


@pytest.mark.parametrize(
    ("canonical", "variant"),
    [
        ("\n", "\r\n"),
        ("\n", "\r"),
        ("\n", "  \n\n  "),
        ("@model", "\ufeff# A comment\n@MODEL"),
        ("mackintosh", " Mackintosh ;"),
        ("alpha_B'", "Alpha_b’ "),
        ("beta=", "betap = "),
        ("0.5", "0,5"),
        ("rand/", "RAND / "),
        ("10AB'+", "10 b′a +"),
        ("5Ñ-", "5Ñ−/"),
        ("5Ñ-", "5N\u0303–"),
        ("5Ñ-", "5ñ"),
        ("(Tone)", "( Tone ) |"),
        ("(Tone)", "(Tone);"),
        (" | ", "\u00a0|\t"),
    ],
)
def test_spelling_variant_gives_same_inputs(canonical, variant):
    assert (
        read_design(CANONICAL_TEXT.replace(canonical, variant)).inputs
        == read_design(CANONICAL_TEXT).inputs
    )


@pytest.mark.parametrize(
    "header",
    [
        "",
        "Group\tPhase 1\tPhase 2\n",
        "\tTraining\tTest\n",
        "Cohort\tP1\tP2\n",
        "GROUP\tPHASE 1\tTEST\n",
        "Group\t1\t2\n\t\t\n",
    ],
)
def test_parser_accepts_tab_separated_table(header):
    pasted_text = header + 'One\t10A+\t"#B"\t\nTwo\t\t3A+\n'
    assert read_design(pasted_text).inputs == read_design("One | 10A+ | #B\nTwo | | 3A+").inputs


def test_parser_skips_empty_first_column():
    assert read_design("\tGroup\tPhase 1\n\tOne\t10A+").inputs == read_design("One | 10A+").inputs


def test_group_named_group_is_not_header():
    assert len(read_design("Group\t10A+\tAB\nOther\tA+").groups) == 2


ERROR_CASES = [
    ("G | 10Tone+", 1, 7, r"one cue or 4\? Write \(Tone\)"),
    ("G | A+ | 10ABA+", 1, 14, "A appears twice"),
    ("G | A+\n\n G | B+", 3, 2, "Two groups"),
    ("@beta=.1; alpha=1.5\nG | A+", 1, 17, "between 0 and 1"),
    ("@alpha=nan\nG | A+", 1, 8, "needs a number"),
    ("@lambda=1,000\nG | A+", 1, 9, "decimal or thousands"),
    ("@orders=1.000\nG | A+", 1, 9, "decimal or thousands"),
    ("@alpah=.1\nG | A+", 1, 2, "Did you mean alpha"),
    ("@alpah_B=.1\nG | A+", 1, 2, "Did you mean alpha_B"),
    ("@alpha=.1, beta=.2\nG | A+", 1, 8, "semicolon"),
    ("@alpha_Tone=.1\nG | A+", 1, 2, r"alpha_\(Tone\)"),
    ("@beta_A=.1\nG | A+", 1, 2, "cannot be set per cue"),
    ("@model=kalmann\nG | A+", 1, 8, "Did you mean kalman"),
    ("@model=MLAB Model\nG | A+", 1, 8, "MLAB model is not offered"),
    ("@configural_cues=maybe\nG | A+", 1, 18, "True or False"),
    ("G | lambda=1/A+/lambda=2", 1, 17, "two different values"),
    ("G | alpha=1/A+", 1, 5, "starts with @"),
    ("G | 10+", 1, 5, "no cues"),
    ("G | 10A1+", 1, 8, r"A\^1"),
    ("G | 10A B+", 1, 9, "no spaces inside"),
    ("G | 10A+B", 1, 9, "Put /"),
    ("G | 10A+ # ok", 1, 10, "line of their own"),
    ("G | 1.5A+", 1, 6, "whole number"),
    ("G | repeat=0/A+", 1, 12, "between 1 and"),
    ("G | (Tone+", 1, 5, "never closed"),
    ("G | A-[2]", 1, 7, r"follow a \+"),
    ("G | A+[150%]", 1, 8, "between 0 and 100"),
    ("G | (Tone)+/(tone)-", 1, 13, "letter case"),
    ("G | A\u200b+", 1, 6, "ZERO WIDTH SPACE"),
    ("10A+", 1, 1, "a name and its phases"),
    (" | 10A+", 1, 2, "needs a name"),
    ("10A+ | 10A-", 1, 1, "name comes first"),
    ("Group,Phase 1\nG,10A+,5B", 1, 1, "not commas"),
    ("My study\t\nGroup\tPhase 1\nG\tA+", 2, 7, "looks like a heading"),
    ("# nothing", 1, 1, "no trials"),
]


@pytest.mark.parametrize(("text", "line", "column", "message"), ERROR_CASES)
def test_error_reports_message_and_location(text, line, column, message):
    with pytest.raises(DesignError, match=message) as exc_info:
        read_design(text)
    assert (exc_info.value.line, exc_info.value.column) == (line, column)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_design_file_is_decoded(encoding):
    assert decode_design_bytes("G | A+\nÑ | A+".encode(encoding)) == "G | A+\nÑ | A+"


def test_header_may_have_no_break_spaces():
    assert len(read_design("Group | Phase\xa01\nG | A+").groups) == 1


def test_binary_design_file_is_rejected():
    with pytest.raises(DesignError, match="not text"):
        decode_design_bytes("G|A+".encode("utf-16-le"))


@pytest.mark.parametrize(
    "text", ["G | 10A>(US)", "G | 10A(US)", "G | !10A/10B", "group,P1\nG,10A(US)"]
)
def test_calmr_notation_raises_specific_error(text):
    with pytest.raises(CalmrNotationError):
        read_design(text)


def test_parser_accepts_palms_file():
    numbered_trials = "/".join(f"S^{number}-" for number in range(1, 400))
    design = read_design(
        "@adaptive_type=LePelley's Hybrid\n@configural_cues=True\n"
        "@alpha=7;beta=0.1;betap=0.5;beta_neg=0.3;lamda=1;num_trials=1500;rho=0.2;xi_hall=0.2\n"
        "@alpha_mack_(ARX^1)=0.01;alpha_hall_Z=0.5;salience_A=0.2;habituation_A=0.9\n"
        f"T+|rand/12AX^1R+/{numbered_trials}||8A+\n"
    )
    assert (design.model.id, design.orders, len(design.cue_names)) == (
        "le-pelley-hybrid",
        1500,
        403,
    )
    assert design.parameter_values[SettingKey("beta")] == 0.5
    assert design.parameter_values[SettingKey("alpha_mack", "(ARX^1)")] == 0.01
    assert design.notes == (
        "Not used by this model (Le Pelley's hybrid): alpha, rho, xi_hall, salience, habituation.",
        "Not used, as the design has no such cue or outcome: alpha_hall_Z.",
        "Set more than once, and the last value counts: beta.",
    )


def test_model_argument_overrides_unsupported_model():
    assert (
        read_design("@model=MLAB Model\nG | A+", "Pearce Kaye Hall").model.id == "pearce-kaye-hall"
    )


def format_numbered_cues(count):
    return "/".join(f"A^{number}+" for number in range(count))


@pytest.mark.parametrize(
    "text",
    [
        f"G | rand/{format_numbered_cues(1000)}",
        "G | rand/50000A+/50000B-",
        "@orders=10000\nG | rand/500AB+/500AC-",
    ],
    ids=["cues", "trials", "orders"],
)
def test_large_design_within_limits_is_accepted(text):
    assert read_design(text).groups[0].trial_count >= 1000


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("G | " + "9" * 5000 + "A+", "between 1 and 200000"),
        ("G | repeat=200000/200000A+", "trials in a group"),
        (f"G | {format_numbered_cues(2001)}", "cues in a group"),
        ("@orders=20001\nG | A+", "between 1 and 20000"),
        ("@orders=20000\nG | 200000A+[50%]", "updates in all"),
        (f"G | repeat=100/{format_numbered_cues(1000)}", "numbers to hold"),
        (f"@model=kalman\nG | rand/{format_numbered_cues(500)}", "updates a trial"),
        ("".join(f"G{index} | A+\n" for index in range(101)), "groups"),
        ("G" + " | A+" * 101, "phases"),
        ("#" * 200_001, "characters"),
        ("G" + "|" * 100_000, "lines, cells and settings"),
        ("G" * 201 + "| A+", "name may have"),
    ],
    ids=lambda value: value[:20],
)
def test_design_exceeding_limit_is_rejected(text, message):
    with pytest.raises(DesignError, match=message):
        read_design(text)


TEXT_FRAGMENTS = [
    *"AaBß|/+-#@=;()[]^'%,.\n\t >!\"²İ",
    "10",
    "0",
    "rand",
    "repeat=",
    "alpha",
    "_",
    "(US)",
    "G|A+\n",
    "@v",
]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(TEXT_FRAGMENTS), max_size=14).map("".join) | st.text())
def test_arbitrary_text_gives_design_or_located_error(text):
    for simulate_text in (simulate, lambda table: simulate(from_calmr(table))):
        with contextlib.suppress(DesignError):
            assert simulate_text(text).runs
    try:
        read_design(text)
    except DesignError as error:
        assert 1 <= error.line <= text.count("\n") + text.count("\r") + 1
        assert error.column >= 1
