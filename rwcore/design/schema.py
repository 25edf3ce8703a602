"""The design schema: the parsed `DesignSpec`, and the `Design` that binds it to a model."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from rwcore.common.parameter import format_number
from rwcore.design.cue_names import get_cue_sort_key
from rwcore.design.errors import DesignError, Diagnostic, SourceLocation
from rwcore.design.group_schema import Group, GroupTable, has_key_scope
from rwcore.design.setting_key import Override, Setting, fill_defaults, find_linked_keys
from rwcore.design.setting_key import SettingKey as SettingKey
from rwcore.models.base import Model
from rwcore.models.registry import ModelRegistry

CONFIGURAL_PRODUCT_KEYS = ("alpha", "salience")


class Directive(NamedTuple):
    """An `@` entry whose value is free text, which the design parser does not interpret."""

    name: str
    """In lower case, as `predict` or `figure.title`."""
    text: str
    location: SourceLocation
    """The location of the start of `text`."""


@dataclass(frozen=True)
class DesignSpec:
    """A parsed text, independent of any model. `text` and `registry` determine the other fields."""

    text: str
    registry: ModelRegistry = field(repr=False)
    """The models whose ids and parameters `text` may name."""
    table: GroupTable = field(hash=False, repr=False)
    settings: tuple[Setting, ...] = field(hash=False, repr=False)
    directives: tuple[Directive, ...] = field(hash=False, repr=False)
    phase_names: tuple[str, ...] = field(hash=False, repr=False)
    """One for each phase of the longest group, with "" for an unnamed phase."""


@dataclass(frozen=True)
class DesignDocument:
    """The source of a design, and its diagnostics. The engine reads none of it."""

    spec: DesignSpec
    overrides: tuple[Override, ...] = ()
    remarks: tuple[Diagnostic, ...] = ()


class DesignInputs(NamedTuple):
    """Everything that determines a design's results: a hashable key for caches of results."""

    model: Model
    groups: tuple[Group, ...]
    parameter_values: frozenset[tuple[SettingKey, float]]
    linked_keys: frozenset[tuple[SettingKey, SettingKey]]
    """Included because a sweep or a robustness sample varies a linked key with its source."""
    orders: int
    seed: int
    has_configural_cues: bool


@dataclass(frozen=True)
class Design:
    """An immutable design bound to a model, as `read_design` returns it.

    Pass it to `simulate` in place of text. Equal designs have equal `inputs` and an equal
    `document`; compare `inputs` to ignore spelling and comments.

    Attributes:
        model: The learning model.
        groups: The groups in text order, each with its phases.
        parameter_values: The value of every model parameter, and of every key that is scoped to a
            cue, an outcome or a group.
        orders: The number of random trial sequences that are averaged.
        seed: The seed of the random sequences.
        has_configural_cues: Whether `@configural_cues` is on for all groups.
        linked_keys: The source key of each parameter that defaults to another's value.
        document: The parsed text, the overrides and the diagnostics.
    """

    model: Model
    groups: tuple[Group, ...]
    parameter_values: Mapping[SettingKey, float] = field(hash=False)
    orders: int
    seed: int
    has_configural_cues: bool
    linked_keys: Mapping[SettingKey, SettingKey] = field(hash=False, repr=False)
    document: DesignDocument = field(repr=False)

    @cached_property
    def inputs(self) -> DesignInputs:
        """The simulation inputs, which are equal for texts that differ only in spelling."""
        return DesignInputs(
            self.model,
            self.groups,
            frozenset(self.parameter_values.items()),
            frozenset(self.linked_keys.items()),
            self.orders,
            self.seed,
            self.has_configural_cues,
        )

    @property
    def spec(self) -> DesignSpec:
        return self.document.spec

    @property
    def text(self) -> str:
        return self.spec.text

    @property
    def directives(self) -> tuple[Directive, ...]:
        return self.spec.directives

    @property
    def phase_names(self) -> tuple[str, ...]:
        return self.spec.phase_names

    @property
    def remarks(self) -> tuple[Diagnostic, ...]:
        """The diagnostics, such as a probable typo or an unused setting."""
        return self.document.remarks

    @property
    def notes(self) -> tuple[str, ...]:
        """The message of each diagnostic in `remarks`."""
        return tuple(diagnostic.text for diagnostic in self.remarks)

    @property
    def independent_values(self) -> dict[SettingKey, float]:
        """`parameter_values` without the linked keys."""
        return {
            key: value
            for key, value in self.parameter_values.items()
            if key not in self.linked_keys
        }

    def get_phase_name(self, phase_number: int) -> str:
        """Return the name of the 1-based `phase_number`, or a default such as "Phase 2"."""
        return "".join(self.phase_names[phase_number - 1 : phase_number]) or f"Phase {phase_number}"

    @cached_property
    def cue_names(self) -> tuple[str, ...]:
        return tuple(
            sorted({cue for group in self.groups for cue in group.cue_names}, key=get_cue_sort_key)
        )

    @property
    def is_random(self) -> bool:
        return any(group.is_random for group in self.groups)

    @property
    def group_outcome_pairs(self) -> list[tuple[Group, str]]:
        """Each group with each of its outcomes, in the order of a result's runs."""
        return [(group, outcome) for group in self.groups for outcome in group.outcome_names]

    @property
    def nonempty_run_indices(self) -> list[int]:
        """The indices in `group_outcome_pairs` whose group has trials."""
        return [
            run_index
            for run_index, (group, _) in enumerate(self.group_outcome_pairs)
            if group.trial_count
        ]

    def override_values(self, values: Mapping[SettingKey, float]) -> "Design":
        """Return a copy with `values` as explicit settings, or raise DesignError for an invalid
        one.

        The text is not parsed again, so no diagnostics are added. A key with a narrower scope, such
        as a cue or a group, still takes precedence over a wider one.
        """
        if not values:
            return self
        for key, value in values.items():
            parameter = self.model.find_parameter(key.name)
            if not parameter:
                raise DesignError(f"This model ({self.model.name}) has no parameter {key.name}.")
            if key.cue and not parameter.per_cue:
                raise DesignError(f"{key.name} cannot be set per cue.")
            if not has_key_scope(key, self.groups):
                raise DesignError(f"{key}: the design has no such {key.scope_description}.")
            if not parameter.low <= value <= parameter.high:
                bounds = f"{format_number(parameter.low)} and {format_number(parameter.high)}"
                raise DesignError(f"{key} must be between {bounds}, not {format_number(value)}.")
        explicit_values = {**self.independent_values, **values}
        linked_keys = find_linked_keys(self.model, explicit_values)
        return replace(
            self,
            parameter_values=fill_defaults(self.model, explicit_values),
            linked_keys=linked_keys,
        )

    def differs_by_cue(self, name: str, group: Group) -> bool:
        """Return whether the parameter `name` can vary between the cues of `group`."""
        is_product = name in CONFIGURAL_PRODUCT_KEYS and bool(group.configural_members)
        scoped_cues = (
            key.cue
            for key in self.parameter_values
            if key.name == name and key.group in ("", group.name)
        )
        return is_product or any(scoped_cues)

    def find_source_keys(self, key: SettingKey, group: Group) -> tuple[SettingKey, ...]:
        """Return the keys whose values multiply to the value of `key` in `group`.

        This is the narrowest key with a value or, for a configural cue without one, the keys of its
        members. For the same cue and outcome, a group-scoped key takes precedence.
        """
        name, cue, outcome, _ = key
        for scope in ((cue, outcome), (cue, "")) if cue else (("", outcome),):
            if source_key := self._find_scoped_key(group, name, *scope):
                return (source_key,)
        if name in CONFIGURAL_PRODUCT_KEYS and cue in group.configural_members:
            members = (key._replace(cue=member) for member in group.configural_members[cue])
            return tuple(
                source for member in members for source in self.find_source_keys(member, group)
            )
        return (self._find_scoped_key(group, name) or SettingKey(name),)

    def _find_scoped_key(
        self, group: Group, name: str, cue: str = "", outcome: str = ""
    ) -> SettingKey | None:
        """Return the key that has a value for this scope, preferring the one scoped to `group`."""
        for scope in (group.name, ""):
            # A plain tuple is faster to construct than a SettingKey.
            if (key := (name, cue, outcome, scope)) in self.parameter_values:
                return SettingKey(*key)
        return None

    def resolve_value(self, key: SettingKey, group: Group) -> float:
        """Return the effective value of `key` in `group`."""
        return math.prod(
            self.parameter_values[source] for source in self.find_source_keys(key, group)
        )
