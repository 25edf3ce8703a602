"""A participant's results are the same alone as with any others, unless the fit is hierarchical."""

import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx

import rwcore
from rwcore.common.job import finish
from rwcore.fitting.constraints import FitOptions
from rwcore.fitting.estimation import fit_dataset
from rwcore.fitting.output.tables import build_estimates_table
from rwcore.fitting.recovery.parametric_bootstrap import run_parametric_bootstrap
from rwcore.likelihood.dataset_subsets import select_participants
from rwcore.likelihood.participant_values import ValueRange
from tests.fitting import reference_likelihoods
from tests.fitting.reference_likelihoods import extract_blocks
from tests.fitting.synthetic_data import (
    simulate_choice_dataset,
    simulate_rating_dataset,
    to_table_rows,
)


def recode_outcomes(dataset, offsets, scales):
    """Return `dataset` with each participant's outcomes scaled, and then shifted."""
    offset, scale = np.array([offsets, scales])[:, dataset.participant_indices]
    return replace(dataset, outcome=offset + scale * dataset.outcome)


def build_choice_study():
    dataset = simulate_choice_dataset(1, [0.3] * 5, [5] * 5, trials=24)
    return recode_outcomes(dataset, [0, -6, 0, 1, 3], [1, 8, 50, 0, 1])


def build_response_study():
    """Return three raters on different scales, and then two binary responders."""
    dataset = simulate_rating_dataset(1, [0.3] * 5, trial_count=24)
    response, is_yes = dataset.response, (dataset.response > 35) + 0 * dataset.response
    codings = [response, response / 10, response - 500, is_yes, 1 + is_yes]
    dataset = replace(dataset, response=np.choose(dataset.participant_indices, codings))
    return recode_outcomes(dataset, [0] * 5, [1, 5, 1, 2, 1])


def compute_estimate_rows(dataset, model, options):
    fit_set = finish(fit_dataset(dataset, [model], options))
    intervals = [finish(fit_set.model_fits[0].compute_intervals())]
    return [
        {key: cell for key, cell in row.items() if cell is not None and key != "response_model"}
        for row in finish(build_estimates_table(fit_set, intervals)).rows()
    ]


@pytest.mark.parametrize(
    ("build_study", "model", "priors"),
    [
        (build_choice_study, "associability", {}),
        (build_choice_study, "win-stay-lose-shift", {}),
        (build_choice_study, "rescorla-wagner", {"inverse_temperature": "gamma(2,3)"}),
        (build_response_study, "rescorla-wagner", {}),
        (build_response_study, "rescorla-wagner", {"intercept": "normal(0,100)"}),
    ],
)
def test_estimates_intervals_and_flags_are_equal_alone_and_together(build_study, model, priors):
    dataset, options = build_study(), FitOptions(priors=priors)
    rows = compute_estimate_rows(dataset, model, options)
    for index in (1, 3):
        alone = select_participants(dataset, np.array([index]))
        assert compute_estimate_rows(alone, model, options) == [rows[index]]


def test_each_participant_has_their_own_start_and_bounds():
    dataset = build_choice_study()
    (model_fit,) = finish(fit_dataset(dataset)).model_fits
    assert model_fit.parameter_values["start"].tolist() == [0.5, -2, 25, 0.5, 3.5]
    expected_nll, _ = reference_likelihoods.minimize_with_scipy(
        lambda params: reference_likelihoods.compute_choice_nll(
            extract_blocks(dataset, 1), params, -2
        ),
        ["rate", "inverse_temperature"],
        start_count=4,
        bounds={"inverse_temperature": (0, 50 / 8)},
    )
    assert model_fit.nll[1] == approx(expected_nll, abs=1e-5)


@pytest.mark.parametrize(
    ("value", "expected"),
    [(1, (0, 1)), (0, (0, 1)), (5, (0, 5)), (-2, (-2, 0)), (math.nan, (0, 1))],
)
def test_constant_is_the_alternative_to_zero(value, expected):
    assert ValueRange.from_participants(np.full(3, float(value)), np.zeros(3, int)) == expected


def test_methods_state_the_range_of_start():
    fit = rwcore.fit(to_table_rows(build_choice_study()), intervals=False)
    assert "start = between -2 and 25 by participant" in fit.methods().paragraph.replace("−", "-")
    assert "each participant's own range" in fit.methods().paragraph
    first_predictions = [row["prediction"] for row in fit.trials.rows() if row["trial"] == 1]
    assert first_predictions == [0.5, -2, 25, 0.5, 3.5]


def test_stay_rates_use_each_participants_own_start():
    binary = simulate_choice_dataset(1, [0.3] * 2, [5] * 2, trials=24)
    is_stay, is_win = np.diff(binary.choice.reshape(2, -1)) == 0, binary.outcome.reshape(2, -1) > 0
    fit = rwcore.fit(to_table_rows(recode_outcomes(binary, [0, 10], [1, 5])), intervals=False)
    expected = [is_stay[is_win[:, :-1]].mean(), is_stay[~is_win[:, :-1]].mean()]
    assert [row["observed"] for row in fit.predictive.rows()][-2:] == approx(expected)


def test_hierarchical_fit_pools_the_range():
    options = FitOptions({"rate": 0.3}, hierarchical=True)
    (model_fit,) = finish(fit_dataset(build_choice_study(), options=options)).model_fits
    assert model_fit.parameter_values["start"] == 22
    assert model_fit.objective.constraints.bounds == {"inverse_temperature": (0, 50 / 56)}


def test_hierarchical_baseline_has_the_pooled_observation_model():
    fit_set = finish(fit_dataset(build_response_study(), options=FitOptions(hierarchical=True)))
    for model_fit in (*fit_set.model_fits, fit_set.baseline_fit):
        assert (model_fit.estimates["noise"] > 0).all()


def test_bootstrap_agents_have_their_participants_bounds():
    fit_set = finish(fit_dataset(build_choice_study()))
    (refit,) = finish(run_parametric_bootstrap(fit_set, 1)).cohorts[0].refits
    maxima = refit.estimates["inverse_temperature"].reshape(5, -1).max(axis=1)
    assert (maxima <= 50 / np.array([1, 8, 50, 1, 1])).all() and maxima[0] > 50 / 8


def test_binary_and_continuous_responders_are_reported_separately():
    dataset = build_response_study()
    fit = rwcore.fit(to_table_rows(dataset), intervals=False)
    rows = list(fit.rows())
    assert [row["response_model"] for row in rows] == ["gaussian"] * 3 + ["logistic"] * 2
    assert rows[3]["nll"] == approx(
        reference_likelihoods.compute_binary_nll(extract_blocks(dataset, 3), rows[3])
    )
    people = {row["parameter"]: row["people"] for row in fit.group.rows()}
    assert people == {"rate": 5, "intercept": 3, "slope": 3, "noise": 3}
    assert "For 2 participants with binary responses" in fit.methods().paragraph
    assert all(
        1 <= row["fitted_response"] <= 2 for row in fit.trials.rows() if row["participant"] == "p4"
    )
    for kind in ("estimates", "simulated", "curve", "map"):
        assert fit.plot(kind, participant="p4").data
    assert "3 of the 5 people" in finish(run_parametric_bootstrap(fit.fit_set, 1)).notes[0]
