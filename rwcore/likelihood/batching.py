"""Pack a dataset's trials into arrays, and split them into batches and windows.

Each block of each participant is one sequence, on the last axis of a learner's batch.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array, expand_ranges
from rwcore.common.job import Job, finish
from rwcore.data.dataset import ChoiceDataset, Dataset
from rwcore.engine.group_simulator import MAX_BLOCK_TRIALS
from rwcore.likelihood.participant_values import find_first_trials

MAX_WINDOW_ELEMENTS = 24_576
"""Large enough to amortize the overhead of a NumPy call, and small enough for the CPU cache."""
MAX_BATCH_ELEMENTS = 6_144
_MAX_LABELS_WITHOUT_REINDEXING = 8
_ROW_CHUNK_SIZE = 50_000


class TrialWindow(NamedTuple):
    """Consecutive trials of a batch of blocks.

    Each array has the trial on axis 0, and ends with the axes (1, blocks), which broadcast against
    (parameter sets, sequences).
    """

    trial_indices: Array
    """Indices into `PackedTrials`. A block that has ended repeats its last trial."""
    optional_active_mask: Array | None
    """True where a block has not ended. None if no block has ended."""
    cue_indices: Array
    """Shape (trials, cues per trial, 1, blocks)."""

    @property
    def active_mask(self) -> Array:
        """`optional_active_mask`, with None expanded to an array of True."""
        return (
            np.ones(self.trial_indices.shape, bool)
            if self.optional_active_mask is None
            else self.optional_active_mask
        )


@dataclass(frozen=True, eq=False)
class PackedTrials:
    """The trials that update a learner or are scored: all except missed choices."""

    dataset: Dataset
    dataset_indices: Array
    """Each packed trial's row in `dataset`."""
    cue_indices: Array
    """Shape (cues per trial, trials), with any chosen option first.

    Indices are local to each block, and the padding is `cue_count`.
    """
    label_indices: Array
    """As `cue_indices`, but indices into `dataset.stimulus_labels`, padded with -1."""
    outcome: Array
    forgone_outcomes: Array | None
    """The outcome shown for each option in `cue_indices[1:]`, or NaN. None if none was shown."""
    scored_mask: Array | None
    """None if every packed trial is scored."""
    chose_first_option: Array
    """Whether the choice was the first of the options offered."""
    cue_count: int
    compounds: list[list[int]]
    """The distinct sets of cues presented together. Empty for a choice task."""
    scored_trial_counts: Array
    """The number of scored trials of each participant."""
    block_starts: Array
    """The index of each block's first trial, followed by the trial count."""
    participant_starts: Array
    """The index of each participant's first block, followed by the block count."""

    @property
    def participant_count(self) -> int:
        """The number of participants, counted once for each condition."""
        return len(self.participant_starts) - 1

    @cached_property
    def has_complete_feedback(self) -> bool:
        """Whether every trial has an outcome."""
        return not np.isnan(self.outcome).any()

    @cached_property
    def is_ragged(self) -> bool:
        """Whether `cue_indices` has padding, because trials differ in their number of cues."""
        return bool((self.cue_indices[-1] == self.cue_count).any())

    @cached_property
    def block_participant_indices(self) -> Array:
        """The participant of each block."""
        return np.arange(self.participant_count).repeat(np.diff(self.participant_starts))

    @cached_property
    def level_indices(self) -> Array:
        """Shape (`dataset.parameter_levels`, trials): each trial's level of each parameter."""
        if self.dataset.level_indices is None:
            return np.zeros((0, len(self.dataset_indices)), np.int8)
        return np.ascontiguousarray(self.dataset.level_indices[self.dataset_indices].T)

    @cached_property
    def favored_mask(self) -> Array:
        """As `cue_indices`: True for go in a go/no-go task, and otherwise for the first option."""
        dataset = self.dataset
        assert isinstance(dataset, ChoiceDataset)
        favored_mask: Array
        if dataset.no_go_name is None:
            favored_mask = self.label_indices == dataset.stimulus_indices[self.dataset_indices, 0]
        else:
            is_go = np.array([name != dataset.no_go_name for name in dataset.stimulus_names])
            favored_mask = is_go[self.label_indices]
        return favored_mask

    @cached_property
    def context_cues(self) -> tuple[Array, int]:
        """Each trial's context as a cue index, of shape (1, trials), and the cue count."""
        context_indices = self.dataset.get_context_indices(self.dataset_indices).clip(0)[None]
        context_count = max(len(self.dataset.context_labels), 1)
        return finish(_reindex_labels_by_block(context_indices, self.block_starts, context_count))

    @cached_property
    def elapsed_fractions(self) -> Array:
        """Each trial's position, from 0 on its participant's first trial to 1 on their last."""
        participant_indices = self.dataset.participant_indices[self.dataset_indices]
        first_rows = find_first_trials(self.dataset.participant_indices)
        row_spans = np.diff(first_rows, append=len(self.dataset.participant_indices)) - 1
        offsets = self.dataset_indices - first_rows[participant_indices]
        fractions: Array = offsets / np.maximum(row_spans, 1)[participant_indices]
        return fractions

    def get_participant_blocks(self, participant_indices: Array) -> tuple[Array, Array]:
        """Return the participants' block indices, and each block's index in the argument."""
        return expand_ranges(
            self.participant_starts[participant_indices],
            self.participant_starts[participant_indices + 1],
        )

    def get_scored_mask(self, window: TrialWindow) -> Array | None:
        """Return True for each trial of `window` that is scored, or None if all are."""
        if self.scored_mask is None:
            return window.optional_active_mask
        scored_mask = self.scored_mask[window.trial_indices] & window.active_mask
        return None if scored_mask.all() else scored_mask

    def get_block_lengths(self, block_indices: Array) -> Array:
        """Return the number of packed trials in each block."""
        block_lengths: Array = (
            self.block_starts[block_indices + 1] - self.block_starts[block_indices]
        )
        return block_lengths

    def iter_batch_indices(self, block_indices: Array, elements_per_trial: int) -> Iterator[Array]:
        """Yield indices into `block_indices`, in batches of similar length, longest first.

        Empty blocks are omitted. `elements_per_trial` is the approximate number of array elements
        that one trial of one block needs.
        """
        block_lengths = self.get_block_lengths(block_indices)
        nonempty_count = np.count_nonzero(block_lengths)
        remaining_indices = np.argsort(-block_lengths, kind="stable")[:nonempty_count]
        max_batch_size = max(MAX_BATCH_ELEMENTS // elements_per_trial, 1)
        while len(remaining_indices):
            similar_length_count = np.count_nonzero(
                2 * block_lengths[remaining_indices[:max_batch_size]]
                >= block_lengths[remaining_indices[0]]
            )
            # Padding adds no time to a small batch, so blocks of any length may fill one.
            batch_size = max(int(similar_length_count), max_batch_size // 8)
            yield remaining_indices[:batch_size]
            remaining_indices = remaining_indices[batch_size:]

    def iter_windows(self, block_indices: Array, elements_per_trial: int) -> Iterator[TrialWindow]:
        """Yield the consecutive windows of one batch, whose blocks are sorted longest first."""
        block_lengths = self.get_block_lengths(block_indices)
        first_trials = self.block_starts[block_indices]
        window_size = min(
            max(MAX_WINDOW_ELEMENTS // (elements_per_trial * len(block_indices)), 1),
            MAX_BLOCK_TRIALS,
        )
        for start in range(0, block_lengths[0], window_size):
            offsets = np.arange(start, min(start + window_size, block_lengths[0])).reshape(-1, 1, 1)
            if offsets[-1] < block_lengths[-1]:
                trial_indices, active_mask = first_trials + offsets, None
            else:
                trial_indices = first_trials + np.minimum(offsets, block_lengths - 1)
                active_mask = offsets < block_lengths
            cue_indices = self.cue_indices.take(trial_indices, axis=1).swapaxes(0, 1)
            yield TrialWindow(trial_indices, active_mask, cue_indices)


def _reindex_labels_by_block(
    label_indices: Array, block_starts: Array, label_count: int
) -> Job[tuple[Array, int]]:
    """Return cue indices that are local to each block, and the largest cue count of a block.

    A dataset may have thousands of stimuli, but a block's learner needs only those in the block.
    The padding, -1 in `label_indices`, becomes the cue count.
    """
    cue_indices, cue_count = label_indices, label_count
    cue_index_by_label = np.empty(label_count + 1, np.intp)
    if label_count > _MAX_LABELS_WITHOUT_REINDEXING:
        cue_indices, cue_count = np.empty_like(label_indices), 1
        for start, end in pairwise(block_starts.tolist()):
            block_labels = sorted(set(label_indices[:, start:end].ravel().tolist()) - {-1})
            cue_index_by_label[block_labels] = range(len(block_labels))
            cue_indices[:, start:end] = cue_index_by_label[label_indices[:, start:end]]
            cue_count = max(cue_count, len(block_labels))
            yield start / block_starts[-1]
    if label_indices[-1].min(initial=0) < 0:
        cue_indices = np.where(label_indices < 0, cue_count, cue_indices)
    return cue_indices, cue_count


def _iter_row_chunks(row_count: int) -> Iterator[slice]:
    """Yield the slices that split `row_count` rows into chunks."""
    return (slice(start, start + _ROW_CHUNK_SIZE) for start in range(0, row_count, _ROW_CHUNK_SIZE))


def _find_compounds(cue_indices: Array, cue_count: int) -> Job[list[list[int]]]:
    """Return the distinct sets of cues in the columns of `cue_indices`, sorted, without padding."""
    compounds: set[tuple[int, ...]] = set()
    for chunk in _iter_row_chunks(cue_indices.shape[1]):
        sorted_cues = np.sort(cue_indices[:, chunk], axis=0)
        sorted_cues = sorted_cues[:, np.lexsort(sorted_cues)]
        distinct_mask = np.diff(sorted_cues, prepend=-1).any(axis=0)
        compounds.update(map(tuple, sorted_cues[:, distinct_mask].T.tolist()))
        yield 1.0
    return [[cue for cue in compound if cue < cue_count] for compound in sorted(compounds)]


def pack_trials(dataset: Dataset) -> Job[PackedTrials]:
    """Convert `dataset` to the array layout that a likelihood evaluator reads."""
    participant_count = len(dataset.participants)
    dataset_indices = (
        np.arange(len(dataset.participant_indices))
        if dataset.learns_from_missed_trials
        else np.flatnonzero(~dataset.get_missed_mask())
    )
    label_indices = np.empty((dataset.stimulus_indices.shape[1], len(dataset_indices)), np.intp)
    outcome = np.empty(len(dataset_indices))
    chose_first_option = np.empty(len(dataset_indices), bool)
    scored_mask = np.empty(len(dataset_indices), bool)
    forgone_chunks = []
    scored_trial_counts = np.zeros(participant_count, np.intp)
    block_lengths = np.zeros(dataset.block_indices[-1] + 1, np.intp)
    for chunk in _iter_row_chunks(len(dataset_indices)):
        chunk_rows = dataset_indices[chunk]
        label_indices[:, chunk] = dataset.get_learner_stimuli(chunk_rows).T
        outcome[chunk] = dataset.outcome[chunk_rows]
        chose_first_option[chunk] = (
            label_indices[0, chunk] == dataset.stimulus_indices[chunk_rows, 0]
        )
        if (forgone_outcomes := dataset.get_learner_forgone_outcomes(chunk_rows)) is not None:
            forgone_chunks.append(forgone_outcomes.T)
        scored_mask[chunk] = dataset.get_scored_mask(chunk_rows)
        scored_participants = dataset.participant_indices[chunk_rows][scored_mask[chunk]]
        scored_trial_counts += np.bincount(scored_participants, minlength=participant_count)
        block_lengths += np.bincount(
            dataset.block_indices[chunk_rows], minlength=len(block_lengths)
        )
        yield 0.0
    block_starts = np.append(0, block_lengths.cumsum())
    first_trials = find_first_trials(dataset.participant_indices)
    cue_indices, cue_count = yield from _reindex_labels_by_block(
        label_indices, block_starts, len(dataset.stimulus_labels)
    )
    return PackedTrials(
        dataset=dataset,
        dataset_indices=dataset_indices,
        cue_indices=cue_indices,
        label_indices=label_indices,
        outcome=outcome,
        forgone_outcomes=np.hstack(forgone_chunks) if forgone_chunks else None,
        scored_mask=None if scored_mask.all() else scored_mask,
        chose_first_option=chose_first_option,
        cue_count=cue_count,
        compounds=(yield from _find_compounds(cue_indices, cue_count))
        if dataset.has_compounds
        else [],
        scored_trial_counts=scored_trial_counts,
        block_starts=block_starts,
        participant_starts=np.append(dataset.block_indices[first_trials], len(block_lengths)),
    )
