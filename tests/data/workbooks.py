"""Builders of workbooks for the data import tests."""

import io
import zipfile

from openpyxl import Workbook


def build_workbook(merged_ranges=(), **sheets):
    """Return the bytes of an .xlsx file with one sheet of rows for each keyword argument."""
    excel_workbook, buffer = Workbook(), io.BytesIO()
    excel_workbook.remove(excel_workbook.active)
    for title, rows in sheets.items():
        sheet = excel_workbook.create_sheet(title)
        for row in rows:
            sheet.append(row)
        sheet["A2"].number_format = "00"
        for reference in merged_ranges:
            sheet.merge_cells(reference)
    excel_workbook.save(buffer)
    return buffer.getvalue()


def replace_in_workbook(content, *replacements):
    """Return the workbook `content` with each (old, new) pair of bytes replaced in its XML."""
    source, buffer = zipfile.ZipFile(io.BytesIO(content)), io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in source.namelist():
            xml = source.read(path)
            for old, new in replacements:
                xml = xml.replace(old, new)
            archive.writestr(path, xml)
    return buffer.getvalue()
