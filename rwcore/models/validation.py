"""Validate what a model declares, and the arrays that its functions return."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from rwcore.common.arrays import Array, broadcast_copy
from rwcore.common.errors import InputError
from rwcore.common.parameter import Parameter
from rwcore.models.declaration import ModelDeclaration, VariableDeclaration

RESERVED_DESIGN_KEYS = (
    "model",
    "compare",
    "configural_cues",
    "orders",
    "seed",
    "predict",
    "phases",
    "ask",
)
"""A design reads these as its own settings, so no parameter with such a key could be set."""
RESULT_COLUMNS = (
    *("model", "group", "phase", "trial", "trial_type", "outcome", "prediction", "error"),
    *("cue", "v_before", "v_after", "v_sd"),
)
"""The results table has these columns, and then one for each labelled state variable."""
_KEY_DELIMITERS = frozenset(".=;|[]")


class ModelError(InputError):
    """A `Model` breaks the contract in docs/model-authors.md."""


def create_model_error(model: ModelDeclaration, problem: str) -> ModelError:
    """Return the error that reports `problem` in `model`."""
    return ModelError(f"Model {model.id!r}: {problem}")


def is_built_in(function: object) -> bool:
    """Return whether `function` is defined in rwcore, where tests check it and callers need not."""
    if isinstance(function, partial):
        return is_built_in(function.func)
    # functools.wraps copies __module__ to a user's wrapper, but not __globals__.
    module_name = getattr(function, "__globals__", {}).get("__name__", type(function).__module__)
    return bool(module_name.startswith("rwcore."))


def find_duplicate(names: Iterable[str]) -> str | None:
    """Return the first of `names` that repeats an earlier one, or None."""
    seen = set()
    for name in names:
        if name in seen:
            return name
        seen.add(name)
    return None


def create_duplicate_id_error(model_id: str) -> ModelError:
    """Return the error for two different models that both have `model_id`."""
    return ModelError(
        f"Two different models have the id {model_id!r}, by which results are indexed. "
        "Give each its own id."
    )


def validate_distinct_ids(models: Iterable[ModelDeclaration]) -> None:
    """Raise ModelError if two unequal `models` have one id."""
    if model_id := find_duplicate(model.id for model in dict.fromkeys(models)):
        raise create_duplicate_id_error(model_id)


def _validate_parameter(model: ModelDeclaration, parameter: Parameter) -> None:
    """Raise ModelError if the key, default or `default_from` of `parameter` is invalid."""
    key = parameter.key
    if (
        not key
        or key != key.strip()
        or _KEY_DELIMITERS & set(key)
        or key.lower() in RESERVED_DESIGN_KEYS
    ):
        raise create_model_error(
            model,
            f"a design could not set the parameter {key!r}. A key has none of . = ; | [ ] "
            f"and is none of {', '.join(RESERVED_DESIGN_KEYS)}.",
        )
    if not parameter.low <= parameter.default <= parameter.high:
        raise create_model_error(
            model,
            f"the parameter {key!r} has default={parameter.default}, outside its range "
            f"low={parameter.low}, high={parameter.high}. Pass low= and high= to Parameter.",
        )
    if parameter.per_cue and key in ("beta", "betan", "lambda"):
        raise create_model_error(
            model, f"{key!r} has one value per trial, so it cannot be per_cue."
        )
    if parameter.default_from:
        source_parameter = model.find_parameter(parameter.default_from)
        if source_parameter is None or source_parameter.default_from:
            raise create_model_error(
                model,
                f"the parameter {key!r} has default_from={parameter.default_from!r}, "
                "which must be the key of a parameter that has no default_from.",
            )


def _validate_variable(
    model: ModelDeclaration, variable: VariableDeclaration, *, is_per_cue: bool
) -> None:
    """Raise ModelError if the axes or label of `variable` conflict with `model`."""
    key, parameter = variable.key, model.find_parameter(variable.key)
    if not is_per_cue and not model.absent_cues:
        raise create_model_error(
            model, f"state {key!r} is not a row per cue. Pass absent_cues=True."
        )
    if variable.label and not is_per_cue:
        raise create_model_error(
            model, f"state {key!r} is not a row per cue, so it cannot have a label."
        )
    if variable.label and key in RESULT_COLUMNS:
        raise create_model_error(
            model, f"labelled state {key!r} would replace that column of the results. Rename it."
        )
    if parameter and parameter.per_cue and not is_per_cue and not variable.initializer:
        raise create_model_error(
            model, f"state {key!r} is not a row per cue, so it cannot start at a per-cue parameter."
        )


def validate_declaration(model: ModelDeclaration, strength: VariableDeclaration) -> None:
    """Raise ModelError if `model` is inconsistent. `strength` is the variable that all need."""
    if not isinstance(model.id, str) or not model.id.strip():
        raise create_model_error(model, "id must be a non-empty string.")
    for name, items, item_type in (
        ("parameters", model.parameters, Parameter),
        ("state", model.state, type(strength)),
    ):
        for item in items:
            if not isinstance(item, item_type):
                raise create_model_error(model, f"{name} has {item!r}, not a {item_type.__name__}.")
    if key := find_duplicate(parameter.key.lower() for parameter in model.parameters):
        raise create_model_error(
            model, f"two parameters have the key {key!r}, ignoring letter case."
        )
    if key := find_duplicate(variable.key for variable in model.state):
        raise create_model_error(model, f"two state variables have the key {key!r}.")
    if (strength.key, strength.axes) not in [
        (variable.key, variable.axes) for variable in model.state
    ]:
        raise create_model_error(model, "state needs Variable('v'), with a row per cue.")
    for parameter in model.parameters:
        _validate_parameter(model, parameter)
    for variable in model.state:
        _validate_variable(model, variable, is_per_cue=variable.axes == strength.axes)


def conform_array(
    model: ModelDeclaration, source: str, value: object, shape: tuple[int, ...]
) -> Array:
    """Return a copy of `value` broadcast to `shape`, or raise ModelError naming its `source`."""
    try:
        array = np.asarray(value)
    except ValueError:  # A ragged list.
        array = np.asarray(None)
    if array.dtype.kind not in "biuf":
        type_description = f"an array of {array.dtype}" if value is array else type(value).__name__
        raise create_model_error(
            model, f"{source} is {type_description}, not an array of real numbers."
        )
    # Broadcasting would align a 1-D array of cues with the sequence axis, if the lengths match.
    if array.ndim != 1 or array.size == 1:
        try:
            return broadcast_copy(array, shape)
        except ValueError:
            pass
    raise create_model_error(
        model,
        f"{source} has shape {array.shape}, expected {shape}. "
        "The last two axes are the batch: parameter sets, then sequences.",
    )
