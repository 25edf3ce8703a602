"""The `between`, `within` and `covariate` options, and the designs that are refused."""

from dataclasses import replace

import numpy as np
import pytest

from rwcore.common.errors import InputError
from rwcore.common.job import finish
from rwcore.data import Question
from rwcore.fitting.estimation import fit_dataset
from rwcore.fitting.group.study_design import build_study_design
from tests.data.support import import_files


def format_study(participant_count=8, **columns):
    """Return CSV text with two visits of four trials. Each of `columns` maps (id, visit, trial)."""
    columns = {
        "participant": lambda index, *_: f"p{index}",
        "arm": lambda index, *_: "ab"[index % 2],
        "visit": lambda _, visit, trial: ("pre", "post")[visit],
        "score": lambda index, *_: index**2,
        "trial": lambda _, visit, trial: trial + 1,
        "choice": lambda *indices: "AB"[sum(indices) % 3 % 2],
        "reward": lambda *indices: sum(indices) % 2,
    } | columns
    rows = [
        [str(compute_cell(*indices)) for compute_cell in columns.values()]
        for indices in np.ndindex(participant_count, 2, 4)
    ]
    return "\n".join(map(",".join, [list(columns), *rows]))


ROLES = {"between": ("arm",), "within": ("visit",), "covariate": ("score",)}


def build_design(text, **roles):
    dataset = import_files(text, **ROLES | roles).dataset
    return build_study_design(dataset, np.arange(len(dataset.participants)))


def test_learning_restarts_at_each_visit():
    dataset = import_files(format_study(), **ROLES).dataset
    assert dataset.participants[:3] == ("p0", "p0", "p1")
    assert dataset.conditions[:3] == ("a, pre", "a, post", "b, pre")
    assert dataset.block_indices.tolist() == np.arange(16).repeat(4).tolist()
    assert dataset.predictors[2].values["p3", "b, post"] == 9


def test_value_on_one_row_applies_to_the_participant():
    text = format_study(score=lambda index, visit, trial: "" if visit or trial else index**2)
    assert build_design(text).group_design.included_mask.all()


def test_missing_score_or_group_excludes_only_that_participant():
    text = format_study(
        10,
        score=lambda index, *_: "NA" if index == 0 else index**2,
        arm=lambda index, *_: "" if index == 1 else "ab"[index % 2],
    )
    assert build_design(text).group_design.included_mask.tolist() == [False] * 4 + [True] * 16


def test_missing_visit_counts_between_but_not_within():
    text = "\n".join(
        line for line in format_study().split("\n") if not line.startswith("p0,a,post")
    )
    design = build_design(text)
    assert design.get_stratum(is_within=False) == (8, 5)
    assert design.get_stratum(is_within=True) == (7, 4)


def test_ids_that_repeat_across_groups_are_a_question():
    text = format_study(participant=lambda index, *_: index // 2)
    with pytest.raises(Question, match=r"row 10, column “arm”.*Is this the same person") as info:
        build_design(text)
    different, same = (answer.options for answer in info.value.answers)
    assert build_design(text, **different).group_design.shape == (8, 2)
    assert build_design(text, **same, covariate=()).group_design.shape == (4, 4)


def test_interaction_with_an_empty_cell_is_omitted():
    text = format_study(12, site=lambda index, *_: "y" if index % 4 == 0 else "x")
    design = build_design(text, between=("arm", "site"))
    assert design.omitted_terms == ("arm:site", "arm:site:visit")


@pytest.mark.parametrize(
    ("columns", "roles", "message"),
    [
        ({"score": lambda *_: "high"}, {}, "row 2, column “score”: “high” is not a number"),
        (
            {"score": lambda _, visit, trial: trial},
            {},
            "row 3, column “score”: The covariate changes",
        ),
        ({"score": lambda *_: 3}, {}, "is 3 for everybody"),
        ({"score": lambda *_: ""}, {}, "No participant has a value"),
        ({"score": lambda index, *_: 10 * (index % 2)}, {}, "“score” is collinear with “arm”"),
        (
            {"visit": lambda _, visit, trial: "x" * visit},
            {},
            "row 2, column “visit”: The cell is blank",
        ),
        ({}, {"within": ("arm",)}, "No participant has two levels of “arm”"),
        ({}, {"covariate": ("arm",)}, "both a covariate and a between"),
        ({}, {"covariate": ("age",)}, "no column “age”"),
        ({"arm": lambda *_: "a"}, {}, "needs 2 to 12 levels, and “arm” has 1"),
        ({"arm": lambda index, *_: "ab"[index == 0]}, {}, "at least 2 people.*“b” has 1"),
        ({"participant_count": 4}, {}, "at least 5 people with complete data, not 4"),
    ],
)
def test_invalid_design_is_refused_before_the_fit(columns, roles, message):
    with pytest.raises(InputError, match=message):
        finish(fit_dataset(import_files(format_study(**columns), **ROLES | roles).dataset))


def test_condition_with_too_few_people_is_no_predictor():
    dataset = import_files(format_study(4), condition="arm", block=("visit",)).dataset
    assert build_study_design(dataset, np.arange(4)).terms == ()
    agents = replace(import_files(format_study(), **ROLES).dataset, participants=("agent",) * 16)
    assert build_study_design(agents, np.arange(16)).group_design.shape == (16, 1)
