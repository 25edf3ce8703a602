"""Validate a custom model for a fit, where the observation model and the tables reserve names."""

import math
from collections.abc import Collection, Mapping
from numbers import Real

from rwcore.common.parameter import Parameter
from rwcore.models.base import Model
from rwcore.models.validation import create_model_error

RESERVED_FIT_COLUMNS = (
    *("participant", "condition", "model", "trials", "nll", "aic", "bic", "flags"),
    *("chance_nll", "chance_bic", "response_model", "agent", "simulated"),
)
"""The columns of the estimates table and the recovery table, other than parameter columns."""


def _validate_fitted_entry(model: Model, parameter: Parameter, entry: object) -> None:
    """Raise ModelError unless `entry` is a legal value of `parameter`, or a pair of bounds."""
    is_free = isinstance(entry, tuple)
    numbers = entry if isinstance(entry, tuple) else (entry,)
    label = f"fitted[{parameter.key!r}] is {entry!r}"
    if len(numbers) != (2 if is_free else 1) or not all(
        isinstance(number, Real) and not isinstance(number, bool) and math.isfinite(number)
        for number in numbers
    ):
        raise create_model_error(
            model, f"{label}, expected finite bounds (low, high) or one number."
        )
    if is_free and numbers[0] >= numbers[1]:
        raise create_model_error(model, f"{label}, but the lower bound must be below the upper.")
    if not parameter.low <= numbers[0] <= numbers[-1] <= parameter.high:
        raise create_model_error(
            model,
            f"{label}, outside the parameter's range low={parameter.low}, high={parameter.high}. "
            "Pass low= and high= to Parameter.",
        )
    if parameter.whole and not is_free and numbers[0] % 1:
        raise create_model_error(model, f"{label}, but the parameter is a whole number.")


def validate_for_fit(
    model: Model, observation_keys: Collection[str], renamed_keys: Mapping[str, str]
) -> None:
    """Raise ModelError if a fit would ignore an entry of `model.fitted`, or confuse two keys.

    `observation_keys` are the observation model's parameters. `renamed_keys` maps a learning
    model's key to the key that a fit uses.
    """
    keys = [parameter.key for parameter in model.parameters]
    for key, entry in model.fitted.items():
        parameter = model.find_parameter(key)
        if parameter is None:
            raise create_model_error(
                model, f"fitted has the key {key!r}, but its parameters are {keys}."
            )
        if key == "lambda" and entry != 1:  # Held at 1, it leaves each outcome as recorded.
            raise create_model_error(
                model,
                "fitted has the key 'lambda', but in a fit λ is each trial's recorded outcome. "
                "To fit a scale, multiply trial.lam by a parameter with another key.",
            )
        _validate_fitted_entry(model, parameter, entry)
    fit_keys = [renamed_keys.get(key, key) for key in keys]
    derived_columns = {
        column for key in fit_keys for column in (f"{key}_low", f"{key}_high", f"true_{key}")
    }
    for key in fit_keys:
        if fit_keys.count(key) > 1 or key in (
            *observation_keys,
            *RESERVED_FIT_COLUMNS,
            *derived_columns,
        ):
            raise create_model_error(
                model, f"a fit already has a parameter or column {key!r}. Rename the parameter."
            )
