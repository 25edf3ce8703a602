"""Candidate outcome columns, and other meanings of the present outcome and response."""

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import join_quoted
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data import ChoiceDataset
from rwcore.data.inference.forgone_questions import find_option_outcome_columns
from rwcore.data.inference.trial_sample import MIN_SAMPLE_ROWS
from rwcore.data.options.declaration import OptionValue
from rwcore.data.sample_column import SampleColumn
from rwcore.data.sample_statistics import (
    compute_z_score,
    subtract_group_means,
)
from rwcore.fitting.reading_checks.candidates import (
    Change,
    ChangeKind,
    Prior,
    ReadingView,
    select_best,
    select_strongest,
)

_MIN_Z_SCORE = 1.5
_CLEAR_Z_SCORE = 3.0
"""Above this, the outcome clearly raises the behavior that follows it."""
_MIN_Z_SCORE_RATIO = 0.3
_MAX_OUTCOME_CODES = 3
_MIN_INFORMATIVE_TRIALS = 300


def propose_reversal(view: ReadingView) -> Change:
    """Propose that the outcome is a cost, or that the response falls."""
    roles = view.roles
    if view.is_choice_task:
        description = f"{quote_text(roles.outcome or '')} is a cost, so lower is better"
        return Change(
            ChangeKind.CODING, {"outcome_type": "cost"}, description, prior=Prior.REVERSED_SCALE
        )
    description = f"{quote_text(roles.response or '')} falls as the outcome is expected"
    return Change(
        ChangeKind.CODING,
        {"response_direction": "falling"},
        description,
        prior=Prior.REVERSED_SCALE,
    )


def _may_name_options(view: ReadingView, outcome_count: int) -> bool:
    """Return whether an outcome column with `outcome_count` labels could name an option."""
    dataset = view.dataset
    if outcome_count > len(dataset.stimulus_labels):
        return False
    # If it does, a high outcome weakens some option. Both groupings are tried for two options.
    is_first = dataset.stimulus_indices[:, 0] == dataset.behavior
    is_lowest = dataset.stimulus_indices.max(axis=1) != dataset.behavior
    return outcome_count > 2 or any(
        view.compute_reinforcement(np.where(mask, view.next_behavior, np.nan)) < _CLEAR_Z_SCORE
        for mask in (is_first, ~is_first, is_lowest, ~is_lowest)
    )


def propose_codings(view: ReadingView) -> Job[list[Change]]:
    """Propose a reversed scale, an outcome that names an option, or a code for no outcome."""
    yield 0
    column = view.sample.find_column(view.roles.outcome or "")
    if column is None:
        return []
    name = quote_text(column.heading)
    changes = [propose_reversal(view)] if view.reinforcement < _CLEAR_Z_SCORE else []
    if (
        view.is_choice_task
        and column.is_categorical
        and _may_name_options(view, len(column.labels))
    ):
        changes += [
            Change(
                ChangeKind.CODING,
                {"outcome_type": outcome_type},
                f"{name} names the option that {verb}",
                column,
            )
            for outcome_type, verb in (("winning-option", "won"), ("losing-option", "lost"))
        ]
    has_codes = len(column.labels) <= _MAX_OUTCOME_CODES and not (view.dataset.outcome == 0).any()
    if not view.is_choice_task and has_codes:
        changes += [
            Change(
                ChangeKind.CODING,
                {"no_outcome": label},
                f"{quote_text(label)} in {name} means no outcome",
                column,
            )
            for label in sorted(column.labels)
        ]
    return changes


def _propose_term(view: ReadingView, column: SampleColumn, *, is_added: bool) -> Change:
    """Propose to add `column` to the outcome, or to subtract it."""
    role, verb = ("outcome_plus", "added to") if is_added else ("outcome_minus", "subtracted from")
    description = f"{quote_text(column.heading)} is {verb} {quote_text(view.roles.outcome or '')}"
    return Change(ChangeKind.OUTCOME, {role: (column.heading,)}, description, column)


def _propose_forgone(column: SampleColumn) -> Change:
    """Propose `column` as the forgone outcome, which acts much as a subtracted term does."""
    description = f"{quote_text(column.heading)} is the outcome shown for the unchosen option"
    return Change(ChangeKind.OUTCOME, {"forgone": column.heading}, description, column)


def propose_option_outcomes(view: ReadingView) -> Job[list[Change]]:
    """Propose that the unchosen options' outcomes were shown, if each option has a column."""
    yield 0
    roles, dataset, rows = view.roles, view.dataset, view.reading.row_indices
    outcomes = view.sample.find_column(roles.outcome or "")
    if (
        not isinstance(dataset, ChoiceDataset)
        or outcomes is None
        or roles.forgone
        or not view.can_change("forgone")
        or len(rows) < MIN_SAMPLE_ROWS
    ):
        return []
    trials = np.flatnonzero(dataset.choice >= 0)
    numbers = {column.heading: column.numbers[rows[trials]] for column in view.unused_columns}
    outcome = outcomes.numbers[rows[trials]]
    headings = find_option_outcome_columns(roles, numbers, outcome, dataset, trials)
    if not headings:
        return []
    options: dict[str, OptionValue] = {"option_outcomes": headings, "unchosen_outcomes": "shown"}
    description = f"the unchosen options' outcomes in {join_quoted(headings)} were shown"
    return [Change(ChangeKind.CODING, options, description, prior=Prior.LOGGED_OUTCOMES)]


def _get_outcome_numbers(view: ReadingView, column: SampleColumn) -> Array | None:
    """Return the number in `column` for each trial, or None if it cannot hold outcomes."""
    if not column.has_words:
        numbers = np.nan_to_num(column.numbers.take(view.reading.row_indices))
    elif column.is_categorical and len(column.labels) <= _MAX_OUTCOME_CODES:
        numbers = view.get_codes(column).astype(float)  # Any numbers can show a correlation.
    else:
        return None
    residuals = subtract_group_means(numbers, view.dataset.participant_indices)
    # A running total or a clock changes little between trials.
    return numbers if 4 * np.square(np.diff(residuals)).sum() > residuals @ residuals else None


def propose_outcomes(view: ReadingView) -> Job[list[Change]]:
    """Propose the columns that predict the next behavior, as the outcome or as a term of it."""
    participants, outcome = view.dataset.participant_indices, np.nan_to_num(view.dataset.outcome)
    has_integer_outcomes = not (outcome % 1).any()
    outcome = subtract_group_means(outcome, participants)
    min_z_score = max(_MIN_Z_SCORE, _MIN_Z_SCORE_RATIO * abs(view.reinforcement))
    # With few trials and no sign of learning, the z scores are too noisy to exclude a column.
    is_uninformed = len(outcome) < _MIN_INFORMATIVE_TRIALS and view.reinforcement < _MIN_Z_SCORE
    replacements, terms, forgone = [], [], []
    for column in view.unused_columns:
        yield 0
        if (numbers := _get_outcome_numbers(view, column)) is None:
            continue
        residuals = numbers - outcome * (numbers @ outcome) / max(outcome @ outcome, 1e-9)
        partial_z_score = compute_z_score(residuals, view.next_behavior, participants)
        if (abs(partial_z_score) < min_z_score and not is_uninformed) or (
            column.is_categorical and view.is_leak(view.get_codes(column))
        ):
            continue
        z_score = compute_z_score(numbers, view.next_behavior, participants)
        # Fractions beside integer outcomes that clearly reinforce are a model's regressors.
        has_other_units = has_integer_outcomes and bool((numbers % 1).any())
        is_regressor = has_other_units and view.reinforcement >= _CLEAR_Z_SCORE
        if abs(z_score) >= abs(view.reinforcement) - _MIN_Z_SCORE and not is_regressor:
            description = f"{quote_text(column.heading)} is the outcome"
            options = {"outcome": column.heading}
            replacements.append((z_score, Change(ChangeKind.OUTCOME, options, description, column)))
        if view.is_choice_task and not has_other_units and not column.has_words:
            terms += [
                (z_score, _propose_term(view, column, is_added=is_added))
                for is_added, z_score in ((True, partial_z_score), (False, -partial_z_score))
                if z_score > 0 or is_uninformed
            ]
            if partial_z_score < 0 and view.dataset.stimulus_indices.shape[1] == 2:
                forgone.append((-partial_z_score, _propose_forgone(column)))
    return select_strongest(replacements) + select_best(terms) + select_best(forgone)[:1]
