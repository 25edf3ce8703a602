"""Judge how simulated studies of known structure are read, and print a table by structure."""

import argparse
from pathlib import Path

from tests.studies.generator import generate_study
from tests.studies.report import (
    format_summary,
    format_verdict,
    iter_verdicts,
    judge_generated_study,
)

parser = argparse.ArgumentParser(prog="python -m tests.studies", description=__doc__)
parser.add_argument("--count", type=int, default=100, help="the number of studies; default: 100")
parser.add_argument("--seed", type=int, default=0, help="default: 0")
parser.add_argument("--only", default="all", help="judge only the studies in this row of the table")
parser.add_argument("--failures", action="store_true", help="print each failure, with its index")
parser.add_argument(
    "--write",
    nargs=2,
    metavar=("INDEX", "DIRECTORY"),
    help="write one study to DIRECTORY/data and DIRECTORY/description.txt, and judge only it",
)
options = parser.parse_args()

if options.write:
    study, directory = generate_study(options.seed, int(options.write[0])), Path(options.write[1])
    study.write_files(directory / "data")
    (directory / "description.txt").write_text(f"{study.description}\n", "utf-8")
    print(study.description, format_verdict(judge_generated_study(study)), sep="\n")
else:
    results = []
    for index, structure, verdict in iter_verdicts(options.seed, options.count, options.only):
        results.append((index, structure, verdict))
        is_failure = not verdict.is_correct or (structure.is_clean and verdict.has_question)
        if options.failures and is_failure:
            style = "clean" if structure.is_clean else structure.heading_style
            tags = " ".join((structure.task, *structure.features, style))
            print(f"{index} ({tags}): {format_verdict(verdict)}", flush=True)
    print(format_summary(results))
