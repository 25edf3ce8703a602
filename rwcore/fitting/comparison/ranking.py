"""The ranking of scored models, with the random-effects comparison and the verdict."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from rwcore.common.job import Job
from rwcore.fitting.comparison.evidence import ModelEvidence
from rwcore.fitting.comparison.random_effects import estimate_random_effects
from rwcore.fitting.comparison.verdict import Verdict, classify_lead
from rwcore.fitting.estimation import ModelFit, ModelFitSet
from rwcore.likelihood.behavior_models import BehaviorModel

_TIE_DECIMALS = 6


class RankedModel(NamedTuple):
    """One row of a comparison."""

    model_fit: ModelFit
    score: float
    """The integrated BIC, or the summed BIC. See `ModelComparison.is_integrated`."""
    above_best: float
    verdict: Verdict
    """How strongly the data favors the best model over this one."""
    wins: int
    """The participants for whom it is the most probable model, given the frequencies."""
    frequency: float
    protected_exceedance: float
    is_control: bool
    """Whether the comparison added it to the selected models."""

    @property
    def behavior_model(self) -> BehaviorModel:
        return self.model_fit.behavior_model


class MimicCheck(NamedTuple):
    """A test of whether a known artifact explains the lead of the best selected model."""

    artifact_name: str
    """Either "perseveration" or "habituation"."""
    suspect_id: str
    """The best of the selected models."""
    extension_id: str
    """The suspect with a component for the artifact. It need not have been fitted."""
    is_complete: bool = True
    """False if a control could not be fitted, as when it has too many free parameters."""


@dataclass(frozen=True, eq=False)
class ModelComparison:
    """The result of `compare_models`."""

    fit_set: ModelFitSet
    ranking: tuple[RankedModel, ...]
    """The selected models, the baseline and any controls, best first."""
    is_integrated: bool
    """Whether scores are integrated over the group, instead of summed BIC."""
    participant_count: int
    mimic_check: MimicCheck | None = None

    @property
    def best(self) -> RankedModel:
        return self.ranking[0]

    @property
    def criterion_name(self) -> str:
        """The name of `RankedModel.score`, for the middle of a sentence."""
        return "integrated BIC" if self.is_integrated else "BIC"

    @property
    def rivals(self) -> list[RankedModel]:
        """The models that the best must beat: all but a control that only extends it."""
        check = self.mimic_check
        is_suspect = check is not None and check.suspect_id == self.best.behavior_model.id
        extension_id = check.extension_id if check and is_suspect else None
        return [
            rival
            for rival in self.ranking[1:]
            if not (rival.is_control and rival.behavior_model.id == extension_id)
        ]

    @property
    def verdict(self) -> Verdict:
        """The weakest verdict against any rival. It is not decisive if a control is missing."""
        verdicts = [rival.verdict for rival in self.rivals] or [Verdict.INCONCLUSIVE]
        if self.mimic_check and not self.mimic_check.is_complete:
            verdicts.append(Verdict.LEANING)
        return min(verdicts, key=lambda verdict: verdict.strength)


def sort_by_score(evidence: Sequence[ModelEvidence]) -> list[ModelEvidence]:
    """Return `evidence` with the best first. Ties go to the model with fewer parameters."""
    return sorted(
        evidence,
        key=lambda entry: (round(entry.total_score, _TIE_DECIMALS), len(entry.model_fit.estimates)),
    )


def rank_models(
    fit_set: ModelFitSet,
    evidence: Sequence[ModelEvidence],
    mimic_check: MimicCheck | None,
    *,
    is_integrated: bool,
) -> Job[ModelComparison]:
    """Rank `evidence`, in which any fit that is not in `fit_set` is a control."""
    evidence = sort_by_score(evidence)
    scores = np.column_stack([entry.scores for entry in evidence])
    random_effects = yield from estimate_random_effects(-scores / 2)
    winner_indices = random_effects.attributions.round(_TIE_DECIMALS).argmax(axis=1)
    ranking = tuple(
        RankedModel(
            model_fit=entry.model_fit,
            score=entry.total_score,
            above_best=max(entry.total_score - evidence[0].total_score, 0.0),
            verdict=classify_lead(evidence[0], entry),
            wins=int((winner_indices == index).sum()),
            frequency=float(random_effects.frequencies[index]),
            protected_exceedance=float(random_effects.protected_exceedance[index]),
            is_control=entry.model_fit not in (fit_set.baseline_fit, *fit_set.model_fits),
        )
        for index, entry in enumerate(evidence)
    )
    return ModelComparison(fit_set, ranking, is_integrated, len(scores), mimic_check)
