"""The habituation controls against a plain loop."""

import numpy as np
import pytest
from pytest import approx
from scipy import stats

from rwcore.common.job import finish
from rwcore.fitting.comparison.habituation_models import (
    HABITUATION_MODEL,
    VALUE_AND_HABITUATION_MODEL,
)
from rwcore.fitting.constraints import FitOptions
from rwcore.fitting.estimation import fit_dataset
from tests.fitting.reference_likelihoods import extract_blocks
from tests.fitting.synthetic_data import simulate_rating_dataset


@pytest.mark.parametrize(
    ("model", "extra_values"),
    [(HABITUATION_MODEL, {}), (VALUE_AND_HABITUATION_MODEL, {"rate": 0.3, "novelty_weight": 0.4})],
)
def test_likelihood_matches_a_plain_loop(model, extra_values):
    dataset = simulate_rating_dataset(0, [0.3], trial_count=30)
    values, weight, expected_nll = np.zeros(3), extra_values.get("novelty_weight", 1), 0
    for trial_index, (cues, response, outcome) in enumerate(extract_blocks(dataset, 0)[0]):
        value = values[cues].sum()
        mean = 10 + 60 * (weight * 0.9**trial_index + (1 - weight) * value)
        expected_nll -= np.nan_to_num(stats.norm.logpdf(response, mean, 20))
        values[cues] += 0.3 * (outcome - value)
    fixed = {"habituation_rate": 0.1, "intercept": 10, "slope": 60, "noise": 20, **extra_values}
    (model_fit,) = finish(fit_dataset(dataset, [model], FitOptions(fixed))).model_fits
    assert model_fit.nll[0] == approx(expected_nll)
