"""Candidate choice, side, option and trial type columns."""

from collections.abc import Iterator, Sequence
from itertools import permutations
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import join_names, join_quoted
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data.categorical_column import create_code_index
from rwcore.data.cell_parsing import get_label_sort_key
from rwcore.data.inference.column_aliases import is_alias
from rwcore.data.options.declaration import OptionValue
from rwcore.data.sample_column import SampleColumn
from rwcore.data.sample_statistics import (
    combine_codes,
    count_combinations,
    is_contiguous,
    is_determined_by,
    repeats_above_chance,
)
from rwcore.fitting.reading_checks.candidates import (
    Change,
    ChangeKind,
    ReadingView,
    select_best,
    select_strongest,
)

_MAX_COLUMN_DISTANCE = 32
"""The columns of a trial's options are at most this many label columns apart."""
_MAX_OPTION_GROUPS = 6
_MAX_KEY_COUNT = 4
_MAX_CHOICE_LABELS = 12
_MIN_EXPECTED_MATCHES = 4
_MIN_EXCLUDED_FRACTION = 0.03
_MIN_Z_SCORE = 1.0
_CHOICE_OPTIONS = (
    *("choice", "side", "options", "keys", "first_side", "trial_type"),
    *("offered", "offer_scope", "option_count"),
)


class OptionGroup(NamedTuple):
    """Columns that share labels, but never have the same one on a trial."""

    headings: tuple[str, ...]
    stimuli: Array
    """Shape (trials, columns): codes that are common to all columns, or −1 for a blank."""


def _encode_jointly(view: ReadingView, columns: Sequence[SampleColumn]) -> dict[str, Array]:
    """Return the codes of each of `columns` by heading, with one code for each distinct label."""
    code_by_label = create_code_index()
    return {
        column.heading: np.array(
            [*(code_by_label[label.casefold()] for label in column.labels), -1], np.int32
        )[view.get_codes(column)]
        for column in columns
    }


def _are_exclusive(first: Array, second: Array) -> bool:
    """Return whether two code arrays never match, although independent ones would."""
    if ((first == second) & (first >= 0)).any():
        return False
    first_counts, second_counts = (np.bincount(codes + 1)[1:] for codes in (first, second))
    size = min(len(first_counts), len(second_counts))
    return bool(first_counts[:size] @ second_counts[:size] >= _MIN_EXPECTED_MATCHES * len(first))


def _find_option_groups(codes_by_heading: dict[str, Array]) -> Job[list[OptionGroup]]:
    """Return the first few maximal groups of mutually exclusive columns, in the table's order."""
    headings = list(codes_by_heading)
    groups: list[list[str]] = []
    for index, heading in enumerate(headings):
        yield 0
        cliques: list[list[str]] = []
        for other in headings[index + 1 : index + _MAX_COLUMN_DISTANCE]:
            codes = codes_by_heading[other]
            if not _are_exclusive(codes_by_heading[heading], codes):
                continue
            for clique in cliques:
                if all(_are_exclusive(codes_by_heading[name], codes) for name in clique[1:]):
                    clique.append(other)
                    break
            else:
                cliques.append([heading, other])
        groups += [clique for clique in cliques if not any({*clique} < {*old} for old in groups)]
        if len(groups) >= _MAX_OPTION_GROUPS:
            break
    return [
        OptionGroup(tuple(group), np.stack([codes_by_heading[name] for name in group], axis=1))
        for group in groups[:_MAX_OPTION_GROUPS]
    ]


def _replace_choice_options(view: ReadingView, **options: OptionValue) -> dict[str, OptionValue]:
    """Return those of `options` that are new, and clear the other inferred choice options."""
    changes = {name: value for name, value in options.items() if value != getattr(view.roles, name)}
    for name in _CHOICE_OPTIONS:
        if name not in options and (value := getattr(view.roles, name)):
            changes[name] = type(value)()
    return changes


def _iter_side_changes(
    view: ReadingView, column: SampleColumn, group: OptionGroup
) -> Iterator[tuple[float, Change]]:
    """Yield the best assignment of the labels of `column` to the positions of `group`."""
    if not len(column.labels) == len(group.headings) <= _MAX_KEY_COUNT:
        return
    codes, ranked_keys = view.get_codes(column), []
    for keys in permutations(sorted(column.labels, key=get_label_sort_key)):
        positions = np.array([keys.index(label) for label in column.labels])[codes]
        choice = np.where(codes < 0, -1, group.stimuli[np.arange(len(codes)), positions])
        next_behavior = view.compute_next_behavior(stimuli=group.stimuli, choice=choice)
        if not _is_same_choice(view, choice):
            ranked_keys.append((view.compute_reinforcement(next_behavior), keys))
    if not ranked_keys:
        return
    z_score, keys = max(ranked_keys, key=lambda pair: round(pair[0], 9))
    options = _replace_choice_options(view, side=column.heading, options=group.headings, keys=keys)
    mapping = join_names(
        f"{quote_text(key)} chose {quote_text(heading)}"
        for key, heading in zip(keys, group.headings, strict=True)
    )
    description = f"in {quote_text(column.heading)}, {mapping}"
    yield z_score, Change(ChangeKind.BEHAVIOR, options, description, column)


def _is_same_choice(view: ReadingView, choice: Array) -> bool:
    """Return whether `choice` equals the present choices, but for their names."""
    pair_count = count_combinations(choice, view.dataset.behavior)
    return pair_count == count_combinations(choice) == count_combinations(view.dataset.behavior)


def _is_offered(choice: Array, group: OptionGroup) -> bool:
    """Return whether every choice that was made is among the trial's options in `group`."""
    return bool(((group.stimuli == choice[:, None]).any(axis=1) | (choice < 0)).all())


def _count_excluded_choices(type_codes: Array, choice: Array) -> float:
    """Return the expected number of choices that never occur with their trial's `type_codes`.

    The expectation is under independence. It is 0 if it is too low to suggest a trial type, or if
    every type has one choice.
    """
    if not (has_choice := choice >= 0).any():
        return 0
    type_codes, choice = combine_codes(type_codes[has_choice]), combine_codes(choice[has_choice])
    counts = np.zeros((type_codes.max() + 1, choice.max() + 1))
    np.add.at(counts, (type_codes, choice), 1)
    expected_counts = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(choice)
    excluded_count = round(float(expected_counts[counts == 0].sum()), 9)
    is_enough = excluded_count >= max(_MIN_EXPECTED_MATCHES, _MIN_EXCLUDED_FRACTION * len(choice))
    return excluded_count if is_enough and ((counts > 0).sum(axis=1) > 1).any() else 0


def _describes_chosen_option(view: ReadingView, codes: Array, choice: Array) -> bool:
    """Return whether `codes` are a property of the option chosen, rather than a schedule's.

    Both may follow from `choice`. But a schedule offers a free choice with each code, and repeats
    a code no more often than a uniform draw does.
    """
    is_leak = view.is_leak(codes)
    # Accuracy has two values, of which one goes with a single option in each block.
    is_flag = count_combinations(codes) == 2 and any(
        is_determined_by(choice[rows], combine_codes(view.dataset.block_indices[rows]))
        for rows in (codes == codes.min(), codes == codes.max())
    )
    codes, choice = combine_codes(codes[choice >= 0]), combine_codes(choice[choice >= 0])
    if not is_determined_by(codes, choice):
        return is_leak and (is_flag or repeats_above_chance(codes, codes.max() + 1))
    option_codes = np.zeros(choice.max() + 1, np.intp)
    option_codes[choice] = codes
    has_single_option = bool((np.bincount(option_codes) == 1).any())
    return has_single_option or repeats_above_chance(codes, codes.max() + 1)


def _propose_offers(
    view: ReadingView, choice: Array, groups: Sequence[OptionGroup]
) -> list[Change]:
    """Propose as the options each of `groups` that has every `choice`, and no copy of it."""
    return [
        Change(
            ChangeKind.OFFER,
            _replace_choice_options(view, choice=view.roles.choice or "", options=group.headings),
            f"{join_quoted(group.headings)} are the options offered",
        )
        for group in groups
        if _is_offered(choice, group) and not (choice == group.stimuli.T).all(axis=1).any()
    ]


def _propose_trial_types(
    view: ReadingView, choice_column: SampleColumn, columns: Sequence[SampleColumn]
) -> Job[list[Change]]:
    """Propose those of `columns` whose labels exclude some labels of `choice_column`."""
    choice = view.get_codes(choice_column)
    changes: dict[float, Change] = {}
    for column in columns:
        yield 0
        codes = view.get_codes(column)
        excluded_count = _count_excluded_choices(codes, choice)
        if excluded_count and not _describes_chosen_option(view, codes, choice):
            options = _replace_choice_options(
                view, choice=choice_column.heading, trial_type=column.heading
            )
            description = f"each {quote_text(column.heading)} offers its own set of options"
            change = Change(ChangeKind.TRIAL_TYPE, options, description, column)
            changes.setdefault(excluded_count, change)
    return select_best(changes.items())


def _iter_choice_changes(
    view: ReadingView, column: SampleColumn, choice: Array, groups: Sequence[OptionGroup]
) -> Iterator[tuple[float, Change]]:
    """Yield `column`, whose joint codes are `choice`, as the choice among each possible offer."""
    offers = [group for group in groups if _is_offered(choice, group)]
    if not offers and len(column.labels) <= _MAX_CHOICE_LABELS:
        choice = view.get_codes(column)
        offers = [OptionGroup((), np.arange(len(column.labels))[None].repeat(len(choice), axis=0))]
    for headings, stimuli in offers:
        options: dict[str, OptionValue] = {"choice": column.heading}
        description = f"{quote_text(column.heading)} is the choice"
        if headings:
            options["options"] = headings
            description += f" among {join_quoted(headings)}"
        yield (
            view.compute_reinforcement(view.compute_next_behavior(stimuli=stimuli, choice=choice)),
            Change(
                ChangeKind.BEHAVIOR, _replace_choice_options(view, **options), description, column
            ),
        )


def _select_reinforced(view: ReadingView, ranked: Sequence[tuple[float, Change]]) -> list[Change]:
    """Return the best of the `ranked` changes whose z score is not clearly below the present."""
    min_z_score = max(abs(view.reinforcement) - _MIN_Z_SCORE, _MIN_Z_SCORE)
    return select_strongest(
        (z_score, change)
        for z_score, change in ranked
        if abs(z_score) >= min_z_score and view.can_change(*change.options)
    )


def propose_choices(view: ReadingView) -> Job[list[Change]]:
    """Propose columns as the options, the trial type, the choice or the side chosen."""
    roles, sample = view.roles, view.sample
    present_column = sample.find_column(roles.choice or roles.side or "")
    if not view.is_choice_task or present_column is None or not present_column.is_categorical:
        return []
    participants = view.dataset.participant_indices
    columns = [
        column
        for column in (yield from view.find_varying_columns(participants))
        if not is_alias(column.heading, "block", "session", "trial")
        and not is_contiguous(combine_codes(participants, view.get_codes(column)))
    ]
    present_options = list(filter(None, map(sample.find_column, roles.options or ())))
    codes_by_heading = _encode_jointly(view, [present_column, *present_options, *columns])
    option_headings = {column.heading for column in (*present_options, *columns)}
    groups = yield from _find_option_groups(
        {name: codes_by_heading[name] for name in sample.columns if name in option_headings}
    )
    changes: list[Change] = []
    if not roles.options:
        changes += _propose_offers(view, codes_by_heading[present_column.heading], groups)
    if view.can_change("options") and not (roles.options or roles.trial_type or roles.context):
        type_columns = yield from view.find_varying_columns(view.dataset.block_indices)
        changes += yield from _propose_trial_types(view, present_column, type_columns)
    ranked_choices: list[tuple[float, Change]] = []
    ranked_sides: list[tuple[float, Change]] = []
    for column in (present_column, *columns):
        yield 0
        choice = codes_by_heading[column.heading]
        if not (
            column is present_column
            or view.find_long_runs(column) is not None
            or view.is_leak(choice)
            or is_determined_by(choice, view.outcome_codes)
        ):
            ranked_choices += _iter_choice_changes(view, column, choice, groups)
        for group in groups:
            if column.heading not in group.headings:
                ranked_sides += _iter_side_changes(view, column, group)
    for change in _select_reinforced(view, ranked_choices):
        changes.append(change)
        if change.column and not change.options.get("options"):
            # The choices may show little learning until their offer is known.
            changes += [
                change._replace(
                    options=offer.options,
                    description=f"{change.description}, and {offer.description}",
                )
                for offer in (yield from _propose_trial_types(view, change.column, columns))[:1]
            ]
    return changes + _select_reinforced(view, ranked_sides)
