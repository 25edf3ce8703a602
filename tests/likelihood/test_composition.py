"""Tests of composed models against plain loops, and of the errors for invalid compositions."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import lsq_linear

from rwcore import Model, Parameter
from rwcore.common.errors import InputError
from rwcore.common.job import finish
from rwcore.common.rng import RandomStream
from rwcore.fitting.estimation import fit_dataset, select_behavior_models
from rwcore.likelihood.batching import pack_trials
from rwcore.likelihood.composition import add_components
from rwcore.likelihood.evaluator import to_parameter_set
from rwcore.likelihood.least_squares import solve_least_squares
from rwcore.likelihood.parameter_levels import get_base_key
from rwcore.likelihood.trial_predictions import compute_trial_predictions
from rwcore.tasks.agent_simulation import resample_payoff_schedule, simulate_choices
from rwcore.tasks.registry import create_evaluator, simulate_dataset
from tests.fitting.synthetic_data import simulate_choice_dataset, simulate_rating_dataset
from tests.likelihood.composed_reference import (
    add_levels,
    build_random_go_no_go_dataset,
    compute_choice_probabilities,
    compute_response_nll,
)

LEARNERS = ["rescorla-wagner", "two-rates", "forgetting", "associability", "kalman"]
CHOICE_COMPONENTS = ["kernel", "lapse", "bias", "pavlovian", "forgone", "fictive"]
GO_NO_GO = build_random_go_no_go_dataset(0)
BANDIT = simulate_choice_dataset(0, [0.3, 0.6], [3, 5], trials=30)
RATINGS = simulate_rating_dataset(0, [0.2, 0.5], trial_count=40)
SPAN = 3


def build_evaluator(dataset, model):
    (behavior_model,), _ = select_behavior_models(dataset, [model])
    return create_evaluator(behavior_model, finish(pack_trials(dataset)))


def draw_values(behavior_model, rng):
    return {key: rng.uniform(0.1, 0.9) for key in behavior_model.parameters} | (
        {"variance": 1} if "variance" in behavior_model.parameters else {}
    )


def compute_nll(evaluator, values):
    participant_indices = np.arange(len(evaluator.dataset.participants))
    return finish(evaluator.compute_nll(to_parameter_set(values), participant_indices))[0]


def assert_matches_plain_loop(evaluator, values, is_fictive):
    dataset = evaluator.dataset
    expected = compute_choice_probabilities(dataset, values, SPAN, is_fictive)
    expected_nll = np.bincount(dataset.participant_indices, np.nan_to_num(-np.log(expected)))
    assert compute_nll(evaluator, values) == pytest.approx(expected_nll, abs=1e-8, rel=0)
    predictions = finish(compute_trial_predictions(evaluator, values))
    np.testing.assert_allclose(predictions.expected_behavior, expected, atol=1e-10)
    chosen_mask = dataset.stimulus_indices == dataset.choice[:, None]
    np.testing.assert_allclose(
        predictions.choice_probabilities[chosen_mask & ~np.isnan(expected)[:, None]],
        expected[~np.isnan(expected)],
    )


@pytest.mark.parametrize("seed", range(30))
def test_random_composition_matches_plain_loop(seed):
    rng = np.random.default_rng(seed)
    components = [name for name in rng.permutation(CHOICE_COMPONENTS) if rng.random() < 0.6]
    model_id, dataset = "+".join([LEARNERS[seed % 5], *components]), GO_NO_GO
    if seed % 3 == 0 and "pavlovian" not in components:
        dataset = replace(dataset, no_go_name=None)
    keys = sorted(
        build_evaluator(dataset, model_id).behavior_model.parameters.keys() - {"variance"}
    )
    level_keys = rng.choice(keys, rng.integers(4), replace=False).tolist()
    evaluator = build_evaluator(add_levels(dataset, level_keys, seed), model_id)
    values = draw_values(evaluator.behavior_model, rng)
    assert_matches_plain_loop(evaluator, values, "fictive" in components)


def test_custom_learner_takes_every_component_and_levels():
    model = Model(
        "custom",
        "Custom",
        (Parameter("rate", "", "Rate", "", 0.3), Parameter("v", "", "Start", "", 0, -9, 9)),
        lambda state, trial: {"v": state["v"] + trial.value("rate") * trial.error},
    )
    evaluator = build_evaluator(add_levels(GO_NO_GO, ["rate"]), model)
    composed = add_components(evaluator.behavior_model, CHOICE_COMPONENTS, GO_NO_GO)
    values = draw_values(composed, np.random.default_rng(0))
    assert_matches_plain_loop(replace(evaluator, behavior_model=composed), values, True)


def test_simulated_choices_follow_the_probabilities_of_the_plain_loop():
    dataset = add_levels(GO_NO_GO, ["rate", "option_bias", "lapse"])
    model_id = "+".join(["forgetting", *CHOICE_COMPONENTS])
    behavior_model = build_evaluator(dataset, model_id).behavior_model
    values = draw_values(behavior_model, np.random.default_rng(1))
    schedule = finish(resample_payoff_schedule(dataset, RandomStream(0)))
    simulated = finish(simulate_choices(behavior_model, values, schedule, RandomStream(1)))
    evaluator = create_evaluator(behavior_model, finish(pack_trials(simulated)))
    assert_matches_plain_loop(evaluator, values, True)
    probabilities = finish(compute_trial_predictions(evaluator, values)).choice_probabilities
    draws = RandomStream(1).draw_uniform(len(probabilities))[:, None]
    rows = np.flatnonzero(simulated.get_scored_mask())
    expected_columns = (np.nancumsum(probabilities, axis=1) <= draws).sum(axis=1)[rows]
    assert (simulated.choice[rows] == dataset.stimulus_indices[rows, expected_columns]).all()


@pytest.mark.parametrize(
    ("level_keys", "is_binary"),
    [
        ([], False),
        (["slope", "rate"], False),
        (["noise", "intercept", "drift"], False),
        (["slope", "drift"], True),
    ],
)
def test_response_fit_with_drift_matches_plain_loop_and_is_a_minimum(level_keys, is_binary):
    dataset = add_levels(simulate_rating_dataset(1, [0.3], is_binary=is_binary), level_keys)
    (model_fit,) = finish(fit_dataset(dataset, ["rescorla-wagner+drift"])).model_fits
    estimates = {key: values[0] for key, values in model_fit.estimates.items()}
    nll = compute_response_nll(dataset, 0, estimates, is_binary)
    assert model_fit.nll[0] == pytest.approx(nll, abs=1e-8, rel=0)
    for key in (key for key in estimates if get_base_key(key) != "rate"):
        for step in (-0.02, 0.02):
            moved = estimates | {key: estimates[key] + step}
            assert compute_response_nll(dataset, 0, moved, is_binary) > nll - 1e-6, key


def test_baseline_gets_the_drift_term():
    baseline_fit = finish(fit_dataset(RATINGS, ["rescorla-wagner+drift"])).baseline_fit
    response = RATINGS.response[:40]
    is_scored = ~np.isnan(response)
    expected = np.polyfit(np.linspace(0, 1, 40)[is_scored], response[is_scored], 1)
    estimates = [baseline_fit.estimates[key][0] for key in ("drift", "intercept")]
    assert estimates == pytest.approx(expected)


def test_simulated_responses_have_the_drift_and_the_noise_of_their_level():
    dataset = add_levels(RATINGS, ["noise"])
    values = {"rate": 0.3, "intercept": 5, "slope": 0, "drift": 39, "noise[a]": 0, "noise[b]": 1}
    evaluator = build_evaluator(dataset, "rescorla-wagner+drift")
    residuals = finish(simulate_dataset(evaluator, values, 1)).response - 4 - dataset.trial_numbers
    is_scored = dataset.get_scored_mask()
    assert ((abs(residuals) > 1e-9) == dataset.level_indices[:, 0])[is_scored].all()


@pytest.mark.parametrize("seed", range(8))
def test_sign_constrained_least_squares_matches_scipy(seed):
    columns, sign = np.random.default_rng(seed).normal(size=(12, 5)), (-1) ** seed
    solution = solve_least_squares((columns.T @ columns)[..., None], {}, [1, 2, 3], sign)
    bounds = np.array([(-np.inf, np.inf), *[sorted([0, sign * np.inf])] * 3]).T
    expected = lsq_linear(columns[:, :4], columns[:, 4], bounds, method="bvls").x
    assert [solution[index][0] for index in range(4)] == pytest.approx(expected, abs=1e-9)


def test_equivalent_ids_are_fitted_once_under_the_first():
    model_ids = ["rescorla-wagner-kernel", "rescorla-wagner+kernel", "kalman+lapse+bias"]
    models, _ = select_behavior_models(BANDIT, [*model_ids, "kalman+bias+lapse"])
    assert [model.id for model in models] == [model_ids[0], model_ids[2]]


@pytest.mark.parametrize(
    ("dataset", "model_id", "message"),
    [
        (BANDIT, "two-rates+kernal", r"Did you mean \+kernel"),
        (BANDIT, "two-rates+", r"The components are \+kernel, "),
        (BANDIT, "two-rates+drift", "it models responses, and the data has choices"),
        (RATINGS, "two-rates+lapse", "it models choices, and the data has responses"),
        (BANDIT, "two-rates+pavlovian", "needs a go/no-go task"),
        (BANDIT, "two-rates+forgone", "no outcome of an unchosen option"),
        (BANDIT, "rescorla-wagner-kernel+kernel", "already has it"),
        (BANDIT, "choice-kernel+kernel", "already has it"),
        (BANDIT, "choice-kernel+fictive", "learns no values"),
        (BANDIT, "win-stay-lose-shift+bias", "do not follow a softmax"),
        (
            replace(BANDIT, forgone_outcomes=np.where(np.eye(2)[BANDIT.choice], np.nan, 1)),
            "two-rates+fictive",
            "every unchosen option's outcome was shown",
        ),
    ],
)
def test_inapplicable_component_is_rejected(dataset, model_id, message):
    with pytest.raises(InputError, match=message):
        select_behavior_models(dataset, [model_id])
