"""The fit page's composed models: their ids, and the controls that build one."""

from collections.abc import Iterable, Mapping

from rwcore.common.errors import InputError
from rwcore.data.dataset import Dataset
from rwcore.likelihood.behavior_models import DEFAULT_MODEL_ID, BehaviorModel
from rwcore.likelihood.components import COMPONENT_SEPARATOR, COMPONENTS, Component
from rwcore.likelihood.composition import (
    describe_data_conflict,
    describe_model_conflict,
    remove_duplicate_models,
    resolve_model_id,
)
from rwlab.ui.components.markup import Markup, join_markup, render_tag
from rwlab.ui.framework.dom_patch import DomPatch
from rwlab.ui.pages.fit.state import FitPageState


def resolve_selected_models(
    model_ids: Iterable[str], behavior_models: Mapping[str, BehaviorModel], dataset: Dataset
) -> tuple[list[BehaviorModel], dict[str, str]]:
    """Return the models of `model_ids` that apply to `dataset`, and each other's reason by id.

    A learner for the other type of data is omitted without a reason.
    """
    selected_models, error_by_id = [], {}
    for model_id in model_ids:
        if model_id.partition(COMPONENT_SEPARATOR)[0] in behavior_models:
            try:
                selected_models.append(resolve_model_id(behavior_models, model_id, dataset))
            except InputError as error:
                error_by_id[model_id] = str(error)
    return remove_duplicate_models(selected_models), error_by_id


def render_model_errors(error_by_id: Mapping[str, str]) -> Markup:
    """Render why each selected model is not fitted, with a button that deselects it."""
    return join_markup(
        render_tag(
            "p",
            f"Not fitted: {message} ",
            render_tag(
                "button", "Remove it", type="button", name="remove-model", value=model_id,
                class_="link",
            ),
            class_="help",
        )
        for model_id, message in error_by_id.items()
    )  # fmt: skip


def _render_component_checkbox(component: Component, conflict: str) -> Markup:
    """Render the checkbox of `component`, which is disabled if there is a `conflict`."""
    name = f"component:{component.id}"
    return render_tag(
        "label",
        render_tag("input", type="checkbox", name=name, id=name, disabled=bool(conflict)),
        component.name[0].upper() + component.name[1:],
        class_="tick",
        title=f"Unavailable: {conflict}." if conflict else component.description,
    )


def add_model_builder(
    patch: DomPatch,
    state: FitPageState,
    behavior_models: Mapping[str, BehaviorModel],
    dataset: Dataset,
) -> None:
    """Add to `patch` the learners, their components, and the button that selects the result."""
    learners = {
        model_id: model
        for model_id, model in behavior_models.items()
        if model.observation_model.signal_keys and not model.components
    }
    learner = learners.get(state.draft_learner, learners[DEFAULT_MODEL_ID])
    checked_components = [COMPONENTS[component_id] for component_id in state.draft_components]
    conflicts = {
        component: describe_data_conflict(component, dataset, checked_components)
        or describe_model_conflict(component, learner)
        for component in COMPONENTS.values()
        if component.behavior_name == dataset.behavior_name
    }
    component_ids = [
        component.id
        for component, conflict in conflicts.items()
        if component in checked_components and not conflict
    ]
    patch.html["learner"] = join_markup(
        render_tag("option", model.name, value=model_id) for model_id, model in learners.items()
    )
    patch.html["fit-components"] = join_markup(
        _render_component_checkbox(component, conflict) for component, conflict in conflicts.items()
    )
    patch.values["learner"] = learner.id
    for component in conflicts:
        patch.values[f"component:{component.id}"] = component.id in component_ids
    model_id = COMPONENT_SEPARATOR.join([learner.id, *component_ids])
    patch.attributes["add-model"] = {"value": model_id}
