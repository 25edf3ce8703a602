"""A participant's files: which belong together by name, and the order in which they were run."""

import re
from collections.abc import Sequence
from itertools import permutations

from rwcore.data.raw_table import RawSheet

_WORDS_BY_PHASE_RANK = (
    "practice|habituation|baseline|pre|pretest",
    "learn|learning|train|training|acq|acquisition|conditioning",
    "reversal|ext|extinction",
    "test|testing|transfer|post|posttest|probe|recall|renewal|reinstatement",
    "retest",
)
_PHASE_RANK_BY_WORD = {
    word: rank for rank, words in enumerate(_WORDS_BY_PHASE_RANK) for word in words.split("|")
}
_RUN_PATTERN = re.compile(
    r"[ _.-]*(?<![a-z])((run|session|sess|ses|block|part|day|phase|visit)[ _-]?[0-9]+"
    rf"|({'|'.join(_WORDS_BY_PHASE_RANK)})(phase)?(?![a-z])[0-9]*)",
    re.IGNORECASE,
)
_RUN_SUFFIX_PATTERN = re.compile(r"(?<=[0-9])([ _-][0-9]|[ _-]?[a-d])$", re.IGNORECASE)
_DATE_SUFFIX_PATTERN = re.compile(
    r"(?<=[^\W_])[ _-]+20[0-9]{2}([._-]?)(0[1-9]|1[0-2])\1[0-3][0-9](?![0-9])[0-9 _.:hT-]*$"
)
_MAX_PERMUTED_FILES = 3


def _get_path(sheet: RawSheet) -> str:
    """Return the sheet's directory and default participant name, separated by a slash."""
    return "/".join([*re.split(r"[/\\]", sheet.name)[:-1], sheet.default_participant])


def _split_name(name: str) -> list[str]:
    """Split `name` into lowercase words and numbers."""
    return re.findall(r"[^\W\d_]+|[0-9]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())


def has_run_name(sheet: RawSheet) -> bool:
    """Return whether the sheet's path names a run or a phase."""
    return _RUN_PATTERN.search(_get_path(sheet)) is not None


def has_date_name(sheet: RawSheet) -> bool:
    """Return whether the sheet's name ends in a date, such as 2024-03-01."""
    return _DATE_SUFFIX_PATTERN.search(_get_path(sheet)) is not None


def list_names_without_runs(sheets: Sequence[RawSheet]) -> list[str]:
    """Return each sheet's path without its run, phase or date, or any shared directories."""
    paths = []
    for sheet in sheets:
        path, date_count = _DATE_SUFFIX_PATTERN.subn("", _get_path(sheet))
        if has_run_name(sheet):
            path = _RUN_PATTERN.sub("", path)
        elif not date_count:
            path = _RUN_SUFFIX_PATTERN.sub("", path)
        parts = (part.strip(" _.-") for part in path.split("/"))
        paths.append(list(filter(None, parts)) or [sheets[0].default_participant])
    while all(len(path) > 1 and path[0] == paths[0][0] for path in paths):
        paths = [path[1:] for path in paths]
    return ["/".join(path) for path in paths]


def sort_files(
    sheets: Sequence[RawSheet], file_order: Sequence[str], outcome_heading: str
) -> list[int]:
    """Return the indices of one participant's `sheets`, in the order in which they were run.

    `file_order`, which holds parts of names, comes first. Otherwise names are compared word by
    word: numbers by value, and phases in their usual order. Other words keep the given order,
    except that a sheet without `outcome_heading` counts as a test phase.
    """
    name_parts = [f" {' '.join(_split_name(part))} " for part in file_order]
    index_by_word: dict[str, int] = {}
    paths = [_split_name(_get_path(sheet)) for sheet in sheets]
    shared_words = set.intersection(*map(set, paths))
    sort_keys = []
    for sheet, words in zip(sheets, paths, strict=True):
        name = f" {' '.join(_split_name(sheet.name))} "
        explicit_rank = next(
            (rank for rank, part in enumerate(name_parts) if part in name), len(name_parts)
        )
        has_outcome = sheet.find_column_index(outcome_heading) is not None
        default_rank = _PHASE_RANK_BY_WORD["learning" if has_outcome else "test"]
        word_keys = [
            (-1, int(word))
            if word.isdecimal()
            else (
                _PHASE_RANK_BY_WORD.get(word, default_rank),
                index_by_word.setdefault(word, len(index_by_word)),
            )
            for word in words
            if word.isdecimal() or word not in shared_words
        ]
        sort_keys.append((explicit_rank, word_keys))
    return sorted(range(len(sheets)), key=sort_keys.__getitem__)


def list_other_file_orders(sheets: Sequence[RawSheet]) -> list[tuple[str, ...]]:
    """Return the values of `file_order` that reorder `sheets`, unless names give the order."""
    names = [_split_name(_get_path(sheet)) for sheet in sheets]
    distinct_words = [
        next((word for word in words if sum(word in other for other in names) == 1), "0")
        for words in names
    ]
    is_ordered = all(word in _PHASE_RANK_BY_WORD for word in distinct_words)
    if is_ordered or len(sheets) > _MAX_PERMUTED_FILES or any(map(str.isdecimal, distinct_words)):
        return []
    return list(permutations(distinct_words))[1:]
