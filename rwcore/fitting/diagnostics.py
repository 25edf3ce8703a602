"""Diagnostic flags of a fit: active bounds, non-identifiability and non-convergence."""

from itertools import combinations

from rwcore.common.arrays import Array
from rwcore.fitting.estimation import ModelFit
from rwcore.fitting.optimize.newton import find_free_coordinates, invert_free_hessian

MIN_TRIALS_PER_PARAMETER = 10
_BOUND_TOLERANCE = 1e-5
_UNIDENTIFIED_RANGE_FRACTION = 0.9
_TRADE_OFF_CORRELATION = 0.97

FLAG_DESCRIPTIONS = {
    "no better than chance": "By BIC, guessing (or a constant response, with drift if a model has "
    "it) explains this person as well as the model does, so the estimates mean little.",
    "bound": "The best value is the lowest or highest allowed. The data may ask for more, or may "
    "say little about it.",
    "not identified": "Very different values fit about as well, alone or because one parameter "
    "makes up for another.",
    "too few trials": f"There are fewer than {MIN_TRIALS_PER_PARAMETER} for each parameter that "
    "was searched for. Those with a closed form do not count.",
    "not converged": "The search stopped before it had settled.",
}
"""The explanation of each flag category, keyed by a substring common to its flags."""


def _compute_flag_masks(model_fit: ModelFit, baseline_fit: ModelFit) -> dict[str, Array]:
    """Return a mask over `model_fit.participant_indices` for each flag."""
    objective, participant_indices = model_fit.objective, model_fit.participant_indices
    optimum, converged, extreme_points = model_fit.optimize_result
    keys, fractions = objective.parameter_keys, objective.to_bound_fractions(optimum.point)
    masks = {
        "too few trials": model_fit.trial_counts[participant_indices]
        < MIN_TRIALS_PER_PARAMETER * max(len(keys), 1),
        "no better than chance": (model_fit.bic >= baseline_fit.bic)[participant_indices],
    }
    is_unidentified = []
    for index, key in enumerate(keys):
        low, high = objective.to_bound_fractions(extreme_points[:, :, index])[..., index].T
        is_unidentified.append(high - low > _UNIDENTIFIED_RANGE_FRACTION)
        first, last = ("upper", "lower") if objective.reversed_mask[index] else ("lower", "upper")
        masks[f"{key} at its {first} bound"] = fractions[:, index] < _BOUND_TOLERANCE
        masks[f"{key} at its {last} bound"] = fractions[:, index] > 1 - _BOUND_TOLERANCE
        masks[f"{key} not identified"] = is_unidentified[index]
    side = "upper" if model_fit.behavior_model.is_falling else "lower"
    for key in objective.constraints.closed_form_keys:
        if key.partition("[")[0] == "slope":  # With or without a level.
            masks[f"{key} at its {side} bound"] = model_fit.estimates[key][participant_indices] == 0
    if len(keys) > 1:
        covariance = invert_free_hessian(optimum.hessian, find_free_coordinates(optimum))
        for i, j in combinations(range(len(keys)), 2):
            threshold = _TRADE_OFF_CORRELATION**2 * covariance[:, i, i] * covariance[:, j, j]
            is_correlated = (covariance[:, i, j] ** 2 > threshold) & ~(
                is_unidentified[i] | is_unidentified[j]
            )
            masks[f"{keys[i]} and {keys[j]} not identified, as they trade off"] = is_correlated
    return masks | {"not converged": ~converged}


def compute_fit_flags(model_fit: ModelFit, baseline_fit: ModelFit) -> list[list[str]]:
    """Return the list of diagnostic flags of each participant in the dataset."""
    flags: list[list[str]] = [
        [] if trial_count else ["too few trials"] for trial_count in model_fit.trial_counts
    ]
    for subgroup_fit in model_fit.subgroup_fits:
        for flag, mask in _compute_flag_masks(subgroup_fit, baseline_fit).items():
            for participant_index in subgroup_fit.participant_indices[mask].tolist():
                flags[participant_index].append(flag)
    return flags
