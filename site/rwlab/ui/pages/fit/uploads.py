"""Uploaded data files. They stay in the tab's memory, and never reach a URL or browser storage."""

import json
from collections.abc import Callable
from functools import cache, partial
from importlib import import_module
from pathlib import Path

from rwcore.common.errors import InputError
from rwcore.common.job import scale_progress
from rwcore.data import DataError, RawTable, is_workbook, limits, read_table
from rwcore.data.readers.file_names import select_data_files
from rwlab.ui.framework.dom_patch import RenderStream
from rwlab.ui.framework.lazy_import import fetch
from rwlab.ui.framework.page import JobCache
from rwlab.ui.framework.session_local import SessionLocal
from rwlab.ui.pages.fit.examples import EXAMPLES
from rwlab.ui.pages.fit.overrides import TableSchemas

MAX_FILTER_VALUES = limits.MAX_PARTICIPANTS
"""The maximum number of distinct values in a filtered column."""


class UploadedFile:
    """A data file that is parsed on demand, into either `table` or `error_message`."""

    def __init__(self, name: str, load_bytes: Callable[[], bytes]) -> None:
        self.name, self._load_bytes = name, cache(load_bytes)
        self.table: RawTable | None = None
        self.error_message = ""
        self._parse_cache: JobCache[RawTable] = JobCache()

    def parse(self, start: float, fraction: float) -> RenderStream:
        """Parse the file once, reporting progress from `start` to `start + fraction`."""
        if self.table or self.error_message:
            return
        yield start
        if is_workbook(self.name, self._load_bytes()):
            yield from fetch("rwcore.data.readers.xlsx_reader")
            import_module("rwcore.data.readers.xlsx_reader")
        try:
            parse_job = self._parse_cache.run_cached(
                self.name, lambda: read_table(self.name, self._load_bytes())
            )
            self.table = yield from scale_progress(parse_job, start, fraction)
        except DataError as error:
            self.error_message = str(error)
        self._load_bytes.cache_clear()

    def is_error_source(self, source_name: str) -> bool:
        """Return whether parsing failed, or `source_name` is this file or one of its sheets."""
        sheets = self.table.sheets if self.table else ()
        return bool(self.error_message) or source_name in (
            self.name,
            *(sheet.name for sheet in sheets),
        )


def _read_and_delete(path: Path) -> bytes:
    content = path.read_bytes()
    path.unlink()
    return content


def collect_uploads(directory: str) -> tuple[UploadedFile, ...]:
    """Return the files in `directory`, sorted by name.

    scripts/files.js writes them to Pyodide's file system, named by index, with their real names in
    names.json. Each is deleted when it is read. A file from a directory is named by its relative
    path, and is omitted unless `select_data_files` selects it.
    """
    directory_path = Path(directory)
    if not (directory_path / "names.json").exists():
        raise InputError("Files do not outlast a reload. Open them again.")
    names = json.loads(_read_and_delete(directory_path / "names.json"))
    selected_paths = set(select_data_files(name for name in names if "/" in name))
    files = []
    for index, name in enumerate(names):
        content_path = directory_path / str(index)
        if "/" not in name or name in selected_paths:
            files.append(UploadedFile(name, partial(_read_and_delete, content_path)))
        else:
            content_path.unlink()
    if not files:
        raise InputError("Nothing was opened: that folder has no data file.")
    return tuple(sorted(files, key=lambda file: file.name))


_EXAMPLE_FILES = SessionLocal(dict[str, UploadedFile])


def get_example_files(name: str) -> tuple[UploadedFile, ...]:
    """Return the file of example `name`: one object per session, as it is a cache key."""
    files, dataset = _EXAMPLE_FILES.get(), EXAMPLES[name]
    if name not in files:
        files[name] = UploadedFile(dataset.file_name, lambda: dataset.generate_csv().encode())
    return (files[name],)


def parse_files(files: tuple[UploadedFile, ...]) -> RenderStream:
    """Parse those of `files` that have not been parsed yet."""
    for index, file in enumerate(files):
        yield from file.parse(index / len(files), 1 / len(files))


def list_tables(files: tuple[UploadedFile, ...]) -> list[RawTable]:
    """Return the tables of the files that were parsed successfully."""
    return [file.table for file in files if file.table]


def get_schemas(files: tuple[UploadedFile, ...]) -> TableSchemas:
    """Return the distinct sets of headings in `files`, or none if a file has yet to be parsed."""
    if not all(file.table or file.error_message for file in files):
        return frozenset()
    heading_rows = {
        sheet.headings + (sheet.reshaped.headings if sheet.reshaped else ())
        for table in list_tables(files)
        for sheet in table.sheets
    }
    return frozenset(map(frozenset, heading_rows))


def list_headings(files: tuple[UploadedFile, ...]) -> list[str]:
    """Return the distinct column headings of `files`, in order of appearance."""
    return list(
        dict.fromkeys(heading for table in list_tables(files) for heading in table.headings)
    )


def list_column_values(
    files: tuple[UploadedFile, ...], heading: str, max_count: int = MAX_FILTER_VALUES
) -> list[str]:
    """Return up to `max_count` distinct values of the column `heading`, in order of appearance."""
    values = (
        value
        for table in list_tables(files)
        for value in table.get_distinct_values(heading, max_count)
    )
    return list(dict.fromkeys(values))[:max_count]
