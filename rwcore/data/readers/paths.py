"""Loading the `data` argument of the API and CLI: paths, directories, globs or in-memory tables."""

import glob
import os
from pathlib import Path
from typing import Any

from rwcore.common.errors import InputError
from rwcore.common.job import Job, run_jobs
from rwcore.data import RawTable, limits, read_table, table_from
from rwcore.data.readers.file_names import select_data_files


def _list_directory(directory: Path) -> list[Path]:
    """Return the data files in `directory` and its subdirectories."""
    relative_paths = (
        (Path(parent) / name).relative_to(directory).as_posix()
        for parent, _, names in os.walk(directory)
        for name in names
    )
    return [directory / path for path in select_data_files(relative_paths)]


def _expand_path(path_or_pattern: str | os.PathLike[str]) -> list[Path]:
    """Return the sorted files that a file path, directory or glob pattern refers to.

    Globs are expanded here because some shells, and all notebooks, leave them unexpanded.
    """
    path = Path(path_or_pattern).expanduser()
    if path.is_dir():
        paths = _list_directory(path)
    else:
        paths = [path] if path.exists() else list(map(Path, glob.glob(str(path))))  # noqa: PTH207
    if not paths:
        raise InputError(
            f"{path_or_pattern}: There is no {'data file in it' if path.is_dir() else 'such file'}."
        )
    return sorted(paths)


def _list_items(data: object) -> list[Any]:
    """Return the items of `data` if it is a list or a tuple, or else `data` as the only item."""
    return list(data) if isinstance(data, list | tuple) else [data]


def resolve_data_paths(data: object) -> list[Path]:
    """Return the files that `data` refers to, or [] if it is an in-memory table."""
    items = _list_items(data)
    path_items = [item for item in items if isinstance(item, str | os.PathLike)]
    return (
        [path for item in path_items for path in _expand_path(item)]
        if len(path_items) == len(items)
        else []
    )


def load_tables(data: object) -> Job[list[RawTable]]:
    """Read each file that `data` refers to, or convert `data` if it is an in-memory table."""
    if not (paths := resolve_data_paths(data)):
        return [table_from(data)]
    limits.enforce_data_limit(limits.MAX_FILES, len(paths), "files")
    limits.enforce_data_limit(
        limits.MAX_BYTES, sum(path.stat().st_size for path in paths), "bytes in all"
    )
    # Names include the directory only if it may identify a participant or a group.
    arguments = {Path(item).expanduser() for item in _list_items(data)}
    is_nested = any(not arguments.isdisjoint(path.parent.parents) for path in paths)
    omits_directories = not is_nested and len({path.name for path in paths}) == len(paths)
    jobs = (
        read_table(path.name if omits_directories else path.as_posix(), path.read_bytes())
        for path in paths
    )
    return (yield from run_jobs(jobs, [1] * len(paths)))
