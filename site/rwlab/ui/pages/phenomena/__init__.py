"""The phenomena page, which shows one phenomenon at a time. The build renders the scoreboard."""

from dataclasses import replace
from functools import lru_cache
from itertools import product

from rwcore.common.parameter import Parameter
from rwcore.design import read_design
from rwcore.engine import iter_csv_chunks, run_designs
from rwcore.phenomena import MODEL_VARIANTS, PHENOMENA, ModelVariant, Phenomenon, RobustnessResult
from rwcore.phenomena.lab_design import build_lab_design
from rwcore.phenomena.robustness import evaluate_cell
from rwcore.phenomena.trajectories import find_influential_parameters
from rwlab.ui.components.markup import join_markup, render_slider, render_table
from rwlab.ui.components.model_controls import show_equations
from rwlab.ui.components.phase_description import describe_phase
from rwlab.ui.framework.dom_patch import (
    DomPatch,
    RenderStream,
    interleave_progress,
    stream_download,
)
from rwlab.ui.framework.page import ControlEvent, Page, RenderContext, StateUpdate
from rwlab.ui.framework.session_local import SessionLocal
from rwlab.ui.framework.url_state import compress_text, format_query
from rwlab.ui.pages.phenomena import charts, explanation
from rwlab.ui.pages.phenomena import state as page_state
from rwlab.ui.pages.phenomena.quiz import render_quiz
from rwlab.ui.pages.phenomena.simulation import PhenomenonSimulation, simulate_displayed_variants
from rwlab.ui.pages.phenomena.state import GUIDED_PATH, REAL_TIME_PHENOMENON_ID, PhenomenaPageState

# Neither depends on a slider, so both are cached per scoreboard cell.
_ROBUSTNESS_RESULTS = SessionLocal(dict[tuple[Phenomenon, ModelVariant], RobustnessResult])
_INFLUENTIAL_PARAMETERS = SessionLocal(dict[tuple[Phenomenon, ModelVariant], list[Parameter]])


@lru_cache(maxsize=1)
def _render_design_table(phenomenon: Phenomenon) -> str:
    """Render the design of `phenomenon` as a table of groups by phases."""
    groups = read_design(phenomenon.design).groups
    header = ["Group", *(f"Phase {index + 1}" for index in range(len(groups[0].phases)))]
    rows = [
        [group.name, *(describe_phase(phase, "\n") for phase in group.phases)] for group in groups
    ]
    return render_table("The experiment. Each letter is a cue.", header, rows)


def _render_static_sections(state: PhenomenaPageState) -> DomPatch:
    """Render the description, navigation and scoreboard state, which a slider drag skips."""
    phenomenon, variant = PHENOMENA[state.effect], MODEL_VARIANTS[state.column]
    query = format_query(
        {
            "design": compress_text(
                build_lab_design(phenomenon, variant, dict(state.override_values))
            )
        }
    )
    patch = DomPatch(
        html={
            "effect-name": phenomenon.name,
            "result-name": phenomenon.name,
            "effect-animals": phenomenon.animals,
            "effect-source": f"{phenomenon.source}, taken from {phenomenon.via}.",
            "effect-design": _render_design_table(phenomenon),
            "model-idea": variant.summary,
        },
        attributes={
            "open-in-lab": {"href": f"#/lab?{query}"},
            "defaults": {"disabled": not state.override_values},
            "to-cell": {"value": f"cell:{phenomenon.id}:{variant.id}"},
        },
    )
    for step_id in GUIDED_PATH:
        patch.attributes[f"step-{step_id}"] = {"aria-current": step_id == phenomenon.id and "step"}
    for row_id in PHENOMENA:
        patch.attributes[f"row:{row_id}"] = {
            "data-asked": row_id == phenomenon.id and not state.guess
        }
    for cell in product(PHENOMENA, MODEL_VARIANTS):
        is_current_cell = cell == (phenomenon.id, variant.id)
        patch.attributes["cell:{}:{}".format(*cell)] = {"aria-current": is_current_cell and "true"}
    patch.set_visibility(
        guess=not state.guess,
        workbench=state.guess,
        timing_note=phenomenon.id == REAL_TIME_PHENOMENON_ID,
    )
    show_equations(patch, variant.model)
    return patch


def _get_slider_values(state: PhenomenaPageState) -> dict[str, str | float | bool]:
    """Return the selected variant's parameter values, by control name."""
    defaults = {
        parameter.key: parameter.default
        for parameter in MODEL_VARIANTS[state.column].effective_parameters
    }
    return {f"set:{key}": value for key, value in (defaults | dict(state.override_values)).items()}


def _render_sliders(state: PhenomenaPageState) -> DomPatch:
    """Render sliders for influential or overridden parameters; none until influence is known."""
    phenomenon, variant = PHENOMENA[state.effect], MODEL_VARIANTS[state.column]
    parameters, overrides = (
        variant.select_parameters(phenomenon).values(),
        dict(state.override_values),
    )
    # Before a guess the sliders are hidden. Render none, so the HTML does not depend on the cache.
    active_parameters = (
        _INFLUENTIAL_PARAMETERS.get().get((phenomenon, variant), []) if state.guess else []
    )
    active_parameters = [
        parameter
        for parameter in parameters
        if active_parameters and (parameter in active_parameters or parameter.key in overrides)
    ]
    inactive_parameters = [
        parameter
        for parameter in parameters
        if active_parameters and parameter not in active_parameters
    ]
    return DomPatch(
        html={
            "model-sliders": join_markup(
                render_slider(parameter, f"set:{parameter.key}") for parameter in active_parameters
            ),
            "unused-sliders": explanation.describe_inactive_parameters(inactive_parameters),
        },
        values=_get_slider_values(state),
    )


def _render_verdict_cards(
    state: PhenomenaPageState, simulations: list[PhenomenonSimulation]
) -> str:
    """Render the empirical result, followed by a verdict card for each of `simulations`."""
    phenomenon = PHENOMENA[state.effect]
    cards = (
        explanation.render_verdict_card(
            state, simulation, _ROBUSTNESS_RESULTS.get().get((phenomenon, simulation.variant))
        )
        for simulation in simulations
    )
    return join_markup([charts.render_empirical_ordering(phenomenon), *cards])


def _stream_cell_analysis(
    state: PhenomenaPageState, simulations: list[PhenomenonSimulation]
) -> RenderStream:
    """Compute and render the cell's influential parameters and robustness, unless cached.

    Both are slow, so they follow the charts.
    """
    phenomenon, variant = PHENOMENA[state.effect], MODEL_VARIANTS[state.column]
    influential, robustness = _INFLUENTIAL_PARAMETERS.get(), _ROBUSTNESS_RESULTS.get()
    if (phenomenon, variant) not in influential:
        influential[phenomenon, variant] = yield from find_influential_parameters(
            phenomenon, variant
        )
        yield _render_sliders(state)
    for simulation in reversed(simulations):
        if (phenomenon, simulation.variant) not in robustness:
            robustness[phenomenon, simulation.variant] = yield from evaluate_cell(
                phenomenon, simulation.variant
            )
            yield DomPatch(html={"effect-explanation": _render_verdict_cards(state, simulations)})


def _build_freshness_attributes(is_current: bool) -> dict[str, dict[str, str | bool]]:
    """Build the attributes that mark the charts as current while the robustness job runs."""
    return {chart_id: {"data-current": is_current} for chart_id in ("effect-curves", "effect-test")}


def _render_page(state: PhenomenaPageState, context: RenderContext) -> RenderStream:
    """Yield the patches for the quiz, or for the results once there is a guess."""
    if not context.is_dragging:
        yield _render_static_sections(state)
        yield _render_sliders(state)
    yield DomPatch(
        values=_get_slider_values(state),
        attributes=_build_freshness_attributes(False),
        commands={"stale": None},
    )
    if not state.guess:
        yield render_quiz(state)
        return
    phenomenon, simulations = PHENOMENA[state.effect], simulate_displayed_variants(state)
    yield DomPatch(
        html={
            "effect-explanation": _render_verdict_cards(state, simulations),
            "guess-result": explanation.describe_guess_result(state, simulations),
        },
        attributes=_build_freshness_attributes(True),
        charts={
            "effect-curves": charts.build_trajectory_chart(phenomenon, simulations),
            "effect-test": charts.build_test_chart(phenomenon, simulations),
        },
    )
    if not context.is_dragging:
        yield from _stream_cell_analysis(state, simulations)


def _handle_event(
    state: PhenomenaPageState, event: ControlEvent
) -> PhenomenaPageState | StateUpdate[PhenomenaPageState]:
    """Apply `event` to `state`, and reveal the quiz or the results after navigation."""
    new_state = page_state.apply_event(state, event)
    if event.name not in ("show", "guess"):
        return new_state
    message = (
        "A new effect starts from the defaults." if state.moved and not new_state.moved else ""
    )
    return StateUpdate(new_state, message, "workbench" if new_state.guess else "effect")


def _export_results_csv(state: PhenomenaPageState) -> RenderStream:
    """Stream a CSV download of the simulations.

    Variants of Rescorla-Wagner have the same model ID, so rows use the variant ID.
    """
    designs = [
        replace(simulation.design, model=replace(simulation.design.model, id=simulation.variant.id))
        for simulation in simulate_displayed_variants(state)
    ]
    results = yield from run_designs(designs)
    yield from stream_download(
        f"{state.effect}.csv", interleave_progress(iter_csv_chunks(results), 1000)
    )


PAGE = Page(PhenomenaPageState(), _handle_event, _render_page, {"csv": _export_results_csv})
