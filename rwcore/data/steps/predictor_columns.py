"""Reading the `condition`, `between`, `within` and `covariate` columns as predictors."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data.categorical_column import CategoricalColumn
from rwcore.data.cell_parsing import is_blank
from rwcore.data.errors import Answer, DataError, Question
from rwcore.data.options.roles import Roles
from rwcore.data.pipeline_state import ImportState
from rwcore.data.predictors import Predictor, PredictorRole
from rwcore.data.steps.categorical_values import read_label_column
from rwcore.data.steps.numeric_values import build_number_error, parse_column_numbers
from rwcore.data.steps.participants import (
    LEVEL_SEPARATOR,
    get_participant_name,
    is_absent_label,
    read_participant_column,
)


def _list_predictor_roles(roles: Roles) -> dict[str, PredictorRole]:
    """Return the role of each predictor's heading. `within` overrides `between` and `condition`."""
    role_by_heading: dict[str, PredictorRole] = dict.fromkeys(roles.between or (), "between")
    if roles.condition:
        role_by_heading.setdefault(roles.condition, "condition")
    role_by_heading.update(dict.fromkeys(roles.within or (), "within"))
    for heading in dict.fromkeys(roles.covariate or ()):
        if heading in role_by_heading:
            raise DataError(
                f"{quote_text(heading)} cannot be both a covariate and a "
                f"{role_by_heading[heading]} column."
            )
        role_by_heading[heading] = "covariate"
    return role_by_heading


def _reduce_by_group(group_indices: Array, values: Array) -> tuple[Array, int | None]:
    """Return each group's first value other than NaN, and the first row that differs from it."""
    rows = np.flatnonzero(~np.isnan(values))
    group_values = np.full(int(group_indices.max()) + 1, np.nan)
    group_values[group_indices[rows[::-1]]] = values[rows[::-1]]
    conflicts = rows[group_values[group_indices[rows]] != values[rows]]
    return group_values, int(conflicts[0]) if len(conflicts) else None


def _to_level_codes(column: CategoricalColumn) -> Array:
    """Return the codes of `column` as floats, with NaN for a blank cell."""
    return np.where(np.array([*map(bool, column.texts)])[column.codes], column.codes, np.nan)


def check_predictor_columns(import_state: ImportState) -> Job[None]:
    """Check that `between` columns are constant in each participant, and `within` ones are not.

    Raises:
        Question: An id has two levels of a `between` column.
        DataError: A `within` column has a blank cell, or is constant in every participant.
    """
    roles = import_state.roles
    if not (roles.between or roles.within):
        return
    participants = yield from read_participant_column(import_state)
    for heading, role in _list_predictor_roles(roles).items():
        if role not in ("between", "within"):
            continue
        column = yield from read_label_column(import_state, heading, is_absent_label)
        _, row_index = _reduce_by_group(participants.codes, _to_level_codes(column))
        name = quote_text(heading)
        if role == "within" and "" in column.texts:
            raise DataError(
                "The cell is blank, and every trial needs a level of a within column.",
                import_state.get_location(column.find_first_row(""), heading),
            )
        if role == "within" and row_index is None:
            raise DataError(
                f"No participant has two levels of {name}. Make it a between column, or name a "
                "participant column whose ids are the same at each level.",
                import_state.get_location(0, heading),
            )
        if role == "between" and row_index is not None:
            answers = [
                Answer(
                    {"participant_group": heading}, f"Different people: ids repeat in each {name}"
                ),
                Answer(
                    {"within": (*(roles.within or ()), heading)},
                    f"One person, fitted once for each {name}",
                ),
            ]
            raise Question(
                f"{quote_text(participants.get_text(row_index))} has a second level of {name} "
                "here, but a between column has one for each person. Is this the same person? If "
                "the cell is a mistake, correct it.",
                "within" if roles.participant_group else "participant_group",
                answers[bool(roles.participant_group) :],
                import_state.get_location(row_index, heading),
            )


def _read_scores(import_state: ImportState, heading: str, unit_indices: Array) -> Job[list[float]]:
    """Return each unit's value of the covariate `heading`, or NaN if all its cells are blank."""
    column = yield from import_state.get_validated_column(heading)
    numbers = yield from parse_column_numbers(import_state, column)
    is_invalid = np.isnan(numbers) & ~(yield from column.map_texts(is_blank))
    if is_invalid.any():
        raise build_number_error(import_state, column, column.texts[int(is_invalid.argmax())])
    scores, row_index = _reduce_by_group(unit_indices, numbers[column.codes])
    if row_index is not None:
        raise DataError(
            f"The covariate changes here from {scores[unit_indices[row_index]]:g} to "
            f"{column.get_text(row_index)}. It needs one value for each participant, or for each "
            "of their levels of a within column.",
            import_state.get_location(row_index, heading),
        )
    return list(map(float, scores))


def _read_levels(
    import_state: ImportState, heading: str, role: PredictorRole, unit_indices: Array
) -> Job[list[str | None]]:
    """Return each unit's level of the column `heading`, or None if all its cells are blank."""
    is_absent = (lambda text: not text) if role == "condition" else is_absent_label
    column = yield from read_label_column(import_state, heading, is_absent)
    codes, _ = _reduce_by_group(unit_indices, _to_level_codes(column))
    return [None if math.isnan(code) else column.texts[int(code)] for code in codes.tolist()]


def _fill_participant_values(names: Sequence[str], values: list[Any]) -> list[Any]:
    """Copy each participant's value to their other units, unless anyone has two values."""
    pairs = {pair for pair in zip(names, values, strict=True) if pair[1] is not None}
    value_by_name = dict(pairs)
    return list(map(value_by_name.get, names)) if len(value_by_name) == len(pairs) else values


def read_participant_fields(
    import_state: ImportState, participant_keys: Sequence[str], unit_indices: Array
) -> Job[dict[str, Any]]:
    """Return the `participants`, `conditions` and `predictors` fields of a `Dataset`.

    A unit is one of `participant_keys`, and `unit_indices` has the unit of each remaining row. Its
    condition is its levels of all predictors other than covariates.
    """
    names = tuple(map(get_participant_name, participant_keys))
    role_by_heading = _list_predictor_roles(import_state.roles)
    columns: dict[str, list[Any]] = {}
    levels: list[list[str]] = [[] for _ in names]
    for heading, role in role_by_heading.items():
        values: list[Any]
        if role == "covariate":
            scores = yield from _read_scores(import_state, heading, unit_indices)
            values = [None if math.isnan(score) else score for score in scores]
        else:
            values = yield from _read_levels(import_state, heading, role, unit_indices)
        if role in ("between", "covariate"):
            values = _fill_participant_values(names, values)
        columns[heading] = values
        for unit_levels, value in zip(levels, values, strict=True):
            unit_levels += [value] if isinstance(value, str) else []
    conditions = tuple(map(LEVEL_SEPARATOR.join, levels))
    keys = list(zip(names, conditions, strict=True))
    predictors = tuple(
        Predictor(
            heading,
            role,
            {
                key: value
                for key, value in zip(keys, columns[heading], strict=True)
                if value is not None
            },
        )
        for heading, role in role_by_heading.items()
    )
    return {"participants": names, "conditions": conditions, "predictors": predictors}
