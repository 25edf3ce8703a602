"""Tests of hypothesis parsing, verdict tables and robustness sampling."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import rwcore
from rwcore import MODELS, DesignError, read_design
from rwcore.common.job import finish
from rwcore.design import SettingKey, parse_design
from rwcore.engine.probes import list_probes
from rwcore.hypotheses.contrast import ProbeReference
from rwcore.hypotheses.evaluation import evaluate_model, try_bind_model
from rwcore.hypotheses.formatting import format_probe
from rwcore.hypotheses.parser import parse_hypotheses, parse_hypothesis
from rwcore.hypotheses.robustness import sample_parameter_sets
from rwcore.phenomena import MODEL_VARIANTS, PHENOMENA
from rwcore.phenomena.lab_design import build_lab_design

BLOCKING = "Blocking | 10A+ | 10AX+ | #X\nControl | 10B+ | 10AX+ | #X\n"
DIFFERENCE_2, DIFFERENCE_4 = (f"A in Exp in phase {n} − AX in Exp in phase {n}" for n in (2, 4))
MULTI_OUTCOME_DESIGN = read_design(
    """@phases=Training, Mid test, Later, Test
    Exp | 5A+ | #A/#AX | 5AX- | #A/#AX
    Exp 2 - in vivo | 5(Tone)+[food]/5A+[shock] | #(Tone) | | #A"""
)


@pytest.mark.parametrize(
    "text",
    [
        "X in Blocking < X in Control",
        "X in Blocking below X in Control",
        "x in blocking is less than #X in group Control.",
        "X in Control above X in “Blocking”",
        "X in group 2>X in group 1, phase 3",
        "X at phase 3 in Blocking for US<X in Control",
    ],
)
def test_parse_hypothesis_accepts_equivalent_spellings(text):
    higher, lower = parse_hypothesis(text, read_design(BLOCKING)).ordered_comparison
    assert higher.term == ProbeReference("Control", "X", 3, "US")
    assert lower.term == ProbeReference("Blocking", "X", 3, "US")


@pytest.mark.parametrize(
    ("text", "canonical_text"),
    [
        ("A − XA in Exp > 0,5", "A in Exp in phase 4 − AX in Exp in phase 4 > 0.5"),
        ("AX in Mid test above zero", "AX in Exp in phase 2 > 0"),
        ("A - AX in Exp in phase 4 > A - AX in phase 2", f"{DIFFERENCE_4} > {DIFFERENCE_2}"),
        ("A in Exp in phase 2 - AX > 0", f"{DIFFERENCE_2} > 0"),
        ("A - AX in Exp > A - AX in phase 2", f"{DIFFERENCE_4} > {DIFFERENCE_2}"),
        ("A in Exp > AX in Mid test", "A in Exp in phase 2 > AX in Exp in phase 2"),
        ("A in Exp > A in phase 2", "A in Exp in phase 4 > A in Exp in phase 2"),
        ("A - A in Exp in phase 2 > 0", "A in Exp in phase 4 − A in Exp in phase 2 > 0"),
        ("A - AX in Exp > .5*(A - AX in phase 2)", f"{DIFFERENCE_4} > 0.5 × ({DIFFERENCE_2})"),
        (
            "2 times (Tone) > A in group 2 for food",
            "2 × (Tone) in Exp 2 - in vivo for food > A in Exp 2 - in vivo for food",
        ),
        ("-1e-1 < tone for FOOD", "-0.1 < (Tone) in Exp 2 - in vivo for food"),
        (
            "A in Exp 2 - in vivo for shock minus A in Exp in phase 2 < AX",
            "A in Exp 2 - in vivo for shock − A in Exp in phase 2 < AX in Exp in phase 4",
        ),
    ],
)
def test_parse_hypothesis_resolves_to_canonical_text(text, canonical_text):
    hypothesis = parse_hypothesis(text, MULTI_OUTCOME_DESIGN)
    assert str(hypothesis) == canonical_text
    assert parse_hypothesis(canonical_text, MULTI_OUTCOME_DESIGN) == hypothesis


@pytest.mark.parametrize(
    ("text", "expected_column", "expected_message"),
    [
        ("", 1, "A probe or a number goes here"),
        ("Y in Exp < 0", 1, "No group has the probe “Y”. The probes are A, AX, (Tone)."),
        ("A in Epx < 0", 6, "no group or phase called “Epx”. The groups are Exp,"),
        ("A in Exp in phase 9 < 0", 13, "“phase 9” is not a phase"),
        ("0 < A in Exp in phase 1", 5, "“Exp” has no such probe. It has A in phase 2,"),
        ("A < 0", 1, "Say which, as in “A in Exp”"),
        ("Tone < 0", 1, "as in “(Tone) for food”"),
        ("Tone for tea < 0", 10, "The outcomes are US, food, shock."),
        ("AX = 0", 4, "“below” or “above” goes here, not “= 0”"),
        ("AX <= 0", 4, "not “<= 0”"),
        ("AX < 1 < 2", 8, "“< 2” is left over"),
        ("0 < 2 * A - AX", 15, "goes in brackets"),
        ("1 < 2", 1, "One side must be a probe"),
        ("AX < AX in Test", 1, "Both sides are"),
    ],
)
def test_parse_error_reports_column_and_cause(text, expected_column, expected_message):
    with pytest.raises(DesignError) as error_info:
        parse_hypothesis(text, MULTI_OUTCOME_DESIGN)
    assert expected_message in error_info.value.message
    assert error_info.value.column == expected_column


def test_directive_error_location_is_relative_to_design_text():
    with pytest.raises(DesignError, match="line 3, column 26: There is no group"):
        rwcore.verdicts(f"{BLOCKING}@alpha=0.1; predict=X in Nowhere < 0")


@given(st.lists(st.text('Ab 2<-;,"#(', min_size=1, max_size=5), min_size=2, max_size=3))
def test_format_probe_round_trips(names):
    try:
        design = read_design("\n".join(f"G{name} | A+ | #A | #A/#AB" for name in names))
    except DesignError:
        return
    for probe in list_probes(design):
        assert parse_hypothesis(
            f"0 < {format_probe(probe, design)}", design
        ).right.term.matches_probe(probe)


@given(st.lists(st.sampled_from([*"A()<>-,#'1 İ*", " in ", " for ", "Exp", "phase 2", "e999"])))
def test_arbitrary_text_round_trips_or_raises_located_error(tokens):
    text = "".join(tokens)
    try:
        hypothesis = parse_hypothesis(text, MULTI_OUTCOME_DESIGN)
    except DesignError as error:
        assert 1 <= error.column <= len(text) + 1
    else:
        assert parse_hypothesis(str(hypothesis), MULTI_OUTCOME_DESIGN) == hypothesis


def test_verdict_values_match_closed_form():
    verdicts = rwcore.verdicts(f"@k=0.1; predict=X in Blocking < X in Control\n{BLOCKING}")
    rows = list(csv.DictReader(io.StringIO(verdicts.to_csv())))
    control = (1 - 0.8**10) / 2
    assert [row["model"] for row in rows] == list(MODELS)
    assert (rows[0]["verdict"], rows[0]["robustness"]) == ("predicts", "1.0")
    assert [float(rows[0][side]) for side in ("left", "right", "contrast")] == approx(
        [0.9**10 * control, control, (1 - 0.9**10) * control]
    )
    assert f"{0.9**10 * control:.3f}, {control:.3f}" in repr(verdicts)


@pytest.mark.parametrize(
    ("predict", "expected_verdict"),
    [
        (["X in Blocking > X in Control"], "opposite"),
        (["X in Control > 0.43"], "no-effect"),  # It is 0.446.
        (["X in Control > 0.42", "X in Control - X in Blocking > 0.26"], "predicts"),
        (["X in Control > 0.42", "X in Blocking < 0"], "no-effect"),
    ],
)
def test_verdict_requires_all_comparisons(predict, expected_verdict):
    verdicts = rwcore.verdicts(BLOCKING, predict, model="rescorla-wagner", params={"k": 0.1})
    assert verdicts["rescorla-wagner"].result.verdict == expected_verdict


@pytest.mark.parametrize("phenomenon", PHENOMENA.values(), ids=list(PHENOMENA))
def test_lab_design_verdicts_match_scoreboard_row(phenomenon):
    for variant in (
        MODEL_VARIANTS["rescorla-wagner-configural"],
        MODEL_VARIANTS["pearce-kaye-hall"],
    ):
        text = build_lab_design(phenomenon, variant, {})
        hypotheses = parse_hypotheses(read_design(text))
        assert not any("Not used" in note for note in read_design(text).notes)
        for model in MODELS.values():
            model_verdict = finish(
                evaluate_model(hypotheses, try_bind_model(parse_design(text), model))
            )
            expected = phenomenon.get_explanation(
                variant.id if model is variant.model else model.id
            ).verdict
            assert model_verdict.result.verdict == expected, model.id


def test_verdicts_apply_model_scoped_settings():
    text = "@kalman.noise=3; kalman.diffusion=0; mackintosh.beta=0\nG | A+ | #A"
    verdicts = rwcore.verdicts(text, "A > 0")
    assert verdicts["kalman"].result.operand_values == ((approx(1 / 4), 0),)
    assert verdicts["mackintosh"][1:] == (("no-effect", ((0, 0),), ""), 0)
    assert verdicts["rescorla-wagner"].result.operand_values == ((approx(0.1), 0),)


def test_not_applicable_verdict_has_reason():
    verdicts = rwcore.verdicts("@k=1\nG | 200ABC++ | #A", "A > 0")
    assert "cannot use" in verdicts["kalman"].result.reason
    assert "diverges" in verdicts["rescorla-wagner"].result.reason
    assert verdicts["kalman"].result.verdict == "not-applicable"


def test_sampled_parameters_preserve_rank_order():
    text = f"@alpha=0.2; alpha_A=0.2; alpha_X=0.8; [Control].alpha=0.1; betan=0\n{BLOCKING}"
    samples = sample_parameter_sets(read_design(text))
    alpha_samples = samples[SettingKey("alpha")]
    assert 0.1 <= alpha_samples.min() < 0.12 and 0.35 < alpha_samples.max() <= 0.4
    assert samples[SettingKey("alpha", "A")] == approx(alpha_samples)
    assert samples[SettingKey("alpha", group="Control")] == approx(alpha_samples / 2)
    assert (alpha_samples < samples[SettingKey("alpha", "X")]).all() and samples[
        SettingKey("alpha", "X")
    ].max() <= 1
    assert {key.name for key in samples} == {"alpha", "beta"}


def test_verdicts_rejects_missing_hypothesis_or_probes():
    with pytest.raises(DesignError, match="@predict=X in Blocking < X in Control"):
        rwcore.verdicts(BLOCKING)
    with pytest.raises(DesignError, match="no probes"):
        rwcore.verdicts("G | 10A+", "A > 0")
