"""Marginal likelihoods of several readings, evaluated as the participants of one batch."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.job import Job
from rwcore.data import ChoiceDataset, Dataset, ResponseDataset
from rwcore.data.sample_statistics import combine_codes, subtract_group_means
from rwcore.likelihood.batching import PackedTrials, pack_trials
from rwcore.likelihood.behavior_models import BehaviorModel, ValueRange, build_choice_models
from rwcore.likelihood.observation_models import (
    GaussianResponse,
    ObservationBatch,
    ParameterArrays,
)
from rwcore.tasks.registry import create_evaluator


class ModelGrid(NamedTuple):
    """A model, with a uniform prior on the product of the values in two grids."""

    behavior_model: BehaviorModel
    learning_grid: Mapping[str, Sequence[float]]
    """The values of "start" are indices into `_list_initial_values`."""
    weight_grid: Mapping[str, Sequence[float]] = {}
    """Softmax weights, which share one run of the learners."""


_MODELS = build_choice_models()
_RESPONSE_MODEL = GaussianResponse(min_noise_sd=0.05)
_RATES, _COARSE_RATES = (0.05, 0.12, 0.25, 0.45, 0.7, 0.95), (0.1, 0.3, 0.7)
_WEIGHTS = {"inverse_temperature": (0.7, 1.7, 4, 9, 20)}
_TWO_RATES = {"rate_better": _COARSE_RATES, "rate_worse": (0.03, 0.2, 0.6), "start": (0,)}


def _build_response_grid(model_id: str, learning_grid: Mapping[str, Sequence[float]]) -> ModelGrid:
    """Return a grid for the learner of `model_id`, with a response that is linear in its values."""
    return ModelGrid(replace(_MODELS[model_id], observation_model=_RESPONSE_MODEL), learning_grid)


_PLAIN_GRIDS = {
    ChoiceDataset: ModelGrid(
        _MODELS["rescorla-wagner"], {"rate": (0.07, 0.2, 0.45, 0.85), "start": (0, 1)}, _WEIGHTS
    ),
    ResponseDataset: _build_response_grid("rescorla-wagner", {"rate": _RATES, "start": (0,)}),
}
_RIVAL_GRIDS = {
    ChoiceDataset: (
        ModelGrid(_MODELS["two-rates"], _TWO_RATES, _WEIGHTS),
        ModelGrid(
            _MODELS["forgetting"],
            {"rate": _COARSE_RATES, "forgetting": (0.12, 0.45), "start": (0, 1)},
            _WEIGHTS,
        ),
        ModelGrid(
            _MODELS["rescorla-wagner-kernel"],
            {"rate": _COARSE_RATES, "kernel_rate": (0.15, 0.8), "start": (0,)},
            {"inverse_temperature": (1.5, 4, 10), "kernel_weight": (-1, 0.8, 2, 4)},
        ),
    ),
    ResponseDataset: (
        _build_response_grid("rescorla-wagner", {"rate": _RATES, "start": (1, 2)}),
        _build_response_grid("two-rates", _TWO_RATES),
        _build_response_grid(
            "forgetting", {"rate": _COARSE_RATES, "forgetting": (0.03, 0.15), "start": (0,)}
        ),
    ),
}
_HABIT_GRIDS = {
    ChoiceDataset: ModelGrid(
        _MODELS["choice-kernel"],
        {"kernel_rate": (0.04, 0.15, 0.4, 0.9)},
        {"kernel_weight": (-1, 0, 0.8, 2, 4, 9)},
    ),
    ResponseDataset: _build_response_grid("rescorla-wagner", {"rate": _RATES, "start": (0,)}),
}
_BASELINE_GRIDS = {
    ChoiceDataset: ModelGrid(
        _MODELS["rescorla-wagner"], {"rate": (0,), "start": (0,)}, {"inverse_temperature": (0,)}
    ),
    ResponseDataset: _build_response_grid("rescorla-wagner", {"rate": (0,), "start": (0,)}),
}


class Score(NamedTuple):
    """The negative log marginal likelihoods of one reading, summed over its participants."""

    nll: float
    baseline_nll: float
    """Under random choice, or a constant response."""
    habit_nll: float
    """Under a model that follows past behavior and ignores outcomes."""

    @property
    def baseline_gain(self) -> float:
        return self.baseline_nll - self.nll

    @property
    def learning_gain(self) -> float:
        """The part of the fit that needs the outcomes."""
        return self.habit_nll - self.nll


def _compute_scale(values: Array) -> float:
    """Return twice the SD of `values` without NaN, which is 1 for balanced binary values."""
    values = values[~np.isnan(values)]
    return (2 * float(values.std()) if len(values) else 0.0) or 1.0


def _list_initial_values(dataset: Dataset) -> list[float]:
    """Return the default initial value of `dataset`, followed by those that a person may have."""
    outcome_range = ValueRange.from_array(dataset.outcome)
    low, high = float(outcome_range.low), float(outcome_range.high)
    if isinstance(dataset, ChoiceDataset):
        return [(low + high) / 2, min(max(0, low), high)]
    return [0, (low + high) / 2, high]


def _standardize_columns(dataset: Dataset) -> dict[str, Array]:
    """Return the array fields of `dataset` in units that suit the grids, with a rising response."""
    outcome_scale = _compute_scale(dataset.outcome)
    columns = {
        "stimulus_indices": dataset.stimulus_indices,
        "trial_numbers": dataset.trial_numbers,
        "outcome": dataset.outcome / outcome_scale,
    }
    if isinstance(dataset, ResponseDataset):
        response = dataset.response - dataset.response[dataset.get_scored_mask()].mean()
        sign = -1 if dataset.is_falling else 1
        return columns | {"response": sign * response / _compute_scale(response)}
    assert isinstance(dataset, ChoiceDataset)
    forgone = np.full(dataset.stimulus_indices.shape, np.nan)
    if dataset.forgone_outcomes is not None:
        forgone = dataset.forgone_outcomes / outcome_scale
    return columns | {
        "choice": dataset.choice,
        "forced_mask": ~dataset.get_scored_mask(),
        "forgone_outcomes": forgone,
    }


def _concatenate_datasets(datasets: Sequence[Dataset]) -> Dataset:
    """Return one dataset with the standardized trials of all participants of `datasets`."""
    width = max(dataset.stimulus_indices.shape[1] for dataset in datasets)
    parts: dict[str, list[Array]] = {}
    participant_count = block_count = 0
    for dataset in datasets:
        columns = _standardize_columns(dataset) | {
            "participant_indices": dataset.participant_indices + participant_count,
            "block_indices": dataset.block_indices + block_count,
        }
        participant_count += len(dataset.participants)
        block_count += int(dataset.block_indices[-1]) + 1
        for name, column in columns.items():
            if column.ndim == 2:
                padding = -1 if name == "stimulus_indices" else np.nan
                column = np.hstack([column, np.full((len(column), width - len(column.T)), padding)])
            parts.setdefault(name, []).append(column)
    arrays: dict[str, Any] = {name: np.concatenate(columns) for name, columns in parts.items()}
    if np.isnan(arrays.get("forgone_outcomes", 0)).all():
        del arrays["forgone_outcomes"]
    return type(datasets[0])(
        participants=("",) * participant_count,
        conditions=("",) * participant_count,
        stimulus_labels=max((dataset.stimulus_labels for dataset in datasets), key=len),
        **arrays,
    )


def _average_likelihoods(nll: Array) -> Array:
    """Return the NLL of the mean likelihood over axis 0 of `nll`."""
    nll = np.nan_to_num(nll, nan=1e9, posinf=1e9)
    minimum = nll.min(axis=0)
    mean_nll: Array = minimum - np.log(np.exp(minimum - nll).mean(axis=0))
    return mean_nll


class ReadingBatch:
    """The datasets of several readings of one task type, packed together."""

    def __init__(self, datasets: Sequence[Dataset], packed_trials: PackedTrials) -> None:
        self.dataset_type, self.packed_trials = type(datasets[0]), packed_trials
        participant_counts = [len(dataset.participants) for dataset in datasets]
        self.reading_indices = np.arange(len(datasets)).repeat(participant_counts)
        self.initial_values = np.array(
            [np.divide(_list_initial_values(d), _compute_scale(d.outcome)) for d in datasets]
        )[self.reading_indices].T
        """Shape (initial values, participants), in standardized units."""

    def _compute_marginal_nll(self, grid: ModelGrid, packed_trials: PackedTrials) -> Job[Array]:
        """Return each participant's NLL, with the likelihood averaged over `grid`."""
        model, participant_count = grid.behavior_model, packed_trials.participant_count
        points = np.array(list(product(*grid.learning_grid.values()))).T
        values = {
            key: self.initial_values[column.astype(int)]
            if key == "start"
            else column[:, None].repeat(participant_count, axis=1)
            for key, column in zip(grid.learning_grid, points, strict=True)
        }
        weight_sets = [
            dict(zip(grid.weight_grid, np.array(point, float), strict=True))
            for point in product(*grid.weight_grid.values())
        ]

        def compute_terms(observations: ObservationBatch, _values: ParameterArrays) -> list[Array]:
            """Return the observation model's terms for each of `weight_sets`."""
            return [
                term
                for weights in weight_sets
                for term in model.observation_model.compute_trial_terms(observations, weights)
            ]

        evaluator = create_evaluator(model, packed_trials)
        sums = yield from evaluator.sum_terms(compute_terms, values, np.arange(participant_count))
        with np.errstate(all="ignore"):
            nll = [
                model.observation_model.compute_total_nll(weight_sums, {})
                for weight_sums in sums.reshape(len(weight_sets), -1, *sums.shape[1:])
            ]
        return _average_likelihoods(np.concatenate(nll))

    def _compute_preference_nll(self) -> Job[Array]:
        """Return each participant's NLL if every outcome is replaced by its option's mean.

        This retains a steady preference, but not the effect of each outcome on the next choices.
        """
        packed_trials = self.packed_trials
        has_feedback = ~np.isnan(outcome := packed_trials.outcome)
        participants = packed_trials.dataset.participant_indices[packed_trials.dataset_indices]
        groups = combine_codes(participants, packed_trials.label_indices[0], has_feedback)
        means = outcome - subtract_group_means(np.nan_to_num(outcome), groups)
        return self._compute_marginal_nll(
            _PLAIN_GRIDS[ChoiceDataset], replace(packed_trials, outcome=means)
        )

    def _compute_habit_nll(self) -> Job[Array]:
        """Return each participant's NLL under a model that tracks their own past behavior."""
        packed_trials = self.packed_trials
        if self.dataset_type is ResponseDataset:
            packed_trials = replace(packed_trials, outcome=packed_trials.dataset.behavior)
        return self._compute_marginal_nll(_HABIT_GRIDS[self.dataset_type], packed_trials)

    def compute_scores(self, *, has_rivals: bool) -> Job[list[Score]]:
        """Return the `Score` of each reading.

        Without `has_rivals`, the only model is Rescorla-Wagner, and `habit_nll` is the baseline's.
        With it, each participant may follow any of several rules, including habit alone.
        """
        dataset_type, packed_trials = self.dataset_type, self.packed_trials
        nll = yield from self._compute_marginal_nll(_PLAIN_GRIDS[dataset_type], packed_trials)
        habit_nll = baseline_nll = yield from self._compute_marginal_nll(
            _BASELINE_GRIDS[dataset_type], packed_trials
        )
        if has_rivals:
            habit_nll = yield from self._compute_habit_nll()
            model_nlls = [nll, nll, habit_nll] if dataset_type is ChoiceDataset else [nll, nll]
            for grid in _RIVAL_GRIDS[dataset_type]:
                model_nlls.append((yield from self._compute_marginal_nll(grid, packed_trials)))
            nll = _average_likelihoods(np.array(model_nlls))
            if dataset_type is ChoiceDataset:
                preference_nll = yield from self._compute_preference_nll()
                habit_nll = _average_likelihoods(np.array([habit_nll, preference_nll]))
        totals = [np.bincount(self.reading_indices, x) for x in (nll, baseline_nll, habit_nll)]
        return [Score(*row) for row in np.transpose(totals).tolist()]


def score_datasets(datasets: Sequence[Dataset], *, has_rivals: bool) -> Job[list[Score]]:
    """Return the `Score` of each of `datasets`. See `ReadingBatch.compute_scores`."""
    packed_trials = yield from pack_trials(_concatenate_datasets(datasets))
    return (yield from ReadingBatch(datasets, packed_trials).compute_scores(has_rivals=has_rivals))
