"""Time every feature against a baseline from the same run, and print Markdown tables."""

import argparse
import random
import tempfile
from pathlib import Path

from e2e.bench.baseline_page import write_baseline_page
from e2e.bench.sections import Benchmark
from e2e.chromium import create_chromium_launcher
from e2e.hosting import build_and_serve_site, serve_directory

SECTIONS = (
    "start",
    "sliders",
    "engine",
    "long_jobs",
    "sweeps",
    "fitting",
    "composed_models",
    "reading",
    "choice",
    "recovery",
    "library",
    "command",
    "memory",
    "scaling",
    "verdicts",
)


def format_row(label, measured, baseline, baseline_name, max_ratio):
    """Format a benchmark row as a Markdown table row, and flag a ratio above `max_ratio`."""
    if baseline is None:
        return f"| {label} | {measured:,.0f} | | | |"
    ratio = measured / baseline
    target_text = (
        "" if max_ratio is None else f"≤ {max_ratio:.3g}{', MISSED' * (ratio > max_ratio)}"
    )
    baseline_text = f"{baseline:,.0f} ({baseline_name})"
    return f"| {label} | {measured:,.0f} | {baseline_text} | {ratio:.3g} | {target_text} |"


parser = argparse.ArgumentParser(prog="bench", description=__doc__)
parser.add_argument("sections", nargs="*", help=f"any of {', '.join(SECTIONS)}; default: all")
parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="default: a new one")
options = parser.parse_args()

with (
    tempfile.TemporaryDirectory() as directory,
    build_and_serve_site() as site,
    create_chromium_launcher() as launch,
):
    write_baseline_page(Path(directory))
    with serve_directory(Path(directory)) as baseline_url:
        benchmark = Benchmark(launch, site, baseline_url, options.seed)
        print(f"Seed {options.seed}. Times are in milliseconds.")
        for section in options.sections or SECTIONS:
            print(f"\n| {section} | Ours | Baseline | Ratio | Target |\n|---|--:|--:|--:|---|")
            for row in getattr(benchmark, f"measure_{section}")():
                print(format_row(*row), flush=True)
