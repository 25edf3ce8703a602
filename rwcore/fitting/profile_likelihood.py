"""Profile likelihood confidence intervals: vary one parameter and refit the others."""

from functools import partial

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.chunking import map_chunks
from rwcore.common.job import Job, JobSequence
from rwcore.fitting.objective import Objective
from rwcore.fitting.optimize.multistart import PROFILE_NLL_THRESHOLD, OptimizeResult
from rwcore.fitting.optimize.newton import (
    QuadraticModel,
    batch_matvec,
    find_free_coordinates,
    invert_free_hessian,
    minimize_newton,
)

_MAX_ITERATIONS = 14
_ROOT_COST_TOLERANCE = 0.03
"""The final step, which is not evaluated, leaves a cost error of about 1% of this."""
_REFIT_TOLERANCE, _SMALL_RATE_COORDINATE = 2e-3, 0.09
_LIMIT_CHUNK_SIZE = 2_000


def _predict_profile_point(quadratic: QuadraticModel, fixed_mask: Array, position: Array) -> Array:
    """Move the fixed coordinate to `position`, and the others to their predicted optimum."""
    step = fixed_mask * (position - quadratic.point[fixed_mask])[:, None]
    compensation = batch_matvec(
        invert_free_hessian(quadratic.hessian, find_free_coordinates(quadratic, fixed_mask)),
        batch_matvec(quadratic.hessian, step),
    )
    predicted_point: Array = np.where(
        fixed_mask, position[:, None], (quadratic.point - compensation.clip(-1, 1)).clip(0, 1)
    )
    return predicted_point


def _estimate_limit_distance(optimum: QuadraticModel, fixed_mask: Array) -> Array:
    """Return the distance to each interval limit under the quadratic model `optimum`."""
    variance = (
        invert_free_hessian(optimum.hessian, find_free_coordinates(optimum) | fixed_mask)
        * fixed_mask[:, None]
    )[fixed_mask].sum(axis=1)
    slope = np.abs(optimum.gradient[fixed_mask])
    distance: Array = (
        2
        * PROFILE_NLL_THRESHOLD
        / (slope + np.sqrt(slope**2 + 2 * PROFILE_NLL_THRESHOLD / variance))
    )
    return distance


def _is_upper_bound_in_interval(
    objective: Objective, optimum: QuadraticModel, fixed_mask: Array, participant_indices: Array
) -> Job[Array]:
    """Return whether the profile at a weight's upper bound is within the threshold.

    At very small rates it can be, even though a ridge separates the bound from the optimum.
    """
    is_rate = [
        key not in objective.behavior_model.observation_model.weight_keys
        for key in objective.parameter_keys
    ]
    starts = np.where(
        fixed_mask,
        1,
        np.where(is_rate & ~objective.signed_mask, _SMALL_RATE_COORDINATE, optimum.point),
    )
    quadratic, _ = yield from minimize_newton(
        objective.compute_cost, starts, participant_indices, fixed_mask, _REFIT_TOLERANCE
    )
    is_inside: Array = quadratic.cost <= optimum.cost + PROFILE_NLL_THRESHOLD
    return is_inside


def _find_interval_limits(
    objective: Objective, optimize_result: OptimizeResult, participant_indices: Array, rows: Array
) -> Job[tuple[Array]]:
    """Return the limits for `rows`, as coordinates of shape (participants, 2, parameters).

    Each limit is found by Newton's method, safeguarded by bisection, on the square root of the
    profile, which is nearly linear.
    """
    dimension = len(objective.parameter_keys)
    row, side, coordinate = (indices.ravel() for indices in np.indices((len(rows), 2, dimension)))
    row, sign, fixed_mask = rows[row], 2 * side - 1, coordinate[:, None] == np.arange(dimension)
    last_quadratic = optimize_result.optimum.select_rows(row)
    extreme_points = optimize_result.extreme_points[row, side, coordinate]
    min_cost = last_quadratic.cost.copy()
    # Positions are signed, so both searches ascend. The bounds are then at 0 and 1.
    inside, outside = sign * extreme_points[fixed_mask], np.full(len(row), np.inf)
    position = np.minimum(
        sign * last_quadratic.point[fixed_mask]
        + _estimate_limit_distance(last_quadratic, fixed_mask),
        side,
    )
    starts = _predict_profile_point(last_quadratic, fixed_mask, sign * position)
    is_known_inside = inside >= position
    starts[is_known_inside] = extreme_points[is_known_inside]
    position[is_known_inside] = inside[is_known_inside]
    is_weight = np.array(
        [
            parameter_key in objective.behavior_model.observation_model.weight_keys
            for parameter_key in objective.parameter_keys
        ]
    )
    upper_weight_rows = np.flatnonzero(is_weight[coordinate] & (inside < side) & (sign > 0))
    stage_weights = [0.6**iteration for iteration in range(_MAX_ITERATIONS)]
    stages = JobSequence([0, *stage_weights] if len(upper_weight_rows) else stage_weights)
    if len(upper_weight_rows):
        bound_job = _is_upper_bound_in_interval(
            objective,
            last_quadratic.select_rows(upper_weight_rows),
            fixed_mask[upper_weight_rows],
            participant_indices[row[upper_weight_rows]],
        )
        upper_weight_rows = upper_weight_rows[(yield from stages.run_next(bound_job))]
        inside[upper_weight_rows] = position[upper_weight_rows] = 1
    active_rows = np.flatnonzero(inside < side)

    for _ in range(_MAX_ITERATIONS):
        if not len(active_rows):
            break
        refit_job = minimize_newton(
            objective.compute_cost,
            starts[active_rows],
            participant_indices[row[active_rows]],
            fixed_mask[active_rows],
            _REFIT_TOLERANCE,
        )
        quadratic, _converged = yield from stages.run_next(refit_job)
        current = position[active_rows]
        excess = np.maximum(quadratic.cost - min_cost[active_rows], 0)
        is_inside = excess <= PROFILE_NLL_THRESHOLD
        low = inside[active_rows] = np.where(is_inside, current, inside[active_rows])
        high = outside[active_rows] = np.where(is_inside, outside[active_rows], current)
        is_near_limit = excess < 5 * PROFILE_NLL_THRESHOLD
        last_quadratic.assign_rows(active_rows[is_near_limit], quadratic.select_rows(is_near_limit))

        free_mask = find_free_coordinates(quadratic, fixed_mask[active_rows])
        refit_correction = batch_matvec(
            quadratic.hessian,
            batch_matvec(invert_free_hessian(quadratic.hessian, free_mask), quadratic.gradient),
        )
        slope = sign[active_rows] * (quadratic.gradient - refit_correction)[fixed_mask[active_rows]]
        with np.errstate(all="ignore"):
            next_position = current + 2 * (np.sqrt(excess * PROFILE_NLL_THRESHOLD) - excess) / slope
        is_newton_valid = (slope > 0) & (low < next_position) & (next_position < high)
        next_position = np.where(is_newton_valid, next_position, (low + high) / 2)
        position[active_rows] = np.minimum(next_position, side[active_rows])
        has_converged = is_newton_valid & (
            np.abs(excess - PROFILE_NLL_THRESHOLD) < _ROOT_COST_TOLERANCE
        )
        active_rows = active_rows[~has_converged & (low < side[active_rows]) & (high - low > 1e-4)]
        starts[active_rows] = _predict_profile_point(
            last_quadratic.select_rows(active_rows),
            fixed_mask[active_rows],
            (sign * position)[active_rows],
        )
    position = np.where(outside - inside < np.inf, position, np.maximum(position, inside))
    return (np.abs(position).reshape(len(rows), 2, dimension),)


def compute_profile_intervals(
    objective: Objective, optimize_result: OptimizeResult, participant_indices: Array
) -> Job[Array]:
    """Return the 95% limits as parameter values, of shape (participants, 2, parameters)."""
    chunk_size = _LIMIT_CHUNK_SIZE // (2 * len(objective.parameter_keys))
    (limits,) = yield from map_chunks(
        partial(_find_interval_limits, objective, optimize_result, participant_indices),
        np.arange(len(participant_indices)),
        chunk_size,
    )
    values = objective.to_parameter_values(limits, participant_indices[:, None])
    return np.where(objective.reversed_mask, values[:, ::-1], values)
