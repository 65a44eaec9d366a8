"""Records for the tests, on top of the builders that the package ships."""

from osdu_ingest.testing import well

OWNERS, VIEWERS = "data.default.owners@opendes.example.com", "data.default.viewers@opendes.example.com"
STRANGERS = "data.strangers@opendes.example.com"


def well_id(key):
    return well(str(key))["id"]


def well_with(key="a", **top_level):
    """A well whose top-level keys, rather than its data, are replaced."""
    return well(str(key), Name="A") | top_level


def wells(count, prefix="w", **top_level):
    return [well(f"{prefix}{number}") | top_level for number in range(count)]


def acl(owners=OWNERS, viewers=VIEWERS):
    return {"owners": [owners], "viewers": [viewers]}


def legal(tags=("opendes-public",), countries=("NO",)):
    return {"legaltags": list(tags), "otherRelevantDataCountries": list(countries)}


def child_of(parent, key, version=""):
    return well(key) | {"ancestry": {"parents": [f"{parent['id']}:{version}"]}}


def ids_of(records):
    return [each["id"] for each in records]


def edit(sandbox, record_id, **data):
    """Change some of a stored record's data, as a colleague would."""
    stored = sandbox.records()[record_id]
    sandbox.put([stored | {"data": stored["data"] | data}])
