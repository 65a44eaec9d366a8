"""Splits CSV and TSV files into rows."""

import codecs
import csv
import io
from collections.abc import Iterator
from functools import partial
from itertools import chain

from osdu_ingest.inputs.tables.cells import Cell, Grid, Row, TableFault, oversized_cell

_DELIMITERS = ",;\t|"
_ENCODING_BY_MARK = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF32_LE: "utf-32",  # begins like the mark of UTF-16, so it must come first
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_EXCEL_HINTS = frozenset(f"sep={delimiter}" for delimiter in _DELIMITERS)


def delimited_grids(content: bytes, encoding: str | None) -> list[Grid]:
    """Gives a grid for each delimiter that the file may have. A byte order mark overrules `encoding`."""
    marked = (name for mark, name in _ENCODING_BY_MARK.items() if content.startswith(mark))
    encoding = next(marked, encoding or "utf-8")
    _require_text(content, encoding)
    return [Grid(partial(_rows, content, encoding, delimiter), delimiter=delimiter) for delimiter in _DELIMITERS]


def _require_text(content: bytes, encoding: str) -> None:
    remedy = "Save it as CSV in UTF-8, or name its encoding with --encoding, such as --encoding cp1252."
    name = encoding.removesuffix("-sig").upper()
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as bad:
        line = bad.object[: bad.start].decode(encoding, "replace").count("\n") + 1
        place = f"byte 0x{bad.object[bad.start]:02X} on line {line}"
        raise TableFault(f"The file is not {name} ({place}). {remedy}") from None
    except (LookupError, UnicodeError):
        raise TableFault(f"--encoding {encoding} names no encoding of text files. Try cp1252 or utf-16-le.") from None
    if "\0" in text:
        raise TableFault(f"The file holds zero bytes, so it is not text in {name}. {remedy}")


def _rows(content: bytes, encoding: str, delimiter: str) -> Iterator[Row]:
    text = io.TextIOWrapper(io.BytesIO(content), encoding, newline="")
    first = text.readline()
    lines = text if first.rstrip("\r\n") in _EXCEL_HINTS else chain([first], text)  # Excel hides that line
    number = 0
    try:
        # Unless it is strict, the parser takes all rows after an unclosed quote for one cell.
        for number, texts in enumerate(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True), 1):
            cells: list[Cell] = list(map(str.strip, texts))
            if any(cells):
                yield Row(number, cells)
    except csv.Error as error:
        if "field limit" in str(error):
            fault = oversized_cell(number + 1)
            raise TableFault(f"{fault} A closing quote may be missing.", fault.code) from None
        raise TableFault(
            f"Row {number + 1} has a quoted cell that is not closed, or has text after its closing quote. "
            'Write a quote inside a quoted cell twice, as in "7"" casing".'
        ) from None
