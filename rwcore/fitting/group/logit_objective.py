"""A behavior model's likelihood as a function of its parameters' logits."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.chunking import map_chunks
from rwcore.common.job import Job
from rwcore.fitting.group.estimation import LOGIT_RANGE
from rwcore.fitting.objective import Objective, logistic, logit

_MIN_START_FRACTION = 0.005
_SIGNED_WEIGHT_UNIT = 2.0
_EVALUATION_CHUNK_SIZE = 100_000
"""The number of (parameter set, participant) pairs in one call of the evaluator."""


@dataclass(frozen=True, eq=False)
class LogitObjective(Objective):
    """An objective whose coordinates are linear in the logit of each fraction of the bounds.

    All participants must have the same bounds.
    """

    @cached_property
    def reversed_mask(self) -> Array:
        """All False: a logit is symmetric, so every coordinate ascends from the lower bound."""
        return np.zeros(len(self.parameter_keys), bool)

    @cached_property
    def logit_scales(self) -> Array:
        """The factor from each parameter's logit to the group model's scaled logit.

        A signed weight varies over a small part of its bounds. Unscaled, its SD would be below
        the group model's minimum. The factor is 1 for all other parameters.
        """
        model = self.behavior_model
        weight_keys = {parameter.key for parameter in model.observation_parameters}
        weight_keys -= set(model.observation_model.closed_form_keys)
        return np.array(
            [
                max((high - low) / 4 / _SIGNED_WEIGHT_UNIT, 1)
                if key in weight_keys and low < 0 < high
                else 1.0
                for key, (low, high) in self.constraints.bounds.items()
            ]
        )

    def to_bound_fractions(self, points: Array) -> Array:
        return logistic((points - 0.5) * LOGIT_RANGE / self.logit_scales)

    def to_unit_coordinates(self, fractions: Array) -> Array:
        points: Array = 0.5 + logit(fractions) * self.logit_scales / LOGIT_RANGE
        return points

    def from_scaled_logits(self, logits: Array) -> Array:
        """Convert scaled `logits`, of shape (..., parameters), to parameter values."""
        return self.to_parameter_values(0.5 + logits / LOGIT_RANGE, 0)

    def to_scaled_logits(self, estimates: Mapping[str, Array]) -> Array:
        """Convert `estimates`, by key, to finite scaled logits of shape (units, parameters)."""
        parameter_values = np.column_stack([estimates[key] for key in self.parameter_keys])
        low, high = self.get_endpoints(0)
        fractions = (parameter_values - low) / (high - low)
        points = self.to_unit_coordinates(
            fractions.clip(_MIN_START_FRACTION, 1 - _MIN_START_FRACTION)
        )
        logits: Array = (points.clip(0, 1) - 0.5) * LOGIT_RANGE
        return logits

    def compute_logit_nll(self, logits: Array, participant_indices: Array) -> Job[Array]:
        """Return the NLL, without any prior, at scaled `logits`: (sets, participants, parameters).

        Closed-form parameters are at their optimum for each parameter set.
        """

        def evaluate_chunk(rows: Array) -> Job[tuple[Array]]:
            chunk_indices = participant_indices[rows]
            values = self.build_parameter_arrays(
                self.from_scaled_logits(logits[:, rows]), chunk_indices
            )
            return ((yield from self.evaluator.compute_nll(values, chunk_indices)).T,)

        (nll,) = yield from map_chunks(
            evaluate_chunk,
            np.arange(len(participant_indices)),
            _EVALUATION_CHUNK_SIZE // len(logits),
        )
        return nll.T
