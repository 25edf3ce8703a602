"""Expectation propagation: fit each likelihood's Gaussian site to moments by importance sampling.

The sampling error of each moment is estimated on the site's previous Gaussian, whose moments are
known, and subtracted. This control variate makes the result exact for a Gaussian likelihood.

A unit is one visit of one participant. Arrays have one row per unit.
"""

from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import NamedTuple, TypeAlias

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.common.rng import RandomStream
from rwcore.fitting.group.linear_model import GaussianSites
from rwcore.fitting.optimize.newton import batch_matvec

LogitNll: TypeAlias = Callable[[Array, Array], Job[Array]]
"""Maps logits of shape (samples, units, parameters), and unit indices, to NLLs (samples, units)."""

MIN_SITE_PRECISION, MAX_SITE_PRECISION = 0.01, 1e7
_MAX_SHRINKAGE = 0.25
_CHUNK_ELEMENT_COUNT = 100_000
_POSTERIOR_INFLATION, _CAVITY_INFLATION = 1.2, 1.3
"""Each proposal's SD, relative to its target's. A proposal must have the heavier tails."""
_CAVITY_FRACTION = 0.25
"""The fraction of samples drawn from the cavity, which finds a second mode or a flat tail."""


class Gaussians(NamedTuple):
    """Multivariate normal distributions, one for each row."""

    mean: Array
    covariance: Array

    def to_sites(self) -> GaussianSites:
        """Return the natural parameters."""
        precision = np.linalg.inv(self.covariance)
        return GaussianSites(batch_matvec(precision, self.mean), precision)

    def add_sites(self, sites: GaussianSites, sign: int = 1) -> "Gaussians":
        """Return these distributions times `sites`, or divided by them if `sign` is −1."""
        shift, precision = self.to_sites()
        covariance = np.linalg.inv(precision + sign * sites.precision)
        return Gaussians(batch_matvec(covariance, shift + sign * sites.shift), covariance)

    def compute_mean_square_z(self, others: "Gaussians") -> float:
        """Return the mean squared z score, under these distributions, of draws from `others`."""
        offsets = others.mean - self.mean
        moments = others.covariance + offsets[:, None] * offsets[:, :, None]
        return float((self.to_sites().precision * moments).sum() / offsets.size)

    def compute_log_integrals(self, sites: GaussianSites) -> Array:
        """Return ln of the integral of each of `sites` over its distribution."""
        products, shift = self.add_sites(sites), self.to_sites().shift
        log_integrals: Array = (
            ((shift + sites.shift) * products.mean - shift * self.mean).sum(axis=1)
            + np.linalg.slogdet(products.covariance)[1]
            - np.linalg.slogdet(self.covariance)[1]
        ) / 2
        return log_integrals

    def compute_log_density(self, logits: Array) -> Array:
        """Return the log density, (rows, samples), at `logits`, (rows, parameters, samples)."""
        root = np.linalg.cholesky(self.covariance)
        z_scores = np.linalg.inv(root) @ (logits - self.mean[..., None])
        log_scale = np.log(np.sqrt(2 * np.pi) * root.diagonal(0, 1, 2)).sum(axis=1, keepdims=True)
        log_density: Array = -(z_scores * z_scores).sum(axis=1) / 2 - log_scale
        return log_density


class LikelihoodSamples(NamedTuple):
    """Weighted samples that represent each unit's likelihood as a measure."""

    logits: Array
    """Shape (units, parameters, samples)."""
    log_weights: Array
    """Shape (units, 2, samples): ln of the likelihood and of the control, over the proposal."""
    control_shift: Array
    """With `control_precision`, the sites that the proposal was built from."""
    control_precision: Array

    @property
    def control_sites(self) -> GaussianSites:
        return GaussianSites(self.control_shift, self.control_precision)


@lru_cache(maxsize=8)
def _get_standard_samples(dimension: int, sample_count: int) -> Array:
    """Return antithetic normal samples, (dimension, samples), with an exact identity covariance.

    All units share them, so that no result depends on the order of participants.
    """
    half = RandomStream(sample_count).draw_normal(dimension * (sample_count // 2))
    samples = np.hstack([half.reshape(dimension, -1), -half.reshape(dimension, -1)])
    return np.linalg.solve(np.linalg.cholesky(samples @ samples.T / sample_count), samples)


def sample_likelihoods(
    compute_nll: LogitNll,
    cavities: Gaussians,
    sites: GaussianSites,
    sample_count: int,
) -> Job[LikelihoodSamples]:
    """Evaluate each unit's likelihood at samples from its approximate posterior and its cavity."""
    posteriors, dimension = cavities.add_sites(sites), cavities.mean.shape[1]
    cavity_count = int(sample_count * _CAVITY_FRACTION)
    components = [
        (Gaussians(target.mean, target.covariance * inflation**2), count)
        for target, inflation, count in (
            (posteriors, _POSTERIOR_INFLATION, sample_count - cavity_count),
            (cavities, _CAVITY_INFLATION, cavity_count),
        )
    ]
    logits = np.concatenate(
        [
            proposal.mean[..., None]
            + np.linalg.cholesky(proposal.covariance) @ _get_standard_samples(dimension, count)
            for proposal, count in components
        ],
        axis=2,
    )
    log_proposal = np.logaddexp(
        *(proposal.compute_log_density(logits) + np.log(count) for proposal, count in components)
    )
    nll = yield from compute_nll(logits.transpose(2, 0, 1), np.arange(len(logits)))
    log_control = sites.shift[:, None] @ logits
    log_control -= (logits * (sites.precision @ logits)).sum(axis=1, keepdims=True) / 2
    log_weights = np.concatenate([-nll.T[:, None], log_control], axis=1) - log_proposal[:, None]
    return LikelihoodSamples(logits, log_weights, *sites)


def clip_precision(precision: Array) -> Array:
    """Clip the eigenvalues of each matrix in `precision` to the limits of a site's precision."""
    eigenvalues, eigenvectors = np.linalg.eigh(precision)
    floored: Array = (
        eigenvectors * eigenvalues.clip(MIN_SITE_PRECISION, MAX_SITE_PRECISION)[:, None]
    ) @ eigenvectors.swapaxes(1, 2)
    return floored


def _weigh_samples(samples: LikelihoodSamples, cavities: Gaussians) -> tuple[Array, Array]:
    """Return `samples.log_weights` times `cavities` as normalized weights, and ln of their sums."""
    log_weights = samples.log_weights + cavities.compute_log_density(samples.logits)[:, None]
    peak = log_weights.max(axis=2, keepdims=True)
    weights = np.exp(log_weights - peak)
    total = weights.sum(axis=2, keepdims=True)
    return weights / total, (peak + np.log(total))[..., 0]


def _iter_chunks(
    samples: LikelihoodSamples, cavities: Gaussians
) -> Iterator[tuple[LikelihoodSamples, Gaussians]]:
    """Yield `samples` and `cavities` in chunks of units that fit in the processor's cache."""
    chunk_size = max(_CHUNK_ELEMENT_COUNT // samples.logits[0].size, 1)
    for start in range(0, len(samples.logits), chunk_size):
        rows = slice(start, start + chunk_size)
        yield (
            LikelihoodSamples(*(array[rows] for array in samples)),
            Gaussians(*(array[rows] for array in cavities)),
        )


def _match_chunk(samples: LikelihoodSamples, cavities: Gaussians) -> GaussianSites:
    """Apply `match_sites` to one chunk of units."""
    controls = cavities.add_sites(samples.control_sites)
    weights = _weigh_samples(samples, cavities)[0][:, :, None]
    deviations = (samples.logits - controls.mean[..., None])[:, None]
    weighted = deviations * weights
    offsets = weighted.sum(axis=3)
    covariances = weighted @ deviations.swapaxes(2, 3) - offsets[..., None] * offsets[:, :, None]
    # With few effective samples an estimate is singular, so it is shrunk to the control's.
    shrinkage = offsets.shape[2] * (weights**2).sum(axis=3, keepdims=True)
    covariances += shrinkage.clip(max=_MAX_SHRINKAGE) * (controls.covariance[:, None] - covariances)
    precisions = np.linalg.inv(covariances)
    precision = clip_precision(samples.control_precision + precisions[:, 0] - precisions[:, 1])
    mean = controls.mean + offsets[:, 0] - offsets[:, 1]
    cavity_shift, cavity_precision = cavities.to_sites()
    return GaussianSites(batch_matvec(precision + cavity_precision, mean) - cavity_shift, precision)


def match_sites(samples: LikelihoodSamples, cavities: Gaussians) -> Job[GaussianSites]:
    """Return the sites that give `cavities` the mean and covariance of the posterior."""
    chunks = []
    for chunk in _iter_chunks(samples, cavities):
        chunks.append(_match_chunk(*chunk))
        yield 1
    return GaussianSites(*map(np.concatenate, zip(*chunks, strict=True)))


def compute_log_scales(
    samples: LikelihoodSamples, cavities: Gaussians, sites: GaussianSites
) -> Job[Array]:
    """Return ln of the factor that gives each site the likelihood's integral over its cavity."""
    chunks = []
    for chunk in _iter_chunks(samples, cavities):
        chunks.append(_weigh_samples(*chunk)[1])
        yield 1
    log_integrals, log_control_integrals = np.concatenate(chunks).T
    sampling_error = log_control_integrals - cavities.compute_log_integrals(samples.control_sites)
    log_scales: Array = log_integrals - sampling_error - cavities.compute_log_integrals(sites)
    return log_scales
