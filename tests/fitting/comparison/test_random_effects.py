"""Random-effects comparison against SciPy, closed forms, and the results of mfit's `bms.m`."""

import numpy as np
import pytest
from pytest import approx
from scipy import integrate, special, stats

from rwcore.common.job import finish
from rwcore.fitting.comparison.random_effects import (
    compute_digamma,
    compute_exceedance,
    estimate_random_effects,
)

SHORT, LONG = np.arange(1, 13), np.arange(1, 41)


def test_digamma_matches_scipy():
    values = np.geomspace(1, 5_000, 30)
    assert compute_digamma(values) == approx(special.digamma(values), abs=1e-9)


@pytest.mark.parametrize(
    "concentrations", [(1, 1), (1, 2.5, 1.2), (20, 17, 1, 6), (2_450, 2_550, 1)]
)
def test_exceedance_matches_scipy_integration(concentrations):
    def integrate_exceedance(index):
        shape, others = concentrations[index], np.delete(concentrations, index)
        return integrate.quad(
            lambda level: special.gammainc(others, special.gammaincinv(shape, level)).prod(), 0, 1
        )[0]

    expected = [integrate_exceedance(index) for index in range(len(concentrations))]
    assert compute_exceedance(np.array(concentrations, float)) == approx(expected, abs=2e-5)


@pytest.mark.parametrize(
    ("columns", "frequencies", "protected_exceedance", "omnibus_risk"),
    [
        (
            [2 * np.sin(SHORT), 2 * np.cos(2 * SHORT) + 1],
            [0.27827, 0.72173],
            [0.28910, 0.71090],
            0.54098,
        ),
        (
            [3 * np.sin(SHORT), 2 * np.cos(2 * SHORT) + 1.5, np.sin(3 * SHORT) - 1],
            [0.25974, 0.65975, 0.08051],
            [0.10407, 0.82643, 0.06951],
            0.20542,
        ),
        (
            [np.sin(LONG), np.cos(2 * LONG) + 1, np.sin(3 * LONG), 4 * np.cos(5 * LONG) - 2],
            [0.04525, 0.86903, 0.03964, 0.04608],
            [0.00001, 0.99996, 0.00001, 0.00001],
            0.00005,
        ),
    ],
)
def test_results_match_mfit(columns, frequencies, protected_exceedance, omnibus_risk):
    """The expected values are from `bms.m` of sjgershm/mfit, run in Octave 7.3."""
    result = finish(estimate_random_effects(np.column_stack(columns)))
    assert result.frequencies == approx(frequencies, abs=2e-4)
    assert result.protected_exceedance == approx(protected_exceedance, abs=5e-4)
    assert result.omnibus_risk == approx(omnibus_risk, abs=1e-4)


def test_certain_assignments_give_the_beta_binomial_posterior():
    log_evidence = np.array([[0, -5_000.0]] * 7 + [[-9_000.0, -4_000.0]] * 2)
    result = finish(estimate_random_effects(log_evidence))
    risk = 0.5**9 / (0.5**9 + special.beta(8, 3))
    assert result.frequencies == approx([8 / 11, 3 / 11])
    assert result.omnibus_risk == approx(risk)
    assert result.protected_exceedance[0] == approx(
        (1 - risk) * stats.beta.sf(0.5, 8, 3) + risk / 2, abs=2e-5
    )
    assert result.attributions.sum(axis=0) == approx([7, 2])
