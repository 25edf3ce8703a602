"""The result of an import: the dataset, and a report of how it was read."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from rwcore.common.arrays import Array
from rwcore.common.parameter import truncate_text
from rwcore.data.dataset import Dataset
from rwcore.data.options.roles import Roles
from rwcore.data.pipeline_state import ConcatenatedSheets
from rwcore.data.source_cells import SourceCellReader


@dataclass(frozen=True, eq=False)
class ImportResult:
    """A dataset, with the roles, notes and row counts of the import that produced it."""

    dataset: Dataset
    roles: Roles
    """All column roles and required answers. An import with these infers nothing."""
    inferred_roles: tuple[str, ...]
    """The names of the fields of `roles` that were inferred rather than explicit."""
    notes: tuple[str, ...]
    """Sentences for the user about how the data was interpreted."""
    unscored: Mapping[str, int]
    """The number of unscored rows by reason. All other rows are scored."""
    _source_sheets: ConcatenatedSheets = field(repr=False)
    _source_row_indices: Array = field(repr=False)
    excluded_counts: Mapping[str, int]
    """The number of participants left out, by a phrase that completes "Excluded …"."""

    @property
    def row_count(self) -> int:
        """The number of data rows in all files, scored or not."""
        return self._source_sheets.row_count

    @property
    def source_headings(self) -> tuple[str, ...]:
        """The headings of all files."""
        return self._source_sheets.headings

    def create_source_reader(self, headings: Sequence[str]) -> Callable[[slice], list[list[str]]]:
        """Return a function from a slice of the dataset's trials to their cells in `headings`."""
        reader = SourceCellReader(self._source_sheets.sheets, headings)
        return lambda trials: reader.read_columns(self._source_row_indices[trials])

    def get_source_location(self, trial_index: int) -> tuple[str, int]:
        """Return the file name and spreadsheet row number of the trial at `trial_index`."""
        location = self._source_sheets.get_location(int(self._source_row_indices[trial_index]))
        return location.file, location.row

    def first_trials(self, count: int) -> list[str]:
        """Return a sentence that describes each of the dataset's first `count` trials."""
        return [
            self._describe_trial(index)
            for index in range(min(count, len(self._source_row_indices)))
        ]

    def _describe_trial(self, index: int) -> str:
        """Return a sentence with the participant, number and events of the trial at `index`."""
        dataset = self.dataset
        participant_index = int(dataset.participant_indices[index])
        label = truncate_text(dataset.participants[participant_index])
        if dataset.conditions[participant_index]:
            label += f" ({truncate_text(dataset.conditions[participant_index])})"
        return f"{label}, trial {dataset.trial_numbers[index]}: {dataset.describe_trial(index)}."
