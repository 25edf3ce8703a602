"""The verdict of a model comparison as prose, for the page, the command and the library."""

from typing import NamedTuple

from rwcore.common.formatting import join_names
from rwcore.fitting.comparison.habituation_models import HABITUATION_MODEL
from rwcore.fitting.comparison.ranking import MimicCheck, ModelComparison, RankedModel
from rwcore.fitting.comparison.verdict import (
    DECISIVE_MARGIN,
    MIN_PARSIMONY_PARTICIPANTS,
    Verdict,
)
from rwcore.likelihood.behavior_models import DEFAULT_MODEL_ID
from rwcore.likelihood.components import COMPONENT_SEPARATOR
from rwcore.likelihood.composition import get_baseline_name
from rwcore.models.choice_models import TWO_RATES_MODEL

_MAX_NAMED_CONTROLS = 2
_BASELINE_IDS = ("chance", "constant")


class ComparisonText(NamedTuple):
    """Plain text. `str` joins both parts."""

    headline: str
    """One sentence with the verdict."""
    details: str
    """The sentences that support it: the margin, the wins and any controls."""

    def __str__(self) -> str:
        return f"{self.headline} {self.details}".strip()


def _get_null_name(entry: RankedModel) -> str:
    """Return the name of a baseline or of a control without learning, or "" for another model."""
    model, dataset = entry.behavior_model, entry.model_fit.dataset
    if HABITUATION_MODEL in model.learning_models:
        return "habituation with drift" if model.components else "habituation alone"
    if model.learning_models or model.id.partition(COMPONENT_SEPARATOR)[0] not in _BASELINE_IDS:
        return ""
    return get_baseline_name(model, dataset)


def _get_name(entry: RankedModel) -> str:
    """Return the name of `entry` for the middle of a sentence."""
    return _get_null_name(entry) or entry.behavior_model.name


def _describe_verdict(comparison: ModelComparison) -> str:
    """Return the headline."""
    best_name, rivals = _get_name(comparison.best), comparison.rivals
    behavior_plural = f"{comparison.fit_set.dataset.behavior_name}s"
    if _get_null_name(comparison.best):
        return f"No model here explains these {behavior_plural} better than {best_name}."
    if comparison.verdict is Verdict.INCONCLUSIVE:
        tied_names = [_get_name(rival) for rival in rivals if rival.verdict is Verdict.INCONCLUSIVE]
        return f"The data cannot tell {best_name} from {join_names(tied_names)}."
    if comparison.verdict is Verdict.LEANING:
        return f"The data leans toward {best_name}, but does not settle the comparison."
    if all(map(_get_null_name, rivals)):
        return (
            f"{best_name} explains these {behavior_plural} better than {_get_name(rivals[0])}, "
            "and the evidence is decisive."
        )
    return (
        f"Of these models, {best_name} explains the {behavior_plural} best, and the evidence is "
        "decisive."
    )


def _describe_margin(comparison: ModelComparison) -> str:
    """Return the lead of the best model over its closest rival, and what limits the verdict."""
    best, participant_count = comparison.best, comparison.participant_count
    rival = min(comparison.rivals, key=lambda entry: entry.verdict.strength)
    text = (
        f"The {comparison.criterion_name} of {_get_name(best)} is {rival.above_best:,.1f} below "
        f"that of {_get_name(rival)}"
    )
    if rival.verdict is Verdict.INCONCLUSIVE and participant_count < MIN_PARSIMONY_PARTICIPANTS:
        subject = "one person is" if participant_count == 1 else f"{participant_count} people are"
        return f"{text}, and {subject} too few to show that they differ."
    if rival.verdict is Verdict.LEANING and rival.above_best >= DECISIVE_MARGIN:
        text += ", but that rests on one person or on its simplicity"
    if participant_count == 1 or comparison.verdict is Verdict.INCONCLUSIVE:
        return f"{text}."
    return (
        f"{text}. It is the likeliest model for {best.wins:,} of {participant_count:,} people "
        f"(protected exceedance probability {best.protected_exceedance:.2f})."
    )


def _describe_controls(comparison: ModelComparison, check: MimicCheck) -> str:
    """Return which controls were fitted, and whether the suspect's lead survives them."""
    entry_by_id = {entry.behavior_model.id: entry for entry in comparison.ranking}
    suspect_name = _get_name(entry_by_id[check.suspect_id])
    premise = f"{check.artifact_name.capitalize()} can mimic {suspect_name}"
    if not check.is_complete:
        return f"{premise}, and a control for it could not be fitted."
    controls = [entry for entry in comparison.ranking if entry.is_control]
    if not controls:
        return ""
    control_ids = (
        join_names(entry.behavior_model.id for entry in controls)
        if len(controls) <= _MAX_NAMED_CONTROLS
        else f"{len(controls)} control models"
    )
    suspect_ids = (check.suspect_id, check.extension_id)
    alternatives = [entry for entry in controls if entry.behavior_model.id not in suspect_ids]
    if comparison.best.behavior_model.id not in suspect_ids:
        result = f"{suspect_name} is then no longer the best"
    elif any(entry.verdict is Verdict.INCONCLUSIVE for entry in alternatives):
        result = f"The data does not rule out that {check.artifact_name} explains its lead"
    else:
        return f"The lead remains after controlling for {check.artifact_name} ({control_ids})."
    return f"{premise}, so the comparison added {control_ids}. {result}."


def describe_comparison(comparison: ModelComparison) -> ComparisonText:
    """Return the verdict of `comparison`, with its margin and the result of any controls."""
    sentences = [_describe_margin(comparison)] if comparison.rivals else []
    if comparison.mimic_check:
        sentences.append(_describe_controls(comparison, comparison.mimic_check))
    elif TWO_RATES_MODEL in comparison.best.behavior_model.learning_models:
        sentences.append(
            f"This does not show that its rates differ. To test that, add {DEFAULT_MODEL_ID}."
        )
    return ComparisonText(_describe_verdict(comparison), " ".join(filter(None, sentences)))
