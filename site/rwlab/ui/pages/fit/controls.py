"""The fit page's model checkboxes, and the inputs for fixed values, bounds and priors."""

import numpy as np

from rwcore.common.parameter import Parameter, format_number
from rwcore.likelihood.behavior_models import BehaviorModel
from rwcore.likelihood.parameter_levels import expand_keys
from rwlab.ui.components.markup import Markup, join_markup, render_tag
from rwlab.ui.framework.dom_patch import DomPatch
from rwlab.ui.pages.fit.fit_cache import LoadedDataset
from rwlab.ui.pages.fit.model_builder import (
    add_model_builder,
    render_model_errors,
    resolve_selected_models,
)
from rwlab.ui.pages.fit.state import FitPageState

_PRIMARY_MODEL_IDS = ("rescorla-wagner", "two-rates", "associability", "win-stay-lose-shift")
"""The models that are always visible. The others are in a collapsed section."""
_CONSTRAINT_LABELS = {"fixed": "Fixed at", "bounds": "Bounds", "priors": "Prior"}


def _render_model_checkbox(behavior_model: BehaviorModel) -> Markup:
    name = f"model:{behavior_model.id}"
    checkbox = render_tag("input", type="checkbox", name=name, id=name)
    return render_tag(
        "label", checkbox, behavior_model.name, class_="tick", title=behavior_model.description
    )


def _format_placeholders(
    key: str, behavior_model: BehaviorModel, *, is_hierarchical: bool
) -> dict[str, str]:
    """Return the defaults of parameter `key`, by constraint type, to show in its empty inputs."""
    key = expand_keys([key], behavior_model.parameter_levels)[0]  # All levels have one default.
    fit_default = behavior_model.fit_defaults.get(key)
    if fit_default is None:
        return {"fixed": f"= {behavior_model.parameters[key].default_from}"}
    default = behavior_model.participant_defaults[key]
    is_closed_form = key in behavior_model.observation_model.closed_form_keys
    is_varying = any(map(np.ndim, default if isinstance(default, tuple) else [default]))
    if is_varying and not is_hierarchical and not is_closed_form:
        return {"bounds" if isinstance(default, tuple) else "fixed": "per person"}
    if not isinstance(fit_default, tuple):
        return {"fixed": format_number(float(f"{fit_default:.4g}"))}
    return {
        "bounds": "none" if is_closed_form else ":".join(f"{bound:.3g}" for bound in fit_default)
    }


def _render_parameter_inputs(parameter: Parameter, placeholders: dict[str, str]) -> Markup:
    """Render one text input for each constraint type."""
    inputs = [
        render_tag(
            "label",
            render_tag("span", label),
            render_tag(
                "input",
                type="text",
                name=f"{constraint_type}:{parameter.key}",
                id=f"{constraint_type}:{parameter.key}",
                placeholder=placeholders.get(constraint_type),
                aria_label=f"{label}: {parameter.name}",
                autocomplete="off",
                spellcheck="false",
                autocapitalize="off",
            ),
        )
        for constraint_type, label in _CONSTRAINT_LABELS.items()
    ]
    name = render_tag(
        "p",
        render_tag("b", parameter.name),
        " ",
        render_tag("code", parameter.key),
        title=parameter.help,
    )
    error_element = render_tag(
        "p", id=f"problem:{parameter.key}", class_="problem", aria_live="polite"
    )
    return render_tag("div", name, *inputs, error_element, class_="control")


def _set_constraint_values(patch: DomPatch, state: FitPageState, key: str) -> None:
    """Write the constraints of parameter `key` from `state` to its inputs in `patch`."""
    for constraint_type in _CONSTRAINT_LABELS:
        patch.values[f"{constraint_type}:{key}"] = dict(getattr(state, constraint_type)).get(
            key, ""
        )


def render_model_controls(
    state: FitPageState, loaded_dataset: LoadedDataset, open_details: frozenset[str]
) -> DomPatch:
    """Render the models that apply to the dataset, and their parameters if that section is open."""
    behavior_models, dataset = loaded_dataset.behavior_models, loaded_dataset.import_result.dataset
    selected_models = loaded_dataset.get_selected_models(state)
    selected_ids = {model.id for model in selected_models}
    primary_models = [
        *(model for model in behavior_models.values() if model.id in _PRIMARY_MODEL_IDS),
        *(model for model in selected_models if model.id not in behavior_models),
    ]
    secondary_models = [
        model for model in behavior_models.values() if model.id not in _PRIMARY_MODEL_IDS
    ]
    secondary_selected_count = sum(model.id in selected_ids for model in secondary_models)
    _, error_by_id = resolve_selected_models(state.models, behavior_models, dataset)
    patch = DomPatch(
        html={
            "fit-models": join_markup(
                [*map(_render_model_checkbox, primary_models), render_model_errors(error_by_id)]
            ),
            "fit-secondary-models": join_markup(map(_render_model_checkbox, secondary_models)),
            "fit-secondary-model-count": f" ({secondary_selected_count} ticked)"
            if secondary_selected_count
            else "",
        },
        values={
            f"model:{model.id}": model.id in selected_ids
            for model in (*primary_models, *secondary_models)
        },
    )
    add_model_builder(patch, state, behavior_models, dataset)
    options = loaded_dataset.build_fit_options(state)
    constrained_keys = {*options.fixed, *options.bounds, *options.priors}
    patch.html["fit-constraint-count"] = (
        f" ({len(constrained_keys)} changed)" if constrained_keys else ""
    )
    if "parameters" in open_details:
        model_by_key = {
            key: behavior_model
            for behavior_model in reversed(selected_models)
            for key in behavior_model.base_parameters
        }
        keys = dict.fromkeys(
            key for behavior_model in selected_models for key in behavior_model.base_parameters
        )
        patch.html["fit-parameters"] = join_markup(
            _render_parameter_inputs(
                model_by_key[key].base_parameters[key],
                _format_placeholders(
                    key, model_by_key[key], is_hierarchical=state.method == "hierarchical"
                ),
            )
            for key in keys
        )
        for key in keys:
            _set_constraint_values(patch, state, key)
    return patch
