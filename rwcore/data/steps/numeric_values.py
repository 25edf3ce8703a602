"""Reading numeric columns, including words that encode numbers."""

import math
import re
from collections.abc import Callable, Mapping
from itertools import compress, permutations

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import join_names
from rwcore.common.job import Job
from rwcore.common.parameter import format_number, quote_text
from rwcore.data.categorical_column import CategoricalColumn, count_codes, take_rows_in_chunks
from rwcore.data.cell_parsing import is_blank, normalize_label, parse_plain_number
from rwcore.data.errors import Answer, DataError, Question
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.number_formats import (
    MAX_MAGNITUDE,
    parse_localized_number,
    parse_row_numbers,
)
from rwcore.data.steps.participants import read_participant_column
from rwcore.data.steps.stray_values import (
    check_stray_values,
    iter_stray_answers,
    list_named_option_answers,
)

_MAX_WORD_COUNT = 30
_MAX_STRAY_WORD_FRACTION = 0.15
_DATE_PATTERN = re.compile(
    r"[0-9]{1,4}([-/.])[0-9]{1,2}\1[0-9]{1,4}\b.*|[0-9]{1,2}[-. ]+[A-Z][a-z]{2}"
)
_EMBEDDED_NUMBER_PATTERN = re.compile(r"(?:(?<!\w)-)?[0-9]{1,9}")
_POSITIVE_WORDS = (
    "yes|y|true|t|correct|win|won|gain|reward(ed)?|success|hit|reinforced|present|food|[+]"
)
_NEUTRAL_WORDS = (
    "no|n|false|f|incorrect|wrong|error|miss|fail(ure)?|nothing|neutral|absent|omi(ssion|tted)|-"
    "|(no|non|not|un)[ _-]?(win|reward(ed)?|reinforced|food|loss|shock(ed)?|us|outcome|pain)"
)
_CATEGORY_BY_PATTERN = {
    _POSITIVE_WORDS: "positive",
    _NEUTRAL_WORDS: "neutral",
    "loss|lose|lost": "loss",
    "shock(ed)?|us|pain": "us",
}
_SUGGESTED_CODES: dict[int, list[tuple[int, ...]]] = {
    1: [(1,), (0,), (-1,)],
    2: [(1, 0), (0, 1), (-1, 0), (0, -1)],
    3: list(permutations((1, 0, -1))),
}
"""The value assignments that a `Question` offers, by the number of unknown words."""


def parse_column_numbers(import_state: ImportState, column: CategoricalColumn) -> Job[Array]:
    """Return the number for each of `column.texts`, or NaN if it is invalid or too large."""
    numbers = np.full(len(column.texts), math.nan)
    numbers[column.codes] = yield from parse_row_numbers(import_state, column)
    return numbers


def build_number_error(
    import_state: ImportState, column: CategoricalColumn, text: str
) -> DataError:
    """Build the error for the first cell of `column` that holds the invalid number `text`."""
    message = f"{quote_text(text)} is not a number."
    if _DATE_PATTERN.fullmatch(text):
        message += " It looks like a date: a spreadsheet may have changed what was typed."
    elif parse_plain_number(text) is not None:
        message = f"{quote_text(text)} is too large: the limit is {MAX_MAGNITUDE:.0e}."
    return DataError(
        message, import_state.get_location(column.find_first_row(text), column.heading)
    )


def _parse_explicit_codes(import_state: ImportState) -> dict[str, float]:
    """Parse the WORD=NUMBER entries of `roles.codes` into a mapping with lowercase keys."""
    codes = {}
    for code in import_state.roles.codes or ():
        word, _, number_text = code.rpartition("=")
        number = parse_localized_number(number_text, "point")
        if not word or math.isnan(number):
            raise DataError(f"{quote_text(code)} is not a code. Write WORD=NUMBER, as in win=1.")
        codes[normalize_label(word.strip()).lower()] = number
    return codes


def _infer_word_values(words: list[str], *, is_choice_task: bool) -> Mapping[str, float] | None:
    """Return the numeric value of each of `words`, or None if any is ambiguous.

    Choice models seek high outcomes, whereas a response tracks whatever outcome is predicted. So
    "shock" is 1 in a response task, and ambiguous in a choice task.
    """
    word_categories = [
        next(
            (name for pattern, name in _CATEGORY_BY_PATTERN.items() if re.fullmatch(pattern, word)),
            "",
        )
        for word in words
    ]
    categories = set(word_categories)
    values = {"positive": 1.0, "neutral": 0.0}
    if categories == {"positive", "loss"}:
        values["loss"] = 0.0
    elif is_choice_task or "positive" in categories:
        values["loss"] = -1.0
    if not is_choice_task and "positive" not in categories:
        values["us"] = 1.0
    # Two words in one category, such as "miss" and "wrong", may or may not have the same value.
    if len(categories) < len(words) or not categories <= values.keys():
        return None
    return {word: values[category] for word, category in zip(words, word_categories, strict=True)}


def _infer_column_words(
    import_state: ImportState, column: CategoricalColumn, words: list[str]
) -> Job[Mapping[str, float] | None]:
    """Return the value of each of `words`, or None if it is ambiguous for any participant.

    "loss" is 0 beside "win", but −1 beside "neutral" too. So a value is inferred only if each
    participant's own words imply it.
    """
    is_choice_task = not import_state.roles.response
    values = _infer_word_values(words, is_choice_task=is_choice_task)
    if values is None:
        return None
    participants = yield from read_participant_column(import_state)
    folded_column = yield from column.rename_texts(str.lower)
    word_masks = []
    for word in words:
        row_mask = yield from folded_column.map_rows(word.__eq__)
        counts = yield from count_codes(participants.codes[row_mask], len(participants.texts))
        word_masks.append((counts > 0).tolist())
    for word_mask in set(zip(*word_masks, strict=True)):
        participant_words = list(compress(words, word_mask))
        own_values = _infer_word_values(participant_words, is_choice_task=is_choice_task)
        if own_values and not own_values.items() <= values.items():
            return None
    return values


def _build_codes_question(
    import_state: ImportState, column: CategoricalColumn, texts: list[str], counts: Array
) -> Job[DataError]:
    """Build a `Question` for the words `texts`, of which `counts` has the row counts.

    It offers numeric codes for up to three words, and treats infrequent words as stray cells.
    """
    words = sorted({text.lower() for text in texts})
    suggestions = _SUGGESTED_CODES.get(len(words), [])
    if values := _infer_word_values(words, is_choice_task=not import_state.roles.response):
        suggestions = list(
            dict.fromkeys([tuple(int(values[word]) for word in words), *suggestions])
        )
    embedded_numbers = [_EMBEDDED_NUMBER_PATTERN.findall(word) for word in words]
    if all(len(numbers) == 1 for numbers in embedded_numbers):
        suggestions = list(
            dict.fromkeys([tuple(int(text) for (text,) in embedded_numbers), *suggestions])
        )
    answers = []
    for numbers in suggestions:
        pairs = list(zip(words, numbers, strict=True))
        codes = (*(import_state.roles.codes or ()), *(f"{word}={number}" for word, number in pairs))
        label = join_names(f"{quote_text(word)} is {number}" for word, number in pairs)
        answers.append(Answer({"codes": codes}, label))
    stray_texts = list(compress(texts, counts <= _MAX_STRAY_WORD_FRACTION * len(column.codes)))
    if stray_texts and len(stray_texts) < len(column.texts) - 1 and not values:
        answers[:0] = iter_stray_answers(import_state, column.heading, stray_texts)
        texts = stray_texts
    answers[:0] = yield from list_named_option_answers(import_state, column.heading, words)
    if not answers:
        return build_number_error(import_state, column, texts[0])
    location = import_state.get_location(column.find_first_row(texts[0]), column.heading)
    return Question("What do this column's words stand for?", "codes", answers, location)


def read_numeric_column(
    import_state: ImportState,
    column: CategoricalColumn,
    is_absent: Callable[[str], bool] = is_blank,
) -> Job[Array]:
    """Return each row's number, converting words to numbers, with NaN where `is_absent`.

    Raises:
        Question: A word has no evident value, or a number is an outlier.
    """
    row_numbers = yield from parse_row_numbers(import_state, column)
    absent_mask = yield from column.map_texts(is_absent)
    row_numbers[(yield from take_rows_in_chunks(absent_mask, column.codes))] = math.nan
    has_numbers = not np.isnan(row_numbers).all()
    word_values: dict[str, float] = {}

    def apply_codes(codes: Mapping[str, float]) -> Job[None]:
        """Overwrite the numbers of the rows whose cells are keys of `codes`."""
        numbers = yield from column.map_texts(
            lambda text: codes.get(normalize_label(text).lower(), math.nan), float
        )
        numbers[absent_mask] = math.nan
        for text_index in np.flatnonzero(~np.isnan(numbers)):
            word_values[normalize_label(column.texts[text_index]).lower()] = numbers[text_index]
        coded_numbers = yield from take_rows_in_chunks(numbers, column.codes)
        np.copyto(row_numbers, coded_numbers, where=~np.isnan(coded_numbers))

    if explicit_codes := _parse_explicit_codes(import_state):
        yield from apply_codes(explicit_codes)
    counts = yield from count_codes(column.codes[np.isnan(row_numbers)], len(column.texts))
    word_indices = np.flatnonzero((counts > 0) & ~absent_mask)
    texts = [column.texts[text_index] for text_index in word_indices[: _MAX_WORD_COUNT + 1]]
    for text in texts:
        is_corrupt = _DATE_PATTERN.fullmatch(text) or parse_plain_number(text) is not None
        if is_corrupt or len(texts) > _MAX_WORD_COUNT:
            raise build_number_error(import_state, column, text)
    if texts:
        words = sorted({text.lower() for text in texts})
        is_nonbinary = ~np.isnan(row_numbers) & (row_numbers != 0) & (row_numbers != 1)
        is_binary = not is_nonbinary.any()
        # Among several words, a few other numbers are codes, which `check_stray_values` reports.
        has_few_codes = words[1:] and is_nonbinary.mean() <= _MAX_STRAY_WORD_FRACTION
        if (is_binary or has_few_codes) and (
            values := (yield from _infer_column_words(import_state, column, words))
        ):
            yield from apply_codes(values)
            texts = []
        elif not has_numbers or (is_binary and np.nanmax(row_numbers) == 0):
            raise (
                yield from _build_codes_question(import_state, column, texts, counts[word_indices])
            )
    if has_numbers:
        yield from check_stray_values(import_state, column, row_numbers, texts)
    if word_values:
        mapping_text = join_names(
            f"{quote_text(word)} as {format_number(value)}" for word, value in word_values.items()
        )
        import_state.add_note(
            f"In {quote_text(column.heading)}, words were read as numbers: {mapping_text}."
        )
    return row_numbers
