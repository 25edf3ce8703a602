"""Composed likelihoods as scalar loops, written from the equations, and random data for them."""

import math
from dataclasses import replace

import numpy as np

from rwcore.data.dataset import ParameterLevels
from tests.fitting.reference_likelihoods import build_dataset


def add_levels(dataset, keys, seed=0):
    """Return `dataset` with a random level, "a" or "b", on each trial for each of `keys`."""
    if not keys:
        return dataset
    return replace(
        dataset,
        parameter_levels=tuple(ParameterLevels(key, "level", ("a", "b")) for key in keys),
        level_indices=np.random.default_rng(seed).integers(
            2, size=(len(dataset.outcome), len(keys))
        ),
    )


def build_random_go_no_go_dataset(seed, participant_count=3):
    """Return random choices among no-go and one or two keys, in three contexts and two blocks.

    Some choices are missed or forced, some outcomes are missing, and some forgone ones are shown.
    """
    rng, names = np.random.default_rng(seed), ("left", "no-go", "right")

    def draw_trial():
        options = (3 * rng.integers(3) + rng.permutation(rng.integers(2, 4))).tolist()
        choice = -1 if rng.random() < 0.05 else rng.choice(options)
        return options, choice, rng.choice([-1, 0, 2, math.nan], p=[0.35, 0.25, 0.35, 0.05])

    blocks = [
        [[draw_trial() for _ in range(rng.integers(20, 40))] for _ in range(2)]
        for _ in range(participant_count)
    ]
    contexts = tuple((name, context) for context in "XYZ" for name in names)
    dataset = build_dataset(blocks, [f"{name} ({context})" for name, context in contexts])
    options, choice = dataset.stimulus_indices, dataset.choice[:, None]
    is_shown = (options >= 0) & (options != choice) & (rng.random(options.shape) < 0.4)
    return replace(
        dataset,
        stimulus_contexts=contexts,
        no_go_name="no-go",
        forced_mask=(dataset.choice >= 0) & (rng.random(len(choice)) < 0.1),
        forgone_outcomes=np.where(is_shown, rng.choice([-1.0, 2.0], options.shape), np.nan),
    )


def get_trial_parameters(dataset, row, values):
    """Return `values`, plus each parameter that has levels at its level on the trial at `row`."""
    parameters = dict(values)
    for column, (key, _, labels) in enumerate(dataset.parameter_levels):
        level_key = f"{key}[{labels[dataset.level_indices[row, column]]}]"
        if level_key in values:
            parameters[key] = values[level_key]
    return parameters


class ReferenceLearner:
    """The value rules of every built-in learner. The keys of the parameters select the rule."""

    def __init__(self, cue_count, start, span):
        self.values, self.span = [start] * cue_count, span
        self.attention, self.variance = [1.0] * cue_count, [1.0] * cue_count

    def learn_outcome(self, parameters, chosen, outcome, forgone):
        """Update `chosen` on `outcome` unless that is NaN, and each cue in `forgone` on its own."""
        outcomes = forgone | ({} if math.isnan(outcome) else {chosen: outcome})
        for cue, value in enumerate(self.values):
            is_plain = cue in forgone and "rate_forgone" in parameters
            follows_rule = cue in outcomes and not is_plain
            if follows_rule or chosen in outcomes:
                self.variance[cue] += parameters.get("diffusion", 0)
            if is_plain:
                self.values[cue] += parameters["rate_forgone"] * (forgone[cue] - value)
            elif follows_rule:
                error = outcomes[cue] - value
                rate_key = "rate_better" if error > 0 else "rate_worse"
                rate = parameters.get("rate", parameters.get(rate_key))
                if "diffusion" in parameters:
                    rate = self.variance[cue] / (self.variance[cue] + parameters["outcome_noise"])
                    self.variance[cue] *= 1 - rate
                self.values[cue] += rate * self.attention[cue] * error
                self.attention[cue] += parameters.get("attention_rate", 0) * (
                    abs(error) / self.span - self.attention[cue]
                )
            elif chosen in outcomes:
                self.values[cue] += parameters.get("forgetting", 0) * (parameters["start"] - value)


def compute_choice_probabilities(dataset, values, span, is_fictive=False):
    """Return the probability of each trial's choice, or NaN if it is not scored."""
    probabilities, cue_count = np.full(len(dataset.choice), np.nan), len(dataset.stimulus_labels)
    context_indices, block_index = dataset.get_context_indices().clip(0), None
    for row in np.flatnonzero(dataset.choice >= 0):
        parameters = get_trial_parameters(dataset, row, values)
        start, choice, outcome = parameters["start"], dataset.choice[row], dataset.outcome[row]
        if dataset.block_indices[row] != block_index:
            block_index, kernel = dataset.block_indices[row], [0.0] * cue_count
            learner, context_learner = (ReferenceLearner(cue_count, start, span) for _ in range(2))
        options = [option for option in dataset.stimulus_indices[row] if option >= 0]
        odds = {}
        for option in options:
            is_favored = (
                dataset.stimulus_names[option] != "no-go"
                if dataset.no_go_name
                else option == options[0]
            )
            context_value = context_learner.values[context_indices[row]]
            odds[option] = math.exp(
                parameters["inverse_temperature"] * learner.values[option]
                + parameters.get("kernel_weight", 0) * kernel[option]
                + is_favored * parameters.get("option_bias", 0)
                + is_favored * parameters.get("pavlovian_weight", 0) * context_value
            )
        if dataset.forced_mask is None or not dataset.forced_mask[row]:
            lapse, softmax = parameters.get("lapse", 0), odds[choice] / sum(odds.values())
            probabilities[row] = (1 - lapse) * softmax + lapse / len(options)
        forgone = {}
        for column, option in enumerate(options):
            shown = math.nan
            if dataset.forgone_outcomes is not None:
                shown = dataset.forgone_outcomes[row, column]
            if is_fictive and math.isnan(shown):
                shown = 2 * start - outcome
            if option != choice and not math.isnan(shown):
                forgone[option] = shown
        learner.learn_outcome(parameters, choice, outcome, forgone)
        context_learner.learn_outcome(parameters, context_indices[row], outcome, {})
        for cue in range(cue_count):
            kernel[cue] += parameters.get("kernel_rate", 0) * ((cue == choice) - kernel[cue])
    return probabilities


def compute_response_nll(dataset, participant_index, values, is_binary=False):
    """Return one participant's NLL under the delta rule, with any drift and levels."""
    rows = np.flatnonzero(dataset.participant_indices == participant_index)
    strengths, nll = [0.0] * len(dataset.stimulus_labels), 0
    for trial_index, row in enumerate(rows):
        parameters, response = get_trial_parameters(dataset, row, values), dataset.response[row]
        cues = [cue for cue in dataset.stimulus_indices[row] if cue >= 0]
        prediction = sum(strengths[cue] for cue in cues)
        mean = parameters["intercept"] + parameters["slope"] * prediction
        mean += parameters.get("drift", 0) * trial_index / (len(rows) - 1)
        if math.isnan(response):
            pass
        elif is_binary:
            nll += np.logaddexp(0, mean) - response * mean
        else:
            sd = parameters["noise"]
            nll += math.log(sd * math.sqrt(2 * math.pi)) + ((response - mean) / sd) ** 2 / 2
        for cue in cues:
            strengths[cue] += parameters["rate"] * (dataset.outcome[row] - prediction)
    return nll
