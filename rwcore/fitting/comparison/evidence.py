"""Each participant's evidence for a model, by BIC or integrated over the group."""

import math
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job, JobSequence, run_jobs
from rwcore.fitting.estimation import ModelFit, fit_group
from rwcore.fitting.group.behavior_fit import BehaviorGroupFit
from rwcore.fitting.group.factors import identify_participants
from rwcore.fitting.group.linear_model import GaussianSites
from rwcore.fitting.group.site_updates import Gaussians, compute_log_scales, sample_likelihoods

COVARIANCE_PENALTY = 2.0
"""For each group-level variance and covariance: Akaike's penalty."""
_SAMPLES_PER_PARAMETER = 120
_UNIT_CHUNK_SIZE = 250
_MAX_NLL = 1e9
"""Replaces an infinite NLL, as when learning diverges, so that every sample has a weight."""


class ModelEvidence(NamedTuple):
    """A fitted model with its score for each participant."""

    model_fit: ModelFit
    scores: Array
    """−2 ln evidence, with an equal part of any group-level penalty. Lower is better."""

    @property
    def total_score(self) -> float:
        """The model's summed BIC or integrated BIC."""
        return float(self.scores.sum())


def index_participants(model_fit: ModelFit) -> Array:
    """Return the participant index of each fitted unit. A participant's visits share one."""
    names = identify_participants(model_fit.dataset, model_fit.participant_indices)
    index_by_name = {name: index for index, name in enumerate(dict.fromkeys(names))}
    return np.array([index_by_name[name] for name in names])


def compute_bic_evidence(model_fit: ModelFit) -> ModelEvidence:
    """Score `model_fit` by each participant's BIC, without pooling."""
    unit_scores = (model_fit.individual_fit or model_fit).bic[model_fit.participant_indices]
    return ModelEvidence(model_fit, np.bincount(index_participants(model_fit), unit_scores))


def integrate_likelihoods(group_fit: BehaviorGroupFit) -> Job[Array]:
    """Return −ln of each unit's likelihood, integrated over the fitted group distribution.

    The importance samples are new. The distribution was optimized on those of `group_fit`, so
    they overstate the evidence of a model with a parameter that the data does not determine.
    """
    logit_fit, design = group_fit.logit_fit, group_fit.design
    if logit_fit is None:
        return group_fit.marginal_nll
    dimension = logit_fit.cavities.mean.shape[1]
    shift, precision = logit_fit.model.sites
    participants, visits = design.participant_indices, design.visit_indices
    shift = shift.reshape(len(shift), -1, dimension)
    precision = precision.reshape(*shift.shape, -1, dimension)

    def integrate_chunk(rows: Array) -> Job[Array]:
        def compute_nll(logits: Array, chunk_rows: Array) -> Job[Array]:
            unit_indices = group_fit.unit_indices[rows][chunk_rows]
            nll = yield from group_fit.objective.compute_logit_nll(logits, unit_indices)
            return np.fmin(nll, _MAX_NLL)

        cavities = Gaussians(*(array[rows] for array in logit_fit.cavities))
        sites = GaussianSites(
            shift[participants[rows], visits[rows]],
            precision[participants[rows], visits[rows], :, visits[rows]],
        )
        stages = JobSequence([1, 0])
        samples = yield from stages.run_next(
            sample_likelihoods(compute_nll, cavities, sites, _SAMPLES_PER_PARAMETER * dimension)
        )
        return (yield from stages.run_next(compute_log_scales(samples, cavities, sites)))

    # A participant with a missing predictor was not optimized on, so that integral stands.
    rows = np.flatnonzero(design.included_mask)
    log_scales = yield from run_jobs(
        integrate_chunk(rows[start : start + _UNIT_CHUNK_SIZE])
        for start in range(0, len(rows), _UNIT_CHUNK_SIZE)
    )
    included = participants[rows]
    site_integrals = logit_fit.model.log_integrals[included] / design.visit_counts[included]
    marginal_nll = group_fit.marginal_nll.copy()
    marginal_nll[rows] = -site_integrals - np.concatenate(log_scales)
    return marginal_nll


def compute_group_penalty(group_fit: BehaviorGroupFit) -> float:
    """Return ln(participants) for each coefficient, plus `COVARIANCE_PENALTY` for the rest."""
    if group_fit.logit_fit is None:
        return 0.0
    participant_count, _, coefficient_count = group_fit.logit_fit.model.predictors.shape
    covariance_count = group_fit.hyperparameter_count - coefficient_count
    return float(
        coefficient_count * math.log(participant_count) + covariance_count * COVARIANCE_PENALTY
    )


def compute_integrated_evidence(model_fit: ModelFit) -> Job[ModelEvidence]:
    """Score `model_fit` by its likelihood integrated over the group: its integrated BIC.

    A closed-form parameter is not pooled, and costs each unit ln(trials), as in BIC.
    """
    stages = JobSequence([2, 1])
    group_fit = yield from stages.run_next(fit_group(model_fit))
    marginal_nll = yield from stages.run_next(integrate_likelihoods(group_fit))
    closed_form_count = len(group_fit.objective.constraints.closed_form_keys)
    trial_counts = model_fit.trial_counts[group_fit.unit_indices]
    unit_scores = 2 * marginal_nll + closed_form_count * np.log(trial_counts)
    scores = np.bincount(index_participants(model_fit), unit_scores)
    return ModelEvidence(model_fit, scores + compute_group_penalty(group_fit) / len(scores))
