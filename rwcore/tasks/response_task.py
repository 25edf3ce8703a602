"""The response task type: a participant responds to cues, and the outcome is fixed in advance."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.common.rng import RandomStream
from rwcore.data.dataset import ResponseDataset
from rwcore.likelihood.behavior_models import (
    DEFAULT_MODEL_ID,
    SLOPE,
    BehaviorModel,
    build_response_models,
)
from rwcore.likelihood.evaluator import (
    LikelihoodEvaluator,
    select_participant_values,
    to_parameter_set,
)
from rwcore.likelihood.participant_values import ValueRange, find_first_trials, select_values
from rwcore.likelihood.response_evaluator import ResponseEvaluator
from rwcore.likelihood.trial_predictions import compute_trial_predictions
from rwcore.models.base import Model
from rwcore.tasks.base import Task


def _find_binary_mask(response: Array, response_range: ValueRange, group_indices: Array) -> Array:
    """Return whether each group has only two values of `response`, or only 0s or only 1s.

    `group_indices` is sorted, and `response_range` has the range of each group.
    """
    low, high = (select_values(extremum, group_indices) for extremum in response_range)
    has_low, has_high, has_interior = (
        np.logical_or.reduceat(mask, find_first_trials(group_indices))
        for mask in (response == low, response == high, (low < response) & (response < high))
    )
    is_unit_range = (response_range.low == 0) & (response_range.high == 1)
    binary_mask: Array = ~has_interior & (has_low & has_high | is_unit_range)
    return binary_mask


class ResponseTask(Task[ResponseDataset]):
    """Pavlovian or predictive learning. The baseline is a constant response."""

    dataset_type = ResponseDataset
    evaluator_type = ResponseEvaluator

    def _build_base_models(self, *custom_models: Model) -> dict[str, BehaviorModel]:
        """Return the response models, which are logistic for a participant with two values."""
        dataset = self.dataset
        columns, participant_indices = (
            (dataset.outcome, dataset.response),
            dataset.participant_indices,
        )
        ranges = [ValueRange.from_participants(column, participant_indices) for column in columns]
        binary_mask = _find_binary_mask(dataset.response, ranges[1], participant_indices)
        behavior_models = self._build_models(custom_models, *ranges, is_binary=binary_mask.all())
        is_mixed = binary_mask.any() and not binary_mask.all()
        if not is_mixed and all(value_range.is_shared for value_range in ranges):
            return behavior_models
        pooled_ranges = [ValueRange.from_array(column) for column in columns]
        (is_binary,) = _find_binary_mask(
            dataset.response, pooled_ranges[1], np.zeros_like(participant_indices)
        )
        pooled_models = self._build_models(custom_models, *pooled_ranges, is_binary=is_binary)
        binary_models = (
            self._build_models(custom_models, *ranges, is_binary=True) if is_mixed else {}
        )
        return {
            model_id: replace(
                behavior_model,
                pooled_variant=pooled_models[model_id],
                binary_variant=(binary_mask, binary_models[model_id]) if is_mixed else None,
            )
            for model_id, behavior_model in behavior_models.items()
        }

    def _build_models(
        self,
        custom_models: Sequence[Model],
        outcome_range: ValueRange,
        response_range: ValueRange,
        *,
        is_binary: bool | np.bool_,
    ) -> dict[str, BehaviorModel]:
        """Return the models for these ranges by id, with the baseline last."""
        behavior_models = build_response_models(
            outcome_range,
            response_range,
            *custom_models,
            is_binary=bool(is_binary),
            is_falling=self.dataset.is_falling,
        )
        default_model = behavior_models[DEFAULT_MODEL_ID]
        baseline_model = BehaviorModel(
            id="constant",
            name="Constant response",
            description="The response never changes, but for noise.",
            learning_models=(),
            observation_model=default_model.observation_model,
            observation_parameters={**default_model.observation_parameters, SLOPE: 0.0},
        )
        return behavior_models | {baseline_model.id: baseline_model}

    def simulate_dataset(
        self, evaluator: LikelihoodEvaluator, values: Mapping[str, float | Array], rng: RandomStream
    ) -> Job[ResponseDataset]:
        """Sample responses around the model's expected responses to the recorded trials."""
        assert isinstance(evaluator, ResponseEvaluator)
        dataset = self.dataset
        predictions = yield from compute_trial_predictions(evaluator, values)
        response_model = evaluator.response_model.select_participants(dataset.participant_indices)
        sampled_responses = response_model.sample_responses(
            predictions.expected_behavior,
            select_participant_values(to_parameter_set(values), dataset.participant_indices),
            evaluator.packed_trials.level_indices,
            rng,
        ).reshape(-1)
        return replace(
            dataset, response=np.where(dataset.get_scored_mask(), sampled_responses, np.nan)
        )
