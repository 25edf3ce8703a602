"""A sample of generated studies is read correctly. The benchmark judges 500 of them."""

import pytest

from tests.studies.generator import generate_study
from tests.studies.judge import judge_study
from tests.studies.report import format_verdict

SEED = 1
SMALL_STUDY_INDICES = (0, 5, 8, 12, 14, 15, 17, 18, 19, 20, 21, 23, 24, 25, 26)
"""Studies of under 700 trials in total, which are quick to fit."""


@pytest.mark.parametrize("index", SMALL_STUDY_INDICES)
def test_generated_study_is_read_correctly(tmp_path, index):
    study = generate_study(SEED, index)
    verdict = judge_study(study.write_files(tmp_path), study.ground_truth)
    message = f"{study.description}\n{format_verdict(verdict)}"
    assert verdict.is_correct, message
    assert not (study.structure.is_clean and verdict.has_question), message
