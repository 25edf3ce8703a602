"""The selected trial, and how the Play and step buttons advance it."""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import NamedTuple

from rwcore.design import Design, Group
from rwcore.design.schema import DesignInputs
from rwcore.engine import Result
from rwlab.ui.framework.page import ControlEvent, PlaybackConfig
from rwlab.ui.framework.session_local import SessionLocal
from rwlab.ui.pages.lab.parse_cache import parse_design_text
from rwlab.ui.pages.lab.state import RUN, LabPageState


class SelectedTrial(NamedTuple):
    """The trial that the "Trial by trial" tab explains."""

    design: Design
    run_index: int
    """An index into `design.group_outcome_pairs`."""
    trial_number: int
    """The 1-based number of the trial in its group."""

    @property
    def group(self) -> Group:
        return self.design.group_outcome_pairs[self.run_index][0]

    @property
    def outcome(self) -> str:
        return self.design.group_outcome_pairs[self.run_index][1]

    @property
    def is_last(self) -> bool:
        return self.trial_number == self.group.trial_count

    @property
    def phase_position(self) -> tuple[int, int]:
        """The index of the trial's phase, and the trial's 1-based number in that phase."""
        ends = list(accumulate(phase.trial_count for phase in self.group.phases))
        index = bisect_left(ends, self.trial_number)
        return index, self.trial_number - ends[index] + self.group.phases[index].trial_count

    def find_matching_trial(self, group: Group) -> int:
        """Return the number of the trial of `group` at the same position in the same phase.

        Where `group` has no such trial, return the last one before that position, or 0.
        """
        index, position = self.phase_position
        lengths = [phase.trial_count for phase in group.phases]
        return sum(lengths[:index]) + min(position, sum(lengths[index : index + 1]))


class _DivergenceCache:
    """The number of trials that each run completed before any divergence.

    Only a simulation gives these counts, and a playback step cannot wait for one.
    """

    def __init__(self) -> None:
        self._trial_counts: dict[DesignInputs, list[int]] = {}

    def record_results(self, results: Sequence[Result]) -> None:
        """Replace the stored trial counts with those of `results`."""
        self._trial_counts = {
            result.design.inputs: [run.trials for run in result.runs] for result in results
        }

    def has_next_trial(self, selection: SelectedTrial) -> bool:
        """Return whether playback can advance from `selection`.

        It stops one trial after a divergence, where the page reports the divergence.
        """
        trial_counts = self._trial_counts.get(selection.design.inputs)
        return not (
            selection.is_last
            or (trial_counts and selection.trial_number > trial_counts[selection.run_index])
        )


DIVERGENCE_CACHE = SessionLocal(_DivergenceCache)


def get_selected_trial(state: LabPageState, designs: Sequence[Design]) -> SelectedTrial:
    """Return the trial that `state` selects, clamped to an existing run and trial.

    `designs` holds the design under its main model, then under each compared model.
    """
    design = next(
        (candidate for candidate in designs if candidate.model.id == state.worked_model), designs[0]
    )
    run_indices = design.nonempty_run_indices
    run_index = state.run if state.run in run_indices else run_indices[0]
    return SelectedTrial(
        design, run_index, min(state.pick, design.group_outcome_pairs[run_index][0].trial_count)
    )


def _find_displayed_trial(state: LabPageState) -> SelectedTrial | None:
    """Return the selected trial of the current text, or else of the last valid text."""
    designs = (
        parse_design_text(state.text).designs or parse_design_text(state.last_valid_text).designs
    )
    return get_selected_trial(state, designs) if designs else None


def step_trial(state: LabPageState, offset: int) -> LabPageState:
    """Move the selection by `offset` trials, open its tab and hide the later trials."""
    if not (selection := _find_displayed_trial(state)):
        return state
    trial_number = min(max(selection.trial_number + offset, 1), selection.group.trial_count)
    return replace(state, tool="trials", so_far=True, pick=trial_number)


def select_run(state: LabPageState, event: ControlEvent) -> LabPageState:
    """Select the run at index `event.value`, keeping the trial's position in its phase."""
    selected = replace(state, run=int(RUN.parse_value(event.value)))
    if (before := _find_displayed_trial(state)) and (after := _find_displayed_trial(selected)):
        return replace(selected, pick=max(before.find_matching_trial(after.group), 1))
    return selected


def _start_playback(state: LabPageState) -> LabPageState:
    """Resume from the selected trial if it is visible and not the last, or else from trial 1."""
    selection = _find_displayed_trial(state)
    can_resume = (
        selection and state.tool == "trials" and DIVERGENCE_CACHE.get().has_next_trial(selection)
    )
    return step_trial(state if can_resume else replace(state, pick=1), 0)


def _advance_playback(state: LabPageState) -> LabPageState | None:
    """Return the state one trial later, or None if playback has ended."""
    selection = _find_displayed_trial(state)
    return (
        step_trial(state, 1)
        if selection and DIVERGENCE_CACHE.get().has_next_trial(selection)
        else None
    )


def _get_reveal_element_id(state: LabPageState) -> str:
    """Return the id of the element to scroll into view when playback opens the tab, or ""."""
    return "" if state.tool == "trials" else "play"


_NAVIGATION_EVENTS = ("pick", "step", "all-trials", "tool", "adjust")
_EDIT_EVENTS = ("text", "cell", "paste", "add", "remove-group", "remove-phase", "rewrite")
_LOAD_EVENTS = ("example", "new", "open", "convert")
PLAYBACK_CONFIG = PlaybackConfig(
    900,
    _advance_playback,
    (*_NAVIGATION_EVENTS, *_EDIT_EVENTS, *_LOAD_EVENTS),
    _start_playback,
    live_region_id="trial-explanation",
    get_reveal_element_id=_get_reveal_element_id,
)
