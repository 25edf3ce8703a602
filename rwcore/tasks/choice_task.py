"""The choice task type: a participant picks an option and receives its outcome."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job, JobSequence
from rwcore.common.rng import RandomStream
from rwcore.data.dataset import ChoiceDataset
from rwcore.likelihood.behavior_models import (
    CHANCE_BASELINE,
    DEFAULT_MODEL_ID,
    BehaviorModel,
    build_choice_models,
)
from rwcore.likelihood.choice_evaluator import ChoiceEvaluator
from rwcore.likelihood.evaluator import LikelihoodEvaluator
from rwcore.likelihood.participant_values import ValueRange
from rwcore.models.base import Model
from rwcore.tasks.agent_simulation import resample_payoff_schedule, simulate_choices
from rwcore.tasks.base import Task


class ChoiceTask(Task[ChoiceDataset]):
    """Instrumental learning, such as a multi-armed bandit. The baseline is chance."""

    dataset_type = ChoiceDataset
    evaluator_type = ChoiceEvaluator

    def _build_base_models(self, *custom_models: Model) -> dict[str, BehaviorModel]:
        """Return the choice models. A custom model gets the default model's softmax policy."""
        dataset, learned_outcomes = self.dataset, self.dataset.outcome[:, None]
        if dataset.forgone_outcomes is not None:
            learned_outcomes = np.hstack([learned_outcomes, dataset.forgone_outcomes])
        if dataset.choice.min() < 0:
            learned_outcomes = np.where(dataset.choice[:, None] < 0, np.nan, learned_outcomes)
        outcome_range = ValueRange.from_participants(learned_outcomes, dataset.participant_indices)
        behavior_models = build_choice_models(outcome_range)
        if not outcome_range.is_shared:
            pooled_models = build_choice_models(ValueRange.from_array(learned_outcomes))
            behavior_models = {
                model_id: replace(behavior_model, pooled_variant=pooled_models[model_id])
                for model_id, behavior_model in behavior_models.items()
            }
        for model in custom_models:
            behavior_models[model.id] = replace(
                behavior_models[DEFAULT_MODEL_ID],
                id=model.id,
                name=model.name,
                description=model.idea,
                learning_models=(model,),
            )
        return behavior_models | {CHANCE_BASELINE.id: CHANCE_BASELINE}

    def simulate_dataset(
        self, evaluator: LikelihoodEvaluator, values: Mapping[str, float | Array], rng: RandomStream
    ) -> Job[ChoiceDataset]:
        """Simulate choices, with the payoffs of unchosen options resampled from the dataset."""
        stages = JobSequence([1, 4])
        schedule = yield from stages.run_next(resample_payoff_schedule(self.dataset, rng))
        simulation = simulate_choices(evaluator.behavior_model, values, schedule, rng)
        return (yield from stages.run_next(simulation))
