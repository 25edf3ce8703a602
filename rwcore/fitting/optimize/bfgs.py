"""BFGS minimization of one smooth function with an analytic gradient."""

from collections.abc import Callable

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job

_MAX_ITERATIONS, _MAX_STEP_HALVINGS = 300, 20
_MAX_STEP_LENGTH = 1.0
_ARMIJO_FRACTION = 1e-4


def minimize_bfgs(
    compute_cost: Callable[[Array], tuple[float, Array]],
    point: Array,
    inverse_hessian: Array,
    tolerance: float,
) -> Job[tuple[Array, float, Array]]:
    """Return the local minimum near `point`, its cost and the final inverse Hessian estimate.

    Args:
        compute_cost: Returns the cost and its gradient at a point.
        inverse_hessian: The initial estimate. One from a similar problem saves most iterations.
        tolerance: The predicted cost reduction at which to stop.
    """
    cost, gradient = compute_cost(point)
    for _ in range(_MAX_ITERATIONS):
        step = -inverse_hessian @ gradient
        if -gradient @ step < 2 * tolerance:
            break
        step *= min(1, _MAX_STEP_LENGTH / np.abs(step).max())
        for _ in range(_MAX_STEP_HALVINGS):
            new_cost, new_gradient = compute_cost(point + step)
            yield 0
            if new_cost <= cost + _ARMIJO_FRACTION * (gradient @ step):
                break
            step /= 2
        else:
            break
        gradient_change = new_gradient - gradient
        point, cost, gradient = point + step, new_cost, new_gradient
        if (curvature := step @ gradient_change) > 1e-12:
            direction, projected = step / curvature, inverse_hessian @ gradient_change
            correction = direction * (curvature + gradient_change @ projected) / 2 - projected
            update = np.outer(correction, direction)
            inverse_hessian = inverse_hessian + update + update.T
    return point, cost, inverse_hessian
