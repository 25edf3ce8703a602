"""The question about unused columns that may mark forced trials."""

import math
import re
from collections.abc import Iterator
from functools import reduce

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import join_quoted
from rwcore.common.parameter import quote_text
from rwcore.data.cell_parsing import parse_boolean
from rwcore.data.dataset import ChoiceDataset
from rwcore.data.errors import Answer, Question
from rwcore.data.inference.column_aliases import is_alias, split_heading
from rwcore.data.inference.learning_evidence import compute_value_advantages, is_derived_column
from rwcore.data.inference.trial_sample import MIN_SAMPLE_ROWS, TrialSample
from rwcore.data.sample_column import SampleColumn
from rwcore.data.sample_statistics import (
    combine_codes,
    compute_correlation,
    is_function_of,
)

_FORCED_PATTERN = re.compile("(is)?(forced?|instructed|imposed|guided)(choice|trial)?s?")
_FREE_PATTERN = re.compile("(is)?(free|unforced)(choice|trial)?s?")
_NO_CHOICE = ("no", "choice")
_MIN_Z_SCORE = 3.0
"""The difference between two levels that counts as evidence, in standard errors."""
_MAX_NULL_Z_SCORE = 2.5
"""The largest deviation that is consistent with randomness, in standard errors."""
_MAX_AUTOCORRELATION = 0.3
"""Levels in random order still correlate a little if participants differ in their frequency."""


def _matches_word(pattern: re.Pattern[str], text: str) -> bool:
    """Return whether a word of the heading or cell `text` matches `pattern`."""
    return any(map(pattern.fullmatch, split_heading(text)))


def _list_named_markers(column: SampleColumn, choice: SampleColumn) -> list[list[str]]:
    """Return the sets of labels that `column` names as forced, by its heading or its cells."""
    labels, filled_count = sorted(column.labels), np.count_nonzero(column.codes >= 0)
    has_blanks = filled_count < len(column.codes)
    if not 1 < len(labels) + has_blanks <= 10:
        return []
    # On a trial that has a choice, "no choice" does not mark a miss.
    if no_choice_texts := [text for text in column.texts if split_heading(text) == _NO_CHOICE]:
        return [no_choice_texts]
    if forced_labels := [label for label in labels if _matches_word(_FORCED_PATTERN, label)]:
        return [forced_labels] if has_blanks or forced_labels != labels else []
    if any(_matches_word(_FREE_PATTERN, label) for label in labels):
        other_labels = [label for label in labels if not _matches_word(_FREE_PATTERN, label)]
        return [other_labels or [""]]
    false_labels = [label for label in labels if parse_boolean(label) is False]
    single_labels = [[label] for label in labels]
    if _matches_word(_FREE_PATTERN, column.heading):
        return [false_labels] if false_labels else single_labels if labels[1:] else [[""]]
    # A column may also name the required option, and be blank on free trials.
    names_choice = has_blanks and choice.compare_with(column).sum() == filled_count
    if not _matches_word(_FORCED_PATTERN, column.heading):
        is_minority = MIN_SAMPLE_ROWS <= filled_count < len(column.codes) / 2
        has_runs = column.change_fraction < filled_count / len(column.codes)
        return [labels] if names_choice and is_minority and labels[1:] and not has_runs else []
    if names_choice or (has_blanks and not false_labels):
        return [labels]
    true_labels = [label for label in labels if label not in false_labels]
    return [true_labels] if false_labels and true_labels else single_labels


def _has_separate_values(dataset: ChoiceDataset, rows: Array) -> bool:
    """Return whether the choices at `rows` follow those rows' own outcomes, as in a context."""
    advantages = compute_value_advantages(
        dataset.block_indices[rows],
        dataset.stimulus_indices[rows],
        dataset.choice[rows],
        dataset.outcome[rows],
    )
    return bool(advantages.mean() > _MIN_Z_SCORE * advantages.std() / math.sqrt(len(rows)))


def _iter_random_choice_markers(
    sample: TrialSample, dataset: ChoiceDataset
) -> Iterator[tuple[SampleColumn, list[str]]]:
    """Yield each two-level column, and its level, at which choices ignore earlier outcomes.

    The levels must come in random order, and must not be derived from choices or outcomes.
    """
    rows, advantages = sample.rows, None
    choice, outcome = dataset.choice[rows], dataset.outcome[rows]
    # Accuracy is a function of the block, the choice and the offer.
    offers = reduce(combine_codes, np.sort(dataset.stimulus_indices[rows], axis=1).T)
    for column in sample.columns:
        if not column.is_categorical or len(column.labels) != 2:
            continue
        is_first = column.codes == 0
        if (
            is_alias(column.heading, "accuracy")
            or min(np.count_nonzero(is_first), np.count_nonzero(~is_first)) < MIN_SAMPLE_ROWS
            or compute_correlation(is_first[1:], is_first[:-1])
            > max(_MAX_AUTOCORRELATION, _MAX_NULL_Z_SCORE / math.sqrt(len(rows)))
            or is_derived_column(is_first.astype(float), np.nan_to_num(outcome), choice)
        ):
            continue
        if advantages is None:
            advantages = compute_value_advantages(
                dataset.block_indices[rows], dataset.stimulus_indices[rows], choice, outcome
            )
        for label, is_level in zip(column.labels, (is_first, ~is_first), strict=True):
            forced, free = advantages[is_level], advantages[~is_level]
            forced_error = forced.std() / math.sqrt(len(forced))
            difference_error = math.hypot(forced_error, free.std() / math.sqrt(len(free)))
            if (
                abs(forced.mean()) < min(_MAX_NULL_Z_SCORE * forced_error, free.mean() / 2)
                and free.mean() - forced.mean() > _MIN_Z_SCORE * difference_error
                and not is_function_of(is_first, dataset.block_indices[rows], choice, offers)
                and not _has_separate_values(dataset, rows[is_level])
            ):
                yield column, [label]


def check_forced_markers(sample: TrialSample, dataset: ChoiceDataset) -> None:
    """Raise a `Question` if an unused column of `sample` may mark forced trials of `dataset`."""
    markers = [
        (column, values)
        for column in sample.columns
        if column.is_categorical
        for values in _list_named_markers(column, sample.choice)
    ] or list(_iter_random_choice_markers(sample, dataset))
    answers = [
        Answer(
            {"forced": tuple(f"{column.heading}={value}" for value in values)},
            f"Forced if {quote_text(column.heading)} is {join_quoted(values)}",
        )
        for column, values in markers
    ]
    if answers:
        raise Question(
            f"{quote_text(markers[0][0].heading)} seems to mark forced trials, which are learned "
            "from but not scored. Which trials were forced?",
            "forced",
            [*answers, Answer({"forced": ()}, "None: score every trial")],
        )
