"""The selected trial's arithmetic, and the paginated table of trials."""

from collections.abc import Sequence

from rwcore.common.errors import InputError
from rwcore.common.job import Job
from rwcore.common.spreadsheet import escape_formula
from rwcore.design import Design, Group
from rwcore.engine import TrialBreakdown, compute_trial_breakdowns
from rwcore.engine.trial_breakdown import MAX_BREAKDOWN_CUES
from rwcore.models.base import Model
from rwlab.ui.components.markup import render_options, render_table, render_tag
from rwlab.ui.components.model_controls import show_equations
from rwlab.ui.components.trial_breakdown import (
    build_trial_table_header,
    describe_rounding,
    format_run_name,
    iter_trial_rows,
    render_trial_breakdown,
)
from rwlab.ui.framework.dom_patch import DomPatch, RenderStream
from rwlab.ui.framework.page import JobCache
from rwlab.ui.framework.session_local import SessionLocal
from rwlab.ui.pages.lab.association_graph import render_association_graph
from rwlab.ui.pages.lab.playback import get_selected_trial
from rwlab.ui.pages.lab.sliders import SEQUENCE_COUNT_SLIDER
from rwlab.ui.pages.lab.state import LabPageState

MAX_PAGE_ROWS = 400
MAX_COPIED_ROWS = 50_000

_BREAKDOWN_CACHE = SessionLocal(JobCache[list[TrialBreakdown]])


def _count_rows_per_trial(design: Design, group: Group) -> int:
    """Return the most table rows that one trial of `group` can take: one per listed cue."""
    cue_count = (
        len(group.cue_names)
        if design.model.absent_cues
        else max(map(len, group.active_cues.values()))
    )
    return min(cue_count, MAX_BREAKDOWN_CUES)


def _render_trial_table(
    model: Model,
    trials: Sequence[TrialBreakdown],
    selected_number: int,
    decimals: int,
    caption: str,
) -> str:
    """Render `trials` as clickable rows, marking those of trial `selected_number`."""
    rows, attributes = [], []
    for trial in trials:
        for row in iter_trial_rows(trial, decimals):
            rows.append(row)
            aria_current = "true" if trial.trial_number == selected_number else None
            attributes.append({"data-pick": trial.trial_number, "aria-current": aria_current})
    caption += describe_rounding(trials, decimals)
    return render_table(caption, build_trial_table_header(model), rows, attributes)


def build_trial_table_patch(state: LabPageState, designs: Sequence[Design]) -> Job[DomPatch]:
    """Build the patch for the selected trial's arithmetic, table page and association graph.

    `designs` holds the design under its main model, then under each compared model.
    """
    selection, has_compared_models = get_selected_trial(state, designs), len(designs) > 1
    (design, run_index, selected_number), group, outcome = (
        selection,
        selection.group,
        selection.outcome,
    )
    page_size = MAX_PAGE_ROWS // _count_rows_per_trial(design, group)
    first_number = (selected_number - 1) // page_size * page_size + 1
    trial_numbers = range(first_number, min(first_number + page_size, group.trial_count + 1))
    trials = yield from _BREAKDOWN_CACHE.get().run_cached(
        (design.inputs, run_index, trial_numbers),
        lambda: compute_trial_breakdowns(design, group, outcome, trial_numbers),
    )
    run_name = format_run_name(group, outcome) + (
        f" ({design.model.name})" if has_compared_models else ""
    )
    caption = (
        f"{run_name}: trials {first_number:,} to {trial_numbers[-1]:,} of {group.trial_count:,}."
    )
    if len(group.outcome_names) > 1:
        caption += f" Here + and - mean with and without {outcome}."
    if group.is_random and design.orders > 1:
        caption += (
            " This is one random order, the one that is plotted when "
            f"“{SEQUENCE_COUNT_SLIDER.name}” is 1."
        )
    if len(trial_numbers) < group.trial_count:
        caption += " Choose a trial to see others."
    if any(trial.is_truncated for trial in trials):
        caption += f" Only {MAX_BREAKDOWN_CUES} cues of a trial are listed; the CSV has them all."
    trial = next((trial for trial in trials if trial.trial_number == selected_number), None)
    run_names = {
        str(index): format_run_name(*design.group_outcome_pairs[index])
        for index in design.nonempty_run_indices
    }
    patch = DomPatch(
        html={
            "worked-model-choice": render_options(
                {candidate.model.id: candidate.model.name for candidate in designs}
            ),
            "run-choice": render_options(run_names),
            "working": render_trial_breakdown(design.model, trial, state.decimals, run_name)
            if trial
            else render_tag("p", "The run diverged before this trial."),
            "trial-table": _render_trial_table(
                design.model, trials, selected_number, state.decimals, caption
            ),
        },
        values={"run": str(run_index), "decimals": str(state.decimals)},
    )
    patch.values["worked_model"] = design.model.id
    patch.set_visibility(
        worked_model_label=has_compared_models, association_graph=state.graph and trial
    )
    if state.graph and trial:
        patch.html["association-graph"] = yield from render_association_graph(
            state, design, group, trial
        )
    show_equations(patch, design.model)
    return patch


def _escape_tsv_cell(text: str) -> str:
    """Escape `text` so that a spreadsheet pastes it as one literal cell."""
    cell = escape_formula(" ".join(text.split()))
    return '"' + cell.replace('"', '""') + '"' if cell.startswith('"') else cell


def copy_trial_table(state: LabPageState, designs: Sequence[Design]) -> RenderStream:
    """Copy the selected run's whole table to the clipboard as tab-separated values.

    Raise InputError if the table is too long or would omit cues.
    """
    selection = get_selected_trial(state, designs)
    design, group, outcome = selection.design, selection.group, selection.outcome
    if group.trial_count * _count_rows_per_trial(design, group) > MAX_COPIED_ROWS:
        raise InputError(f"That is more than {MAX_COPIED_ROWS:,} rows. Download the CSV instead.")
    trials = yield from compute_trial_breakdowns(
        design, group, outcome, range(1, group.trial_count + 1)
    )
    if any(trial.is_truncated for trial in trials):
        raise InputError(
            f"A trial has more than {MAX_BREAKDOWN_CUES} cues. Download the CSV instead."
        )
    run_columns = {"Model": design.model.name} if len(designs) > 1 else {}
    run_columns["Group"] = group.name
    if len(group.outcome_names) > 1:
        run_columns["Outcome"] = outcome
    run_cells = list(map(_escape_tsv_cell, run_columns.values()))
    lines = ["\t".join((*run_columns, *build_trial_table_header(design.model)))]
    for trial in trials:
        lines += ["\t".join((*run_cells, *row)) for row in iter_trial_rows(trial, state.decimals)]
        yield trial.trial_number / group.trial_count
    yield DomPatch(commands={"copy": "\n".join(lines) + "\n"})
