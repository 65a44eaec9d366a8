"""Tables as people save them give the same cells as a clean one, or a fault that names the cause."""

from datetime import date, datetime, time

import pytest

from osdu_ingest.inputs.tables import grid
from osdu_ingest.inputs.tables import workbook as workbook_module
from osdu_ingest.inputs.tables.grid import TableFault, open_table
from osdu_ingest.records.limits import MAX_CELL_CHARACTERS, MAX_TABLE_COLUMNS
from tests.support.workbooks import with_xml, workbook

CLEAN = "id,Name,Depth\n007,Åsgard,12\n008,Troll,\n"
CELLS = [["007", "Åsgard", "12"], ["008", "Troll", ""]]
WELLS = [["id", "Name"], ["a", "A"]]


def rows(content, wanted=(), name="t.csv", **options):
    return list(open_table(name, content.encode() if isinstance(content, str) else content, wanted, **options).rows())


def cells(*arguments, **options):
    found = rows(*arguments, **options)
    assert [row.fault for row in found if row.fault] == []
    return [row.cells for row in found]


@pytest.mark.parametrize("wanted", [(), ["id"], ["id", "name", "DEPTH"]])
@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        *(f"\ufeff{CLEAN}".encode(name) for name in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le")),
        *(CLEAN.replace(",", delimiter) for delimiter in (";", "\t", "|", " , ")),
        *(CLEAN.replace("\n", end) for end in ("\r\n", "\r", ",\n", "\n\n,,\n")),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Wells\nExported, 2024\n\n" + CLEAN,
        "Wells, all of them;;\n" + CLEAN.replace(",", ";"),
        "id,Name,Depth\n007,Åsgard,12,\n008,Troll,,\n",
        '"id", "Name",Depth\n"007", "Åsgard",12\n008,Troll',
    ],
)
def test_each_way_to_save_gives_the_same_cells(content, wanted):
    assert cells(content, wanted) == CELLS


def test_decimal_commas_do_not_pass_for_the_delimiter():
    assert cells("x;y\n1,5;2,5\n3,5;4,5\n") == [["1,5", "2,5"], ["3,5", "4,5"]]


def test_columns_are_found_whatever_their_case_spaces_and_accents():
    table = open_table("t.csv", " Well Name ,A\u030ar\n".encode(), ())
    assert [table.column(name) for name in ("wellname", "år", "other")] == [0, 1, None]


def test_rows_have_the_numbers_that_a_spreadsheet_shows_and_can_be_read_twice():
    table = open_table("t.csv", b'Title\n\na,b\n1,"two\nlines"\n\n3,4\n', ())
    assert [row.number for row in table.rows()] == [row.number for row in table.rows()] == [4, 6]


def test_an_encoding_is_named_and_never_guessed_but_a_mark_overrules_it():
    with pytest.raises(TableFault, match=r"not UTF-8 \(byte 0xC5 on line 2\).*--encoding"):
        rows(CLEAN.encode("cp1252"))
    assert cells(CLEAN.encode("cp1252"), encoding="cp1252") == CELLS
    assert cells(CLEAN.encode("utf-8-sig"), encoding="cp1252") == CELLS


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "empty"),
        ("a,b\n".encode("utf-16-le"), {}, "zero bytes.*--encoding"),
        (CLEAN, {"encoding": "base64"}, "names no encoding"),
        ("Name,id, name\n1,2,3", {}, 'row 1 has the column "name" twice'),
        ('a,b\n1,2\n3,"open\n5,6\n', {}, "Row 3 has a quoted cell that is not closed"),
        pytest.param("a,b\n1," + "x" * (MAX_CELL_CHARACTERS + 1), {}, "row 2 has more than 131,072", id="cell"),
        pytest.param(",".join(f"c{n}" for n in range(MAX_TABLE_COLUMNS + 1)), {}, "2,000 columns", id="columns"),
        (CLEAN, {"name": "t.xlsx"}, r"not an \.xlsx workbook"),
    ],
)
def test_a_table_that_cannot_be_read_names_the_cause(content, options, message):
    with pytest.raises(TableFault, match=message):
        rows(content, **options)


@pytest.mark.parametrize(
    ("row", "fault"),
    [
        ("c,3,5,x", "has 4 cells, but the header names 3 columns"),
        ("c,3,5,", "has 4 cells"),
        ("name,depth,remark", "repeats the header"),
        ("Total,3,", "totals"),
    ],
)
def test_a_faulty_row_costs_only_itself(row, fault):
    *sound, last = rows(f"name,depth,remark\na,1,\nb,2,\n{row}\n")
    assert [row.fault for row in sound] == [None, None]
    assert fault in last.fault


@pytest.mark.parametrize(
    "units",
    [",m,degC", "-,[m],(°C)", "Units,ft,deg F", "name,kg/m3,ohm.m", ",mMD,furlongs", ",1,g/cm³", ",dd.mm.yyyy,"],
)
def test_a_row_of_units_is_a_fault_unless_the_map_says_what_it_is(units):
    content = f"well,depth,heat\n{units}\na,1.5,20\nb,,21\n"
    first, *others = rows(content)
    assert "units of the columns" in first.fault
    assert "$units_row: true" in first.fault
    assert cells(content, units_row=True) == [row.cells for row in others]
    assert len(cells(content, units_row=False)) == 3


@pytest.mark.parametrize(
    "content",
    [
        "code,name\nm,metre\nft,foot\n",
        "code,factor\nm,1\nft,0.3048\n",
        "well,depth\nHeron,m\nTern,2\n",
        "well,depth\nC,n/a\nD,2\n",
        "well,depth,heat\nC,m,20\nD,2,21\n",
    ],
)
def test_data_that_looks_a_little_like_units_is_data(content):
    assert len(cells(content)) == 2


def test_a_declared_row_of_units_may_hold_any_words_but_a_row_with_numbers_is_never_skipped():
    assert cells("well,depth\nits name,fathoms\na,1\n", units_row=True) == [["a", "1"]]
    assert cells("well,depth\na,1\nb,2\n", units_row=True) == [["a", "1"], ["b", "2"]]


def test_an_operator_called_total_is_a_row_like_any_other():
    assert cells("name,number\nShell,1\nEni,2\nTotal,7\n")[-1] == ["Total", "7"]


def test_the_limits_on_rows_and_unpacked_size(monkeypatch):
    monkeypatch.setattr(grid, "MAX_TABLE_ROWS", 2)
    with pytest.raises(TableFault, match="more than 2 rows") as fault:
        rows(CLEAN)
    assert fault.value.code == "limit-exceeded"
    monkeypatch.setattr(workbook_module, "MAX_UNPACKED_WORKBOOK_BYTES", 2**20)
    padded = with_xml(workbook(Wells=WELLS), b"<sheetData>", b"<sheetData>" + b" " * 2**20)
    with pytest.raises(TableFault, match="unpacks to more than 1 MiB"):
        rows(padded, name="t.xlsx")


def test_a_workbook_gives_typed_cells():
    values = [" x ", 7, 1.5, True, date(2020, 3, 4), datetime(2020, 3, 4, 5, 6), time(7, 8), None, 7]
    content = workbook({"I3": "000"}, Wells=[["Title"], list("abcdefghi"), values])
    assert cells(content, name="t.xlsx") == [["x", *values[1:7], "", "007"]]


def test_a_workbook_that_understates_its_size_is_read_whole():
    content = with_xml(workbook(Wells=WELLS), b'ref="A1:B2"', b'ref="A1:A1"')
    assert cells(content, name="t.xlsx") == [["a", "A"]]


def test_a_formula_is_its_saved_value_and_a_fault_without_one():
    content = workbook(Wells=[["id", "Name"], ["a", "=1+1"], ["b", "=T(1)"], ["c", "=2+2"], ["d", "#DIV/0!"]])
    content = with_xml(content, b"<f>1+1</f><v/>", b"<f>1+1</f><v>2</v>")
    content = with_xml(content, b'<c r="B3">', b'<c r="B3" t="str">')
    saved, empty, unsaved, error = rows(content, name="t.xlsx")
    assert [(saved.cells, saved.fault), (empty.cells, empty.fault)] == [(["a", 2], None), (["b", ""], None)]
    assert unsaved.fault.startswith("Cell B4 holds a formula without a value.")
    assert error.fault == "Cell B5 holds the error #DIV/0!."


def test_the_sheet_is_the_one_with_the_columns_or_the_one_named():
    content = workbook(hidden=["Old"], Notes=[["Read me"]], Empty=[], Wells=WELLS, Old=WELLS)
    assert open_table("t.xlsx", content, ["id", "Name"]).sheet == "Wells"
    assert open_table("t.xlsx", content, (), sheet="old").sheet == "Old"
    with pytest.raises(TableFault, match=r'no sheet "New". Its sheets are "Notes", "Empty"'):
        open_table("t.xlsx", content, (), sheet="New")


def test_sheets_that_fit_alike_are_not_chosen_between():
    with pytest.raises(TableFault, match=r'"North", "South". Choose one with --sheet'):
        open_table("t.xlsx", workbook(North=WELLS, South=WELLS), ["id", "Name"])
