"""A scan of a workbook's zip archive, for size limits and for what openpyxl does not report."""

import io
import re
import zipfile
from dataclasses import dataclass, field

from rwcore.common.job import Job
from rwcore.data import limits
from rwcore.data.errors import CellLocation

_BYTE_CHUNK_SIZE = 300_000
_MIN_RATIO_CHECK_BYTES = 5_000_000
_FORMULA_TAG_PATTERN = re.compile(rb"[<:]f[ >]")
_ROW_TAG_PATTERN = re.compile(rb"[<:]row[ >]")
_MERGED_RANGE_PATTERN = re.compile(rb'mergeCell ref="([A-Z]{1,3}[0-9]{1,7}:[A-Z]{1,3}[0-9]{1,7})"')
_NONZERO_RESULT_PATTERN = re.compile(
    rb'<c r="([A-Z]{1,3})[0-9]++"[^<>]*+><f[^<>]*+>[^<]*+</f><v>(?!0<)[^<]'
)
_RECALCULATION_PATTERN = re.compile(rb'fullCalcOnLoad="(1|true)"')
_STRICT_NAMESPACE_PATTERN = re.compile(rb"http://purl\.oclc\.org/ooxml/(\w+)/")


@dataclass
class WorksheetScan:
    """The features of one worksheet's XML."""

    has_formulas: bool = False
    calculated_columns: set[str] = field(default_factory=set)
    """The letters of the columns in which some formula has a saved result other than 0."""
    merged_ranges: set[str] = field(default_factory=set)
    """References such as A2:A21."""


def _enforce_size_limits(name: str, archive: zipfile.ZipFile) -> None:
    """Enforce the limits on the declared sizes, past which `zipfile` never reads."""
    location, members = CellLocation(name), archive.infolist()
    total_size = sum(member.file_size for member in members)
    limits.enforce_data_limit(
        limits.MAX_UNCOMPRESSED_BYTES, total_size, "bytes once unpacked", location
    )
    members = [member for member in members if "/media/" not in member.filename]
    metadata_size = sum(
        member.file_size for member in members if "worksheets/" not in member.filename
    )
    limits.enforce_data_limit(
        limits.MAX_WORKBOOK_METADATA_BYTES, metadata_size, "bytes of text", location
    )
    if (parsed_size := sum(member.file_size for member in members)) > _MIN_RATIO_CHECK_BYTES:
        ratio = parsed_size // (sum(member.compress_size for member in members) or 1)
        limits.enforce_data_limit(
            limits.MAX_COMPRESSION_RATIO, ratio, "bytes unpacked for each byte stored", location
        )


def _scan_worksheet(name: str, archive: zipfile.ZipFile, path: str) -> Job[WorksheetScan]:
    """Scan the member `path`, and reject a row that is too long for openpyxl to hold."""
    scan, overlap, tag_count = WorksheetScan(), b"", 0
    with archive.open(path) as file:
        while chunk := file.read(_BYTE_CHUNK_SIZE):
            buffer, overlap = overlap + chunk, chunk[-200:]
            tag_count = 0 if _ROW_TAG_PATTERN.search(buffer) else tag_count + chunk.count(b"<")
            limits.enforce_data_limit(
                limits.MAX_ROW_TAGS, tag_count, "XML tags or more in one row", CellLocation(name)
            )
            scan.merged_ranges.update(map(bytes.decode, _MERGED_RANGE_PATTERN.findall(buffer)))
            if _FORMULA_TAG_PATTERN.search(buffer):
                scan.has_formulas = True
                letters = _NONZERO_RESULT_PATTERN.findall(buffer)
                scan.calculated_columns.update(map(bytes.decode, letters))
            yield 0
    return scan


def scan_worksheets(name: str, archive: zipfile.ZipFile) -> Job[dict[str, WorksheetScan]]:
    """Enforce the size limits, and return the scan of each worksheet by its path in `archive`."""
    _enforce_size_limits(name, archive)
    scans = {}
    for path in dict.fromkeys(archive.namelist()):
        if "worksheets/" in path:
            scans[path] = yield from _scan_worksheet(name, archive, path)
    return scans


def _read_workbook_part(archive: zipfile.ZipFile) -> bytes:
    """Return the XML that lists the sheets, or b"" if it is not at its usual path."""
    return archive.read("xl/workbook.xml") if "xl/workbook.xml" in archive.namelist() else b""


def requests_recalculation(archive: zipfile.ZipFile) -> bool:
    """Return whether the saved results of formulas may be placeholders, as XlsxWriter's 0s are."""
    return _RECALCULATION_PATTERN.search(_read_workbook_part(archive)) is not None


def is_strict_ooxml(archive: zipfile.ZipFile) -> bool:
    """Return whether the workbook uses the namespaces of Strict Open XML."""
    return _STRICT_NAMESPACE_PATTERN.search(_read_workbook_part(archive)) is not None


def convert_strict_ooxml(archive: zipfile.ZipFile) -> Job[bytes]:
    """Return a copy of `archive` with the transitional namespaces, which openpyxl requires."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as converted:
        for path in dict.fromkeys(archive.namelist()):
            with archive.open(path) as source, converted.open(path, "w") as target:
                while chunk := source.read(_BYTE_CHUNK_SIZE):
                    replacement = rb"http://schemas.openxmlformats.org/\1/2006/"
                    target.write(_STRICT_NAMESPACE_PATTERN.sub(replacement, chunk))
                    yield 0
    return buffer.getvalue()
