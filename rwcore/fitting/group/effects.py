"""The effects, differences and reliabilities of a fitted group model."""

from collections.abc import Iterator
from itertools import combinations, product
from math import prod
from typing import NamedTuple

import numpy as np

from rwcore.common.job import Job, run_jobs
from rwcore.fitting.group.behavior_fit import BehaviorGroupFit
from rwcore.fitting.group.contrasts import (
    ContrastTest,
    adjust_holm,
    compute_joint_p,
    estimate_contrast,
)
from rwcore.fitting.group.parameter_models import ParameterModel
from rwcore.fitting.group.reliability import Reliability, estimate_reliability
from rwcore.fitting.group.study_design import MIN_DEGREES_OF_FREEDOM, StudyDesign, Term


class Effect(NamedTuple):
    """One test of a term's effect on a parameter."""

    parameter_key: str
    term: Term
    level_indices: tuple[int, ...]
    """For each factor, the level that is compared with its first. Empty for a joint test."""
    contrast: ContrastTest | None
    """None for the joint test of a term with several contrasts."""
    p: float
    holm_p: float = 1.0
    """Adjusted for all effects of the behavior model."""

    @property
    def label(self) -> str:
        """The term's name, in which a factor of over two levels is written as `dose[b - a]`."""
        names = (
            f"{factor.name}[{factor.levels[index]} - {factor.levels[0]}]"
            if len(factor.levels) > 2
            else factor.name
            for factor, index in zip(self.term.factors, self.level_indices, strict=False)
        )
        return ":".join(names) or self.term.name


def _iter_term_effects(
    key: str, parameter_model: ParameterModel, term: Term, design: StudyDesign
) -> Iterator[Effect]:
    """Yield the joint test of `term` if it has several contrasts, and then each contrast."""
    identity = np.eye(design.group_design.predictors.shape[1])
    weights = parameter_model.expand_weights(identity[term.columns])
    model, stratum = parameter_model.model, design.get_stratum(is_within=term.is_within)
    if len(weights) > 1:
        count = prod(len(factor.levels) - 1 for factor in term.factors if factor.is_within)
        if (p_value := compute_joint_p(model, weights, stratum, count)) is not None:
            yield Effect(key, term, (), None, p_value)
    level_indices = product(*(range(1, len(factor.levels)) for factor in term.factors))
    for indices, row in zip(level_indices, weights, strict=True):
        *limits, p_value = estimate_contrast(model, row, stratum)
        estimate, low, high = (value * term.unit_size for value in limits)
        yield Effect(key, term, indices, ContrastTest(estimate, low, high, p_value), p_value)


def estimate_effects(group_fit: BehaviorGroupFit) -> Job[list[Effect]]:
    """Return the effect of every term on every parameter."""
    design, effects = group_fit.study_design, list[Effect]()
    for (key, parameter_model), term in product(group_fit.parameter_models.items(), design.terms):
        effects += _iter_term_effects(key, parameter_model, term, design)
        yield 1
    holm_p_values = adjust_holm([effect.p for effect in effects])
    return [effect._replace(holm_p=p) for effect, p in zip(effects, holm_p_values, strict=True)]


def estimate_difference(
    parameter_model: ParameterModel, design: StudyDesign, conditions: tuple[str, str]
) -> ContrastTest:
    """Return the center of the second of `conditions` less the first's, in the parameter's units.

    The interval is that of the logits' difference, converted at the midpoint of the two centers.
    """
    first, second = map(design.get_condition_predictors, conditions)
    is_within = any(
        term.is_within and (first != second)[term.columns].any()
        for term in design.terms
        if len(term.factors) == 1
    )
    *limits, p_value = estimate_contrast(
        parameter_model.model,
        parameter_model.expand_weights(second - first),
        design.get_stratum(is_within=is_within),
    )
    midpoint = parameter_model.compute_mean((first + second) / 2)
    convert = parameter_model.to_parameter_value
    estimate, low, high = (
        convert(midpoint + value / 2) - convert(midpoint - value / 2) for value in limits
    )
    return ContrastTest(estimate, low, high, p_value)


def count_paired_participants(design: StudyDesign, visit_indices: tuple[int, int]) -> int:
    """Return the number of included participants who have both of the visits."""
    group_design = design.group_design
    has_visit = group_design.scatter_units(group_design.included_mask)
    return int(has_visit[:, visit_indices].all(axis=1).sum())


def estimate_reliabilities(
    group_fit: BehaviorGroupFit,
) -> Job[dict[tuple[str, int, int], Reliability]]:
    """Return the reliability by (parameter key, visit index, later visit index), computed once.

    A pair of visits is omitted if too few participants have both.
    """
    design, jobs = group_fit.study_design, {}
    participant_count, degrees_of_freedom = design.get_stratum(is_within=False)
    for (key, parameter_model), (first, second) in product(
        group_fit.parameter_models.items(), combinations(range(len(design.visit_labels)), 2)
    ):
        paired_count = count_paired_participants(design, (first, second))
        paired_df = degrees_of_freedom - (participant_count - paired_count)
        if paired_df >= MIN_DEGREES_OF_FREEDOM and not group_fit.reliability_cache:
            indices = (
                parameter_model.get_logit_index(first),
                parameter_model.get_logit_index(second),
            )
            jobs[key, first, second] = estimate_reliability(
                parameter_model.model, indices, paired_count, paired_df - 1
            )
    group_fit.reliability_cache.update(zip(jobs, (yield from run_jobs(jobs.values())), strict=True))
    return group_fit.reliability_cache
