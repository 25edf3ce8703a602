"""Observation models: softmax and other choice policies, and Gaussian and logistic responses.

Sampling and scoring share one formula, so that they cannot become inconsistent. A model computes a
few terms for each trial. Their sums over a participant's trials determine the negative
log-likelihood (NLL).
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import combinations_with_replacement
from typing import NamedTuple, Self, TypeAlias

import numpy as np

from rwcore.common.arrays import Array, sum_rows
from rwcore.common.rng import RandomStream
from rwcore.data.dataset import ParameterLevels
from rwcore.likelihood.least_squares import (
    build_gram_matrix,
    compute_residual_sum_of_squares,
    solve_least_squares,
)
from rwcore.likelihood.parameter_levels import (
    expand_keys,
    get_base_key,
    select_level_values,
    split_signals_by_level,
)
from rwcore.likelihood.participant_values import ParticipantValue, select_values

ParameterArrays: TypeAlias = Mapping[str, Array]
_MAX_SAFE_EXPONENT = 500


class ObservationBatch(NamedTuple):
    """An observation model's inputs. Arrays end with the axes (trials, parameter sets, sequences).

    In a choice task, the target option is the one whose probability is computed.
    """

    signals: Sequence[Array]
    """One per learner, then those of components.

    In a choice task, axis 0 has the options, with the target first.
    """
    scored_mask: Array | None = None
    """None if every trial is scored."""
    offered_mask: Array | None = None
    """Axis 0 has the options. None if every option is offered."""
    option_count: int = 0
    is_first_option: Array | None = None
    """Whether the target option is the first of those offered."""
    response: Array | None = None
    """As `LinearResponseModel.encode_responses` returns it."""
    level_indices: Array = np.zeros(0, np.int8)
    """Axis 0 has a row for each of `ObservationModel.parameter_levels`."""

    @property
    def alternative_count(self) -> Array | int:
        """The number of options offered, other than the target option."""
        return (
            self.option_count - 1
            if self.offered_mask is None
            else self.offered_mask[1:].sum(axis=0)
        )


def _apply_mask(mask: Array | None, values: Array) -> Array:
    """Return `values` with 0 where `mask` is False. A `mask` of None keeps all values."""
    return values if mask is None else np.where(mask, values, 0)


@dataclass(frozen=True)
class ObservationModel(ABC):
    """Maps the learners' signals to the probability of the observed behavior."""

    signal_keys: tuple[str, ...] = field(default=(), kw_only=True)
    """The coefficient of each signal in a linear predictor, without levels."""
    parameter_levels: tuple[ParameterLevels, ...] = field(default=(), kw_only=True)

    @property
    def weight_keys(self) -> tuple[str, ...]:
        """The parameters that a grid search profiles out by Newton's method."""
        return ()

    @property
    def closed_form_keys(self) -> tuple[str, ...]:
        """The parameters that are estimated in closed form when `values` omits them."""
        return ()

    @property
    def coefficient_keys(self) -> tuple[str, ...]:
        """`signal_keys`, with a key for each level."""
        return expand_keys(self.signal_keys, self.parameter_levels)

    def split_by_level(self, signals: list[Array], observations: ObservationBatch) -> list[Array]:
        """Convert `signals`, one for each of `signal_keys`, to one per coefficient key."""
        if not self.parameter_levels:
            return signals
        return split_signals_by_level(
            dict(zip(self.signal_keys, signals, strict=True)),
            self.parameter_levels,
            observations.level_indices,
        )

    def get_trial_value(self, key: str, values: ParameterArrays, level_indices: Array) -> Array:
        """Return parameter `key` on each trial, at that trial's level if it has levels."""
        return select_level_values(values, [key], self.parameter_levels, level_indices)[key]

    @property
    def has_participant_arrays(self) -> bool:
        """Whether a field is a `ParticipantValue` that differs between participants."""
        return any(isinstance(value, np.ndarray) for value in vars(self).values())

    def select_participants(self, participant_indices: Array) -> Self:
        """Return a copy whose array fields have the values at `participant_indices`."""
        selected = copy(self)
        for name, value in vars(self).items():
            vars(selected)[name] = select_values(value, participant_indices)
        return selected

    @abstractmethod
    def compute_trial_nll(self, observations: ObservationBatch, values: ParameterArrays) -> Array:
        """Return −ln P of the behavior on each trial, or 0 for a trial that is not scored."""

    def compute_trial_terms(
        self, observations: ObservationBatch, values: ParameterArrays
    ) -> list[Array]:
        """Return the per-trial terms whose sums `compute_total_nll` takes. By default, the NLL."""
        return [self.compute_trial_nll(observations, values)]

    def solve_closed_form(self, sums: Array, values: ParameterArrays) -> ParameterArrays:
        """Return `values`, with the maximum likelihood estimate of any missing closed-form key."""
        return values

    def compute_total_nll(self, sums: Array, values: ParameterArrays) -> Array:
        """Return the NLL from `sums`, whose axis 0 has the sum of each per-trial term."""
        nll: Array = sums[0]
        return nll

    def compute_probabilities(
        self, observations: ObservationBatch, values: ParameterArrays
    ) -> Array:
        """Return each option's probability on axis 0. Signals must be in the order offered."""
        assert observations.is_first_option is not None
        probabilities = []
        for option in range(observations.option_count):
            option_order = [
                option,
                *(other for other in range(observations.option_count) if other != option),
            ]
            reordered = observations._replace(
                signals=[signal[option_order] for signal in observations.signals],
                offered_mask=None
                if observations.offered_mask is None
                else observations.offered_mask[option_order],
                is_first_option=np.full(observations.is_first_option.shape, option == 0),
            )
            probability = np.exp(-self.compute_trial_nll(reordered, values))
            probabilities.append(
                _apply_mask(
                    None
                    if observations.offered_mask is None
                    else observations.offered_mask[option],
                    probability,
                )
            )
        return np.array(np.broadcast_arrays(*probabilities))


@dataclass(frozen=True)
class SoftmaxPolicy(ObservationModel):
    """A softmax over the options' utilities, in which each weight multiplies one signal."""

    has_lapse: bool = field(default=False, kw_only=True)
    """Whether the softmax is mixed with a uniform choice, which has probability `lapse`."""

    @property
    def weight_keys(self) -> tuple[str, ...]:
        """The weights. Without a lapse, the NLL is convex in them."""
        return self.coefficient_keys

    def compute_signal_differences(self, observations: ObservationBatch) -> list[Array]:
        """Return, for each weight, each alternative's signal minus the target option's."""
        differences = [signal[1:] - signal[0] for signal in observations.signals]
        return self.split_by_level(differences, observations)

    def _compute_odds(
        self, observations: ObservationBatch, differences: list[Array], values: ParameterArrays
    ) -> tuple[Array, Array, Array]:
        """Return the alternatives' odds, the total odds including the target, and the NLL.

        Odds are relative to the target option, or to the best option if they could overflow.
        """
        first_key, *other_keys = self.weight_keys
        utility = values[first_key] * differences[0]
        for key, difference in zip(other_keys, differences[1:], strict=True):
            utility = utility + values[key] * difference
        if observations.offered_mask is not None:
            utility = np.where(observations.offered_mask[1:], utility, -np.inf)
        if observations.scored_mask is not None:
            utility = np.where(observations.scored_mask, utility, -np.inf)
        if utility.max() < _MAX_SAFE_EXPONENT:
            odds = np.exp(utility, out=utility)
            total = 1 + sum_rows(odds)
            return odds, total, np.log(total)
        # A shift of 0 rounds as above, so no result depends on the rest of the batch.
        max_utility = utility.max(axis=0)
        max_utility[max_utility < _MAX_SAFE_EXPONENT] = 0
        odds = np.exp(utility - max_utility)
        total = np.exp(-max_utility) + sum_rows(odds)
        return odds, total, max_utility + np.log(total)

    def _mix_with_lapse(
        self, observations: ObservationBatch, values: ParameterArrays, softmax_nll: Array
    ) -> tuple[Array, Array]:
        """Return the NLL with the lapse, and the posterior probability that there was no lapse."""
        lapse = self.get_trial_value("lapse", values, observations.level_indices)
        softmax_term = (1 - lapse) * np.exp(-softmax_nll)
        probability = softmax_term + lapse / (observations.alternative_count + 1)
        nll = _apply_mask(observations.scored_mask, -np.log(probability))
        return nll, softmax_term / probability

    def compute_trial_nll(self, observations: ObservationBatch, values: ParameterArrays) -> Array:
        differences = self.compute_signal_differences(observations)
        nll = self._compute_odds(observations, differences, values)[2]
        return self._mix_with_lapse(observations, values, nll)[0] if self.has_lapse else nll

    def compute_nll_derivatives(
        self, observations: ObservationBatch, values: ParameterArrays
    ) -> list[Array]:
        """Return the trial NLL, its gradient in the weights, and its Hessian's upper triangle.

        With a lapse, the Hessian is that of the EM bound, which is positive semidefinite.
        """
        differences = self.compute_signal_differences(observations)
        odds, total, nll = self._compute_odds(observations, differences, values)
        odds /= total
        weighted_differences = [odds * difference for difference in differences]
        gradient = [sum_rows(weighted) for weighted in weighted_differences]
        index_pairs = combinations_with_replacement(range(len(differences)), 2)
        hessian = [
            sum_rows(weighted_differences[i] * differences[j]) - gradient[i] * gradient[j]
            for i, j in index_pairs
        ]
        if not self.has_lapse:
            return [nll, *gradient, *hessian]
        nll, responsibility = self._mix_with_lapse(observations, values, nll)
        return [nll, *(responsibility * term for term in (*gradient, *hessian))]


class WinStayLoseShiftPolicy(ObservationModel):
    """Win-stay, lose-shift. The last choice's signal is 1 after a win, and −1 after a loss."""

    def compute_trial_nll(self, observations: ObservationBatch, values: ParameterArrays) -> Array:
        last_results = _apply_mask(observations.offered_mask, observations.signals[0])
        offered_count = observations.alternative_count + 1
        last_result = last_results.sum(axis=0)
        shift_probability = (last_results[0] == 0) / np.maximum(offered_count - 1, 1)
        policy_probability = np.where(last_result > 0, last_results[0], shift_probability)
        policy_probability = np.where(
            (last_result == 0) | (offered_count == 1), 1 / offered_count, policy_probability
        )
        lapse = self.get_trial_value("lapse", values, observations.level_indices)
        return _apply_mask(
            observations.scored_mask,
            -np.log(lapse / offered_count + (1 - lapse) * policy_probability),
        )


class FixedBiasPolicy(ObservationModel):
    """The first option has probability `bias`, and the others divide the remainder equally."""

    def compute_trial_nll(self, observations: ObservationBatch, values: ParameterArrays) -> Array:
        assert observations.is_first_option is not None
        alternative_count = observations.alternative_count
        bias = self.get_trial_value("bias", values, observations.level_indices)
        probability = np.where(
            observations.is_first_option, bias, (1 - bias) / np.maximum(alternative_count, 1)
        )
        return _apply_mask(
            observations.scored_mask, -np.log(np.where(alternative_count, probability, 1))
        )


class UniformPolicy(ObservationModel):
    """Every option offered has the same probability."""

    def compute_trial_nll(self, observations: ObservationBatch, values: ParameterArrays) -> Array:
        assert observations.is_first_option is not None
        return _apply_mask(
            observations.scored_mask,
            np.log(observations.alternative_count + 1)
            + np.zeros(observations.is_first_option.shape),
        )


@dataclass(frozen=True)
class LinearResponseModel(ObservationModel):
    """A model of a response, such as a rating, that depends on intercept + slope × signal."""

    signal_keys: tuple[str, ...] = field(default=("intercept", "slope"), kw_only=True)

    def encode_responses(self, response: Array) -> Array:
        """Return the recorded `response` in the coding that the model scores."""
        return response

    def build_regressors(self, observations: ObservationBatch) -> list[Array]:
        """Return the regressor of each of `coefficient_keys`."""
        assert observations.response is not None
        constant = np.ones(observations.response.shape)
        return self.split_by_level([constant, *observations.signals], observations)

    def compute_expected_response(
        self, observations: ObservationBatch, values: ParameterArrays
    ) -> Array:
        """Return the mean response on each trial."""
        terms = zip(self.coefficient_keys, self.build_regressors(observations), strict=True)
        return sum((values[key] * regressor for key, regressor in terms), np.zeros(()))

    @abstractmethod
    def sample_responses(
        self, expected: Array, values: ParameterArrays, level_indices: Array, rng: RandomStream
    ) -> Array:
        """Return a random response for each mean response in `expected`."""


@dataclass(frozen=True)
class LogisticResponse(LinearResponseModel, SoftmaxPolicy):
    """A binary response, as a softmax in which yes has the linear predictor and no has 0."""

    no_value: ParticipantValue = 0
    yes_value: ParticipantValue = 1

    def encode_responses(self, response: Array) -> Array:
        """Return True for yes."""
        yes_mask: Array = response == self.yes_value
        return yes_mask

    def compute_signal_differences(self, observations: ObservationBatch) -> list[Array]:
        """Return the regressors, negated where the response was yes."""
        assert observations.response is not None
        sign = np.where(observations.response, -1.0, 1.0)[None]
        return [sign * regressor for regressor in self.build_regressors(observations)]

    def compute_expected_response(
        self, observations: ObservationBatch, values: ParameterArrays
    ) -> Array:
        yes_observations = observations._replace(
            scored_mask=None, response=np.ones(observations.signals[0].shape, bool)
        )
        mean: Array = self.no_value + (self.yes_value - self.no_value) * np.exp(
            -self.compute_trial_nll(yes_observations, values)
        )
        return mean

    def sample_responses(
        self, expected: Array, values: ParameterArrays, level_indices: Array, rng: RandomStream
    ) -> Array:
        draws = self.no_value + (self.yes_value - self.no_value) * rng.draw_uniform(len(expected))
        return np.where(draws < expected, self.yes_value, self.no_value)


@dataclass(frozen=True)
class GaussianResponse(LinearResponseModel):
    """A continuous response: a linear function of the signal, plus Gaussian noise."""

    min_noise_sd: ParticipantValue
    """Without a minimum, a participant with constant responses would have infinite likelihood."""
    is_falling: bool = False
    """Whether the estimated slope is at most 0, instead of at least 0."""

    @property
    def _has_noise_levels(self) -> bool:
        """Whether the noise differs by level. It then weights the trials, with no closed form."""
        return any(levels.key == "noise" for levels in self.parameter_levels)

    @property
    def closed_form_keys(self) -> tuple[str, ...]:
        return self.coefficient_keys + (() if self._has_noise_levels else ("noise",))

    def compute_trial_nll(self, observations: ObservationBatch, values: ParameterArrays) -> Array:
        return self.compute_total_nll(
            np.array(np.broadcast_arrays(*self.compute_trial_terms(observations, values))), values
        )

    def compute_trial_terms(
        self, observations: ObservationBatch, values: ParameterArrays
    ) -> list[Array]:
        """Return 1, the log of the trial's noise scale, and the Gram matrix's upper triangle."""
        assert observations.response is not None
        columns = [*self.build_regressors(observations), observations.response]
        log_scale = np.zeros(observations.response.shape)
        if self._has_noise_levels:
            scale = self.get_trial_value("noise", values, observations.level_indices)
            columns, log_scale = [column / scale for column in columns], np.log(scale)
        count, log_scale, *columns = (
            _apply_mask(observations.scored_mask, term)
            for term in (np.ones(observations.response.shape), log_scale, *columns)
        )
        return [count, log_scale, *(a * b for a, b in combinations_with_replacement(columns, 2))]

    def _solve_regression(
        self, sums: Array, values: ParameterArrays
    ) -> tuple[dict[str, Array], Array]:
        """Return the result of `solve_closed_form`, and its residual sum of squares."""
        keys = self.coefficient_keys
        gram = build_gram_matrix(sums[2:], len(keys) + 1)
        coefficients = solve_least_squares(
            gram,
            fixed={index: values[key] for index, key in enumerate(keys) if key in values},
            constrained_indices=[i for i, key in enumerate(keys) if get_base_key(key) == "slope"],
            sign=-1 if self.is_falling else 1,
        )
        squares = compute_residual_sum_of_squares(gram, coefficients)
        noise = np.maximum(np.sqrt(squares / np.maximum(sums[0], 1)), self.min_noise_sd)
        estimates = {keys[index]: value for index, value in coefficients.items()}
        return {"noise": noise, **estimates, **values}, squares

    def solve_closed_form(self, sums: Array, values: ParameterArrays) -> ParameterArrays:
        """Return `values`, with any missing parameter estimated by constrained least squares."""
        return self._solve_regression(sums, values)[0]

    def compute_total_nll(self, sums: Array, values: ParameterArrays) -> Array:
        solution, squares = self._solve_regression(sums, values)
        variance = 1.0 if self._has_noise_levels else solution["noise"] ** 2
        nll: Array = (sums[0] * np.log(2 * np.pi * variance) + squares / variance) / 2 + sums[1]
        return nll

    def sample_responses(
        self, expected: Array, values: ParameterArrays, level_indices: Array, rng: RandomStream
    ) -> Array:
        noise = self.get_trial_value("noise", values, level_indices)
        responses: Array = expected + noise * rng.draw_normal(len(expected))
        return responses
