"""Verdicts on a sequence of generated studies, and their summary by structure."""

import tempfile
from collections import Counter
from pathlib import Path

from tests.studies.generator import generate_study
from tests.studies.judge import Category, judge_study


def judge_generated_study(study):
    """Write `study` to a temporary directory, and return its `Verdict`."""
    with tempfile.TemporaryDirectory() as directory:
        return judge_study(study.write_files(Path(directory)), study.ground_truth)


def list_tags(structure):
    """Return the labels of the summary's rows that count a study with `structure`."""
    if structure.is_clean:
        return ["all", "clean"]
    return ["all", structure.task, *structure.features, f"{structure.heading_style} headings"]


def iter_verdicts(seed, count, tag="all"):
    """Yield (index, structure, verdict) for those of the first `count` studies that have `tag`."""
    for index in range(count):
        study = generate_study(seed, index)
        if tag in list_tags(study.structure):
            yield index, study.structure, judge_generated_study(study)


def format_verdict(verdict):
    """Format `verdict` as its category and detail, and a line for each question."""
    lines = [f"{verdict.category.value}. {verdict.detail}"]
    lines += [
        f"    {step.question} -> {step.answer_rank}: {step.options}" for step in verdict.steps
    ]
    return "\n".join(lines)


def format_summary(results):
    """Format the (index, structure, verdict) `results` as a Markdown table with a row per tag."""
    verdicts_by_tag = {}
    for _, structure, verdict in results:
        for tag in list_tags(structure):
            verdicts_by_tag.setdefault(tag, []).append(verdict)
    header = ["structure", "studies", *(category.value for category in Category)]
    header += ["questions when correct", "first answer correct"]
    rows = [header, ["---"] + ["--:"] * (len(header) - 1)]
    for tag in sorted(
        verdicts_by_tag, key=lambda tag: (tag not in ("all", "clean"), "headings" in tag, tag)
    ):
        verdicts = verdicts_by_tag[tag]
        counts = Counter(verdict.category for verdict in verdicts)
        ranks = [step.answer_rank for item in verdicts if item.is_correct for step in item.steps]
        category_counts = [counts[category] for category in Category]
        rows.append([tag, len(verdicts), *category_counts, len(ranks), ranks.count(1)])
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)
