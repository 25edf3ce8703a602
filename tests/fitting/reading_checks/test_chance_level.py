"""The warning for fits at chance level."""

import pytest

import rwcore

# Alternation without reward gives no evidence for either option. Always repeating a rewarded
# choice has a likelihood near 1/2, against 2**-20 by chance.
CHANCE_TRIALS = [("A", 0), ("A", 0), ("B", 0), ("B", 0), ("B", 0)] * 4
LEARNER_TRIALS = [("B", 0)] + [("A", 1)] * 19


def fit_participants(*trials_by_participant, **options):
    rows = [
        [f"p{index}", *trial]
        for index, trials in enumerate(trials_by_participant)
        for trial in trials
    ]
    return rwcore.fit([["participant", "choice", "reward"], *rows], intervals=False, **options)


def test_warning_is_first_when_most_participants_are_at_chance():
    result = fit_participants(CHANCE_TRIALS, LEARNER_TRIALS, CHANCE_TRIALS)
    expected = "The data may have been read wrongly: for 2 of 3 people, no fitted model is better"
    assert result.notes[0].startswith(expected)
    assert repr(result).startswith(expected) and repr(result).count(expected) == 1


@pytest.mark.parametrize("chance_level_count", [0, 1])
def test_no_warning_for_half_of_the_participants_or_fewer(chance_level_count):
    result = fit_participants(LEARNER_TRIALS, *[CHANCE_TRIALS] * chance_level_count)
    assert "read wrongly" not in repr(result) + "".join(result.notes)


def test_one_model_above_chance_suppresses_the_warning():
    trials = [("A", 0)] * 19 + [("B", 0)]
    options = {"params": {"start": 0.5}}
    assert "for this person" in fit_participants(trials, **options).notes[0]
    result = fit_participants(trials, model=["rescorla-wagner", "bias"], **options)
    assert "read wrongly" not in result.notes[0]
