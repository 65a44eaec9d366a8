"""Azure moves a collection out of staging when it is registered, even if the record is then not stored."""

import pytest

from osdu_ingest import undo
from osdu_ingest.sandbox import Faults, Sandbox
from osdu_ingest.sandbox.providers import Provider
from osdu_ingest.testing import record
from tests.support.datasets import fill, load_with
from tests.support.loading import codes, counts, settings_for, write_json

pytestmark = pytest.mark.usefixtures("instant_waits")

A, B = (
    record("dataset--FileCollection.Generic", key, {"DatasetProperties": {"FileCollectionPath": f"s3://b/{key}/"}})
    for key in "ab"
)


@pytest.fixture
def azure(tmp_path):
    schema = write_json(tmp_path / "schemas/collection.json", {"x-osdu-schema-source": A["kind"], "type": "object"})
    with Sandbox(provider="AZURE", schemas=schema.parent) as sandbox:
        yield sandbox


@pytest.fixture
def files(tmp_path):
    return fill(tmp_path / "files", {"a/1.segy": b"a", "b/1.segy": b"b"})


def test_a_collection_is_stored_after_storage_failed_on_its_first_registration(azure, files, monkeypatch):
    persist, crashes = Provider.persist_collection, [{A["id"]}]

    def crash_once(provider, path):
        azure.crash_ids = crashes.pop() if crashes else set()
        return persist(provider, path)

    monkeypatch.setattr(Provider, "persist_collection", crash_once)
    report = load_with(azure, files, A)
    assert (counts(report), azure.files(A["id"])) == ({"created": 1}, {"1.segy": b"a"})
    assert counts(load_with(azure, files, A)) == {"unchanged": 1}
    assert counts(undo(report.run, settings=settings_for(azure))) == {"deleted": 1}


@pytest.mark.parametrize("fault", ["partial-write", "not-indexed", "lost-reply"])
def test_collections_are_stored_after_a_registration_that_stored_some(azure, files, fault):
    azure.faults = Faults(rate=0).fail("register", fault, times=1)
    report = load_with(azure, files, [A, B], settings={"concurrency": 1})
    assert counts(report) == {"created": 2}
    assert [azure.files(each["id"]) for each in (A, B)] == [{"1.segy": b"a"}, {"1.segy": b"b"}]
    assert counts(undo(report.run, settings=settings_for(azure))) == {"deleted": 2}


def test_a_refused_collection_keeps_its_own_cause_and_does_not_cost_its_neighbour(azure, files):
    azure.refuse_ids = {B["id"]}
    report = load_with(azure, files, [A, B], settings={"concurrency": 1})
    assert (codes(report), azure.files(A["id"])) == ({"b": ["storage-refused"]}, {"1.segy": b"a"})
    assert "policy" in report.rejected[0].findings[0].message


def test_a_lasting_failure_of_storage_leaves_the_collection_for_the_next_run(azure, files):
    azure.crash_ids = {A["id"]}
    report = load_with(azure, files, A)
    assert (report.status, counts(report)) == ("unfinished", {"pending": 1})
    azure.crash_ids = set()
    assert counts(load_with(azure, files, A)) == {"created": 1}
