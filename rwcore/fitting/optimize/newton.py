"""Batched damped Newton minimization in the unit box, with a trust radius for each problem.

The finite-difference points are extra parameter sets of one batch. Problems leave the batch as they
converge.
"""

from collections.abc import Callable
from functools import cache, partial
from itertools import combinations
from typing import NamedTuple, TypeAlias

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job, JobSequence

CostFunction: TypeAlias = Callable[[Array, Array], Job[Array]]
"""Takes points of shape (parameter sets, problems, coordinates), and participant indices."""

_FINITE_DIFFERENCE_STEP = 3e-5
_MAX_ITERATIONS = 80
_MIN_TRUST_RADIUS = 1e-5
_STAGE_WEIGHTS = (1, *(0.75**iteration for iteration in range(_MAX_ITERATIONS)))
"""The progress weight of the first evaluation and of each iteration, as problems converge."""


class QuadraticModel(NamedTuple):
    """The second-order Taylor model of the cost at `point`. Arrays have one row per problem."""

    point: Array
    cost: Array
    gradient: Array
    hessian: Array

    def select_rows(self, rows: Array) -> "QuadraticModel":
        """Return the problems at `rows`, an index array or a mask."""
        return QuadraticModel(*(array[rows] for array in self))

    def assign_rows(self, rows: Array, other: "QuadraticModel") -> None:
        """Overwrite the problems at `rows` with `other`, in place."""
        for target, source in zip(self, other, strict=True):
            target[rows] = source


@cache
def _build_stencil(dimension: int) -> Array:
    """Return the finite-difference offsets: zero, single steps, double steps and axis pairs."""
    identity = np.eye(dimension)
    pairs = [identity[i] + identity[j] for i, j in combinations(range(dimension), 2)]
    return np.array([np.zeros(dimension), *identity, *(2 * identity), *pairs])


def estimate_derivatives(
    cost_function: CostFunction,
    points: Array,
    participant_indices: Array,
    step_size: float = _FINITE_DIFFERENCE_STEP,
) -> Job[QuadraticModel]:
    """Estimate the gradient and Hessian at `points` by one-sided finite differences.

    Steps point toward the center, so that no point outside the box is evaluated.
    """
    dimension = points.shape[1]
    step = np.where(points < 0.5, step_size, -step_size)
    costs = (
        yield from cost_function(
            points + _build_stencil(dimension)[:, None] * step, participant_indices
        )
    ).T
    is_finite = np.isfinite(costs.sum(axis=1))
    center_cost = np.where(is_finite, costs[:, 0], np.inf)
    differences = np.where(is_finite[:, None], costs, 0)
    differences = differences[:, 1:] - differences[:, :1]
    single_step, double_step = differences[:, :dimension], differences[:, dimension : 2 * dimension]
    hessian = np.zeros((len(points), dimension, dimension))
    for index, (i, j) in enumerate(combinations(range(dimension), 2), 2 * dimension):
        hessian[:, i, j] = hessian[:, j, i] = (
            differences[:, index] - single_step[:, i] - single_step[:, j]
        )
    hessian[:, range(dimension), range(dimension)] = double_step - 2 * single_step
    hessian /= step[:, None] * step[:, :, None]
    return QuadraticModel(
        points.copy(), center_cost, (4 * single_step - double_step) / (2 * step), hessian
    )


def batch_matvec(matrices: Array, vectors: Array) -> Array:
    """Multiply `matrices`, of shape (problems, n, n), by `vectors`, of shape (problems, n)."""
    products: Array = (matrices * vectors[:, None]).sum(axis=2)
    return products


def invert_free_hessian(hessian: Array, free_mask: Array, damping: Array | float = 0) -> Array:
    """Invert the damped Hessian over the free coordinates, with 0 elsewhere.

    Negative eigenvalues are replaced by their absolute values.
    """
    free_pair_mask = free_mask[:, None] & free_mask[:, :, None]
    if hessian.shape[1] == 1:
        eigenvalues, eigenvectors = hessian[:, 0], np.ones(hessian.shape)
    else:
        eigenvalues, eigenvectors = np.linalg.eigh(hessian * free_pair_mask)
    scaled = eigenvectors / (np.abs(eigenvalues) + np.reshape(damping, (-1, 1)) + 1e-9)[:, None]
    inverse: Array = (scaled @ eigenvectors.swapaxes(1, 2)) * free_pair_mask
    return inverse


def find_free_coordinates(quadratic: QuadraticModel, fixed_mask: Array | bool = False) -> Array:
    """Return a mask of the coordinates that are neither fixed nor at an active bound."""
    is_bound_active = np.where(quadratic.gradient > 0, quadratic.point <= 0, quadratic.point >= 1)
    free_mask: Array = ~(is_bound_active | fixed_mask)
    return free_mask


def compute_newton_step(
    quadratic: QuadraticModel, trust_radius: Array | float, fixed_mask: Array | bool = False
) -> tuple[Array, Array]:
    """Return a step within the box and `trust_radius`, and its predicted cost reduction."""
    point, _, gradient, hessian = quadratic
    free_mask = find_free_coordinates(quadratic, fixed_mask)
    damping = np.sqrt((gradient * gradient * free_mask).sum(axis=1)) / trust_radius
    unclipped = point - batch_matvec(invert_free_hessian(hessian, free_mask, damping), gradient)
    step = unclipped.clip(0, 1) - point
    is_clipped = (unclipped < 0) | (unclipped > 1)
    clipped_rows = np.flatnonzero(is_clipped.any(axis=1) & (free_mask & ~is_clipped).any(axis=1))
    if len(clipped_rows):  # Clipping some coordinates moves the optimum of the others.
        clipped_step = (step * is_clipped)[clipped_rows]
        inverse = invert_free_hessian(
            hessian[clipped_rows], (free_mask & ~is_clipped)[clipped_rows], damping[clipped_rows]
        )
        free_step = batch_matvec(
            inverse, gradient[clipped_rows] + batch_matvec(hessian[clipped_rows], clipped_step)
        )
        corrected_step = (point[clipped_rows] + clipped_step - free_step).clip(0, 1) - point[
            clipped_rows
        ]
        is_descent = _predict_reduction(quadratic.select_rows(clipped_rows), corrected_step) > 0
        step[clipped_rows[is_descent]] = corrected_step[is_descent]
    return step, _predict_reduction(quadratic, step)


def _predict_reduction(quadratic: QuadraticModel, step: Array) -> Array:
    """Return the cost reduction that `quadratic` predicts for `step`."""
    predicted_reduction: Array = -(
        step * (quadratic.gradient + batch_matvec(quadratic.hessian, step) / 2)
    ).sum(axis=1)
    return predicted_reduction


def minimize_newton(
    cost_function: CostFunction,
    starts: Array,
    participant_indices: Array,
    fixed_mask: Array | None = None,
    tolerance: float = 1e-7,
) -> Job[tuple[QuadraticModel, Array]]:
    """Minimize from each of `starts`, and return the optima and a convergence mask.

    Args:
        starts: Initial points, of shape (problems, coordinates).
        participant_indices: The participant of each problem.
        fixed_mask: The coordinates that keep their initial values.
        tolerance: The predicted cost reduction at which a problem has converged.
    """
    estimate_model = partial(estimate_derivatives, cost_function)
    return run_trust_region(estimate_model, starts, participant_indices, fixed_mask, tolerance)


def run_trust_region(
    estimate_model: Callable[[Array, Array], Job[QuadraticModel]],
    starts: Array,
    participant_indices: Array,
    fixed_mask: Array | None = None,
    tolerance: float = 1e-7,
    max_iterations: int = _MAX_ITERATIONS,
) -> Job[tuple[QuadraticModel, Array]]:
    """Run `minimize_newton` with derivatives from `estimate_model(points, participant_indices)`."""
    stages = JobSequence(_STAGE_WEIGHTS[: max_iterations + 1])
    optimum = yield from stages.run_next(estimate_model(starts, participant_indices))
    fixed_mask = np.zeros(starts.shape, bool) if fixed_mask is None else fixed_mask
    trust_radius = np.full(len(starts), 0.5)
    active_rows = np.arange(len(starts) if starts.shape[1] else 0)
    for iteration in range(max_iterations):
        if not len(active_rows):
            break
        current = optimum.select_rows(active_rows)
        step, predicted_reduction = compute_newton_step(
            current, trust_radius[active_rows], fixed_mask[active_rows]
        )
        # The minimum trust radius indicates a kink, where derivatives are uninformative.
        # A problem still active after 12 iterations is in a flat valley: relax the tolerance.
        effective_tolerance = tolerance if iteration < 12 else max(tolerance, 1e-5)
        is_active = (np.abs(predicted_reduction) > effective_tolerance) & (
            trust_radius[active_rows] > _MIN_TRUST_RADIUS
        )
        active_rows = active_rows[is_active]
        current = current.select_rows(is_active)
        step = step[is_active]
        predicted_reduction = predicted_reduction[is_active]
        if not len(active_rows):
            break
        points = (current.point + step).clip(0, 1).round(14)
        candidate = yield from stages.run_next(
            estimate_model(points, participant_indices[active_rows])
        )
        actual_reduction = current.cost - candidate.cost
        optimum.assign_rows(
            active_rows[actual_reduction > 0], candidate.select_rows(actual_reduction > 0)
        )
        reduced_radius = (
            np.minimum(trust_radius[active_rows], np.sqrt((step * step).sum(axis=1))) / 2
        )
        trust_radius[active_rows] = np.where(
            actual_reduction > np.abs(predicted_reduction) / 4,
            np.minimum(4 * trust_radius[active_rows], 8),
            reduced_radius,
        )
    converged = np.isfinite(optimum.cost)
    converged[active_rows] = False
    return optimum, converged
