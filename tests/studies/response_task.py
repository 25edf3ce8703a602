"""A simulated conditioning task: its design, its participants' behavior, and its cells."""

import math

from tests.studies.ground_truth import ResponseTrial

_CUE_LABELS = ("A B C", "CS+ CS- CS2", "square star circle", "tone light click")
_SCALES = ((0, 100, 0), (0, 100, 0), (1, 9, 0), (1, 7, 0), (0, 10, 1), (0, 1, 2))
"""The lowest response, the highest response, and the number of decimals."""


class ResponseTask:
    """A random design for a response `Structure`, with the interface of `ChoiceTask`."""

    def __init__(self, rng, structure):
        self.rng, self.features = rng, set(structure.features)
        self.is_binary = structure.task == "yes_no"
        self.trial_count = rng.choice([48, 72, 96] if self.is_binary else [24, 36, 48, 72, 96])
        self.low, self.high, self.decimal_count = (
            (0, 1, 0) if self.is_binary else rng.choice(_SCALES)
        )
        self.is_falling = "falling_response" in self.features
        has_words = self.is_binary and not self.is_falling and rng.random() < 0.4
        self.response_labels = ("no", "yes") if has_words else None
        self.outcome_labels = (0, 1)
        if "no_outcome_code" in self.features:
            self.outcome_labels = rng.choice([(2, 1), (2, 1), (1, 2), (-1, 1)])
        if "compounds" in self.features:
            labels, self.separator = rng.choice([("A B X", ""), ("tone light click", " + ")])
            first, second, third = labels.split()
            self.probabilities = rng.choice(
                [
                    {(first,): 0.9, (first, third): 0.1, (second,): 0.5},
                    {(first,): 0.85, (first, third): 0.85, (second,): 0.1, (second, third): 0.5},
                ]
            )
        else:
            labels, self.separator = rng.choice(_CUE_LABELS).split()[: rng.choice([2, 2, 3])], ""
            probabilities = (rng.choice([0.5, 0.75, 0.9]), rng.choice([0, 0, 0.2]), 0.4)
            self.probabilities = {(cue,): p for cue, p in zip(labels, probabilities, strict=False)}
        self.has_reversal = rng.random() < 0.4

    def simulate_participant(self, blocks, missed_indices, is_restarting):
        """Return (trials, rows) for one participant. See `ChoiceTask.simulate_participant`."""
        rng, trials, rows = self.rng, [], []
        rate = 0.05 + 0.55 * rng.betavariate(1.6, 2.6)
        slope = 0 if rng.random() < 0.08 else rng.uniform(0.5, 0.9)
        intercept, noise_sd = rng.uniform(0.05, 0.2) if slope else 0.5, rng.uniform(0.06, 0.2)
        for index, block in enumerate(blocks):
            if index == 0 or (is_restarting and block != blocks[index - 1]):
                strengths = {}
            cues = rng.choice(list(self.probabilities))
            is_reversed = self.has_reversal and index >= len(blocks) / 2
            outcome = int((rng.random() < self.probabilities[cues]) != is_reversed)
            prediction = sum(strengths.get(cue, 0) for cue in cues)
            level = intercept + slope * prediction
            if self.is_binary:
                level = rng.random() < 1 / (1 + math.exp(-7 * (level - 0.45)))
            else:
                level = min(1, max(0, rng.gauss(level, noise_sd)))
            level = 1 - level if self.is_falling else level
            response = round(self.low + (self.high - self.low) * level, self.decimal_count or None)
            rising_response = -response if self.is_falling else response
            is_missed = index in missed_indices
            trials.append(
                ResponseTrial(
                    block * is_restarting, cues, None if is_missed else rising_response, outcome
                )
            )
            rows.append(
                {
                    "cue": self.separator.join(cues),
                    "us": self.outcome_labels[outcome],
                    "response": self.response_labels[response]
                    if self.response_labels
                    else response,
                }
            )
            for cue in cues:
                strengths[cue] = strengths.get(cue, 0) + rate * (outcome - prediction)
        return trials, rows

    def is_identifiable(self, participants):
        """Return whether everyone's outcomes varied, and their responses show the scale's type."""
        return all(
            len({trial.outcome for trial in participant.trials}) > 1
            and len({trial.response for trial in participant.trials} - {None}) > 2 - self.is_binary
            for participant in participants
        )

    def sample_invalid_value(self, is_stray):
        """Return a (column, value) that marks a missed trial: a code, or a stray value."""
        codes = [11 * self.high, 55 * self.high] if is_stray else [-99, -999, 999, -9, "skipped"]
        return "response", self.rng.choice(codes)

    def list_true_options(self, headings):
        """Return the true values of the import options that describe this task, by name."""
        return {
            **{name: [()] for name in ("choice", "side", "options", "context", "trial_type")},
            "response": [headings["response"]],
            "cues": [headings["cue"]],
            "outcome": [headings["us"]],
            "no_outcome": [str(self.outcome_labels[0])],
            "response_direction": ["falling" if self.is_falling else "rising"],
            "compounds": ["letters" if "compounds" in self.features else "whole"],
        }
