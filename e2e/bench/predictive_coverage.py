"""Measure how often predictive bands contain the observed mean, in simulated studies.

Run it as `python -m e2e.bench.predictive_coverage`. It prints a Markdown table.
"""

import argparse
from functools import partial

import numpy as np

from rwcore.common.job import finish
from rwcore.fitting.constraints import FitOptions
from rwcore.fitting.estimation import fit_dataset
from rwcore.fitting.output.predictive_table import build_predictive_table
from rwcore.fitting.predictive.check import run_predictive_check
from tests.fitting.synthetic_data import simulate_choice_dataset, simulate_rating_dataset


def simulate_choices(seed, participant_count, **task_options):
    rng = np.random.default_rng([seed, 1])
    rates, weights = rng.uniform(0.1, 0.5, participant_count), rng.uniform(3, 7, participant_count)
    return simulate_choice_dataset(seed, rates, weights, trials=100, **task_options)


def simulate_ratings(seed, participant_count):
    rates = np.random.default_rng([seed, 1]).uniform(0.1, 0.5, participant_count)
    return simulate_rating_dataset(seed, rates)


SCENARIOS = {
    "Two options that reverse": (simulate_choices, "rescorla-wagner"),
    "Three stable options": (
        partial(simulate_choices, reward_probabilities=(0.3, 0.5, 0.7), reverse=False),
        "rescorla-wagner",
    ),
    "Ratings of four trial types": (simulate_ratings, "rescorla-wagner"),
    "Two options that reverse, false model": (simulate_choices, "choice-kernel"),
}


def iter_check_rows(dataset, model_id):
    (model_fit,) = finish(fit_dataset(dataset, [model_id], FitOptions())).model_fits
    check = finish(run_predictive_check(model_fit, dataset.conditions))
    return build_predictive_table(check).rows()


def format_coverage(rows):
    """Return the percentage of `rows` whose band contains the observed mean, or a dash if none."""
    is_covered = [row["low"] <= row["observed"] <= row["high"] for row in rows]
    return f"{np.mean(is_covered):.0%}" if is_covered else "–"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=20)
    study_count = parser.parse_args().studies
    print("| Task | People | Curves | Stay rates |\n|---|--:|--:|--:|")
    for name, (simulate, model_id) in SCENARIOS.items():
        for participant_count in (10, 80):
            rows = [
                row
                for seed in range(study_count)
                for row in iter_check_rows(simulate(seed, participant_count), model_id)
            ]
            curves = format_coverage(row for row in rows if row["mean_trial"])
            stays = format_coverage(row for row in rows if not row["mean_trial"])
            print(f"| {name} | {participant_count} | {curves} | {stays} |", flush=True)


if __name__ == "__main__":
    main()
