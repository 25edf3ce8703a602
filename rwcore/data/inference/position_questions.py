"""The question about one unused column that may say which option was at which position."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import join_quoted
from rwcore.common.parameter import quote_text
from rwcore.data.dataset import ChoiceDataset
from rwcore.data.errors import Answer, Question
from rwcore.data.inference.learning_evidence import compute_value_advantages
from rwcore.data.inference.offer_questions import are_key_names, find_two_keys
from rwcore.data.inference.option_lists import split_option_lists
from rwcore.data.inference.screen_positions import parse_heading_side
from rwcore.data.inference.trial_sample import TrialSample
from rwcore.data.options.declaration import OptionValue
from rwcore.data.sample_column import SampleColumn
from rwcore.data.sample_statistics import compute_correlation
from rwcore.data.steps.sides import list_key_orders

_MIN_CHANGE_FRACTION = 0.3
_MAX_LABEL_LENGTH = 400
_MIN_STAY_Z_SCORE = 4
_MAX_NULL_Z_SCORE = 2.5


def _compute_stay_z_score(is_first: Array) -> float:
    """Return the lag-1 autocorrelation of the mask `is_first`, in standard errors."""
    return compute_correlation(is_first[1:], is_first[:-1]) * math.sqrt(len(is_first))


def _lists_swapped_pairs(column: SampleColumn, choice: SampleColumn, keys: Sequence[str]) -> bool:
    """Return whether `column` has pairs in both orders, as AB and BA, that `keys` may index."""
    if max(map(len, column.labels)) > _MAX_LABEL_LENGTH:
        return False
    pairs = list(map(tuple, split_option_lists(column.labels, ())))
    if (
        not all(len(pair) == len({*pair}) == 2 for pair in pairs)
        or 2 * sum(pair[::-1] in pairs for pair in pairs) <= len(pairs)
        or {*keys} <= {item for pair in pairs for item in pair}
    ):
        return False
    # Keys that are repeated whatever the order of the pair are the options themselves.
    is_first_key = choice.codes == choice.labels.index(keys[0])
    is_sorted = np.array([first < second for first, second in pairs])[column.codes]
    key_z_score = _compute_stay_z_score(is_first_key)
    return key_z_score < _MIN_STAY_Z_SCORE + abs(_compute_stay_z_score(is_first_key == is_sorted))


def _hides_learning(column: SampleColumn, sample: TrialSample, dataset: ChoiceDataset) -> bool:
    """Return whether keys look random, but follow outcomes once `column` swaps their meaning."""
    if len(column.labels) != 2:
        return False
    is_first_key = sample.choice.codes == np.bincount(sample.choice.codes).argmax()
    is_first_label, outcome = column.codes == 0, dataset.outcome[sample.rows]
    chosen = (is_first_key == is_first_label).astype(int)
    if _compute_stay_z_score(chosen) < _MIN_STAY_Z_SCORE or any(
        abs(_compute_stay_z_score(mask)) > _MAX_NULL_Z_SCORE
        for mask in (is_first_key, is_first_label)
    ):
        return False
    options = np.tile([0, 1], (len(chosen), 1))
    blocks = dataset.block_indices[sample.rows]
    advantages = compute_value_advantages(blocks, options, chosen, outcome)
    return bool(advantages.sum() > _MIN_STAY_Z_SCORE * math.sqrt(advantages @ advantages))


def _iter_answers(sample: TrialSample, dataset: ChoiceDataset, keys: list[str]) -> Iterator[Answer]:
    """Yield the readings in which `keys` are positions, and one column places the options."""
    side_options = {"choice": "", "side": sample.choice.heading}
    may_be_sides = are_key_names(keys) or all(map(str.isdecimal, keys))
    for column in sample.columns:
        if not column.is_categorical or column.change_fraction < _MIN_CHANGE_FRACTION:
            continue
        name, values = quote_text(column.heading), column.sample_values
        options: dict[str, OptionValue] = {**side_options, "options": (column.heading,)}
        if _lists_swapped_pairs(column, sample.choice, keys):
            for order in list_key_orders(keys):
                label = f"{quote_text(order[0])} chooses the first item in {name}"
                yield Answer({**options, "keys": order}, label, values)
        elif may_be_sides and _hides_learning(column, sample, dataset):
            answers = [
                Answer({"context": (column.heading,)}, f"Each {name} has its own values", values),
                Answer(
                    {**options, "keys": list_key_orders(keys)[0]},
                    f"Two options change sides, as {name} says",
                    values,
                ),
            ]
            names_side = "side" in column.heading.lower() or any(
                parse_heading_side(text) is not None for text in (column.heading, *column.labels)
            )
            yield from answers[:: -1 if names_side else 1]


def check_position_column(sample: TrialSample, dataset: ChoiceDataset) -> None:
    """Raise a `Question` if the choices may be positions whose options one unused column gives."""
    keys = find_two_keys(sample.choice)
    if keys and (answers := list(_iter_answers(sample, dataset, keys))):
        raise Question(
            f"{quote_text(sample.choice.heading)} holds {join_quoted(keys)}, whose meaning seems "
            "to change from trial to trial. What was chosen?",
            "options",
            [*answers, Answer({"options": ()}, f"{join_quoted(keys)} are themselves the options")],
        )
