"""The likelihood evaluator: run learners over recorded trials, and score the recorded behavior."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.data.dataset import Dataset
from rwcore.engine.learner import BatchLearner, BlockOutput
from rwcore.likelihood.batching import PackedTrials, TrialWindow
from rwcore.likelihood.behavior_models import FIT_KEY_BY_MODEL_KEY, INITIAL_VALUE, BehaviorModel
from rwcore.likelihood.components import (
    FICTIVE_COMPONENT,
    FORGONE_COMPONENT,
    PAVLOVIAN_COMPONENT,
    RATE_FORGONE,
)
from rwcore.likelihood.forgone_learning import ForgoneFeedback, run_trials_with_forgone
from rwcore.likelihood.observation_models import ObservationBatch, ParameterArrays
from rwcore.likelihood.parameter_levels import select_level_values
from rwcore.models.base import Model
from rwcore.models.batch_parameters import BatchSetup
from rwcore.models.choice_models import OUTCOME_SPAN
from rwcore.models.trial_block import build_trial_block

EvaluatorT = TypeVar("EvaluatorT", bound="LikelihoodEvaluator")


class LearnerBatch(NamedTuple, Generic[EvaluatorT]):
    """A batch of blocks, with its parameter values, its learners and its trials."""

    block_indices: Array
    """Indices into the `block_indices` argument of `iter_batches`."""
    evaluator: EvaluatorT
    """The evaluator to run the batch with. Its model has the defaults of each block."""
    parameter_values: ParameterArrays
    learners: list[BatchLearner]
    windows: Iterator[TrialWindow]


class ExpectedBehavior(NamedTuple):
    """What a model expects on each trial of a window."""

    value: Array
    """The probability of the choice made, or the mean response."""
    choice_probabilities: Array | None = None
    """A row per option, in the dataset's order. None if the task has no options."""


class ContextLearner(BatchLearner):
    """A second copy of the value learner, whose only cue on a trial is the context."""


class TrialFeedback(NamedTuple):
    """What a learner is updated on, for consecutive trials."""

    cues: Array
    """Cue indices, of shape (trials, cues per trial, 1, blocks)."""
    outcome: Array
    """As recorded, of shape (trials, 1, blocks). NaN means no feedback."""
    forgone: ForgoneFeedback | None = None
    """Ignored by a learner that tracks choices, as it is no choice."""

    def select_trials(self, trials: slice) -> "TrialFeedback":
        """Return the feedback of `trials`."""
        forgone = self.forgone and ForgoneFeedback(*(array[trials] for array in self.forgone))
        return TrialFeedback(self.cues[trials], self.outcome[trials], forgone)


def _list_learning_keys(model: Model) -> list[str]:
    """Return the keys of the fit's parameters that may affect how `model` learns."""
    keys = [
        FIT_KEY_BY_MODEL_KEY.get(parameter.key, parameter.key) for parameter in model.parameters
    ]
    return keys if model.tracks_choices else [*keys, RATE_FORGONE.key]


def _concatenate_outputs(outputs: list[BlockOutput]) -> BlockOutput:
    """Join the predictions and watched state of consecutive runs of trials."""
    watched_state = {
        key: np.concatenate([output.watched_state[key] for output in outputs])
        for key in outputs[0].watched_state
    }
    prediction = np.concatenate([output.prediction for output in outputs])
    return BlockOutput(prediction, {}, [], watched_state)


def _count_parameter_sets(values: ParameterArrays) -> int:
    """Return the length of axis 0 of the arrays in `values`, or 1 if all are scalars."""
    return max([len(value) for value in values.values() if value.ndim], default=1)


def to_parameter_set(values: Mapping[str, float | Array]) -> ParameterArrays:
    """Convert scalars and per-participant arrays to a batch of one parameter set."""
    arrays = {key: np.asarray(value, float) for key, value in values.items()}
    return {key: value[None] if value.ndim else value for key, value in arrays.items()}


def select_participant_values(
    values: ParameterArrays, participant_indices: Array
) -> ParameterArrays:
    """Index the last axis of each array in `values`. Scalars are unchanged."""
    return {
        key: value[..., participant_indices] if value.ndim else value
        for key, value in values.items()
    }


@dataclass(frozen=True, eq=False)
class LikelihoodEvaluator(ABC):
    """Computes one model's likelihood on one dataset. Each task type has a subclass.

    Parameter values are scalars, or arrays of shape (parameter sets, requested participants).
    """

    needs_stimulus_values: ClassVar[bool]
    """Whether `build_observations` reads the strength of every stimulus from `watched_state`."""

    behavior_model: BehaviorModel
    packed_trials: PackedTrials

    @property
    def dataset(self) -> Dataset:
        return self.packed_trials.dataset

    @abstractmethod
    def get_learned_cues(self, window: TrialWindow) -> Array:
        """Return the part of `window.cue_indices` that each trial's outcome updates."""

    @abstractmethod
    def build_observations(
        self, window: TrialWindow, outputs: list[BlockOutput]
    ) -> ObservationBatch:
        """Return the observation model's inputs for `window`, from each learner's output."""

    @abstractmethod
    def compute_expected_behavior(
        self, observations: ObservationBatch, values: ParameterArrays, stimulus_order: Array
    ) -> ExpectedBehavior:
        """Return the behavior that the model expects on each trial of `observations`.

        `stimulus_order` holds the indices, along axis 0, that put packed stimuli back in the
        order of `dataset.stimulus_indices`.
        """

    def get_level_indices(self, trial_indices: Array) -> Array:
        """Return the levels at `trial_indices`, with a row for each parameter that has levels."""
        return self.packed_trials.level_indices.take(trial_indices, axis=1)

    def _select_learning_values(
        self, model: Model, values: ParameterArrays, trial_indices: Array
    ) -> ParameterArrays:
        """Return `values`, with the parameters of `model` at the levels of `trial_indices`."""
        return select_level_values(
            values,
            _list_learning_keys(model),
            self.behavior_model.parameter_levels,
            self.get_level_indices(trial_indices),
        )

    def _build_setup(
        self, model: Model, values: ParameterArrays, cue_count: int, batch_shape: tuple[int, int]
    ) -> BatchSetup:
        """Build a learner's setup from `values`, which has the fit's keys and outcome units."""
        fit_keys = {
            parameter.key: FIT_KEY_BY_MODEL_KEY.get(parameter.key, parameter.key)
            for parameter in model.parameters
        }
        model_values: dict[str, float | Array] = {
            key: values[fit_key] for key, fit_key in fit_keys.items() if fit_key in values
        }
        if "v" in fit_keys:
            model_values["v"] = model_values.get("v", 0) / self.behavior_model.outcome_scale
        if OUTCOME_SPAN in model.parameters:
            model_values[OUTCOME_SPAN.key] = self.behavior_model.outcome_span
        return BatchSetup(
            model,
            cue_count,
            {
                key: np.atleast_2d(value) if np.ndim(value) else value
                for key, value in model_values.items()
            },
            compound_cue_indices=self.packed_trials.compounds,
            min_batch_shape=batch_shape,
        )

    def _create_learners(
        self, values: ParameterArrays, parameter_set_count: int, block_indices: Array
    ) -> list[BatchLearner]:
        """Create the learners of `block_indices`, at the levels of each block's first trial."""
        packed_trials, models = self.packed_trials, self.behavior_model.learning_models
        specifications = [(BatchLearner, model, packed_trials.cue_count) for model in models]
        if PAVLOVIAN_COMPONENT in self.behavior_model.components:
            specifications.append((ContextLearner, models[0], packed_trials.context_cues[1]))
        first_trials = packed_trials.block_starts[block_indices][None]
        batch_shape, learners = (parameter_set_count, len(block_indices)), []
        for learner_type, model, cue_count in specifications:
            initial_values = self._select_learning_values(model, values, first_trials)
            setup = self._build_setup(model, initial_values, cue_count, batch_shape)
            learners.append(learner_type(setup))
        return learners

    def _estimate_elements_per_trial(self, parameter_set_count: int) -> int:
        """Return the approximate number of array elements that one trial of one block needs."""
        cue_count = self.packed_trials.cue_count
        cues_per_trial = len(self.packed_trials.cue_indices)
        state_sizes = [
            model.compute_state_size(cue_count, len(self.packed_trials.compounds) or cue_count, 1)
            for model in self.behavior_model.learning_models
            if model.absent_cues
        ]
        return parameter_set_count * max(max([cues_per_trial, *state_sizes]) // 2, 1)

    def iter_batches(
        self, values: ParameterArrays, block_indices: Array, block_participants: Array
    ) -> Iterator[LearnerBatch[Self]]:
        """Yield batches of the blocks at `block_indices`, each with newly initialized learners.

        `block_participants` holds each block's index on the last axis of `values`.
        """
        parameter_set_count = _count_parameter_sets(values)
        elements_per_trial = self._estimate_elements_per_trial(parameter_set_count)
        for batch_indices in self.packed_trials.iter_batch_indices(
            block_indices, elements_per_trial
        ):
            batch_values = select_participant_values(values, block_participants[batch_indices])
            batch_model = self.behavior_model.select_participants(
                self.packed_trials.block_participant_indices[block_indices[batch_indices]]
            )
            evaluator = replace(self, behavior_model=batch_model)
            learners = evaluator._create_learners(
                batch_values, parameter_set_count, block_indices[batch_indices]
            )
            yield LearnerBatch(
                batch_indices,
                evaluator,
                batch_values,
                learners,
                self.packed_trials.iter_windows(block_indices[batch_indices], elements_per_trial),
            )

    def get_valued_cues(self, learner: BatchLearner, window: TrialWindow) -> Array:
        """Return the cues of `learner` whose values drive the behavior in `window`."""
        if isinstance(learner, ContextLearner):
            context_cue_indices, _ = self.packed_trials.context_cues
            return context_cue_indices.take(window.trial_indices, axis=1).swapaxes(0, 1)
        return window.cue_indices

    def build_forgone_feedback(
        self, cue_indices: Array, shown_outcomes: Array | None
    ) -> ForgoneFeedback | None:
        """Return the feedback for the options at `cue_indices`, or None if they never learn."""
        if shown_outcomes is not None:
            return ForgoneFeedback(cue_indices, shown_outcomes)
        if FICTIVE_COMPONENT in self.behavior_model.components:
            return ForgoneFeedback(cue_indices, np.full(cue_indices.shape, np.nan))
        return None

    def update_learner(
        self,
        learner: BatchLearner,
        values: ParameterArrays,
        window: TrialWindow,
        feedback: TrialFeedback,
        watched_cues: Mapping[str, Array] = {},
    ) -> BlockOutput:
        """Run `learner` on the trials of `window`, and return its output.

        Args:
            values: The parameter values of the batch.
            watched_cues: By state variable, the cue indices at which to record it.
        """
        if isinstance(learner, ContextLearner):
            feedback = TrialFeedback(self.get_valued_cues(learner, window), feedback.outcome)
        model, setup = learner.model, learner.setup
        level_rows = [
            row
            for row, levels in enumerate(self.behavior_model.parameter_levels)
            if levels.key in _list_learning_keys(model)
        ]
        if not level_rows:
            return self._run_trials(learner, setup, values, feedback, watched_cues)
        # A setup has one value per block, so the window is split wherever a block changes level.
        level_indices = self.get_level_indices(window.trial_indices)[level_rows]
        change_indices = np.flatnonzero(np.diff(level_indices, axis=1).any(axis=(0, 2, 3))) + 1
        outputs = []
        for start, end in pairwise([0, *change_indices.tolist(), len(window.trial_indices)]):
            run_values = self._select_learning_values(model, values, window.trial_indices[start])
            outputs.append(
                self._run_trials(
                    learner,
                    self._build_setup(model, run_values, setup.cue_count, setup.batch_shape),
                    run_values,
                    feedback.select_trials(slice(start, end)),
                    {key: cues[start:end] for key, cues in watched_cues.items()},
                )
            )
        return _concatenate_outputs(outputs)

    def _run_trials(
        self,
        learner: BatchLearner,
        setup: BatchSetup,
        values: ParameterArrays,
        feedback: TrialFeedback,
        watched_cues: Mapping[str, Array],
    ) -> BlockOutput:
        """Run `learner` on consecutive trials that share the parameter values in `setup`."""
        behavior_model, (cues, outcome, forgone) = self.behavior_model, feedback
        always_learns = self.packed_trials.has_complete_feedback or learner.model.tracks_choices
        no_feedback_mask = None if always_learns else np.isnan(outcome)
        lam = outcome / behavior_model.outcome_scale
        trial_block = build_trial_block(setup, cues, lam, no_feedback_mask)
        if forgone is None or learner.model.tracks_choices:
            return learner.run_trials(trial_block, watched_cues=watched_cues)
        if FICTIVE_COMPONENT in behavior_model.components:
            initial_value = values.get(INITIAL_VALUE.key, behavior_model.initial_values)
            forgone = forgone.fill_hidden_outcomes(
                2 * initial_value - outcome, cues, setup.cue_count
            )
        forgone_blocks = [
            build_trial_block(setup, option[:, None], shown, hidden if hidden.any() else None)
            for option, shown in zip(*(array.swapaxes(0, 1) for array in forgone), strict=True)
            if not (hidden := np.isnan(shown)).all()
        ]
        has_forgone_rate = FORGONE_COMPONENT in behavior_model.components
        forgone_rate = values[RATE_FORGONE.key] if has_forgone_rate else None
        return run_trials_with_forgone(
            learner, trial_block, forgone_blocks, watched_cues, forgone_rate
        )

    def run_window(
        self, batch: "LearnerBatch[Self]", window: TrialWindow, *, record_all_state: bool = False
    ) -> tuple[ObservationBatch, list[BlockOutput]]:
        """Run the learners of `batch` on `window`, and return the observations and their outputs.

        With `record_all_state`, the outputs include the attention and every stimulus's strength.
        """
        shown_outcomes = self.packed_trials.forgone_outcomes
        if shown_outcomes is not None:
            shown_outcomes = shown_outcomes[:, window.trial_indices].swapaxes(0, 1)
        feedback = TrialFeedback(
            self.get_learned_cues(window),
            self.packed_trials.outcome[window.trial_indices],
            self.build_forgone_feedback(window.cue_indices[:, 1:], shown_outcomes),
        )
        records_attention = record_all_state or self.behavior_model.uses_attention
        outputs = []
        for learner in batch.learners:
            watched_cues = {}
            if records_attention and not isinstance(learner, ContextLearner):
                watched_cues = dict.fromkeys(learner.model.inner_state_labels, feedback.cues)
            if record_all_state or self.needs_stimulus_values:
                watched_cues["v"] = self.get_valued_cues(learner, window)
            outputs.append(
                self.update_learner(learner, batch.parameter_values, window, feedback, watched_cues)
            )
        return self.build_observations(window, outputs), outputs

    def compute_mean_attention(
        self, model: Model, output: BlockOutput, window: TrialWindow
    ) -> Array:
        """Return the mean attention to the cues present on each trial.

        If `model` has two attention variables, they are multiplied, as in its learning rule.
        """
        attention = np.prod([output.watched_state[key] for key in model.inner_state_labels], axis=0)
        present_mask = window.cue_indices[:, : attention.shape[1]] < self.packed_trials.cue_count
        present_count = np.maximum(present_mask.sum(axis=1), 1)
        mean: Array = np.where(present_mask, attention, 0).sum(axis=1) / present_count
        return mean

    def sum_terms(
        self,
        compute_terms: Callable[[ObservationBatch, ParameterArrays], list[Array]],
        values: ParameterArrays,
        participant_indices: Array,
    ) -> Job[Array]:
        """Sum each per-trial term from `compute_terms` over each participant's trials.

        Returns:
            An array of shape (terms, parameter sets, participants).
        """
        block_indices, block_participants = self.packed_trials.get_participant_blocks(
            participant_indices
        )
        parameter_set_count = _count_parameter_sets(values)
        block_sums, finished_block_count = None, 0
        for batch in self.iter_batches(values, block_indices, block_participants):
            totals: list[Array] = []
            for window in batch.windows:
                # A value at a bound, or a diverging learner, may give non-finite terms.
                with np.errstate(all="ignore"):
                    observations, _ = batch.evaluator.run_window(batch, window)
                    terms = compute_terms(observations, batch.parameter_values)
                    totals = _accumulate_terms(totals, terms)
                yield finished_block_count / len(block_indices)
            if block_sums is None:
                block_sums = np.zeros((len(totals), parameter_set_count, len(block_indices)))
            for term_sums, total in zip(block_sums, totals, strict=True):
                term_sums[:, batch.block_indices] = total
            finished_block_count += len(batch.block_indices)
        assert block_sums is not None, "participant_indices selects no participant with a trial."
        if len(block_indices) == len(participant_indices):
            return block_sums
        first_blocks = np.searchsorted(block_participants, np.arange(len(participant_indices)))
        return np.add.reduceat(block_sums, first_blocks, axis=2)

    def compute_nll(self, values: ParameterArrays, participant_indices: Array) -> Job[Array]:
        """Return the negative log-likelihood, of shape (parameter sets, participants).

        It is infinite where learning diverges.
        """
        observation_model = self.behavior_model.observation_model
        sums = yield from self.sum_terms(
            observation_model.compute_trial_terms, values, participant_indices
        )
        with np.errstate(all="ignore"):
            nll = observation_model.select_participants(participant_indices).compute_total_nll(
                sums, values
            )
        return np.where(np.isnan(nll), np.inf, nll)


def _accumulate_terms(totals: list[Array], terms: list[Array]) -> list[Array]:
    """Add the trials of `terms` to the running `totals`, modifying `terms` in place.

    The sum is strictly in trial order, so that not even its rounding depends on the other
    participants in the batch.
    """
    for total, term in zip(totals, terms, strict=False):
        term[0] += total
    # NumPy sums a single column pairwise, and several columns row by row.
    return [term.sum(axis=0) if term[0].size > 1 else term.cumsum(axis=0)[-1] for term in terms]
