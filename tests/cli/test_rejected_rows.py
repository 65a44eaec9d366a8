"""The rows that `--rejected FILE.csv` gives back load as they are once corrected."""

import csv
from datetime import date

import pytest

from osdu_ingest import LoadOptions, ingest
from osdu_ingest.common.formulas import FORMULA_STARTS
from osdu_ingest.errors import UsageError
from tests.support.builders import OWNERS, VIEWERS, wells
from tests.support.loading import counts, settings_for, write_json
from tests.support.workbooks import workbook

WELL, WELLBORE = (f"example:wks:master-data--{name}:1.0.0" for name in ("Well", "Wellbore"))
TOPS = {"id": "{{id}}", "kind": WELLBORE, "data": {"Name": "{{id}}", "Tops": {"$each": "{{Depth | number}}"}}}
STAMPS = LoadOptions(owners=[OWNERS], viewers=[VIEWERS], legal_tags=["opendes-public"], countries=["NO"])


def wellbore(**data):
    return {"id": "{{id}}", "kind": WELLBORE, "data": {"Name": "{{Name}}", "Depth": "{{Depth}}", **data}}


class Desk:
    """Loads a table, and then its rejected rows."""

    def __init__(self, sandbox, folder):
        self.sandbox, self.folder, self.returned = sandbox, folder, folder / "rejected.csv"

    def load(self, content, name="t.csv", **how):
        self.how = {"settings": settings_for(self.sandbox), "options": STAMPS} | (how or {"kind": WELLBORE})
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return ingest(self.folder / name, rejected_to=self.returned, **self.how)

    def rows(self, delimiter=","):
        with self.returned.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.reader(file, delimiter=delimiter))

    def correct(self, old, new):
        self.returned.write_bytes(self.returned.read_bytes().replace(old.encode(), new.encode()))
        return counts(ingest(self.returned, rejected_to=self.folder / "again.csv", **self.how))

    def data(self, key):
        return self.sandbox.records()[f"opendes:master-data--Wellbore:{key}"]["data"]


@pytest.fixture
def desk(sandbox, tmp_path):
    return Desk(sandbox, tmp_path)


def test_only_the_rejected_rows_come_back_and_load_once_corrected(desk):
    content = "Wells\nid;Name;Depth\na;A;1,5\nb;Åse;deep\n".encode("cp1252")
    desk.load(content, kind=WELLBORE, encoding="cp1252")
    header, (findings, *cells) = desk.rows(";")
    assert (header, cells) == (["osdu-ingest findings", "id", "Name", "Depth"], ["b", "Åse", "deep"])
    assert findings.startswith("Row 4: ")
    assert "is not a number" in findings
    assert desk.correct(";deep", ";2,5") == {"created": 1}
    assert desk.data("b") == {"Name": "Åse", "Depth": 2.5}


@pytest.mark.parametrize(
    "text", ["=1+1", "+A1", "-x", "@SUM(A1)", "'=1", "''=1", "'tis", "a;=1", "a,=1", "a\n=1", "-5"]
)
def test_a_formula_stays_text_and_loads_as_it_was(desk, text):
    desk.load(f'id,Name,Depth\na,"{text}",deep\n')
    for delimiter in ",;":
        cells = [cell for row in desk.rows(delimiter) for cell in row]
        assert [cell for cell in cells if cell.startswith(FORMULA_STARTS) and cell != "-5"] == []
    assert desk.correct(",deep", ",1") == {"created": 1}
    assert desk.data("a")["Name"] == text


def test_a_record_that_collects_keeps_all_its_rows_even_if_it_was_sound(desk):
    tops = {"id": "{{Set}}", "kind": WELLBORE, "data": {"Name": "{{Set}}", "Tops": {"$each": "{{Name}}"}}}
    desk.load("id,Name,Depth,Set\na,A,1,s\nb,B,2,t\nc,C,deep,s\n", map=[wellbore(), tops])
    assert [row[1] for row in desk.rows()] == ["id", "a", "c"]
    assert desk.correct(",deep", ",3") == {"created": 1, "unchanged": 2}
    assert desk.data("s")["Tops"] == ["A", "C"]


def test_a_rejected_record_that_collects_comes_back_whole(desk):
    desk.load("id,Depth\na,1\nb,2\na,deep\n", map=[TOPS])
    assert desk.correct(",deep", ",3") == {"created": 1}
    assert desk.data("a")["Tops"] == [1, 3]


@pytest.mark.parametrize("row", ["c,deep", ",3"])
def test_a_row_that_moves_to_a_stored_record_does_not_replace_its_list(desk, row):
    desk.load(f"id,Depth\nb,1\nb,2\n{row}\n", map=[TOPS])
    assert desk.correct(f",{row}", ",b,3") == {"rejected": 1}
    [finding] = ingest(desk.folder / "again.csv", **desk.how).rejected[0].findings
    assert (finding.code, finding.path) == ("incomplete-list", "/data/Tops")
    assert "would remove 2 items from the stored list Tops" in finding.message
    assert desk.data("b")["Tops"] == [1, 2]


def test_a_row_may_move_to_a_new_record_or_to_one_that_came_back_whole(desk):
    desk.load("id,Depth\na,1\na,2\n", map=[TOPS])
    desk.load("id,Depth\na,5\na,deep\nb,deep\nc,7\nc,deep\n", map=[TOPS])
    desk.returned.write_bytes(desk.returned.read_bytes().replace(b",b,", b",a,").replace(b",c,", b",d,"))
    assert desk.correct(",deep", ",6") == {"created": 1, "updated": 1}
    assert (desk.data("a")["Tops"], desk.data("d")["Tops"]) == ([5, 6, 6], [7, 6])


def test_removing_a_row_that_came_along_does_not_remove_its_stored_item(desk):
    tops = {"id": "{{Set}}", "kind": WELLBORE, "data": {"Name": "{{Set}}", "Tops": {"$each": "{{Name}}"}}}
    desk.load("id,Name,Depth,Set\na,A,1,s\nc,C,deep,s\n", map=[wellbore(), tops])
    header, _, rejected = desk.returned.read_bytes().splitlines(keepends=True)
    desk.returned.write_bytes(header + rejected)
    assert desk.correct(",deep", ",3") == {"created": 1, "rejected": 1}
    assert desk.data("s")["Tops"] == ["A", "C"]


def test_a_returned_file_without_marks_may_add_to_a_stored_list(desk):
    desk.load("id,Depth\na,1\n", map=[TOPS])
    assert counts(desk.load("osdu-ingest findings,id,Depth\nRow 2,a,1\nRow 3,a,2\n", map=[TOPS])) == {"updated": 1}


def test_a_returned_file_prunes_nothing(desk):
    options = STAMPS.model_copy(update={"name": "wells", "prune": True, "max_prune": 100})
    desk.load("id,Name,Depth\na,A,1\nb,B,deep\n", kind=WELLBORE, options=options)
    assert desk.correct(",deep", ",2") == {"created": 1}
    assert desk.data("a")["Depth"] == 1


def test_a_returned_row_of_units_stays_rejected_until_the_map_skips_it(desk):
    desk.load("id,Name,Depth\n,,m\na,A,1\nb,B,2\nc,C,deep\n", map=[wellbore()])
    assert desk.correct(",deep", ",3") == {"created": 1, "rejected": 1}
    desk.how["map"].append({"$units_row": True})
    assert desk.correct("", "") == {"unchanged": 1}


def test_the_first_returned_row_is_not_skipped_as_units(desk):
    desk.load("id,Name,Depth\n,,m\na,A,deep\n", map=[{"$units_row": True}, wellbore(Depth="{{Depth | number}}")])
    assert desk.correct(",deep", ",") == {"created": 1}


def test_an_error_in_an_unused_column_does_not_keep_a_returned_row_from_loading(desk):
    desk.load(workbook(Wells=[["id", "Name", "Depth", "Note"], ["a", "A", "deep", "#N/A"]]), "t.xlsx", map=[wellbore()])
    assert desk.correct(",deep", ",1") == {"created": 1}


def test_a_sound_record_that_many_rows_repeat_brings_none_of_them_along(desk):
    well = {"id": "{{Well}}", "kind": WELL, "data": {"Name": "{{Well}}"}}
    desk.load("id,Name,Depth,Well\na,A,1,w\nb,B,deep,w\n", map=[well, wellbore()])
    assert [row[1] for row in desk.rows()] == ["id", "b"]


def test_a_row_that_settles_how_a_column_is_written_comes_along(desk):
    desk.load('id,Name,Depth\na,A,7\nb,B,"1,5"\nc,,1.234\n')
    assert [row[1] for row in desk.rows()] == ["id", "b", "c"]
    assert desk.correct(",c,,", ",c,C,") == {"created": 1, "unchanged": 1}
    assert desk.data("c")["Depth"] == 1234


def test_a_row_that_settles_day_and_month_comes_along(desk):
    spud = wellbore(Spud="{{Spud | zone('UTC')}}")
    desk.load("id,Name,Depth,Spud\na,A,1,25/04/2020\nb,B,deep,03/04/2020\n", map=[spud])
    assert desk.correct(",deep", ",1") == {"created": 1, "unchanged": 1}
    assert desk.data("b")["Spud"].startswith("2020-04-03")


def test_a_workbooks_cells_keep_their_values_and_its_errors_stay_errors(desk):
    rows = [["id", "Name", "Depth", "Day"], ["a", "#N/A", 1.234, date(2020, 3, 4)]]
    template = wellbore(Depth="{{Depth | number(',')}}", Day="{{Day}}")
    desk.load(workbook(Notes=[["Read me"]], Wells=rows), "t.xlsx", map=[template])
    assert desk.correct("", "") == {"rejected": 1}
    assert desk.correct(",#N/A", ",A") == {"created": 1}
    assert desk.data("a") == {"Name": "A", "Depth": 1.234, "Day": "2020-03-04"}


def test_rows_with_a_surplus_cell_stay_rejected_until_corrected(desk):
    desk.load("id,Depth,Name\na,1,A\nb,1,5,\nc,2,5,\n")
    assert desk.correct("", "") == {"rejected": 2}
    with (desk.folder / "again.csv").open(encoding="utf-8-sig") as again:
        assert [row[1:] for row in csv.reader(again)] == [row[1:] for row in desk.rows()]


@pytest.mark.parametrize("content", ["id,Name\na,A\n", 'id,Name\na,"A\n'])
def test_without_rejected_rows_no_earlier_ones_are_left(desk, content):
    desk.returned.write_text("old\nrows\n")
    desk.load(content)
    assert len(desk.rows()) == 1


def test_loading_a_returned_file_without_rows_says_so(desk):
    desk.load("id,Name\na,A\n")
    [file] = ingest(desk.returned, **desk.how).rejected_files
    assert file.findings[0].message == "No row below the table's header gives a record."


@pytest.mark.parametrize(
    ("sources", "output"), [(["a.csv", "b.csv"], "r.csv"), (["w.json"], "r.csv"), (["a.csv"], "r.xlsx")]
)
def test_sources_that_cannot_give_one_csv_are_refused_before_the_load(sandbox, tmp_path, sources, output):
    write_json(tmp_path / "w.json", wells(1))
    for name in "ab":
        (tmp_path / f"{name}.csv").write_text(f"id,Name\n{name},A\n")
    paths = [tmp_path / name for name in sources]
    with pytest.raises(UsageError, match=r"one table|only as CSV"):
        ingest(*paths, settings=settings_for(sandbox), options=STAMPS, kind=WELL, rejected_to=tmp_path / output)
    assert not sandbox.records()
