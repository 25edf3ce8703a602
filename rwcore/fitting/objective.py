"""The objective function: each participant's cost as a function of unit box coordinates."""

from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.fitting.constraints import ParameterConstraints
from rwcore.likelihood.behavior_models import INTERCEPT, BehaviorModel
from rwcore.likelihood.evaluator import (
    LikelihoodEvaluator,
    select_participant_values,
    to_parameter_set,
)
from rwcore.likelihood.observation_models import ParameterArrays
from rwcore.likelihood.parameter_levels import get_base_key

_RATE_LOGIT_RANGE, _WEIGHT_LOGIT_RANGE, _SIGNED_LOGIT_RANGE = (-6.0, 4.5), (-8.0, -2.0), (-0.1, 0.1)
"""Segments of the logistic curve: curved at both ends, at the lower end, and nearly linear."""
_MIN_BOUND_FRACTION = 1e-6


def logistic(logits: Array) -> Array:
    """Return the logistic function of `logits`."""
    fractions: Array = 1 / (1 + np.exp(-logits))
    return fractions


def logit(fractions: Array) -> Array:
    """Return the log odds of `fractions`, the inverse of `logistic`."""
    logits: Array = np.log(fractions / (1 - fractions))
    return logits


@dataclass(frozen=True, eq=False)
class Objective:
    """The cost to minimize: the NLL plus the negative log density of any priors.

    Coordinates are nearly logarithmic toward a rate of 0 or 1 and a weight of 0. This straightens
    the valleys in which a larger weight compensates for slower learning or faster forgetting.
    """

    evaluator: LikelihoodEvaluator
    constraints: ParameterConstraints

    @property
    def behavior_model(self) -> BehaviorModel:
        return self.evaluator.behavior_model

    @cached_property
    def parameter_keys(self) -> tuple[str, ...]:
        """The numerically optimized parameters, in coordinate order."""
        return tuple(self.constraints.bounds)

    @cached_property
    def _weight_mask(self) -> Array:
        """True for each coordinate that is a weight or has a closed form by default."""
        observation_model = self.behavior_model.observation_model
        weight_keys = (*observation_model.weight_keys, *observation_model.closed_form_keys)
        return np.array([key in weight_keys for key in self.parameter_keys], bool)

    @cached_property
    def reversed_mask(self) -> Array:
        """True for each weight that is at most 0. Its coordinate ascends from its upper bound.

        The search for a falling response is then the mirror image of that for a rising one.
        """
        is_nonpositive = [
            get_base_key(key) != INTERCEPT.key and np.all(high <= 0)
            for key, (_, high) in self.constraints.bounds.items()
        ]
        reversed_mask: Array = self._weight_mask & np.array(is_nonpositive, bool)
        return reversed_mask

    @cached_property
    def signed_mask(self) -> Array:
        """True for each coordinate that may take either sign, and so is nearly linear.

        The intercept always may, as the signs of its default bounds differ between participants.
        """
        is_signed = [
            get_base_key(key) == INTERCEPT.key or np.any(low < 0)
            for key, (low, _) in self.constraints.bounds.items()
        ]
        signed_mask: Array = np.array(is_signed, bool) & ~self.reversed_mask
        return signed_mask

    @cached_property
    def _endpoints(self) -> Array:
        """`get_endpoints` for all participants."""
        limits = np.broadcast_arrays(*chain.from_iterable(self.constraints.bounds.values()))
        participant_shape = limits[0].shape if limits else ()
        bounds = np.moveaxis(np.array(limits, float).reshape(-1, 2, *participant_shape), 0, -1)
        return np.where(self.reversed_mask, bounds[::-1], bounds)

    def get_endpoints(self, participant_indices: Array | int) -> Array:
        """Return the parameter values at coordinates 0 and 1, on axis 0.

        The shape is (2, participants, parameters), or (2, parameters) if all have the same bounds.
        """
        endpoints = self._endpoints
        return endpoints if endpoints.ndim == 2 else endpoints[:, participant_indices]

    @cached_property
    def _logit_ranges(self) -> Array:
        """The logits at coordinates 0 and 1, of shape (2, parameters)."""
        unsigned_ranges = np.where(
            self._weight_mask[:, None], _WEIGHT_LOGIT_RANGE, _RATE_LOGIT_RANGE
        )
        return np.where(self.signed_mask[:, None], _SIGNED_LOGIT_RANGE, unsigned_ranges).T

    def to_bound_fractions(self, points: Array) -> Array:
        """Convert coordinates to fractions of the distance between the endpoints."""
        (low_logit, high_logit) = self._logit_ranges
        (low_logistic, high_logistic) = logistic(self._logit_ranges)
        fractions: Array = (
            logistic(low_logit + (high_logit - low_logit) * points) - low_logistic
        ) / (high_logistic - low_logistic)
        return fractions

    def to_unit_coordinates(self, fractions: Array) -> Array:
        """Convert bound fractions to coordinates: the inverse of `to_bound_fractions`."""
        (low_logit, high_logit) = self._logit_ranges
        (low_logistic, high_logistic) = logistic(self._logit_ranges)
        points: Array = (
            logit(low_logistic + (high_logistic - low_logistic) * fractions) - low_logit
        ) / (high_logit - low_logit)
        return points.round(14)

    def to_parameter_values(self, points: Array, participant_indices: Array | int) -> Array:
        """Convert coordinates to parameter values, in the order of `parameter_keys`.

        `participant_indices` broadcasts against the axes of `points` before the last.
        """
        fractions = self.to_bound_fractions(points)
        if "slope" in map(get_base_key, self.constraints.closed_form_keys):
            # At a rate of exactly 0 the predictions are constant, so the slope is undefined.
            fractions = _MIN_BOUND_FRACTION + (1 - _MIN_BOUND_FRACTION) * fractions
        start, end = self.get_endpoints(participant_indices)
        parameter_values: Array = start * (1 - fractions) + end * fractions
        return parameter_values

    @cached_property
    def _fixed_arrays(self) -> ParameterArrays:
        return to_parameter_set(self.constraints.fixed_values)

    def build_parameter_arrays(
        self, parameter_values: Array, participant_indices: Array
    ) -> ParameterArrays:
        """Split the last axis of `parameter_values` by key, and add the fixed values."""
        fixed = dict(select_participant_values(self._fixed_arrays, participant_indices))
        return fixed | {
            key: parameter_values[..., index].copy()
            for index, key in enumerate(self.parameter_keys)
        }

    def compute_prior_penalty(self, points: Array, values: ParameterArrays) -> Array | float:
        """Return the negative log prior density at `points`, whose parameters are `values`."""
        return sum(
            prior.compute_negative_log_density(values[key])
            for key, prior in self.constraints.priors.items()
        )

    def compute_cost(self, points: Array, participant_indices: Array) -> Job[Array]:
        """Return the cost at `points`, of shape (parameter sets, participants, coordinates)."""
        values = self.build_parameter_arrays(
            self.to_parameter_values(points, participant_indices), participant_indices
        )
        nll = yield from self.evaluator.compute_nll(values, participant_indices)
        cost: Array = nll + self.compute_prior_penalty(points, values)
        return cost
