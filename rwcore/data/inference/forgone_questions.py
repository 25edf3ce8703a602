"""Questions about unused columns that may hold the outcomes of unchosen options."""

import math
import re
from collections.abc import Mapping, Sequence

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.parameter import quote_text
from rwcore.data.dataset import ChoiceDataset
from rwcore.data.errors import Answer, Question
from rwcore.data.grouping import find_distinct_values
from rwcore.data.inference.column_aliases import split_heading
from rwcore.data.inference.learning_evidence import compute_value_advantages, is_derived_column
from rwcore.data.inference.trial_sample import (
    MIN_SAMPLE_ROWS,
)
from rwcore.data.options.roles import Roles
from rwcore.data.sample_column import SampleColumn
from rwcore.data.sample_statistics import (
    compute_correlation,
)

_FORGONE_PATTERN = re.compile("fore?gone|counterfactual|fictive|^cf|cf$|(un|non|not)(chosen|sel)")
_OTHER_WORDS = {"other", "alt", "alternative", "alternate", "missed"}
_COST_PATTERN = re.compile("loss|lose|cost|punish|penalt|err|wrong|incorrect|regret")
"""Such columns also rise when the unchosen option is the better one."""
_MIN_Z_SCORE = 3.3
_MIN_CORRELATION = 0.15


def _match_option_outcomes(
    numbers_by_heading: Mapping[str, Array],
    outcome: Array,
    chosen_indices: Array,
    option_count: int,
) -> tuple[str, ...]:
    """Return a heading for each option whose numbers equal `outcome` when it is chosen, or ()."""
    matches = {
        heading: is_equal
        for heading, numbers in numbers_by_heading.items()
        if (is_equal := numbers == outcome).any() and (~is_equal & ~np.isnan(numbers)).any()
    }
    headings: list[str] = []
    for option_index in range(option_count):
        is_chosen = (chosen_indices == option_index) & ~np.isnan(outcome)
        candidates = [
            heading
            for heading, is_equal in matches.items()
            if is_equal[is_chosen].all() and heading not in headings
        ]
        if not candidates or not is_chosen.any():
            return ()
        headings.append(candidates[0])
    # The outcome times an indicator of the choice also matches, but is constant otherwise.
    is_informative = all(
        np.ptp(np.nan_to_num(numbers_by_heading[heading][chosen_indices != index])) > 0
        for index, heading in enumerate(headings)
    )
    return tuple(headings) if is_informative else ()


def find_option_outcome_columns(
    roles: Roles,
    numbers_by_heading: Mapping[str, Array],
    outcome: Array,
    dataset: ChoiceDataset,
    trials: Array,
) -> tuple[str, ...]:
    """Return the headings of the columns that hold each position's or option's outcome, or ().

    `outcome` and the arrays in `numbers_by_heading` are the cells of the `trials` of `dataset`.
    """
    options, choice = dataset.stimulus_indices[trials], dataset.choice[trials]
    layouts = []
    if roles.options or roles.offered or roles.context:
        layouts.append(((options == choice[:, None]).argmax(axis=1), options.shape[1]))
    if not roles.context:
        layouts.append((choice, len(dataset.stimulus_labels)))
    matches = (_match_option_outcomes(numbers_by_heading, outcome, *layout) for layout in layouts)
    return next(filter(None, matches), ())


def _has_same_scale(values: Array, outcome: Array) -> bool:
    """Return whether `values` could be drawn from the same kind of distribution as `outcome`."""
    levels, outcome_levels = find_distinct_values(values), find_distinct_values(outcome)
    if len(outcome_levels) <= 3:
        return len({*levels} | {*outcome_levels}) <= 3 and len({*levels} & {*outcome_levels}) > 1
    margin = np.ptp(outcome) / 2
    is_in_range = (values >= outcome.min() - margin) & (values <= outcome.max() + margin)
    return bool(is_in_range.mean() > 0.9 and 1 / 3 < values.std() / outcome.std() < 3)


def _tracks_unchosen_option(values: Array, outcome: Array, chosen: Array, unchosen: Array) -> bool:
    """Return whether `values` is higher when the unchosen option has had the better outcomes."""
    codes = find_distinct_values(np.concatenate([chosen, unchosen]))
    chosen, unchosen = codes.searchsorted(chosen), codes.searchsorted(unchosen)
    # One extra trial at the overall mean shrinks the mean of an option that is rarely chosen.
    totals = np.bincount(chosen, outcome - outcome.mean(), len(codes))
    means = totals / (np.bincount(chosen, minlength=len(codes)) + 1)
    # Running values also follow reversals, which cancel in the means.
    advantages = compute_value_advantages(
        np.zeros_like(chosen), np.column_stack([chosen, unchosen]), chosen, outcome
    )
    correlation = max(
        compute_correlation(values, means[unchosen] - means[chosen]),
        compute_correlation(values, -advantages),
    )
    return correlation > max(_MIN_CORRELATION, _MIN_Z_SCORE / math.sqrt(len(values)))


def _is_redrawn(values: Array, outcome: Array, chosen: Array) -> bool:
    """Return whether `values` varies about as `outcome` does while a choice is repeated.

    Accuracy, and other properties of the choice, do not.
    """
    is_repeat = np.diff(chosen) == 0
    change_count, outcome_change_count = (
        np.count_nonzero(np.diff(array)[is_repeat]) for array in (values, outcome)
    )
    return bool(change_count >= 0.3 * outcome_change_count)


def _may_be_forgone(
    column: SampleColumn, outcomes: SampleColumn, chosen: Array, unchosen: Array
) -> bool:
    """Return whether `column` may be the unchosen option's outcome, by its heading or values.

    `chosen` and `unchosen` have a separate code for each option in each block.
    """
    words = split_heading(column.heading)
    has_forgone_heading = bool(_FORGONE_PATTERN.search("".join(words)) or _OTHER_WORDS & {*words})
    if np.isnan(outcomes.numbers).all():
        return has_forgone_heading and bool({*column.labels} & {*outcomes.labels})
    is_known = ~np.isnan(column.numbers) & ~np.isnan(outcomes.numbers)
    if np.count_nonzero(is_known) < MIN_SAMPLE_ROWS // 2:
        return False
    values, outcome = column.numbers[is_known], outcomes.numbers[is_known]
    chosen, unchosen = chosen[is_known], unchosen[is_known]
    if not _has_same_scale(values, outcome) or (values == outcome).all():
        return False
    # The unchosen option's name, or its probability, is the same whenever that option is unchosen.
    pair_count = len({*zip(unchosen.tolist(), values.tolist(), strict=True)})
    is_variable = pair_count > len(find_distinct_values(unchosen))
    if has_forgone_heading:
        return is_variable or bool({*words} & {*split_heading(outcomes.heading)})
    return (
        is_variable
        and not _COST_PATTERN.search("".join(words))
        and not is_derived_column(values, outcome, chosen)
        and _is_redrawn(values, outcome, chosen)
        and _tracks_unchosen_option(values, outcome, chosen, unchosen)
    )


def check_forgone_outcomes(
    roles: Roles,
    columns: Sequence[SampleColumn],
    outcomes: SampleColumn,
    dataset: ChoiceDataset,
    rows: Array,
) -> None:
    """Raise a `Question` if one of `columns` may hold the outcome of the unchosen option.

    A column for each option is usually a hidden schedule, which the reading checks test.
    """
    options, choice = dataset.stimulus_indices[rows], dataset.choice[rows]
    numbers_by_heading = {column.heading: column.numbers for column in columns}
    if options.shape[1] != 2 or find_option_outcome_columns(
        roles, numbers_by_heading, outcomes.numbers, dataset, rows
    ):
        return
    block_offsets = dataset.block_indices[rows].astype(np.int64) * (
        len(dataset.stimulus_labels) + 1
    )
    chosen, unchosen = block_offsets + choice, block_offsets + options.sum(axis=1) - choice
    answers = [
        Answer({"forgone": column.heading}, "Yes, it was shown", column.sample_values)
        for column in columns
        if _may_be_forgone(column, outcomes, chosen, unchosen)
    ]
    if answers:
        raise Question(
            f"{quote_text(str(answers[0].options['forgone']))} looks like the outcome of the "
            "option that was not chosen. Was that outcome shown?",
            "forgone",
            [*answers, Answer({"forgone": ""}, "No, only the chosen option's was shown")],
        )
