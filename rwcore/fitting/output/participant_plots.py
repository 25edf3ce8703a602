"""Plots of one participant's behavior, with the fitted model's trial-by-trial predictions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.common.parameter import truncate_text
from rwcore.data.dataset import ChoiceDataset, Dataset, ResponseDataset
from rwcore.fitting.estimation import ModelFit
from rwcore.fitting.predictive.binning import compute_bin_means
from rwcore.fitting.predictive.choice_targets import list_target_options
from rwcore.fitting.predictive.trial_types import (
    MAX_PLOTTED_TRIAL_TYPES,
    find_trial_types,
    pool_trial_types,
)
from rwcore.likelihood.dataset_subsets import restrict_to_participants
from rwcore.likelihood.trial_predictions import TrialPredictions, compute_trial_predictions
from rwcore.plot import DASH_STYLES, SERIES_TONES, Axis, Line, Mark, Panel, Plot, Points

_MAX_CURVES = 6
"""The limit on trial types or contexts in one panel."""
_MAX_UNBINNED_TRIALS = 400


def _get_line_style(index: int) -> tuple[str, str]:
    """Return the tone and dash style of the curve at `index`."""
    tone_cycle, tone_index = divmod(index, len(SERIES_TONES))
    return SERIES_TONES[tone_index], DASH_STYLES[(tone_index + tone_cycle) % len(DASH_STYLES)]


def _find_context_rows(dataset: ChoiceDataset) -> dict[str, Array]:
    """Return the trial indices of each context, by label.

    The result is empty unless there are 2 to `_MAX_CURVES` contexts. Others are drawn together.
    """
    context_indices = dataset.get_context_indices()
    present_indices = np.flatnonzero(np.bincount(context_indices + 1)[1:]).tolist()
    if not 2 <= len(present_indices) <= _MAX_CURVES:
        return {}
    return {
        dataset.context_labels[index]: np.flatnonzero(context_indices == index)
        for index in present_indices
    }


def _build_choice_plot(dataset: ChoiceDataset, predictions: TrialPredictions) -> Plot:
    """Plot one participant's free choices with the model's choice probability, by context."""
    context_rows, targets = _find_context_rows(dataset), list_target_options(dataset)
    # A name means something else in each context, so it needs a curve for each.
    target = targets[-1 if len(dataset.context_labels) > 1 and not context_rows else 0]
    series = (
        dataset.trial_numbers,
        target.compute_choice_indicator(dataset),
        target.select_values(predictions.choice_probabilities),
    )

    def select_series(rows: Array) -> list[Array]:
        """Return `series` at `rows` in trial order, without forced trials, and binned if long."""
        if dataset.forced_mask is not None:
            rows = rows[~dataset.forced_mask[rows]]
        selected = [values[rows[np.argsort(dataset.trial_numbers[rows])]] for values in series]
        return compute_bin_means(*selected) if len(rows) > _MAX_UNBINNED_TRIALS else selected

    marks: list[Mark] = []
    for index, (context, rows) in enumerate(context_rows.items()):
        (trial, chosen, probability), name = select_series(rows), truncate_text(context)
        marks += [
            Points(f"{name}, choices", trial, chosen, SERIES_TONES[index], 5, key=""),
            Line(f"{name}, model", trial, probability, *_get_line_style(index), 2, key=name),
        ]
    if not context_rows:
        trial, chosen, probability = select_series(np.arange(len(dataset.choice)))
        marks = [
            Points("Choices", trial, chosen, "meal", 5),
            Line("The model's chance", trial, probability, "estimate", width=2),
        ]
    return Plot(
        [Panel(marks, Axis("Trial", whole=True), Axis(f"Chose {target.label}", (0, 1)))],
        notes=["Dots are choices, and lines are the model."] if context_rows else [],
    )


def _build_response_plot(dataset: ResponseDataset, predictions: TrialPredictions) -> Plot:
    """Plot one participant's responses with the model's, by trial type."""
    trial_types, notes = find_trial_types(dataset), ["Dots are responses, and lines are the model."]
    if len(trial_types.labels) > MAX_PLOTTED_TRIAL_TYPES:
        notes.append(f"The {len(trial_types.labels):,} trial types are drawn together.")
        trial_types = pool_trial_types(dataset)
    marks_by_panel: dict[int, list[Mark]] = {}
    for index, name in enumerate(map(truncate_text, trial_types.labels)):
        rows = np.flatnonzero(trial_types.indices == index)
        rows = rows[np.argsort(dataset.trial_numbers[rows])]
        trial, response = dataset.trial_numbers[rows], dataset.response[rows]
        fitted = predictions.expected_behavior[rows]
        if len(trial) > _MAX_UNBINNED_TRIALS:
            trial, response, fitted = compute_bin_means(trial, response, fitted)
        tone, dash = _get_line_style(index)
        # A line through a single point would be invisible.
        marker_size, symbol = (9, "square") if len(trial) == 1 else (0, "")
        marks_by_panel.setdefault(index // _MAX_CURVES, []).extend(
            [
                Points(f"{name}, responses", trial, response, tone, 5, key=""),
                Line(
                    f"{name}, model",
                    trial,
                    fitted,
                    tone,
                    dash,
                    2,
                    key=name,
                    marker_size=marker_size,
                    symbol=symbol,
                ),
            ]
        )
    axes = Axis("Trial", whole=True), Axis("Response")
    return Plot([Panel(marks, *axes) for marks in marks_by_panel.values()], notes=notes)


_PLOT_BUILDERS: dict[type[Dataset], Callable[[Any, TrialPredictions], Plot]] = {
    ChoiceDataset: _build_choice_plot,
    ResponseDataset: _build_response_plot,
}


def build_participant_plot(model_fit: ModelFit, participant_index: int) -> Job[Plot]:
    """Plot one participant's behavior with the fitted model's trial-by-trial predictions."""
    model_fit = model_fit.get_subgroup_fit(participant_index)
    evaluator, values = yield from restrict_to_participants(
        model_fit.evaluator, model_fit.parameter_values, np.array([participant_index])
    )
    predictions = yield from compute_trial_predictions(evaluator, values)
    return _PLOT_BUILDERS[type(evaluator.dataset)](evaluator.dataset, predictions)
