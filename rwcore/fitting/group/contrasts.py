"""Estimates, intervals and tests of linear contrasts of the group model's coefficients."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.fitting.group.f_distribution import compute_critical_t, compute_f_p
from rwcore.fitting.group.linear_model import LinearMixedModel

_MIN_VARIANCE = 1e-20


class ErrorStratum(NamedTuple):
    """The participants whose variation a contrast is tested against."""

    participant_count: int
    degrees_of_freedom: int


class ContrastTest(NamedTuple):
    """An estimate with its 95% interval, which excludes 0 exactly when `p` is below 0.05."""

    estimate: float
    low: float
    high: float
    p: float


def _average_by_visit_pattern(model: LinearMixedModel) -> Array:
    """Return each participant's information, averaged over those with the same visits."""
    indices_by_pattern: dict[bytes, list[int]] = {}
    for index, is_observed in enumerate(np.count_nonzero(model.predictors, axis=2) > 0):
        indices_by_pattern.setdefault(is_observed.tobytes(), []).append(index)
    averaged = np.empty_like(model.information)
    for indices in indices_by_pattern.values():
        averaged[indices] = model.information[indices].mean(axis=0)
    return averaged


def _compute_contrast_covariance(model: LinearMixedModel, weights: Array) -> Array:
    """Return the covariance of the contrasts in the rows of `weights`.

    An estimate is a weighted sum of the participants' scores. Its covariance is that which it
    would have if the scores were permuted among participants with the same visits: the model's,
    times the ratio of the observed to the expected variance of the residual scores. This gives
    Student's test if all likelihoods are equally informative, and does not rely on the estimated
    covariance of the parameters, or on the curvature of one participant's likelihood.
    """
    influence = model.predictors @ (model.coefficient_covariance @ weights.T)
    weighted_predictors = model.information @ model.predictors
    leverage = (
        weighted_predictors @ model.coefficient_covariance @ weighted_predictors.swapaxes(1, 2)
    )
    permuted, observed, expected = (
        (influence.swapaxes(1, 2) @ score_covariance @ influence).sum(axis=0)
        for score_covariance in (
            _average_by_visit_pattern(model),
            model.scores.T @ model.scores,
            (model.information - leverage).sum(axis=0),
        )
    )
    scale = np.linalg.cholesky(permuted) @ np.linalg.inv(np.linalg.cholesky(expected))
    covariance: Array = scale @ observed @ scale.T + _MIN_VARIANCE * np.eye(len(weights))
    if model.has_unconverged_sites:
        model_variances = (weights @ model.coefficient_covariance @ weights.T).diagonal()
        covariance *= max((model_variances / covariance.diagonal()).max(), 1)
    return covariance


def estimate_contrast(
    model: LinearMixedModel, weights: Array, stratum: ErrorStratum
) -> ContrastTest:
    """Test the sum of `weights` × the coefficients of `model` against 0."""
    estimate = float(weights @ model.coefficients)
    variance = float(_compute_contrast_covariance(model, weights[None])[0, 0])
    margin = compute_critical_t(stratum.degrees_of_freedom) * variance**0.5
    p_value = compute_f_p(estimate**2 / variance, 1, stratum.degrees_of_freedom)
    return ContrastTest(estimate, estimate - margin, estimate + margin, p_value)


def compute_joint_p(
    model: LinearMixedModel, weights: Array, stratum: ErrorStratum, visit_contrast_count: int
) -> float | None:
    """Return the p of all contrasts in the rows of `weights` being 0, or None if untestable.

    The test is the Hotelling-Lawley trace of `visit_contrast_count` contrasts between visits. It
    is the F test of an analysis of variance if that count is 1.
    """
    error_df = stratum.degrees_of_freedom
    rank = min(visit_contrast_count, len(weights) // visit_contrast_count)
    denominator_df = rank * (error_df - visit_contrast_count - 1) + 2
    if denominator_df < 1:
        return None
    estimates = weights @ model.coefficients
    precision = np.linalg.pinv(_compute_contrast_covariance(model, weights))
    trace = max(float(estimates @ precision @ estimates), 0) / error_df
    return compute_f_p(trace * denominator_df / (rank * len(weights)), len(weights), denominator_df)


def adjust_holm(p_values: Sequence[float]) -> list[float]:
    """Return `p_values` adjusted by Holm's step-down method, in the same order."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.sort(p_values) * np.arange(len(order), 0, -1))
    return list(map(float, adjusted.clip(max=1)))
