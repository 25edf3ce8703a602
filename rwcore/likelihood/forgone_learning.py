"""Learning from forgone outcomes: several updates of one learner within a single trial.

Each update applies the model's own rule to the state before the trial. An unchosen option keeps
only its own entries of the result, and all other state comes from the chosen option's update. What
a rule does once per trial, such as decay or diffusion, therefore still happens once.
"""

from collections.abc import Mapping, Sequence
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.delta_rule import compute_delta_v
from rwcore.engine.learner import BatchLearner, BlockOutput
from rwcore.engine.state_store import DenseStateStore
from rwcore.models.base import State
from rwcore.models.checked_rule import CheckedRule
from rwcore.models.trial_block import Trial, TrialBlock


class ForgoneFeedback(NamedTuple):
    """The options offered on consecutive trials, as arrays (trials, options, 1, blocks)."""

    cue_indices: Array
    outcomes: Array
    """NaN where the option was chosen, or its outcome was not shown."""

    def fill_hidden_outcomes(
        self, fictive_outcome: Array, chosen_cues: Array, cue_count: int
    ) -> "ForgoneFeedback":
        """Give `fictive_outcome` (trials, parameter sets, blocks) to unchosen, unshown options."""
        is_unchosen = (self.cue_indices != chosen_cues) & (self.cue_indices < cue_count)
        is_hidden = is_unchosen & np.isnan(self.outcomes)
        return self._replace(outcomes=np.where(is_hidden, fictive_outcome[:, None], self.outcomes))


def _apply_delta_rule(rate: Array, before: State, trial: Trial) -> State:
    """Return the values after each moves the fraction `rate` of the way to `trial.lam`."""
    return {"v": before["v"] + compute_delta_v(rate, np.ones(()), trial.lam, before["v"])}


def _apply_rule(rule: CheckedRule, before: State, trial: Trial) -> State:
    """Return the state variables that `trial` updates, and set `trial.prediction`."""
    trial.prediction = rule.predict(before, trial)
    after = rule.update(before, trial)
    return {key: after[key] for key in before.keys() & after.keys()}


def _build_option_mask(shape: tuple[int, ...], trial: Trial) -> Array:
    """Return a mask of the entries of the option of `trial`, in a state variable of `shape`.

    They have its index on any leading axis, so a variable without such an axis has none.
    """
    (option_indices,) = trial.cue_indices
    axis_masks = (
        axis_indices[..., None, None] == option_indices
        for axis_indices in np.indices(shape[:-2], sparse=True)
    )
    return reduce(np.logical_or, axis_masks, np.zeros((), bool))


def _write_update(
    store: DenseStateStore, indices: Array, update: State, trial: Trial, *, is_forgone: bool
) -> None:
    """Write `update` to the entries of `store` that `trial` teaches."""
    frozen_mask = trial.trial_block.frozen_mask
    has_other_rows = is_forgone and trial.includes_absent_cues
    if frozen_mask is not None or has_other_rows:
        current, merged = store.read_trial_state(indices), {}
        for key, values in update.items():
            is_taught = np.True_ if frozen_mask is None else ~frozen_mask[trial.trial_index]
            if has_other_rows:
                is_taught = is_taught & _build_option_mask(current[key].shape, trial)
            merged[key] = np.where(is_taught, values, current[key])
        update = merged
    store.write_trial_state(indices, update)


@np.errstate(all="ignore")  # Valid rates can overflow, which gives an infinite NLL.
def run_trials_with_forgone(
    learner: BatchLearner,
    chosen_block: TrialBlock,
    forgone_blocks: Sequence[TrialBlock],
    watched_cues: Mapping[str, Array],
    forgone_rate: Array | None = None,
) -> BlockOutput:
    """Run `learner` as `BatchLearner.run_trials` does, and also update the unchosen options.

    Args:
        chosen_block: Each trial's chosen option and its outcome.
        forgone_blocks: The same trials, for one unchosen option each, frozen where its outcome was
            not shown. A block may have its own λ and `parameter_overrides`.
        watched_cues: By state key, the indices of the cues to record before each trial.
        forgone_rate: If given, unchosen options learn by the delta rule at this rate, and not by
            the model's rule.
    """
    store, blocks = learner.state_store, (chosen_block, *forgone_blocks)
    # A checked rule caches one block at a time.
    rules = [partial(_apply_rule, learner.rule)] + [
        partial(_apply_rule, CheckedRule(learner.model))
        if forgone_rate is None
        else partial(_apply_delta_rule, forgone_rate)
        for _ in forgone_blocks
    ]
    indices_by_trial = zip(*map(store.prepare_trial_indices, blocks), strict=True)
    prediction = np.empty((len(chosen_block), *store.batch_shape))
    watched_state = {
        key: np.empty((*cue_indices.shape[:2], *store.batch_shape))
        for key, cue_indices in watched_cues.items()
    }
    for trial_index, state_indices in enumerate(indices_by_trial):
        for key, rows in watched_state.items():
            rows[trial_index] = learner.get_cue_state(key, watched_cues[key][trial_index])
        trials = [Trial(block, trial_index) for block in blocks]
        updates = [
            apply_rule(store.read_trial_state(indices), trial)
            for apply_rule, indices, trial in zip(rules, state_indices, trials, strict=True)
        ]
        prediction[trial_index] = trials[0].prediction
        for indices, trial, update in zip(state_indices, trials, updates, strict=True):
            _write_update(store, indices, update, trial, is_forgone=trial is not trials[0])
    return BlockOutput(prediction, {}, [], watched_state)
