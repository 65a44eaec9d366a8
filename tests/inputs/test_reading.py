"""Files as people really write and save them."""

import json
import os
import resource
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from harness.paths import SAMPLE_SCHEMAS
from osdu_ingest import UsageError
from osdu_ingest.inputs.sources import find_sources
from osdu_ingest.records.limits import MAX_DEPTH, MAX_FILE_BYTES, MAX_RECORD_BYTES
from osdu_ingest.testing import manifest, record, well, wellbore, work_product
from tests.support.loading import cli, codes, counts, load, write_json

WELL = well("w", Name="Bjørnøya 北")
BORE = wellbore("b", WELL)
MANIFEST = manifest(WELL, BORE)


def stored_data(sandbox):
    return {record_id: stored["data"] for record_id, stored in sandbox.records().items()}


def file_fault(report):
    (file,) = report.rejected_files
    return file.findings[0].code, file.findings[0].message


@pytest.mark.parametrize(
    ("content", "first_place"),
    [
        (MANIFEST, "/MasterData/0"),
        ([manifest(WELL), manifest(BORE)], "/0/MasterData/0"),
        ({"executionContext": {"Payload": {}, "manifest": MANIFEST}}, "/executionContext/manifest/MasterData/0"),
        ({"run_id": "1", "execution_context": {"manifest": [MANIFEST]}}, "/execution_context/manifest/0/MasterData/0"),
        ([WELL, BORE], "/0"),
        ({"manifest": MANIFEST, "dry_run": False, "owners": None}, "/manifest/MasterData/0"),
        ({"executionContext": {"manifest": json.dumps(MANIFEST)}}, "/executionContext/manifest/MasterData/0"),
        ({"records": [WELL, BORE], "notFound": [], "conversionStatuses": []}, "/records/0"),
        ({"datasetRegistries": [WELL, BORE]}, "/datasetRegistries/0"),
        ({"results": [WELL, BORE], "totalCount": 2}, "/results/0"),
        ([WELL, manifest(BORE)], "/0"),
        (json.dumps(MANIFEST), "/MasterData/0"),
        (
            {"MasterData": [WELL, BORE], "ReferenceData": None, "Data": {"WorkProduct": {}, "Datasets": []}},
            "/MasterData/0",
        ),
        ({**MANIFEST, "Data": None, "acl": WELL["acl"], "legal": WELL["legal"]}, "/MasterData/0"),
        ({"MasterData": WELL, "ReferenceData": [BORE]}, "/MasterData"),
    ],
)
def test_every_shape_of_source_loads_and_names_its_places(sandbox, tmp_path, content, first_place):
    path = write_json(tmp_path / "in.json", content)
    assert counts(load(sandbox, path)) == {"created": 2}
    assert stored_data(sandbox) == {WELL["id"]: WELL["data"], BORE["id"]: BORE["data"]}

    path.write_text(path.read_text().replace("Well:1.0.0", "Well:9.0.0"))
    assert [each.source for each in load(sandbox, path).rejected] == [f"{path}#{first_place}"]


def test_a_lone_record_is_a_source(sandbox):
    assert counts(load(sandbox, WELL)) == {"created": 1}


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_encoding_and_line_ends_play_no_part(sandbox, tmp_path, encoding, newline):
    path = tmp_path / "in.json"
    path.write_text(json.dumps(MANIFEST, indent=2, ensure_ascii=False), encoding=encoding, newline=newline)
    assert load(sandbox, path).ok
    assert stored_data(sandbox)[WELL["id"]] == WELL["data"]


@pytest.mark.parametrize(
    ("old", "new", "named"),
    [
        (b'"Name": "Wellbore"', b'"Name": "a", "Name": "b"', 'key "Name" is repeated'),
        (b'"Name": "Wellbore"', b'"Name": "a", "N\\u0061me": "\\u003a"', 'key "Name" is repeated'),
        (b'"MasterData"', b'"MasterData": [], "MasterData"', 'key "MasterData" is repeated'),
        (b'"Name": "Wellbore"', b'"Name": "NaN", "Depth": NaN', "NaN is not a JSON number on line 47"),
        (b'"MasterData"', b'// wells\n"MasterData"', 'line 3, column 2, at "// wells"'),
        (b'"Name": "Wellbore"', b'"Depth": -Infinity', "-Infinity is not a JSON number"),
        (b'"Name": "Wellbore"', b'"Depth": 1e999', "1e999 is too large"),
        (b'"Name": "Wellbore"', b'"Name": "Wellbore",', "line 47"),
        (b'Wellbore",\n    "WellID', b'Bj\xf8rn",\n    "WellID', "0xF8 on line 47 is not UTF-8"),
    ],
)
def test_a_faulty_file_is_rejected_whole_and_the_others_load(sandbox, tmp_path, old, new, named):
    path = write_json(tmp_path / "faulty.json", MANIFEST)
    path.write_bytes(path.read_bytes().replace(old, new))
    write_json(tmp_path / "sound.json", well("other"))
    report = load(sandbox, tmp_path)
    code, message = file_fault(report)
    assert (code, counts(report), report.exit_code) == ("invalid-json", {"created": 1}, 1)
    assert named in message


def test_a_late_fault_takes_back_the_records_already_read(sandbox, tmp_path):
    wells = [well(str(number), Name=number % 2 or "x", Notes="n" * 2000) for number in range(3000)]
    (tmp_path / "a.json").write_text(json.dumps(manifest(*wells, BORE)).replace('"WellID"', '"Name"'))
    write_json(tmp_path / "b.json", manifest(well("kept"), well("broken", Name=1)))
    report = load(sandbox, tmp_path)
    assert (counts(report), codes(report)) == ({"created": 1, "rejected": 1}, {"broken": ["schema-violation"]})


def test_numbers_are_stored_as_written_and_no_default_is_filled_in(sandbox):
    written = well("w", Big=2**70 + 1, Whole=1.0, Small=1e-300, Nothing=None)
    load(sandbox, written)
    assert repr(stored_data(sandbox)[written["id"]]) == repr(written["data"])


@pytest.mark.parametrize(
    ("content", "section"),
    [
        ({"kind": "osdu:wks:Manifest:1.0.0", "masterdata": [WELL]}, "/masterdata"),
        ({"Data": {"WorkProducts": [WELL]}}, "/Data/WorkProducts"),
        ({"Data": [{"WorkProduct": WELL}]}, "/Data/WorkProduct"),
        ({"kind": "osdu:wks:Manifest:1.0.0", "data": {"WorkProduct": WELL}}, "/data/WorkProduct"),
        ({"wells": [WELL]}, "/wells"),
        ({"executionContext": {"manifests": [manifest(WELL)]}}, "/executionContext/manifests/MasterData"),
        ([[WELL]], "/"),
    ],
)
def test_records_outside_the_sections_are_rejected_by_name(sandbox, tmp_path, content, section):
    write_json(tmp_path / "in.json", content)
    (rejected,) = load(sandbox, tmp_path).rejected
    assert (rejected.id, rejected.findings[0].code) == (WELL["id"], "unknown-section")
    assert rejected.findings[0].message.startswith(f"{section} is not a section")


def test_components_load_without_a_work_product_and_a_version_is_no_obstacle(sandbox):
    file, log, _ = work_product("a")
    exported = WELL | {"version": 1562066009929332, "createUser": "someone@example.com"}
    assert counts(load(sandbox, manifest(file, log, exported))) == {"created": 3}
    assert counts(load(sandbox, manifest(file, log, exported))) == {"unchanged": 3}


def test_a_folder_lists_what_it_ignores(sandbox, tmp_path):
    write_json(tmp_path / "deep" / "WELLS.JSON", manifest(WELL, well("broken", Name=1)))
    write_json(tmp_path / "IngestionSequence.json", [{"kind": "master-data--Well:1.0.0", "FileName": "x.json"}])
    write_json(tmp_path / "schema.json", json.loads((SAMPLE_SCHEMAS / "AbstractRecord.1.0.0.json").read_text()))
    (tmp_path / "report.json").write_bytes(load(sandbox, well("other", Name=1)).to_json())
    (tmp_path / "notes.txt").write_text("notes")
    (tmp_path / "._WELLS.json").write_bytes(b"\0\5\26\7")
    (tmp_path / "deep" / "loop").symlink_to(tmp_path)
    report = load(sandbox, tmp_path, tmp_path / "deep" / "WELLS.JSON")
    assert (counts(report), report.rejected_files) == ({"created": 1, "rejected": 1}, [])
    assert {file.source.rpartition("/")[2]: file.reason for file in report.ignored_files} == {
        "._WELLS.json": "hidden",
        "IngestionSequence.json": "holds no record",
        "notes.txt": "not a .json file",
        "report.json": "holds no record",
        "schema.json": "holds no record",
    }


def test_a_named_file_without_records_is_no_input(sandbox, tmp_path):
    report = load(sandbox, write_json(tmp_path / "settings.json", {"colour": "blue"}))
    assert (file_fault(report)[0], report.exit_code) == ("no-records", 2)


def test_a_sequence_file_stands_for_the_files_it_lists(sandbox, tmp_path):
    write_json(tmp_path / "Values" / "OPEN" / "wells.json", WELL)
    write_json(tmp_path / "Values" / "OPEN" / "unlisted.json", BORE)
    listed = [{"FileName": "Values/OPEN/wells.json"}, {"FileName": "Values/OPEN/lost.json"}]
    report = load(sandbox, write_json(tmp_path / "Values" / "IngestionSequence.json", listed))
    assert (counts(report), file_fault(report)[0]) == ({"created": 1}, "unreadable-file")


def test_a_source_that_does_not_exist_stops_the_load(sandbox, tmp_path):
    with pytest.raises(UsageError, match=r"typo\.json does not exist"):
        load(sandbox, write_json(tmp_path / "in.json", WELL), tmp_path / "typo.json")
    assert not sandbox.records()


@pytest.mark.parametrize(
    "name", ["../secret.json", "/secret.json", "file:///secret.json", "link.json", "sequence.json"]
)
def test_nothing_outside_a_root_is_read(tmp_path, name):
    secret, root = write_json(tmp_path / "secret.json", WELL), tmp_path / "root"
    write_json(root / "sequence.json", [{"FileName": "../secret.json"}])
    (root / "link.json").symlink_to(secret)
    with pytest.raises(UsageError, match="landing root"):
        find_sources([name], root=root)


def test_a_url_is_a_source_and_its_query_is_not_shown(sandbox, tmp_path):
    write_json(tmp_path / "in.json", manifest(WELL, well("broken", Name=1)))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        url = f"http://127.0.0.1:{server.server_port}"
        try:
            report = load(sandbox, f"{url}/in.json?sig=hidden", f"{url}/lost.json?sig=hidden")
        finally:
            server.shutdown()
    assert (counts(report), report.rejected[0].source) == (
        {"created": 1, "rejected": 1},
        f"{url}/in.json#/MasterData/1",
    )
    assert file_fault(report) == ("unreadable-file", "The file cannot be read: its server answered 404.")
    assert b"hidden" not in report.to_json()


def nested(depth):
    return json.loads("[" * depth + "]" * depth)


def test_a_record_past_a_limit_costs_only_itself(sandbox):
    records = [
        well("deepest", Deep=nested(MAX_DEPTH - 2)),
        well("too-deep", Deep=nested(MAX_DEPTH - 1)),
        well("too-large", Notes="n" * MAX_RECORD_BYTES),
    ]
    report = load(sandbox, manifest(*records))
    assert codes(report) == {"too-deep": ["limit-exceeded"], "too-large": ["limit-exceeded"]}
    assert counts(report) == {"created": 1, "rejected": 2}


def test_a_file_past_a_limit_is_refused_under_a_memory_cap(tmp_path):
    with (tmp_path / "huge.json").open("wb") as file:
        file.truncate(MAX_FILE_BYTES + 1)
    (tmp_path / "deep.json").write_text("[" * 5_000_000)
    write_json(tmp_path / "sound.json", WELL)
    cap = partial(resource.setrlimit, resource.RLIMIT_DATA, (MAX_FILE_BYTES // 2,) * 2)
    result = cli(None, "validate", tmp_path, "--schemas", SAMPLE_SCHEMAS, preexec_fn=cap)
    assert result.stdout.startswith("1 record: 1 valid. 2 files rejected.")
    assert "larger than the limit" in result.stdout
    assert "deeper than the limit" in result.stdout


@pytest.mark.parametrize(
    "spelling",
    ["{{NAMESPACE}}", "{{data-partition-id}}", "{{ data_partition_id }}", "<namespace>", r"\u003cnamespace\u003e"],
)
def test_each_spelling_of_the_partition(sandbox, tmp_path, spelling):
    (tmp_path / "in.json").write_text(json.dumps(MANIFEST).replace("opendes", spelling))
    assert load(sandbox, tmp_path).ok
    assert stored_data(sandbox)[BORE["id"]] == BORE["data"]


def test_a_variable_stays_text_and_so_does_a_placeholder_in_free_text(sandbox):
    tricky = '", "Name": "{{OTHER}}\\'
    load(sandbox, well("w", Notes="{{NOTE}} and {{UNSET}}"), variables={"NOTE": tricky, "OTHER": "no"})
    assert stored_data(sandbox)[WELL["id"]] == {"Name": "Well", "Notes": f"{tricky} and {{{{UNSET}}}}"}


@pytest.mark.parametrize(
    ("change", "path"),
    [
        ({"id": "opendes:master-data--Well:{{X}}"}, "/id"),
        ({"kind": "{{X}}:wks:master-data--Well:1.0.0"}, "/kind"),
        ({"acl": {**WELL["acl"], "owners": ["{{X}}"]}}, "/acl/owners/0"),
        ({"legal": {**WELL["legal"], "legaltags": ["{{X}}"]}}, "/legal/legaltags/0"),
        ({"data": {"Name": "a", "Other": "{{X}}:master-data--Well:w:"}}, "/data/Other"),
        ({"data": {"Name": "a", "MainWellboreID": "opendes:master-data--Wellbore:{{X}}:"}}, "/data/MainWellboreID"),
        ({"data": {"Name": "a", "Other": "opendes:master-data--Well:{{X}}"}}, "/data/Other"),
        ({"data": {"Name": " {{X}} "}}, "/data/Name"),
        ({"data": {"Name": "a", "Files": [{"FileSource": "/logs/{{X}}.las"}]}}, "/data/Files/0/FileSource"),
        ({"tags": {"batch": "{{X}}"}}, "/tags/batch"),
    ],
)
def test_a_placeholder_left_where_it_matters_is_the_one_finding(sandbox, change, path):
    (rejected,) = load(sandbox, manifest(WELL | change)).rejected
    assert [(finding.code, finding.path) for finding in rejected.findings] == [("unresolved-placeholder", path)]


def without(key):
    return {name: value for name, value in WELL.items() if name != key}


def dataset(entity, **properties):
    return record(f"dataset--{entity}", "d", {"DatasetProperties": properties})


FILE_REFERENCE = "opendes:dataset--File.Generic:d:"


@pytest.mark.parametrize(
    ("faulty", "code", "path"),
    [
        (None, "invalid-record", ""),
        ("text", "invalid-record", ""),
        (without("kind"), "invalid-kind", "/kind"),
        (WELL | {"kind": ["a"]}, "invalid-kind", "/kind"),
        (WELL | {"kind": "example:wks:master-data--Well:1.0"}, "invalid-kind", "/kind"),
        (WELL | {"kind": "example:wks:master-data--Well:7.0.0"}, "unknown-kind", "/kind"),
        (WELL | {"id": WELL["id"] + " 1"}, "invalid-id", "/id"),
        (WELL | {"id": WELL["id"] + "\n"}, "invalid-id", "/id"),
        (WELL | {"id": WELL["id"] + "x" * 500}, "invalid-id", "/id"),
        (WELL | {"id": "osdu:master-data--Well:w"}, "invalid-id", "/id"),
        (WELL | {"id": {"a": 1}}, "invalid-id", "/id"),
        (without("data"), "invalid-record", "/data"),
        (WELL | {"data": {}}, "invalid-record", "/data"),
        (without("data") | {"Data": WELL["data"]}, "invalid-record", "/data"),
        (WELL | {"notes": "lost"}, "invalid-record", "/notes"),
        (WELL | {"tags": {"n": 1}}, "invalid-record", "/tags"),
        (WELL | {"meta": {"kind": "Unit"}}, "invalid-record", "/meta"),
        (without("acl"), "invalid-acl", "/acl/owners"),
        (WELL | {"acl": ["a"]}, "invalid-acl", "/acl"),
        (WELL | {"acl": WELL["acl"] | {"viewers": ["users@opendes.example.com"]}}, "invalid-acl", "/acl/viewers/0"),
        (WELL | {"acl": WELL["acl"] | {"editors": []}}, "invalid-acl", "/acl/editors"),
        (WELL | {"legal": WELL["legal"] | {"legaltags": []}}, "invalid-legal", "/legal/legaltags"),
        (WELL | {"legal": WELL["legal"] | {"legaltags": "a-tag"}}, "invalid-legal", "/legal/legaltags"),
        (WELL | {"legal": WELL["legal"] | {"legaltags": ["a tag"]}}, "invalid-legal", "/legal/legaltags/0"),
        (WELL | {"ancestry": {}}, "invalid-ancestry", "/ancestry"),
        (WELL | {"ancestry": {"parents": [7]}}, "invalid-ancestry", "/ancestry/parents/0"),
        (
            dataset("File.Generic", FileSourceInfo={"FileSource": " "}),
            "invalid-dataset",
            "/data/DatasetProperties/FileSourceInfo/FileSource",
        ),
        (dataset("FileCollection.Generic", FileSourceInfos=[{}]), "invalid-dataset", "/data/DatasetProperties"),
        (
            record(
                "work-product-component--WellLog",
                "l",
                {"Name": "l", "Datasets": [FILE_REFERENCE], "Artefacts": [{"ResourceID": FILE_REFERENCE + "12"}]},
            ),
            "invalid-dataset",
            "/data/Artefacts/0/ResourceID",
        ),
    ],
)
def test_what_storage_would_refuse_or_drop_is_rejected_before_any_write(sandbox, faulty, code, path):
    report = load(sandbox, {"MasterData": [well("before"), faulty, well("after")]})
    (rejected,) = report.rejected
    assert (rejected.findings[0].code, rejected.findings[0].path) == (code, path)
    assert (counts(report), sandbox.count("storage.write")) == ({"created": 2, "rejected": 1}, 1)


STAMPS = {
    "owners": ["data.o@opendes.example.com"],
    "viewers": ["data.v@opendes.example.com"],
    "legal_tags": ["opendes-new"],
    "countries": ["NL"],
}


@pytest.mark.parametrize("overwrite", [False, True])
def test_stamps_fill_what_is_empty_and_overwrite_only_when_told_to(sandbox, overwrite):
    partly = well("w") | {"acl": {"owners": WELL["acl"]["owners"], "viewers": []}, "legal": None}
    assert load(sandbox, manifest(partly), **STAMPS, overwrite=overwrite).ok
    stored = sandbox.records()[partly["id"]]
    assert stored["acl"] == {
        "owners": STAMPS["owners"] if overwrite else WELL["acl"]["owners"],
        "viewers": STAMPS["viewers"],
    }
    assert (stored["legal"]["legaltags"], stored["legal"]["otherRelevantDataCountries"]) == (["opendes-new"], ["NL"])


def test_moving_a_partition_leaves_kinds_and_text_alone(sandbox, tmp_path):
    kept = {"Kind": "example:wks:master-data--Well:1.0.0", "Notes": "example: see example:master-data--Well:w:"}
    bore = wellbore("b", WELL, **kept)
    (tmp_path / "in.json").write_text(json.dumps(manifest(WELL, bore)).replace('"opendes:', '"example:'))
    assert "--from-partition example" in load(sandbox, tmp_path).rejected[0].findings[0].hint
    assert load(sandbox, tmp_path, from_partition="example").ok
    assert (stored_data(sandbox)[bore["id"]], sandbox.records()[bore["id"]]["kind"]) == (bore["data"], bore["kind"])


def test_the_namespace_tag_is_replaced_in_names_and_stays_in_free_text(sandbox):
    text = {"Notes": "<namespace>urn:x</namespace>", "<namespace>": "<namespace>", "Path": "<namespace>:a b"}
    names = {"Other": "<namespace>:master-data--Well:w:", "Kind": "<namespace>:wks:master-data--Well:1.0.0"}
    written = json.loads(json.dumps(well("b")).replace("opendes", "<namespace>"))
    written["data"] |= text | names
    assert load(sandbox, manifest(WELL, written | {"tags": {"xml": text["Notes"]}})).ok
    stored = sandbox.records()[well("b")["id"]]
    filled = {key: value.replace("<namespace>", "opendes") for key, value in names.items()}
    assert (stored["data"], stored["tags"]) == ({"Name": "Well", **text, **filled}, {"xml": text["Notes"]})
    assert stored["acl"]["owners"] == WELL["acl"]["owners"]


def test_nulls_around_the_data_count_as_absent(sandbox):
    nulls = {"meta": None, "ancestry": None, "notes": None, "tags": {"a": None, "b": "1"}}
    written = WELL | nulls | {"legal": WELL["legal"] | {"status": None}}
    assert [counts(load(sandbox, written)) for _ in range(2)] == [{"created": 1}, {"unchanged": 1}]
    assert sandbox.records()[WELL["id"]]["tags"] == {"b": "1"}


def test_links_that_form_a_loop_and_pipes_cost_only_themselves(sandbox, tmp_path):
    write_json(tmp_path / "sound.json", WELL)
    (tmp_path / "a.json").symlink_to("b.json")
    (tmp_path / "b.json").symlink_to("a.json")
    os.mkfifo(tmp_path / "pipe.json")
    report = load(sandbox, tmp_path)
    assert (counts(report), report.ignored_files[0].reason) == ({"created": 1}, "not a regular file")
    assert {file.findings[0].code for file in report.rejected_files} == {"unreadable-file"}
    assert "symbolic links" in file_fault(load(sandbox, tmp_path / "a.json"))[1]
