"""The models that can be fitted, with their parameters, default bounds and lookup by id.

A behavior model combines zero or more learning models with an observation model.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TypeAlias

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.errors import InputError
from rwcore.common.parameter import Parameter, quote_text
from rwcore.common.suggestions import find_closest_name
from rwcore.data.dataset import ParameterLevels
from rwcore.likelihood.components import (
    COMPONENT_SEPARATOR,
    COMPONENTS,
    KERNEL_COMPONENT,
    KERNEL_WEIGHT,
    LAPSE,
    LAPSE_COMPONENT,
    MAX_WEIGHT,
    UNBOUNDED,
    Component,
)
from rwcore.likelihood.observation_models import (
    FixedBiasPolicy,
    GaussianResponse,
    LogisticResponse,
    ObservationModel,
    SoftmaxPolicy,
    UniformPolicy,
    WinStayLoseShiftPolicy,
)
from rwcore.likelihood.parameter_levels import expand_keys
from rwcore.likelihood.participant_values import ParticipantValue, select_values
from rwcore.likelihood.participant_values import ValueRange as ValueRange
from rwcore.likelihood.validation import validate_for_fit
from rwcore.models import MODELS, choice_models
from rwcore.models.base import Model
from rwcore.models.registry import ModelRegistry
from rwcore.models.validation import create_model_error

Bounds: TypeAlias = tuple[ParticipantValue, ParticipantValue]
FitDefault: TypeAlias = Bounds | ParticipantValue
"""The bounds of a free parameter, or the value of a fixed one."""
DEFAULT_MODEL_ID = "rescorla-wagner"
ATTENTION_SUFFIX = ":attention"
BINARY_OUTCOME_RANGE = ValueRange(0, 1)

INVERSE_TEMPERATURE = Parameter(
    "inverse_temperature", "β", "Inverse temperature",
    "How strictly choices follow the values. At 0 they are random.", 3, 0, UNBOUNDED,
)  # fmt: skip
BIAS = Parameter("bias", "b", "Bias", "The chance of picking the first option.", 0.5)
INITIAL_VALUE = Parameter(
    "start", "V₀", "Starting value", "At the start of each block.", 0, -UNBOUNDED, UNBOUNDED
)
INTERCEPT = Parameter(
    "intercept", "", "Intercept", "The response to a signal of 0.", 0, -UNBOUNDED, UNBOUNDED
)
SLOPE = Parameter(
    "slope", "", "Slope", "How much the response follows the signal.", 1, -UNBOUNDED, UNBOUNDED
)
RESPONSE_NOISE = Parameter(
    "noise", "", "Response noise", "Its standard deviation.", 1, 0, UNBOUNDED
)
FIT_KEY_BY_MODEL_KEY = {"v": "start", "noise": "outcome_noise"}
"""Learning model keys that a fit renames. In a fit, `noise` is the response noise."""
_DATA_DEPENDENT_KEYS = ("lambda", "v")


@dataclass(frozen=True, eq=False)
class BehaviorModel:
    """Learning models, and the observation model that maps their output to behavior.

    Defaults that depend on the data are `ParticipantValue`s, from each participant's own trials.
    """

    id: str
    name: str
    description: str
    learning_models: tuple[Model, ...]
    observation_model: ObservationModel
    observation_parameters: Mapping[Parameter, FitDefault] = field(default_factory=dict)
    """The parameters of the observation model and components, with values as in `Model.fitted`."""
    initial_values: ParticipantValue = 0.0
    outcome_span: ParticipantValue = 1.0
    outcome_scale: ParticipantValue = 1.0
    """Outcomes are divided by this to give the learners' λ."""
    uses_attention: bool = False
    """Whether responses follow attention instead of the prediction."""
    is_falling: bool = False
    """Whether the response's slope is at most 0 by default, instead of at least 0."""
    pooled_variant: "BehaviorModel | None" = None
    """Has the defaults from everybody's trials together. None if the participants agree."""
    binary_variant: "tuple[Array, BehaviorModel] | None" = None
    """If only some participants have binary responses, their mask and their logistic model."""
    components: tuple[Component, ...] = ()
    """In the order of `COMPONENTS`."""

    def _map_variants(
        self, transform: "Callable[[BehaviorModel], BehaviorModel]"
    ) -> "BehaviorModel":
        """Apply `transform` to this model and to each of its variants."""
        pooled, binary = self.pooled_variant, self.binary_variant
        return replace(
            transform(self),
            pooled_variant=transform(pooled) if pooled else None,
            binary_variant=(binary[0], transform(binary[1])) if binary else None,
        )

    def add_component(self, component: Component) -> "BehaviorModel":
        """Return this model with `component`. `composition.add_components` validates first."""
        return self._map_variants(lambda variant: variant._add_component_to_variant(component))

    def _compute_component_bounds(self, component: Component) -> Bounds:
        """Return the default bounds of `component.parameter`, in the units of the data."""
        unit: ParticipantValue = 1.0
        if component.bounds_unit == "inverse_outcome_span":
            unit = 1 / self.outcome_span
        elif component.bounds_unit == "intercept_range":
            intercept_bounds = self.observation_parameters[INTERCEPT]
            assert isinstance(intercept_bounds, tuple)
            unit = intercept_bounds[1] - intercept_bounds[0]
        return component.bounds[0] * unit, component.bounds[1] * unit

    def _add_component_to_variant(self, component: Component) -> "BehaviorModel":
        """Return this model with `component`, and with its variants unchanged."""
        components = tuple(
            other for other in COMPONENTS.values() if other in (*self.components, component)
        )
        defaults = dict(self.observation_parameters)
        if component.parameter:
            defaults[component.parameter] = self._compute_component_bounds(component)
        for other in components:  # Reinsertion makes the order independent of the id's order.
            if other.parameter:
                defaults[other.parameter] = defaults.pop(other.parameter)
        observation_model = self.observation_model
        if component is LAPSE_COMPONENT:
            assert isinstance(observation_model, SoftmaxPolicy)
            observation_model = replace(observation_model, has_lapse=True)
        elif component.signal_name and component.parameter:
            keys = (*observation_model.signal_keys, component.parameter.key)
            signal_keys = tuple(parameter.key for parameter in defaults if parameter.key in keys)
            observation_model = replace(observation_model, signal_keys=signal_keys)
        added_learners = (component.learning_model,) if component.learning_model else ()
        return replace(
            self,
            id=f"{self.id}{COMPONENT_SEPARATOR}{component.id}",
            name=f"{self.name} + {component.name}",
            description=f"{self.description} {component.description}",
            learning_models=self.learning_models + added_learners,
            observation_model=observation_model,
            observation_parameters=defaults,
            components=components,
        )

    @property
    def parameter_levels(self) -> tuple[ParameterLevels, ...]:
        """The dataset's `parameter_levels`, including those of keys that this model lacks."""
        return self.observation_model.parameter_levels

    def split_parameters(self, parameter_levels: tuple[ParameterLevels, ...]) -> "BehaviorModel":
        """Return this model with a separate parameter for each level in `parameter_levels`."""
        return self._map_variants(
            lambda variant: replace(
                variant,
                observation_model=replace(
                    variant.observation_model, parameter_levels=parameter_levels
                ),
            )
        )

    def _copy_defaults_from(self, variant: "BehaviorModel") -> "BehaviorModel":
        """Return this model with the data-dependent fields of `variant`, and without variants."""
        return replace(
            variant,
            id=self.id,
            name=self.name,
            description=self.description,
            learning_models=self.learning_models,
            pooled_variant=None,
            binary_variant=None,
        )

    @cached_property
    def pooled_model(self) -> "BehaviorModel":
        """This model with one set of defaults for everybody, as a hierarchical fit needs."""
        return self._copy_defaults_from(self.pooled_variant) if self.pooled_variant else self

    def split_by_observation_model(
        self, participant_indices: Array
    ) -> list[tuple["BehaviorModel", Array]]:
        """Return each observation model that `participant_indices` need, with its participants."""
        if self.binary_variant is None:
            return [(self, participant_indices)]
        binary_mask, binary_model = self.binary_variant
        is_binary = binary_mask[participant_indices]
        return [
            (self._copy_defaults_from(variant), participant_indices[mask])
            for variant, mask in ((self, ~is_binary), (binary_model, is_binary))
            if mask.any()
        ]

    @cached_property
    def _has_participant_arrays(self) -> bool:
        """Whether any default differs between participants."""
        values = [self.initial_values, self.outcome_span, self.outcome_scale]
        for default in self.observation_parameters.values():
            values += default if isinstance(default, tuple) else [default]
        return self.observation_model.has_participant_arrays or any(map(np.ndim, values))

    def select_participants(self, participant_indices: Array) -> "BehaviorModel":
        """Return this model for the participants at `participant_indices`, which may repeat."""
        assert self.binary_variant is None, "Call split_by_observation_model first."
        if not self._has_participant_arrays:
            return self
        select = partial(select_values, participant_indices=participant_indices)
        return replace(
            self,
            observation_model=self.observation_model.select_participants(participant_indices),
            observation_parameters={
                parameter: (select(default[0]), select(default[1]))
                if isinstance(default, tuple)
                else select(default)
                for parameter, default in self.observation_parameters.items()
            },
            initial_values=select(self.initial_values),
            outcome_span=select(self.outcome_span),
            outcome_scale=select(self.outcome_scale),
        )

    @property
    def initial_value(self) -> float:
        """The one initial value of `pooled_model`."""
        return float(self.pooled_model.initial_values)

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        """All parameters, by the keys that a fit uses for them, with one for each level."""
        parameters = {}
        for base_key, parameter in self.base_parameters.items():
            for key in expand_keys([base_key], self.parameter_levels):
                level_suffix = key.removeprefix(base_key)
                name = f"{parameter.name} {level_suffix}".rstrip()
                parameters[key] = replace(parameter, key=key, name=name)
        return parameters

    @cached_property
    def base_parameters(self) -> dict[str, Parameter]:
        """`parameters`, before any is split by level."""
        model_parameters = [
            parameter
            for learning_model in self.learning_models
            for parameter in learning_model.parameters
        ]
        initial_values = [INITIAL_VALUE for parameter in model_parameters if parameter.key == "v"]
        learning_parameters = [
            replace(parameter, key=FIT_KEY_BY_MODEL_KEY.get(parameter.key, parameter.key))
            for parameter in model_parameters
            if parameter.key not in _DATA_DEPENDENT_KEYS and parameter != choice_models.OUTCOME_SPAN
        ]
        return {
            parameter.key: parameter
            for parameter in (*learning_parameters, *self.observation_parameters, *initial_values)
        }

    @property
    def fit_defaults(self) -> dict[str, FitDefault]:
        """The `participant_defaults` of `pooled_model`, which are all floats."""
        return self.pooled_model.participant_defaults

    @cached_property
    def participant_defaults(self) -> dict[str, FitDefault]:
        """Each parameter's bounds if it is free by default, or else its fixed value."""
        explicit_defaults: dict[str, FitDefault] = {}
        for learning_model in self.learning_models:
            if parameter := learning_model.find_parameter("v"):
                explicit_defaults[INITIAL_VALUE.key] = (
                    parameter.default * self.outcome_scale
                    if parameter.default
                    else self.initial_values
                )
        explicit_defaults |= {
            FIT_KEY_BY_MODEL_KEY.get(key, key): bounds_or_value
            for learning_model in self.learning_models
            for key, bounds_or_value in learning_model.fitted.items()
        }
        explicit_defaults |= {
            parameter.key: bounds_or_value
            for parameter, bounds_or_value in self.observation_parameters.items()
        }
        return {
            level_key: explicit_defaults.get(key, parameter.default)
            for key, parameter in self.base_parameters.items()
            if key in explicit_defaults or not parameter.default_from
            for level_key in expand_keys([key], self.parameter_levels)
        }

    @property
    def is_nonsmooth(self) -> bool:
        """Whether the likelihood may have kinks or jumps, as when a model clips or branches."""
        return self.uses_attention or not all(model.is_smooth for model in self.learning_models)

    @property
    def free_bounds(self) -> dict[str, Bounds]:
        """The bounds of the parameters that are free by default."""
        return {
            key: bounds_or_value
            for key, bounds_or_value in self.participant_defaults.items()
            if isinstance(bounds_or_value, tuple)
        }

    @property
    def fixed_values(self) -> dict[str, ParticipantValue]:
        """The values of the parameters that are fixed by default."""
        return {
            key: bounds_or_value
            for key, bounds_or_value in self.participant_defaults.items()
            if not isinstance(bounds_or_value, tuple)
        }


def _index_by_id(*behavior_models: BehaviorModel) -> dict[str, BehaviorModel]:
    return {behavior_model.id: behavior_model for behavior_model in behavior_models}


def build_choice_models(
    outcome_range: ValueRange = BINARY_OUTCOME_RANGE,
) -> dict[str, BehaviorModel]:
    """Return the built-in models of a choice task by id, without the baseline.

    Defaults scale with `outcome_range`, so that recoding the outcomes changes no fit.
    """

    outcome_defaults = outcome_range.midpoint, outcome_range.span

    def build_model(
        model: Model,
        observation_model: ObservationModel,
        observation_parameters: Mapping[Parameter, FitDefault],
    ) -> BehaviorModel:
        return BehaviorModel(
            model.id,
            model.name,
            model.idea,
            (model,),
            observation_model,
            observation_parameters,
            *outcome_defaults,
        )

    value_policy = SoftmaxPolicy(signal_keys=(INVERSE_TEMPERATURE.key,))
    kernel_policy = SoftmaxPolicy(signal_keys=(KERNEL_WEIGHT.key,))
    value_bounds = {INVERSE_TEMPERATURE: (0.0, MAX_WEIGHT / outcome_range.span)}
    kernel_bounds = {KERNEL_WEIGHT: KERNEL_COMPONENT.bounds}
    value_models = (
        choice_models.ONE_RATE_MODEL,
        choice_models.TWO_RATES_MODEL,
        choice_models.FORGETTING_MODEL,
        choice_models.ASSOCIABILITY_MODEL,
    )
    return _index_by_id(
        *(
            build_model(model, value_policy, value_bounds)
            for model in (*value_models, MODELS["kalman"])
        ),
        build_model(choice_models.CHOICE_KERNEL_MODEL, kernel_policy, kernel_bounds),
        replace(
            build_model(choice_models.ONE_RATE_MODEL, value_policy, value_bounds).add_component(
                KERNEL_COMPONENT
            ),
            id="rescorla-wagner-kernel",
            name="Rescorla-Wagner with a kernel",
            description="Choices follow both learned values and habit.",
        ),
        build_model(
            choice_models.WIN_STAY_LOSE_SHIFT_MODEL,
            WinStayLoseShiftPolicy(),
            {LAPSE: choice_models.UNIT_INTERVAL},
        ),
        BehaviorModel(
            "bias",
            "Bias",
            "A fixed liking for one option.",
            (),
            FixedBiasPolicy(),
            {BIAS: choice_models.UNIT_INTERVAL},
        ),
    )


CHANCE_BASELINE = BehaviorModel(
    "chance", "Chance", "Every option is as likely as any other.", (), UniformPolicy()
)


def _build_slope_bounds(max_magnitude: ParticipantValue, is_falling: bool) -> Bounds:
    """Return the bounds of a slope that is at most 0 if `is_falling`, and else at least 0."""
    return (-max_magnitude, 0.0) if is_falling else (0.0, max_magnitude)


def _build_response_model(
    model: Model,
    outcome_range: ValueRange,
    response_range: ValueRange,
    *,
    is_binary: bool,
    is_falling: bool,
    uses_attention: bool,
) -> BehaviorModel:
    """Combine `model` with a logistic observation model if `is_binary`, or else a Gaussian one."""
    # A model that declares an `outcome_range` was designed for a λ near 1.
    outcome_scale = outcome_range.max_magnitude if model.outcome_range else 1.0
    max_signal = 1.0 if uses_attention else outcome_range.max_magnitude
    observation_model: ObservationModel
    observation_parameters: dict[Parameter, FitDefault]
    if is_binary:
        observation_model = LogisticResponse(
            no_value=response_range.low, yes_value=response_range.high
        )
        observation_parameters = {
            INTERCEPT: (-MAX_WEIGHT / 2, MAX_WEIGHT / 2),
            SLOPE: _build_slope_bounds(MAX_WEIGHT / max_signal, is_falling),
        }
    else:  # These bounds apply only with a prior. Otherwise all three have a closed form.
        observation_model = GaussianResponse(1e-6 * response_range.span, is_falling)
        intercept_margin = 10 * response_range.span
        observation_parameters = {
            INTERCEPT: (
                response_range.low - intercept_margin,
                response_range.high + intercept_margin,
            ),
            SLOPE: _build_slope_bounds(10 * intercept_margin / max_signal, is_falling),
            RESPONSE_NOISE: (1e-6 * response_range.span, response_range.span),
        }
    return BehaviorModel(
        id=model.id + ATTENTION_SUFFIX if uses_attention else model.id,
        name=f"{model.name}, by attention" if uses_attention else model.name,
        description=f"{model.idea} Responses follow its attention."
        if uses_attention
        else model.idea,
        learning_models=(model,),
        observation_model=observation_model,
        observation_parameters=observation_parameters,
        outcome_span=outcome_range.span,
        outcome_scale=outcome_scale,
        uses_attention=uses_attention,
        is_falling=is_falling,
    )


def build_response_models(
    outcome_range: ValueRange,
    response_range: ValueRange,
    *custom_models: Model,
    is_binary: bool = False,
    is_falling: bool = False,
    registry: ModelRegistry = MODELS,
) -> dict[str, BehaviorModel]:
    """Return the built-in models of a response task and `custom_models` by id.

    The baseline is not included. A model with inner state also has a variant whose responses follow
    attention, with `ATTENTION_SUFFIX` on its id. `is_binary` selects logistic responses.
    """
    basic_models = (
        choice_models.ONE_RATE_MODEL,
        choice_models.TWO_RATES_MODEL,
        choice_models.ASSOCIABILITY_MODEL,
    )
    models = [
        *basic_models,
        *(model for model in registry.values() if model.id != DEFAULT_MODEL_ID),
        *custom_models,
    ]
    build_model = partial(
        _build_response_model,
        outcome_range=outcome_range,
        response_range=response_range,
        is_binary=is_binary,
        is_falling=is_falling,
    )
    return _index_by_id(
        *(build_model(model, uses_attention=False) for model in models),
        *(build_model(model, uses_attention=True) for model in models if model.inner_state_labels),
    )


def validate_custom_behavior_model(behavior_model: BehaviorModel, model: Model) -> None:
    """Raise ModelError unless `behavior_model`, which has the id of `model`, can fit `model`."""
    if behavior_model.learning_models != (model,) or behavior_model.uses_attention:
        raise create_model_error(
            model, f"a fit reserves this id for {behavior_model.name}. Choose another id."
        )
    validate_for_fit(
        model,
        [parameter.key for parameter in behavior_model.observation_parameters],
        FIT_KEY_BY_MODEL_KEY,
    )


def find_behavior_model(behavior_models: Mapping[str, BehaviorModel], name: str) -> BehaviorModel:
    """Return the model with the id `name`, or raise InputError with a suggestion."""
    key = name if name in behavior_models else name.strip().lower()
    if key in behavior_models:
        return behavior_models[key]
    closest_id = find_closest_name(key, behavior_models, cutoff=0.8)
    model_ids = ", ".join(behavior_models)
    hint = f"Did you mean {closest_id}?" if closest_id else f"The models are {model_ids}."
    raise InputError(f"There is no model called {quote_text(name)} for these trials. {hint}")
