"""The reference fit against closed forms, and the judge on a study with an altered truth."""

import math

import pytest

from tests.studies.generator import generate_study
from tests.studies.ground_truth import ChoiceTrial, GroundTruth, Participant, ResponseTrial
from tests.studies.judge import Category, judge_study
from tests.studies.reference_fit import fit_at_rate, fit_trials

CHOICES = "aaaabbbbbaaaaaabbbbbbaabbbbaaaaaaabbbbba"
OUTCOMES = "1100111001101001110101011001110100110101"


def test_reference_fit_matches_closed_form_for_choices():
    # At rate 1, a is worth 1 and b 0.5 after the first trial. The next three choose a twice.
    trials = [ChoiceTrial(0, ("a", "b"), "a", 1)] * 3 + [ChoiceTrial(0, ("a", "b"), "b", 0)]
    estimate = fit_at_rate(trials, 1)
    assert estimate.nll == pytest.approx(-math.log(1 / 2 * 2 / 3 * 2 / 3 * 1 / 3))
    assert estimate.weight == pytest.approx(2 * math.log(2), abs=1e-4)


def test_reference_fit_recovers_rate_of_responses():
    pairs = zip([0, 50, 75, 37.5, 68.75, 34.38], [1, 1, 0, 1, 0, 1], strict=True)
    estimate = fit_trials([ResponseTrial(0, ("A",), *pair) for pair in pairs])
    assert (estimate.rate, estimate.weight) == pytest.approx((0.5, 100), rel=1e-3)


@pytest.mark.parametrize(
    ("alter_trials", "expected"),
    [
        (lambda trials: trials, Category.CORRECT),
        (
            lambda trials: [trials[0]._replace(is_forced=True), *trials[1:]],
            Category.IMMATERIAL_MISREADING,
        ),
        (
            lambda trials: [trial._replace(outcome=1 - trial.outcome) for trial in trials],
            Category.MATERIAL_MISREADING,
        ),
    ],
)
def test_judge_compares_fit_with_ground_truth(tmp_path, alter_trials, expected):
    rows = list(zip(CHOICES, map(int, OUTCOMES), strict=True))
    path = tmp_path / "simulated.csv"
    path.write_text("subject,choice,reward\n" + "".join(f"s1,{row[0]},{row[1]}\n" for row in rows))
    trials = alter_trials([ChoiceTrial(0, ("a", "b"), *row) for row in rows])
    assert judge_study([path], GroundTruth([Participant("s1", trials)], {})).category is expected


def test_ground_truth_rejects_contradicting_answers():
    ground_truth = GroundTruth([], {"options": [("l", "r")], "context": [""]}, "-99")
    assert ground_truth.is_truthful({"options": ("r", "l"), "context": (), "decimal": "point"})
    assert not ground_truth.is_truthful({"options": ("l", "r"), "context": ("pair",)})
    assert not ground_truth.is_truthful({"accept": (("rating", "-99"),)})


def test_study_depends_only_on_seed_and_index():
    first, second, third = (generate_study(seed, 0) for seed in (0, 0, 1))
    assert first == second != third
