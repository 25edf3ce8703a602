"""The outcomes of a choice: the chosen option's, and any that were shown for the others."""

import math
from collections.abc import Sequence
from copy import copy
from dataclasses import replace

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import format_count, join_quoted
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data.cell_parsing import fold_label, get_label_sort_key
from rwcore.data.errors import DataError
from rwcore.data.inference.candidate_columns import find_candidate_columns
from rwcore.data.inference.screen_positions import map_side_words_to_options
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.categorical_values import read_label_column
from rwcore.data.steps.choices import StimulusMatrix
from rwcore.data.steps.outcomes_and_responses import read_outcomes
from rwcore.data.steps.sides import describe_keys, name_positions

_OUTCOME_BY_TYPE = {"winning-option": 1.0, "losing-option": -1.0}
"""The outcome of choosing the option that the outcome column names. Any other gives 0."""


def assign_option_outcome_roles(import_state: ImportState) -> Job[None]:
    """Assign the roles that `option_outcomes` implies, before the outcome column is inferred."""
    roles = import_state.roles
    if not roles.option_outcomes:
        return
    if roles.forgone:
        raise DataError("Give either forgone or option_outcomes, but not both.")
    import_state.set_default_roles(unchosen_outcomes="hidden" if roles.forgone == "" else "shown")
    if not (yield from find_candidate_columns(import_state, "outcome")):
        import_state.set_default_roles(outcome=roles.option_outcomes[0])


def _map_codes_to_labels(codes: Sequence[str], labels: Sequence[str]) -> dict[str, int]:
    """Map outcome `codes` to indices into `labels`, omitting those that name no option.

    Two codes for two options need not be their names: the unmatched ones are paired in order.
    """
    index_by_name = {fold_label(label): index for index, label in enumerate(labels)}
    index_by_code = {
        code: index_by_name[fold_label(code)] for code in codes if fold_label(code) in index_by_name
    }
    if len(codes) == len(labels) == 2:
        other_codes = sorted({*codes} - {*index_by_code}, key=get_label_sort_key)
        other_indices = sorted({0, 1} - {*index_by_code.values()})
        index_by_code |= dict(zip(other_codes, other_indices, strict=False))
    return index_by_code


def _read_named_outcomes(
    import_state: ImportState, options: StimulusMatrix, choice: Array
) -> Job[Array]:
    """Return each trial's outcome from a column that names an option or its position."""
    roles = import_state.roles
    column = yield from read_label_column(import_state, roles.outcome or "")
    answered_texts = (yield from column.select_rows(np.flatnonzero(choice >= 0))).texts
    codes = sorted(filter(None, answered_texts))
    index_by_code, names = None, list(options.labels)
    if not {*codes} <= {*names} and roles.options:
        # The column may name a position, as `side` does.
        position_names = name_positions(roles.options * (1 if roles.options[1:] else 2))
        index_by_code = map_side_words_to_options(codes, position_names)
        if not index_by_code and roles.side:
            sides = yield from read_label_column(import_state, roles.side)
            positions = (options.label_indices == choice[:, None]).argmax(axis=1)
            position_by_code = {
                code: int(positions[rows.argmax()])
                for code in {*codes} & {*sides.texts}
                if (rows := (sides.codes == sides.texts.index(code)) & (choice >= 0)).any()
            }
            index_by_code = position_by_code
        names = position_names if index_by_code else names
    is_position = bool(index_by_code)
    index_by_code = index_by_code or _map_codes_to_labels(codes, names)
    for code in (code for code in codes if code not in index_by_code):
        raise DataError(
            f"{quote_text(code)} does not name one of {join_quoted(names)}, which outcome_type "
            f"{roles.outcome_type} requires.",
            import_state.get_location(column.find_first_row(code), column.heading),
        )
    if codes != (code_names := [names[index_by_code[code]] for code in codes]):
        import_state.add_note(
            f"In {quote_text(column.heading)}, {describe_keys(codes, code_names)}."
        )
    named = yield from column.map_rows(lambda text: index_by_code.get(text, -1), np.int32)
    is_blank = named < 0
    if is_position:
        named = options.label_indices[np.arange(len(named)), named]
    outcome = np.where(named == choice, _OUTCOME_BY_TYPE[roles.outcome_type or ""], 0.0)
    outcome[is_blank] = 0 if roles.blank_outcome == "zero" else math.nan
    outcome[choice < 0] = math.nan
    return outcome


def _read_like_outcomes(import_state: ImportState, heading: str) -> Job[Array]:
    """Return the column `heading` coded as outcomes are, with NaN for a blank cell."""
    column_state = copy(import_state)
    column_state.roles = replace(
        import_state.roles,
        outcome=heading,
        outcome_plus=(),
        outcome_minus=(),
        blank_outcome="no-feedback",
    )
    return read_outcomes(column_state)


def _read_forgone_column(
    import_state: ImportState, options: StimulusMatrix, choice: Array
) -> Job[Array]:
    """Return the `forgone` column, repeated in the shape of `options.label_indices`."""
    heading = import_state.roles.forgone or ""
    forgone = yield from _read_like_outcomes(import_state, heading)
    is_ambiguous = ((options.label_indices >= 0).sum(axis=1) > 2) & (choice >= 0)
    if (is_ambiguous := is_ambiguous & ~np.isnan(forgone)).any():
        raise DataError(
            "This trial has several unchosen options, but one forgone outcome. Name a column for "
            "each option in option_outcomes.",
            import_state.get_location(is_ambiguous.argmax(), heading),
        )
    return np.broadcast_to(forgone[:, None], options.label_indices.shape)


def _read_option_outcomes(
    import_state: ImportState, options: StimulusMatrix, choice: Array
) -> Job[tuple[Array, Array]]:
    """Return each trial's outcome, and `option_outcomes` in the shape of the options.

    The columns belong to positions or to option names, whichever agrees with the outcome column.
    """
    roles, label_indices = import_state.roles, options.label_indices
    headings = roles.option_outcomes or ()
    columns = np.empty((len(choice), len(headings)))
    for column_index, heading in enumerate(headings):
        columns[:, column_index] = yield from _read_like_outcomes(import_state, heading)
    layouts = []
    if (roles.options or roles.offered) and len(headings) == label_indices.shape[1]:
        layouts.append(columns)
    if len(headings) == len(options.labels):
        layouts.append(np.take_along_axis(columns, label_indices, 1))
    if not layouts:
        raise DataError(
            f"option_outcomes has {format_count(len(headings), 'column')}, but the options are "
            f"{join_quoted(options.labels)}. Name a column for each, or list them in offered."
        )
    chosen_cells = np.arange(len(choice)), (label_indices == choice[:, None]).argmax(axis=1)
    if roles.outcome in headings:
        outcome = layouts[0][chosen_cells]
        if roles.blank_outcome == "zero":
            outcome[np.isnan(outcome) & (choice >= 0)] = 0
        return outcome, layouts[0]
    outcome = yield from read_outcomes(import_state)
    for layout in layouts:
        if not (is_different := np.abs(layout[chosen_cells] - outcome) > 1e-9).any():
            return outcome, layout
    raise DataError(
        f"This outcome differs from the chosen option's in {join_quoted(headings)}. Check the "
        "order of option_outcomes.",
        import_state.get_location(is_different.argmax(), roles.outcome or ""),
    )


def read_choice_outcomes(
    import_state: ImportState, options: StimulusMatrix, choice: Array
) -> Job[tuple[Array, Array | None]]:
    """Return the `outcome` and `forgone_outcomes` of a `ChoiceDataset` with these `options`."""
    roles = import_state.roles
    if roles.outcome_type in _OUTCOME_BY_TYPE:
        if roles.forgone or roles.option_outcomes or roles.outcome_plus or roles.outcome_minus:
            raise DataError(
                f"outcome_type {roles.outcome_type} cannot be combined with other outcome columns."
            )
        return (yield from _read_named_outcomes(import_state, options, choice)), None
    if roles.option_outcomes:
        outcome, shown = yield from _read_option_outcomes(import_state, options, choice)
        if roles.unchosen_outcomes == "hidden":
            return outcome, None
    else:
        outcome = yield from read_outcomes(import_state)
        if not roles.forgone:
            return outcome, None
        shown = yield from _read_forgone_column(import_state, options, choice)
    is_unchosen = (options.label_indices != choice[:, None]) & (options.label_indices >= 0)
    forgone_outcomes = np.where(is_unchosen & (choice >= 0)[:, None], shown, math.nan)
    return outcome, None if np.isnan(forgone_outcomes).all() else forgone_outcomes
