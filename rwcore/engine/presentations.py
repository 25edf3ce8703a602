"""Presentation curves: align the nth occurrence of a compound or cue across sequences."""

from collections import Counter
from collections.abc import Iterator, Mapping
from enum import IntEnum
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array, broadcast_copy, take_rows
from rwcore.design import DesignPhase, Group
from rwcore.engine.running_statistics import convert_variance_to_sd, scatter_add

_COUNT_OFFSET = 2.0**33
"""Added to each trial number so that a sum also encodes a count. Exceeds any sum of numbers."""


class RecordingLevel(IntEnum):
    """Which presentation curves to record. Each level includes the lower ones, and costs more."""

    NONE = 0
    PROBES = 1
    COMPOUNDS = 2
    CUES = 3


class PresentationCurve(NamedTuple):
    """A value at each presentation of a compound or cue within one phase.

    Arrays have shape (presentations,). `mean` and `spread` (the SD) are over sequences.
    """

    phase_index: int
    trial: Array
    """The mean 1-based trial number of each presentation."""
    mean: Array
    spread: Array


class PresentationBins(NamedTuple):
    """Bin assignments. A phase has one bin per presentation, ordered as `presentation_counts`."""

    presentation_counts: Mapping[str, int]
    bin_indices: Array
    """Shape (trials, sequences) for compounds, and (trials, cues, sequences) for cues."""


class BlockPresentations(NamedTuple):
    """The bins of one schedule block. A field is None if it is not recorded."""

    compound_bins: PresentationBins | None
    """A probe's label starts with "#"."""
    cue_bins: PresentationBins | None


class _BinCursors:
    """The next bin index of each item (a compound or cue) in each sequence."""

    def __init__(self, counts: Mapping[str, int], sequence_count: int) -> None:
        self._counts, self._sequence_count = counts, sequence_count
        starts = np.array([0, *accumulate(counts.values())], np.intp)[:-1, None]
        self._next_bins = broadcast_copy(starts, (len(counts), sequence_count)).reshape(-1)

    def assign_bins(self, item_indices: Array) -> PresentationBins:
        """Return the bins of `item_indices`, of shape (trials, ..., sequences), and advance."""
        cursors, slots = (
            self._next_bins,
            item_indices * self._sequence_count + np.arange(self._sequence_count),
        )
        bins = np.empty(slots.shape, np.intp)
        for slot, current in zip(slots, bins, strict=True):
            cursors[slot] = take_rows(cursors, slot, current) + 1
        return PresentationBins(self._counts, bins)


class PresentationIndexer:
    """Assigns one phase's presentations to bins as its schedule is generated."""

    def __init__(
        self, group: Group, phase: DesignPhase, recording_level: RecordingLevel, sequence_count: int
    ) -> None:
        self._compound_cursors = self._cue_cursors = self._compound_index_by_type = None
        has_probes = any(trial_type.is_probe for trial_type in phase.trial_types)
        if recording_level >= (RecordingLevel.PROBES if has_probes else RecordingLevel.COMPOUNDS):
            counts: Counter[str] = Counter()
            for count, trial_type in phase.counted_trial_types:
                counts[trial_type.presentation_label] += count * phase.repeat
            index_by_label = {label: index for index, label in enumerate(counts)}
            # AB+ and AB- are one compound.
            if len(counts) < len(phase.trial_types):
                self._compound_index_by_type = np.array(
                    [
                        index_by_label[trial_type.presentation_label]
                        for trial_type in phase.trial_types
                    ],
                    np.intp,
                )
            self._compound_cursors = _BinCursors(counts, sequence_count)
        if recording_level >= RecordingLevel.CUES:
            cue_counts = dict.fromkeys(group.cue_names, 0)
            for count, trial_type in phase.counted_trial_types:
                for cue in group.active_cues[trial_type.cues]:
                    cue_counts[cue] += count * phase.repeat
            max_cue_count = max(
                len(group.active_cues[trial_type.cues]) for trial_type in phase.trial_types
            )
            padding = {"": phase.trial_count * max_cue_count - sum(cue_counts.values())}
            self._cue_cursors = _BinCursors(cue_counts | padding, sequence_count)

    def assign_bins(self, trial_type_indices: Array, cue_indices: Array) -> BlockPresentations:
        """Return the bins of the next block. Arguments are shaped as in `ScheduleBlock`."""
        compound_indices = (
            trial_type_indices
            if self._compound_index_by_type is None
            else take_rows(self._compound_index_by_type, trial_type_indices)
        )
        return BlockPresentations(
            self._compound_cursors.assign_bins(compound_indices)
            if self._compound_cursors
            else None,
            self._cue_cursors.assign_bins(cue_indices) if self._cue_cursors else None,
        )


class PresentationAccumulator:
    """Accumulates a group's presentation curves block by block."""

    def __init__(self) -> None:
        self._sums_by_phase: dict[int, tuple[Mapping[str, int], Array, int]] = {}
        """By phase index: presentation counts, sums of shape (3, bins), and sequence count."""

    def add_block(
        self, phase_index: int, start_index: int, bins: PresentationBins, values: Array
    ) -> None:
        """Add `values`, of shape (trials, ..., sequences), from the trial at `start_index` on.

        After divergence, `values` may have fewer rows than `bins`.
        """
        if phase_index not in self._sums_by_phase:
            sums = np.zeros((3, sum(bins.presentation_counts.values())))
            self._sums_by_phase[phase_index] = bins.presentation_counts, sums, values.shape[-1]
        trial_number_sums, value_sums, square_sums = self._sums_by_phase[phase_index][1]
        bin_indices = bins.bin_indices[: len(values)]
        flat_indices = (
            bin_indices
            if bin_indices.shape == values.shape
            else broadcast_copy(bin_indices, values.shape)
        )
        trial_numbers = (
            np.arange(start_index + 1.0, start_index + 1 + len(values))[:, None] + _COUNT_OFFSET
        )
        trial_numbers = broadcast_copy(trial_numbers, (len(values), values[0].size)).reshape(-1)
        flat_indices, values = flat_indices.reshape(-1), values.reshape(-1)
        scatter_add(trial_number_sums, flat_indices, trial_numbers)
        scatter_add(value_sums, flat_indices, values)
        scatter_add(square_sums, flat_indices, values * values)

    def _iter_curves(self) -> Iterator[tuple[str, PresentationCurve]]:
        """Yield the label and curve of each item in each phase."""
        for phase_index, (counts, sums, sequence_count) in self._sums_by_phase.items():
            sample_counts, trial_number_sums = np.divmod(sums[0], _COUNT_OFFSET)
            trial_numbers, (mean, mean_squares) = (
                trial_number_sums / sequence_count,
                sums[1:] / sequence_count,
            )
            variance = mean_squares - mean * mean
            variance[variance < 1e-14 * mean_squares] = 0  # Rounding error of equal values.
            sd, is_complete, start = (
                convert_variance_to_sd(variance),
                (sample_counts == sequence_count).tolist(),
                0,
            )
            for label, count in counts.items():
                # If the run diverged, keep the presentations that every sequence reached.
                reached = slice(start, start + sum(is_complete[start : start + count]))
                if label and reached.stop > start:
                    yield (
                        label,
                        PresentationCurve(
                            phase_index, trial_numbers[reached], mean[reached], sd[reached]
                        ),
                    )
                start += count

    def build_curves(self) -> dict[str, list[PresentationCurve]]:
        """Return each item's curves by label, one for each phase that presents it."""
        curves: dict[str, list[PresentationCurve]] = {}
        for label, curve in self._iter_curves():
            curves.setdefault(label, []).append(curve)
        return curves
