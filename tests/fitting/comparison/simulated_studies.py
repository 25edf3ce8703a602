"""Studies with a known true model, simulated independently of the code under test."""

import numpy as np
from scipy.special import expit

from tests.fitting.reference_likelihoods import build_dataset

REVERSAL_INTERVAL = 20


def simulate_choices(rng, participant_count, trial_count=160, rate_gap=0.0, kernel_weight=0.0):
    """Simulate a task whose two options pay on 75% and 25% of trials, and reverse.

    `rate_gap` is the logit of the rate after a better outcome minus that after a worse one.
    `kernel_weight` is the group's median weight of the choice kernel.
    """
    rate_logits = rng.normal(-0.85, 0.7, participant_count)
    inverse_temperatures = 50 * expit(rng.normal(-2.2, 0.4, participant_count))
    kernel_rates = expit(rng.normal(-0.85, 0.5, participant_count))
    kernel_weights = kernel_weight * rng.lognormal(0, 0.3, participant_count)
    values, kernels = np.full((2, participant_count), 0.5), np.zeros((2, participant_count))
    blocks = [[] for _ in range(participant_count)]
    for trial_index in range(trial_count):
        utilities = inverse_temperatures * values + kernel_weights * kernels
        choices = (utilities + rng.gumbel(size=values.shape)).argmax(axis=0)
        is_better_option = choices == trial_index // REVERSAL_INTERVAL % 2
        outcomes = rng.random(participant_count) < np.where(is_better_option, 0.75, 0.25)
        is_chosen = np.arange(2)[:, None] == choices
        errors = outcomes - values
        values += is_chosen * expit(rate_logits + np.sign(errors) * rate_gap / 2) * errors
        kernels += kernel_rates * (is_chosen - kernels)
        for block, choice, outcome in zip(blocks, choices, outcomes, strict=True):
            block.append(([0, 1], choice, outcome))
    return build_dataset([[block] for block in blocks], "AB")


def simulate_responses(
    rng, participant_count, trial_count=160, habituation="", value_slope=0.0, attention_slope=0.0
):
    """Simulate responses to two cues, with noise of SD 0.3.

    One cue is reinforced on half of its trials, and the other never. They swap roles halfway.
    `habituation` is "", "exponential" or "hyperbolic": a term that falls from about 1 toward 0
    over trials. The slopes weight the cue's value and its associability.
    """
    progress, blocks_by_participant = np.linspace(0, 1, trial_count), []
    for _ in range(participant_count):
        rate, attention_rate = expit(rng.normal(-0.85, 0.5, 2))
        scaled_time = progress / rng.lognormal(np.log(0.2), 0.4)
        trend = {
            "": np.zeros(trial_count),
            "exponential": np.exp(-scaled_time),
            "hyperbolic": 1 / (1 + scaled_time),
        }[habituation]
        backgrounds = 0.2 + rng.lognormal(0, 0.3) * trend + rng.normal(0, 0.3, trial_count)
        values, attention, block = [0.0, 0.0], [1.0, 1.0], []
        for trial_progress, background in zip(progress, backgrounds, strict=True):
            cue = int(rng.integers(2))
            outcome = float(cue == (trial_progress > 0.5) and rng.random() < 0.5)
            response = background + value_slope * values[cue] + attention_slope * attention[cue]
            block.append(([cue], response, outcome))
            error = outcome - values[cue]
            values[cue] += rate * (attention[cue] if attention_slope else 1) * error
            attention[cue] += attention_rate * (abs(error) - attention[cue])
        blocks_by_participant.append([block])
    return build_dataset(blocks_by_participant, "AB", "response")
