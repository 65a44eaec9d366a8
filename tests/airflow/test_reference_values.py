"""OSDU's own reference values and schemas, through the landing DAG's operators."""

import pytest

from harness.public_data import REFERENCE_VALUE_VARIABLES
from osdu_ingest.sandbox import Sandbox
from osdu_ingest.testing import well
from tests.airflow.chains import land, report_of
from tests.airflow.payloads import VALIDATE
from tests.support.loading import counts


@pytest.fixture
def osdu_sandbox(osdu_data, monkeypatch):
    monkeypatch.setenv("AIRFLOW__OSDU__LANDING_ROOT", str(osdu_data))
    with Sandbox(schemas=osdu_data / "osdu-schemas") as sandbox:
        yield sandbox


def load(run_operator):
    conf = {"files": ["reference-values"], "variables": REFERENCE_VALUE_VARIABLES}
    return report_of(land(run_operator, conf=conf, max_shares=3, bytes_per_share=1))


def test_on_an_empty_platform(run_operator, sandbox):
    assert counts(load(run_operator)) == {"created": 17_609, "duplicate": 96, "rejected": 2_962}
    assert (len(run_operator.instances_of(VALIDATE)), len(sandbox.records())) == (3, 17_609)


def test_with_the_absent_ids_in_place_and_then_again(run_operator, sandbox, osdu_data):
    absent, invalid = ((osdu_data / f"reference-values-{n}-ids.txt").read_text().split() for n in ("absent", "invalid"))
    sandbox.put(well(None) | {"id": record_id} for record_id in absent)
    report = load(run_operator)
    assert counts(report) == {"created": 20_285, "duplicate": 96, "rejected": 286}
    assert {each.id for each in report.rejected} == set(invalid)
    sandbox.clear_calls()
    assert counts(load(run_operator)) == {"unchanged": 20_285, "duplicate": 96, "rejected": 286}
    assert sandbox.count("storage.write") == 0
