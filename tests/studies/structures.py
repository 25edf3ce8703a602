"""The structures that a simulated study can have, and a random choice among them."""

from dataclasses import dataclass

CLEAN_FRACTION = 0.4
CHOICE_TASKS = {
    "bandit": "Every trial offers the same two to four options.",
    "contexts": "Contexts are interleaved, and each has its own values for the same two choices.",
    "subsets": "Each trial offers two of several options, and the chosen option is recorded.",
    "sides": "Two options change sides, and only the side or key is recorded.",
    "trial_types": "A code says which options were offered, and the chosen option is recorded.",
    "go_nogo": "The participant responds or does not, to each of several cues.",
}
RESPONSE_TASKS = {
    "ratings": "The response to each cue is a rating or a physiological measure.",
    "yes_no": "The response to each cue is yes or no.",
}
_ALL_TASKS = (*CHOICE_TASKS, *RESPONSE_TASKS)
_TWO_OPTION_TASKS = ("bandit", "contexts", "subsets", "sides")
FEATURES = {
    "restarting_blocks": ("Learning restarts in each block.", tuple(CHOICE_TASKS)),
    "continuing_blocks": ("Learning carries on from block to block.", _ALL_TASKS),
    "forced_trials": ("Some choices are forced.", ("bandit", "subsets", "trial_types")),
    "forgone_outcomes": ("The unchosen option's outcome is shown.", _TWO_OPTION_TASKS),
    "state_outcome": ("The outcome column names the option that won or lost.", ("bandit",)),
    "cost_outcome": ("The outcome is a cost, so lower is better.", _TWO_OPTION_TASKS),
    "summed_outcome": ("The outcome is a gain and a loss, in two columns.", _TWO_OPTION_TASKS),
    "compounds": ("Some trials present two cues.", tuple(RESPONSE_TASKS)),
    "falling_response": ("The response falls with expectancy.", tuple(RESPONSE_TASKS)),
    "no_outcome_code": ("No outcome is coded as a number other than 0.", tuple(RESPONSE_TASKS)),
    "missed_code": ("A code marks missed trials.", (*_TWO_OPTION_TASKS, *RESPONSE_TASKS)),
    "stray_value": ("One cell is invalid, so its trial is missed.", ("bandit", "sides", "ratings")),
    "run_files": ("Each run is in a separate file.", _ALL_TASKS),
    "repeated_ids": ("Two groups use the same participant ids.", _ALL_TASKS),
}
"""The description of each feature, and the tasks that can have it."""
_EXCLUSIVE_FEATURES = (
    {"restarting_blocks", "continuing_blocks", "run_files"},
    {"forgone_outcomes", "state_outcome", "cost_outcome", "summed_outcome"},
    {"missed_code", "stray_value"},
    {"run_files", "repeated_ids"},
)


@dataclass(frozen=True)
class Structure:
    """A task with up to two features."""

    task: str
    features: tuple[str, ...]
    heading_style: str
    """One of "usual", "unusual", "foreign" and "meaningless"."""
    is_clean: bool
    """Whether this is a plain study under usual headings, which must draw no question."""

    @property
    def is_choice_task(self):
        return self.task in CHOICE_TASKS

    def describe_features(self):
        """Return a sentence for the task and for each feature."""
        task_description = (CHOICE_TASKS | RESPONSE_TASKS)[self.task]
        return [task_description, *(FEATURES[feature][0] for feature in self.features)]


def sample_structure(rng):
    """Return a random `Structure`, which is clean with probability `CLEAN_FRACTION`."""
    if rng.random() < CLEAN_FRACTION:
        task = rng.choice(["bandit"] * 4 + ["subsets", "sides", "ratings", "ratings", "yes_no"])
        feature = "restarting_blocks" if task in CHOICE_TASKS else "compounds"
        return Structure(task, (feature,) if rng.random() < 0.35 else (), "usual", True)
    if rng.random() < 0.3:
        task, features = rng.choice([*_ALL_TASKS, "contexts", "go_nogo", "trial_types"]), []
    else:
        features = [rng.choice(list(FEATURES))]
        task = rng.choice(FEATURES[features[0]][1])
    if rng.random() < 0.25:
        compatible_features = [
            feature
            for feature, (_, tasks) in FEATURES.items()
            if task in tasks
            and feature not in features
            and all(len(group & {feature, *features}) < 2 for group in _EXCLUSIVE_FEATURES)
        ]
        features += rng.sample(compatible_features, min(1, len(compatible_features)))
    (style,) = rng.choices(["usual", "unusual", "foreign", "meaningless"], [45, 30, 15, 10])
    return Structure(task, tuple(features), style, False)
