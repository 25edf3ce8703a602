"""Offers given by a boolean column for each option, such as available_A and available_B."""

from collections.abc import Sequence

from rwcore.data.cell_parsing import is_blank, parse_boolean
from rwcore.data.inference.column_aliases import split_heading
from rwcore.data.sample_column import SampleColumn

MIN_FLAG_COUNT = 3
"""Two boolean columns may instead hold the options 0 and 1."""


def are_flags(texts: Sequence[str]) -> bool:
    """Return whether each of `texts` is a boolean or blank."""
    return all(is_blank(text) or parse_boolean(text) is not None for text in texts)


def name_flagged_options(headings: Sequence[str], choice_labels: Sequence[str]) -> list[str]:
    """Return the one of `choice_labels` that each of `headings` names, or else the heading."""
    label_by_words = {split_heading(label): label for label in choice_labels}
    word_lists = list(map(split_heading, headings))
    shared_words = set.intersection(*map(set, word_lists))
    return [
        label_by_words.get(tuple(word for word in words if word not in shared_words), heading)
        for heading, words in zip(headings, word_lists, strict=True)
    ]


def find_offer_flags(columns: Sequence[SampleColumn], choice: SampleColumn) -> tuple[str, ...]:
    """Return the headings of the `columns` that flag each option of `choice` as offered, or ()."""
    if len(choice.labels) < MIN_FLAG_COUNT or not choice.is_categorical:
        return ()
    flags = [column for column in columns if column.is_categorical and are_flags(column.labels)]
    columns_by_stem: dict[tuple[str, ...], list[SampleColumn]] = {}
    option_words = {word for label in choice.labels for word in split_heading(label)}
    for column in flags:
        stem = tuple(word for word in split_heading(column.heading) if word not in option_words)
        columns_by_stem.setdefault(stem, []).append(column)
    for group in columns_by_stem.values():
        headings = tuple(column.heading for column in group)
        names = name_flagged_options(headings, choice.labels)
        if sorted(names) != sorted(choice.labels):
            continue
        true_count = 0
        for name, column in zip(names, group, strict=True):
            is_true = column.encode_labels(list(filter(parse_boolean, column.labels))) >= 0
            if not is_true[choice.codes == choice.labels.index(name)].all():
                break
            true_count += int(is_true.sum())
        else:
            # With one flag in each row, the columns only restate the choice.
            if len(choice.codes) < true_count < len(group) * len(choice.codes):
                return headings
    return ()
