"""Restrict a dataset or an evaluator to a subset of the participants."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np

from rwcore.common.arrays import Array, expand_ranges
from rwcore.common.job import Job
from rwcore.data.dataset import Dataset
from rwcore.likelihood.batching import pack_trials
from rwcore.likelihood.evaluator import LikelihoodEvaluator
from rwcore.likelihood.participant_values import select_values


def select_participants(dataset: Dataset, participant_indices: Array) -> Dataset:
    """Return a dataset of the participants at `participant_indices`, which may have repeats."""
    # With a different dtype, each search would convert the whole column of trials.
    participant_indices = participant_indices.astype(dataset.participant_indices.dtype)
    starts, ends = (
        np.searchsorted(dataset.participant_indices, participant_indices, side)
        for side in ("left", "right")
    )
    rows, subset_indices = expand_ranges(starts, ends)
    is_block_start = (np.diff(dataset.block_indices[rows]) != 0) | (np.diff(subset_indices) != 0)
    columns: dict[str, Any] = {
        field.name: column[rows]
        for field in fields(dataset)
        if isinstance(column := getattr(dataset, field.name), np.ndarray)
    }
    columns |= {
        "participant_indices": subset_indices,
        "block_indices": np.append(0, is_block_start.cumsum()),
    }
    return replace(
        dataset,
        participants=tuple(dataset.participants[index] for index in participant_indices),
        conditions=tuple(dataset.conditions[index] for index in participant_indices),
        **columns,
    )


def restrict_to_participants(
    evaluator: LikelihoodEvaluator, values: Mapping[str, float | Array], participant_indices: Array
) -> Job[tuple[LikelihoodEvaluator, dict[str, float | Array]]]:
    """Return `evaluator` and its parameter `values` for only those participants."""
    packed_trials = yield from pack_trials(
        select_participants(evaluator.dataset, participant_indices)
    )
    behavior_model = evaluator.behavior_model.select_participants(participant_indices)
    return (
        replace(evaluator, behavior_model=behavior_model, packed_trials=packed_trials),
        {key: select_values(value, participant_indices) for key, value in values.items()},
    )
