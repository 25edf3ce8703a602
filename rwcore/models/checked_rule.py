"""Call a user's `predict`, `update` and `wait` with checks, so that misuse raises an error.

The trial loop shares arrays between trials, pads short compounds and runs many learners as one
batch. The built-in functions allow for that and are called directly. A user's function is given
protected inputs without padding, and its result is validated.
"""

import re
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from rwcore.common.arrays import Array, make_read_only
from rwcore.common.suggestions import find_closest_name
from rwcore.models.base import STRENGTH_VARIABLE, Model, State, get_batch_model
from rwcore.models.batch_parameters import BatchSetup
from rwcore.models.trial_block import Trial, TrialBlock
from rwcore.models.validation import ModelError, conform_array, create_model_error, is_built_in

_PREDICTION = "prediction"
_BATCH_CHECK_PERIOD = 13
"""The first this many batched calls are repeated for one learner alone, then one in this many."""
_BATCH_CHECK_STRIDE = 7_919
"""A prime, so that successive checks take learners from all over the batch."""
_TOLERANCE = 1e-8
_MAX_COMPARED_MAGNITUDE = 1e6
"""Above this a learner has diverged, and rounding errors may exceed the tolerance."""


class _CheckedTrial(Trial):
    """A trial whose parameters always line up with the rows of the state."""

    __slots__ = ()

    def value(self, key: str) -> Array:
        if key not in self.trial_block.parameter_values:
            keys = [parameter.key for parameter in self.setup.model.parameters]
            raise create_model_error(
                self.setup.model, f"{key!r} is not among its parameters, {keys}."
            )
        values = super().per_cue(key)
        # A phase's beta= and a trial's ++ apply however the model reads β.
        return np.where(self.is_reinforced, self.beta, values) if key == "beta" else values

    def per_cue(self, key: str) -> Array:
        values = self.value(key)
        row_count = self.setup.cue_count if self.includes_absent_cues else len(self.cue_indices)
        if values.ndim == 3:
            return values
        return np.broadcast_to(values, (row_count, *(values.shape or (1, 1))))


def _invoke(model: Model, name: str, *arguments: object) -> Any:
    """Call the function `name` of `model`, and explain any exception that it raises."""
    try:
        return getattr(model, name)(*arguments)
    except ModelError:
        raise
    except Exception as error:
        if isinstance(error, ValueError) and "read-only" in str(error):
            problem = f"{name} changes a read-only input in place. Write x = x + y, not x += y."
            raise create_model_error(model, problem) from error
        error.add_note(
            f"Raised by {name} of model {model.id!r}. Its inputs are NumPy arrays whose last two "
            "axes are a batch of learners: reduce over axis=0, and branch with numpy.where. "
            "trial.prediction and trial.error exist only in update."
        )
        raise


def _call_predict(model: Model, state: State, trial: Trial) -> State:
    """Return the validated prediction, (parameter_sets, sequences), under `_PREDICTION`."""
    protected = {key: make_read_only(values) for key, values in state.items()}
    argument = dict(protected)
    result = _invoke(model, "predict", argument, trial)
    for key, values in argument.items():
        if values is not protected.get(key):
            raise create_model_error(model, f"predict assigns state[{key!r}]. Only update may.")
    batch_shape = state[STRENGTH_VARIABLE.key].shape[1:]
    return {_PREDICTION: conform_array(model, "the result of predict", result, batch_shape)}


def _find_term_names(model: Model) -> set[str]:
    """Return the names that the lines of `model.working` use."""
    operands = (
        name for step in model.working for name in re.findall(r"{(\w+)}", step.formula_template)
    )
    return {*operands, *(step.result_key for step in model.working)}


class _TrackedState(dict[str, Array]):
    """A state that records the keys that a function looks up with `get` or `in`."""

    def __init__(self, state: State) -> None:
        super().__init__((key, values.copy()) for key, values in state.items())
        self.queried_keys: set[object] = set()

    def __contains__(self, key: object) -> bool:
        self.queried_keys.add(key)
        return super().__contains__(key)

    def get(self, key: str, default: Any = None) -> Any:
        self.queried_keys.add(key)
        return super().get(key, default)


def _is_undeclared_state(
    key: str, state: State, argument: _TrackedState, result: Mapping[str, object]
) -> bool:
    """Return whether the undeclared `key` of `result` may be state, and not an intermediate term.

    It may if the function reads or assigns it in `argument`, omits a variable of `state`, or
    returns a variable with a similar key unchanged.
    """
    if key in argument.queried_keys or key in argument or state.keys() - result.keys():
        return True
    return any(
        result[name] is argument[name]
        and _is_similar_key(str(key), name)
        and np.array_equal(argument[name], state[name])
        for name in state
    )


@cache
def _is_similar_key(key: str, state_key: str) -> bool:
    """Return whether `key` may be a misspelling of `state_key`, as `V` or `new_v` is of `v`."""
    words = [key.lower(), *key.lower().split("_")]
    return find_closest_name(state_key.lower(), words) is not None


def _call_transition(model: Model, name: str, state: State, *arguments: object) -> State:
    """Call `update` or `wait` on a copy of `state`. Return the whole new state, and any terms."""
    argument = _TrackedState(state)
    result = _invoke(model, name, argument, *arguments)
    if not isinstance(result, Mapping):
        raise create_model_error(
            model,
            f"{name} returned {type(result).__name__}, expected a dict of the state that "
            "changed, as in {'v': new_v}.",
        )
    for key in argument.keys() - result.keys():
        if key not in state or not np.array_equal(argument[key], state[key], equal_nan=True):
            raise create_model_error(
                model, f"{name} changes state[{key!r}] but does not return it."
            )
    new_state = dict(state)
    for key, value in result.items():
        if key in state:
            array = conform_array(model, f"{key!r} returned by {name}", value, state[key].shape)
            is_recorded = key == STRENGTH_VARIABLE.key or key in model.inner_state_labels
            new_state[key] = array.astype(float, copy=False) if is_recorded else array
        elif name == "update" and key in _find_term_names(model):
            new_state[key] = np.asarray(value)
        elif _is_undeclared_state(key, state, argument, result):
            raise create_model_error(
                model,
                f"{name} returned the key {key!r}, but the state has only {list(state)}. "
                f"Correct the key, or add Variable({key!r}) to state. An intermediate term is "
                "allowed if every state variable is returned too.",
            )
    return new_state


def _call_update(model: Model, state: State, trial: Trial) -> State:
    return _call_transition(model, "update", state, trial)


def _select_learner(array: Array, batch_index: tuple[int, int]) -> Array:
    """Return the part of `array` for the learner at `batch_index`, with batch axes of length 1."""
    if array.ndim < 2:
        return array
    row, column = (
        min(index, length - 1) for index, length in zip(batch_index, array.shape[-2:], strict=True)
    )
    return array[..., row : row + 1, column : column + 1]


def _select_setup(setup: BatchSetup, batch_index: tuple[int, int]) -> BatchSetup:
    """Return the setup of the learner at `batch_index` alone."""
    return BatchSetup(
        setup.model,
        setup.cue_count,
        {
            key: _select_learner(values, batch_index)
            for key, values in setup.parameter_values.items()
        },
        compound_cue_indices=setup.compound_cue_indices,
        outcome_count=setup.outcome_count,
        outcome_index=setup.outcome_index,
    )


def _select_trial(trial: Trial, batch_index: tuple[int, int]) -> Trial:
    """Return `trial` as the learner at `batch_index` would receive it in a batch of one."""
    block, select = trial.trial_block, partial(_select_learner, batch_index=batch_index)
    single_block = TrialBlock(
        _select_setup(block.setup, batch_index),
        select(block.cue_indices),
        select(block.lam),
        select(block.beta),
        compute_outcome_mask=lambda: select(block.outcome_mask),
        frozen_mask=None if block.frozen_mask is None else select(block.frozen_mask),
        parameter_overrides=block.parameter_overrides,
        compute_outcome_lambdas=lambda: select(block.outcome_lambdas),
    )
    single_trial = Trial(single_block, trial.trial_index)
    if hasattr(trial, _PREDICTION):
        single_trial.prediction = select(trial.prediction)
    return single_trial


class CheckedRule:
    """The functions of one learner's model, with a check around each that is not built in."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._call_counts: Counter[str] = Counter()
        self._block: TrialBlock | None = None
        self._protected_blocks: dict[int, TrialBlock] = {}
        """Read-only views of `_block`, by the number of cue rows."""
        self.predict = model.predict if is_built_in(model.predict) else self._predict
        self.update = model.update if is_built_in(model.update) else self._update

    def wait(self, state: State, setup: BatchSetup, step_count: int) -> State:
        """Return the state after `step_count` time steps. The model must have a `wait`."""
        assert self._model.wait
        if is_built_in(self._model.wait):
            return self._model.wait(state, setup, step_count)
        result = _call_transition(self._model, "wait", state, setup, step_count)
        self._check_independence(
            "wait",
            state,
            result,
            lambda single_state, batch_index: _call_transition(
                self._model, "wait", single_state, _select_setup(setup, batch_index), step_count
            ),
        )
        return result

    def _predict(self, state: State, trial: Trial) -> Array:
        """Call a custom `predict` with checks."""
        return self._evaluate("predict", _call_predict, state, trial)[_PREDICTION].astype(float)

    def _update(self, state: State, trial: Trial) -> State:
        """Call a custom `update` with checks."""
        return self._evaluate("update", _call_update, state, trial)

    def _evaluate(
        self, name: str, call: Callable[[Model, State, Trial], State], state: State, trial: Trial
    ) -> State:
        """Return the result of `call` for the whole batch."""
        if trial.trial_block is not self._block:
            self._block, self._protected_blocks = trial.trial_block, {}
        result = _call_unpadded(call, state, trial, self._protected_blocks)
        self._check_independence(
            name,
            state,
            result,
            lambda single_state, batch_index: _call_unpadded(
                call, single_state, _select_trial(trial, batch_index), {}
            ),
        )
        return result

    def _check_independence(
        self,
        name: str,
        state: State,
        result: State,
        call_single: Callable[[State, tuple[int, int]], State],
    ) -> None:
        """Raise ModelError if `result` differs for a learner run alone, on a sample of calls."""
        _, parameter_set_count, sequence_count = state[STRENGTH_VARIABLE.key].shape
        if parameter_set_count * sequence_count == 1:
            return
        self._call_counts[name] += 1
        call_count = self._call_counts[name]
        if call_count > _BATCH_CHECK_PERIOD and call_count % _BATCH_CHECK_PERIOD:
            return
        flat_index = call_count * _BATCH_CHECK_STRIDE % (parameter_set_count * sequence_count)
        batch_index = divmod(flat_index, sequence_count)
        single_state = {key: _select_learner(values, batch_index) for key, values in state.items()}
        magnitude = np.abs(single_state[STRENGTH_VARIABLE.key]).max(initial=1)
        if not magnitude < _MAX_COMPARED_MAGNITUDE:
            return
        for key, expected in call_single(single_state, batch_index).items():
            if key in state or name == "predict":
                actual = _select_learner(result[key], batch_index)
                if not (actual == expected).all() and not np.allclose(
                    actual, expected, _TOLERANCE, _TOLERANCE * magnitude, equal_nan=True
                ):
                    raise create_model_error(
                        self._model,
                        f"{name} gives a learner another {key!r} in a batch than alone. Reduce "
                        "over the leading axes only, as in v.sum(axis=0) and not v.sum(), and "
                        "use no random numbers and no values kept outside the state.",
                    )


def _protect_trial(trial: Trial, row_count: int, blocks: dict[int, TrialBlock]) -> Trial:
    """Return a read-only `trial` with only its first `row_count` cues. `blocks` is a cache."""
    if row_count not in blocks:
        block = trial.trial_block
        blocks[row_count] = replace(
            block,
            cue_indices=make_read_only(block.cue_indices[:, :row_count]),
            lam=make_read_only(block.lam),
            beta=make_read_only(block.beta),
            parameter_overrides={
                key: make_read_only(value) for key, value in block.parameter_overrides.items()
            },
        )
    protected = _CheckedTrial(blocks[row_count], trial.trial_index)
    if hasattr(trial, _PREDICTION):
        protected.prediction = make_read_only(np.asarray(trial.prediction))
    return protected


def _call_unpadded(
    call: Callable[[Model, State, Trial], State],
    state: State,
    trial: Trial,
    blocks: dict[int, TrialBlock],
) -> State:
    """Apply `call` once for each compound size in the batch, so that no row is padding."""
    model, padded_row_count = get_batch_model(trial.setup), len(trial.cue_indices)
    if model.absent_cues or trial.cue_indices[-1].max() < trial.setup.cue_count:
        return call(model, state, _protect_trial(trial, padded_row_count, blocks))
    # A recorded trial may have no cue. It keeps one row of zeros, which the loop discards.
    cue_counts = np.maximum((trial.cue_indices < trial.setup.cue_count).sum(axis=0), 1)
    merged: State = {}
    for row_count in sorted(set(cue_counts.ravel().tolist())):
        rows = {key: values[:row_count] for key, values in state.items()}
        for key, values in call(model, rows, _protect_trial(trial, row_count, blocks)).items():
            if values.shape == rows[STRENGTH_VARIABLE.key].shape:
                padding = np.zeros((padded_row_count - row_count, *values.shape[1:]))
                values = np.concatenate([values, padding])
            is_merged = key in merged and merged[key].shape == values.shape
            merged[key] = (
                np.where(cue_counts == row_count, values, merged[key]) if is_merged else values
            )
    return merged
