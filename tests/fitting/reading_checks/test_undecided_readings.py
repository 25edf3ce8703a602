"""Plausible readings are asked about unless the behavior rules them out. All data is simulated."""

import pytest

from rwcore.common.job import finish
from rwcore.data import Question, Roles, read_trials, table_from
from rwcore.fitting.reading_checks import read_checked_trials
from rwcore.fitting.reading_checks.estimate_change import have_different_estimates
from rwcore.fitting.reading_checks.sample import draw_sample
from tests.data.test_task_questions import simulate_trials
from tests.fitting.reading_checks.simulated_tables import select_columns, simulate_choice_rows
from tests.studies.generator import generate_study
from tests.studies.judge import judge_study


def read_rows(rows, **options):
    return finish(read_checked_trials([table_from(rows)], Roles(**options)))


def build_option_outcome_rows(**simulation):
    headings = {"left": "first", "right": "second", "choice": "chosen", "reward": "outcome"}
    headings |= {"q": "second_outcome", "p": "first_outcome"}
    return [
        {heading: trial[key] for heading, key in headings.items()}
        for trial in simulate_trials(**simulation)
    ]


@pytest.mark.parametrize(
    "simulation", [{"trial_count": 400, "forgone_rate": 0.6}, {"trial_count": 20}]
)
def test_option_outcomes_are_asked_about_unless_ruled_out(simulation):
    rows = build_option_outcome_rows(**simulation)
    with pytest.raises(Question, match="were shown") as raised:
        read_rows(rows)
    is_shown_by_headings = {
        answer.options["option_outcomes"]: read_rows(
            rows, **answer.options
        ).dataset.forgone_outcomes
        is not None
        for answer in raised.value.answers
        if "option_outcomes" in answer.options
    }
    assert is_shown_by_headings == {("p", "q"): True, (): False}


def test_option_outcomes_that_were_not_learned_from_draw_no_question():
    assert read_rows(build_option_outcome_rows(trial_count=600)).dataset.forgone_outcomes is None


@pytest.mark.parametrize(
    ("seed", "index", "expected_option"),
    [
        (777, 48, "block"),
        (1001, 272, "block"),
        (1001, 67, "context"),
        (1001, 134, "response_direction"),
    ],
)
def test_weak_evidence_for_plausible_reading_raises_a_question(
    tmp_path, seed, index, expected_option
):
    study = generate_study(seed, index)
    verdict = judge_study(study.write_files(tmp_path), study.ground_truth)
    assert verdict.is_correct
    assert "do not show whether" in verdict.steps[-1].question
    assert expected_option in verdict.steps[-1].options


def test_estimates_differ_after_a_reversal_but_not_after_an_offset():
    rows = select_columns(
        simulate_choice_rows(1, participant_count=2), "participant", "choice", "reward"
    )
    original, shifted, reversed_ = (
        finish(
            read_trials(
                [table_from([row | {"reward": offset + sign * row["reward"]} for row in rows])]
            )
        ).dataset
        for offset, sign in ((0, 1), (10, 1), (1, -1))
    )
    assert not finish(have_different_estimates(original, shifted))
    assert finish(have_different_estimates(original, reversed_))


def test_sample_keeps_accepted_outliers():
    rows = select_columns(simulate_choice_rows(1, participant_count=1), "choice", "reward")
    rows[5]["reward"] = 999
    result = finish(read_trials([table_from(rows)], Roles(accept=(("reward", "999"),))))
    reading = finish(finish(draw_sample(result)).import_trials({}))
    assert reading.dataset.outcome.tolist() == [row["reward"] for row in rows]


def test_unused_block_column_is_not_offered_as_the_choice():
    rows = simulate_choice_rows(3, participant_count=1, stage_count=6, stage_length=4)
    rows = select_columns(rows, "choice", "reward", block=lambda row: row["stage"])
    assert read_rows(rows, block=()).roles.choice == "choice"
