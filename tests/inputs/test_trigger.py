import pytest

from osdu_ingest import UsageError
from osdu_ingest.inputs.trigger import Caller, Trigger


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


@pytest.mark.parametrize("own", [{"name": "weekly"}, {"name": "My wells, 2026"}, {"name": {}}, {"upload_name": "a"}])
def test_a_clients_own_name_declares_no_named_load(own):
    assert Trigger.read(own | {"execution_context": own | {"Payload": own}}).order.name is None


def test_load_name_declares_a_named_load():
    assert Trigger.read({"load_name": "a", "name": "b"}).order.name == "a"
    assert Trigger.read({"load_name": "a", "execution_context": {"load_name": "b"}}).order.name == "b"
    with pytest.raises(UsageError, match="load_name"):
        Trigger.read({"load_name": "two words"})


def test_blank_lines_of_a_form_field_are_dropped():
    assert Trigger.read({"files": ["a.json", "", " "]}).order.files == ["a.json"]


def test_the_manifest_is_not_copied():
    manifest = {"MasterData": []}
    assert Trigger.read({"execution_context": {"manifest": manifest}}).order.manifest is manifest


@pytest.mark.parametrize(
    ("conf", "said"),
    [
        ({"dryRun": True}, "dryRun at the top of the trigger is not known: write dry_run,"),
        ({"loadName": "a"}, "write load_name,"),
        ({"dry_rn": True}, "write dry_run,"),
        ({"legal_tag": ["a"]}, "write legal_tags,"),
        ({"country": ["NO"]}, "write countries,"),
        ({"executionContext": {}}, "write execution_context,"),
        ({"data-partition-id": "other"}, "write partition,"),
        ({"execution_context": {"partition": "other"}}, "write data-partition-id,"),
        ({"execution_context": {"payload": {"data-partition-id": "other"}}}, "write Payload,"),
        ({"execution_context": {"Payload": {"data_partition_id": "other"}}}, "write data-partition-id,"),
        ({"execution_context": {"Payload": {"dry_run": True}}}, "write dry_run in execution_context"),
    ],
)
def test_a_near_miss_of_any_key_is_named(conf, said):
    with pytest.raises(UsageError, match=said):
        Trigger.read(conf)
    assert Caller.read(conf).run_id is None  # the caller can still be told that the run failed


def test_keys_that_clients_and_dags_really_use_are_no_near_misses():
    payload = {"AppKey": "a", "data-partition-id": "p", "authorization": "x", "kind_version": "3"}
    context = {"Payload": payload, "data_partition_id": "p", "acl": {}, "legal": {}, "id": "x", "userId": "u"}
    conf = {"execution_context": context, "authToken": "t", "correlation_id": "c", "owner": "team"}
    assert Trigger.read(conf, own_keys=["owner"]).data_partition == "p"
