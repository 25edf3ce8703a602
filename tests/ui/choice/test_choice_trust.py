"""Tests of the trust step's estimate of the trials needed."""

import math
import re

import pytest

from rwcore.fitting.recovery.trial_counts import RequiredTrials
from rwcore.fitting.recovery.uncertainty import Interval
from rwlab.ui.pages.choice.required_trials import describe_required_trials
from tests.ui.choice.helpers import get_text
from tests.ui.driver import AppDriver

LEARNING_RATE_TILE = r"Learning rateabout (\d+) trials 95% range: (\d+) to (?:over )?(\d+)"


def test_required_trials_are_independent_of_seed_and_max_trials():
    page = AppDriver("choice", "step=trust&models=rescorla-wagner&agents=10&trials=80&v=2")
    estimate, low, high = map(
        int, re.match(LEARNING_RATE_TILE, get_text(page, "required-trials")).groups()
    )
    # 4,000 other agents give rank correlations of 0.700 at 40 trials, and 0.829 at 80.
    assert low <= 68 <= high and abs(estimate - 68) <= 15
    assert page.get_trace("recovered-trials", "Learning rate: trials needed")["x"] == [estimate]
    for name, value in (("reseed", ""), ("agents", 20), ("trials", 120)):
        tile = re.match(
            LEARNING_RATE_TILE, get_text(page.send_event(name, value), "required-trials")
        )
        assert (int(tile[1]), int(tile[2])) == (estimate, low)


@pytest.mark.parametrize(
    ("interval", "expected"),
    [
        ((10, 10, 10), ("10 trials or fewer", "")),
        ((12, 10, 21), ("about 15 trials", "95% range: up to 25")),
        ((80.1, 54, 131), ("about 85 trials", "95% range: 50 to 140")),
        ((math.inf, 119, math.inf), ("perhaps over 160 trials", "95% range: 110 to over 160")),
        ((40, 10, math.inf), ("about 40 trials", "Too close to 0.8 to tell")),
        ((math.inf, math.inf, math.inf), ("over 160 trials", "Correlation 0.61 by then")),
    ],
)
def test_tile_text_matches_interval(interval, expected):
    assert (
        describe_required_trials("Lapse", RequiredTrials(Interval(*interval), 160, 0.61))
        == expected
    )


def test_copy_command_copies_recover_command():
    page = AppDriver("choice", "step=trust&trials=16&agents=10&models=bias&v=2").send_event(
        "copy-command"
    )
    assert page.copied_text.startswith("rwlab recover --model bias --agents 10 --trials 2,4,8,16")
