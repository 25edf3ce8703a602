"""Hierarchical (empirical Bayes) estimates: each unit's posterior mode under the group model."""

from dataclasses import dataclass

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.chunking import map_chunks
from rwcore.common.job import Job
from rwcore.fitting.group.behavior_fit import BehaviorGroupFit
from rwcore.fitting.group.estimation import LOGIT_RANGE, compute_prior_cost, find_posterior_modes
from rwcore.fitting.group.logit_objective import LogitObjective
from rwcore.fitting.group.site_updates import Gaussians
from rwcore.fitting.optimize.multistart import OptimizeResult
from rwcore.fitting.optimize.newton import QuadraticModel

MIN_HIERARCHICAL_PARTICIPANTS = 5
_MODE_TOLERANCE = 1e-6
_UNIT_CHUNK_SIZE = 1_000


@dataclass(frozen=True, eq=False)
class HierarchicalObjective(LogitObjective):
    """An objective with a Gaussian prior on each unit's scaled logits."""

    prior_means: Array
    """Shape (units of the dataset, parameters)."""
    prior_precisions: Array

    def compute_cost(self, points: Array, participant_indices: Array) -> Job[Array]:
        logits = (points - 0.5) * LOGIT_RANGE
        nll = yield from self.compute_logit_nll(logits, participant_indices)
        cost: Array = nll + compute_prior_cost(
            logits - self.prior_means[participant_indices],
            self.prior_precisions[participant_indices],
        )
        return cost


def fit_hierarchical(
    group_fit: BehaviorGroupFit,
) -> Job[tuple[HierarchicalObjective, OptimizeResult]]:
    """Return the objective with each unit's prior, and its posterior mode.

    The prior follows from the unit's predictors, and from the participant's other visits.
    """
    assert group_fit.logit_fit is not None
    objective, unit_indices = group_fit.objective, group_fit.unit_indices
    priors = group_fit.logit_fit.cavities
    individual_logits = objective.to_scaled_logits(group_fit.individual_estimates)

    def find_chunk_modes(rows: Array) -> Job[tuple[Array, ...]]:
        # A posterior may have two modes: near the prior mean and near the individual optimum.
        modes, converged = yield from find_posterior_modes(
            lambda logits, indices: objective.compute_logit_nll(
                logits, unit_indices[rows[indices]]
            ),
            Gaussians(priors.mean[rows], priors.covariance[rows]),
            [priors.mean[rows], individual_logits[rows]],
            _MODE_TOLERANCE,
        )
        return *modes, converged

    unit_count, dimension = individual_logits.shape
    *arrays, converged = yield from map_chunks(
        find_chunk_modes, np.arange(unit_count), _UNIT_CHUNK_SIZE
    )
    modes = QuadraticModel(*arrays)
    extreme_points = np.broadcast_to(
        modes.point[:, None, None], (unit_count, 2, dimension, dimension)
    )
    # A unit without a scored trial is never evaluated, so it may have any prior.
    rows = np.searchsorted(unit_indices, np.arange(unit_indices[-1] + 1))
    return (
        HierarchicalObjective(
            objective.evaluator,
            objective.constraints,
            priors.mean[rows],
            priors.to_sites().precision[rows],
        ),
        OptimizeResult(modes, converged & group_fit.has_converged, extreme_points),
    )
