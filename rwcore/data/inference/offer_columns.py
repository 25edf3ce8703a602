"""Finding the columns that show what was offered from their values, whatever their headings."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np

from rwcore.common.arrays import Array
from rwcore.data.cell_parsing import is_numeric_text
from rwcore.data.inference.column_aliases import split_heading
from rwcore.data.inference.option_lists import split_option_lists
from rwcore.data.inference.screen_positions import parse_heading_side
from rwcore.data.inference.trial_sample import MIN_SAMPLE_ROWS
from rwcore.data.sample_column import SampleColumn
from rwcore.data.sample_statistics import (
    compute_correlation,
)

MIN_MATCH_FRACTION = 0.9
"""The fraction of choices that must be among their options. The rest may be stray keys."""
_MAX_CANDIDATES = 24
_MIN_CHANGE_FRACTION = 0.2

ColumnGroup = tuple[SampleColumn, ...]


def have_parallel_headings(columns: Sequence[SampleColumn]) -> bool:
    """Return whether the headings of `columns` differ in only one word, as frcA and frcB do."""
    word_lists = [split_heading(column.heading) for column in columns]
    return (
        len(set(map(len, word_lists))) == 1
        and sum(len(set(words)) > 1 for words in zip(*word_lists, strict=True)) <= 1
    )


def _are_exclusive(first: SampleColumn, second: SampleColumn) -> bool:
    """Return whether two columns almost never have the same label in one row."""
    return bool(first.compare_with(second).mean() <= 0.01)


def _sort_by_side(columns: Sequence[SampleColumn]) -> ColumnGroup:
    """Return `columns` from left to right, if their headings say, or else in file order."""
    return tuple(sorted(columns, key=lambda column: parse_heading_side(column.heading) or 0))


def contains_choices(group: Sequence[SampleColumn], choice: SampleColumn) -> bool:
    """Return whether `choice` is nearly always the label of one of the columns `group`."""
    is_offered = np.logical_or.reduce([choice.compare_with(column) for column in group])
    return bool(is_offered.mean() > MIN_MATCH_FRACTION)


def _lists_choices(column: SampleColumn, choice: SampleColumn) -> bool:
    """Return whether the cells of `column`, such as AB, list a varying offer with `choice`."""
    if len(column.labels) < 2 or min(map(len, column.labels)) > 200:
        return False
    code_by_label = {label: code for code, label in enumerate(choice.labels)}
    is_listed = np.zeros((len(column.labels) + 1, len(choice.labels)), bool)
    option_lists = split_option_lists(column.labels, choice.labels)
    items = [item for options in option_lists for item in options]
    # The digits of a date or an id also contain the choices, among repeats and other digits.
    if sum(item in code_by_label for item in items) < 0.7 * len(items) or any(
        len({*options}) < len(options) for options in option_lists
    ):
        return False
    for row_index, options in enumerate(option_lists):
        is_listed[row_index, [code_by_label[item] for item in options if item in code_by_label]] = 1
    if is_listed[column.codes, choice.codes].mean() <= MIN_MATCH_FRACTION:
        return False
    # A cell that determines the choice, such as "A_won", records the choice and not the offer.
    is_chosen = np.zeros_like(is_listed)
    is_chosen[column.codes, choice.codes] = True
    has_several_choices = (is_chosen & is_listed).sum(axis=1) > 1
    return bool(has_several_choices[column.codes].mean() > 0.25 and not is_listed[:-1].all())


def find_columns_with_choices(
    columns: Sequence[SampleColumn], choice: SampleColumn
) -> ColumnGroup | None:
    """Return the `columns` that list a varying offer which contains `choice`, or None.

    That is a column for each position, or else one column with cells such as AB.
    """
    if len(choice.codes) < MIN_SAMPLE_ROWS or len(choice.labels) < 3 or not choice.is_categorical:
        return None
    columns = [column for column in columns if column.is_categorical]
    candidates = [
        column
        for column in columns
        if 0 < ((codes := column.encode_labels(choice.labels)) == choice.codes).mean() < 0.99
        and np.count_nonzero(codes >= 0) > np.count_nonzero(codes == -2)
    ][:_MAX_CANDIDATES]
    groups = []
    for index, seed in enumerate(candidates):
        group = [seed]
        for column in candidates[index + 1 :]:
            if all(_are_exclusive(member, column) for member in group):
                group.append(column)
        label_count = len({label for column in group for label in column.labels})
        is_varying = label_count > len(group) or any(column.codes.min() < 0 for column in group)
        if group[1:] and is_varying and contains_choices(group, choice):
            groups.append(_sort_by_side(group))
    if groups:
        return max(groups, key=lambda group: (len(group), have_parallel_headings(group)))
    return next(((column,) for column in columns if _lists_choices(column, choice)), None)


def find_unchosen_column(
    columns: Sequence[SampleColumn], choice: SampleColumn
) -> SampleColumn | None:
    """Return a column that names another of the options in `choice` on every trial, or None."""
    for column in columns:
        if len(choice.labels) > 2 and column.is_categorical and column.codes.min() >= 0:
            shared_count = len({*column.labels} & {*choice.labels})
            if shared_count > max(2, len(column.labels) / 2) and _are_exclusive(choice, column):
                return column
    return None


def _is_cumulative(column: SampleColumn) -> bool:
    """Return whether `column` is a counter or a running total, whose values change gradually."""
    numbers = column.numbers[~np.isnan(column.numbers)]
    return len(column.labels) > 8 and bool(
        len(numbers) > 2 and compute_correlation(numbers[1:], numbers[:-1]) > 0.6
    )


def find_stimulus_pairs(columns: Sequence[SampleColumn]) -> list[ColumnGroup]:
    """Return the pairs of `columns` that may hold the stimuli at two positions.

    Their labels change often, and differ in every row. They share labels, or their headings
    differ only in a position.
    """
    candidates = [
        column
        for column in columns
        if column.is_categorical
        and (column.codes >= 0).mean() > 0.5
        and column.change_fraction >= _MIN_CHANGE_FRACTION
        and not any(is_numeric_text(text) and not text.isdecimal() for text in column.labels)
        and not _is_cumulative(column)
    ]
    pairs = []
    for pair in combinations(candidates[:_MAX_CANDIDATES], 2):
        first_labels, second_labels = {*pair[0].labels}, {*pair[1].labels}
        is_parallel, labels = have_parallel_headings(pair), first_labels | second_labels
        if 2 * len(first_labels & second_labels) >= len(labels):
            # Two complementary flags also differ in every row.
            is_plausible = len(labels) > 2 or (is_parallel and _has_positions(pair))
            is_plausible |= not {label.lower() for label in labels} & {"0", "true", "yes"}
            # Unrelated columns with many labels rarely coincide either.
            is_plausible &= is_parallel or (
                len(pair[0].codes) >= 4 * len(labels) and not pair[0].compare_with(pair[1]).any()
            )
        else:
            is_plausible = is_parallel and _has_positions(pair)
            is_plausible &= not all(map(is_numeric_text, labels)) or len(labels) <= 12
        if is_plausible and _are_exclusive(*pair):
            pairs.append(_sort_by_side(pair))
    return sorted(pairs, key=lambda pair: not _has_positions(pair))


def _has_positions(pair: Sequence[SampleColumn]) -> bool:
    """Return whether the headings of `pair` have side words, or end in 1 and 2, or A and B."""
    last_words = {word for column in pair for word in split_heading(column.heading)[-1:]}
    return last_words in ({"0", "1"}, {"1", "2"}, {"a", "b"}) or all(
        parse_heading_side(column.heading) is not None for column in pair
    )


def is_trial_type(column: SampleColumn, choice: SampleColumn, block_indices: Array) -> bool:
    """Return whether each level of `column` allows only some of the options in `choice`.

    The number of distinct (block, level, option) triples must be far below its expectation if
    levels were independent of choices. A column that is derived from the choice, such as its
    accuracy, is excluded: its levels hold one option each, or come in irregular runs.
    """
    option_count = len(choice.labels)
    if not (2 < option_count <= 100 and column.is_categorical and 1 < len(column.labels) <= 40):
        return False
    is_valid = (column.codes >= 0) & (choice.codes >= 0)
    if is_valid.mean() < MIN_MATCH_FRACTION:
        return False
    blocks = np.searchsorted(np.sort(block_indices), block_indices)
    blocks = (np.bincount(blocks) > 0).cumsum()[blocks] - 1
    shape = int(blocks.max()) + 1, len(column.labels), option_count
    cells = np.ravel_multi_index(
        (blocks[is_valid], column.codes[is_valid], choice.codes[is_valid]), shape
    )
    counts = np.bincount(cells, minlength=np.prod(shape)).reshape(shape)
    level_sizes, option_sizes = counts.sum(axis=2), counts.sum(axis=1)
    block_sizes = np.maximum(level_sizes.sum(axis=1, keepdims=True), 1)
    probabilities = 1 - (1 - option_sizes / block_sizes)[:, None, :] ** level_sizes[:, :, None]
    expected_count, sd = probabilities.sum(), np.sqrt((probabilities * (1 - probabilities)).sum())
    offer_sizes = (counts > 0).sum(axis=2)
    if offer_sizes.sum() > min(0.85 * expected_count, expected_count - 3.5 * sd):
        return False
    is_restricted = (offer_sizes > 1) & (offer_sizes < (option_sizes > 0).sum(axis=1)[:, None])
    is_restricted &= is_restricted.sum(axis=1, keepdims=True) > 1
    if level_sizes[is_restricted].sum() < len(cells) / 3:
        return False
    is_same_block = blocks[1:] == blocks[:-1]
    change_count = np.count_nonzero((np.diff(column.codes) != 0) & is_same_block)
    random_change_count = (block_sizes[:, 0] - (level_sizes**2 / block_sizes).sum(axis=1)).sum()
    is_interleaved = change_count >= random_change_count - 2.5 * np.sqrt(random_change_count / 2)
    is_blocked = change_count == np.count_nonzero(level_sizes) - level_sizes.any(axis=1).sum()
    has_disjoint_offers = (counts > 0).sum(axis=1).max() == 1
    return bool(is_interleaved or (is_blocked and has_disjoint_offers))
