"""Imported trials as arrays, with one dataset class for the behavior columns of each task type."""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import join_names
from rwcore.common.parameter import format_number, truncate_text
from rwcore.data.predictors import Predictor


class ParameterLevels(NamedTuple):
    """A parameter that has a separate value for each level of a column, within a participant."""

    key: str
    heading: str
    labels: tuple[str, ...]
    """The column's levels, sorted."""

    @property
    def level_keys(self) -> tuple[str, ...]:
        """The key of each level's value, such as "rate[gain]"."""
        return tuple(f"{self.key}[{label}]" for label in self.labels)


@dataclass(frozen=True, eq=False)
class Dataset(ABC):
    """The columns that all task types share. A subclass adds what participants did.

    Every array field, in subclasses too, has one row per trial, sorted by participant, then block,
    then presentation order.
    """

    behavior_name: ClassVar[str]
    """The singular noun for what a participant does on a trial, in messages and tables."""
    stimulus_name: ClassVar[str]
    """The singular noun for an entry of `stimulus_labels`."""
    baseline_name: ClassVar[str]
    """The baseline model, as a sentence names it."""
    expected_behavior_column: ClassVar[str]
    """The trial table's heading for the behavior that a fitted model expects."""
    missed_trial_note: ClassVar[str]
    """The methods sentence that says how a missed trial is treated."""
    learns_from_missed_trials: ClassVar[bool]
    """Whether the outcome of a missed trial updates the learner."""
    has_compounds: ClassVar[bool]
    """Whether a trial's stimuli are learned together, as a compound."""

    participants: tuple[str, ...]
    """A participant with several conditions is listed once for each."""
    conditions: tuple[str, ...]
    """One for each entry of `participants`. Empty if the data has no conditions."""
    stimulus_labels: tuple[str, ...]
    """The options or cues, sorted."""
    participant_indices: Array
    """Non-decreasing indices into `participants`. Every participant has at least one trial."""
    block_indices: Array
    """Counts up from 0 through the whole dataset. Learning restarts in each block."""
    stimulus_indices: Array
    """Indices into `stimulus_labels`, a row per trial, padded on the right with −1: the options
    offered, in the order of their columns or else sorted, or the cues present."""
    outcome: Array
    """NaN where there was no feedback."""
    trial_numbers: Array
    """The trial's number within its participant, from 1, in presentation order."""
    stimulus_contexts: tuple[tuple[str, str], ...] = field(default=(), kw_only=True)
    """The (stimulus, context) pair of each of `stimulus_labels`. Empty if there are no contexts.

    A stimulus has a separate label, and so a separate value, in each context.
    """
    parameter_levels: tuple[ParameterLevels, ...] = field(default=(), kw_only=True)
    level_indices: Array | None = field(default=None, kw_only=True)
    """Shape (trials, `parameter_levels`): indices into their `labels`. None if there are none."""
    predictors: tuple[Predictor, ...] = field(default=(), kw_only=True)
    """The columns that the group model uses. `conditions` joins the levels of the factors."""

    @property
    @abstractmethod
    def behavior(self) -> Array:
        """The column that the likelihood scores."""

    @property
    def stimulus_names(self) -> tuple[str, ...]:
        """Each of `stimulus_labels`, without its context."""
        return tuple(name for name, _ in self.stimulus_contexts) or self.stimulus_labels

    @cached_property
    def context_labels(self) -> tuple[str, ...]:
        """The distinct contexts, in the order of `stimulus_labels`."""
        return tuple(dict.fromkeys(context for _, context in self.stimulus_contexts))

    def get_context_indices(self, rows: Array | slice = slice(None)) -> Array:
        """Return an index into `context_labels` for each of `rows`, or −1 if it has no context."""
        context_indices: Array = self._context_index_by_stimulus[self.stimulus_indices[rows, 0]]
        return context_indices

    @cached_property
    def _context_index_by_stimulus(self) -> Array:
        """Each stimulus's index into `context_labels`, followed by −1 for the padding."""
        index_by_context = {context: index for index, context in enumerate(self.context_labels)}
        context_indices = np.full(len(self.stimulus_labels) + 1, -1)
        context_indices[: len(self.stimulus_contexts)] = [
            index_by_context[context] for _, context in self.stimulus_contexts
        ]
        return context_indices

    @abstractmethod
    def get_missed_mask(self, rows: Array | slice = slice(None)) -> Array:
        """Return True for each of `rows` that has no choice or response."""

    def get_scored_mask(self, rows: Array | slice = slice(None)) -> Array:
        """Return True for each of `rows` that counts in the likelihood."""
        return ~self.get_missed_mask(rows)

    @abstractmethod
    def get_learner_stimuli(self, rows: Array) -> Array:
        """Return `stimulus_indices[rows]`, each row in the order that the likelihood expects."""

    @abstractmethod
    def describe_trial(self, index: int) -> str:
        """Return a clause that says what the participant saw, did and received on a trial."""

    @abstractmethod
    def build_behavior_columns(self, rows: slice) -> dict[str, list[object]]:
        """Return this task type's columns of the trial table for `rows`, by heading."""

    def get_learner_forgone_outcomes(self, rows: Array) -> Array | None:
        """Return the outcomes shown for `get_learner_stimuli(rows)[:, 1:]`, or None if none is."""
        return None

    def _describe_stimuli(self, index: int) -> str:
        """Return the labels of a trial's stimuli as a list in prose."""
        return join_names(
            truncate_text(self.stimulus_labels[stimulus_index])
            for stimulus_index in self.stimulus_indices[index]
            if stimulus_index >= 0
        )

    def _describe_outcome(self, index: int) -> str:
        """Return a trial's outcome as text."""
        outcome = float(self.outcome[index])
        return "no feedback" if math.isnan(outcome) else format_number(outcome)


@dataclass(frozen=True, eq=False)
class ChoiceDataset(Dataset):
    """Trials of a choice task, such as a bandit: the participant picks one of several options."""

    behavior_name = "choice"
    stimulus_name = "option"
    baseline_name = "chance"
    expected_behavior_column = "choice_probability"
    missed_trial_note = "A missed choice was not scored and taught nothing."
    learns_from_missed_trials = False
    has_compounds = False

    choice: Array
    """An index into `stimulus_labels`, or −1 where the choice was missed."""
    forced_mask: Array | None = None
    """True where the choice was forced: it is learned from, but not scored. None if none was."""
    forgone_outcomes: Array | None = None
    """The outcome shown for each unchosen option, in the shape of `stimulus_indices`.

    It is NaN for the chosen option, and wherever none was shown. None if none was ever shown.
    """
    no_go_name: str | None = None
    """In a go/no-go task, the one of `stimulus_names` that means not responding."""

    @property
    def behavior(self) -> Array:
        return self.choice

    def get_missed_mask(self, rows: Array | slice = slice(None)) -> Array:
        return self.choice[rows] < 0

    def get_scored_mask(self, rows: Array | slice = slice(None)) -> Array:
        """Return True for each of `rows` whose choice was neither missed nor forced."""
        has_choice = self.choice[rows] >= 0
        return has_choice if self.forced_mask is None else has_choice & ~self.forced_mask[rows]

    def _select_chosen_first(self, table: Array, rows: Array) -> Array:
        """Return `table[rows]`, with the chosen option's entry swapped into the first column."""
        chosen_columns = (self.stimulus_indices[rows] == self.choice[rows, None]).argmax(axis=1)
        selected: Array = table[rows]
        chosen_cells = np.arange(len(selected)), chosen_columns
        selected[chosen_cells], selected[:, 0] = selected[:, 0].copy(), selected[chosen_cells]
        return selected

    def get_learner_stimuli(self, rows: Array) -> Array:
        """Return the options of `rows`, with the chosen option swapped into the first column."""
        return self._select_chosen_first(self.stimulus_indices, rows)

    def get_learner_forgone_outcomes(self, rows: Array) -> Array | None:
        if self.forgone_outcomes is None:
            return None
        return self._select_chosen_first(self.forgone_outcomes, rows)[:, 1:]

    def describe_trial(self, index: int) -> str:
        if self.choice[index] < 0:
            return "made no choice"
        chosen = truncate_text(self.stimulus_labels[int(self.choice[index])])
        action = (
            f"had to take {chosen}"
            if self.forced_mask is not None and self.forced_mask[index]
            else f"chose {chosen} out of {self._describe_stimuli(index)}"
        )
        return f"{action}, and got {self._describe_outcome(index)}{self._describe_forgone(index)}"

    def _describe_forgone(self, index: int) -> str:
        """Return a parenthesis with the forgone outcomes shown on a trial, or "" if none was."""
        if self.forgone_outcomes is None:
            return ""
        clauses = [
            f"{truncate_text(self.stimulus_labels[option])} would have given "
            f"{format_number(outcome)}"
            for option, outcome in zip(
                self.stimulus_indices[index], self.forgone_outcomes[index].tolist(), strict=True
            )
            if not math.isnan(outcome)
        ]
        return f" ({join_names(clauses)})" if clauses else ""

    def build_behavior_columns(self, rows: slice) -> dict[str, list[object]]:
        names = [*self.stimulus_names, ""]  # A missed choice has the index −1.
        return {"choice": [names[index] for index in self.choice[rows].tolist()]}


@dataclass(frozen=True, eq=False)
class ResponseDataset(Dataset):
    """Trials of a response task: the participant sees cues, and gives a rating or a yes or no."""

    behavior_name = "response"
    stimulus_name = "cue"
    baseline_name = "a constant response"
    expected_behavior_column = "fitted_response"
    missed_trial_note = (
        "A trial with a missed response was not scored, but its outcome was learned."
    )
    learns_from_missed_trials = True
    has_compounds = True

    response: Array
    """NaN where the response was missed. Yes and no are 1 and 0."""
    is_falling: bool = False
    """Whether the response falls as the outcome is expected, so that its slope is at most 0."""

    @property
    def behavior(self) -> Array:
        return self.response

    def get_missed_mask(self, rows: Array | slice = slice(None)) -> Array:
        missed_mask: Array = np.isnan(self.response[rows])
        return missed_mask

    def get_learner_stimuli(self, rows: Array) -> Array:
        return self.stimulus_indices[rows]

    def describe_trial(self, index: int) -> str:
        response = float(self.response[index])
        action = (
            "gave no response" if math.isnan(response) else f"responded {format_number(response)}"
        )
        cues = self._describe_stimuli(index) or "no cue"
        return f"saw {cues}, {action}, and got {self._describe_outcome(index)}"

    def build_behavior_columns(self, rows: slice) -> dict[str, list[object]]:
        names = self.stimulus_names
        return {
            "cues": [
                " + ".join(names[index] for index in cue_indices if index >= 0)
                for cue_indices in self.stimulus_indices[rows].tolist()
            ],
            "response": [
                None if math.isnan(response) else response
                for response in self.response[rows].tolist()
            ],
        }
