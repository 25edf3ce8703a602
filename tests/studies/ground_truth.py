"""The ground truth of a study: its participants' trials, and the import options that are true."""

from collections.abc import Hashable, Mapping
from dataclasses import dataclass
from typing import NamedTuple


class ChoiceTrial(NamedTuple):
    """One trial of a choice task. An option has a separate label in each context."""

    block: Hashable
    """Learning restarts whenever this changes."""
    options: tuple
    choice: Hashable | None
    """One of `options`, or None if the trial was missed."""
    outcome: float | None
    """None if there was no feedback."""
    is_forced: bool = False
    forgone_outcome: float | None = None


class ResponseTrial(NamedTuple):
    """One trial of a conditioning task."""

    block: Hashable
    cues: tuple
    response: float | None
    """None if it was missed. It rises with expectancy, so a falling response is negated."""
    outcome: float


class Participant(NamedTuple):
    """One participant. Participants in different groups may share an id."""

    id: str
    trials: list


@dataclass(frozen=True)
class GroundTruth:
    """What the experimenter knows about a study."""

    participants: list[Participant]
    true_options: Mapping[str, list]
    """The true values of each import option: strings, or tuples of strings in any order."""
    invalid_value: str | None = None
    """The text of the cells that hold a stray value or a code for a missed trial."""

    def is_truthful(self, options):
        """Return whether no item of `options`, from an `Answer`, contradicts the ground truth."""
        if any(value == self.invalid_value for _, value in options.get("accept", ())):
            return False
        if any(value != self.invalid_value for _, value in options.get("exclude", ())):
            return False
        return all(
            _to_value_set(value) in map(_to_value_set, self.true_options[name])
            for name, value in options.items()
            if name in self.true_options
        )


def _to_value_set(value):
    """Return an option's `value` as a set, which is empty for "", () and None."""
    return set(filter(None, value if isinstance(value, tuple | list) else (value,)))
