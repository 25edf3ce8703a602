"""Evaluation of hypotheses under several models, and the resulting `VerdictTable`."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from rwcore.common.job import Job, JobSequence
from rwcore.common.tables import ResultSummary, ResultTable
from rwcore.design import Design, DesignError, DesignSpec, bind_model
from rwcore.design.setting_key import Override
from rwcore.hypotheses.contrast import Verdict
from rwcore.hypotheses.formatting import Hypothesis, format_hypotheses
from rwcore.hypotheses.plots import build_robustness_plot
from rwcore.hypotheses.plottable_table import PlottableResult
from rwcore.hypotheses.robustness import compute_robustness
from rwcore.hypotheses.verdict_reasons import HypothesisResult, evaluate_comparisons
from rwcore.models import MODELS
from rwcore.models.base import Model
from rwcore.models.registry import ModelRegistry
from rwcore.plot import Plot

_STAGE_WEIGHTS = (1, 9)
"""The progress weights of a model's verdict and of its robustness."""


class ModelVerdict(NamedTuple):
    """One model's result: `result.verdict`, `result.reason` and `robustness`."""

    model: Model
    result: HypothesisResult
    robustness: float | None = None
    """The fraction of sampled parameter sets in which the hypothesis holds, if the model ran."""


class BoundModel(NamedTuple):
    """A model with the design bound to it, or with the error that prevented binding."""

    model: Model
    design: Design | None
    error_message: str = ""
    """Why `design` is None."""


def list_all_models(designs: Sequence[Design], registry: ModelRegistry = MODELS) -> list[Model]:
    """Return the models of `designs`, followed by the other models of `registry`."""
    models_by_id = {design.model.id: design.model for design in designs}
    return [
        *models_by_id.values(),
        *(model for model in registry.values() if model.id not in models_by_id),
    ]


def try_bind_model(
    spec: DesignSpec, model: Model, overrides: Sequence[Override] = ()
) -> BoundModel:
    """Bind `spec` to `model`, keeping the error message if the model cannot run it."""
    try:
        return BoundModel(model, bind_model(spec, model, overrides, notes=False))
    except DesignError as error:
        return BoundModel(model, None, error.message)


def evaluate_model(hypotheses: Sequence[Hypothesis], bound_model: BoundModel) -> Job[ModelVerdict]:
    """Return the verdict on `hypotheses` under one model, without its robustness."""
    if not bound_model.design:
        return ModelVerdict(
            bound_model.model,
            HypothesisResult(Verdict.NOT_APPLICABLE, reason=bound_model.error_message),
        )
    comparisons = [hypothesis.ordered_comparison for hypothesis in hypotheses]
    return ModelVerdict(
        bound_model.model, (yield from evaluate_comparisons(comparisons, bound_model.design))
    )


def add_robustness(
    hypotheses: Sequence[Hypothesis], bound_model: BoundModel, model_verdict: ModelVerdict
) -> Job[ModelVerdict]:
    """Return `model_verdict` with its robustness, which takes about 50 times as much work."""
    if not bound_model.design:
        return model_verdict
    comparisons = [hypothesis.ordered_comparison for hypothesis in hypotheses]
    return model_verdict._replace(
        robustness=(yield from compute_robustness(comparisons, bound_model.design))
    )


def to_written_order(
    hypothesis: Hypothesis, operand_values: tuple[float, float]
) -> tuple[float, float]:
    """Reorder `operand_values` from (higher, lower) to the (left, right) of `hypothesis`."""
    higher, lower = operand_values
    return (higher, lower) if hypothesis.operator == ">" else (lower, higher)


def choose_decimals(model_verdicts: Sequence[ModelVerdict]) -> int:
    """Return 3, or enough decimals to show two digits of the smallest decisive difference."""
    differences = (
        abs(higher - lower)
        for _, (verdict, operand_values, _), _ in model_verdicts
        if verdict in (Verdict.PREDICTS, Verdict.OPPOSITE)
        for higher, lower in operand_values
    )
    return max(3, 1 - math.floor(math.log10(min(differences, default=1))))


@dataclass(frozen=True, eq=False, repr=False)
class VerdictTable(PlottableResult):
    """The result of `rwcore.verdicts`: a table with one row per model and comparison.

    `table["kalman"]` is that model's `ModelVerdict`. A verdict applies to all the comparisons
    together. `rows()`, `to_csv()` and `to_pandas()` give the columns model, verdict, robustness,
    predict, left, right, contrast and reason. `plot()` draws each model's robustness.

    Attributes:
        hypotheses: The comparisons that were tested.
        model_verdicts: One `ModelVerdict` per model.
        notes: Warnings about the design.
    """

    hypotheses: Sequence[Hypothesis]
    model_verdicts: Sequence[ModelVerdict]
    notes: tuple[str, ...] = ()

    def __getitem__(self, model: str) -> ModelVerdict:
        """Return the result of the model whose id is `model`, or raise a KeyError."""
        return {model_verdict.model.id: model_verdict for model_verdict in self.model_verdicts}[
            model
        ]

    @property
    def column_names(self) -> tuple[str, ...]:
        return ("model", "verdict", "robustness", "predict", "left", "right", "contrast", "reason")

    def iter_row_values(self) -> Iterator[tuple[object, ...]]:
        """Yield a row per model and comparison. Its values are None if there is no verdict."""
        for model, (verdict, operand_values, reason), robustness in self.model_verdicts:
            for index, hypothesis in enumerate(self.hypotheses):
                numbers: tuple[float | None, ...] = (None, None, None)
                if operand_values:
                    numbers = (
                        *to_written_order(hypothesis, operand_values[index]),
                        operand_values[index][0] - operand_values[index][1],
                    )
                yield model.id, verdict.value, robustness, str(hypothesis), *numbers, reason

    def _build_summary(self) -> ResultSummary:
        """Build the display table, with one row per model."""
        rows, decimals = [], choose_decimals(self.model_verdicts)
        for model, (verdict, operand_values, _), robustness in self.model_verdicts:
            value_pairs = map(to_written_order, self.hypotheses, operand_values)
            values_text = "; ".join(
                f"{left:.{decimals}f}, {right:.{decimals}f}" for left, right in value_pairs
            )
            robustness_text = "" if robustness is None else f"{robustness:.0%}"
            rows.append((model.id, verdict.value, values_text, robustness_text))
        reasons = [
            f"{model_verdict.model.id}: {reason}"
            for model_verdict in self.model_verdicts
            if (reason := model_verdict.result.reason)
        ]
        table = ResultTable(("model", "verdict", "sides", "robustness"), rows)
        return ResultSummary(format_hypotheses(self.hypotheses), table, [*self.notes, *reasons])

    def _build_plot(self) -> Plot:
        robustness_by_name = {
            model.name: robustness
            for model, _, robustness in self.model_verdicts
            if robustness is not None
        }
        return build_robustness_plot(robustness_by_name, format_hypotheses(self.hypotheses))


def evaluate_models(
    hypotheses: Sequence[Hypothesis], bound_models: Sequence[BoundModel]
) -> Job[VerdictTable]:
    """Compute the verdict and robustness of `hypotheses` under each of `bound_models`."""
    model_verdicts, stages = [], JobSequence(_STAGE_WEIGHTS * len(bound_models))
    for index, bound_model in enumerate(bound_models):
        model_verdict = yield from stages.run_next(evaluate_model(hypotheses, bound_model))
        model_verdicts.append(
            (yield from stages.run_next(add_robustness(hypotheses, bound_model, model_verdict)))
        )
        yield (index + 1) / len(bound_models)
    return VerdictTable(hypotheses, model_verdicts)
