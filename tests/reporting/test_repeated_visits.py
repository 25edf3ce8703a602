"""Counts and sentences of fits in which each participant has two visits."""

import pytest

import rwcore
from rwcore.common.errors import InputError
from tests.fitting.synthetic_data import simulate_choice_dataset, to_table_rows

PARTICIPANT_COUNT = 6
DATASET = simulate_choice_dataset(1, [0.3] * 12, [8] * 12, trials=30)
OPTIONS = {"within": "visit", "block": "", "intervals": False}


def build_rows(scores=(3, 1, 4, 1, 5, 9)):
    header, *rows = to_table_rows(
        DATASET,
        name=[f"p{index // 2}" for index in range(2 * PARTICIPANT_COUNT)],
        visit=[1, 2] * PARTICIPANT_COUNT,
        score=[score for score in scores for _ in range(2)],
    )
    return [dict(zip(header, row, strict=True), participant=row[3]) for row in rows]


@pytest.mark.parametrize("hierarchical", [False, True])
def test_participant_without_a_score_counts_once_and_is_reported(hierarchical):
    rows = build_rows(("", 1, 4, 1, 5, 9))
    fit = rwcore.fit(rows, covariate="score", hierarchical=hierarchical, **OPTIONS)
    assert sum(row["wins"] for row in fit.comparison.rows()) == PARTICIPANT_COUNT
    assert "left out 2 fits with a blank predictor" in fit.methods().paragraph


def test_conditions_without_effects_do_not_count_as_participants():
    rows = [row for row in build_rows() if row["participant"] in ("p0", "p1")]
    fit = rwcore.fit(rows, condition="visit", block="", intervals=False)
    assert sum(row["wins"] for row in fit.comparison.rows()) == 2


def test_methods_state_the_restart_and_count_each_excluded_participant_once():
    rows = [
        row | {"choice": "", "outcome": ""} if row["participant"] == "p0" else row
        for row in build_rows()
    ]
    paragraph = rwcore.fit(rows, **OPTIONS).methods().paragraph
    assert "Learning started again in each condition" in paragraph
    assert "Excluded for lack of a trial to score in a condition: 1 participant." in paragraph


def test_column_in_both_within_and_by_is_refused():
    with pytest.raises(InputError, match="“visit” cannot be in both within and by"):
        rwcore.fit(build_rows(), by={"rate": "visit"}, **OPTIONS)
