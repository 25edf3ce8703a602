"""What a file's path says about it: its stem, its BIDS entities, and whether it holds trials."""

import re
from collections.abc import Iterable

JSON_EXTENSIONS = (".json", ".jsonl", ".ndjson")
DATA_FILE_EXTENSIONS = (".csv", ".tsv", ".txt", ".xlsx", *JSON_EXTENSIONS)
"""The extensions of the files that are loaded from a directory."""
_EXCLUDED_PATH_PATTERN = re.compile(
    r"(^|/)([.]|~\$|__macosx/)"
    r"|(^|/)(readme|changes|changelog|licen[cs]e|requirements)[^/]*$"
    r"|(^|/)(participants\.tsv|(participants|dataset_description)\.json)$"
    r"|(^|/)sub-[^/]*_(scans|sessions|channels|electrodes|timeseries)\.tsv$"
    r"|(^|/)((sub|task)-[^/]*_)?"
    r"(events|beh|bold|sbref|t[12]w|dwi|epi|physio|stim|i?eeg|meg|scans|sessions)\.json$"
)
_BIDS_TRIALS_PATTERN = re.compile(r"(^|/)sub-[^/]*_(events|beh)\.tsv$")
_BIDS_AUXILIARY_DIRECTORIES = {"derivatives", "sourcedata", "code"}
_BIDS_ENTITY_PATTERN = re.compile(r"(?:^|_)([a-z]+)-([^_]+)")


def split_path(name: str) -> list[str]:
    """Return the components of the POSIX or Windows path `name`."""
    return re.split(r"[/\\]", name)


def get_file_stem(name: str) -> str:
    """Return `name` without its extension or its directory."""
    base_name = split_path(name)[-1]
    return base_name.rpartition(".")[0] or base_name


def parse_bids_entities(name: str) -> dict[str, str]:
    """Return the entities in a file name that starts with `sub-`, such as {"run": "01"}.

    The value of `sub` keeps its prefix, as in a BIDS participants.tsv.
    """
    stem = get_file_stem(name)
    entities = dict(_BIDS_ENTITY_PATTERN.findall(stem))
    if not stem.startswith("sub-") or "sub" not in entities:
        return {}
    return entities | {"sub": f"sub-{entities['sub']}"}


def is_data_file(relative_path: str) -> bool:
    """Return whether the file at `relative_path` within a directory may hold trials.

    Hidden files, lock files, documentation, and BIDS sidecars and metadata tables do not.
    """
    path = "/".join(split_path(relative_path)).lower()
    return path.endswith(DATA_FILE_EXTENSIONS) and not _EXCLUDED_PATH_PATTERN.search(path)


def select_data_files(relative_paths: Iterable[str]) -> list[str]:
    """Return the `relative_paths` to load from a directory, in their given order.

    Beyond `is_data_file`, a BIDS tree gives only its raw events and behavior tables, and a JSON
    file beside a table of the same stem is omitted as that table's sidecar or copy.
    """
    paths = list(filter(is_data_file, relative_paths))
    if bids_paths := list(filter(_BIDS_TRIALS_PATTERN.search, paths)):
        return [
            path for path in bids_paths if _BIDS_AUXILIARY_DIRECTORIES.isdisjoint(split_path(path))
        ] or bids_paths
    json_paths = {path for path in paths if path.lower().endswith(".json")}
    table_stems = {path.rpartition(".")[0] for path in paths if path not in json_paths}
    return [
        path for path in paths if not (path in json_paths and path[: -len(".json")] in table_stems)
    ]
