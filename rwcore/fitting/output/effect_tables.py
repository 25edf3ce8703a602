"""The tables of the group model's effects and of test-retest reliability."""

from collections.abc import Callable, Sequence

from rwcore.common.job import Job, JobSequence, run_jobs
from rwcore.common.tables import ResultTable
from rwcore.fitting.estimation import ModelFit, fit_group
from rwcore.fitting.group.behavior_fit import BehaviorGroupFit
from rwcore.fitting.group.effects import estimate_effects, estimate_reliabilities
from rwcore.fitting.group.study_design import StudyDesign, build_study_design

EFFECT_COLUMNS = ("model", "parameter", "term", "estimate", "low", "high", "p", "p_holm")
RELIABILITY_COLUMNS = ("model", "parameter", "correlation", "low", "high")
_VISIT_COLUMNS = ("visit", "against")


def get_study_design(model_fit: ModelFit) -> StudyDesign:
    """Return the design of the group model of `model_fit`, without fitting it."""
    return build_study_design(model_fit.dataset, model_fit.participant_indices)


def has_effects(model_fit: ModelFit) -> bool:
    """Return whether `model_fit` has a free parameter, and a predictor of it."""
    return bool(model_fit.estimates and get_study_design(model_fit).terms)


def has_visits(model_fit: ModelFit) -> bool:
    """Return whether `model_fit` has a free parameter, and a factor within participants."""
    return bool(model_fit.estimates) and len(get_study_design(model_fit).visit_labels) > 1


def _collect_rows(
    model_fits: Sequence[ModelFit],
    build_rows: Callable[[BehaviorGroupFit], Job[list[list[object]]]],
    row_weight: float,
) -> Job[list[list[object]]]:
    """Return the rows of each model after its id. `row_weight` is relative to its group fit."""

    def build_model_rows(model_fit: ModelFit) -> Job[list[list[object]]]:
        stages = JobSequence([1, row_weight])
        group_fit = yield from stages.run_next(fit_group(model_fit))
        rows = yield from stages.run_next(build_rows(group_fit))
        return [[model_fit.behavior_model.id, *row] for row in rows]

    return [
        row for rows in (yield from run_jobs(map(build_model_rows, model_fits))) for row in rows
    ]


def build_effects_table(*model_fits: ModelFit) -> Job[ResultTable]:
    """Build a row for each model, parameter and term. It has no rows without a predictor."""

    def build_rows(group_fit: BehaviorGroupFit) -> Job[list[list[object]]]:
        return [
            [
                effect.parameter_key,
                effect.label,
                *(effect.contrast or (None, None, None, effect.p)),
                effect.holm_p,
            ]
            for effect in (yield from estimate_effects(group_fit))
        ]

    rows = yield from _collect_rows(list(filter(has_effects, model_fits)), build_rows, 0)
    return ResultTable(list(EFFECT_COLUMNS), rows)


def build_reliability_table(*model_fits: ModelFit) -> Job[ResultTable]:
    """Build a row for each model, parameter and pair of visits, which are named if over two."""

    def build_rows(group_fit: BehaviorGroupFit) -> Job[list[list[object]]]:
        labels = group_fit.study_design.visit_labels
        reliabilities = yield from estimate_reliabilities(group_fit)
        return [
            [key, *reliability, *((labels[second], labels[first]) if len(labels) > 2 else ())]
            for (key, first, second), reliability in reliabilities.items()
        ]

    rows = yield from _collect_rows(list(filter(has_visits, model_fits)), build_rows, 1)
    columns = [*RELIABILITY_COLUMNS, *_VISIT_COLUMNS]
    return ResultTable(columns[: len(rows[0] if rows else RELIABILITY_COLUMNS)], rows)
