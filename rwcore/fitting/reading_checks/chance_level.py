"""The warning for a fit that is at chance level for most participants."""

import numpy as np

from rwcore.fitting.estimation import ModelFitSet
from rwcore.likelihood.composition import get_baseline_name


def describe_chance_level_fit(fit_set: ModelFitSet) -> str:
    """Return a warning if no model in `fit_set` beats the baseline for most participants, or "".

    The criterion is the BIC, as for the flag "no better than chance". A participant counts once
    for each condition.
    """
    baseline_fit = fit_set.baseline_fit
    best_bic = np.min([model_fit.bic for model_fit in fit_set.model_fits], axis=0)
    # Both values are NaN for a participant without a scored trial.
    chance_level_count = np.count_nonzero(best_bic >= baseline_fit.bic)
    participant_count = len(baseline_fit.participant_indices)
    if 2 * chance_level_count <= participant_count:
        return ""
    dataset = fit_set.dataset
    baseline_name = get_baseline_name(baseline_fit.behavior_model, dataset)
    unit = "people" if len(set(dataset.participants)) == len(dataset.participants) else "fits"
    subject = (
        "this person"
        if participant_count == 1
        else f"{chance_level_count:,} of {participant_count:,} {unit}"
    )
    return (
        f"The data may have been read wrongly: for {subject}, no fitted model is better than "
        f"{baseline_name}. Check the columns, the {dataset.stimulus_name}s and where "
        "learning restarts before you use the estimates."
    )
