"""The "Trial by trial" tab: the selected trial's diagram and arithmetic, and the trial table."""

import time

from rwlab.ui.framework.dom_patch import DomPatch, RenderStream, YieldPoint
from rwlab.ui.framework.session_local import SessionLocal
from rwlab.ui.pages.lab import charts, trial_table
from rwlab.ui.pages.lab.parse_cache import require_designs
from rwlab.ui.pages.lab.playback import DIVERGENCE_CACHE, get_selected_trial, select_run
from rwlab.ui.pages.lab.run_selection import select_plotted_runs
from rwlab.ui.pages.lab.state import LabPageState
from rwlab.ui.pages.lab.tabs.base import LabTab, TabContext
from rwlab.ui.pages.lab.trial_diagram import build_diagram_patch

DIAGRAM_INTERVAL_SECONDS = 0.125
"""The minimum time between diagram renders in a drag, so the chart keeps its frame rate."""


class _Throttle:
    """A rate limiter for diagram renders."""

    _last_render_time = 0.0

    def try_acquire(self) -> bool:
        """Return whether the interval has elapsed, and restart it if so."""
        if is_due := time.monotonic() - self._last_render_time >= DIAGRAM_INTERVAL_SECONDS:
            self._last_render_time = time.monotonic()
        return is_due


_DIAGRAM_THROTTLE = SessionLocal(_Throttle)


def _render_tab(tab: TabContext) -> RenderStream:
    """Render the playback controls, the diagrams and, after a debounce, the table."""
    state, results, context = tab
    designs = tab.designs
    DIVERGENCE_CACHE.get().record_results(results)
    selection = get_selected_trial(state, designs)
    patch = DomPatch(
        html={"last-trial": f"of {selection.group.trial_count:,}"},
        values={"pick": selection.trial_number},
    )
    # The `disabled` attribute would drop the keyboard focus once the button is pressed.
    shows_all_trials = not charts.get_last_visible_trial(state, selection)
    patch.attributes["all-trials"] = {"aria-disabled": str(shows_all_trials).lower()}
    yield patch
    if not context.is_dragging or _DIAGRAM_THROTTLE.get().try_acquire():
        tones = charts.get_cue_tones(state, designs[0], select_plotted_runs(state, results))
        yield (
            yield from build_diagram_patch(
                selection, results, tones, is_dragging=context.is_dragging
            )
        )
    yield YieldPoint.DEBOUNCE
    yield (yield from trial_table.build_trial_table_patch(state, designs))


def _copy_table(state: LabPageState) -> RenderStream:
    yield from trial_table.copy_trial_table(state, require_designs(state))


TAB = LabTab(
    "trials",
    "Trial by trial",
    _render_tab,
    {"run": select_run},
    {"copy-table": _copy_table},
    reveal_element_id="playback",
)
