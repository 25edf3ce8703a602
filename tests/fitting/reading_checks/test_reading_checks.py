"""The check of a reading against the behavior: what it asks, and what it leaves alone."""

import random
from pathlib import Path

import pytest
from pytest import approx

import rwcore
from rwcore.common.job import finish
from rwcore.data import Question, Roles, read_trials, table_from
from rwcore.fitting.reading_checks import read_checked_trials
from rwcore.fitting.reading_checks.sample import MAX_SAMPLE_ROWS, MAX_UNUSED_COLUMNS, draw_sample
from tests.fitting.reading_checks.simulated_tables import (
    RULES,
    select_columns,
    simulate_choice_rows,
    simulate_rating_rows,
)

CASES = Path(__file__).parents[2] / "fixtures" / "cases"
CHOICE_HEADINGS = ("participant", "choice", "reward")
RATING_HEADINGS = ("participant", "cue", "shock", "rating")


def read_rows(rows, **options):
    return finish(read_checked_trials([table_from(rows)], Roles(**options)))


def ask_about(rows, **options):
    with pytest.raises(Question, match="explained much better") as raised:
        read_rows(rows, **options)
    return raised.value


@pytest.mark.parametrize(
    ("file_name", "expected_options", "expected_nll"),
    [
        ("reversal_blocks.csv", {"block": ()}, 13.0627),
        ("pair_code.txt", {"context": ("type",)}, 19.2891),
        ("falling_response.csv", {"response_direction": "falling"}, 88.9095),
    ],
)
def test_first_answer_gives_reference_nll_for_one_person(file_name, expected_options, expected_nll):
    with pytest.raises(Question, match="explained much better") as raised:
        rwcore.fit(CASES / file_name)
    assert raised.value.answers[0].options == expected_options
    (row,) = rwcore.fit(CASES / file_name, intervals=False, **expected_options).rows()
    assert row["nll"] == approx(expected_nll, abs=1e-3)


def test_answer_is_recorded_in_command_and_methods():
    methods = rwcore.fit(CASES / "pair_code.txt", context="type", intervals=False).methods()
    assert "--context type" in methods.command
    assert "separately for each “type”" in methods.paragraph
    methods = rwcore.fit(CASES / "reversal_blocks.csv", block=[], intervals=False).methods()
    assert "--block ''" in methods.command


def build_choice_case(*headings, simulation=None, **columns):
    rows = simulate_choice_rows(1, **simulation or {})
    return select_columns(rows, *headings, **columns)


MISREAD_TABLES = {
    "context": (
        lambda: build_choice_case(*CHOICE_HEADINGS, "room", "hit", simulation={"context_count": 2}),
        {"context": ("room",)},
    ),
    "context and carrying on": (
        lambda: build_choice_case(
            *CHOICE_HEADINGS,
            "room",
            block=lambda row: row["stage"],
            simulation={"context_count": 2, "participant_count": 16},
        ),
        {"context": ("room",), "block": ()},
    ),
    "context and cost": (
        lambda: build_choice_case(
            "participant",
            "choice",
            "room",
            outcome=lambda row: 1 - row["reward"],
            simulation={"context_count": 2},
        ),
        {"context": ("room",), "outcome_type": "cost"},
    ),
    "restart": (
        lambda: build_choice_case(*CHOICE_HEADINGS, "stage", simulation={"restarts": True}),
        {"block": ("stage",)},
    ),
    "choice": (
        lambda: build_choice_case(
            "participant", "reward", choice=lambda row: row["hand"], v7=lambda row: row["choice"]
        ),
        {"choice": "v7"},
    ),
    "outcome": (
        lambda: build_choice_case(
            "participant",
            "choice",
            reward=lambda row: row["jitter"] // 1000,
            v7=lambda row: row["reward"],
        ),
        {"outcome": "v7"},
    ),
    "cues": (
        lambda: select_columns(
            simulate_rating_rows(1),
            "participant",
            "shock",
            "rating",
            cue=lambda row: f"t{row['jitter']}",
            v7=lambda row: row["cue"],
        ),
        {"cues": ("v7",)},
    ),
}


@pytest.mark.parametrize("name", MISREAD_TABLES)
def test_true_reading_is_first_and_both_it_and_the_last_answer_end_the_questions(name):
    build_rows, expected_options = MISREAD_TABLES[name]
    rows = build_rows()
    first, *_, last = ask_about(rows).answers
    assert first.options == expected_options
    assert vars(read_rows(rows, **first.options).roles).items() >= expected_options.items()
    kept, unchecked = read_rows(rows, **last.options), finish(read_trials([table_from(rows)]))
    for field in ("behavior", "outcome", "block_indices", "stimulus_indices"):
        assert (getattr(kept.dataset, field) == getattr(unchecked.dataset, field)).all()


@pytest.mark.parametrize("rule", RULES)
def test_leaking_columns_draw_no_question_under_any_rule(rule):
    rows = simulate_choice_rows(2, rule, participant_count=4)
    assert read_rows(rows, forced=()).roles.choice == "choice"


def test_habituating_ratings_with_leaking_columns_draw_no_question():
    assert read_rows(simulate_rating_rows(3, drift=0.6)).roles.cues == ("cue",)


def test_context_is_found_among_many_irrelevant_columns():
    rows = build_choice_case(*CHOICE_HEADINGS, "room", simulation={"context_count": 2})
    rng = random.Random(5)
    for row in rows:
        row |= {f"v{index}x": rng.choice("uvw") for index in range(40)}
    assert ask_about(rows).answers[0].options == {"context": ("room",)}


def test_sample_is_bounded_and_spans_the_participants():
    rows = select_columns(simulate_choice_rows(4, participant_count=90), *CHOICE_HEADINGS)
    sample = finish(draw_sample(finish(read_trials([table_from(rows)]))))
    participants = sample.columns["participant"]
    assert len(participants.codes) == MAX_SAMPLE_ROWS
    assert (participants.texts[0], participants.texts[-1]) == ("p0", "p89")


def test_sample_of_wide_table_keeps_used_columns_and_prefers_varying_ones():
    constants = {f"v{index}x": "same" for index in range(MAX_UNUSED_COLUMNS + 5)}
    rows = select_columns(simulate_choice_rows(4, participant_count=1), "hand", *CHOICE_HEADINGS)
    table = table_from([constants | row for row in rows])
    columns = finish(draw_sample(finish(read_trials([table])))).columns
    assert list(columns)[MAX_UNUSED_COLUMNS - 1 :] == ["hand", *CHOICE_HEADINGS]
