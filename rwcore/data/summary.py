"""A compact description of an imported dataset, with which users check how it was read."""

from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import format_count, join_names
from rwcore.common.job import Job
from rwcore.common.parameter import truncate_text
from rwcore.data.categorical_column import iter_chunk_slices
from rwcore.data.dataset import ChoiceDataset, Dataset, ResponseDataset

MAX_LISTED_VALUES = 6
"""More labels than this are counted, and more distinct numbers are given as a range."""
MAX_LABEL_LENGTH = 24
MAX_STRIP_TRIALS = 300
MAX_STRIP_LANES = 6


class SummaryEntry(NamedTuple):
    """One property of a dataset, such as ("2 options", "A and B")."""

    term: str
    description: str


class TrialStrip(NamedTuple):
    """The first participant's first `MAX_STRIP_TRIALS` trials. Indices count from 0."""

    total_trial_count: int
    """The participant's number of trials, including any beyond the strip."""
    outcomes: list[float]
    """One per trial in the strip. NaN where there was no feedback."""
    lane_type: str
    """What distinguishes the lanes: "context", "option chosen" or "cues"."""
    lanes: list[tuple[str, list[int]]]
    """The label and the trial indices of at most `MAX_STRIP_LANES` lanes."""
    restart_indices: list[int]
    """The trials, after the first, at which learning restarts."""
    no_feedback_indices: list[int]
    unscored_indices: list[int]


class DatasetSummary(NamedTuple):
    """What was read. `str(summary)` gives `sample_size` and `entries` on one line."""

    sample_size: str
    """The numbers of participants, conditions and trials, as a noun phrase."""
    entries: tuple[SummaryEntry, ...]
    trial_strip: TrialStrip

    def __str__(self) -> str:
        sentences = (f"{term}: {description}." for term, description in self.entries)
        return " ".join([f"Read {self.sample_size}.", *sentences])


def _format_count_range(counts: Array, noun: str) -> str:
    """Format the range of `counts`, which has one count per participant: "2 to 3 blocks each"."""
    low, high = int(counts.min()), int(counts.max())
    prefix = f"{low:,} to " if low < high else ""
    return f"{prefix}{format_count(high, noun)}{' each' if len(counts) > 1 else ''}"


def _format_label(label: str) -> str:
    """Return `label` on one line of at most `MAX_LABEL_LENGTH` characters."""
    return truncate_text(" ".join(label.split()), MAX_LABEL_LENGTH) or "(blank)"


def _describe_sample_size(dataset: Dataset, trial_counts: Array) -> str:
    """Return a noun phrase with the numbers of participants, conditions and trials."""
    participant_count = len(set(dataset.participants))
    text = f"{participant_count:,} {'person' if participant_count == 1 else 'people'}"
    if any(dataset.conditions):
        text += f" in {format_count(len(set(dataset.conditions)), 'condition')}"
    suffix = " time" if participant_count < len(trial_counts) else ""
    return f"{text}, with {_format_count_range(trial_counts, 'trial')}{suffix}"


def _summarize_blocks(dataset: Dataset, participant_starts: Array) -> SummaryEntry:
    """Return the number of blocks, and the trials that start them if those are the same for all."""
    block_indices = dataset.block_indices
    all_blocks = np.arange(block_indices[-1] + 1, dtype=block_indices.dtype)
    block_counts = np.diff(block_indices[participant_starts], append=len(all_blocks))
    term = _format_count_range(block_counts, "block")
    if block_counts.max() == 1:
        if len(set(dataset.participants)) < len(dataset.participants):
            return SummaryEntry(term, "learning restarts in each condition")
        return SummaryEntry(term, "learning never restarts")
    if block_counts.min() == block_counts.max():
        block_starts = np.searchsorted(block_indices, all_blocks).reshape(len(block_counts), -1)
        offsets = block_starts[:, 1:] - block_starts[:, :1]
        if (offsets == offsets[0]).all() and offsets.shape[1] <= MAX_LISTED_VALUES:
            numbers = join_names(str(offset + 1) for offset in offsets[0].tolist())
            noun = "trial" if offsets.shape[1] == 1 else "trials"
            return SummaryEntry(term, f"learning restarts at {noun} {numbers}")
    return SummaryEntry(term, "learning restarts in every block")


def _summarize_labels(labels: tuple[str, ...], noun: str) -> SummaryEntry:
    """Return the number of distinct `labels`, and the first `MAX_LISTED_VALUES` of them."""
    distinct_labels = dict.fromkeys(labels)
    return SummaryEntry(
        format_count(len(distinct_labels), noun),
        join_names(map(_format_label, distinct_labels), MAX_LISTED_VALUES) or "none",
    )


def _format_value(value: float) -> str:
    """Format `value` with at most six significant digits."""
    return f"{value + 0.0:g}"


def _describe_values(values: Array) -> Job[str]:
    """List the distinct `values` other than NaN, or give their range if they are many."""
    distinct_values: set[float] = set()
    for chunk_slice in iter_chunk_slices(len(values)):
        chunk = values[chunk_slice]
        remaining = chunk[~np.isnan(chunk)]
        if len(remaining):
            distinct_values |= {float(remaining.min()), float(remaining.max())}
        for _ in range(MAX_LISTED_VALUES + 1):
            if len(remaining) and len(distinct_values) <= MAX_LISTED_VALUES:
                distinct_values.add(float(remaining[0]))
                remaining = remaining[remaining != remaining[0]]
        yield 0
    texts = list(map(_format_value, sorted(distinct_values)))
    return f"{texts[0]} to {texts[-1]}" if len(texts) > MAX_LISTED_VALUES else join_names(texts)


def _compute_no_feedback_mask(dataset: Dataset, rows: slice) -> Array:
    """Return True for each of `rows` that has no outcome, although it was not missed."""
    no_feedback_mask: Array = np.isnan(dataset.outcome[rows]) & ~dataset.get_missed_mask(rows)
    return no_feedback_mask


def _describe_outcomes(dataset: Dataset) -> Job[str]:
    """Describe the outcome values, and say whether any trial had no feedback."""
    texts = [(yield from _describe_values(dataset.outcome))]
    for rows in iter_chunk_slices(len(dataset.outcome)):
        if _compute_no_feedback_mask(dataset, rows).any():
            texts.append("no feedback")
            break
        yield 0
    return ", or ".join(filter(None, texts)) or "none"


def _label_trials(dataset: Dataset, rows: slice) -> tuple[str, list[str | None]]:
    """Return the lane type, and the lane label of each of `rows`, or None if it has no lane."""
    if contexts := dataset.context_labels:
        indices = dataset.get_context_indices(rows).tolist()
        return "context", [contexts[index] if index >= 0 else None for index in indices]
    labels = dataset.stimulus_labels
    if isinstance(dataset, ChoiceDataset):
        choices = dataset.choice[rows].tolist()
        return "option chosen", [labels[index] if index >= 0 else None for index in choices]
    return "cues", [
        " + ".join(labels[index] for index in sorted(row) if index >= 0) or "no cue"
        for row in dataset.stimulus_indices[rows].tolist()
    ]


def _build_trial_strip(dataset: Dataset, trial_count: int) -> TrialStrip:
    """Return the strip of the first participant, who has `trial_count` trials."""
    rows = slice(min(trial_count, MAX_STRIP_TRIALS))
    lane_type, trial_labels = _label_trials(dataset, rows)
    indices_by_label: dict[str, list[int]] = {}
    for trial_index, label in enumerate(trial_labels):
        if label is not None:
            indices_by_label.setdefault(label, []).append(trial_index)
    lanes = [(_format_label(label), indices) for label, indices in indices_by_label.items()]
    if len(lanes) > MAX_STRIP_LANES:
        other_lanes = lanes[MAX_STRIP_LANES - 1 :]
        other_indices = sorted(index for _, indices in other_lanes for index in indices)
        lanes[MAX_STRIP_LANES - 1 :] = [(f"{len(other_lanes)} others", other_indices)]
    return TrialStrip(
        trial_count,
        dataset.outcome[rows].tolist(),
        lane_type,
        lanes,
        (np.flatnonzero(np.diff(dataset.block_indices[rows])) + 1).tolist(),
        np.flatnonzero(_compute_no_feedback_mask(dataset, rows)).tolist(),
        np.flatnonzero(~dataset.get_scored_mask(rows)).tolist(),
    )


def summarize_dataset(dataset: Dataset) -> Job[DatasetSummary]:
    """Describe the participants, blocks, contexts, stimuli and values of `dataset`.

    The work is linear in the number of trials, and yields after each chunk of them.
    """
    participant_indices = dataset.participant_indices
    participant_starts = np.searchsorted(
        participant_indices, np.arange(len(dataset.participants), dtype=participant_indices.dtype)
    )
    trial_counts = np.diff(participant_starts, append=len(participant_indices))
    entries = [_summarize_blocks(dataset, participant_starts)]
    if dataset.context_labels:
        entries.append(_summarize_labels(dataset.context_labels, "context"))
    entries.append(_summarize_labels(dataset.stimulus_names, dataset.stimulus_name))
    entries.append(SummaryEntry("Outcomes", (yield from _describe_outcomes(dataset))))
    if isinstance(dataset, ResponseDataset):
        response_text = yield from _describe_values(dataset.response)
        direction = ", falling with expectancy" if dataset.is_falling else ""
        entries.append(SummaryEntry("Responses", response_text + direction))
    elif isinstance(dataset, ChoiceDataset) and dataset.forgone_outcomes is not None:
        forgone_text = yield from _describe_values(dataset.forgone_outcomes.ravel())
        entries.append(SummaryEntry("Forgone outcomes", forgone_text or "none"))
    return DatasetSummary(
        _describe_sample_size(dataset, trial_counts),
        tuple(entries),
        _build_trial_strip(dataset, int(trial_counts[0])),
    )
