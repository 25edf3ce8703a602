"""The editor of the import: a control for each declared option, the row filters and a preview."""

import re
from collections.abc import Iterator

from rwcore.common.parameter import truncate_text
from rwcore.data import Roles
from rwcore.data.options.declaration import OptionType
from rwcore.data.options.roles import (
    COMMON_OPTIONS,
    IMPORT_OPTIONS,
    OPTION_GROUPS,
    TASK_COLUMN_ROLES,
    list_inapplicable_options,
)
from rwlab.ui.components.markup import (
    Markup,
    join_markup,
    render_button,
    render_options,
    render_table,
    render_tag,
)
from rwlab.ui.framework.dom_patch import DomPatch
from rwlab.ui.pages.fit.option_codecs import format_json, format_typed_value, list_option_texts
from rwlab.ui.pages.fit.overrides import FILTER_OPTION, ImportOverrides
from rwlab.ui.pages.fit.state import FitPageState
from rwlab.ui.pages.fit.uploads import list_column_values, list_headings, list_tables

_PREVIEW_ROW_COUNT, _MAX_PREVIEW_COLUMNS = 5, 80
_AUTOMATIC_CHOICE = {"": "Automatic"}


def _format_field_id(name: str) -> str:
    """Return the id of the element that holds the label and controls of the option `name`."""
    return f"option-field-{name}"


def _format_tooltip(name: str) -> str:
    """Return the help text of the option `name`, with a label in place of each flag."""

    def format_label(flag: re.Match[str]) -> str:
        option = IMPORT_OPTIONS.get(flag[1].replace("-", "_"))
        return f"“{option.label}”" if option else flag[0]

    return re.sub(r"--([a-z-]+)(?![a-z=-])", format_label, IMPORT_OPTIONS[name].help)


_FIELDSETS = join_markup(
    render_tag(
        "fieldset",
        render_tag("legend", title),
        *(
            render_tag(
                "div", id=_format_field_id(name), class_="control", title=_format_tooltip(name)
            )
            for name in options
            if name != FILTER_OPTION
        ),
    )
    for title, options in OPTION_GROUPS.items()
)
"""Constant, so that a text input is not replaced, and keeps its caret, when others change."""


def _render_select(name: str, label: str, choices: dict[str, str], selected_value: str) -> Markup:
    """Render a `<select>` from `choices`, which maps values to labels."""
    options = (
        render_tag("option", text, value=value, selected=value == selected_value)
        for value, text in choices.items()
    )
    return render_tag("select", *options, name=name, id=name, aria_label=label)


def _render_column_selects(
    name: str, columns: tuple[str, ...], headings: list[str], *, is_explicit: bool
) -> Iterator[Markup]:
    """Yield a `<select>` for each of `columns`, and one more if the option `name` takes several.

    Each choice's value is the complete JSON list of columns that selecting it would assign.
    """
    option = IMPORT_OPTIONS[name]
    for position in range(1 if option.is_scalar else len(columns) + 1):
        before, after = columns[:position], columns[position + 1 :]
        choices = dict(_AUTOMATIC_CHOICE) if is_explicit and not position else {}
        choices[format_json(before + after)] = (
            "Add another…" if before and position == len(columns) else "None"
        )
        for heading in (*headings, *columns):
            if heading not in before + after:
                choices[format_json((*before, heading, *after))] = truncate_text(heading)
        label = f"{option.label}, column {position + 1}" if position else option.label
        yield _render_select(f"option:{name}:{position}", label, choices, format_json(columns))


def _render_keyword_select(name: str, keywords: tuple[str, ...], *, is_explicit: bool) -> Markup:
    """Render the `<select>` of the option `name`. `keywords` holds its value, if it has one."""
    option = IMPORT_OPTIONS[name]
    choices = {format_json([keyword]): label for keyword, label in option.keywords.items()}
    if is_explicit or not keywords:
        choices = _AUTOMATIC_CHOICE | choices
    return _render_select(f"option:{name}:0", option.label, choices, format_json(keywords))


def _add_text_input(patch: DomPatch, name: str, roles: Roles, *, is_explicit: bool) -> Markup:
    """Return the text input of the option `name`, and add its text and placeholder to `patch`."""
    option, control_name = IMPORT_OPTIONS[name], f"option-text:{name}"
    text = format_typed_value(name, getattr(roles, name))
    item_hint = "column=value" if option.type is OptionType.CELL_FILTERS else "value"
    hint = (option.metavar.lower() or item_hint) + ("" if option.is_scalar else ", …")
    patch.values[control_name] = text if is_explicit else ""
    patch.attributes[control_name] = {"placeholder": text or ("None" if is_explicit else hint)}
    text_input = render_tag(
        "input", type="text", name=control_name, id=control_name, aria_label=option.label,
        autocomplete="off", spellcheck="false", autocapitalize="off",
    )  # fmt: skip
    return join_markup([text_input, render_tag("p", class_="problem", aria_live="polite")])


def _add_option_fields(
    patch: DomPatch, overrides: ImportOverrides, roles: Roles, headings: list[str]
) -> None:
    """Add to `patch` a field for each option, showing its explicit or inferred value in `roles`.

    An option that has no value is hidden if it is for the other task type, and otherwise marked
    `data-advanced`, which the style sheet shows on request, unless it is a common one.
    """
    patch.html["fit-options"] = _FIELDSETS
    explicit_values, inapplicable_names = (
        overrides.explicit_values,
        list_inapplicable_options(roles),
    )
    roles = ImportOverrides(roles).replace_options({**explicit_values}).roles
    for name, option in IMPORT_OPTIONS.items():
        if name == FILTER_OPTION:
            continue
        texts, is_explicit = list_option_texts(name, getattr(roles, name)), name in explicit_values
        if option.holds_cell_values or option.type is OptionType.PARAMETER_COLUMNS:
            controls = [_add_text_input(patch, name, roles, is_explicit=is_explicit)]
        elif option.type is OptionType.KEYWORD:
            controls = [_render_keyword_select(name, texts, is_explicit=is_explicit)]
        else:
            controls = list(_render_column_selects(name, texts, headings, is_explicit=is_explicit))
        label = render_tag("span", option.label, aria_hidden="true")
        patch.html[_format_field_id(name)] = join_markup([label, render_tag("div", *controls)])
        is_in_use = is_explicit or name in overrides.pending_options
        is_applicable = name not in inapplicable_names
        is_primary = is_applicable and (name in COMMON_OPTIONS or (texts and not option.keywords))
        patch.attributes[_format_field_id(name)] = {
            "hidden": not (is_in_use or is_applicable or name in TASK_COLUMN_ROLES),
            "data-advanced": not (is_in_use or is_primary),
            "data-explicit": is_in_use,
        }


def _add_filter_controls(patch: DomPatch, state: FitPageState, headings: list[str]) -> None:
    """Add to `patch` a fieldset for each row filter, and the `<select>` that creates one."""
    fieldsets = []
    for filter_index, (column, kept_values, _) in enumerate(state.overrides.filters):
        values, kept_set = list_column_values(state.files, column), set(kept_values)
        value_by_control = {
            f"filter-value:{filter_index}:{index}": value for index, value in enumerate(values)
        }
        patch.values |= {name: value in kept_set for name, value in value_by_control.items()}
        checkboxes = (
            render_tag(
                "label",
                render_tag("input", type="checkbox", name=name, id=name),
                truncate_text(value) or "(blank)",
                class_="tick",
            )
            for name, value in value_by_control.items()
        )
        toggle_all_name = f"filter-all-values:{filter_index}"
        actions = (
            render_button(toggle_all_name, "true", "All", css_class="ghost-button"),
            render_button(toggle_all_name, "false", "None", css_class="ghost-button"),
            render_button(
                f"remove-filter:{filter_index}",
                "",
                "Remove",
                f"Remove the filter by {column}",
                "ghost-button single-click",
            ),
        )
        legend = render_tag("legend", f"Keep rows whose {truncate_text(column)} is")
        checkbox_list = render_tag("div", *checkboxes, class_="scroll filter-values")
        fieldsets.append(render_tag("fieldset", legend, *actions, checkbox_list))
    columns = {heading: truncate_text(heading) for heading in headings}
    patch.html |= {
        "fit-filters": join_markup(fieldsets),
        "filter": render_options({"": "Filter by a column…"} | columns),
    }
    patch.values["filter"] = ""


def add_option_editor(
    patch: DomPatch, state: FitPageState, roles: Roles, generated_headings: list[str]
) -> None:
    """Add to `patch` the controls for `roles` and the filters, and the first file's first rows.

    `generated_headings` are the columns that the import adds to those of the files.
    """
    headings = list_headings(state.files)
    _add_option_fields(patch, state.overrides, roles, headings + generated_headings)
    _add_filter_controls(patch, state, headings)
    first_table, column_slice = list_tables(state.files)[0], slice(_MAX_PREVIEW_COLUMNS)
    rows = (
        [truncate_text(cell) for cell in row[column_slice]]
        for row in first_table.get_first_rows(_PREVIEW_ROW_COUNT)
    )
    patch.html["fit-table-preview"] = render_table(
        f"The first rows of {first_table.name}", first_table.headings[column_slice], rows
    )
