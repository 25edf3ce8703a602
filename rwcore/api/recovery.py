"""The library's API for parameter recovery and model recovery: `rwcore.recover`."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TypeAlias

from rwcore.common.errors import InputError
from rwcore.common.parameter import SEED
from rwcore.common.progress import ProgressOption, run_with_progress
from rwcore.fitting.constraints import FitOptions, format_option_values
from rwcore.fitting.recovery.results import RecoveryResult
from rwcore.fitting.recovery.simulated_task import AGENTS, TRIALS, RecoveryConfig, run_recovery
from rwcore.likelihood.behavior_models import DEFAULT_MODEL_ID
from rwcore.models.base import Model
from rwcore.models.selection import to_model_list
from rwcore.tasks.bandits import (
    DRIFT,
    REVERSE_EVERY,
    REWARD_PROBABILITY,
    Bandit,
    parse_reward_probabilities,
)

ParameterOverrides: TypeAlias = Mapping[str, object] | None


def _parse_trial_counts(trials: object) -> list[int]:
    """Convert a number, an iterable of numbers, or text such as "50,100" to trial counts."""
    if isinstance(trials, str):
        counts: list[object] = [*trials.replace(",", " ").split()]
        if re.search(r",0|\b\d,\d{3}\b", trials):
            raise InputError(f"Commas part numbers of trials. Write 1000, not 1,000: {trials}.")
    else:
        counts = list(trials) if isinstance(trials, Iterable) else [trials]
    if not counts:
        raise InputError("Give at least one number of trials.")
    return [int(TRIALS.convert_argument(count)) for count in counts]


def recover(
    model: str | Model | Sequence[str | Model] | None = None,
    *,
    agents: int | str = 100,
    trials: int | str | Iterable[int] = 100,
    rewards: str | Iterable[float] = (0.2, 0.8),
    reverse_every: int | str = 0,
    drift: float | str = 0,
    draw: ParameterOverrides = None,
    params: ParameterOverrides = None,
    bounds: ParameterOverrides = None,
    priors: ParameterOverrides = None,
    hierarchical: bool = False,
    seed: int | str = 1,
    progress: ProgressOption = None,
) -> RecoveryResult:
    """Test parameter and model recovery on a simulated multi-armed bandit.

    Each model simulates agents with known parameters, and every model is fitted to all the agents.
    Any number may also be given as text, as on the command line.

    Args:
        model: A choice model's id (see `rwcore.fit`), a `Model`, or a list of them. The default is
            "rescorla-wagner". An id may have components, as in "two-rates+kernel". With
            "+pavlovian" the task is go/no-go, and with "+forgone" it shows forgone outcomes.
        agents: The number of agents for each model.
        trials: The number of trials, or several numbers. Agents play the largest number, and are
            fitted on the first N trials for each N.
        rewards: The probability that each of 2 to 10 options pays 1.
        reverse_every: At this interval in trials, each option takes the probability of the option
            before it. 0 is never.
        drift: The SD per trial of a random walk of the probabilities, reflected at 0 and 1.
        draw: The distributions of the true parameters, each written as a prior or as one number,
            as in {"inverse_temperature": "1+exponential(1)"}. The default is uniform within the
            bounds, but uniform(1,10) for `inverse_temperature`, uniform(1,5) for `kernel_weight`,
            uniform(0,0.3) for "+lapse", uniform(-2,2) for "+bias" and uniform(0,4) for
            "+pavlovian" if the bounds contain those ranges.
        params: Fixes parameters in both the agents and the fits, as in {"start": 0}.
        bounds: Bounds for the fits, as in {"rate": (0, 0.5)}.
        priors: Priors for the fits, as in {"rate": "beta(2,2)"}. See `rwcore.fit`.
        hierarchical: Estimates the priors from the agents.
        seed: The same seed gives the same agents on every platform.
        progress: A function to call with the fraction completed, or False for no output. By
            default, a run that takes over a second reports its progress on standard error.

    Returns:
        A result with these members, which describe the largest trial count:

        - `accuracy(model)`: by parameter, the rank `correlation` of true and fitted values, the
          median absolute `error` and the median signed `bias`.
        - `trade_offs(model)`: the rank correlation between the errors of each pair of parameters.
        - `confusion`, `inversion`: matrices of true model (rows) by best model by BIC (columns).
          The rows of `confusion` sum to 1, as do the columns of `inversion`.
        - `at(trials)`: the same result for another of the trial counts in `lengths`.
        - `plot(what, model)`: a figure of "parameters", "trials", "confusion" or "inversion".
        - `rows()`, `to_csv()`, `to_pandas()`: a row per agent and fitted model.

    Raises:
        InputError: An argument is invalid, or agents × trials × models² exceeds 2,000,000,000.

    Example:
        >>> result = recover(["rescorla-wagner", "bias"], agents=20, trials=[25, 100])
        >>> result.confusion.shape
        (2, 2)
    """
    bandit = Bandit(
        parse_reward_probabilities(rewards)
        if isinstance(rewards, str)
        else tuple(REWARD_PROBABILITY.convert_argument(reward) for reward in rewards),
        int(REVERSE_EVERY.convert_argument(reverse_every)),
        DRIFT.convert_argument(drift),
    )
    config = RecoveryConfig(
        to_model_list(model) or [DEFAULT_MODEL_ID],
        bandit,
        int(AGENTS.convert_argument(agents)),
        _parse_trial_counts(trials),
        format_option_values(draw),
        FitOptions(
            dict(params or {}),
            dict(bounds or {}),
            format_option_values(priors),
            hierarchical,
        ),
        int(SEED.convert_argument(seed)),
    )
    return run_with_progress(run_recovery(config), progress, "Simulating and fitting")
