"""Measure the error rates of group effects and reliability, in simulated studies.

Run it as `python -m e2e.bench.calibration`. It prints Markdown tables, with each row's CPU time.
"""

import argparse
import time
from collections import defaultdict
from dataclasses import replace

import numpy as np

from rwcore.common.job import finish
from rwcore.fitting.estimation import fit_dataset, fit_group
from rwcore.fitting.output.effect_tables import build_effects_table, build_reliability_table
from tests.fitting.group.simulated_studies import (
    EFFECT_SIZES,
    LOGIT_SDS,
    PARAMETER_KEYS,
    RETEST_CORRELATION,
    Scenario,
    simulate_studies,
)

NULL_SCENARIOS = (
    (Scenario((3, 3), visit_count=1, has_score=False), 400),
    (Scenario((3, 3)), 275),
    (Scenario((4, 12), guessing_fraction=0.1), 178),
    (Scenario((10, 10)), 152),
    (Scenario((25, 50), guessing_fraction=0.1), 48),
)
"""Each scenario, with its default number of studies."""
EFFECT_SCENARIOS = ((Scenario((20, 20), has_effects=True), 103),)
RETEST_SCENARIO = (Scenario((30, 30), has_score=False), 53)
TIMED_SCENARIO = Scenario((40, 40), trial_count=120, has_effects=True)
_UNIT_CHUNK_SIZE = 600


def iter_study_fits(scenario, study_count, seed):
    """Yield the individual fits of each study. They are independent, so are fitted in batches."""
    rng, chunk_size = np.random.default_rng(seed), _UNIT_CHUNK_SIZE // scenario.unit_count
    for start in range(0, study_count, chunk_size):
        dataset = simulate_studies(rng, scenario, chunk_size)
        (model_fit,) = finish(fit_dataset(dataset)).model_fits
        units_by_study = model_fit.participant_indices.reshape(-1, scenario.unit_count)
        for unit_indices in units_by_study[: study_count - start]:
            yield replace(model_fit, participant_indices=unit_indices)


def collect_effects(scenario, study_count, seed):
    """Return the rows of all effects tables by term, and the fraction of unconverged studies."""
    rows_by_term, unconverged_count = defaultdict(list), 0
    for model_fit in iter_study_fits(scenario, study_count, seed):
        for row in finish(build_effects_table(model_fit)).rows():
            rows_by_term[row["term"]].append(row)
        unconverged_count += not finish(fit_group(model_fit)).has_converged
    return rows_by_term, unconverged_count / study_count


def format_scenario(scenario):
    first_size, second_size = scenario.group_sizes
    details = [", one visit"] * (scenario.visit_count == 1)
    details += [f", {scenario.guessing_fraction:.0%} guessing"] * bool(scenario.guessing_fraction)
    return f"{first_size} + {second_size}{''.join(details)}"


def measure_false_positives(scenario, study_count, seed):
    """Return the false positive rate by term and by parameter, and the unconverged fraction."""
    rows_by_term, unconverged_fraction = collect_effects(scenario, study_count, seed)
    samples = [rows_by_term[term] for term in EFFECT_SIZES]
    samples += [
        [row for rows in rows_by_term.values() for row in rows if row["parameter"] == key]
        for key in PARAMETER_KEYS
    ]
    cells = [
        f"{np.mean([row['p'] < 0.05 for row in rows]):.1%}" if rows else "" for rows in samples
    ]
    return [*cells, f"{unconverged_fraction:.1%}"]


def measure_recovery(scenario, study_count, seed):
    """Return each term's coverage, and its mean relative bias with a standard error."""
    rows_by_term, _ = collect_effects(scenario, study_count, seed)
    cells = []
    for term, size in EFFECT_SIZES.items():
        rows = rows_by_term[term]
        true_values = np.array(
            [size * LOGIT_SDS[PARAMETER_KEYS.index(r["parameter"])] for r in rows]
        )
        estimate, low, high = (
            np.array([row[column] for row in rows]) / true_values
            for column in ("estimate", "low", "high")
        )
        cells.append(
            f"{np.mean((low < 1) & (high > 1)):.1%}, {estimate.mean() - 1:+.0%} "
            f"± {estimate.std() / len(rows) ** 0.5:.0%}"
        )
    return cells


def measure_reliability(scenario, study_count, seed):
    """Return each parameter's median retest correlation, and the coverage of its interval."""
    results = np.array(
        [
            [
                (row["correlation"], row["low"] <= RETEST_CORRELATION <= row["high"])
                for row in finish(build_reliability_table(model_fit)).rows()
            ]
            for model_fit in iter_study_fits(scenario, study_count, seed)
        ]
    )
    return [
        f"{np.median(values):.2f}, {hits.mean():.0%}" for values, hits in results.transpose(1, 2, 0)
    ]


def measure_speed(scenario, study_count, seed):
    """Return the median CPU time of a plain fit, that of effects and reliability, and the ratio."""
    rng, durations = np.random.default_rng(seed), []
    for _ in range(study_count):
        dataset, times = simulate_studies(rng, scenario), [time.process_time()]
        (model_fit,) = finish(fit_dataset(dataset)).model_fits
        times.append(time.process_time())
        finish(build_effects_table(model_fit))
        finish(build_reliability_table(model_fit))
        durations.append(np.diff([*times, time.process_time()]))
    plain, group = np.median(durations, axis=0)
    return [f"{plain:.2f} s", f"{group:.2f} s", f"{group / plain:.1f}"]


SECTIONS = {
    "null": (
        measure_false_positives,
        NULL_SCENARIOS,
        [*EFFECT_SIZES, *PARAMETER_KEYS, "Not converged"],
    ),
    "effects": (measure_recovery, EFFECT_SCENARIOS, list(EFFECT_SIZES)),
    "reliability": (measure_reliability, [RETEST_SCENARIO], list(PARAMETER_KEYS)),
    "speed": (measure_speed, [(TIMED_SCENARIO, 3)], ["Plain fit", "Group model", "Ratio"]),
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--section", action="append", choices=SECTIONS)
    parser.add_argument("--scale", type=float, default=1, help="multiplies the number of studies")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name in options.section or SECTIONS:
        measure, scenarios, headings = SECTIONS[name]
        print(f"\n| People | Studies | {' | '.join(headings)} | CPU |")
        print("|---" + "|--:" * (len(headings) + 2) + "|")
        for index, (scenario, default_count) in enumerate(scenarios):
            study_count, start = max(round(default_count * options.scale), 1), time.process_time()
            cells = measure(scenario, study_count, [options.seed, index, len(scenarios)])
            cells = [format_scenario(scenario), str(study_count), *cells]
            print(f"| {' | '.join(cells)} | {time.process_time() - start:.0f} s |", flush=True)


if __name__ == "__main__":
    main()
