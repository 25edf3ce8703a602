"""The question about a test phase whose outcomes of 0 may stand for no feedback."""

import re

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import join_quoted
from rwcore.common.job import Job
from rwcore.data.categorical_column import (
    CategoricalColumn,
    count_codes,
)
from rwcore.data.cell_parsing import is_blank, normalize_label, parse_plain_number
from rwcore.data.errors import Answer, Question
from rwcore.data.inference.column_aliases import split_heading
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.practice_rows import has_cell_substring

_TEST_PHASE_PATTERN = re.compile(r"\b(test|testing|transfer|probe|no feedback)\b")
_TEST_PHASE_STEMS = ("test", "transfer", "probe", "feedback")
_MIN_TEST_TRIAL_COUNT = 8
_PHASE_WORDS = frozenset({"phase", "stage", "part", "block", "session", "run", "task", "test"})
_MAX_PHASE_COUNT = 12
_MIN_UNNAMED_TRIAL_COUNT = 20
"""A phase whose label does not name a test needs this many equal outcomes."""


def _find_test_phases(
    import_state: ImportState, outcomes: CategoricalColumn, has_feedback: Array
) -> Job[list[tuple[str, str]]]:
    """Return the (heading, cell) pairs that name a test phase whose outcome is always 0 or blank.

    Only the rows in `has_feedback` count, and some of them must have another outcome.
    """
    is_nonzero = has_feedback & ~(
        yield from outcomes.map_rows(lambda text: is_blank(text) or normalize_label(text) == "0")
    )
    for heading in import_state.source_sheets.headings if is_nonzero.any() else ():
        if not (yield from has_cell_substring(import_state, heading, _TEST_PHASE_STEMS)):
            continue
        column = yield from import_state.get_column(heading)
        is_test = yield from column.map_texts(
            lambda text: bool(_TEST_PHASE_PATTERN.search(" ".join(split_heading(text))))
        )
        if is_test.any():
            counts = yield from count_codes(column.codes[has_feedback], len(column.texts))
            nonzero_counts = yield from count_codes(column.codes[is_nonzero], len(column.texts))
            is_test &= (counts >= _MIN_TEST_TRIAL_COUNT) & (nonzero_counts == 0)
        if is_test.any():
            return [(heading, column.texts[index]) for index in np.flatnonzero(is_test)]
    return []


def _find_constant_phases(
    import_state: ImportState, outcomes: CategoricalColumn, has_feedback: Array
) -> Job[list[tuple[str, str]]]:
    """Return the (heading, cell) pairs of phases whose choices all get one outcome, of 0 or less.

    The cells may be numbers, so the heading must name a phase. Another phase must have outcomes
    that vary.
    """
    for heading in import_state.source_sheets.headings:
        if _PHASE_WORDS.isdisjoint(split_heading(heading)):
            continue
        column = yield from import_state.get_column(heading)
        if not 1 < len(column.texts) <= _MAX_PHASE_COUNT:
            continue
        phases, has_varying_phase = [], False
        for code, text in enumerate(column.texts):
            codes = outcomes.codes[has_feedback & (column.codes == code)]
            if len(codes) and np.ptp(codes):
                has_varying_phase = True
            elif len(codes) >= _MIN_UNNAMED_TRIAL_COUNT:
                number = parse_plain_number(outcomes.texts[codes[0]])
                phases += [(heading, text)] * (number is not None and number <= 0)
            yield 0
        if phases and has_varying_phase:
            return phases
    return []


def check_test_phases(
    import_state: ImportState, outcomes: CategoricalColumn, has_feedback: Array, is_blank_row: Array
) -> Job[None]:
    """Raise a `Question` for a test phase whose outcomes of 0 may stand for no feedback.

    Its blank outcomes raise one only if other rows are blank too, as the two may differ in meaning.
    """
    roles = import_state.roles
    phases = yield from _find_test_phases(import_state, outcomes, has_feedback)
    if not phases and not roles.response:
        phases = yield from _find_constant_phases(import_state, outcomes, has_feedback)
    if not (phases := [phase for phase in phases if phase not in roles.accept]):
        return
    column = yield from import_state.get_column(phases[0][0])
    is_test = has_feedback & (
        yield from column.map_rows(lambda text: (column.heading, text) in phases)
    )
    if is_blank_row[is_test].all() and (roles.blank_outcome or not is_blank_row[~is_test].any()):
        return
    names = join_quoted(text for _, text in phases)
    raise Question(
        f"The outcome never varies in {names}. Was feedback shown?",
        "no_feedback",
        [
            Answer(
                {"no_feedback": (*roles.no_feedback, *phases)}, "No: scored, but nothing is learned"
            ),
            Answer({"accept": (*roles.accept, *phases)}, "Yes, they saw that outcome"),
            Answer({"exclude": (*roles.exclude, *phases)}, "Leave these trials out"),
        ],
        import_state.get_location(is_test.argmax(), column.heading),
    )
