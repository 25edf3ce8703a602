"""The group model of Gaussian likelihoods, whose marginal likelihood has a closed form."""

from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats

from rwcore.common.job import finish
from rwcore.fitting.group.contrasts import ErrorStratum, estimate_contrast
from rwcore.fitting.group.estimation import GroupDesign, fit_group_model
from rwcore.fitting.group.linear_model import COEFFICIENT_PRIOR_SD, MIN_SD, SD_PRIOR_SCALE


def fit_observations(observations, noise_sds, design):
    """Fit the group model to `observations` of the logits, with independent Gaussian noise."""

    def compute_nll(logits, rows):
        yield 0
        return -stats.norm.logpdf(observations[rows], logits, noise_sds[rows]).sum(axis=2)

    return finish(fit_group_model(compute_nll, observations, design))


@pytest.mark.parametrize("dimension", [1, 3, 10])
def test_marginal_nll_with_a_missing_visit_matches_closed_form(dimension):
    rng = np.random.default_rng(dimension)
    participants, visits = np.indices((14, 2)).reshape(2, -1)[:, 1:]
    noise_sds = rng.uniform(0.2, 0.8, (27, dimension))
    observations = rng.normal(size=(14, dimension))[participants] + rng.normal(0, noise_sds)
    predictors = np.column_stack([np.ones(27), visits - 0.5])
    fit = fit_observations(
        observations, noise_sds, GroupDesign(participants, visits, predictors, 13)
    )
    means = predictors @ fit.model.coefficients.reshape(2, dimension)
    for participant in range(14):
        rows = participants == participant
        is_observed = np.isin(np.arange(2).repeat(dimension), visits[rows])
        covariance = fit.model.covariance[is_observed][:, is_observed]
        expected = -stats.multivariate_normal.logpdf(
            observations[rows].ravel(),
            means[rows].ravel(),
            covariance + np.diag(noise_sds[rows].ravel() ** 2),
        )
        assert fit.marginal_nll[participant] == approx(expected, abs=0.01)
    assert fit.has_converged


def test_estimates_maximize_the_penalized_marginal_likelihood():
    rng = np.random.default_rng(0)
    noise_sds, groups = rng.uniform(0.2, 1, 30), np.arange(30) % 2 - 0.5
    observations = groups + rng.normal(0, np.hypot(0.8, noise_sds))

    def compute_cost(point):
        intercept, effect, factor = point
        variance = factor**2 + MIN_SD**2
        sds = np.sqrt(variance + noise_sds**2)
        penalty = (intercept**2 + effect**2) / COEFFICIENT_PRIOR_SD**2
        penalty += (factor / SD_PRIOR_SCALE) ** 2 - 3 * np.log(variance)
        return penalty / 2 - stats.norm.logpdf(observations, intercept + effect * groups, sds).sum()

    design = GroupDesign(np.arange(30), np.zeros(30, int), np.column_stack([groups**0, groups]), 30)
    model = fit_observations(observations[:, None], noise_sds[:, None], design).model
    expected = optimize.minimize(compute_cost, [0, 0, 1], bounds=[(-9, 9), (-9, 9), (0, 9)]).x
    assert [*model.coefficients, *abs(model.covariance_factor[0])] == approx(
        list(expected), abs=0.005
    )


def test_unconverged_fit_has_at_least_the_model_variance():
    design = GroupDesign(np.arange(6), np.zeros(6, int), np.ones((6, 1)), 6)
    model = fit_observations(np.linspace(0.4, 0.6, 6)[:, None], np.ones((6, 1)), design).model
    unconverged = replace(model, has_unconverged_sites=True)
    test = estimate_contrast(unconverged, np.ones(1), ErrorStratum(6, 5))
    precision = 6 / (1 + model.covariance[0, 0]) + COEFFICIENT_PRIOR_SD**-2
    assert test.high - test.estimate == approx(stats.t.ppf(0.975, 5) / precision**0.5, rel=0.005)
