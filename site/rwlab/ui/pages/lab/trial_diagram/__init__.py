"""Diagrams of the selected trial in two adjacent runs, with a sentence that explains the update."""

from collections.abc import Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from rwcore.common.job import Job
from rwcore.common.parameter import truncate_text
from rwcore.design import Design, SettingKey
from rwcore.engine import Result, Run, TrialBreakdown, compute_trial_breakdowns
from rwcore.engine.trial_breakdown import MAX_BREAKDOWN_CUES, collect_lambdas
from rwlab.ui.components.markup import format_count, render_tag
from rwlab.ui.components.trial_breakdown import format_realized_trial_type, format_run_name
from rwlab.ui.framework.dom_patch import DomPatch
from rwlab.ui.framework.page import JobCache
from rwlab.ui.framework.session_local import SessionLocal
from rwlab.ui.pages.lab.playback import SelectedTrial
from rwlab.ui.pages.lab.sliders import SEQUENCE_COUNT_SLIDER
from rwlab.ui.pages.lab.trial_diagram.explanation import UpdateExplanation
from rwlab.ui.pages.lab.trial_diagram.stacks import (
    CueTerms,
    StackDiagram,
    build_stack_diagram,
    compute_target,
    is_error_based_on_prediction,
)
from rwlab.ui.pages.lab.trial_diagram.svg import DiagramScale, render_diagram

BREAKDOWN_CHUNK_SIZE = 50
"""Breakdowns are computed in chunks, because reaching a trial simulates all earlier ones."""

_BREAKDOWN_CACHES = SessionLocal(lambda: [JobCache[list[TrialBreakdown]]() for _ in range(2)])
"""One cache for each of the two diagrams."""


class _RunDiagram(NamedTuple):
    """One run's diagram, with the trial that it shows."""

    run: Run
    trial: TrialBreakdown
    cues: CueTerms
    diagram: StackDiagram


def _select_run_pair(result: Result, selected_index: int) -> list[int]:
    """Return the indices of the selected run and a neighbor.

    Selecting the neighbor keeps the order of the two.
    """
    run_indices = [run_index for run_index, run in enumerate(result.runs) if run.group.trial_count]
    start = max(min(run_indices.index(selected_index) // 2 * 2, len(run_indices) - 2), 0)
    return run_indices[start : start + 2]


def _build_run_diagram(
    selection: SelectedTrial, run: Run, chunk_size: int, slot_index: int
) -> Job[_RunDiagram | str]:
    """Build the diagram of the trial of `run` that matches `selection`.

    If there is none, return a message that says why.
    """
    design, (index, position) = selection.design, selection.phase_position
    phase_length = sum(phase.trial_count for phase in run.group.phases[index : index + 1])
    if phase_length < position:
        count_text = f"only {format_count(phase_length, 'trial')}" if phase_length else "no trials"
        return (
            f"This group has {count_text} in {truncate_text(design.get_phase_name(index + 1), 30)}."
        )
    trial_number = selection.find_matching_trial(run.group)
    first_number = (trial_number - 1) // chunk_size * chunk_size + 1
    trial_numbers = range(first_number, first_number + chunk_size)
    trials = yield from _BREAKDOWN_CACHES.get()[slot_index].run_cached(
        (design.inputs, run.group, run.outcome, trial_numbers),
        lambda: compute_trial_breakdowns(design, run.group, run.outcome, trial_numbers),
    )
    if trial_number - first_number >= len(trials):
        return "The run diverged before this trial."
    trial = trials[trial_number - first_number]
    present_cues = run.group.active_cues[trial.trial_type.cues]
    if not all(cue in trial.cue_terms for cue in present_cues):
        return f"This trial involves over {MAX_BREAKDOWN_CUES} cues, which is too many to picture."
    cues = {cue: trial.cue_terms[cue] for cue in present_cues}
    return _RunDiagram(run, trial, cues, build_stack_diagram(design.model, trial, cues))


def _list_targets(design: Design, run_diagram: _RunDiagram) -> list[float]:
    """Return the learning target for each λ that occurs in the run."""
    lambdas = collect_lambdas(design, run_diagram.run.group, run_diagram.run.outcome)
    return [compute_target(design.model, run_diagram.trial, lam) for lam in lambdas]


def _list_extents(result: Result, run_diagram: _RunDiagram) -> list[float]:
    """Return the values that the scale must cover.

    They include the whole run's range, so that the scale is fixed during playback, unless a
    divergence would dwarf the current trial.
    """
    run, extents = run_diagram.run, run_diagram.diagram.extents
    if result.divergence_notes:
        return extents
    arrays = (
        [run.v, run.prediction] if is_error_based_on_prediction(result.design.model) else [run.v]
    )
    return [
        *extents,
        *(float(extreme) for array in arrays for extreme in (array.min(), array.max())),
    ]


def _build_scales(
    result: Result, run_diagrams: Mapping[int, _RunDiagram], tones: Mapping[str, str]
) -> dict[int, DiagramScale]:
    """Return a scale for each run index, with a shared range but the run's largest λ as unit."""
    targets = {
        run_index: _list_targets(result.design, run_diagram)
        for run_index, run_diagram in run_diagrams.items()
    }
    extents = [
        0.0,
        *chain(
            *targets.values(),
            *(_list_extents(result, run_diagram) for run_diagram in run_diagrams.values()),
        ),
    ]
    low, high = min(extents), max(extents) if any(extents) else 1
    return {
        run_index: DiagramScale(
            low, high, max(map(abs, run_targets)) or high - low, tones
        ).fit_decimals(run_diagrams[run_index].diagram)
        for run_index, run_targets in targets.items()
    }


def _render_trial_type(trial: TrialBreakdown) -> str:
    """Render the cues and the sign separately, so that truncating long names keeps the sign."""
    label = format_realized_trial_type(trial)
    cues = label.rstrip("+-")
    return render_tag("span", cues) + label.removeprefix(cues)


def _get_beta_symbol(design: Design, run: Run, trial: TrialBreakdown) -> str:
    """Return the symbol for the rate that `trial` used, as the sliders name it."""
    if not design.model.find_parameter("beta"):
        return "β"
    used_beta, base_beta = (
        trial.terms["beta"],
        design.resolve_value(SettingKey("beta", outcome=run.outcome), run.group),
    )
    if used_beta != base_beta and used_beta == trial.terms["betan"]:
        return "β⁻"
    return (
        "2β"
        if used_beta != base_beta and trial.is_reinforced and trial.trial_type.sign == "++"
        else "β"
    )


def _explain_update(
    design: Design, run_diagram: _RunDiagram, scale: DiagramScale
) -> tuple[str, list[str]]:
    """Return the HTML sentence on the update, and notes on what the diagram omits."""
    run, trial, cues, diagram = run_diagram
    outcome = truncate_text(run.outcome, 20) if len(run.group.outcome_names) > 1 else ""
    explanation = UpdateExplanation(
        design.model, trial, cues, diagram, scale, outcome, _get_beta_symbol(design, run, trial)
    )
    size_text, reason = explanation.describe_update()
    prefix = f"{size_text} in {truncate_text(format_run_name(run.group, run.outcome), 30)}:"
    return render_tag("b", prefix) + f" {reason}.", [
        diagram.note,
        explanation.describe_absent_cues(),
    ]


def build_diagram_patch(
    selection: SelectedTrial,
    results: Sequence[Result],
    tones: Mapping[str, str],
    *,
    is_dragging: bool,
) -> Job[DomPatch]:
    """Build the patch for both diagrams and the explanation.

    `tones` maps cues to their chart colors. While `is_dragging`, no later trials are computed in
    advance, because the next frame would invalidate them.
    """
    design = selection.design
    result = next(entry for entry in results if entry.design.model is design.model)
    diagrams_or_messages: dict[int, _RunDiagram | str] = {}
    for slot_index, run_index in enumerate(_select_run_pair(result, selection.run_index)):
        run, chunk_size = result.runs[run_index], 1 if is_dragging else BREAKDOWN_CHUNK_SIZE
        diagrams_or_messages[run_index] = yield from _build_run_diagram(
            selection, run, chunk_size, slot_index
        )
    run_diagrams = {
        run_index: entry
        for run_index, entry in diagrams_or_messages.items()
        if isinstance(entry, _RunDiagram)
    }
    scales, patch = _build_scales(result, run_diagrams, tones), DomPatch()
    for slot_index, (run_index, entry) in enumerate(diagrams_or_messages.items()):
        run, element_id = result.runs[run_index], f"trial-diagram-{slot_index}"
        patch.html[f"{element_id}-group"] = format_run_name(run.group, run.outcome)
        pressed = str(run_index == selection.run_index).lower()
        patch.attributes[f"{element_id}-group"] = {"value": str(run_index), "aria-pressed": pressed}
        if isinstance(entry, str):
            patch.html |= {
                f"{element_id}-type": "",
                f"{element_id}-picture": render_tag("p", entry, class_="help"),
            }
        else:
            patch.html[f"{element_id}-type"] = _render_trial_type(entry.trial)
            patch.html[f"{element_id}-picture"] = render_diagram(scales[run_index], entry.diagram)
    selected_entry = diagrams_or_messages[selection.run_index]
    explanation, notes = (
        (selected_entry, [])
        if isinstance(selected_entry, str)
        else _explain_update(design, selected_entry, scales[selection.run_index])
    )
    for entry in run_diagrams.values():
        if entry.trial.trial_number != selection.trial_number:
            phase = truncate_text(design.get_phase_name(entry.trial.phase_number), 30)
            notes.append(
                f"Both pictures are of trial {selection.phase_position[1]:,} of {phase}, "
                f"which is trial {entry.trial.trial_number:,} "
                f"in {truncate_text(entry.run.group.name, 30)}."
            )
    if len(results) > 1:
        notes.insert(0, f"Pictured under {design.model.name}.")
    if any(entry.run.orders > 1 for entry in run_diagrams.values()):
        notes.append(
            f"The chart averages {design.orders:,} random orders, and a picture follows one: "
            f"the one that is charted when “{SEQUENCE_COUNT_SLIDER.name}” is 1."
        )
    patch.html |= {
        "trial-explanation": explanation,
        "trial-diagrams-note": " ".join(filter(None, notes)),
    }
    patch.set_visibility(trial_diagram_1=len(diagrams_or_messages) > 1)
    return patch
