"""Whether two readings of a sample give materially different estimates."""

import numpy as np

from rwcore.common.job import Job
from rwcore.data import Dataset
from rwcore.fitting.estimation import fit_dataset

MIN_RATE_CHANGE = 0.05
MIN_WEIGHT_RATIO = 1.2


def have_different_estimates(first: Dataset, second: Dataset) -> Job[bool]:
    """Return whether the default fits of two datasets differ for half of the participants.

    A fit differs if its rate changes by over `MIN_RATE_CHANGE`, or its inverse temperature or
    slope by a factor of over `MIN_WEIGHT_RATIO`.
    """
    rates, weights = [], []
    for dataset in (first, second):
        estimates = (yield from fit_dataset(dataset)).model_fits[0].estimates
        rates.append(estimates["rate"])
        weights.append(
            np.abs(estimates["slope" if "slope" in estimates else "inverse_temperature"])
        )
    is_different = np.abs(rates[0] - rates[1]) > MIN_RATE_CHANGE
    is_different |= np.maximum(*weights) > MIN_WEIGHT_RATIO * np.minimum(*weights)
    return bool(is_different.mean() >= 0.5)
