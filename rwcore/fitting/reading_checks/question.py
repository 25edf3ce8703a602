"""The question that offers the readings which explain the behavior better."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from rwcore.common.formatting import format_count
from rwcore.common.job import Job
from rwcore.data import Answer, DataError, Question, RawTable, Roles, read_trials
from rwcore.data.options.declaration import OptionType, OptionValue
from rwcore.data.options.roles import IMPORT_OPTIONS
from rwcore.fitting.reading_checks.sample import TrialSample
from rwcore.fitting.reading_checks.search import Finding

MAX_OFFERED_READINGS = 5
_DEFAULT_KEYWORDS = {
    "outcome_type": "reward",
    "response_direction": "rising",
    "returning_block": "same-block",
}


def _describe_finding(finding: Finding) -> str:
    """Return the clauses of the changes of `finding`, joined into one."""
    return ", and ".join(change.description for change in finding.changes)


def _describe_evidence(finding: Finding) -> str:
    """Return a sentence that says how well `finding` explains the behavior."""
    subject = f"The {finding.reading.dataset.behavior_name}s"
    if not finding.is_decisive:
        return f"{subject} do not show whether {_describe_finding(finding)}, which affects the fit."
    return (
        f"{subject} are explained much better if {_describe_finding(finding)}: the log-likelihood "
        f"is higher by {finding.evidence.gain:,.0f} over "
        f"{format_count(len(finding.reading.row_indices), 'trial')}."
    )


def _complete_options(
    tables: Sequence[RawTable], explicit_roles: Roles, finding: Finding
) -> Job[dict[str, Any] | None]:
    """Return the options that give `finding` on all rows, or None if some row does not allow it."""
    options: dict[str, Any] = {
        name: value
        for name, value in finding.reading.changes.items()
        if value or IMPORT_OPTIONS[name].type is not OptionType.KEYWORD
    }
    try:
        yield from read_trials(tables, replace(explicit_roles, **options))
    except Question as question:
        if question.role == "restarts" and "block" in options:
            options["restarts"] = "same-block"
    except DataError:
        return None
    return options


def _build_present_answer(roles: Roles, findings: Sequence[Finding]) -> Answer:
    """Build the answer that makes enough of `roles` explicit to exclude all `findings`."""
    options: dict[str, OptionValue] = {}
    for finding in findings:
        name = next(iter(finding.changes[0].options))
        empty_value = "" if IMPORT_OPTIONS[name].is_scalar else ()
        options[name] = getattr(roles, name) or _DEFAULT_KEYWORDS.get(name, empty_value)
    return Answer(options, "Keep the present reading")


def build_reading_question(
    tables: Sequence[RawTable],
    explicit_roles: Roles,
    sample: TrialSample,
    findings: Sequence[Finding],
) -> Job[Question | None]:
    """Build the question that offers `findings`, or None if none is valid for all of `tables`."""
    answers, offered = [], []
    for finding in findings[:MAX_OFFERED_READINGS]:
        if options := (yield from _complete_options(tables, explicit_roles, finding)):
            description, column = _describe_finding(finding), finding.changes[-1].column
            sample_values = column.sample_values if column else ()
            answers.append(Answer(options, description[0].upper() + description[1:], sample_values))
            offered.append(finding)
    if not offered:
        return None
    best = offered[0]
    role = next(iter(answers[0].options))
    answers.insert(
        len(answers) if best.evidence.gain >= 0 else 0,
        _build_present_answer(sample.roles, findings),
    )
    return Question(f"{_describe_evidence(best)} Which describes the experiment?", role, answers)
