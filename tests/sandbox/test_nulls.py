from tests.sandbox.client import STORAGE
from tests.support.builders import well_id, well_with


def test_only_the_query_drops_null_valued_keys_and_only_in_meta(sandbox, client):
    content = {"unset": None, "deep": [None, {"unset": None, "set": 0}]}
    sandbox.put([well_with("w", data=content, meta=[content])])
    (queried,) = client.read(well_id("w")).json()["records"]
    assert (queried["data"], queried["meta"]) == (content, [{"deep": [None, {"set": 0}]}])
    assert client.get(f"{STORAGE}/records/{well_id('w')}").json()["meta"] == [content]
