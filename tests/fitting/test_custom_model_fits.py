"""Fits of a custom `Model` match reference loops and its simulation, or raise ModelError."""

import copy
import math
import pickle
import random
from dataclasses import replace

import numpy as np
import pytest
from pytest import approx
from scipy import stats

import rwcore
from rwcore import MODELS, Model, ModelError, Parameter
from rwcore.common.errors import InputError
from rwcore.common.job import finish
from rwcore.fitting.constraints import format_option_values

UNIT_RESPONSE = {"intercept": 0, "slope": 1, "noise": 0.5}
RNG = random.Random(7)
TRIALS = [(RNG.choice(["A", "B", "AB", "ABC"]), RNG.randint(0, 1)) for _ in range(40)]
CHOICES = {
    "choice": RNG.choices("AB", k=40),
    "reward": RNG.choices([0, 1, 1, None], k=40),
}


def create_parameter(key, default=0.3, **options):
    return Parameter(key, "", key, "", default, **options)


def update_by_beta(state, trial):
    return {"v": state["v"] + trial.beta * trial.error}


def create_model(*parameters, update=update_by_beta, **options):
    return Model("own", "Own", parameters or [create_parameter("beta")], update, **options)


def create_ratings(ratings):
    cues, outcomes = zip(*TRIALS, strict=True)
    return {
        "cues": ["+".join(trial_cues) for trial_cues in cues],
        "outcome": outcomes,
        "rating": list(ratings),
    }


def compute_reference_predictions(beta, betan, start=0.0):
    strengths, predictions = dict.fromkeys("ABC", start), []
    for cues, outcome in TRIALS:
        predictions.append(sum(strengths[cue] for cue in cues))
        for cue in cues:
            strengths[cue] += (beta if outcome else betan) * (outcome - predictions[-1])
    return predictions


def fit_one_participant(data, model, **options):
    (row,) = rwcore.fit(data, model, intervals=False, progress=False, **options).rows()
    return row


def test_fitted_none_means_no_free_parameter():
    assert create_model(fitted=None) == create_model()


def test_fitted_that_is_not_a_mapping_raises():
    with pytest.raises(ModelError, match="expected a dict"):
        create_model(fitted=["beta"])


def test_beta_without_betan_is_recovered():
    model = create_model(create_parameter("beta", 0.9), fitted={"beta": [0, 1]})
    row = fit_one_participant(create_ratings(compute_reference_predictions(0.3, 0.3)), model)
    assert row["beta"] == approx(0.3, abs=1e-3)


@pytest.mark.parametrize(("bounds", "expected"), [((0, 5), 3), ((-2, 1), -0.5)])
def test_bounds_outside_the_unit_range_are_searched(bounds, expected):
    model = create_model(
        create_parameter("gain"),
        create_parameter("lambda", 1),
        update=lambda state, trial: {"v": state["v"] + trial.value("gain") / 10 * trial.error},
        fitted={"gain": bounds, "lambda": 1},
    )
    ratings = create_ratings(compute_reference_predictions(expected / 10, expected / 10))
    row = fit_one_participant(ratings, model, response_direction="rising")
    assert row["gain"] == approx(expected, abs=1e-2)


def test_default_from_resolves_parameter_declared_later():
    dependent = create_parameter("betan", 0.9, default_from="beta")
    model = create_model(dependent, create_parameter("beta"), fitted={"beta": (0, 1)})
    row = fit_one_participant(create_ratings(compute_reference_predictions(0.2, 0.2)), model)
    assert row["beta"] == approx(0.2, abs=1e-3)


@pytest.mark.parametrize("key", ["span", "start", "k"])
def test_parameter_named_like_an_internal_one_is_recovered(key):
    model = create_model(
        create_parameter(key),
        update=lambda state, trial: {"v": state["v"] + trial.value(key) * trial.error},
        fitted={key: (0, 1)},
    )
    assert fit_one_participant(create_ratings(compute_reference_predictions(0.2, 0.2)), model)[
        key
    ] == approx(0.2, abs=1e-3)


CUSTOM_MODELS = {
    "beta": (create_model(), (0.3, 0.3)),
    "two-betas": (
        create_model(create_parameter("beta"), create_parameter("betan", 0.1)),
        (0.3, 0.1),
    ),
    "start": (create_model(create_parameter("beta"), create_parameter("v", 0.4)), (0.3, 0.3, 0.4)),
}


def simulate_predictions(model, params=None):
    design = "G | " + "/".join(cues + "-+"[outcome] for cues, outcome in TRIALS)
    return rwcore.simulate(design, model, params=params)["G"].prediction


@pytest.mark.parametrize(("model", "arguments"), CUSTOM_MODELS.values(), ids=list(CUSTOM_MODELS))
def test_custom_model_matches_reference_loop(model, arguments):
    ratings, expected = np.linspace(0, 1, len(TRIALS)), compute_reference_predictions(*arguments)
    row = fit_one_participant(create_ratings(ratings), model, params=UNIT_RESPONSE)
    assert row["nll"] == approx(-stats.norm.logpdf(ratings, expected, 0.5).sum())
    assert simulate_predictions(model) == approx(expected)


@pytest.mark.parametrize("model", MODELS.values(), ids=list(MODELS))
def test_likelihood_of_a_built_in_model_matches_its_simulation(model):
    ratings = np.linspace(0, 1, len(TRIALS))
    predictions = simulate_predictions(model, {"lambda": 1})
    row = fit_one_participant(
        create_ratings(ratings), replace(model, id="own", fitted={}), params=UNIT_RESPONSE
    )
    assert row["nll"] == approx(-stats.norm.logpdf(ratings, predictions, 0.5).sum())


def test_choice_likelihood_matches_reference_loop():
    values, expected = {"A": 0.0, "B": 0.0}, 0.0
    for choice, reward in zip(*CHOICES.values(), strict=True):
        expected += (
            math.log(sum(math.exp(2 * value) for value in values.values())) - 2 * values[choice]
        )
        if reward is not None:
            values[choice] += 0.3 * (reward - values[choice])
    options = {"params": {"inverse_temperature": 2}, "blank_outcome": "no-feedback"}
    assert fit_one_participant(CHOICES, create_model(), **options)["nll"] == approx(expected)


def test_recovery_uses_beta():
    model = replace(create_model(fitted={"beta": (0, 1)}), id="Own")
    recovery = rwcore.recover(
        model, agents=6, trials=300, reverse_every=15, draw={"beta": 0.4},
        params={"inverse_temperature": 5}, progress=False,
    )  # fmt: skip
    _, fitted = recovery.get_true_and_fitted_values()["beta"]
    assert fitted.mean() == approx(0.4, abs=0.06)


@pytest.mark.parametrize(
    ("fitted", "message"),
    [
        ({"lambda": (0, 1)}, "recorded outcome"),
        ({"lambda": 0.5}, "recorded outcome"),
        ({"bta": (0, 1)}, "fitted has the key 'bta'"),
        ({"beta": (1, 0)}, "lower bound must be below"),
        ({"beta": (0.5, 0.5)}, "lower bound must be below"),
        ({"beta": (0, math.inf)}, "expected finite bounds"),
        ({"beta": (0, None)}, "expected finite bounds"),
        ({"beta": (0, 0.5, 1)}, "expected finite bounds"),
        ({"beta": "0:1"}, "expected finite bounds"),
        ({"beta": True}, "expected finite bounds"),
        ({"beta": (0, 2)}, "outside the parameter's range"),
        ({"beta": -1}, "outside the parameter's range"),
    ],
)
def test_invalid_fitted_entry_raises(fitted, message):
    beta = create_parameter("beta", low=-0.5, high=1.5)
    model = create_model(beta, create_parameter("lambda", 1), fitted=fitted)
    with pytest.raises(ModelError, match=message):
        rwcore.fit(create_ratings(range(40)), model)
    with pytest.raises(ModelError, match=message):
        rwcore.recover(model)


@pytest.mark.parametrize(
    "keys", [["slope"], ["nll"], ["v", "start"], ["noise", "outcome_noise"], ["a", "a_low"]]
)
def test_reserved_parameter_key_raises(keys):
    with pytest.raises(ModelError, match="already has a parameter or column"):
        rwcore.fit(create_ratings(range(40)), create_model(*map(create_parameter, keys)))


def test_integer_parameter_cannot_be_free_or_fractional():
    count = create_parameter("count", 1, high=10_000, whole=True)
    with pytest.raises(InputError, match="count is a whole number"):
        rwcore.fit(create_ratings(range(40)), create_model(count, fitted={"count": (1, 5)}))
    with pytest.raises(InputError, match="must be a whole number"):
        rwcore.fit(create_ratings(range(40)), create_model(count), params={"count": 2.125})


def test_format_option_values_accepts_any_sequence():
    assert format_option_values({"a": np.array([0, 0.5]), "b": [1, 2], "c": "0:1"}) == {
        "a": "0.0:0.5",
        "b": "1:2",
        "c": "0:1",
    }


@pytest.mark.parametrize(
    "models",
    [
        [replace(create_model(), id="constant")],
        [replace(create_model(), id="kalman:attention")],
        ["two-rates", replace(create_model(), id="two-rates")],
        [create_model(), create_model(fitted={"beta": (0, 1)})],
    ],
)
def test_colliding_id_raises(models):
    with pytest.raises(ModelError, match=r"own id|another id"):
        rwcore.fit(create_ratings(range(40)), models)


def test_models_with_duplicate_names_have_separate_bars():
    models = [create_model(), replace(create_model(create_parameter("beta", 0.1)), id="slow")]
    fit = rwcore.fit(create_ratings(range(40)), models)
    labels = fit.plot("comparison").data[0].hovertext
    assert len(set(labels)) == len(fit.comparison) and "Own (slow)" in labels
    assert "Model: Own (slow)." in fit.methods().paragraph


@pytest.mark.parametrize("copy_fit", [copy.deepcopy, lambda fit: pickle.loads(pickle.dumps(fit))])
def test_copied_fit_gives_identical_results(copy_fit):
    models = ["choice-kernel", "win-stay-lose-shift", create_model(fitted={"beta": (0, 1)})]
    fit = rwcore.fit(CHOICES, models, blank_outcome="no-feedback", intervals=False)
    copied_fit = copy_fit(fit)
    assert copied_fit.trials.to_csv() == fit.trials.to_csv()
    assert repr(copied_fit.methods()) == repr(fit.methods())
    for model_fit in copied_fit.fit_set.model_fits:
        objective = model_fit.objective
        cost = finish(
            objective.compute_cost(
                model_fit.optimize_result.optimum.point[None], model_fit.participant_indices
            )
        )
        assert cost[0] == approx(model_fit.nll)
