"""Sorting one participant's trials, and finding the blocks in which learning restarts."""

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import join_quoted
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data.categorical_column import (
    CategoricalColumn,
    compute_change_mask,
    iter_chunk_slices,
)
from rwcore.data.errors import Answer, AnswerOption, DataError
from rwcore.data.pipeline_state import ImportState
from rwcore.data.raw_table import RawSheet
from rwcore.data.steps.file_sequence import has_run_name, list_other_file_orders, sort_files

_NEW_BLOCK_ANSWER = ("new-block", "Learning starts again")
_SAME_BLOCK_ANSWER = ("same-block", "Learning carries on")


def _renumber_by_first_occurrence(label_codes: Array) -> Array:
    """Renumber `label_codes` from 0, in order of first occurrence."""
    distinct_codes = list(dict.fromkeys(label_codes[compute_change_mask(label_codes)].tolist()))
    ranks = np.zeros(max(distinct_codes) + 1, np.int32)
    ranks[distinct_codes] = np.arange(len(distinct_codes))
    return ranks[label_codes]


class TrialSorter:
    """Sorts one participant's rows at a time, and assigns them to blocks.

    `segment_indices` changes at each new sheet and each repeated header row.
    """

    def __init__(
        self,
        import_state: ImportState,
        trial_numbers: Array | None,
        block_column: CategoricalColumn,
        sheet_indices: Array,
        segment_indices: Array,
    ) -> None:
        self.sheet_indices = sheet_indices
        self.import_state = import_state
        self.trial_numbers = trial_numbers
        self.block_column = block_column
        self.segment_indices = segment_indices
        self.is_block_filled = np.array([all(text.split("\0")) for text in block_column.texts])
        self.has_joined_files = False

    def find_presorted_participants(
        self, participants: CategoricalColumn, row_indices: Array
    ) -> Job[Array]:
        """Return a mask of the participants with one block, already sorted: the common case."""
        is_presorted = np.ones(len(participants.texts), bool)
        for chunk_slice in iter_chunk_slices(len(row_indices)):
            chunk_rows = row_indices[chunk_slice.start : chunk_slice.stop + 1]
            is_discontinuity = compute_change_mask(
                self.block_column.codes[chunk_rows]
            ) | compute_change_mask(self.segment_indices[chunk_rows])
            if self.trial_numbers is not None:
                is_discontinuity[1:] |= np.diff(self.trial_numbers[chunk_rows]) <= 0
            participant_codes = participants.codes[chunk_rows]
            is_presorted[
                participant_codes[is_discontinuity & ~compute_change_mask(participant_codes)]
            ] = False
            yield 0
        return is_presorted

    def _list_sheets(self, row_indices: Array) -> list[RawSheet]:
        """Return the sheets of `row_indices`, in order of first occurrence."""
        sheet_indices = self.sheet_indices[row_indices]
        distinct_indices = dict.fromkeys(sheet_indices[compute_change_mask(sheet_indices)].tolist())
        return [self.import_state.source_sheets.sheets[index] for index in distinct_indices]

    def _join_files(self, row_indices: Array) -> Array:
        """Return `row_indices`, which are in source order, with their files in the order run."""
        sheets, roles = self._list_sheets(row_indices), self.import_state.roles
        if len(sheets) < 2:
            return row_indices
        sheet_order = sort_files(sheets, roles.file_order or (), roles.outcome or "")
        if not self.has_joined_files:
            self.has_joined_files = True
            names = join_quoted(sheets[index].name for index in sheet_order)
            self.import_state.add_note(f"A person's files were joined in order, such as {names}.")
        sheet_starts = np.flatnonzero(compute_change_mask(self.sheet_indices[row_indices]))
        rows_by_sheet = np.split(row_indices, sheet_starts[1:])
        return np.concatenate([rows_by_sheet[index] for index in sheet_order])

    def _fill_blank_blocks(self, row_indices: Array) -> None:
        """Give each row with a blank block the block before it, or else the first one."""
        codes = self.block_column.codes
        is_filled = self.is_block_filled[codes[row_indices]]
        positions = np.where(is_filled, np.arange(len(row_indices)), is_filled.argmax())
        codes[row_indices] = codes[row_indices[np.maximum.accumulate(positions)]]

    def sort_trials(self, participant_name: str, row_indices: Array) -> tuple[Array, Array]:
        """Return `row_indices` in presentation order, and each row's block index, from 0."""
        row_indices = self._join_files(row_indices)
        if self.import_state.roles.blank_block == "same-block":
            self._fill_blank_blocks(row_indices)
        label_codes = self.block_column.codes[row_indices]
        if self.trial_numbers is None:
            return row_indices, self._assign_blocks(
                participant_name,
                row_indices,
                compute_change_mask(self.segment_indices[row_indices]),
            )
        trial_numbers = self.trial_numbers[row_indices]
        no_restarts = np.zeros(len(row_indices), bool)
        sort_order = trial_numbers.argsort(kind="stable")
        if compute_change_mask(trial_numbers[sort_order]).all():
            row_indices = self._reorder_rows(row_indices, sort_order)
            return row_indices, self._assign_blocks(participant_name, row_indices, no_restarts)
        sort_order = np.lexsort((trial_numbers, label_codes))
        is_block_start = compute_change_mask(label_codes[sort_order])
        if (is_block_start | compute_change_mask(trial_numbers[sort_order])).all():
            # Trial numbers are unique within each label, so a label that reappears is one block.
            if not (is_block_start[1:] | (np.diff(sort_order) > 0)).all():
                row_indices = self._reorder_rows(row_indices, sort_order)
            return row_indices, _renumber_by_first_occurrence(self.block_column.codes[row_indices])
        return row_indices, self._assign_blocks(
            participant_name, row_indices, self._find_restarts(participant_name, row_indices)
        )

    def _reorder_rows(self, row_indices: Array, sort_order: Array) -> Array:
        """Return `row_indices[sort_order]`, and add a note if that changes the order."""
        if (sort_order[1:] < sort_order[:-1]).any():
            self.import_state.add_note(
                f"Rows were put in the order of {quote_text(self.import_state.roles.trial or '')}."
            )
        sorted_rows: Array = row_indices[sort_order]
        return sorted_rows

    def _find_restarts(self, participant_name: str, row_indices: Array) -> Array:
        """Return a mask of the rows where trial numbers restart. Reject any other duplicate."""
        assert self.trial_numbers is not None
        trial_numbers = self.trial_numbers[row_indices]
        is_same_block = ~compute_change_mask(self.block_column.codes[row_indices])[1:]
        differences = np.diff(trial_numbers)
        is_decrease = is_same_block & (differences < 0)
        if (is_same_block & (differences == 0)).any() or (is_decrease[1:] & is_decrease[:-1]).any():
            sort_order = np.lexsort((trial_numbers, self.block_column.codes[row_indices]))
            is_distinct = compute_change_mask(trial_numbers[sort_order]) | compute_change_mask(
                self.block_column.codes[row_indices][sort_order]
            )
            first_row, second_row = row_indices[sort_order[is_distinct.argmin() - 1 :][:2]]
            raise DataError(
                f"{quote_text(participant_name)} has trial {self.trial_numbers[first_row]:.15g} "
                f"twice: here and in {self.import_state.get_location(first_row)}. Remove the "
                "repeat, or name the columns that tell people and blocks apart, or use no trial "
                "column.",
                self.import_state.get_location(second_row, self.import_state.roles.trial or ""),
            )
        return np.append(False, is_decrease)

    def _assign_blocks(self, participant_name: str, row_indices: Array, is_restart: Array) -> Array:
        """Return each row's block index, asking about reappearing labels and about restarts."""
        label_codes = self.block_column.codes[row_indices]
        is_block_start = compute_change_mask(label_codes)
        block_indices: Array = is_block_start.cumsum() - 1
        if (
            block_indices[-1] > 1
            and (
                is_returning := (merged_indices := _renumber_by_first_occurrence(label_codes))
                != block_indices
            ).any()
        ):
            row_index = row_indices[is_returning.argmax()]
            block_label = quote_text(self.block_column.get_text(row_index).replace("\0", ", "))
            question = (
                f"The block {block_label} comes back after another. What happens to learning?"
            )
            location = self.import_state.get_location(row_index, self.block_column.heading)
            answer = self.import_state.require_answer(
                "returning_block",
                question,
                location,
                *self._list_answers("returning_block", row_indices),
            )
            if answer == _SAME_BLOCK_ANSWER[0]:
                block_indices = merged_indices
        is_restart = is_restart & ~is_block_start
        if is_restart.any() and self._is_new_block(
            participant_name, row_indices, row_indices[is_restart.argmax()]
        ):
            sort_order = block_indices.argsort(kind="stable")
            block_indices[sort_order] = (
                compute_change_mask(block_indices[sort_order]) | is_restart[sort_order]
            ).cumsum() - 1
            block_indices = _renumber_by_first_occurrence(block_indices)
        return block_indices

    def _list_answers(self, role: str, row_indices: Array) -> list[AnswerOption]:
        """Return the answers for `role`, for the participant whose rows are `row_indices`."""
        roles = self.import_state.roles
        if getattr(roles, role) or len(sheets := self._list_sheets(row_indices)) < 2:
            return [_NEW_BLOCK_ANSWER, _SAME_BLOCK_ANSWER]
        keyword, label = _SAME_BLOCK_ANSWER
        answers: list[AnswerOption] = [
            (keyword, f"{label}, through {join_quoted((sheet.name for sheet in sheets), 3)}"),
            _NEW_BLOCK_ANSWER,
        ]
        if roles.file_order is None:
            answers += [
                Answer(
                    {role: keyword, "file_order": words},
                    f"{label}, in the order {join_quoted(words)}",
                )
                for words in list_other_file_orders(sheets)
            ]
        if roles.participant and not roles.file_participants:
            answer = Answer({"file_participants": "separate"}, "Each file has different people")
            answers.insert(len(answers) if any(map(has_run_name, sheets)) else 0, answer)
        return answers

    def _is_new_block(self, participant_name: str, row_indices: Array, row_index: int) -> bool:
        """Return whether the restart at `row_index` begins a new block, per `roles.restarts`."""
        description = (
            f"The trials of {quote_text(participant_name)} go on here, in another file or under "
            "new headings."
        )
        if self.trial_numbers is not None:
            description = (
                f"The trial numbers of {quote_text(participant_name)} go back to "
                f"{self.trial_numbers[row_index]:.15g} here."
            )
        answer = self.import_state.require_answer(
            "restarts",
            f"{description} Is this the same person, and if so, what happens to learning?",
            self.import_state.get_location(row_index, self.import_state.roles.trial or ""),
            *self._list_answers("restarts", row_indices),
        )
        return bool(answer == _NEW_BLOCK_ANSWER[0])
