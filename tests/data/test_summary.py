"""Tests of the dataset summary, on small datasets whose properties can be counted by eye."""

from dataclasses import replace

import numpy as np

from rwcore.common.job import finish
from rwcore.data import ChoiceDataset, ResponseDataset
from rwcore.data.categorical_column import ROW_CHUNK_SIZE
from rwcore.data.summary import MAX_STRIP_TRIALS, summarize_dataset

DATASET = ChoiceDataset(
    participants=("p", "q"),
    conditions=("", ""),
    stimulus_labels=("A", "B"),
    participant_indices=np.repeat([0, 1], 4),
    block_indices=np.repeat([0, 1, 2, 3], 2),
    stimulus_indices=np.tile([0, 1], (8, 1)),
    outcome=np.array([1, np.nan, np.nan, -1, 1, 1, 0, 0]),
    trial_numbers=np.tile([1, 2, 3, 4], 2),
    choice=np.array([1, 0, -1, 1, 0, 0, 0, 0]),
)


def summarize_variant(dataset=DATASET, **changes):
    return finish(summarize_dataset(replace(dataset, **changes)))


def test_summary_lists_participants_blocks_options_and_outcomes():
    summary = summarize_variant()
    assert str(summary) == (
        "Read 2 people, with 4 trials each. 2 blocks each: learning restarts at trial 3. "
        "2 options: A and B. Outcomes: -1, 0 and 1, or no feedback."
    )
    strip = summary.trial_strip
    assert strip.lanes == [("B", [0, 3]), ("A", [1])]
    assert (strip.restart_indices, strip.unscored_indices) == ([2], [2])
    assert strip.no_feedback_indices == [1]


def test_missed_trial_does_not_count_as_no_feedback():
    outcome = np.where(DATASET.choice < 0, np.nan, 1)
    assert summarize_variant(outcome=outcome).entries[-1] == ("Outcomes", "1")


def test_restart_trials_are_listed_only_if_shared():
    assert summarize_variant(block_indices=np.array([0, 0, 1, 1, 2, 3, 3, 3])).entries[0] == (
        "2 blocks each",
        "learning restarts in every block",
    )
    block_indices = np.array([0, 1, 2, 2, 3, 3, 3, 3])
    assert summarize_variant(block_indices=block_indices).entries[0].term == "1 to 3 blocks each"


def test_participant_in_two_conditions_is_counted_once():
    summary = summarize_variant(participants=("p", "p"), conditions=("drug", "placebo"))
    assert summary.sample_size == "1 person in 2 conditions, with 4 trials each time"


def test_participant_in_two_conditions_restarts_learning_without_blocks():
    summary = summarize_variant(
        participants=("p", "p"), conditions=("1", "2"), block_indices=np.repeat([0, 1], 4)
    )
    assert summary.entries[0] == ("1 block each", "learning restarts in each condition")


def test_contexts_are_counted_apart_from_options():
    summary = summarize_variant(
        stimulus_labels=("A x", "A y", "B x", "B y"),
        stimulus_contexts=(("A", "x"), ("A", "y"), ("B", "x"), ("B", "y")),
        stimulus_indices=np.tile([[0, 2], [1, 3]], (4, 1)),
        choice=np.tile([0, 3], 4),
    )
    assert summary.entries[1:3] == (("2 contexts", "x and y"), ("2 options", "A and B"))
    assert summary.trial_strip.lanes == [("x", [0, 2]), ("y", [1, 3])]


def test_values_in_later_chunks_are_included_and_strip_is_bounded():
    trial_count = ROW_CHUNK_SIZE + 10
    trial_indices, zeros = np.arange(trial_count), np.zeros(trial_count, int)
    dataset = ResponseDataset(
        participants=("p",),
        conditions=("",),
        stimulus_labels=tuple("ABCDEFGH"),
        participant_indices=zeros,
        block_indices=zeros,
        stimulus_indices=trial_indices[:, None] % 8,
        outcome=np.append(zeros[3:], [2, 0.5, 1]),
        trial_numbers=trial_indices + 1,
        response=np.append(trial_indices[1:] % 50, -99.0),
        is_falling=True,
    )
    summary = summarize_variant(dataset)
    assert summary.entries == (
        ("1 block", "learning never restarts"),
        ("8 cues", "A, B, C, D, E, F and 2 more"),
        ("Outcomes", "0, 0.5, 1 and 2"),
        ("Responses", "-99 to 49, falling with expectancy"),
    )
    label, indices = summary.trial_strip.lanes[-1]
    assert (label, indices[:4]) == ("3 others", [5, 6, 7, 13])
    assert len(summary.trial_strip.outcomes) == MAX_STRIP_TRIALS
