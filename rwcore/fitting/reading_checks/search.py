"""The greedy search for readings that explain the behavior better, or about as well."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, TypeAlias

from rwcore.common.job import Job
from rwcore.data import ChoiceDataset, ResponseDataset, Roles
from rwcore.fitting.reading_checks.candidates import Change, Prior, ReadingView
from rwcore.fitting.reading_checks.choice_candidates import propose_choices
from rwcore.fitting.reading_checks.estimate_change import have_different_estimates
from rwcore.fitting.reading_checks.evidence import (
    MIN_DECISIVE_GAIN,
    MIN_STEP_GAIN,
    Evidence,
    compute_gain,
    confirm_change,
    is_decisive,
    is_plausible,
    is_undecided,
)
from rwcore.fitting.reading_checks.outcome_candidates import (
    propose_codings,
    propose_option_outcomes,
    propose_outcomes,
    propose_reversal,
)
from rwcore.fitting.reading_checks.sample import Reading, TrialSample
from rwcore.fitting.reading_checks.schedule_candidates import propose_blocks, propose_stimuli
from rwcore.fitting.reading_checks.scoring import score_datasets

MAX_ROUNDS = 3
MAX_CONFIRMED_READINGS = 6
_MIN_UNDECIDED_TRIALS = {ChoiceDataset: 48, ResponseDataset: 24}
"""With fewer trials in all, no reading can be ruled out, and the estimates are noise under each."""
_PROPOSERS = (
    propose_blocks,
    propose_choices,
    propose_stimuli,
    propose_codings,
    propose_option_outcomes,
    propose_outcomes,
)
Step: TypeAlias = tuple[Change, ...]
"""Changes that are tried together. The first determines the evidence that they need."""


class Finding(NamedTuple):
    """A reading, the changes that lead to it, and the evidence for them."""

    reading: Reading
    changes: tuple[Change, ...]
    evidence: Evidence
    is_decisive: bool = True
    """False if the behavior only fails to rule the reading out."""


def _sort_findings(findings: Iterable[Finding]) -> list[Finding]:
    """Return `findings` best first, with a penalty for each change. Ties keep their order."""
    return sorted(
        findings,
        key=lambda finding: round(
            MIN_DECISIVE_GAIN * len(finding.changes) - finding.evidence.rank_gain, 6
        ),
    )


def _list_steps(view: ReadingView) -> Job[list[Step]]:
    """Return the candidate changes to the reading of `view` that leave explicit options alone."""
    changes: list[Change] = []
    for propose in _PROPOSERS:
        changes += yield from propose(view)
    changes = [change for change in changes if change.options and view.can_change(*change.options)]
    steps: list[Step] = [(change,) for change in changes]
    reversal = propose_reversal(view)
    if view.can_change(*reversal.options):
        # On a reversed scale, the right stimuli or choices gain nothing by themselves.
        steps += [(change, reversal) for change in changes if change.is_reversed]
    return steps


def _score_steps(sample: TrialSample, parent: Reading, steps: Sequence[Step]) -> Job[list[Finding]]:
    """Return each valid one of `steps`, with its gain over `parent` under Rescorla-Wagner alone."""
    candidates = []
    for step in steps:
        options = dict(parent.changes)
        for change in step:
            options |= change.options
        if reading := (yield from sample.import_trials(options)):
            candidates.append((step, reading))
    if not candidates:
        return []
    datasets = [parent.dataset, *(reading.dataset for _, reading in candidates)]
    parent_score, *scores = yield from score_datasets(datasets, has_rivals=False)
    findings = []
    for (step, reading), score in zip(candidates, scores, strict=True):
        gain = compute_gain(step[0], score, parent, parent_score)
        findings.append(Finding(reading, step, Evidence(gain, gain, gain)))
    return findings


def _screen_findings(scored: Iterable[Finding]) -> list[Finding]:
    """Return the few of `scored` that are worth scoring with rival models."""
    # The best of each kind comes first, so that leaking columns cannot displace all other kinds.
    findings = _sort_findings(item for item in scored if item.evidence.gain >= MIN_STEP_GAIN)
    kinds = [finding.changes[0].kind for finding in findings]
    order = sorted(range(len(kinds)), key=lambda index: kinds[:index].count(kinds[index]))
    return [findings[index] for index in order[:MAX_CONFIRMED_READINGS]]


def _confirm_steps(parent: Finding, screened: Sequence[Finding]) -> Job[list[Finding]]:
    """Return those of `screened` that still improve on `parent` with rival models, best first."""
    if not screened:
        return []
    datasets = [finding.reading.dataset for finding in (parent, *screened)]
    parent_score, *scores = yield from score_datasets(datasets, has_rivals=True)
    findings = []
    for (reading, step, screening, _), score in zip(screened, scores, strict=True):
        if evidence := confirm_change(step[0], score, parent.reading, parent_score, screening.gain):
            findings.append(
                Finding(reading, parent.changes + step, parent.evidence.add_evidence(evidence))
            )
    return _sort_findings(findings)


def _select_undecided(reading: Reading, scored: Iterable[Finding]) -> Job[list[Finding]]:
    """Return the plausible ones of `scored` that would change the fit of `reading`, best first."""
    plausible = [
        finding
        for finding in scored
        if len(finding.changes) == 1 and is_plausible(finding.changes[0], finding.evidence.gain)
    ]
    if not plausible:
        return []
    datasets = [reading.dataset, *(finding.reading.dataset for finding in plausible)]
    present_score, *scores = yield from score_datasets(datasets, has_rivals=True)
    findings = []
    for finding, score in zip(plausible, scores, strict=True):
        change = finding.changes[0]
        # Whether outcomes were shown is a fact for the methods, even if no estimate changes.
        if change.prior is Prior.LOGGED_OUTCOMES or (
            len(reading.row_indices) >= _MIN_UNDECIDED_TRIALS[type(reading.dataset)]
            and is_undecided(change, score, present_score)
            and (yield from have_different_estimates(reading.dataset, finding.reading.dataset))
        ):
            findings.append(finding._replace(is_decisive=False))
    return _sort_findings(findings)


def find_rival_readings(sample: TrialSample, explicit_roles: Roles) -> Job[list[Finding]]:
    """Return the readings of `sample` that warrant a question, best first.

    Those that are decisively better than the present one precede those that are undecided.
    Each round tries single changes to the best reading so far.
    """
    reading = yield from sample.import_trials({})
    if reading is None:
        return []
    best, findings = Finding(reading, (), Evidence()), []
    single_changes: list[Finding] = []
    for round_index in range(MAX_ROUNDS):
        steps = yield from _list_steps(ReadingView(sample, best.reading, explicit_roles))
        scored = yield from _score_steps(sample, best.reading, steps)
        if round_index == 0:
            single_changes = scored
        if not (confirmed := (yield from _confirm_steps(best, _screen_findings(scored)))):
            break
        best = confirmed[0]
        findings += confirmed
    sizes = len(reading.row_indices), len(sample.columns)
    findings = [item for item in findings if is_decisive(item.evidence, item.changes, *sizes)]
    decisive_steps = [finding.changes for finding in findings]
    other_findings = [item for item in single_changes if item.changes not in decisive_steps]
    return _sort_findings(findings) + (yield from _select_undecided(reading, other_findings))
