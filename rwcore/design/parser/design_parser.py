"""Parsing .rw text into a `DesignSpec`, which is independent of any model."""

import re
from collections.abc import Callable, Hashable, Iterator
from typing import TypeVar

from rwcore.common.parameter import quote_text
from rwcore.design.cue_names import MAX_NAME_LENGTH
from rwcore.design.diagnostics.row_warnings import (
    contains_trials,
    create_invalid_row_error,
    create_unnamed_group_error,
    suggest_group_names,
)
from rwcore.design.errors import DesignError, SourceLocation, SuggestedFix
from rwcore.design.group_schema import DesignPhase, Group, GroupTable
from rwcore.design.limits import check_table_shape
from rwcore.design.parser.directives import partition_directives
from rwcore.design.parser.group_scopes import parse_group_name
from rwcore.design.parser.phase_grammar import COUNTED_TRIALS_REGEX
from rwcore.design.parser.phase_names import parse_phase_names
from rwcore.design.parser.phase_parser import parse_phase
from rwcore.design.parser.settings import (
    parse_setting,
    resolve_setting_group,
)
from rwcore.design.parser.tokenizer import SourceCell, TokenizedDesign, tokenize_design
from rwcore.design.schema import DesignSpec
from rwcore.models import MODELS
from rwcore.models.base import DesignFeature
from rwcore.models.registry import ModelRegistry

T = TypeVar("T")
MAX_FIXED_CHARACTERS = 2_000
"""The total length of the invalid cells that one suggested fix corrects."""

MAX_GROUP_CACHE_ENTRIES = 12
_group_table_cache: dict[Hashable, GroupTable] = {}
"""Recently parsed rows, so that moving a slider does not parse them again."""

_HEADING = re.compile(r"(?:phase|stage) ?[0-9][^+#-]*", re.IGNORECASE)


def parse_design(text: str, registry: ModelRegistry = MODELS) -> DesignSpec:
    """Parse .rw text, or raise a DesignError for its size or the syntax of a setting.

    A syntax error in a row is recorded in `table.syntax_error`, so that `bind_model`, which checks
    what depends on the model, can raise whichever error comes first.

    Args:
        registry: The models whose ids and parameters the text may name.
    """
    tokens = tokenize_design(text)
    check_table_shape(tokens)
    directives_by_cell, setting_cells = partition_directives(tokens.setting_cells)
    settings = list(_parse_cells(lambda cell: parse_setting(cell, registry), setting_cells, tokens))
    table = _get_group_table(tokens)
    group_names = [group.name for group in table.groups]
    directives = tuple(directives_by_cell.values())
    phase_count = max((len(group.phases) for group in table.groups), default=0)
    return DesignSpec(
        text,
        registry,
        table,
        tuple(resolve_setting_group(setting, group_names) for setting in settings),
        directives,
        phase_names=(*parse_phase_names(tokens, directives), *[""] * phase_count)[:phase_count],
    )


def _parse_cells(
    parse_cell: Callable[[SourceCell], T], cells: list[SourceCell], tokens: TokenizedDesign
) -> Iterator[T]:
    """Yield `parse_cell(cell)` for each of `cells`.

    An error's single-cell fix is expanded to the whole text, and also corrects later cells.
    """
    for index, cell in enumerate(cells):
        try:
            yield parse_cell(cell)
        except DesignError as error:
            if error.rewrite:
                replacements = dict(_iter_cell_fixes(parse_cell, cells[index:]))
                error.rewrite = error.rewrite._replace(text=tokens.replace_cells(replacements))
            raise


def _iter_cell_fixes(
    parse_cell: Callable[[SourceCell], object], cells: list[SourceCell]
) -> Iterator[tuple[SourceCell, str]]:
    """Yield each fixable cell with its corrected text, up to `MAX_FIXED_CHARACTERS`."""
    remaining_length = MAX_FIXED_CHARACTERS
    for cell in cells:
        try:
            parse_cell(cell)
        except DesignError as error:
            if error.rewrite:
                yield cell, error.rewrite.text
            if (remaining_length := remaining_length - len(cell.text) - 20) < 0:
                return


def _get_group_table(tokens: TokenizedDesign) -> GroupTable:
    """Return the parsed rows of `tokens`, from the cache if they are unchanged."""
    key = tuple(map(tuple, tokens.rows))
    if table := _group_table_cache.get(key):
        return table
    feature_locations: dict[DesignFeature, SourceLocation] = {}
    try:
        groups = tuple(_parse_groups(tokens, feature_locations))
    except DesignError as error:
        # Not cached: the error's fix contains the whole text, and `key` only the rows.
        return GroupTable((), tuple(feature_locations.items()), error)
    if len(_group_table_cache) > MAX_GROUP_CACHE_ENTRIES:
        _group_table_cache.clear()
    _group_table_cache[key] = GroupTable(groups, tuple(feature_locations.items()))
    return _group_table_cache[key]


def _parse_groups(
    tokens: TokenizedDesign, feature_locations: dict[DesignFeature, SourceLocation]
) -> Iterator[Group]:
    """Yield a group per row, and record the first use of each feature in `feature_locations`."""
    names: set[str] = set()
    spellings: dict[str, str] = {}
    rows = tokens.nonempty_rows
    parsed_phases = _parse_cells(parse_phase, [cell for row in rows for cell in row[1:]], tokens)
    for name_cell, *cells in rows:
        if not cells:
            raise create_invalid_row_error(name_cell, tokens)
        if COUNTED_TRIALS_REGEX.fullmatch(name_cell.text) or (
            name_cell.text in names and contains_trials(name_cell.text)
        ):
            message = (
                f"{quote_text(name_cell.text)} looks like trials, but a group's name comes first."
            )
            raise DesignError(message, name_cell.location, suggest_group_names(tokens))
        name, has_configural_suffix = parse_group_name(name_cell.text)
        if not name:
            raise create_unnamed_group_error(name_cell, tokens)
        if len(name) > MAX_NAME_LENGTH:
            raise DesignError(
                f"A group's name may have {MAX_NAME_LENGTH} characters.", name_cell.location
            )
        if name in names:
            raise DesignError(
                f"Two groups are called {quote_text(name)}. Rename one.", name_cell.location
            )
        names.add(name)
        if has_configural_suffix:
            feature_locations.setdefault(DesignFeature.CONFIGURAL_CUES, name_cell.location)
        _reject_heading_cells(cells, tokens)
        phases = []
        for cell in cells:
            phases.append(phase := next(parsed_phases))
            for feature in _iter_required_features(phase):
                feature_locations.setdefault(feature, cell.location)
            _check_letter_case(phase, cell, spellings)
        while phases and phases[-1] == DesignPhase():
            phases.pop()
        yield Group(name, tuple(phases), has_configural_suffix, name_cell.location)


def _reject_heading_cells(cells: list[SourceCell], tokens: TokenizedDesign) -> None:
    """Raise DesignError if one of the phase `cells` is a heading, such as "Phase 1"."""
    cell = next((cell for cell in cells if _HEADING.fullmatch(cell.text)), None)
    if cell is None:
        return
    preceding_rows = [
        row for row in tokens.nonempty_rows if row[0].location.line < cell.location.line
    ]
    title_line_numbers = [
        row[0].location.line
        for row in preceding_rows
        if not any(phase_cell.text for phase_cell in row[1:])
    ]
    raise DesignError(
        f"{quote_text(cell.text)} looks like a heading. One row of headings may come first, "
        "above the groups; a title needs # before it.",
        cell.location,
        SuggestedFix("Make the title a comment", tokens.comment_out_lines(*title_line_numbers))
        if title_line_numbers and len(title_line_numbers) == len(preceding_rows)
        else None,
    )


def _iter_required_features(phase: DesignPhase) -> Iterator[DesignFeature]:
    """Yield the features that a model must support to run `phase`."""
    if phase.beta is not None or phase.betan is not None:
        yield DesignFeature.PHASE_BETA
    if any(trial_type.sign == "++" for trial_type in phase.trial_types):
        yield DesignFeature.DOUBLED_BETA


def _check_letter_case(phase: DesignPhase, cell: SourceCell, spellings: dict[str, str]) -> None:
    """Reject a name that differs only in case from one in `spellings`, and record new names."""
    for trial_type in phase.trial_types:
        for name in (*(cue for cue in trial_type.cues if cue[0] == "("), *trial_type.outcomes):
            first_spelling = spellings.setdefault(name.casefold(), name)
            if first_spelling != name:
                raise DesignError(
                    f"{name} and {first_spelling} differ only in letter case. Spell them alike or "
                    "apart.",
                    cell.location.shift_column(max(cell.text.find(name), 0)),
                )
