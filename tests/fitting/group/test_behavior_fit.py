"""The group model of a behavior model, against grid integration of a plain likelihood."""

import numpy as np
import pytest
from pytest import approx
from scipy import special, stats

from rwcore.common.job import finish
from rwcore.fitting.constraints import FitOptions
from rwcore.fitting.estimation import fit_dataset, fit_group
from tests.fitting.synthetic_data import (
    simulate_choice_dataset,
    simulate_irregular_choice_dataset,
    simulate_rating_dataset,
)


def fit_individually(dataset, model="rescorla-wagner", **options):
    return finish(fit_dataset(dataset, [model], FitOptions(**options))).model_fits[0]


def integrate_choices_on_grid(dataset, participant_index, mean, covariance):
    """Return −ln ∫ likelihood × prior for a delta rule with two options, on a grid of logits."""
    z_scores = np.stack(np.meshgrid(*[np.linspace(-6, 6, 61)] * 2), axis=-1).reshape(-1, 2)
    rate, fraction = special.expit(mean + z_scores @ np.linalg.cholesky(covariance).T).T
    log_density = stats.norm.logpdf(z_scores).sum(axis=1) + 2 * np.log(0.2)
    values, rows = np.full((2, len(rate)), 0.5), dataset.participant_indices == participant_index
    for choice, outcome in zip(dataset.choice[rows], dataset.outcome[rows], strict=True):
        log_density += special.log_expit(50 * fraction * (values[choice] - values[1 - choice]))
        values[choice] += rate * (outcome - values[choice])
    return -special.logsumexp(log_density)


@pytest.mark.parametrize("participant_count", [1, 2, 12])
def test_marginal_nll_matches_grid_integration(participant_count):
    rng = np.random.default_rng(3)
    rates = special.expit(rng.normal(-0.8, 0.7, participant_count))
    dataset = simulate_choice_dataset(3, rates, np.exp(rng.normal(1.5, 0.4, participant_count)))
    group_fit = finish(fit_group(fit_individually(dataset)))
    model = group_fit.logit_fit.model
    expected = [
        integrate_choices_on_grid(dataset, index, model.coefficients, model.covariance)
        for index in range(participant_count)
    ]
    assert group_fit.marginal_nll == approx(expected, abs=0.05 if participant_count > 2 else 0.2)
    assert group_fit.hyperparameter_count == 5


def test_group_fit_is_computed_once():
    model_fit = fit_individually(simulate_choice_dataset(1, [0.3, 0.5], [3, 4]))
    assert not model_fit.group_fit_cache
    assert finish(fit_group(model_fit)) is finish(fit_group(model_fit))


def test_model_without_searched_parameters_keeps_its_nll():
    fit_set = finish(fit_dataset(simulate_choice_dataset(1, [0.3, 0.5], [3, 4])))
    group_fit = finish(fit_group(fit_set.baseline_fit))
    assert group_fit.marginal_nll == approx([60 * np.log(2)] * 2)
    assert group_fit.hyperparameter_count == 0


def test_bounds_are_pooled_where_outcome_ranges_differ():
    dataset = simulate_irregular_choice_dataset(2)
    dataset.outcome[dataset.participant_indices == 0] /= 2
    group_fit = finish(fit_group(fit_individually(dataset)))
    assert group_fit.objective.constraints.bounds["inverse_temperature"] == (0, 50 / 80)


@pytest.mark.parametrize("noise_sd", [8, 0.05, 0])
def test_group_mean_of_ratings_is_the_mean_logit(noise_sd):
    logits = np.linspace(-2, 0, 8)
    dataset = simulate_rating_dataset(1, special.expit(logits), noise_sd=noise_sd)
    model_fit = fit_individually(dataset)
    group_fit = finish(fit_group(model_fit))
    assert group_fit.logit_fit.model.coefficients == approx([-1], abs=0.01 + noise_sd / 50)
    assert np.isfinite(group_fit.marginal_nll).all()
    assert group_fit.has_converged


def test_infinite_nll_counts_as_zero_likelihood(monkeypatch):
    model_fit = fit_individually(simulate_choice_dataset(1, [0.2, 0.3, 0.4], [4, 5, 6]))
    compute_nll = type(model_fit.evaluator).compute_nll

    def compute_diverging_nll(evaluator, values, participant_indices):
        nll = yield from compute_nll(evaluator, values, participant_indices)
        return np.where(values["rate"] > 0.5, np.inf, nll)

    monkeypatch.setattr(type(model_fit.evaluator), "compute_nll", compute_diverging_nll)
    group_fit = finish(fit_group(model_fit))
    assert np.isfinite(group_fit.marginal_nll).all()
    assert (group_fit.logit_fit.model.posterior_means[:, 0] < 0).all()
