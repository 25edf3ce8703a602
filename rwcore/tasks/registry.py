"""The registry of task types, and the functions that dispatch on a dataset's task type.

To add a task type:

1. Subclass `Dataset` for its columns, and select it in `Roles.dataset_type`.
2. Add its column reader to `_FIELD_READERS` in `rwcore.data.pipeline`.
3. Subclass `LikelihoodEvaluator` for its likelihood inputs.
4. Subclass `Task` for its models and simulator, and add the class to `TASK_TYPES`.
5. Add its measures to `_MEASURE_BUILDERS` in `rwcore.fitting.predictive.measures`, and its plot to
   `_PLOT_BUILDERS` in `rwcore.fitting.output.participant_plots`.
"""

from collections.abc import Mapping
from typing import Any

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.common.rng import RandomStream
from rwcore.data.dataset import Dataset
from rwcore.likelihood.batching import PackedTrials
from rwcore.likelihood.behavior_models import BehaviorModel
from rwcore.likelihood.evaluator import LikelihoodEvaluator
from rwcore.tasks.base import Task
from rwcore.tasks.choice_task import ChoiceTask
from rwcore.tasks.response_task import ResponseTask

TASK_TYPES: tuple[type[Task[Any]], ...] = (ChoiceTask, ResponseTask)
_TASK_TYPE_BY_DATASET_TYPE = {task_type.dataset_type: task_type for task_type in TASK_TYPES}


def create_task(dataset: Dataset) -> Task[Dataset]:
    """Return the task for the class of `dataset`, bound to `dataset`."""
    return _TASK_TYPE_BY_DATASET_TYPE[type(dataset)](dataset)


def create_evaluator(
    behavior_model: BehaviorModel, packed_trials: PackedTrials
) -> LikelihoodEvaluator:
    """Return the evaluator of `behavior_model` for the task type of `packed_trials`."""
    return create_task(packed_trials.dataset).evaluator_type(behavior_model, packed_trials)


def simulate_dataset(
    evaluator: LikelihoodEvaluator, values: Mapping[str, float | Array], seed: int
) -> Job[Dataset]:
    """Simulate the model of `evaluator` on its dataset. See `Task.simulate_dataset`."""
    return create_task(evaluator.dataset).simulate_dataset(evaluator, values, RandomStream(seed))
