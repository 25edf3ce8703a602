"""The file formats in which a simulated study is saved."""

import csv
import io
import json
from typing import NamedTuple

import openpyxl


class FileFormat(NamedTuple):
    """How a table is saved."""

    suffix: str
    delimiter: str = ","
    encoding: str = "utf-8"
    line_ending: str = "\n"
    decimal_mark: str = "."

    def encode_table(self, header, rows):
        """Return the content of a file with the row `header`, followed by `rows`."""
        if self.suffix == "json":
            return json.dumps([dict(zip(header, row, strict=True)) for row in rows]).encode()
        if self.suffix == "xlsx":
            workbook, content = openpyxl.Workbook(), io.BytesIO()
            for row in (header, *rows):
                workbook.active.append([None if cell == "" else cell for cell in row])
            workbook.save(content)
            return content.getvalue()
        text = io.StringIO()
        writer = csv.writer(text, delimiter=self.delimiter, lineterminator=self.line_ending)
        writer.writerow(header)
        writer.writerows(
            [
                str(cell).replace(".", self.decimal_mark) if type(cell) is float else cell
                for cell in row
            ]
            for row in rows
        )
        return text.getvalue().encode(self.encoding)


BIDS_FORMAT = FileFormat("tsv", "\t")
_WEIGHT_BY_FORMAT = {
    FileFormat("csv"): 10,
    FileFormat("csv", encoding="utf-8-sig", line_ending="\r\n"): 3,
    FileFormat("csv", ";", "cp1252", "\r\n", ","): 2,
    FileFormat("txt", "\t"): 1,
    FileFormat("txt", "\t", "utf-16", "\r\n"): 1,
    BIDS_FORMAT: 2,
    FileFormat("json"): 1,
}
_MAX_WORKBOOK_ROW_COUNT = 500


def sample_file_format(rng, row_count):
    """Return a random `FileFormat`. Only a small `row_count` gets a workbook, which is slow."""
    if row_count <= _MAX_WORKBOOK_ROW_COUNT and rng.random() < 0.1:
        return FileFormat("xlsx")
    return rng.choices(list(_WEIGHT_BY_FORMAT), list(_WEIGHT_BY_FORMAT.values()))[0]
