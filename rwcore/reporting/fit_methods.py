"""The methods section of a fit: its prose, its references, and the command that reproduces it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain
from typing import Any

import numpy as np

from rwcore.common.formatting import format_count, join_names
from rwcore.common.parameter import format_number, quote_text
from rwcore.common.version import __version__
from rwcore.data import ImportResult
from rwcore.data.dataset import ChoiceDataset
from rwcore.data.options.declaration import ImportOption, OptionType
from rwcore.data.options.roles import IMPORT_OPTIONS
from rwcore.fitting.comparison.ranking import ModelComparison
from rwcore.fitting.estimation import ModelFit, ModelFitSet
from rwcore.fitting.output.group_tables import is_within_participants
from rwcore.likelihood.behavior_models import BehaviorModel
from rwcore.likelihood.components import COMPONENTS
from rwcore.likelihood.observation_models import (
    FixedBiasPolicy,
    GaussianResponse,
    LogisticResponse,
    SoftmaxPolicy,
    WinStayLoseShiftPolicy,
)
from rwcore.likelihood.participant_values import ParticipantValue, collapse_values, select_values
from rwcore.models.references import METHOD_REFERENCES
from rwcore.reporting.estimation_methods import describe_estimation
from rwcore.reporting.inference_methods import (
    describe_comparison_method,
    describe_effect_method,
    describe_predictive_method,
)
from rwcore.reporting.sample_methods import describe_exclusions, describe_groups

_MAX_LISTED_NAMES = 1_000
_MAX_LISTED_FILTER_VALUES = 12


@dataclass(frozen=True, repr=False)
class FitMethods:
    """A fit's methods paragraph, references and command, as plain text. It prints as all three."""

    paragraph: str
    references: tuple[str, ...]
    command: str
    """For a POSIX shell. Empty unless `rwlab fit` could repeat the fit."""

    def __repr__(self) -> str:
        references = ["References", *self.references] if self.references else []
        command = ["Command", self.command] if self.command else []
        return "\n\n".join([self.paragraph, *references, *command])


def _format_rounded(value: float) -> str:
    """Format `value` with at most six significant digits."""
    return format_number(float(f"{value:.6g}"))


def describe_row_counts(import_result: ImportResult) -> str:
    """Return a sentence with the number of rows scored, and the reason for every other row."""
    scored_count = import_result.row_count - sum(import_result.unscored.values())
    if scored_count == import_result.row_count:
        return f"All {scored_count:,} rows were scored."
    reasons = "; ".join(
        f"{reason}: {count:,}" for reason, count in import_result.unscored.items() if count
    )
    return (
        f"Of {import_result.row_count:,} rows, {scored_count:,} were scored "
        f"(not scored, {reasons})."
    )


def _describe_option(option: ImportOption, value: Any) -> Iterator[str]:
    """Yield the methods sentences that `option` declares for its `value`."""
    if not isinstance(option.methods, str):
        yield option.methods.get(value, "")
    elif option.type is OptionType.CELL_FILTERS:
        for column in dict(value):
            texts = [quote_text(text) for heading, text in value if heading == column]
            yield option.methods.format(
                join_names(texts, _MAX_LISTED_FILTER_VALUES), column=quote_text(column)
            )
    else:
        texts = [quote_text(text) for text in ([value] if option.is_scalar else value)]
        yield option.methods.format(join_names(texts, _MAX_LISTED_NAMES))


def _describe_import_decisions(import_result: ImportResult) -> Iterator[str]:
    """Yield a sentence for each import decision that the data files do not record."""
    roles, dataset = import_result.roles, import_result.dataset
    for name, option in IMPORT_OPTIONS.items():
        if value := getattr(roles, name):
            yield from _describe_option(option, value)
    if isinstance(dataset, ChoiceDataset) and not (roles.options or roles.trial_type):
        offers_all_options = (
            (dataset.stimulus_indices >= 0).sum(axis=1) == len(set(dataset.stimulus_names))
        ).all()
        offered_text = "every option" if offers_all_options else "the options chosen in its block"
        yield f"Each trial was taken to offer {offered_text}."


def _describe_data(import_result: ImportResult, fit_set: ModelFitSet) -> Iterator[str]:
    """Yield the sentences on the participants, their trials, and how the data was read."""
    dataset, trial_counts = import_result.dataset, fit_set.packed_trials.scored_trial_counts
    participant_text = format_count(len(set(dataset.participants)), "participant")
    behavior_text = f"{dataset.behavior_name}s"
    trials_text = " to ".join(
        f"{count:,}" for count in sorted({trial_counts.min(), trial_counts.max()})
    )
    condition_text = ", separately in each condition," if is_within_participants(fit_set) else ""
    trials_text += " trials each" if len(dataset.participants) > 1 else " trials"
    yield (
        f"We fitted the {behavior_text} of {participant_text} ({trials_text})"
        f"{condition_text} with Rescorla-Wagner Lab {__version__}."
    )
    yield from describe_groups(import_result, fit_set)
    yield from describe_exclusions(import_result, fit_set)
    yield describe_row_counts(import_result)
    yield from _describe_import_decisions(import_result)
    if dataset.block_indices[-1] >= len(dataset.participants):
        yield "Learning started again in each block."
    elif is_within_participants(fit_set):
        yield "Learning started again in each condition, and carried on through its trials."
    else:
        yield "Learning carried on through all of a participant's trials."
    if dataset.get_missed_mask().any():
        yield dataset.missed_trial_note
    if isinstance(dataset, ChoiceDataset) and dataset.forced_mask is not None:
        yield "A forced choice was not scored, but was learned from as any other choice."
    if not fit_set.packed_trials.has_complete_feedback:
        yield "Values did not change on trials without feedback."
    if fit_set.packed_trials.forgone_outcomes is not None:
        yield (
            "An unchosen option whose outcome was shown was updated as if it had been chosen, "
            "within the same trial. This did not count as a choice."
        )


def _describe_observation_model(behavior_model: BehaviorModel) -> str:
    """Return the text on how `behavior_model` maps learned values to behavior."""
    signal = (
        "the mean attention to the cues present"
        if behavior_model.uses_attention
        else "the prediction"
    )
    signal_names = {"slope": signal} | {
        component.parameter.key: component.signal_name
        for component in COMPONENTS.values()
        if component.parameter
    }
    linear_predictor = " + ".join(
        key if key == "intercept" else f"{key} × {signal_names.get(key, 'V')}"
        for key in behavior_model.observation_model.signal_keys
    )
    match behavior_model.observation_model:
        case GaussianResponse():
            return (
                f"The response was {linear_predictor}, taken before the outcome, "
                "plus Gaussian noise."
            )
        case LogisticResponse():
            return (
                f"The log odds of the higher response were {linear_predictor}, "
                "taken before the outcome."
            )
        case SoftmaxPolicy():
            return f"Choices followed a softmax of {linear_predictor} over the options offered."
        case WinStayLoseShiftPolicy():
            return (
                "After an outcome above start the choice was repeated, and otherwise another "
                "option was picked evenly. With the chance lapse, any was."
            )
        case FixedBiasPolicy():
            return "The first option had the chance bias, and the others shared the rest."
    return behavior_model.description


def _format_participant_value(value: ParticipantValue, model_fit: ModelFit) -> str:
    """Format `value`, or its range if it differs between the participants of `model_fit`."""
    value = collapse_values(select_values(value, model_fit.participant_indices))
    low, high = (_format_rounded(float(extremum(value))) for extremum in (np.min, np.max))
    return f"between {low} and {high} by participant" if np.ndim(value) else low


def _describe_parameters(model_fit: ModelFit) -> Iterator[str]:
    """Yield the sentences on the free and fixed parameters of one of `subgroup_fits`."""
    constraints = model_fit.objective.constraints
    format_value = partial(_format_participant_value, model_fit=model_fit)
    free_texts = [
        f"{key} ({format_value(low)} to {format_value(high)}"
        + (f", prior {constraints.priors[key]})" if key in constraints.priors else ")")
        for key, (low, high) in constraints.bounds.items()
    ]
    slope_text = "0 or less, " if model_fit.behavior_model.is_falling else "0 or more, "
    free_texts += [
        f"{key} ({slope_text if key.partition('[')[0] == 'slope' else ''}in closed form)"
        for key in constraints.closed_form_keys
    ]
    if free_texts:
        yield f"Free: {join_names(free_texts, _MAX_LISTED_NAMES)}."
    if constraints.fixed_values:
        fixed_texts = (
            f"{key} = {format_value(value)}" for key, value in constraints.fixed_values.items()
        )
        yield f"Fixed: {join_names(fixed_texts, _MAX_LISTED_NAMES)}."


def _describe_model(model_fit: ModelFit) -> Iterator[str]:
    """Yield the sentences on one model's equations, and its free and fixed parameters."""
    behavior_model = model_fit.behavior_model
    yield f"Model: {behavior_model.name}."
    for learning_model in behavior_model.learning_models:
        if learning_model.source:
            yield f"Learning followed {learning_model.source}, with λ as the outcome."
        else:
            yield learning_model.terms
    if np.any(behavior_model.outcome_scale != 1):
        scale_text = _format_participant_value(behavior_model.outcome_scale, model_fit)
        yield f"Outcomes were divided by {scale_text}, the largest."
    for subgroup_fit in model_fit.subgroup_fits:
        if model_fit.merged_fits:
            is_binary = isinstance(subgroup_fit.behavior_model.observation_model, LogisticResponse)
            count_text = format_count(len(subgroup_fit.participant_indices), "participant")
            yield f"For {count_text} with {'binary' if is_binary else 'continuous'} responses:"
        yield _describe_observation_model(subgroup_fit.behavior_model)
        yield from _describe_parameters(subgroup_fit)
    yield from (component.methods for component in behavior_model.components)


def _describe_participant_defaults(fit_set: ModelFitSet) -> Iterator[str]:
    """Yield the rule for the defaults, if the participants' outcomes have different ranges."""
    behavior_models = [model_fit.behavior_model for model_fit in fit_set.model_fits]
    if any(np.ndim(model.initial_values + model.outcome_span) for model in behavior_models):
        start_text = (
            " The default start was its midpoint."
            if isinstance(fit_set.dataset, ChoiceDataset)
            else ""
        )
        yield (
            "Defaults that depend on the range of the outcomes used each participant's own range "
            f"(from 0 if their outcomes never varied, and 0 to 1 if all were 0).{start_text}"
        )


def build_fit_methods(
    import_result: ImportResult,
    comparison: ModelComparison,
    command: str,
    *,
    include_intervals: bool = True,
) -> FitMethods:
    """Return the methods section of `comparison`: the data, models, estimation and tests."""
    fit_set = comparison.fit_set
    sections = [
        chain(_describe_data(import_result, fit_set), _describe_participant_defaults(fit_set)),
        *map(_describe_model, fit_set.model_fits),
        describe_estimation(fit_set, include_intervals=include_intervals),
        chain(describe_comparison_method(comparison), [describe_predictive_method()]),
        describe_effect_method(fit_set),
    ]
    learning_models = [
        learning_model
        for model_fit in fit_set.model_fits
        for learning_model in model_fit.behavior_model.learning_models
    ]
    references = {
        reference for learning_model in learning_models for reference in learning_model.references
    }
    references |= {
        reference
        for model_fit in fit_set.model_fits
        for component in model_fit.behavior_model.components
        for reference in component.references
    }
    section_texts = (" ".join(filter(None, sentences)) for sentences in sections)
    paragraph = "\n\n".join(filter(None, section_texts))
    references |= {text for citation, text in METHOD_REFERENCES.items() if citation in paragraph}
    return FitMethods(paragraph, tuple(sorted(references)), command)
