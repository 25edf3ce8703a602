"""The table of predictive checks."""

from collections.abc import Iterator

import numpy as np

from rwcore.common.tables import ResultTable
from rwcore.fitting.output.table_cells import to_table_cells
from rwcore.fitting.predictive.check import PredictiveCheck

_COLUMN_NAMES = (
    "model", "group", "measure", "trial_type", "first_presentation", "last_presentation",
    "mean_trial", "people", "trials", "observed", "simulated", "low", "high", "free_running",
)  # fmt: skip


def _iter_rows(check: PredictiveCheck) -> Iterator[tuple[object, ...]]:
    """Yield the values of `_COLUMN_NAMES` for each cell that has an observed trial."""
    for measure, participant_counts, trial_counts, *means in check.measure_checks:
        for index in np.flatnonzero(trial_counts).tolist():
            group_index, *cell_values = measure.cells[index]
            yield (
                check.model_id,
                check.group_labels[group_index],
                measure.name,
                *cell_values,
                int(participant_counts[index]),
                int(trial_counts[index]),
                *to_table_cells(np.array([values[index] for values in means])),
            )


def build_predictive_table(*checks: PredictiveCheck) -> ResultTable:
    """Build a row per model, measure, group, trial type and bin of presentations."""
    return ResultTable(_COLUMN_NAMES, [row for check in checks for row in _iter_rows(check)])
