"""Tests of structure that is found in a choice task's unused columns. All data is simulated."""

import math
import random

import pytest

from tests.data.support import (
    capture_question,
    get_chosen_labels,
    get_stimulus_labels,
    import_files,
    list_answer_options,
)


def simulate_trials(labels="ABCD", forced_probability=0.0, trial_count=200, forgone_rate=0.0):
    """Return the trials of a learner that is offered two of `labels`, as dicts of cells."""
    rng, values, trials = random.Random(3), dict.fromkeys(labels, 0.5), []
    probabilities = dict(zip(labels, (0.85, 0.15, 0.65, 0.35), strict=False))
    for _ in range(trial_count):
        offer, is_forced = rng.sample(labels, 2), rng.random() < forced_probability
        weights = [math.exp(0 if is_forced else 7 * values[label]) for label in offer]
        (side,) = rng.choices((0, 1), weights)
        outcomes = [int(rng.random() < probabilities[label]) for label in offer]
        values[offer[side]] += 0.3 * (outcomes[side] - values[offer[side]])
        values[offer[1 - side]] += forgone_rate * (outcomes[1 - side] - values[offer[1 - side]])
        trials.append(
            {"first": offer[0], "second": offer[1], "side": side, "forced": int(is_forced)}
            | {"chosen": offer[side], "unchosen": offer[1 - side]}
            | {"outcome": outcomes[side], "forgone": outcomes[1 - side]}
            | {"pair": "".join(sorted(offer)), "rt": round(rng.random(), 3)}
            | {"first_outcome": outcomes[0], "second_outcome": outcomes[1]}
            | {"best": max(offer, key=probabilities.get), "coin": rng.randrange(2)}
        )
    return trials


def format_table(trials, **cells_by_heading):
    """Return a table with a reward column, and a column for each key or function of a trial."""
    getters = {"reward": "outcome"} | cells_by_heading
    rows = [
        [getter(trial) if callable(getter) else trial[getter] for getter in getters.values()]
        for trial in trials
    ]
    return "\n".join(";".join(map(str, row)) for row in [getters, *rows])


def get_first_answer(text):
    """Return the options of the likeliest answer to the question that `text` raises."""
    return list_answer_options(capture_question(text))[0]


PAIR_TRIALS, BANDIT_TRIALS = simulate_trials(), simulate_trials("AB")
CHOSEN_LABELS = [trial["chosen"] for trial in PAIR_TRIALS]
OFFERS = [[trial["first"], trial["second"]] for trial in PAIR_TRIALS]


def test_option_columns_are_found_under_any_headings():
    text = format_table(PAIR_TRIALS, choice="chosen", z="best", p="first", q="second", rt="rt")
    assert get_stimulus_labels(import_files(text)) == OFFERS


@pytest.mark.parametrize("template", ["{}{}", "{}_{}", "{} vs {}", "['{}', '{}']"])
def test_options_are_found_in_one_cell(template):
    text = format_table(
        PAIR_TRIALS,
        choice="chosen",
        x=lambda trial: template.format(trial["first"], trial["second"]),
    )
    assert get_stimulus_labels(import_files(text)) == OFFERS


@pytest.mark.parametrize(
    "keys",
    [
        ("z", "slash"),
        ("lshift", "rshift"),
        ("['left']", "['right']"),
        ("imageLeft", "imageRight"),
        ("37", "39"),
        ("70", "74"),
        ("KeyF", "KeyJ"),
        ("0", "1"),
    ],
)
def test_certain_keys_are_sides(keys):
    text = format_table(
        PAIR_TRIALS, left="first", right="second", key=lambda trial: keys[trial["side"]]
    )
    assert get_chosen_labels(import_files(text)) == CHOSEN_LABELS


@pytest.mark.parametrize("keys", [("1", "0"), ("num_1", "num_2"), ("green", "red")])
@pytest.mark.parametrize("headings", [("left", "right"), ("p", "q")])
def test_uncertain_keys_raise_a_question_with_the_correct_answer(keys, headings):
    columns = dict(zip(headings, ("first", "second"), strict=True))
    text = format_table(PAIR_TRIALS, **columns, key=lambda trial: keys[trial["side"]])
    answers = list_answer_options(capture_question(text))
    assert CHOSEN_LABELS in [get_chosen_labels(import_files(text, **item)) for item in answers]


def test_heading_can_name_the_side_that_is_coded_as_one():
    text = format_table(
        PAIR_TRIALS, left="first", right="second", chose_left=lambda trial: 1 - trial["side"]
    )
    assert get_chosen_labels(import_files(text, side="chose_left")) == CHOSEN_LABELS


def test_column_that_restricts_choices_is_offered_as_the_trial_type():
    text = format_table(PAIR_TRIALS, choice="chosen", x=lambda trial: int(trial["pair"], 16))
    assert get_first_answer(text) == {"trial_type": "x"}


def test_unchosen_column_gives_an_offer_whose_order_hides_the_choice():
    text = format_table(PAIR_TRIALS, choice="chosen", x="unchosen")
    result = import_files(text, **get_first_answer(text))
    assert get_stimulus_labels(result) == list(map(sorted, OFFERS))


@pytest.mark.parametrize("heading", ["reward_unchosen", "x"])
def test_forgone_column_is_found_by_heading_or_values(heading):
    text = format_table(BANDIT_TRIALS, choice="chosen", **{heading: "forgone"})
    assert get_first_answer(text) == {"forgone": heading}
    assert import_files(text, forgone="").dataset.forgone_outcomes is None


def test_option_outcome_columns_are_not_offered_as_the_forgone_outcome():
    text = format_table(
        BANDIT_TRIALS,
        choice="chosen",
        left="first",
        right="second",
        p="first_outcome",
        q="second_outcome",
    )
    assert import_files(text).dataset.forgone_outcomes is None


def test_side_selects_among_options_in_one_cell():
    text = format_table(
        PAIR_TRIALS,
        offer=lambda trial: trial["first"] + trial["second"],
        key=lambda trial: ("left", "right")[trial["side"]],
    )
    assert get_chosen_labels(import_files(text, side="key", options=("offer",))) == CHOSEN_LABELS


def test_invalid_cell_in_inferred_option_column_raises_a_question():
    trials = [*PAIR_TRIALS * 6, PAIR_TRIALS[0] | {"pair": 2 * PAIR_TRIALS[0]["chosen"]}]
    text = format_table(trials, choice="chosen", x="pair")
    question = capture_question(text)
    assert (question.row, question.column) == (1202, "x")
    assert list_answer_options(question) == [{"options": ()}]


@pytest.mark.parametrize(
    ("heading", "labels"),
    [("is_forced", "01"), ("free", "10"), ("x", ("free", "forced")), ("x", "uv")],
)
def test_forced_marker_is_found_by_words_or_by_random_choices(heading, labels):
    trials = simulate_trials("AB", forced_probability=0.3, trial_count=400)
    text = format_table(trials, choice="chosen", **{heading: lambda trial: labels[trial["forced"]]})
    assert get_first_answer(text) == {"forced": (f"{heading}={labels[1]}",)}


def test_outcome_with_the_numbers_of_choices_raises_a_question():
    text = format_table(
        BANDIT_TRIALS,
        choice=lambda trial: " AB".index(trial["chosen"]),
        reward=lambda trial: " AB".index(trial["chosen" if trial["outcome"] else "unchosen"]),
    )
    options = get_first_answer(text)
    assert options == {"outcome_type": "winning-option"}
    expected = [trial["outcome"] for trial in BANDIT_TRIALS]
    assert import_files(text, **options).dataset.outcome.tolist() == expected


def test_irrelevant_columns_draw_no_question():
    text = format_table(
        BANDIT_TRIALS,
        choice="chosen",
        subject=lambda _: 1,
        rt="rt",
        best="best",
        coin="coin",
        first="first",
        second="second",
        hit=lambda trial: int(trial["chosen"] == trial["best"]),
        unrewarded=lambda trial: 1 - trial["outcome"],
    )
    assert get_stimulus_labels(import_files(text)) == [["A", "B"]] * 200


def test_counters_and_dates_are_not_read_as_options():
    trials = [trial | {"index": index} for index, trial in enumerate(PAIR_TRIALS)]
    columns = {
        "subject": lambda trial: trial["index"] // 50,
        "date": lambda trial: ("2024-03-12", "2024-03-21", "2020-03-22")[trial["index"] // 100 * 2],
        "count": lambda trial: trial["index"] % 50 + 1,
        "total": lambda trial: trial["index"] % 50 * 3 // 4,
    }
    for get_choice in (lambda trial: "ABCD".index(trial["chosen"]), lambda trial: trial["side"]):
        text = format_table(trials, choice=get_choice, **columns)
        assert import_files(text, option_count="4").roles.options == ()
