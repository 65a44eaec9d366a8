"""Loads and checks that the tests of faults share."""

from collections import Counter

from osdu_ingest import AuthSettings
from osdu_ingest.testing import well
from tests.support import loading
from tests.support.builders import wells

GENERAL_FAULTS = ("throttle", "server-error", "gateway-page", "hang", "lost-reply")
ENDPOINTS = (
    "storage.write",
    "storage.read",
    "storage.get",
    "storage.versions",
    "search",
    "schema",
    "schema.list",
    "legal",
)


def load(sandbox, *sources, dry_run=False, **settings):
    """With the default patience, which needs the fixture `instant_waits` wherever a fault lasts."""
    return loading.load(sandbox, *sources, settings={"retry_seconds": 120} | settings, dry_run=dry_run)


def client_of(sandbox, **auth):
    client = {"client_id": sandbox.client_id, "client_secret": sandbox.client_secret}
    return AuthSettings(token_url=f"{sandbox.url}/token", **client | auth)


def times_written(sandbox):
    return Counter(record_id for write in sandbox.writes for record_id in write)


def assert_written_once(sandbox, ids):
    """Except that a write which Storage itself failed is sent again whole, since it may not have been indexed."""
    failed = [call for call in sandbox.calls if call.endpoint == "storage.write" and call.status in (500, 503)]
    repeatable = {record_id for call in failed if call.fault for record_id in call.ids}
    times = {record_id: 1 if record_id in repeatable else n for record_id, n in times_written(sandbox).items()}
    assert times == dict.fromkeys(ids, 1)


def touching_every_endpoint(sandbox):
    """Sets the platform up for a load that needs each call that a load can make. Gives its records and counts."""
    outside, same, changed = well("outside"), well("same", Count=2**70), well("changed")
    sandbox.put([outside, same, changed])
    sandbox.put([outside])
    older = f"{outside['id']}:{sandbox.versions(outside['id'])[0]}"
    unknown = well("unknown") | {"kind": "example:wks:master-data--Well:9.0.0"}
    records = [same, well("changed", Name="New"), well("new", Older=older), unknown, *wells(4)]
    return records, {"created": 5, "updated": 1, "unchanged": 1, "rejected": 1}
