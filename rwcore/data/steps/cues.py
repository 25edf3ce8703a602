"""Reading response data's cues, from columns of cue names or from indicator columns."""

import re
from collections.abc import Sequence

import numpy as np

from rwcore.common.arrays import Array
from rwcore.common.formatting import format_count, join_names, join_quoted
from rwcore.common.job import Job
from rwcore.common.parameter import quote_text, truncate_text
from rwcore.data.categorical_column import CategoricalColumn, iter_chunk_slices, take_rows_in_chunks
from rwcore.data.cell_parsing import parse_boolean
from rwcore.data.errors import DataError, Question
from rwcore.data.inference.column_aliases import rank_headings_for_role
from rwcore.data.pipeline_state import ImportState
from rwcore.data.steps.categorical_values import read_label_column
from rwcore.data.steps.choices import (
    StimulusMatrix,
    build_label_index,
    build_padded_matrix,
    move_padding_to_end,
    validate_stimulus_count,
)
from rwcore.data.steps.cue_aliases import apply_cue_aliases

DEFAULT_CUE_LABEL = "cue"
# The plus sign in CS+ and CS+E is part of the name, not a separator.
_CUE_SEPARATOR_PATTERN = re.compile(r"[,;&|]|\sand\s|(?<=.)(?<!\b[CGcg][Ss])\+(?=\s*[^\s+,;&|])")
_SEPARATED_LETTERS_PATTERN = re.compile(r"([A-Z](?:[ /][A-Z])+) ?[-+−]?")
_AMBIGUOUS_SEPARATOR_PATTERNS = {
    "slash": re.compile(r"\s*/\s*"),
    "space": re.compile(r"\s+"),
    "underscore": re.compile("_"),
    "hyphen": re.compile(r"(?<=\w)\s*-\s*(?=\w)"),
}
"""The separators that may also occur within one cue's name, by value of `cue_separator`."""
_STIMULUS_NOUN_PATTERN = re.compile("tone|click(er)?|light|noise|buzz(er)?|bell|flash|odou?r|lever")
_FILE_NAME_PATTERN = re.compile(r".*\.[A-Za-z][A-Za-z0-9]{1,3}")
_SIGNED_CUE_PATTERN = re.compile(r"(?![CG]S)([A-Z]+) ?[-+−]")
_ABBREVIATION_PATTERN = re.compile("[CG]S[A-Z]?|US|UCS|ITI|CTX")


def _split_cue_names(text: str) -> list[str]:
    """Split a cell into names, removing reinforcement signs. A compound such as AX stays whole."""
    if text.startswith("[") and text.endswith("]"):
        return [part for item in text[1:-1].split(",") if (part := item.strip(" '\""))]
    if text.startswith("<"):
        return [text]  # jsPsych names a stimulus by its HTML.
    if match := _SEPARATED_LETTERS_PATTERN.fullmatch(text):
        return list(match[1][::2])
    parts = filter(None, map(str.strip, _CUE_SEPARATOR_PATTERN.split(text)))
    return [match[1] if (match := _SIGNED_CUE_PATTERN.fullmatch(part)) else part for part in parts]


def _is_possible_compound(name: str, separator: str, folded_names: set[str]) -> bool:
    """Return whether `name` may be several cues joined by `separator`.

    Unlike in "blue square", a part must be among `folded_names`, or each must name a stimulus.
    """
    parts = _AMBIGUOUS_SEPARATOR_PATTERNS[separator].split(name.casefold())
    if len(parts) < 2 or name.startswith("<") or _FILE_NAME_PATTERN.fullmatch(name):
        return False
    return (
        separator == "slash"
        or not folded_names.isdisjoint(parts)
        or all(map(_STIMULUS_NOUN_PATTERN.fullmatch, parts))
    )


def _split_at_ambiguous_separator(
    import_state: ImportState, column: CategoricalColumn, names_by_text: list[list[str]]
) -> list[list[str]]:
    """Split the names of each of `column.texts` at `roles.cue_separator`, asking if it is unset."""
    separator = import_state.roles.cue_separator
    if separator is None and import_state.roles.compounds != "whole":
        folded_names = {name.casefold() for names in names_by_text for name in names}
        for candidate, pattern in _AMBIGUOUS_SEPARATOR_PATTERNS.items():
            for text, names in zip(column.texts, names_by_text, strict=True):
                for name in names:
                    if _is_possible_compound(name, candidate, folded_names):
                        raise Question(
                            f"Is {quote_text(name)} one cue, or a compound?",
                            "cue_separator",
                            [(candidate, join_quoted(pattern.split(name))), ("none", "One cue")],
                            import_state.get_location(column.find_first_row(text), column.heading),
                        )
    if separator not in _AMBIGUOUS_SEPARATOR_PATTERNS:
        return names_by_text
    split_name = _AMBIGUOUS_SEPARATOR_PATTERNS[separator].split
    return [
        [part for name in names for part in split_name(name) if part] for names in names_by_text
    ]


def _find_letter_compounds(
    import_state: ImportState, column: CategoricalColumn, names_by_text: list[list[str]]
) -> set[str]:
    """Return the names, such as AX, that denote one cue per letter. Ask if that is ambiguous."""
    names = {name for cell_names in names_by_text for name in cell_names}
    compounds = {
        name
        for name in names
        if name[1:] and name.isalpha() and (name.isupper() or {*name} & names)
        if name.isupper() or (name.islower() and len(name) < 4)
    }
    if not import_state.roles.compounds:
        compounds = {
            compound
            for compound in compounds
            if not _ABBREVIATION_PATTERN.fullmatch(compound) or {*compound} <= names
        }
    if not compounds:
        return compounds
    letters = {name for name in names if len(name) == 1}
    is_conventional = all(len(cell_names) < 2 for cell_names in names_by_text) and all(
        compound.isupper()
        and len({*compound}) == len(compound)
        and (len(compound) == 2 or {*compound} & letters)
        for compound in compounds
    )
    if (
        is_conventional
        and names == compounds | letters
        and all(len(compound) < 4 or {*compound} <= letters for compound in compounds)
    ):
        import_state.set_default_roles(compounds="letters")
    compound = max(sorted(compounds), key=len)
    text = next(
        text
        for text, cell_names in zip(column.texts, names_by_text, strict=True)
        if compound in cell_names
    )
    answer = import_state.require_answer(
        "compounds",
        f"Is {quote_text(compound)} one cue, or a cue for each letter?",
        import_state.get_location(column.find_first_row(text), column.heading),
        ("whole", "One cue"),
        ("letters", "A cue for each letter"),
    )
    return compounds if answer == "letters" else set()


def _parse_cue_column(import_state: ImportState, column: CategoricalColumn) -> list[list[str]]:
    """Return the list of cues for each of `column.texts`, and add a note on the parsing."""
    names_by_text = _split_at_ambiguous_separator(
        import_state, column, list(map(_split_cue_names, column.texts))
    )
    compounds = _find_letter_compounds(import_state, column, names_by_text)
    cues_by_text = [
        list(
            dict.fromkeys(cue for name in names for cue in (name if name in compounds else [name]))
        )
        for names in names_by_text
    ]
    split_cells = sorted(
        (text, names)
        for text, names in zip(column.texts, cues_by_text, strict=True)
        if names not in ([text], [])
    )
    if split_cells:
        examples = [
            f"{quote_text(text)} is {join_names(map(truncate_text, names))}"
            for text, names in split_cells[:6]
        ]
        import_state.add_note(f"In {quote_text(column.heading)}, {'; '.join(examples)}.")
    else:
        import_state.add_note(f"Each cell of {quote_text(column.heading)} is one cue.")
    return cues_by_text


def _is_indicator(column: CategoricalColumn) -> bool:
    """Return whether `column` is boolean. A lone letter, such as X or Y, is a cue name instead."""
    texts = {text.lower() for text in column.texts if text}
    return all(parse_boolean(text) is not None for text in texts) and (
        any(len(text) > 1 or text.isdigit() for text in texts) or texts in ({"y", "n"}, {"t", "f"})
    )


def read_cue_columns(
    import_state: ImportState, headings: Sequence[str], outcome: Array
) -> Job[StimulusMatrix]:
    """Return each trial's cues from the columns `headings`, or one constant cue if it is empty.

    `outcome` has each trial's outcome, which a label may restate.
    """
    if not headings:
        import_state.add_note("Every trial has the same single cue.")
        return StimulusMatrix(
            (DEFAULT_CUE_LABEL,), np.zeros((len(import_state.row_indices), 1), np.int32)
        )
    columns = []
    for heading in headings:
        column = yield from read_label_column(import_state, heading)
        columns.append((yield from apply_cue_aliases(import_state, column, outcome)))
    # In a lone column called "cue" or "CS", 0 and 1 are two cues.
    is_single_name_column = len(headings) == 1 and any(rank_headings_for_role("cues", headings))
    has_only_check_marks = len(headings) > 1 and all(
        {*column.texts} <= {"", "x", "X"} for column in columns
    )
    indicators = [column for column in columns if has_only_check_marks or _is_indicator(column)]
    if indicators and not is_single_name_column:
        for column in columns:
            for text in (text for text in column.texts if text and parse_boolean(text) is None):
                message = (
                    f"{quote_text(text)} does not say whether the cue was present. Write 1 or 0."
                )
                raise DataError(
                    message, import_state.get_location(column.find_first_row(text), column.heading)
                )
        import_state.add_note(f"Each of {join_quoted(headings)} says whether that cue was present.")
        cues_by_column = [
            [[column.heading] if parse_boolean(text) else [] for text in column.texts]
            for column in columns
        ]
    else:
        cues_by_column = [_parse_cue_column(import_state, column) for column in columns]
    return (yield from _build_cue_matrix(import_state, columns, cues_by_column))


def _build_cue_matrix(
    import_state: ImportState,
    columns: list[CategoricalColumn],
    cues_by_column: list[list[list[str]]],
) -> Job[StimulusMatrix]:
    """Merge the cues of all `columns` into a matrix with sorted, deduplicated rows.

    `cues_by_column[i][j]` lists the cues that `columns[i].texts[j]` denotes.
    """
    index_by_label = build_label_index(
        (cue for cues_by_text in cues_by_column for cell_cues in cues_by_text for cue in cell_cues),
        "cues",
    )
    if not index_by_label:
        raise DataError("No trial has a cue.", import_state.get_location(0, columns[0].heading))
    widths = [max(map(len, cues_by_text)) for cues_by_text in cues_by_column]
    validate_stimulus_count(len(import_state.row_indices), sum(widths), "cues")
    stimulus_indices, start = np.empty((len(import_state.row_indices), sum(widths)), np.int32), 0
    for column, cues_by_text, width in zip(columns, cues_by_column, widths, strict=True):
        lookup_table = yield from build_padded_matrix(
            [[index_by_label[cue] for cue in cell_cues] for cell_cues in cues_by_text], width
        )
        stimulus_indices[:, start : start + width] = yield from take_rows_in_chunks(
            lookup_table, column.codes
        )
        start += width
    for chunk_slice in iter_chunk_slices(len(stimulus_indices), 16_000):
        rows = stimulus_indices[chunk_slice]
        rows.sort(axis=1)
        rows[:, 1:][rows[:, 1:] == rows[:, :-1]] = -1
        yield 0
    yield from move_padding_to_end(stimulus_indices)
    if no_cue_count := int(np.count_nonzero(stimulus_indices[:, 0] < 0)):
        import_state.add_note(f"No cue was present on {format_count(no_cue_count, 'trial')}.")
    used_width = sum(
        bool((stimulus_indices[:, column_index] >= 0).any())
        for column_index in range(stimulus_indices.shape[1])
    )
    return StimulusMatrix(
        tuple(index_by_label), np.ascontiguousarray(stimulus_indices[:, :used_width])
    )
