"""Tests of reading options and choices. All data is synthetic."""

import pytest

from tests.data.support import (
    expand_rows,
    get_chosen_labels,
    get_stimulus_labels,
    import_files,
)


def test_reward_probability_columns_are_not_inferred_as_options():
    text = expand_rows(",stim_A,stim_B,choice,outcome 0,0.2,0.8,0,0 1,0.8,0.2,1,1")
    assert get_stimulus_labels(import_files(text)) == [["0", "1"]] * 2


@pytest.mark.parametrize(
    "sides", ["0 1", "1 2", "1.0 2.0", "left right", "ArrowLeft ArrowRight", "L R", "f j", "a l"]
)
def test_side_values_map_to_option_columns(sides):
    text = expand_rows(
        "arm_left,arm_right,response,feedback 7,5,{},1 5,6,{},0".format(*sides.split())
    )
    import_result = import_files(text, side="response")
    assert (get_chosen_labels(import_result), get_stimulus_labels(import_result)) == (
        ["7", "6"],
        [["7", "5"], ["5", "6"]],
    )


def test_side_words_ignore_option_column_order():
    text = expand_rows("stim_left,stim_right,key,reward A,B,left,1 B,A,left,0")
    assert get_chosen_labels(import_files(text, options=("stim_right", "stim_left"))) == ["A", "B"]
