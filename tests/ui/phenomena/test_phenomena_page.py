"""The phenomena page's quiz, verdicts, sliders, charts and scoreboard state."""

import re
from itertools import cycle

import pytest
from pytest import approx

from rwcore.phenomena import MODEL_VARIANTS, PHENOMENA
from tests.ui.driver import AppDriver


def test_results_are_hidden_until_guess():
    page = AppDriver("phenomena").send_event("show", "latent-inhibition")
    assert list(page.charts) == ["guess-curves"]
    assert page.html["guess-curves-title"] == (
        "Guess: where will Rescorla-Wagner leave X in the Pre-exposed group, "
        "compared with the Control group?"
    )
    assert page.get_trace("guess-curves", "Control: X (Rescorla-Wagner)")["y"][-1] == approx(
        1 - 0.9**5
    )
    page.send_event("guess", "predicts")
    assert page.html["guess-result"] == "Not quite. Rescorla-Wagner gives no effect."
    assert page.get_trace("effect-test", "Control: X")["y"][0] == approx(1 - 0.9**5)
    page.send_event("set:gamma", 0)
    assert "changed the verdict" in page.html["effect-explanation"]
    lab = AppDriver("lab", page.attributes["open-in-lab"]["href"].partition("?")[2])
    assert (lab.values["model"], lab.values["set:gamma"]) == ("pearce-kaye-hall", 0)


@pytest.mark.parametrize(
    ("phenomenon_id", "variant_id"), list(zip(PHENOMENA, cycle(MODEL_VARIANTS)))
)
def test_trajectories_end_at_test_values(phenomenon_id, variant_id):
    page = AppDriver("phenomena").send_event("show", f"{phenomenon_id}:{variant_id}")
    for operand in PHENOMENA[phenomenon_id].unique_operands:
        line = page.get_trace(
            "effect-curves", f"{operand.label} ({MODEL_VARIANTS[variant_id].name})"
        )
        assert line["y"][-1] == approx(page.get_trace("effect-test", operand.label)["y"][-1])
    explanation = page.html["effect-explanation"]
    assert "A direction, not data" in explanation and "tries at nearby settings" in explanation
    assert "changed the verdict" not in explanation and "Trying" not in explanation


@pytest.mark.parametrize("phenomenon_id", PHENOMENA)
def test_quiz_answers_match_plotted_operands(phenomenon_id):
    page = AppDriver("phenomena", f"effect={phenomenon_id}&v=2")
    trace_names = {trace["name"] for trace in page.charts["guess-curves"]["data"]}
    answers = dict(re.findall(r'value="([\w-]+)">(?:both )?(\w+)', page.html["guesses"].lower()))
    for test in PHENOMENA[phenomenon_id].tests:
        is_plotted = [
            f"{operand.label} (Rescorla-Wagner)" in trace_names
            for operand in (test.higher, test.lower)
        ]
        assert is_plotted == [answers["predicts"] == "lower", answers["opposite"] == "lower"]
        assert is_plotted[0] != is_plotted[1]


@pytest.mark.parametrize(
    ("phenomenon_id", "expected"),
    [
        ("partial-reinforcement", "X in the Partial group, compared with the Continuous group"),
        (
            "rapid-reacquisition",
            "X and “gain” in the Retrained group, compared with the Control group",
        ),
        ("positive-patterning", "A and B, compared with AB"),
        ("learned-predictiveness", "“Nausea from X”, compared with “Nausea from A”"),
        (
            "associative-bias",
            "Noise in the Illness group and Taste in the Shock group, "
            "compared with the curves drawn",
        ),
    ],
)
def test_quiz_question_names_both_operands(phenomenon_id, expected):
    title = AppDriver("phenomena", f"effect={phenomenon_id}&v=2").html["guess-curves-title"]
    assert title == f"Guess: where will Rescorla-Wagner leave {expected}?"


def test_no_effect_answer_covers_mixed_results():
    page = AppDriver("phenomena", "effect=reinstatement&v=2")
    assert 'value="no-effect">The same, or mixed<' in page.html["guesses"]
    assert (
        page.send_event("guess", "no-effect").html["guess-result"].startswith("You guessed right")
    )
    final_values = [
        page.get_trace("effect-test", f"{group}: AX")["y"][0] for group in ("Reminded", "Control")
    ]
    assert final_values[0] > final_values[1] + 0.3


def test_quiz_is_skipped_only_for_explicit_variant():
    page = AppDriver("phenomena").send_event("show", "latent-inhibition:pearce-kaye-hall")
    assert page.attributes["guess"]["hidden"] and page.html["guess-result"] == ""
    page.send_event("show", "renewal")
    assert page.attributes["workbench"]["hidden"]
    assert "Rescorla-Wagner leave AX" in page.html["guess-curves-title"]


def test_verdict_card_reports_robustness_at_defaults():
    page = AppDriver("phenomena").send_event(
        "show", "inhibitor-survives-exposure:decaying-inhibition"
    )
    assert "with twice the trials in phase 3, the opposite." in page.html["effect-explanation"]
    assert (
        "Fragile: the same in"
        in page.send_event("show", "renewal:rescorla-wagner").html["effect-explanation"]
    )
    assert (
        "nearby" not in page.send_event("set:alpha", 0).html["effect-explanation"]
    )  # The verdict has changed.


def test_bias_variant_has_only_influential_sliders():
    page = AppDriver("phenomena").send_event("show", "associative-bias:rescorla-wagner-bias")
    assert 'name="set:alpha"' not in page.html["model-sliders"]
    assert page.html["unused-sliders"].replace("\xa0", " ").endswith("α = 0.2, β⁻ = 0.4.")
    page = page.send_event("set:alpha_(Taste)_illness", 0.05).reopen_page()
    assert page.get_trace("effect-test", "Illness: (Taste)")["y"][1] == approx((1 - 0.95**8) / 2)
    lab = AppDriver("lab", page.attributes["open-in-lab"]["href"].partition("?")[2])
    assert lab.get_trace("strengths", "Illness: (Taste)")["y"][-1] == approx((1 - 0.95**8) / 2)
    models = [row.split(",")[0] for row in page.send_event("csv").downloaded_text.splitlines()[1:]]
    assert models == ["rescorla-wagner"] * 40 + ["rescorla-wagner-bias"] * 40


def test_divergence_is_reported():
    page = AppDriver("phenomena").send_event("show", "negative-patterning:rescorla-wagner")
    explanation = (
        page.send_event("set:alpha", 1)
        .send_event("set:beta", 10)
        .send_event("set:betan", 10)
        .html["effect-explanation"]
    )
    assert 'data-verdict="not-applicable"' in explanation and "Learning diverges" in explanation
    assert "diverged" in page.html["effect-curves-summary"]


def test_only_second_order_links_to_dopamine_page():
    page = AppDriver("phenomena").send_event("show", "second-order:kalman")
    assert not page.attributes["timing-note"]["hidden"]
    assert page.send_event("show", "renewal:kalman").attributes["timing-note"]["hidden"]


def test_guess_is_discarded_when_variant_changes():
    page = (
        AppDriver("phenomena").send_event("guess", "predicts").send_event("show", "blocking:kalman")
    )
    assert page.html["guess-result"] == "" and "Kalman" in page.html["effect-explanation"]


def test_guess_result_matches_displayed_verdict():
    page = AppDriver("phenomena", "effect=negative-patterning&model=rescorla-wagner-configural&v=2")
    assert page.send_event("guess", "predicts").html["guess-result"].startswith("You guessed right")
    assert (
        'data-verdict="predicts"'
        not in page.send_event("set:alpha", 0.08).html["effect-explanation"]
    )
    assert page.html["guess-result"] == (
        "Your guess was right for the defaults. "
        "With your settings, 1972 with configural cues gives the opposite."
    )
    assert "predicts it" not in page.html["effect-explanation"].lower()


def test_overrides_persist_per_variant():
    page = AppDriver("phenomena", "guess=skip&v=2").send_event("set:alpha", 0.5)
    assert "At the defaults:" in page.html["effect-explanation"]
    initial_charts = dict(page.charts)
    page.send_event("column", "kalman").send_event("set:noise", 2)
    assert "Your settings are not used here" in page.html["effect-explanation"]
    for driver in (page.reopen_page(), page):
        assert driver.send_event("column", "rescorla-wagner").charts == initial_charts
        assert driver.send_event("defaults").send_event("column", "kalman").values["set:noise"] == 2
    assert "starts from the defaults" in page.send_event("show", "overshadowing:kalman").notice
    assert page.send_event("undo").values["set:noise"] == 2


def test_sliders_start_at_variant_defaults():
    page = AppDriver("phenomena", "effect=relative-validity&guess=skip&beta=0.9&v=1")
    assert (page.values["set:beta"], page.values["set:betan"]) == (0.9, 0.4)
    assert "betan=0.5" in page.send_event("set:betan", 0.5).url_query


def test_only_selected_cell_has_aria_current():
    page = (
        AppDriver("phenomena")
        .send_event("show", "overshadowing:kalman")
        .send_event("column", "mackintosh")
    )
    current_ids = [
        key
        for key, attributes in page.attributes.items()
        if attributes.get("aria-current") == "true"
    ]
    assert current_ids == [page.attributes["to-cell"]["value"]] == ["cell:overshadowing:mackintosh"]


def test_scoreboard_row_is_masked_until_guess():
    def get_masked_row_ids(page):
        """Return the IDs of the scoreboard rows whose verdicts are masked."""
        return [key for key, attributes in page.attributes.items() if attributes.get("data-asked")]

    page = AppDriver("phenomena")
    assert get_masked_row_ids(page) == ["row:blocking"]
    assert get_masked_row_ids(page.send_event("show", "renewal")) == ["row:renewal"]
    assert get_masked_row_ids(page.send_event("guess", "opposite")) == []


def test_charts_stay_current_during_robustness_job():
    page = AppDriver("phenomena").send_event("guess", "predicts").send_event("cancel")
    assert page.stale_message
    assert all(page.attributes[name]["data-current"] for name in ("effect-curves", "effect-test"))
    assert not page.send_event("undo").attributes["effect-curves"]["data-current"]
