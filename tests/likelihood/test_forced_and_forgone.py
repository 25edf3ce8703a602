"""Forced trials, forgone outcomes and falling responses, checked against scalar loops and SciPy."""

import math
from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from pytest import approx

from rwcore import Model, Parameter
from rwcore.common.job import finish
from rwcore.common.rng import RandomStream
from rwcore.fitting.diagnostics import compute_fit_flags
from rwcore.fitting.estimation import fit_dataset
from rwcore.likelihood.batching import pack_trials
from rwcore.likelihood.behavior_models import build_choice_models
from rwcore.likelihood.evaluator import to_parameter_set
from rwcore.likelihood.trial_predictions import compute_trial_predictions
from rwcore.models.base import Variable
from rwcore.tasks.agent_simulation import resample_payoff_schedule, simulate_choices
from rwcore.tasks.registry import create_evaluator, create_task, simulate_dataset
from tests.fitting import reference_likelihoods
from tests.fitting.reference_likelihoods import CHOICE_PARAMETER_KEYS, build_dataset, extract_blocks
from tests.fitting.synthetic_data import (
    build_evaluator,
    compute_nll_at,
    simulate_choice_dataset,
    simulate_irregular_choice_dataset,
    simulate_rating_dataset,
)

NAN = math.nan


def add_forced_and_forgone(dataset, outcomes):
    """Force a fifth of the choices, and show one of `outcomes` for most unchosen options."""
    rng, options = np.random.default_rng(5), dataset.stimulus_indices
    shown_mask = (options >= 0) & (options != dataset.choice[:, None])
    shown_mask &= rng.random(options.shape) < 0.7
    return replace(
        dataset,
        forced_mask=rng.random(len(options)) < 0.2,
        forgone_outcomes=np.where(shown_mask, rng.choice(outcomes, options.shape), NAN),
    )


def compute_reference_probability(params, options, choice, values, kernel, last_result):
    """Return the probability of `choice`. `last_result` is the last choice and whether it won."""
    if "bias" in params:
        return params["bias"] if choice == options[0] else (1 - params["bias"]) / (len(options) - 1)
    if "lapse" in params:
        last_choice, has_won = last_result
        probability = 1 / len(options)
        if last_choice in options:
            is_repeat = choice == last_choice
            probability = is_repeat if has_won else (not is_repeat) / (len(options) - 1)
        return params["lapse"] / len(options) + (1 - params["lapse"]) * probability
    odds = {
        option: math.exp(
            params.get("inverse_temperature", 0) * values[option]
            + params.get("kernel_weight", 0) * kernel[option]
        )
        for option in options
    }
    return odds[choice] / sum(odds.values())


def compute_reference_nll(dataset, participant_index, params, start, span):
    """Return one participant's NLL by a scalar loop. The keys of `params` select the model."""
    nll, block_index, labels = 0, None, range(len(dataset.stimulus_labels))
    for row in np.flatnonzero(dataset.participant_indices == participant_index).tolist():
        if dataset.block_indices[row] != block_index:
            block_index, last_result = dataset.block_indices[row], (None, None)
            values, kernel, attention, variance = (
                dict.fromkeys(labels, initial) for initial in (start, 0, 1, 1)
            )
        options = [option for option in dataset.stimulus_indices[row].tolist() if option >= 0]
        choice, outcome = int(dataset.choice[row]), float(dataset.outcome[row])
        if choice < 0:
            continue
        if not dataset.forced_mask[row]:
            nll -= math.log(
                compute_reference_probability(params, options, choice, values, kernel, last_result)
            )
        last_result = (None if math.isnan(outcome) else choice, outcome > start)
        shown = dict(zip(options, dataset.forgone_outcomes[row].tolist(), strict=False))
        shown[choice] = outcome
        for option in labels:
            kernel[option] += params.get("kernel_rate", 0) * ((option == choice) - kernel[option])
            if not math.isnan(error := shown.get(option, NAN) - values[option]):
                rate = params.get(
                    "rate_better" if error > 0 else "rate_worse", params.get("rate", 0)
                )
                if "diffusion" in params:
                    variance[option] += params["diffusion"]
                    rate = variance[option] / (variance[option] + params["outcome_noise"])
                    variance[option] *= 1 - rate
                values[option] += rate * attention[option] * error
                surprise = abs(error) / span
                attention[option] += params.get("attention_rate", 0) * (
                    surprise - attention[option]
                )
            elif not math.isnan(outcome):
                variance[option] += params.get("diffusion", 0)
                values[option] += params.get("forgetting", 0) * (start - values[option])
    return nll


@pytest.mark.parametrize("model", CHOICE_PARAMETER_KEYS)
def test_choice_nll_matches_reference_with_forced_and_forgone(model):
    dataset = add_forced_and_forgone(simulate_irregular_choice_dataset(12), [-30, 5, 70])
    rng = np.random.default_rng(2)
    values = {key: rng.random(5) * 0.3 + 0.02 for key in CHOICE_PARAMETER_KEYS[model]}
    expected = [
        compute_reference_nll(dataset, index, {key: values[key][index] for key in values}, 20, 100)
        for index in range(5)
    ]
    assert compute_nll_at(dataset, model, values) == approx(expected, abs=1e-9)


def test_fit_matches_scipy_and_counts_only_free_choices():
    dataset = add_forced_and_forgone(simulate_choice_dataset(1, [0.3], [5], trials=40), [0, 1])
    fit_set = finish(fit_dataset(dataset))
    expected_nll, _ = reference_likelihoods.minimize_with_scipy(
        lambda params: compute_reference_nll(dataset, 0, params, 0.5, 1),
        CHOICE_PARAMETER_KEYS["rescorla-wagner"],
        start_count=4,
    )
    free_count, (model_fit,) = 40 - dataset.forced_mask.sum(), fit_set.model_fits
    assert model_fit.trial_counts.tolist() == [free_count]
    assert model_fit.bic == approx([2 * expected_nll + 2 * math.log(free_count)], abs=1e-4)
    assert fit_set.baseline_fit.nll == approx([free_count * math.log(2)])


def test_forced_trial_has_a_prediction_but_no_probability():
    dataset = replace(
        build_dataset([[[([0, 1], 1, 1), ([0, 1], 1, 0)]]], "AB"),
        forced_mask=np.array([True, False]),
        forgone_outcomes=np.array([[0, NAN], [NAN, NAN]]),
    )
    evaluator = build_evaluator(dataset, "rescorla-wagner")
    result = finish(compute_trial_predictions(evaluator, {"rate": 0.5, "inverse_temperature": 2}))
    assert result.stimulus_values.tolist() == [[0.5, 0.5], [0.25, 0.75]]
    assert result.expected_behavior == approx([NAN, 1 / (1 + math.exp(-1))], nan_ok=True)
    assert dataset.describe_trial(0) == "had to take B, and got 1 (A would have given 0)"


@pytest.mark.parametrize("absent_cues", [False, True])
def test_custom_model_learns_from_forgone_outcomes(absent_cues):
    def update(state, trial):
        presence = trial.present if absent_cues else 1
        return {"v": state["v"] + presence * trial.value("rate") * trial.error}

    parameters = [Parameter("rate", "k", "Rate", "", 0.1), Parameter("v", "V", "Start", "", 0)]
    model = Model("delta", "Delta", parameters, update, absent_cues=absent_cues)
    dataset = simulate_irregular_choice_dataset(12, participant_count=2)
    dataset = add_forced_and_forgone(dataset, [-30, 5, 70])
    behavior_model = create_task(dataset).build_behavior_models(model)["delta"]
    evaluator = create_evaluator(behavior_model, finish(pack_trials(dataset)))
    params = {"rate": 0.3, "inverse_temperature": 0.05, "start": 20}
    nll = finish(evaluator.compute_nll(to_parameter_set(params), np.arange(2)))
    assert nll[0] == approx([compute_reference_nll(dataset, i, params, 20, 100) for i in range(2)])


def test_state_without_a_cue_axis_is_updated_once_per_trial():
    def update(state, trial):
        count = state["count"] + 1
        return {"count": count, "v": state["v"] + trial.present * trial.error / count}

    state = [Variable("v"), Variable("count", axes=())]
    model = Model("mean", "Running mean", [], update, state=state, absent_cues=True)
    dataset = replace(
        build_dataset([[[([0, 1], 0, 4), ([0, 1], 0, 0), ([0, 1], 0, 0)]]], "AB"),
        forgone_outcomes=np.array([[NAN, 2], [NAN, 8], [NAN, NAN]]),
    )
    behavior_model = create_task(dataset).build_behavior_models(model)["mean"]
    evaluator = create_evaluator(behavior_model, finish(pack_trials(dataset)))
    result = finish(compute_trial_predictions(evaluator, {"inverse_temperature": 1}))
    assert result.stimulus_values.tolist() == [[0, 0], [4, 2], [2, 5]]


@pytest.mark.parametrize("model", ["forgetting", "rescorla-wagner-kernel"])
def test_simulated_frequencies_match_reference_with_full_feedback(model):
    agent_count, payoffs = 4000, np.array([[1.0, 0], [0, 1], [1, 1], [1, 0]])
    params = {
        key: 2.5 if key in reference_likelihoods.REFERENCE_BOUNDS else 0.4
        for key in CHOICE_PARAMETER_KEYS[model]
    }

    def build_full_feedback_dataset(choices, copy_count=1):
        block = [([0, 1], choice, payoffs[trial, choice]) for trial, choice in enumerate(choices)]
        forgone = np.where(np.array(choices)[:, None] == [0, 1], NAN, payoffs)
        return replace(
            build_dataset([[block]] * copy_count, "AB"),
            forced_mask=np.tile([False, True, False, False], copy_count),
            forgone_outcomes=np.tile(forgone, (copy_count, 1)),
        )

    observed = build_full_feedback_dataset([0, 1, 0, 0], agent_count)
    schedule = finish(resample_payoff_schedule(observed, RandomStream(1)))
    simulated = finish(
        simulate_choices(build_choice_models()[model], params, schedule, RandomStream(1))
    )
    counts = Counter(map(tuple, simulated.choice.reshape(agent_count, 4).tolist()))
    for choices in product([0, 1], [1], [0, 1], [0, 1]):
        dataset = build_full_feedback_dataset(choices)
        probability = math.exp(-compute_reference_nll(dataset, 0, params, 0.5, 1))
        tolerance = 4 * math.sqrt(probability / agent_count)
        assert counts.pop(choices, 0) / agent_count == approx(probability, abs=tolerance)
    assert not counts
    expected = np.where(
        simulated.choice[:, None] == [0, 1], NAN, np.tile(payoffs, (agent_count, 1))
    )
    np.testing.assert_array_equal(simulated.forgone_outcomes, expected)


def test_simulation_keeps_the_feedback_of_each_trial():
    dataset = add_forced_and_forgone(simulate_irregular_choice_dataset(3), [-30, 5, 70])
    values = {"rate": 0.3, "inverse_temperature": 0.1}
    simulated = finish(simulate_dataset(build_evaluator(dataset, "rescorla-wagner"), values, 1))
    has_feedback = (dataset.choice >= 0) & ~np.isnan(dataset.outcome)
    assert not np.isnan(simulated.outcome[has_feedback]).any()
    assert (simulated.choice == dataset.choice)[dataset.forced_mask].all()
    hidden_counts = [np.isnan(data.forgone_outcomes).sum(axis=1) for data in (dataset, simulated)]
    assert np.equal(*hidden_counts)[has_feedback].all()


@pytest.mark.parametrize("is_binary", [False, True])
def test_falling_fit_mirrors_the_reference_fit_of_the_rising_response(is_binary):
    rising = simulate_rating_dataset(1, [0.3], is_binary=is_binary)
    falling = replace(rising, response=1 - rising.response, is_falling=True)
    compute_nll, keys = (
        (reference_likelihoods.compute_binary_nll, ["rate", "intercept", "slope"])
        if is_binary
        else (reference_likelihoods.compute_rating_nll, ["rate"])
    )
    blocks = extract_blocks(rising, 0)
    expected_nll, expected = reference_likelihoods.minimize_with_scipy(
        lambda params: compute_nll(blocks, params),
        keys,
        start_count=4,
        bounds={"intercept": (-25, 25), "slope": (0, 50)},
    )
    (model_fit,) = finish(fit_dataset(falling)).model_fits
    assert model_fit.nll == approx([expected_nll], abs=1e-5)
    assert model_fit.estimates["rate"] == approx([expected["rate"]], abs=1e-3)
    assert model_fit.estimates["slope"][0] < 0
    for key, ((low, high),) in finish(model_fit.compute_intervals()).items():
        assert low < model_fit.estimates[key][0] < high


@pytest.mark.parametrize("responses", [(0, 1, 1, 1, 1, 1), (0, 5, 7, 8, 9, 9)])
def test_falling_slope_is_never_positive(responses):
    trials = [([0], response, 1) for response in responses]
    dataset = replace(build_dataset([[trials]], "A", "response"), is_falling=True)
    fit_set = finish(fit_dataset(dataset))
    assert fit_set.model_fits[0].estimates["slope"] == approx([0], abs=1e-9)
    (flags,) = compute_fit_flags(fit_set.model_fits[0], fit_set.baseline_fit)
    assert "slope at its upper bound" in flags
