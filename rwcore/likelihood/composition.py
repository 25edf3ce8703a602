"""Resolve composed model ids, and check that each component applies to its model and dataset."""

from collections.abc import Iterable, Mapping

import numpy as np

from rwcore.common.errors import InputError
from rwcore.common.parameter import quote_text
from rwcore.common.suggestions import find_closest_name
from rwcore.data.dataset import ChoiceDataset, Dataset
from rwcore.likelihood.behavior_models import BehaviorModel, find_behavior_model
from rwcore.likelihood.components import (
    COMPONENT_SEPARATOR,
    COMPONENTS,
    DRIFT_COMPONENT,
    FICTIVE_COMPONENT,
    FORGONE_COMPONENT,
    PAVLOVIAN_COMPONENT,
    Component,
)


def find_component(name: str) -> Component:
    """Return the component with the id `name`, or raise InputError with a suggestion."""
    if component := COMPONENTS.get(name.strip().lower()):
        return component
    closest_id = find_closest_name(name.strip().lower(), COMPONENTS)
    hint = (
        f"Did you mean +{closest_id}?"
        if closest_id
        else f"The components are +{', +'.join(COMPONENTS)}."
    )
    raise InputError(f"There is no component called {quote_text(name)}. {hint}")


def describe_data_conflict(
    component: Component, dataset: Dataset, other_components: Iterable[Component] = ()
) -> str:
    """Return a clause that says why `component` does not apply to `dataset`, or "" if it does."""
    if component.behavior_name != dataset.behavior_name:
        return f"it models {component.behavior_name}s, and the data has {dataset.behavior_name}s"
    if not isinstance(dataset, ChoiceDataset):
        return ""
    if component is PAVLOVIAN_COMPONENT and dataset.no_go_name is None:
        return (
            "it needs a go/no-go task, and no option is named no-go. If a blank choice means no "
            "response, set blank_choice to no-go"
        )
    if dataset.forgone_outcomes is None:
        if component is FORGONE_COMPONENT and FICTIVE_COMPONENT not in other_components:
            return (
                "the data has no outcome of an unchosen option. Name its column with forgone or "
                "option_outcomes, or add +fictive"
            )
    elif component is FICTIVE_COMPONENT:
        unchosen_counts = (dataset.stimulus_indices >= 0).sum(axis=1) - 1
        has_hidden = (~np.isnan(dataset.forgone_outcomes)).sum(axis=1) < unchosen_counts
        if not (has_hidden & (dataset.choice >= 0) & ~np.isnan(dataset.outcome)).any():
            return "every unchosen option's outcome was shown, so none is left to infer"
    return ""


def describe_model_conflict(component: Component, behavior_model: BehaviorModel) -> str:
    """Return a clause that says why `behavior_model` cannot take `component`, or "" if it can."""
    learning_models = behavior_model.learning_models
    if component in behavior_model.components or component.learning_model in learning_models:
        return "the model already has it"
    if not behavior_model.observation_model.signal_keys:
        return "its choices do not follow a softmax"
    if component.needs_values and learning_models[0].tracks_choices:
        return "it learns no values from outcomes"
    parameters = [component.parameter] if component.parameter else []
    parameters += component.learning_model.parameters if component.learning_model else ()
    for parameter in parameters:
        if parameter.key in behavior_model.base_parameters:
            return f"it already has a parameter {parameter.key}"
    return ""


def add_components(
    behavior_model: BehaviorModel, component_ids: Iterable[str], dataset: Dataset
) -> BehaviorModel:
    """Return `behavior_model` with the components named by `component_ids`, such as ["kernel"].

    Raises:
        InputError: A component is unknown, or does not apply to the model or to `dataset`.
    """
    components = list(map(find_component, component_ids))
    for component in components:
        if conflict := (
            describe_data_conflict(component, dataset, [*behavior_model.components, *components])
            or describe_model_conflict(component, behavior_model)
        ):
            raise InputError(f"+{component.id} cannot be added to {behavior_model.id}: {conflict}.")
        behavior_model = behavior_model.add_component(component)
    return behavior_model


def resolve_model_id(
    behavior_models: Mapping[str, BehaviorModel], model_id: str, dataset: Dataset
) -> BehaviorModel:
    """Return the model for `model_id`: a key of `behavior_models`, followed by any components."""
    if model_id in behavior_models:
        return behavior_models[model_id]
    learner_id, *component_ids = model_id.split(COMPONENT_SEPARATOR)
    return add_components(find_behavior_model(behavior_models, learner_id), component_ids, dataset)


def remove_duplicate_models(behavior_models: Iterable[BehaviorModel]) -> list[BehaviorModel]:
    """Return `behavior_models` without any that only reorders or renames an earlier one."""
    model_by_structure: dict[object, BehaviorModel] = {}
    for model in behavior_models:
        structure = (model.learning_models or model.id, model.uses_attention, model.components)
        model_by_structure.setdefault(structure, model)
    return list(model_by_structure.values())


def get_baseline_name(baseline: BehaviorModel, dataset: Dataset) -> str:
    """Return the name of `baseline`, with or without drift, for the middle of a sentence."""
    return "drift alone" if DRIFT_COMPONENT in baseline.components else dataset.baseline_name


def match_baseline(
    baseline: BehaviorModel, behavior_models: Iterable[BehaviorModel]
) -> BehaviorModel:
    """Return `baseline` with drift if any of `behavior_models` has it, and otherwise unchanged."""
    has_drift = any(DRIFT_COMPONENT in model.components for model in behavior_models)
    if has_drift and DRIFT_COMPONENT not in baseline.components:
        return baseline.add_component(DRIFT_COMPONENT)
    return baseline
