"""Questions about unused columns that may show what each trial offered."""

from collections.abc import Iterator, Sequence

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import join_quoted
from rwcore.common.parameter import quote_text
from rwcore.data.cell_parsing import is_numeric_text
from rwcore.data.errors import Answer, Question
from rwcore.data.inference.offer_columns import (
    contains_choices,
    find_stimulus_pairs,
    find_unchosen_column,
    is_trial_type,
)
from rwcore.data.inference.offer_flags import find_offer_flags
from rwcore.data.inference.screen_positions import map_side_words_to_options, sort_keys
from rwcore.data.options.roles import Roles
from rwcore.data.sample_column import SampleColumn
from rwcore.data.steps.sides import describe_keys, list_key_orders

_MAX_ANSWERS = 3
_MAX_SEARCHED_COLUMNS = 12


def find_two_keys(choice: SampleColumn) -> list[str]:
    """Return the two labels that make up nearly all of `choice`, or [] if there are none."""
    counts = np.bincount(choice.codes, minlength=2)
    codes = (-counts).argsort(kind="stable")[:2]
    is_binary = counts[codes].all() and counts[codes].sum() > 0.95 * counts.sum()
    return [choice.labels[code] for code in codes] if is_binary else []


def are_key_names(keys: Sequence[str]) -> bool:
    """Return whether `keys` are sides or keyboard keys, other than 0, 1, 2, A and B."""
    is_ordinal = {key.lower() for key in keys} <= {"0", "1", "2", "a", "b"}
    return not is_ordinal and bool(sort_keys(keys) or map_side_words_to_options(keys, ("", "")))


def _iter_stimulus_answers(
    columns: Sequence[SampleColumn], choice: SampleColumn, keys: list[str]
) -> Iterator[Answer]:
    """Yield the readings in which the two `keys` in `choice` select between stimulus columns."""
    is_numeric = all(map(is_numeric_text, keys))
    for pair in find_stimulus_pairs(columns)[:2]:
        headings = tuple(column.heading for column in pair)
        labels = {*pair[0].labels, *pair[1].labels}
        if not is_numeric and (labels >= {*keys} or (len(labels) == 2 and not are_key_names(keys))):
            continue
        for column in columns:
            if column.is_categorical and column not in pair and contains_choices(pair, column):
                # The column of the option chosen agrees with the key. Others, such as the best
                # option, do not.
                agreement = (column.compare_with(pair[0]) == (choice.codes == 0)).mean()
                if abs(agreement - 0.5) > 0.45:
                    yield Answer(
                        {"choice": column.heading, "options": headings},
                        f"{quote_text(column.heading)} is the option chosen among them",
                        column.sample_values,
                    )
        index_by_side = map_side_words_to_options(keys, headings) or {}
        orders = (
            [tuple(sorted(keys, key=index_by_side.__getitem__))]
            if len(index_by_side) == 2
            else list_key_orders(keys)
        )
        for order in orders:
            yield Answer(
                {"choice": "", "side": choice.heading, "options": headings, "keys": order},
                describe_keys(order, headings),
                pair[0].sample_values,
            )


def _iter_trial_type_answers(
    columns: Sequence[SampleColumn], choice: SampleColumn, block_indices: Array
) -> Iterator[Answer]:
    """Yield the readings in which one of `columns` restricts the options in `choice`."""
    for column in columns:
        if column is not choice and is_trial_type(column, choice, block_indices):
            yield Answer(
                {"trial_type": column.heading},
                f"Each {quote_text(column.heading)} offers its own options",
                column.sample_values,
            )


def check_unused_offer_columns(
    explicit_roles: Roles,
    columns: Sequence[SampleColumn],
    choice: SampleColumn,
    block_indices: Array,
) -> None:
    """Raise a `Question` if any of the unused `columns` may show what each trial offered.

    Args:
        explicit_roles: The options that the user gave, which are not asked about.
        columns: The sample of each column that has no role.
        choice: The sample of the choice column, which has no missed trial.
        block_indices: The block of each row of the sample.
    """
    heading = quote_text(choice.heading)
    keys = find_two_keys(choice) if explicit_roles.side is None else []
    if keys and (answers := list(_iter_stimulus_answers(columns, choice, keys))):
        option_headings = answers[0].options["options"]
        raise Question(
            f"{heading} holds {join_quoted(keys)}, while {join_quoted(map(str, option_headings))} "
            "look like the stimuli on offer. What was chosen?",
            "options",
            [*answers, Answer({"options": ()}, f"{join_quoted(keys)} are themselves the options")],
        )
    answers = []
    if flag_headings := find_offer_flags(columns, choice):
        answers.append(
            Answer(
                {"choice": choice.heading, "options": flag_headings},
                f"{join_quoted(flag_headings)} say whether each option was offered",
            )
        )
    if unchosen := find_unchosen_column(columns, choice):
        answers.append(
            Answer(
                {"choice": choice.heading, "options": (choice.heading, unchosen.heading)},
                f"{quote_text(unchosen.heading)} is the only other option",
                unchosen.sample_values,
            )
        )
    if explicit_roles.trial_type is None and not explicit_roles.context:
        answers += _iter_trial_type_answers(columns, choice, block_indices)
        if explicit_roles.choice is None and keys and are_key_names(keys):
            # Either of two related columns restricts the other. Types usually outnumber options.
            categories = sorted(
                (column for column in columns if column.is_categorical and column.labels[2:]),
                key=lambda column: len(column.labels),
            )
            answers += [
                answer._replace(
                    options={"choice": column.heading, **answer.options},
                    label=f"{quote_text(column.heading)} is the option chosen. {answer.label}",
                )
                for column in categories[:_MAX_SEARCHED_COLUMNS]
                for answer in _iter_trial_type_answers(columns, column, block_indices)
            ]
    if answers:
        raise Question(
            "Only some options were ever chosen with each value of another column. What did a "
            "trial offer?",
            "trial_type" if "trial_type" in answers[0].options else "options",
            [
                *answers[:_MAX_ANSWERS],
                Answer({"options": ()}, f"No column says; the options are those in {heading}"),
            ],
        )
