"""A dataset's predictors as factors and covariates, with a value for each fitted unit."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.errors import InputError
from rwcore.common.parameter import quote_text
from rwcore.data.cell_parsing import get_label_sort_key
from rwcore.data.dataset import Dataset
from rwcore.data.predictors import Predictor

MAX_BETWEEN_LEVELS, MAX_VISITS = 12, 6
MIN_LEVEL_PARTICIPANTS = 2
MIN_CONDITION_PARTICIPANTS = 3
"""A level of the `condition` column with fewer is left out, whereas other factors are refused."""


class Factor(NamedTuple):
    """A categorical predictor."""

    name: str
    levels: tuple[str, ...]
    """Sorted, with numbers first and by value."""
    is_within: bool
    level_indices: Array
    """One for each unit, or −1 if its level is missing."""

    @property
    def coding(self) -> Array:
        """Predictors, (levels + 1, levels − 1), whose coefficients are each level less the first.

        They sum to 0, so other effects are averaged over the levels. The last row, for a missing
        level, is 0.
        """
        level_count = len(self.levels)
        return np.vstack([np.eye(level_count)[:, 1:] - 1 / level_count, np.zeros(level_count - 1)])


class Covariate(NamedTuple):
    """A numeric predictor."""

    name: str
    values: Array
    """One for each unit, or NaN if it is missing."""


class UnitPredictors(NamedTuple):
    """The participant and the predictors of each unit."""

    participants: Sequence[object]
    """Equal for the units of one participant."""
    factors: list[Factor]
    """Those between participants come first."""
    covariates: list[Covariate]


def _encode_factor(name: str, values: Sequence[object], *, is_within: bool) -> Factor:
    """Return the factor whose level for each unit is in `values`, where None is missing."""
    levels = tuple(sorted(map(str, set(values) - {None}), key=get_label_sort_key))
    index_by_level: dict[object, int] = {level: index for index, level in enumerate(levels)}
    indices = np.array([index_by_level.get(value, -1) for value in values])
    return Factor(name, levels, is_within, indices)


def _encode_condition(name: str, values: Sequence[object], names: Sequence[object]) -> Factor:
    """Return the `condition` factor, which is within participants if most have several levels."""
    pairs = {pair for pair in zip(names, values, strict=True) if pair[1] is not None}
    sizes = Counter(value for _, value in pairs)
    level_counts = Counter(
        participant for participant, value in pairs if sizes[value] >= MIN_CONDITION_PARTICIPANTS
    )
    return _encode_factor(
        name,
        [value if sizes[value] >= MIN_CONDITION_PARTICIPANTS else None for value in values],
        is_within=2 * sum(count > 1 for count in level_counts.values()) > len(level_counts),
    )


def _has_valid_level_count(factor: Factor) -> bool:
    """Return whether the group model can estimate the effect of that many levels."""
    return 2 <= len(factor.levels) <= (MAX_VISITS if factor.is_within else MAX_BETWEEN_LEVELS)


def identify_participants(dataset: Dataset, unit_indices: Array) -> Sequence[object]:
    """Return an id for each unit at `unit_indices`, which is equal for one participant's units.

    Simulated agents share a name within a condition, so each of them gets its index as its id.
    """
    keys = [(dataset.participants[index], dataset.conditions[index]) for index in unit_indices]
    return range(len(keys)) if len(set(keys)) < len(keys) else [name for name, _ in keys]


def collect_predictors(dataset: Dataset, unit_indices: Array) -> UnitPredictors:
    """Return the predictors of the units of `dataset` at `unit_indices`.

    A `condition` column with too few or too many levels is no predictor, as it may be inferred.

    Raises:
        InputError: A `between` or `within` column has too few or too many levels.
    """
    keys = [(dataset.participants[index], dataset.conditions[index]) for index in unit_indices]
    names = identify_participants(dataset, unit_indices)
    # Simulated agents have duplicate keys, and no predictor but their condition.
    predictors = dataset.predictors if len(set(keys)) == len(keys) else ()
    factors, covariates, participants = [], [], names
    for heading, role, value_by_key in predictors or [
        Predictor("condition", "condition", {key: key[1] for key in keys if key[1]})
    ]:
        values = list(map(value_by_key.get, keys))
        if role == "covariate":
            covariates.append(Covariate(heading, np.array(values, float)))
        elif role == "condition":
            factor = _encode_condition(heading, values, names)
            factors += [factor] * _has_valid_level_count(factor)
            if not (factor.is_within and _has_valid_level_count(factor)):
                participants = list(zip(names, values, strict=True))
        else:
            factors.append(factor := _encode_factor(heading, values, is_within=role == "within"))
            if not _has_valid_level_count(factor):
                hint = "" if factor.is_within else " A column of numbers may be a covariate."
                raise InputError(
                    f"A {role} column needs 2 to "
                    f"{MAX_VISITS if factor.is_within else MAX_BETWEEN_LEVELS} levels, and "
                    f"{quote_text(heading)} has {len(factor.levels):,}.{hint}"
                )
    factors.sort(key=lambda factor: factor.is_within)
    return UnitPredictors(participants, factors, covariates)
