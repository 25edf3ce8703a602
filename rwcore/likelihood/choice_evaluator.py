"""Likelihood inputs of a choice task: the value of every option offered."""

import numpy as np

from rwcore.common.arrays import Array
from rwcore.engine.learner import BlockOutput
from rwcore.likelihood.batching import TrialWindow
from rwcore.likelihood.components import BIAS_COMPONENT, PAVLOVIAN_COMPONENT
from rwcore.likelihood.evaluator import ExpectedBehavior, LikelihoodEvaluator
from rwcore.likelihood.observation_models import ObservationBatch, ParameterArrays


class ChoiceEvaluator(LikelihoodEvaluator):
    """Scores choices. Learners are updated on the chosen option, and on any forgone outcome."""

    needs_stimulus_values = True

    def get_learned_cues(self, window: TrialWindow) -> Array:
        """Return the chosen option, which is first in each packed trial."""
        return window.cue_indices[:, :1]

    def build_observations(
        self, window: TrialWindow, outputs: list[BlockOutput]
    ) -> ObservationBatch:
        """Return the policy's inputs: each learner's values of the options offered."""
        option_values = [output.watched_state["v"].swapaxes(0, 1) for output in outputs]
        return self.build_choice_observations(window, option_values)

    def build_choice_observations(
        self, window: TrialWindow, option_values: list[Array]
    ) -> ObservationBatch:
        """Return a policy's inputs from each learner's values at its `get_valued_cues`."""
        packed_trials, components = self.packed_trials, self.behavior_model.components
        signals = option_values[: len(self.behavior_model.learning_models)]
        if BIAS_COMPONENT in components or PAVLOVIAN_COMPONENT in components:
            is_favored = packed_trials.favored_mask.take(window.trial_indices, axis=1).astype(float)
            if BIAS_COMPONENT in components:
                signals.append(is_favored)
            if PAVLOVIAN_COMPONENT in components:
                signals.append(is_favored * option_values[-1])
        offered_mask = (
            window.cue_indices.swapaxes(0, 1) < packed_trials.cue_count
            if packed_trials.is_ragged
            else None
        )
        return ObservationBatch(
            signals,
            packed_trials.get_scored_mask(window),
            offered_mask,
            len(packed_trials.cue_indices),
            packed_trials.chose_first_option[window.trial_indices],
            level_indices=self.get_level_indices(window.trial_indices),
        )

    def compute_expected_behavior(
        self, observations: ObservationBatch, values: ParameterArrays, stimulus_order: Array
    ) -> ExpectedBehavior:
        """Return the probability of the choice made and of every option, or NaN if forced."""
        policy = self.behavior_model.observation_model
        signals = [np.take_along_axis(signal, stimulus_order, 0) for signal in observations.signals]
        probabilities = (
            np.exp(-policy.compute_trial_nll(observations, values)),
            policy.compute_probabilities(observations._replace(signals=signals), values),
        )
        is_scored = True if observations.scored_mask is None else observations.scored_mask
        return ExpectedBehavior(*(np.where(is_scored, array, np.nan) for array in probabilities))
