"""The rules by which a map or a kind turns rows into records."""

import json
import re
from datetime import datetime

import pytest

from osdu_ingest import LoadOptions, UsageError, ingest, validate
from osdu_ingest.inputs.tables.options import TableOptions
from osdu_ingest.stages.validate import workers
from tests.support.builders import acl, legal
from tests.support.loading import cli, counts, settings_for, write_json
from tests.support.workbooks import workbook

KIND = "test:wks:master-data--Thing:1.0.0"
THING = "opendes:master-data--Thing:"
TEXT, NUMBER = {"type": "string"}, {"type": "number"}
STAMPS = {
    "owners": acl()["owners"],
    "viewers": acl()["viewers"],
    "legal_tags": legal()["legaltags"],
    "countries": ["NO"],
}


def link(*types):
    return TEXT | {"x-osdu-relationship": [{"GroupType": "master-data", "EntityType": each} for each in types]}


FIELDS = {
    "Name": TEXT,
    "Code": TEXT | {"pattern": "^[A-Z]+$"},
    "Depth": NUMBER,
    "Count": {"type": "integer"},
    "Active": {"type": "boolean"},
    "Spud": TEXT | {"format": "date-time"},
    "Day": TEXT | {"format": "date"},
    "ParentID": link("Thing"),
    "OtherID": link("Thing", "Well"),
    "Words": {"type": "array", "items": TEXT},
    "Position": {"type": "array", "items": NUMBER},
    "Tops": {"type": "array", "items": {"type": "object", "properties": {"Name": TEXT, "Depth": NUMBER}}},
    "Context": {
        "oneOf": [
            {"properties": {"Basin": TEXT, "TypeID": link("Thing")}, "required": ["Basin"]},
            {"properties": {"Field": TEXT, "TypeID": TEXT}, "required": ["Field"]},
        ]
    },
    "ExtensionProperties": {"type": "object"},
}


def thing(key="{{key}}", **data):
    return {"id": key, "kind": KIND, "data": data}


@pytest.fixture
def schemas(tmp_path):
    schema = {"x-osdu-schema-source": KIND, "properties": {"data": {"allOf": [{"properties": FIELDS}]}}}
    return write_json(tmp_path / "schemas" / "thing.json", schema).parent


@pytest.fixture
def convert(tmp_path, schemas):
    """Gives the records by their key, and the findings as text."""

    def run(table, *records, name="t.csv", variables=None, **keywords):
        (tmp_path / name).write_bytes(table.encode() if isinstance(table, str) else table)
        keywords = keywords or {"map": list(records)}
        options, resolved = LoadOptions(**STAMPS, variables=variables or {}), tmp_path / "out.json"
        report = validate(
            tmp_path / name, schemas=schemas, partition="opendes", options=options, resolved_to=resolved, **keywords
        )
        manifests = json.loads(resolved.read_text())
        manifests = manifests if isinstance(manifests, list) else [manifests]
        made = [record for manifest in manifests for record in manifest.get("MasterData", ())]
        findings = [
            f"{each.source.rpartition('#')[2]} {finding.code} {finding.path} {finding.message}"
            for each in [*report.rejected, *report.rejected_files]
            for finding in each.findings
        ]
        return {record.get("id", "").removeprefix(THING): record.get("data") for record in made}, findings

    return run


def column(convert, field, cells, filters="", delimiter=","):
    table = f"key{delimiter}v\n" + "".join(f'{key}{delimiter}"{cell}"\n' for key, cell in enumerate(cells))
    records, findings = convert(table, thing(**{field: "{{v" + filters + "}}"}))
    return findings or [data[field] for data in records.values()]


@pytest.mark.parametrize(
    ("field", "cells", "filters", "values"),
    [
        ("Name", [" 007 ", "{{NAMESPACE}}", "{{x}}", "=1+1"], "", ["007", "{{NAMESPACE}}", "{{x}}", "=1+1"]),
        ("Name", ["surrogate-key:a"], "", ["surrogate-key:a"]),
        ("Depth", ["007", "-1.5", "1e3", ".5", "1 234,5"], "", [7, -1.5, 1000, 0.5, 1234.5]),
        ("Depth", ["1,234", "2,5"], "", [1.234, 2.5]),
        ("Depth", ["1,234", "1,234,567"], "", [1234, 1234567]),
        ("Depth", ["1.234", "0,125"], "", [1234, 0.125]),
        ("Depth", ["1.234"], "", [1.234]),
        ("Depth", ["1,234"], "|number(',')", [1.234]),
        ("Count", ["3", "4.0"], "", [3, 4]),
        ("Active", ["YES", "false", "0"], "", [True, False, False]),
        ("Day", ["03/04/2020", "13/04/2020"], "", ["2020-04-03", "2020-04-13"]),
        ("Day", ["03/04/2020", "4/13/2020"], "", ["2020-03-04", "2020-04-13"]),
        ("Day", ["4.4.2020", "20-Mar-1989", "May 3, 2020"], "", ["2020-04-04", "1989-03-20", "2020-05-03"]),
        ("Day", ["03.04.20"], '|date("%d.%m.%y")', ["2020-04-03"]),
        ("Spud", ["2020-04-03", "2020-04-03T10:00+02:00"], "", ["2020-04-03T00:00:00Z", "2020-04-03T10:00:00+02:00"]),
        ("Spud", ["7/13/2020 1:05 PM"], "|zone('Europe/Oslo')", ["2020-07-13T13:05:00+02:00"]),
        ("Spud", ["2020-07-13"], "|zone('Europe/Oslo')", ["2020-07-13T00:00:00Z"]),
        ("Name", ["ab", ""], "| default('n|a') | upper", ["AB", "N|A"]),
        ("Words", ["a; b;", "c"], "|split(';')", [["a", "b"], ["c"]]),
        ("Words", ["a;b"], "", [["a;b"]]),
    ],
)
def test_a_cell_gets_the_type_of_its_field(convert, field, cells, filters, values):
    assert column(convert, field, cells, filters) == values


@pytest.mark.parametrize(
    ("field", "cells", "filters", "cause"),
    [
        ("Depth", ["1,234"], "", "may have decimals or thousands"),
        ("Depth", ["1.234", "1.5", "1,5"], "", "may have decimals or thousands"),
        ("Depth", ["1.5"], "|number(',')", "not a number with the decimal mark ','"),
        *(("Depth", [cell], "", "is not a number") for cell in ("nan", "inf", "1_0", "12 m", "-", ".", "1,2,3")),
        ("Depth", ["1e999"], "", "too large"),
        ("Count", ["1.5"], "", "not a whole number"),
        ("Active", ["maybe"], "", "neither true nor false"),
        ("Day", ["03/04/2020"], "", "the day or the month first"),
        ("Day", ["03/04/2020", "13/04/2020", "04/13/2020"], "", "the day or the month first"),
        ("Day", ["2020-02-30"], "", "is not a date"),
        ("Day", ["13/04/20"], "", "lacks its century"),
        ("Day", ["2020-04-03 10:00"], "", "takes only a date"),
        ("Spud", ["2020-04-03 10:00"], "", "no zone"),
        ("Spud", ["2020-10-25 02:30"], "|zone('Europe/Oslo')", "twice or not at all"),
        ("Spud", ["0001-01-01 00:00"], "|zone('Europe/Berlin')", "too early"),
        ("OtherID", ["7"], "", "several types"),
    ],
)
def test_a_cell_that_does_not_fit_is_a_finding_with_its_row_and_column(convert, field, cells, filters, cause):
    [finding] = column(convert, field, cells, filters)
    assert finding.startswith(f"row/2 invalid-cell /data/{field} Column v: ")
    assert cause in finding


def test_a_point_before_three_digits_is_in_doubt_between_semicolons(convert):
    assert "decimals or thousands" in column(convert, "Depth", ["1.234"], delimiter=";")[0]


@pytest.mark.parametrize("cell", ["15/9 Å~%", "15%2F9 Å~%", f"{THING}15/9 Å~%", f"{THING}15%2F9%20%C3%85%7E%25:"])
def test_a_key_is_encoded_once_in_ids_and_references(convert, cell):
    key = "15%2F9%20%C3%85%7E%25"
    records, findings = convert(f"key,child\n{cell},c\n", thing(Name="n"), thing("{{child}}", ParentID="{{key}}"))
    assert (records, findings) == ({key: {"Name": "n"}, "c": {"ParentID": f"{THING}{key}:"}}, [])


def test_a_cell_inside_a_whole_id_is_encoded(convert):
    whole = "{{NAMESPACE}}:master-data--Thing:{{key}}"
    child = thing("{{key}}-{{n}}", OtherID=whole, ExtensionProperties={"link": whole + ":"})
    records, _ = convert("key,n\na/b,1\n", thing(whole, Name="n"), child)
    assert records["a%2Fb-1"] == {"OtherID": f"{THING}a%2Fb:", "ExtensionProperties": {"link": f"{THING}a%2Fb:"}}


def test_the_other_fields_tell_which_alternative_an_object_is(convert):
    record = thing(Context={"Field": "{{key}}", "TypeID": "Field"})
    assert convert("key,n\na,1\n", record) == ({"a": {"Context": {"Field": "a", "TypeID": "Field"}}}, [])


def test_empty_cells_take_their_field_item_or_record_with_them(convert):
    tops = [{"Name": "TD", "Depth": "{{td}}"}, {"Name": "KB", "Depth": "{{kb}}"}]
    record = thing(Name="{{name}}", Code="X", Tops=tops, ExtensionProperties={"unit": "m", "td": "{{td}}"})
    records, findings = convert("key,name,td,kb,other\na,,,0,x\nb,,,,x\n,,,,x\n", record)
    assert (records, findings) == ({"a": {"Code": "X", "Tops": [{"Name": "KB", "Depth": 0}]}, "b": {"Code": "X"}}, [])


def test_an_empty_id_or_a_gap_in_a_position_rejects_the_record(convert):
    _, findings = convert("key,x,y\n,1,2\nb,,2\n", thing(Position=["{{x}}", "{{y}}"]))
    assert [finding.partition(": ")[0] for finding in findings] == [
        "row/2 invalid-cell /id Column key",
        "row/3 invalid-cell /data/Position/0 Column x",
    ]


def test_equal_records_are_one_and_others_conflict(convert):
    records, findings = convert("key,name\na,A\nb,B\na,A\nb,C\n", thing(Name="{{name}}"))
    assert records["a"] == {"Name": "A"}
    assert [finding.split()[:2] for finding in findings] == [[f"row/{n}", "conflicting-duplicate"] for n in (3, 5)]


TOPS = thing(Name="{{key}}", Tops={"$each": {"Name": "{{top}}", "Depth": "{{md}}"}})


def test_a_list_collects_an_item_from_each_row(convert):
    records, findings = convert("key,top,md\na,,\nb,X,1\na,Y,2\nb,Z,3\nc,,\n", TOPS)
    assert not findings
    assert {key: data.get("Tops") for key, data in records.items()} == {
        "a": [{"Name": "Y", "Depth": 2}],
        "b": [{"Name": "X", "Depth": 1}, {"Name": "Z", "Depth": 3}],
        "c": None,
    }


def test_one_bad_row_rejects_the_record_that_collects_it(convert):
    _, findings = convert("key,top,md\na,X,1\nb,X,1\na,Y,deep\nb,Y,2,5\nc,X,1\n", TOPS)
    assert [finding.partition(":")[0] for finding in findings[1:]] == [
        "row/2 invalid-cell /data/Tops/1/Depth Row 4, column md",
        "row/3 invalid-row  Row 5, one of its rows",
    ]


def test_the_findings_of_later_checks_name_the_column(convert):
    _, findings = convert("key,The Code\na,x\n", thing(Code="{{thecode}}"))
    assert findings[0].startswith("row/2 schema-violation /data/Code Column The Code: ")


def test_a_missing_column_stops_the_file_and_the_nearest_is_named(convert):
    records, [finding] = convert("key,Total depth\na,1\n", thing(Depth="{{total dept}}"))
    assert not records
    assert "missing-column" in finding
    assert '"total dept" (did you mean "Total depth"?)' in finding


def test_lookups_and_variables(convert):
    record = thing(Name="{{s | lookup('state')}}", Code="{{site | upper}}", Count="{{s | lookup('rank', 9)}}")
    lookups = {"$lookups": {"state": {"P&A": "Closed", "-": ""}, "rank": {"P&A": 0}}}
    records, [finding] = convert("key,s\na,P&A\nb,-\nc,?\n", lookups, record, variables={"site": "no"})
    assert records["a"] == {"Name": "Closed", "Code": "NO", "Count": 0}
    assert records["b"] == {"Code": "NO", "Count": 9}
    assert finding.endswith('Column s: "?" is not in the lookup table state.')


def test_each_row_is_its_own_scope_for_surrogate_keys(convert):
    pair = thing("surrogate-key:p", Name="{{p}}"), thing("surrogate-key:c", Name="{{c}}", ParentID="surrogate-key:p")
    records, findings = convert("p,c\nP1,C1\nP2,C2\n", *pair)
    names = {f"{THING}{key}:": data["Name"] for key, data in records.items()}
    parents = {data["Name"]: names[data["ParentID"]] for data in records.values() if "ParentID" in data}
    assert (parents, findings) == ({"C1": "P1", "C2": "P2"}, [])


def test_a_cell_is_never_taken_for_a_surrogate_key(convert):
    pair = thing("surrogate-key:p", Name="{{p}}"), thing("surrogate-key:c", Name="{{c}}")
    _, findings = convert("p,c\nP1,surrogate-key:p\n", *pair)
    assert len(findings) == 1
    assert "starts like a surrogate key" in str(findings[0])


def test_a_workbook_gives_the_same_record_and_its_sheet_is_named(convert):
    rows = [["key", "n", "d"], [7.0, 12.0, datetime(2020, 4, 3)], [8, "x", None]]
    record = thing(Name="{{n}}", Depth="{{n}}", Spud="{{d | date('%d.%m.%Y')}}")
    records, [finding] = convert(workbook(Wells=rows), record, name="t.xlsx")
    assert records["7"] == {"Name": "12", "Depth": 12, "Spud": "2020-04-03T00:00:00Z"}
    assert finding.startswith("Wells/row/3 invalid-cell")


def test_with_a_kind_the_columns_are_the_fields(convert):
    records, findings = convert("ID,name,Tops.2.Depth,tops.1.name,Words\na/1,007,5,X,w\nb,n,6,,\n", kind=KIND)
    assert not findings
    assert records == {
        "a%2F1": {"Name": "007", "Tops": [{"Name": "X"}, {"Depth": 5}], "Words": ["w"]},
        "b": {"Name": "n", "Tops": [{"Depth": 6}]},
    }


def test_yaml_keeps_what_looks_like_another_type(convert, tmp_path):
    text = (
        f'- {{id: "{{{{key}}}}", kind: "{KIND}", data: {{Code: NO, Words: [007, 1.10, 5, 2020-01-01], Depth: 1.10}}}}'
    )
    (tmp_path / "map.yaml").write_text(text)
    records, _ = convert("key,n\na,1\n", map=tmp_path / "map.yaml")
    assert records == {"a": {"Code": "NO", "Words": ["007", "1.10", "5", "2020-01-01"], "Depth": 1.1}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "a list of records"),
        ("- data: {}", "In record 1, the kind is missing"),
        ("- kind: k\n  id: {{key}}", "On line 2, put quotes"),
        ("- kind: k\n  kind: k", "the key kind is repeated"),
        ("- [", "not sound YAML"),
        ("&a [*a]", "alias holds itself"),
        ("- {kind: k, data: {A: b}}", "no column is used"),
        ('- {kind: k, data: {A: "{{a"}}', "at /data/A"),
        ('- {kind: k, id: "{{a | eval}}"}', "the filter eval is unknown"),
        ('- {kind: k, id: "{{a | default(open(1))}}"}', "not a list of filters"),
        ("- {kind: k, id: \"{{a | lookup('x')}}\"}", "has no table x"),
        ("- {kind: k, id: \"{{a | zone('Mars')}}\"}", "the zone Mars is unknown"),
        ("- {kind: k, id: \"{{a | date('dd.mm.yyyy')}}\"}", "not a date format"),
        ('- {kind: k, data: {A: {$each: "{{a}}"}}}', "needs an id"),
    ],
)
def test_a_faulty_map_is_refused_before_anything_is_read(tmp_path, text, cause):
    (tmp_path / "map.yaml").write_text(text)
    with pytest.raises(UsageError, match=cause):
        TableOptions.of(map=tmp_path / "map.yaml")


@pytest.mark.parametrize(
    "keywords", [{"kind": "Well"}, {"kind": KIND, "map": []}, {"sheet": "A"}, {"kind": KIND, "encoding": "x"}]
)
def test_options_that_cannot_work_are_refused(keywords):
    with pytest.raises(UsageError, match=f"--{list(keywords)[-1]}"):
        TableOptions.of(**keywords)


def test_a_folder_gives_its_tables_only_with_a_map_and_never_the_map(tmp_path, schemas):
    map_file = write_json(tmp_path / "in" / "map.json", [thing(Name="{{name}}")])
    (tmp_path / "in" / "t.csv").write_text("key,name\na,A\n")
    arguments = {"schemas": schemas, "options": LoadOptions(**STAMPS)}
    assert counts(validate(tmp_path / "in", map=map_file, **arguments)) == {"valid": 1}
    map_file.unlink()
    assert validate(tmp_path / "in", **arguments).status == "no-input"
    assert "--map or --kind" in validate(tmp_path / "in" / "t.csv", **arguments).rejected_files[0].findings[0].message


def test_workers_read_tables_too(tmp_path, schemas, monkeypatch):
    monkeypatch.setattr(workers, "_BYTES_WORTH_A_WORKER", 1)
    monkeypatch.setattr(workers, "usable_cores", lambda: 2)
    tables = [tmp_path / "a.csv", tmp_path / "b.csv"]
    for table, code in zip(tables, "Ax", strict=True):
        table.write_text(f"key,code\n{table.stem},{code}\n")
    report = validate(*tables, schemas=schemas, options=LoadOptions(**STAMPS), map=[thing(Code="{{code}}")])
    assert counts(report) == {"valid": 1, "rejected": 1}
    assert report.rejected[0].findings[0].message.startswith("Column code: ")


@pytest.fixture
def weekly(sandbox, schemas, tmp_path):
    def run(table, *records, files=None, **options):
        (tmp_path / "in").mkdir(exist_ok=True)
        (tmp_path / "in" / "t.csv").write_text(table)
        options = LoadOptions(**STAMPS, **options)
        settings = settings_for(sandbox)
        return ingest(
            tmp_path / "in", map=list(records), schemas=schemas, files=files, settings=settings, options=options
        )

    return run


@pytest.mark.parametrize(("row", "deleted"), [("b,deep", ["c"]), ("x,b,2", []), (",2", [])])
def test_the_record_of_a_bad_row_is_never_pruned(weekly, sandbox, row, deleted):
    record, options = thing(Depth="{{md}}"), {"name": "things", "prune": True, "max_prune": 100}
    weekly("key,md\na,1\nb,2\nc,3\nd,4\n", record, **options)
    report = weekly(f"key,md\na,1\n{row}\nd,4\n", record, **options)
    assert counts(report)["rejected"] == 1
    assert [key for key in "abcd" if THING + key not in sandbox.records()] == deleted


def test_a_new_row_is_not_taken_for_a_correction_of_another(weekly):
    record = thing("surrogate-key:thing", Name="{{name}}", Depth="{{md}}")
    weekly("name,md\nA,1\nB,2\n", record)
    assert counts(weekly("name,md\nA,1\nC,3\n", record)) == {"unchanged": 1, "created": 1}


def test_a_table_that_is_uploaded_is_not_read(weekly, tmp_path, schemas):
    kind = "example:wks:dataset--File.Generic:1.0.0"
    write_json(schemas / "file.json", {"x-osdu-schema-source": kind})
    (tmp_path / "in").mkdir()
    (tmp_path / "in" / "data.csv").write_text("key,file\nb,data.csv\n")
    record = {"id": "{{key}}", "kind": kind, "data": {"DatasetProperties": {"FileSourceInfo": {"Name": "{{file}}"}}}}
    assert counts(weekly("key,file\na,data.csv\n", record, files=tmp_path / "in")) == {"created": 1}


def test_schemas_are_pulled_for_a_table(sandbox, tmp_path):
    (tmp_path / "t.csv").write_bytes("id,FacilityName\n1,Åsgard\n".encode("cp1252"))
    options = "--kind", "example:wks:master-data--Well:1.0.0", "--encoding", "cp1252"
    done = cli(sandbox, "schemas", "pull", tmp_path / "t.csv", *options, "--to", tmp_path / "pulled")
    assert done.stdout.startswith("Saved 1 schema"), done.stderr


def test_a_row_of_units_is_never_a_record_and_a_map_can_skip_it(convert):
    table, template = "key,Depth\n-,m\na,12\n", thing(Name="{{Depth}}")
    records, [finding] = convert(table, template)
    assert "-" not in records
    assert finding.startswith("row/2 invalid-row  The row seems to hold the units of the columns.")
    assert convert(table, {"$units_row": True}, template) == ({"a": {"Name": "12"}}, [])
    with pytest.raises(UsageError, match="true or false"):
        convert(table, {"$units_row": "skip"}, template)


@pytest.mark.parametrize("error", ["#N/A", "=1+1"])
def test_a_cell_without_a_value_rejects_its_row_only_in_a_column_that_is_used(convert, error):
    content = workbook(Things=[["key", "Name", "Note"], ["a", "A", error], ["b", error, "x"]])
    records, [finding] = convert(content, thing(Name="{{Name}}"), name="t.xlsx")
    assert records["a"] == {"Name": "A"}
    assert finding.startswith("Things/row/3 invalid-row  Cell B3 holds")


@pytest.mark.parametrize(
    ("cell", "readings"),
    [
        ("03/04/2020", ["2020-04-03T00:00:00Z", "2020-03-04T00:00:00Z"]),
        ("3.4.2020 1:30 PM +01:00", ["2020-04-03T13:30:00+01:00", "2020-03-04T13:30:00+01:00"]),
        ("24-Mar-45", ["2045-03-24T00:00:00Z"]),
    ],
)
def test_each_date_format_that_a_hint_offers_reads_the_cell(convert, schemas, tmp_path, cell, readings):
    (file := tmp_path / "dates.csv").write_text(table := f"key,d\na,{cell}\n")
    [record] = validate(file, schemas=schemas, map=[thing(Spud="{{d}}")], options=LoadOptions(**STAMPS)).rejected
    offers = re.findall(r"\| date\('.*?'\)", record.findings[0].hint)
    assert [convert(table, thing(Spud="{{d " + offer + "}}"))[0]["a"]["Spud"] for offer in offers] == readings
