"""Stateful property tests: random event sequences on the choice page."""

import csv
import io
from urllib.parse import parse_qsl

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, precondition, rule

from rwlab.ui.pages.choice.game import BanditGame, format_game, parse_game
from rwlab.ui.pages.choice.questions import QUESTIONS
from rwlab.ui.pages.choice.state import STEPS
from tests.ui import test_random_event_sequences as sequences
from tests.ui.test_random_event_sequences import (
    approx_displayed,
    build_event_strategy,
    extract_numbers,
)

SMALL_TASK_QUERY = "visits=40&trials=16&agents=10&v=2"
GAMES = [
    BanditGame("reversing", 40, 7, player_id="ab", choices="0010" * 9 + "11"),
    BanditGame("stable", 40, 8, "room stable", "cd", "0111" * 10, is_revealed=True),
]


class ChoicePageMachine(sequences.PageStateMachine):
    page_name = "choice"
    discrete_events = build_event_strategy(
        step=STEPS,
        ask=[question.id for question in QUESTIONS],
        **{"map-point": ["0.25 4"]},
        change=["stable", "drifting"],
        model__bias=["true", "false"],
        group=["", "a & b"],
        **{name: [""] for name in ("new-game", "best-fit", "close-question", "reseed-class")},
    )
    numeric_events = build_event_strategy(
        rate=[0, 0.6, 3], decisiveness=[0, 30], tried_rate=[0.1, 1], visit=[2, 100]
    )

    @initialize(game=st.sampled_from(GAMES), step=st.sampled_from(list(STEPS)))
    def open_page(self, game, step):
        self.url_queries = [
            f"game={format_game(linked_game)}&{SMALL_TASK_QUERY}" for linked_game in GAMES
        ]
        self.page.send_event(
            "route:choice", f"step={step}&game={format_game(game)}&{SMALL_TASK_QUERY}", id="first"
        )
        self.page.url_query = self.page.app.url_query

    @property
    def game(self):
        code = dict(parse_qsl(self.page.url_query)).get("game")
        return code and parse_game(code)

    def is_at_step(self, step):
        return not self.page.attributes[f"step-{step}"]["hidden"]

    @precondition(
        lambda self: self.is_at_step("play") and not (self.game and self.game.is_complete)
    )
    @rule(restaurant=st.sampled_from("01"))
    def make_irreversible_choice(self, restaurant):
        expected_choices = (self.game.choices if self.game else "") + restaurant
        self.page.send_event("eat", restaurant).send_event("undo")
        assert self.game.choices == expected_choices

    @precondition(lambda self: self.game and self.game.is_complete)
    @rule()
    def reveal_game(self):
        self.page.send_event("reveal-odds")
        assert self.game.is_revealed

    @invariant()
    def check_unrevealed_game_is_hidden(self):
        if not (self.game and self.game.is_revealed):
            assert not self.is_at_step("model") and not self.page.send_event("csv").downloaded_text
            assert not self.is_at_step("play") or self.page.attributes["game-results"]["hidden"]

    @invariant()
    def check_text_matches_agent_export(self):
        if self.is_at_step("agent"):
            rows = list(
                csv.DictReader(io.StringIO(self.page.send_event("agent-csv").downloaded_text))
            )
            row = rows[self.page.values["visit"] - 1]
            assert extract_numbers(self.page.html["softmax-result"]) == [
                approx_displayed(float(row["chance_anchor"]))
            ]
            assert f"picks the {row['choice']}" in self.page.html["agent-summary"]


TestChoicePage = ChoicePageMachine.TestCase
TestChoicePage.settings = settings(max_examples=8, stateful_step_count=12)
