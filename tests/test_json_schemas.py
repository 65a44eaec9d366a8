import json

import jsonschema
import pytest

from osdu_ingest.testing import manifest, well
from schemas.generate import MODELS, path_of, text_of
from tests.airflow.payloads import workflow_conf
from tests.support.loading import load


def faults(name, value):
    validator = jsonschema.Draft202012Validator(json.loads(path_of(name).read_text()))
    return [error.json_path for error in validator.iter_errors(value)]


@pytest.mark.parametrize("name", MODELS)
def test_the_file_is_current(name):
    assert path_of(name).read_text() == text_of(name), "run `make schemas`"


def test_the_workflow_services_payload_fits_the_triggers_schema(sandbox):
    conf = workflow_conf(sandbox, "Osdu_ingest", "r1", manifest(well("a")), dry_run=True)
    assert (faults("trigger", conf), faults("trigger", conf | {"owners": "one"})) == ([], ["$.owners"])


def test_a_report_fits_its_schema(sandbox):
    assert faults("report", json.loads(load(sandbox, manifest(well("a"), well("b", Name=5))).to_json())) == []
