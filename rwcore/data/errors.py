"""The exceptions for invalid or ambiguous data, and the cell location that they report."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple, TypeAlias

from rwcore.common.errors import InputError
from rwcore.common.parameter import quote_text, truncate_text
from rwcore.data.options.declaration import OptionValue


class Answer(NamedTuple):
    """One answer to a `Question`."""

    options: Mapping[str, OptionValue]
    """The complete new value of one or more fields of `Roles`."""
    label: str
    sample_values: tuple[str, ...] = ()
    """A few cells of the column that the answer names, which help the user to recognize it."""

    @property
    def full_label(self) -> str:
        """`label`, followed by any `sample_values`, on one line."""
        samples = ", ".join(map(truncate_text, self.sample_values))
        return " ".join((f"{self.label}: {samples}" if samples else self.label).split())


AnswerOption: TypeAlias = Answer | tuple[OptionValue, str]
"""An `Answer`, or the value and label of one that sets only the question's `role`."""


class CellLocation(NamedTuple):
    """A location in a data file. An empty or zero field is unspecified."""

    file: str = ""
    row: int = 0
    """The row number as a spreadsheet displays it, from 1."""
    column: str = ""

    def __str__(self) -> str:
        row_text = f"row {self.row}" if self.row else ""
        column_text = f"column {quote_text(self.column)}" if self.column else ""
        return ", ".join(filter(None, (self.file, row_text, column_text)))


class DataError(InputError):
    """Invalid data. `file`, `row` and `column` give the location, as in `CellLocation`."""

    def __init__(self, message: str, location: CellLocation | None = None) -> None:
        super().__init__(f"{location}: {message}" if location else message)
        self.file, self.row, self.column = location or CellLocation()


class Question(DataError):
    """Raised for ambiguous data, which needs an explicit value for a field of `Roles`.

    To continue, import again with the options of one of `answers`.
    `str(question)` gives the question, after the location of the cell that raised it, if any.

    Attributes:
        role: The name of the field of `Roles` that is in doubt, such as "blank_outcome".
        answers: The suggested `Answer`s, likeliest first.
        file: The name of the file, or "" if the question is not about one file.
        row: The row number as a spreadsheet displays it, or 0.
        column: The column's heading, or "".

    Example:
        try:
            result = finish(read_trials(tables, roles))
        except Question as question:
            roles = dataclasses.replace(roles, **question.answers[0].options)
    """

    def __init__(
        self,
        message: str,
        role: str,
        answers: Iterable[AnswerOption],
        location: CellLocation | None = None,
    ) -> None:
        super().__init__(message, location)
        self.role = role
        self.answers = tuple(
            answer if isinstance(answer, Answer) else Answer({role: answer[0]}, answer[1])
            for answer in answers
        )
