"""Candidate blocks, participants, contexts and cues: which trials share their learning."""

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import join_quoted
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data import Roles
from rwcore.data.categorical_column import compute_change_mask
from rwcore.data.cell_parsing import is_numeric_text
from rwcore.data.inference.column_aliases import is_alias
from rwcore.data.sample_column import SampleColumn
from rwcore.data.sample_statistics import (
    combine_codes,
    count_combinations,
    is_contiguous,
    repeats_above_chance,
)
from rwcore.fitting.reading_checks.candidates import (
    Change,
    ChangeKind,
    Prior,
    ReadingView,
    select_best,
    select_strongest,
)

_MIN_PARTICIPANT_LENGTH = 15
_Z_SCORE_TOLERANCE = 1.5
_MIN_SWITCH_RATIO = 0.5
_MAX_BLOCK_LENGTH_VARIATION = 0.25


def _has_equal_runs(run_indices: Array, participants: Array) -> bool:
    """Return whether each participant has several runs of similar length, as blocks have."""
    lengths = np.bincount(run_indices)
    has_several_runs = len(lengths) >= 2 * count_combinations(participants)
    return bool(has_several_runs and lengths.std() < _MAX_BLOCK_LENGTH_VARIATION * lengths.mean())


def propose_blocks(view: ReadingView) -> Job[list[Change]]:
    """Propose to carry learning on, or a column with long runs as the block or the participant."""
    roles, sample, changes = view.roles, view.sample, []
    participants, present_blocks = sample.participants.codes, roles.block or ()
    has_blocks = len(sample.blocks.texts) > len(sample.participants.texts)
    can_change_block = view.can_change("block") and view.explicit_roles.restarts != "new-block"
    carry_on = f"learning carries on across each {join_quoted(present_blocks)}"
    if present_blocks and has_blocks and can_change_block:
        changes.append(
            Change(ChangeKind.SCHEDULE, {"block": ()}, carry_on, prior=Prior.CONTINUED_BLOCKS)
        )
    ranked_changes: dict[str, list[tuple[float, Change]]] = {}
    seen_runs = set()
    for column in view.unused_columns:
        yield 0
        if not view.is_label_column(column) or (runs := view.find_long_runs(column)) is None:
            continue
        run_count, name = int(runs[-1]) + 1, quote_text(column.heading)
        label_count = count_combinations(participants, column.codes)
        if (fingerprint := (runs.tobytes(), label_count)) in seen_runs:
            continue
        seen_runs.add(fingerprint)
        is_returning = label_count < run_count
        splits_blocks = count_combinations(sample.blocks.codes, runs) > len(sample.blocks.texts)
        proposals: dict[str, Change] = {}
        if can_change_block and (splits_blocks or run_count < len(sample.blocks.texts)):
            options = {"block": (*(present_blocks if splits_blocks else ()), column.heading)}
            description = f"learning starts again with each {name}"
            proposals["block"] = Change(ChangeKind.SCHEDULE, options, description, column)
            if is_returning:
                proposals["block"] = proposals["block"]._replace(
                    options={**options, "returning_block": "new-block"}
                )
            elif view.is_choice_task and not has_blocks and _has_equal_runs(runs, participants):
                proposals["block"] = proposals["block"]._replace(prior=Prior.BLOCK_LAYOUT)
        if is_returning and not splits_blocks and can_change_block and not roles.context:
            proposals["context"] = Change(
                ChangeKind.SCHEDULE,
                {"context": (column.heading,), "block": ()},
                f"each {name} has its own values, and {carry_on}",
                column,
            )
        has_long_runs = run_count * _MIN_PARTICIPANT_LENGTH <= len(runs)
        if has_long_runs and not is_returning and not roles.participant:
            proposals["participant"] = Change(
                ChangeKind.SCHEDULE,
                {"participant": column.heading},
                f"each {name} is a different person",
                column,
            )
        for role, change in proposals.items():
            ranked_changes.setdefault(role, []).append((-is_returning, change))
    return changes + [
        change for ranked in ranked_changes.values() for change in select_best(ranked)
    ]


def _are_bins_of(view: ReadingView, codes: Array, values: Array) -> bool:
    """Return whether the labels `codes` are intervals of each participant's `values`."""
    participants = view.dataset.participant_indices
    order = np.lexsort((codes, values, participants))
    if not len(order := order[~np.isnan(values[order])]):
        return False
    pairs = combine_codes(participants[order], codes[order])
    is_new_label = compute_change_mask(pairs)
    is_new_value = compute_change_mask(values[order]) | compute_change_mask(participants[order])
    return bool(is_new_label.sum() == pairs.max() + 1 and is_new_value[is_new_label].all())


def _names_offered_option(view: ReadingView, column: SampleColumn) -> bool:
    """Return whether `column` always names one of the trial's options, as a correct answer does."""
    names, stimuli = view.dataset.stimulus_names, view.dataset.stimulus_indices
    if not view.roles.options and all(map(is_numeric_text, column.labels)):
        return False  # Contexts and options may both be numbered from 1.
    code_by_label = {label: code for code, label in enumerate(column.labels)}
    offered_codes = np.array([*(code_by_label.get(name, -2) for name in names), -2])[stimuli]
    return bool((offered_codes == view.get_codes(column)[:, None]).any(axis=1).all())


def _is_interleaved(view: ReadingView, codes: Array) -> bool:
    """Return whether `codes` vary as a random schedule does, even while a choice is repeated.

    A column that depends on the choices, such as accuracy, inherits their bias and persistence.
    One that restates the outcome may be random, but is no schedule.
    """
    blocks, choice = view.dataset.block_indices, view.dataset.behavior
    label_count = count_combinations(blocks, codes) / count_combinations(blocks)
    if repeats_above_chance(codes, label_count) or _are_bins_of(view, codes, view.dataset.outcome):
        return False
    groups = combine_codes(blocks, choice)
    pairs = combine_codes(groups, codes)
    switch_probabilities = 1 - np.bincount(pairs)[pairs] / np.bincount(groups)[groups]
    is_repeat = np.diff(groups) == 0
    switch_count = np.count_nonzero(np.diff(codes)[is_repeat])
    return bool(switch_count + 1 >= _MIN_SWITCH_RATIO * switch_probabilities[1:][is_repeat].sum())


def _propose_context(view: ReadingView, column: SampleColumn, kind: ChangeKind) -> Change:
    """Propose `column` as the context, in addition to any present one."""
    options = {"context": (*(view.roles.context or ()), column.heading)}
    return Change(kind, options, f"each {quote_text(column.heading)} has its own values", column)


def _select_context_prior(roles: Roles, column: SampleColumn) -> Prior:
    """Return the reason why the interleaved `column` may be the context of a choice task."""
    if is_alias(column.heading, "context"):
        return Prior.CONTEXT_HEADING
    has_known_choice = is_alias(roles.choice or roles.side or "", "choice", "side", "key")
    if has_known_choice and is_alias(roles.outcome or "", "outcome"):
        return Prior.INTERLEAVED_LABELS
    return Prior.UNKNOWN_HEADINGS


def propose_stimuli(view: ReadingView) -> Job[list[Change]]:
    """Propose the columns within whose labels outcomes predict behavior, as the context or cues."""
    # Columns that group the trials alike have the same z score, and only the first is kept.
    contexts: dict[float, Change] = {}
    cues: dict[float, Change] = {}
    blocks = view.dataset.block_indices
    min_z_score = abs(view.reinforcement) - _Z_SCORE_TOLERANCE
    for column in (yield from view.find_varying_columns(blocks)):
        yield 0
        codes = view.get_codes(column)
        sequences = combine_codes(blocks, codes)
        z_score = view.compute_reinforcement(view.compute_next_behavior(sequences))
        if view.is_choice_task:
            # A label that never returns is a block.
            is_named = is_alias(column.heading, "context") and not view.roles.context
            is_weak = abs(z_score) < min_z_score and not is_named
            if is_weak or is_contiguous(sequences) or view.is_leak(codes):
                continue
            if not _names_offered_option(view, column):
                is_interleaved = _is_interleaved(view, codes)
                kind = ChangeKind.INTERLEAVED_CONTEXT if is_interleaved else ChangeKind.STIMULUS
                change = _propose_context(view, column, kind)
                if is_interleaved and not view.roles.context:
                    change = change._replace(prior=_select_context_prior(view.roles, column))
                contexts.setdefault(round(z_score, 9), change)
        elif not _are_bins_of(view, codes, view.dataset.behavior):
            if abs(z_score) >= min_z_score:
                change = _propose_context(view, column, ChangeKind.STIMULUS)
                contexts.setdefault(round(z_score, 9), change)
            z_score = view.compute_reinforcement(view.compute_next_behavior(stimuli=codes[:, None]))
            if abs(z_score) >= min_z_score:
                description = f"{quote_text(column.heading)} names the cues"
                change = Change(
                    ChangeKind.STIMULUS, {"cues": (column.heading,)}, description, column
                )
                cues.setdefault(round(z_score, 9), change)
    return select_strongest(cues.items()) + select_strongest(contexts.items())
