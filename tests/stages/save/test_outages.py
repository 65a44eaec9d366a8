"""What an outage leaves is pending, never rejected, and running again finishes it."""

import json

import pytest

from osdu_ingest import PlatformSettings, ingest
from osdu_ingest.sandbox import Faults, Sandbox
from osdu_ingest.testing import reference, well, wellbore
from tests.support.builders import child_of, ids_of, wells
from tests.support.faults import ENDPOINTS, assert_written_once, client_of, load, touching_every_endpoint
from tests.support.loading import cli, counts, settings_for, write_json

pytestmark = pytest.mark.usefixtures("instant_waits")


@pytest.mark.parametrize("kind", ["throttle", "server-error", "gateway-page", "hang"])
@pytest.mark.parametrize("endpoint", [*(each for each in ENDPOINTS if each not in ("search", "legal")), "token"])
def test_an_outage_of_any_endpoint_rejects_nothing(sandbox, endpoint, kind):
    records, expected = touching_every_endpoint(sandbox)
    sandbox.faults = Faults(rate=0, hang_seconds=0).fail(endpoint, kind)
    report = load(sandbox, records, auth=client_of(sandbox), retry_seconds=1)
    assert (report.exit_code, sum(report.counts.values())) == (3, len(records))
    assert report.counts["pending"] >= 6
    assert "Gave up after 1 s" in report.outage
    assert {finding.code for each in report.rejected for finding in each.findings} <= {"unknown-kind"}
    sandbox.recover()
    assert counts(load(sandbox, records)) == expected


def test_an_outage_midway_is_reported_by_the_command_and_finished_by_the_next(sandbox, tmp_path):
    records, report_file = wells(1200), tmp_path / "report.json"
    command = ["run", write_json(tmp_path / "wells.json", records), "--report", report_file, "--concurrency", 1]
    sandbox.fail("storage.write", "gateway-page", after=1)
    result = cli(sandbox, *command, "--retry-seconds", 0)
    report, stored = json.loads(report_file.read_text()), len(sandbox.records())
    assert result.returncode == 3
    assert "Storage answered" in result.stdout
    assert (report["counts"]["created"], report["counts"]["pending"]) == (stored, 1200 - stored)
    assert 0 < stored < 1200
    sandbox.recover()
    assert cli(sandbox, *command).returncode == 0
    assert_written_once(sandbox, ids_of(records))


def test_a_platform_that_is_not_listening():
    with Sandbox() as sandbox:
        pass
    report = load(sandbox, wells(3), retry_seconds=0)
    assert counts(report) == {"pending": 3}
    assert "could not be reached" in report.outage


@pytest.mark.parametrize("service", ["schema", "storage"])
def test_a_wrong_address_of_a_service_rejects_nothing(sandbox, service):
    report = load(sandbox, wellbore("b", of=well("outside")), service_urls={service: f"{sandbox.url}/wrong"})
    assert counts(report) == {"pending": 1}
    assert f"{service.capitalize()} answered 404" in report.outage


def test_legal_tags_are_left_to_storage_where_there_is_no_legal_service(sandbox):
    assert counts(load(sandbox, wells(2), service_urls={"legal": f"{sandbox.url}/wrong"})) == {"created": 2}


def test_a_partition_that_is_not_ours_rejects_nothing(sandbox):
    settings = PlatformSettings(url=sandbox.url, partition="other", auth=settings_for(sandbox).auth)
    report = ingest(well(None), settings=settings)
    assert counts(report) == {"pending": 1}
    assert (report.access_denied, "partition other" in report.outage) == (True, True)


@pytest.mark.parametrize("crashing", [[0], [0, 1, 2], [99], range(0, 200, 8)], ids=str)
@pytest.mark.parametrize("concurrency", [1, 8])
def test_records_that_always_cause_500_leave_the_rest_stored(sandbox, crashing, concurrency):
    records = wells(200)
    sandbox.crash_ids = {records[number]["id"] for number in crashing}
    report = load(sandbox, records, concurrency=concurrency, batch_size=100, retry_seconds=20)
    assert counts(report) == {"created": 200 - len(crashing), "pending": len(crashing)}
    assert set(report.ids["pending"]) == sandbox.crash_ids
    assert any(record_id in report.outage for record_id in sandbox.crash_ids)
    assert_written_once(sandbox, report.ids["created"])


def test_only_what_needs_a_crashing_record_waits_for_it(sandbox):
    new, held, sound = well("new"), well("held", Name="Changed"), well("sound")
    sandbox.put([well("held")])
    sandbox.crash_ids = {new["id"], held["id"]}
    waiting = [wellbore("of-new", of=new), child_of(held, "child")]
    waiting.append(well("further", Bore=reference(waiting[0])))
    free = [sound, wellbore("of-held", of=held), child_of(sound, "sound-child")]
    records = [new, held, *waiting, *free]
    report = load(sandbox, records, concurrency=1)
    assert sorted(report.ids["created"]) == sorted(ids_of(free))
    assert counts(report) == {"created": 3, "pending": 5}
    sandbox.crash_ids = set()
    assert counts(load(sandbox, records)) == {"unchanged": 3, "created": 4, "updated": 1}


def test_a_record_that_stops_causing_500_is_stored_in_the_same_run(sandbox):
    parent, last = well("parent"), well("last")

    class UntilTheRestIsStored:
        def __contains__(self, record_id):
            return record_id == parent["id"] and not sandbox.versions(last["id"])

    sandbox.crash_ids = UntilTheRestIsStored()
    report = load(sandbox, [parent, child_of(parent, "child"), last], concurrency=1)
    assert (report.exit_code, counts(report)) == (0, {"created": 3})


def test_500_for_everything_is_an_outage_and_is_not_narrowed_down_record_by_record(sandbox):
    records = wells(2000)
    sandbox.crash_ids = set(ids_of(records))
    assert counts(load(sandbox, records, concurrency=1)) == {"pending": 2000}
    assert sandbox.count("storage.write") < 200
