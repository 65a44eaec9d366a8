"""Workbooks for the tests."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook


def workbook(formats=None, hidden=(), **sheets):
    """The bytes of an .xlsx file with these rows on each sheet. `formats` are number formats by cell."""
    book = Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        sheet.sheet_state = "hidden" if name in hidden else "visible"
        for row in rows:
            sheet.append(row)
        for cell, number_format in (formats or {}).items():
            sheet[cell].number_format = number_format
    book.save(content := io.BytesIO())
    return content.getvalue()


def with_xml(content, old, new):
    """The workbook with a piece of its first sheet replaced, as another program would have written it."""
    with ZipFile(io.BytesIO(content)) as source, ZipFile(changed := io.BytesIO(), "w", ZIP_DEFLATED) as target:
        for name in source.namelist():
            member = source.read(name)
            if name.endswith("sheet1.xml"):
                member = member.replace(b" />", b"/>").replace(b"<v></v>", b"<v/>")
                assert old in member
                member = member.replace(old, new)
            target.writestr(name, member)
    return changed.getvalue()
