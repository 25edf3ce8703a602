"""Tests that the printed answers to a `Question` parse back to the options that they set."""

import argparse
import random
import re
import shlex
from dataclasses import replace

import pytest

from rwcore.cli.import_arguments import (
    add_import_arguments,
    format_question,
    parse_import_arguments,
)
from rwcore.data import Answer, Question, Roles
from rwcore.data.options.declaration import OptionType
from rwcore.data.options.roles import IMPORT_OPTIONS

AWKWARD_TEXTS = [
    "plain", "two words", "line\nbreak", "a\r\n  --b  (c)", "rt  (ms)", "['left']", "it's", "-99",
    "--", "-", "a=b", r"stim\new.png", "&#10;", "&#8592;", "\u2028", "$(x)", "é", "\x1b[31m",
]  # fmt: skip
PARSER = argparse.ArgumentParser()
add_import_arguments(PARSER)


def parse_arguments(arguments):
    return parse_import_arguments(PARSER.parse_args(arguments))


def draw_option_value(rng, option):
    texts = rng.sample(AWKWARD_TEXTS, rng.randrange(4))
    if option.type is OptionType.KEYWORD:
        return rng.choice(list(option.keywords))
    if option.type is OptionType.CELL_FILTERS:
        return tuple((text, rng.choice([*AWKWARD_TEXTS, ""])) for text in texts)
    return "".join(texts[:1]) if option.is_scalar else tuple(texts)


@pytest.mark.parametrize("seed", range(5))
def test_appended_answers_parse_back_to_their_options(seed):
    rng, arguments, expected_roles = random.Random(seed), [], Roles()
    for _ in range(40):
        names = rng.sample(list(IMPORT_OPTIONS), 4)
        options = {name: draw_option_value(rng, IMPORT_OPTIONS[name]) for name in names}
        label, message, *samples = rng.sample(AWKWARD_TEXTS, rng.randrange(2, 5))
        question = Question(message, names[0], [Answer(options, label, tuple(samples))])
        _, line = format_question(question, expected_roles).splitlines()
        assert line.count("  (") == 1
        arguments += shlex.split(re.fullmatch(r"  (--.*)  \(.*\)", line)[1])
        expected_roles = replace(expected_roles, **options)
        assert parse_arguments(arguments) == expected_roles


def test_ordinary_answers_are_printed_verbatim():
    answers = [
        Answer({"context": ("pair",), "block": ()}, "pair", ("AB", "CD")),
        Answer({"missed": ("none", "-99")}, "Missed"),
    ]
    text = format_question(Question("Which?", "context", answers), Roles(missed=("none",)))
    assert text.splitlines() == [
        "Which? Add one of:",
        "  --context pair --block ''  (pair: AB, CD)",
        "  --missed=none --missed=-99  (Missed)",
    ]


def test_typed_backslashes_and_html_references_are_not_decoded():
    roles = parse_arguments(["--where", r"image=stim\new.png", "--missed", "&#8592;"])
    assert (roles.where, roles.missed) == ((("image", r"stim\new.png"),), ("&#8592;",))
