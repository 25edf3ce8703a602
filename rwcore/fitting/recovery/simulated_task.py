"""Parameter and model recovery on a simulated bandit task, for planning an experiment."""

import zlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.errors import InputError
from rwcore.common.job import Job, JobSequence, run_jobs
from rwcore.common.parameter import Parameter, format_number
from rwcore.common.rng import RandomStream
from rwcore.data.dataset import ChoiceDataset
from rwcore.fitting.constraints import FitOptions, select_options_for_model, validate_parameter_keys
from rwcore.fitting.distributions import Distribution, parse_distribution
from rwcore.fitting.estimation import select_behavior_models
from rwcore.fitting.recovery.refit import (
    RefitResult,
    concatenate_first_trials,
    concatenate_refits,
    refit_models,
)
from rwcore.fitting.recovery.results import RecoveryResult
from rwcore.fitting.recovery.statistics import SimulatedCohort
from rwcore.fitting.recovery.task_design import TaskDesign
from rwcore.likelihood.behavior_models import DEFAULT_MODEL_ID, BehaviorModel
from rwcore.models.base import Model
from rwcore.tasks.agent_simulation import simulate_choices
from rwcore.tasks.bandits import Bandit

AGENTS = Parameter("agents", "", "Agents", "For each model.", 100, 1, 100_000, 1, whole=True)
TRIALS = Parameter("trials", "", "Trials", "For each agent.", 100, 2, 100_000, 1, whole=True)
MAX_FITTED_TRIALS = 2_000_000_000
"""The limit on trials, each counted once for every model that is fitted to it."""
MAX_HIERARCHICAL_TRIALS = 5_000_000
DEFAULT_DISTRIBUTIONS = {"inverse_temperature": "uniform(1,10)", "kernel_weight": "uniform(1,5)"}
"""For parameters whose bounds far exceed typical values. Others are uniform within bounds."""
_COMPONENT_DISTRIBUTIONS = {
    "lapse": "uniform(0,0.3)",
    "bias": "uniform(-2,2)",
    "pavlovian": "uniform(0,4)",
}
"""As `DEFAULT_DISTRIBUTIONS`, for the parameter of the component with each id."""
_TRIAL_CHUNK_SIZE = 1_000_000


@dataclass(frozen=True)
class RecoveryConfig:
    """The models, task, sample size and fit options of a recovery."""

    models: Sequence[str | Model] = (DEFAULT_MODEL_ID,)
    bandit: Bandit = field(default_factory=Bandit)
    agent_count: int = int(AGENTS.default)
    trial_counts: Sequence[int] = (int(TRIALS.default),)
    """Agents complete the largest count, and are fitted on their first N trials for each N."""
    distributions: Mapping[str, str] = field(default_factory=dict)
    """The true values by parameter key: an unparsed distribution or number."""
    fit_options: FitOptions = field(default_factory=FitOptions)
    seed: int = 1

    @property
    def task_design(self) -> TaskDesign:
        return TaskDesign.from_models(self.models)

    def create_rng(self, behavior_model: BehaviorModel, purpose: str) -> RandomStream:
        """Return an independent stream, so that adding a model or distribution changes no other."""
        return RandomStream(self.seed << 32 | zlib.crc32(f"{behavior_model.id} {purpose}".encode()))


def _resolve_behavior_models(config: RecoveryConfig) -> list[BehaviorModel]:
    """Return the behavior models of `config`, after validating its parameter keys."""
    behavior_models, _ = select_behavior_models(
        config.task_design.build_example_dataset(), config.models
    )
    config.fit_options.validate_for_models(behavior_models)
    validate_parameter_keys(config.distributions, behavior_models)
    return behavior_models


def sample_parameter_values(text: str, parameter: Parameter, probabilities: Array) -> Array:
    """Return the quantiles at `probabilities` of the distribution or constant in `text`.

    A distribution is truncated to the valid range of `parameter`.
    """
    if not any(map(str.isalpha, text.lower().replace("e", ""))):
        return np.full(len(probabilities), parameter.parse_value(text, parameter.key), float)
    values = parse_distribution(text).compute_quantiles(
        probabilities, parameter.low, parameter.high
    )
    # Rounding hides the last digits of exp and sin, which differ between platforms.
    return np.array([float(f"{value:.6g}") for value in values.tolist()])


def _select_explicit_distributions(
    config: RecoveryConfig, behavior_model: BehaviorModel
) -> dict[str, str]:
    """Return the explicit distributions for `behavior_model`, by parameter key.

    A model-scoped fixed value overrides an unscoped distribution.
    """
    distributions = select_options_for_model(config.distributions, behavior_model)
    fixed = config.fit_options.fixed
    for key in sorted(
        distributions.keys() & select_options_for_model(fixed, behavior_model).keys()
    ):
        scoped_key = f"{behavior_model.id}.{key}"
        if scoped_key in config.distributions or scoped_key not in fixed:
            raise InputError(f"{key} cannot be both fixed and drawn for {behavior_model.id}.")
        del distributions[key]
    return distributions


def _resolve_bounds(
    config: RecoveryConfig, behavior_model: BehaviorModel
) -> dict[str, tuple[float, float]]:
    """Return the bounds of the fit by parameter key. All agents have the same."""
    bounds = config.fit_options.resolve_constraints(behavior_model).bounds
    return {key: (float(low), float(high)) for key, (low, high) in bounds.items()}


def sample_true_values(config: RecoveryConfig, behavior_model: BehaviorModel) -> dict[str, Array]:
    """Sample each agent's value of every parameter that is free or has a distribution."""
    bounds = _resolve_bounds(config, behavior_model)
    distributions = {key: str(Distribution("uniform", limits)) for key, limits in bounds.items()}
    defaults = DEFAULT_DISTRIBUTIONS | {
        component.parameter.key: _COMPONENT_DISTRIBUTIONS[component.id]
        for component in behavior_model.components
        if component.parameter and component.id in _COMPONENT_DISTRIBUTIONS
    }
    for key in defaults.keys() & bounds.keys():
        low, high = parse_distribution(defaults[key]).support
        if bounds[key][0] <= low and high <= bounds[key][1]:
            distributions[key] = defaults[key]
    return {
        key: sample_parameter_values(
            text,
            behavior_model.parameters[key],
            config.create_rng(behavior_model, key).draw_uniform(config.agent_count),
        )
        for key, text in (
            distributions | _select_explicit_distributions(config, behavior_model)
        ).items()
    }


class _AgentSimulator:
    """Simulates one model's agents in consecutive chunks."""

    def __init__(self, config: RecoveryConfig, behavior_model: BehaviorModel) -> None:
        self.config, self.behavior_model = config, behavior_model
        self.true_values = sample_true_values(config, behavior_model)
        self._payoff_rng = config.create_rng(behavior_model, "payoffs")
        self._choice_rng = config.create_rng(behavior_model, "choices")

    def simulate_agents(self, agent_indices: Array) -> Job[ChoiceDataset]:
        """Simulate the agents at `agent_indices` for the largest trial count."""
        config, bandit = self.config, self.config.bandit
        _, payoffs = bandit.sample_payoffs(
            len(agent_indices), max(config.trial_counts), self._payoff_rng
        )
        yield 0.0
        chunk_values = {key: values[agent_indices] for key, values in self.true_values.items()}
        values = (
            config.fit_options.resolve_constraints(self.behavior_model).fixed_values | chunk_values
        )
        schedule = config.task_design.build_schedule(payoffs)
        return (
            yield from simulate_choices(self.behavior_model, values, schedule, self._choice_rng)
        )

    def iter_bound_notes(self) -> Iterator[str]:
        """Yield a note for each parameter with true values outside the bounds of its fit."""
        bounds = _resolve_bounds(self.config, self.behavior_model)
        for key, (low, high) in bounds.items():
            if outside_count := np.count_nonzero(
                (self.true_values[key] < low) | (self.true_values[key] > high)
            ):
                yield (
                    f"The true {key} of {outside_count:,} of {self.behavior_model.id}'s agents is "
                    f"outside the bounds of its fit, {format_number(low)} to {format_number(high)}."
                )


def _simulate_and_refit(
    config: RecoveryConfig,
    simulators: Sequence[_AgentSimulator],
    behavior_models: Sequence[BehaviorModel],
    trial_counts: Sequence[int],
    agent_indices: Array,
) -> Job[list[list[RefitResult]]]:
    """Return every model's fits to `agent_indices`, for each simulator and trial count in order.

    The cohorts are one batch, for speed, unless a hierarchical fit would pool them.
    """
    stages = JobSequence([15, 85])
    datasets = yield from stages.run_next(
        run_jobs(simulator.simulate_agents(agent_indices) for simulator in simulators)
    )
    cohorts = [(dataset, trial_count) for dataset in datasets for trial_count in trial_counts]
    batches = [[cohort] for cohort in cohorts] if config.fit_options.hierarchical else [cohorts]

    def refit_batch(batch: Sequence[tuple[ChoiceDataset, int]]) -> Job[list[list[RefitResult]]]:
        dataset = yield from concatenate_first_trials(batch)
        refits = yield from refit_models(dataset, behavior_models, config.fit_options)
        cohort_rows = np.arange(len(batch) * len(agent_indices)).reshape(len(batch), -1)
        return [[refit.select_agents(rows) for refit in refits] for rows in cohort_rows]

    batch_results = yield from stages.run_next(run_jobs(map(refit_batch, batches)))
    return [refits for batch_result in batch_results for refits in batch_result]


def _validate_size(config: RecoveryConfig, model_count: int) -> None:
    """Raise `InputError` if the recovery exceeds a limit on the number of trials."""
    fitted_trial_count = config.agent_count * sum(config.trial_counts) * model_count**2
    if fitted_trial_count > MAX_FITTED_TRIALS:
        raise InputError(
            f"That would fit {fitted_trial_count:,} trials in all, "
            f"and the limit is {MAX_FITTED_TRIALS:,}. Use fewer agents, trials or models."
        )
    if (
        config.fit_options.hierarchical
        and config.agent_count * max(config.trial_counts) * model_count > MAX_HIERARCHICAL_TRIALS
    ):
        raise InputError(
            "A hierarchical fit holds every agent's trials at once, "
            f"so at most {MAX_HIERARCHICAL_TRIALS:,}."
        )


def run_recovery(config: RecoveryConfig, simulated_model: str = "") -> Job[RecoveryResult]:
    """Fit every model to the agents of every model, or only to those of `simulated_model`."""
    behavior_models = _resolve_behavior_models(config)
    _validate_size(config, len(behavior_models))
    simulators = [
        _AgentSimulator(config, behavior_model)
        for behavior_model in behavior_models
        if simulated_model in ("", behavior_model.id)
    ]
    trial_counts = sorted(set(config.trial_counts))
    total_trial_count = config.agent_count * sum(trial_counts) * len(simulators)
    chunk_count = (
        1
        if config.fit_options.hierarchical
        else min(-(-total_trial_count // _TRIAL_CHUNK_SIZE), config.agent_count)
    )
    chunks = yield from run_jobs(
        _simulate_and_refit(config, simulators, behavior_models, trial_counts, agent_indices)
        for agent_indices in np.array_split(np.arange(config.agent_count), chunk_count)
    )
    cohorts = (
        SimulatedCohort(
            simulator.behavior_model,
            simulator.true_values,
            list(map(concatenate_refits, zip(*chunk_refits, strict=True))),
            trial_count,
        )
        for (simulator, trial_count), *chunk_refits in zip(
            product(simulators, trial_counts), *chunks, strict=True
        )
    )
    notes = [note for simulator in simulators for note in simulator.iter_bound_notes()]
    notes += config.task_design.iter_notes()
    if config.bandit.reverse_every >= trial_counts[-1]:
        notes.append(f"The odds never reverse, as the task ends after {trial_counts[-1]:,} trials.")
    return RecoveryResult(tuple(behavior_models), tuple(cohorts), tuple(notes))
