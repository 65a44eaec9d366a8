"""Whatever differs is written, and nothing else."""

import pytest

from osdu_ingest.testing import well
from tests.support.builders import OWNERS, STRANGERS, VIEWERS, acl, legal
from tests.support.faults import load
from tests.support.loading import counts


def with_value(value):
    return well("w", Value=value)


@pytest.mark.parametrize(
    ("stored", "loaded"),
    [
        pytest.param(well("w") | {"kind": "example:wks:master-data--Well:0.9.0"}, well("w"), id="kind"),
        pytest.param(well("w"), well("w") | {"acl": acl(viewers=STRANGERS)}, id="viewers"),
        pytest.param(well("w"), well("w") | {"acl": acl(owners=STRANGERS)}, id="owners"),
        pytest.param(well("w"), well("w") | {"legal": legal(["another"])}, id="legal tag"),
        pytest.param(well("w"), well("w") | {"legal": legal(countries=["GB"])}, id="country"),
        pytest.param(well("w"), well("w") | {"tags": {"a": "1"}}, id="tag added"),
        pytest.param(well("w") | {"tags": {"a": "1"}}, well("w"), id="tag removed"),
        pytest.param(well("w"), well("w") | {"meta": [{"kind": "Unit"}]}, id="meta"),
        pytest.param(well("w"), with_value(None), id="null added"),
        *(
            pytest.param(with_value(old), with_value(new), id=f"{old!r:.24} to {new!r:.24}")
            for old, new in [
                (1, "1"),
                (1, True),
                (False, 0),
                (None, False),
                ("", None),
                ([], {}),
                ([1], [True]),
                ([1, 2], [2, 1]),
                (2**53, 2**53 + 1),
                (2**63, 2**63 + 1),
                (-(2**70), -(2**70) - 1),
                (10**400, 10**400 + 1),
            ]
        ),
    ],
)
def test_a_change_is_written_once(sandbox, stored, loaded):
    sandbox.put([stored])
    assert counts(load(sandbox, loaded)) == {"updated": 1}
    now = sandbox.records()[loaded["id"]]
    assert (now["kind"], now["acl"], now.get("tags")) == (loaded["kind"], loaded["acl"], loaded.get("tags"))
    assert repr(now["data"]) == repr(loaded["data"])
    assert counts(load(sandbox, loaded)) == {"unchanged": 1}
    assert sandbox.count("storage.write") == 1


@pytest.mark.parametrize(
    ("stored", "loaded"),
    [
        (with_value(1), with_value(1.0)),
        (with_value({"a": 1, "b": 2}), with_value({"b": 2, "a": 1})),
        (well("w"), well("w") | {"version": 7, "tags": {}, "meta": []}),
        (
            well("w") | {"acl": {"owners": [OWNERS], "viewers": [OWNERS, VIEWERS]}},
            well("w") | {"acl": {"owners": [OWNERS], "viewers": [VIEWERS, OWNERS]}},
        ),
    ],
    ids=["1 and 1.0", "key order", "version and empty blocks", "order of groups"],
)
def test_another_spelling_is_no_change(sandbox, stored, loaded):
    sandbox.put([stored])
    assert counts(load(sandbox, loaded)) == {"unchanged": 1}


def test_a_deleted_record_is_written_again_although_search_still_finds_it(sandbox):
    record = well("w")
    sandbox.put([record])
    sandbox.index_lag = 3600
    sandbox.delete(record["id"])
    assert counts(load(sandbox, record)) == {"created": 1}
    assert record["id"] in sandbox.records()


def test_a_lost_reply_costs_a_long_integer_no_second_version(sandbox):
    sandbox.fail("storage.write", "lost-reply", times=1)
    assert counts(load(sandbox, with_value(2**70 + 1))) == {"created": 1}
    assert sandbox.count("storage.write") == 1
