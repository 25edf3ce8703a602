"""The terms of a study's group model: main effects, interactions and slopes."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.errors import InputError
from rwcore.common.formatting import join_quoted
from rwcore.common.parameter import quote_text
from rwcore.data.dataset import Dataset
from rwcore.data.steps.participants import LEVEL_SEPARATOR
from rwcore.fitting.group.contrasts import ErrorStratum
from rwcore.fitting.group.estimation import GroupDesign
from rwcore.fitting.group.factors import (
    MAX_VISITS,
    MIN_LEVEL_PARTICIPANTS,
    Covariate,
    Factor,
    UnitPredictors,
    collect_predictors,
)

MAX_FACTORS, MAX_COVARIATES, MAX_PREDICTOR_COLUMNS = 4, 10, 48
MIN_DEGREES_OF_FREEDOM = 2
_COLLINEARITY_TOLERANCE = 1e-4
"""The smallest singular value of the predictors, for each root unit, that counts as nonzero."""


class Term(NamedTuple):
    """A main effect, an interaction or a slope."""

    name: str
    factors: tuple[Factor, ...]
    """Empty for a covariate."""
    columns: range
    """Its columns of `GroupDesign.predictors`, with the last factor's level changing fastest."""
    is_within: bool
    unit_size: float = 1.0
    """The change of its predictor for one unit of a covariate."""


@dataclass(frozen=True, eq=False)
class StudyDesign:
    """The design of the group model, with the names of its terms and visits."""

    group_design: GroupDesign
    terms: tuple[Term, ...]
    visit_labels: tuple[str, ...]
    unit_conditions: tuple[str, ...]
    omitted_terms: tuple[str, ...]
    """The interactions that cannot be estimated, as a combination of levels has nobody."""

    @cached_property
    def condition_units(self) -> dict[str, Array]:
        """The units in each condition that the coefficients are estimated from."""
        units: dict[str, list[int]] = {}
        for index in np.flatnonzero(self.group_design.included_mask).tolist():
            units.setdefault(self.unit_conditions[index], []).append(index)
        return {condition: np.array(indices) for condition, indices in units.items()}

    def get_condition_predictors(self, condition: str) -> Array:
        """Return the predictors of a unit in `condition`, with each covariate at its mean."""
        unit_predictors = self.group_design.predictors[self.condition_units[condition][0]]
        columns = [0, *(column for term in self.terms if term.factors for column in term.columns)]
        predictors = np.zeros(len(unit_predictors))
        predictors[columns] = unit_predictors[columns]
        return predictors

    def get_stratum(self, *, is_within: bool) -> ErrorStratum:
        """Return the participants that test a contrast within participants, or between them."""
        design = self.group_design
        visit_counts = design.visit_counts[: design.included_count]
        repeated_count = int(np.count_nonzero(visit_counts > 1))
        is_paired = is_within and 2 * repeated_count > len(visit_counts)
        count = repeated_count if is_paired else len(visit_counts)
        between_rank = 1 + sum(len(term.columns) for term in self.terms if not term.is_within)
        return ErrorStratum(count, count - between_rank)


def _number_distinct(keys: Sequence[object], included_mask: Array) -> tuple[Array, int]:
    """Return each unit's participant index, and the number of included participants.

    Each excluded unit is a participant of its own, after all the included ones.
    """
    index_by_key: dict[object, int] = {}
    indices = np.zeros(len(keys), int)
    for unit in np.flatnonzero(included_mask).tolist():
        indices[unit] = index_by_key.setdefault(keys[unit], len(index_by_key))
    indices[~included_mask] = len(index_by_key) + np.arange(np.count_nonzero(~included_mask))
    return indices, len(index_by_key)


def _index_visits(factors: Sequence[Factor], included_mask: Array) -> tuple[Array, tuple[str, ...]]:
    """Return each unit's visit index, and each visit's label: its levels of within factors."""
    factors = [factor for factor in factors if factor.is_within]
    keys = [
        tuple(int(factor.level_indices[unit]) for factor in factors)
        for unit in range(len(included_mask))
    ]
    visits = sorted({keys[unit] for unit in np.flatnonzero(included_mask)})
    if len(visits) > MAX_VISITS:
        raise InputError(
            f"The levels of {join_quoted(factor.name for factor in factors)} have {len(visits)} "
            f"combinations. The limit is {MAX_VISITS}."
        )
    labels = tuple(
        LEVEL_SEPARATOR.join(
            factor.levels[index] for factor, index in zip(factors, visit, strict=True)
        )
        for visit in visits
    )
    return np.array([visits.index(key) if key in visits else 0 for key in keys]), labels


def _validate_level_sizes(factor: Factor, participant_indices: Array, included_mask: Array) -> None:
    """Raise `InputError` if a level of `factor` has too few included participants."""
    for index, level in enumerate(factor.levels):
        count = len(set(participant_indices[included_mask & (factor.level_indices == index)]))
        if count < MIN_LEVEL_PARTICIPANTS:
            raise InputError(
                f"Each level of {quote_text(factor.name)} needs at least {MIN_LEVEL_PARTICIPANTS} "
                f"people with a value of every predictor, and {quote_text(level)} has {count}."
            )


def _multiply_columns(left: Array, right: Array) -> Array:
    """Return the product of each column of `left` with each column of `right`."""
    products: Array = (left[:, :, None] * right[:, None]).reshape(len(left), -1)
    return products


def _iter_factor_terms(factors: Sequence[Factor], order: int) -> Iterator[tuple[Term, Array]]:
    """Yield each term of `order` factors, with its predictors and without its `columns`."""
    for subset in combinations(factors, order):
        name = ":".join(factor.name for factor in subset)
        codes = (factor.coding[factor.level_indices] for factor in subset)
        is_within = any(factor.is_within for factor in subset)
        yield Term(name, subset, range(0), is_within), reduce(_multiply_columns, codes)


def _build_covariate_term(covariate: Covariate, included_mask: Array) -> tuple[Term, Array]:
    """Return the term of `covariate`, and its predictor: centered, and with an SD of 0.5."""
    values = covariate.values[included_mask]
    if values.min() == values.max():
        raise InputError(
            f"The covariate {quote_text(covariate.name)} is {values[0]:g} for everybody, so it "
            "has no slope."
        )
    unit_size = 0.5 / float(values.std())
    deviations = np.where(np.isnan(covariate.values), 0, covariate.values - values.mean())
    return Term(covariate.name, (), range(0), False, unit_size), deviations[:, None] * unit_size


def _has_full_rank(predictors: Array) -> bool:
    """Return whether no column of `predictors` is collinear with the others."""
    tolerance = _COLLINEARITY_TOLERANCE * np.sqrt(len(predictors))
    return bool(np.linalg.matrix_rank(predictors, tolerance) == predictors.shape[1])


def _add_slopes_by_visit(terms: Sequence[Term], predictors: Array, included_mask: Array) -> Array:
    """Append untested columns to `predictors`, which give each covariate a slope at each visit.

    A shared slope would weight the visits by their estimated covariance. Its test ignores the
    error of that estimate, and so has too many false positives in a small sample.
    """
    slopes = [term for term in terms if not term.factors]
    visit_terms = [term for term in terms if {item.is_within for item in term.factors} == {True}]
    for slope, visit_term in product(slopes, visit_terms):
        columns = _multiply_columns(predictors[:, slope.columns], predictors[:, visit_term.columns])
        if _has_full_rank((extended := np.hstack([predictors, columns]))[included_mask]):
            predictors = extended
    return predictors


def _build_terms(
    unit_predictors: UnitPredictors, included_mask: Array
) -> tuple[list[Term], Array, list[str]]:
    """Return the estimable terms, their predictors after the intercept's, and the omitted terms."""
    _, factors, covariates = unit_predictors
    candidates = [
        *_iter_factor_terms(factors, 1),
        *(_build_covariate_term(covariate, included_mask) for covariate in covariates),
        *(
            candidate
            for order in range(2, len(factors) + 1)
            for candidate in _iter_factor_terms(factors, order)
        ),
    ]
    predictors, terms, omitted = np.ones((len(included_mask), 1)), list[Term](), []
    for term, columns in candidates:
        extended = np.hstack([predictors, columns])
        if _has_full_rank(extended[included_mask]):
            terms.append(term._replace(columns=range(predictors.shape[1], extended.shape[1])))
            predictors = extended
        elif len(term.factors) > 1:
            omitted.append(term.name)
        else:
            raise InputError(
                f"{quote_text(term.name)} is collinear with "
                f"{join_quoted(other.name for other in terms)}: they determine its value, so "
                "their effects cannot be told apart. Leave one out."
            )
    return terms, _add_slopes_by_visit(terms, predictors, included_mask), omitted


def _build_design(unit_predictors: UnitPredictors, conditions: tuple[str, ...]) -> StudyDesign:
    """Return the design of `unit_predictors`, or raise `InputError` if it cannot be estimated."""
    participants, factors, covariates = unit_predictors
    included_mask = np.ones(len(participants), bool)
    for factor in factors:
        included_mask &= factor.level_indices >= 0
    for covariate in covariates:
        included_mask &= ~np.isnan(covariate.values)
    names = join_quoted([*(item.name for item in factors), *(item.name for item in covariates)])
    if not included_mask.any():
        raise InputError(f"No participant has a value of every predictor: {names}.")
    cell_count = int(np.prod([len(factor.levels) for factor in factors]))
    if len(factors) > MAX_FACTORS or cell_count > MAX_PREDICTOR_COLUMNS:
        raise InputError(
            f"There are {len(factors)} factors, whose levels have {cell_count:,} combinations. "
            f"The limits are {MAX_FACTORS} and {MAX_PREDICTOR_COLUMNS}."
        )
    if len(covariates) > MAX_COVARIATES:
        raise InputError(f"There are {len(covariates)} covariates. The limit is {MAX_COVARIATES}.")
    participant_indices, included_count = _number_distinct(participants, included_mask)
    for factor in factors:
        _validate_level_sizes(factor, participant_indices, included_mask)
    visit_indices, visit_labels = _index_visits(factors, included_mask)
    terms, predictors, omitted = _build_terms(unit_predictors, included_mask)
    group_design = GroupDesign(participant_indices, visit_indices, predictors, included_count)
    design = StudyDesign(group_design, tuple(terms), visit_labels, conditions, tuple(omitted))
    count, degrees_of_freedom = design.get_stratum(is_within=True)
    if terms and degrees_of_freedom < MIN_DEGREES_OF_FREEDOM:
        raise InputError(
            f"The effects of {names} need at least "
            f"{count - degrees_of_freedom + MIN_DEGREES_OF_FREEDOM} people with complete data, "
            f"not {count}."
        )
    return design


def has_explicit_predictors(dataset: Dataset) -> bool:
    """Return whether `dataset` has a `between`, `within` or `covariate` column."""
    return any(predictor.role != "condition" for predictor in dataset.predictors)


def build_study_design(dataset: Dataset, unit_indices: Array) -> StudyDesign:
    """Return the design of the units of `dataset` at `unit_indices`.

    It has no term if the only predictor is a `condition` whose effect cannot be estimated.

    Raises:
        InputError: The effects of the explicit predictors cannot be estimated.
    """
    conditions = tuple(dataset.conditions[index] for index in unit_indices)
    with suppress(*([] if has_explicit_predictors(dataset) else [InputError])):
        return _build_design(collect_predictors(dataset, unit_indices), conditions)
    return _build_design(UnitPredictors(range(len(conditions)), [], []), conditions)
