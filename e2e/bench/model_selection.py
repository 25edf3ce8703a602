"""Count how often the model comparison finds the true model, in simulated studies.

Run it as `python -m e2e.bench.model_selection`. It prints a Markdown table.
"""

import argparse
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from rwcore.common.job import finish
from rwcore.fitting.comparison.pipeline import compare_models
from rwcore.fitting.comparison.verdict import Verdict
from rwcore.fitting.estimation import fit_dataset
from tests.fitting.comparison.simulated_studies import simulate_choices, simulate_responses

ONE_RATE, TWO_RATES, KERNEL = "rescorla-wagner", "two-rates", "rescorla-wagner+kernel"
ATTENTION = "associability:attention"
NON_LEARNING_IDS = (
    "constant",
    "constant+drift",
    "exponential-habituation",
    "exponential-habituation+drift",
)
RESPONSE_TRIAL_COUNT = 60
COLUMNS = (
    "True model first",
    "First by summed BIC",
    "Right, decisive",
    "Right, leaning",
    "Cannot tell",
    "Wrong, leaning",
    "Wrong, decisive",
)


class Scenario(NamedTuple):
    """How a study is simulated, which models are selected, and which winners are right."""

    simulate_study: Callable
    """Takes a random generator and the number of participants."""
    selected_ids: tuple[str, ...]
    true_ids: tuple[str, ...]


def _build_response_scenario(true_ids, **options):
    """Return a scenario that selects a value model and an attention model."""
    simulate_study = partial(simulate_responses, trial_count=RESPONSE_TRIAL_COUNT, **options)
    return Scenario(simulate_study, (ONE_RATE, ATTENTION), true_ids)


SCENARIOS = {
    "one-rate": Scenario(simulate_choices, (ONE_RATE, TWO_RATES), (ONE_RATE,)),
    "two-rates": Scenario(
        partial(simulate_choices, rate_gap=0.8), (ONE_RATE, TWO_RATES), (TWO_RATES,)
    ),
    "kernel": Scenario(
        partial(simulate_choices, kernel_weight=1), (ONE_RATE, TWO_RATES, KERNEL), (KERNEL,)
    ),
    "omitted-kernel": Scenario(
        partial(simulate_choices, kernel_weight=2), (ONE_RATE, TWO_RATES), (KERNEL,)
    ),
    "habituation": _build_response_scenario(NON_LEARNING_IDS, habituation="hyperbolic"),
    "attention": _build_response_scenario((ATTENTION,), attention_slope=1),
}


def iter_outcomes(name, participant_count, seed):
    """Simulate and compare one study of the scenario `name`, and yield its entries of `COLUMNS`."""
    scenario = SCENARIOS[name]
    rng = np.random.default_rng([seed, participant_count, *name.encode()])
    dataset = scenario.simulate_study(rng, participant_count)
    fit_set = finish(fit_dataset(dataset, scenario.selected_ids))
    comparison = finish(compare_models(fit_set))
    is_right = comparison.best.behavior_model.id in scenario.true_ids
    bic_winner = min((fit_set.baseline_fit, *fit_set.model_fits), key=lambda fit: fit.bic.sum())
    if is_right:
        yield "True model first"
    if bic_winner.behavior_model.id in scenario.true_ids:
        yield "First by summed BIC"
    if comparison.verdict is Verdict.INCONCLUSIVE:
        yield "Cannot tell"
    else:
        yield f"{'Right' if is_right else 'Wrong'}, {comparison.verdict}"


def main():
    """Print a row for each scenario and number of participants."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenarios", nargs="+", choices=SCENARIOS, default=list(SCENARIOS))
    parser.add_argument("--participants", nargs="+", type=int, default=[40, 2, 3, 5, 10])
    parser.add_argument("--studies", type=int, default=20, help="for each row")
    parser.add_argument("--seed", type=int, default=1, help="of the first study of each row")
    options = parser.parse_args()
    print(f"| Scenario | People | Studies | {' | '.join(COLUMNS)} |")
    print(f"|---|{'--:|' * (len(COLUMNS) + 2)}")
    for participant_count in options.participants:
        for name in options.scenarios:
            counts = Counter()
            for seed in range(options.seed, options.seed + options.studies):
                counts.update(iter_outcomes(name, participant_count, seed))
            cells = [name, participant_count, options.studies, *(counts[key] for key in COLUMNS)]
            print(f"| {' | '.join(map(str, cells))} |", flush=True)


if __name__ == "__main__":
    main()
