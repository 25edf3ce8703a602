"""A model's trial-by-trial predictions, values and choice probabilities on a dataset."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.likelihood.evaluator import LikelihoodEvaluator, to_parameter_set


class TrialPredictions(NamedTuple):
    """Arrays with a row per trial of the dataset, from the state before the trial's outcome.

    An element is NaN where it does not apply.
    """

    prediction: Array
    """The chosen option's value, or the prediction from the cues present."""
    stimulus_values: Array
    """The value of each option or cue in `dataset.stimulus_indices`."""
    expected_behavior: Array
    """The probability of the choice made, or the mean response."""
    choice_probabilities: Array
    """The probability of each option in `dataset.stimulus_indices`."""
    attention: Array
    """The mean attention to the chosen option or the cues present."""


def compute_trial_predictions(
    evaluator: LikelihoodEvaluator, values: Mapping[str, float | Array]
) -> Job[TrialPredictions]:
    """Run the model of `evaluator` on its dataset, and record every trial.

    Args:
        values: By parameter key, a scalar or an array with one value per participant.
    """
    behavior_model = evaluator.behavior_model
    packed_trials, dataset = evaluator.packed_trials, evaluator.dataset
    result = TrialPredictions(
        prediction=np.full(dataset.outcome.shape, np.nan),
        stimulus_values=np.full(dataset.stimulus_indices.shape, np.nan),
        expected_behavior=np.full(dataset.outcome.shape, np.nan),
        choice_probabilities=np.full(dataset.stimulus_indices.shape, np.nan),
        attention=np.full(dataset.outcome.shape, np.nan),
    )
    value_model = next(
        (model for model in behavior_model.learning_models if not model.tracks_choices), None
    )
    parameter_set = to_parameter_set({**behavior_model.fixed_values, **values})
    blocks = packed_trials.get_participant_blocks(np.arange(packed_trials.participant_count))
    finished_trial_count = 0
    for batch in evaluator.iter_batches(parameter_set, *blocks):
        outcome_scale = batch.evaluator.behavior_model.outcome_scale
        for window in batch.windows:
            active_mask = window.active_mask
            rows = packed_trials.dataset_indices[window.trial_indices]
            active_rows = rows[active_mask]
            # Packing swaps the chosen option with the first, so find the original order.
            packed_labels = packed_trials.label_indices[:, window.trial_indices]
            dataset_labels = np.moveaxis(dataset.stimulus_indices[rows], -1, 0)
            stimulus_order = (dataset_labels[:, None] == packed_labels).argmax(axis=1)
            with np.errstate(all="ignore"):
                observations, outputs = batch.evaluator.run_window(
                    batch, window, record_all_state=True
                )
                expected = batch.evaluator.compute_expected_behavior(
                    observations, batch.parameter_values, stimulus_order
                )
            result.expected_behavior[active_rows] = expected.value[active_mask]
            if (probabilities := expected.choice_probabilities) is not None:
                result.choice_probabilities[active_rows] = probabilities[:, active_mask].T
            if value_model:
                output = outputs[0]
                result.prediction[active_rows] = (output.prediction * outcome_scale)[active_mask]
                packed_strengths = output.watched_state["v"].swapaxes(0, 1) * outcome_scale
                strengths = np.take_along_axis(packed_strengths, stimulus_order, 0)
                result.stimulus_values[active_rows] = strengths[:, active_mask].T
                if value_model.inner_state_labels:
                    attention = evaluator.compute_mean_attention(value_model, output, window)
                    result.attention[active_rows] = attention[active_mask]
            finished_trial_count += len(active_rows)
            yield finished_trial_count / len(packed_trials.dataset_indices)
    padding_mask = dataset.stimulus_indices < 0
    result.stimulus_values[padding_mask] = result.choice_probabilities[padding_mask] = np.nan
    return result
