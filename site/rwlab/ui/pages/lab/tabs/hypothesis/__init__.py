"""The "Test a prediction" tab: a hypothesis's verdict under every model, and a parameter sweep."""

from collections.abc import Sequence

from rwcore.common.errors import InputError
from rwcore.common.tables import CSV_CHUNK_SIZE
from rwcore.design import Design
from rwcore.hypotheses.formatting import Hypothesis
from rwcore.hypotheses.parameter_sweep import SweepPlan
from rwcore.hypotheses.parser import require_hypotheses
from rwcore.hypotheses.sweep_results import ContrastResult
from rwlab.ui.framework.dom_patch import (
    DomPatch,
    RenderStream,
    YieldPoint,
    interleave_progress,
    stream_download,
)
from rwlab.ui.pages.lab.examples import build_file_name
from rwlab.ui.pages.lab.parse_cache import require_designs
from rwlab.ui.pages.lab.state import LabPageState
from rwlab.ui.pages.lab.tabs.base import LabTab, TabContext
from rwlab.ui.pages.lab.tabs.hypothesis import editor, sweep_controls
from rwlab.ui.pages.lab.tabs.hypothesis.sweep_chart import SweepAxisLabel, build_sweep_patch
from rwlab.ui.pages.lab.tabs.hypothesis.verdict_table import VerdictTableRenderer

MAX_FAST_SWEEP_UPDATES = 30_000_000
"""A sweep of at most this many updates is rendered before the robustness, which is slower."""


def _build_busy_patch(*element_ids: str, is_busy: bool) -> DomPatch:
    return DomPatch(
        attributes={element_id: {"aria-busy": str(is_busy).lower()} for element_id in element_ids}
    )


def _render_verdicts(table: VerdictTableRenderer) -> RenderStream:
    """Compute and render every model's verdict, without its robustness."""
    yield from table.compute_verdicts()
    yield table.build_patch()
    yield _build_busy_patch("verdict-results", is_busy=False)


def _render_sweep(
    state: LabPageState, plans: list[SweepPlan], hypotheses: Sequence[Hypothesis]
) -> RenderStream:
    """Run the sweep of `plans`, and render the contrast of `hypotheses` across it."""
    contrast = ContrastResult(
        (yield from sweep_controls.run_cached_sweep(state, plans)), hypotheses
    )
    yield 1.0
    parameters = sweep_controls.list_sweepable_parameters(state, plans[0].design)
    keys = [axis.key for axis in plans[0].sweep_axes]
    labels = [
        SweepAxisLabel(parameters[key].name, parameters[key].symbol)
        if key in parameters
        else SweepAxisLabel(key, key)
        for key in keys
    ]
    patch = build_sweep_patch(contrast, plans, labels)
    patch.set_visibility(sweep_results=True)
    # Building a large heatmap uses up one time slice.
    yield YieldPoint.DEBOUNCE
    yield patch
    yield _build_busy_patch("sweep-results", is_busy=False)


def _prepare_sweep(state: LabPageState, design: Design) -> tuple[list[SweepPlan], DomPatch]:
    """Return the sweep plans, empty if invalid or unset, and the patch for the sweep controls."""
    plans, error_message = [], ""
    try:
        plans = sweep_controls.build_sweep_plans(state, design) if state.sweep.ranges else []
    except InputError as error:
        error_message = str(error)
    patch = sweep_controls.build_sweep_controls_patch(state, design)
    patch.html["sweep-problem"] = error_message
    if not plans:
        patch.set_visibility(sweep_results=False)
    return plans, patch


def _render_tab(tab: TabContext) -> RenderStream:
    """Render the hypothesis editor, then the verdicts, the robustness and the sweep."""
    yield _build_busy_patch("verdict-results", "sweep-results", is_busy=True)
    if tab.context.is_dragging:
        yield YieldPoint.DEBOUNCE
    state = tab.state
    designs = tab.designs
    patch, is_valid = editor.build_hypotheses_patch(designs[0])
    yield patch
    if not is_valid:
        return
    hypotheses, (plans, patch) = require_hypotheses(designs[0]), _prepare_sweep(state, designs[0])
    yield patch
    yield YieldPoint.DEBOUNCE
    table = VerdictTableRenderer(designs, hypotheses)
    stages = [_render_verdicts(table), table.render_robustness()]
    if plans:
        is_fast = sum(plan.estimate_update_count() for plan in plans) <= MAX_FAST_SWEEP_UPDATES
        stages.insert(1 if is_fast else 2, _render_sweep(state, plans, hypotheses))
    for stage in stages:
        yield from stage
        yield YieldPoint.DEBOUNCE


def _export_verdicts_csv(state: LabPageState) -> RenderStream:
    """Download every model's verdict and robustness as CSV."""
    designs = require_designs(state)
    verdicts = yield from VerdictTableRenderer(
        designs, require_hypotheses(designs[0])
    ).compute_table()
    yield from stream_download(
        build_file_name(state.text, "-verdicts.csv"), verdicts.iter_csv_chunks()
    )


def _export_sweep_csv(state: LabPageState) -> RenderStream:
    """Download the contrast at every swept parameter set as CSV."""
    design = require_designs(state)[0]
    hypotheses, plans = require_hypotheses(design), sweep_controls.build_sweep_plans(state, design)
    contrast = ContrastResult(
        (yield from sweep_controls.run_cached_sweep(state, plans)), hypotheses
    )
    name = build_file_name(state.text, "-sweep.csv")
    yield from stream_download(
        name, interleave_progress(contrast.iter_csv_chunks(), len(contrast) // CSV_CHUNK_SIZE + 2)
    )


TAB = LabTab(
    "prediction",
    "Test a prediction",
    _render_tab,
    event_handlers={
        "hypothesis": editor.edit_hypothesis,
        "add-hypothesis": editor.add_hypothesis,
        "remove-hypothesis": editor.remove_hypothesis,
        "add-probes": editor.add_probes,
        "vary1": sweep_controls.select_sweep_parameter,
        "vary2": sweep_controls.select_sweep_parameter,
        "map-point": sweep_controls.move_to_nearest_point,
        "nudge": sweep_controls.step_along_axis,
    },
    exports={"verdicts-csv": _export_verdicts_csv, "sweep-csv": _export_sweep_csv},
)
