"""The trial diagram's explanation, checked against an independent simulation of the run."""

import random
import re
from decimal import Decimal

import pytest
from pytest import approx

from rwcore import MODELS, simulate
from tests.ui.lab.test_trial_diagram import get_text, open_trial

NUMBER = r"−?\d+(?:\.\d+)?"


def parse_number(text):
    return Decimal(text.replace("−", "-"))


def is_rounding_of(text, value):
    number = parse_number(text)
    return abs(float(number) - value) <= 0.50001 * 10.0 ** number.as_tuple().exponent


def create_design(rng, model):
    """Return a design's text, its settings, and each trial's cues and whether it is reinforced."""
    choices = {
        "alpha": [0.05, 0.125, 0.25, 0.35, 0.5, 0.9],
        "beta": [0.1, 0.25, 0.5, 1],
        "betan": [0.05, 0.5],
        "lambda": [0.05, 0.333, 1, 1, 1, 2] + [-1, 100] * (MODELS[model].outcome_range is None),
        "v": [0, 0, 0.5, -0.4],
        "decay": [0.01, 0.2],
    }
    settings = {
        key: rng.choice(values)
        for key, values in choices.items()
        if MODELS[model].find_parameter(key)
    }
    trials = [(rng.choice(["A", "B", "AB", "BC", "ABC"]), rng.random() < 0.7) for _ in range(6)]
    header = "; ".join(f"{key}={value}" for key, value in {"model": model, **settings}.items())
    phase = "/".join(cues + "-+"[is_reinforced] for cues, is_reinforced in trials)
    return f"@{header}\nG | {phase}", settings, trials


def list_false_claims(sentence, model, settings, run, index, trial):
    """Return the names of the claims in `sentence` that trial `index` of `run` contradicts."""
    cues, is_reinforced = trial
    columns = [run.cues.index(cue) for cue in cues]
    before, changes = run.v[index, columns], run.v[index + 1, columns] - run.v[index, columns]
    magnitude = settings["lambda"] * (0.4 if model == "heidi" else 1)
    target, error = magnitude * is_reinforced, run.error[index]
    learned = changes + settings.get("decay", 0) * before.clip(max=0)
    learned = [learned.sum()] if model == "pearce-configural" else learned
    step, relative_error = abs(changes).sum() / abs(magnitude), abs(error / magnitude)
    checks = {
        "A large step": step > 0.0999,
        "A middling step": 0.0699 < step < 0.1001,
        "A small step": 0 < step < 0.0701,
        "Almost no step": step < 0.02,
        "No step": step < 1e-15,
        "a large error": relative_error > 0.4999,
        "a small error": relative_error < 0.2501,
        "no error to learn from": relative_error < 0.02,
        "does not come": not is_reinforced,
        "brings": is_reinforced,
        "beyond the": (target - error) / magnitude > 1,
        "already": (target - error) / magnitude > 0.7499,
        "overshoots": (before.sum() + changes.sum() - target) * error > 0,
        "inhibition also fades": before.min() < 0,
        "here λ is 0": target == 0,
    }
    false_claims = [claim for claim, holds in checks.items() if claim in sentence and not holds]
    error_match = re.search(rf"predicts? ({NUMBER}).* error of ({NUMBER}),", sentence)
    if error_match:
        target_match = re.search(rf"({NUMBER}) that the outcome brings|brings ({NUMBER})", sentence)
        total = parse_number(target_match[1] or target_match[2]) if target_match else 0
        if not (
            is_rounding_of(error_match[1], target - error) and is_rounding_of(error_match[2], error)
        ):
            false_claims.append("numbers")
        if parse_number(error_match[1]) + parse_number(error_match[2]) != total:
            false_claims.append("sum")
    if percent_match := re.search(r"share (?:learned )?is (.*)", sentence):
        divisors = {"mackintosh": target - before}.get(model, error)
        divisors = target if "share of λ" in sentence else divisors
        percents = re.findall(rf"(about )?({NUMBER})%", percent_match[1])
        for index, scaled_change in enumerate(100 * change for change in learned):
            divisor = divisors[index] if model == "mackintosh" else divisors
            about, text = percents[min(index, len(percents) - 1)]
            if abs(divisor) > 1e-6 and not (
                is_rounding_of(text, scaled_change / divisor)
                if about
                else float(parse_number(text))
                == approx(scaled_change / divisor, rel=1e-5, abs=1e-9)
            ):
                false_claims.append("share")
    if rate := re.search(rf"({NUMBER})% (?:each )?\(α × (β⁻?)\)", sentence):
        beta = settings["beta" if rate[2] == "β" else "betan"]
        if float(rate[1]) != approx(100 * settings["alpha"] * beta, abs=0.05):
            false_claims.append("rate")
    return false_claims


def iter_checked_sentences(model, seeds):
    """Yield each sentence of some random designs, with its design and its false claims."""
    page = open_trial("G | A+", 1)
    for seed in seeds:
        text, settings, trials = create_design(random.Random(seed), model)
        if not any(is_reinforced for _, is_reinforced in trials):
            continue  # Sizes are then judged against the strengths.
        run = simulate(text)["G"]
        page.send_event("text", text)
        for index, trial in enumerate(trials):
            sentence = get_text(page.send_event("pick", index + 1), "trial-explanation")
            yield text, sentence, list_false_claims(sentence, model, settings, run, index, trial)


@pytest.mark.parametrize("model", MODELS)
def test_sentence_matches_simulation(model):
    results = list(iter_checked_sentences(model, range(3)))
    assert len(results) == 18
    assert [result for result in results if result[2]] == []


@pytest.mark.parametrize(
    ("text", "trial", "expected"),
    [
        ("@alpha=0.25; beta=0.5\nG | A+", 1, "is 12.5% (α × β)"),
        ("@model=kalman\nG | A+", 1, "is about 50.2% (the gain"),
        ("@alpha=0.5; beta=1\nG | 4A+", 4, "0.875 of the 1.000 that the outcome brings, which"),
        ("@alpha=0.5; beta=0.8; betan=0.2\nG | A+/A-", 2, "10% (α × β⁻)"),
        ("@alpha=0.5; beta=0.2\nG | A++", 1, "20% (α × 2β)"),
        ("@model=decaying-inhibition; alpha=0.6; beta=1; v=-1\nG | AB+", 1, "(α × β); inhibition"),
    ],
)
def test_sentence_reports_effective_values(text, trial, expected):
    assert expected in get_text(open_trial(text, trial), "trial-explanation")


@pytest.mark.parametrize("model", ["pearce-configural", "decaying-inhibition"])
def test_table_header_omits_sum_for_nonadditive_prediction(model):
    assert "V before Prediction λ" in get_text(
        open_trial(f"@model={model}\nG | A+", 1), "trial-table"
    )


def test_diagrams_pair_groups_by_phase():
    page = open_trial("Blocking | 10A+ | 10AB+\nControl | | 10AB+", 11)
    assert [get_text(page, f"trial-diagram-{slot}-type") for slot in (0, 1)] == ["AB +", "AB +"]
    assert "predicted 0.00 error +1.00" in get_text(page, "trial-diagram-1-picture")
    assert "trial 1 of Phase 2, which is trial 1 in Control." in page.html["trial-diagrams-note"]
    diagrams = [page.html[f"trial-diagram-{slot}-picture"] for slot in (0, 1)]
    assert page.send_event("run", 1).values["pick"] == 1
    assert [page.html[f"trial-diagram-{slot}-picture"] for slot in (0, 1)] == diagrams
    assert page.send_event("run", 0).values["pick"] == 11
    assert (
        get_text(page.send_event("pick", 3), "trial-diagram-1-picture")
        == "This group has no trials in Phase 1."
    )
