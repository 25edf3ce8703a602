"""The linear mixed model, given a Gaussian approximation (a site) of each likelihood.

A participant's vector has one logit for each visit and parameter, visit by visit. Its prior is
Gaussian, with a mean that is linear in the predictors and an unstructured covariance.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.fitting.optimize.bfgs import minimize_bfgs
from rwcore.fitting.optimize.newton import batch_matvec

MIN_SD = 0.05
"""The SD of independent noise in every logit, which keeps the covariance invertible."""
COEFFICIENT_PRIOR_SD, SD_PRIOR_SCALE = 5.0, 2.0
"""Weak priors, which keep estimates finite when a likelihood is flat toward a bound."""
_TOLERANCE = 1e-4


class GaussianSites(NamedTuple):
    """Factors exp(shift · x − x · precision · x / 2), one for each row."""

    shift: Array
    precision: Array


@dataclass(frozen=True, eq=False)
class LinearMixedModel:
    """The model at one covariance, with the coefficients that are best for it."""

    sites: GaussianSites
    """One for each participant. It is 0 for a missing visit."""
    predictors: Array
    """Shape (participants, logits, coefficients)."""
    covariance_factor: Array
    """A square matrix F. The covariance is F Fᵀ + `MIN_SD`² I."""
    explicit_coefficients: Array | None = None
    """By default, the coefficients are estimated."""
    coefficient_prior_sd: float = COEFFICIENT_PRIOR_SD
    has_unconverged_sites: bool = False
    """Whether the search for `sites` stopped early, so that `scores` may be too small."""

    @cached_property
    def covariance(self) -> Array:
        factor = self.covariance_factor
        covariance: Array = factor @ factor.T + MIN_SD**2 * np.eye(len(factor))
        return covariance

    @cached_property
    def _posterior_precisions(self) -> Array:
        precisions: Array = self.sites.precision + np.linalg.inv(self.covariance)
        return precisions

    @cached_property
    def posterior_covariances(self) -> Array:
        """Shape (participants, logits, logits)."""
        return np.linalg.inv(self._posterior_precisions)

    @cached_property
    def _gains(self) -> Array:
        gains: Array = self.sites.precision @ self.posterior_covariances
        return gains

    @cached_property
    def information(self) -> Array:
        """Each participant's information about their prior mean, as a matrix."""
        information: Array = self.sites.precision - self._gains @ self.sites.precision
        return information

    @cached_property
    def coefficient_covariance(self) -> Array:
        """The inverse of the information about the coefficients."""
        coefficient_count = self.predictors.shape[2]
        weighted = (self.information @ self.predictors).reshape(-1, coefficient_count)
        information = self.predictors.reshape(-1, coefficient_count).T @ weighted
        return np.linalg.inv(information + np.eye(coefficient_count) / self.coefficient_prior_sd**2)

    @cached_property
    def _scores_at_zero(self) -> Array:
        scores: Array = self.sites.shift - batch_matvec(self._gains, self.sites.shift)
        return scores

    @cached_property
    def coefficients(self) -> Array:
        """`explicit_coefficients`, or else the generalized least squares estimates."""
        if self.explicit_coefficients is not None:
            return self.explicit_coefficients
        gradient = self._scores_at_zero.ravel() @ self.predictors.reshape(
            -1, self.predictors.shape[2]
        )
        coefficients: Array = self.coefficient_covariance @ gradient
        return coefficients

    @cached_property
    def prior_means(self) -> Array:
        """Shape (participants, logits)."""
        means: Array = self.predictors @ self.coefficients
        return means

    @cached_property
    def scores(self) -> Array:
        """The gradient of each participant's log marginal likelihood in their prior mean."""
        scores: Array = self._scores_at_zero - batch_matvec(self.information, self.prior_means)
        return scores

    @cached_property
    def posterior_means(self) -> Array:
        """Shape (participants, logits)."""
        means: Array = self.prior_means + self.scores @ self.covariance
        return means

    @cached_property
    def log_integrals(self) -> Array:
        """The log of each site's integral over its prior."""
        shift, precision = self.sites
        slope = shift - batch_matvec(precision, self.prior_means)
        quadratic = (shift + slope) * self.prior_means + slope * (self.scores @ self.covariance)
        log_determinants = (
            np.linalg.slogdet(self._posterior_precisions)[1] + np.linalg.slogdet(self.covariance)[1]
        )
        log_integrals: Array = (quadratic.sum(axis=1) - log_determinants) / 2
        return log_integrals

    def compute_cost(self, boundary_weight: float) -> tuple[float, Array]:
        """Return the penalized marginal NLL, and its gradient in `covariance_factor`.

        The penalty includes −`boundary_weight` / 2 × ln det(covariance), which offsets the bias
        of maximum likelihood toward small variances, as REML does.
        """
        factor, covariance = self.covariance_factor, self.covariance
        penalty = (
            ((self.coefficients / self.coefficient_prior_sd) ** 2).sum()
            + ((factor / SD_PRIOR_SCALE) ** 2).sum()
            - boundary_weight * np.linalg.slogdet(covariance)[1]
        )
        covariance_gradient = (
            self.information.sum(axis=0)
            - self.scores.T @ self.scores
            - boundary_weight * np.linalg.inv(covariance)
        )
        gradient = covariance_gradient @ factor + factor / SD_PRIOR_SCALE**2
        return float(penalty / 2 - self.log_integrals.sum()), gradient


def fit_linear_model(
    model: LinearMixedModel, boundary_weight: float, inverse_hessian: Array | None = None
) -> Job[tuple[LinearMixedModel, Array]]:
    """Return `model` at the nearby covariance and coefficients that minimize its cost.

    Its `covariance_factor` must be lower triangular. See `compute_cost` for `boundary_weight`.
    The second result is the `inverse_hessian` with which to start the fit of a similar model.
    """
    initial_factor = model.covariance_factor
    size = len(initial_factor)
    is_free = np.tri(size, dtype=bool)

    def build_model(point: Array) -> LinearMixedModel:
        factor = np.zeros((size, size))
        factor[is_free] = point
        return replace(model, covariance_factor=factor, explicit_coefficients=None)

    def compute_cost(point: Array) -> tuple[float, Array]:
        cost, gradient = build_model(point).compute_cost(boundary_weight)
        return cost, gradient[is_free]

    start = initial_factor[is_free]
    if inverse_hessian is None:
        inverse_hessian = np.eye(len(start)) / len(model.predictors)
    point, _, inverse_hessian = yield from minimize_bfgs(
        compute_cost, start, inverse_hessian, _TOLERANCE
    )
    return build_model(point), inverse_hessian
