"""The task type interface: what fitting needs to know about a type of experiment."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.common.rng import RandomStream
from rwcore.data.dataset import Dataset
from rwcore.likelihood.behavior_models import BehaviorModel
from rwcore.likelihood.evaluator import LikelihoodEvaluator
from rwcore.models.base import Model

DatasetT = TypeVar("DatasetT", bound=Dataset)


@dataclass(frozen=True, eq=False)
class Task(ABC, Generic[DatasetT]):
    """A task type, bound to one dataset. Subclasses are listed in `rwcore.tasks.registry`."""

    dataset_type: ClassVar[type[Dataset]]
    """Holds the task's columns."""
    evaluator_type: ClassVar[type[LikelihoodEvaluator]]
    """Builds the task's likelihood inputs."""

    dataset: DatasetT

    def build_behavior_models(self, *custom_models: Model) -> dict[str, BehaviorModel]:
        """Return the built-in models and `custom_models` by id, with the baseline model last."""
        return {
            model_id: behavior_model.split_parameters(self.dataset.parameter_levels)
            for model_id, behavior_model in self._build_base_models(*custom_models).items()
        }

    @abstractmethod
    def _build_base_models(self, *custom_models: Model) -> dict[str, BehaviorModel]:
        """Return the result of `build_behavior_models`, before parameters are split by level."""

    @abstractmethod
    def simulate_dataset(
        self, evaluator: LikelihoodEvaluator, values: Mapping[str, float | Array], rng: RandomStream
    ) -> Job[DatasetT]:
        """Return a copy of `dataset` with simulated behavior. Missed trials stay missed.

        Args:
            evaluator: The model to simulate, bound to this task's `dataset`.
            values: By parameter key, a scalar or an array with one value per participant.
            rng: The source of all random draws.
        """
