"""The question about an outcome column that may hold a running total."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from rwcore.common.parameter import quote_text
from rwcore.data.errors import Answer, Question
from rwcore.data.sample_column import SampleColumn
from rwcore.data.sample_statistics import compute_correlation

_MIN_LABEL_COUNT = 10
_MAX_INCREMENT_COUNT = 4
_MIN_MATCH_FRACTION = 0.9


def check_running_total(outcomes: SampleColumn, columns: Sequence[SampleColumn]) -> None:
    """Raise a `Question` if `outcomes` has many values, but changes by only a few increments.

    Any of the unused `columns` that equals the increments is offered as the outcome.
    """
    if len(outcomes.labels) < _MIN_LABEL_COUNT:
        return
    totals = outcomes.numbers
    increments = np.diff(totals).round(6)
    counts = Counter(increments[~np.isnan(increments)].tolist()).most_common(_MAX_INCREMENT_COUNT)
    if sum(count for _, count in counts) < _MIN_MATCH_FRACTION * len(increments):
        return
    known_totals = totals[~np.isnan(totals)]
    if compute_correlation(known_totals[1:], known_totals[:-1]) < 0.7:
        return
    answers = [
        Answer(
            {"outcome": column.heading},
            f"Outcomes are in {quote_text(column.heading)}",
            column.sample_values,
        )
        for column in columns
        if column.is_categorical
        and any(
            (numbers == increments).mean() > _MIN_MATCH_FRACTION
            for numbers in (column.numbers[1:], column.numbers[:-1])
        )
    ]
    raise Question(
        f"{quote_text(outcomes.heading)} looks like a running total. A fit needs each trial's own "
        "outcome: if no column has it, add one.",
        "outcome",
        [*answers, Answer({"outcome_type": "reward"}, "It is each trial's own reward")],
    )
