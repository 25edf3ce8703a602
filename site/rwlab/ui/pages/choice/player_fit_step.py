"""The model step: the fit to the player's choices, its intervals, and sliders to explore it."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from rwcore.common.job import Job, JobSequence, finish
from rwcore.fitting.estimation import ModelFit, fit_dataset
from rwcore.fitting.output.likelihood_surface import build_likelihood_surface_plot
from rwcore.likelihood.trial_predictions import compute_trial_predictions
from rwcore.plot import Heatmap, Plot
from rwlab.ui.components.markup import (
    format_count,
    format_display_number,
    format_fixed,
    join_markup,
    render_table,
    round_half_up,
)
from rwlab.ui.components.percentages import format_percent
from rwlab.ui.framework.dom_patch import Chart, DomPatch, RenderStream, YieldPoint
from rwlab.ui.framework.page import JobCache, RenderContext
from rwlab.ui.framework.session_local import SessionLocal
from rwlab.ui.pages.choice import charts
from rwlab.ui.pages.choice.game import BanditGame
from rwlab.ui.pages.choice.state import DECISIVENESS, LEARNING_MODEL, ChoicePageState

_RIVAL_LABELS = {"win-stay-lose-shift": "win-stay, lose-shift", "bias": "a fixed favourite"}
_MODEL_LABELS = {LEARNING_MODEL.id: "learning", "chance": "guessing", **_RIVAL_LABELS}
_MIN_BIC_DIFFERENCE = 2
"""The smallest difference in BIC that is reported as one."""
_EXAMPLE_VALUE_DIFFERENCE = 0.2
"""The difference between two values with which the text illustrates decisiveness."""
_PARAMETER_KEYS = "rate", "inverse_temperature"


class IntervalEstimate(NamedTuple):
    """A maximum-likelihood estimate, with the limits of its 95% interval."""

    best: float
    low: float
    high: float


class PlayerFit(NamedTuple):
    """The learning model's fit to one game, and the fits of the baseline and the rival models."""

    learning_fit: ModelFit
    rival_fits: list[ModelFit]
    rate: IntervalEstimate
    decisiveness: IntervalEstimate
    likelihood_plot: Plot


def _fit_player(game: BanditGame) -> Job[PlayerFit]:
    """Fit all models to `game`, and compute the learning model's intervals and surface."""
    stages = JobSequence([2, 2, 1])
    fits = yield from stages.run_next(
        fit_dataset(game.dataset, [LEARNING_MODEL.id, *_RIVAL_LABELS])
    )
    learning_fit, *rival_fits = fits.model_fits
    intervals = yield from stages.run_next(learning_fit.compute_intervals())
    plot = yield from stages.run_next(build_likelihood_surface_plot(learning_fit, 0))
    rate, decisiveness = (
        IntervalEstimate(learning_fit.estimates[key].item(), *intervals[key][0].tolist())
        for key in _PARAMETER_KEYS
    )
    return PlayerFit(learning_fit, [fits.baseline_fit, *rival_fits], rate, decisiveness, plot)


_FIT_CACHE = SessionLocal(JobCache[PlayerFit])


def _fit_player_cached(game: BanditGame) -> Job[PlayerFit]:
    """Run `_fit_player`, or reuse the session's result for the same `game`."""
    return _FIT_CACHE.get().run_cached(game, lambda: _fit_player(game))


def render_copy_fit_button(game: BanditGame) -> RenderStream:
    """Store the player's estimates in the button's value, as its handler cannot wait for a fit."""
    yield DomPatch(attributes={"copy-player-fit": {"disabled": True}})
    player_fit = yield from _fit_player_cached(game)
    button_value = (
        f"{_round_rate(player_fit.rate.best)} {round_half_up(player_fit.decisiveness.best)}"
    )
    yield DomPatch(attributes={"copy-player-fit": {"disabled": False, "value": button_value}})


def _choose_decimals(value: float, decimals: int) -> int:
    """Return `decimals`, or up to 4 if fewer would print a positive `value` as 0."""
    return next((count for count in range(decimals, 5) if round_half_up(value, count)), decimals)


def _format_estimate(value: float, decimals: int = 2) -> str:
    """Format `value` with `decimals`, or with more if it would otherwise print as 0."""
    return format_display_number(value, _choose_decimals(value, decimals))


def _round_rate(rate: float) -> float:
    """Return `rate` for a control. Near 0, the likelihood is sensitive to the third decimal."""
    return round_half_up(rate, 3 if rate >= 0.1 else 5)


def _describe_rate(rate: IntervalEstimate) -> Iterator[str]:
    """Yield the fragments of a plain-language interpretation of the learning rate."""
    if rate.high - rate.low > 0.9:
        yield "This is how far each meal moves your opinion. But very low and very high rates fit"
        yield "about as well, so your choices do not reveal yours."
        return
    rounded_rate, percent = round_half_up(rate.best), format_percent(rate.best)
    yield "In the best fit,"
    if rounded_rate == 0:
        yield "a single meal hardly moves your opinion."
    elif rounded_rate == 1:
        yield "each meal replaces your opinion of that restaurant, so only the latest counts."
    elif rounded_rate > 0.5:
        yield f"each meal moves your opinion {percent} of the way, so the latest outweighs"
        yield "all before it."
    else:
        half_life = format_count(round(math.log(0.5) / math.log(1 - rate.best)), "more meal")
        yield f"each meal moves your opinion {percent} of the way, and counts about half as"
        yield f"much after {half_life} there."
    if rate.high - rate.low > 0.6:
        yield "But very different rates fit nearly as well, so your choices say little about it."


def _describe_decisiveness(decisiveness: IntervalEstimate) -> Iterator[str]:
    """Yield the fragments of a plain-language interpretation of the inverse temperature."""
    is_unbounded = round_half_up(decisiveness.high) >= DECISIVENESS.high
    if is_unbounded and round_half_up(decisiveness.low, 1) == 0:
        yield "This is how strictly you follow your opinion. But any amount fits about as well,"
        yield "even none, so your choices do not reveal yours."
        return
    probability = 1 / (1 + math.exp(-decisiveness.best * _EXAMPLE_VALUE_DIFFERENCE))
    frequency = (
        f"{format_percent(probability)} of the time" if probability < 0.995 else "almost every time"
    )
    yield (
        f"If one restaurant seems better by two good meals in ten, your model picks it {frequency}."
    )
    if is_unbounded:
        yield f"Your choices set it no upper limit: the search just stops at {DECISIVENESS.high}."


def _describe_comparison(player_fit: PlayerFit) -> tuple[str, bool]:
    """Return the model comparison's verdict, and whether it casts doubt on the estimates."""
    learning_bic = player_fit.learning_fit.bic.item()
    bic_differences = {
        _MODEL_LABELS[model_fit.behavior_model.id]: model_fit.bic.item() - learning_bic
        for model_fit in player_fit.rival_fits
    }
    contenders = sorted(
        (name for name in bic_differences if bic_differences[name] < _MIN_BIC_DIFFERENCE),
        key=bic_differences.__getitem__,
    )
    if not contenders:
        return (
            "Learning explains your choices better than guessing, a fixed favourite, or "
            "win-stay, lose-shift does."
        ), False
    relation = (
        "better than"
        if bic_differences[contenders[0]] <= -_MIN_BIC_DIFFERENCE
        else "about as well as"
    )
    suffix = (
        f" Nor is learning clearly better than {', or '.join(contenders[1:])}."
        if contenders[1:]
        else ""
    )
    return (
        f"{contenders[0].capitalize()} explains your choices {relation} learning does, so take "
        f"these two numbers lightly.{suffix}"
    ), True


def _format_score(nll: float, game: BanditGame) -> str:
    """Format the geometric mean probability per choice, from the game's total `nll`."""
    return f"{math.exp(-nll / game.visit_count):.1%}"


def _render_fit_summary(player_fit: PlayerFit, game: BanditGame) -> DomPatch:
    """Render the estimates, their interpretations and the model comparison."""
    rows = [
        [
            _MODEL_LABELS[model_fit.behavior_model.id].capitalize(),
            _format_score(model_fit.nll.item(), game),
            str(len(model_fit.estimates)),
            format_fixed(model_fit.bic.item(), 1),
        ]
        for model_fit in sorted(
            [player_fit.learning_fit, *player_fit.rival_fits],
            key=lambda model_fit: model_fit.bic.item(),
        )
    ]
    header = ["Explanation", "Score", "Parameters", "BIC"]
    verdict, is_doubtful = _describe_comparison(player_fit)
    html = {
        "fit-verdict": verdict,
        "fit-rivals": render_table(
            "Best first. BIC is misfit plus a charge for each parameter.", header, rows
        ),
    }
    for name, estimate, describe, decimals in (
        ("rate", player_fit.rate, _describe_rate, 2),
        ("decisiveness", player_fit.decisiveness, _describe_decisiveness, 1),
    ):
        best, low, high = (_format_estimate(value, decimals) for value in estimate)
        html[f"fit-{name}"] = best
        html[f"fit-{name}-range"] = f"95% interval: {low} to {high}"
        html[f"fit-{name}-words"] = join_markup(describe(estimate), " ")
    return DomPatch(
        html, attributes={"fit-verdict": {"class": "alert" if is_doubtful else "question"}}
    )


def _describe_score_gap(nll: float, best_nll: float) -> str:
    """Return a sentence that compares the sliders' `nll` with `best_nll`."""
    nll_difference = nll - best_nll
    if nll_difference <= -0.005:
        return "This scores more than the best fit that the search found."
    if nll_difference < 0.005:
        return "This equals the best fit. Can any setting score more?"
    likelihood_ratio = math.exp(min(nll_difference, 20))
    if likelihood_ratio < 1.05:
        return "Very nearly the best fit, but not past it."
    ratio_text = (
        "over a million"
        if likelihood_ratio > 1e6
        else format_fixed(likelihood_ratio, 1)
        if likelihood_ratio < 10
        else f"{likelihood_ratio:,.0f}"
    )
    return f"The best fit makes your choices {ratio_text} times as likely as this does."


def _render_slider_fit(state: ChoicePageState, player_fit: PlayerFit, game: BanditGame) -> DomPatch:
    """Render the score and the charts at the sliders' values, which default to the best fit."""
    rate = player_fit.rate.best if state.tried_rate is None else state.tried_rate
    slider_value = state.tried_decisiveness
    decisiveness = player_fit.decisiveness.best if slider_value is None else slider_value
    evaluator, best_nll = player_fit.learning_fit.evaluator, player_fit.learning_fit.nll.item()
    predictions = finish(
        compute_trial_predictions(
            evaluator, dict(zip(_PARAMETER_KEYS, (rate, decisiveness), strict=True))
        )
    )
    nll = -np.log(predictions.expected_behavior).sum().item()

    caption = (
        f"{LEARNING_MODEL.name} model of the {game.visit_count} choices of {game.participant}, at "
        "learning "
        f"rate {_format_estimate(rate)} and decisiveness {_format_estimate(decisiveness, 1)}."
    )
    value_chart = Chart(
        charts.build_value_plot(game, predictions.stimulus_values, game.choice_indices),
        charts.describe_value_ranks(
            "You chose the restaurant with", predictions.stimulus_values, game.choice_indices
        ),
        parameter_caption=caption,
    )
    (panel,) = player_fit.likelihood_plot.panels
    heatmap, best_marker = panel.marks
    assert isinstance(heatmap, Heatmap)
    panel = panel._replace(
        marks=[
            heatmap._replace(title=""),
            charts.build_parameter_marker("Your sliders", rate, decisiveness),
            best_marker._replace(name="Best fit"),
        ],
        y=panel.y._replace(title=DECISIVENESS.name),
    )
    summary = "How likely your choices are at each setting, as a share of the best."
    heatmap_caption = (
        f"{summary} {caption} The best fit is {_format_estimate(player_fit.rate.best)} and "
        f"{_format_estimate(player_fit.decisiveness.best, 1)}."
    )
    return DomPatch(
        html={
            "tried-score": _format_score(nll, game),
            "best-score": _format_score(best_nll, game),
            "score-gap": _describe_score_gap(nll, best_nll),
        },
        values={
            "tried_rate": _round_rate(rate) if state.tried_rate is None else rate,
            "tried_decisiveness": round_half_up(decisiveness)
            if slider_value is None
            else slider_value,
        },
        charts={
            "your-values": value_chart,
            "likelihood-map": Chart(
                Plot([panel]), f"{summary} Click to try one.", parameter_caption=heatmap_caption
            ),
        },
    )


def render_step(state: ChoicePageState, context: RenderContext) -> RenderStream:
    """Render the fit summary and the charts, or only the charts during a drag."""
    game = state.revealed_game
    assert game, "The model step requires a revealed game."
    if context.is_dragging:
        yield _render_slider_fit(state, (yield from _fit_player_cached(game)), game)
        return
    # Yield between the layout, the fit and the charts, to keep the page responsive.
    yield YieldPoint.YIELD_TO_BROWSER
    player_fit = yield from _fit_player_cached(game)
    yield _render_fit_summary(player_fit, game)
    yield YieldPoint.YIELD_TO_BROWSER
    yield _render_slider_fit(state, player_fit, game)
