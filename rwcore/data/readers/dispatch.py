"""File format detection: dispatch to a reader, or reject the file and name a supported format."""

import re
from importlib import import_module

from rwcore.common.job import Job
from rwcore.common.text_decoding import decode_text
from rwcore.data import limits
from rwcore.data.errors import CellLocation, DataError
from rwcore.data.raw_table import RawSheet, RawTable
from rwcore.data.readers.csv_reader import read_delimited_text
from rwcore.data.readers.file_names import JSON_EXTENSIONS
from rwcore.data.readers.json_reader import read_json
from rwcore.data.readers.table_builder import build_table

WORKBOOK_READER_MODULE = "rwcore.data.readers.xlsx_reader"
"""Imported lazily by name, so that the page downloads it and openpyxl only for a workbook."""
_EXPORT_ADVICE = "Export the trials as CSV, with a row for each."
_EPRIME_ADVICE = (
    "Open the .edat file in E-DataAid, or merge several with E-Merge, and export it as "
    "tab-delimited text (File > Export)."
)
_MATLAB_ERROR = (
    "This is a MATLAB file. Put the trials in a table, with a row for each, and save it as CSV "
    "with writetable."
)
_ERROR_BY_EXTENSION = {
    ".psydat": "This is PsychoPy's own format. Use the .csv file that it saved beside it.",
    ".log": "This is a log of events. Use the .csv file that was saved beside it.",
    ".mat": _MATLAB_ERROR,
    ".ods": "This is an OpenDocument spreadsheet. Save it as .xlsx or CSV.",
    ".numbers": f"This is a Numbers document. {_EXPORT_ADVICE}",
    ".sav": f"This is an SPSS file. {_EXPORT_ADVICE}",
    ".rds": "This is an R file. Save the trials with write.csv.",
    ".rdata": "This is an R file. Save the trials with write.csv.",
    **dict.fromkeys(
        (".edat", ".edat2", ".edat3", ".emrg", ".emrg2", ".emrg3"),
        f"This is an E-Prime data file. {_EPRIME_ADVICE}",
    ),
    ".zip": "This is a zip archive. Unpack it, and use the files inside.",
}
_SIGNATURE_LENGTH = 1024
_ERROR_BY_BYTE_SIGNATURE = {
    rb"\xd0\xcf\x11\xe0": "This is an old Excel file (.xls), or one with a password. Save it as "
    ".xlsx with no password, or as CSV.",
    rb"MATLAB [0-9.]+ MAT-file": _MATLAB_ERROR,
}
_ERROR_BY_TEXT_SIGNATURE = {
    r"\s*\*\*\* (Header|LogFrame) Start": f"This is an E-Prime log, not a table. {_EPRIME_ADVICE}",
    r"(?ms)(?=.*^Start Date: )(?=.*^(MSN|Box): )": "This is a MED-PC data file, whose arrays only "
    f"its own program explains. Convert it with MED-PC to Excel (MPC2XL). {_EXPORT_ADVICE}",
    r"(?i)\s*<(!doctype|html|\?xml)": f"This is a web page or XML, not a table. {_EXPORT_ADVICE}",
}
_JSON_START_PATTERN = re.compile(r"""\s*+(\[\s*+)*+(\{\s*+["}]|\]\s*+\Z)|\s*+(\[\s*+){3}""")


def _get_extension(name: str) -> str:
    """Return the lowercase extension of the file name `name`, with its dot."""
    return "." + name.lower().rpartition(".")[2]


def is_workbook(name: str, content: bytes) -> bool:
    """Return whether the file needs `WORKBOOK_READER_MODULE`, even if it is not named .xlsx."""
    return content.startswith(b"PK\x03\x04") and _get_extension(name) not in _ERROR_BY_EXTENSION


def _read_text_file(name: str, content: bytes) -> Job[list[RawSheet]]:
    """Parse JSON or delimited text, or raise a `DataError` that names the actual format."""
    location = CellLocation(name)
    if message := _ERROR_BY_EXTENSION.get(_get_extension(name)):
        raise DataError(message, location)
    for byte_pattern, message in _ERROR_BY_BYTE_SIGNATURE.items():
        if re.match(byte_pattern, content):
            raise DataError(message, location)
    text = decode_text(content, lambda message: DataError(message, location))
    if not text or text.isspace():
        raise DataError("This file is empty.", location)
    for text_pattern, message in _ERROR_BY_TEXT_SIGNATURE.items():
        if re.match(text_pattern, text[:_SIGNATURE_LENGTH], re.ASCII):
            raise DataError(message, location)
    yield 0
    if _get_extension(name) in JSON_EXTENSIONS or _JSON_START_PATTERN.match(
        text[:_SIGNATURE_LENGTH]
    ):
        return (yield from read_json(name, text))
    return [(yield from read_delimited_text(name, text))]


def read_table(name: str, content: bytes) -> Job[RawTable]:
    """Parse one data file into a `RawTable` for `read_trials`.

    The format, the delimiter and the header row are detected from `content`.

    Args:
        name: The file name or relative path, used in messages. Its stem names the participant if
            no column does, and its BIDS entities become columns.
        content: The bytes of an .xlsx workbook, or of text in UTF-8, UTF-16 or Windows-1252 that
            is JSON or is delimited by commas, tabs, semicolons, vertical bars or spaces.

    Returns:
        A job: a generator that yields its progress, from 0 to 1, and returns the table. Run it
        with `rwcore.common.job.finish`.

    Raises:
        DataError: The file has an unsupported format, is malformed, has no data rows, or
            exceeds a size limit.
    """
    limits.enforce_data_limit(limits.MAX_BYTES, len(content), "bytes", CellLocation(name))
    if is_workbook(name, content):
        sheets = yield from import_module(WORKBOOK_READER_MODULE).read_workbook(name, content)
    else:
        sheets = yield from _read_text_file(name, content)
    return (yield from build_table(name, sheets, len(content)))
