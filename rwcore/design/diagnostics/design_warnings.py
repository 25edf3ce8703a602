"""Diagnostics for settings and phase options that are unused, or outside the model's range."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from rwcore.common.parameter import format_number, quote_text
from rwcore.design.errors import Diagnostic, SuggestedFix, format_unique_list
from rwcore.design.group_schema import DesignPhase, Group, has_key_scope
from rwcore.design.parser.phase_grammar import REPEAT, find_decimal_interpretation
from rwcore.design.parser.phase_names import parse_phase_names
from rwcore.design.parser.settings import ORDERS, get_compared_models, get_primary_model
from rwcore.design.parser.tokenizer import SourceCell, TokenizedDesign
from rwcore.design.schema import Design
from rwcore.design.setting_key import SINGLE_RATE_KEY, Setting, SettingKey
from rwcore.models.base import Model

_BETA = re.compile(r"(?:betap?|β)(?=\s*=)", re.IGNORECASE)
_THOUSANDS_SETTING = re.compile(
    r"(orders|num_trials|repeat)\s*=\s*([0-9]+[.,]000)\b", re.IGNORECASE
)
_UNUSED_OPTION_ADVICE = {
    "beta": "A phase's beta is for its reinforced trials, and there are none. "
    "For trials without the outcome, write betan=.",
    "betan": "A phase's betan is for its trials without the outcome, and there are none. "
    "For reinforced trials, write beta=.",
    "lambda": "A phase's lambda is for its reinforced trials that have no λ of their own, "
    "and there are none. For a weaker outcome, write, say, A+[0.5].",
}


class _PhaseOption(NamedTuple):
    """An explicit `beta`, `betan` or `lambda` of one phase."""

    setting: tuple[int, str, float]
    """The 1-based phase number, the key and the value."""
    is_unused: bool
    can_use_betan: bool
    """Whether `betan` would affect the phase, which does not set it."""
    phase_label: str
    cell: SourceCell


def _check_shadowed_group_values(design: Design) -> Iterator[Diagnostic]:
    """Yield a diagnostic for a group's value that a cue-scoped or outcome-scoped value shadows."""
    wide_scopes = {
        (key.name, key.group) for key in design.parameter_values if not (key.cue or key.outcome)
    }
    narrow_keys = [
        key for key in design.parameter_values if not key.group and (key.cue or key.outcome)
    ]
    shadowed_keys = [
        key._replace(group=group.name)
        for group in design.groups
        for key in narrow_keys
        if (key.name, group.name) in wide_scopes
        and has_key_scope(key, [group])
        and design.find_source_keys(key, group) == (key,)
    ]
    if shadowed_keys:
        yield Diagnostic(
            "A cue's or an outcome's own value wins over a group's shared one. To change it in "
            f"that group too, state {format_unique_list(shadowed_keys)}."
        )


def diagnose_settings(
    design: Design, settings: list[Setting], unused_keys: list[SettingKey]
) -> Iterator[Diagnostic]:
    """Yield diagnostics for unused, shadowed and duplicate settings."""
    registry = design.spec.registry
    model, compared_models = design.model, get_compared_models(settings, registry)
    # An unscoped key is not reported as unused if any compared model defines it.
    all_models = (
        [get_primary_model(settings, registry), *compared_models] if compared_models else []
    )
    relevant_models = all_models if model in all_models else [model]
    settings = [setting for setting in settings if setting.model_id in ("", model.id)]
    if unknown_names := [
        key.name
        for key in unused_keys
        if not any(relevant_model.find_parameter(key.name) for relevant_model in relevant_models)
    ]:
        yield Diagnostic(
            f"Not used by this model ({model.name}): {format_unique_list(unknown_names)}."
        )
    unmatched_keys = [key for key in unused_keys if model.find_parameter(key.name)]
    for scope_description in dict.fromkeys(key.scope_description for key in unmatched_keys):
        keys = format_unique_list(
            key for key in unmatched_keys if key.scope_description == scope_description
        )
        yield Diagnostic(f"Not used, as the design has no such {scope_description}: {keys}.")
    yield from _check_shadowed_group_values(design)
    single_rate_groups = {
        setting.key.group
        for setting in settings
        if setting.key.name == SINGLE_RATE_KEY and setting.resolve_key(model).name == "alpha"
    }
    if any(
        design.resolve_value(SettingKey("beta"), group) != 1
        for group in design.groups
        if single_rate_groups & {"", group.name}
    ):
        yield Diagnostic("k was read as alpha, so the rate is k × beta. For k alone, write beta=1.")
    first_values: dict[tuple[str, SettingKey], str] = {}
    duplicate_keys = [
        setting.qualified_key
        for setting in settings
        if first_values.setdefault((setting.model_id, setting.resolve_key(model)), setting.value)
        != setting.value
    ]
    if duplicate_keys:
        yield Diagnostic(
            f"Set more than once, and the last value counts: {format_unique_list(duplicate_keys)}."
        )


def _find_unused_options(model: Model, group: Group, phase: DesignPhase) -> set[str]:
    """Return the option keys that would affect no trial of `phase`."""
    training_types = [trial_type for trial_type in phase.trial_types if not trial_type.is_probe]
    reinforced_types = [
        trial_type
        for trial_type in training_types
        if trial_type.outcomes and trial_type.probability > 0
    ]
    omits_outcome = any(
        trial_type.probability < 1 or len(trial_type.outcomes) < len(group.outcome_names)
        for trial_type in training_types
    )
    usage_by_key = {
        "beta": reinforced_types,
        # In the attention models, `betan` applies whenever the prediction error is negative.
        "betan": omits_outcome if model.has_one_beta else training_types,
        "lambda": phase.lam == 0 or any(trial_type.lam is None for trial_type in reinforced_types),
    }
    return {key for key, is_used in usage_by_key.items() if not is_used}


def _iter_phase_options(design: Design, tokens: TokenizedDesign) -> Iterator[_PhaseOption]:
    """Yield each explicit `beta`, `betan` and `lambda` in the phases of `design`."""
    for group, row in zip(design.groups, tokens.nonempty_rows, strict=True):
        for phase_number, (phase, cell) in enumerate(
            zip(group.phases, row[1:], strict=False), start=1
        ):
            values = {"beta": phase.beta, "betan": phase.betan, "lambda": phase.lam}
            if explicit_values := {
                key: value for key, value in values.items() if value is not None
            }:
                unused_keys, phase_label = (
                    _find_unused_options(design.model, group, phase),
                    f"phase {phase_number} of {quote_text(group.name)}",
                )
                can_use_betan = "betan" not in unused_keys | explicit_values.keys()
                for key, value in explicit_values.items():
                    yield _PhaseOption(
                        (phase_number, key, value),
                        key in unused_keys,
                        can_use_betan,
                        phase_label,
                        cell,
                    )


def _check_unused_options(design: Design, tokens: TokenizedDesign) -> Iterator[Diagnostic]:
    """Yield a diagnostic for each phase option key that has no effect where it is set."""
    options = list(_iter_phase_options(design, tokens))
    # PALMS's files for its attention models repeat a phase's values in an unreinforced control.
    copied_settings = (
        set()
        if design.model.has_one_beta
        else {option.setting for option in options if not option.is_unused}
    )
    for key, advice in _UNUSED_OPTION_ADVICE.items():
        unused_options = [
            option
            for option in options
            if option.is_unused
            and option.setting[1] == key
            and option.setting not in copied_settings
        ]
        if not unused_options:
            continue
        replacements = {
            option.cell: _BETA.sub("betan", option.cell.text)
            for option in unused_options
            if option.can_use_betan
        }
        yield Diagnostic(
            f"Not used: {key}= in "
            f"{format_unique_list(option.phase_label for option in unused_options)}. {advice}",
            SuggestedFix("Change it to betan=", tokens.replace_cells(replacements))
            if key == "beta" and replacements
            else None,
        )


def _iter_delivered_lambdas(design: Design) -> Iterator[float]:
    """Yield the λ of each outcome of each trial type in `design`."""
    for group in design.groups:
        for phase in group.phases:
            for trial_type in phase.trial_types:
                explicit_lambda = phase.lam if trial_type.lam is None else trial_type.lam
                for outcome in trial_type.outcomes:
                    (source_key,) = design.find_source_keys(
                        SettingKey("lambda", outcome=outcome), group
                    )
                    yield (
                        design.parameter_values[source_key]
                        if explicit_lambda is None
                        else explicit_lambda
                    )


def _check_outcome_range(design: Design) -> Iterator[Diagnostic]:
    """Yield diagnostics for a λ or an initial strength outside the model's `outcome_range`."""
    if not (outcome_range := design.model.outcome_range):
        return
    prefix = f"This model ({design.model.name}) was not made for"
    if out_of_range_values := [
        lam
        for lam in _iter_delivered_lambdas(design)
        if not outcome_range.low <= lam <= outcome_range.high
    ]:
        yield Diagnostic(
            f"{prefix} λ = {format_unique_list(map(format_number, out_of_range_values))}. "
            f"{outcome_range.explanation}"
        )
    initial_strengths = [value for key, value in design.parameter_values.items() if key.name == "v"]
    if out_of_range_values := [
        strength for strength in initial_strengths if abs(strength) > outcome_range.high
    ]:
        yield Diagnostic(
            f"{prefix} v = {format_unique_list(map(format_number, out_of_range_values))}. "
            f"{outcome_range.explanation}"
        )


def _check_thousands_separators(tokens: TokenizedDesign) -> Iterator[Diagnostic]:
    """Yield a diagnostic for an integer such as `50,000` that was parsed as a decimal."""
    cells = (*tokens.setting_cells, *(cell for row in tokens.rows for cell in row[1:]))
    matches = (
        match
        for cell in cells
        if "000" in cell.text
        for match in _THOUSANDS_SETTING.finditer(cell.text)
    )
    for key, text in {match[1]: match[2] for match in matches}.items():
        parameter = REPEAT if key.lower() == REPEAT.key else ORDERS
        if decimal_text := find_decimal_interpretation(parameter, text):
            yield Diagnostic(
                f"{key}={text} was read as {decimal_text}, with three decimals. As thousands, it "
                f"would pass the limit of {parameter.high:,}."
            )


def _check_unused_carries(design: Design) -> Iterator[Diagnostic]:
    """Yield diagnostics for `carry` flags that transfer no attention."""
    model = design.model
    carry_phases = [
        (group, index)
        for group in design.groups
        for index, phase in enumerate(group.phases)
        if phase.carry
    ]
    unused_labels = [
        f"phase {index + 1} of {quote_text(group.name)}"
        for group, index in carry_phases
        if all(transfer.phase_index != index for transfer in group.attention_transfers.values())
    ]
    if unused_labels:
        yield Diagnostic(
            f"Not used: carry in {format_unique_list(unused_labels)}. It is for a phase that "
            "brings in a new outcome after others. With the same outcome, attention stays as it "
            "is."
        )
    if len(carry_phases) > len(unused_labels) and not model.inner_state_labels:
        yield Diagnostic(f"In this model ({model.name}), there is no attention to carry.")


def diagnose_design(design: Design, tokens: TokenizedDesign) -> Iterator[Diagnostic]:
    """Yield diagnostics for the values, phase options, phase names and empty groups of `design`."""
    model, groups = design.model, design.groups
    yield from _check_thousands_separators(tokens)
    yield from _check_unused_options(design, tokens)
    yield from _check_outcome_range(design)
    yield from _check_unused_carries(design)
    if not model.wait and any(phase.wait for group in groups for phase in group.phases):
        yield Diagnostic(f"In this model ({model.name}), nothing changes during a wait.")
    names = parse_phase_names(tokens._replace(header_cells=()), design.directives)
    if extra_names := names[max(map(len, tokens.rows)) - 1 :]:
        yield Diagnostic(
            "There are more names than phases. Not used: "
            f"{format_unique_list(map(quote_text, extra_names))}."
        )
    if empty_group_names := [quote_text(group.name) for group in groups if not group.trial_count]:
        yield Diagnostic(f"No trials in {format_unique_list(empty_group_names)}.")
