"""Select among many starts by successive halving, with a few Gauss-Newton steps in each round.

The Hessian is the outer product of the trials' gradients (BHHH). For d parameters it needs d + 1
evaluations of the likelihood, where finite differences need about d² / 2.
"""

from functools import partial

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job, JobSequence
from rwcore.fitting.objective import Objective
from rwcore.fitting.optimize.newton import QuadraticModel, run_trust_region
from rwcore.likelihood.observation_models import ObservationBatch, ParameterArrays

_FINITE_DIFFERENCE_STEP = 1e-6
_STEP_COUNTS = (5, 6, 8)
"""The number of steps in each round."""
_SURVIVOR_FRACTION = 0.45
_TOLERANCE = 1e-3


def _estimate_gauss_newton_model(
    objective: Objective, points: Array, participant_indices: Array
) -> Job[QuadraticModel]:
    """Return the cost at `points` (problems, coordinates), its gradient and its BHHH Hessian."""
    dimension = points.shape[1]
    step = np.where(points < 0.5, _FINITE_DIFFERENCE_STEP, -_FINITE_DIFFERENCE_STEP)
    stencil = points + np.eye(dimension + 1, dimension, -1)[:, None] * step
    values = objective.build_parameter_arrays(
        objective.to_parameter_values(stencil, participant_indices), participant_indices
    )
    observation_model = objective.behavior_model.observation_model

    def compute_terms(observations: ObservationBatch, values: ParameterArrays) -> list[Array]:
        """Return the trial NLL, and its differences multiplied by that of each coordinate."""
        nll = observation_model.compute_trial_nll(observations, values)
        differences = nll - nll[:, :1]
        return [nll, *(differences * differences[:, i, None] for i in range(1, dimension + 1))]

    sums = yield from objective.evaluator.sum_terms(compute_terms, values, participant_indices)
    costs = sums[0] + objective.compute_prior_penalty(stencil, values)
    is_finite = np.isfinite(costs.sum(axis=0) + sums.sum(axis=(0, 1)))
    costs, products = np.where(is_finite, costs, 0), np.where(is_finite, sums[1:, 1:], 0)
    return QuadraticModel(
        points.copy(),
        np.where(is_finite, costs[0], np.inf),
        (costs[1:] - costs[0]).T / step,
        products.T / (step[:, None] * step[:, :, None]),
    )


def select_best_starts(
    objective: Objective, starts: Array, participant_indices: Array
) -> Job[tuple[Array, Array]]:
    """Descend from `starts` (participants, starts, coordinates). Return the best points and costs.

    The observation model must have no closed-form parameter.
    """
    stages = JobSequence([_SURVIVOR_FRACTION**index for index in range(len(_STEP_COUNTS))])
    for step_count in _STEP_COUNTS:
        minima, _ = yield from stages.run_next(
            run_trust_region(
                partial(_estimate_gauss_newton_model, objective),
                starts.reshape(-1, starts.shape[2]),
                participant_indices.repeat(starts.shape[1]),
                tolerance=_TOLERANCE,
                max_iterations=step_count,
            )
        )
        costs = minima.cost.reshape(starts.shape[:2])
        survivor_count = max(round(_SURVIVOR_FRACTION * starts.shape[1]), 1)
        ranking = np.argsort(costs, kind="stable")[:, :survivor_count]
        starts = np.take_along_axis(minima.point.reshape(starts.shape), ranking[..., None], axis=1)
    return starts, np.take_along_axis(costs, ranking, axis=1)
