"""Benchmarks of model fitting: against SciPy on a plain loop, and at ten times the size."""

import csv
import math
import random
import tempfile
import time
import tracemalloc
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path
from statistics import median

import numpy as np
from scipy.optimize import minimize

import rwcore
from e2e.bench.timing import measure_best_ms
from rwcore.common.job import finish
from rwcore.data import Roles, read_table, read_trials
from rwcore.fitting.reading_checks import read_checked_trials
from tests.fitting.reference_likelihoods import extract_blocks
from tests.fitting.synthetic_data import simulate_choice_dataset, to_table_rows

BOUNDS = [(0, 1), (0, 50)]


def _compute_reference_nll(parameters, trials):
    """Return the negative log-likelihood, in a minimal loop for one model and two options."""
    (rate, inverse_temperature), values, nll = parameters.tolist(), [0.5, 0.5], 0.0
    for _, choice, outcome in trials:
        first_weight, second_weight = (
            math.exp(inverse_temperature * values[0]),
            math.exp(inverse_temperature * values[1]),
        )
        nll -= math.log(
            (second_weight if choice else first_weight) / (first_weight + second_weight)
        )
        values[choice] += rate * (outcome - values[choice])
    return nll


def _measure_scipy_ms(dataset, seed):
    """Return the time to fit every participant with L-BFGS-B from five random starts."""
    rng = np.random.default_rng(seed)
    trials_by_participant = [
        extract_blocks(dataset, participant_index)[0]
        for participant_index in range(len(dataset.participants))
    ]
    start = time.perf_counter()
    for trials in trials_by_participant:
        for initial_point in rng.random((5, 2)) * [1, 50]:
            minimize(
                _compute_reference_nll, initial_point, (trials,), method="L-BFGS-B", bounds=BOUNDS
            )
    return 1000 * (time.perf_counter() - start)


def simulate_study(seed, participant_count, trial_count):
    """Return a choice data set of simulated participants with random parameters."""
    rng = np.random.default_rng(seed)
    return simulate_choice_dataset(
        seed,
        rng.random(participant_count),
        1 + rng.exponential(3, participant_count),
        trials=trial_count,
    )


def _add_irrelevant_columns(header, rows):
    """Yield `header` and `rows` with a trial number and five columns that the fit does not use."""
    rng = random.Random(0)
    yield [*header, "trial", "rt", "age", "colour", "iti", "stay"]
    for _, participant_rows in groupby(rows, key=lambda row: row[0]):
        age, previous_choice = rng.randint(18, 65), None
        for trial_number, row in enumerate(participant_rows, 1):
            rt, colour = rng.randint(250, 1500), rng.choice(["grey", "white", "teal"])
            iti, is_repeat = rng.choice([1000, 1500, 2000]), row[1] == previous_choice
            yield [*row, trial_number, rt, age, colour, iti, int(is_repeat)]
            previous_choice = row[1]


@contextmanager
def _write_temporary_csv(dataset):
    """Yield the path of a temporary CSV file that holds `dataset` and irrelevant columns."""
    with tempfile.TemporaryDirectory() as directory:
        path = Path(directory) / "simulated.csv"
        header, *rows = to_table_rows(dataset)
        with path.open("w", newline="") as file:
            csv.writer(file).writerows(_add_irrelevant_columns(header, rows))
        yield path


def _measure_fit(path):
    """Return the time in ms and the peak memory in kB of fitting the file at `path`."""
    elapsed_ms = measure_best_ms(3, lambda: rwcore.fit(path, progress=False))
    tracemalloc.start()
    rwcore.fit(path, progress=False)
    peak_bytes = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return elapsed_ms, peak_bytes / 1e3


def _measure_checks_ms(path):
    """Return the time that the reading checks add to the import of the file at `path`."""
    tables = [finish(read_table(path.name, path.read_bytes()))]
    checked_ms = measure_best_ms(7, lambda: finish(read_checked_trials(tables, Roles())))
    return checked_ms - measure_best_ms(7, lambda: finish(read_trials(tables, Roles())))


def measure_upload(tab, path):
    """Upload `path` to the fit page, and return (estimates_ms, total_ms, longest_block_ms)."""
    tab.page.locator("#file").evaluate("fileInput => instrumentation.watchFit(fileInput)")
    tab.page.locator("#file").set_input_files(path)
    return tab.page.evaluate("instrumentation.fitTimings")


def measure_fits(tab, seed):
    """Yield rows for the library and the page, at the base size and at ten times it."""
    dataset = simulate_study(seed, 200, 72)
    scipy_ms = _measure_scipy_ms(dataset, seed)
    tab.open_url("#/fit")
    with _write_temporary_csv(dataset) as path:
        base_cost = _measure_fit(path)
        yield "Library: 200 × 72, file to estimates", base_cost[0], scipy_ms, "SciPy", 1 / 30
        checks_ms = _measure_checks_ms(path)
        yield "Library: the checks alone", checks_ms, base_cost[0], "file to estimates", None
        export_ms = measure_best_ms(3, lambda: rwcore.fit(path, progress=False).to_csv())
        yield "Library: with intervals, as CSV", export_ms, scipy_ms, "SciPy", None
        hierarchical_ms = measure_best_ms(
            2, lambda: rwcore.fit(path, hierarchical=True, progress=False)
        )
        yield "Library: hierarchical", hierarchical_ms, scipy_ms, "SciPy", None
        page_timings = []
        for run_index in range(5):
            with _write_temporary_csv(simulate_study(seed + 1 + run_index, 200, 72)) as upload_path:
                page_timings.append(measure_upload(tab, upload_path))
        estimates_ms, total_ms, longest_block_ms = map(median, zip(*page_timings, strict=True))
        yield "Page: 200 × 72, file to estimates", estimates_ms, scipy_ms, "native SciPy", 1 / 12
        yield "Page: with intervals and every chart", total_ms, scipy_ms, "native SciPy", None
        yield "Page: longest hold", longest_block_ms, 100, "budget", 1
    for dimension, size in (("people", (2000, 72)), ("trials", (200, 720))):
        with _write_temporary_csv(simulate_study(seed, *size)) as path:
            large_cost = _measure_fit(path)
            yield f"Library: 10 × the {dimension}", large_cost[0], base_cost[0], "200 × 72", 11
            yield (
                f"Library: kB at peak, 10 × the {dimension}",
                large_cost[1],
                base_cost[1],
                "200 × 72",
                11,
            )
            if dimension == "people":
                large_checks_ms = _measure_checks_ms(path)
                yield (
                    "Library: checks, 10 × the people",
                    large_checks_ms,
                    checks_ms,
                    "200 × 72",
                    1.5,
                )
            large_estimates_ms, _, longest_block_ms = measure_upload(tab, path)
            yield f"Page: 10 × the {dimension}", large_estimates_ms, estimates_ms, "200 × 72", 11
            yield f"Page: longest hold, 10 × the {dimension}", longest_block_ms, 100, "budget", 1
