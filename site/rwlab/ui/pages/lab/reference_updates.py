"""Updates to `@predict` and `@figure.phases` after an edit to the phases or groups."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from rwcore.design import Design, DesignError, editing
from rwcore.engine.probes import list_probes
from rwcore.figures.data_options import parse_phases_option
from rwcore.figures.raw_options import RawOption, format_option_list
from rwcore.hypotheses.contrast import Operand, ProbeReference
from rwcore.hypotheses.formatting import Hypothesis, format_operand
from rwcore.hypotheses.parser import parse_hypothesis
from rwlab.ui.pages.lab.parse_cache import parse_design_text


class _DesignEdit(NamedTuple):
    """A design before and after an edit, and the 1-based number of any removed phase."""

    before: Design
    after: Design
    removed_phase: int | None

    def map_phase_number(self, number: int) -> int | None:
        """Return the new number of phase `number`, or None if it was removed."""
        if self.removed_phase is None or number < self.removed_phase:
            return number
        return number - 1 if number > self.removed_phase else None


def _update_term(term: ProbeReference, edit: _DesignEdit) -> ProbeReference | None:
    """Return `term` with its phase number in `edit.after`, or None if its probe was removed."""
    phase = edit.map_phase_number(term.phase or 0)
    updated = term._replace(phase=phase)
    return updated if phase and any(map(updated.matches_probe, list_probes(edit.after))) else None


def _rewrite_operand(operand: Operand, edit: _DesignEdit) -> str | None:
    """Return the text of `operand` in `edit.after`, or None if one of its probes was removed."""
    if not isinstance(operand.term, ProbeReference):
        return operand.label
    term, subtracted_term = (
        _update_term(operand.term, edit),
        operand.subtracted_term and _update_term(operand.subtracted_term, edit),
    )
    if not term or (operand.subtracted_term and not subtracted_term):
        return None
    return format_operand(operand._replace(term=term, subtracted_term=subtracted_term), edit.after)


def _try_parse_hypothesis(text: str, design: Design) -> Hypothesis | None:
    with suppress(DesignError):
        return parse_hypothesis(text, design)
    return None


def _update_hypotheses(texts: list[str], edit: _DesignEdit) -> Iterator[str]:
    """Yield each of `texts`, rewritten to refer to the same probes after `edit`.

    A hypothesis whose probe was removed is kept for the user to fix, unless it would now silently
    refer to another probe.
    """
    for text in texts:
        hypothesis = _try_parse_hypothesis(text, edit.before)
        operands = (
            [_rewrite_operand(operand, edit) for operand in (hypothesis.left, hypothesis.right)]
            if hypothesis
            else []
        )
        if hypothesis and all(operands):
            yield f"{operands[0]} {hypothesis.operator} {operands[1]}"
        elif not (hypothesis and _try_parse_hypothesis(text, edit.after)):
            yield text


def _renumber_phases(text: str, edit: _DesignEdit) -> list[str]:
    """Return the `figure.phases` values that select the same phases as `text` did."""
    with suppress(DesignError):
        numbers = list(
            map(
                edit.map_phase_number,
                parse_phases_option(RawOption("phases", text), edit.before, ""),
            )
        )
        return [format_option_list(filter(None, numbers))] if any(numbers) else []
    return [text]


def update_references(before: str, after: str, removed_phase: int | None = None) -> str:
    """Return the text `after`, with its directives referring to what they did in `before`."""
    old_designs, new_designs = (
        parse_design_text(text, notes=False).designs for text in (before, after)
    )
    if not (old_designs and new_designs and old_designs[0].directives):
        return after
    edit = _DesignEdit(old_designs[0], new_designs[0], removed_phase)
    if hypothesis_texts := editing.get_directives(after, "predict"):
        after = editing.set_directives(
            after, "predict", list(_update_hypotheses(hypothesis_texts, edit))
        )
    for text in editing.get_directives(after, "figure.phases")[-1:]:
        after = editing.set_directives(after, "figure.phases", _renumber_phases(text, edit))
    return after
