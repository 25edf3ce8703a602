"""The methods sentences on a fit's model comparison, effects and predictive checks."""

from collections.abc import Iterator

from rwcore.common.formatting import join_names
from rwcore.fitting.comparison.evidence import COVARIANCE_PENALTY
from rwcore.fitting.comparison.ranking import ModelComparison
from rwcore.fitting.estimation import ModelFitSet
from rwcore.fitting.output.effect_summary import describe_group_method
from rwcore.fitting.output.effect_tables import has_effects
from rwcore.fitting.predictive.check import SIMULATION_COUNT
from rwcore.likelihood.behavior_models import BehaviorModel
from rwcore.likelihood.composition import get_baseline_name


def _describe_controls(controls: list[BehaviorModel], fit_set: ModelFitSet) -> Iterator[str]:
    """Yield the rules and components of `controls` that no model in `fit_set` has."""
    selected_models = [model_fit.behavior_model for model_fit in fit_set.model_fits]
    learners = {learner for model in selected_models for learner in model.learning_models}
    components = {component for model in selected_models for component in model.components}
    for model in controls:
        texts = [learner.terms for learner in model.learning_models if learner not in learners]
        texts += [item.methods for item in model.components if item not in components]
        learners.update(model.learning_models)
        components.update(model.components)
        if texts:
            yield f"{model.name}: {' '.join(texts)}"


def describe_comparison_method(comparison: ModelComparison) -> Iterator[str]:
    """Yield the sentences on the criterion, the random effects and any control models."""
    fit_set = comparison.fit_set
    subject = (
        "Models were compared, with each other and with {},"
        if len(fit_set.model_fits) > 1
        else "The model was compared with {}"
    ).format(get_baseline_name(fit_set.baseline_fit.behavior_model, fit_set.dataset))
    if comparison.is_integrated:
        yield (
            f"{subject} by integrated BIC (after Huys et al., 2011): −2 ln of the likelihood "
            "integrated over a Gaussian group distribution of the searched parameters' logits, "
            "plus ln(participants) for each group-level mean or coefficient, and "
            f"{COVARIANCE_PENALTY:g} for each variance or covariance."
        )
        if any(
            entry.model_fit.objective.constraints.closed_form_keys for entry in comparison.ranking
        ):
            yield "Each closed-form parameter added ln(trials) for each participant."
        if fit_set.options.priors:
            yield "The stated priors were not part of that distribution."
    else:
        scope = ", summed over participants" if comparison.participant_count > 1 else ""
        yield f"{subject} by BIC{scope}."
    if comparison.participant_count > 1:
        yield (
            "Model frequencies were estimated as random effects (Stephan et al., 2009), with "
            "protected exceedance probabilities (Rigoux et al., 2014)."
        )
    if controls := [entry.behavior_model for entry in comparison.ranking if entry.is_control]:
        is_choice_task = fit_set.dataset.behavior_name == "choice"
        artifact = "perseveration (Sugawara & Katahira, 2021)" if is_choice_task else "habituation"
        names = join_names((model.name for model in controls), None)
        yield f"To control for {artifact}, the comparison also included {names}."
        yield from _describe_controls(controls, fit_set)


def describe_effect_method(fit_set: ModelFitSet) -> Iterator[str]:
    """Yield the sentences on the group model and its tests, if any model has effects."""
    for model_fit in [*filter(has_effects, fit_set.model_fits)][:1]:
        yield from describe_group_method(model_fit)
        if fit_set.options.priors:
            yield "The group model did not use the stated priors."


def describe_predictive_method() -> str:
    """Return the sentence that defines the bands of a predictive check."""
    return (
        f"Predictive bands are the central 95% of {SIMULATION_COUNT} simulations of each trial "
        "from the participants' estimates, given their recorded trials before it."
    )
