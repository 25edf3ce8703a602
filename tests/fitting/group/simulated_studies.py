"""Simulated studies of two groups, with visits and a score, independent of the code under test."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from rwcore.data.dataset import ChoiceDataset
from rwcore.data.predictors import Predictor

PARAMETER_KEYS = ("rate", "inverse_temperature")
LOGIT_MEANS, LOGIT_SDS = np.array([-0.85, -2.2]), np.array([0.7, 0.4])
"""A rate of about 0.3 and an inverse temperature of about 5, as logits within 0-1 and 0-50."""
PARAMETER_CORRELATION, RETEST_CORRELATION = -0.3, 0.8
SCORE_MEAN, SCORE_SD = 20, 5
EFFECT_SIZES = {"group": 0.8, "visit": 0.6, "group:visit": 0.8, "score": 0.5 / SCORE_SD}
"""Each term's effect, if there are effects, in units of `LOGIT_SDS`."""


class Scenario(NamedTuple):
    """The design of a simulated study."""

    group_sizes: tuple[int, int]
    visit_count: int = 2
    trial_count: int = 60
    guessing_fraction: float = 0
    has_effects: bool = False
    has_score: bool = True

    @property
    def unit_count(self):
        return sum(self.group_sizes) * self.visit_count


def simulate_bandit(rng, rates, weights, trial_count):
    """Return choices and outcomes, (agents, trials). Options pay 75/25, and swap each 20 trials."""
    agents, values = np.arange(len(rates)), np.full((len(rates), 2), 0.5)
    choices, outcomes = np.zeros((2, len(rates), trial_count))
    for trial in range(trial_count):
        second_probability = expit(weights * (values[:, 1] - values[:, 0]))
        choice = (rng.random(len(agents)) < second_probability).astype(int)
        outcome = rng.random(len(agents)) < np.where(choice == trial // 20 % 2, 0.75, 0.25)
        values[agents, choice] += rates * (outcome - values[agents, choice])
        choices[:, trial], outcomes[:, trial] = choice, outcome
    return choices.astype(int), outcomes


def simulate_studies(rng, scenario, study_count=1):
    """Return one dataset with the units of `study_count` studies, one study after another."""
    visit_count, trial_count = scenario.visit_count, scenario.trial_count
    groups = np.tile(np.repeat([0, 1], scenario.group_sizes), study_count)
    scores = rng.normal(SCORE_MEAN, SCORE_SD, len(groups))
    covariance = np.kron(
        RETEST_CORRELATION + (1 - RETEST_CORRELATION) * np.eye(visit_count),
        [[1, PARAMETER_CORRELATION], [PARAMETER_CORRELATION, 1]],
    )
    z_scores = rng.multivariate_normal(np.zeros(len(covariance)), covariance, len(groups))
    participants, visits = np.indices((len(groups), visit_count)).reshape(2, -1)
    group_codes, visit_codes = groups[participants] - 0.5, visits - (visit_count - 1) / 2
    shifts = scenario.has_effects * (
        EFFECT_SIZES["group"] * group_codes
        + EFFECT_SIZES["visit"] * visit_codes
        + EFFECT_SIZES["group:visit"] * group_codes * visit_codes
        + EFFECT_SIZES["score"] * (scores[participants] - SCORE_MEAN) * scenario.has_score
    )
    rates, fractions = expit(
        LOGIT_MEANS + LOGIT_SDS * (z_scores.reshape(-1, 2) + shifts[:, None])
    ).T
    is_guessing = (rng.random(len(groups)) < scenario.guessing_fraction)[participants]
    choices, outcomes = simulate_bandit(rng, rates, 50 * fractions * ~is_guessing, trial_count)
    names = tuple(f"p{index}" for index in participants)
    conditions = tuple(map("{}, {}".format, groups[participants], visits))
    columns = [
        ("group", "between", map(str, groups[participants]), True),
        ("visit", "within", map(str, visits), visit_count > 1),
        ("score", "covariate", scores[participants], scenario.has_score),
    ]
    keys = list(zip(names, conditions, strict=True))
    unit_indices, trial_indices = np.indices(choices.shape).reshape(2, -1)
    return ChoiceDataset(
        names,
        conditions,
        ("A", "B"),
        participant_indices=unit_indices,
        block_indices=unit_indices,
        stimulus_indices=np.tile([0, 1], (choices.size, 1)),
        outcome=outcomes.ravel(),
        trial_numbers=trial_indices + 1,
        choice=choices.ravel(),
        predictors=tuple(
            Predictor(heading, role, dict(zip(keys, values, strict=True)))
            for heading, role, values, is_used in columns
            if is_used
        ),
    )
