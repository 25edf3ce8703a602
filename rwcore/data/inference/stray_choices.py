"""Choices that may not be options: rare keys, and codes for a missed trial."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.data.categorical_column import count_codes
from rwcore.data.cell_parsing import is_missed, parse_plain_number
from rwcore.data.grouping import CodePairs, find_code_pairs
from rwcore.data.pipeline_state import ImportState

_MAX_RARE_FRACTION = 0.05
_MAX_MISSED_FRACTION = 0.2
_MAX_SIMILAR_STRAYS = 3
"""More rare labels than this, all similar to the other labels, are unpopular options."""
_MAX_STRAYS = 8


def _classify_label(label: str) -> str:
    """Return the form of `label`: a number, a single character or a word."""
    if re.fullmatch("-?[0-9]{1,9}", label):
        return "number"
    return "character" if len(label) == 1 else "word"


def _is_numeric_code(label: str, labels: set[str]) -> bool:
    """Return whether `label` is a number such as -1, 9 or 99 that does not continue `labels`."""
    return bool(re.fullmatch("-1|-?9{1,9}", label)) and str(int(label) - 1) not in labels


def _are_consecutive(labels: Sequence[str]) -> bool:
    """Return whether the sorted `labels` are consecutive digits or letters."""
    return all(len(label) == 1 for label in labels) and (
        ord(labels[-1]) - ord(labels[0]) == len(labels) - 1
    )


def _have_common_stem(labels: Sequence[str]) -> bool:
    """Return whether `labels` differ only in a number, as img1.png and img2.png do."""
    stems = {re.sub("[0-9]+", "", label) for label in labels}
    return len(stems) == 1 and len(min(stems)) > 1


def find_stray_choices(
    import_state: ImportState, labels: Sequence[str], choice: Array, chosen: CodePairs
) -> Job[dict[str, bool]]:
    """Return the `labels` that may mark a missed trial, and whether each probably does.

    Args:
        import_state: The state, whose rows match `choice`.
        labels: The distinct choices.
        choice: Each trial's index into `labels`, or −1 if it was missed.
        chosen: The (unit, label index) pairs of the trials that were not missed.
    """
    if len(labels) < 3 or import_state.roles.missed == ():
        return {}
    pair_counts = yield from count_codes(chosen.pair_indices, len(chosen.first))
    unit_sizes, unit_widths = np.bincount(chosen.first, pair_counts), np.bincount(chosen.first)

    def sum_by_label(pair_values: Array | None) -> Array:
        """Sum `pair_values`, or count the pairs, over the units in which each label is chosen."""
        return np.bincount(chosen.second, pair_values, len(labels))

    choice_counts, unit_counts = sum_by_label(pair_counts), sum_by_label(None)
    fractions = choice_counts / np.maximum(sum_by_label(unit_sizes[chosen.first]), 1)
    is_third_option = sum_by_label(unit_widths[chosen.first] > 2) > 0
    is_rare = (fractions <= _MAX_RARE_FRACTION) & (choice_counts > 0)
    is_rare |= (choice_counts == 1) & (fractions <= 2 * _MAX_RARE_FRACTION)  # In a short block.
    is_isolated = (choice_counts <= 2) | (
        (choice_counts <= 2 * unit_counts) & (2 * unit_counts <= len(unit_sizes))
    )
    is_isolated &= np.count_nonzero(~is_rare) > 1
    outcomes = yield from import_state.get_column(import_state.roles.outcome or "")
    outcome_pairs = yield from find_code_pairs(choice + 1, outcomes.codes)
    has_one_outcome = np.bincount(outcome_pairs.first, minlength=len(labels) + 1)[1:] == 1
    has_one_outcome &= np.count_nonzero(~has_one_outcome) > 1
    has_reward = yield from outcomes.map_rows(
        lambda text: not is_missed(text) and parse_plain_number(text) != 0
    )
    is_rewarded = (yield from count_codes(choice[has_reward] + 1, len(labels) + 1))[1:] > 0
    form_counts: Counter[str] = Counter()
    for label, count in zip(labels, choice_counts, strict=True):
        form_counts[_classify_label(label)] += int(count)
    usual_form, label_set = form_counts.most_common(1)[0][0], set(labels)
    names_options = import_state.roles.outcome_type in ("winning-option", "losing-option")
    named_labels = label_set & {*outcomes.texts} if names_options else set()
    probable, possible = [], []
    for index, label in enumerate(labels):
        is_unusual = _classify_label(label) != usual_form
        is_infrequent = fractions[index] <= _MAX_MISSED_FRACTION and is_third_option[index]
        if (
            _is_numeric_code(label, label_set)
            or (label == "0" and is_third_option[index] and not is_rewarded[index])
            or (is_unusual and is_rare[index])
            or (len(named_labels) > 1 and label not in named_labels and is_infrequent)
            or (has_one_outcome[index] and is_infrequent and (is_unusual or label == "0"))
        ):
            probable.append(label)
        elif (is_rare[index] and is_isolated[index] and is_third_option[index]) or (
            has_one_outcome[index] and is_infrequent and choice_counts[index] >= 8
        ):
            possible.append(label)
    if _have_common_stem(labels):
        possible = []
    elif _are_consecutive(labels):
        # Pressing an adjacent key adds one label at the end. Others are unpopular options.
        possible = [label for label in possible if label == "0" or possible == [labels[-1]]]
    strays = probable[:_MAX_STRAYS] + (possible if len(possible) <= _MAX_SIMILAR_STRAYS else [])
    return {label: label in probable for label in strays}
