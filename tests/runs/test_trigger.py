import pytest

from osdu_ingest.trigger import Caller, Trigger


@pytest.mark.parametrize(
    ("conf", "partition"),
    [
        ({"execution_context": {"Payload": {"data-partition-id": "a"}, "dataPartitionId": "b"}, "partition": "c"}, "a"),
        ({"execution_context": {"data-partition-id": "b"}}, "b"),
        ({"execution_context": {"Payload": {}, "dataPartitionId": "b"}}, "b"),
        ({"execution_context": {}, "partition": "c"}, "c"),
        ({"partition": ""}, None),
    ],
)
def test_the_partition_is_found_wherever_clients_put_it(conf, partition):
    assert Caller.read(conf).data_partition == Trigger.read(conf).data_partition == partition


def test_the_execution_context_wins_only_where_it_speaks():
    conf = {"dry_run": False, "owners": ["top"], "execution_context": {"dry_run": True, "owners": None}}
    order = Trigger.read(conf).order
    assert (order.dry_run, order.owners, order.on_conflict) == (True, ["top"], "reject")


def test_foreign_keys_and_the_callers_token_are_dropped():
    conf = {"authToken": "Bearer hush", "_trigger_config": {}, "cls": 1, "execution_context": {"acl": {}, "url": "x"}}
    assert Trigger.read(conf).model_dump(exclude_unset=True) == {"execution_context": {}}


def test_blank_lines_of_a_form_field_are_dropped():
    assert Trigger.read({"files": ["a.json", "", " "]}).order.files == ["a.json"]


def test_the_manifest_is_not_copied():
    manifest = {"MasterData": []}
    assert Trigger.read({"execution_context": {"manifest": manifest}}).order.manifest is manifest
