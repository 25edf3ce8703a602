"""The choice page: a two-armed bandit game, a fit of the player, an agent, and recovery."""

from dataclasses import replace

from rwcore.common.spreadsheet import format_csv
from rwlab.ui.framework.dom_patch import DomPatch, RenderStream, stream_download
from rwlab.ui.framework.page import ControlEvent, Page, PlaybackConfig, RenderContext, StateUpdate
from rwlab.ui.framework.state_fields import serialize_state
from rwlab.ui.framework.url_state import QueryReader, format_query
from rwlab.ui.pages.choice import agent_step, game_step, player_fit_step, recovery_step
from rwlab.ui.pages.choice.game import ENVIRONMENTS, RESTAURANTS, BanditGame, format_game
from rwlab.ui.pages.choice.questions import QUESTIONS
from rwlab.ui.pages.choice.state import (
    DECISIVENESS,
    LEARNING_MODEL,
    RATE,
    STEPS,
    AgentSettings,
    ChoicePageState,
    handle_control_event,
    switch_game,
)


def _resolve_question(state: ChoicePageState, query: QueryReader) -> ChoicePageState:
    """Return `state`, just parsed from `query`, with its guided question's ID resolved."""
    return replace(
        state, question=QUESTIONS.resolve_question_id(state.question, query, state.agent)
    )


def _apply_agent_settings(state: ChoicePageState, agent: AgentSettings) -> ChoicePageState:
    """Copy the parameters and the seed of `agent` to `state`, and show its last visit."""
    return replace(
        state,
        rate=agent.rate,
        decisiveness=agent.decisiveness,
        start=agent.start,
        choice_seed=agent.choice_seed,
        visit=None,
    )


def _handle_event(
    state: ChoicePageState, event: ControlEvent
) -> ChoicePageState | StateUpdate[ChoicePageState]:
    """Handle the events that load an agent's settings, and delegate all others."""
    if event.name == "ask":
        question = QUESTIONS[event.value]
        return question.build_setup_update(
            replace(_apply_agent_settings(state, question.initial_scenario), question=question.id)
        )
    if event.name == "copy-player-fit":
        rate, _, decisiveness = event.value.partition(" ")
        return _apply_agent_settings(
            state,
            AgentSettings(
                RATE.parse_value(rate),
                DECISIVENESS.parse_value(decisiveness),
                LEARNING_MODEL.initial_value,
            ),
        )
    return handle_control_event(state, event)


def _render_agent_step(state: ChoicePageState, context: RenderContext) -> RenderStream:
    """Render the agent's game, the guided questions and then the slower reward heatmaps."""
    if not context.is_dragging:  # The next drag frame would cancel this job before it finished.
        yield from agent_step.simulate_agent_choices(state.agent)
    yield agent_step.render_agent(state)
    yield from QUESTIONS.render_questions(state.question, state.agent, context.open_details)
    if state.revealed_game:
        yield from player_fit_step.render_copy_fit_button(state.revealed_game)
    yield from agent_step.render_heatmaps(state.agent)


def _render_class_step(state: ChoicePageState, context: RenderContext) -> RenderStream:
    """Render the student URL and the preview URL of each environment's class game."""
    patch = DomPatch()
    for environment in ENVIRONMENTS:
        condition = f"{state.group.strip()} {environment}".strip()
        game = BanditGame(environment, state.class_visits, state.class_seed, condition)
        student_url = f"choice?{format_query({'game': format_game(game)})}"
        # The lecturer's preview URL keeps the class settings and any earlier game.
        preview_url = f"choice?{format_query(serialize_state(switch_game(state, game)))}"
        patch.html[f"condition-{environment}"] = condition
        patch.attributes |= {
            f"copy-{environment}": {"value": f"#/{student_url}"},
            f"handout-{environment}": {"data-shared": student_url},
            f"try-{environment}": {"href": f"#/{preview_url}"},
        }
    yield patch


_STEP_RENDERERS = {
    "play": game_step.render_step,
    "model": player_fit_step.render_step,
    "agent": _render_agent_step,
    "class": _render_class_step,
    "trust": recovery_step.render_step,
}


def _render_page(state: ChoicePageState, context: RenderContext) -> RenderStream:
    """Render the step navigation and the current step."""
    patch = DomPatch(commands={"stale": None})
    for step in STEPS:
        patch.attributes[f"step-{step}"] = {"hidden": step != state.step}
        patch.attributes[f"to-{step}"] = {"aria-current": step == state.step and "step"}
    patch.attributes["to-model"]["disabled"] = not state.revealed_game
    patch.set_visibility(step_navigation=state.revealed_game or state.step != "play")
    yield patch
    yield from _STEP_RENDERERS[state.step](state, context)


def _export_agent_history(state: ChoicePageState) -> RenderStream:
    """Download the agent's choices, outcomes, values and probabilities, one row per visit."""
    history, game = agent_step.get_agent_history(state.agent), state.agent.game
    columns = {
        "simulated_visit": list(range(1, game.visit_count + 1)),
        "choice": [RESTAURANTS[choice_index] for choice_index in history.choice_indices],
        "outcome": history.outcomes.astype(int).tolist(),
    }
    for prefix, table in (
        ("odds", game.reward_probabilities),
        ("value", history.stimulus_values),
        ("chance", history.choice_probabilities),
    ):
        column_names = (f"{prefix}_{name.lower()}" for name in RESTAURANTS)
        columns |= dict(zip(column_names, table.T.tolist(), strict=True))
    rows = zip(*columns.values(), strict=True)
    yield from stream_download("simulated-agent.csv", [format_csv([columns, *rows])])


_EXPORTS = {
    "csv": game_step.export_choices,
    "agent-csv": _export_agent_history,
    "recovery-csv": recovery_step.export_recovery,
    "copy-command": recovery_step.copy_command,
}
_PLAYBACK = PlaybackConfig(
    450,
    agent_step.advance_visit,
    ("step", "visit", "ask"),
    agent_step.prepare_playback,
    "agent-summary",
)
PAGE = Page(ChoicePageState(), _handle_event, _render_page, _EXPORTS, _PLAYBACK, _resolve_question)
