"""Starts for a model with a lapse, where its softmax is nearly deterministic.

The cost is close to a step function there, with many minima that no profile over the weights
reaches.
"""

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job, JobSequence
from rwcore.fitting.objective import Objective
from rwcore.fitting.optimize.grid_scan import find_weight_indices
from rwcore.fitting.optimize.space_filling import build_space_filling_design
from rwcore.likelihood.components import LAPSE, LAPSE_COMPONENT
from rwcore.likelihood.parameter_levels import get_base_key

_DESIGN_POINTS_PER_AXIS = 80
_RANKING_LAPSE = 0.85
"""At so high a lapse, the cost ranks points by the number of choices that they predict."""
_CANDIDATE_LAPSES = np.geomspace(0.03, 0.9, 6)
_MIN_SCALED_LAPSE = 0.15


def find_lapse_indices(objective: Objective) -> list[int]:
    """Return the coordinates of the lapse component, one for each level."""
    if LAPSE_COMPONENT not in objective.behavior_model.components:
        return []
    keys = objective.parameter_keys
    return [index for index, key in enumerate(keys) if get_base_key(key) == LAPSE.key]


def _scale_weights(objective: Objective, points: Array) -> Array:
    """Return `points` with their weights scaled up, halfway and fully to a bound, on axis 1."""
    weight_indices, lapse_indices = find_weight_indices(objective), find_lapse_indices(objective)
    fractions = objective.to_bound_fractions(points)
    origins = np.where(objective.signed_mask, 0.5, 0)[weight_indices]
    offsets = fractions[:, weight_indices] - origins
    max_scale = 1 / (np.abs(offsets) / (1 - origins)).max(axis=1, keepdims=True, initial=1e-9)
    fractions[:, lapse_indices] = np.maximum(fractions[:, lapse_indices], _MIN_SCALED_LAPSE)
    scaled_points = []
    for exponent in (0.5, 1):
        fractions[:, weight_indices] = origins + offsets * max_scale**exponent
        scaled_points.append(objective.to_unit_coordinates(fractions).clip(0, 1))
    return np.stack(scaled_points, axis=1)


def _find_best_lapses(
    objective: Objective, points: Array, participant_indices: Array
) -> Job[Array]:
    """Return the lapse coordinates of the best of `_CANDIDATE_LAPSES` at each of `points`."""
    lapse_indices = find_lapse_indices(objective)
    fractions = np.repeat(_CANDIDATE_LAPSES[:, None], points.shape[1], axis=1)
    lapse_coordinates = objective.to_unit_coordinates(fractions)[:, lapse_indices]
    candidates = np.repeat(points[None], len(fractions), axis=0)
    candidates[..., lapse_indices] = lapse_coordinates[:, None]
    costs = yield from objective.compute_cost(candidates, participant_indices)
    best_coordinates: Array = lapse_coordinates[costs.argmin(axis=0)]
    return best_coordinates


def find_large_weight_starts(
    objective: Objective, optimum_points: Array, participant_indices: Array
) -> Job[Array]:
    """Return starts of shape (participants, starts, coordinates).

    They are the best points of a space-filling design, and `optimum_points` with larger weights.
    """
    dimension, lapse_indices = len(objective.parameter_keys), find_lapse_indices(objective)
    design = build_space_filling_design(_DESIGN_POINTS_PER_AXIS * dimension, dimension)
    is_rate = ~objective.signed_mask
    is_rate[find_weight_indices(objective)] = False
    fractions = (0.02 + 0.98 * design) ** np.where(is_rate, 1.5, 1)
    fractions[:, lapse_indices] = _RANKING_LAPSE
    points = objective.to_unit_coordinates(fractions).clip(0, 1)
    stages = JobSequence([1, 0])
    shared_points = np.broadcast_to(points[:, None], (len(points), *optimum_points.shape))
    costs = yield from stages.run_next(objective.compute_cost(shared_points, participant_indices))
    start_count = max(dimension**2 * 2 // 3, 6 * dimension)
    starts = points[np.argsort(costs.T, kind="stable")[:, :start_count]]
    lapses = yield from stages.run_next(
        _find_best_lapses(objective, starts[:, 0], participant_indices)
    )
    starts[..., lapse_indices] = lapses[:, None]
    return np.hstack([starts, _scale_weights(objective, optimum_points)])
