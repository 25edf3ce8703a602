"""A custom `Model` matches a scalar reference implementation, or raises ModelError."""

import copy
import pickle
import random
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest
from pytest import approx

import rwcore
from rwcore import MODELS, DesignError, Model, ModelError, Parameter, StateAxis, Variable, simulate
from rwcore.design.setting_key import GENERAL_KEYS
from rwcore.models.validation import RESERVED_DESIGN_KEYS

RATE = Parameter("rate", "r", "Rate", "", 0.5, per_cue=True)
SHUFFLED_DESIGN = "@orders=5\nG | rand/4A+/4AB-/2C+ | #A/#B"


def update_delta(state, trial):
    return {"v": state["v"] + trial.per_cue("rate") * trial.error}


def update_in_place(state, trial):
    state["v"] += trial.per_cue("rate") * trial.error
    return state


def update_by_assignment(state, trial):
    error = trial.error
    error *= 1.0
    state["v"] = state["v"] + trial.value("rate") * error
    return state


def create_model(update=update_delta, parameters=(RATE,), **options):
    return Model("custom", "Custom", parameters, update, **options)


def update_with_terms(state, trial):
    change = trial.per_cue("rate") * trial.error
    return {"v": state["v"] + change, "delta_v": change, "error": trial.error, "rule": "delta"}


def generate_trials(seed):
    """Return 30 trials as (cues, sign). A sign of "#" is a probe."""
    rng = random.Random(seed)
    return [
        ("".join(sorted(rng.sample("ABCD", rng.randint(1, 3)))), sign)
        for sign in rng.choices("++-#", k=30)
    ]


def format_trials(trials):
    return "/".join(f"#{cues}" if sign == "#" else cues + sign for cues, sign in trials)


def run_reference_loop(trials, rates, combine=sum, normalize=False):
    """Return the prediction on each of `trials`, and the final strengths."""
    strengths, predictions = dict.fromkeys("ABCD", 0.0), []
    for cues, sign in trials:
        predictions.append(combine([strengths[cue] for cue in cues]))
        total_rate = sum(rates[cue] for cue in cues) if normalize else 1
        for cue in cues if sign != "#" else ():
            strengths[cue] += rates[cue] / total_rate * ((sign == "+") - predictions[-1])
    return predictions, list(strengths.values())


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "update", [update_delta, update_in_place, update_by_assignment, update_with_terms]
)
def test_update_style_does_not_change_the_result(update, seed):
    trials = generate_trials(seed)
    run = simulate(f"@rate=0.2; rate_B=0.4\nG | {format_trials(trials)}", create_model(update))["G"]
    predictions, strengths = run_reference_loop(trials, {"A": 0.2, "B": 0.4, "C": 0.2, "D": 0.2})
    assert run.prediction == approx(predictions)
    assert run.v[-1] == approx(strengths)


def test_in_place_update_of_the_whole_state_skips_probes():
    def update(state, trial):
        state["v"] += trial.present * trial.value("rate") * trial.error
        return state

    run = simulate("G | A+/#A/#A/A+", create_model(update, absent_cues=True))["G"]
    assert run.strength("A").tolist() == [0, 0.5, 0.5, 0.5, 0.75]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("reduction", [np.mean, np.max, np.min])
def test_functions_get_no_padding_rows(reduction, seed):
    def update(state, trial):
        rates = trial.per_cue("rate")
        return {"v": state["v"] + rates / rates.sum(axis=0) * trial.error}

    model = create_model(update, predict=lambda state, trial: reduction(state["v"], axis=0))
    trials = generate_trials(seed)
    run = simulate(f"G | {format_trials(trials)}", model)["G"]
    expected, _ = run_reference_loop(trials, dict.fromkeys("ABCD", 0.5), reduction, normalize=True)
    assert run.prediction == approx(expected)


def test_shuffled_compounds_of_different_sizes_get_no_padding_rows():
    model = create_model(lambda state, trial: {"v": state["v"] + 1 / len(state["v"])})
    run = simulate("@orders=20\nG | rand/3A+/4AB+/6BCD-", model)["G"]
    assert run.v[-1] == approx([3 + 4 / 2, 4 / 2 + 6 / 3, 6 / 3, 6 / 3])


def test_sweep_of_an_in_place_model_matches_the_closed_form():
    rates = [0.1, 0.4, 0.9]
    sweep = rwcore.sweep("G | 3A+ | #A | #A", {"rate": rates}, create_model(update_in_place))
    expected = [1 - (1 - rate) ** 3 for rate in rates for _ in range(2)]
    assert sorted(row["prediction"] for row in sweep.rows()) == approx(expected)


def test_update_may_omit_state_that_is_unchanged():
    model = create_model(state=[Variable("v"), Variable("rate", "Rate")])
    run = simulate("@orders=3\nG | rand/A+/B+/C+/D+/E+", model, by_presentation=True)["G"]
    assert run.v[-1].tolist() == run.inner["rate"][-1].tolist() == approx([0.5] * 5)


def test_wait_may_change_its_copy_of_the_state():
    def wait(state, setup, step_count):
        state["v"] *= 0.5**step_count
        return state

    assert simulate("G | A+ | wait=2/#A", create_model(wait=wait))["G"].prediction[-1] == 0.125


def test_scalar_state_starts_at_its_parameter():
    def update(state, trial):
        return {"v": state["v"] + trial.present * state["gain"], "gain": state["gain"] / 2}

    state = [Variable("v"), Variable("gain", axes=())]
    gain = Parameter("gain", "", "Gain", "", 0.8)
    run = simulate("G | A+/B+/A+", create_model(update, [gain], state=state, absent_cues=True))["G"]
    assert run.v[-1] == approx([1.0, 0.4])


@pytest.mark.parametrize("default", [2, -0.5])
def test_default_outside_the_unit_range_removes_that_limit(default):
    model = create_model(parameters=[Parameter("rate", "r", "Rate", "", default)])
    assert simulate("G | A+", model)["G"].v[-1, 0] == default
    assert simulate(f"@rate={2 * default}\nG | A+", model)["G"].v[-1, 0] == 2 * default
    for text in (-3 * default, f"{default}e999"):
        with pytest.raises(DesignError, match="must be between"):
            simulate(f"@rate={text}\nG | A+", model)


def test_custom_parameter_k_is_not_parsed_as_alpha():
    base = MODELS["rescorla-wagner"]
    model = create_model(
        lambda state, trial: {"v": state["v"] + trial.value("k") * trial.error},
        [*base.parameters, Parameter("k", "k", "K", "", 0.5)],
    )
    assert simulate("@k=0.25\nG | A+", model)["G"].v[-1, 0] == 0.25


@pytest.mark.parametrize("get_beta", [lambda trial: trial.beta, lambda trial: trial.value("beta")])
def test_beta_of_a_phase_reaches_the_model(get_beta):
    model = create_model(
        lambda state, trial: {"v": state["v"] + get_beta(trial) * trial.error},
        [Parameter("beta", "β", "Rate", "", 0.25)],
    )
    run = simulate("G | beta=0.2/A+ | A++ | A-", model)["G"]
    assert run.strength("A") == approx([0, 0.2, 0.6, 0.45])


def test_params_can_target_one_custom_model():
    models = [create_model(), replace(create_model(), id="other")]
    result = simulate("G | A+", models, params={"rate": 0.1, "[G].other.rate": 0.3})
    assert [model_result["G"].v[-1, 0] for model_result in result.models.values()] == [0.1, 0.3]


def increment_in_place(get_array):
    """Return a rule that adds 1 to the array that `get_array(state, trial)` gives."""

    def increment_array(state, trial):
        array = get_array(state, trial)
        array += 1
        return {}

    return increment_array


def assign_state(state, trial):
    state["v"] = state["v"] + 1
    return state["v"].sum(axis=0)


def get_presence(trial_block):
    return trial_block.cue_presence * 1.0


BROKEN_FUNCTIONS = [
    ({"update": lambda state, trial: None}, "update returned NoneType"),
    ({"update": lambda state, trial: state["v"]}, "update returned ndarray"),
    ({"update": lambda state, trial: {"V": state["v"]}}, "returned the key 'V'"),
    ({"update": lambda state, trial: {**state, "V": 1}}, "returned the key 'V'"),
    ({"update": lambda state, trial: {**state, "new_v": 1}}, "returned the key 'new_v'"),
    ({"update": lambda state, trial: {**state, "n": state.get("n", 0) + 1}}, "the key 'n'"),
    ({"update": lambda state, trial: {**state, "n": "n" in state}}, "returned the key 'n'"),
    ({"update": lambda state, trial: state.update(n=1) or state}, "returned the key 'n'"),
    ({"update": lambda state, trial: {"v": None}}, "not an array of real numbers"),
    ({"update": lambda state, trial: {"v": state["v"] + 1j}}, "not an array of real numbers"),
    ({"update": lambda state, trial: {"v": np.ones(5)}}, r"has shape \(5,\)"),
    ({"update": lambda state, trial: {"v": np.ones((7, 1, 1))}}, r"has shape \(7, 1, 1\)"),
    ({"update": lambda state, trial: {"v": trial.value("rat")}}, "'rat' is not among"),
    ({"update": lambda state, trial: {"v": state["v"] + 1 - state["v"].sum()}}, "in a batch"),
    ({"update": lambda state, trial: {"v": state["v"] + trial.lam.mean()}}, "in a batch"),
    ({"update": increment_in_place(lambda state, trial: state["v"])}, "does not return it"),
    ({"update": increment_in_place(lambda state, trial: trial.lam)}, "read-only"),
    ({"update": increment_in_place(lambda state, trial: trial.beta)}, "read-only"),
    ({"update": increment_in_place(lambda state, trial: trial.cue_indices)}, "read-only"),
    ({"update": increment_in_place(lambda state, trial: trial.present)}, "read-only"),
    ({"update": increment_in_place(lambda state, trial: trial.prediction)}, "read-only"),
    ({"update": increment_in_place(lambda state, trial: trial.value("rate"))}, "read-only"),
    ({"update": increment_in_place(lambda state, trial: trial.ahead(get_presence))}, "read-only"),
    ({"predict": increment_in_place(lambda state, trial: state["v"])}, "read-only"),
    ({"predict": assign_state}, "predict assigns state"),
    ({"predict": lambda state, trial: None}, "not an array of real numbers"),
    ({"predict": lambda state, trial: state["v"]}, "result of predict has shape"),
    ({"predict": lambda state, trial: state["v"].sum()}, "in a batch"),
    (
        {"state": [Variable("v", initializer=lambda setup: np.ones(setup.cue_count))]},
        "initial value of state 'v'",
    ),
    ({"state": [Variable("v", initializer=lambda setup: None)]}, "initial value of state 'v'"),
]


@pytest.mark.parametrize(("options", "message"), BROKEN_FUNCTIONS)
def test_broken_function_raises_from_every_entry_point(options, message):
    model = create_model(**options, fitted={"rate": (0, 1)})
    ratings = {"cues": ["A", "A+B", "C"] * 4, "outcome": [1, 0, 1, 1] * 3, "rating": [*range(12)]}
    ratings = {key: values * 2 for key, values in ratings.items()}
    ratings |= {"participant": [1] * 12 + [2] * 12, "outcome": [1, 0, 1, 1] * 3 + [0, 1] * 6}
    for call in (
        lambda: simulate(SHUFFLED_DESIGN, model),
        lambda: rwcore.sweep(SHUFFLED_DESIGN, {"rate": [0.1, 0.2]}, model),
        lambda: rwcore.verdicts(SHUFFLED_DESIGN, "A > B", model),
        lambda: rwcore.fit(ratings, model),
    ):
        with pytest.raises(ModelError, match=f"Model 'custom': .*{message}"):
            call()


@pytest.mark.parametrize(
    ("wait", "message"),
    [
        (lambda state, setup, step_count: None, "wait returned NoneType"),
        (lambda state, setup, step_count: {"V": state["v"]}, "returned the key 'V'"),
        (lambda state, setup, step_count: {"v": state["v"][:2]}, "has shape"),
        (lambda state, setup, step_count: {"v": state["v"] - state["v"].mean()}, "in a batch"),
    ],
)
def test_broken_wait_raises(wait, message):
    with pytest.raises(ModelError, match=message):
        simulate(f"{SHUFFLED_DESIGN} | wait=3/#A", create_model(wait=wait))


def test_exception_from_a_function_names_the_model():
    model = create_model(lambda state, trial: {"v": 1 if trial.error > 0 else 0})
    with pytest.raises(ValueError, match="Raised by update of model 'custom'"):
        simulate(SHUFFLED_DESIGN, model)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"parameters": [RATE, replace(RATE, key="Rate")]}, "two parameters"),
        ({"parameters": [replace(RATE, key="seed")]}, "could not set"),
        ({"parameters": [replace(RATE, key="a.b")]}, "could not set"),
        ({"parameters": [replace(RATE, default=5, high=2)]}, "default=5, outside"),
        ({"parameters": [replace(RATE, default_from="beta")]}, "default_from='beta'"),
        ({"parameters": [replace(RATE, key="beta")]}, "cannot be per_cue"),
        ({"parameters": ["rate"]}, "not a Parameter"),
        ({"state": [Variable("v"), Variable("v")]}, "two state variables"),
        ({"state": [Variable("w")]}, r"needs Variable\('v'\)"),
        ({"state": [Variable("v"), Variable("error", "Error")]}, "replace that column"),
        (
            {
                "state": [Variable("v"), Variable("w", "W", (StateAxis.COMPOUND,))],
                "absent_cues": True,
            },
            "cannot have a label",
        ),
    ],
)
def test_inconsistent_declaration_raises(options, message):
    with pytest.raises(ModelError, match=message):
        create_model(**options)


def test_reserved_keys_cover_the_general_settings():
    assert set(GENERAL_KEYS) <= set(RESERVED_DESIGN_KEYS)


def test_two_models_with_one_id_raise():
    variant = replace(MODELS["kalman"], idea="A variant.")
    for models in (["kalman", variant], [create_model(), create_model(update_in_place)]):
        with pytest.raises(ModelError, match="Two different models have the id"):
            simulate(SHUFFLED_DESIGN, models)


@pytest.mark.parametrize("model", MODELS.values(), ids=list(MODELS))
def test_built_in_model_passes_the_checks_that_it_skips(model):
    wrapped = replace(
        model,
        predict=lambda *arguments: model.predict(*arguments),
        update=lambda *arguments: model.update(*arguments),
        wait=model.wait and (lambda *arguments: model.wait(*arguments)),
    )
    design = "@orders=4\nG | rand/6A+/6AB-/4BCD+[50%]/2#B | wait=5/#A/#AB"
    assert simulate(design, wrapped)["G"].v == approx(simulate(design, model)["G"].v, abs=1e-12)


@pytest.mark.parametrize("model", [*MODELS.values(), create_model()], ids=lambda model: model.id)
def test_copy_of_a_model_is_the_same_model(model):
    for duplicate in (copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert duplicate == model
        assert list(simulate("G | A+", [model, duplicate]).models) == [model.id]


@pytest.mark.parametrize("key", ["orders", "seed"])
@pytest.mark.parametrize("value", [2.125, np.float32(2.125), Decimal("2.125"), np.array(10.001)])
def test_fractional_number_is_not_read_as_thousands(key, value):
    with pytest.raises(DesignError, match="whole number"):
        simulate(SHUFFLED_DESIGN, params={key: value})


@pytest.mark.parametrize(("value", "expected"), [(Decimal("2.000"), 2), (1e3, 1000), (7.0, 7)])
def test_whole_number_keeps_its_value(value, expected):
    assert simulate(SHUFFLED_DESIGN, params={"orders": value}).design.orders == expected
