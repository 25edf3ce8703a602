"""The column that records each choice, as an option's name or as a position."""

from collections.abc import Sequence

from rwcore.common.formatting import join_quoted
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data.categorical_column import CategoricalColumn
from rwcore.data.errors import Answer, Question
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.categorical_values import build_missed_predicate, read_label_column


def read_choice_column(import_state: ImportState) -> Job[CategoricalColumn]:
    """Return the `choice` or `side` column, with "" for each missed choice."""
    heading = import_state.roles.choice or import_state.roles.side or ""
    return read_label_column(import_state, heading, build_missed_predicate(import_state))


def build_missed_answer(import_state: ImportState, texts: Sequence[str]) -> Answer:
    """Build the answer that adds `texts` to the codes for a missed trial."""
    return Answer(
        {"missed": (*(import_state.roles.missed or ()), *texts)},
        f"{join_quoted(texts)} {'mean' if texts[1:] else 'means'} a missed choice",
    )


def build_invalid_choice_question(
    import_state: ImportState, column: CategoricalColumn, row_index: int, problem: str
) -> Question:
    """Build a `Question` for a choice that is never an option, so may mark a missed trial."""
    text = column.get_text(row_index)
    return Question(
        f"{quote_text(text)} {problem}. Correct it, unless it means a missed choice.",
        "missed",
        [build_missed_answer(import_state, [text])],
        import_state.get_location(row_index, column.heading),
    )
