"""Reading the options that columns list for each trial, and the option chosen among them."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import join_quoted
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data import limits
from rwcore.data.categorical_column import CategoricalColumn, iter_chunk_slices
from rwcore.data.cell_parsing import fold_label, get_label_sort_key, parse_boolean
from rwcore.data.errors import DataError
from rwcore.data.inference.offer_flags import MIN_FLAG_COUNT, are_flags, name_flagged_options
from rwcore.data.inference.option_lists import split_option_lists
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.categorical_values import read_label_column
from rwcore.data.steps.choice_column import build_invalid_choice_question, read_choice_column
from rwcore.data.steps.sides import read_choices_by_side


class StimulusMatrix(NamedTuple):
    """The options or cues of each trial."""

    labels: tuple[str, ...]
    label_indices: Array
    """Indices into `labels`, of shape (trials, max stimuli), padded on the right with −1."""


def build_label_index(texts: Iterable[str], unit: str) -> dict[str, int]:
    """Map each distinct non-empty text to its sorted index. `unit` names them in a limit error."""
    labels = sorted({*texts} - {""}, key=get_label_sort_key)
    limits.enforce_data_limit(limits.MAX_LABELS, len(labels), f"different {unit}")
    return {text: label_index for label_index, text in enumerate(labels)}


def validate_stimulus_count(trial_count: int, width: int, unit: str) -> None:
    """Enforce the size limits on a stimulus matrix of shape (trial_count, width)."""
    limits.enforce_data_limit(limits.MAX_STIMULI_PER_TRIAL, width, f"{unit} on one trial")
    limits.enforce_data_limit(limits.MAX_CELLS, trial_count * width, f"{unit} over all trials")


def build_padded_matrix(rows: Sequence[Sequence[int]], width: int) -> Job[Array]:
    """Return `rows` as a matrix of shape (len(rows), width), padded on the right with −1."""
    matrix = np.full((len(rows), width), -1, np.int32)
    for chunk_slice in iter_chunk_slices(len(rows), 2_000):
        matrix[chunk_slice] = [[*row, *[-1] * (width - len(row))] for row in rows[chunk_slice]]
        yield 0
    return matrix


def move_padding_to_end(stimulus_indices: Array) -> Job[None]:
    """Move the −1 entries of each row to its end, in place, keeping the others in order."""
    for chunk_slice in iter_chunk_slices(len(stimulus_indices), 16_000):
        if (is_padding := stimulus_indices[chunk_slice] < 0).any():
            stimulus_indices[chunk_slice] = np.take_along_axis(
                stimulus_indices[chunk_slice], is_padding.argsort(1, kind="stable"), 1
            )
        yield 0


def read_choices_by_label(
    import_state: ImportState, index_by_label: dict[str, int], stimulus_indices: Array
) -> Job[Array]:
    """Return each trial's chosen label index, or −1 if missed. Reject a choice not offered."""
    column = yield from read_choice_column(import_state)
    index_by_folded_label = {
        fold_label(text): label_index for text, label_index in index_by_label.items()
    } | {"": -1}
    # A label that is not an option on any trial gets the index −2.
    choice = yield from column.map_rows(
        lambda text: index_by_label.get(text, index_by_folded_label.get(fold_label(text), -2)),
        np.int32,
    )
    is_valid = choice == -1
    for column_index in range(stimulus_indices.shape[1]):
        is_valid |= stimulus_indices[:, column_index] == choice
        yield 0
    if not is_valid.all():
        row_index, labels = int(is_valid.argmin()), list(index_by_label)
        offered_text = (
            join_quoted(
                labels[label_index]
                for label_index in stimulus_indices[row_index]
                if label_index >= 0
            )
            or "none"
        )
        problem = f"is not among this trial's options ({offered_text})"
        if choice[row_index] == -2:
            raise build_invalid_choice_question(import_state, column, row_index, problem)
        raise DataError(
            f"{quote_text(column.get_text(row_index))} {problem}.",
            import_state.get_location(row_index, column.heading),
        )
    return choice


def _add_other_option(
    texts: Sequence[str], option_lists: list[list[str]], labels: Sequence[str]
) -> list[list[str]]:
    """Return `option_lists`, unless each of `texts` is the first position's option only.

    The second position then has the other of the two `labels`.
    """
    first, second = (option_lists[texts.index(label)] for label in labels)
    # Labels such as red.png and blue.png also split, but have their shared part at one index.
    if first[1:] and second[1:] and not any(map(str.__eq__, first, second)):
        return option_lists
    return [[text, labels[text == labels[0]]] if text else [] for text in texts]


def _split_option_column(
    import_state: ImportState, column: CategoricalColumn
) -> Job[list[CategoricalColumn]]:
    """Split a column whose cells list a trial's options into one column per position."""
    choice_labels = (yield from read_choice_column(import_state)).texts
    option_lists = split_option_lists(
        column.texts, choice_labels if import_state.roles.choice else ()
    )
    if import_state.roles.side and len(labels := list(filter(None, column.texts))) == 2:
        option_lists = _add_other_option(column.texts, option_lists, labels)
    width = max(2, *map(len, option_lists))
    validate_stimulus_count(len(column.codes), width, "options")
    texts = [
        [labels[column_index] if column_index < len(labels) else "" for labels in option_lists]
        for column_index in range(width)
    ]
    return [column._replace(texts=labels) for labels in texts]


def read_options_from_columns(
    import_state: ImportState, option_headings: Sequence[str]
) -> Job[tuple[StimulusMatrix, Array]]:
    """Return the options in the columns `option_headings`, and each trial's choice index.

    The matrix has a column for each position, so −1 can precede an option.
    """
    validate_stimulus_count(len(import_state.row_indices), len(option_headings), "options")
    columns = []
    for heading in option_headings:
        columns.append((yield from read_label_column(import_state, heading)))
    if len(columns) == 1:
        columns = yield from _split_option_column(import_state, columns[0])
    elif len(columns) >= MIN_FLAG_COUNT and all(are_flags(column.texts) for column in columns):
        choice_labels = (yield from read_choice_column(import_state)).texts
        names = name_flagged_options(option_headings, choice_labels)
        columns = [
            column._replace(texts=[name if parse_boolean(text) else "" for text in column.texts])
            for name, column in zip(names, columns, strict=True)
        ]
    index_by_label = build_label_index(
        (text for column in columns for text in column.texts), "options"
    )
    stimulus_indices = np.empty((len(import_state.row_indices), len(columns)), np.int32)
    for column_index, column in enumerate(columns):
        label_indices = yield from column.map_rows(
            lambda text: index_by_label.get(text, -1), np.int32
        )
        for earlier_index in range(column_index):
            if (
                is_duplicate := (stimulus_indices[:, earlier_index] == label_indices)
                & (label_indices >= 0)
            ).any():
                message = (
                    f"{quote_text(column.get_text(int(is_duplicate.argmax())))} is offered twice."
                )
                raise DataError(
                    message, import_state.get_location(is_duplicate.argmax(), column.heading)
                )
            yield 0
        stimulus_indices[:, column_index] = label_indices
    if import_state.roles.side:
        choice = yield from read_choices_by_side(import_state, columns, stimulus_indices)
    else:
        choice = yield from read_choices_by_label(import_state, index_by_label, stimulus_indices)
    if import_state.roles.choice in option_headings:
        # With a chosen and an unchosen column, the column order would reveal the choice.
        stimulus_indices.sort(axis=1)
    import_state.add_note(f"The options on each trial are those in {join_quoted(option_headings)}.")
    return StimulusMatrix(tuple(index_by_label), stimulus_indices), choice
