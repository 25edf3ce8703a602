"""Tests of reading outcomes: sums of columns, costs and no-outcome codes. All data is synthetic."""

import pytest

from tests.data.support import expand_rows, import_files

GAIN_LOSS_CSV = expand_rows("choice,reward,loss,phase A,80,0,a B,40,30,a A,,20,a B,10,,b")


@pytest.mark.parametrize(
    ("explicit_roles", "expected"),
    [
        ({"outcome_plus": ("loss",)}, [80, 70, 20, 10]),
        ({"outcome_minus": ("loss",)}, [80, 10, -20, 10]),
        ({"outcome_minus": ("loss",), "outcome_type": "cost"}, [-80, -10, 20, -10]),
        ({"outcome_minus": ("loss",), "no_outcome": "40"}, [80, -30, -20, 10]),
        ({"outcome_minus": ("loss",), "exclude": (("loss", "30.0"),)}, [80, -20, 10]),
    ],
)
def test_explicit_options_transform_outcomes(explicit_roles, expected):
    assert import_files(GAIN_LOSS_CSV, **explicit_roles).dataset.outcome.tolist() == expected


def test_no_feedback_rows_are_scored_without_outcome():
    import_result = import_files(
        GAIN_LOSS_CSV, outcome_minus=("loss",), no_feedback=(("phase", "b"),), blank_outcome="zero"
    )
    assert repr(import_result.dataset.outcome.tolist()) == "[80.0, 10.0, -20.0, nan]"
    assert not import_result.unscored


def test_no_outcome_may_be_a_missing_value_marker():
    text = expand_rows("cue,rating,us A,1,shock B,2,none A,3,shock")
    assert import_files(text, no_outcome="none").dataset.outcome.tolist() == [1, 0, 1]
