"""A simulated choice task: its design, its participants' behavior, and its cells."""

import math
from itertools import combinations

from tests.studies.ground_truth import ChoiceTrial

_NAMED_OPTIONS = (
    "A B C D E F",
    "a b c d e f",
    "1 2 3 4 5 6",
    "0 1 2 3 4 5",
    "blue green orange purple red yellow",
    "img1.png img2.png img3.png img4.png img5.png img6.png",
)
_CONTEXT_LABELS = ("1 2 3 4", "12 34 56 78", "AB CD EF GH", "forest desert city lake")
_CLEAN_KEYS = ("left right", "Left Right")
_KEYS = (*_CLEAN_KEYS, "f j", "z slash", "37 39", "1 0", "0 1", "1 2", "lshift rshift", "L R")
_GO_LABELS = ("0 1", "0 1", "nogo go", "None space", "False True")


class ChoiceTask:
    """A random design for a choice `Structure`, shared by all participants of a study."""

    def __init__(self, rng, structure):
        self.rng, self.task, self.features = rng, structure.task, set(structure.features)
        self.trial_count = rng.choice([60, 72, 96, 120, 144, 180, 240])
        self.keys = rng.choice(_CLEAN_KEYS if structure.is_clean else _KEYS).split()
        self.labels = rng.choice(_NAMED_OPTIONS).split()
        if self.task == "sides" and not structure.is_clean:  # Keeps keys and options distinct.
            self.labels = rng.choice([_NAMED_OPTIONS[0], *_NAMED_OPTIONS[4:]]).split()
        elif self.task == "go_nogo":
            self.labels = rng.choice(_GO_LABELS).split()
        elif self.task == "contexts" and rng.random() < 0.3:
            self.labels = self.keys
        self.offers = self._sample_offers()
        self.context_labels = rng.choice(_CONTEXT_LABELS).split()
        self.has_extra_key = self.task in ("subsets", "trial_types") and rng.random() < 0.4
        self.has_extra_key &= not structure.is_clean
        self.is_drifting = self.task == "bandit" and rng.random() < 0.4
        self.is_loss_signed = rng.random() < 0.5
        self.outcome_type = "cost" if "cost_outcome" in self.features else "reward"
        self.is_continuous = rng.random() < 0.25
        self.low, self.high = rng.choice([(0, 1), (0, 1), (0, 1), (-1, 1), (0, 10), (0, 0.5)])
        if "state_outcome" in self.features:
            self.outcome_type = rng.choice(["winning-option", "losing-option"])
            self.is_continuous, self.low, self.high = False, 0, 1
        elif "summed_outcome" in self.features:
            self.is_continuous, self.low, self.high = False, -100, 100
        elif self.is_continuous:
            self.low, self.high = 0, 100
        if self.outcome_type in ("cost", "losing-option"):
            self.low, self.high = (-self.high, 0)

    def _sample_offers(self):
        """Return the option sets that a trial can offer. An option is (context, label index)."""
        rng = self.rng
        if self.task in ("contexts", "go_nogo"):
            return [((context, 0), (context, 1)) for context in range(rng.randint(2, 4))]
        if self.task == "bandit":
            is_pair = self.features & {"forgone_outcomes", "state_outcome"}
            return [tuple((0, n) for n in range(2 if is_pair else rng.choice([2, 2, 3, 4])))]
        option_count = rng.choice([2, 2, 4] if self.task == "sides" else [3, 4, 4, 6])
        options = [(0, index) for index in range(option_count)]
        if option_count == 6 or (option_count == 4 and rng.random() < 0.5):
            return list(zip(options[::2], options[1::2], strict=True))
        return list(combinations(options, 2))

    def _sample_probabilities(self):
        """Return each option's probability of the better outcome, evenly spaced and shuffled."""
        options = sorted({option for offer in self.offers for option in offer})
        is_disjoint = len(options) == sum(map(len, self.offers))
        probabilities = {}
        for group in self.offers if is_disjoint else [options]:
            best = self.rng.choice([0.7, 0.75, 0.8, 0.85])
            for rank, option in enumerate(self.rng.sample(group, len(group))):
                probabilities[option] = best - (2 * best - 1) * rank / (len(group) - 1)
        return probabilities

    def _sample_outcome(self, probability):
        """Return (outcome, cells) for an option whose better outcome has `probability`."""
        rng = self.rng
        if "summed_outcome" in self.features:
            gain = rng.choice([50, 100]) * (rng.random() < 0.25 + probability / 2)
            loss = rng.choice([50, 100]) * (rng.random() > probability)
            return gain - loss, {"gain": gain, "loss": -loss if self.is_loss_signed else loss}
        if self.is_continuous:
            outcome = self.low + min(100, max(0, round(rng.gauss(20 + 60 * probability, 10))))
        else:
            outcome = self.high if rng.random() < probability else self.low
        return outcome, {"cost": -outcome} if self.outcome_type == "cost" else {"outcome": outcome}

    def _build_cells(self, offer_index, options, choice, is_forced):
        """Return the cells that record what was offered and chosen, by column."""
        label, key = self.labels[choice[1]], self.keys[options.index(choice) % 2]
        cells = {{"sides": "key", "go_nogo": "go"}.get(self.task, "choice"): label}
        if self.task == "sides" or self.has_extra_key:
            cells["key"] = key
        if self.task in ("contexts", "go_nogo"):
            cells["context"] = self.context_labels[choice[0]]
        elif self.task == "trial_types":
            cells["trial_type"] = 1 + (len(self.offers) + choice[1] if is_forced else offer_index)
        elif self.task in ("subsets", "sides"):
            for column, option in zip(("left", "right"), options, strict=True):
                cells[column] = "" if is_forced and option != choice else self.labels[option[1]]
        elif "forced_trials" in self.features:
            cells["forced"] = int(is_forced)
        return cells

    def simulate_participant(self, blocks, missed_indices, is_restarting):
        """Return (trials, rows) for one participant, where a row holds cells by column.

        Args:
            blocks: The block index of each trial.
            missed_indices: The indices of missed trials. The caller marks their rows.
            is_restarting: Whether learning restarts in each block.
        """
        rng, trials, rows = self.rng, [], []
        rate = 0.05 + 0.85 * rng.betavariate(1.6, 2.6)
        weight = 0 if rng.random() < 0.08 else rng.lognormvariate(math.log(5), 0.45)
        weight *= (2 if self.is_continuous else 1) / (self.high - self.low)
        perseveration = rng.uniform(0.4, 1.5) if rng.random() < 0.2 else 0
        start = (self.low + self.high) / 2
        for index, block in enumerate(blocks):
            if index == 0 or (is_restarting and block != blocks[index - 1]):
                values, previous_choice, probabilities = {}, None, self._sample_probabilities()
            elif block != blocks[index - 1] and rng.random() < 0.7:
                probabilities = {option: 1 - value for option, value in probabilities.items()}
            if self.is_drifting:
                probabilities = {
                    option: min(0.9, max(0.1, rng.gauss(value, 0.04)))
                    for option, value in probabilities.items()
                }
            offer_index = rng.randrange(len(self.offers))
            options = tuple(rng.sample(self.offers[offer_index], len(self.offers[offer_index])))
            is_missed = index in missed_indices
            is_forced = "forced_trials" in self.features and not is_missed and rng.random() < 0.25
            logits = [
                weight * values.get(option, start) + perseveration * (option == previous_choice)
                for option in options
            ]
            (choice,) = rng.choices(options, None if is_forced else list(map(math.exp, logits)))
            other_option = options[options[0] == choice]
            outcome, outcome_cells = self._sample_outcome(probabilities[choice])
            forgone_outcome = None
            if "forgone_outcomes" in self.features:
                forgone_outcome, _ = self._sample_outcome(probabilities[other_option])
                outcome_cells["forgone"] = forgone_outcome
            elif "state_outcome" in self.features:
                outcome_cells = {"state": self.labels[(choice if outcome else other_option)[1]]}
            best_option = max(options, key=probabilities.get)
            rows.append(
                self._build_cells(offer_index, options, choice, is_forced)
                | outcome_cells
                | {
                    "correct": int(choice == best_option and not is_missed),
                    "best": self.labels[best_option[1]],
                    "stay": int(choice == previous_choice and not is_missed),
                }
            )
            if is_missed:
                trials.append(ChoiceTrial(block * is_restarting, options, None, None))
                continue
            trials.append(
                ChoiceTrial(
                    block * is_restarting, options, choice, outcome, is_forced, forgone_outcome
                )
            )
            for option, received in ((choice, outcome), (other_option, forgone_outcome)):
                if received is not None:
                    value = values.get(option, start)
                    values[option] = value + rate * (received - value)
            previous_choice = choice
        return trials, rows

    def is_identifiable(self, participants):
        """Return whether every offered option was chosen, and everyone's outcomes varied."""
        free_choices = {
            (frozenset(trial.options), trial.choice)
            for participant in participants
            for trial in participant.trials
            if trial.choice and not trial.is_forced
        }
        return len(free_choices) == sum(map(len, self.offers)) and all(
            len({trial.outcome for trial in participant.trials} - {None}) > 1
            for participant in participants
        )

    def sample_invalid_value(self, is_stray):
        """Return a (column, value) that marks a missed trial: a code, or a stray value."""
        column = "key" if self.task == "sides" else "choice"
        valid_labels = self.keys if self.task == "sides" else self.labels
        if is_stray and not self.features & {"state_outcome", "cost_outcome", "summed_outcome"}:
            column = self.rng.choice([column, "outcome"])
        if column == "outcome":
            return column, self.rng.choice([999, -999, 9999])
        if valid_labels[0].isdigit():
            codes = ["7", "32"] if is_stray else ["0", "-1", "-99", "9", "999"]
        else:
            codes = ["q", "escape"] if is_stray else ["miss", "too_slow", "-1", "x"]
        return column, self.rng.choice([code for code in codes if code not in valid_labels])

    def list_true_options(self, headings):
        """Return the true values of the import options that describe this task, by name."""

        def get_headings(*columns):
            return tuple(headings[column] for column in columns if column in headings)

        options, key = get_headings("left", "right"), get_headings("key")
        choice, loss = get_headings("choice", "go"), get_headings("loss")
        has_fixed_offer = self.task in ("bandit", "contexts", "go_nogo")
        offered_labels = tuple(self.labels[: len(self.offers[0])])
        if self.task == "sides":
            choice_values, side_values = [(), key], [key]
        else:
            choice_values, side_values = [choice], [(), key] if options else [()]
        return {
            "choice": choice_values,
            "side": side_values,
            "options": [options],
            "keys": [tuple(self.keys), ()],
            "context": [get_headings("context")],
            "trial_type": [get_headings("trial_type")],
            "response": [()],
            "cues": [(), get_headings("context")],
            "outcome": [get_headings("outcome", "cost", "state", "gain")],
            "outcome_type": [self.outcome_type],
            "outcome_plus": [loss if self.is_loss_signed else ()],
            "outcome_minus": [() if self.is_loss_signed else loss],
            "forgone": [get_headings("forgone")],
            "forced": [tuple(f"{heading}=1" for heading in get_headings("forced"))],
            "option_outcomes": [()],
            "offered": [offered_labels if has_fixed_offer else (), ()],
            "option_count": [str(len(self.offers[0])), ""],
            "blank_choice": ["no-go" if self.task == "go_nogo" else "missed"],
        }
