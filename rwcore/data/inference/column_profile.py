"""Column profiles: what a column's cells look like, whatever its heading."""

import math
import re
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.data.cell_parsing import parse_boolean
from rwcore.data.pipeline_state import ImportState
from rwcore.data.sample_column import MAX_SAMPLE_VALUES, SampleColumn

SAMPLE_ROW_COUNT = 3_000
"""The number of leading rows that a profile describes."""
_MIN_SEQUENCE_LENGTH = 8
_TIMESTAMP_PATTERN = re.compile(r"\d{1,4}[-/._]\w{1,3}[-/._]\d{2,4}\b|\d{1,2}:\d\d")


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    """A description of one column over the sample rows. Missed cells count as blank."""

    heading: str
    texts: tuple[str, ...]
    """The labels of the `SampleColumn`."""
    codes: Array
    """Each sample row's index into `texts`, or −1 if it is blank."""
    values: Array
    """Each sample row's number, or NaN. For a column of words, a boolean or else the code."""
    is_numeric: bool
    """Whether at least 90% of the non-blank cells are numbers."""
    is_boolean: bool
    """Whether at least 90% of them are booleans, such as 0 or yes."""

    @property
    def distinct_count(self) -> int:
        return len(self.texts)

    @property
    def sample_values(self) -> tuple[str, ...]:
        return self.texts[:MAX_SAMPLE_VALUES]

    @cached_property
    def filled_count(self) -> int:
        """The number of non-blank cells."""
        return int(np.count_nonzero(self.codes >= 0))

    @property
    def numbers(self) -> Array:
        """The numeric cells in row order, which is empty unless `is_numeric`."""
        numbers: Array = self.values[~np.isnan(self.values) & self.is_numeric]
        return numbers

    @cached_property
    def ranks(self) -> Array:
        """`values` as mid-ranks, on which a code such as −99 has little influence."""
        sorted_values = np.sort(self.values)
        ranks = sum(sorted_values.searchsorted(self.values, side) for side in ("left", "right"))
        return np.where(np.isnan(self.values), math.nan, ranks / (2 * len(sorted_values)))

    @property
    def typical_minimum(self) -> float:
        """The smallest of `numbers`, ignoring the lowest 7%, which may be codes for a miss."""
        return float(np.sort(self.numbers)[int(0.07 * len(self.numbers))])

    @property
    def has_fractions(self) -> bool:
        return bool((self.numbers % 1).any())

    @cached_property
    def mean_run_length(self) -> float:
        """The mean number of consecutive non-blank cells that have the same text."""
        codes = self.codes[self.codes >= 0]
        return len(codes) / (1 + int(np.count_nonzero(np.diff(codes))))

    @property
    def is_counter(self) -> bool:
        """Whether the numbers mostly rise from row to row, as counters and onsets do."""
        differences = np.diff(self.numbers)
        return len(differences) >= _MIN_SEQUENCE_LENGTH and bool((differences > 0).mean() >= 0.79)

    @property
    def is_running_total(self) -> bool:
        """Whether the numbers take many values, but change little from row to row."""
        numbers = self.numbers
        if self.distinct_count < 10 or len(numbers) < 2:
            return False
        return bool(np.abs(np.diff(numbers)).mean() < 0.25 * numbers.std())

    @property
    def is_balanced(self) -> bool:
        """Whether the texts are more equally frequent than chance allows, as in a schedule."""
        counts = np.bincount(self.codes[self.codes >= 0])
        return len(counts) > 1 and counts.min() >= 8 and bool(counts.var() < 0.02 * counts.mean())

    @property
    def is_timestamp(self) -> bool:
        return all(map(_TIMESTAMP_PATTERN.match, self.sample_values))


def build_column_profile(import_state: ImportState, heading: str) -> Job[ColumnProfile]:
    """Return the profile of the column `heading` over the first remaining rows."""
    column = yield from import_state.get_column(heading)
    rows = np.arange(min(len(column.codes), SAMPLE_ROW_COUNT))
    sample = SampleColumn(*(yield from column.select_rows(rows)))
    texts, codes, values = tuple(sample.labels), sample.codes, sample.numbers
    # The code −1 selects the NaN at the end.
    booleans = np.array([*map(parse_boolean, texts), math.nan], float)[codes]
    is_numeric, is_boolean = (
        bool(np.count_nonzero(~np.isnan(array)) >= max(1, 0.9 * np.count_nonzero(codes >= 0)))
        for array in (values, booleans)
    )
    if len(texts) == 1 and 0.1 < (codes < 0).mean() < 0.9:
        # A single text marks an event, such as a key press, and a blank marks its absence.
        texts, codes, values = (*texts, "(blank)"), -codes, codes + 1.0
        is_numeric = is_boolean = False
    elif not is_numeric:
        values = booleans if is_boolean else np.where(codes < 0, math.nan, codes)
    yield 0
    return ColumnProfile(heading, texts, codes, values, is_numeric, is_boolean)


def compute_participant_codes(import_state: ImportState) -> Job[Array]:
    """Return a code for each remaining row's participant, or its sheet if that role is unset."""
    if import_state.roles.participant:
        return (yield from import_state.get_column(import_state.roles.participant)).codes
    return (yield from import_state.compute_segment_indices(import_state.source_sheets.start_rows))
