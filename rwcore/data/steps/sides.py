"""Choices recorded as a position or a key, and the option at that position."""

import re
from collections.abc import Sequence
from itertools import islice, permutations

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import join_names, join_quoted
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text
from rwcore.data.categorical_column import CategoricalColumn, count_codes
from rwcore.data.cell_parsing import fold_label, get_label_sort_key, normalize_label
from rwcore.data.errors import DataError, Question
from rwcore.data.inference.screen_positions import (
    map_keys_to_options,
    map_side_words_to_options,
    parse_heading_side,
    sort_keys,
)
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.choice_column import build_invalid_choice_question, read_choice_column

_MAX_KEY_ORDERS = 6


def describe_keys(keys: Sequence[str], position_names: Sequence[str]) -> str:
    """Return a clause that pairs each of `keys` with one of `position_names`."""
    return join_names(
        f"{quote_text(key)} is {quote_text(name)}"
        for key, name in zip(keys, position_names, strict=True)
    )


def list_key_orders(keys: Sequence[str]) -> list[tuple[str, ...]]:
    """Return the assignments of `keys` to positions that a question offers, likeliest first."""
    ordered_keys = sort_keys(keys) or sorted(keys, key=get_label_sort_key)
    return list(islice(permutations(ordered_keys), _MAX_KEY_ORDERS))


def _map_numbers_to_positions(
    import_state: ImportState, column: CategoricalColumn, keys: list[str], names: Sequence[str]
) -> dict[str, int] | None:
    """Map position numbers to indices into `names`. Return None unless all `keys` are such."""
    numbers = {int(key) if re.fullmatch("[0-9]", key) else -1 for key in keys}
    first_side = import_state.roles.first_side
    valid_starts = [start for start in (0, 1) if numbers <= {*range(start, start + len(names))}]
    if not first_side and not valid_starts:
        return None
    if not first_side and len(valid_starts) == 1:
        first_side = str(valid_starts[0])
        if len(names) == 2 and numbers == {0, 1}:
            # In a column such as chose_left, 1 is the position that the heading names.
            side, sides = parse_heading_side(column.heading), list(map(parse_heading_side, names))
            if side is not None and side == (0 if sides[0] is None else sides[0]):
                return {"1": 0, "0": 1}
    first_side = first_side or import_state.require_answer(
        "first_side",
        "Are positions counted from 0 or from 1?",
        import_state.get_location(column.find_first_row(keys[0]), column.heading),
        ("0", f"0 is {quote_text(names[0])}"),
        ("1", f"1 is {quote_text(names[0])}"),
    )
    return {str(index + int(first_side)): index for index in range(len(names))}


def _map_sides_to_positions(
    import_state: ImportState, column: CategoricalColumn, names: Sequence[str]
) -> Job[dict[str, int]]:
    """Map each valid text of the side `column` to an index into the position `names`."""
    texts = [text for text in column.texts if text]
    if explicit_keys := import_state.roles.keys:
        folded_keys = [fold_label(normalize_label(key.strip())) for key in explicit_keys]
        if len(set(folded_keys)) != len(folded_keys) or len(folded_keys) != len(names):
            raise DataError(
                f"keys has {join_quoted(explicit_keys)}, but needs one distinct value for each "
                f"of {join_quoted(names)}."
            )
        return {
            text: folded_keys.index(fold_label(text))
            for text in texts
            if fold_label(text) in folded_keys
        }
    if index_by_side := map_side_words_to_options(texts, names):
        return index_by_side
    # Any text beyond one for each position is a stray key, and those are the least frequent.
    counts = yield from count_codes(column.codes, len(column.texts))
    keys = [column.texts[code] for code in (-counts).argsort(kind="stable") if column.texts[code]]
    keys = keys[: len(names)]
    if index_by_side := (
        _map_numbers_to_positions(import_state, column, keys, names)
        or map_keys_to_options(keys, names)
    ):
        return index_by_side
    # A key that was never pressed needs a name, but any name will do.
    keys += [f"unused-{index}" for index in range(len(keys), len(names))]
    raise Question(
        "Which position does each value choose?",
        "keys",
        [(order, describe_keys(order, names)) for order in list_key_orders(keys)],
        import_state.get_location(column.find_first_row(keys[0]), column.heading),
    )


def name_positions(option_headings: Sequence[str]) -> list[str]:
    """Return `option_headings`, numbered if several positions come from one column."""
    if len(set(option_headings)) == len(option_headings):
        return list(option_headings)
    return [f"item {index + 1}" for index in range(len(option_headings))]


def read_choices_by_side(
    import_state: ImportState, option_columns: Sequence[CategoricalColumn], stimulus_indices: Array
) -> Job[Array]:
    """Return each trial's label index at the chosen position, or −1 for a missed choice."""
    column = yield from read_choice_column(import_state)
    names = name_positions([option_column.heading for option_column in option_columns])
    index_by_side = yield from _map_sides_to_positions(import_state, column, names)
    keys = sorted(filter(None, column.texts))
    for text in (text for text in keys if text not in index_by_side):
        problem = f"is not a position among {join_quoted(names)}"
        raise build_invalid_choice_question(
            import_state, column, column.find_first_row(text), problem
        )
    mapping_text = describe_keys(keys, [names[index_by_side[key]] for key in keys])
    import_state.add_note(f"In {quote_text(column.heading)}, {mapping_text}.")
    side_indices = yield from column.map_rows(lambda text: index_by_side.get(text, -1), np.int32)
    choice = np.full(len(side_indices), -1, np.int32)
    for position, option_column in enumerate(option_columns):
        np.copyto(choice, stimulus_indices[:, position], where=side_indices == position)
        if (is_empty_position := (side_indices == position) & (choice < 0)).any():
            raise DataError(
                "This position was chosen, but holds no option.",
                import_state.get_location(is_empty_position.argmax(), option_column.heading),
            )
        yield 0
    return choice
