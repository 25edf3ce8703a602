"""Maximum marginal likelihood estimation of the group model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job, JobSequence
from rwcore.fitting.group.linear_model import GaussianSites, LinearMixedModel, fit_linear_model
from rwcore.fitting.group.site_updates import (
    Gaussians,
    LikelihoodSamples,
    LogitNll,
    clip_precision,
    compute_log_scales,
    match_sites,
    sample_likelihoods,
)
from rwcore.fitting.optimize.multistart import argmin_by_group
from rwcore.fitting.optimize.newton import (
    QuadraticModel,
    batch_matvec,
    invert_free_hessian,
    minimize_newton,
)

LOGIT_RANGE = 28.0
"""The width of the logit interval that the optimizer's unit box covers."""
_INITIAL_SD = 1.0
_CAVITY_WIDENING_SD = 0.2
"""Added to each cavity, because moments under a very narrow one say nothing of a site's width."""
_SAMPLES_PER_PARAMETER_BY_STAGE = (32, 128)
_MAX_ROUNDS_PER_STAGE = 4
_MAX_SAMPLE_ELEMENT_COUNT = 10_000_000
"""Limits memory. It leaves 200 samples of ten parameters for each of 5,000 units."""
_MAX_UPDATES_PER_ROUND, _STEP_TOLERANCE, _MAX_STEP = 12, 0.005, 0.5
_COST_TOLERANCE = 0.002
"""An update that gains less moves no estimate by over 7% of its standard error."""
_OSCILLATION_DAMPING = 0.6
_MAX_MEAN_SQUARE_Z = 1.4
"""Beyond this distance from the sampled cavities, a few samples would have all the weight."""


@dataclass(frozen=True, eq=False)
class GroupDesign:
    """Which participant and visit each unit is, and the predictors of its parameters."""

    participant_indices: Array
    """One for each unit. They count from 0, without gaps."""
    visit_indices: Array
    predictors: Array
    """Shape (units, terms). The first term is the intercept."""
    included_count: int
    """The model is estimated from this many participants. Those after them only receive a prior."""

    @cached_property
    def included_mask(self) -> Array:
        """True for each unit that the model is estimated from."""
        return self.participant_indices < self.included_count

    @cached_property
    def shape(self) -> tuple[int, int]:
        """The numbers of participants and of visits."""
        return int(self.participant_indices.max()) + 1, int(self.visit_indices.max()) + 1

    @cached_property
    def visit_counts(self) -> Array:
        """The number of units of each participant."""
        return np.bincount(self.participant_indices)

    @cached_property
    def between_rank(self) -> int:
        """The degrees of freedom that the predictors take from the participants' means."""
        visit_counts = self.visit_counts[: self.included_count]
        sums = self.scatter_units(self.predictors)[: self.included_count].sum(axis=1)
        return int(np.linalg.matrix_rank(sums[visit_counts == visit_counts.max()]))

    def scatter_units(self, values: Array) -> Array:
        """Arrange `values`, (units, ...), as (participants, visits, ...), with 0 if missing."""
        scattered = np.zeros((*self.shape, *values.shape[1:]))
        scattered[self.participant_indices, self.visit_indices] = values
        return scattered

    def expand_predictors(self, dimension: int) -> Array:
        """Return `LinearMixedModel.predictors`, whose coefficients are in order of term."""
        return np.kron(self.scatter_units(self.predictors), np.eye(dimension))

    def join_sites(self, sites: GaussianSites) -> GaussianSites:
        """Combine the sites of each participant's units into one, with block-diagonal precision."""
        participant_count, visit_count = self.shape
        shift = self.scatter_units(sites.shift).reshape(participant_count, -1)
        blocks = self.scatter_units(sites.precision)[:, :, :, None]
        precision = blocks * np.eye(visit_count)[:, None, :, None]
        return GaussianSites(shift, precision.reshape(*shift.shape, -1))

    def select_included(self, joined_sites: GaussianSites) -> GaussianSites:
        """Return the rows of `joined_sites` that the model is estimated from."""
        return GaussianSites(*(array[: self.included_count] for array in joined_sites))

    def build_initial_model(self, joined_sites: GaussianSites) -> LinearMixedModel:
        """Return a model of the included participants, with a broad diagonal covariance."""
        logit_count = joined_sites.shift.shape[1]
        predictors = self.expand_predictors(logit_count // self.shape[1])
        return LinearMixedModel(
            self.select_included(joined_sites),
            predictors[: self.included_count],
            _INITIAL_SD * np.eye(logit_count),
        )

    def extend_model(self, model: LinearMixedModel, sites: GaussianSites) -> LinearMixedModel:
        """Return `model` with the excluded participants too, given each unit's site."""
        if self.included_count == self.shape[0]:
            return model
        return replace(
            model,
            sites=self.join_sites(sites),
            predictors=self.expand_predictors(sites.shift.shape[1]),
            explicit_coefficients=model.coefficients,
        )

    def compute_cavities(self, model: LinearMixedModel, sites: GaussianSites) -> Gaussians:
        """Return each unit's prior, given the participant's other visits."""
        model = self.extend_model(model, sites)
        participants, visits = self.participant_indices, self.visit_indices
        dimension = sites.shift.shape[1]
        means = model.posterior_means.reshape(*self.shape, dimension)
        covariances = model.posterior_covariances.reshape(*means.shape, -1, dimension)
        posteriors = Gaussians(
            means[participants, visits], covariances[participants, visits, :, visits]
        )
        return posteriors.add_sites(sites, -1)


class GroupFit(NamedTuple):
    """The fitted group model."""

    design: GroupDesign
    model: LinearMixedModel
    """Has only the included participants."""
    cavities: Gaussians
    """Each unit's prior, given the participant's other visits."""
    marginal_nll: Array
    """−ln of each participant's likelihood, integrated over the group distribution."""
    has_converged: bool


def compute_prior_cost(deviations: Array, precisions: Array) -> Array:
    """Return half the squared Mahalanobis length of `deviations`: (sets, units, parameters)."""
    by_unit = deviations.swapaxes(0, 1)
    cost: Array = ((by_unit @ precisions) * by_unit).sum(axis=2).T / 2
    return cost


def find_posterior_modes(
    compute_nll: LogitNll, priors: Gaussians, starts: list[Array], tolerance: float
) -> Job[tuple[QuadraticModel, Array]]:
    """Return each unit's best posterior mode from `starts`, and a convergence mask.

    `starts` are logits, of shape (units, parameters). The modes are in unit box coordinates.
    """
    precisions = priors.to_sites().precision

    def compute_cost(points: Array, unit_indices: Array) -> Job[Array]:
        logits = (points - 0.5) * LOGIT_RANGE
        nll = yield from compute_nll(logits, unit_indices)
        deviations = logits - priors.mean[unit_indices]
        cost: Array = nll + compute_prior_cost(deviations, precisions[unit_indices])
        return cost

    unit_indices = np.tile(np.arange(len(precisions)), len(starts))
    points = (0.5 + np.concatenate(starts) / LOGIT_RANGE).clip(0, 1)
    minima, converged = yield from minimize_newton(
        compute_cost, points, unit_indices, tolerance=tolerance
    )
    best_indices = argmin_by_group(minima.cost, unit_indices)
    return minima.select_rows(best_indices), converged[best_indices]


def _compute_laplace_sites(compute_nll: LogitNll, individual_logits: Array) -> Job[GaussianSites]:
    """Return initial sites: Laplace approximations under a broad prior at the group's median."""
    unit_count, dimension = individual_logits.shape
    center = np.sort(individual_logits, axis=0)[(unit_count - 1) // 2 : unit_count // 2 + 1]
    priors = Gaussians(
        np.tile(center.mean(axis=0).clip(-3, 3), (unit_count, 1)),
        np.tile(_INITIAL_SD**2 * np.eye(dimension), (unit_count, 1, 1)),
    )
    modes, _ = yield from find_posterior_modes(
        compute_nll, priors, [individual_logits, priors.mean], 1e-2
    )
    prior_shift, prior_precision = priors.to_sites()
    # At a peak narrower than the finite difference, the Hessian has the right size but is negative.
    covariance = invert_free_hessian(
        modes.hessian / LOGIT_RANGE**2, np.ones(modes.point.shape, bool)
    )
    precision = clip_precision(np.linalg.inv(covariance) - prior_precision)
    shift = batch_matvec(precision + prior_precision, (modes.point - 0.5) * LOGIT_RANGE)
    return GaussianSites(shift - prior_shift, precision)


def _move_toward(
    model: LinearMixedModel, target: LinearMixedModel, fraction: float
) -> LinearMixedModel:
    """Return a model with the sites of `target`, `fraction` of the way from `model` to it."""
    return replace(
        target,
        covariance_factor=model.covariance_factor
        + fraction * (target.covariance_factor - model.covariance_factor),
        explicit_coefficients=model.coefficients
        + fraction * (target.coefficients - model.coefficients),
    )


class _GroupModelSearch:
    """Alternates between matching sites to sampled likelihoods, and fitting the linear model."""

    def __init__(self, design: GroupDesign, sites: GaussianSites) -> None:
        self.design, self.sites, self.has_converged = design, sites, False
        self.inverse_hessian: Array | None = None
        self.model = design.build_initial_model(design.join_sites(sites))

    def _compute_wide_cavities(self) -> Gaussians:
        mean, covariance = self.design.compute_cavities(self.model, self.sites)
        return Gaussians(mean, covariance + _CAVITY_WIDENING_SD**2 * np.eye(mean.shape[1]))

    def run_round(self, compute_nll: LogitNll, sample_count: int) -> Job[LikelihoodSamples]:
        """Sample the likelihoods, and update the model until it converges or leaves the samples."""
        cavities = sampled_cavities = self._compute_wide_cavities()
        samples = yield from sample_likelihoods(compute_nll, cavities, self.sites, sample_count)
        fraction, previous_step = 1.0, np.zeros(1)
        for _ in range(_MAX_UPDATES_PER_ROUND):
            self.sites = yield from match_sites(samples, cavities)
            sites = self.design.select_included(self.design.join_sites(self.sites))
            current = replace(
                self.model, sites=sites, explicit_coefficients=self.model.coefficients
            )
            weight = self.design.between_rank + 1
            target, self.inverse_hessian = yield from fit_linear_model(
                current, weight, self.inverse_hessian
            )
            step = np.append(
                target.coefficients - self.model.coefficients,
                target.covariance_factor - self.model.covariance_factor,
            )
            # Sites hold only locally, so a long step or an oscillation is damped.
            if (step * previous_step).sum() < 0:
                fraction *= _OSCILLATION_DAMPING
            step_length, previous_step = np.abs(step).max(), step
            cost_reduction = current.compute_cost(weight)[0] - target.compute_cost(weight)[0]
            self.has_converged = bool(
                step_length < _STEP_TOLERANCE or cost_reduction < _COST_TOLERANCE
            )
            if self.has_converged:
                self.model = target
                break
            self.model = _move_toward(self.model, target, min(fraction, _MAX_STEP / step_length))
            cavities = self._compute_wide_cavities()
            if sampled_cavities.compute_mean_square_z(cavities) > _MAX_MEAN_SQUARE_Z:
                break
        return samples

    def run_stage(self, compute_nll: LogitNll, sample_count: int) -> Job[LikelihoodSamples]:
        """Run rounds of `sample_count` samples until one converges, and return its samples."""
        rounds = JobSequence([0.3**index for index in range(_MAX_ROUNDS_PER_STAGE)])
        for _ in range(_MAX_ROUNDS_PER_STAGE):
            samples = yield from rounds.run_next(self.run_round(compute_nll, sample_count))
            if self.has_converged:
                break
        return samples


def fit_group_model(
    compute_nll: LogitNll, individual_logits: Array, design: GroupDesign
) -> Job[GroupFit]:
    """Fit the group model, starting from each unit's own optimum, (units, parameters)."""
    stages = JobSequence([50, *_SAMPLES_PER_PARAMETER_BY_STAGE, 0])
    sites = yield from stages.run_next(_compute_laplace_sites(compute_nll, individual_logits))
    search = _GroupModelSearch(design, sites)
    max_sample_count = _MAX_SAMPLE_ELEMENT_COUNT // individual_logits.size // 8 * 8
    for samples_per_parameter in _SAMPLES_PER_PARAMETER_BY_STAGE:
        sample_count = min(samples_per_parameter * individual_logits.shape[1], max_sample_count)
        samples = yield from stages.run_next(search.run_stage(compute_nll, sample_count))
    model = replace(search.model, has_unconverged_sites=not search.has_converged)
    cavities = design.compute_cavities(model, search.sites)
    log_scales = yield from stages.run_next(compute_log_scales(samples, cavities, search.sites))
    log_integrals = design.extend_model(model, search.sites).log_integrals
    marginal_nll = -log_integrals - design.scatter_units(log_scales).sum(axis=1)
    return GroupFit(design, model, cavities, marginal_nll, search.has_converged)
