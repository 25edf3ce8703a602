"""The play step: the game board, and the true reward probabilities once they are revealed."""

import numpy as np

from rwcore.common.spreadsheet import format_csv
from rwlab.ui.components.markup import Markup, format_count, format_fixed, join_markup, render_tag
from rwlab.ui.framework.dom_patch import Chart, DomPatch, RenderStream, stream_download
from rwlab.ui.framework.page import RenderContext
from rwlab.ui.pages.choice import charts
from rwlab.ui.pages.choice.game import RESTAURANTS, BanditGame, format_game
from rwlab.ui.pages.choice.state import ChoicePageState

_DISH_LABELS = {"covered": "", "good": "Good meal", "poor": "Poor meal"}


def _render_dish(dish_type: str, visit: int = 0) -> Markup:
    """Render a dish. `visit` makes the HTML unique, so that a repeated outcome animates again."""
    icon = render_tag("svg", render_tag("use", href=f"#{dish_type}-dish"), viewBox="0 0 96 64")
    return render_tag(
        "span",
        icon,
        render_tag("b", _DISH_LABELS[dish_type]),
        class_=f"dish {dish_type}",
        data_visit=visit,
    )


def _render_game_board(game: BanditGame | None, visit_count: int) -> DomPatch:
    """Render the progress, the score and the last outcome. `game` is None before it starts."""
    choice_count, reward_count = (len(game.choices), int(game.outcomes.sum())) if game else (0, 0)
    is_complete, dishes, announcement = (
        choice_count == visit_count,
        [_render_dish("covered")] * len(RESTAURANTS),
        "",
    )
    if game and choice_count:
        choice_index, dish_type = game.choice_indices[-1], "good" if game.outcomes[-1] else "poor"
        dishes[choice_index] = _render_dish(dish_type, choice_count)
        announcement = (
            f"{_DISH_LABELS[dish_type]} at the {RESTAURANTS[choice_index]}, on visit "
            f"{choice_count} of {visit_count}."
        )
    patch = DomPatch(
        html={
            **{f"dish-{index}": dish for index, dish in enumerate(dishes)},
            "game-visit": f"All {visit_count} visits made"
            if is_complete
            else f"Visit {choice_count + 1} of {visit_count}",
            "game-score": join_markup(
                [
                    render_tag("b", str(reward_count)),
                    " good meal" if reward_count == 1 else " good meals",
                ]
            ),
            "game-feedback": announcement,
        },
        attributes={
            "game-progress": {"value": str(choice_count), "max": str(visit_count)},
            **{f"eat-{index}": {"aria-disabled": str(is_complete).lower()} for index in (0, 1)},
        },
    )
    patch.set_visibility(game_hint=not is_complete, reveal_odds=is_complete)
    return patch


def _describe_environment(game: BanditGame) -> str:
    """Return sentences on the reward probabilities of `game`, and how they changed."""
    low, high = sorted(game.bandit.reward_probabilities)
    better_restaurant = RESTAURANTS[game.reward_probabilities[0].argmax()]
    probability_text = (
        f"the chance of a good meal was {high:.0%} at the {better_restaurant}, and {low:.0%} at "
        "the other"
    )
    if reversal_interval := game.bandit.reverse_every:
        return (
            f"The odds were reversing. At first {probability_text}. They swapped every "
            f"{reversal_interval} visits."
        )
    if game.bandit.drift:
        return (
            f"The odds were drifting. At first {probability_text}. Then both wandered a little "
            "each visit."
        )
    return f"The odds were stable. All along, {probability_text}."


def _render_game_summary(game: BanditGame) -> DomPatch:
    """Render the true probabilities, and the score beside chance and optimal play."""
    best_indices = game.reward_probabilities.argmax(axis=1)
    summary = (
        "You chose the better restaurant on "
        f"{np.count_nonzero(game.choice_indices == best_indices)} of "
        f"{format_count(game.visit_count, 'visit')}."
    )
    caption = f"The game of {game.participant}. {_describe_environment(game)}"
    return DomPatch(
        html={
            "odds-description": _describe_environment(game),
            "tile-you": f"{game.outcomes.sum():.0f}",
            "tile-guessing": format_fixed(game.payoffs.mean(axis=1).sum(), 0),
            "tile-knowing": f"{game.payoffs[np.arange(game.visit_count), best_indices].sum():.0f}",
        },
        charts={
            "true-odds": Chart(
                charts.build_probability_plot(game), summary, parameter_caption=caption
            )
        },
    )


def _render_resume_button(game: BanditGame) -> Markup:
    """Render the button that resumes the saved `game`."""
    label = (
        f"{game.environment.capitalize()} odds, "
        f"{format_count(int(game.outcomes.sum()), 'good meal')}"
        if game.is_revealed
        else f"{len(game.choices)} of {game.visit_count} visits made"
    )
    label = f"Class game: {label[0].lower()}{label[1:]}" if game.condition else label
    return render_tag("button", label, type="button", name="resume", value=format_game(game))


def render_step(state: ChoicePageState, context: RenderContext) -> RenderStream:
    """Render the board or, once the game is revealed, its summary, and the saved games."""
    game, revealed_game = state.game, state.revealed_game
    patch = (
        _render_game_summary(revealed_game)
        if revealed_game
        else _render_game_board(game, game.visit_count if game else state.visits)
    )
    is_class_game = bool(game and game.condition)
    patch.set_visibility(game=not revealed_game, game_results=revealed_game, hand_in=is_class_game)
    patch.set_visibility(
        game_options=revealed_game or not is_class_game,
        game_alternatives=not (revealed_game or is_class_game),
    )
    patch.set_visibility(saved_games=state.aside)
    patch.html["earlier-games"] = join_markup(map(_render_resume_button, reversed(state.aside)))
    yield patch


def export_choices(state: ChoicePageState) -> RenderStream:
    """Download the revealed game's choices.

    The fit page imports these columns without asking a question. Any extra column might raise one.
    """
    if game := state.revealed_game:
        identity_cells = game.participant, game.condition or f"practice {game.environment}"
        rows = [
            [*identity_cells, visit + 1, *RESTAURANTS, RESTAURANTS[choice_indices], int(outcome)]
            for visit, (choice_indices, outcome) in enumerate(
                zip(game.choice_indices, game.outcomes, strict=True)
            )
        ]
        header = ["participant", "condition", "trial", "option_1", "option_2", "choice", "outcome"]
        prefix = "" if game.condition else "practice-"
        yield from stream_download(f"{prefix}{game.participant}.csv", [format_csv([header, *rows])])
