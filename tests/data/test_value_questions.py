"""Tests of the questions about outcomes, responses, cues and rows. All data is synthetic."""

import numpy as np
import pytest

from rwcore.data import DataError
from rwcore.data.steps.outliers import find_valid_range
from tests.data.support import (
    capture_question,
    expand_rows,
    get_chosen_labels,
    get_stimulus_labels,
    import_files,
)

RATINGS = [1, 7, 2, 6, 1, 7, 3, 5, 2, 7, 4, 7, 1, 6, 2, 7] * 3
BINARY_OUTCOMES = [1, 0, 1, 1, 0, 0, 1, 0] * 6


def build_csv(**columns):
    """Return a table of `columns`, repeating each to the length of the longest."""
    row_count = max(map(len, columns.values()))
    rows = (
        ";".join(str(cells[index % len(cells)]) for cells in columns.values())
        for index in range(row_count)
    )
    return "\n".join([";".join(columns), *rows])


def build_rating_csv(ratings, outcomes=(0, 1), **columns):
    return build_csv(cue=["low", "high"], rating=ratings, shock=outcomes, **columns)


def import_with_first_answer(files, **explicit_roles):
    options = capture_question(files, **explicit_roles).answers[0].options
    return import_files(files, **explicit_roles | options)


@pytest.mark.parametrize("cell", [100, 10, -99, 999, "oops"])
def test_stray_outcome_is_located_and_excluded(cell):
    text = build_csv(choice="AAB", reward=[*BINARY_OUTCOMES[:5], cell, *BINARY_OUTCOMES[5:]])
    question = capture_question(text)
    assert (question.file, question.row, question.column) == ("p.csv", 7, "reward")
    import_result = import_with_first_answer(text)
    assert import_result.dataset.outcome.tolist() == BINARY_OUTCOMES
    assert import_result.unscored == {"excluded": 1}
    for answer in question.answers:
        assert import_files(text, **answer.options).row_count == 49


def test_excluded_outcome_on_feedback_row_drops_its_trial():
    rows = (
        f"{'fj'[index % 2]},k,{2 * index}, null,k,{2 * index + 1},{outcome}"
        for index, outcome in enumerate([100, *BINARY_OUTCOMES])
    )
    text = expand_rows(f"response,trial_type,trial_index,reward {' '.join(rows)}")
    assert import_with_first_answer(text).dataset.outcome.tolist() == BINARY_OUTCOMES


@pytest.mark.parametrize("cells", [[55], [9], [-1], ["skipped"], [-99, 999, 55, "skipped"]])
def test_one_answer_marks_all_stray_ratings_as_missed(cells):
    import_result = import_with_first_answer(build_rating_csv([*RATINGS, *cells]))
    assert import_result.dataset.response[:48].tolist() == RATINGS
    assert import_result.unscored == {"missed response": len(cells)}


@pytest.mark.parametrize("options", [{"missed": ("-99",)}, {"accept": (("rating", "-99"),)}])
def test_answer_for_one_value_leaves_another_in_question(options):
    question = capture_question(build_rating_csv([*RATINGS, -99, 55]), **options)
    assert (question.row, question.answers[0].options["missed"][-1]) == (51, "55")


def test_labeled_scale_ends_are_coded_by_their_numbers():
    text = build_rating_csv(["1 - never", 2, 3, "4 - always"])
    assert import_with_first_answer(text).dataset.response.tolist() == [1, 2, 3, 4]


def test_stray_word_among_words_is_marked_as_missed():
    import_result = import_with_first_answer(build_rating_csv([*["no", "yes"] * 8, "skipped"]))
    assert import_result.dataset.response[:16].tolist() == [0, 1] * 8


def test_zero_rating_is_questioned_only_if_unlike_low_ratings():
    assert not import_files(build_rating_csv([*RATINGS, 0, 7, 0, 6, 0])).unscored
    text = build_rating_csv([*RATINGS, 1, 0, 0, 0])
    assert import_with_first_answer(text).unscored == {"missed response": 3}
    text = build_rating_csv([*RATINGS, 0], rt=[*range(400, 448), ""])
    assert import_with_first_answer(text).unscored == {"missed response": 1}


def draw_gambling_outcomes(rng):
    """Return 100 net outcomes of the Iowa gambling task."""
    draws = rng.random(100)
    decks = [
        100 - (draws < 0.5) * rng.choice([150, 200, 250, 300, 350], 100),
        100 - (draws < 0.1) * 1250,
        50 - (draws < 0.5) * 50,
        50 - (draws < 0.1) * 250,
    ]
    return np.choose(rng.integers(0, 4, 100), decks)


@pytest.mark.parametrize(
    ("draw_values", "is_response"),
    [
        (draw_gambling_outcomes, False),
        (lambda rng: rng.choice([0, 1, 10], 200, p=[0.5, 0.45, 0.05]), False),
        (lambda rng: rng.lognormal(2, 1, 100).round(2), False),
        (lambda rng: rng.lognormal(-1.5, 1, 100).round(3) * (rng.random(100) < 0.7), True),
    ],
)
def test_heavy_tails_are_valid_but_a_code_is_not(draw_values, is_response):
    rng, false_positive_count = np.random.default_rng(0), 0
    for _ in range(50):
        values = draw_values(rng).astype(float)
        valid_range = find_valid_range(values, np.ones(len(values)), is_response=is_response)
        false_positive_count += valid_range != (values.min(), values.max())
        values[0] = -9999
        assert find_valid_range(values, np.ones(len(values)), is_response=is_response)[0] > -9999
    assert false_positive_count <= 1


@pytest.mark.parametrize(
    ("absent", "present", "expected"), [(2, 1, 1), (1, 2, 2), (-1, 1, 1), (1, -1, 1)]
)
def test_outcomes_without_zero_raise_no_outcome_question(absent, present, expected):
    import_result = import_with_first_answer(build_rating_csv(RATINGS, (absent, present)))
    assert import_result.dataset.outcome.tolist() == [0, expected] * 24


def test_choice_outcomes_of_one_and_two_are_questioned_unless_two_is_repeated():
    text = build_csv(choice="AABB" * 10, outcome=[1, 2])
    assert import_with_first_answer(text).dataset.outcome.tolist() == [1, 0] * 20
    text = build_csv(choice="AABB" * 10, outcome=[2, 1])
    assert import_files(text).dataset.outcome.tolist() == [2, 1] * 20


@pytest.mark.parametrize(
    ("heading", "sign", "outcome"),
    [
        ("loss", -1, "gain"),
        ("loss", 1, "gain"),
        ("loss", -1, "loss"),
        ("loss", 1, "loss"),
        ("verlust", -1, "gain"),
    ],
)
def test_gain_and_loss_columns_are_combined(heading, sign, outcome):
    losses = [sign * loss for loss in (0, 240, 30, 0)]
    text = build_csv(choice="AABB", gain=[80, 80, 40, 40], **{heading: losses})
    import_result = import_with_first_answer(text, outcome=outcome)
    assert import_result.dataset.outcome.tolist() == [80, -160, 10, 40]


@pytest.mark.parametrize(
    "columns",
    [
        {"lost": [0, 1, 0, 1], "reward": [1, 0, 1, 0]},
        {"gain": [5, 5, 3, 3], "loss": [0, 2, 1, 0], "outcome": [5, 3, 2, 3]},
        {"total_loss": [0, 2, 2, 5], "reward": [1, 0, 1, 0]},
    ],
)
def test_redundant_loss_column_raises_no_question(columns):
    outcomes = import_files(build_csv(choice="AABB", **columns)).dataset.outcome
    assert outcomes.tolist() == [*columns.values()][-1]


@pytest.mark.parametrize(("no", "yes"), [(1, 2), (2, 1), (74, 70)])
def test_two_valued_responses_raise_yes_question(no, yes):
    import_result = import_with_first_answer(build_rating_csv([no, yes] * 5))
    assert import_result.dataset.response.tolist() == [0, 1] * 5


def test_jspsych_button_index_raises_yes_question():
    text = build_rating_csv([1, 0] * 5, trial_type=["html-button-response"], trial_index=range(10))
    assert import_with_first_answer(text).dataset.response.tolist() == [0, 1] * 5


def test_yes_response_rejects_a_third_value():
    with pytest.raises(DataError, match=r"row 4.*only one other value"):
        import_files(build_rating_csv([1, 2, 3]), yes_response="1")


def test_word_values_that_differ_between_participants_raise_question():
    files = {
        "a.csv": build_csv(choice="AB", outcome=["win", "loss"]),
        "b.csv": build_csv(choice="AB", outcome=["win", "neutral", "loss"]),
    }
    assert import_with_first_answer(files).dataset.outcome.tolist() == [1, -1, 1, 0, -1]


def test_decimal_mark_is_detected_for_each_file():
    files = {
        "a.csv": build_csv(choice="AB", outcome=["0,5", "1,500"]),
        "b.csv": build_csv(choice="AB", outcome=["1.500", "2"]),
    }
    assert import_files(files).dataset.outcome.tolist() == [0.5, 1.5, 1.5, 2]
    files["c.csv"] = build_csv(choice="AB", outcome=["1,500", "2"])
    question = capture_question(files)
    assert (question.role, question.file) == ("decimal", "c.csv")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["Tone", "Tone Click"], [["Tone"], ["Click", "Tone"]]),
        (["Light", "Tone Click"], [["Light"], ["Click", "Tone"]]),
        (["red light/tone", "bell"], [["red light", "tone"], ["bell"]]),
        (["egg", "egg_nut"], [["egg"], ["egg", "nut"]]),
    ],
)
def test_ambiguous_cue_separator_raises_question(cells, expected):
    text = build_csv(cue=cells, rating=[5], shock=[1])
    assert get_stimulus_labels(import_with_first_answer(text)) == expected
    unsplit_labels = get_stimulus_labels(import_files(text, cue_separator="none"))
    assert unsplit_labels == [[cell] for cell in cells]


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["A/X", "B/X-"], [["A", "X"], ["B", "X"]]),
        (["blue square", "red square"], [["blue square"], ["red square"]]),
        (["img/a.png", "img/b.png"], [["img/a.png"], ["img/b.png"]]),
    ],
)
def test_evident_cue_names_raise_no_question(cells, expected):
    text = build_csv(cue=cells, rating=[5], shock=[1])
    assert get_stimulus_labels(import_files(text)) == expected


@pytest.mark.parametrize("cell", ["practice_card_pick", "PracticeBlock", "Warm-up 2"])
def test_practice_label_is_found_under_any_heading(cell):
    text = build_csv(teil=[cell, "main", "post_practice"], choice="CAB", reward=[1])
    assert get_chosen_labels(import_files(text)) == ["A", "B"]


def test_practice_word_on_all_rows_of_a_participant_is_ignored():
    text = build_csv(id="1122", arm_name=["massed practice"] * 2 + ["rest"] * 2, choice="AB", r=[1])
    assert not import_files(text).unscored


def test_blank_psychopy_miss_is_a_missed_trial():
    text = expand_rows(
        "outer.thisN,trials.thisN,key_resp.keys,reward,participant "
        ",,,,s 0,0,left,1,s 0,1,,,s 0,2,right,0,s 0,,,,s"
    )
    import_result = import_files(text)
    assert get_chosen_labels(import_result) == ["left", None, "right"]
    assert import_result.unscored == {"not a trial": 2, "missed choice": 1}


@pytest.mark.parametrize("cell", [0, ""])
def test_test_phase_without_outcomes_has_no_feedback(cell):
    text = build_csv(
        stage=["learn"] * 8 + ["test"] * 8, choice="AB", reward=[1, 0] * 4 + [cell] * 8
    )
    outcomes = import_with_first_answer(text).dataset.outcome
    assert outcomes[:8].tolist() == [1, 0] * 4 and np.isnan(outcomes[8:]).all()


def test_unnamed_loss_magnitudes_are_found_from_switches():
    text = build_csv(choice="AAABBB" * 10, reward=[50, 0, 50, 0], abzug=[0, 0, 50])
    assert import_with_first_answer(text).dataset.outcome[:4].tolist() == [50, 0, 0, 0]
    assert {"forgone": "abzug"} in [answer.options for answer in capture_question(text).answers]


def test_outcome_words_that_name_options_are_offered_as_winners():
    text = build_csv(choice=["red", "red", "blue"], outcome=["red", "blue", "blue"])
    assert import_with_first_answer(text).dataset.outcome.tolist() == [1, 0, 1]


def test_numeric_code_among_yes_and_no_is_marked_as_missed():
    ratings = ["yes", "no", "no", "yes"] * 5 + ["-99"]
    response = import_with_first_answer(build_rating_csv(ratings)).dataset.response
    np.testing.assert_array_equal(response, [1, 0, 0, 1] * 5 + [np.nan])
