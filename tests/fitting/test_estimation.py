"""Estimates, profile intervals and hierarchical fits, against SciPy and true parameter values."""

import math
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import optimize, stats

from rwcore.common.errors import InputError
from rwcore.common.job import finish
from rwcore.fitting.constraints import FitOptions
from rwcore.fitting.diagnostics import compute_fit_flags
from rwcore.fitting.estimation import fit_dataset, fit_group
from rwcore.likelihood.dataset_subsets import select_participants
from tests.fitting import reference_likelihoods
from tests.fitting.reference_likelihoods import (
    CHOICE_PARAMETER_KEYS,
    build_dataset,
    extract_blocks,
    minimize_with_scipy,
)
from tests.fitting.synthetic_data import (
    compute_nll_at,
    simulate_choice_dataset,
    simulate_irregular_choice_dataset,
    simulate_rating_dataset,
)


def fit_single_model(dataset, model="rescorla-wagner", **options):
    return finish(fit_dataset(dataset, [model], FitOptions(**options))).model_fits[0]


def get_participant_estimates(model_fit, participant_index):
    return {key: values[participant_index] for key, values in model_fit.estimates.items()}


@pytest.mark.parametrize("model", CHOICE_PARAMETER_KEYS)
def test_choice_fit_reaches_scipy_minimum(model):
    dataset = simulate_choice_dataset(len(model), [0.02, 0.7], [1, 6], trials=30)
    model_fit = fit_single_model(dataset, model)
    for participant_index in range(2):
        blocks = extract_blocks(dataset, participant_index)
        reference_nll, _ = minimize_with_scipy(
            lambda params, b=blocks: reference_likelihoods.compute_choice_nll(b, params),
            CHOICE_PARAMETER_KEYS[model],
            6,
        )
        assert model_fit.nll[participant_index] == approx(
            reference_likelihoods.compute_choice_nll(
                blocks, get_participant_estimates(model_fit, participant_index)
            ),
            abs=1e-9,
        )
        assert model_fit.nll[participant_index] <= reference_nll + 1e-4


def test_fit_finds_optimum_at_small_rate():
    # A very small rate with a large weight tracks the cumulative reward.
    dataset = simulate_choice_dataset(
        3, [0.004], [50], trials=200, reverse=False, reward_probabilities=(0.4, 0.6)
    )
    reference_nll, _ = minimize_with_scipy(
        lambda params: reference_likelihoods.compute_choice_nll(extract_blocks(dataset, 0), params),
        CHOICE_PARAMETER_KEYS["rescorla-wagner"],
        6,
    )
    model_fit = fit_single_model(dataset)
    assert model_fit.estimates["rate"][0] < 0.05 and model_fit.nll[0] <= reference_nll + 1e-4


def test_rating_fit_matches_least_squares():
    dataset = simulate_rating_dataset(2, [0.25])
    model_fit, blocks = fit_single_model(dataset), extract_blocks(dataset, 0)
    reference_nll, reference_params = minimize_with_scipy(
        lambda params: reference_likelihoods.compute_rating_nll(blocks, params), ["rate"], 4
    )
    x, y = reference_likelihoods.compute_signals(blocks, reference_params)
    slope, intercept = np.polyfit(x, y, 1)
    noise = (y - intercept - slope * x).std()
    assert get_participant_estimates(model_fit, 0) == approx(
        {**reference_params, "intercept": intercept, "slope": slope, "noise": noise}, rel=1e-3
    )
    assert model_fit.bic[0] == approx(2 * reference_nll + 4 * math.log(len(y)))
    assert model_fit.aic[0] == approx(2 * reference_nll + 8)


@pytest.mark.parametrize("fixed", [{"slope": 50}, {"intercept": 20}, {"noise": 5, "rate": 0.2}])
def test_rating_fit_accepts_fixed_response_parameters(fixed):
    dataset = simulate_rating_dataset(2, [0.25], trial_count=30)

    def compute_reference_nll(params):
        params = params | fixed
        x, y = reference_likelihoods.compute_signals(extract_blocks(dataset, 0), params)
        return -stats.norm.logpdf(
            y, params["intercept"] + params["slope"] * x, params["noise"]
        ).sum()

    bounds = {"rate": (0, 1), "intercept": (-50, 50), "slope": (0, 200), "noise": (1, 50)}
    reference_nll, _ = minimize_with_scipy(
        compute_reference_nll, [key for key in bounds if key not in fixed], 2, bounds=bounds
    )
    model_fit = fit_single_model(dataset, fixed={key: str(value) for key, value in fixed.items()})
    assert model_fit.nll[0] == approx(reference_nll, abs=1e-4)


def test_binary_response_fit_matches_scipy():
    dataset = simulate_rating_dataset(3, [0.3], is_binary=True)
    bounds = {"intercept": (-25, 25), "slope": (0, 50)}
    reference_nll, _ = minimize_with_scipy(
        lambda params: reference_likelihoods.compute_binary_nll(extract_blocks(dataset, 0), params),
        ["rate", *bounds],
        4,
        bounds=bounds,
    )
    assert fit_single_model(dataset).nll[0] == approx(reference_nll, abs=1e-4)


@pytest.mark.parametrize("model", ["mackintosh", "decaying-inhibition", "heidi"])
def test_nonsmooth_fit_reaches_dense_grid_minimum(model):
    dataset = simulate_rating_dataset(4, [0.3], trial_count=30, noise_sd=20)
    model_fit, axis_values = fit_single_model(dataset, model), np.linspace(0.005, 1, 40)
    grid = dict(
        zip(
            model_fit.objective.parameter_keys,
            (mesh.ravel() for mesh in np.meshgrid(axis_values, axis_values)),
            strict=True,
        )
    )
    assert (
        model_fit.nll[0]
        <= compute_nll_at(select_participants(dataset, np.zeros(1600, int)), model, grid).min()
        + 1e-6
    )


def test_map_fit_reports_unpenalized_nll_at_posterior_mode():
    dataset = simulate_choice_dataset(5, [0.8], [2], trials=30)
    blocks, keys = extract_blocks(dataset, 0), CHOICE_PARAMETER_KEYS["rescorla-wagner"]

    def compute_posterior_cost(params):
        rate, weight = stats.beta(2, 5), stats.gamma(3, loc=1, scale=2)
        return (
            reference_likelihoods.compute_choice_nll(blocks, params)
            - rate.logpdf(params[keys[0]])
            - weight.logpdf(params[keys[1]])
        )

    _, mode = minimize_with_scipy(
        compute_posterior_cost, keys, 2, bounds={keys[0]: (0.01, 0.99), keys[1]: (1.01, 50)}
    )
    model_fit = fit_single_model(
        dataset, priors={"rate": "beta(2,5)", "inverse_temperature": "1+gamma(3,2)"}
    )
    assert get_participant_estimates(model_fit, 0) == approx(mode, abs=1e-3)
    assert model_fit.nll[0] == approx(
        reference_likelihoods.compute_choice_nll(blocks, mode), abs=1e-3
    )


@pytest.mark.parametrize("model", ["two-rates", "associability", "win-stay-lose-shift"])
def test_fit_is_invariant_to_data_representation(model):
    dataset = simulate_choice_dataset(
        6, [0.1, 0.3, 0.6], [8, 3, 5], trials=40, reward_probabilities=(0.2, 0.5, 0.8)
    )
    first, permutation = fit_single_model(dataset, model), np.array([2, 0, 1])
    assert (
        fit_single_model(select_participants(dataset, permutation), model).nll.tolist()
        == first.nll[permutation].tolist()
    )
    assert fit_single_model(select_participants(dataset, permutation[:1]), model).nll[0] == approx(
        first.nll[2], abs=1e-10
    )
    recoded = replace(
        dataset, outcome=520 * dataset.outcome - 260, choice=permutation[dataset.choice]
    )
    second = fit_single_model(recoded, model)
    assert second.nll == approx(first.nll, abs=1e-6)
    for key, values in first.estimates.items():
        scale = 520 if key == "inverse_temperature" else 1
        assert scale * second.estimates[key] == approx(values, abs=2e-3, rel=2e-3)


def test_lab_model_fit_is_invariant_to_outcome_scale():
    dataset = simulate_rating_dataset(7, [0.2], trial_count=30)
    large = replace(dataset, outcome=100 * dataset.outcome)
    assert fit_single_model(large, "mackintosh").nll == approx(
        fit_single_model(dataset, "mackintosh").nll, abs=1e-6
    )


def test_baseline_is_uniform_over_offered_options():
    dataset = simulate_irregular_choice_dataset(1)
    counts = np.log((dataset.stimulus_indices >= 0).sum(axis=1)) * (dataset.choice >= 0)
    assert finish(fit_dataset(dataset)).baseline_fit.nll == approx(
        np.bincount(dataset.participant_indices, counts)
    )


def test_interval_limits_match_scipy_profile_likelihood():
    dataset = simulate_choice_dataset(8, [0.2, 0.3], [4, 4], trials=160)
    model_fit, critical = fit_single_model(dataset), stats.chi2.ppf(0.95, 1) / 2
    for key, interval_limits in finish(model_fit.compute_intervals()).items():
        (other,) = set(model_fit.estimates) - {key}
        for (participant_index, _), limit in np.ndenumerate(interval_limits):
            blocks = extract_blocks(dataset, participant_index)
            limits = reference_likelihoods.REFERENCE_BOUNDS.get(other, (0, 1))
            profile = optimize.minimize_scalar(
                lambda x, b=blocks, reference_params={key: limit}, name=other: (
                    reference_likelihoods.compute_choice_nll(b, reference_params | {name: x})
                ),
                bounds=limits,
            )
            assert profile.fun - model_fit.nll[participant_index] == approx(critical, abs=0.005)


def test_profile_intervals_have_nominal_coverage():
    rng = np.random.default_rng(9)
    true_values = {
        "rate": rng.uniform(0.1, 0.7, 400),
        "inverse_temperature": rng.uniform(2, 6, 400),
    }
    intervals = finish(
        fit_single_model(
            simulate_choice_dataset(9, *true_values.values(), trials=120)
        ).compute_intervals()
    )
    for key, (low, high) in ((key, limits.T) for key, limits in intervals.items()):
        assert ((low <= true_values[key]) & (true_values[key] <= high)).mean() == approx(
            0.95, abs=0.03
        )


def test_random_choices_leave_rate_unidentified():
    fit_set = finish(fit_dataset(simulate_choice_dataset(10, [0.3], [0])))
    assert finish(fit_set.model_fits[0].compute_intervals())["rate"].tolist() == [[0, 1]]
    (flags,) = compute_fit_flags(fit_set.model_fits[0], fit_set.baseline_fit)
    assert {"no better than chance", "rate not identified"} <= set(flags)


def test_fit_flags_handle_degenerate_participants():
    perfect, absent = [([0, 1], 0, 1)] * 40, [([0, 1], -1, math.nan)]
    short = [([0, 1], 0, 0), ([0, 1], 1, 1), ([0, 1], 1, 0)]
    fit_set = finish(fit_dataset(build_dataset([[perfect], [short], [absent]], "AB")))
    (model_fit,) = fit_set.model_fits
    flags = compute_fit_flags(model_fit, fit_set.baseline_fit)
    assert model_fit.nll[0] == approx(math.log(2), abs=1e-5) and math.isnan(model_fit.nll[2])
    assert "too few trials" not in flags[0] and "too few trials" in flags[1]
    assert flags[2] == ["too few trials"]
    bounded = finish(
        fit_dataset(
            simulate_choice_dataset(1, [0.6], [6]), [], FitOptions(bounds={"rate": "0:0.1"})
        )
    )
    assert (
        "rate at its upper bound"
        in compute_fit_flags(bounded.model_fits[0], bounded.baseline_fit)[0]
    )


def test_constant_responses_are_flagged_as_chance_level():
    dataset = simulate_rating_dataset(1, [0.2, 0.3])
    constant_dataset = replace(
        dataset, response=np.where(dataset.participant_indices == 0, 50, dataset.response)
    )
    fit_set = finish(fit_dataset(constant_dataset))
    assert np.isfinite(fit_set.model_fits[0].nll).all()
    assert (
        "no better than chance" in compute_fit_flags(fit_set.model_fits[0], fit_set.baseline_fit)[0]
    )


@pytest.fixture(scope="module")
def hierarchical_sample():
    """Return the true rates, the dataset and the hierarchical fit of 80 participants."""
    rng = np.random.default_rng(11)
    rates = 1 / (1 + np.exp(-rng.normal(-0.8, 0.7, 80)))
    dataset = simulate_choice_dataset(11, rates, np.exp(rng.normal(1.4, 0.3, 80)), trials=50)
    return rates, dataset, fit_single_model(dataset, hierarchical=True)


def test_hierarchical_fit_reduces_rate_error_at_50_trials(hierarchical_sample):
    rates, dataset, hierarchical_fit = hierarchical_sample
    errors = [
        np.std(model_fit.estimates["rate"] - rates)
        for model_fit in (hierarchical_fit, fit_single_model(dataset))
    ]
    assert errors[0] < 0.75 * errors[1]
    rate_model = finish(fit_group(hierarchical_fit)).parameter_models["rate"]
    assert (rate_model.compute_mean(np.ones(1)), rate_model.get_sd(0)) == approx(
        (-0.8, 0.7), abs=0.3
    )
    assert hierarchical_fit.optimize_result.converged.all()


def test_hierarchical_estimate_is_scipy_posterior_mode(hierarchical_sample):
    _, dataset, hierarchical_fit = hierarchical_sample
    blocks = extract_blocks(dataset, 3)
    model = finish(fit_group(hierarchical_fit)).logit_fit.model
    prior = stats.multivariate_normal(model.coefficients, model.covariance)

    def to_values(logits):
        rate, fraction = 1 / (1 + np.exp(-logits))
        return {"rate": rate, "inverse_temperature": 50 * fraction}

    def compute_cost(logits):
        nll = reference_likelihoods.compute_choice_nll(blocks, to_values(logits))
        return nll - prior.logpdf(logits)

    expected = to_values(optimize.minimize(compute_cost, model.coefficients).x)
    assert get_participant_estimates(hierarchical_fit, 3) == approx(expected, rel=2e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fixed": {"rte": "1"}}, "Did you mean rate"),
        ({"fixed": {"rate": "2"}}, "between 0 and 1"),
        ({"bounds": {"rate": "0.5"}}, "LOW:HIGH"),
        ({"bounds": {"rate": "0.5:0.2"}}, "must be below"),
        ({"fixed": {"rate": "1"}, "bounds": {"rate": "0:1"}}, "cannot both"),
        ({"priors": {"rate": "beta(0.5,0.5)"}}, "infinite at an end"),
        ({"priors": {"rate": "2+exponential(1)"}}, "no values between 0 and 1"),
        ({"priors": {"rate": "beta(2,2)"}, "hierarchical": True}, "State none"),
        ({"hierarchical": True}, "at least 5 people"),
    ],
)
def test_fit_rejects_invalid_options(options, message):
    with pytest.raises(InputError, match=message):
        fit_single_model(simulate_choice_dataset(1, [0.3], [3]), **options)


def test_fit_options_override_unscoped_and_default_values():
    options = FitOptions({"rate": "0.2", "forgetting.rate": "0.6"}, {"start": "0:1"})
    fit_set = finish(
        fit_dataset(
            simulate_choice_dataset(1, [0.3], [3]), ["rescorla-wagner", "forgetting"], options
        )
    )
    assert [model_fit.parameter_values["rate"] for model_fit in fit_set.model_fits] == [0.2, 0.6]
    assert list(fit_set.model_fits[0].estimates) == ["inverse_temperature", "start"]


def test_fit_rejects_zero_likelihood():
    with pytest.raises(InputError, match="p0 no chance at all"):
        fit_single_model(
            simulate_choice_dataset(1, [0.3], [1]), "win-stay-lose-shift", fixed={"lapse": "0"}
        )
