"""The columns that predict a participant's parameters in the group model."""

from collections.abc import Mapping
from typing import Literal, NamedTuple, TypeAlias

PredictorRole: TypeAlias = Literal["condition", "between", "within", "covariate"]


class Predictor(NamedTuple):
    """One column's value for each fit: one participant in one condition."""

    heading: str
    role: PredictorRole
    values: Mapping[tuple[str, str], str | float]
    """A covariate's numbers, or else levels, by (participant, condition). Blanks are omitted."""
