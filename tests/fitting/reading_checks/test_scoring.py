"""The batched marginal likelihoods of readings, against a plain loop."""

import math
from itertools import product
from statistics import pstdev

import numpy as np
from pytest import approx

from rwcore.common.job import finish
from rwcore.data.sample_statistics import find_next_presentations
from rwcore.fitting.reading_checks.scoring import score_datasets
from tests.fitting.reference_likelihoods import build_dataset

TWO_OPTION_TRIALS = [([0, 1], 0, 1), ([0, 1], 0, 0), ([0, 1], 1, 1), ([0, 1], 1, 1)]
THREE_OPTION_TRIALS = [([0, 1, 2], 2, 30), ([0, 1, 2], 2, 10), ([0, 1], 0, 20)]


def compute_marginal_nll(trials):
    outcomes = [outcome for *_, outcome in trials]
    starts = ((min(outcomes) + max(outcomes)) / 2, min(outcomes))
    likelihoods = []
    for rate, start, weight in product((0.07, 0.2, 0.45, 0.85), starts, (0.7, 1.7, 4, 9, 20)):
        values, likelihood = [start] * 3, 1
        for offered, choice, outcome in trials:
            odds = [math.exp(weight * value / (2 * pstdev(outcomes))) for value in values]
            likelihood *= odds[choice] / sum(odds[option] for option in offered)
            values[choice] += rate * (outcome - values[choice])
        likelihoods.append(likelihood)
    return -math.log(sum(likelihoods) / len(likelihoods))


def test_readings_with_different_options_and_units_share_a_batch():
    datasets = [
        build_dataset([[TWO_OPTION_TRIALS]] * 2, "AB"),
        build_dataset([[THREE_OPTION_TRIALS]], "ABC"),
    ]
    first, second = finish(score_datasets(datasets, has_rivals=False))
    assert first.nll == approx(2 * compute_marginal_nll(TWO_OPTION_TRIALS))
    assert second.nll == approx(compute_marginal_nll(THREE_OPTION_TRIALS))
    assert (first.baseline_nll, second.baseline_nll) == approx((8 * math.log(2), math.log(18)))


def test_next_presentation_stays_within_a_sequence():
    sequences, targets = np.array([0, 1, 0, 0, 1]), np.array([2, 0, 0, -1, 0])
    stimuli = np.array([[0, 2], [0, 1], [0, 1], [2, -1], [1, 0]])
    assert find_next_presentations(sequences, stimuli, targets).tolist() == [3, 4, -1, -1, -1]
