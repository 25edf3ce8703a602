"""The comparison pipeline: score the selected models, fit any controls, and rank them all."""

from collections.abc import Callable, Sequence
from typing import TypeAlias

from rwcore.common.errors import InputError
from rwcore.common.job import Job, JobSequence, run_jobs, scale_progress
from rwcore.fitting.comparison.controls import (
    MAX_DRIFT_CONTROLS,
    Control,
    build_drift_controls,
    build_habituation_controls,
    build_perseveration_controls,
)
from rwcore.fitting.comparison.evidence import (
    ModelEvidence,
    compute_bic_evidence,
    compute_integrated_evidence,
    index_participants,
)
from rwcore.fitting.comparison.ranking import (
    MimicCheck,
    ModelComparison,
    rank_models,
    sort_by_score,
)
from rwcore.fitting.comparison.verdict import Verdict
from rwcore.fitting.constraints import FitOptions
from rwcore.fitting.estimation import ModelFit, ModelFitSet, fit_model
from rwcore.likelihood.batching import PackedTrials
from rwcore.likelihood.behavior_models import BehaviorModel
from rwcore.likelihood.composition import remove_duplicate_models

MIN_INTEGRATED_PARTICIPANTS = 3
"""Fewer participants do not determine a group distribution, so they are compared by BIC."""
ModelFitter: TypeAlias = Callable[[PackedTrials, BehaviorModel, FitOptions], Job[ModelFit]]


class _ComparisonRun:
    """The fits of one comparison, which grow as controls are added."""

    def __init__(self, fit_set: ModelFitSet, run_model_fit: ModelFitter) -> None:
        self.fit_set, self.run_model_fit = fit_set, run_model_fit
        self.baseline = fit_set.baseline_fit.behavior_model
        self.selected_fits = [
            fit for fit in fit_set.model_fits if fit.behavior_model.id != self.baseline.id
        ]
        self.model_fits = [fit_set.baseline_fit, *self.selected_fits]
        self.has_all_controls = True

    @property
    def is_plain_single_fit(self) -> bool:
        """Whether one model was selected, without pooling and without following attention."""
        return (
            len(self.selected_fits) == 1
            and not self.fit_set.options.hierarchical
            and not self.selected_fits[0].behavior_model.uses_attention
        )

    def fit_control(self, control: Control) -> Job[None]:
        """Append the fit of `control` to `model_fits`, unless an equivalent model is there."""
        models = remove_duplicate_models(fit.behavior_model for fit in self.model_fits)
        if len(remove_duplicate_models([*models, control.behavior_model])) == len(models):
            return
        options = control.inherit_options(self.fit_set.options)
        if control.source_model is self.baseline:  # The baseline takes no constraints.
            options = FitOptions()
        try:
            model_fit = yield from self.run_model_fit(
                self.fit_set.packed_trials, control.behavior_model, options
            )
        except InputError:
            self.has_all_controls = False
        else:
            self.model_fits.append(model_fit)

    def fit_controls(self, controls: Sequence[Control]) -> Job[None]:
        """Apply `fit_control` to each of `controls`."""
        yield from run_jobs(map(self.fit_control, controls))

    def score_models(self, start_index: int, *, is_integrated: bool) -> Job[list[ModelEvidence]]:
        """Return the evidence for `model_fits` from `start_index` on."""
        model_fits = self.model_fits[start_index:]
        if not is_integrated:
            return list(map(compute_bic_evidence, model_fits))
        weights = [len(fit.objective.parameter_keys) for fit in model_fits]
        return (yield from run_jobs(map(compute_integrated_evidence, model_fits), weights))

    def sort_selected_models(self, evidence: Sequence[ModelEvidence]) -> list[BehaviorModel]:
        """Return the selected models that beat the baseline in `evidence`, best first."""
        model_fits = [entry.model_fit for entry in sort_by_score(evidence)]
        leading_fits = model_fits[: model_fits.index(self.fit_set.baseline_fit)]
        return [fit.behavior_model for fit in leading_fits if fit in self.selected_fits]

    def build_choice_controls(self, winner: BehaviorModel) -> list[Control]:
        """Return the perseveration controls of `winner`, unless its only rival is the baseline."""
        has_rival = len(self.selected_fits) > 1
        return build_perseveration_controls(winner, self.fit_set.dataset) if has_rival else []

    def select_controls(self, evidence: Sequence[ModelEvidence]) -> list[Control]:
        """Return the controls with a learner that the winner in `evidence` calls for."""
        models, dataset = self.sort_selected_models(evidence), self.fit_set.dataset
        if not models:
            return []
        drift_controls = build_drift_controls(models[:MAX_DRIFT_CONTROLS], dataset)
        if not drift_controls:
            return self.build_choice_controls(models[0])
        # So far, the only control is the baseline with drift, unless the baseline has drift itself.
        drift_entries = evidence[1 + len(self.selected_fits) :]
        has_trend = all(entry.total_score < evidence[0].total_score for entry in drift_entries)
        if not has_trend and not models[0].uses_attention:
            return []
        controls = build_habituation_controls(models[0], dataset)
        if has_trend:  # With drift, exponential habituation also follows a slower tail.
            controls += build_drift_controls([controls[0].behavior_model], dataset) + drift_controls
        return controls

    def check_mimic(self, evidence: Sequence[ModelEvidence]) -> MimicCheck | None:
        """Return the known artifact that could explain the best selected model, if any."""
        dataset = self.fit_set.dataset
        for suspect in self.sort_selected_models(evidence)[:1]:
            for artifact_name, controls in (
                ("habituation", build_drift_controls([suspect], dataset)),
                ("perseveration", self.build_choice_controls(suspect)),
            ):
                if controls:
                    extension_id = controls[-1].behavior_model.id
                    return MimicCheck(
                        artifact_name, suspect.id, extension_id, self.has_all_controls
                    )
        return None

    def rank_evidence(
        self, evidence: Sequence[ModelEvidence], *, is_integrated: bool
    ) -> Job[ModelComparison]:
        """Return the comparison of the models in `evidence`."""
        mimic_check = self.check_mimic(evidence)
        return rank_models(self.fit_set, evidence, mimic_check, is_integrated=is_integrated)


def compare_models(
    fit_set: ModelFitSet, run_model_fit: ModelFitter = fit_model
) -> Job[ModelComparison]:
    """Rank the models of `fit_set`, its baseline, and the controls that the winner calls for.

    Scores are integrated over the group, with two exceptions that use summed BIC: too few
    participants, and a single model that is decisive even by BIC, which penalizes it more.

    Args:
        fit_set: The fits to compare.
        run_model_fit: Fits a control. A caller that caches fits passes its wrapper of `fit_model`.
    """
    run = _ComparisonRun(fit_set, run_model_fit)
    baseline_controls = build_drift_controls([run.baseline], fit_set.dataset)
    yield from scale_progress(run.fit_controls(baseline_controls), 0, 0)
    if run.is_plain_single_fit:
        evidence = list(map(compute_bic_evidence, run.model_fits))
        comparison = yield from scale_progress(
            run.rank_evidence(evidence, is_integrated=False), 0, 0
        )
        is_leading = comparison.best.model_fit in run.selected_fits
        if is_leading and comparison.verdict is Verdict.DECISIVE:
            return comparison
    participant_count = index_participants(fit_set.baseline_fit).max() + 1
    is_integrated = bool(participant_count >= MIN_INTEGRATED_PARTICIPANTS)
    stages = JobSequence([1, 1, 1, 0])
    evidence = yield from stages.run_next(run.score_models(0, is_integrated=is_integrated))
    yield from stages.run_next(run.fit_controls(run.select_controls(evidence)))
    evidence += yield from stages.run_next(
        run.score_models(len(evidence), is_integrated=is_integrated)
    )
    return (yield from stages.run_next(run.rank_evidence(evidence, is_integrated=is_integrated)))
