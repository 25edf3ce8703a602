"""Effects and reliability of precisely measured parameters, against the classical tests."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

from rwcore.common.job import finish
from rwcore.data.predictors import Predictor
from rwcore.fitting.estimation import fit_dataset, fit_group
from rwcore.fitting.group.contrasts import adjust_holm
from rwcore.fitting.output.effect_summary import (
    build_effects_plot,
    describe_effects,
    describe_reliability,
)
from rwcore.fitting.output.effect_tables import build_effects_table, build_reliability_table
from rwcore.fitting.output.group_tables import build_differences_table, build_group_table
from tests.fitting.synthetic_data import simulate_choice_dataset, simulate_rating_dataset

RNG = np.random.default_rng(5)
LOGITS = (RNG.normal(-1, 0.6, (12, 1)) + RNG.normal([0, 0.4], 0.3, (12, 2))).ravel()
"""Twelve participants at two visits. Other designs relabel these 24 units."""
RATINGS = simulate_rating_dataset(1, special.expit(LOGITS), noise_sd=0.3)
NAMES = [f"p{index}" for index in range(24)]
PAIRED_NAMES = [f"p{index // 2}" for index in range(24)]


def fit_design(names, dataset=RATINGS, **columns):
    """Fit `dataset` as the participants `names`. Each of `columns` is a role and its values."""
    factors = [values for role, values in columns.values() if role != "covariate"]
    conditions = [", ".join(levels) for levels in zip(*factors, strict=True)] or [""] * len(names)
    keys = list(zip(names, conditions, strict=True))
    predictors = tuple(
        Predictor(heading, role, {k: v for k, v in zip(keys, values, strict=True) if v is not None})
        for heading, (role, values) in columns.items()
    )
    dataset = replace(
        dataset, participants=tuple(names), conditions=tuple(conditions), predictors=predictors
    )
    return finish(fit_dataset(dataset)).model_fits[0]


def get_effects(model_fit, key):
    rows = finish(build_effects_table(model_fit)).rows()
    return {row["term"]: row for row in rows if row["parameter"] == key}


def get_effect_scale_values(model_fit, key):
    values = model_fit.estimates[key]
    return special.logit(values) if key == "rate" else values


def assert_matches_t_test(row, estimate, test, scale=1):
    low, high = np.array(test.confidence_interval()) * scale
    tolerance = 0.01 * (high - low)
    assert (row["estimate"], row["low"], row["high"]) == approx(
        (estimate, low, high), abs=tolerance
    )
    assert row["p"] == approx(test.pvalue, rel=0.05)


@pytest.fixture(scope="module")
def mixed_fit():
    return fit_design(
        PAIRED_NAMES, arm=("between", "b" * 8 + "a" * 16), visit=("within", ["2", "10"] * 12)
    )


@pytest.mark.parametrize("key", ["rate", "slope"])
def test_mixed_design_matches_t_tests(mixed_fit, key):
    effects = get_effects(mixed_fit, key)
    values = get_effect_scale_values(mixed_fit, key).reshape(12, 2)
    means, changes = values.mean(axis=1), values[:, 1] - values[:, 0]
    assert list(effects) == ["arm", "visit", "arm:visit"]
    for term, scores in (("arm", means), ("arm:visit", changes)):
        estimate = scores[:4].mean() - scores[4:].mean()
        assert_matches_t_test(effects[term], estimate, stats.ttest_ind(scores[:4], scores[4:]))
    # The visit's effect is the unweighted mean of the two arms' changes.
    estimate = (changes[:4].mean() + changes[4:].mean()) / 2
    test = stats.ttest_ind(changes[:4], -changes[4:])
    assert_matches_t_test(effects["visit"], estimate, test, scale=0.5)


def test_tables_sentences_and_plot_agree(mixed_fit):
    table = finish(build_effects_table(mixed_fit))
    assert table.to_csv().startswith("model,parameter,term,estimate,low,high,p,p_holm")
    visit = get_effects(mixed_fit, "rate")["visit"]
    sentence = finish(describe_effects(mixed_fit))[1]
    assert f"“visit 2”, which is {visit['estimate']:.2f} logits higher" in sentence
    points = finish(build_effects_plot(mixed_fit)).panels[0].marks[0]
    assert (points.y[1], points.y[1] + points.spread[1]) == approx(
        (visit["estimate"], visit["high"])
    )
    centers = {
        (row["parameter"], row["condition"]): row["group_centre"]
        for row in build_group_table(mixed_fit).rows()
    }
    differences = list(finish(build_differences_table(mixed_fit)).rows())
    assert len(differences) == 6 * 4
    for row in differences:
        second, first = (centers[row["parameter"], row[key]] for key in ("condition", "against"))
        assert row["difference"] == approx(second - first, abs=1e-9)
        assert row["paired"] == (row["condition"][0] == row["against"][0])


def test_reliability_is_the_residual_correlation(mixed_fit):
    row = next(finish(build_reliability_table(mixed_fit)).rows())
    logits = get_effect_scale_values(mixed_fit, "rate").reshape(12, 2)
    residuals = np.vstack([arm - arm.mean(axis=0) for arm in (logits[:4], logits[4:])])
    expected = stats.pearsonr(*residuals.T).statistic
    limits = np.tanh(np.arctanh(expected) + np.array([-1.96, 1.96]) / np.sqrt(12 - 4))
    assert list(row) == ["model", "parameter", "correlation", "low", "high"]
    assert row["correlation"] == approx(expected, abs=0.02)
    assert (row["low"], row["high"]) == approx(limits, abs=0.05)
    assert f"correlate at {row['correlation']:.2f}" in finish(describe_reliability(mixed_fit))[0]


def test_slope_is_per_unit_and_leaves_out_missing_scores():
    scores = 100 + 30 * LOGITS + np.random.default_rng(1).normal(0, 25, 24)
    model_fit = fit_design(NAMES, score=("covariate", [None, None, *scores[2:]]))
    expected = stats.linregress(scores[2:], get_effect_scale_values(model_fit, "rate")[2:])
    row = get_effects(model_fit, "rate")["score"]
    assert (row["estimate"], row["p"]) == approx((expected.slope, expected.pvalue), rel=0.05)
    assert "leaves out 2 fits" in finish(describe_effects(model_fit))[-1]
    assert np.isfinite(finish(fit_group(model_fit)).marginal_nll).all()


def test_three_groups_match_analysis_of_variance():
    model_fit = fit_design(NAMES, dose=("between", "abc" * 8))
    effects, values = get_effects(model_fit, "slope"), model_fit.estimates["slope"].reshape(8, 3)
    assert list(effects) == ["dose", "dose[b - a]", "dose[c - a]"]
    assert effects["dose"]["estimate"] is None
    assert effects["dose"]["p"] == approx(stats.f_oneway(*values.T).pvalue, rel=1e-3)
    assert effects["dose[c - a]"]["estimate"] == approx(
        np.mean(values[:, 2] - values[:, 0]), rel=1e-3
    )


def test_three_visits_match_hotelling_test():
    model_fit = fit_design([f"p{index // 3}" for index in range(24)], day=("within", "123" * 8))
    changes = np.diff(model_fit.estimates["slope"].reshape(8, 3))
    t_squared = 8 * changes.mean(axis=0) @ np.linalg.solve(np.cov(changes.T), changes.mean(axis=0))
    expected = stats.f.sf(t_squared * 6 / (2 * 7), 2, 6)
    assert get_effects(model_fit, "slope")["day"]["p"] == approx(expected, rel=1e-3)


@pytest.mark.parametrize(("names", "is_paired"), [(NAMES, False), (PAIRED_NAMES, True)])
def test_condition_is_between_or_within(names, is_paired):
    model_fit = fit_design(names, dose=("condition", "ab" * 12))
    first, second = model_fit.estimates["slope"].reshape(12, 2).T
    test = (stats.ttest_rel if is_paired else stats.ttest_ind)(second, first)
    assert_matches_t_test(get_effects(model_fit, "slope")["dose"], np.mean(second - first), test)


def test_collapsed_variance_is_stated():
    dataset = simulate_choice_dataset(1, [0.05, 0.05, 0.8, 0.8] * 4, [4] * 16, trials=100)
    sentences = finish(describe_effects(fit_design(NAMES[:16], dataset, arm=("between", "ab" * 8))))
    assert sentences[-1].startswith("Inverse temperature: the variance between people cannot")


def test_holm_adjustment_matches_hand_arithmetic():
    assert adjust_holm([0.04, 0.01, 0.6, 0.03]) == approx([0.09, 0.04, 0.6, 0.09])
    assert adjust_holm([0.7, 0.6]) == [1, 1]
