"""The menus that edit hypotheses. The design's `@predict` directives are their only storage."""

from itertools import combinations, islice

from rwcore.common.errors import InputError
from rwcore.design import Design, DesignError, Directive, editing
from rwcore.engine.probes import list_probes
from rwcore.hypotheses.formatting import Hypothesis, format_probe
from rwcore.hypotheses.parser import MAX_HYPOTHESES, parse_hypothesis
from rwlab.ui.components.markup import join_markup, render_button, render_options, render_tag
from rwlab.ui.framework.dom_patch import DomPatch
from rwlab.ui.framework.page import ControlEvent, StateUpdate
from rwlab.ui.pages.lab.event_handlers import apply_text_edit
from rwlab.ui.pages.lab.parse_cache import require_designs
from rwlab.ui.pages.lab.state import LabPageState

MAX_MENU_PROBES = 300
MAX_GENERATED_PROBES = 24
_OPERATOR_LABELS = {"<": "is below", ">": "is above"}
_ZERO_OPTION = {"0": "zero"}


def _list_probe_labels(design: Design) -> list[str]:
    return [format_probe(probe, design) for probe in list_probes(design)[:MAX_MENU_PROBES]]


def _suggest_hypothesis(design: Design) -> str:
    """Return a hypothesis that `design` lacks, preferably comparing one probe in two groups."""
    probes = list_probes(design)[:MAX_GENERATED_PROBES]
    pairs = sorted(combinations(probes, 2), key=lambda pair: pair[0].compound != pair[1].compound)
    texts = [
        f"{format_probe(left, design)} < {format_probe(right, design)}" for left, right in pairs
    ]
    texts += [f"{format_probe(probe, design)} > 0" for probe in probes]
    existing_texts = {directive.text for directive in design.directives}
    return next((text for text in texts if text not in existing_texts), texts[0])


def _get_predict_directives(design: Design) -> list[Directive]:
    return [directive for directive in design.directives if directive.name == "predict"]


def _render_menus(
    patch: DomPatch, index: int, hypothesis: Hypothesis, probe_labels: list[str]
) -> list[str]:
    """Return the three menus of `hypothesis`, and add their values to `patch`.

    An operand that only the text can express, such as a difference, becomes an extra option.
    """
    probes = {label: label for label in probe_labels}
    left, right = hypothesis.left.label, hypothesis.right.label
    parts = {
        "left": ("First probe", left, probes | {left: left}),
        "sign": ("Direction", hypothesis.operator, _OPERATOR_LABELS),
        "right": ("Second probe", right, probes | {right: right} | _ZERO_OPTION),
    }
    menus: list[str] = []
    for part, (label, value, choices) in parts.items():
        name = f"hypothesis:{index}:{part}"
        patch.values[name] = value
        menus.append(
            render_tag("select", render_options(choices), name=name, id=name, aria_label=label)
        )
    return menus


def build_hypotheses_patch(design: Design) -> tuple[DomPatch, bool]:
    """Return the editor's patch, and whether there are hypotheses and all are valid."""
    patch, directives, probe_labels = (
        DomPatch(),
        _get_predict_directives(design),
        _list_probe_labels(design),
    )
    rows, is_valid = [], bool(directives)
    for index, directive in enumerate(directives[:MAX_HYPOTHESES] if probe_labels else ()):
        try:
            row = _render_menus(
                patch,
                index,
                parse_hypothesis(directive.text, design, directive.location),
                probe_labels,
            )
        except DesignError as error:
            error_parts = (
                render_tag("code", directive.text),
                render_tag("br"),
                f"Line {error.line}: {error.message}",
            )
            row, is_valid = [render_tag("p", *error_parts, class_="alert")], False
        remove_button = render_button(
            "remove-hypothesis", index, "×", "Remove this comparison", "icon single-click"
        )
        rows.append(render_tag("li", *row, remove_button))
    if probe_labels and not directives:
        rows.append(
            render_tag(
                "li",
                *_render_menus(
                    patch, 0, parse_hypothesis(_suggest_hypothesis(design), design), probe_labels
                ),
            )
        )
    if len(directives) > MAX_HYPOTHESES:
        rows.append(render_tag("li", f"The limit is {MAX_HYPOTHESES} comparisons.", class_="alert"))
    is_valid &= bool(probe_labels) and len(directives) <= MAX_HYPOTHESES
    patch.html["hypothesis-list"] = join_markup(rows)
    patch.set_visibility(
        no_probes=not probe_labels,
        hypothesis_editor=probe_labels,
        add_hypothesis=len(directives) < MAX_HYPOTHESES,
        verdict_results=is_valid,
        sweep=is_valid,
    )
    # One button serves both purposes, so that it keeps the keyboard focus.
    patch.html["add-hypothesis"] = (
        "Add a comparison that must also hold" if directives else "Test it under every model"
    )
    patch.attributes["add-hypothesis"]["class"] = (
        "ghost-button single-click" if directives else "primary single-click"
    )
    return patch, is_valid


def _set_hypotheses(state: LabPageState, texts: list[str]) -> LabPageState:
    return apply_text_edit(state, editing.set_directives(state.text, "predict", texts))


def _require_design_with_probes(state: LabPageState) -> Design:
    """Return the main design. Raise InputError if it has an error or no probes."""
    if not list_probes(design := require_designs(state)[0]):
        raise InputError("Add a test phase first.")
    return design


def add_hypothesis(state: LabPageState, event: ControlEvent) -> LabPageState:
    """Append a suggested hypothesis, up to `MAX_HYPOTHESES`."""
    texts = editing.get_directives(state.text, "predict")
    return _set_hypotheses(
        state, [*texts, _suggest_hypothesis(_require_design_with_probes(state))][:MAX_HYPOTHESES]
    )


def remove_hypothesis(state: LabPageState, event: ControlEvent) -> LabPageState:
    """Remove the hypothesis at index `event.value`."""
    texts = editing.get_directives(state.text, "predict")
    return _set_hypotheses(
        state, [text for index, text in enumerate(texts) if index != int(event.value)]
    )


def edit_hypothesis(state: LabPageState, event: ControlEvent) -> LabPageState:
    """Set one part of a hypothesis. `event.target` is "index:left", ":sign" or ":right"."""
    design, (index_text, _, part) = _require_design_with_probes(state), event.target.partition(":")
    texts = editing.get_directives(state.text, "predict") or [_suggest_hypothesis(design)]
    if (index := int(index_text)) >= len(texts):
        return state
    try:
        hypothesis = parse_hypothesis(texts[index], design)
        parts = {
            "left": hypothesis.left.label,
            "sign": hypothesis.operator,
            "right": hypothesis.right.label,
        }
        # Choosing the other operand's probe swaps the operands.
        parts |= {other: parts[part] for other, value in parts.items() if value == event.value}
        texts[index] = str(
            parse_hypothesis(" ".join((parts | {part: event.value}).values()), design)
        )
    except DesignError as error:
        raise InputError(error.message) from None
    return _set_hypotheses(state, texts)


def add_probes(state: LabPageState, event: ControlEvent) -> StateUpdate[LabPageState]:
    """Append a phase that probes each group's cues and training compounds."""
    groups = require_designs(state)[0].groups
    phase_count, rows = max(len(group.phases) for group in groups), editing.parse_grid(state.text)
    for group, row in zip(groups, filter(any, rows), strict=True):
        cues = (cue for cue in group.cue_names if cue not in group.configural_members)
        compounds = dict.fromkeys(
            [*cues, *(trial_type.compound_name for trial_type in group.trial_types)]
        )
        row[phase_count + 1 :] = [
            "/".join(f"#{compound}" for compound in islice(compounds, MAX_GENERATED_PROBES))
        ]
    return StateUpdate(
        apply_text_edit(state, editing.set_grid(state.text, rows)), "Added a test phase."
    )
