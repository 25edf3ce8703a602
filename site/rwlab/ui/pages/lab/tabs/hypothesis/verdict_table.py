"""The table of every model's verdict on the hypotheses, with its robustness."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial

from rwcore.common.job import Job, JobSequence, run_jobs
from rwcore.design import Design, SettingKey
from rwcore.hypotheses.contrast import Verdict
from rwcore.hypotheses.evaluation import (
    BoundModel,
    ModelVerdict,
    VerdictTable,
    add_robustness,
    choose_decimals,
    evaluate_model,
    list_all_models,
    to_written_order,
    try_bind_model,
)
from rwcore.hypotheses.formatting import Hypothesis
from rwlab.ui.components.markup import format_display_number, join_markup, render_tag
from rwlab.ui.components.verdict_badge import render_verdict_badge
from rwlab.ui.framework.dom_patch import DomPatch, RenderStream
from rwlab.ui.framework.page import JobCache
from rwlab.ui.framework.session_local import SessionLocal
from rwlab.ui.pages.lab.pinned_run import format_parameter_values

_VERDICT_CACHES = SessionLocal(lambda: defaultdict[str, JobCache[ModelVerdict]](JobCache))
_ROBUSTNESS_CACHES = SessionLocal(lambda: defaultdict[str, JobCache[ModelVerdict]](JobCache))
"""Like `_VERDICT_CACHES`, one cache per model id."""


class VerdictTableRenderer:
    """Computes and renders one row per model.

    All verdicts are computed first, because robustness takes about 50 times as long.
    """

    def __init__(self, designs: Sequence[Design], hypotheses: Sequence[Hypothesis]) -> None:
        self._hypotheses = hypotheses
        self._bound_models = [
            try_bind_model(designs[0].spec, model) for model in list_all_models(designs)
        ]
        self._model_verdicts: list[ModelVerdict] = []

    def _get_cache_key(self, bound: BoundModel) -> object:
        """Return all that a row depends on, so that one model's slider recomputes only its row."""
        inputs = bound.design.inputs if bound.design else None
        return tuple(self._hypotheses), inputs, bound.error_message

    def _evaluate_row(self, bound: BoundModel) -> Job[ModelVerdict]:
        """Return the job that computes the verdict of `bound`, or reuses the cached one."""
        start_job = partial(evaluate_model, self._hypotheses, bound)
        cache = _VERDICT_CACHES.get()[bound.model.id]
        return cache.run_cached(self._get_cache_key(bound), start_job)

    def compute_verdicts(self) -> Job[None]:
        """Compute each model's verdict, without its robustness."""
        self._model_verdicts = yield from run_jobs(map(self._evaluate_row, self._bound_models))

    def _compute_row_robustness(self, index: int) -> Job[None]:
        """Add the robustness to the verdict at `index`."""
        bound = self._bound_models[index]
        start_job = partial(add_robustness, self._hypotheses, bound, self._model_verdicts[index])
        cache = _ROBUSTNESS_CACHES.get()[bound.model.id]
        job = cache.run_cached(self._get_cache_key(bound), start_job)
        self._model_verdicts[index] = yield from job

    def render_robustness(self) -> RenderStream:
        """Fill in each row's robustness in turn, after `compute_verdicts`."""
        stages = JobSequence([1] * len(self._bound_models))
        for index in range(len(self._bound_models)):
            yield from stages.run_next(self._compute_row_robustness(index))
            yield self.build_patch()

    def compute_table(self) -> Job[VerdictTable]:
        """Compute every verdict and its robustness, without rendering."""
        yield from self.compute_verdicts()
        yield from run_jobs(map(self._compute_row_robustness, range(len(self._bound_models))))
        return VerdictTable(self._hypotheses, self._model_verdicts)

    def _render_row(self, index: int) -> str:
        """Render the verdict at `index`, above a row with its reason and parameter values."""
        model, (verdict, operand_values, reason), robustness = self._model_verdicts[index]
        design, decimals = self._bound_models[index].design, choose_decimals(self._model_verdicts)
        cells = [
            render_tag("th", model.name, scope="row"),
            render_tag("td", render_verdict_badge(verdict)),
        ]
        for values in zip(*map(to_written_order, self._hypotheses, operand_values), strict=True):
            cells.append(
                render_tag(
                    "td",
                    join_markup(
                        (format_display_number(value, decimals) for value in values),
                        render_tag("br"),
                    ),
                )
            )
        if not operand_values:
            cells.append(render_tag("td", colspan=3))
        elif robustness is None:
            cells.append(
                render_tag("td", render_tag("span", "…", role="img", aria_label="Being computed"))
            )
        else:
            meter = render_tag("progress", value=robustness, aria_hidden="true")
            cells.append(render_tag("td", meter, render_tag("span", f"{robustness:.0%}")))
        details = [render_tag("span", reason, class_="reason")] if reason else []
        details += [render_tag("span", _format_values(design))] if design else []
        return render_tag(
            "tbody",
            render_tag("tr", *cells),
            render_tag(
                "tr", render_tag("td", *details, colspan=5, class_="help"), class_="details"
            ),
            class_=None if index else "primary-model",
        )

    def build_patch(self) -> DomPatch:
        """Build the patch for the table and its title from the verdicts computed so far."""
        hypotheses, model_verdicts = self._hypotheses, self._model_verdicts
        operand_labels = ["Left side", "Right side"]
        if len(hypotheses) == 1:
            operand_labels = [hypotheses[0].left.label, hypotheses[0].right.label]
        header = (
            render_tag("th", text, scope="col")
            for text in ("Model", "Verdict", *operand_labels, "Robustness")
        )
        rows = map(self._render_row, range(len(model_verdicts)))
        holding_count = sum(
            model_verdict.result.verdict == Verdict.PREDICTS for model_verdict in model_verdicts
        )
        quantifier = (
            "all" if holding_count == len(model_verdicts) else f"{holding_count or 'none'} of the"
        )
        return DomPatch(
            html={
                "verdicts-title": f"It holds under {quantifier} {len(model_verdicts)} models",
                "verdicts-table": render_tag(
                    "table", render_tag("thead", render_tag("tr", *header)), *rows
                ),
            }
        )


def _format_values(design: Design) -> str:
    """Format the parameter values of `design`, omitting an initial strength of 0."""
    values = {
        key: value
        for key, value in design.parameter_values.items()
        if value or key != SettingKey("v")
    }
    configural = ", with configural cues" if design.has_configural_cues else ""
    return format_parameter_values(design.model, values, verbose=True) + configural
