"""The results of a parameter sweep: `SweepResult` and a hypothesis's `ContrastResult`."""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.errors import InputError
from rwcore.common.job import Job, run_jobs
from rwcore.common.tables import ResultSummary, ResultTable
from rwcore.design import Design, DesignError
from rwcore.design.cue_names import CUE_PATTERN, parse_compound
from rwcore.design.parser.tokenizer import tokenize_design
from rwcore.engine import ProbeResults
from rwcore.hypotheses.contrast import (
    Verdict,
    compute_contrast,
    compute_differences,
    compute_verdicts,
    find_undecided,
)
from rwcore.hypotheses.formatting import Hypothesis, format_hypotheses, format_probe
from rwcore.hypotheses.parameter_sweep import SweepPlan, diagnose_sweep_plan
from rwcore.hypotheses.parser import parse_hypotheses, require_hypotheses
from rwcore.hypotheses.plots import build_contrast_plot, build_probes_plot
from rwcore.hypotheses.plottable_table import PlottableResult, nan_to_none
from rwcore.hypotheses.sweep_grid import SweepGrid
from rwcore.plot import Plot


def _compute_range(values: Array) -> tuple[float, float]:
    """Return the minimum and maximum of `values`, ignoring NaN unless all are NaN."""
    return np.fmin.reduce(values, None).item(), np.fmax.reduce(values, None).item()


def _find_probe_spellings(design: Design) -> dict[tuple[str, int, str], str]:
    """Map (group, phase number, canonical compound) to the probe's spelling in the source."""
    spellings = {}
    for group, row in zip(design.groups, tokenize_design(design.text).nonempty_rows, strict=False):
        for phase, cell in enumerate(row[1:], start=1):
            for spelling in re.findall(rf"#\s*((?:{CUE_PATTERN})+)", cell.text):
                with suppress(DesignError):
                    compound = "".join(parse_compound(spelling, cell.location))
                    spellings[group.name, phase, compound] = spelling
    return spellings


@dataclass(frozen=True, eq=False, repr=False)
class SweepResult(SweepGrid, PlottableResult):
    """The result of `rwcore.sweep`: every probe, under each model and parameter set.

    `rows()`, `to_csv()` and `to_pandas()` give the columns model, each varied key, group, phase,
    probe, outcome, prediction and sd. `contrast()` evaluates a hypothesis over the grid. `plot()`
    draws the contrast if the design has an `@predict`, and otherwise the probes.
    """

    @cached_property
    def sweep_notes(self) -> tuple[str, ...]:
        """Warnings about the sweep itself: ineffective or linked axes, and divergence."""
        notes = [note for plan in self.plans for note in diagnose_sweep_plan(plan)]
        for model in (plan.design.model for plan in self.plans):
            if (divergence_mask := self.get_divergence_mask(model.id)).any():
                notes.append(
                    f"Under {model.name}, learning diverges in {divergence_mask.sum():,} of "
                    f"{divergence_mask.size:,} settings, which get no verdict. Lower the rates."
                )
        return tuple(dict.fromkeys(notes))

    @property
    def notes(self) -> tuple[str, ...]:
        """Warnings about the design and the sweep, without duplicates."""
        design_notes = (note for plan in self.plans for note in plan.design.notes)
        return (*dict.fromkeys(design_notes), *self.sweep_notes)

    def iter_parameter_sets(self) -> Iterator[tuple[float, ...]]:
        """Yield the axis values of each grid point, with the last axis varying fastest."""
        return product(*(sweep_axis.list_values() for sweep_axis in self.sweep_axes))

    @property
    def column_names(self) -> tuple[str, ...]:
        keys = (sweep_axis.key for sweep_axis in self.sweep_axes)
        return ("model", *keys, "group", "phase", "probe", "outcome", "prediction", "sd")

    def iter_row_values(self) -> Iterator[tuple[object, ...]]:
        """Yield one row per model, parameter set and probe."""
        spellings = _find_probe_spellings(self.primary_design)
        for model, results in self.results_by_model.items():
            probes = [
                ((group, phase, spellings.get((group, phase, name), name), outcome), mean, sd)
                for (group, outcome, phase, name), (mean, sd, *_) in results.statistics.items()
            ]
            for index, parameter_set in enumerate(self.iter_parameter_sets()):
                for probe, mean, sd in probes:
                    yield (
                        model,
                        *parameter_set,
                        *probe,
                        nan_to_none(mean.item(index)),
                        nan_to_none(sd.item(index)),
                    )

    def __len__(self) -> int:
        return math.prod(self.grid_shape) * sum(
            len(results.statistics) for results in self.results_by_model.values()
        )

    def _build_summary(self) -> ResultSummary:
        rows = [
            (model, format_probe(probe, self.primary_design), *_compute_range(statistics.mean))
            for model, results in self.results_by_model.items()
            for probe, statistics in results.statistics.items()
        ]
        title = f"Sweep of {' × '.join(map(str, self.sweep_axes))}: {len(self):,} rows"
        return ResultSummary(
            title, ResultTable(("model", "probe", "least", "greatest"), rows), self.notes
        )

    def _build_plot(self) -> Plot:
        hypotheses = parse_hypotheses(self.primary_design)
        return (
            build_contrast_plot(ContrastResult(self, hypotheses))
            if hypotheses
            else build_probes_plot(self)
        )

    def contrast(self, predict: str | Sequence[str] = ()) -> "ContrastResult":
        """Evaluate a hypothesis at every parameter set, without simulating again.

        Args:
            predict: A comparison such as "X in Blocking < 0.1", or a list of them that must all
                hold. By default, the design's `@predict` lines.

        Raises:
            DesignError: If there is no hypothesis, or one is invalid.
        """
        return ContrastResult(self, require_hypotheses(self.primary_design, predict))


def run_sweep(plans: Sequence[SweepPlan]) -> Job[SweepResult]:
    """Run `plans`, weighting their progress by estimated cost."""
    costs = [plan.estimate_update_count() for plan in plans]
    results = yield from run_jobs((plan.run_grid() for plan in plans), costs)
    model_ids = (plan.design.model.id for plan in plans)
    return SweepResult(plans, dict(zip(model_ids, results, strict=True)))


class Disagreement(NamedTuple):
    """The parameter set at which the contrasts of two models differ most."""

    setting: dict[str, float]
    """The value of each varied key."""
    contrasts: dict[str, float]
    """The contrast of each of the two models, keyed by model id."""


@dataclass(frozen=True, eq=False, repr=False)
class ContrastResult(PlottableResult):
    """A hypothesis evaluated over a sweep.

    The contrast is the operand predicted to be higher minus the other, or the minimum of these over
    several comparisons. `rows()`, `to_csv()` and `to_pandas()` give the columns model, each varied
    key, contrast and verdict. `plot()` draws lines for one varied key, and heatmaps for two. See
    also `values` and `disagreement`.
    """

    sweep: SweepResult
    hypotheses: Sequence[Hypothesis]

    @property
    def display_name(self) -> str:
        """The contrast as a formula, for a plot's title."""
        if len(self.hypotheses) > 1:
            return f"Least of {len(self.hypotheses)} contrasts"
        higher, lower = self.hypotheses[0].ordered_comparison
        if lower.term == 0:
            return higher.label
        needs_parentheses = (lower.subtracted_term and lower.factor == 1) or lower.label.startswith(
            "-"
        )
        return f"{higher.label} − {f'({lower.label})' if needs_parentheses else lower.label}"

    def _get_probe_results(self, model: str) -> ProbeResults:
        """Return the probe results of `model`, or raise an InputError if it was not swept."""
        if model not in self.sweep.results_by_model:
            model_ids = ", ".join(self.sweep.results_by_model)
            raise InputError(f"{model} is not in this sweep. Its models are {model_ids}.")
        return self.sweep.results_by_model[model]

    def values(self, model: str) -> Array:
        """Return the contrast under the model whose id is `model`.

        The array has one axis per varied key, in the order of `vary`. It is NaN where learning
        diverges.
        """
        comparisons = [hypothesis.ordered_comparison for hypothesis in self.hypotheses]
        return compute_contrast(comparisons, self._get_probe_results(model)).reshape(
            self.sweep.grid_shape
        )

    def compute_verdicts(self, model: str) -> list[Verdict]:
        """Return the verdict under `model` for each of `sweep.iter_parameter_sets()`."""
        return compute_verdicts(
            [hypothesis.ordered_comparison for hypothesis in self.hypotheses],
            self._get_probe_results(model),
        )

    def count_undecided(self, model: str) -> int:
        """Count the parameter sets at which sampling noise leaves a comparison undecided."""
        comparisons = [hypothesis.ordered_comparison for hypothesis in self.hypotheses]
        return int(find_undecided(comparisons, self._get_probe_results(model)).any(axis=0).sum())

    def is_disagreement_negligible(self, first: str, second: str) -> bool:
        """Return whether two models' contrasts never differ by over the minimum difference."""
        comparisons = [hypothesis.ordered_comparison for hypothesis in self.hypotheses]
        min_differences = [
            compute_differences(comparisons, self._get_probe_results(model)).min_difference
            for model in (first, second)
        ]
        distance = np.abs(self.values(first) - self.values(second)).reshape(-1)
        return not (distance > np.max(min_differences, axis=(0, 1))).any()

    @property
    def notes(self) -> tuple[str, ...]:
        """The sweep's warnings, and counts of the parameter sets that noise leaves undecided."""
        parameter_set_count = math.prod(self.sweep.grid_shape)
        noise_notes = (
            f"Under {model.name}, the noise of the random orders leaves {undecided_count:,} of "
            f"{parameter_set_count:,} settings undecided, as no-effect. Use more orders."
            for model in (plan.design.model for plan in self.sweep.plans)
            if (undecided_count := self.count_undecided(model.id))
        )
        return (*self.sweep.notes, *noise_notes)

    def disagreement(self, first: str, second: str) -> Disagreement | None:
        """Find the parameter set at which the contrasts of two models differ most.

        Args:
            first: The id of a model in the sweep.
            second: The id of a different model in the sweep.

        Returns:
            The parameter set and both contrasts, or None if at every parameter set one of the
            models diverges.
        """
        if first == second:
            raise InputError("Name two different models.")
        values = {model: self.values(model) for model in (first, second)}
        distance = np.abs(values[first] - values[second])
        if np.isnan(distance).all():
            return None
        grid_indices = np.unravel_index(np.nanargmax(distance), distance.shape)
        axis_index_pairs = zip(self.sweep.sweep_axes, grid_indices, strict=True)
        return Disagreement(
            {
                sweep_axis.key: sweep_axis.list_values()[index]
                for sweep_axis, index in axis_index_pairs
            },
            {model: float(table[grid_indices]) for model, table in values.items()},
        )

    @property
    def column_names(self) -> tuple[str, ...]:
        return (
            "model",
            *(sweep_axis.key for sweep_axis in self.sweep.sweep_axes),
            "contrast",
            "verdict",
        )

    def iter_row_values(self) -> Iterator[tuple[object, ...]]:
        """Yield one row per model and parameter set."""
        for model in self.sweep.results_by_model:
            values, verdicts = self.values(model).reshape(-1).tolist(), self.compute_verdicts(model)
            for parameter_set, value, verdict in zip(
                self.sweep.iter_parameter_sets(), values, verdicts, strict=True
            ):
                yield model, *parameter_set, nan_to_none(value), verdict.value

    def __len__(self) -> int:
        return math.prod(self.sweep.grid_shape) * len(self.sweep.results_by_model)

    def _build_summary(self) -> ResultSummary:
        rows = []
        for model in self.sweep.results_by_model:
            counts = map(self.compute_verdicts(model).count, Verdict)
            rows.append((model, *counts, *_compute_range(self.values(model))))
        title = (
            f"{format_hypotheses(self.hypotheses)}: "
            "settings with each verdict, and the contrast's range"
        )
        columns = ("model", *(verdict.value for verdict in Verdict), "least", "greatest")
        return ResultSummary(title, ResultTable(columns, rows), self.notes)

    def _build_plot(self) -> Plot:
        return build_contrast_plot(self)
