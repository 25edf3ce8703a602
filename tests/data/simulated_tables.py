"""Simulated tables with known roles, for the tests of role inference."""

import math
import random


def format_csv(headings, rows):
    """Return `rows` as CSV text under the comma-separated `headings`."""
    return "\n".join([headings, *(",".join(map(str, row)) for row in rows)])


def sample_choice(rng, values):
    """Return 0 or 1, by a softmax over the two `values`."""
    return int(rng.random() < 1 / (1 + math.exp(5 * (values[0] - values[1]))))


def simulate_bandit(seed, trial_count=80):
    """Return the (trial, choice, outcome, milliseconds) rows of a two-armed reversal task."""
    rng, values, rows = random.Random(seed), [0.5, 0.5], []
    for index in range(trial_count):
        choice = sample_choice(rng, values)
        outcome = int(rng.random() < (0.8 if choice == index // 20 % 2 else 0.2))
        values[choice] += 0.5 * (outcome - values[choice])
        rows.append((index + 1, choice + 1, outcome, rng.randint(300, 1500)))
    return rows


def simulate_ratings(seed, maximum=100, trial_count=60):
    """Return (trial, cue, outcome, rating) rows, with ratings from 1 to `maximum`."""
    rng, values, rows = random.Random(seed), {"star": 0.3, "moon": 0.3}, []
    for index in range(trial_count):
        cue = rng.choice(list(values))
        outcome = int(rng.random() < (0.8 if cue == "star" else 0.15))
        rating = 1 + round((maximum - 1) * min(max(rng.gauss(values[cue], 0.1), 0), 1))
        values[cue] += 0.3 * (outcome - values[cue])
        rows.append((index + 1, cue, outcome, rating))
    return rows


def simulate_go_no_go(seed, trial_count=120):
    """Return (cue, press, outcome) rows. Pressing is better for the odd cues."""
    rng, values, rows = random.Random(seed), [[0.5, 0.5] for _ in range(4)], []
    for _ in range(trial_count):
        cue = rng.randrange(4)
        press = sample_choice(rng, values[cue])
        outcome = int(rng.random() < (0.8 if press == cue % 2 else 0.2))
        values[cue][press] += 0.2 * (outcome - values[cue][press])
        rows.append((cue, press, outcome))
    return rows


def simulate_two_step(seed, trial_count=200):
    """Return the (first choice, state, second choice, outcome) rows of a model-free learner."""
    rng, values, rows = random.Random(seed), [[0.5, 0.5] for _ in range(3)], []
    probabilities = [[rng.uniform(0.25, 0.75) for _ in range(2)] for _ in range(2)]
    for _ in range(trial_count):
        first = sample_choice(rng, values[2])
        state = first if rng.random() < 0.7 else 1 - first
        second = sample_choice(rng, values[state])
        outcome = int(rng.random() < probabilities[state][second])
        values[2][first] += 0.5 * (outcome - values[2][first])
        values[state][second] += 0.5 * (outcome - values[state][second])
        rows.append((first + 1, state + 2, second + 1, outcome))
    return rows


def stack_participants(simulate, ids):
    """Return the rows of `simulate(seed)` for each of `ids`, with the id as the first cell."""
    return [(name, *row) for seed, name in enumerate(ids) for row in simulate(seed)]
