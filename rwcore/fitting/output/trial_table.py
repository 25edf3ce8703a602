"""Trial-by-trial values and prediction errors at the estimates, such as for fMRI regressors."""

import re
from collections import UserString
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import TypeAlias

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job, run_jobs, scale_progress
from rwcore.common.spreadsheet import format_csv
from rwcore.data import ImportResult
from rwcore.data.dataset import Dataset
from rwcore.fitting.estimation import ModelFit, ModelFitSet
from rwcore.fitting.output.table_cells import to_table_cells
from rwcore.likelihood.trial_predictions import TrialPredictions, compute_trial_predictions

TableColumns: TypeAlias = dict[str, Sequence[object]]
MAX_VALUE_COLUMNS = 40
"""With more options or cues than this, values have a column per position, not per stimulus."""
_CELL_CHUNK_SIZE = 12_000
_SOURCE_COUNT_HEADING = "source_column_count"
"""Ends a table that has source columns, so that one with added columns can be told from it."""
_RESERVED_HEADINGS = ("condition", "context", _SOURCE_COUNT_HEADING)
_NUMBER_PATTERN = re.compile(r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+][0-9]{1,2})?")
"""Excludes identifiers that a number would alter, such as 007, 12e3 and those of 16 digits."""


def _parse_number(text: str) -> float:
    """Return the number in `text`, as an int if it has only digits."""
    return int(text) if text.lstrip("-").isdigit() else float(text)


def _find_source_headings(import_result: ImportResult) -> list[str]:
    """Return the headings of the source columns whose cells no other table column repeats."""
    roles = import_result.roles
    repeated_headings = [roles.participant, roles.condition, roles.choice, roles.response]
    repeated_headings += [*(roles.cues or ()), *(roles.context or ())]
    is_outcome_derived = roles.outcome_plus or roles.outcome_minus or roles.no_outcome
    if not is_outcome_derived and roles.outcome_type in (None, "", "reward"):
        repeated_headings.append(roles.outcome)
    folded_headings = {heading.casefold() for heading in repeated_headings if heading}
    return [
        heading
        for heading in import_result.source_headings
        if heading.casefold() not in folded_headings
    ]


def _rename_source_headings(headings: Sequence[str], table_headings: Collection[str]) -> list[str]:
    """Return `headings`, with "source_" before each that could be taken for a computed column."""
    computed_names = {heading.casefold() for heading in (*table_headings, *_RESERVED_HEADINGS)}
    used_names, names = computed_names | {heading.casefold() for heading in headings}, []
    for name in headings:
        if name.casefold() in computed_names or name.startswith("value_"):
            while name.casefold() in used_names:
                name = f"source_{name}"
            used_names.add(name.casefold())
        names.append(name)
    return names


def _build_value_columns(dataset: Dataset, rows: slice, values: Array) -> TableColumns:
    """Return the columns of `values`, which has the shape of `dataset.stimulus_indices[rows]`.

    There is one per stimulus, with None where it is absent. With over `MAX_VALUE_COLUMNS` stimuli,
    each position in a trial has one for the stimulus's label and one for its value instead.
    """
    labels, stimulus_indices = dataset.stimulus_labels, dataset.stimulus_indices[rows]
    if len(labels) > MAX_VALUE_COLUMNS:
        columns: TableColumns = {}
        for position, indices in enumerate(stimulus_indices.T.tolist()):
            columns[f"stimulus_{position + 1}"] = [
                labels[index] if index >= 0 else None for index in indices
            ]
            columns[f"value_{position + 1}"] = to_table_cells(values[:, position])
        return columns
    table = np.full((len(labels) + 1, len(stimulus_indices)), np.nan)
    table[stimulus_indices.T, np.arange(len(stimulus_indices))] = values.T
    return {
        f"value_{label}": to_table_cells(row) for label, row in zip(labels, table, strict=False)
    }


def _build_trial_columns(
    import_result: ImportResult, model_fit: ModelFit, predictions: TrialPredictions, rows: slice
) -> TableColumns:
    """Return the computed columns for the trials at `rows`, by name."""
    dataset = import_result.dataset
    predictions = TrialPredictions(*(array[rows] for array in predictions))
    participant_indices = dataset.participant_indices[rows]
    columns: TableColumns = {
        "participant": [dataset.participants[index] for index in participant_indices.tolist()]
    }
    if any(dataset.conditions):
        columns["condition"] = [dataset.conditions[index] for index in participant_indices.tolist()]
    columns["model"] = [model_fit.behavior_model.id] * len(participant_indices)
    columns["file"], columns["row"] = zip(
        *map(import_result.get_source_location, range(len(dataset.participant_indices))[rows]),
        strict=True,
    )
    first_block = dataset.block_indices[
        np.searchsorted(dataset.participant_indices, participant_indices)
    ]
    columns |= {
        "block": (dataset.block_indices[rows] - first_block + 1).tolist(),
        "trial": dataset.trial_numbers[rows].tolist(),
    }
    if dataset.stimulus_contexts:
        contexts = [*dataset.context_labels, ""]  # A trial without a cue has the index −1.
        columns["context"] = [contexts[index] for index in dataset.get_context_indices(rows)]
    columns |= dataset.build_behavior_columns(rows)
    columns |= {
        "outcome": to_table_cells(dataset.outcome[rows]),
        "scored": dataset.get_scored_mask(rows).astype(int).tolist(),
        "prediction": to_table_cells(predictions.prediction),
        "prediction_error": to_table_cells(dataset.outcome[rows] - predictions.prediction),
        dataset.expected_behavior_column: to_table_cells(predictions.expected_behavior),
        "attention": to_table_cells(predictions.attention),
    }
    return columns | _build_value_columns(dataset, rows, predictions.stimulus_values)


def _compute_fit_predictions(model_fit: ModelFit) -> Job[TrialPredictions]:
    """Return the predictions for every trial, under its participant's observation model."""
    predictions, *other_predictions = yield from run_jobs(
        compute_trial_predictions(subgroup_fit.evaluator, subgroup_fit.parameter_values)
        for subgroup_fit in model_fit.subgroup_fits
    )
    for subgroup_fit, other in zip(model_fit.subgroup_fits[1:], other_predictions, strict=True):
        trial_mask = ~np.isnan(subgroup_fit.nll)[model_fit.dataset.participant_indices]
        for target, source in zip(predictions, other, strict=True):
            target[trial_mask] = source[trial_mask]
    return predictions


def iter_trial_table_chunks(
    import_result: ImportResult,
    fit_set: ModelFitSet,
    convert_number: Callable[[str], object] = _parse_number,
) -> Iterator[TableColumns | float]:
    """Yield the table in chunks of rows, interleaved with progress values.

    The source columns come last. `convert_number` is applied to each of their numeric cells.
    """
    dataset, source_headings = import_result.dataset, _find_source_headings(import_result)
    read_source_columns = import_result.create_source_reader(source_headings)
    trial_count, model_count = len(dataset.participant_indices), len(fit_set.model_fits)
    value_column_count = min(len(dataset.stimulus_labels), MAX_VALUE_COLUMNS)
    chunk_size = _CELL_CHUNK_SIZE // (12 + value_column_count + len(source_headings))
    for index, model_fit in enumerate(fit_set.model_fits):
        predictions = yield from scale_progress(
            _compute_fit_predictions(model_fit), index / model_count, 0
        )
        for start in range(0, trial_count, chunk_size):
            rows = slice(start, start + chunk_size)
            columns = _build_trial_columns(import_result, model_fit, predictions, rows)
            source_names = _rename_source_headings(source_headings, columns)
            for name, cells in zip(source_names, read_source_columns(rows), strict=True):
                columns[name] = [
                    convert_number(cell) if _NUMBER_PATTERN.fullmatch(cell) else cell or None
                    for cell in cells
                ]
            if source_names:
                columns[_SOURCE_COUNT_HEADING] = [len(source_names)] * len(columns["model"])
            yield columns
            yield (index + start / trial_count) / model_count


def iter_trial_csv_chunks(
    import_result: ImportResult, fit_set: ModelFitSet
) -> Iterator[str | float]:
    """Yield the table as chunks of CSV text, interleaved with progress values."""
    has_header = False
    # A UserString is not escaped, so a number keeps its sign and all its digits.
    for chunk in iter_trial_table_chunks(import_result, fit_set, UserString):
        if isinstance(chunk, dict):
            yield format_csv([*([] if has_header else [chunk]), *zip(*chunk.values(), strict=True)])
            has_header = True
        else:
            yield chunk
