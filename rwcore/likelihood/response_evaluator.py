"""Likelihood inputs of a response task: the prediction or the attention for the cues present."""

import numpy as np

from rwcore.common.arrays import Array
from rwcore.engine.learner import BlockOutput
from rwcore.likelihood.batching import TrialWindow
from rwcore.likelihood.components import DRIFT_COMPONENT
from rwcore.likelihood.evaluator import ExpectedBehavior, LikelihoodEvaluator
from rwcore.likelihood.observation_models import (
    LinearResponseModel,
    ObservationBatch,
    ParameterArrays,
)


class ResponseEvaluator(LikelihoodEvaluator):
    """Scores ratings and yes-or-no responses. The learner is updated on all cues present."""

    needs_stimulus_values = False

    @property
    def response_model(self) -> LinearResponseModel:
        observation_model = self.behavior_model.observation_model
        assert isinstance(observation_model, LinearResponseModel)
        return observation_model

    def get_learned_cues(self, window: TrialWindow) -> Array:
        """Return all the cues present."""
        return window.cue_indices

    def build_observations(
        self, window: TrialWindow, outputs: list[BlockOutput]
    ) -> ObservationBatch:
        """Return the recorded responses, with the prediction or the attention as the signal."""
        behavior_model = self.behavior_model
        # No trial is dropped in packing, so packed indices are also dataset indices.
        response = self.response_model.encode_responses(self.dataset.behavior[window.trial_indices])
        if behavior_model.uses_attention:
            learning_model = behavior_model.learning_models[0]
            signal = self.compute_mean_attention(learning_model, outputs[0], window)
        elif outputs:
            signal = outputs[0].prediction * behavior_model.outcome_scale
        else:  # The baseline has no learner.
            signal = np.zeros(response.shape)
        signals = [signal]
        if DRIFT_COMPONENT in behavior_model.components:
            signals.append(self.packed_trials.elapsed_fractions[window.trial_indices])
        return ObservationBatch(
            signals,
            self.packed_trials.get_scored_mask(window),
            response=response,
            level_indices=self.get_level_indices(window.trial_indices),
        )

    def compute_expected_behavior(
        self, observations: ObservationBatch, values: ParameterArrays, stimulus_order: Array
    ) -> ExpectedBehavior:
        """Return the mean response."""
        return ExpectedBehavior(self.response_model.compute_expected_response(observations, values))
