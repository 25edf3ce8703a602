"""Tests of composed models and of `by`, through the library's `fit` and `recover`."""

import numpy as np
import pytest

import rwcore
from rwcore.common.errors import InputError
from rwcore.common.job import finish
from rwcore.fitting.estimation import fit_dataset
from tests.fitting.reference_likelihoods import extract_blocks
from tests.fitting.synthetic_data import simulate_choice_dataset

DATASET = simulate_choice_dataset(3, [0.4], [4], trials=40)
TABLE = {
    "choice": ["AB"[choice] for choice in DATASET.choice],
    "outcome": DATASET.outcome.tolist(),
    "block": ["low"] * 20 + ["high"] * 20,
}


def fit_row(table, model=None, **keywords):
    (row,) = rwcore.fit(table, model, intervals=False, progress=False, **keywords).rows()
    return row


def test_learning_carries_on_across_levels():
    params = {"rate": 0.3, "inverse_temperature": 2}
    expected = fit_row(TABLE, params=params, block="")["nll"]
    assert fit_row(TABLE, params=params, by={"rate": "block"})["nll"] == pytest.approx(expected)


def test_option_for_one_level_overrides_the_option_for_all():
    row = fit_row(TABLE, by="rate=block", params={"rate": 0.05}, bounds={"rate[low]": (0.6, 0.7)})
    assert row["rate[high]"] == 0.05 and 0.6 <= row["rate[low]"] <= 0.7


@pytest.mark.parametrize(
    ("by", "message"),
    [
        ("rate", "Write KEY=COLUMN"),
        ("rate=absent", "absent"),
        ("rat=block", "Did you mean rate"),
        ("start=block", "not a free parameter"),
        ("rate=trial", "2 to 8 levels, but “trial” has 40"),
        (["rate=block", "rate=outcome"], "two columns"),
    ],
)
def test_invalid_by_is_rejected(by, message):
    with pytest.raises(InputError, match=message):
        fit_row(TABLE | {"trial": range(1, 41)}, by=by)


def test_level_that_a_participant_lacks_is_rejected():
    with pytest.raises(InputError, match="no trial at the level"):
        fit_row(TABLE | {"participant": [1] * 30 + [2] * 10}, by="rate=block")


def test_more_than_ten_free_parameters_are_rejected():
    by = dict.fromkeys(["rate_better", "rate_worse", "lapse", "option_bias"], "block")
    with pytest.raises(InputError, match=r"has 11 free parameters\. The limit is 10"):
        fit_row(TABLE, "two-rates+kernel+lapse+bias", by=by)


def test_go_bias_is_the_log_odds_of_pressing():
    table = {"cue": [1, 2] * 10, "keyPressed": [1, 1, 1, 0] * 5, "outcome": [1, 0, -1, 1] * 5}
    keywords = {"choice": "keyPressed", "context": "cue", "params": {"inverse_temperature": 0}}
    row = fit_row(table, "rescorla-wagner+bias", **keywords)
    assert row["option_bias"] == pytest.approx(np.log(3), abs=1e-3)


@pytest.mark.parametrize(
    ("component", "key"), [("pavlovian", "pavlovian_weight"), ("forgone", "rate_forgone")]
)
def test_recovery_builds_the_task_that_a_component_needs(component, key):
    result = rwcore.recover(
        f"rescorla-wagner+{component}",
        agents=20,
        trials=160,
        reverse_every=40,
        params={"inverse_temperature": 4, "rate": 0.3},
        progress=False,
    )
    assert result.accuracy()[key].correlation > 0.7
    assert any(f"For +{component}" in note for note in result.notes)


def test_rate_by_outcome_gives_both_options_the_rate_of_the_chosen_one():
    outcomes, values, expected = 2 * DATASET.outcome - 1, np.zeros(2), 0
    for choice, outcome in zip(DATASET.choice, outcomes, strict=True):
        expected += np.logaddexp(0, 2 * (values[1 - choice] - values[choice]))
        targets = np.where(np.arange(2) == choice, outcome, -outcome)
        values += (0.5 if outcome > values[choice] else 0.2) * (targets - values)
    row = fit_row(
        {"choice": TABLE["choice"], "outcome": outcomes.tolist()},
        "rescorla-wagner+fictive",
        by="rate=outcome",
        params={"rate[1]": 0.5, "rate[-1]": 0.2, "inverse_temperature": 2},
    )
    assert row["nll"] == pytest.approx(expected, abs=1e-8)


def test_lapse_optimum_at_a_large_weight_is_found():
    guesser_dataset = simulate_choice_dataset(5, [0.3] * 6, [0] * 6, trials=40)
    (model_fit,) = finish(fit_dataset(guesser_dataset, ["rescorla-wagner+lapse"])).model_fits
    rates, lapses = np.linspace(0.02, 1, 50), np.linspace(0.02, 1, 50)[:, None]
    for participant_index, nll in enumerate(model_fit.nll):
        values, grid_nll = np.full((2, len(rates)), 0.5), 0
        for _, choice, outcome in extract_blocks(guesser_dataset, participant_index)[0]:
            softmax = 1 / (1 + np.exp(50 * (values[1 - choice] - values[choice])))
            grid_nll = grid_nll - np.log((1 - lapses) * softmax + lapses / 2)
            values[choice] += rates * (outcome - values[choice])
        assert nll <= grid_nll.min() + 0.01
