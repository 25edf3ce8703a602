"""Inference of the option columns, and of whether a choice names an option or a position."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import join_quoted
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data import limits
from rwcore.data.categorical_column import CategoricalColumn, create_code_index
from rwcore.data.cell_parsing import (
    is_blank,
    is_missed,
    is_numeric_text,
    normalize_label,
)
from rwcore.data.errors import Question
from rwcore.data.inference.candidate_columns import (
    get_unassigned_headings,
)
from rwcore.data.inference.offer_columns import find_columns_with_choices
from rwcore.data.inference.screen_positions import (
    are_hand_keys,
    find_option_column_groups,
    map_keys_to_options,
    map_side_words_to_options,
    parse_heading_side,
)
from rwcore.data.inference.trial_sample import sample_trials
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.categorical_values import build_missed_predicate
from rwcore.data.steps.row_masks import compute_nonblank_mask

MAX_RESPONSE_KEYS = 9
"""A numeric column with more distinct values than this holds ratings rather than key codes."""
_MIN_MAIN_KEY_FRACTION = 0.9


def _compute_trial_mask(import_state: ImportState, heading: str) -> Job[Array]:
    """Return a mask of a column's non-missed cells, in rows with an outcome if there are any.

    Non-trial screens also record answers, but have no outcome.
    """
    column = yield from import_state.get_column(heading)
    has_answer = ~(yield from column.map_rows(build_missed_predicate(import_state)))
    is_trial: Array = has_answer & (
        yield from compute_nonblank_mask(import_state, import_state.roles.outcome or heading)
    )
    return is_trial if is_trial.any() else has_answer


def select_trial_answers(import_state: ImportState, heading: str) -> Job[CategoricalColumn]:
    """Return the cells of the column `heading` that answer a trial."""
    rows = np.flatnonzero((yield from _compute_trial_mask(import_state, heading)))
    return (yield from (yield from import_state.get_column(heading)).select_rows(rows))


def _matches_option_labels(
    import_state: ImportState, heading: str, option_headings: Sequence[str]
) -> Job[bool]:
    """Return whether the column `heading` equals one of its row's options on over 90% of rows.

    The tolerance allows for data entry errors.
    """
    code_by_label = create_code_index()

    def encode_column(column_heading: str) -> Job[Array]:
        """Return each row's entry in the shared `code_by_label`, or −1 if it is missed."""
        column = yield from import_state.get_column(column_heading)
        return (
            yield from column.map_rows(
                lambda text: -1 if is_missed(text) else code_by_label[normalize_label(text)], int
            )
        )

    choice_codes = yield from encode_column(heading)
    is_match, is_comparable = np.zeros((2, len(choice_codes)), bool)
    for option_heading in option_headings:
        option_codes = yield from encode_column(option_heading)
        is_match |= option_codes == choice_codes
        is_comparable |= option_codes >= 0
    is_comparable &= choice_codes >= 0
    return bool(np.count_nonzero(is_match & is_comparable) > 0.9 * np.count_nonzero(is_comparable))


def _has_varying_labels(import_state: ImportState, option_headings: Sequence[str]) -> Job[bool]:
    """Return whether the columns hold labels that vary by row, and not reward probabilities."""
    label_sets = []
    for option_heading in option_headings:
        column = yield from import_state.get_column(option_heading)
        if len(column.texts) > limits.MAX_LABELS:
            return False
        label_sets.append({normalize_label(text) for text in column.texts if not is_blank(text)})
    has_fractions = any(
        is_numeric_text(text) and not text.isdecimal() for text in set().union(*label_sets)
    )
    return not has_fractions and any(len(labels) > 1 for labels in label_sets)


def _list_main_keys(answers: CategoricalColumn, key_count: int) -> list[str]:
    """Return the `key_count` most frequent `answers`, or all if the others are not rare.

    Codes for a missed trial, such as -1 and 99, are omitted.
    """
    counts: Counter[str] = Counter()
    for text, count in zip(answers.texts, np.bincount(answers.codes).tolist(), strict=True):
        if not text.startswith(("-", "99")):
            counts[normalize_label(text)] += count
    main_counts = dict(counts.most_common(key_count))
    is_complete = sum(main_counts.values()) > _MIN_MAIN_KEY_FRACTION * counts.total()
    return list(main_counts if is_complete else counts)


def _are_position_values(keys: Sequence[str], option_headings: Sequence[str]) -> bool:
    """Return whether `keys` could be position numbers or side words for `option_headings`."""
    valid_positions = {str(number) for number in range(len(option_headings) + 1)}
    return 0 < len(keys) <= MAX_RESPONSE_KEYS and (
        {*keys} <= valid_positions or map_side_words_to_options(keys, option_headings) is not None
    )


def _find_options_by_value(import_state: ImportState, heading: str) -> Job[tuple[str, ...]]:
    """Return the unassigned columns whose cells contain the choices in `heading`, or ()."""
    if len((yield from import_state.get_column(heading)).texts) < 3:
        return ()
    is_trial = yield from _compute_trial_mask(import_state, heading)
    sample = yield from sample_trials(import_state, heading, is_trial)
    group = find_columns_with_choices(sample.columns, sample.choice)
    return tuple(column.heading for column in group or ())


def infer_option_columns(import_state: ImportState, heading: str) -> Job[None]:
    """Assign `heading` to the `choice` or the `side` role, and infer the `options` columns.

    Each group of option columns is classified by whether `heading` holds its labels, its
    positions, or keyboard keys that map to its positions.
    """
    if import_state.roles.offered or import_state.roles.trial_type:
        import_state.set_default_roles(options=())
    if import_state.roles.keys and not import_state.roles.choice:
        import_state.set_default_roles(side=heading)
    roles = import_state.roles
    option_groups = (
        find_option_column_groups(get_unassigned_headings(import_state))
        if roles.options is None
        else [roles.options]
    )
    option_groups = [option_group for option_group in option_groups if option_group]
    label_groups, position_groups = [], []
    key_groups: list[tuple[str, ...]] = []
    keys: list[str] = []
    for option_group in option_groups:
        if not roles.side and (
            yield from _matches_option_labels(import_state, heading, option_group)
        ):
            label_groups.append(option_group)
        if (
            roles.choice
            or roles.side == ""
            or not (roles.side or option_group[1:])
            or not (roles.options or (yield from _has_varying_labels(import_state, option_group)))
        ):
            continue
        column = yield from select_trial_answers(import_state, heading)
        keys = _list_main_keys(column, len(option_group))
        if roles.side or _are_position_values(keys, option_group):
            position_groups.append(option_group)
        elif map_keys_to_options(keys, option_group):
            is_certain = parse_heading_side(option_group[0]) is not None and are_hand_keys(keys)
            (position_groups if is_certain else key_groups).append(option_group)
    if roles.options is None and not (roles.side or label_groups):
        option_group = yield from _find_options_by_value(import_state, heading)
        label_groups = [option_group] if option_group else []
    is_ambiguous = (
        label_groups and label_groups[0] in position_groups and all(map(is_numeric_text, keys))
    )
    if (
        is_ambiguous
        and len(keys) <= len(label_groups[0])
        and (yield from _has_varying_labels(import_state, label_groups[0]))
    ) or (key_groups and not label_groups and not position_groups):
        raise Question(
            f"Does {quote_text(heading)} say which position was chosen among "
            f"{join_quoted((position_groups or key_groups)[0])}, or is it the option itself?",
            "side",
            [(heading, "The position"), ("", "The option itself")],
        )
    if label_groups or not position_groups:
        import_state.set_default_roles(
            choice="" if roles.side else heading, side="", options=next(iter(label_groups), ())
        )
        return
    import_state.set_default_roles(side=heading, choice="")
    position_groups = [
        option_group
        for option_group in position_groups
        if parse_heading_side(option_group[0]) is not None
    ] or position_groups
    if len(position_groups) > 1:
        answers = [(option_group, join_quoted(option_group)) for option_group in position_groups]
        raise Question("Which columns say what was offered?", "options", answers)
    import_state.set_default_roles(options=position_groups[0])
