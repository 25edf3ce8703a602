"""A fit's methods paragraph says only what was done."""

import rwcore
from tests.fitting.synthetic_data import (
    simulate_choice_dataset,
    simulate_rating_dataset,
    to_table_rows,
)

CHOICE_DATASET = simulate_choice_dataset(1, [0.3] * 7, [5] * 7, trials=20)


def test_only_models_with_a_prior_are_called_maximum_a_posteriori():
    fit = rwcore.fit(
        to_table_rows(CHOICE_DATASET), ["rescorla-wagner", "bias"], priors={"rate": "beta(2,2)"}
    )
    paragraph = fit.methods().paragraph
    learner, bias = (model_fit.behavior_model.name for model_fit in fit.fit_set.model_fits)
    assert f"Under {learner}, each participant was fitted by maximum a posteriori" in paragraph
    assert "on rate, and no prior on inverse_temperature." in paragraph
    assert f"Under {bias}, each participant was fitted by maximum likelihood." in paragraph


def test_closed_form_parameters_have_no_group_prior_and_need_no_trials():
    table = to_table_rows(simulate_rating_dataset(1, [0.3] * 5, trial_count=24))
    fit = rwcore.fit(table, hierarchical=True, intervals=False)
    assert (
        "group prior on rate, and no prior on intercept, slope and noise" in fit.methods().paragraph
    )
    assert not any("too few trials" in row["flags"] for row in fit.rows())
    methods = rwcore.fit(table, params={"rate": 0.3}, hierarchical=True).methods()
    assert "fitted by maximum likelihood" in methods.paragraph and "prior" not in methods.paragraph


def test_groups_sizes_and_exclusions_are_stated():
    header, *rows = to_table_rows(CHOICE_DATASET, arm=list("aabbbbb"), valid=list("yyyyyyn"))
    for row in rows[100:120]:
        row[1:3] = "", ""
    fit = rwcore.fit([header, *rows], condition="arm", where={"valid": "y"}, intervals=False)
    paragraph = fit.methods().paragraph
    assert "by “arm”, were “a” (n = 2) and “b” (n = 3)." in paragraph
    assert "Excluded by the row filter: 1 participant." in paragraph
    assert "Excluded for lack of a trial to score in a condition: 1 participant." in paragraph


def test_components_are_described_and_cited():
    model_id = "rescorla-wagner+bias+fictive"
    methods = rwcore.fit(to_table_rows(CHOICE_DATASET), model_id, params={"rate": 0.3}).methods()
    assert "softmax of inverse_temperature × V + option_bias × [go, or else" in methods.paragraph
    assert "(Gläscher et al., 2009)" in methods.paragraph
    assert any(reference.startswith("Gläscher, J.") for reference in methods.references)


def test_criterion_and_controls_are_those_of_the_comparison():
    fit = rwcore.fit(to_table_rows(simulate_rating_dataset(1, [0.3])))
    paragraph = fit.methods().paragraph
    assert "compared with a constant response by BIC. To control for habituation" in paragraph
    assert "drift × t" in paragraph and "random effects" not in paragraph


def test_baseline_with_drift_is_not_called_constant():
    ratings = [index + index % 2 for index in range(20)]
    table = {"cues": ["A"] * 20, "outcome": [1] * 20, "rating": ratings}
    fit = rwcore.fit(table, "rescorla-wagner+drift", response_direction="rising", intervals=False)
    assert "compared with drift alone by BIC" in fit.methods().paragraph
    assert "no fitted model is better than drift alone" in fit.notes[0]


def test_slope_of_one_level_is_flagged_at_its_bound():
    # The predictions are 0, 0.5, 0.75 and 0.875. The ratings follow them only in phase "a".
    table = {"cues": list("AAAABBBB"), "outcome": [1] * 8, "phase": list("aaaabbbb")}
    table["rating"] = [10, 61, 84, 98, 10, 6, 3, 1]
    options = {"response_direction": "rising", "params": {"rate": 0.5}}
    (row,) = rwcore.fit(table, by={"slope": "phase"}, **options).rows()
    assert "slope[b] at its lower bound" in row["flags"] and "slope[a]" not in row["flags"]
