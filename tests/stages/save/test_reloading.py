"""Loading the same records again writes nothing, and reads no more than it must."""

import pytest

from osdu_ingest.stages.save.planner import Planner
from osdu_ingest.testing import well
from tests.support.faults import load
from tests.support.loading import counts

META = [{"kind": "Unit", "name": None, "deep": {"unset": None, "list": [None, {"unset": None}]}}]


@pytest.mark.parametrize(
    ("value", "single_reads"),
    [
        (2**63 - 1, 0),
        ([-(2**63), 10**18], 0),
        (f'":{2**70},[{2**70}\\', 0),
        ({str(2**70): 0.00012345678901234567}, 0),
        (2**63, 1),
        ([1, -(2**63) - 1], 1),
        (['"\\', 10**18, 2**70 + 1], 1),
    ],
)
def test_only_an_integer_beyond_64_bits_costs_a_single_read(sandbox, value, single_reads):
    record = well("w", Value=value)
    sandbox.put([record])
    assert counts(load(sandbox, record)) == {"unchanged": 1}
    assert (sandbox.count("storage.read"), sandbox.count("storage.get")) == (1, single_reads)


@pytest.mark.parametrize("value", [1, 2**70], ids=["batch read", "single read"])
def test_a_null_in_meta_is_no_change(sandbox, value):
    record = well("w", Value=value) | {"meta": META}
    assert [counts(load(sandbox, record)) for _ in range(2)] == [{"created": 1}, {"unchanged": 1}]
    assert sandbox.records()[record["id"]]["meta"] == META


@pytest.mark.parametrize(("old", "new"), [("m", None), (None, "m"), ([None], []), ({"a": None}, None)])
def test_a_change_to_or_from_null_in_meta_is_written(sandbox, old, new):
    sandbox.put([well("w") | {"meta": [{"name": old}]}])
    assert counts(load(sandbox, well("w") | {"meta": [{"name": new}]})) == {"updated": 1}


def test_very_large_records_are_compared_one_at_a_time(sandbox, monkeypatch):
    records = [well(str(number), Name="x" * 13 * 2**20) for number in range(3)]
    sandbox.put(records)
    compare, events = Planner.first_look, []

    def watched(self, indexes):
        events.append("start")
        comparison = compare(self, indexes)
        events.append("end")
        return comparison

    monkeypatch.setattr(Planner, "first_look", watched)
    assert counts(load(sandbox, records)) == {"unchanged": 3}
    assert events == ["start", "end"] * 3
