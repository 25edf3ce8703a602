"""Classification of how `rwcore.fit` reads a study, with a user who answers truthfully."""

import math
import re
from enum import Enum
from statistics import median
from typing import NamedTuple

import rwcore
from rwcore.common.errors import InputError
from rwcore.data import Question
from tests.studies.reference_fit import Estimate, fit_at_rate, fit_trials

MAX_QUESTION_COUNT = 8
MAX_FIT_COUNT = 30
MAX_UNTRUTHFUL_FIT_COUNT = 6
"""Answers that contradict the ground truth get a few fits, since they may be equivalent to it."""
NLL_TOLERANCE = 0.005
MATERIAL_RATE_CHANGE = 0.05
MATERIAL_WEIGHT_RATIO = 1.2


class Category(Enum):
    """How a study was read. A wrong fit after truthful answers counts as a silent misreading."""

    CORRECT = "correct"
    CORRECT_AFTER_QUESTIONS = "correct after questions"
    NO_CORRECT_ANSWER = "no correct answer"
    REFUSED = "refused"
    IMMATERIAL_MISREADING = "misread, immaterial"
    MATERIAL_MISREADING = "misread, material"


class Step(NamedTuple):
    """A question, and the answer that was given."""

    question: str
    answer_rank: int
    """The position of the answer in the question's list, from 1."""
    options: dict


class Verdict(NamedTuple):
    """The result of `judge_study`."""

    category: Category
    steps: tuple[Step, ...] = ()
    detail: str = ""

    @property
    def is_correct(self):
        return self.category in (Category.CORRECT, Category.CORRECT_AFTER_QUESTIONS)

    @property
    def has_question(self):
        return bool(self.steps) or self.category is Category.NO_CORRECT_ANSWER


class Attempt(NamedTuple):
    """One call of `rwcore.fit`."""

    steps: tuple[Step, ...]
    is_truthful: bool
    result: object
    """The `Fit`, or the `InputError` that was raised, which may be a `Question`."""


def iter_attempts(paths, is_truthful, keywords):
    """Yield an `Attempt` for each sequence of answers, up to `MAX_FIT_COUNT` of them.

    Sequences with fewer answers that `is_truthful` rejects come first, and then deeper ones.
    `keywords` are passed to every call of `rwcore.fit`.
    """
    pending, untruthful_fit_count = [(0, (), keywords)], 0
    for _ in range(MAX_FIT_COUNT):
        if not pending:
            return
        pending.sort(key=lambda item: (item[0], -len(item[1])))
        false_count, steps, options = pending.pop(0)
        untruthful_fit_count += bool(false_count)
        if untruthful_fit_count > MAX_UNTRUTHFUL_FIT_COUNT:
            return
        try:
            result = rwcore.fit(paths, intervals=False, progress=False, **options)
        except InputError as error:
            result = error
        yield Attempt(steps, not false_count, result)
        if isinstance(result, Question) and len(steps) < MAX_QUESTION_COUNT:
            pending += [
                (
                    false_count + (not is_truthful(answer.options)),
                    (*steps, Step(str(result), rank, dict(answer.options))),
                    {**options, **answer.options},
                )
                for rank, answer in enumerate(result.answers, 1)
            ]


def _is_same_fit(trials, estimate):
    """Return whether `estimate` has the likelihood that the true `trials` give at its rate."""
    expected = fit_at_rate(trials, estimate.rate)
    if (
        expected.scored_trial_count != estimate.scored_trial_count
        or abs(expected.nll - estimate.nll) > NLL_TOLERANCE
    ):
        return False
    # At a rate or weight of 0, every structure gives the baseline's NLL.
    is_baseline = not (expected.rate and expected.weight)
    return not is_baseline or abs(fit_trials(trials).nll - estimate.nll) < NLL_TOLERANCE


def _to_estimate(row):
    """Convert a `row` of `Fit.estimates` to an `Estimate`."""
    weight = abs(row.get("inverse_temperature", row.get("slope")))
    return Estimate(row["nll"], row["rate"], weight, row["trials"])


def _find_mismatches(fit, participants):
    """Return (trials, estimate) for each of `participants` whose row of `fit` is wrong.

    Returns None if `fit` has a different number of participants.
    """
    rows = list(fit.rows())
    if len(rows) != len(participants):
        return None
    mismatches = []
    for participant, row_at_same_index in zip(participants, rows, strict=True):
        id_pattern = re.compile(rf"(?<![^\W_]){re.escape(participant.id)}(?![^\W_])")
        candidate_rows = [row for row in rows if id_pattern.search(row["participant"])]
        if (
            len(candidate_rows) != 1
        ):  # The id is repeated, or the fit labels participants otherwise.
            candidate_rows.insert(0, row_at_same_index)
        estimates = list(map(_to_estimate, candidate_rows))
        if not any(_is_same_fit(participant.trials, estimate) for estimate in estimates):
            mismatches.append((participant.trials, estimates[0]))
    return mismatches


def _classify_misreading(mismatches, participant_count):
    """Return the (category, detail) of a fit with `mismatches`, from `_find_mismatches`.

    A misreading is material if the participants are wrong, or if the median participant's rate
    changes by over `MATERIAL_RATE_CHANGE` or their weight by over `MATERIAL_WEIGHT_RATIO`.
    """
    if mismatches is None:
        return Category.MATERIAL_MISREADING, "the participants are wrong"
    match_count = participant_count - len(mismatches)
    rate_changes, weight_ratios, excess_nll = [0] * match_count, [1] * match_count, 0
    for trials, estimate in mismatches:
        expected = fit_trials(trials)
        rate_changes.append(abs(estimate.rate - expected.rate))
        low, high = sorted((estimate.weight, expected.weight))
        weight_ratios.append(high / low if low else math.inf if high else 1)
        excess_nll += estimate.nll - expected.nll
    rate_change, weight_ratio = median(rate_changes), median(weight_ratios)
    is_material = rate_change > MATERIAL_RATE_CHANGE or weight_ratio > MATERIAL_WEIGHT_RATIO
    return (
        Category.MATERIAL_MISREADING if is_material else Category.IMMATERIAL_MISREADING,
        f"{len(mismatches)} of {participant_count} participants differ; median rate change "
        f"{rate_change:.3f}, weight ratio {weight_ratio:.2f}; excess NLL {excess_nll:.1f}",
    )


def judge_study(paths, ground_truth):
    """Fit the files at `paths`, answer any questions, and return a `Verdict`.

    The study is read correctly if some sequence of answers gives every participant's true
    likelihood. Otherwise the verdict is that of the truthful answers.
    """
    participants = ground_truth.participants
    misreading = failure = None
    for steps, is_truthful, result in iter_attempts(paths, ground_truth.is_truthful, {}):
        if isinstance(result, rwcore.Fit):
            mismatches = _find_mismatches(result, participants)
            if mismatches == []:
                category = Category.CORRECT_AFTER_QUESTIONS if steps else Category.CORRECT
                return Verdict(category, steps)
            if is_truthful and not misreading:
                misreading = steps, mismatches
        elif is_truthful:
            is_question = isinstance(result, Question)
            category = Category.NO_CORRECT_ANSWER if is_question else Category.REFUSED
            failure = Verdict(category, steps, str(result))
    if not misreading:
        return failure
    steps, mismatches = misreading
    category, detail = _classify_misreading(mismatches, len(participants))
    return Verdict(category, steps, detail)
