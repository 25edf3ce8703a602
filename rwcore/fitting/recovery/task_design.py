"""The task of a recovery: a bandit, extended with what the models' components need."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.errors import InputError
from rwcore.data.dataset import ChoiceDataset
from rwcore.data.steps.no_go import NO_GO_LABEL
from rwcore.likelihood.components import (
    COMPONENT_SEPARATOR,
    FICTIVE_COMPONENT,
    FORGONE_COMPONENT,
    PAVLOVIAN_COMPONENT,
)
from rwcore.likelihood.composition import find_component
from rwcore.models.base import Model
from rwcore.tasks.agent_simulation import PayoffSchedule
from rwcore.tasks.bandits import build_numbered_schedule

_GO_NO_GO_CONTEXTS = ("win 1", "win 2", "avoid loss 1", "avoid loss 2")


def _convert_to_go_no_go(schedule: PayoffSchedule) -> PayoffSchedule:
    """Return the two-option `schedule` as a go/no-go task that cycles through four contexts.

    Every second context swaps the options' payoffs, and the last two subtract 1 from them.
    """
    dataset, payoffs = schedule
    if payoffs.shape[1] != 2:
        raise InputError(
            f"+pavlovian needs a go/no-go task, so give two rewards, not {payoffs.shape[1]}."
        )
    context_indices = (dataset.trial_numbers[:, None] - 1) % len(_GO_NO_GO_CONTEXTS)
    stimulus_contexts = tuple(
        (name, context) for context in _GO_NO_GO_CONTEXTS for name in ("go", NO_GO_LABEL)
    )
    stimulus_indices = dataset.stimulus_indices + 2 * context_indices
    return PayoffSchedule(
        replace(
            dataset,
            stimulus_labels=tuple(f"{name} ({context})" for name, context in stimulus_contexts),
            stimulus_contexts=stimulus_contexts,
            stimulus_indices=stimulus_indices,
            choice=stimulus_indices[:, 0],
            no_go_name=NO_GO_LABEL,
        ),
        np.where(context_indices % 2, payoffs[:, ::-1], payoffs) - context_indices // 2,
    )


class TaskDesign(NamedTuple):
    """How a recovery's task differs from a plain bandit. All models' agents do the same task."""

    is_go_no_go: bool
    shows_forgone: bool

    @classmethod
    def from_models(cls, models: Sequence[str | Model]) -> "TaskDesign":
        """Return the design that the components in the ids among `models` need."""
        component_lists = [
            list(map(find_component, model.split(COMPONENT_SEPARATOR)[1:]))
            for model in models
            if isinstance(model, str)
        ]
        return cls(
            any(PAVLOVIAN_COMPONENT in components for components in component_lists),
            any(
                FORGONE_COMPONENT in components and FICTIVE_COMPONENT not in components
                for components in component_lists
            ),
        )

    def build_schedule(self, payoffs: Array) -> PayoffSchedule:
        """Return the schedule for a bandit's `payoffs`, of shape (agents, trials, options)."""
        schedule = build_numbered_schedule(payoffs)
        dataset, option_payoffs = _convert_to_go_no_go(schedule) if self.is_go_no_go else schedule
        if self.shows_forgone:
            is_chosen = dataset.stimulus_indices == dataset.choice[:, None]
            dataset = replace(dataset, forgone_outcomes=np.where(is_chosen, np.nan, option_payoffs))
        return PayoffSchedule(dataset, option_payoffs)

    def build_example_dataset(self) -> ChoiceDataset:
        """Return a small dataset with this design's structure and full range of outcomes."""
        dataset, payoffs = self.build_schedule(np.tile([0.0, 1.0], (1, 4, 1)))
        return replace(dataset, outcome=np.resize([payoffs.min(), payoffs.max()], len(payoffs)))

    def iter_notes(self) -> Iterator[str]:
        """Yield a note for each difference from a plain bandit."""
        if self.is_go_no_go:
            yield (
                "For +pavlovian, the task was go/no-go with four contexts in turn: each action "
                "had each chance of reward, once for 1 against 0 and once for 0 against −1."
            )
        if self.shows_forgone:
            yield "For +forgone, every agent saw the outcomes of the unchosen options."
