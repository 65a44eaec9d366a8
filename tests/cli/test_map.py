"""The starter map suggests, and puts nothing in force that is a guess."""

import re

import pytest
import yaml

from tests.support.builders import OWNERS, VIEWERS
from tests.support.loading import cli

KIND = "example:wks:master-data--Wellbore:1.0.0"


def starter(sandbox, tmp_path, text, *arguments):
    (table := tmp_path / "t.csv").write_text(text)
    result = cli(sandbox, "map", table, "--kind", KIND, *arguments)
    assert result.returncode == 0, result.stderr
    return result.stdout


def accepted(text):
    return re.sub(r"(?m)^( +)# (\w+: )", r"\1\2", text)


def test_equal_names_are_in_force_and_guesses_are_comments(sandbox, tmp_path):
    text = starter(sandbox, tmp_path, "UWI;Wellbore name;Well;depth;Rig\n1;A;a;2;R\n")
    assert yaml.safe_load(text) == [{"kind": KIND, "data": {"Depth": "{{depth}}"}}]
    assert yaml.safe_load(accepted(text)) == [
        {
            "kind": KIND,
            "id": "{{UWI}}",
            "data": {"Name": "{{Wellbore name}}", "WellID": "{{Well}}", "Depth": "{{depth}}"},
        }
    ]
    assert '# Name: "{{Wellbore name}}"  # text; required; a guess' in text
    assert 'left over:\n#   "{{Rig}}"\n' in text


def test_the_map_skips_a_row_of_units(sandbox, tmp_path):
    assert yaml.safe_load(starter(sandbox, tmp_path, "id,Depth\n-,m\na,2\n"))[0] == {"$units_row": True}


def test_a_required_field_is_listed_without_a_column_and_no_platform_is_needed(tmp_path):
    text = starter(None, tmp_path, "id,Depth\n1,2\n", "--schemas", "schemas/example")
    assert '# Name: "{{COLUMN}}"  # text; required' in text
    assert yaml.safe_load(text)[0]["id"] == "{{id}}"


def test_the_map_loads_once_its_guesses_are_accepted(sandbox, tmp_path):
    (tmp_path / "map.yaml").write_text(accepted(starter(sandbox, tmp_path, "UWI,Name,Depth [m|ft]\n1/2,A,3\n")))
    stamps = "--owner", OWNERS, "--viewer", VIEWERS, "--legal-tag", "opendes-public", "--country", "NO"
    assert cli(sandbox, "run", tmp_path / "t.csv", "--map", tmp_path / "map.yaml", *stamps).returncode == 0
    assert sandbox.records()["opendes:master-data--Wellbore:1%2F2"]["data"] == {"Name": "A", "Depth": 3}


def test_no_column_name_becomes_yaml(sandbox, tmp_path):
    text = starter(sandbox, tmp_path, 'Depth,"x\n- kind: y",\x1b[2J,"Name: #"\n1,2,3,4\n')
    assert yaml.safe_load(text) == [{"kind": KIND, "data": {"Depth": "{{Depth}}"}}]
    assert "Name: #" in yaml.safe_load(accepted(text))[0]["data"]["Name"]
    assert "\x1b" not in text


@pytest.mark.parametrize(
    ("name", "kind", "message"),
    [
        ("t.csv", "Wellbore", "is not a kind"),
        ("t.csv", KIND.replace("1.0.0", "9.0.0"), "These versions exist: 1.0.0."),
        ("t.csv", KIND, "--encoding"),
        ("absent.csv", KIND, "does not exist"),
        ("t.json", KIND, "is not a table"),
    ],
)
def test_wrong_usage_names_the_cause(sandbox, tmp_path, name, kind, message):
    (tmp_path / "t.csv").write_bytes(b"Name\n\xc5")
    result = cli(sandbox, "map", tmp_path / name, "--kind", kind)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
