"""The methods sentences on how each participant's parameters and intervals were estimated."""

from collections.abc import Iterator

from rwcore.common.formatting import join_names
from rwcore.fitting.estimation import ModelFit, ModelFitSet
from rwcore.fitting.group.hierarchical import HierarchicalObjective


def _has_group_prior(model_fit: ModelFit) -> bool:
    """Return whether the estimates of `model_fit` are posterior modes under a group prior."""
    return isinstance(model_fit.objective, HierarchicalObjective)


def _describe_estimator(model_fit: ModelFit) -> str:
    """Return how `model_fit` was estimated, as a phrase that completes "fitted …"."""
    constraints = model_fit.objective.constraints
    if _has_group_prior(model_fit):
        prior_keys, method = (
            list(model_fit.objective.parameter_keys),
            "hierarchically, with a group prior",
        )
    elif constraints.priors:
        prior_keys, method = (
            list(constraints.priors),
            "by maximum a posteriori, with the stated prior, truncated to the bounds,",
        )
    else:
        return "by maximum likelihood"
    other_keys = [key for key in constraints.free_keys if key not in prior_keys]
    other_text = f", and no prior on {join_names(other_keys, None)}" if other_keys else ""
    return f"{method} on {join_names(prior_keys, None)}{other_text}"


def _describe_estimators(fit_set: ModelFitSet) -> Iterator[str]:
    """Yield a sentence for each estimator, which names its models unless it applies to all."""
    names_by_estimator: dict[str, list[str]] = {}
    for model_fit in fit_set.model_fits:
        name = model_fit.behavior_model.name
        if model_fit.estimates:
            names_by_estimator.setdefault(_describe_estimator(model_fit), []).append(name)
        else:
            yield f"{name} had no free parameter."
    for estimator, names in names_by_estimator.items():
        if len(names) == len(fit_set.model_fits):
            yield f"Each participant was fitted {estimator}."
        else:
            yield f"Under {join_names(names, None)}, each participant was fitted {estimator}."


def describe_estimation(fit_set: ModelFitSet, *, include_intervals: bool) -> Iterator[str]:
    """Yield the sentences on the estimators, the search, and the intervals if they are included."""
    yield from _describe_estimators(fit_set)
    if any(map(_has_group_prior, fit_set.model_fits)):
        yield (
            "The group prior was a multivariate Gaussian on the logits of the parameters, scaled "
            "to their bounds, with a mean that followed any predictors. It was estimated by "
            "empirical Bayes (compare Huys et al., 2011), using expectation propagation "
            "(Minka, 2001)."
        )
    searched_fits = [fit for fit in fit_set.model_fits if fit.objective.parameter_keys]
    if not searched_fits:
        return
    is_nonsmooth = any(model_fit.behavior_model.is_nonsmooth for model_fit in searched_fits)
    evolution_text = (
        ", with differential evolution where the likelihood is not smooth" if is_nonsmooth else ""
    )
    yield (
        "The search used a grid or a space-filling design, and then Newton's method from its "
        f"lowest minima{evolution_text}."
    )
    if include_intervals:
        quantities = {
            "posterior"
            if _has_group_prior(fit) or fit.objective.constraints.priors
            else "likelihood"
            for fit in searched_fits
        }
        quantity = (
            "likelihood, or posterior if there was a prior,"
            if len(quantities) > 1
            else min(quantities)
        )
        yield (
            f"A participant's 95% intervals are where the profile log {quantity} "
            "is within 1.92 of its best."
        )
