"""Random-effects model comparison (Stephan et al., 2009; Rigoux et al., 2014).

Each participant follows one model, drawn with unknown frequencies whose prior is a flat Dirichlet
distribution. The posterior is approximated by variational Bayes.
"""

import math
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job

_MAX_ITERATIONS, _TOLERANCE, _ITERATION_CHUNK_SIZE = 5_000, 1e-4, 25
_DIGAMMA_SHIFT = 8
_GRID_STEP, _GRID_MARGIN = 0.005, 6.0
"""In units of the square root of a gamma variate, whose SD is about 0.5 for every shape."""


class RandomEffects(NamedTuple):
    """The posterior of the model frequencies. Arrays end with an axis of models."""

    frequencies: Array
    """The expected fraction of the population that follows each model."""
    protected_exceedance: Array
    """The probability that each model is the most frequent, allowing that none is."""
    omnibus_risk: float
    """The probability that all models are equally frequent."""
    attributions: Array
    """The probability that each participant follows each model, (participants, models)."""


def compute_digamma(values: Array) -> Array:
    """Return the digamma function of `values`, which are at least 1, to about 1e-10."""
    shifted = values + _DIGAMMA_SHIFT
    inverse_square = shifted**-2.0
    series = inverse_square * (1 / 12 - inverse_square * (1 / 120 - inverse_square / 252))
    recurrence = (1 / (values[..., None] + np.arange(_DIGAMMA_SHIFT))).sum(axis=-1)
    digamma: Array = np.log(shifted) - 0.5 / shifted - series - recurrence
    return digamma


def compute_exceedance(concentrations: Array) -> Array:
    """Return the probability that each component of a Dirichlet variate is the largest.

    The components are independent gamma variates divided by their sum, so this is a
    one-dimensional integral. `concentrations` are at least 1.
    """
    roots = np.arange(_GRID_STEP / 2, math.sqrt(concentrations.max()) + _GRID_MARGIN, _GRID_STEP)
    log_masses = (2 * concentrations[:, None] - 1) * np.log(roots) - roots**2
    masses = np.exp(log_masses - log_masses.max(axis=1, keepdims=True))
    masses /= masses.sum(axis=1, keepdims=True)
    cdfs = np.maximum(masses.cumsum(axis=1) - masses / 2, 1e-300)
    exceedance = (masses / cdfs * cdfs.prod(axis=0)).sum(axis=1)
    normalized: Array = exceedance / exceedance.sum()
    return normalized


def _compute_log_beta(concentrations: Array) -> float:
    """Return the log of the normalizing constant of a Dirichlet distribution."""
    return sum(map(math.lgamma, concentrations)) - math.lgamma(concentrations.sum())


def estimate_random_effects(log_evidence: Array) -> Job[RandomEffects]:
    """Estimate the model frequencies from `log_evidence`, of shape (participants, models)."""
    model_count = log_evidence.shape[1]
    evidence = np.exp(log_evidence - log_evidence.max(axis=1, keepdims=True))
    prior = concentrations = np.ones(model_count)
    for iteration in range(1, _MAX_ITERATIONS + 1):
        digammas = compute_digamma(np.append(concentrations, concentrations.sum()))
        log_frequencies = digammas[:-1] - digammas[-1]
        weights = np.exp(log_frequencies)
        totals = evidence @ weights
        previous, concentrations = concentrations, prior + weights * ((1 / totals) @ evidence)
        if np.abs(concentrations - previous).max() < _TOLERANCE:
            break
        if iteration % _ITERATION_CHUNK_SIZE == 0:
            yield iteration / _MAX_ITERATIONS
    free_energy = (
        np.log(totals).sum()
        - (concentrations - prior) @ log_frequencies
        + _compute_log_beta(concentrations)
        - _compute_log_beta(prior)
    )
    null_free_energy = np.log(evidence.mean(axis=1)).sum()
    omnibus_risk = float(np.exp(-np.logaddexp(0, free_energy - null_free_energy)))
    return RandomEffects(
        concentrations / concentrations.sum(),
        (1 - omnibus_risk) * compute_exceedance(concentrations) + omnibus_risk / model_count,
        omnibus_risk,
        evidence * weights / totals[:, None],
    )
