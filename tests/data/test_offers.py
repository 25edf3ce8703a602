"""Tests of the options that are inferred from choices, and of stray choices. Data is synthetic."""

import pytest

from tests.data.support import (
    capture_question,
    get_chosen_labels,
    get_stimulus_labels,
    import_files,
    list_answer_options,
)


def build_table(**blocks_by_participant):
    """Return a table from each participant's choices: a letter each, with spaces between blocks."""
    return "id,block,choice,reward\n" + "".join(
        f"{participant},{block},{choice},{trial // 3 % 2}\n"
        for participant, blocks in blocks_by_participant.items()
        for block, choices in enumerate(blocks.split())
        for trial, choice in enumerate(choices * 4)
    )


def count_options(text, **explicit_roles):
    """Return the number of options in each block of the table `text`."""
    result = import_files(text, **explicit_roles)
    counts = map(len, get_stimulus_labels(result))
    return list(dict(zip(result.dataset.block_indices.tolist(), counts, strict=True)).values())


@pytest.mark.parametrize(
    ("choices", "expected"),
    [
        ({"p": "ab", "q": "aa", "r": "bb"}, [2, 2, 2]),
        ({"p": "aa", "q": "bb"}, [2, 2]),
        ({"p": "ab cd ee"}, [2, 2, 2]),
        ({"p": "abc", "q": "def"}, [3, 3]),
        ({"p": "abc abc abc ab"}, [3, 3, 3, 3]),
    ],
)
def test_consistent_offers_draw_no_question(choices, expected):
    assert count_options(build_table(**choices)) == expected


@pytest.mark.parametrize(
    ("choices", "expected"),
    [
        ({"p": "abc", "q": "ab"}, [[3, 3], [3, 2]]),
        ({"p": "ab", "q": "bc"}, [[2, 2], [3, 3]]),
        ({"p": "abc de"}, [[3, 3], [3, 2], [5, 5]]),
        ({"p": "ab abcd"}, [[4, 4], [2, 4]]),
    ],
)
def test_each_answer_states_a_different_offer(choices, expected):
    text = build_table(**choices)
    answers = list_answer_options(capture_question(text))
    assert [count_options(text, **options) for options in answers] == expected


def test_offered_lists_options_that_nobody_chose():
    result = import_files(build_table(p="ab"), offered=("c", "a", "b"))
    assert get_stimulus_labels(result)[0] == ["c", "a", "b"]


@pytest.mark.parametrize(
    ("labels", "stray"), [("ab", "space"), ("fj", "k"), ("12", "0"), ("12", "3"), ("12", "-99")]
)
def test_rare_choice_is_located_and_can_be_missed(labels, stray):
    text = build_table(p=labels * 5) + f"q,0,{labels[0]},1\nq,0,{stray},1\n"
    text += f"q,0,{labels[1]},0\n" * 30
    question = capture_question(text)
    assert (question.file, question.row, question.column) == ("p.csv", 43, "choice")
    assert {"missed": (stray,)} in list_answer_options(question)
    result = import_files(text, missed=(stray,))
    assert get_chosen_labels(result)[41] is None
    assert get_stimulus_labels(result) == [list(labels)] * 72


def test_unpopular_option_within_a_sequence_draws_no_question():
    assert count_options(build_table(p="ac" * 8) + "p,0,b,1\n") == [3]
