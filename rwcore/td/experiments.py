"""The dopamine page's conditioning experiments, simulated with TD(λ) and Rescorla-Wagner."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from rwcore import td
from rwcore.common import trial_ranges
from rwcore.common.arrays import Array
from rwcore.common.errors import InputError
from rwcore.common.job import Job, JobSequence
from rwcore.common.parameter import SEED, Parameter
from rwcore.common.rng import RandomStream
from rwcore.delta_rule import compute_delta_v

MAX_STEPS = 500
TIME_SHIFT_STEPS = 5
"""Steps by which a late reward is delayed, and by which a second-order cue precedes cue A."""

_MAX_MAGNITUDE = 1e200
"""The limit on values and errors. Charts and means need headroom below the largest float."""
_ROW_CHUNK_SIZE = 1_000

STEPS = Parameter(
    "steps", "", "Steps", f"The length of a trial, up to {MAX_STEPS}.",
    40, 3, MAX_STEPS, 1, (10, 300), whole=True,
)  # fmt: skip
CUE_TIME = Parameter(
    "cue_time", "", "Cue time", "The step at which the cue comes on.",
    10, 2, MAX_STEPS - 1, 1, whole=True,
)  # fmt: skip
REWARD_TIME = Parameter(
    "reward_time", "", "Reward time", "Its step, always after the cue.",
    25, 3, MAX_STEPS, 1, whole=True,
)  # fmt: skip
REWARD_SIZE = Parameter(
    "size", "r", "Reward size", "Type a number for up to 1,000.",
    1, 0, 1_000, 0.05, (0, 2),
)  # fmt: skip
PROBABILITY = Parameter(
    "probability", "p", "Reward probability", "The chance that a trial is rewarded.", 1, step=0.05
)
TRIALS = Parameter(
    "trials", "", "Trials", f"Type a number for up to {trial_ranges.MAX_TRIALS:,}.",
    120, 4, trial_ranges.MAX_TRIALS, 1, (4, 400), whole=True,
)  # fmt: skip


def get_reward_delay(procedure: str) -> int:
    """Return the number of steps by which `procedure` delays the reward after training."""
    return TIME_SHIFT_STEPS if procedure == "late" else 0


@dataclass(frozen=True)
class Experiment:
    """The parameters of one experiment, which starts by pairing a cue with a reward.

    `procedure` is "simple", "late", "blocking", "blocking-control" or "second-order". All but
    "simple" change the cues or the reward in the last quarter of trials.
    """

    alpha: float = td.LEARNING_RATE.default
    gamma: float = td.DISCOUNT.default
    trace_decay: float = td.TRACE_DECAY.default
    cue_time: int = int(CUE_TIME.default)
    reward_time: int = int(REWARD_TIME.default)
    size: float = REWARD_SIZE.default
    probability: float = PROBABILITY.default
    trials: int = int(TRIALS.default)
    procedure: str = "simple"
    seed: int = int(SEED.default)
    steps: int = int(STEPS.default)
    withheld: str = ""
    """The trials that are never rewarded, in the syntax of `trial_ranges.parse_trial_ranges`."""

    def __post_init__(self) -> None:
        if self.reward_time <= self.cue_time:
            raise InputError("The reward must come after the cue.")
        if self.later_reward_time > self.steps:
            raise InputError(f"The reward must come within the trial's {self.steps} steps.")

    @property
    def training_trial_count(self) -> int:
        """The number of trials before the procedure changes the cues or the reward."""
        return self.trials if self.procedure == "simple" else self.trials - self.trials // 4

    @property
    def later_reward_time(self) -> int:
        """The step at which any reward is delivered after training."""
        return self.reward_time + get_reward_delay(self.procedure)

    @property
    def withheld_trials(self) -> list[int]:
        """The one-based numbers of the withheld trials, up to `trials`."""
        return trial_ranges.list_trial_numbers(self.withheld, self.trials)

    @property
    def has_random_rewards(self) -> bool:
        """Whether `seed` can change the rewards."""
        return 0 < self.probability < 1 and self.size > 0 and not self.withholds_every_reward

    @property
    def withholds_every_reward(self) -> bool:
        return len(self.withheld_trials) == self.trials

    def compute_discounted_reward(self, steps_before: int) -> float:
        """Return the discounted value of a certain reward, `steps_before` steps before it."""
        return self.size * self.gamma**steps_before

    def get_reward_time(self, trial: int) -> int:
        """Return the step of the reward on the one-based `trial`."""
        return self.later_reward_time if trial > self.training_trial_count else self.reward_time


class ExperimentResult(NamedTuple):
    """The output of `run_experiment`. `values` and `errors` have shape (trials, steps)."""

    episodes: list[td.Episode]
    values: Array
    errors: Array
    probe_errors: Array
    """δ after training: for a reward alone, for cue and reward, and for the cue alone."""
    response_to_b: Array
    """δ at the onset of B alone, after each trial that has a B."""
    trial_errors: list[float]
    """The Rescorla-Wagner prediction error of each trial."""
    strength_of_b: list[float]
    """The Rescorla-Wagner V of B, after each trial that has a B."""
    value_range: tuple[float, float]
    """The minimum and maximum of all values and errors."""
    is_unstable: bool
    """Whether two cues jointly overshot, so that |V| exceeded twice the discounted reward."""


def _run_rescorla_wagner(
    episodes: list[td.Episode], alpha: float
) -> tuple[list[float], list[float]]:
    """Return the Rescorla-Wagner error of each trial, and V of B after each trial that has B.

    The model is trial-level: it uses a trial's cues and total reward, and ignores their timing.
    """
    strengths = dict.fromkeys("ABC", 0.0)
    errors, strength_of_b = [], []
    for episode in episodes:
        lam, prediction = sum(episode.rewards.values()), 0.0
        for cue in episode.cues:
            prediction += strengths[cue]
        errors.append(lam - prediction)
        for cue in episode.cues:
            strengths[cue] += compute_delta_v(alpha, 1.0, lam, prediction)
        if "B" in episode.cues:
            strength_of_b.append(strengths["B"])
    return errors, strength_of_b


def _compute_range(table: Array) -> Job[tuple[float, float]]:
    """Return the minimum and maximum of `table`, or raise RunawayError past `_MAX_MAGNITUDE`."""
    extremes = []
    for start in range(0, len(table), _ROW_CHUNK_SIZE):
        rows = table[start : start + _ROW_CHUNK_SIZE]
        extremes += [float(rows.min()), float(rows.max())]
        yield start / len(table)
    if max(map(abs, extremes)) > _MAX_MAGNITUDE:
        raise td.RunawayError
    return min(extremes), max(extremes)


def _remove_probe_rows(
    result: td.TDResult, start: int, stop: int, source_start: int, stride: int
) -> Job[None]:
    """Move every `stride`-th row from `source_start` onward to rows `start:stop` of `result`.

    This overwrites the probes in place, because a copy would double a long run's memory.
    """
    for table in (result.values, result.errors):
        table[start:stop] = table[source_start::stride]
        yield 0.0


def draw_reward_mask(experiment: Experiment) -> Array:
    """Return whether each trial is drawn for a reward and not withheld, of shape (trials,)."""
    is_drawn = (
        RandomStream(experiment.seed).draw_uniform(experiment.trials) < experiment.probability
    )
    mask: Array = is_drawn & ~trial_ranges.build_trial_mask(experiment.withheld, experiment.trials)
    return mask


def average_over_seeds(experiment: Experiment) -> Experiment:
    """Return the deterministic experiment whose results are the means of `experiment`'s.

    Both learners' values and errors are linear in the rewards. So their means over all seeds are
    exactly those for a certain reward of `probability` × `size`.
    """
    return replace(experiment, probability=1, size=experiment.probability * experiment.size)


def run_experiment(experiment: Experiment) -> Job[ExperimentResult]:
    """Simulate `experiment` with both models, inserting probe trials after training."""
    procedure, training_count = experiment.procedure, experiment.training_trial_count
    cue_span = (experiment.cue_time, experiment.steps)
    reward = {experiment.reward_time: experiment.size}
    early_span = (max(experiment.cue_time - TIME_SHIFT_STEPS, 1), experiment.cue_time - 1)
    b_span = early_span if procedure == "second-order" else cue_span
    training_cues = {"C" if procedure == "blocking-control" else "A": cue_span}
    later_cues = (
        {"A": cue_span} if procedure in ("simple", "late") else {"A": cue_span, "B": b_span}
    )
    later_reward = {experiment.later_reward_time: experiment.size}
    if procedure == "second-order":
        later_reward = {}
    trial_types = [td.Episode(training_cues), td.Episode(training_cues, reward)]
    trial_types += [td.Episode(later_cues), td.Episode(later_cues, later_reward)]
    is_after_training = np.arange(experiment.trials) >= training_count
    type_indices = draw_reward_mask(experiment) + 2 * is_after_training
    episodes = [trial_types[type_index] for type_index in type_indices.tolist()]

    probes = [
        td.Episode(cues, rewards, is_probe=True)
        for cues, rewards in (({}, reward), (training_cues, reward), (training_cues, {}))
    ]
    b_probes = [td.Episode({"B": b_span}, is_probe=True)] if "B" in later_cues else []
    later_episodes = [
        trial for episode in episodes[training_count:] for trial in (episode, *b_probes)
    ]
    stages = JobSequence([90, 2, 4, 4])
    result = yield from stages.run_next(
        td.run_td_lambda(
            episodes[:training_count] + probes + later_episodes,
            experiment.steps,
            experiment.alpha,
            experiment.gamma,
            experiment.trace_decay,
        )
    )
    later_start = training_count + len(probes)
    probe_errors = result.errors[training_count:later_start].copy()
    response_to_b = (
        result.errors[later_start + 1 :: 2, b_span[0] - 1].copy() if b_probes else np.empty(0)
    )
    values, errors = result.values[: experiment.trials], result.errors[: experiment.trials]
    yield from stages.run_next(
        _remove_probe_rows(
            result, training_count, experiment.trials, later_start, 1 + len(b_probes)
        )
    )
    min_value, max_value = yield from stages.run_next(_compute_range(values))
    min_error, max_error = yield from stages.run_next(_compute_range(errors))
    max_discounted_reward = max(
        experiment.size,
        experiment.compute_discounted_reward(experiment.later_reward_time - b_span[0] - 1),
    )
    return ExperimentResult(
        episodes,
        values,
        errors,
        probe_errors,
        response_to_b,
        *_run_rescorla_wagner(episodes, experiment.alpha),
        value_range=(min(min_value, min_error), max(max_value, max_error)),
        is_unstable=max(-min_value, max_value) > 2 * max_discounted_reward,
    )
