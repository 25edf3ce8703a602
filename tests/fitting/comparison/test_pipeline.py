"""Whole comparisons of simulated studies: the ranking, the controls, the table and the text."""

import numpy as np
from pytest import approx

from rwcore.common.errors import InputError
from rwcore.common.job import finish
from rwcore.fitting.comparison.description import describe_comparison
from rwcore.fitting.comparison.pipeline import compare_models
from rwcore.fitting.constraints import FitOptions
from rwcore.fitting.estimation import fit_dataset, fit_model
from rwcore.fitting.output.comparison_table import build_ranking_table
from tests.fitting.comparison.simulated_studies import simulate_choices, simulate_responses

RATE_MODEL_IDS = ["rescorla-wagner", "two-rates"]


def run_comparison(dataset, model_ids, options=FitOptions(), run_model_fit=fit_model):
    """Return the comparison, the rows of its table, and its text."""
    fit_set, progress = finish(fit_dataset(dataset, model_ids, options)), []
    comparison = finish(compare_models(fit_set, run_model_fit), progress.append)
    assert all(0 <= fraction <= 1 + 1e-9 for fraction in progress)
    rows = list(build_ranking_table(comparison).rows())
    return comparison, rows, str(describe_comparison(comparison))


def test_one_clear_model_needs_no_group_fit():
    dataset = simulate_choices(np.random.default_rng(0), 8, trial_count=80)
    comparison, rows, text = run_comparison(dataset, ["rescorla-wagner"])
    assert not comparison.best.model_fit.group_fit_cache
    assert [(row["model"], row["wins"]) for row in rows] == [("rescorla-wagner", 8), ("chance", 0)]
    assert rows[1]["above_best"] == approx(2 * 640 * np.log(2) - rows[0]["bic"])
    assert text.startswith("Rescorla-Wagner explains these choices better than chance, and the ")


def test_two_rates_alone_claims_no_asymmetry():
    dataset = simulate_choices(np.random.default_rng(0), 1)
    _, rows, text = run_comparison(dataset, ["two-rates"])
    assert len(rows) == 2 and "does not show that its rates differ" in text


def test_integration_finds_weak_learning_that_summed_bic_misses():
    dataset = simulate_choices(np.random.default_rng(0), 40, trial_count=5)
    comparison, (best, chance), _ = run_comparison(dataset, ["rescorla-wagner"])
    assert (best["model"], comparison.verdict) == ("rescorla-wagner", "decisive")
    assert best["bic"] > chance["bic"]
    assert best["integrated_bic"] < chance["integrated_bic"] == approx(chance["bic"])


def test_extra_rate_wins_nobody_when_one_rate_is_true():
    dataset = simulate_choices(np.random.default_rng(1), 12, trial_count=60)
    _, rows, _ = run_comparison(dataset, RATE_MODEL_IDS)
    assert [row["model"] for row in rows] == [*RATE_MODEL_IDS, "chance"]
    assert [row["wins"] for row in rows] == [12, 0, 0]
    assert sum(row["frequency"] for row in rows) == approx(1)


def test_two_participants_cannot_separate_nested_models():
    dataset = simulate_choices(np.random.default_rng(0), 2, trial_count=80)
    comparison, rows, text = run_comparison(dataset, RATE_MODEL_IDS)
    assert comparison.verdict == "inconclusive" and "integrated_bic" not in rows[0]
    assert text.startswith("The data cannot tell Rescorla-Wagner from Two rates.")
    assert "2 people are too few" in text


def test_kernel_control_exposes_a_false_asymmetry():
    dataset = simulate_choices(np.random.default_rng(0), 6, trial_count=100, kernel_weight=2)
    options = FitOptions({"two-rates.start": 0.4, "inverse_temperature": 5})
    comparison, rows, text = run_comparison(dataset, RATE_MODEL_IDS, options)
    assert [(row["model"], row["control"]) for row in rows[:3]] == [
        ("rescorla-wagner+kernel", 1),
        ("two-rates+kernel", 1),
        ("two-rates", 0),
    ]
    assert comparison.best.model_fit.parameter_values["start"] == 0.4
    assert "Perseveration can mimic Two rates" in text and "no longer the best" in text


def test_selected_model_is_not_fitted_again_as_a_control():
    dataset = simulate_choices(np.random.default_rng(0), 2, trial_count=120, rate_gap=5)
    options = FitOptions({"kernel_rate": 0.3, "inverse_temperature": 5})
    _, rows, text = run_comparison(dataset, ["two-rates", "rescorla-wagner-kernel"], options)
    assert [row["model"] for row in rows if row["control"]] == ["two-rates+kernel"]
    assert rows[0]["model"] == "two-rates" and "The lead remains" in text


def test_winner_is_not_decisive_without_its_control():
    def reject_fit(*arguments):
        raise InputError("Too many free parameters.")

    dataset = simulate_choices(np.random.default_rng(0), 2, trial_count=100, rate_gap=3)
    comparison, _, text = run_comparison(dataset, ["two-rates", "bias"], run_model_fit=reject_fit)
    assert all(rival.verdict == "decisive" for rival in comparison.rivals)
    assert comparison.verdict == "leaning" and "could not be fitted" in text


def test_habituation_is_not_won_by_attention():
    dataset = simulate_responses(np.random.default_rng(0), 2, 80, habituation="exponential")
    _, rows, text = run_comparison(dataset, ["associability:attention"], FitOptions({"rate": 0.3}))
    model_ids = [row["model"] for row in rows]
    assert model_ids[0] == "exponential-habituation"
    assert model_ids.index("associability:attention") < model_ids.index("constant")
    assert text.startswith("No model here explains these responses better than habituation alone.")


def test_learned_responses_beat_the_drift_control():
    dataset = simulate_responses(np.random.default_rng(0), 5, 80, value_slope=1.5)
    comparison, rows, text = run_comparison(dataset, ["rescorla-wagner"])
    assert [row["model"] for row in rows if row["control"]] == ["constant+drift"]
    assert comparison.verdict == "decisive" and "controlling for habituation" in text
