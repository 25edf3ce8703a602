"""Splits a calmr design table (CSV, TSV or printed by R) into phase names and rows of cells."""

import csv
import re
from collections.abc import Iterator

from rwcore.common.parameter import quote_text
from rwcore.design.cue_names import LETTER_PATTERN
from rwcore.design.diagnostics.word_lists import is_word
from rwcore.design.errors import DesignError, SourceLocation
from rwcore.design.parser.header_detection import (
    is_group_name_heading,
    is_header,
    select_design_columns,
)
from rwcore.design.parser.printed_tables import is_printed_table, parse_printed_table
from rwcore.design.parser.tokenizer import SourceCell

STIMULUS_PATTERN = re.compile(rf"\([^()|;]+\)|{LETTER_PATTERN}")
TRIAL_PATTERN = re.compile(rf"([0-9]{{1,9}})(#?)((?:{STIMULUS_PATTERN.pattern}|>)+)")
_COUNTED_TRIAL_START = re.compile(r"!?\s*[0-9]+\s*[#(A-Za-z×*]|!|.*(\(US\)|>)")
_TRIAL_LIKE = re.compile(r"(?:[A-Z0-9!#>/+'-]|\([^()]*+\))++")
SETTINGS_LINE_PATTERN = re.compile(r"\s*@.*=")
CALMR_OUTCOME = "(US)"


def split_trials(cell: SourceCell) -> list[str]:
    """Return the text of each trial type in `cell`, without the shuffle prefix `!`."""
    text = re.sub(r"(?<=[0-9])[×*]", "", "".join(cell.text.split()))
    text = re.sub(r">US(?=/|$)", f">{CALMR_OUTCOME}", text)
    if text in ("NA", "<NA>"):
        return []
    return [trial_text for trial_text in text.removeprefix("!").split("/") if trial_text]


def _has_trials(cells: list[SourceCell]) -> bool:
    """Return whether any of `cells` starts with a counted trial or has other calmr syntax."""
    return any(_COUNTED_TRIAL_START.match(cell.text) for cell in cells)


def _resembles_trials(cell: SourceCell) -> bool:
    """Return whether `cell` could be an attempt at trials, such as `AB`, `A / B` or `#A`."""
    text = "".join(cell.text.split())
    is_heading = re.fullmatch(r"[A-Z]*[0-9]+", text) or (text.isalpha() and is_word(text))
    return bool(_TRIAL_LIKE.fullmatch(text)) and not is_heading


def _iter_delimited_rows(lines: list[str]) -> Iterator[list[SourceCell]]:
    """Yield the cells of each row of a delimited table, skipping settings and comments."""
    # No phase contains a delimiter, so the one that precedes a trial count is the table's.
    delimiters = re.findall(r"([,;\t|])[ \"]*!?[0-9]+ *[#(A-Za-z×*]", "\n".join(lines))
    delimiter = max(",;\t|", key=delimiters.count)
    for line_number, line in enumerate(lines, start=1):
        if SETTINGS_LINE_PATTERN.match(line):
            continue
        try:
            texts = next(
                csv.reader(
                    [re.sub(r'"\s+(?=[,;|]|$)', '"', line)],
                    delimiter=delimiter,
                    skipinitialspace=True,
                    strict=True,
                )
            )
        except csv.Error as error:
            message = f"A quotation mark is out of place, or a cell has a line break ({error})."
            raise DesignError(message, SourceLocation(line_number, 1)) from None
        row, column = [], 0
        for text in map(str.strip, texts):
            column = max(line.find(text, column), column)
            row.append(SourceCell(text, SourceLocation(line_number, column + 1)))
            column += len(text)
        has_data = _has_trials(row[1:]) or (
            len(row) > 1 and not line.lstrip().startswith("# ") and any(map(_resembles_trials, row))
        )
        if any(cell.text for cell in row) and (has_data or not line.lstrip().startswith("#")):
            yield row


def _select_columns(header: list[str], rows: list[list[SourceCell]]) -> list[int]:
    """Return the index of the group name column, followed by those of the phase columns.

    A column of trials is a phase regardless of its heading.
    """
    column_count = max(map(len, rows))
    name_index, *phase_indices = select_design_columns(header, column_count)

    def get_column(index: int) -> list[SourceCell]:
        return [cell for row in rows for cell in row[index : index + 1]]

    def is_convertible(index: int) -> bool:
        return all(
            TRIAL_PATTERN.match(trial_text)
            for cell in get_column(index)
            for trial_text in split_trials(cell)
        )

    def is_phase(index: int) -> bool:
        has_outcome = any(
            CALMR_OUTCOME in cell.text and _resembles_trials(cell) for cell in get_column(index)
        )
        return index in phase_indices or has_outcome or is_convertible(index)

    if "group" in header:
        name_index = header.index("group")
    elif is_convertible(name_index):
        name_index = 0
    # R may write row numbers before the names.
    candidate_indices = (
        index
        for index in range(column_count)
        if index > name_index or (index < name_index and _has_trials(get_column(index)))
    )
    return [name_index, *(index for index in candidate_indices if is_phase(index))]


def _split_header(
    rows: list[list[SourceCell]], trials_index: int
) -> tuple[list[str], list[list[SourceCell]]]:
    """Return the headings, if any, and the data rows. Only titles may precede the headings.

    `trials_index` is the index of the first row with a counted trial. A row before it is still
    data if it follows the headings or resembles trials.
    """
    candidates: list[list[str]] = []
    for index, row in enumerate(rows[: trials_index + 1]):
        texts = [cell.text for cell in row]
        has_name_column = any(map(is_group_name_heading, texts))
        if index == trials_index:  # Headings such as "1st" start with a digit, as trials do.
            if has_name_column and not any(map(_resembles_trials, row)) and rows[index + 1 :]:
                return texts, rows[index + 1 :]
        elif (has_name_column and any(texts[1:])) or is_header(texts, is_pasted=True):
            return texts, rows[index + 1 :]
        elif any(map(_resembles_trials, row[1:])):
            break
        else:
            candidates.append(texts)
    # An unrecognized header is the row with most cells. With no header, a single cell is a title.
    headings = max(candidates, key=lambda texts: sum(map(bool, texts[1:])), default=[])
    if any(headings[1:]):
        return headings, rows[candidates.index(headings) + 1 :]
    return [], [row for index, row in enumerate(rows) if len(row) > 1 or index >= len(candidates)]


def parse_calmr_table(lines: list[str]) -> tuple[list[str], list[list[SourceCell]]]:
    """Return the phase headings, and a row per group: its name cell, then its phase cells."""
    rows = (
        parse_printed_table(lines) if is_printed_table(lines) else list(_iter_delimited_rows(lines))
    )
    has_later_name_column = any(
        is_group_name_heading(cell.text) for row in rows[:3] for cell in row[1:]
    )
    start_index = 0 if has_later_name_column else 1
    trials_index = next(
        (index for index, row in enumerate(rows) if _has_trials(row[start_index:])), None
    )
    if trials_index is None:
        raise DesignError("There are no calmr trials, such as 10A>(US), in this table.")
    header, rows = _split_header(rows, trials_index)
    has_row_numbers = all(row[0].text == str(index) for index, row in enumerate(rows, start=1))
    if header and has_row_numbers and all(len(row) == len(header) + 1 for row in rows):
        header.insert(0, "")  # R's write.table gives the row numbers no heading.
    name_index, *phase_indices = _select_columns([heading.lower() for heading in header], rows)
    names, group_rows = set(), []
    for row in rows:
        name_cell = row[name_index] if name_index < len(row) else SourceCell("", row[0].location)
        if re.search(r"\(US\)|^!?[0-9]+#?[A-Z]+>", name_cell.text):
            raise DesignError("The first column must be the group's name.", row[0].location)
        if (
            not name_cell.text
            or name_cell.text in names
            or "|" in name_cell.text
            or name_cell.text[0] in "@#"
        ):
            message = "Each group needs a name of its own, with no | and no @ or # at its start."
            raise DesignError(message, name_cell.location)
        if len(row) == 1:
            raise DesignError(
                f"{quote_text(name_cell.text)} is not a group with phases.", name_cell.location
            )
        names.add(name_cell.text)
        group_rows.append([name_cell, *(row[index] for index in phase_indices if index < len(row))])
    return [header[index] for index in phase_indices if index < len(header)], group_rows
