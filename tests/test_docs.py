"""Tests that the documentation's examples run, and that its tables match the code."""

import doctest
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from rwcore import MODELS, read_design, simulate
from rwcore.design import limits
from rwcore.design.parser import phase_parser, settings, tokenizer
from rwcore.likelihood.behavior_models import (
    BINARY_OUTCOME_RANGE,
    build_choice_models,
    build_response_models,
)

PROJECT_ROOT = Path(__file__).parent.parent
DOCUMENTS = {
    path: path.read_text("utf-8")
    for path in (PROJECT_ROOT / "README.md", *sorted(PROJECT_ROOT.glob("docs/*.md")))
}


def find_code_blocks(language):
    """Return the contents of every fenced code block in `language`."""
    return [
        code
        for text in DOCUMENTS.values()
        for code in re.findall(rf"```{language}\n(.*?)```", text, re.S)
    ]


@pytest.mark.parametrize("session", find_code_blocks("pycon"), ids=lambda code: code[:40])
def test_pycon_example_passes_doctest(session):
    result = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(session, {}, "docs", "", 0)
    )
    assert result.attempted and not result.failed


@pytest.mark.parametrize("design", find_code_blocks("rw"), ids=lambda code: code[:20])
def test_example_design_has_no_unused_setting(design):
    assert not any("Not used" in note for note in simulate(design).notes)


def test_console_example_output_matches():
    (session,) = find_code_blocks("console")
    command, expected = session.removeprefix("$ ").split("\n", 1)
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    assert (
        subprocess.check_output(command, shell=True, text=True, env=os.environ | {"PATH": path})
        == expected
    )


def test_example_custom_model_simulates():
    (code,) = find_code_blocks("python")
    exec(code, module := {})
    registry = MODELS.add_models([module["MODEL"]])
    design = read_design("G | 9A+ | 2AB+", "separate-errors", registry=registry)
    assert simulate(design)["G"].strength("B")[-1] == pytest.approx(0.19)


def format_default(parameter):
    """Return the entry for `parameter` in the table of defaults."""
    default = f"as `{parameter.default_from}`" if parameter.default_from else parameter.default
    return f"`{parameter.key}`{'†' if parameter.per_cue else ''} {default}"


@pytest.mark.parametrize("model", MODELS.values(), ids=list(MODELS))
def test_defaults_table_matches_model(model):
    entries = [format_default(parameter) for parameter in model.parameters if parameter.key != "v"]
    assert f"| `{model.id}` | {', '.join(entries)} |" in DOCUMENTS[PROJECT_ROOT / "docs/models.md"]


def test_limits_table_matches_constants():
    documented_limits = re.findall(
        r"\| ([0-9,]+) \|\n", DOCUMENTS[PROJECT_ROOT / "docs/notation.md"]
    )
    assert [int(number.replace(",", "")) for number in documented_limits] == [
        tokenizer.MAX_CHARACTERS,
        tokenizer.MAX_CELLS,
        limits.MAX_GROUPS,
        limits.MAX_PHASES,
        phase_parser.MAX_GROUP_TRIALS,
        limits.MAX_CUES,
        limits.MAX_TRIAL_TYPES,
        limits.MAX_OUTCOMES,
        settings.ORDERS.high,
        limits.MAX_UPDATES_PER_TRIAL,
        limits.MAX_TOTAL_UPDATES,
        limits.MAX_STORED_VALUES,
    ]


def test_relative_links_resolve():
    for path, text in DOCUMENTS.items():
        for target, anchor in re.findall(r"\]\(([^)#]+)(?:#([^)]+))?\)", text):
            target_path = (path.parent / target).resolve()
            assert target_path.exists(), target
            assert not anchor or f"# {anchor.replace('-', ' ')}\n" in DOCUMENTS[target_path].lower()


def test_free_parameter_tables_match_models():
    response_models = build_response_models(BINARY_OUTCOME_RANGE, BINARY_OUTCOME_RANGE)
    for behavior_model in (
        *build_choice_models().values(),
        *(response_models[key] for key in list(MODELS)[1:]),
    ):
        free_keys = ", ".join(
            f"`{key}`"
            for key in behavior_model.parameters
            if key
            in behavior_model.free_bounds.keys() - behavior_model.observation_model.closed_form_keys
        )
        assert (
            f"| `{behavior_model.id}` | {free_keys} |"
            in DOCUMENTS[PROJECT_ROOT / "docs/fitting-models.md"]
        )
