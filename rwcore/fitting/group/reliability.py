"""Test-retest reliability: the correlation of a parameter's true values between two visits."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job, run_jobs
from rwcore.fitting.group.f_distribution import compute_critical_t
from rwcore.fitting.group.linear_model import LinearMixedModel
from rwcore.fitting.optimize.bfgs import minimize_bfgs

_BOUNDARY_WEIGHT = 0.1
"""Far below the weight for effects, which would shrink a correlation toward 0."""
_TOLERANCE, _BISECTION_COUNT = 3e-3, 7


class Reliability(NamedTuple):
    """A correlation with its 95% profile likelihood interval."""

    correlation: float
    low: float
    high: float


class _CorrelationProfile:
    """The cost of the model as a function of the correlation of two logits, sin(angle).

    With those logits first, the second row of the Cholesky factor is SD × (sin, cos) of the angle.
    """

    def __init__(self, model: LinearMixedModel, first_index: int, second_index: int) -> None:
        size = len(model.covariance)
        order = list(dict.fromkeys([first_index, second_index, *range(size)]))
        self.model, self.inverse_order = model, np.argsort(order)
        self.is_free = np.tri(size, dtype=bool)
        self.point = np.linalg.cholesky(model.covariance[order][:, order])[self.is_free]
        self.point[1:3] = np.arctan2(*self.point[1:3]), np.hypot(*self.point[1:3])
        self.inverse_hessian = np.eye(len(self.point)) / len(model.predictors)

    def _compute_cost(self, point: Array) -> tuple[float, Array]:
        """Return the cost and its gradient. `point[1:3]` holds the angle and the second SD."""
        angle, sd = point[1:3]
        row = np.array([np.sin(angle), np.cos(angle)])
        factor = np.zeros(self.is_free.shape)
        factor[self.is_free] = point
        factor[1, :2] = sd * row
        model = replace(
            self.model, covariance_factor=factor[self.inverse_order], explicit_coefficients=None
        )
        cost, permuted_gradient = model.compute_cost(_BOUNDARY_WEIGHT)
        factor[self.inverse_order] = permuted_gradient
        gradient = factor[self.is_free]
        gradient[1:3] = sd * (gradient[1] * row[1] - gradient[2] * row[0]), gradient[1:3] @ row
        return cost, gradient

    def find_optimum(self) -> Job[tuple[float, float]]:
        """Return the angle, from −π/2 to π/2, at which the cost is lowest, and that cost."""
        self.point, cost, self.inverse_hessian = yield from minimize_bfgs(
            self._compute_cost, self.point, self.inverse_hessian, _TOLERANCE / 10
        )
        sign = np.sign(self.point[0] * self.point[2])
        return float(np.arcsin(sign * np.sin(self.point[1]))), cost

    def compute_profile_cost(self, angle: float) -> Job[float]:
        """Return the lowest cost at `angle`, searching from the optimum."""
        start, is_varied = self.point.copy(), np.arange(len(self.point)) != 1
        start[1] = angle * np.sign(start[0] * start[2])
        inverse_hessian = self.inverse_hessian * np.outer(is_varied, is_varied)
        _, cost, _ = yield from minimize_bfgs(
            self._compute_cost, start, inverse_hessian, _TOLERANCE
        )
        return cost


def _find_limit(
    profile: _CorrelationProfile, inside: float, outside: float, max_cost: float
) -> Job[float]:
    """Return the correlation at `max_cost`, between the angles `inside` and `outside`."""
    for _ in range(_BISECTION_COUNT):
        angle = (inside + outside) / 2
        if (yield from profile.compute_profile_cost(angle)) < max_cost:
            inside = angle
        else:
            outside = angle
    return float(np.sin(outside))


def estimate_reliability(
    model: LinearMixedModel,
    logit_indices: tuple[int, int],
    participant_count: int,
    degrees_of_freedom: int,
) -> Job[Reliability]:
    """Estimate the correlation of the logits at two indices of a participant's vector.

    The interval's threshold is the likelihood ratio at which the t test of a Pearson correlation
    is significant, for `participant_count` pairs. The threshold of χ² is too low for small samples.
    """
    profile = _CorrelationProfile(model, *logit_indices)
    angle, min_cost = yield from profile.find_optimum()
    ratio = compute_critical_t(degrees_of_freedom) ** 2 / degrees_of_freedom
    max_cost = min_cost + participant_count / 2 * np.log1p(ratio)
    low, high = yield from run_jobs(
        (_find_limit(profile, angle, sign * np.pi / 2, max_cost) for sign in (-1, 1)), [1, 1]
    )
    return Reliability(float(np.sin(angle)), low, high)
