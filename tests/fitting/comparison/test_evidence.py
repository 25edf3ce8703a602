"""The integrated evidence against a plain likelihood on a dense grid."""

import math

import numpy as np
from pytest import approx
from scipy import stats
from scipy.special import expit, logsumexp

import rwcore
from rwcore.common.job import finish
from rwcore.fitting.comparison.evidence import compute_integrated_evidence
from rwcore.fitting.estimation import fit_dataset, fit_group
from tests.fitting.comparison.simulated_studies import simulate_choices, simulate_responses
from tests.fitting.reference_likelihoods import extract_blocks
from tests.fitting.synthetic_data import to_table_rows


def compute_grid_nll(trials, rates, inverse_temperatures):
    values, nll = np.full((2, *rates.shape), 0.5), 0
    for _, choice, outcome in trials:
        nll += np.logaddexp(0, inverse_temperatures * (values[1 - choice] - values[choice]))
        values[choice] += rates * (outcome - values[choice])
    return nll


def test_scores_are_grid_integrals_plus_an_equal_part_of_the_penalty():
    dataset = simulate_choices(np.random.default_rng(0), 6, trial_count=60)
    (model_fit,) = finish(fit_dataset(dataset)).model_fits
    evidence = finish(compute_integrated_evidence(model_fit))
    group_model = finish(fit_group(model_fit)).logit_fit.model
    axis = np.arange(-9, 7, 0.1)
    logits = np.stack(np.meshgrid(axis, axis), axis=-1)
    prior = stats.multivariate_normal(group_model.coefficients, group_model.covariance)
    log_masses = prior.logpdf(logits) + math.log(0.1**2)
    rates, inverse_temperatures = expit(logits[..., 0]), 50 * expit(logits[..., 1])
    log_integrals = [
        logsumexp(log_masses - compute_grid_nll(trials, rates, inverse_temperatures))
        for (trials,) in (extract_blocks(dataset, index) for index in range(6))
    ]
    penalty = 2 * math.log(6) + 3 * 2
    assert evidence.scores == approx(-2 * np.array(log_integrals) + penalty / 6, abs=0.15)


def test_closed_form_parameters_cost_what_they_do_in_bic():
    dataset = simulate_responses(np.random.default_rng(0), 4, trial_count=30)
    evidence = finish(compute_integrated_evidence(finish(fit_dataset(dataset)).baseline_fit))
    variances = dataset.response.reshape(4, 30).var(axis=1)
    assert evidence.scores == approx(30 * np.log(2 * np.pi * np.e * variances) + 2 * math.log(30))


def test_visits_of_one_participant_are_integrated_jointly():
    rng = np.random.default_rng(0)
    dataset = simulate_choices(rng, 12, trial_count=30)
    columns = {"person": np.arange(12) // 2, "visit": ["a", "b"] * 6}
    columns["score"] = np.repeat(["1", "5", "2", "9", "4", ""], 2)
    table = [row[1:] for row in to_table_rows(dataset, **columns)]
    roles = {"participant": "person", "within": "visit", "covariate": "score"}
    (model_fit,) = rwcore.fit(table, progress=False, **roles).fit_set.model_fits
    scores = finish(compute_integrated_evidence(model_fit)).scores
    group_model = finish(fit_group(model_fit)).logit_fit.model
    expected = []
    for index, means in enumerate(group_model.prior_means):
        logits = rng.multivariate_normal(means, group_model.covariance, 10_000).T.reshape(2, 2, -1)
        nll = sum(
            compute_grid_nll(extract_blocks(dataset, 2 * index + visit)[0], rates, 50 * fractions)
            for visit, (rates, fractions) in enumerate(expit(logits))
        )
        expected.append(-2 * logsumexp(-nll, b=1 / len(nll)))
    penalty = 8 * math.log(5) + 10 * 2  # Four terms for two parameters, and a 4 × 4 covariance.
    assert len(scores) == 6  # The participant without a score counts once.
    assert scores[:5] - penalty / 6 == approx(expected, abs=0.4)
