"""One parameter's part of a group model, whether it is searched for or has a closed form."""

from dataclasses import dataclass, replace

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.fitting.group.estimation import GroupDesign
from rwcore.fitting.group.linear_model import GaussianSites, LinearMixedModel, fit_linear_model
from rwcore.fitting.objective import logistic

_EXACT_SITE_PRECISION = 1e6
_COLLAPSE_NLL_THRESHOLD = 1.3528
"""Half the 90th percentile of χ² with one degree of freedom: a 5% test of a variance against 0."""


@dataclass(frozen=True, eq=False)
class ParameterModel:
    """Maps `model` to one parameter's effect scale: its logit, or its units if it is unbounded."""

    model: LinearMixedModel
    index: int
    """The parameter's index among the `dimension` parameters of `model`."""
    dimension: int
    scale: float
    """A value on the effect scale is `offset` + `scale` × the model's value."""
    offset: float = 0.0
    bounds: tuple[float, float] | None = None
    """None for a closed-form parameter."""

    def expand_weights(self, weights: Array) -> Array:
        """Convert `weights` of predictors, on the last axis, to weights of the coefficients."""
        return np.kron(weights, self.scale * np.eye(self.dimension)[self.index])

    def compute_mean(self, predictors: Array) -> float:
        """Return the mean on the effect scale of a unit with `predictors`."""
        return self.offset + float(self.expand_weights(predictors) @ self.model.coefficients)

    def get_logit_index(self, visit_index: int) -> int:
        """Return the parameter's index in a participant's vector, at `visit_index`."""
        return visit_index * self.dimension + self.index

    def get_sd(self, visit_index: int) -> float:
        """Return the residual SD on the effect scale at `visit_index`."""
        variance = self.model.covariance.diagonal()[self.get_logit_index(visit_index)]
        return self.scale * float(np.sqrt(variance))

    def to_parameter_value(self, value: float) -> float:
        """Convert `value` from the effect scale to the parameter's units."""
        if self.bounds is None:
            return value
        low, high = self.bounds
        return low + (high - low) * float(logistic(np.array(value).clip(-500, 500)))

    @property
    def has_collapsed_variance(self) -> bool:
        """Whether the data fit about as well if participants do not differ in the parameter."""
        factor = self.model.covariance_factor.copy()
        factor[self.index :: self.dimension] = 0
        collapsed = replace(self.model, covariance_factor=factor)
        nll_increase = (self.model.log_integrals - collapsed.log_integrals).sum()
        return self.bounds is not None and bool(nll_increase < _COLLAPSE_NLL_THRESHOLD)


def fit_regression(values: Array, design: GroupDesign) -> Job[ParameterModel]:
    """Regress `values`, one for each unit, on the predictors, with correlated visits."""
    mean, sd = float(values.mean()), float(values.std()) or 1.0
    sites = design.join_sites(
        GaussianSites(
            _EXACT_SITE_PRECISION * (values[:, None] - mean) / sd,
            np.full((len(values), 1, 1), _EXACT_SITE_PRECISION),
        )
    )
    initial_model = design.build_initial_model(sites)
    model, _ = yield from fit_linear_model(initial_model, design.between_rank)
    return ParameterModel(replace(model, coefficient_prior_sd=np.inf), 0, 1, sd, mean)
