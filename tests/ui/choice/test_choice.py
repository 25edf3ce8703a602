"""Tests of the choice page, driven without a browser."""

import json
import math
import random
import re
import shlex
from dataclasses import replace
from itertools import pairwise

import numpy as np
import plotly.graph_objects as go
import pytest
from pytest import approx

from rwcore.common.job import finish
from rwcore.common.rng import RandomStream
from rwcore.data import read_table, read_trials
from rwlab.cli import main
from rwlab.ui.framework.url_state import compress_text
from rwlab.ui.pages.choice.game import BanditGame, format_game
from tests.fitting.reference_likelihoods import (
    CHOICE_PARAMETER_KEYS,
    compute_choice_nll,
    minimize_with_scipy,
)
from tests.ui.choice.helpers import (
    GAME,
    choose_by_learning,
    compute_values,
    get_current_game,
    get_text,
    open_game,
    parse_downloaded_rows,
    play_game,
)
from tests.ui.driver import AppDriver


def test_probabilities_are_hidden_until_game_is_revealed():
    page = (
        AppDriver("choice")
        .send_event("odds", "reversing")
        .send_event("visits", 40)
        .send_event("odds", "secret")
    )
    announcements = []
    for visit in range(39):
        announcements.append(get_text(page.send_event("eat", visit % 2), "game-feedback"))
    page.send_event("reveal-odds").send_event("step", "model").send_event("csv")
    assert not page.charts and not page.downloaded_text and "odds-description" not in page.html
    assert page.attributes["step-model"]["hidden"] and page.attributes["step-navigation"]["hidden"]
    assert re.fullmatch(r"game=[\w-]+&visits=40&v=2", page.url_query)

    page = page.reopen_page()
    announcements.append(get_text(page.send_event("eat", 1), "game-feedback"))
    assert len(get_current_game(page.send_event("eat", 0)).choices) == 40
    rows = parse_downloaded_rows(page.send_event("reveal-odds").send_event("csv"))
    assert announcements == [
        f"{'Good' if row['outcome'] == '1' else 'Poor'} meal at the {row['choice']}, on visit "
        f"{row['trial']} of 40."
        for row in rows
    ]
    assert get_text(page, "tile-you") == str(
        sum(announcement.startswith("Good") for announcement in announcements)
    )


def test_game_url_determines_payoffs():
    page = open_game(play_game(lambda visits: 0))
    assert (
        "".join(row["outcome"] for row in parse_downloaded_rows(page.send_event("csv")))[:32]
        == "01001001001110111111011111111111"
    )
    assert get_text(page, "odds-description") == (
        "The odds were reversing. At first the chance of a good meal was 75% at the Lantern, and "
        "25% at the other. They swapped every 16 visits."
    )
    assert page.get_trace("true-odds", "Anchor: odds")["y"][15:17] == [0.25, 0.75]


def test_drifting_probabilities_keep_minimum_gap():
    for seed in range(1, 30):
        anchor, lantern = BanditGame("drifting", 40, seed).reward_probabilities.T
        assert np.abs(anchor - lantern).mean() >= 0.25


def test_undo_restores_game_but_not_choice():
    page = AppDriver("choice").send_event("eat", 0).send_event("visits", 100).send_event("eat", 1)
    assert get_current_game(page.send_event("undo").send_event("undo")).choices == "01"
    assert get_current_game(page.send_event("new-game").send_event("undo")).choices == "01"
    page.send_event(
        "link:choice", f"game={format_game(BanditGame('stable', 40, 5, 'stable'))}&v=2", id="class"
    )
    assert get_text(page, "game-visit") == "Visit 1 of 40"
    assert (
        get_current_game(page.send_event("undo").send_event("eat", 1).send_event("redo")).choices
        == "011"
    )


def test_new_game_saves_previous_games():
    completed_game = play_game(lambda visits: 0, replace(GAME, condition="Room 1"))
    page = (
        open_game(completed_game)
        .send_event("new-game")
        .send_event("eat", 1)
        .send_event("new-game")
        .send_event("eat", 0)
        .reopen_page()
    )
    reward_text = f"{completed_game.payoffs[:, 0].sum():.0f} good meals"
    assert (
        get_text(page, "earlier-games")
        == f"1 of 80 visits madeClass game: reversing odds, {reward_text}"
    )
    started_code, completed_code = re.findall('value="(.*?)"', page.html["earlier-games"])
    assert (
        parse_downloaded_rows(page.send_event("resume", completed_code).send_event("csv"))[0][
            "participant"
        ]
        == completed_game.participant
    )
    assert (
        get_current_game(page.send_event("resume", started_code).send_event("eat", 1)).choices
        == "11"
    )
    assert (
        get_text(page, "earlier-games")
        == f"Class game: reversing odds, {reward_text}1 of 80 visits made"
    )


def test_agent_does_not_leak_unfinished_game():
    unfinished_page = open_game(replace(GAME, choices="0101"), "step=agent").send_event("agent-csv")
    assert (
        unfinished_page.downloaded_text
        == AppDriver("choice", "step=agent&v=2").send_event("agent-csv").downloaded_text
    )


@pytest.mark.parametrize(
    "code",
    [
        format_game(GAME)[:-3],
        compress_text("1 ab 01! 60 stable "),
        compress_text(f"1 ab {'0' * 61} 60 stable "),
        compress_text("1 ab 2 60 stable "),
    ],
)
def test_malformed_game_code_shows_notice(code):
    page = AppDriver("choice", f"game={code}&step=model&v=2")
    assert "game is garbled" in page.notice and get_text(page, "game-visit") == "Visit 1 of 80"


def test_player_fit_matches_scipy_optimum():
    game = play_game(choose_by_learning)
    trials = [[([0, 1], *visit) for visit in zip(game.choice_indices, game.outcomes, strict=True)]]
    nll, best_parameters = minimize_with_scipy(
        lambda parameters: compute_choice_nll(trials, parameters),
        CHOICE_PARAMETER_KEYS["rescorla-wagner"],
        4,
    )
    page = open_game(game, "step=model")
    assert float(get_text(page, "fit-rate")) == approx(best_parameters["rate"], abs=0.006)
    assert float(get_text(page, "fit-decisiveness")) == approx(
        best_parameters["inverse_temperature"], abs=0.06
    )
    assert (
        get_text(page, "best-score")
        == get_text(page, "tried-score")
        == f"{math.exp(-nll / 60):.1%}"
    )
    assert get_text(page, "fit-verdict").startswith("Learning explains your choices better")
    for limit in map(float, re.findall(r"\d\.\d+", get_text(page, "fit-rate-range"))):
        profile_minimum = minimize_with_scipy(
            lambda parameters, rate=limit: compute_choice_nll(trials, parameters | {"rate": rate}),
            list(best_parameters)[1:],
            2,
        )
        assert profile_minimum[0] - nll == approx(1.92, abs=0.15)

    page.send_event("map-point", "0.3 4")
    slider_nll = compute_choice_nll(trials, {"rate": 0.3, "inverse_temperature": 4})
    assert get_text(page, "tried-score") == f"{math.exp(-slider_nll / 60):.1%}"
    assert float(re.search(r"([\d.]+) times", get_text(page, "score-gap"))[1]) == approx(
        math.exp(slider_nll - nll), rel=0.05
    )
    visits = [visit[1:] for visit in trials[0][:-1]]
    assert page.get_trace("your-values", "Lantern: value")["y"][-1] == approx(
        compute_values(visits, 0.3)[1]
    )
    assert page.reopen_page().get_trace("likelihood-map", "Your sliders")["y"] == [4]
    assert page.send_event("best-fit").values["tried_rate"] == approx(
        best_parameters["rate"], abs=0.002
    )
    page.send_event("step", "agent").send_event(
        "copy-player-fit", page.attributes["copy-player-fit"]["value"]
    )
    assert (page.values["rate"], page.values["start"]) == approx(
        (best_parameters["rate"], 0.5), abs=0.002
    )


@pytest.mark.parametrize(
    ("policy", "verdict"),
    [
        (lambda visits: random.Random(len(visits)).randrange(2), "Guessing explains"),
        (lambda visits: int(visits[-1][0] == visits[-1][1]) if visits else 0, "Win-stay, lose"),
        (lambda visits: 1, "A fixed favourite explains"),
    ],
)
def test_verdict_reports_better_simple_model(policy, verdict):
    page = open_game(play_game(policy), "step=model")
    assert get_text(page, "fit-verdict").startswith(verdict)
    assert "take these two numbers lightly" in get_text(page, "fit-verdict")
    if verdict.startswith("Guessing"):  # The text must not interpret arbitrary estimates.
        for name in ("rate", "decisiveness"):
            assert get_text(page, f"fit-{name}-words").endswith("do not reveal yours.")


def test_fit_summary_renders_before_charts():
    app = open_game(play_game(choose_by_learning)).app
    messages = [json.loads(app.receive_events('[{"name": "step", "value": "model"}]'))]
    while "resume" in messages[-1]:
        messages.append(json.loads(app.resume_tasks()))
    chart_ids = [
        list(message["charts"])
        for message in messages
        if "fit-verdict" in message["html"] or message["charts"]
    ]
    assert chart_ids == [[], ["your-values", "likelihood-map"]]


def test_agent_history_is_consistent_with_player_payoffs():
    game = play_game(choose_by_learning)
    page = open_game(game, "step=agent&visit=9")
    player_rows, agent_rows = (
        parse_downloaded_rows(page.send_event("csv")),
        parse_downloaded_rows(page.send_event("agent-csv")),
    )
    matching_rows = [
        (first_row, second_row)
        for first_row, second_row in zip(player_rows, agent_rows, strict=True)
        if first_row["choice"] == second_row["choice"]
    ]
    assert len(matching_rows) > 20
    assert all(
        first_row["outcome"] == second_row["outcome"] for first_row, second_row in matching_rows
    )
    visits = [(row["choice"] == "Lantern", int(row["outcome"])) for row in agent_rows]
    anchor, lantern = compute_values(visits[:8], 0.3, 0)
    assert float(get_text(page, "softmax-lantern")) == approx(lantern, abs=0.0005)
    assert get_text(page, "softmax-chance") == f"{1 / (1 + math.exp(-5 * (anchor - lantern))):.0%}"
    assert page.get_trace("agent-meals", "Agent")["y"][-1] == sum(
        outcome for _, outcome in visits[:9]
    )
    assert page.send_event("play").send_event("tick").values["visit"] == 10
    assert page.send_event("step", "class").timer_ms is None


def test_batched_agent_matches_individual_simulation():
    page = open_game(play_game(choose_by_learning), "step=agent")
    rows = parse_downloaded_rows(
        page.send_event("rate", 0.57, kind="slider", live=True).send_event("agent-csv")
    )
    uniform_draws = RandomStream(GAME.seed + 2**32).draw_uniform(60)
    probabilities = np.array([float(row["chance_anchor"]) for row in rows])
    assert [row["choice"] == "Anchor" for row in rows] == (uniform_draws < probabilities).tolist()


def test_reversals_favor_faster_rate_in_heatmaps_and_answers():
    page = AppDriver("choice", "step=agent&v=2").send_event("toggle:answer", "true")
    stable, reversing = (
        page.get_trace("earnings-map", f"{label} odds")["z"] for label in ("Stable", "Reversing")
    )
    assert stable[0] == approx([50] * 10, abs=0.5)
    assert np.argmax(stable[4]) + 3 <= np.argmax(reversing[4])
    assert reversing[-1][2] < max(row[2] for row in reversing) - 3  # Too decisive.
    assert page.send_event("decisiveness", 50).get_trace(
        "earnings-map", "This agent is higher still"
    )["y"] == [20]

    slow, fast = re.findall(r"([\d.]+) with", get_text(page.send_event("ask", "change"), "answer"))
    assert float(slow) <= 0.45 and float(fast) >= 0.65
    assert f"make up {1 - 0.9**5:.0%}" in get_text(page, "answer")
    assert "exploits too soon" in get_text(page.send_event("ask", "loyal"), "answer")
    assert "explores too much" in get_text(page.send_event("decisiveness", 0.5), "answer")
    rows = parse_downloaded_rows(page.send_event("ask", "coin").send_event("agent-csv"))
    assert f"had {sum(row['outcome'] == '1' for row in rows)} good meals" in get_text(
        page, "answer"
    )
    rows = parse_downloaded_rows(page.send_event("ask", "last").send_event("agent-csv"))
    pairs = pairwise(rows)
    stays = [
        first_row["choice"] == second_row["choice"]
        for first_row, second_row in pairs
        if first_row["outcome"] == "0"
    ]
    assert f"{sum(stays)} of {len(stays)} poor meals" in get_text(page, "answer")
    for figure in page.charts.values():
        go.Figure(figure)


def test_class_url_gives_same_task_with_distinct_participant_ids():
    page = (
        AppDriver("choice", "step=class&v=2")
        .send_event("class_visits", 40)
        .send_event("group", "=Room <1>")
    )
    query = page.attributes["copy-drifting"]["value"].removeprefix("#/choice?")
    assert "drift" not in query and "Room" not in query
    files = []
    for _ in range(2):
        student = AppDriver("choice", query)
        for _ in range(40):
            student.send_event("eat", 0)
        files.append(parse_downloaded_rows(student.send_event("reveal-odds").send_event("csv")))
    (first,), (second,) = ({row.pop("participant") for row in rows} for rows in files)
    assert first != second and files[0] == files[1]
    assert files[0][0] | {"outcome": ""} == {
        **{"condition": "'=Room <1> drifting", "trial": "1", "option_1": "Anchor"},
        **{"option_2": "Lantern", "choice": "Anchor", "outcome": ""},
    }


def test_class_files_import_without_questions():
    games = [
        play_game(
            policy,
            replace(
                GAME, environment=environment, condition=f"Room 1, {environment}", player_id=player
            ),
        )
        for environment in ("stable", "reversing")
        for policy, player in (
            (choose_by_learning, f"a{len(environment)}"),
            (lambda visits: 1, f"b{len(environment)}"),
        )
    ]
    files = [
        f"\ufeff{open_game(game).send_event('csv').downloaded_text}".encode() for game in games
    ]
    tables = [finish(read_table(f"{index}.csv", file)) for index, file in enumerate(files)]
    dataset = finish(read_trials(tables)).dataset
    assert dataset.stimulus_labels == ("Anchor", "Lantern") and len(dataset.participants) == 4
    for game in games:
        participant_index = dataset.participants.index(game.participant)
        assert dataset.conditions[participant_index] == game.condition
        assert (
            "".join(map(str, dataset.choice[dataset.participant_indices == participant_index]))
            == game.choices
        )


def test_recover_command_reproduces_page_results(capfd):
    page = AppDriver(
        "choice", "step=trust&trials=32&agents=10&change=drifting&rewards=0,1+0,5+0,9&v=2"
    )
    page.send_event("weights", "gamma(2, 3)").send_event("model:bias", "true").send_event(
        "shown", "bias"
    )
    assert main(shlex.split(get_text(page, "recover-command"))[1:]) == 0
    assert page.send_event("recovery-csv").downloaded_text == capfd.readouterr().out
    rows = [
        row for row in parse_downloaded_rows(page) if row["simulated"] == row["model"] == "bias"
    ][-10:]
    trace = page.reopen_page().get_trace("recovered-parameters", "Fitted bias")
    assert trace["y"] == [float(row["bias"]) for row in rows]


def test_recovery_step_handles_edge_case_settings():
    page = AppDriver("choice", "step=trust&models=win-stay-lose-shift&trials=80&v=2")
    assert page.get_trace("recovered-trials", "Lapse")["x"] == [10, 20, 40, 80]
    assert page.attributes["matrices"]["hidden"]
    short_page = AppDriver("choice", "step=trust&trials=16&models=two-rates&rates=0.3&v=2")
    assert re.fullmatch(
        r"Inverse temperatureover 20 trials Correlation 0\.\d\d by then",
        get_text(short_page, "required-trials"),
    )
    assert set(short_page.get_trace("recovered-parameters", "Fitted rate when worse")["x"]) == {0.3}
    for name, value, expected_message in (
        ("model:win-stay-lose-shift", "false", "at least one model"),
        ("rewards", "0.5", "2 to 10 options"),
        ("rates", "uniform(3,4)", "no values between 0 and 1"),
    ):
        assert expected_message in page.send_event(name, value).field_error
    assert page.values["model:win-stay-lose-shift"]
