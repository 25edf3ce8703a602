"""The strict grammar and parser of one phase, such as `rand/10AB+/10A-`."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from rwcore.common.errors import InputError
from rwcore.common.parameter import Parameter, quote_text
from rwcore.design.cue_names import CUE_PATTERN, LETTER_PATTERN, parse_compound
from rwcore.design.errors import CalmrNotationError, DesignError, SourceLocation
from rwcore.design.group_schema import DEFAULT_OUTCOME, DesignPhase, TrialType
from rwcore.models import common_parameters

MAX_GROUP_TRIALS = 200_000
OUTCOME_PATTERN = rf"{LETTER_PATTERN}[\w-]{{0,99}}"
COUNTED_TRIALS_REGEX = re.compile(rf"(?:rand/)?[0-9]+{CUE_PATTERN}+[+-]+(?:/.*)?")
"""Matches text that is unambiguously trials, and therefore invalid as a group name."""

_COUNT = Parameter("count", "", "A count of trials", "", 1, 1, MAX_GROUP_TRIALS, 1, whole=True)
REPEAT = replace(_COUNT, key="repeat")
_PERCENTAGE = Parameter("probability", "", "A percentage", "", 100, 0, 100)
_PHASE_OPTIONS = {
    "repeat": ("repeat", REPEAT),
    "wait": ("wait", Parameter("wait", "", "", "", 0, 0, 10**9, 1, whole=True)),
    "lambda": ("lam", common_parameters.build_lambda_parameter(1)),
    "lamda": ("lam", common_parameters.build_lambda_parameter(1)),
    "beta": ("beta", common_parameters.build_beta_parameter(1)),
    "betap": ("beta", common_parameters.build_beta_parameter(1)),
    "betan": ("betan", common_parameters.build_betan_parameter(1)),
    "beta_neg": ("betan", common_parameters.build_betan_parameter(1)),
}
PHASE_FLAGS = {"rand": "shuffled", "reset": "reset", "carry": "carry"}
_SEPARATORS = re.compile(r"[\s/]*")
_WHITESPACE = re.compile(r"\s*")
_TOKEN = re.compile(
    rf"(?P<flag>(?ai:{'|'.join(PHASE_FLAGS)}))(?=[\s/]|$)"
    r"|(?P<key>[A-Za-z_]++)\s*+=\s*(?P<value>[^\s/]*)"
    rf"|(?P<count>[0-9]*+)\s*+(?P<probe>#?)\s*+(?P<cues>{CUE_PATTERN}++)"
    r"(?:\s*(?P<sign>\+\+?|-))?(?:\s*\[(?P<details>[^\[\]]*)\])?"
)
_DETAIL = re.compile(r"[^\s%]+(?:\s*%)?|%")
_THOUSANDS = re.compile(r"([1-9][0-9]{0,2})[.,]000")
_CLOSING_BRACKETS = {"(": ")", "[": "]"}
_MESSAGES_BY_CHARACTER = {
    "(": "Round brackets hold a cue's name, before the sign. A count comes first, as in 10A+, "
    "and details last, as in A+[50%].",
    "[": "Square brackets describe the outcome, so they follow a +, as in A+[50%].",
    "→": "A trial's cues come together, and its outcome is a +, as in AB+ or AB+[food].",
    "%": "A percentage goes in square brackets after the +, as in 10A+[50%].",
    ":": "A cell holds only its trials, as in 10A+/10B-.",
    "^": "A numbered cue is a letter, ^ and a number, as in D^12.",
    ",": "Separate trial types with /, and write counts without commas.",
    ";": "Separate trial types with /, and phases with |.",
    "#": "A probe is # and its cues, as in #B. Comments need a line of their own.",
    "+": "A trial is its cues and then one sign: +, ++ or -.",
    "-": "A trial is its cues and then one sign: +, ++ or -.",
    ".": "A count of trials is a whole number.",
}


class TrialTypeToken(NamedTuple):
    """The source text of one counted trial type, split into its fields."""

    count_text: str
    probe: str
    cues: str
    sign: str
    details: str | None
    is_whole_cell: bool
    """Whether the token is the entire text of its cell."""

    def __str__(self) -> str:
        details = "" if self.details is None else f"[{self.details}]"
        return f"{self.count_text}{self.probe}{self.cues}{self.sign}{details}"


class ParsedPhase(NamedTuple):
    """A phase with its normalized source text and its trial type tokens."""

    phase: DesignPhase
    text: str
    tokens_by_span: dict[tuple[int, int], TrialTypeToken]
    """Indexed by (start, end) offsets in `text`."""

    def replace_tokens(self, replacements: Mapping[TrialTypeToken, str]) -> str:
        """Return `text` with each token in `replacements` replaced by its value."""
        pieces, offset = [], 0
        for (start, end), token in self.tokens_by_span.items():
            if token in replacements:
                pieces += [self.text[offset:start], replacements[token]]
                offset = end
        return "".join(pieces) + self.text[offset:]


def find_decimal_interpretation(parameter: Parameter, text: str) -> str | None:
    """Return "50" for the integer `text` "50,000" if 50000 exceeds `parameter.high`, else None."""
    match = _THOUSANDS.fullmatch(text)
    return match[1] if match and parameter.whole and int(match[1]) * 1000 > parameter.high else None


def parse_parameter_value(
    parameter: Parameter, text: str, location: SourceLocation | None, label: str = ""
) -> float:
    """Parse `text` as a value of `parameter`, or raise a DesignError at `location`."""
    try:
        return parameter.parse_value(find_decimal_interpretation(parameter, text) or text, label)
    except InputError as error:
        raise DesignError(str(error), location) from None


def _create_syntax_error(text: str, index: int, location: SourceLocation) -> DesignError:
    """Create the error that explains why parsing stopped at `text[index]`."""
    remaining_text = text[index:]
    if remaining_text[0].isdigit():
        count_length = len(remaining_text) - len(remaining_text.lstrip("0123456789 "))
        if index and text[index - 1].isalpha():
            message = "A number cannot follow a cue. Write A^1 or (A1), or put / between trials."
            return DesignError(message, location.shift_column(index))
        if remaining_text[count_length : count_length + 1] in ("", "/", "+", "-"):
            return DesignError(
                "This trial has no cues. Write, say, 10A+.", location.shift_column(index)
            )
        index += count_length
    character, error_location = text[index], location.shift_column(index)
    if character in _CLOSING_BRACKETS and _CLOSING_BRACKETS[character] not in text[index:]:
        return DesignError("This bracket is never closed.", error_location)
    if character == ">" and text[index - 1 : index] in ("-", "="):
        return DesignError(_MESSAGES_BY_CHARACTER["→"], error_location)
    if character in "!>":
        return CalmrNotationError(f"The sign {character} is calmr's notation.", error_location)
    if character.isalnum():
        message = "Put / between trial types, and no spaces inside a compound."
        return DesignError(message, error_location)
    character_label = (
        quote_text(character) if character.isprintable() else unicodedata.name(character, "This")
    )
    return DesignError(
        _MESSAGES_BY_CHARACTER.get(character, f"{character_label} has no meaning in a phase."),
        error_location,
    )


def _parse_details(text: str, location: SourceLocation) -> dict[str, Any]:
    """Parse the text in square brackets into `TrialType` fields: λ, probability and outcomes."""
    fields: dict[str, Any] = {}
    outcomes = set()
    for match in _DETAIL.finditer(text):
        word, word_location = match[0], location.shift_column(match.start())
        if re.fullmatch(OUTCOME_PATTERN, word):
            outcomes.add(DEFAULT_OUTCOME if word.upper() == DEFAULT_OUTCOME else word)
            continue
        field_name = "probability" if word.endswith("%") else "lam"
        if field_name in fields:
            raise DesignError("A trial type takes only one λ and one percentage.", word_location)
        if field_name == "probability":
            fields[field_name] = parse_parameter_value(_PERCENTAGE, word[:-1], word_location) / 100
        else:
            fields[field_name] = parse_parameter_value(
                _PHASE_OPTIONS["lambda"][1], word, word_location, "The λ in brackets"
            )
    return fields | {"outcomes": tuple(sorted(outcomes)) or (DEFAULT_OUTCOME,)}


def _parse_counted_trial_type(
    match: re.Match[str], location: SourceLocation
) -> tuple[int, TrialType]:
    """Return the count and the trial type of a `_TOKEN` match."""
    cues = parse_compound(match["cues"], location.shift_column(match.start("cues")))
    digits = match["count"] or "1"
    count = (
        parse_parameter_value(_COUNT, digits, location.shift_column(match.start()))
        if digits.strip("0")
        else 0
    )
    sign = "#" if match["probe"] else match["sign"] or "-"
    details_location = location.shift_column(match.start("details"))
    if "+" in sign:
        return int(count), TrialType(
            cues, sign, **_parse_details(match["details"] or "", details_location)
        )
    if match["details"] is not None:
        raise DesignError(_MESSAGES_BY_CHARACTER["["], details_location.shift_column(-1))
    return int(count), TrialType(cues, sign)


def _parse_option(options: dict[str, Any], match: re.Match[str], location: SourceLocation) -> None:
    """Store the matched `key=value` in `options`, or raise DesignError if it is invalid."""
    key, key_location = match["key"].lower(), location.shift_column(match.start())
    if key not in _PHASE_OPTIONS:
        raise DesignError(
            f"A phase can set repeat, wait, lambda, beta or betan, not {quote_text(key)}. "
            "Other settings go on a line that starts with @.",
            key_location,
        )
    field_name, parameter = _PHASE_OPTIONS[key]
    value = parse_parameter_value(
        parameter, match["value"], location.shift_column(match.start("value")), key
    )
    if options.setdefault(field_name, value) != value:
        raise DesignError(
            f"This phase gives {key} two different values. Split it in two.", key_location
        )


def parse_strict_phase(text: str) -> ParsedPhase:
    """Parse `text` without normalization, or raise a DesignError with a 0-based column."""
    location = SourceLocation(0, 0)
    counted_trial_types: list[tuple[int, TrialType]] = []
    options: dict[str, Any] = {}
    token_cache: dict[str, tuple[tuple[int, TrialType], TrialTypeToken]] = {}
    tokens_by_span = {}
    index = _skip_pattern(_SEPARATORS, text, 0)
    while index < len(text):
        match = _TOKEN.match(text, index)
        if not match:
            raise _create_syntax_error(text, index, location)
        if match["flag"]:
            options[PHASE_FLAGS[match["flag"].lower()]] = True
        elif match["key"]:
            _parse_option(options, match, location)
        else:
            if match[0] not in token_cache:
                count, probe, cues, sign = match.group("count", "probe", "cues", "sign")
                token = TrialTypeToken(
                    count, probe, cues, sign or "", match["details"], match[0] == text
                )
                token_cache[match[0]] = _parse_counted_trial_type(match, location), token
            counted_trial_type, tokens_by_span[match.span()] = token_cache[match[0]]
            if counted_trial_type[0]:
                counted_trial_types.append(counted_trial_type)
        next_index = _skip_pattern(_WHITESPACE, text, match.end())
        # After a sign, a space is an unambiguous separator. `A B` could also be a compound.
        is_space_separator = next_index > match.end() and (
            match["sign"] or match["probe"] or not match["cues"]
        )
        if text[next_index : next_index + 1] not in ("", "/") and not (
            is_space_separator and _is_token_start(text, next_index)
        ):
            raise _create_syntax_error(text, next_index, location)
        index = _skip_pattern(_SEPARATORS, text, next_index)
    return ParsedPhase(DesignPhase(tuple(counted_trial_types), **options), text, tokens_by_span)


def _is_token_start(text: str, index: int) -> bool:
    """Return whether a token starts at `index` that cannot be a comment or part of a compound."""
    match = _TOKEN.match(text, index)
    if match and match["probe"]:
        return match.end("probe") == match.start("cues")
    return bool(match and (match["sign"] or not match["cues"]))


def _skip_pattern(pattern: re.Pattern[str], text: str, index: int) -> int:
    """Return the index after the match of `pattern` at `index`, or `index` if there is none."""
    match = pattern.match(text, index)
    return match.end() if match else index


def is_valid_phase(text: str) -> bool:
    """Return whether the strict grammar accepts `text`."""
    try:
        parse_strict_phase(text)
    except DesignError:
        return False
    return True
