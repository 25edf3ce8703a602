"""Go/no-go choices that are recorded only as a reaction time."""

import numpy as np

from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data.cell_parsing import is_missed, is_numeric_text
from rwcore.data.errors import Answer, DataError
from rwcore.data.inference.candidate_columns import get_unassigned_headings
from rwcore.data.inference.column_aliases import split_heading
from rwcore.data.inference.column_profile import build_column_profile
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.no_go import NO_GO_LABEL
from rwcore.data.steps.numeric_values import build_number_error

_TIME_WORDS = frozenset({"rt", "rts", "latency", "time", "reactiontime", "responsetime"})
_MIN_GO_FRACTION, _MAX_GO_FRACTION = 0.1, 0.85
"""With more reaction times than the maximum, the other trials are probably missed."""


def _is_positive_number(text: str) -> bool:
    """Return whether `text` is a number above 0, with either decimal mark."""
    return is_numeric_text(text) and float(text.replace(",", ".").replace("−", "-")) > 0


def read_go_times(import_state: ImportState) -> Job[None]:
    """Make the column `roles.go_time` the choice: go if it is above 0, and otherwise no-go."""
    roles = import_state.roles
    if not roles.go_time:
        return
    if roles.side or roles.response or (roles.choice or roles.go_time) != roles.go_time:
        raise DataError("go_time gives the choices, so give no other choice, side or response.")
    column = yield from import_state.get_validated_column(roles.go_time)
    is_valid = yield from column.map_texts(lambda text: is_missed(text) or is_numeric_text(text))
    if not is_valid.all():
        raise build_number_error(import_state, column, column.texts[is_valid.argmin()])
    # A blank, unlike NO_GO_LABEL, lets later steps recognize the rows of other screens.
    is_raw_output = import_state.source_sheets.is_raw_output
    import_state.replace_column(
        (
            yield from column.rename_texts(
                lambda text: (
                    "go"
                    if _is_positive_number(text)
                    else (text and "null" if is_raw_output else NO_GO_LABEL)
                )
            )
        )
    )
    import_state.set_default_roles(choice=roles.go_time, options=(), blank_choice="no-go")


def list_go_time_answers(import_state: ImportState) -> Job[list[Answer]]:
    """Return an answer for each unused column of reaction times that many trials lack."""
    answers = []
    for heading in get_unassigned_headings(import_state):
        if _TIME_WORDS.isdisjoint(split_heading(heading)):
            continue
        profile = yield from build_column_profile(import_state, heading)
        go_fraction = np.count_nonzero(profile.numbers > 0) / len(profile.codes)
        if _MIN_GO_FRACTION < go_fraction < _MAX_GO_FRACTION:
            label = f"Go/no-go, where a go has a time in {quote_text(heading)}"
            answers.append(Answer({"go_time": heading}, label, profile.sample_values))
    return answers
