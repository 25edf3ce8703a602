"""Candidate changes to a reading, and the view of the sample from which they are proposed."""

from collections.abc import Iterable, Iterator, Mapping
from enum import Enum, auto
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.data import ChoiceDataset, Roles
from rwcore.data.categorical_column import compute_change_mask
from rwcore.data.inference.column_aliases import is_alias
from rwcore.data.options.declaration import OptionValue
from rwcore.data.sample_column import SampleColumn
from rwcore.data.sample_statistics import (
    combine_codes,
    compute_z_score,
    count_combinations,
    find_next_presentations,
    is_determined_by,
)
from rwcore.fitting.reading_checks.sample import Reading, TrialSample

MAX_CANDIDATES_PER_OPTION = 3
_MIN_ROWS_PER_LABEL = 4
_MAX_BLANK_FRACTION = 0.1
_MIN_RUN_LENGTH = 5
_MAX_SHORT_RUN_FRACTION = 0.15
_MAX_STATE_COLUMNS = 3


class ChangeKind(Enum):
    """What a change affects, which determines the evidence that it needs."""

    SCHEDULE = auto()
    """Where learning restarts, or who did a trial."""
    OFFER = auto()
    """The columns of options, among which the present choices always are."""
    CODING = auto()
    """The meaning of the present outcome or response."""
    STIMULUS = auto()
    """The context or the cues, from a column that could leak the behavior."""
    INTERLEAVED_CONTEXT = auto()
    """The context, from a column that looks like a random schedule."""
    TRIAL_TYPE = auto()
    """A column whose labels determine the options offered."""
    BEHAVIOR = auto()
    """The column or the options that the likelihood predicts."""
    OUTCOME = auto()
    """The columns of the outcome."""


class Prior(Enum):
    """Why a change is plausible before any fit, so that it needs no decisive evidence."""

    LOGGED_OUTCOMES = auto()
    """The file has an outcome for each option."""
    CONTEXT_HEADING = auto()
    """An interleaved column is named as a context."""
    UNKNOWN_HEADINGS = auto()
    """A column is interleaved, in a file whose headings would not reveal a context."""
    INTERLEAVED_LABELS = auto()
    BLOCK_LAYOUT = auto()
    """A column divides each participant's trials into consecutive parts."""
    CONTINUED_BLOCKS = auto()
    """Only a heading suggested that learning restarts."""
    REVERSED_SCALE = auto()
    """Nothing in a file gives the direction of a scale."""


class Change(NamedTuple):
    """A candidate change to a reading."""

    kind: ChangeKind
    options: Mapping[str, OptionValue]
    description: str
    """A lowercase clause that states the changed reading."""
    column: SampleColumn | None = None
    """The column whose sample values an answer shows."""
    is_reversed: bool = False
    """Whether, with this change, high outcomes seem to lower the behavior that follows them."""
    prior: Prior | None = None


def select_strongest(z_scored_changes: Iterable[tuple[float, Change]]) -> list[Change]:
    """Return the few changes whose z score has the largest magnitude, and record its sign."""
    return select_best(
        (abs(z_score), change._replace(is_reversed=z_score < 0))
        for z_score, change in z_scored_changes
    )


def select_best(ranked_changes: Iterable[tuple[float, Change]]) -> list[Change]:
    """Return the few changes of the highest rank, named contexts first, in a stable order."""
    ordered = sorted(
        ranked_changes, key=lambda pair: (pair[1].prior is not Prior.CONTEXT_HEADING, -pair[0])
    )
    return [change for _, change in ordered[:MAX_CANDIDATES_PER_OPTION]]


class ReadingView:
    """A reading, with the unused columns of the sample in the order of its trials."""

    def __init__(self, sample: TrialSample, reading: Reading, explicit_roles: Roles) -> None:
        self.sample, self.reading, self.explicit_roles = sample, reading, explicit_roles
        self.roles, self.dataset = reading.roles, reading.dataset
        self.is_choice_task = isinstance(self.dataset, ChoiceDataset)
        used_columns = sample.find_used_columns(self.roles)
        self.unused_columns = [
            column
            for heading, column in sample.columns.items()
            if heading not in used_columns and len(column.texts) > 1
        ]

    def can_change(self, *names: str) -> bool:
        """Return whether none of the options `names` is explicit or has already been changed."""
        return all(
            getattr(self.explicit_roles, name) is None and name not in self.reading.changes
            for name in names
        )

    def get_codes(self, column: SampleColumn) -> Array:
        """Return the `codes` of `column` for each trial."""
        return column.codes.take(self.reading.row_indices)

    def is_label_column(self, column: SampleColumn) -> bool:
        """Return whether `column` has recurring labels, and few blanks on scored trials."""
        if not column.is_categorical or len(column.labels) < 2:
            return False
        codes = self.get_codes(column)
        return bool(
            (codes[self.dataset.get_scored_mask()] < 0).mean() <= _MAX_BLANK_FRACTION
            and count_combinations(self.dataset.participant_indices, codes) * _MIN_ROWS_PER_LABEL
            <= len(codes)
        )

    def find_varying_columns(self, group_codes: Array) -> Job[list[SampleColumn]]:
        """Return the unused label columns that vary within some group of trials, but accuracy."""
        group_count, columns = count_combinations(group_codes), []
        for column in self.unused_columns:
            if (
                self.is_label_column(column)
                and not is_alias(column.heading, "accuracy")
                and count_combinations(group_codes, self.get_codes(column)) > group_count
            ):
                columns.append(column)
            yield 0
        return columns

    def find_long_runs(self, column: SampleColumn) -> Array | None:
        """Return the run index of each sample row, or None unless `column` changes only rarely."""
        if not column.is_categorical:
            return None
        is_participant_start = compute_change_mask(self.sample.participants.codes)
        is_start = compute_change_mask(column.codes) | is_participant_start
        run_indices: Array = is_start.cumsum() - 1
        # A participant's last run may have been truncated.
        lengths = np.bincount(run_indices)[:-1][~is_participant_start[is_start][1:]]
        if not len(lengths) or (lengths < _MIN_RUN_LENGTH).mean() > _MAX_SHORT_RUN_FRACTION:
            return None
        return run_indices

    @cached_property
    def outcome_codes(self) -> Array:
        """1 for each outcome that is above the mean, and otherwise 0."""
        outcome = np.nan_to_num(self.dataset.outcome)
        return np.where(outcome > outcome.mean(), 1, 0)

    @cached_property
    def _leak_groups(self) -> list[Array]:
        """The groupings of trials by the behavior around them, for `is_leak`."""
        dataset = self.dataset
        if not self.is_choice_task:
            return []
        choice, outcome = dataset.behavior, self.outcome_codes
        previous_choice = np.roll(choice, 1)
        is_start = np.diff(dataset.participant_indices, prepend=-1) != 0
        is_end = np.roll(is_start, -1)
        previous_choice[is_start] = -1
        # A flag for a repeated choice may skip missed trials, and may restart with a block.
        answered_rows = np.maximum.accumulate(np.where(choice < 0, 0, np.arange(len(choice))))
        last_choice = np.roll(choice[answered_rows], 1)
        is_block_start = compute_change_mask(dataset.block_indices)
        return [
            combine_codes(choice, previous_choice, last_choice, is_block_start),
            combine_codes(choice, previous_choice),
            combine_codes(previous_choice, np.where(is_start, -1, np.roll(outcome, 1))),
            combine_codes(choice, np.where(is_end, -1, np.roll(choice, -1))),
            combine_codes(dataset.participant_indices, choice),
            # Accuracy depends on the choice, and on a state that changes rarely.
            *(
                combine_codes(runs[self.reading.row_indices], choice)
                for runs in (
                    self.sample.blocks.codes,
                    *islice(self._iter_runs(), _MAX_STATE_COLUMNS),
                )
            ),
        ]

    def _iter_runs(self) -> Iterator[Array]:
        """Yield `find_long_runs` for each unused column that has them."""
        return (runs for runs in map(self.find_long_runs, self.unused_columns) if runs is not None)

    def is_leak(self, codes: Array) -> bool:
        """Return whether `codes` restate the choices of this trial and its neighbors.

        Codes that are constant within long runs do so trivially, and give False.
        """
        if _MIN_RUN_LENGTH * 2 * np.count_nonzero(np.diff(codes)) < len(codes):
            groupings = self._leak_groups[:5]
        else:
            groupings = self._leak_groups
        return any(is_determined_by(codes, groups) for groups in groupings)

    def compute_next_behavior(
        self,
        sequence_codes: Array | None = None,
        stimuli: Array | None = None,
        choice: Array | None = None,
    ) -> Array:
        """Return the behavior that each trial's outcome should raise, or NaN if there is none.

        That is 1 if the option is chosen again when it is next offered, or the next response to
        the first cue. The arguments replace the blocks, stimuli and choices of the dataset.
        """
        dataset = self.dataset
        sequence_codes = dataset.block_indices if sequence_codes is None else sequence_codes
        stimuli = dataset.stimulus_indices if stimuli is None else stimuli
        behavior = dataset.behavior if choice is None else choice
        targets = behavior if self.is_choice_task else stimuli[:, 0]
        next_rows = find_next_presentations(sequence_codes, stimuli, targets)
        next_behavior = behavior[next_rows]
        if self.is_choice_task:
            next_behavior = next_behavior == behavior
        return np.where(next_rows < 0, np.nan, next_behavior)

    @cached_property
    def next_behavior(self) -> Array:
        return self.compute_next_behavior()

    def compute_reinforcement(self, next_behavior: Array) -> float:
        """Return the z score of the correlation between the outcome and `next_behavior`."""
        dataset = self.dataset
        return compute_z_score(dataset.outcome, next_behavior, dataset.participant_indices)

    @cached_property
    def reinforcement(self) -> float:
        """`compute_reinforcement` for the reading itself."""
        return self.compute_reinforcement(self.next_behavior)
