"""Prose descriptions of a design's phases and trial types."""

from rwcore.common.parameter import format_number, truncate_text
from rwcore.design import DesignPhase, TrialType
from rwcore.design.group_schema import DEFAULT_OUTCOME
from rwlab.ui.components.markup import format_count

MAX_DESCRIBED_TRIAL_TYPES = 4


def _describe_trial_type(count: int, trial_type: TrialType) -> str:
    """Describe `count` trials of `trial_type`, as in "10 × A and B → outcome"."""
    # Separate the cues, so that 10CS+ is not misread as a single cue.
    compound = truncate_text(
        " and ".join(trial_type.cues) if len(trial_type.cues) == 2 else ", ".join(trial_type.cues),
        60,
    )
    if trial_type.is_probe:
        return f"{format_count(count, 'test')} of {compound}"
    if trial_type.sign == "-":
        return f"{count:,} × {compound}, no outcome"
    outcome = (
        "outcome"
        if trial_type.outcomes == (DEFAULT_OUTCOME,)
        else " and ".join(trial_type.outcomes)
    )
    details = [f"λ = {format_number(trial_type.lam)}"] if trial_type.lam is not None else []
    if trial_type.probability < 1:
        details.append(f"{trial_type.probability * 100:g}% of the time")
    if trial_type.sign == "++":
        details.append("β doubled")
    return f"{count:,} × {compound} → {', '.join([outcome, *details])}"


def describe_phase(phase: DesignPhase, separator: str = "; ") -> str:
    """Describe the trials, order and parameter overrides of `phase`, joined by `separator`."""
    clauses = [f"wait {format_count(phase.wait, 'step')}"] if phase.wait else []
    if phase.reset:
        clauses.append("strengths start again")
    if phase.carry:
        clauses.append("attention carries over")
    clauses += [
        _describe_trial_type(count, trial_type)
        for count, trial_type in phase.counted_trial_types[:MAX_DESCRIBED_TRIAL_TYPES]
    ]
    if len(phase.counted_trial_types) > MAX_DESCRIBED_TRIAL_TYPES:
        clauses.append(f"and {len(phase.counted_trial_types) - MAX_DESCRIBED_TRIAL_TYPES:,} more")
    order_clauses = ["shuffled"] if phase.shuffled else []
    if phase.repeat > 1:
        order_clauses.append(f"repeated {phase.repeat:,} times")
    if order_clauses:
        clauses.append(" and ".join(order_clauses))
    overrides = (
        ("λ", phase.lam, "with"),
        ("β", phase.beta, "with"),
        ("β⁻", phase.betan, "without"),
    )
    clauses += [
        f"{symbol} = {format_number(value)} on trials {preposition} the outcome"
        for symbol, value, preposition in overrides
        if value is not None
    ]
    if order_clauses and len(phase.counted_trial_types) > 1:
        clauses.append(f"{format_count(phase.trial_count, 'trial')} in all")
    return separator.join(clauses) or "no trials"
