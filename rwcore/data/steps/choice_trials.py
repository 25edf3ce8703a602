"""The fields of a `ChoiceDataset`: options, contexts, choices, outcomes and forced trials."""

from typing import Any

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data.categorical_column import iter_chunk_slices
from rwcore.data.errors import DataError
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.choice_outcomes import read_choice_outcomes
from rwcore.data.steps.choices import StimulusMatrix, read_options_from_columns
from rwcore.data.steps.contexts import apply_contexts, read_contexts
from rwcore.data.steps.no_go import find_no_go_label
from rwcore.data.steps.offers import infer_offers, read_listed_offer
from rwcore.data.steps.row_masks import compute_match_mask
from rwcore.data.steps.trial_order import TrialOrder

REASON_FORCED = "forced choice"


def _parse_forced_markers(import_state: ImportState) -> list[tuple[str, str]]:
    """Return the heading and value of each COLUMN=VALUE entry of `roles.forced`."""
    markers = []
    for entry in import_state.roles.forced or ():
        heading, separator, value = entry.partition("=")
        if not separator:
            raise DataError(f"forced has {quote_text(entry)}. Write COLUMN=VALUE, as in free=0.")
        markers.append((heading, value))
    return markers


def _read_forced_mask(
    import_state: ImportState, options: StimulusMatrix, choice: Array
) -> Job[Array | None]:
    """Return a mask of the choices that are marked as forced or had one option, or None."""
    is_forced = yield from compute_match_mask(import_state, _parse_forced_markers(import_state))
    is_forced |= (options.label_indices[:, 1:] < 0).all(axis=1)
    is_forced &= choice >= 0
    if not is_forced.any():
        return None
    if is_forced[choice >= 0].all():
        raise DataError(
            "No trial offers two options and is free, so no choice can be scored.",
            import_state.get_location(is_forced.argmax()),
        )
    import_state.count_unscored_rows(is_forced, REASON_FORCED)
    return is_forced


def _left_align_options(label_indices: Array, forgone_outcomes: Array | None) -> Job[None]:
    """Move each row's −1 entries to its end, in place, and reorder `forgone_outcomes` to match."""
    for chunk_slice in iter_chunk_slices(len(label_indices), 16_000):
        if (is_padding := label_indices[chunk_slice] < 0).any():
            order = is_padding.argsort(1, kind="stable")
            for matrix in (label_indices, forgone_outcomes):
                if matrix is not None:
                    matrix[chunk_slice] = np.take_along_axis(matrix[chunk_slice], order, 1)
        yield 0


def read_choice_fields(import_state: ImportState, trial_order: TrialOrder) -> Job[dict[str, Any]]:
    """Read the stimulus, outcome and behavior fields of a `ChoiceDataset`."""
    roles = import_state.roles
    if sum(map(bool, (roles.options, roles.offered, roles.trial_type))) > 1:
        raise DataError("Give only one of options, offered and trial_type.")
    contexts = yield from read_contexts(import_state)
    if roles.options:
        options, choice = yield from read_options_from_columns(import_state, roles.options)
    elif roles.offered:
        options, choice = yield from read_listed_offer(import_state)
    else:
        options, choice = yield from infer_offers(import_state, trial_order, contexts)
    outcome, forgone_outcomes = yield from read_choice_outcomes(import_state, options, choice)
    yield from _left_align_options(options.label_indices, forgone_outcomes)
    forced_mask = yield from _read_forced_mask(import_state, options, choice)
    stimuli = yield from apply_contexts(options, contexts)
    if contexts is not None:
        positions = (options.label_indices == choice[:, None]).argmax(axis=1)
        chosen_indices = stimuli.stimulus_indices[np.arange(len(choice)), positions]
        choice = np.where(choice < 0, choice, chosen_indices)
    # Without contexts, 0 and 1 under a heading such as "response" are more likely two arms.
    no_go_name = find_no_go_label(options.labels, (roles.choice or "") if contexts else "")
    return stimuli._asdict() | {
        "no_go_name": no_go_name,
        "outcome": outcome,
        "choice": choice,
        "forced_mask": forced_mask,
        "forgone_outcomes": forgone_outcomes,
    }
