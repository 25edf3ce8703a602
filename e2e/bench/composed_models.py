"""Composed models against SciPy on a plain loop: CPU time, and the optima that each one finds.

`python -m e2e.bench.composed_models` counts the players whose optimum is worse than SciPy's.
"""

import argparse
import math
import time
from dataclasses import replace

import numpy as np

from rwcore.common.job import finish
from rwcore.common.rng import RandomStream
from rwcore.data.dataset import ParameterLevels
from rwcore.fitting.estimation import fit_dataset, select_behavior_models
from rwcore.fitting.recovery.task_design import TaskDesign
from rwcore.likelihood.parameter_levels import get_base_key
from rwcore.tasks.agent_simulation import PayoffSchedule, simulate_choices
from rwcore.tasks.bandits import Bandit
from tests.fitting.reference_likelihoods import minimize_with_scipy
from tests.fitting.synthetic_data import simulate_rating_dataset

CHOICE_MODELS = (
    ("rescorla-wagner+kernel", ()),
    ("rescorla-wagner+lapse", ()),
    ("rescorla-wagner+bias", ()),
    ("rescorla-wagner+forgone", ()),
    ("rescorla-wagner+fictive", ()),
    ("rescorla-wagner", ("rate",)),
    ("rescorla-wagner+lapse+bias+pavlovian", ()),
    ("two-rates+kernel", ()),
    ("forgetting+bias+fictive", ()),
    ("two-rates+kernel+lapse", ()),
    ("two-rates+kernel+lapse+bias", ("rate_better", "rate_worse", "inverse_temperature")),
)
"""Each model's id, and the parameters that have a value for each of two levels."""
TRIAL_COUNT, START_COUNT, MAX_NLL_EXCESS = 120, 20, 0.01
_TRUE_RANGES = {
    "inverse_temperature": (0, 10),
    "kernel_weight": (0, 3),
    "lapse": (0, 0.3),
    "option_bias": (-1.5, 1.5),
    "pavlovian_weight": (0, 3),
}
LOOP_DEFAULTS = {
    **dict.fromkeys(["rate_better", "rate_worse", "forgetting", "inverse_temperature"], 0.0),
    **dict.fromkeys(["kernel_rate", "kernel_weight", "lapse", "option_bias"], 0.0),
    **dict.fromkeys(["pavlovian_weight", "rate_forgone"], 0.0),
}


def simulate_players(model_id, level_keys, player_count, seed):
    """Return simulated choices on a reversing bandit, with levels that alternate every 30 trials.

    Of every ten players, one never switches, one switches once, and one guesses.
    """
    rng, design = np.random.default_rng(seed), TaskDesign.from_models([model_id])
    bandit = Bandit((0.25, 0.75), reverse_every=40)
    _, payoffs = bandit.sample_payoffs(player_count, TRIAL_COUNT, RandomStream(seed))
    dataset, payoffs = design.build_schedule(payoffs)
    player_types, trial_indices = dataset.participant_indices % 10, dataset.trial_numbers - 1
    switch_trials, first_columns = (
        rng.integers(limit, size=player_count)[dataset.participant_indices]
        for limit in (TRIAL_COUNT, 2)
    )
    scripted_columns = np.select(
        [player_types == 0, player_types == 1],
        [first_columns, trial_indices > switch_trials],
        rng.integers(2, size=len(payoffs)),
    )
    dataset = replace(
        dataset,
        outcome=np.resize([payoffs.min(), payoffs.max()], len(payoffs)),
        choice=dataset.stimulus_indices[np.arange(len(payoffs)), scripted_columns],
        forced_mask=player_types < 3,
        forgone_outcomes=np.where(np.eye(2)[scripted_columns], np.nan, payoffs)
        if design.shows_forgone
        else None,
        parameter_levels=tuple(ParameterLevels(key, "level", ("a", "b")) for key in level_keys),
        level_indices=np.repeat(trial_indices[:, None] // 30 % 2, len(level_keys), axis=1),
    )
    (behavior_model,), _ = select_behavior_models(dataset, [model_id])
    values = {
        key: rng.uniform(*_TRUE_RANGES.get(get_base_key(key), (0, 1)), player_count)
        for key in behavior_model.free_bounds
    }
    schedule = PayoffSchedule(dataset, payoffs)
    simulated = finish(simulate_choices(behavior_model, values, schedule, RandomStream(seed + 1)))
    return replace(simulated, forced_mask=None)


def list_choice_trials(dataset, player_index, model_id, start):
    """Return (level, first option, choice, other option, outcome, its outcome) for each trial."""
    rows = dataset.participant_indices == player_index
    first, choice = dataset.stimulus_indices[rows, 0], dataset.choice[rows]
    other_outcome = np.full(len(first), None)
    if dataset.forgone_outcomes is not None:
        other_outcome = np.nansum(dataset.forgone_outcomes[rows], axis=1)
    elif "+fictive" in model_id:
        other_outcome = 2 * start - dataset.outcome[rows]
    level = dataset.level_indices[rows].max(axis=1, initial=0)
    columns = level, first, choice, choice ^ 1, dataset.outcome[rows], other_outcome
    return list(zip(*(column.tolist() for column in columns), strict=True))


def list_level_parameters(parameters):
    """Return the values of `LOOP_DEFAULTS` at each level. One rate stands in for the others."""
    rows = []
    for suffix in ("[a]", "[b]"):
        values = {key.removesuffix(suffix): value for key, value in parameters.items()}
        rates = dict.fromkeys(["rate_better", "rate_worse", "rate_forgone"], values.get("rate", 0))
        rows.append([(LOOP_DEFAULTS | rates | values)[key] for key in LOOP_DEFAULTS])
    return rows


def compute_choice_nll(parameters, trials, start):
    """Return the NLL of `trials`, in a minimal two-option loop that skips absent components."""
    level_parameters, current_level, nll = list_level_parameters(parameters), None, 0.0
    values, context_values, kernel = [start] * 8, [start] * 8, 0.0
    for level, first, choice, other, outcome, other_outcome in trials:
        if level != current_level:
            current_level, row = level, level_parameters[level]
            better, worse, forgetting, beta, kernel_rate, kernel_weight = row[:6]
            lapse, bias, pavlovian_weight, rate_forgone = row[6:]
        sign = 1 if choice == first else -1
        logit = beta * (values[first] - values[first + 1]) + bias
        if kernel_rate:
            logit += kernel_weight * kernel
            kernel += kernel_rate * (sign - kernel)
        if pavlovian_weight:
            logit += pavlovian_weight * context_values[first]
            context_values[first] += better * (outcome - context_values[first])
        nll -= math.log((1 - lapse) / (1 + math.exp(-sign * logit)) + lapse / 2)
        error = outcome - values[choice]
        values[choice] += (better if error > 0 else worse) * error
        if other_outcome is not None:
            values[other] += rate_forgone * (other_outcome - values[other])
        elif forgetting:
            values[other] += forgetting * (start - values[other])
    return nll


def build_choice_cost(model_fit, player_index):
    """Return the plain loop's NLL of one player as a function of the parameters by key."""
    model = model_fit.behavior_model
    start = float(model.select_participants(player_index).initial_values)
    trials = list_choice_trials(model_fit.dataset, player_index, model.id, start)
    return lambda parameters: compute_choice_nll(parameters, trials, start)


def build_drift_cost(model_fit, player_index):
    """Return the NLL of one player's ratings by rate: a plain loop, then linear least squares."""
    dataset = model_fit.dataset
    rows = dataset.participant_indices == player_index
    cue_lists = [
        [cue for cue in cues if cue >= 0] for cues in dataset.stimulus_indices[rows].tolist()
    ]
    outcomes, is_scored = dataset.outcome[rows].tolist(), dataset.get_scored_mask()[rows]
    response = dataset.response[rows][is_scored]
    design = np.vander(np.linspace(0, 1, len(outcomes))[is_scored], 2)
    residualizer = np.eye(len(design)) - design @ np.linalg.pinv(design)
    response = residualizer @ response

    def compute_nll(parameters):
        rate, strengths, predictions = parameters["rate"], [0.0] * 3, []
        for cues, outcome in zip(cue_lists, outcomes, strict=True):
            predictions.append(prediction := sum([strengths[cue] for cue in cues]))
            for cue in cues:
                strengths[cue] += rate * (outcome - prediction)
        signal = residualizer @ np.array(predictions)[is_scored]
        slope = max(signal @ response, 0) / max(signal @ signal, 1e-30)
        variance = ((response - slope * signal) ** 2).mean()
        return len(response) / 2 * (math.log(2 * math.pi * variance) + 1)

    return compute_nll


def _iter_studies(player_count, seed):
    """Yield each model's label, id, simulated dataset, and the builder of its plain loop."""
    for model_id, level_keys in CHOICE_MODELS:
        label = f"{model_id}, {len(level_keys)} by level" if level_keys else model_id
        dataset = simulate_players(model_id, level_keys, player_count, seed)
        yield label, model_id, dataset, build_choice_cost
    rates = np.random.default_rng(seed).random(player_count)
    dataset = simulate_rating_dataset(seed, rates, TRIAL_COUNT)
    yield "rescorla-wagner+drift", "rescorla-wagner+drift", dataset, build_drift_cost


def _compare_with_scipy(model_id, dataset, build_cost, scipy_player_count):
    """Return our and SciPy's CPU ms per player, and our NLL's excess for the players it fitted."""
    start_time = time.process_time()
    (model_fit,) = finish(fit_dataset(dataset, [model_id])).model_fits
    fit_ms = 1000 * (time.process_time() - start_time) / len(model_fit.nll)
    start_time, excesses = time.process_time(), []
    for player_index in np.linspace(0, len(model_fit.nll) - 1, scipy_player_count, dtype=int):
        cost = build_cost(model_fit, player_index)
        estimates = {key: values[player_index] for key, values in model_fit.estimates.items()}
        assert abs(cost(estimates) - model_fit.nll[player_index]) < 1e-8
        bounds = model_fit.behavior_model.select_participants(player_index).free_bounds
        keys = model_fit.objective.parameter_keys
        scipy_nll, _ = minimize_with_scipy(cost, keys, START_COUNT, player_index, bounds)
        excesses.append(model_fit.nll[player_index] - scipy_nll)
    return fit_ms, 1000 * (time.process_time() - start_time) / scipy_player_count, excesses


def measure_composed_models(seed, player_count=100, scipy_player_count=10):
    """Yield a row for each model. SciPy's time is scaled up from `scipy_player_count` players."""
    for label, *study in _iter_studies(player_count, seed):
        fit_ms, scipy_ms, _ = _compare_with_scipy(*study, scipy_player_count)
        yield label, fit_ms * player_count, scipy_ms * player_count, "SciPy", 1 / 20


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--players", type=int, default=100, help="for each model")
    parser.add_argument("--scipy-players", type=int, default=100, help="how many SciPy also fits")
    options = parser.parse_args()
    print(
        "| Model | ms a player | SciPy | Times faster | Misses | Worst |\n|---|--:|--:|--:|--:|--:|"
    )
    for label, *study in _iter_studies(options.players, options.seed):
        fit_ms, scipy_ms, excesses = _compare_with_scipy(*study, options.scipy_players)
        miss_count = sum(excess > MAX_NLL_EXCESS for excess in excesses)
        print(
            f"| `{label}` | {fit_ms:.1f} | {scipy_ms:.0f} | {scipy_ms / fit_ms:.0f} "
            f"| {miss_count} of {len(excesses)} | {max(excesses):.3f} |",
            flush=True,
        )


if __name__ == "__main__":
    main()
