"""The question about a choice task whose gains and losses are in separate columns."""

import re

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data.cell_parsing import is_missed
from rwcore.data.errors import Answer, Question
from rwcore.data.inference.candidate_columns import get_unassigned_headings
from rwcore.data.inference.column_aliases import normalize_heading, split_heading
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.number_formats import parse_localized_number

_LOSS_WORD_PATTERN = re.compile(
    "minus|loss(es)?|los[et]|punish(ments?|ed)?|penalt(y|ies)|costs?|fines?"
)
_GAIN_WORD_PATTERN = re.compile("plus|gain(s|ed)?|wins?|won|rewards?|rew")
_DERIVED_HEADING_PATTERN = re.compile("total|cum|sum|prev|last|prob|mean|unchosen|forgone|other")
_MAX_UNNAMED_AMOUNTS = 200
_MIN_STAY_Z_SCORE = 3
_SAMPLE_ROW_COUNT = 2_000


def compute_stay_z_score(choice_codes: Array, first_mask: Array, second_mask: Array) -> float:
    """Return the z score for repeating a choice after `first_mask` rather than `second_mask`."""
    is_stay = choice_codes[1:] == choice_codes[:-1]
    first_stays, second_stays = is_stay[first_mask[:-1]], is_stay[second_mask[:-1]]
    if not len(first_stays) or not len(second_stays) or not is_stay.var():
        return 0.0
    variance = is_stay.var() * (1 / len(first_stays) + 1 / len(second_stays))
    return float((first_stays.mean() - second_stays.mean()) / variance**0.5)


def _has_heading_word(heading: str, pattern: re.Pattern[str]) -> bool:
    """Return whether a word of `heading` matches `pattern`."""
    return any(map(pattern.fullmatch, split_heading(heading)))


def _has_few_values(import_state: ImportState, heading: str) -> bool:
    """Return whether the first chunk of the column `heading` has few texts, without unpacking."""
    chunk = next(import_state.source_sheets.sheets[0].iter_column_chunks(heading), None)
    return chunk is not None and chunk.packed_texts.count("\0") < _MAX_UNNAMED_AMOUNTS


def _read_amounts(import_state: ImportState, heading: str, row_mask: Array) -> Job[Array | None]:
    """Return the column's numbers at `row_mask`, with 0 for a blank.

    Return None unless they could be half of an outcome: numbers of one sign, not all equal.
    """
    column = yield from import_state.get_column(heading)
    amounts = yield from column.map_rows(
        lambda text: 0 if is_missed(text) else parse_localized_number(text, "comma"), float
    )
    amounts = amounts[row_mask]
    low, high = amounts.min(), amounts.max()
    return amounts if low < high and low * high >= 0 else None


def _is_function_of(values: Array, keys: Array) -> bool:
    """Return whether all rows with equal `keys` have equal `values`."""
    order = keys.argsort()
    return not ((np.diff(keys[order]) == 0) & (np.diff(values[order]) != 0)).any()


def _resembles_losses(amounts: Array, gains: Array, choice_codes: Array) -> bool:
    """Return whether `amounts` are losses that accompany `gains`, judging by the cells alone."""
    amounts, gains, choice_codes = (
        values[:_SAMPLE_ROW_COUNT] for values in (amounts, gains, choice_codes)
    )
    is_loss, levels = amounts != 0, set(amounts.tolist())
    if is_loss.all() or levels <= set(range(len(levels))) or _is_function_of(amounts, gains):
        return False
    expected_overlap_count = is_loss.mean() * np.count_nonzero(gains)
    is_exclusive = expected_overlap_count > 5 and not (is_loss & (gains != 0)).any()
    # An index or a code may be −1, but is not lower.
    is_code = levels <= set(range(-1, len(levels)))
    if not is_code and (amounts.min() < 0 or is_exclusive):
        return True
    return compute_stay_z_score(choice_codes, ~is_loss, is_loss) > _MIN_STAY_Z_SCORE


def _build_term_answers(
    heading: str, outcome: Array, term: Array, *, is_loss: bool
) -> list[Answer]:
    """Return the answers that combine `outcome` with `term`, the column `heading`."""
    name = quote_text(heading)
    add_answer = Answer({"outcome_plus": (heading,)}, f"Yes, add {name}")
    subtract_answer = Answer({"outcome_minus": (heading,)}, f"Yes, subtract {name}")
    if is_loss and term.min() >= 0:
        return [subtract_answer, add_answer]
    if not is_loss and outcome.min() >= 0:
        options = {**subtract_answer.options, "outcome_type": "cost"}
        return [Answer(options, f"Yes, the outcome is {name} minus the loss")]
    return [add_answer]


def check_outcome_terms(import_state: ImportState, has_answer: Array) -> Job[None]:
    """Raise a `Question` if the outcome is only gains or losses, and a column has the other.

    `has_answer` marks the rows that have a choice.
    """
    roles, outcome_heading = import_state.roles, import_state.roles.outcome or ""
    is_explicit = (roles.outcome_plus, roles.outcome_minus, roles.outcome_type) != (None,) * 3
    if roles.response or roles.option_outcomes or is_explicit or not has_answer.any():
        return
    outcome = yield from _read_amounts(import_state, outcome_heading, has_answer)
    if outcome is None:
        return
    is_gain = outcome.min() >= 0 and not _has_heading_word(outcome_heading, _LOSS_WORD_PATTERN)
    term_pattern = _LOSS_WORD_PATTERN if is_gain else _GAIN_WORD_PATTERN
    choices = yield from import_state.get_column(roles.choice or roles.side or "")
    amounts_by_heading = {}
    for heading in get_unassigned_headings(import_state):
        if (
            not _DERIVED_HEADING_PATTERN.search(normalize_heading(heading))
            and (_has_heading_word(heading, term_pattern) or _has_few_values(import_state, heading))
            and (amounts := (yield from _read_amounts(import_state, heading, has_answer)))
            is not None
        ):
            amounts_by_heading[heading] = amounts
    answers = []
    for heading, term in amounts_by_heading.items():
        if _has_heading_word(heading, term_pattern):
            # An indicator such as "lost" that only restates a two-valued outcome adds nothing.
            is_term = not (_is_function_of(term, outcome) and _is_function_of(outcome, term))
        else:
            is_term = is_gain and _resembles_losses(term, outcome, choices.codes[has_answer])
        is_included = is_term and any(
            np.allclose(gains - abs(term), outcome) for gains in amounts_by_heading.values()
        )
        if is_term and not is_included:
            answers += _build_term_answers(heading, outcome, term, is_loss=is_gain)
            if roles.forgone is None and np.allclose(
                (term.min(), term.max()), (outcome.min(), outcome.max())
            ):
                label = f"No, {quote_text(heading)} is the unchosen option's outcome, and was shown"
                answers.append(Answer({"forgone": heading}, label))
        yield 0
    if answers:
        raise Question(
            f"{quote_text(outcome_heading)} holds only {'gains' if is_gain else 'losses'}, and "
            f"another column seems to hold {'losses' if is_gain else 'gains'}. Is that part of "
            "the outcome?",
            "outcome_plus",
            [*answers, ((), f"No, the outcome is {quote_text(outcome_heading)} alone")],
            import_state.get_location(has_answer.argmax(), outcome_heading),
        )
