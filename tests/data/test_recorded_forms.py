"""Tests of the forms in which software records one task: times, lists, flags, totals and events."""

import json
import random
from itertools import accumulate

import pytest

from rwcore.data import DataError
from tests.data.simulated_tables import format_csv, sample_choice
from tests.data.support import (
    capture_question,
    expand_rows,
    get_chosen_labels,
    get_stimulus_labels,
    import_files,
    list_answer_options,
)


def simulate_trials(offers=("AB",), trial_count=160):
    """Return (options from left to right, choice, reward) for a learner, with reversals."""
    rng, values, trials = random.Random(3), dict.fromkeys("ABCD", 0.5), []
    for index in range(trial_count):
        options = rng.sample(rng.choice(offers), 2)
        choice = options[sample_choice(rng, [values[option] for option in options])]
        is_best = choice == sorted(options)[index // 20 % 2]
        reward = int(rng.random() < (0.85 if is_best else 0.15))
        values[choice] += 0.5 * (reward - values[choice])
        trials.append((options, choice, reward))
    return trials


def import_with_first_answer(files):
    return import_files(files, **capture_question(files).answers[0].options)


def test_participant_with_only_forced_choices_is_left_out():
    text = expand_rows(
        "id,left,right,choice,reward u,A,,A,1 u,,B,B,0 v,A,B,A,1 v,A,,A,0 v,B,A,B,1 w,A,B,,"
    )
    result = import_files(text)
    assert result.dataset.participants == ("v",)
    assert result.unscored == {"forced choice": 3, "missed choice": 1}
    assert "Left out, with no trial that can be scored: “u”." in result.notes


@pytest.mark.parametrize("no_go_time", ["", "0", "-1", "NaN"])
def test_reaction_time_alone_gives_go_and_no_go(no_go_time):
    rows = [(index % 4, 300 + index if index % 3 else no_go_time, index % 2) for index in range(30)]
    result = import_with_first_answer(format_csv("cue,RT,outcome", rows))
    assert get_chosen_labels(result) == ["no-go", "go", "go"] * 10


def test_go_time_leaves_out_the_other_screens_of_a_raw_log():
    text = expand_rows("trials.thisN,key.rt,outcome ,, 0,0.4,1 1,,0 2,0.3,0 3,,1")
    result = import_files(text, go_time="key.rt")
    assert get_chosen_labels(result) == ["go", "no-go", "go", "no-go"]


def test_go_time_that_is_not_a_number_is_rejected():
    with pytest.raises(DataError, match=r"row 3, .*“fast” is not a number"):
        import_files(expand_rows("rt,reward 0.4,1 fast,0"), go_time="rt")


def test_button_index_selects_from_a_list_of_choices():
    trials = simulate_trials(("AB", "CD"))
    records = [
        {
            "trial_type": "html-button-response",
            "trial_index": index,
            "choices": [f"img/{option}.png" for option in options],
            "response": options.index(choice),
            "reward": reward,
        }
        for index, (options, choice, reward) in enumerate(trials)
    ]
    result = import_with_first_answer({"p.json": json.dumps(records)})
    assert get_chosen_labels(result) == [f"img/{choice}.png" for _, choice, _ in trials]


def test_key_selects_between_the_left_option_and_the_other():
    trials = simulate_trials()
    rows = [
        (f"{options[0]}.png", "fj"[options.index(choice)], reward)
        for options, choice, reward in trials
    ]
    result = import_with_first_answer(format_csv("left_image,key,reward", rows))
    assert get_chosen_labels(result) == [f"{choice}.png" for _, choice, _ in trials]


def test_positions_that_the_choices_ignore_draw_no_question():
    rows = [
        ("LR"[options[0] == "A"], "".join(options), "AB".index(choice), reward)
        for options, choice, reward in simulate_trials()
    ]
    assert not import_files(format_csv("side_of_0,order,choice,reward", rows)).roles.side


def test_boolean_columns_give_the_offer():
    trials = simulate_trials(("AB", "CD", "AC", "BD"))
    rows = [
        (*(int(name in options) for name in "ABCD"), choice, reward)
        for options, choice, reward in trials
    ]
    headings = "shown_A,shown_B,shown_C,shown_D,choice,reward"
    result = import_with_first_answer(format_csv(headings, rows))
    assert get_stimulus_labels(result) == [sorted(options) for options, _, _ in trials]


def test_running_total_is_not_taken_for_the_outcome():
    _, choices, rewards = zip(*simulate_trials(), strict=True)
    rows = zip(choices, accumulate(rewards), rewards, strict=True)
    question = capture_question(format_csv("choice,points,delta", rows))
    assert list_answer_options(question) == [{"outcome": "delta"}, {"outcome_type": "reward"}]


def test_trial_that_is_repeated_for_each_event_is_read_once():
    trials = simulate_trials()
    rows = [("u", event, *trial[1:]) for trial in trials for event in ("onset", "press", "result")]
    result = import_with_first_answer(format_csv("id,marker,choice,reward", rows))
    assert get_chosen_labels(result) == [choice for _, choice, _ in trials]


def test_outcome_on_its_own_event_row_goes_to_the_choice():
    result = import_files(expand_rows("onset,choice,reward 0,A, 2,,1 4,B, 6,,0 8,A, 9,,0"))
    assert result.dataset.outcome.tolist() == [1, 0, 0]
    assert result.unscored == {"not a trial": 3}


@pytest.mark.parametrize("placeholder", [0, -1])
def test_numbered_phase_with_a_constant_outcome_is_asked_about(placeholder):
    rows = [
        (1 + (index >= 130), choice, placeholder if index >= 130 else reward)
        for index, (_, choice, reward) in enumerate(simulate_trials())
    ]
    question = capture_question(format_csv("phase,choice,reward", rows))
    assert question.answers[0].options == {"no_feedback": (("phase", "2"),)}


def test_no_choice_on_an_answered_trial_marks_it_as_forced():
    rows = [
        ("choice" if index % 4 else "no-choice", choice, reward)
        for index, (_, choice, reward) in enumerate(simulate_trials())
    ]
    result = import_with_first_answer(format_csv("kind,choice,reward", rows))
    assert result.unscored == {"forced choice": 40}


def test_counter_under_an_unknown_heading_shows_restarts():
    rows = [("u", index % 20, *trial[1:]) for index, trial in enumerate(simulate_trials())]
    result = import_with_first_answer(format_csv("id,t,choice,reward", rows))
    assert result.dataset.block_indices.tolist() == [index // 20 for index in range(160)]


def test_files_that_differ_only_in_a_date_may_be_one_participant():
    files = {
        f"rat{number}_2024-03-{day:02}.csv": f"choice,reward\nA,{day}\nB,{number}\n"
        for number in (3, 4)
        for day in range(12, 4, -1)
    }
    dataset = import_files(files, **capture_question(files).answers[0].options).dataset
    assert dataset.participants == ("rat3", "rat4")
    assert dataset.outcome[:16:2].tolist() == list(range(5, 13))


@pytest.mark.parametrize(
    ("reinforced_label", "unreinforced_label"),
    [("CS+US", "CS+"), ("CS+r", "CS+nr"), ("CSp_paired", "CSp_unpaired"), ("tone+shock", "tone")],
)
def test_label_that_marks_reinforcement_is_one_cue(reinforced_label, unreinforced_label):
    rows = [(reinforced_label, 1, 7), (unreinforced_label, 0, 6), ("CS-", 0, 1)] * 4
    result = import_with_first_answer(format_csv("cue,us,rating", rows))
    assert get_stimulus_labels(result) == [[unreinforced_label], [unreinforced_label], ["CS-"]] * 4


@pytest.mark.parametrize("labels", [("CS+", "CS-"), ("CS+US", "CS-"), ("AR", "A")])
def test_cues_that_differ_in_reinforcement_draw_no_question(labels):
    rows = [(labels[0], 1, 7), (labels[1], 0, 1), (labels[1], 0, 2)] * 4
    result = import_files(format_csv("cue,us,rating", rows))
    assert len(result.dataset.stimulus_labels) == 2


def test_numbers_within_words_are_the_first_answer():
    text = expand_rows("choice,reward A,10~points B,-5~points A,0~points B,20~points")
    assert import_with_first_answer(text).dataset.outcome.tolist() == [10, -5, 0, 20]


def test_survey_responses_in_a_jspsych_csv_become_columns():
    text = (
        "trial_type,trial_index,cue,outcome,response\n"
        'survey-text,0,,,"{""age"":""22"",""hand"":""left""}"\n'
        'survey-likert,1,A,1,"{""Q0"":3}"\n'
        'survey-likert,2,A,0,"{""Q0"":5}"\n'
        'survey-likert,3,B,0,"{""Q0"":1}"\n'
    )
    result = import_files(text, response="response")
    assert result.dataset.response.tolist() == [3, 5, 1]
    assert result.source_headings[5:] == ("response.age", "response.hand", "response.Q0")
