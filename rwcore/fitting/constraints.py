"""Parameter constraints of a fit: fixed values, bounds and priors."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

import numpy as np

from rwcore.common.errors import InputError
from rwcore.common.parameter import Parameter, format_number, quote_text
from rwcore.common.suggestions import find_closest_name
from rwcore.fitting.distributions import Distribution, parse_distribution
from rwcore.likelihood.behavior_models import BehaviorModel, Bounds
from rwcore.likelihood.parameter_levels import expand_keys, get_base_key
from rwcore.likelihood.participant_values import ParticipantValue, collapse_values

T = TypeVar("T")
MAX_FREE_PARAMETERS = 10


class ParameterConstraints(NamedTuple):
    """The resolved constraints on the parameters of one behavior model."""

    fixed_values: dict[str, ParticipantValue]
    bounds: dict[str, Bounds]
    """The bounds of the parameters that are optimized numerically."""
    priors: dict[str, Distribution]
    closed_form_keys: tuple[str, ...]
    """The free parameters whose estimates have a closed form."""

    @property
    def free_keys(self) -> tuple[str, ...]:
        """The keys of all estimated parameters, numerical ones first."""
        return (*self.bounds, *self.closed_form_keys)


def _list_items(value: object) -> list[object]:
    """Return the items of the sequence or array `value`, or a list of the scalar `value`."""
    return list(np.array(value, object).flat)


def format_option_value(value: object) -> str:
    """Format a library argument as option text, such as `(0, 1)` as `0:1`."""
    return ":".join(map(str, _list_items(value)))


def _convert_fixed_value(parameter: Parameter, value: object, label: str) -> float:
    """Validate `value`, a number or its text, or raise an `InputError` that names `label`."""
    items = _list_items(value)
    return parameter.convert_argument(
        items[0] if len(items) == 1 else format_option_value(value), label
    )


def parse_bounds(parameter: Parameter, value: object) -> tuple[float, float]:
    """Return a pair or the text `LOW:HIGH` as bounds of `parameter`, or raise `InputError`."""
    items = _list_items(value)
    if len(items) != 2:
        text = format_option_value(value)
        low_text, colon, high_text = text.partition(":")
        if not colon:
            raise InputError(
                f"Write the bounds of {parameter.key} as LOW:HIGH, not {quote_text(text)}."
            )
        items = [low_text, high_text]
    low, high = (parameter.convert_argument(item, f"A bound of {parameter.key}") for item in items)
    if low >= high:
        raise InputError(f"The lower bound of {parameter.key} must be below the upper.")
    return low, high


def format_option_values(option_values: Mapping[str, object] | None) -> dict[str, str]:
    """Apply `format_option_value` to each of `option_values`."""
    return {key: format_option_value(value) for key, value in (option_values or {}).items()}


def select_options_for_model(
    option_values: Mapping[str, T], behavior_model: BehaviorModel
) -> dict[str, T]:
    """Return the options that apply to `behavior_model`, by parameter key.

    A model-scoped key, such as `two-rates.start`, overrides an unscoped one. A key without a level
    applies to each of its levels that has no option of its own.
    """
    prefix = f"{behavior_model.id}."
    scoped_values = {
        key.removeprefix(prefix): value
        for key, value in option_values.items()
        if key.startswith(prefix)
    }
    selected = {
        key: value
        for key, value in {**option_values, **scoped_values}.items()
        if key in behavior_model.parameters or key in behavior_model.base_parameters
    }
    return {
        level_key: selected.get(level_key, value)
        for key, value in selected.items()
        for level_key in expand_keys([key], behavior_model.parameter_levels)
    }


def _list_option_keys(behavior_model: BehaviorModel) -> list[str]:
    """Return the parameter keys that an option may name, with and without levels."""
    return [*behavior_model.base_parameters, *behavior_model.parameters]


def validate_parameter_keys(keys: Iterable[str], behavior_models: Sequence[BehaviorModel]) -> None:
    """Raise `InputError` if one of `keys` is a parameter of none of `behavior_models`."""
    unscoped_keys = list(
        dict.fromkeys(
            key for behavior_model in behavior_models for key in _list_option_keys(behavior_model)
        )
    )
    scoped_keys = {
        f"{behavior_model.id}.{key}"
        for behavior_model in behavior_models
        for key in _list_option_keys(behavior_model)
    }
    for key in keys:
        if key not in unscoped_keys and key not in scoped_keys:
            closest_key = find_closest_name(key, unscoped_keys)
            hint = (
                f"Did you mean {closest_key}?"
                if closest_key
                else f"They have {', '.join(unscoped_keys)}."
            )
            raise InputError(f"None of these models has a parameter {quote_text(key)}. {hint}")


@dataclass(frozen=True)
class FitOptions:
    """The user's fit options, not yet validated, by parameter key.

    A fixed value is a number or its text. Bounds are a pair or the text `LOW:HIGH`.
    Bounds or a prior make a parameter free even if it is fixed by default.
    """

    fixed: Mapping[str, object] = field(default_factory=dict)
    bounds: Mapping[str, object] = field(default_factory=dict)
    priors: Mapping[str, str] = field(default_factory=dict)
    hierarchical: bool = False

    def validate_for_models(self, behavior_models: Sequence[BehaviorModel]) -> None:
        """Raise `InputError` for an unknown parameter key or for conflicting options."""
        validate_parameter_keys([*self.fixed, *self.bounds, *self.priors], behavior_models)
        self._validate_parameter_levels(behavior_models)
        if conflicting_keys := self.fixed.keys() & {*self.bounds, *self.priors}:
            raise InputError(
                f"{min(conflicting_keys)} cannot both be fixed and have bounds or a prior."
            )
        if self.hierarchical and self.priors:
            raise InputError(
                "A hierarchical fit learns its priors from the group. "
                f"State none for {min(self.priors)}, or fit each person alone."
            )

    def _validate_parameter_levels(self, behavior_models: Sequence[BehaviorModel]) -> None:
        """Raise `InputError` if a parameter with levels is unknown, or would not be estimated."""
        for levels in behavior_models[0].parameter_levels:
            validate_parameter_keys([levels.key], behavior_models)
            if all(
                key not in model.free_bounds and not self._rank_constraints(key, model)
                for model in behavior_models
                for key in levels.level_keys
            ):
                raise InputError(
                    f"by names {levels.key}, which is not a free parameter. Give it bounds."
                )

    def _rank_constraints(self, key: str, behavior_model: BehaviorModel) -> dict[str, int]:
        """Return the specificity of each type of option that is set for the parameter `key`."""
        spellings = [
            f"{prefix}{spelling}"
            for spelling in dict.fromkeys([get_base_key(key), key])
            for prefix in ("", f"{behavior_model.id}.")
        ]
        return {
            name: rank
            for rank, spelling in enumerate(spellings)
            for name in ("bounds", "priors", "fixed")
            if spelling in getattr(self, name)
        }

    def resolve_constraints(self, behavior_model: BehaviorModel) -> ParameterConstraints:
        """Parse the options and merge them with the defaults of `behavior_model`."""
        parameters = behavior_model.parameters
        fixed = select_options_for_model(self.fixed, behavior_model)
        bounds = select_options_for_model(self.bounds, behavior_model)
        priors = select_options_for_model(self.priors, behavior_model)
        for key in fixed.keys() & {*bounds, *priors}:  # The more specific option wins.
            ranks = self._rank_constraints(key, behavior_model)
            for option_values in (
                (bounds, priors) if ranks["fixed"] == max(ranks.values()) else (fixed,)
            ):
                option_values.pop(key, None)
        fixed_values = {
            key: _convert_fixed_value(parameters[key], value, key) for key, value in fixed.items()
        }
        explicit_bounds: dict[str, Bounds] = {
            key: parse_bounds(parameters[key], value) for key, value in bounds.items()
        }
        parsed_priors = {key: parse_distribution(text) for key, text in priors.items()}
        for key, prior in parsed_priors.items():
            explicit_bounds[key] = _resolve_prior_bounds(
                prior,
                parameters[key],
                explicit_bounds.get(key),
                behavior_model.free_bounds.get(key),
            )
        free_bounds = {
            key: limits
            for key, limits in behavior_model.free_bounds.items()
            if key not in fixed_values
        } | explicit_bounds
        if integer_keys := [key for key in free_bounds if parameters[key].whole]:
            raise InputError(
                f"{integer_keys[0]} is a whole number, and a fit searches real numbers. "
                "Fix it with params, and compare a fit for each value."
            )
        closed_form_keys = tuple(
            key
            for key in behavior_model.observation_model.closed_form_keys
            if key in free_bounds and key not in explicit_bounds
        )
        search_bounds = {
            key: free_bounds[key]
            for key in parameters
            if key in free_bounds and key not in closed_form_keys
        }
        if len(search_bounds) > MAX_FREE_PARAMETERS:
            raise InputError(
                f"{behavior_model.name} has {len(search_bounds)} free parameters. "
                f"The limit is {MAX_FREE_PARAMETERS}."
            )
        default_values = {
            key: value
            for key, value in behavior_model.fixed_values.items()
            if key not in free_bounds
        }
        return ParameterConstraints(
            {**default_values, **fixed_values}, search_bounds, parsed_priors, closed_form_keys
        )


def _resolve_prior_bounds(
    prior: Distribution, parameter: Parameter, bounds: Bounds | None, default_bounds: Bounds | None
) -> Bounds:
    """Return the search bounds of `parameter`, intersected with the support of `prior`.

    If `bounds` is None, a prior with finite support supplies them.
    """
    key, (support_low, support_high) = parameter.key, prior.support
    if not prior.has_finite_density:
        raise InputError(
            f"The prior of {key}, {prior}, is infinite at an end. Use shapes of 1 or more."
        )
    if support_high - support_low == float("inf"):
        bounds = bounds or default_bounds or parameter.slider_range or prior.effective_support
    low, high = bounds or (support_low, support_high)
    low, high = np.maximum(low, parameter.low), np.minimum(high, parameter.high)
    search_low, search_high = np.maximum(low, support_low), np.minimum(high, support_high)
    if np.any(search_low >= search_high):
        first_empty = np.argmax(search_low >= search_high)
        range_text = " and ".join(
            format_number(float(bound.flat[first_empty]))
            for bound in np.broadcast_arrays(low, high)
        )
        raise InputError(f"The prior of {key}, {prior}, has no values between {range_text}.")
    return collapse_values(search_low), collapse_values(search_high)
