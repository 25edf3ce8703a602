"""Diagnostics and errors for table rows: missing group names, transposed tables and headers."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import count, zip_longest
from typing import NamedTuple

from rwcore.common.parameter import quote_text
from rwcore.design.cue_names import LETTER_PATTERN, MAX_NAME_LENGTH, normalize_punctuation
from rwcore.design.errors import (
    START_LOCATION,
    CalmrNotationError,
    DesignError,
    Diagnostic,
    SuggestedFix,
    format_unique_list,
)
from rwcore.design.group_schema import DesignPhase, Group
from rwcore.design.parser.header_detection import (
    is_group_name_heading,
    is_stage_name,
    select_design_columns,
    sort_columns_by_phase_number,
)
from rwcore.design.parser.normalization import FULL_WIDTH_TO_ASCII
from rwcore.design.parser.phase_grammar import is_valid_phase
from rwcore.design.parser.phase_parser import parse_phase
from rwcore.design.parser.printed_tables import is_printed_table
from rwcore.design.parser.row_serializer import get_cell_texts, replace_rows
from rwcore.design.parser.tokenizer import SourceCell, TokenizedDesign

_CALMR_ROW = re.compile(r"[,;][\s\"]*!?[0-9]+(?:\s?[x×*]?\s|#)?[A-Z(][^,;+-]*(?:[,;]|$)")
_LABELED_TRIALS = re.compile(
    rf"(?P<name>[^:]*):(?P<trials>.+)"
    rf"|(?P<words>.*?[^\s/,;+-])[\s,;]+(?P<rest>(?:rand/)?[0-9]+(?:[0-9]\s+)?(?:{LETTER_PATTERN}|\().*)"
)
_NUMBER_SIGN = re.compile(r"^ *#(?=[0-9]+ *[|\t])")
_STAGE = re.compile(r"(?:phase|stage)[ _]?(?:[0-9]+|I+)\b.*", re.IGNORECASE)
_NUMBERED_STAGE = re.compile(r"(?:day|session|block|step|part|p)[ _]?[0-9]+", re.IGNORECASE)
_OPTION_SUFFIX = re.compile(
    r"/\s*(?:(?P<shuffle>rand(?:om)?)|config(?:ural[ _]cues)?)$|\((?:conf|cc)\)$", re.IGNORECASE
)
_SIGN = re.compile(rf"[+＋→⁺⁻]|-(?![0-9]|{LETTER_PATTERN}{{3}})")
_UNSIGNED_TRIALS = re.compile(r"(?:[5-9]|[0-9]{2,}) ?[A-Z]+")
"""A count below 5 before a letter is more probably a group name, such as 2B."""


class _NameCellTrials(NamedTuple):
    """The trials in the first cell of a row, and the group name that precedes them, if any."""

    name: str
    trials: str
    phase: DesignPhase


def _try_parse_phase(text: str) -> DesignPhase | None:
    """Return `text` as a phase, applying a suggested fix if needed, or None if it is not one."""
    if not _SIGN.search(text) and not _UNSIGNED_TRIALS.fullmatch(text):
        return None
    try:
        return parse_phase(SourceCell(text, START_LOCATION))
    except DesignError as error:
        fix = error.rewrite if re.search("[0-9,;]", text) else None
        return parse_phase(SourceCell(fix.text, START_LOCATION)) if fix else None


@lru_cache(maxsize=256)
def _parse_name_cell(text: str) -> _NameCellTrials | None:
    """Split the first cell's `text` into a name and trials, or return None if it has no trials."""
    if len(text) > MAX_NAME_LENGTH:
        return None
    candidates = [("", text := normalize_punctuation(text))]
    if match := _LABELED_TRIALS.fullmatch(text):
        labeled_candidate = (
            match["name"] or match["words"] or "",
            match["trials"] or match["rest"],
        )
        candidates.insert(0 if match["trials"] else 1, labeled_candidate)
    for name, trials in candidates:
        if (phase := _try_parse_phase(trials.strip())) and phase.counted_trial_types:
            return _NameCellTrials(name.strip(), trials.strip(), phase)
    return None


def _is_intended_as_trials(parsed_cell: _NameCellTrials, group: Group) -> bool:
    """Return whether the name of `group` was probably intended as its first phase.

    Papers name groups after their training, such as T+ or A+/AX-, but omit the counts.
    """
    phase = parsed_cell.phase
    if _UNSIGNED_TRIALS.fullmatch(parsed_cell.trials):
        return set(phase.trial_types[0].cues) <= set(group.cue_names)
    if (
        phase.trial_count > len(phase.counted_trial_types)
        or re.match("[0-9]", parsed_cell.trials)
        or phase.shuffled
    ):
        return True
    has_counts = any(
        group_phase.trial_count > len(group_phase.counted_trial_types)
        for group_phase in group.phases
    )
    return not set(phase.trial_types) <= set(group.trial_types) and (
        len(phase.counted_trial_types) > 1 or not has_counts
    )


def _create_rows_fix(
    label: str, tokens: TokenizedDesign, rows: Sequence[Sequence[str]]
) -> SuggestedFix | None:
    """Return a fix that replaces the table with `rows`, or None if they cannot be serialized."""
    with suppress(ValueError):
        return SuggestedFix(label, replace_rows(tokens, rows))
    return None


def suggest_group_names(tokens: TokenizedDesign) -> SuggestedFix | None:
    """Return a fix that names each group that starts with trials, or None if none does."""
    rows = [row for row in get_cell_texts(tokens) if any(row)]
    parsed_cells = [_parse_name_cell(row[0]) for row in rows]
    if not any(parsed_cells):
        return None
    used_names = {
        parsed_cell.name if parsed_cell else row[0]
        for parsed_cell, row in zip(parsed_cells, rows, strict=True)
    }
    unused_names = (name for number in count(1) if (name := f"Group {number}") not in used_names)
    for row, parsed_cell in zip(rows, parsed_cells, strict=True):
        if parsed_cell:
            row[:1] = [parsed_cell.name or next(unused_names), parsed_cell.trials]
        elif not row[0]:
            row.insert(0, next(unused_names))
    return _create_rows_fix("Make it phase 1", tokens, rows)


def contains_trials(name: str) -> bool:
    """Return whether the group name `name` parses as trials, with an optional label."""
    return _parse_name_cell(name) is not None


def create_unnamed_group_error(name_cell: SourceCell, tokens: TokenizedDesign) -> DesignError:
    """Create the error for a row whose `name_cell` is empty."""
    rows = [row for row in get_cell_texts(tokens) if any(row)]
    if all(len(row) > 2 and not row[0] and row[1] and not is_valid_phase(row[1]) for row in rows):
        fix = _create_rows_fix("Remove the first |", tokens, [row[1:] for row in rows])
        return DesignError(
            "A group's name comes first, with no | before it.", name_cell.location, fix
        )
    return DesignError("This group needs a name.", name_cell.location, suggest_group_names(tokens))


def _convert_csv_row(line: str, delimiter: str) -> str:
    """Return `line` with | between its fields. A `delimiter` inside quotes is kept."""
    line = line[: csv.field_size_limit()]
    return " | ".join(next(csv.reader([line], delimiter=delimiter, skipinitialspace=True)))


def create_invalid_row_error(line_cell: SourceCell, tokens: TokenizedDesign) -> DesignError:
    """Create the error, with a fix if possible, for a line that has no cell separator."""
    single_cells = [row[0] for row in tokens.rows if len(row) == 1]
    prefixes = [cell.text[:200] for cell in single_cells]
    is_calmr = any(map(_CALMR_ROW.search, prefixes)) or is_printed_table(tokens.lines)
    if is_calmr and not any("+" in prefix for prefix in prefixes):
        return CalmrNotationError("This looks like a calmr table.", line_cell.location)

    def create_error(message: str, label: str, replacements: dict[SourceCell, str]) -> DesignError:
        return DesignError(
            message, line_cell.location, SuggestedFix(label, tokens.replace_cells(replacements))
        )

    if re.search("[｜＠＃]", line_cell.text):
        replacements = {cell: cell.text.translate(FULL_WIDTH_TO_ASCII) for cell in single_cells}
        return create_error(
            "These signs are full-width. Type | @ and # instead.", "Change them", replacements
        )
    if re.match(r"\w+\s*=", line_cell.text) and not contains_trials(line_cell.text):
        return create_error(
            "Settings start with @.", "Add the @", {line_cell: f"@{line_cell.text}"}
        )
    message = (
        "A group is a name and its phases, with | between them: Paired | 10A+. "
        "Settings start with @, and comments with #."
    )
    parsed_cell = _parse_name_cell(line_cell.text)
    delimiter_match = re.search("[,;]", line_cell.text)
    if delimiter_match and not (
        parsed_cell and re.search("[-+]", line_cell.text[: delimiter_match.start()])
    ):
        replacements = {
            cell: _convert_csv_row(cell.text, delimiter_match[0]) for cell in single_cells
        }
        return create_error(
            "Separate cells with | or tabs, not commas or semicolons.", "Use |", replacements
        )
    if parsed_cell:
        return DesignError(message, line_cell.location, suggest_group_names(tokens))
    if len(tokens.rows) > len(single_cells) and not re.search("[+#]", line_cell.text):
        return create_error(message, "Make it a comment", {line_cell: f"# {line_cell.text}"})
    return DesignError(message, line_cell.location)


def _check_trials_in_names(
    tokens: TokenizedDesign, groups: Sequence[Group]
) -> Iterator[Diagnostic]:
    """Yield a diagnostic for group names that were probably intended as trials."""
    parsed_cells = ((group, _parse_name_cell(group.name)) for group in groups)
    if suspects := [
        (group, parsed_cell)
        for group, parsed_cell in parsed_cells
        if parsed_cell and _is_intended_as_trials(parsed_cell, group)
    ]:
        example = suspects[0][1]
        yield Diagnostic(
            "Read as a group's name, so these trials do not run: "
            f"{format_unique_list(quote_text(group.name) for group, _ in suspects)}. To run them, "
            f"put a name and a | first: {example.name or 'Group 1'} | {example.trials}",
            suggest_group_names(tokens),
        )


def _check_commented_rows(tokens: TokenizedDesign) -> Iterator[Diagnostic]:
    """Yield diagnostics for rows parsed as comments: a group named #1, or a leading probe."""
    if commented_lines := [
        line for line in tokens.lines if _NUMBER_SIGN.match(line) and "+" in line
    ]:
        yield Diagnostic(
            "Read as a comment, so it does not run: "
            f"{format_unique_list(map(quote_text, commented_lines))}. A group's name cannot start "
            "with #.",
            SuggestedFix(
                "Remove the #", "\n".join(_NUMBER_SIGN.sub("", line) for line in tokens.lines)
            ),
        )
    has_later_name_column = tokens.header_cells and tokens.header_cells[0].location.column > 1
    if has_later_name_column and (
        probe_lines := [line for line in tokens.lines if re.match(r"#\S+\t", line)]
    ):
        yield Diagnostic(
            "Read as a comment, so it does not run: "
            f"{format_unique_list(map(quote_text, probe_lines))}. Put the groups' names in the "
            "first column."
        )


def _are_rows_phases(groups: Sequence[Group]) -> bool:
    """Return whether two or more `groups` are named as the successive phases of one group."""
    first_name, second_name, *_ = names = [group.name for group in groups]
    if _STAGE.fullmatch(first_name) and (
        _STAGE.fullmatch(second_name) or second_name.casefold() == "test"
    ):
        return True
    if all(map(_NUMBERED_STAGE.fullmatch, names)):
        return True
    if not all(map(is_stage_name, names)) or re.match(r"(?i:exp)\b", first_name):
        return False
    # Real groups have such names too, but then every row has both training and a test.
    if all(len(group.phases) == 1 for group in groups):
        return any(
            not any(trial_type.outcomes for trial_type in group.trial_types) for group in groups
        )
    return (
        all(trial_type.is_probe for trial_type in groups[-1].trial_types)
        and names[-1].casefold() == "test"
    )


def _check_transposed_table(
    tokens: TokenizedDesign, groups: Sequence[Group]
) -> Iterator[Diagnostic]:
    """Yield a diagnostic for phases that are written as rows, and therefore parsed as groups."""
    names = [group.name for group in groups]
    if len(names) < 2:
        return
    if _are_rows_phases(groups):
        rows = (row[1:] for row in get_cell_texts(tokens) if any(row))
        columns = [column for column in zip_longest(*rows, fillvalue="") if any(column)]
        header_names = dict(enumerate((cell.text for cell in tokens.header_cells[1:]), start=1))
        transposed_rows = [
            [header_names.get(group_number) or f"Group {group_number}", *column]
            for group_number, column in enumerate(columns, start=1)
        ]
        empty_header = [cell._replace(text="") for cell in tokens.header_cells]
        yield Diagnostic(
            f"{quote_text(names[0])} and {quote_text(names[1])} were read as separate groups, "
            "which each start afresh. A group's phases go side by side: Group 1 | 10A+ | 10AB+",
            _create_rows_fix(
                "Make the rows phases", tokens._replace(header_cells=empty_header), transposed_rows
            ),
        )
    elif names[-1].casefold() == "test" and all(
        trial_type.is_probe for trial_type in groups[-1].trial_types
    ):
        yield Diagnostic(
            f"{quote_text(names[-1])} was read as a separate group, with no training. "
            "A test is the last phase of each group's row: Group 1 | 10A+ | #A"
        )


def _check_name_suffixes(groups: Sequence[Group]) -> Iterator[Diagnostic]:
    """Yield a diagnostic for a group name whose suffix resembles an option."""
    for group in groups:
        if match := _OPTION_SUFFIX.search(group.name):
            advice = (
                "To shuffle a phase, start it with rand/."
                if match["shuffle"]
                else "For configural cues, end the name with /conf."
            )
            yield Diagnostic(f"{quote_text(match[0])} was read as part of a group's name. {advice}")


def _check_header(tokens: TokenizedDesign, groups: Sequence[Group]) -> Iterator[Diagnostic]:
    """Yield diagnostics for columns that contradict their headings, or a misdetected header."""
    first_row, *other_rows = tokens.nonempty_rows
    headings = [cell.text for cell in tokens.header_cells]
    column_count = max(map(len, tokens.rows))
    column_indices = select_design_columns(headings, column_count)
    unexpected_headings = [
        quote_text(heading)
        for index, heading in enumerate(headings)
        if index and index not in column_indices[1:]
        if any(cell.text for row in tokens.rows for cell in row[index : index + 1])
    ]
    if unexpected_headings:
        rearranged_tokens = tokens.select_columns(column_indices)
        yield Diagnostic(
            "Read as a phase, as its cells could be trials: the column "
            f"{format_unique_list(unexpected_headings)}. If they are not, put the names first and "
            "remove other columns.",
            _create_rows_fix(
                "Go by the headings", rearranged_tokens, get_cell_texts(rearranged_tokens)
            )
            if column_indices[1:]
            else None,
        )
    if (column_order := sort_columns_by_phase_number(headings)) != sorted(column_order):
        padded_rows = [
            row + [row[-1]._replace(text="")] * (len(column_order) - len(row))
            for row in tokens.rows
        ]
        rearranged_tokens = tokens._replace(rows=padded_rows).select_columns(
            [*column_order, *range(len(column_order), column_count)]
        )
        yield Diagnostic(
            "Phases run from left to right, whatever the numbers in their headings: "
            f"{format_unique_list(map(quote_text, filter(None, headings[1:])))}.",
            _create_rows_fix(
                "Put them in order", rearranged_tokens, get_cell_texts(rearranged_tokens)
            ),
        )
    if trial_headings := [
        text for text in headings if re.search(r"[: ][0-9]*[A-Z]+-$", normalize_punctuation(text))
    ]:
        yield Diagnostic(
            f"The row of {quote_text(headings[0])} was read as headings, so "
            f"{quote_text(trial_headings[0])} does not run. A group's cells hold only trials, as "
            "in 10A-."
        )
    has_trial_syntax = any(
        re.search("[-+#0-9]", normalize_punctuation(cell.text)) for cell in first_row[1:]
    )
    if (
        other_rows
        and not headings
        and is_group_name_heading(groups[0].name)
        and not has_trial_syntax
    ):
        yield Diagnostic(
            f"The row of {quote_text(groups[0].name)} was read as a group, and its letters as "
            "cues. If it holds headings, start it with #.",
            SuggestedFix("Make it a comment", tokens.comment_out_lines(first_row[0].location.line)),
        )


def diagnose_rows(tokens: TokenizedDesign, groups: Sequence[Group]) -> Iterator[Diagnostic]:
    """Yield the diagnostics for the group names and the layout of the table."""
    yield from _check_trials_in_names(tokens, groups)
    yield from _check_name_suffixes(groups)
    yield from _check_commented_rows(tokens)
    yield from _check_transposed_table(tokens, groups)
    yield from _check_header(tokens, groups)
