"""Binding: combining a parsed `DesignSpec`, a model and overrides into a `Design`."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from rwcore.common.parameter import SEED, Parameter
from rwcore.design.cue_names import normalize_configural_name
from rwcore.design.diagnostics.design_warnings import diagnose_design, diagnose_settings
from rwcore.design.diagnostics.notation_warnings import diagnose_trials
from rwcore.design.diagnostics.row_warnings import diagnose_rows, suggest_group_names
from rwcore.design.diagnostics.setting_warnings import check_setting_positions
from rwcore.design.errors import CalmrNotationError, DesignError, Diagnostic, SourceLocation
from rwcore.design.group_schema import Group, has_key_scope
from rwcore.design.limits import check_design_size
from rwcore.design.parser.design_parser import parse_design
from rwcore.design.parser.printed_tables import is_printed_table
from rwcore.design.parser.settings import (
    ORDERS,
    convert_setting_value,
    find_model,
    get_compared_models,
    get_primary_model,
    parse_boolean_setting,
    resolve_setting_group,
    select_settings_for_model,
)
from rwcore.design.parser.tokenizer import tokenize_design
from rwcore.design.schema import Design, DesignDocument, DesignSpec
from rwcore.design.setting_key import (
    GENERAL_KEYS,
    Override,
    Setting,
    SettingKey,
    fill_defaults,
    find_linked_keys,
)
from rwcore.models import MODELS
from rwcore.models.base import DesignFeature, Model
from rwcore.models.registry import ModelRegistry


def read_design(
    text: str,
    model: str | Model | None = None,
    *,
    notes: bool = True,
    registry: ModelRegistry = MODELS,
) -> Design:
    """Parse .rw text and bind it to one model.

    Use `read_designs` to include the models that `@compare` lists.

    Args:
        text: The design text, such as "Paired | 10A+ | #A". This is not a file path.
        model: A `Model`, or a model's id or name. It takes precedence over `@model`.
        notes: Whether to compute diagnostics. Without them, text in which only settings have
            changed is parsed again at little cost.
        registry: The models that `text` and `model` may name.

    Returns:
        The validated `Design`, with a value for every parameter of the model. Its `notes` are
            warnings about text that is valid but probably unintended.

    Raises:
        DesignError: The text is invalid, exceeds a size limit, or uses a feature that the model
            does not support.
    """
    if isinstance(model, str):
        model = find_model(model, registry=registry)
    spec = parse_design(text, registry.add_models([model] if model else []))
    if not model:
        get_compared_models(spec.settings, registry)  # Rejects an unknown name in `@compare`.
        model = get_primary_model(spec.settings, registry)
    return bind_model(spec, model, notes=notes)


def bind_model(
    spec: DesignSpec, model: Model, overrides: Sequence[Override] = (), *, notes: bool = True
) -> Design:
    """Return the design that `spec` describes under `model`, or raise a DesignError.

    Args:
        overrides: Settings that take precedence over the text's, in ascending precedence. Those
            that do not apply to `model` have no effect, but the design retains them.
        notes: Whether to compute diagnostics.
    """
    settings = _select_settings(spec, model, overrides)
    settings_by_key = {setting.key: setting for setting in settings}
    configural_setting = settings_by_key.get(SettingKey("configural_cues"))
    has_configural_cues = False
    if configural_setting and parse_boolean_setting(configural_setting):
        _require_feature(model, DesignFeature.CONFIGURAL_CUES, configural_setting.location)
        has_configural_cues = True
    for feature, location in spec.table.required_features:
        _require_feature(model, feature, location)
    if spec.table.syntax_error:
        raise spec.table.syntax_error
    _require_trials(spec)
    groups = spec.table.configural_groups if has_configural_cues else spec.table.groups
    explicit_values, unused_keys = _resolve_values(settings, model, groups)
    design = Design(
        model,
        groups,
        fill_defaults(model, explicit_values),
        orders=_resolve_integer(ORDERS, settings_by_key),
        seed=_resolve_integer(SEED, settings_by_key),
        has_configural_cues=has_configural_cues,
        linked_keys=find_linked_keys(model, explicit_values),
        document=DesignDocument(spec, tuple(overrides)),
    )
    check_design_size(design)
    return prepend_remarks(design, _collect_diagnostics(design, unused_keys)) if notes else design


def prepend_remarks(design: Design, remarks: Sequence[Diagnostic]) -> Design:
    """Return a copy of `design` with `remarks` before its existing ones."""
    return replace(design, document=replace(design.document, remarks=(*remarks, *design.remarks)))


def _select_settings(
    spec: DesignSpec, model: Model, overrides: Sequence[Override]
) -> list[Setting]:
    """Return the settings and overrides that apply to `model`, in ascending precedence."""
    group_names = [group.name for group in spec.table.groups]
    # Scoping an override to the model ranks it above the text's model-scoped settings.
    override_settings = [
        resolve_setting_group(override.setting, group_names)._replace(model_id=model.id)
        for override in overrides
        if override.setting.applies_to(model)
    ]
    return select_settings_for_model([*spec.settings, *override_settings], model)


def _require_feature(model: Model, feature: DesignFeature, location: SourceLocation | None) -> None:
    """Raise DesignError at `location` if `model` does not support `feature`."""
    if feature in model.unsupported_features:
        message = f"This model ({model.name}) cannot use {feature.value}."
        raise DesignError(f"{message} Remove that, or choose another model.", location)


def _require_trials(spec: DesignSpec) -> None:
    """Raise DesignError if `spec` has no trial to simulate."""
    groups = spec.table.groups
    if any(group.trial_count for group in groups):
        return
    tokens = tokenize_design(spec.text)
    if is_printed_table(tokens.lines):  # knitr's "#>" prefix makes every line a comment.
        raise CalmrNotationError("This looks like a calmr table.")
    message = "There are no trials yet. Write a group such as: Paired | 10A+"
    raise DesignError(message, groups[0].location if groups else None, suggest_group_names(tokens))


def _resolve_integer(parameter: Parameter, settings_by_key: Mapping[SettingKey, Setting]) -> int:
    """Return the value that the settings give the integer `parameter`, or else its default."""
    setting = settings_by_key.get(SettingKey(parameter.key))
    return int(
        convert_setting_value(parameter, setting, parameter.key) if setting else parameter.default
    )


def _resolve_values(
    settings: Sequence[Setting], model: Model, groups: tuple[Group, ...]
) -> tuple[dict[SettingKey, float], list[SettingKey]]:
    """Return the explicit parameter values, and the keys that match no parameter or scope."""
    cues = {cue.casefold(): cue for group in groups for cue in group.cue_names}
    configural_cues = {cue: cue for group in groups for cue in group.configural_members}
    outcomes = {outcome.casefold(): outcome for group in groups for outcome in group.outcome_names}
    values, unused_keys = {}, []
    for setting in settings:
        key = setting.key
        if key.name in GENERAL_KEYS:
            continue
        if key.name == "v" and setting.value != "0":
            _require_feature(model, DesignFeature.STARTING_STRENGTHS, setting.location)
        parameter = model.find_parameter(key.name)
        cue = key.cue and (
            cues.get(key.cue.casefold()) or configural_cues.get(normalize_configural_name(key.cue))
        )
        outcome = key.outcome and outcomes.get(key.outcome.casefold())
        resolved_key = (
            None
            if cue is None or outcome is None
            else SettingKey(key.name, cue, outcome, key.group)
        )
        if parameter and resolved_key and (not key.group or has_key_scope(resolved_key, groups)):
            values[resolved_key] = convert_setting_value(parameter, setting, str(key))
        elif setting.location:
            unused_keys.append(key)
        else:
            raise DesignError(f"In params: {key}: the design has no such {key.scope_description}.")
    return values, unused_keys


def _collect_diagnostics(design: Design, unused_keys: list[SettingKey]) -> list[Diagnostic]:
    """Return every diagnostic of `design`, in display order."""
    tokens, settings = tokenize_design(design.text), list(design.spec.settings)
    row_diagnostics = list(diagnose_rows(tokens, design.groups))
    return [
        *row_diagnostics,
        *diagnose_trials(design, tokens, has_row_diagnostics=bool(row_diagnostics)),
        *diagnose_settings(design, settings, unused_keys),
        *check_setting_positions(tokens, settings, design.directives),
        *diagnose_design(design, tokens),
    ]
