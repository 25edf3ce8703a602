"""The schema of a design's table: trial types, phases and groups."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

from rwcore.common.parameter import format_number
from rwcore.design.cue_names import find_configural_cue, get_cue_sort_key
from rwcore.design.errors import START_LOCATION, DesignError, SourceLocation
from rwcore.design.setting_key import SettingKey as SettingKey
from rwcore.models.base import DesignFeature

DEFAULT_OUTCOME = "US"


class TrialType(NamedTuple):
    """A compound of cues and its reinforcement. `lam` overrides the phase's λ."""

    cues: tuple[str, ...]
    sign: str
    """One of "+", "++", "-", or "#" for a probe."""
    lam: float | None = None
    probability: float = 1.0
    outcomes: tuple[str, ...] = ()
    """The outcomes that a reinforced trial delivers."""

    @property
    def is_probe(self) -> bool:
        return self.sign == "#"

    @property
    def compound_name(self) -> str:
        return "".join(self.cues)

    @property
    def presentation_label(self) -> str:
        """The compound's name, with `#` for a probe and without the outcome."""
        return f"#{self.compound_name}" if self.is_probe else self.compound_name

    def __str__(self) -> str:
        details = [outcome for outcome in self.outcomes if self.outcomes != (DEFAULT_OUTCOME,)]
        if self.lam is not None:
            details.append(format_number(self.lam))
        if self.probability != 1:
            details.append(f"{self.probability * 100:.12g}%")
        label = self.presentation_label if self.is_probe else self.presentation_label + self.sign
        return f"{label}[{' '.join(details)}]" if details else label


@dataclass(frozen=True)
class DesignPhase:
    """One phase of a group: its trial types and its phase options."""

    counted_trial_types: tuple[tuple[int, TrialType], ...] = ()
    """The (count, trial type) pairs of one repetition."""
    shuffled: bool = False
    repeat: int = 1
    lam: float | None = None
    beta: float | None = None
    betan: float | None = None
    wait: int = 0
    reset: bool = False
    """Whether the strengths are reinitialized at the start of the phase."""
    carry: bool = False
    """Whether new outcomes inherit the attention learned for earlier outcomes."""

    @cached_property
    def trial_count(self) -> int:
        return self.repeat * sum(count for count, _ in self.counted_trial_types)

    @cached_property
    def trial_types(self) -> tuple[TrialType, ...]:
        return tuple(dict.fromkeys(trial_type for _, trial_type in self.counted_trial_types))

    @cached_property
    def outcome_names(self) -> tuple[str, ...]:
        return tuple(
            dict.fromkeys(
                outcome for trial_type in self.trial_types for outcome in trial_type.outcomes
            )
        )

    @cached_property
    def has_random_order(self) -> bool:
        return self.shuffled and len(self.trial_types) > 1

    @cached_property
    def has_random_outcomes(self) -> bool:
        return any(0 < trial_type.probability < 1 for trial_type in self.trial_types)

    @property
    def is_random(self) -> bool:
        return self.has_random_order or self.has_random_outcomes


class AttentionTransfer(NamedTuple):
    """The phase in which an outcome inherits attention, and the outcomes that it inherits from."""

    phase_index: int
    """0-based."""
    source_outcomes: tuple[str, ...]


@dataclass(frozen=True)
class Group:
    """An experimental group: one row of the design table."""

    name: str
    phases: tuple[DesignPhase, ...]
    has_configural_cues: bool = False
    location: SourceLocation = field(default=START_LOCATION, compare=False, repr=False)

    @cached_property
    def trial_count(self) -> int:
        return sum(phase.trial_count for phase in self.phases)

    @cached_property
    def trial_types(self) -> tuple[TrialType, ...]:
        return tuple(
            dict.fromkeys(trial_type for phase in self.phases for trial_type in phase.trial_types)
        )

    @cached_property
    def is_random(self) -> bool:
        return any(phase.is_random for phase in self.phases)

    @cached_property
    def configural_members(self) -> dict[str, tuple[str, ...]]:
        """The member cues of each configural cue."""
        compounds = (trial_type.cues for trial_type in self.trial_types if self.has_configural_cues)
        return dict(filter(None, map(find_configural_cue, compounds)))

    @cached_property
    def active_cues(self) -> dict[tuple[str, ...], tuple[str, ...]]:
        """The cues that each compound activates, including its configural cue."""
        configural_cues = {members: (name,) for name, members in self.configural_members.items()}
        return {
            trial_type.cues: trial_type.cues + configural_cues.get(trial_type.cues, ())
            for trial_type in self.trial_types
        }

    @cached_property
    def cue_names(self) -> tuple[str, ...]:
        return tuple(
            sorted(
                {cue for cues in self.active_cues.values() for cue in cues}, key=get_cue_sort_key
            )
        )

    @cached_property
    def compound_cue_indices(self) -> dict[tuple[str, ...], list[int]]:
        """`active_cues`, with each cue as its index in `cue_names`."""
        cue_indices = {cue: index for index, cue in enumerate(self.cue_names)}
        return {
            compound: [cue_indices[cue] for cue in cues]
            for compound, cues in self.active_cues.items()
        }

    @cached_property
    def outcome_names(self) -> tuple[str, ...]:
        delivered = dict.fromkeys(
            outcome for trial_type in self.trial_types for outcome in trial_type.outcomes
        )
        return tuple(delivered) or (DEFAULT_OUTCOME,)

    @cached_property
    def attention_transfers(self) -> dict[str, AttentionTransfer]:
        """The transfers by inheriting outcome. The source is the last phase with outcomes."""
        transfers: dict[str, AttentionTransfer] = {}
        source_phase = DesignPhase()
        seen_outcomes: set[str] = set()
        for index, phase in enumerate(self.phases):
            if phase.carry and seen_outcomes:
                new_outcomes = (
                    outcome for outcome in phase.outcome_names if outcome not in seen_outcomes
                )
                transfers |= dict.fromkeys(
                    new_outcomes, AttentionTransfer(index, source_phase.outcome_names)
                )
            seen_outcomes.update(phase.outcome_names)
            source_phase = phase if phase.outcome_names else source_phase
        return transfers

    def find_source_outcomes(self, outcome: str) -> list[str]:
        """Return the outcomes from which `outcome` inherits attention, directly or transitively."""
        reachable_outcomes = [outcome]
        for target in reachable_outcomes:
            if target in self.attention_transfers:
                reachable_outcomes += [
                    source
                    for source in self.attention_transfers[target].source_outcomes
                    if source not in reachable_outcomes
                ]
        return reachable_outcomes[1:]


def has_key_scope(key: SettingKey, groups: Sequence[Group]) -> bool:
    """Return whether the group, cue and outcome of `key` exist in `groups`."""
    matching_groups = [group for group in groups if key.group in ("", group.name)]
    return (
        bool(matching_groups)
        and (not key.cue or any(key.cue in group.cue_names for group in matching_groups))
        and (
            not key.outcome or any(key.outcome in group.outcome_names for group in matching_groups)
        )
    )


@dataclass(frozen=True)
class GroupTable:
    """The parsed rows of a design."""

    groups: tuple[Group, ...]
    required_features: tuple[tuple[DesignFeature, SourceLocation], ...]
    """The features that a model must support, each at its first use, in text order."""
    syntax_error: DesignError | None = None
    """The error at which parsing stopped. `bind_model` raises it unless an error that depends on
    the model comes earlier in the text."""

    @cached_property
    def configural_groups(self) -> tuple[Group, ...]:
        """The groups under `@configural_cues=True`."""
        return tuple(replace(group, has_configural_cues=True) for group in self.groups)
