"""The model comparison table."""

import numpy as np

from rwcore.common.tables import ResultTable
from rwcore.fitting.comparison.ranking import ModelComparison
from rwcore.fitting.output.table_cells import build_table


def build_ranking_table(comparison: ModelComparison) -> ResultTable:
    """Return a row for each model, the baseline and any control, best first.

    `integrated_bic` is present if it is the criterion, and `control` if any row is a control.
    """
    has_controls = any(entry.is_control for entry in comparison.ranking)
    return build_table(
        [
            {
                "model": entry.behavior_model.id,
                "parameters": len(entry.model_fit.estimates),
                **{
                    key: float(np.nansum(getattr(entry.model_fit, key)))
                    for key in ("nll", "aic", "bic")
                },
                **({"integrated_bic": entry.score} if comparison.is_integrated else {}),
                "above_best": entry.above_best,
                "wins": entry.wins,
                "frequency": entry.frequency,
                "protected_exceedance": entry.protected_exceedance,
                **({"control": int(entry.is_control)} if has_controls else {}),
            }
            for entry in comparison.ranking
        ]
    )
