"""The tables of group statistics, and of differences between conditions."""

from collections.abc import Iterable, Iterator
from itertools import combinations, product

import numpy as np

from rwcore.common.arrays import Array, compute_quantiles
from rwcore.common.job import Job, finish, run_jobs
from rwcore.common.tables import ResultTable
from rwcore.data.cell_parsing import get_label_sort_key
from rwcore.data.steps.participants import LEVEL_SEPARATOR
from rwcore.fitting.estimation import ModelFit, ModelFitSet, fit_group
from rwcore.fitting.group.behavior_fit import BehaviorGroupFit
from rwcore.fitting.group.effects import estimate_difference
from rwcore.fitting.output.effect_tables import get_study_design, has_effects
from rwcore.fitting.output.table_cells import build_table

MAX_COMPARED_CONDITIONS = 4
"""The limit on conditions that are compared pairwise."""
_GROUP_Z_SCORES = {"group_low": -1, "group_centre": 0, "group_high": 1}


def _sort_conditions(conditions: Iterable[str]) -> list[str]:
    """Sort `conditions` by each of their levels, in the order that effects use."""
    return sorted(
        conditions, key=lambda text: list(map(get_label_sort_key, text.split(LEVEL_SEPARATOR)))
    )


def is_within_participants(fit_set: ModelFitSet) -> bool:
    """Return whether any participant is fitted in more than one condition."""
    names = fit_set.dataset.participants
    return len(set(names)) < len(names)


def group_by_condition(model_fit: ModelFit, key: str = "") -> dict[str, Array]:
    """Return the fitted participants' indices by condition, which is "" if there is none.

    Given a parameter's `key`, they are those in `ModelFit.comparable_estimates`.
    """
    values = model_fit.comparable_estimates[key] if key else model_fit.nll
    conditions = model_fit.dataset.conditions
    groups: dict[str, list[int]] = {}
    for participant_index in np.flatnonzero(~np.isnan(values)).tolist():
        groups.setdefault(conditions[participant_index], []).append(participant_index)
    return {name: np.array(groups[name]) for name in _sort_conditions(groups)}


def _build_distribution_cells(
    group_fit: BehaviorGroupFit, key: str, condition: str
) -> dict[str, float]:
    """Return the group model's center and ± 1 SD of parameter `key` in `condition`, if any."""
    design, parameter_model = group_fit.study_design, group_fit.parameter_models.get(key)
    if parameter_model is None or condition not in design.condition_units:
        return {}
    mean = parameter_model.compute_mean(design.get_condition_predictors(condition))
    sd = parameter_model.get_sd(
        group_fit.design.visit_indices[design.condition_units[condition][0]]
    )
    return {
        name: parameter_model.to_parameter_value(mean + z_score * sd)
        for name, z_score in _GROUP_Z_SCORES.items()
    }


def _iter_group_rows(model_fit: ModelFit) -> Iterator[dict[str, object]]:
    """Yield a row of descriptive statistics for each parameter and condition."""
    has_group_model = model_fit.individual_fit or has_effects(model_fit)
    group_fit = finish(fit_group(model_fit)) if has_group_model else None
    for key, all_values in model_fit.comparable_estimates.items():
        for condition, participant_indices in group_by_condition(model_fit, key).items():
            values = all_values[participant_indices]
            row: dict[str, object] = {"model": model_fit.behavior_model.id, "parameter": key}
            row |= {"condition": condition} if condition else {}
            row |= {"people": len(participant_indices), "mean": float(values.mean())}
            row["sd"] = float(values.std(ddof=1)) if len(values) > 1 else None
            quartiles = compute_quantiles(values, 0.25, 0.5, 0.75)
            row |= dict(zip(("lower_quartile", "median", "upper_quartile"), quartiles, strict=True))
            yield row | (_build_distribution_cells(group_fit, key, condition) if group_fit else {})


def build_group_table(*model_fits: ModelFit) -> ResultTable:
    """Build the descriptive statistics of the estimates, by model, parameter and condition.

    A fit that is hierarchical or has effects adds the group model's distribution. A caller that
    must not block first runs `fit_group`, or a job that calls it.
    """
    return build_table([row for model_fit in model_fits for row in _iter_group_rows(model_fit)])


def find_condition_pairs(model_fit: ModelFit) -> list[tuple[str, str]]:
    """Return the pairs of conditions in the group model, or none if there are too many."""
    design = get_study_design(model_fit)
    conditions = _sort_conditions(design.condition_units)
    if len(conditions) > MAX_COMPARED_CONDITIONS:
        return []
    return [
        pair
        for pair in combinations(conditions, 2)
        if np.ptp([design.get_condition_predictors(condition) for condition in pair], axis=0).any()
    ]


def _build_difference_rows(model_fit: ModelFit) -> Job[list[dict[str, object]]]:
    """Return a row for each pair of conditions and each parameter."""
    if not (model_fit.estimates and (pairs := find_condition_pairs(model_fit))):
        return []
    group_fit = yield from fit_group(model_fit)
    design, rows = group_fit.study_design, list[dict[str, object]]()
    for pair, (key, parameter_model) in product(pairs, group_fit.parameter_models.items()):
        first, second = (
            set(group_fit.design.participant_indices[design.condition_units[condition]].tolist())
            for condition in pair
        )
        difference, low, high, _ = estimate_difference(parameter_model, design, pair)
        rows.append(
            {"model": model_fit.behavior_model.id, "parameter": key}
            | {"condition": pair[1], "against": pair[0], "people": len(first | second)}
            | {"paired": bool(first & second), "difference": difference, "low": low, "high": high}
        )
    return rows


def build_differences_table(*model_fits: ModelFit) -> Job[ResultTable]:
    """Build the differences between the group model's centers, with 95% intervals."""
    rows_by_model = yield from run_jobs(map(_build_difference_rows, model_fits))
    return build_table([row for rows in rows_by_model for row in rows])
