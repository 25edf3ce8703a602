"""Grid search over the learning parameters, with the response weights profiled out.

The NLL is convex in the weights, so they need no grid axis.
"""

from functools import partial
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.chunking import map_chunks
from rwcore.common.job import Job, JobSequence
from rwcore.fitting.objective import Objective
from rwcore.fitting.optimize.newton import QuadraticModel, compute_newton_step
from rwcore.likelihood.observation_models import SoftmaxPolicy

_POINT_CHUNK_SIZE = 4_096
_MAX_ITERATIONS = 12
_REDUCTION_TOLERANCE = 0.1
"""The predicted reduction below which a point's minimum cost needs no further step."""
_PRUNING_MARGIN = 2.0


class GridScanResult(NamedTuple):
    """The scanned points. Each array has one row per participant and one column per point."""

    points: Array
    costs: Array
    predicted_costs: Array
    """The quadratic model's prediction of each cost at the optimal weights."""


def find_weight_indices(objective: Objective) -> list[int]:
    """Return the coordinates that a scan profiles out: the response weights without a prior."""
    observation_model = objective.behavior_model.observation_model
    return [
        index
        for index, key in enumerate(objective.parameter_keys)
        if key in observation_model.weight_keys and key not in objective.constraints.priors
    ]


def _compute_weight_derivatives(
    objective: Objective, parameter_values: Array, participant_indices: Array
) -> Job[tuple[Array, Array, Array]]:
    """Return the NLL and its gradient and Hessian in the free weights, with one row per point."""
    observation_model = objective.behavior_model.observation_model
    assert isinstance(observation_model, SoftmaxPolicy)
    weight_count = len(observation_model.weight_keys)
    free_indices = [
        observation_model.weight_keys.index(objective.parameter_keys[column])
        for column in find_weight_indices(objective)
    ]
    sums = yield from objective.evaluator.sum_terms(
        observation_model.compute_nll_derivatives,
        objective.build_parameter_arrays(parameter_values, participant_indices),
        participant_indices,
    )
    sums = sums.reshape(len(sums), -1)
    is_divergent = ~np.isfinite(sums.sum(axis=0))
    sums[0, is_divergent], sums[1:, is_divergent] = np.inf, 0
    hessian = np.empty((sums.shape[1], weight_count, weight_count))
    for row, (i, j) in enumerate(
        combinations_with_replacement(range(weight_count), 2), 1 + weight_count
    ):
        hessian[:, i, j] = hessian[:, j, i] = sums[row]
    return sums[0], sums[1:][free_indices].T, hessian[:, free_indices][:, :, free_indices]


def _optimize_weights(
    objective: Objective, points: Array, participant_indices: Array
) -> Job[GridScanResult]:
    """Minimize over the weights at `points`, of shape (points, participants, coordinates).

    From weights of 0, Newton steps approach the optimum from below, so they need no safeguard.
    """
    weight_indices = find_weight_indices(objective)
    parameter_values = objective.to_parameter_values(points, participant_indices)
    origins, ends = (
        np.broadcast_to(endpoint, points.shape[1:])[:, weight_indices]
        for endpoint in objective.get_endpoints(participant_indices)
    )
    spans = ends - origins
    fractions = np.tile((-origins / spans).clip(0, 1), (len(points), 1, 1))
    penalty = objective.compute_prior_penalty(
        points, objective.build_parameter_arrays(parameter_values, participant_indices)
    ) + np.zeros(points.shape[:2])
    costs, reductions, is_active = penalty.copy(), penalty.copy(), np.ones(penalty.shape, bool)
    rows, active_columns = np.indices(penalty.shape)[0], np.arange(len(participant_indices))
    stages = JobSequence([0.7**iteration for iteration in range(_MAX_ITERATIONS)])
    for _ in range(_MAX_ITERATIONS):
        current = fractions[rows, active_columns]
        active_values = parameter_values[rows, active_columns]
        active_values[..., weight_indices] = (
            origins[active_columns] + spans[active_columns] * current
        )
        derivatives_job = _compute_weight_derivatives(
            objective, active_values, participant_indices[active_columns]
        )
        nll, gradient, hessian = yield from stages.run_next(derivatives_job)
        span = np.tile(spans[active_columns], (len(rows), 1))
        quadratic = QuadraticModel(
            current.reshape(len(nll), -1),
            nll,
            gradient * span,
            hessian * span[:, None] * span[:, :, None],
        )
        step, reduction = compute_newton_step(quadratic, 1e6)
        # Padding points are not updated, so that no fit depends on another.
        row, column = np.nonzero(is_active[rows, active_columns])
        cell_indices, shape = (rows[row, column], active_columns[column]), current.shape
        fractions[cell_indices] = (current + step.reshape(shape)).clip(0, 1)[row, column]
        costs[cell_indices] = nll.reshape(shape[:2])[row, column] + penalty[cell_indices]
        reductions[cell_indices] = reduction.reshape(shape[:2])[row, column]
        # Where choices are nearly deterministic, each step gains about half the remaining
        # reduction.
        is_competitive = costs - 2 * reductions < (costs - reductions).min(axis=0) + _PRUNING_MARGIN
        # A weight at a bound may become free once the other has converged.
        is_at_bound = (fractions <= 0).any(axis=2) & (len(weight_indices) > 1)
        is_active = is_competitive & (
            reductions > np.where(is_at_bound, _REDUCTION_TOLERANCE / 100, _REDUCTION_TOLERANCE)
        )
        active_columns = np.flatnonzero(is_active.any(axis=0))
        if not len(active_columns):
            break
        rows = np.argsort(~is_active[:, active_columns], axis=0, kind="stable")[
            : is_active.sum(axis=0).max()
        ]
    all_fractions = np.zeros(points.shape)
    all_fractions[..., weight_indices] = fractions
    points[..., weight_indices] = objective.to_unit_coordinates(all_fractions)[
        ..., weight_indices
    ].clip(0, 1)
    return GridScanResult(points, costs, costs - reductions)


def _scan_chunk(
    objective: Objective, points: Array, participant_indices: Array, rows: Array
) -> Job[tuple[Array, ...]]:
    """Return the fields of `GridScanResult` for the participants at `rows`."""
    chunk_points = points[rows].swapaxes(0, 1)
    if find_weight_indices(objective):
        chunk_points, costs, predicted_costs = yield from _optimize_weights(
            objective, chunk_points, participant_indices[rows]
        )
    else:
        costs = predicted_costs = yield from objective.compute_cost(
            chunk_points, participant_indices[rows]
        )
    return chunk_points.swapaxes(0, 1), costs.T, predicted_costs.T


def scan_grid(
    objective: Objective, points: Array, participant_indices: Array
) -> Job[GridScanResult]:
    """Evaluate `points`, of shape (participants, points, coordinates), at their best weights."""
    scan_chunk = partial(_scan_chunk, objective, points, participant_indices)
    chunk_size = _POINT_CHUNK_SIZE // points.shape[1]
    return GridScanResult(
        *(yield from map_chunks(scan_chunk, np.arange(len(participant_indices)), chunk_size))
    )
