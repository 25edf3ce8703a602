"""Checks of a data import against the behavior that it is meant to explain."""

from collections.abc import Sequence

from rwcore.common.job import Job, JobSequence, scale_progress
from rwcore.data import ImportResult, RawTable, Roles, read_trials
from rwcore.fitting.reading_checks.question import build_reading_question
from rwcore.fitting.reading_checks.sample import draw_sample
from rwcore.fitting.reading_checks.search import find_rival_readings


def _check_reading(
    tables: Sequence[RawTable], explicit_roles: Roles, import_result: ImportResult
) -> Job[None]:
    """Raise a `Question` if another reading of `tables` is decisively better, or undecided."""
    sample = yield from draw_sample(import_result)
    findings = yield from find_rival_readings(sample, explicit_roles)
    if question := (yield from build_reading_question(tables, explicit_roles, sample, findings)):
        raise question


def read_checked_trials(tables: Sequence[RawTable], explicit_roles: Roles) -> Job[ImportResult]:
    """Import the trials of `tables` for a fit, as `read_trials` does, and check the reading.

    Raises:
        Question: The data is ambiguous, or options that are not in `explicit_roles` have other
            values that explain the behavior decisively better, or that it cannot rule out.
        DataError: See `read_trials`.
    """
    stages = JobSequence([9, 1])
    import_result = yield from stages.run_next(read_trials(tables, explicit_roles))
    # The number of readings is not known in advance, so the checks report constant progress.
    check = scale_progress(_check_reading(tables, explicit_roles, import_result), 0, 0)
    yield from stages.run_next(check)
    return import_result
