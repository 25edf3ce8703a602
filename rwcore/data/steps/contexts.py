"""Contexts: a stimulus has a separate label, and so a separate value, in each."""

from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.data import limits
from rwcore.data.categorical_column import CategoricalColumn, take_rows_in_chunks
from rwcore.data.errors import DataError
from rwcore.data.grouping import find_code_pairs
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.categorical_values import read_label_column
from rwcore.data.steps.choices import StimulusMatrix, build_label_index
from rwcore.data.steps.row_masks import compute_answered_mask


class StimulusFields(NamedTuple):
    """The fields of `Dataset` that describe the stimuli."""

    stimulus_labels: tuple[str, ...]
    stimulus_indices: Array
    stimulus_contexts: tuple[tuple[str, str], ...] = ()


def read_trial_levels(import_state: ImportState, heading: str, noun: str) -> Job[CategoricalColumn]:
    """Return the label column `heading` with sorted texts. `noun` names a level in errors.

    Only a trial that is not learned from may be blank. It gets the previous trial's level.
    """
    column = yield from read_label_column(import_state, heading)
    index_by_label = build_label_index(column.texts, f"{noun}s")
    codes = yield from column.map_rows(lambda text: index_by_label.get(text, -1), np.int32)
    if "" in column.texts:
        is_invalid = codes < 0
        if not import_state.roles.dataset_type.learns_from_missed_trials:
            is_invalid &= yield from compute_answered_mask(import_state)
        if is_invalid.any():
            location = import_state.get_location(is_invalid.argmax(), heading)
            raise DataError(f"This trial has no {noun}.", location)
        source_rows = np.where(codes < 0, (codes >= 0).argmax(), np.arange(len(codes)))
        codes = codes[np.maximum.accumulate(source_rows)]
    return CategoricalColumn(heading, list(index_by_label), codes)


def read_contexts(import_state: ImportState) -> Job[CategoricalColumn | None]:
    """Return the `context` columns combined into one, or None if there are none."""
    contexts = None
    for heading in import_state.roles.context or ():
        column = yield from read_trial_levels(import_state, heading, "context")
        if contexts is not None:
            pairs = yield from find_code_pairs(contexts.codes, column.codes)
            limits.enforce_data_limit(limits.MAX_LABELS, len(pairs.first), "different contexts")
            texts = [
                f"{contexts.texts[first]}, {column.texts[second]}"
                for first, second in zip(pairs.first, pairs.second, strict=True)
            ]
            column = CategoricalColumn(heading, texts, pairs.pair_indices)
        contexts = column
    return contexts


def apply_contexts(
    stimuli: StimulusMatrix, contexts: CategoricalColumn | None
) -> Job[StimulusFields]:
    """Give each stimulus a separate label in each of the `contexts` in which it occurs."""
    if contexts is None:
        return StimulusFields(stimuli.labels, stimuli.label_indices)
    shape = stimuli.label_indices.shape
    pairs = yield from find_code_pairs(
        contexts.codes.repeat(shape[1]), stimuli.label_indices.ravel() + 1
    )
    is_stimulus = pairs.second > 0
    limits.enforce_data_limit(
        limits.MAX_LABELS, int(is_stimulus.sum()), "combinations of a stimulus and a context"
    )
    stimulus_contexts = tuple(
        (stimuli.labels[label_code - 1], contexts.texts[context_code])
        for context_code, label_code in zip(pairs.first, pairs.second, strict=True)
        if label_code
    )
    label_index_by_pair = np.where(is_stimulus, is_stimulus.cumsum() - 1, -1).astype(np.int32)
    label_indices = yield from take_rows_in_chunks(label_index_by_pair, pairs.pair_indices)
    return StimulusFields(
        tuple(f"{stimulus} ({context})" for stimulus, context in stimulus_contexts),
        label_indices.reshape(shape),
        stimulus_contexts,
    )
