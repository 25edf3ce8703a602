"""The registry of the lab's tabs. At most one is open, below the main chart."""

from rwlab.ui.components.markup import join_markup, render_tag
from rwlab.ui.framework.dom_patch import DomPatch
from rwlab.ui.pages.lab.state import LabPageState
from rwlab.ui.pages.lab.tabs import (
    compare,
    exercise,
    figure,
    hypothesis,
    methods,
    probes_and_errors,
    trial_by_trial,
)

TABS = {
    tab.id: tab
    for tab in (
        probes_and_errors.TAB,
        trial_by_trial.TAB,
        compare.TAB,
        hypothesis.TAB,
        figure.TAB,
        methods.TAB,
        exercise.TAB,
    )
}
_TAB_BUTTONS = join_markup(
    render_tag(
        "button",
        tab.name,
        type="button",
        name="tool",
        value=tab.id,
        id=f"open-{tab.id}",
        aria_controls=f"tool-{tab.id}",
    )
    for tab in TABS.values()
)


def build_tabs_patch(state: LabPageState) -> DomPatch:
    """Build the patch that renders the tab buttons and shows only the open tab."""
    patch = DomPatch(html={"tab-buttons": _TAB_BUTTONS})
    for tab_id in TABS:
        patch.attributes[f"open-{tab_id}"] = {"aria-expanded": str(tab_id == state.tool).lower()}
        patch.attributes[f"tool-{tab_id}"] = {"hidden": tab_id != state.tool}
    patch.attributes["workbench"] = {"data-stepping": state.tool == trial_by_trial.TAB.id}
    return patch
