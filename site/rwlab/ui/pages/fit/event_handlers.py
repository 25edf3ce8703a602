"""The fit page's event handlers: how each control changes the state."""

from dataclasses import replace
from typing import Any

from rwcore.common.errors import InputError
from rwcore.data import Roles
from rwcore.data.cell_parsing import normalize_label
from rwcore.data.options.declaration import OptionValue
from rwcore.data.options.roles import (
    IMPORT_OPTIONS,
    TASK_COLUMN_ROLES,
    list_inapplicable_options,
)
from rwcore.likelihood.behavior_models import DEFAULT_MODEL_ID
from rwcore.likelihood.components import COMPONENT_SEPARATOR, COMPONENTS
from rwlab.ui.components.markup import format_count
from rwlab.ui.framework.page import ControlEvent, StateUpdate
from rwlab.ui.framework.state_fields import apply_control_value, parse_control_value
from rwlab.ui.framework.url_state import validate_choice
from rwlab.ui.pages.fit.option_codecs import (
    parse_answer_options,
    parse_selected_value,
    parse_typed_value,
)
from rwlab.ui.pages.fit.overrides import FILTER_OPTION, ImportOverrides, RowFilter
from rwlab.ui.pages.fit.state import (
    MODEL_IDS,
    UPLOADED_DATA,
    FitPageState,
    parse_model_id,
    validate_constraint,
)
from rwlab.ui.pages.fit.uploads import MAX_FILTER_VALUES, collect_uploads, list_column_values

_EXCLUSIVE_ROLES = (*TASK_COLUMN_ROLES, "outcome", "participant")
"""A column can have at most one of these roles."""


def _switch_data_source(state: FitPageState, data_source: str) -> FitPageState:
    """Switch to `data_source`, which has overrides of its own."""
    return state if data_source == state.data else replace(state, data=data_source, person=1)


def _open_uploads(state: FitPageState, directory: str) -> StateUpdate[FitPageState]:
    """Replace the uploaded files with those in `directory`."""
    files, state = collect_uploads(directory), _switch_data_source(state, UPLOADED_DATA)
    if state.overrides:
        state = state.replace_overrides(state.overrides)  # Bind a URL's overrides to the old files.
    message = (
        f"Opened {format_count(len(files), 'file')} in place of {len(state.uploaded_files):,}."
    )
    return StateUpdate(
        replace(state, uploaded_files=files, person=1), message if state.uploaded_files else ""
    )


def _set_option(overrides: ImportOverrides, name: str, value: Any) -> ImportOverrides:
    """Set the option `name` to `value`, and reset the options that would contradict it."""
    changes: dict[str, OptionValue | None] = {}
    if value and name in _EXCLUSIVE_ROLES:
        changes = {
            role: None for role in _EXCLUSIVE_ROLES if getattr(overrides.roles, role) == value
        }
    if value and name in TASK_COLUMN_ROLES:
        other_task_options = list_inapplicable_options(Roles(**{name: value}))
        changes |= dict.fromkeys([*TASK_COLUMN_ROLES, *other_task_options])
    return overrides.replace_options(changes | {name: value})


def _build_filter(state: FitPageState, column: str, kept_texts: set[str] | None) -> RowFilter:
    """Return the filter by `column` that keeps `kept_texts`, or all values if that is None."""
    values = list_column_values(state.files, column, MAX_FILTER_VALUES + 1)
    if len(values) > MAX_FILTER_VALUES:
        raise InputError(f"That column has more than {MAX_FILTER_VALUES:,} values to choose among.")
    kept_labels = set(map(normalize_label, values if kept_texts is None else kept_texts))
    return RowFilter(
        column,
        tuple(value for value in values if normalize_label(value) in kept_labels),
        tuple(value for value in values if normalize_label(value) not in kept_labels),
    )


def _apply_answer(state: FitPageState, options: dict[str, Any]) -> ImportOverrides:
    """Return the overrides after an answer that sets `options`, as on the command line."""
    overrides = state.overrides
    if (conditions := options.pop(FILTER_OPTION, None)) is not None:
        filters = (
            _build_filter(state, column, {text for name, text in conditions if name == column})
            for column in dict(conditions)
        )
        overrides = replace(overrides, filters=tuple(filters))
    return overrides.replace_options(options)


def _update_filters(state: FitPageState, event: ControlEvent) -> tuple[RowFilter, ...]:
    """Return the row filters after `event`, whose target is `filter_index[:value_index]`."""
    filters = list(state.overrides.filters)
    if event.name == "filter":
        other_filters = (row_filter for row_filter in filters if row_filter.column != event.value)
        return (*other_filters, _build_filter(state, event.value, None))
    filter_index, _, value_index = event.target.partition(":")
    old_filter = filters[int(filter_index)]
    if event.name == "remove-filter":
        return tuple(row_filter for row_filter in filters if row_filter is not old_filter)
    values = list_column_values(state.files, old_filter.column)
    if event.name == "filter-value":
        toggled_values = {values[int(value_index)]}
    else:
        toggled_values = set(
            old_filter.find_new_values(values) if event.name == "filter-new-values" else values
        )
    kept_values = (
        {*old_filter.kept_values} | toggled_values
        if event.is_checked
        else {*old_filter.kept_values} - toggled_values
    )
    filters[int(filter_index)] = RowFilter(
        old_filter.column,
        tuple(value for value in values if value in kept_values),
        tuple(value for value in values if value not in kept_values),
    )
    return tuple(filters)


def _update_overrides(state: FitPageState, event: ControlEvent) -> ImportOverrides | None:
    """Return the overrides after `event`, or None if it is not one that edits them."""
    overrides = state.overrides
    match event.name:
        case "option" | "option-text":
            name = validate_choice(IMPORT_OPTIONS, event.target.partition(":")[0])
            parse_value = parse_selected_value if event.name == "option" else parse_typed_value
            return _set_option(overrides, name, parse_value(name, event.value))
        case "answer":
            return _apply_answer(state, parse_answer_options(event.value or "{}"))
        case "reuse-overrides":
            return state.find_unused_overrides() or overrides
        case "discard-omitted":
            filters = (
                row_filter
                for row_filter in overrides.filters
                if row_filter.kept_values or row_filter.dropped_values
            )
            return ImportOverrides(overrides.roles, tuple(filters))
        case (
            "filter" | "remove-filter" | "filter-value" | "filter-all-values" | "filter-new-values"
        ):
            return replace(overrides, filters=_update_filters(state, event))
    return None


def _set_constraint(state: FitPageState, constraint_type: str, key: str, text: str) -> FitPageState:
    """Set or, if `text` is blank, clear one constraint of parameter `key`.

    A fixed value excludes bounds and a prior, so setting either clears the other.
    """
    constraints: dict[str, Any] = {
        name: dict(getattr(state, name)) for name in ("fixed", "bounds", "priors")
    }
    constraints[constraint_type].pop(key, None)
    if text.strip():
        constraints[constraint_type][key] = validate_constraint(constraint_type, key, text)
        for other_type in ("bounds", "priors") if constraint_type == "fixed" else ("fixed",):
            constraints[other_type].pop(key, None)
    constraints = {name: tuple(sorted(texts.items())) for name, texts in constraints.items()}
    return replace(state, **constraints)


def _toggle_model(state: FitPageState, model_id: str, *, is_selected: bool) -> FitPageState:
    """Select or deselect `model_id`. The default model stays first, and one must remain."""
    selected_ids = {*state.models, parse_model_id(model_id)} - (
        set() if is_selected else {model_id}
    )
    if not selected_ids:
        raise InputError("A fit needs a model. Tick another first.")
    return replace(state, models=tuple(sorted(selected_ids, key=_get_model_sort_key)))


def _get_model_sort_key(model_id: str) -> tuple[bool, int, str]:
    """Return a key that sorts the default model first, and composed models after their learner."""
    learner_id = model_id.partition(COMPONENT_SEPARATOR)[0]
    return model_id != DEFAULT_MODEL_ID, MODEL_IDS.index(learner_id), model_id


def handle_event(
    state: FitPageState, event: ControlEvent
) -> FitPageState | StateUpdate[FitPageState]:
    """Return the state after `event`. Any change to the fit withdraws a request for recovery."""
    name, value, target = event
    if name in ("shown", "person", "pick"):
        return apply_control_value(state, "person" if name == "pick" else name, value)
    if name == "learner":
        return replace(state, draft_learner=validate_choice(MODEL_IDS, value))
    if name == "component":
        checked_ids = {validate_choice(COMPONENTS, target)} if event.is_checked else set()
        return replace(state, draft_components=state.draft_components - {target} | checked_ids)
    state = replace(state, is_recovery_requested=name == "recover")
    if (overrides := _update_overrides(state, event)) is not None:
        return state.replace_overrides(overrides)
    match name:
        case "recover":
            return state
        case "data":
            return _switch_data_source(state, parse_control_value(state, name, value))
        case "files":
            return _open_uploads(state, value)
        case "exclude-file":
            remaining_files = tuple(
                file for file in state.uploaded_files if not file.is_error_source(value)
            )
            return StateUpdate(
                replace(state, uploaded_files=remaining_files),
                "Left out "
                f"{format_count(len(state.uploaded_files) - len(remaining_files), 'file')}.",
            )
        case "clear-overrides":
            return StateUpdate(state.replace_overrides(ImportOverrides()), "Read afresh.")
        case "model":
            return _toggle_model(state, target, is_selected=event.is_checked)
        case "add-model" | "remove-model":
            return _toggle_model(state, value, is_selected=name == "add-model")
        case "fixed" | "bounds" | "priors":
            return _set_constraint(state, name, target, value)
    return apply_control_value(state, name, value)
