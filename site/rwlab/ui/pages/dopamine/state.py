"""The dopamine page's state, its URL serialization and its event reducer."""

from dataclasses import dataclass, replace
from typing import Any

from rwcore import td
from rwcore.common import trial_ranges
from rwcore.common.errors import InputError
from rwcore.common.job import Job
from rwcore.common.parameter import SEED, Parameter
from rwcore.td import experiments
from rwcore.td.experiments import Experiment, ExperimentResult
from rwlab.ui.framework.page import ControlEvent, JobCache, generate_seed
from rwlab.ui.framework.session_local import SessionLocal
from rwlab.ui.framework.state_fields import (
    FieldCodec,
    build_choice_codec,
    declare_field,
    parse_control_value,
)

LEARNER_PARAMETERS = (td.LEARNING_RATE, td.DISCOUNT, td.TRACE_DECAY)
TASK_PARAMETERS = (
    experiments.STEPS,
    experiments.CUE_TIME,
    experiments.REWARD_TIME,
    experiments.REWARD_SIZE,
    experiments.PROBABILITY,
    experiments.TRIALS,
)
TRIAL_PARAMETER = Parameter("pick", "", "Trial", "", 1, 1, experiments.TRIALS.high, 1, whole=True)
PROCEDURE_LABELS = {
    "simple": "Carry on as before",
    "late": f"The reward comes {experiments.TIME_SHIFT_STEPS} steps late",
    "blocking": "A new cue B joins A",
    "blocking-control": "New cues A and B replace the trained cue",
    "second-order": "B leads to A, with no reward",
}


def _parse_withheld_trials(text: str) -> str:
    """Validate the trial ranges in `text`, and return it with normalized whitespace."""
    trial_ranges.parse_trial_ranges(text)
    return " ".join(text.split())


_EXPERIMENT_CODECS = {
    parameter.key: FieldCodec(parameter.parse_value)
    for parameter in (*LEARNER_PARAMETERS, *TASK_PARAMETERS)
}
_EXPERIMENT_CODECS |= {
    "procedure": build_choice_codec(PROCEDURE_LABELS),
    "seed": FieldCodec(SEED.parse_value, control=False),
}
_EXPERIMENT_CODECS["withheld"] = FieldCodec(_parse_withheld_trials)

_EXPERIMENT_CACHE = SessionLocal(JobCache[ExperimentResult])


@dataclass(frozen=True)
class DopaminePageState:
    """The dopamine page's state. Field names are the default URL query keys."""

    experiment: Experiment = declare_field(Experiment(), _EXPERIMENT_CODECS)
    """The learner and task settings. Each of its fields has a URL query key."""
    picked: int | None = declare_field(
        None, FieldCodec(TRIAL_PARAMETER.parse_value, key="pick", control=False)
    )
    """The 1-based trial in the single-trial chart, or None for the last."""
    question: str = declare_field("", FieldCodec(str, control=False))
    """The ID of the open guided question, or an empty string."""

    def __post_init__(self) -> None:
        """Reset `picked` if it exceeds the number of trials."""
        if self.picked and self.picked > self.experiment.trials:
            object.__setattr__(self, "picked", None)

    @property
    def selected_trial(self) -> int:
        """The 1-based trial in the single-trial chart."""
        return self.picked or self.experiment.trials


def run_cached_experiment(experiment: Experiment) -> Job[ExperimentResult]:
    """Run `experiment`, or return its cached result."""
    return _EXPERIMENT_CACHE.get().run_cached(
        experiment, lambda: experiments.run_experiment(experiment)
    )


def _set_experiment_value(experiment: Experiment, key: str, value: Any) -> Experiment:
    """Set `key` to `value`, adjusting the other times to keep cue < reward <= trial end.

    A time is adjusted only if necessary, so three consistent times can be entered in any order.
    """
    values = vars(experiment) | {key: value}
    cue_time, reward_time, step_count = values["cue_time"], values["reward_time"], values["steps"]
    delay = experiments.get_reward_delay(values["procedure"])
    if key == "cue_time":
        reward_time = max(reward_time, cue_time + 1)
    reward_time = min(
        reward_time, (step_count if key == "steps" else experiments.MAX_STEPS) - delay
    )
    cue_time = min(cue_time, reward_time - 1)
    times = {
        "cue_time": cue_time,
        "reward_time": reward_time,
        "steps": max(step_count, reward_time + delay),
    }
    if cue_time < experiments.CUE_TIME.low or times.get(key, value) != value:
        raise InputError(f"That leaves no room for the reward to come {delay} steps late.")
    return Experiment(**values | times)


def rewind_playback(state: DopaminePageState) -> DopaminePageState:
    """Select the first trial if the last is selected."""
    return replace(state, picked=1) if state.selected_trial == state.experiment.trials else state


def advance_playback(state: DopaminePageState) -> DopaminePageState | None:
    """Return `state` at the next playback frame, or None at the last trial."""
    trial_count = state.experiment.trials
    next_trial = min(state.selected_trial + max(trial_count // 200, 1), trial_count)
    return replace(state, picked=next_trial) if state.selected_trial < trial_count else None


def apply_event(state: DopaminePageState, event: ControlEvent) -> DopaminePageState:
    """Return the state after `event`. Raise InputError if its value is invalid."""
    experiment = state.experiment
    match event.name:
        case "pick":
            trial = replace(TRIAL_PARAMETER, high=experiment.trials).parse_value(event.value)
            return replace(state, picked=int(trial))
        case "close-question":
            return replace(state, question="")
        case "reseed":
            experiment = replace(experiment, seed=generate_seed())
        case key:
            experiment = _set_experiment_value(
                experiment, key, parse_control_value(state, key, event.value)
            )
    return replace(state, experiment=experiment)
