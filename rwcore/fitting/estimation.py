"""The fit pipeline: maximum likelihood, MAP or hierarchical estimates for every participant."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.errors import InputError
from rwcore.common.job import Job, JobSequence, run_jobs
from rwcore.data.dataset import Dataset
from rwcore.fitting.constraints import FitOptions
from rwcore.fitting.group.behavior_fit import BehaviorGroupFit, fit_behavior_group
from rwcore.fitting.group.hierarchical import MIN_HIERARCHICAL_PARTICIPANTS, fit_hierarchical
from rwcore.fitting.group.study_design import build_study_design, has_explicit_predictors
from rwcore.fitting.objective import Objective
from rwcore.fitting.optimize.multistart import OptimizeResult, minimize_multistart
from rwcore.fitting.profile_likelihood import compute_profile_intervals
from rwcore.likelihood.batching import PackedTrials, pack_trials
from rwcore.likelihood.behavior_models import (
    DEFAULT_MODEL_ID,
    BehaviorModel,
    validate_custom_behavior_model,
)
from rwcore.likelihood.composition import match_baseline, remove_duplicate_models, resolve_model_id
from rwcore.likelihood.evaluator import LikelihoodEvaluator
from rwcore.likelihood.participant_values import ParticipantValue
from rwcore.models.base import Model
from rwcore.models.validation import create_duplicate_id_error, validate_distinct_ids
from rwcore.tasks.registry import create_evaluator, create_task


@dataclass(frozen=True, eq=False)
class ModelFit:
    """The fit of one behavior model to every participant.

    Arrays have one entry per participant, which is NaN for a participant without a scored trial.
    """

    dataset: Dataset
    behavior_model: BehaviorModel
    trial_counts: Array
    """The number of scored trials of each participant."""
    objective: Objective
    participant_indices: Array
    """The participants with a scored trial. `optimize_result` has one row for each."""
    optimize_result: OptimizeResult
    estimates: dict[str, Array]
    """The estimates of the free parameters, by key."""
    nll: Array
    individual_fit: "ModelFit | None" = None
    """Hierarchical fits only: the fit without pooling across participants."""
    merged_fits: tuple["ModelFit", ...] = ()
    """The fits that this one merges, if some participants are Gaussian and the others logistic.

    `objective` and `optimize_result` are then those of the first.
    """
    options: FitOptions = FitOptions()
    group_fit_cache: list[BehaviorGroupFit] = field(default_factory=list, init=False, repr=False)
    """Holds the result of `fit_group`, once it has been computed."""

    @property
    def subgroup_fits(self) -> tuple["ModelFit", ...]:
        """A fit for each observation model, with only its participants. Usually just this fit."""
        return self.merged_fits or (self,)

    @property
    def largest_subgroup_fit(self) -> "ModelFit":
        """The one of `subgroup_fits` with the most participants."""
        return max(self.subgroup_fits, key=lambda model_fit: len(model_fit.participant_indices))

    def get_subgroup_fit(self, participant_index: int) -> "ModelFit":
        """Return the one of `subgroup_fits` that has the participant at `participant_index`."""
        return next(
            (fit for fit in self.merged_fits if participant_index in fit.participant_indices), self
        )

    @cached_property
    def comparable_estimates(self) -> dict[str, Array]:
        """`estimates`, with an observation model's parameters only for the largest subgroup.

        A Gaussian and a logistic slope have different units, so they must not be averaged.
        """
        largest_estimates = self.largest_subgroup_fit.estimates
        observation_keys = {
            parameter.key for parameter in self.behavior_model.observation_parameters
        }
        return {
            key: values if key in observation_keys else self.estimates[key]
            for key, values in largest_estimates.items()
        }

    @cached_property
    def _parameter_counts(self) -> Array:
        """The number of free parameters of each participant."""
        return sum(
            (~np.isnan(values) for values in self.estimates.values()), np.zeros(len(self.nll))
        )

    @property
    def evaluator(self) -> LikelihoodEvaluator:
        """The likelihood of `behavior_model` on `dataset`."""
        return self.objective.evaluator

    @property
    def parameter_values(self) -> dict[str, ParticipantValue]:
        """The fixed and estimated values, as simulation and trial predictions take them."""
        return {**self.objective.constraints.fixed_values, **self.estimates}

    @cached_property
    def aic(self) -> Array:
        """The Akaike information criterion of each participant."""
        aic: Array = 2 * self.nll + 2 * self._parameter_counts
        return aic

    @cached_property
    def bic(self) -> Array:
        """The Bayesian information criterion of each participant."""
        bic: Array = 2 * self.nll + self._parameter_counts * np.log(
            np.maximum(self.trial_counts, 1)
        )
        return bic

    def compute_intervals(self) -> Job[dict[str, Array]]:
        """Return 95% profile likelihood intervals, of shape (participants, 2), by key.

        Closed-form parameters have none.
        """
        if self.merged_fits:
            intervals = yield from run_jobs(fit.compute_intervals() for fit in self.merged_fits)
            return _merge_arrays(intervals)
        if not self.objective.parameter_keys:
            return {}
        limits = yield from compute_profile_intervals(
            self.objective, self.optimize_result, self.participant_indices
        )
        return {
            key: _scatter_to_participants(
                limits[..., index], self.participant_indices, len(self.nll)
            )
            for index, key in enumerate(self.objective.parameter_keys)
        }


def _scatter_to_participants(
    values: Array, participant_indices: Array, participant_count: int
) -> Array:
    """Return `participant_count` rows: `values` at `participant_indices`, and NaN elsewhere."""
    scattered = np.full((participant_count, *values.shape[1:]), np.nan)
    scattered[participant_indices] = values
    return scattered


def _merge_arrays(subgroup_arrays: Sequence[Mapping[str, Array]]) -> dict[str, Array]:
    """Merge each key's arrays, which are NaN for the participants of other subgroups."""
    merged: dict[str, Array] = {}
    for arrays in subgroup_arrays:
        merged |= {key: np.fmax(merged.get(key, np.nan), array) for key, array in arrays.items()}
    return merged


def _build_model_fit(
    objective: Objective, participant_indices: Array, optimize_result: OptimizeResult
) -> Job[ModelFit]:
    """Evaluate the NLL and the closed-form parameters at each participant's optimum."""
    packed_trials = objective.evaluator.packed_trials
    observation_model = objective.behavior_model.observation_model.select_participants(
        participant_indices
    )
    participant_count = packed_trials.participant_count
    values = objective.build_parameter_arrays(
        objective.to_parameter_values(optimize_result.optimum.point, participant_indices)[None],
        participant_indices,
    )
    sums = yield from objective.evaluator.sum_terms(
        observation_model.compute_trial_terms, values, participant_indices
    )
    nll = observation_model.compute_total_nll(sums, values)
    values = observation_model.solve_closed_form(sums, values)
    free_values = {
        key: _scatter_to_participants(values[key][0], participant_indices, participant_count)
        for key in objective.constraints.free_keys
    }
    return ModelFit(
        dataset=packed_trials.dataset,
        behavior_model=objective.behavior_model,
        trial_counts=packed_trials.scored_trial_counts,
        objective=objective,
        participant_indices=participant_indices,
        optimize_result=optimize_result,
        estimates=free_values,
        nll=_scatter_to_participants(nll[0], participant_indices, participant_count),
    )


def fit_model(
    packed_trials: PackedTrials, behavior_model: BehaviorModel, options: FitOptions
) -> Job[ModelFit]:
    """Fit `behavior_model` to every participant with a scored trial.

    Unless the fit is hierarchical, no participant's result depends on another's trials.

    Raises:
        InputError: If too few participants are scored, or one has no finite cost.
    """
    participant_indices = np.flatnonzero(packed_trials.scored_trial_counts)
    if not len(participant_indices):
        raise InputError("No trial can be scored, as every choice or response is missing.")
    if options.hierarchical:
        behavior_model = behavior_model.pooled_model
    subgroups = behavior_model.split_by_observation_model(participant_indices)
    model_fits = yield from run_jobs(
        (_fit_subgroup(packed_trials, *subgroup, options) for subgroup in subgroups),
        [len(subgroup_indices) for _, subgroup_indices in subgroups],
    )
    if len(model_fits) == 1:
        return replace(model_fits[0], options=options)
    return replace(
        model_fits[0],
        behavior_model=behavior_model,
        participant_indices=participant_indices,
        estimates=_merge_arrays([model_fit.estimates for model_fit in model_fits]),
        nll=np.fmax.reduce([model_fit.nll for model_fit in model_fits]),
        merged_fits=tuple(model_fits),
        options=options,
    )


def fit_group(model_fit: ModelFit) -> Job[BehaviorGroupFit]:
    """Return the group model of `model_fit`, which is computed on the first call only.

    It takes bounds and defaults from all participants together, and uses no explicit prior.
    """
    model_fit = model_fit.individual_fit or model_fit
    if not model_fit.group_fit_cache:
        pooled_fit, pooled_model = model_fit, model_fit.behavior_model.pooled_model
        stages = JobSequence([4] if pooled_model is pooled_fit.behavior_model else [1, 4])
        if pooled_model is not pooled_fit.behavior_model:
            pooled_fit = yield from stages.run_next(
                fit_model(model_fit.evaluator.packed_trials, pooled_model, model_fit.options)
            )
        # The closed-form parameters of binary and of continuous responses have different units.
        keys = (
            pooled_fit.objective.parameter_keys if model_fit.merged_fits else pooled_fit.estimates
        )
        group_job = fit_behavior_group(
            pooled_fit.objective,
            pooled_fit.participant_indices,
            {key: pooled_fit.estimates[key] for key in keys},
            pooled_fit.nll,
        )
        model_fit.group_fit_cache.append((yield from stages.run_next(group_job)))
    return model_fit.group_fit_cache[0]


def _fit_subgroup(
    packed_trials: PackedTrials,
    behavior_model: BehaviorModel,
    participant_indices: Array,
    options: FitOptions,
) -> Job[ModelFit]:
    """Fit the participants at `participant_indices`, who share an observation model."""
    evaluator = create_evaluator(behavior_model, packed_trials)
    objective = Objective(evaluator, options.resolve_constraints(behavior_model))
    is_hierarchical = options.hierarchical and objective.parameter_keys
    if is_hierarchical and len(participant_indices) < MIN_HIERARCHICAL_PARTICIPANTS:
        raise InputError(
            f"A hierarchical fit needs at least {MIN_HIERARCHICAL_PARTICIPANTS} people, "
            f"not {len(participant_indices)}."
        )
    stages = JobSequence([1, 0, 3, 1, 0] if is_hierarchical else [1, 0])
    optimize_result = yield from stages.run_next(
        minimize_multistart(objective, participant_indices)
    )
    if infeasible_indices := participant_indices[
        ~np.isfinite(optimize_result.optimum.cost)
    ].tolist():
        participant = packed_trials.dataset.participants[infeasible_indices[0]]
        raise InputError(
            f"{behavior_model.name} gives the trials of {participant} no chance at "
            "all, or its learning runs away. Free a parameter, or widen its bounds."
        )
    individual_fit = yield from stages.run_next(
        _build_model_fit(objective, participant_indices, optimize_result)
    )
    if not is_hierarchical:
        return individual_fit
    group_fit = yield from stages.run_next(fit_group(individual_fit))
    objective, optimize_result = yield from stages.run_next(fit_hierarchical(group_fit))
    hierarchical_fit = yield from stages.run_next(
        _build_model_fit(objective, participant_indices, optimize_result)
    )
    return replace(hierarchical_fit, individual_fit=individual_fit)


class ModelFitSet(NamedTuple):
    """The fits of the selected models and of the baseline model to one dataset."""

    packed_trials: PackedTrials
    options: FitOptions
    model_fits: tuple[ModelFit, ...]
    baseline_fit: ModelFit
    """The fit of random choice, or of a constant response."""

    @property
    def dataset(self) -> Dataset:
        return self.packed_trials.dataset


def _disambiguate_names(
    behavior_models: Sequence[BehaviorModel], baseline: BehaviorModel
) -> list[BehaviorModel]:
    """Append the id to each duplicated model name, as plots and methods show only names."""
    names = [behavior_model.name for behavior_model in dict.fromkeys([*behavior_models, baseline])]
    return [
        replace(behavior_model, name=f"{behavior_model.name} ({behavior_model.id})")
        if names.count(behavior_model.name) > 1
        else behavior_model
        for behavior_model in behavior_models
    ]


def select_behavior_models(
    dataset: Dataset, models: Sequence[str | Model]
) -> tuple[list[BehaviorModel], BehaviorModel]:
    """Resolve `models` (ids or custom models) to distinct behavior models, and the baseline."""
    custom_models = [entry for entry in models if isinstance(entry, Model)]
    validate_distinct_ids(custom_models)
    behavior_models = create_task(dataset).build_behavior_models(*custom_models)
    for model in custom_models:
        validate_custom_behavior_model(behavior_models[model.id], model)
    model_ids = [
        entry.id if isinstance(entry, Model) else entry for entry in models or [DEFAULT_MODEL_ID]
    ]
    selected = [resolve_model_id(behavior_models, model_id, dataset) for model_id in model_ids]
    if custom_models:  # A custom model may shadow the id of a selected built-in model.
        built_in_models = create_task(dataset).build_behavior_models()
        for entry, behavior_model in zip(models, selected, strict=True):
            is_built_in_id = isinstance(entry, str) and behavior_model.id in built_in_models
            if (
                is_built_in_id
                and built_in_models[behavior_model.id].learning_models
                != behavior_model.learning_models
            ):
                raise create_duplicate_id_error(behavior_model.id)
    selected, baseline = remove_duplicate_models(selected), list(behavior_models.values())[-1]
    return _disambiguate_names(selected, baseline), baseline


class PreparedDataset(NamedTuple):
    """The part of a fit that does not depend on the selected models or the fit options."""

    packed_trials: PackedTrials
    baseline_fit: ModelFit


def prepare_dataset(dataset: Dataset, baseline_model: BehaviorModel) -> Job[PreparedDataset]:
    """Run the first stage of the fit pipeline: pack `dataset` and fit `baseline_model`."""
    stages = JobSequence([1, 1])
    packed_trials = yield from stages.run_next(pack_trials(dataset))
    if has_explicit_predictors(dataset) and packed_trials.scored_trial_counts.any():
        # An invalid design is refused before the fit, not when its effects are first needed.
        build_study_design(dataset, np.flatnonzero(packed_trials.scored_trial_counts))
    yield 0.5
    baseline_fit = yield from stages.run_next(
        fit_model(packed_trials, baseline_model, FitOptions())
    )
    return PreparedDataset(packed_trials, baseline_fit)


def fit_prepared_dataset(
    prepared_dataset: PreparedDataset,
    behavior_models: Sequence[BehaviorModel],
    options: FitOptions,
    run_model_fit: Callable[[PackedTrials, BehaviorModel, FitOptions], Job[ModelFit]] = fit_model,
) -> Job[ModelFitSet]:
    """Run the second stage of the fit pipeline: fit each of `behavior_models`.

    A caller that caches fits passes its wrapper of `fit_model` as `run_model_fit`.
    """
    packed_trials, baseline_fit = prepared_dataset
    baseline = match_baseline(baseline_fit.behavior_model, behavior_models)
    if options.hierarchical:  # Likelihoods are comparable only under one observation model.
        baseline = baseline.pooled_model
    needs_refit = baseline is not baseline_fit.behavior_model
    stages = JobSequence([0, 1] if needs_refit else [1])
    if needs_refit:
        baseline_fit = yield from stages.run_next(fit_model(packed_trials, baseline, FitOptions()))
    model_jobs = (run_model_fit(packed_trials, model, options) for model in behavior_models)
    model_fits = yield from stages.run_next(run_jobs(model_jobs, [1] * len(behavior_models)))
    return ModelFitSet(packed_trials, options, tuple(model_fits), baseline_fit)


def fit_dataset(
    dataset: Dataset, models: Sequence[str | Model] = (), options: FitOptions = FitOptions()
) -> Job[ModelFitSet]:
    """Validate `models` (ids or custom models) and `options`, then run the whole fit pipeline."""
    behavior_models, baseline_model = select_behavior_models(dataset, models)
    options.validate_for_models(behavior_models)
    stages = JobSequence([0, 1])
    prepared_dataset = yield from stages.run_next(prepare_dataset(dataset, baseline_model))
    return (
        yield from stages.run_next(fit_prepared_dataset(prepared_dataset, behavior_models, options))
    )
