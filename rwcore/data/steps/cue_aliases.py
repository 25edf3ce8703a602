"""Cue labels that also say whether the trial was reinforced, such as CS+ and CS+US."""

import re

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data.categorical_column import CategoricalColumn, count_codes
from rwcore.data.cell_parsing import normalize_label
from rwcore.data.errors import DataError, Question
from rwcore.data.pipeline_state import ImportState

_MAX_LABEL_COUNT = 40
_MIN_TRIAL_COUNT = 3
_MAX_SUFFIX_LENGTH = 20
_REINFORCED_WORDS = "u|us|ucs|shock(ed)?|r|reinf(orced)?|paired|reward(ed)?"
_REINFORCED_SUFFIX_PATTERN = re.compile(rf"[ _+/-]*(with[ _]?)?({_REINFORCED_WORDS})")
_UNREINFORCED_SUFFIX_PATTERN = re.compile(
    rf"[ _/-]*((n|no|non|un|without)[ _-]?({_REINFORCED_WORDS})|alone|only)?"
)


def _are_same_cue(reinforced_label: str, unreinforced_label: str) -> bool:
    """Return whether two labels share a stem, and differ only in suffixes about reinforcement."""
    first, second = reinforced_label.lower(), unreinforced_label.lower()
    # In AR, R may be a second cue. In CS+US, the sign is part of the stem.
    min_length = match.end() if (match := re.search(r"cs ?\+", first)) else 1 + first.isalpha()
    return any(
        second.startswith(first[:length])
        and _REINFORCED_SUFFIX_PATTERN.fullmatch(first[length:])
        and _UNREINFORCED_SUFFIX_PATTERN.fullmatch(second[length:])
        for length in range(max(min_length, len(first) - _MAX_SUFFIX_LENGTH), len(first))
    )


def _check_outcome_labels(
    import_state: ImportState, column: CategoricalColumn, outcome: Array
) -> Job[None]:
    """Raise a `Question` if `column` may label a cue differently when it is reinforced."""
    if len(column.texts) > _MAX_LABEL_COUNT:
        return
    counts = yield from count_codes(column.codes, len(column.texts))
    reinforced_counts = yield from count_codes(column.codes[np.abs(outcome) > 0], len(counts))
    is_frequent = counts >= _MIN_TRIAL_COUNT
    pairs = [
        (column.texts[first], column.texts[second])
        for first in np.flatnonzero(is_frequent & (reinforced_counts == counts))
        for second in np.flatnonzero(is_frequent & (reinforced_counts == 0))
        if _are_same_cue(column.texts[first], column.texts[second])
    ]
    if pairs:
        label, cue = pairs[0]
        raise Question(
            f"{quote_text(label)} always has the outcome, and {quote_text(cue)} never does. Are "
            "they the same cue?",
            "cue_aliases",
            [
                (tuple(map("=".join, pairs)), "Yes, the label only marks reinforced trials"),
                ((), "No, participants could tell them apart"),
            ],
            import_state.get_location(column.find_first_row(label), column.heading),
        )


def apply_cue_aliases(
    import_state: ImportState, column: CategoricalColumn, outcome: Array
) -> Job[CategoricalColumn]:
    """Return `column` with the labels in `roles.cue_aliases` replaced, asking if that is unset."""
    if import_state.roles.cue_aliases is None:
        yield from _check_outcome_labels(import_state, column, outcome)
    cue_by_label = {}
    for entry in import_state.roles.cue_aliases or ():
        label, _, cue = (normalize_label(part.strip()) for part in entry.partition("="))
        if not label or not cue:
            raise DataError(
                f"cue_aliases has {quote_text(entry)}. Write LABEL=CUE, as in CS+US=CS+."
            )
        cue_by_label[label] = cue
    if not cue_by_label:
        return column
    return (yield from column.rename_texts(lambda text: cue_by_label.get(text, text)))
