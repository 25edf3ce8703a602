"""Parsing a cell as a phase: the strict grammar first, with normalization as a fallback."""

from functools import lru_cache

from rwcore.common.parameter import truncate_text
from rwcore.design.cue_names import normalize_punctuation
from rwcore.design.errors import CalmrNotationError, DesignError, SourceLocation, SuggestedFix
from rwcore.design.group_schema import DesignPhase
from rwcore.design.parser.normalization import (
    FULL_WIDTH_TO_ASCII,
    SUGGESTION_RULES,
    UNAMBIGUOUS_RULES,
    apply_normalization_rules,
)
from rwcore.design.parser.phase_grammar import (
    MAX_GROUP_TRIALS,
    ParsedPhase,
    is_valid_phase,
    parse_strict_phase,
)
from rwcore.design.parser.tokenizer import SourceCell

__all__ = ["MAX_GROUP_TRIALS", "parse_phase", "parse_phase_with_tokens"]

MAX_NORMALIZED_CELL_LENGTH = 2_000
"""Longer cells are not typed by hand, and normalizing them would slow every keystroke."""


def _add_suggested_fix(error: DesignError, text: str) -> DesignError:
    """Return `error` with a suggested fix if `SUGGESTION_RULES` make `text` a valid phase."""
    suggested_text, cause = apply_normalization_rules(text, SUGGESTION_RULES)
    if isinstance(error, CalmrNotationError) or not is_valid_phase(suggested_text):
        return error
    message = f"{cause} Write {truncate_text(suggested_text, 80)}" if cause else error.message
    return DesignError(
        message, error.location, SuggestedFix.from_spelling(suggested_text, suggested_text)
    )


def _parse_normalized_text(text: str) -> ParsedPhase:
    """Parse `text` after `UNAMBIGUOUS_RULES`. An error's column refers to the original `text`."""
    normalized_text, _ = apply_normalization_rules(
        text.translate(FULL_WIDTH_TO_ASCII), UNAMBIGUOUS_RULES
    )
    try:
        return parse_strict_phase(normalized_text)
    except DesignError as error:
        phase_error = _add_suggested_fix(error, normalized_text)
    # Normalization shifts the text after it, so a later error is located relative to the end.
    is_shifted = normalized_text[: phase_error.column] != text[: phase_error.column]
    column = (
        max(phase_error.column + len(text) - len(normalized_text), 0)
        if is_shifted
        else phase_error.column
    )
    raise type(phase_error)(phase_error.message, SourceLocation(0, column), phase_error.rewrite)


@lru_cache(maxsize=1024)
def _parse_phase_text(text: str) -> ParsedPhase:
    """Parse `text` strictly or else normalized, or raise a DesignError with a 0-based column."""
    # The cache key excludes the location, so that an edit reparses only the changed cell.
    text = normalize_punctuation(text).rstrip("; \t")
    try:
        return parse_strict_phase(text)
    except DesignError:
        if len(text) > MAX_NORMALIZED_CELL_LENGTH:
            raise
    return _parse_normalized_text(text)


def parse_phase_with_tokens(cell: SourceCell) -> ParsedPhase:
    """Return the phase in `cell` with its tokens. An error's `rewrite` covers only this cell."""
    try:
        return _parse_phase_text(cell.text)
    except DesignError as error:
        raise type(error)(
            error.message, cell.location.shift_column(error.column), error.rewrite
        ) from None


def parse_phase(cell: SourceCell) -> DesignPhase:
    """Return the phase in `cell`, or raise a DesignError at its location."""
    return parse_phase_with_tokens(cell).phase
