"""Questions about the structure of a choice task that its likelihood would not reveal.

A fit that ignores forced trials or forgone outcomes can be as good as the correct one, or better.
"""

import math

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import join_quoted
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data.dataset import ChoiceDataset
from rwcore.data.errors import Answer, AnswerOption, DataError, Question
from rwcore.data.inference.column_aliases import split_heading
from rwcore.data.inference.forced_questions import check_forced_markers
from rwcore.data.inference.forgone_questions import check_forgone_outcomes
from rwcore.data.inference.learning_evidence import compute_value_advantages
from rwcore.data.inference.offer_questions import check_unused_offer_columns
from rwcore.data.inference.position_questions import check_position_column
from rwcore.data.inference.running_totals import check_running_total
from rwcore.data.inference.screen_positions import find_option_column_groups, parse_heading_side
from rwcore.data.inference.trial_sample import (
    MIN_SAMPLE_ROWS,
    TrialSample,
    sample_assigned_column,
)
from rwcore.data.options.roles import Roles
from rwcore.data.pipeline_state import ImportState
from rwcore.data.sample_column import SampleColumn
from rwcore.data.steps.sides import describe_keys

_MIN_SIDE_CHECK_ROWS = 30
_OPTION_OUTCOME_WORDS = {"winner", "winning", "loser", "losing"}


def _check_side_coding(
    roles: Roles, sides: SampleColumn, dataset: ChoiceDataset, rows: Array
) -> None:
    """Raise a `Question` if sides are 0 and 1, and the choices do not show that 0 is the first.

    Studies use both codings. They give the same fit if each option always has the same partner.
    """
    options, outcome = dataset.stimulus_indices[rows], dataset.outcome[rows]
    if (
        sorted(sides.labels) != ["0", "1"]
        or parse_heading_side(sides.heading) is not None
        or len(roles.options or ()) != 2
        or len(rows) < _MIN_SIDE_CHECK_ROWS
    ):
        return
    chosen, blocks = dataset.choice[rows], dataset.block_indices[rows]
    unchosen = options.sum(axis=1) - chosen
    unchosen = np.where(unchosen < 0, chosen, unchosen)  # A forced trial has one option.
    score = compute_value_advantages(blocks, options, chosen, outcome).sum()
    reversed_score = compute_value_advantages(blocks, options, unchosen, outcome).sum()
    if not math.isclose(reversed_score, score) and reversed_score > score - 0.15 * abs(score):
        orders = [("0", "1"), ("1", "0")][:: -1 if reversed_score > score else 1]
        raise Question(
            f"{quote_text(sides.heading)} holds 0 and 1. Which position does each choose?",
            "keys",
            [(order, describe_keys(order, roles.options or ())) for order in orders],
        )


def _check_numbered_outcomes(outcomes: SampleColumn, choice: SampleColumn) -> None:
    """Raise a `Question` if `outcomes` has the numbers of `choice`, so may name an option.

    Outcomes of 0 and 1 are usually rewards, unless their heading says otherwise. Words
    are asked about when they are parsed.
    """
    labels = {*outcomes.labels}
    choice_codes = choice.encode_labels(outcomes.labels)
    if (
        (labels <= {"0", "1"} and not _OPTION_OUTCOME_WORDS & {*split_heading(outcomes.heading)})
        or not all(map(str.isdecimal, labels))
        or not labels <= {*choice.labels}
        or (choice_codes < 0).mean() > 0.1
    ):
        return
    is_followed = (choice_codes[1:] == outcomes.codes[:-1]).mean() >= 1 / len(labels)
    answers: list[AnswerOption] = [
        ("winning-option", "It names the option that won"),
        ("losing-option", "It names the option that lost"),
    ]
    answers = [*answers[:: 1 if is_followed else -1], ("reward", "A reward: higher is better")]
    if labels == {"1", "2"}:
        answers.append(Answer({"no_outcome": "2"}, "1 is a reward, and 2 is none"))
    raise Question(
        f"{quote_text(outcomes.heading)} has the same values as {quote_text(choice.heading)}. "
        "What does it hold?",
        "outcome_type",
        [*answers, ("cost", "A cost: lower is better")],
    )


def convert_option_error(
    import_state: ImportState, explicit_roles: Roles, error: DataError
) -> DataError:
    """Return a `Question` if `error` is in option columns that only a sample's cells suggested."""
    headings = import_state.roles.options or ()
    is_guess = explicit_roles.options is None and not find_option_column_groups(headings)
    if isinstance(error, Question) or not is_guess or error.column not in headings:
        return error
    question = Question(
        f"{error} The options were inferred to be in {join_quoted(headings)}. If that is right, "
        "correct the file.",
        "options",
        [((), "No column says what was offered")],
    )
    question.file, question.row, question.column = error.file, error.row, error.column
    return question


def check_trial_structure(
    import_state: ImportState, explicit_roles: Roles, sample: TrialSample, block_indices: Array
) -> Job[None]:
    """Raise a `Question` if an unused column may show the offer, or the outcome name an option."""
    roles = import_state.roles
    if len(sample.rows) < MIN_SAMPLE_ROWS:
        return
    has_offer = roles.options or roles.offered or roles.trial_type or roles.offer_scope
    if not has_offer and explicit_roles.options is None:
        check_unused_offer_columns(
            explicit_roles, sample.columns, sample.choice, block_indices[sample.rows]
        )
    if roles.outcome_type is None and roles.no_outcome is None and not roles.codes:
        outcomes = yield from sample_assigned_column(import_state, roles.outcome or "", sample.rows)
        _check_numbered_outcomes(outcomes, sample.choice)
        if explicit_roles.outcome is None:
            check_running_total(outcomes, sample.columns)


def check_outcome_structure(
    import_state: ImportState, explicit_roles: Roles, sample: TrialSample, dataset: ChoiceDataset
) -> Job[None]:
    """Raise a `Question` about forced trials, forgone outcomes or the coding of sides."""
    roles = import_state.roles
    has_offer = roles.options or roles.offered or roles.trial_type
    is_explicit = any(
        getattr(explicit_roles, role) is not None for role in ("options", "side", "context")
    )
    if not (has_offer or is_explicit) and len(sample.rows) >= MIN_SAMPLE_ROWS:
        check_position_column(sample, dataset)
    if roles.side and not roles.keys and not roles.first_side:
        _check_side_coding(roles, sample.choice, dataset, sample.rows)
    if roles.forced is None and dataset.forced_mask is None:
        check_forced_markers(sample, dataset)
    is_reward = roles.outcome_type in (None, "", "reward", "cost")
    is_open = roles.forgone is None and roles.option_outcomes is None
    if is_open and is_reward and sample.columns and len(sample.rows) >= MIN_SAMPLE_ROWS:
        outcomes = yield from sample_assigned_column(import_state, roles.outcome or "", sample.rows)
        check_forgone_outcomes(roles, sample.columns, outcomes, dataset, sample.rows)
    import_state.set_default_roles(forced=(), forgone="")
