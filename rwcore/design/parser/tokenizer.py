"""The tokenizer: splits design text into setting cells and table rows, with source locations."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from rwcore.common.limits import enforce_limit
from rwcore.common.text_decoding import decode_text
from rwcore.design.cue_names import normalize_punctuation as normalize_punctuation
from rwcore.design.errors import DesignError, SourceLocation
from rwcore.design.parser.group_scopes import GROUP_SCOPE_REGEX, parse_group_name
from rwcore.design.parser.header_detection import is_header, select_design_columns
from rwcore.design.parser.phase_grammar import COUNTED_TRIALS_REGEX, is_valid_phase

MAX_CHARACTERS = 200_000
MAX_CELLS = 30_000
"""The limit on settings plus phases. No design within the other limits needs more."""
MAX_BYTES = 4 * MAX_CHARACTERS

MARKDOWN_SEPARATOR_REGEX = re.compile(r"\s*+\|?(?:\s*+:?-{3,}+:?\s*+(?:\||$)){2,}+\s*+")
"""The delimiter row below the header of a Markdown table."""
PLACEHOLDER_HEADER = "Group | Phases"
"""The header that is inserted only while the first group row would be detected as a header."""
_SETTING = re.compile(rf"(?=[^;\s])(?:{GROUP_SCOPE_REGEX.pattern})?[^;]*")
_WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


class SourceCell(NamedTuple):
    """The text of one table cell or setting, with its location."""

    text: str
    location: SourceLocation
    escape_count: int = 0
    """The number of extra source characters, from quotes that a spreadsheet doubled."""


class TokenizedDesign(NamedTuple):
    """The lines of a design, and their setting cells and table cells."""

    lines: list[str]
    setting_cells: list[SourceCell]
    rows: list[list[SourceCell]]
    """A row per group: its name cell, then its phase cells."""
    header_cells: Sequence[SourceCell] = ()
    ignored_cell_texts: Sequence[str] = ()
    """The contents of the columns that are neither group names nor phases."""

    @property
    def nonempty_rows(self) -> list[list[SourceCell]]:
        return [row for row in self.rows if any(cell.text for cell in row)]

    @property
    def group_names(self) -> list[str]:
        return [parse_group_name(row[0].text)[0] for row in self.rows]

    def replace_cells(self, replacements: Mapping[SourceCell, str]) -> str:
        """Return the complete text, with each cell in `replacements` replaced by its value."""
        pieces_by_line: dict[int, list[str]] = {}
        end_offsets: dict[int, int] = {}
        for cell in sorted(replacements, key=lambda cell: cell.location):
            line_index, start = cell.location.line - 1, cell.location.column - 1
            pieces_by_line.setdefault(line_index, []).append(
                self.lines[line_index][end_offsets.get(line_index, 0) : start]
            )
            pieces_by_line[line_index].append(replacements[cell])
            end_offsets[line_index] = start + len(cell.text) + cell.escape_count
        lines = list(self.lines)
        for line_index, line_pieces in pieces_by_line.items():
            lines[line_index] = "".join(line_pieces) + lines[line_index][end_offsets[line_index] :]
        return "\n".join(lines)

    def comment_out_lines(self, *line_numbers: int) -> str:
        """Return the complete text, with the 1-based `line_numbers` commented out."""
        lines = enumerate(self.lines, start=1)
        return "\n".join(
            f"# {line.strip()}" if line_number in line_numbers else line
            for line_number, line in lines
        )

    def select_columns(self, column_indices: Sequence[int]) -> "TokenizedDesign":
        """Return a copy with only the columns at `column_indices`, in that order."""

        def select_cells(row: Sequence[SourceCell]) -> list[SourceCell]:
            name_cell = (
                row[column_indices[0]]
                if column_indices[0] < len(row)
                else SourceCell("", row[0].location)
            )
            return [name_cell, *(row[index] for index in column_indices[1:] if index < len(row))]

        ignored_indices = set(range(len(self.header_cells))) - set(column_indices)
        ignored_texts = [
            f"{select_cells(row)[0].text}, {self.header_cells[index].text or 'row'}: {cell.text}"
            for row in self.rows
            for index, cell in enumerate(row)
            if index in ignored_indices and cell.text
        ]
        rows = list(map(select_cells, self.rows))
        return self._replace(
            rows=rows,
            header_cells=select_cells(self.header_cells),
            ignored_cell_texts=[*self.ignored_cell_texts, *ignored_texts],
        )


def decode_design_bytes(data: bytes) -> str:
    """Decode a design file, or raise DesignError if it is a workbook, binary or too large."""
    if data.startswith(_WORKBOOK_SIGNATURES):
        raise DesignError(
            "This is a spreadsheet or document (such as .xlsx or .xls), not plain text. Copy its "
            "cells and paste them in, or save it as tab-delimited text, or as CSV for calmr."
        )
    if len(data) > MAX_BYTES:
        raise DesignError(f"Too large: a design may have {MAX_CHARACTERS:,} characters.")
    return decode_text(data, DesignError)


def split_lines(text: str) -> list[str]:
    """Return the NFC lines of `text`, or raise DesignError if it is too long or contains NUL."""
    enforce_limit(MAX_CHARACTERS, len(text), "characters", create_error=DesignError)
    if "\0" in text:
        raise DesignError("This is not plain text: it contains a NUL character.")
    return re.split(r"\r\n|\r|\n", unicodedata.normalize("NFC", text.lstrip("\ufeff")))


def _split_cells(line: str, separator: str, location: SourceLocation) -> Iterator[SourceCell]:
    """Yield the stripped cells of `line`, unquoting those of a tab-separated line."""
    for piece in line.replace("\xa0", " ").split(separator):
        text, cell_location = piece.strip(), location.shift_column(len(piece) - len(piece.lstrip()))
        if separator == "\t" and len(text) > 1 and text[0] == text[-1] == '"':
            yield SourceCell(
                text[1:-1].replace('""', '"'), cell_location.shift_column(1), text[1:-1].count('""')
            )
        else:
            yield SourceCell(text, cell_location)
        location = location.shift_column(len(piece) + 1)


def _apply_header(tokens: TokenizedDesign) -> TokenizedDesign:
    """Select the columns by their headings. A column of valid phases is never ignored."""
    rows, column_count = tokens.nonempty_rows, max(map(len, tokens.rows))
    name_index, *phase_indices = select_design_columns(
        [cell.text for cell in tokens.header_cells], column_count
    )

    def get_column_texts(index: int) -> list[str]:
        return [cell.text for row in rows for cell in row[index : index + 1] if cell.text]

    def is_phase_column(index: int) -> bool:
        return all(is_valid_phase(normalize_punctuation(text)) for text in get_column_texts(index))

    first_column_texts = set(get_column_texts(0))
    could_be_names = len(first_column_texts) == len(rows) and not any(
        map(COUNTED_TRIALS_REGEX.fullmatch, first_column_texts)
    )
    if name_index and could_be_names and is_phase_column(name_index):
        name_index = 0
    extra_phase_indices = [
        index
        for index in range(name_index + 1, column_count)
        if index not in phase_indices and is_phase_column(index)
    ]
    last_index = max([0, *phase_indices, *filter(get_column_texts, extra_phase_indices)])
    phase_indices += [index for index in extra_phase_indices if index <= last_index]
    column_indices = [name_index, *sorted(set(phase_indices) - {name_index})]
    return (
        tokens
        if column_indices == list(range(column_count))
        else tokens.select_columns(column_indices)
    )


def _normalize_table(tokens: TokenizedDesign) -> TokenizedDesign:
    """Remove a Markdown delimiter row and leading empty columns, and extract any header."""
    rows = tokens.nonempty_rows
    if not rows:
        return tokens
    first_line_number = rows[0][0].location.line
    has_separator_row = (
        len(rows) > 1
        and first_line_number < len(tokens.lines)
        and MARKDOWN_SEPARATOR_REGEX.fullmatch(tokens.lines[first_line_number])
    )
    if has_separator_row:
        tokens.rows.remove(rows.pop(1))
    is_pasted = bool(has_separator_row) or "|" not in tokens.lines[first_line_number - 1]
    if is_pasted:  # A table may start in a spreadsheet's second column.
        empty_column_count = min(
            next(index for index, cell in enumerate(row) if cell.text) for row in rows
        )
        for row in rows:
            del row[:empty_column_count]
    if len(rows) > 1 and is_header([cell.text for cell in rows[0]], is_pasted=is_pasted):
        tokens.rows.remove(rows[0])
        return _apply_header(tokens._replace(header_cells=rows[0]))
    return tokens


@lru_cache(maxsize=4)
def tokenize_design(text: str) -> TokenizedDesign:
    """Split `text` into cells, or raise DesignError if it is too large.

    The result is cached, because one edit tokenizes the same text several times. Do not mutate it.
    """
    tokens = TokenizedDesign(split_lines(text), [], [])
    if sum(map(text.count, "|\t;")) + len(tokens.lines) > MAX_CELLS:
        raise DesignError(f"Too large: more than {MAX_CELLS:,} lines, cells and settings.")
    for line_number, line in enumerate(tokens.lines, start=1):
        content = line.strip()
        if content.startswith("@"):
            matches = _SETTING.finditer(line, line.index("@") + 1)
            tokens.setting_cells.extend(
                SourceCell(match[0].strip(), SourceLocation(line_number, match.start() + 1))
                for match in matches
            )
        elif content and not content.startswith("#"):
            tokens.rows.append(
                list(
                    _split_cells(line, "|" if "|" in line else "\t", SourceLocation(line_number, 1))
                )
            )
    return _normalize_table(tokens)
