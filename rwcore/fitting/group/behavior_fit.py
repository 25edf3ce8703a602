"""The group model of one behavior model, from its individual fits."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job, JobSequence
from rwcore.fitting.group.estimation import GroupDesign, GroupFit, fit_group_model
from rwcore.fitting.group.logit_objective import LogitObjective
from rwcore.fitting.group.parameter_models import ParameterModel, fit_regression
from rwcore.fitting.group.reliability import Reliability
from rwcore.fitting.group.study_design import StudyDesign, build_study_design
from rwcore.fitting.objective import Objective

_MAX_EXCESS_NLL = 1e6
"""Replaces an infinite NLL, as when learning diverges, so that every sample has a weight."""


@dataclass(frozen=True, eq=False)
class BehaviorGroupFit:
    """A behavior model's parameters as a distribution over participants.

    A unit is one entry of the dataset's `participants`: one visit of one participant.
    """

    objective: LogitObjective
    """Has the bounds and defaults that all participants share."""
    unit_indices: Array
    """The dataset's units that have a scored trial. Other arrays have one row for each."""
    study_design: StudyDesign
    individual_estimates: Mapping[str, Array]
    """Each unit's own estimates within those bounds, by key."""
    logit_fit: GroupFit | None
    """None if the behavior model has no searched parameter."""
    marginal_nll: Array
    """−ln of the likelihood, integrated over the group, with closed-form parameters profiled.

    A participant's visits are integrated jointly, so only their sum has that meaning. See
    `design.participant_indices`.
    """
    parameter_models: Mapping[str, ParameterModel]
    """By key. A closed-form parameter has one only if the design has a term."""
    reliability_cache: dict[tuple[str, int, int], Reliability] = field(
        default_factory=dict, init=False, repr=False
    )

    @property
    def design(self) -> GroupDesign:
        """The participant, visit and predictors of each unit."""
        return self.study_design.group_design

    @property
    def hyperparameter_count(self) -> int:
        """The number of group-level coefficients, variances and covariances."""
        if self.logit_fit is None:
            return 0
        _, logit_count, coefficient_count = self.logit_fit.model.predictors.shape
        return int(coefficient_count + logit_count * (logit_count + 1) // 2)

    @property
    def has_converged(self) -> bool:
        """Whether the group-level estimates converged."""
        return self.logit_fit is None or self.logit_fit.has_converged


def fit_behavior_group(
    objective: Objective, unit_indices: Array, estimates: Mapping[str, Array], nll: Array
) -> Job[BehaviorGroupFit]:
    """Fit the group model to the units at `unit_indices`, which share the bounds of `objective`.

    `estimates` and `nll` are from the individual fits, with an entry for every unit of the dataset.
    A closed-form parameter that `estimates` omits has no effects.
    """
    logit_objective = LogitObjective(objective.evaluator, objective.constraints)
    study_design = build_study_design(objective.evaluator.dataset, unit_indices)
    design = study_design.group_design
    estimates = {key: values[unit_indices] for key, values in estimates.items()}
    nll, logit_fit = nll[unit_indices], None

    def compute_excess_nll(logits: Array, rows: Array) -> Job[Array]:
        sample_nll = yield from logit_objective.compute_logit_nll(logits, unit_indices[rows])
        excess: Array = np.minimum(sample_nll - nll[rows], _MAX_EXCESS_NLL)
        return excess

    stages = JobSequence([1, *[0] * len(estimates)])
    parameter_models = {}
    if keys := objective.parameter_keys:
        logits = logit_objective.to_scaled_logits(estimates)
        logit_fit = yield from stages.run_next(fit_group_model(compute_excess_nll, logits, design))
        nll = nll + (logit_fit.marginal_nll / design.visit_counts)[design.participant_indices]
        for index, (low, high) in enumerate(logit_objective.get_endpoints(0).T.tolist()):
            scale = 1 / float(logit_objective.logit_scales[index])
            parameter_models[keys[index]] = ParameterModel(
                logit_fit.model, index, len(keys), scale, bounds=(low, high)
            )
    for key, values in estimates.items():
        if study_design.terms and key not in keys:
            parameter_models[key] = yield from stages.run_next(fit_regression(values, design))
    return BehaviorGroupFit(
        logit_objective, unit_indices, study_design, estimates, logit_fit, nll, parameter_models
    )
