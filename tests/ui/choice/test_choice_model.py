"""Tests of the model step's text, against reference likelihoods of the same game."""

import math
import random
import re

import pytest

from rwlab.ui.components.percentages import format_percent
from rwlab.ui.pages.choice.game import ENVIRONMENTS, BanditGame, parse_game
from rwlab.ui.pages.choice.player_fit_step import _describe_score_gap
from tests.fitting.reference_likelihoods import compute_choice_nll
from tests.ui.choice.helpers import compute_values, get_text, open_game, play_game

PERSISTENT_GAME = parse_game("eJwzMbYwtlBITEpWMDCEwaENFBWMDAwUUooy00oy89IVAHojLR4")


def simulate_player(seed):
    """Return a finished game of a learner with a random rate, weight and tendency to repeat."""
    rng = random.Random(seed)
    rate, decisiveness, perseveration = rng.random(), rng.choice([0, 3, 9]), rng.choice([0, 4])

    def choose_restaurant(visits):
        anchor, lantern = compute_values(visits, rate)
        logit = decisiveness * (lantern - anchor) + (
            perseveration * (2 * visits[-1][0] - 1) if visits else 0
        )
        return int(rng.random() < 1 / (1 + math.exp(-logit)))

    return play_game(choose_restaurant, BanditGame(rng.choice(list(ENVIRONMENTS)), 60, seed + 1))


@pytest.mark.parametrize("seed", range(10))
def test_model_step_text_matches_reference_likelihood(seed):
    game = simulate_player(seed)
    visits = list(zip(game.choice_indices.tolist(), game.outcomes.tolist(), strict=True))
    blocks, page = [[([0, 1], *visit) for visit in visits]], open_game(game, "step=model")
    best_parameters = {
        "rate": page.values["tried_rate"],
        "inverse_temperature": page.values["tried_decisiveness"],
    }
    best_nll = compute_choice_nll(blocks, best_parameters)
    rival_bics = [2 * 60 * math.log(2)] + [
        2 * min(compute_choice_nll(blocks, {key: step / 120}) for step in range(121)) + math.log(60)
        for key in ("bias", "lapse")
    ]
    is_best = 2 * best_nll + 2 * math.log(60) + 2 <= min(rival_bics)
    assert get_text(page, "fit-verdict").startswith("Learning explains") == is_best

    for rate, decisiveness in ((0, 5), (0.003, 50), (0.02, 50), (0.4, 3), (1, 0)):
        page.send_event("map-point", f"{rate} {decisiveness}")
        excess_nll = (
            compute_choice_nll(blocks, {"rate": rate, "inverse_temperature": decisiveness})
            - best_nll
        )
        assert excess_nll > -0.005 and ("equals" in get_text(page, "score-gap")) == (
            excess_nll < 0.005
        )
        gaps = [
            values[choice] - values[1 - choice]
            for index, (choice, _) in enumerate(visits)
            for values in [compute_values(visits[:index], rate)]
        ]
        higher_count, distinct_count = (
            sum(gap >= 0.02 for gap in gaps),
            sum(abs(gap) >= 0.02 for gap in gaps),
        )
        expected = (
            f"on {higher_count} of the {distinct_count} visit"
            if distinct_count
            else "too close to tell apart"
        )
        assert expected in get_text(page, "your-values-summary")


def test_tiny_rate_estimate_keeps_its_precision():
    page = open_game(PERSISTENT_GAME, "step=model")
    assert (get_text(page, "fit-rate"), get_text(page, "fit-decisiveness")) == ("0.003", "50.0")
    assert (
        float(re.sub("%", "", get_text(page, "best-score"))) >= 100 * math.exp(-77.23 / 200) - 0.05
    )
    rate, _ = page.send_event("step", "agent").attributes["copy-player-fit"]["value"].split()
    assert float(rate) == pytest.approx(0.0029, abs=0.0002)


def test_score_above_best_fit_is_reported_as_higher():
    assert (
        _describe_score_gap(77.23, 81.81)
        == "This scores more than the best fit that the search found."
    )


def test_format_percent_reserves_extremes_for_exact_values():
    expected = ["0%", "under 1%", "13%", "over 99%", "100%"]
    assert list(map(format_percent, (0, 0.004, 0.125, 0.996, 1))) == expected
