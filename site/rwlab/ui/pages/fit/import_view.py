"""The import report: how the files were read or why they were not, and what the user has set."""

from rwcore.common.formatting import join_names, join_quoted
from rwcore.common.parameter import quote_text, truncate_text
from rwcore.data import Answer, DataError, Question
from rwcore.data.options.declaration import OptionValue
from rwcore.data.options.roles import IMPORT_OPTIONS
from rwlab.ui.components.markup import (
    Markup,
    format_count,
    join_markup,
    render_button,
    render_options,
    render_tag,
)
from rwlab.ui.framework.dom_patch import DomPatch, RenderStream
from rwlab.ui.pages.fit.examples import EXAMPLES
from rwlab.ui.pages.fit.fit_cache import (
    ImportFailure,
    IncompleteOverridesError,
    LoadedDataset,
    list_generated_headings,
)
from rwlab.ui.pages.fit.option_codecs import format_json, list_option_texts, select_cell_values
from rwlab.ui.pages.fit.option_editor import add_option_editor
from rwlab.ui.pages.fit.overrides import ImportOverrides, RowFilter
from rwlab.ui.pages.fit.state import UPLOADED_DATA, FitPageState
from rwlab.ui.pages.fit.summary_view import render_summary

_MAX_ANSWER_BUTTONS = 6
_MAX_LISTED_VALUES = 4
_MAX_SHARED_VALUES = 100


def _render_answer(answer: Answer) -> Markup:
    """Render a list item with the button that gives `answer`, and its sample values."""
    samples = ", ".join(map(truncate_text, answer.sample_values))
    button = render_tag(
        "button", answer.label, *([" ", render_tag("small", samples)] if samples else []),
        type="button", name="answer", value=format_json(dict(answer.options)),
        class_="single-click",
    )  # fmt: skip
    return render_tag("li", button)


def _render_answers(answers: tuple[Answer, ...]) -> Markup:
    """Render `answers` in order: the likeliest as buttons, and any others in a `<select>`."""
    items = list(map(_render_answer, answers[:_MAX_ANSWER_BUTTONS]))
    if other_answers := answers[_MAX_ANSWER_BUTTONS:]:
        choices = {"": "Another answer…"} | {
            format_json(dict(answer.options)): answer.full_label for answer in other_answers
        }
        select = render_tag(
            "select", render_options(choices), name="answer", aria_label="Another answer",
            data_actions=True,
        )  # fmt: skip
        items.append(render_tag("li", select))
    return render_tag("ol", *items, class_="answer-list", aria_label="Answers, likeliest first")


def _render_import_error(state: FitPageState, error: Exception) -> Markup:
    """Render the message of `error`, with a control for each action that resolves it."""
    content = [render_tag("p", str(error))]
    if isinstance(error, Question):
        content.append(_render_answers(error.answers))
    actions = list(error.actions) if isinstance(error, IncompleteOverridesError) else []
    if isinstance(error, DataError):
        failed_files = [file for file in state.uploaded_files if file.is_error_source(error.file)]
        if 0 < len(failed_files) < len(state.files) and not isinstance(error, Question):
            subject = (
                truncate_text(failed_files[0].name)
                if len(failed_files) == 1
                else format_count(len(failed_files), "file")
            )
            actions.append(("exclude-file", error.file, f"Leave out {subject}"))
    if actions:
        buttons = (render_button(*action, css_class="single-click") for action in actions)
        content.append(render_tag("p", *buttons, class_="row"))
    return join_markup(content)


def _describe_option(name: str, value: OptionValue, max_count: int = _MAX_LISTED_VALUES) -> str:
    """Return the label of the option `name`, and up to `max_count` of the texts in `value`."""
    option, texts = IMPORT_OPTIONS[name], list_option_texts(name, value)
    if option.keywords and texts:
        keyword_label = option.keywords[texts[0]]
        return f"{option.label}: {keyword_label[0].lower()}{keyword_label[1:]}"
    return f"{option.label}: {join_quoted(texts, max_count) or 'none'}"


def _describe_filter(row_filter: RowFilter, max_count: int = _MAX_LISTED_VALUES) -> str:
    """Return the column of `row_filter`, and up to `max_count` kept or, if fewer, other values."""
    column, kept_values, dropped_values = row_filter
    if len(kept_values) > max(len(dropped_values), _MAX_LISTED_VALUES):
        exceptions = f" but {join_quoted(dropped_values, max_count)}" if dropped_values else ""
        return f"Rows by {quote_text(column)}: all{exceptions}"
    return f"Rows by {quote_text(column)}: {join_quoted(kept_values, max_count) or 'none'}"


def _list_overrides(overrides: ImportOverrides) -> list[tuple[str, str]]:
    """Return the description of each option and filter, and the event that removes it."""
    return [
        (_describe_option(name, value), f"option:{name}")
        for name, value in overrides.explicit_values.items()
    ] + [
        (_describe_filter(row_filter), f"remove-filter:{filter_index}")
        for filter_index, row_filter in enumerate(overrides.filters)
    ]


def _render_overrides(state: FitPageState) -> Markup:
    """Render the overrides in effect, each with a button that removes it, or any set aside."""
    if items := _list_overrides(state.overrides):
        chips = (
            render_tag(
                "li", text, render_button(name, "", "×", f"Remove {text}", "icon single-click")
            )
            for text, name in items
        )
        return join_markup([render_tag("b", "Your corrections"), render_tag("ul", *chips)])
    if not (unused_overrides := state.find_unused_overrides()):
        return Markup()
    if missing_columns := unused_overrides.find_missing_columns(state.schemas):
        return render_tag(
            "p",
            "Your earlier corrections are set aside, as this data has no such column: "
            f"{join_quoted(missing_columns)}.",
        )
    descriptions = "; ".join(text for text, _ in _list_overrides(unused_overrides))
    return render_tag(
        "p",
        f"Your corrections to files with other headings are set aside ({descriptions}). ",
        render_button("reuse-overrides", "", "Apply them here", css_class="link single-click"),
    )


def _describe_omitted_values(overrides: ImportOverrides) -> str:
    """Return what the sender of a link must pass on, or "" if the link holds all `overrides`."""
    descriptions = [
        _describe_option(name, value, _MAX_SHARED_VALUES)
        for name, value in select_cell_values(overrides.explicit_values).items()
    ] + [_describe_filter(row_filter, _MAX_SHARED_VALUES) for row_filter in overrides.filters]
    if not descriptions:
        return ""
    return f"A link holds no values from your data, so pass these on. {'. '.join(descriptions)}."


def render_data_source(state: FitPageState) -> DomPatch:
    """Render the name of the data source, which is known before any file is parsed."""
    if state.data != UPLOADED_DATA:
        description = join_markup(
            [render_tag("b", "Simulated data."), EXAMPLES[state.data].description], " "
        )
    elif state.uploaded_files:
        names = join_names((truncate_text(file.name) for file in state.uploaded_files), 3)
        description = join_markup(
            [render_tag("b", f"{format_count(len(state.uploaded_files), 'file')}:"), names], " "
        )
    else:
        description = join_markup(
            [
                render_tag("b", "No file is open."),
                "A link keeps the set-up, but never the data. Open the files to fit them.",
            ],
            " ",
        )
    patch = DomPatch({"fit-source": description}, commands={"guard": bool(state.uploaded_files)})
    patch.set_visibility(
        fit_example_download=state.data != UPLOADED_DATA,
    )
    patch.attributes["fit-file-picker"] = {
        "data-has-uploads": state.data == UPLOADED_DATA or bool(state.uploaded_files)
    }
    return patch


def render_import_report(
    state: FitPageState, loaded_dataset: LoadedDataset | ImportFailure, open_details: frozenset[str]
) -> RenderStream:
    """Render the import's summary or its error, and the option editor if that section is open."""
    is_imported = isinstance(loaded_dataset, LoadedDataset)
    is_parsed = bool(state.files) and not any(file.error_message for file in state.files)
    patch = DomPatch(
        {
            "fit-overrides": _render_overrides(state) if is_parsed else "",
            "link-note": _describe_omitted_values(state.overrides),
        }
    )
    patch.set_visibility(
        fit_summary=is_imported,
        fit_import_error=state.files and not is_imported,
        fit_option_editor=is_parsed,
    )
    if isinstance(loaded_dataset, LoadedDataset):
        import_result = loaded_dataset.import_result
        roles = import_result.roles
        patch.html |= render_summary(loaded_dataset.summary, import_result)
        patch.html["fit-notes"] = join_markup(
            render_tag("li", note) for note in import_result.notes
        )
    else:
        error, roles = loaded_dataset
        patch.html["fit-import-error"] = _render_import_error(state, error)
        if isinstance(error, IncompleteOverridesError):
            patch.attributes["fit-option-editor"]["open"] = True
    if is_parsed and "options" in open_details:
        add_option_editor(patch, state, roles, (yield from list_generated_headings(state)))
    yield patch
