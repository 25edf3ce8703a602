"""The table of each participant's estimates."""

from collections.abc import Mapping, Sequence
from typing import TypeAlias

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.common.tables import ResultTable
from rwcore.fitting.diagnostics import compute_fit_flags
from rwcore.fitting.estimation import ModelFit, ModelFitSet
from rwcore.fitting.output.table_cells import to_table_cells

ParameterIntervals: TypeAlias = Mapping[str, Array]


def _build_estimate_columns(
    fit_set: ModelFitSet, model_fit: ModelFit, intervals: ParameterIntervals
) -> dict[str, Sequence[object]]:
    """Return the columns of the estimates table for one model, by name."""
    dataset, participant_count = fit_set.dataset, fit_set.packed_trials.participant_count
    columns: dict[str, Sequence[object]] = {"participant": dataset.participants}
    if any(dataset.conditions):
        columns["condition"] = dataset.conditions
    columns |= {
        "model": [model_fit.behavior_model.id] * participant_count,
        "trials": model_fit.trial_counts.tolist(),
    }
    columns |= {key: to_table_cells(getattr(model_fit, key)) for key in ("nll", "aic", "bic")}
    columns["flags"] = [
        "; ".join(flags) for flags in compute_fit_flags(model_fit, fit_set.baseline_fit)
    ]
    columns |= {
        "chance_nll": to_table_cells(fit_set.baseline_fit.nll),
        "chance_bic": to_table_cells(fit_set.baseline_fit.bic),
    }
    for key, values in model_fit.estimates.items():
        columns[key] = to_table_cells(values)
        if key in intervals:
            columns[f"{key}_low"], columns[f"{key}_high"] = map(to_table_cells, intervals[key].T)
    columns |= {
        key: np.broadcast_to(value, participant_count).tolist()
        for key, value in model_fit.objective.constraints.fixed_values.items()
    }
    if model_fit.merged_fits:
        is_logistic = ~np.isnan(model_fit.merged_fits[-1].nll)
        columns["response_model"] = np.where(is_logistic, "logistic", "gaussian").tolist()
    return columns


def build_estimates_table(
    fit_set: ModelFitSet, intervals: Sequence[ParameterIntervals]
) -> Job[ResultTable]:
    """Build one row per model and participant. `intervals` is parallel to the model fits."""
    columns_by_model, empty_column = [], [None] * fit_set.packed_trials.participant_count
    for model_fit, model_intervals in zip(fit_set.model_fits, intervals, strict=True):
        columns_by_model.append(_build_estimate_columns(fit_set, model_fit, model_intervals))
        yield len(columns_by_model) / len(intervals)
    header = list(dict.fromkeys(key for columns in columns_by_model for key in columns))
    ordered_columns = (
        [columns.get(key, empty_column) for key in header] for columns in columns_by_model
    )
    return ResultTable(
        header, [row for columns in ordered_columns for row in zip(*columns, strict=True)]
    )
