"""The `Hypothesis` type, and the canonical text of hypotheses, operands and probes."""

from collections.abc import Iterable
from typing import NamedTuple

from rwcore.common.parameter import format_number
from rwcore.design import Design
from rwcore.engine.probes import ProbeKey, list_probes
from rwcore.hypotheses.contrast import Operand, OperandComparison, ProbeReference, find_probe


class Hypothesis(NamedTuple):
    """A comparison with its operands in source order. Each operand's label is its text."""

    left: Operand
    operator: str
    """Either "<" or ">"."""
    right: Operand

    @property
    def ordered_comparison(self) -> OperandComparison:
        """The comparison as (higher, lower)."""
        operands = (self.left, self.right)
        return OperandComparison(*(operands if self.operator == ">" else reversed(operands)))

    def __str__(self) -> str:
        return f"{self.left.label} {self.operator} {self.right.label}"


def format_hypotheses(hypotheses: Iterable[Hypothesis]) -> str:
    """Return the text of `hypotheses`, joined by "and"."""
    return " and ".join(map(str, hypotheses))


def list_spellings(prefix: str, name: str) -> Iterable[str]:
    """Return the accepted spellings of `name`. `prefix` is "group" or "phase"."""
    return name, f"{prefix} {name}", f'"{name}"', f"“{name}”"


def format_probe(probe: ProbeKey, design: Design) -> str:
    """Return the text of `probe`, with its group, phase and outcome where they are ambiguous."""
    group = next(group for group in design.groups if group.name == probe.group)
    text = probe.compound
    if len(design.groups) > 1:
        numbered_name = f"group {design.groups.index(group) + 1}"
        # A semicolon would terminate the directive, so such a group is referenced by number.
        text += f" in {numbered_name if ';' in group.name else group.name}"
    label = f"#{probe.compound}"
    probed_phase_count = sum(
        any(trial_type.presentation_label == label for trial_type in phase.trial_types)
        for phase in group.phases
    )
    if probed_phase_count > 1:
        text += f" in phase {probe.phase_number}"
    return f"{text} for {probe.outcome}" if len(group.outcome_names) > 1 else text


def format_operand(operand: Operand, design: Design) -> str:
    """Return the text of a probe or a difference, in a form that `parse_hypothesis` accepts."""
    terms = (
        term for term in (operand.term, operand.subtracted_term) if isinstance(term, ProbeReference)
    )
    text = " − ".join(format_probe(find_probe(term, list_probes(design)), design) for term in terms)
    if operand.factor == 1:
        return text
    return f"{format_number(operand.factor)} × {f'({text})' if operand.subtracted_term else text}"
