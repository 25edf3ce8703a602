"""The choice page's state, and the event handlers that change it."""

import random
from dataclasses import dataclass, replace
from typing import NamedTuple

from rwcore.common.errors import InputError
from rwcore.common.parameter import SEED, Parameter
from rwcore.likelihood.behavior_models import DEFAULT_MODEL_ID
from rwcore.likelihood.components import MAX_WEIGHT
from rwlab.ui.framework.page import ControlEvent, StateUpdate, generate_seed
from rwlab.ui.framework.state_fields import (
    FieldCodec,
    apply_control_value,
    declare_choice_field,
    declare_field,
    declare_number_field,
)
from rwlab.ui.pages.choice.game import ENVIRONMENTS, VISITS, BanditGame, format_game, parse_game
from rwlab.ui.pages.choice.recovery_settings import (
    BEHAVIOR_MODELS,
    RECOVERY_FIELD_CODECS,
    RecoverySettings,
)

STEPS = {
    "play": "Play",
    "model": "Your model",
    "agent": "An agent",
    "class": "A class",
    "trust": "Trust",
}
RATE = Parameter("rate", "α", "Learning rate", "How far a value moves towards each meal.", 0.3)
DECISIVENESS = Parameter(
    "decisiveness", "β", "Decisiveness", "How strictly it picks the higher value. At 0 it guesses.",
    5, 0, MAX_WEIGHT, 0.1, slider_range=(0, 20),
)  # fmt: skip
START = Parameter("start", "V₀", "First guess", "Both values before any meal.", 0, step=0.05)
VISIT = Parameter("visit", "", "Visit", "", 1, 1, VISITS.high, 1, whole=True)
CLASS_VISITS = replace(VISITS, key="class_visits")
_MAX_GROUP_LENGTH = 40
_MAX_SAVED_GAMES = 10
PRACTICE_GAME = BanditGame("reversing", int(VISITS.default), seed=0)
"""The agent's game until the user has revealed one. No player's game can have its seed."""


class AgentSettings(NamedTuple):
    """A simulated agent: its parameters, its game and the seed of its choices."""

    rate: float = RATE.default
    decisiveness: float = DECISIVENESS.default
    start: float = START.default
    game: BanditGame = PRACTICE_GAME
    choice_seed: int = 0
    """Selects the random numbers for its choices. The payoffs depend on the game's seed."""

    @property
    def is_guessing(self) -> bool:
        """Whether every choice has a probability of exactly one half."""
        return not (self.rate and self.decisiveness)


def _validate_group_name(text: str) -> str:
    """Return `text`, or raise `InputError` if it is too long."""
    if len(text) > _MAX_GROUP_LENGTH:
        raise InputError(f"A group's name may have at most {_MAX_GROUP_LENGTH} characters.")
    return text


def _parse_games(text: str) -> tuple[BanditGame, ...]:
    """Decode dot-separated games, keeping the last `_MAX_SAVED_GAMES`."""
    return tuple(map(parse_game, text.split(".")[-_MAX_SAVED_GAMES:]))


def _format_games(games: tuple[BanditGame, ...]) -> str:
    return ".".join(map(format_game, games))


@dataclass(frozen=True)
class ChoicePageState:
    """The choice page's state. A field's name is also its URL key and its control's name."""

    step: str = declare_choice_field(*STEPS)
    """The current step: a key of `STEPS`."""
    game: BanditGame | None = declare_field(
        None, FieldCodec(parse_game, format_game, control=False)
    )
    """The current game. It is None until the first choice, unless a class URL has set it."""
    aside: tuple[BanditGame, ...] = declare_field(
        (), FieldCodec(_parse_games, _format_games, control=False)
    )
    """The saved earlier games. Undo cannot restore them, as every choice clears its history."""
    odds: str = declare_choice_field("secret", *ENVIRONMENTS)
    """The environment of the next game, or "secret" for a random one."""
    visits: int = declare_number_field(VISITS)
    """The number of visits in the next game."""
    tried_rate: float | None = declare_field(None, FieldCodec(RATE.parse_value, echo=False))
    """The model step's learning rate slider, or None for the best fit's value."""
    tried_decisiveness: float | None = declare_field(
        None, FieldCodec(DECISIVENESS.parse_value, echo=False)
    )
    """The model step's inverse temperature slider, or None for the best fit's value."""
    rate: float = declare_number_field(RATE)
    """The agent's learning rate."""
    decisiveness: float = declare_number_field(DECISIVENESS)
    """The agent's inverse temperature."""
    start: float = declare_number_field(START)
    """The agent's initial value of both restaurants."""
    choice_seed: int = declare_field(0, FieldCodec(replace(SEED, low=0).parse_value, control=False))
    """See `AgentSettings.choice_seed`."""
    visit: int | None = declare_field(
        None, FieldCodec(VISIT.parse_value, echo=False), is_undoable=False
    )
    """The one-based visit that the agent's game is shown up to, or None for its end."""
    question: str = declare_field("", FieldCodec(str, control=False))
    """The ID of the open guided question, or ""."""
    class_visits: int = declare_number_field(CLASS_VISITS)
    """The number of visits in a class game."""
    class_seed: int = declare_field(1, FieldCodec(replace(SEED, low=1).parse_value, control=False))
    """The seed of the class games' payoffs."""
    group: str = declare_field("", FieldCodec(_validate_group_name))
    """The prefix of the class games' condition labels."""
    plan: RecoverySettings = declare_field(RecoverySettings(), RECOVERY_FIELD_CODECS)
    """The trust step's settings, each of which has its own URL key."""
    shown: str = declare_choice_field(*BEHAVIOR_MODELS)
    """The ID of the model whose recovery is shown."""

    def __post_init__(self) -> None:
        """Reset `step`, `visit` and `shown` where the other fields make them invalid."""
        if self.step == "model" and not self.revealed_game:
            object.__setattr__(self, "step", "play")
        if self.visit and self.visit >= self.agent.game.visit_count:
            object.__setattr__(self, "visit", None)
        if self.shown not in self.plan.models:
            object.__setattr__(self, "shown", self.plan.models[0])

    @property
    def revealed_game(self) -> BanditGame | None:
        """The current game if it is revealed. Only the play step may use an unrevealed game."""
        return self.game if self.game and self.game.is_revealed else None

    @property
    def agent(self) -> AgentSettings:
        """The agent's settings, with the revealed game or else the practice game."""
        game = self.revealed_game or PRACTICE_GAME
        return AgentSettings(self.rate, self.decisiveness, self.start, game, self.choice_seed)


LEARNING_MODEL = BEHAVIOR_MODELS[DEFAULT_MODEL_ID]


def _record_choice(
    state: ChoicePageState, restaurant: str
) -> ChoicePageState | StateUpdate[ChoicePageState]:
    """Record a choice of `restaurant`, starting a game if there is none. It cannot be undone."""
    environment = random.choice(list(ENVIRONMENTS)) if state.odds == "secret" else state.odds
    game = state.game or BanditGame(environment, state.visits, generate_seed())
    return (
        state
        if game.is_complete
        else StateUpdate(replace(state, game=game.append_choice(restaurant)), is_final=True)
    )


def switch_game(state: ChoicePageState, game: BanditGame | None) -> ChoicePageState:
    """Make `game` current, saving the previous game if it has any choices."""
    started_games = [state.game] if state.game and state.game.choices else []
    saved_games = tuple(
        saved_game for saved_game in (*state.aside, *started_games) if saved_game != game
    )
    return replace(state, game=game, aside=saved_games[-_MAX_SAVED_GAMES:], step="play", visit=None)


def _adopt_class_settings(state: ChoicePageState, game: BanditGame) -> ChoicePageState:
    """Return `state` with the class settings that made `game`, unless they were edited."""
    default_settings = (
        ChoicePageState.class_visits,
        ChoicePageState.class_seed,
        ChoicePageState.group,
    )
    if (
        not game.condition
        or (state.class_visits, state.class_seed, state.group) != default_settings
    ):
        return state
    group = game.condition.removesuffix(game.environment).strip()[:_MAX_GROUP_LENGTH]
    return replace(state, class_visits=game.visit_count, class_seed=max(game.seed, 1), group=group)


def _apply_heatmap_click(state: ChoicePageState, coordinates: str) -> ChoicePageState:
    """Set the current step's two sliders from `coordinates`, which is "rate decisiveness"."""
    # A heatmap of rates near 0 needs more than two decimals.
    x, y = (
        f"{value:.2f}" if value >= 0.1 else f"{value:.2g}"
        for value in map(float, coordinates.split())
    )
    prefix = "tried_" if state.step == "model" else ""
    return apply_control_value(
        apply_control_value(state, f"{prefix}rate", x), f"{prefix}decisiveness", y
    )


def handle_control_event(
    state: ChoicePageState, event: ControlEvent
) -> ChoicePageState | StateUpdate[ChoicePageState]:
    """Return the state after `event`."""
    reset_state = replace(state, tried_rate=None, tried_decisiveness=None)
    match event.name:
        case "eat":
            return _record_choice(state, event.value)
        case "reveal-odds" if state.game and state.game.is_complete:
            game = replace(state.game, is_revealed=True)
            revealed_state = _adopt_class_settings(
                replace(reset_state, game=game, visit=None), game
            )
            return StateUpdate(revealed_state, reveal_element_id="main", is_final=True)
        case "reveal-odds":
            return state
        case "new-game":
            message = "Your last game was put aside." if state.game else ""
            return StateUpdate(switch_game(reset_state, None), message, "main")
        case "resume":
            return StateUpdate(
                switch_game(reset_state, parse_game(event.value)), reveal_element_id="main"
            )
        case "step":
            return StateUpdate(
                apply_control_value(state, "step", event.value), reveal_element_id="main"
            )
        case "best-fit":
            return reset_state
        case "map-point":
            return _apply_heatmap_click(state, event.value)
        case "close-question":
            return replace(state, question="")
        case "reseed-class":
            return StateUpdate(
                replace(state, class_seed=generate_seed()),
                "Other meals were drawn: copy the links again.",
            )
        case "reseed":
            return replace(state, plan=replace(state.plan, seed=generate_seed()))
        case "model":
            return replace(
                state, plan=state.plan.toggle_model(event.target, is_selected=event.is_checked)
            )
    return apply_control_value(state, event.name, event.value)
