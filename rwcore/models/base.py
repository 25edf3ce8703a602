"""`Model`, and the types with which a model declares its state, equations and limits."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from functools import cached_property
from math import inf, prod
from numbers import Real
from typing import NamedTuple, TypeAlias

import numpy as np

from rwcore.common.arrays import Array, broadcast_copy, sum_rows
from rwcore.common.parameter import Parameter
from rwcore.models.batch_parameters import BatchSetup
from rwcore.models.trial_block import Trial
from rwcore.models.validation import (
    conform_array,
    create_model_error,
    is_built_in,
    validate_declaration,
)

__all__ = [
    "ASSOCIATIONS_VARIABLE",
    "ERROR_VARIABLE",
    "STRENGTH_VARIABLE",
    "BatchSetup",
    "DesignFeature",
    "EquationStep",
    "FloatOrArray",
    "Model",
    "OutcomeRange",
    "State",
    "StateAxis",
    "Trial",
    "Variable",
    "get_batch_model",
    "sum_present_strengths",
]

State: TypeAlias = dict[str, Array]
"""Arrays by variable key. Each has its variable's axes, then (parameter_sets, sequences)."""
FloatOrArray: TypeAlias = float | Array
"""One number for all parameter sets, or an array of shape (parameter_sets,)."""


class StateAxis(Enum):
    """An axis of a state variable: cues, compounds, or stimuli (the cues, then the outcomes)."""

    CUE = "cue"
    COMPOUND = "compound"
    STIMULUS = "cue, and then outcome"


class Variable(NamedTuple):
    """Declares one array of a model's state, of shape (*axes, parameter_sets, sequences).

    Attributes:
        key: The array's key in the state dict.
        label: If set, the variable is recorded in `Run.inner` and shown in charts and tables. Only
            a variable with one row per cue can have a label.
        axes: The leading axes. Any other than the default need `Model(absent_cues=True)`.
        initializer: Returns the initial value, given the `BatchSetup`. By default, the initial
            value is that of the parameter with the same key, or else 0.
        strength: Whether a reset reinitializes the variable, as it does `v`.
    """

    key: str
    label: str = ""
    axes: tuple[StateAxis, ...] = (StateAxis.CUE,)
    initializer: Callable[[BatchSetup], Array] | None = None
    strength: bool = False

    def compute_shape(
        self, cue_count: int, compound_count: int, outcome_count: int
    ) -> tuple[int, ...]:
        """Return the lengths of `axes`, without the batch axes."""
        lengths = {
            StateAxis.CUE: cue_count,
            StateAxis.COMPOUND: compound_count,
            StateAxis.STIMULUS: cue_count + outcome_count,
        }
        return tuple(lengths[axis] for axis in self.axes)

    def build_initial_value(self, setup: BatchSetup) -> Array:
        """Return the initial array, broadcastable to (*axes, parameter_sets, sequences)."""
        if self.initializer and is_built_in(self.initializer):
            return self.initializer(setup)
        shape = self.compute_shape(
            setup.cue_count, len(setup.compound_cue_indices), setup.outcome_count
        )
        if self.initializer:
            source = f"the initial value of state {self.key!r}"
            initial_value = conform_array(
                setup.model, source, self.initializer(setup), (*shape, *setup.batch_shape)
            )
            return (
                initial_value.astype(float)
                if self.label or self.key == STRENGTH_VARIABLE.key
                else initial_value
            )
        if self.key in setup.parameter_values:
            return broadcast_copy(setup.parameter_values[self.key], (*shape, *setup.batch_shape))
        return np.zeros((*shape, 1, 1))


STRENGTH_VARIABLE = Variable("v")
"""Each cue's strength, which every model has."""
ASSOCIATIONS_VARIABLE = Variable(
    "links", axes=(StateAxis.STIMULUS, StateAxis.STIMULUS), strength=True
)
"""The association from each stimulus to each other, in a model that learns more than `v`."""
ERROR_VARIABLE = Variable("error", axes=(), strength=True)
"""The latest trial's error, in a model whose error is not λ − prediction."""


def sum_present_strengths(state: State, trial: Trial) -> Array:
    """Return ΣV over the cues present, with shape (parameter_sets, sequences)."""
    v = state["v"] * trial.present if trial.includes_absent_cues else state["v"]
    return sum_rows(v)


class DesignFeature(Enum):
    """Design features that a model may not support. The values appear in error messages."""

    CONFIGURAL_CUES = "configural cues"
    STARTING_STRENGTHS = "starting strengths (v)"
    DOUBLED_BETA = "a doubled β (++)"
    PHASE_BETA = "a β for one phase (beta= or betan=)"


class EquationStep(NamedTuple):
    """One line of a trial breakdown: `symbolic_form` = `formula_template` = term `result_key`.

    The template may name any key that `update` returns, a parameter, `lam`, `beta`, `prediction`,
    `error`, `change`, and any state key with `_before` appended.
    """

    symbolic_form: str
    formula_template: str
    result_key: str
    clip_bounds: tuple[float | str, float | str] | None = None
    """The range that the result is clipped to. An end may be a parameter's key."""


class OutcomeRange(NamedTuple):
    """The range of λ for which a model is valid."""

    low: float
    high: float
    explanation: str
    """A message on what fails outside the range, and which values to use."""


def _widen_default_range(parameter: Parameter, fitted_entry: object) -> Parameter:
    """Return `parameter` without a limit of 0 or 1 that its default or `fitted_entry` exceeds."""
    entries = fitted_entry if isinstance(fitted_entry, tuple) else (fitted_entry,)
    values = [float(value) for value in (parameter.default, *entries) if isinstance(value, Real)]
    if any(value < parameter.low == Parameter.low for value in values):
        parameter = replace(parameter, low=-inf)
    if any(value > parameter.high == Parameter.high for value in values):
        parameter = replace(parameter, high=inf)
    return parameter


@dataclass(frozen=True)
class Model:
    """A learning rule and its metadata. Models compare by value, so a copy is the same model.

    The functions process a batch: state arrays have shape (cues, parameter_sets, sequences) by
    default. See docs/model-authors.md for the contract.

    Attributes:
        id: The unique key for `@model` and for results.
        name: The display name.
        parameters: The parameters that a design can set.
        update: `update(state, trial)` returns the changed state variables, and any terms that
            `working` shows.
        predict: `predict(state, trial)` returns shape (parameter_sets, sequences). The default is
            ΣV over the cues present.
        state: The state variables, which must include `Variable("v")`.
        absent_cues: Whether the functions receive every cue's row, not only those present.
        wait: `wait(state, setup, step_count)` returns the variables that change over time steps
            without trials. It receives the whole state.
        waiting: A sentence that describes `wait`.
        keeps: A phrase that names the state that a reset preserves.
        idea: A one-sentence summary.
        source: A short citation.
        references: The full reference for each work in `source`.
        equations: The equations, in LaTeX.
        terms: A sentence that defines the equations' symbols other than parameters.
        working: The lines of a trial breakdown.
        unsupported_features: Design features that raise DesignError with this model.
        compute_summed_rate: Returns the fraction of the error that a trial removes, given its cues'
            α, its β, its λ and the setup. Above 2, learning diverges.
        outcome_range: The valid range of λ.
        fitted: By key, the bounds of each free parameter in a fit, or the value of one that is
            fixed at other than its default. Of two that matter only as a product, one is fixed.
        is_smooth: Whether predictions are smooth in the parameters, so that a fit needs no global
            search.
        tracks_choices: Whether `v` is a choice trace, not a value, and so changes without feedback.

    Raises:
        ModelError: The declaration is inconsistent.
    """

    id: str
    name: str
    parameters: tuple[Parameter, ...] = field(repr=False)
    update: Callable[[State, Trial], State] = field(repr=False)
    predict: Callable[[State, Trial], Array] = field(default=sum_present_strengths, repr=False)
    state: tuple[Variable, ...] = field(default=(STRENGTH_VARIABLE,), repr=False)
    absent_cues: bool = field(default=False, repr=False)
    wait: Callable[[State, BatchSetup, int], State] | None = field(default=None, repr=False)
    waiting: str = ""
    keeps: str = ""
    idea: str = ""
    source: str = ""
    references: tuple[str, ...] = field(default=(), repr=False)
    equations: tuple[str, ...] = field(default=(), repr=False)
    terms: str = ""
    working: tuple[EquationStep, ...] = field(default=(), repr=False)
    unsupported_features: frozenset[DesignFeature] = frozenset()
    compute_summed_rate: (
        Callable[[list[FloatOrArray], FloatOrArray, FloatOrArray, BatchSetup], FloatOrArray] | None
    ) = field(default=None, repr=False)
    outcome_range: OutcomeRange | None = field(default=None, repr=False)
    fitted: Mapping[str, tuple[float, float] | float] = field(default_factory=dict, repr=False)
    is_smooth: bool = field(default=False, repr=False)
    tracks_choices: bool = field(default=False, repr=False)

    def __post_init__(self) -> None:
        """Normalize the collections, widen default parameter ranges, and validate."""
        # Accept lists, and a single string for a tuple of strings, as notebook users pass them.
        for name in ("parameters", "state", "references", "equations", "working"):
            items = getattr(self, name)
            object.__setattr__(self, name, (items,) if isinstance(items, str) else tuple(items))
        if not isinstance(self.fitted, Mapping | None):
            raise create_model_error(self, f"fitted is {self.fitted!r}, expected a dict by key.")
        fitted = {
            key: tuple(entry) if isinstance(entry, list | np.ndarray) else entry
            for key, entry in (self.fitted or {}).items()
        }
        object.__setattr__(self, "fitted", fitted)
        parameters = tuple(
            _widen_default_range(parameter, fitted.get(parameter.key))
            if isinstance(parameter, Parameter)
            else parameter
            for parameter in self.parameters
        )
        object.__setattr__(self, "parameters", parameters)
        validate_declaration(self, STRENGTH_VARIABLE)
        if not callable(self.update):
            raise create_model_error(self, f"update is {self.update!r}, not a function.")

    def __hash__(self) -> int:
        return hash(self.id)

    @cached_property
    def inner_state_labels(self) -> Mapping[str, str]:
        """The labels of the state that is shown beside V, by key."""
        return {
            variable.key: variable.label
            for variable in self.state
            if variable.label and variable.key != STRENGTH_VARIABLE.key
        }

    @cached_property
    def strength_variables(self) -> tuple[Variable, ...]:
        """The state variables that a reset reinitializes."""
        return tuple(
            variable
            for variable in self.state
            if variable.strength or variable.key == STRENGTH_VARIABLE.key
        )

    def compute_state_size(self, cue_count: int, compound_count: int, outcome_count: int) -> int:
        """Return the number of state values for one parameter set and one sequence."""
        return sum(
            prod(variable.compute_shape(cue_count, compound_count, outcome_count))
            for variable in self.state
        )

    @property
    def has_one_beta(self) -> bool:
        """Whether a parameter (`betan`) equals `beta` unless it is set explicitly."""
        return any(parameter.default_from == "beta" for parameter in self.parameters)

    def find_parameter(self, key: str) -> Parameter | None:
        """Return the parameter with `key`, or None."""
        return next((parameter for parameter in self.parameters if parameter.key == key), None)


def get_batch_model(setup: BatchSetup) -> Model:
    """Return `setup.model` with its functions, which the type `ModelDeclaration` omits."""
    assert isinstance(setup.model, Model)
    return setup.model
