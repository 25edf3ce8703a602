"""`SweepGrid`: the numbers of a finished parameter sweep, without tables or plots."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from rwcore.common.arrays import Array
from rwcore.design import Design
from rwcore.engine import ProbeResults
from rwcore.hypotheses.parameter_sweep import SweepPlan
from rwcore.hypotheses.sweep_axes import SweepAxis


@dataclass(frozen=True, eq=False, repr=False)
class SweepGrid:
    """The probe statistics of each model at every parameter set of a sweep."""

    plans: Sequence[SweepPlan]
    results_by_model: Mapping[str, ProbeResults]
    """Keyed by model id. Each array is the flattened grid, with the last axis varying fastest."""

    @property
    def primary_design(self) -> Design:
        """The design, bound to the first model."""
        return self.plans[0].design

    @property
    def sweep_axes(self) -> tuple[SweepAxis, ...]:
        """The varied keys and their values, one for each axis of the grid."""
        return self.plans[0].sweep_axes

    @property
    def grid_shape(self) -> tuple[int, ...]:
        """The number of values on each of `sweep_axes`."""
        return tuple(len(sweep_axis.values) for sweep_axis in self.sweep_axes)

    @cached_property
    def outcome_scale(self) -> float:
        """The largest outcome or starting strength behind any probe, or 1 if all are 0."""
        all_statistics = (
            statistics
            for results in self.results_by_model.values()
            for statistics in results.statistics.values()
        )
        return max(statistics.outcome_scale.max().item() for statistics in all_statistics) or 1.0

    def get_divergence_mask(self, model: str) -> Array:
        """Return a mask, of shape `grid_shape`, of where learning diverges under `model`."""
        return self.results_by_model[model].divergence_mask.reshape(self.grid_shape)
