"""Rescorla-Wagner fitted to one participant's true trials, by plain loops and SciPy."""

import math
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize, minimize_scalar

from tests.studies.ground_truth import ChoiceTrial

MAX_WEIGHT = 50
MAX_INTERCEPT = 25
RATE_GRID = (0.0, 0.001, 0.003, 0.01, 0.02, 0.035, 0.05, 0.075, *(n / 20 for n in range(2, 21)))


class Estimate(NamedTuple):
    """A fit to one participant."""

    nll: float
    rate: float
    weight: float
    """The inverse temperature for choices, and the slope for responses."""
    scored_trial_count: int


def _fit_inverse_temperature(trials, rate):
    """Return the best `Estimate` at `rate`, starting at the midpoint of the outcomes seen."""
    trials = [trial for trial in trials if trial.choice is not None]
    outcomes = [
        outcome
        for trial in trials
        for outcome in (trial.outcome, trial.forgone_outcome)
        if outcome is not None
    ]
    start, span = (min(outcomes) + max(outcomes)) / 2, max(outcomes) - min(outcomes) or 1
    values, block, differences, offsets = {}, None, [], []
    for trial in trials:
        if trial.block != block:
            values, block = {}, trial.block
        chosen_value = values.get(trial.choice, start)
        if not trial.is_forced:
            offsets.append(len(differences))
            differences += [values.get(option, start) - chosen_value for option in trial.options]
        for option in trial.options:
            outcome = trial.outcome if option == trial.choice else trial.forgone_outcome
            if outcome is not None:
                value = values.get(option, start)
                values[option] = value + rate * (outcome - value)
    scaled_differences, offsets = np.array(differences) / span, np.array(offsets)

    def compute_nll(weight):
        return np.log(np.add.reduceat(np.exp(weight * scaled_differences), offsets)).sum()

    interior = minimize_scalar(compute_nll, bounds=(0, MAX_WEIGHT), method="bounded").x
    weight = min((0, MAX_WEIGHT, interior), key=compute_nll)
    return Estimate(float(compute_nll(weight)), rate, float(weight / span), len(offsets))


def _fit_logistic_slope(predictions, is_high, max_slope):
    """Return the (nll, slope) of a bounded logistic regression of `is_high` on `predictions`."""

    def compute_nll_and_gradient(coefficients):
        logits = coefficients[0] + coefficients[1] * predictions
        errors = 1 / (1 + np.exp(-logits)) - is_high
        nll = (np.logaddexp(0, logits) - is_high * logits).sum()
        return nll, np.array([errors.sum(), errors @ predictions])

    result = minimize(
        compute_nll_and_gradient,
        [0, 1],
        jac=True,
        bounds=[(-MAX_INTERCEPT, MAX_INTERCEPT), (0, max_slope)],
        options={"ftol": 1e-13, "gtol": 1e-8},
    )
    return result.fun, result.x[1]


def _fit_slope(trials, rate):
    """Return the best `Estimate` at `rate`: logistic for two response values, else Gaussian."""
    strengths, block, pairs = {}, None, []
    for trial in trials:
        if trial.block != block:
            strengths, block = {}, trial.block
        prediction = sum(strengths.get(cue, 0.0) for cue in trial.cues)
        if trial.response is not None:
            pairs.append((prediction, trial.response))
        for cue in trial.cues:
            strengths[cue] = strengths.get(cue, 0.0) + rate * (trial.outcome - prediction)
    predictions, responses = np.array(pairs).T
    if len(set(responses)) == 2:
        max_slope = MAX_WEIGHT / max(abs(trial.outcome) for trial in trials)
        nll, slope = _fit_logistic_slope(predictions, responses == responses.max(), max_slope)
    else:
        predictions, responses = predictions - predictions.mean(), responses - responses.mean()
        slope = max(0, predictions @ responses / (predictions @ predictions or 1))
        variance = np.mean((responses - slope * predictions) ** 2)
        nll = len(pairs) / 2 * (math.log(2 * math.pi * variance) + 1)
    return Estimate(float(nll), rate, float(slope), len(pairs))


def fit_at_rate(trials, rate):
    """Return the `Estimate` for `trials` with the learning rate fixed at `rate`."""
    fit = _fit_inverse_temperature if isinstance(trials[0], ChoiceTrial) else _fit_slope
    return fit(trials, rate)


def fit_trials(trials):
    """Return the maximum likelihood `Estimate`, refined from the best rate of `RATE_GRID`."""
    estimates = [fit_at_rate(trials, rate) for rate in RATE_GRID]
    index = estimates.index(min(estimates))
    bounds = RATE_GRID[max(index - 1, 0)], RATE_GRID[min(index + 1, len(RATE_GRID) - 1)]
    result = minimize_scalar(
        lambda rate: fit_at_rate(trials, rate).nll, bounds=bounds, method="bounded"
    )
    return min(estimates[index], fit_at_rate(trials, float(result.x)))
