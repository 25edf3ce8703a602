"""Tests of the class settings, URLs and exports, and of the captions of exported images."""

import json
from dataclasses import replace

import pytest

from tests.ui.choice.helpers import (
    GAME,
    choose_by_learning,
    get_text,
    open_game,
    parse_downloaded_rows,
    play_game,
)
from tests.ui.driver import AppDriver


@pytest.mark.parametrize(("element_prefix", "attribute"), [("try", "href"), ("copy", "value")])
def test_class_settings_survive_playing_class_game(element_prefix, attribute):
    page = (
        AppDriver("choice", "step=class&v=2")
        .send_event("class_visits", 40)
        .send_event("group", "Room 2")
    )
    student_url = page.send_event("reseed-class").attributes["copy-stable"]["value"]
    assert f"#/{page.attributes['handout-stable']['data-shared']}" == student_url
    page = AppDriver(
        "choice", page.attributes[f"{element_prefix}-stable"][attribute].partition("?")[2]
    )
    for _ in range(40):
        page.send_event("eat", 0)
    page.send_event("reveal-odds").send_event("step", "class")
    assert (page.values["class_visits"], page.values["group"]) == (40, "Room 2")
    assert page.attributes["copy-stable"]["value"] == student_url


def test_preview_url_saves_current_game():
    page = open_game(replace(GAME, choices="010"), "step=class")
    preview = AppDriver("choice", page.attributes["try-stable"]["href"].partition("?")[2])
    assert get_text(preview, "game-visit") == "Visit 1 of 80"
    assert get_text(preview, "earlier-games") == "3 of 60 visits made"


@pytest.mark.parametrize(
    ("condition", "prefix", "expected_condition"),
    [("", "practice-diner-", "practice reversing"), ("reversing", "diner-", "reversing")],
)
def test_export_distinguishes_class_from_practice_game(condition, prefix, expected_condition):
    page = open_game(play_game(choose_by_learning, replace(GAME, condition=condition)))
    assert parse_downloaded_rows(page.send_event("csv"))[0]["condition"] == expected_condition
    assert json.loads(page.app.receive_events('[{"name": "csv"}]'))["file"].startswith(prefix)


@pytest.mark.parametrize(
    ("query", "expected_notes"),
    [
        ("step=play", {"true-odds": ["diner-", "swapped every 16"]}),
        (
            "step=model&tried_rate=0.003",
            {
                "your-values": ["Rescorla-Wagner model", "diner-", "rate 0.003"],
                "likelihood-map": ["as a share of the best", "diner-", "The best fit is 0.30"],
            },
        ),
        (
            "step=agent&visit=9&rate=0.6",
            {
                "agent-values": ["simulated", "rate 0.6", "after 9 of the 60", "reversing odds"],
                "agent-meals": ["simulated", "rate 0.6", "diner-"],
                "earnings-map": ["80 simulated games of 60 visits", "rate 0.6"],
            },
        ),
        (
            "step=trust&trials=16&agents=10&models=bias,win-stay-lose-shift&shown=bias",
            {
                "recovered-trials": ["10 simulated agents of Bias", "--seed 1"],
                "recovered-parameters": ["of Bias", "16 trials each"],
                "recovered-confusion": ["Rows add up to 1", "16 trials each"],
                "recovered-inversion": ["Columns add up to 1"],
            },
        ),
    ],
)
def test_image_caption_describes_chart(query, expected_notes):
    page = open_game(play_game(choose_by_learning), query)
    for chart_id, phrases in expected_notes.items():
        request = json.dumps({"chart": chart_id, "title": "Title", "display_mode": {}})
        annotations = json.loads(page.app.export_image(request))["answer"]["layout"]["annotations"]
        notes = " ".join(annotation["text"] for annotation in annotations).replace("<br>", " ")
        assert [phrase for phrase in phrases if phrase not in notes] == []
