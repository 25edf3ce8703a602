"""The agent step: one simulated agent's game, and heatmaps of mean reward by parameter values."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job, finish, run_jobs
from rwcore.common.parameter import Parameter
from rwcore.likelihood.batching import pack_trials
from rwcore.likelihood.choice_evaluator import ChoiceEvaluator
from rwcore.likelihood.trial_predictions import compute_trial_predictions
from rwcore.plot import Axis, Heatmap, Line, Panel, Plot, Points
from rwcore.tasks.bandits import compute_mean_rewards, simulate_choice_grid
from rwlab.ui.components.markup import (
    format_count,
    format_display_number,
    format_fixed,
    format_operand,
)
from rwlab.ui.components.percentages import format_percent
from rwlab.ui.framework.dom_patch import Chart, DomPatch, RenderStream, YieldPoint
from rwlab.ui.framework.page import JobCache
from rwlab.ui.framework.session_local import SessionLocal
from rwlab.ui.pages.choice import charts
from rwlab.ui.pages.choice.game import ENVIRONMENTS, RESTAURANTS
from rwlab.ui.pages.choice.state import (
    DECISIVENESS,
    LEARNING_MODEL,
    RATE,
    START,
    AgentSettings,
    ChoicePageState,
)

RATE_GRID = np.arange(5, 100, 10) / 100
_DECISIVENESS_GRID = np.arange(0.0, 21, 2)
COMPARED_ENVIRONMENTS = "stable", "reversing"
_GAMES_PER_CELL = 80
"""The number of simulated games for each heatmap cell."""


class AgentHistory(NamedTuple):
    """An agent's game, with one row per visit. Values and probabilities precede the outcome."""

    choice_indices: Array
    """The index of the chosen restaurant."""
    outcomes: Array
    stimulus_values: Array
    """Of shape (visits, restaurants), as is `choice_probabilities`."""
    choice_probabilities: Array


def get_parameter_set(agent: AgentSettings) -> dict[str, float | Array]:
    """Return the parameters of `agent`, under the keys of `LEARNING_MODEL`."""
    return {"rate": agent.rate, "inverse_temperature": agent.decisiveness, "start": agent.start}


_CHOICE_CACHE = SessionLocal(dict[AgentSettings, Array])


def _list_slider_values(slider: Parameter) -> list[float]:
    """Return every value that dragging `slider` can produce."""
    last_index = round((slider.slider_range or (0, slider.high))[1] / slider.step)
    return [round(index * slider.step, 2) for index in range(last_index + 1)]


def simulate_agent_choices(agent: AgentSettings) -> Job[Array]:
    """Return the restaurant index that `agent` chooses on each visit.

    Simulating hundreds of agents takes little longer than one, so a cache miss also simulates every
    agent that dragging a single slider can reach.
    """
    choices_by_agent = _CHOICE_CACHE.get()
    if agent not in choices_by_agent:
        reachable_agents = [
            agent,
            *(agent._replace(rate=value) for value in _list_slider_values(RATE)),
            *(agent._replace(decisiveness=value) for value in _list_slider_values(DECISIVENESS)),
            *(agent._replace(start=value) for value in _list_slider_values(START)),
        ]
        parameter_sets = {
            key: np.array(
                [get_parameter_set(reachable_agent)[key] for reachable_agent in reachable_agents]
            )
            for key in get_parameter_set(agent)
        }
        # Offset the seed, so that the choices are independent of the game's payoffs.
        choice_seed = agent.game.seed + ((1 + agent.choice_seed) << 32)
        choices = yield from simulate_choice_grid(
            LEARNING_MODEL, parameter_sets, agent.game.payoffs[None], choice_seed
        )
        choices_by_agent.clear()
        choices_by_agent.update(zip(reachable_agents, choices[:, 0], strict=True))
    return choices_by_agent[agent]


def _compute_history(agent: AgentSettings) -> AgentHistory:
    """Replay the choices of `agent`, to recover its values and choice probabilities."""
    played_game = replace(
        agent.game, choices="".join(map(str, finish(simulate_agent_choices(agent)).tolist()))
    )
    predictions = finish(
        compute_trial_predictions(
            ChoiceEvaluator(LEARNING_MODEL, finish(pack_trials(played_game.dataset))),
            get_parameter_set(agent),
        )
    )
    return AgentHistory(
        played_game.choice_indices,
        played_game.outcomes,
        predictions.stimulus_values,
        predictions.choice_probabilities,
    )


_HISTORY_CACHE = SessionLocal(lambda: lru_cache(maxsize=2)(_compute_history))


def get_agent_history(agent: AgentSettings) -> AgentHistory:
    """Return the history of `agent` in its game, cached in the page session."""
    return _HISTORY_CACHE.get()(agent)


def _compute_reward_percentages(
    agent: AgentSettings, environment: str, **overrides: Array
) -> Job[Array]:
    """Return the mean percentage of rewarded visits, over other games of the same length.

    `overrides` replaces parameters of `agent` with arrays, which broadcast to the result's shape.
    """
    parameter_sets = get_parameter_set(agent) | overrides
    return 100 * (
        yield from compute_mean_rewards(
            LEARNING_MODEL,
            parameter_sets,
            ENVIRONMENTS[environment],
            agent.game.visit_count,
            _GAMES_PER_CELL,
        )
    )


def _compute_heatmaps(agent: AgentSettings) -> Job[dict[str, Array]]:
    """Return each compared environment's reward percentages, of shape (decisiveness, rate)."""
    grid = {"rate": RATE_GRID, "inverse_temperature": _DECISIVENESS_GRID[:, None]}
    rewards = yield from run_jobs(
        _compute_reward_percentages(agent, environment, **grid)
        for environment in COMPARED_ENVIRONMENTS
    )
    return dict(zip(COMPARED_ENVIRONMENTS, rewards, strict=True))


def _build_heatmap_chart(agent: AgentSettings, heatmaps: dict[str, Array]) -> Chart:
    """Build a panel for each of `heatmaps`, marking `agent` and the best cell."""
    # Clamp the marker: above the grid, it would compress the heatmaps and lie on the white
    # background, which is the color of chance performance.
    marker_y = min(agent.decisiveness, float(_DECISIVENESS_GRID[-1]))
    marker_name = "This agent" if marker_y == agent.decisiveness else "This agent is higher still"
    panels, optimum_texts = [], []
    for environment, percentages in heatmaps.items():
        title, (row, column) = (
            f"{environment.capitalize()} odds",
            divmod(percentages.argmax(), len(RATE_GRID)),
        )
        heatmap = Heatmap(
            title,
            RATE_GRID,
            _DECISIVENESS_GRID,
            percentages,
            "% good",
            midpoint_fraction=0.7,
            color_range=(50, percentages.max()),
        )
        optimum_marker = Points(
            "Earns most", [RATE_GRID[column]], [_DECISIVENESS_GRID[row]], "negative", 11, "x"
        )
        marks = (
            heatmap,
            charts.build_parameter_marker(marker_name, agent.rate, marker_y),
            optimum_marker,
        )
        panels.append(Panel(marks, Axis(RATE.name), Axis(DECISIVENESS.name), title))
        close_count = np.count_nonzero(percentages > percentages.max() - 1) - 1
        near_optimum_note = (
            f" (within 1 point: {format_count(int(close_count), 'other')})" if close_count else ""
        )
        optimum_texts.append(
            f"{RATE_GRID[column]:g} and {_DECISIVENESS_GRID[row]:g} with {environment} "
            f"odds{near_optimum_note}"
        )
    scope = (
        f"The share of good meals in {_GAMES_PER_CELL} simulated games of {agent.game.visit_count} "
        "visits."
    )
    summary = (
        f"{scope} In these games, the best rate and decisiveness shown are "
        f"{', and '.join(optimum_texts)}. Click to try a setting."
    )
    caption = (
        f"{scope} First guess {format_display_number(agent.start)}. This agent has learning rate "
        f"{agent.rate:g} and decisiveness {agent.decisiveness:g}."
    )
    return Chart(Plot(panels), summary, parameter_caption=caption)


def _render_visit_arithmetic(agent: AgentSettings, history: AgentHistory, visit: int) -> DomPatch:
    """Render the softmax and the value update of the one-based `visit`."""
    index = visit - 1
    choice_index, outcome, probability = (
        history.choice_indices[index],
        history.outcomes[index],
        history.choice_probabilities[index, 0],
    )
    old_value = history.stimulus_values[index, choice_index]
    new_value = old_value + agent.rate * (outcome - old_value)
    anchor_text, lantern_text = (
        format_display_number(value, 3) for value in history.stimulus_values[index]
    )
    old_text = format_operand(format_display_number(old_value, 3))
    return DomPatch(
        html={
            "softmax-title": f"Visit {visit}, in numbers",
            "softmax-chance": format_percent(probability),
            "softmax-other": format_percent(history.choice_probabilities[index, 1]),
            "softmax-beta": f"{agent.decisiveness:g}",
            "softmax-anchor": anchor_text,
            "softmax-lantern": lantern_text,
            "softmax-result": format_display_number(probability),
            "agent-summary": f"It picks the {RESTAURANTS[choice_index]}, and has a "
            f"{'good' if outcome else 'poor'} meal. That value becomes {old_text} + {agent.rate:g} "
            f"× ({outcome:.0f} − {old_text}) ≈ {format_display_number(new_value, 3)}.",
        },
        attributes={"softmax-split": {"style": f"--share: {probability:.1%}"}},
    )


def _build_history_charts(
    agent: AgentSettings, history: AgentHistory, visit: int
) -> dict[str, Chart]:
    """Build the charts of values and of cumulative rewards up to `visit`, by element ID."""
    game, visit_numbers = agent.game, range(1, visit + 1)
    history = AgentHistory(*(column[:visit] for column in history))
    better_choice_count = np.count_nonzero(
        history.choice_indices == game.reward_probabilities[:visit].argmax(axis=1)
    )
    series_by_name = {"Agent": (history.outcomes, "pinned", "solid")}
    if game.choices:
        series_by_name["You"] = game.outcomes[:visit], "ink", "dash"
    series_by_name["Guessing"] = game.payoffs[:visit].mean(axis=1), "muted", "dot"
    lines = [
        Line(name, visit_numbers, outcomes.cumsum(), tone, dash)
        for name, (outcomes, tone, dash) in series_by_name.items()
    ]
    totals = ", ".join(
        f"{name.lower()} {format_fixed(series[0].sum(), 0)}"
        for name, series in series_by_name.items()
    )
    earnings_axis = Axis("Good meals", (0, 0.7 * game.visit_count))
    game_text = f"the game of {game.participant}" if game.choices else "the practice game"
    caption = (
        f"A simulated agent with learning rate {agent.rate:g}, decisiveness "
        f"{agent.decisiveness:g} and first guess {agent.start:g}, after {visit} of the "
        f"{game.visit_count} visits of {game_text}, with {game.environment} odds."
    )
    return {
        "agent-values": Chart(
            charts.build_value_plot(game, history.stimulus_values, history.choice_indices),
            f"It chose the better restaurant on {better_choice_count} of "
            f"{format_count(visit, 'visit')}.",
            parameter_caption=caption,
        ),
        "agent-meals": Chart(
            Plot([Panel(lines, charts.build_visit_axis(game), earnings_axis)]),
            f"Good meals after {format_count(visit, 'visit')}: {totals}.",
            parameter_caption=caption,
        ),
    }


def render_agent(state: ChoicePageState) -> DomPatch:
    """Render the agent's game up to the selected visit."""
    agent = state.agent
    history, visit = get_agent_history(agent), state.visit or agent.game.visit_count
    patch = _render_visit_arithmetic(agent, history, visit)
    patch.charts, patch.values["visit"] = _build_history_charts(agent, history, visit), visit
    patch.attributes["slider-visit"] = {
        "max": str(agent.game.visit_count),
        "data-default-range": f"1 {agent.game.visit_count}",
    }
    patch.set_visibility(
        own_game_source=state.revealed_game,
        practice=not state.revealed_game,
        copy_player_fit=state.revealed_game,
    )
    return patch


_HEATMAP_CACHE = SessionLocal(JobCache[dict[str, Array]])


def render_heatmaps(agent: AgentSettings) -> RenderStream:
    """Render the reward heatmaps, once the input has been debounced."""
    yield YieldPoint.DEBOUNCE
    cache_key = agent.start, agent.game.visit_count
    heatmaps = yield from _HEATMAP_CACHE.get().run_cached(
        cache_key, lambda: _compute_heatmaps(agent)
    )
    yield DomPatch(charts={"earnings-map": _build_heatmap_chart(agent, heatmaps)})


def advance_visit(state: ChoicePageState) -> ChoicePageState | None:
    """Return the state at the next playback tick, or None if playback has ended."""
    return replace(state, visit=state.visit + 1) if state.visit and state.step == "agent" else None


def prepare_playback(state: ChoicePageState) -> ChoicePageState:
    """Return the state that playback starts from: the first visit, if it was at the end."""
    return replace(state, visit=state.visit or 1)
