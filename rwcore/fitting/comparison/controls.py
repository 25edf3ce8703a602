"""Control models: those that test whether a known artifact explains the winner's lead."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, TypeVar

from rwcore.data.dataset import Dataset
from rwcore.fitting.comparison.habituation_models import (
    HABITUATION_MODEL,
    VALUE_AND_HABITUATION_MODEL,
)
from rwcore.fitting.constraints import FitOptions
from rwcore.likelihood.behavior_models import DEFAULT_MODEL_ID, BehaviorModel
from rwcore.likelihood.components import DRIFT_COMPONENT, KERNEL_COMPONENT, Component
from rwcore.likelihood.composition import (
    add_components,
    describe_data_conflict,
    describe_model_conflict,
)
from rwcore.models.choice_models import TWO_RATES_MODEL
from rwcore.tasks.registry import create_task

T = TypeVar("T")
MAX_DRIFT_CONTROLS = 3
"""The number of learning models, from the best down, that are fitted again with drift."""


class Control(NamedTuple):
    """A model to fit in addition to the selected ones."""

    behavior_model: BehaviorModel
    source_model: BehaviorModel
    """The selected model or baseline that it is derived from, and whose options it inherits."""

    def inherit_options(self, options: FitOptions) -> FitOptions:
        """Return `options`, with the keys scoped to `source_model` scoped to this control."""
        old_prefix, new_prefix = f"{self.source_model.id}.", f"{self.behavior_model.id}."

        def rename_keys(values: Mapping[str, T]) -> dict[str, T]:
            return {
                key.replace(old_prefix, new_prefix) if key.startswith(old_prefix) else key: value
                for key, value in values.items()
            }

        return replace(
            options,
            fixed=rename_keys(options.fixed),
            bounds=rename_keys(options.bounds),
            priors=rename_keys(options.priors),
        )


def _include_component(model: BehaviorModel, component: Component) -> BehaviorModel:
    """Return `model` with `component`, or unchanged if it has it or cannot take it."""
    return model if describe_model_conflict(component, model) else model.add_component(component)


def build_perseveration_controls(winner: BehaviorModel, dataset: Dataset) -> list[Control]:
    """Return one rate and two rates, each with a kernel, if `winner` has two rates for choices.

    Both keep the other components of `winner`. Repeating choices looks like learning less from
    worse outcomes (Sugawara & Katahira, 2021).
    """
    if TWO_RATES_MODEL not in winner.learning_models or describe_data_conflict(
        KERNEL_COMPONENT, dataset
    ):
        return []
    one_rate_model = add_components(
        create_task(dataset).build_behavior_models()[DEFAULT_MODEL_ID],
        [component.id for component in winner.components],
        dataset,
    )
    return [
        Control(_include_component(model, KERNEL_COMPONENT), winner)
        for model in (one_rate_model, winner)
    ]


def build_drift_controls(models: Sequence[BehaviorModel], dataset: Dataset) -> list[Control]:
    """Return each of `models` with drift, or nothing if `dataset` has no responses."""
    if describe_data_conflict(DRIFT_COMPONENT, dataset):
        return []
    return [Control(_include_component(model, DRIFT_COMPONENT), model) for model in models]


def build_habituation_controls(winner: BehaviorModel, dataset: Dataset) -> list[Control]:
    """Return exponential habituation alone and, if `winner` follows attention, with values too.

    `dataset` must have responses.
    """
    models = [HABITUATION_MODEL, *[VALUE_AND_HABITUATION_MODEL] * winner.uses_attention]
    behavior_models = create_task(dataset).build_behavior_models(*models)
    return [Control(behavior_models[model.id], winner) for model in models]
