"""Guided questions track the current scenario. Reference loops recompute their numbers here."""

import html
import json
import math
import re

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

from rwcore.common.rng import RandomStream
from rwlab.ui.pages.dopamine.questions import DOPAMINE_QUESTIONS
from rwlab.ui.pages.dopamine.state import PROCEDURE_LABELS
from rwlab.ui.pages.lesson.questions import LESSON_QUESTIONS
from tests.ui.driver import AppDriver

QUESTION_IDS = {
    "lesson": [question.id for question in LESSON_QUESTIONS],
    "dopamine": [question.id for question in DOPAMINE_QUESTIONS],
}


def open_question(question_id, **control_values):
    """Return a driver with `question_id` set up, its answer open, and `control_values` applied."""
    page_name = "lesson" if question_id in QUESTION_IDS["lesson"] else "dopamine"
    driver = AppDriver(page_name).send_event("ask", question_id).send_event("toggle:answer", "true")
    for control, value in control_values.items():
        driver.send_event(control, value)
    return driver


def get_answer_text(driver):
    return html.unescape(driver.html["answer"])


def parse_answer_numbers(driver):
    """Return the answer's results, which are the numbers with two decimals."""
    return [
        float(numeral)
        for numeral in re.findall(r"-?\d+\.\d\d\b", get_answer_text(driver).replace("−", "-"))
    ]


def approx_rounded(*values):
    """Match `values` to within rounding to two decimals."""
    return approx(list(values), abs=0.00501)


def compute_reference_estimates(driver, alpha):
    """Return the plotted meals and the delta-rule estimates, starting with the initial one."""
    meals, estimates = driver.get_trace("learning-curve", "Feedback")["y"], [5]
    for meal in meals:
        estimates.append((1 - alpha) * estimates[-1] + alpha * meal)
    return np.array(meals), np.array(estimates)


def compute_rms_error(values):
    """Return the RMS error of the last 20 `values` from the true value of 9."""
    return np.sqrt(np.mean((values[-20:] - 9) ** 2))


def describe_convergence(estimates, true_value):
    """Return the expected phrase for the first visit with an estimate within 1 of `true_value`."""
    return f"took {np.flatnonzero(abs(estimates - true_value) <= 1)[0]} visits"


@pytest.mark.parametrize(
    ("alpha", "faster_learner"), [(0.5, "your learner"), (0.06, "the pinned one")]
)
def test_rates_answer_matches_reference(alpha, faster_learner):
    driver = open_question("rates", alpha=alpha)
    current, pinned = (
        compute_reference_estimates(driver, alpha)[1],
        compute_reference_estimates(driver, 0.1)[1],
    )
    stationary_sds = [math.sqrt(rate / (2 - rate)) for rate in (alpha, 0.1)]
    assert parse_answer_numbers(driver) == approx_rounded(
        compute_rms_error(current), compute_rms_error(pinned), *stationary_sds
    )
    current_text, pinned_text = describe_convergence(current, 9), describe_convergence(pinned, 9)
    assert f"learner {current_text} and the pinned one {pinned_text}" in get_answer_text(driver)
    assert f"Here {faster_learner} got close first" in get_answer_text(driver)
    assert ("paid for" in get_answer_text(driver)) == (alpha == 0.5)
    assert f"α = {alpha}, and" in driver.html["question-text"]


@pytest.mark.parametrize("alpha", [0.2, 0.7])
def test_noise_answer_matches_reference(alpha):
    driver = open_question("noise", alpha=alpha)
    meals, estimates = compute_reference_estimates(driver, alpha)
    stationary_sd = 4 * math.sqrt(alpha / (2 - alpha))
    assert parse_answer_numbers(driver) == approx_rounded(
        compute_rms_error(estimates), compute_rms_error(meals), stationary_sd
    )
    assert f"to {meals.max():.1f}. Luck does not stop" in get_answer_text(driver)


@pytest.mark.parametrize(("alpha", "verb"), [(1, "becomes"), (0.5, "blends"), (0, "never")])
def test_forgetful_answer_matches_reference(alpha, verb):
    driver = open_question("forgetful", reseed="", alpha=alpha)
    meals, estimates = compute_reference_estimates(driver, alpha)
    assert parse_answer_numbers(driver) == approx_rounded(
        meals[-1], estimates[-1], compute_rms_error(estimates), compute_rms_error(meals)
    )
    assert get_answer_text(driver).startswith(f"It {verb}")


@pytest.mark.parametrize("alpha", [0.2, 0.9])
def test_errors_answer_matches_reference(alpha):
    driver = open_question("errors", alpha=alpha)
    meals, estimates = compute_reference_estimates(driver, alpha)
    absolute_errors = abs(meals - estimates[:-1])
    # An error is normal, with the variance of a meal plus that of the estimate.
    expected_absolute_error = math.sqrt(2 / math.pi) * 0.8 * math.sqrt(1 + alpha / (2 - alpha))
    assert parse_answer_numbers(driver) == approx_rounded(
        absolute_errors[:3].mean(), absolute_errors[-20:].mean(), expected_absolute_error
    )


@pytest.mark.parametrize("alpha", [0.5, 0.2])
def test_change_answer_matches_reference(alpha):
    driver = open_question("change", alpha=alpha)
    current, pinned = (
        describe_convergence(compute_reference_estimates(driver, rate)[1][40:], 3)
        for rate in (alpha, 0.1)
    )
    assert f"learner {current} and the pinned one {pinned}." in get_answer_text(driver)
    assert "The long memory" in get_answer_text(driver)
    driver.send_event("true_value", 8).send_event("visit", 1)
    assert "After 80 visits the true value rises from 3 to 8" in driver.html["question-text"]
    assert "has not got there yet" in get_answer_text(
        driver
    ) and "long memory" not in get_answer_text(driver)


class ReferenceLearners:
    """Reference implementations of TD(λ) and the Rescorla-Wagner rule, trained in parallel."""

    def __init__(self, alpha):
        self.alpha, self.weights, self.strengths = alpha, {}, dict.fromkeys("ABC", 0)

    def run_trial(self, cues, reward_time=None, *, learn=True):
        """Return the TD errors by step. `cues` maps each cue to its first and last step."""
        alpha, errors, traces, previous_value = self.alpha * learn, {}, {}, 0
        for step in range(1, 42):
            active_features = [
                (cue, step - onset)
                for cue, (onset, offset) in cues.items()
                if onset <= step <= offset
            ]
            value = sum(self.weights.get(feature, 0) for feature in active_features)
            errors[step], previous_value = (
                (step == reward_time) + 0.98 * value - previous_value,
                value,
            )
            for feature, trace in traces.items():
                self.weights[feature] = self.weights.get(feature, 0) + alpha * errors[step] * trace
            traces = {feature: 0.98 * 0.6 * trace for feature, trace in traces.items()}
            traces |= dict.fromkeys(active_features, 1)
        self.error = bool(reward_time) - sum(self.strengths[cue] for cue in cues)
        self.strengths |= {cue: self.strengths[cue] + alpha * self.error for cue in cues}
        return errors


CUE_INTERVAL = (10, 40)


def train_learners(alpha, cue="A"):
    """Return reference learners after 90 trials on which `cue` is rewarded at step 25."""
    learners = ReferenceLearners(alpha)
    for _ in range(90):
        learners.run_trial({cue: CUE_INTERVAL}, 25)
    return learners


def test_partial_reward_answer_matches_reference():
    learners, rewarded = ReferenceLearners(0.3), RandomStream(1).draw_uniform(80) < 0.6
    trials = [
        learners.run_trial({"A": CUE_INTERVAL}, 25 if is_rewarded else None)
        for is_rewarded in rewarded
    ]
    errors = np.array([[trial[10], trial[25]] for trial in trials])[40:]
    driver = open_question("partial", alpha=0.3, trials=80, probability=0.6)
    assert parse_answer_numbers(driver)[:2] == approx_rounded(
        errors[:, 0].mean(), errors[rewarded[40:], 1].mean()
    )
    assert "makes the cue better news. The likelier the reward, the less" in get_answer_text(driver)


@pytest.mark.parametrize("alpha", [0.2, 0.01])
def test_late_reward_answer_matches_reference(alpha):
    learners = train_learners(alpha)
    errors = learners.run_trial({"A": CUE_INTERVAL}, 30)
    assert parse_answer_numbers(open_question("late", alpha=alpha)) == approx_rounded(
        errors[25], errors[30], learners.error
    )


@pytest.mark.parametrize(("alpha", "verdict"), [(0.2, "A blocks B"), (0.01, "partly blocked")])
def test_blocking_answer_matches_reference(alpha, verdict):
    expected = []
    for learners in (train_learners(alpha), train_learners(alpha, "C")):
        for _ in range(30):
            learners.run_trial({"A": CUE_INTERVAL, "B": CUE_INTERVAL}, 25)
        expected += [
            learners.run_trial({"B": CUE_INTERVAL}, learn=False)[10],
            learners.strengths["B"],
        ]
    driver = open_question("blocking", alpha=alpha)
    assert parse_answer_numbers(driver) == approx_rounded(*expected) and verdict in get_answer_text(
        driver
    )
    assert parse_answer_numbers(
        driver.send_event("procedure", "blocking-control")
    ) == approx_rounded(*np.roll(expected, 2))


@pytest.mark.parametrize("alpha", [0.2, 0.6])
def test_second_order_answer_matches_reference(alpha):
    learners, probe_results = train_learners(alpha), []
    for _ in range(30):
        learners.run_trial({"B": (5, 9), "A": CUE_INTERVAL})
        probe_results.append(
            (learners.run_trial({"B": (5, 9)}, learn=False)[5], learners.strengths["B"])
        )
    driver, peak = open_question("second-order", alpha=alpha), max(probe_results)
    assert parse_answer_numbers(driver) == approx_rounded(peak[0], probe_results[-1][0], peak[1])
    assert f"After {probe_results.index(peak) + 1} pairings" in get_answer_text(driver)


@pytest.mark.parametrize(
    ("question_id", "control_values", "expected_text", "absent_text"),
    [
        ("rates", {"alpha": 0.1}, "neither got close before", "paid for"),
        ("rates", {"alpha": 0}, "settle at 4.00", "paid for"),
        ("noise", {"alpha": 1}, "nothing is averaged", "cancels"),
        ("noise", {"alpha": 0.001, "initial": 0}, "did worse", "did better"),
        ("errors", {"reset": "", "noise": 0, "visit": 9}, "close to zero", "never zero"),
        ("errors", {"true_value": 0, "visit": 5, "initial": 9}, "errors grew", "shrank"),
        ("change", {"pin": ""}, "your learner took", "pinned"),
        ("partial", {"size": 0}, "size 0 teaches nothing", "better news"),
        ("partial", {"probability": 0}, "no reward came", "delivered"),
        ("partial", {"gamma": 0}, "cue's errors differ too little", "makes"),
        ("late", {"probability": 0}, "nothing to notice", "TD learning does"),
        ("late", {"alpha": 0}, "cannot tell", "TD learning does"),
        ("blocking", {"alpha": 1, "probability": 0.5}, "overshoot", "blocks"),
        ("blocking", {"alpha": 0}, "nothing is learned", "blocks"),
        ("second-order", {"size": 0}, "too near zero", "bad news"),
        ("second-order", {"trials": 40}, "not faded", "fades"),
    ],
)
def test_answer_conclusion_depends_on_results(
    question_id, control_values, expected_text, absent_text
):
    text = get_answer_text(open_question(question_id, **control_values))
    assert expected_text in text and absent_text not in text


@pytest.mark.parametrize(
    ("question_id", "control_values", "reason"),
    [
        ("rates", {"pin": ""}, "none is pinned"),
        ("noise", {"reset": ""}, "no visits"),
        ("errors", {"reset": "", "visit": 5}, "this run has 5"),
        ("change", {"reset": "", "visit": 50}, "the same on every visit"),
        ("late", {"procedure": "simple"}, "5 steps late"),
    ],
)
def test_mismatched_scenario_shows_reason_with_reset_button(question_id, control_values, reason):
    driver = open_question(question_id, **control_values)
    assert reason in driver.html["question-text"] and reason in get_answer_text(driver)
    assert driver.attributes["ask-again"] == {"value": question_id, "hidden": False}
    assert get_answer_text(driver.send_event("ask", question_id)) == get_answer_text(
        open_question(question_id)
    )
    assert driver.attributes["ask-again"]["hidden"]


@pytest.mark.parametrize("question_id", ["noise", "late"])
def test_active_question_persists_in_url_and_undo_history(question_id):
    driver = open_question(question_id, alpha=0.4)
    assert driver.reopen_page().html["question-text"] == driver.html["question-text"]
    assert driver.send_event("close-question").reopen_page().attributes["question"]["hidden"]
    assert not driver.send_event("undo").attributes["question"]["hidden"]


def test_format_1_url_selects_question_by_scenario():
    lesson = AppDriver("lesson", "alpha=1&seed=7&visits=30:9:1.5&pick=3&v=1")
    assert "Only as good" in lesson.html["question-text"]
    assert (
        "A late reward" in AppDriver("dopamine", "procedure=late&seed=7&v=1").html["question-text"]
    )
    assert AppDriver("dopamine", "procedure=late&v=2").attributes["question"]["hidden"]


def test_only_active_question_card_shows_answer():
    driver = (
        open_question("noise")
        .send_event("toggle:answer-noise", "true")
        .send_event("toggle:answer-rates", "true")
    )
    assert driver.html["answer-noise"] == driver.html["answer"]
    assert "set this one up first" in driver.html["answer-rates"]
    assert "set this one up first" in driver.send_event("ask", "rates").html["answer-noise"]


def test_comparison_is_debounced_then_cached(monkeypatch):
    monkeypatch.setattr("rwlab.ui.framework.app.TIME_SLICE_SECONDS", 60)
    driver = open_question("partial")

    def send_drag_frame(name, value):
        event = {"name": name, "value": value, "kind": "slider", "live": True}
        return json.loads(driver.app.receive_events(json.dumps([event])))

    message = send_drag_frame("size", "2")
    assert message["resume"] > 0 and "averages 0.70" in message["html"]["answer"]
    assert "would be" not in message["html"]["answer"]
    assert "would be" in json.loads(driver.app.resume_tasks())["html"]["answer"]
    assert "would be" in send_drag_frame("pick", "7")["html"]["answer"]


CONTROL_VALUES = {
    "lesson": {
        "alpha": [0, 1e-9, 0.1, 1],
        "initial": [0, 9],
        "noise": [0, 0.001, 5],
        "true_value": [0, 9],
        "visit": [1, 10],
        "reset": [""],
        "pin": [""],
    },
    "dopamine": {
        "alpha": [0, 1],
        "gamma": [0, 1, 2],
        "steps": [8, 70],
        "withheld": ["1-", "every 2"],
        "trace_decay": [0, 1],
        "size": [0, 1000],
        "probability": [0, 0.05, 0.5],
        "trials": [4, 7],
        "cue_time": [2, 34],
        "procedure": list(PROCEDURE_LABELS),
    },
}


@pytest.mark.parametrize("page_name", QUESTION_IDS)
@given(data=st.data())
def test_random_scenario_renders_well_formed_answer(page_name, data):
    driver = open_question(data.draw(st.sampled_from(QUESTION_IDS[page_name])))
    events = [
        (control, value)
        for control, values in CONTROL_VALUES[page_name].items()
        for value in values
    ]
    for event in data.draw(st.lists(st.sampled_from(events), max_size=7)):
        text = driver.send_event(*event).html["question-text"] + get_answer_text(driver)
        assert get_answer_text(driver).endswith(".") and not re.search(
            r"\b(nan|inf|None)\b|\d{8}", text
        )
