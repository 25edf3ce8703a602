"""Sentences and a plot of the group model's effects, from the same fit as their tables."""

from collections.abc import Iterator, Sequence

import numpy as np

from rwcore.common.formatting import format_count, join_names, join_quoted
from rwcore.common.job import Job, JobSequence
from rwcore.common.parameter import quote_text, truncate_text
from rwcore.fitting.estimation import ModelFit, fit_group
from rwcore.fitting.group.behavior_fit import BehaviorGroupFit
from rwcore.fitting.group.effects import Effect, estimate_effects, estimate_reliabilities
from rwcore.fitting.output.effect_tables import get_study_design, has_effects, has_visits
from rwcore.plot import Axis, Panel, Plot, Points, Rule

SIGNIFICANCE_LEVEL = 0.05
_MAX_DESCRIBED_EFFECTS = 12
"""With more, only those whose unadjusted p is below `SIGNIFICANCE_LEVEL` have a sentence."""


def _format_value(value: float) -> str:
    """Format `value` with two significant digits below 1, and otherwise three or as an integer."""
    text = f"{value:,.0f}" if abs(value) >= 999.5 else f"{value:.{2 if abs(value) < 1 else 3}g}"
    return text.replace("-", "−", value < 0)


def _format_p(p_value: float) -> str:
    """Format `p_value` with its relation sign, never rounding it across the significance level."""
    if p_value < 0.001:
        return "< 0.001"
    return "< 0.05" if 0.0495 <= p_value < SIGNIFICANCE_LEVEL else f"= {p_value:.2g}"


def _get_name(group_fit: BehaviorGroupFit, key: str) -> str:
    """Return the display name of the parameter `key`."""
    return group_fit.objective.behavior_model.parameters[key].name


def _describe_contrast(group_fit: BehaviorGroupFit, effect: Effect) -> str:
    """Return a clause with the size and direction of `effect`."""
    term, parameter_model = effect.term, group_fit.parameter_models[effect.parameter_key]
    if effect.contrast is None:
        subject = (
            "the interaction of" if len(term.factors) > 1 else "the difference among levels of"
        )
        verdict = "clear" if effect.holm_p < SIGNIFICANCE_LEVEL else "not clear"
        return f"{subject} {join_quoted(factor.name for factor in term.factors)} is {verdict}"
    size = _format_value(abs(effect.contrast.estimate)) + " logits" * bool(parameter_model.bounds)
    change = f"{size} {'higher' if effect.contrast.estimate >= 0 else 'lower'}"
    if not term.factors:
        return f"{change} for each unit of {quote_text(term.name)}"
    (level, reference), *other_pairs = (
        (
            quote_text(f"{factor.name} {factor.levels[index]}"),
            quote_text(f"{factor.name} {factor.levels[0]}"),
        )
        for factor, index in zip(term.factors, effect.level_indices, strict=True)
    )
    if other_pairs:
        changes = " and then ".join(f"from {first} to {second}" for second, first in other_pairs)
        return f"the difference {changes} is {change} in {level} than in {reference}"
    centers = []
    for index in (effect.level_indices[0], 0):
        predictors = np.eye(group_fit.design.predictors.shape[1])[0]
        predictors[term.columns] = term.factors[0].coding[index]
        center = parameter_model.to_parameter_value(parameter_model.compute_mean(predictors))
        centers.append(_format_value(center))
    return f"{centers[0]} in {level} against {centers[1]} in {reference}, which is {change}"


def _describe_effect(group_fit: BehaviorGroupFit, effect: Effect, test_count: int) -> str:
    """Return the sentence of `effect`, which is one of `test_count` tests."""
    details = f"p {_format_p(effect.p)}"
    if test_count > 1:
        details += f", adjusted p {_format_p(effect.holm_p)}"
    caveat = ""
    if contrast := effect.contrast:
        limits = f"{_format_value(contrast.low)} to {_format_value(contrast.high)}"
        details = f"95% interval {limits}; {details}"
        if effect.holm_p >= SIGNIFICANCE_LEVEL:
            context = f", among {test_count} tests" if effect.p < SIGNIFICANCE_LEVEL else ""
            caveat = f" That could be chance{context}."
    name = _get_name(group_fit, effect.parameter_key)
    return f"{name}: {_describe_contrast(group_fit, effect)} ({details}).{caveat}"


def iter_group_warnings(group_fit: BehaviorGroupFit) -> Iterator[str]:
    """Yield a sentence on non-convergence, collapsed variances, exclusions and omitted terms."""
    if not group_fit.has_converged:
        yield "The group model did not converge, so its estimates and tests are approximate."
    if names := [
        _get_name(group_fit, key)
        for key, parameter_model in group_fit.parameter_models.items()
        if parameter_model.has_collapsed_variance
    ]:
        yield (
            f"{join_names(names, None)}: the variance between people cannot be told from zero. "
            "Tests of effects allow for that, but the group's spread, any reliability and "
            "differences between hierarchical estimates mean little."
        )
    dataset = group_fit.objective.evaluator.dataset
    if excluded := group_fit.unit_indices[~group_fit.design.included_mask].tolist():
        participants = dict.fromkeys(dataset.participants[index] for index in excluded)
        yield (
            f"The group model leaves out {format_count(len(excluded), 'fit')} with a blank "
            f"predictor or in a condition of under three people: {join_quoted(participants)}."
        )
    if omitted_terms := group_fit.study_design.omitted_terms:
        yield (
            f"The group model leaves out {join_quoted(omitted_terms)}, as the combinations of "
            "levels that occur do not determine it."
        )


def describe_effects(model_fit: ModelFit) -> Job[list[str]]:
    """Return sentences on the effects of `model_fit`, then any warnings. There may be none."""
    if not has_effects(model_fit):
        return []
    stages = JobSequence([1, 0])
    group_fit = yield from stages.run_next(fit_group(model_fit))
    effects = yield from stages.run_next(estimate_effects(group_fit))
    sentences = [
        _describe_effect(group_fit, effect, len(effects))
        for effect in effects
        if len(effects) <= _MAX_DESCRIBED_EFFECTS or effect.p < SIGNIFICANCE_LEVEL
    ]
    if undescribed_count := len(effects) - len(sentences):
        sentences.append(
            f"In {undescribed_count} of the {len(effects)} tests, the effect could be chance "
            f"(p ≥ {SIGNIFICANCE_LEVEL})."
        )
    if len(effects) > 1:
        sentences.append(
            f"An adjusted p allows for all {len(effects)} tests, by Holm's method. The intervals "
            "are not adjusted."
        )
    return [*sentences, *iter_group_warnings(group_fit)]


def describe_reliability(model_fit: ModelFit) -> Job[list[str]]:
    """Return a sentence for each row of the reliability table of `model_fit`."""
    if not has_visits(model_fit):
        return []
    stages = JobSequence([1, 1])
    group_fit = yield from stages.run_next(fit_group(model_fit))
    reliabilities = yield from stages.run_next(estimate_reliabilities(group_fit))
    labels = group_fit.study_design.visit_labels
    sentences = []
    for (key, first, second), reliability in reliabilities.items():
        correlation, low, high = (f"{value:.2f}".replace("-", "−") for value in reliability)
        sentences.append(
            f"{_get_name(group_fit, key)}: people's values in "
            f"{join_quoted([labels[first], labels[second]])} correlate at {correlation} "
            f"(95% interval {low} to {high})."
        )
    return sentences


def describe_group_method(model_fit: ModelFit) -> list[str]:
    """Return the methods sentences of the effects of `model_fit`, without fitting them."""
    if not has_effects(model_fit):
        return []
    design = get_study_design(model_fit)
    terms = [
        f"{quote_text(term.name)} ({'within' if term.is_within else 'between'} participants)"
        if len(term.factors) == 1
        else f"{quote_text(term.name)} ({'interaction' if term.factors else 'covariate'})"
        for term in design.terms
    ]
    sentences = [
        f"The effects of {join_names(terms, None)} were estimated from "
        f"{format_count(design.group_design.included_count, 'participant')}, in a linear mixed "
        "model of the logits of the parameters within their bounds, with an unstructured "
        "covariance. It was fitted to the trials by penalised maximum marginal likelihood, using "
        "expectation propagation (Minka, 2001).",
        "Effects were tested by two-sided t and F tests, whose error variance came from the "
        "participants' scores, and p values were adjusted within each model (Holm, 1979).",
    ]
    if excluded_count := np.count_nonzero(~design.group_design.included_mask):
        sentences.append(
            f"That model left out {format_count(int(excluded_count), 'fit')} with a blank "
            "predictor or in a condition of under three people."
        )
    if model_fit.objective.constraints.closed_form_keys and not model_fit.merged_fits:
        sentences.append("Parameters with a closed form were regressed on the same predictors.")
    if len(design.visit_labels) > 1:
        sentences.append(
            "Reliability was that model's residual correlation between visits, with a profile "
            "likelihood interval."
        )
    return sentences


def _build_effects_panel(group_fit: BehaviorGroupFit, effects: Sequence[Effect]) -> Panel:
    """Build the panel of `effects`, which are contrasts of one parameter in the same units."""
    key, term = effects[0].parameter_key, effects[0].term
    estimates, lows, _, _ = np.array([effect.contrast for effect in effects]).T
    units = " (logits)" if group_fit.parameter_models[key].bounds else ""
    name = _get_name(group_fit, key)
    labels = tuple(truncate_text(effect.label) for effect in effects)
    return Panel(
        [Points(name, range(len(effects)), estimates, spread=estimates - lows, key="")],
        Axis(included_values=(-0.5, len(effects) - 0.5), whole=True, names=labels),
        Axis(f"{'Effect' if term.factors else 'Slope per unit'}{units}", (0,)),
        name,
        rules=[Rule("y", 0)],
    )


def build_effects_plot(model_fit: ModelFit) -> Job[Plot]:
    """Plot each effect with its interval: a panel for each parameter, and for each of its slopes.

    `has_effects(model_fit)` must be True.
    """
    stages = JobSequence([1, 0])
    group_fit = yield from stages.run_next(fit_group(model_fit))
    effects_by_panel: dict[tuple[str, str], list[Effect]] = {}
    for effect in (yield from stages.run_next(estimate_effects(group_fit))):
        covariate = "" if effect.term.factors else effect.term.name
        if effect.contrast:
            effects_by_panel.setdefault((effect.parameter_key, covariate), []).append(effect)
    return Plot(
        [_build_effects_panel(group_fit, effects) for effects in effects_by_panel.values()],
        notes=["Bars are 95% intervals. An effect is a level less the first, in sorted order."],
    )
