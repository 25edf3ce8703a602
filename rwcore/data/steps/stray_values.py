"""Questions about stray cells in a numeric column: outliers, and words among numbers."""

import re
from collections.abc import Iterator, Sequence

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import format_count, join_quoted
from rwcore.common.job import Job
from rwcore.common.parameter import format_number, quote_text
from rwcore.data.categorical_column import CategoricalColumn, count_codes
from rwcore.data.cell_parsing import fold_label, is_missed, normalize_label, parse_plain_number
from rwcore.data.errors import Answer, Question
from rwcore.data.inference.candidate_columns import get_unassigned_headings
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.outliers import find_valid_range
from rwcore.data.steps.participants import read_participant_column

_LABELED_NUMBER_PATTERN = re.compile(r"(-?[0-9]+)\W+[^\W\d].*")
_MAX_ZERO_FRACTION = 0.25
_MIN_ZERO_Z_SCORE = 2
_MAX_INSPECTED_COLUMNS = 50


def _has_marker_column(
    import_state: ImportState, column: CategoricalColumn, row_mask: Array
) -> Job[bool]:
    """Return whether a measurement, such as a reaction time, is absent on exactly `row_mask`."""
    for heading in get_unassigned_headings(import_state)[:_MAX_INSPECTED_COLUMNS]:
        other_column = yield from import_state.get_column(heading)
        code = other_column.codes[row_mask.argmax()]
        number = parse_plain_number(other_column.texts[code])
        is_absent = is_missed(other_column.texts[code]) if number is None else number <= 0
        if (
            is_absent
            and len(other_column.texts) > len(column.texts)
            and ((other_column.codes == code) == row_mask).all()
        ):
            return True
    return False


def _is_zero_off_scale(
    import_state: ImportState, column: CategoricalColumn, row_numbers: Array
) -> Job[bool]:
    """Return whether 0, among ratings from 1 to at most 10, is evidently not the lowest rating.

    A true 0 is given to the cues that the same participant otherwise rates lowest.
    """
    is_zero, is_rating = row_numbers == 0, row_numbers > 0
    ratings = row_numbers[is_rating]
    if (
        not 0 < is_zero.sum() <= _MAX_ZERO_FRACTION * len(row_numbers)
        or not 2 <= ratings.max(initial=0) <= 10
        or (row_numbers < 0).any()
        or (ratings % 1).any()
    ):
        return False
    if (yield from _has_marker_column(import_state, column, is_zero)):
        return True
    groups = yield from read_participant_column(import_state)
    for heading in import_state.roles.cues or ():
        groups = yield from groups.cross_with((yield from import_state.get_column(heading)))
    sums = np.bincount(groups.codes[is_rating], ratings, len(groups.texts))
    counts = np.bincount(groups.codes[is_rating], None, len(groups.texts))
    # Each row's baseline is the mean of the other nonzero ratings in its group.
    other_counts = counts[groups.codes] - is_rating
    baselines = (sums[groups.codes] - np.nan_to_num(row_numbers)) / np.maximum(other_counts, 1)
    is_low = is_rating & (row_numbers <= ratings.min() + 1)
    zero_baselines = baselines[is_zero & (other_counts > 0)]
    low_baselines = baselines[is_low & (other_counts > 0)]
    if not len(zero_baselines) or len(low_baselines) < 3:
        return False
    sd = max(low_baselines.std(), 0.1 * ratings.std())
    standard_error = sd * (1 / len(zero_baselines) + 1 / len(low_baselines)) ** 0.5
    return bool(zero_baselines.mean() - low_baselines.mean() > _MIN_ZERO_Z_SCORE * standard_error)


def list_named_option_answers(
    import_state: ImportState, heading: str, texts: Sequence[str]
) -> Job[list[Answer]]:
    """Return the answers in which the outcomes `texts` name options, if they are option names."""
    roles, names = import_state.roles, {"left", "right"}
    if roles.response or heading != roles.outcome or roles.outcome_type:
        return []
    for name_heading in (roles.choice or roles.side or "", *(roles.options or ())):
        column = yield from import_state.get_column(name_heading)
        names |= {fold_label(normalize_label(text)) for text in column.texts}
    if not names.issuperset(map(fold_label, texts)):
        return []
    return [
        Answer({"outcome_type": "winning-option"}, "They name the option that won"),
        Answer({"outcome_type": "losing-option"}, "They name the option that lost"),
    ]


def iter_stray_answers(
    import_state: ImportState, heading: str, texts: Sequence[str]
) -> Iterator[Answer]:
    """Yield the answers that treat the cells `texts` of the column `heading` as absent."""
    roles, cells, names = (
        import_state.roles,
        [(heading, text) for text in texts],
        join_quoted(texts),
    )
    is_response = heading == roles.response
    if is_response:
        yield Answer({"missed": (*(roles.missed or ()), *texts)}, f"A missed response: {names}")
    yield Answer({"exclude": (*roles.exclude, *cells)}, f"Leave out the rows with {names}")
    if not is_response:
        yield Answer(
            {"no_feedback": (*roles.no_feedback, *cells)},
            f"No feedback, so scored but not learned from: {names}",
        )


def _iter_answers(
    import_state: ImportState, heading: str, words: Sequence[str], outliers: Sequence[str]
) -> Iterator[Answer]:
    """Yield the answers for all of `words` and `outliers` at once, likeliest first."""
    roles = import_state.roles
    matches = [match for word in words if (match := _LABELED_NUMBER_PATTERN.fullmatch(word))]
    if matches:
        codes = [f"{match[0]}={match[1]}" for match in matches]
        yield Answer({"codes": (*(roles.codes or ()), *codes)}, f"Numbers: {join_quoted(codes)}")
    yield from iter_stray_answers(import_state, heading, [*words, *outliers])
    if not words:
        cells = [(heading, text) for text in outliers]
        yield Answer({"accept": (*roles.accept, *cells)}, f"Valid data: {join_quoted(outliers)}")
    if heading != roles.response and len(words) + len(outliers) == 1:
        text = [*words, *outliers][0]
        label = f"Nothing happened: {quote_text(text)} is 0"
        if heading == roles.outcome and roles.no_outcome is None:
            yield Answer({"no_outcome": text}, label)
        elif words:
            yield Answer({"codes": (*(roles.codes or ()), f"{text}=0")}, label)


def check_stray_values(
    import_state: ImportState, column: CategoricalColumn, row_numbers: Array, words: Sequence[str]
) -> Job[None]:
    """Raise one `Question` for all of `words`, and the outliers that are not in `roles.accept`.

    Args:
        import_state: The pipeline state.
        column: A response or outcome column.
        row_numbers: Each row's number, or NaN. At least one is not NaN.
        words: The cells of `column` that should be numbers, but are not.
    """
    roles, heading = import_state.roles, column.heading
    is_response = heading == roles.response
    numbers = np.full(len(column.texts), np.nan)
    numbers[column.codes] = row_numbers
    counts = yield from count_codes(column.codes, len(column.texts))
    is_number = ~np.isnan(numbers)
    low, high = find_valid_range(numbers[is_number], counts[is_number], is_response=is_response)
    is_outlier = (numbers < low) | (numbers > high)
    if is_response and low == 0 and high <= 10:
        valid_numbers = np.where(is_outlier[column.codes], np.nan, row_numbers)
        if (yield from _is_zero_off_scale(import_state, column, valid_numbers)):
            is_outlier |= numbers == 0
            low = numbers[is_number & ~is_outlier].min()
    if is_response and roles.missed == ():
        is_outlier[:] = False  # The user has stated that no value marks a missed response.
    confirmed_texts = {
        normalize_label(text.strip()).lower()
        for name, text in roles.accept
        if name.strip().casefold() == heading.casefold()
    } | {code.rpartition("=")[0].lower() for code in roles.codes or ()}
    outliers = [
        column.texts[text_index]
        for text_index in sorted(np.flatnonzero(is_outlier), key=lambda index: -abs(numbers[index]))
        if normalize_label(column.texts[text_index]).lower() not in confirmed_texts
    ]
    if not (texts := [*words, *outliers]):
        return
    range_text = f"{format_number(low)} to {format_number(high)}"
    message = f"{quote_text(texts[0])} is " + (
        "not a number." if words else f"unlike this column's other values, {range_text}."
    )
    answers = list(_iter_answers(import_state, heading, words, outliers))
    if texts[1:]:
        message += f" Also in doubt: {join_quoted(texts[1:])}."
        # These settle only the first value, in case the others differ from it.
        answers += _iter_answers(import_state, heading, words[:1], [] if words else outliers[:1])
    row_count = sum(counts[column.texts.index(text)] for text in texts)
    raise Question(
        f"{message} How should {format_count(int(row_count), 'such row')} be read?",
        "missed" if is_response else "exclude",
        {answer.label: answer for answer in answers}.values(),
        import_state.get_location(column.find_first_row(texts[0]), heading),
    )
