import json

import pytest

from osdu_ingest.testing import manifest, well, work_product
from tests.support.loading import counts, load


def lines(*values):
    return [json.dumps(value, ensure_ascii=False) for value in values]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_records_and_manifests_load_as_they_would_from_a_list(sandbox, tmp_path, encoding, newline):
    values = [*work_product("a"), manifest(*work_product("b")), well("w", Name="Bjørn\u2028øya")]
    (tmp_path / "in.JSONL").write_text("\n \n".join(lines(*values)), encoding=encoding, newline=newline)
    assert counts(load(sandbox, tmp_path)) == {"created": 7}
    assert counts(load(sandbox, values)) == {"unchanged": 7}


def test_a_finding_names_its_line(sandbox, tmp_path):
    path = tmp_path / "in.ndjson"
    path.write_text("\n".join(["", *lines(well("a", Name=1), manifest(well("b"), well("c", Name=1)), 7), ""]))
    places = {each.source.removeprefix(str(path)) for each in load(sandbox, path).rejected}
    assert places == {"#line/2", "#line/3/MasterData/1", "#line/4"}


@pytest.mark.parametrize(
    ("line", "said"),
    [
        ('{"id": "a", ', "column 12, where the line ends"),
        ('{"data": {"a": 1, "a": 2}, "id": "x"}', 'key "a" is repeated'),
    ],
)
def test_a_faulty_line_rejects_the_file_and_is_named(sandbox, tmp_path, line, said):
    (tmp_path / "in.jsonl").write_text("\n".join([*lines(well("a")), line, *lines(well("b"))]))
    report = load(sandbox, tmp_path)
    message = report.rejected_files[0].findings[0].message
    assert (counts(report), message.startswith("Line 2 is not valid JSON"), said in message) == ({}, True, True)
