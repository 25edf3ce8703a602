"""The plots of a fit whose options have separate values in each context."""

import math
from dataclasses import replace

import numpy as np
from pytest import approx

from rwcore.common.job import finish
from rwcore.fitting.constraints import FitOptions
from rwcore.fitting.estimation import fit_dataset
from rwcore.fitting.output.participant_plots import build_participant_plot
from rwcore.fitting.output.predictive_plots import build_predictive_plot
from rwcore.fitting.predictive.check import run_predictive_check
from rwcore.plot import draw
from tests.fitting.reference_likelihoods import build_dataset

STIMULUS_CONTEXTS = (("go", "red"), ("wait", "red"), ("go", "blue"), ("wait", "blue"))
RED, BLUE = [0, 1], [2, 3]


def fit_interleaved_contexts():
    """Fit a participant who stays after a win and shifts after a loss, within each context."""
    trials = [(RED, 0, 1), (BLUE, 2, 0), (RED, 0, 1), (BLUE, 3, 1), (RED, 0, 1), (BLUE, 3, 1)]
    dataset = replace(
        build_dataset(
            [[[*trials, (RED, 1, 0)]]], [" in ".join(pair) for pair in STIMULUS_CONTEXTS]
        ),
        stimulus_contexts=STIMULUS_CONTEXTS,
        forced_mask=np.arange(7) == 6,
    )
    options = FitOptions({"rate": 1, "inverse_temperature": 2})
    return finish(fit_dataset(dataset, options=options)).model_fits[0]


def test_participant_plot_has_a_curve_of_free_choices_for_each_context():
    plot = finish(build_participant_plot(fit_interleaved_contexts(), 0))
    marks = {mark.name: mark for mark in plot.panels[0].marks}
    assert plot.panels[0].y.title == "Chose go"
    assert marks["red, choices"].x.tolist() == [1, 3, 5]
    assert marks["blue, choices"].y.tolist() == [1, 0, 0]
    assert marks["blue, model"].y == approx([1 / (1 + math.exp(logit)) for logit in (0, 1, 2)])
    assert draw(plot)


def test_predictive_check_follows_each_context():
    check = finish(run_predictive_check(fit_interleaved_contexts(), [""]))
    plot = build_predictive_plot(check)
    curves, stays = ({mark.name: mark for mark in panel.marks} for panel in plot.panels)
    assert curves["red: go or wait, observed"].y.tolist() == [1, 1, 1]
    assert curves["blue: go or wait, observed"].y.tolist() == [1, 0, 0]
    assert stays["Observed"].x.tolist() == [1, 0]
    assert draw(plot)
