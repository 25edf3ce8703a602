"""Predictive checks, against hand arithmetic and binomial and normal distributions."""

import math

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import rwcore
from rwcore.common.job import finish
from rwcore.fitting.constraints import FitOptions
from rwcore.fitting.estimation import fit_dataset
from rwcore.fitting.output.predictive_plots import build_predictive_plot
from rwcore.fitting.output.predictive_table import build_predictive_table
from rwcore.fitting.predictive import check
from rwcore.plot import draw
from tests.fitting.reference_likelihoods import build_dataset
from tests.fitting.synthetic_data import simulate_choice_dataset, to_table_rows


def compute_check_rows(dataset, fixed_values, groups=None, model="rescorla-wagner"):
    (model_fit,) = finish(fit_dataset(dataset, [model], FitOptions(fixed_values))).model_fits
    result = finish(check.run_predictive_check(model_fit, groups or dataset.conditions))
    return list(build_predictive_table(result).rows())


def compute_coverage(rows):
    return np.mean([row["low"] <= row["observed"] <= row["high"] for row in rows])


def test_band_limits_are_order_statistics():
    means = np.column_stack([np.arange(79.0, 0, -1), [3, 5, *[math.nan] * 77], [math.nan] * 79])
    expected = [[40, 4, math.nan], [2, 3, math.nan], [78, 5, math.nan]]
    np.testing.assert_array_equal(check.compute_band(means), expected)


def test_choice_band_matches_binomial_quantiles():
    dataset = build_dataset([[[([0, 1], 0, 1), ([0, 1], 0, 1)]]] * 400, "AB")
    first, second, stay = compute_check_rows(dataset, {"rate": 1, "inverse_temperature": 2})
    for row, probability in (first, 0.5), (second, 1 / (1 + math.exp(-1))):
        assert (row["people"], row["trials"], row["observed"]) == (400, 400, 1)
        assert row["simulated"] == approx(probability, abs=0.01)
        limits = stats.binom.ppf([0.025, 0.975], 400, probability) / 400
        assert [row["low"], row["high"]] == approx(limits, abs=0.02)
    assert (stay["trial_type"], stay["simulated"]) == ("After a good outcome", second["simulated"])


def test_bands_cover_the_true_model_but_not_a_false_one():
    dataset = simulate_choice_dataset(3, [0.3] * 100, [5] * 100, trials=50)
    assert (
        compute_coverage(compute_check_rows(dataset, {"rate": 0.3, "inverse_temperature": 5}))
        > 0.87
    )
    assert compute_coverage(compute_check_rows(dataset, {"bias": 0.5}, model="bias")) < 0.4


def test_groups_are_checked_separately_and_sampled_evenly(monkeypatch):
    monkeypatch.setattr(check, "MAX_CHECKED_TRIALS", 5)
    blocks = [[[([0, 1], choice, 1)]] for choice in (0, 1, 0, 1, 0, 1, 0, 1, 1, 1)]
    rows = compute_check_rows(
        build_dataset(blocks, "AB"), {"bias": 0.5}, list("ababababbb"), "bias"
    )
    assert [(row["group"], row["people"], row["trials"]) for row in rows] == [
        ("a", 2, 2),
        ("b", 3, 3),
    ]


def test_every_test_cue_is_in_the_table_and_the_plots():
    training = [("A", 1), ("B", 0), ("C", 1), ("A+X", 1), ("B+Y", 1), ("C+Z", 0), ("D", 0)] * 3
    trials = [*training, ("X", ""), ("Y", ""), ("A", "")]
    table = [["participant", "cues", "outcome", "rating"]] + [
        [participant, cues, outcome, 10 * participant + index]
        for participant in (1, 2)
        for index, (cues, outcome) in enumerate(trials)
    ]
    values = {"rate": 0, "intercept": 20, "slope": 1, "noise": 4}
    fit = rwcore.fit(table, params=values, blank_outcome="no-feedback")
    rows = {row["trial_type"]: row for row in fit.predictive.rows()}
    assert len(rows) == 10 and rows["A"]["first_presentation"] == 3
    test_row = rows["Y, no feedback"]
    assert (test_row["observed"], test_row["mean_trial"], test_row["free_running"]) == (
        37,
        23,
        None,
    )
    limits = stats.norm.interval(0.95, 20, 4 / math.sqrt(2))
    assert [test_row["low"], test_row["high"]] == approx(limits, abs=2.5)
    observed = next(trace for trace in fit.plot("simulated").data if trace.name == "Observed")
    assert list(observed.x) == [38, 36, 37]
    assert "Y, no feedback, model" in [trace.name for trace in fit.plot("curve").data]


def test_missed_choices_are_not_counted():
    dataset = simulate_choice_dataset(1, [0.3] * 2, [5] * 2, trials=12)
    header, *rows = to_table_rows(dataset)
    rows[0][1:] = ["", ""]
    fit = rwcore.fit([header, *rows], intervals=False)
    assert [row["trials"] for row in fit.predictive.rows()][:12] == [1] + [2] * 11


@pytest.mark.parametrize(("width", "column_count"), [(320, 1), (900, 2)])
def test_plot_has_one_column_on_a_phone(width, column_count):
    dataset = simulate_choice_dataset(1, [0.3], [5], trials=12)
    (model_fit,) = finish(fit_dataset(dataset, ["bias"])).model_fits
    plot = build_predictive_plot(finish(check.run_predictive_check(model_fit, [""])))
    layout = draw(plot, width=width)["layout"]
    assert len({layout[axis]["domain"][0] for axis in ("xaxis", "xaxis2")}) == column_count
