"""The rules on a record's form, which tell what Storage would refuse or silently drop."""

import re
from collections.abc import Iterator
from typing import Any

from osdu_ingest.common.json_text import excerpt, pointer
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.records.ids import ID, KIND, MAX_ID_BYTES, SURROGATE_PREFIX, parent_reference
from osdu_ingest.records.references import Record, parents

_KEPT_KEYS = ("id", "kind", "acl", "legal", "data", "meta", "ancestry", "tags")
_KNOWN_KEYS = frozenset({*_KEPT_KEYS, "version", "createTime", "createUser", "modifyTime", "modifyUser"})
_USUAL_KEYS = frozenset({"id", "kind", "acl", "legal", "data"})
_ADDED_BY_SEARCH = frozenset({"authority", "source", "type", "namespace", "index"})
_SEARCH_HINT = "A result from Search holds only the indexed fields. Export the record from Storage instead."

_GROUP = re.compile(r"data\.[\w+&*-]++(?:\.[\w+&*-]++)*+@(?:[a-zA-Z0-9-]++\.)++[a-zA-Z]{2,}", re.ASCII)
_LEGAL_TAG = re.compile(r"[-A-Za-z0-9]{3,100}")
_COUNTRY = re.compile(r"[A-Z]{2}")

# For each list: the form of its items, that form in words, and the option that fills it.
_ACCESS_LISTS = {
    "acl": {
        "owners": (_GROUP, "a group such as data.default.owners@opendes.example.com", "--owner"),
        "viewers": (_GROUP, "a group such as data.default.viewers@opendes.example.com", "--viewer"),
    },
    "legal": {
        "legaltags": (_LEGAL_TAG, "a legal tag: 3 to 100 letters, digits and hyphens", "--legal-tag"),
        "otherRelevantDataCountries": (_COUNTRY, "a two-letter country code in capitals", "--country"),
    },
}


class StorageRules:
    """Finds what Storage would refuse or drop in a record."""

    def __init__(self, partition: str | None) -> None:
        self._partition = partition
        self._prefix = f"{partition}:" if partition else ""
        self._sound_kind: object = object()
        self._sound_access: object = None

    def findings(self, record: Record) -> list[Finding]:
        found: list[Finding] = []
        record_id, kind, data = record.get("id"), record.get("kind"), record.get("data")
        if type(record_id) is not str or not self._is_plainly_sound(record_id):
            found += self._id_findings(record_id)
        # Neighbouring records nearly always share these, and comparing is far cheaper than checking.
        if kind != self._sound_kind:
            if isinstance(kind, str) and KIND.fullmatch(kind):
                self._sound_kind = kind
            else:
                found.append(_kind_finding(kind))
        if (access := (record.get("acl"), record.get("legal"))) != self._sound_access:
            inherits = bool(parents(record))
            faults = [*_access_findings("acl", access[0], inherits), *_access_findings("legal", access[1], inherits)]
            found += faults
            if not faults and not inherits:
                self._sound_access = access
        if type(data) is not dict or not data:
            found.append(Finding(Code.INVALID_RECORD, "/data", "data must be an object that is not empty.", "no data"))
        if record.keys() != _USUAL_KEYS:
            found += _other_findings(record)
        return found

    def _is_plainly_sound(self, record_id: str) -> bool:
        well_formed = len(record_id) <= MAX_ID_BYTES and ID.fullmatch(record_id) is not None
        return well_formed and record_id.startswith(self._prefix)

    def _id_findings(self, value: Any) -> Iterator[Finding]:
        def fault(text: str, subject: str, hint: str | None = None) -> Finding:
            return Finding(Code.INVALID_ID, "/id", f"The id {excerpt(value)} {text}.", subject, hint)

        if value in (None, "") or (isinstance(value, str) and value.startswith(SURROGATE_PREFIX)):
            return  # none could be derived, and the kind's finding says why
        if not isinstance(value, str) or not ID.fullmatch(value):
            hint = "Percent-encode any other character of the key, such as %20 for a space."
            yield fault("is not partition:type:key in letters, digits and _ . : % -", "malformed", hint)
        elif len(value) > MAX_ID_BYTES:
            yield fault(f"is longer than {MAX_ID_BYTES} bytes", "too long")
        elif (own := value.partition(":")[0]).lower() != (self._partition or own).lower():
            hint = f"Add --from-partition {own} to move ids and references."
            yield fault(f"is in the partition {own}, not {self._partition}", f"partition {own}", hint)


def _kind_finding(kind: Any) -> Finding:
    if kind is None:
        return Finding(Code.INVALID_KIND, "/kind", "The record has no kind.", "missing")
    message = f"The kind {excerpt(kind)} does not have the form authority:source:type:major.minor.patch."
    return Finding(Code.INVALID_KIND, "/kind", message, excerpt(kind))


def _access_findings(name: str, block: Any, inherits: bool) -> Iterator[Finding]:
    code = Code.INVALID_ACL if name == "acl" else Code.INVALID_LEGAL
    if not isinstance(block, dict | None):
        yield Finding(code, pointer(name), f"{name} must be an object, not {excerpt(block)}.", "not an object")
        return
    for key in block or ():
        if key not in _ACCESS_LISTS[name] and (name, key) != ("legal", "status"):
            yield Finding(code, pointer(name, key), f"Storage knows no key {excerpt(key)} in {name}.", f"key {key}")
    for key, (form, in_words, option) in _ACCESS_LISTS[name].items():
        values = (block or {}).get(key)
        if not values and not (inherits and key == "legaltags"):
            yield Finding(code, pointer(name, key), f"{name}.{key} is empty.", "empty", f"Add {option} to fill it.")
        elif not isinstance(values, list | None):
            yield Finding(
                code, pointer(name, key), f"{name}.{key} must be a list, not {excerpt(values)}.", "not a list"
            )
        else:
            for position, value in enumerate(values or ()):
                if not isinstance(value, str) or not form.fullmatch(value):
                    message = f"{excerpt(value)} is not {in_words}."
                    hint = f"Give each value alone; {option} may be repeated." if "," in str(value) else None
                    yield Finding(code, pointer(name, key, position), message, excerpt(value), hint)


def _other_findings(record: Record) -> Iterator[Finding]:
    for key in record:
        if key not in _KNOWN_KEYS:
            message = f"Storage would drop the top-level key {excerpt(key)}; it keeps {', '.join(_KEPT_KEYS)}."
            hint = _SEARCH_HINT if key in _ADDED_BY_SEARCH else None
            yield Finding(Code.INVALID_RECORD, pointer(key), message, f"key {key}", hint)
    tags, meta, ancestry = record.get("tags"), record.get("meta"), record.get("ancestry")
    if tags is not None and not (isinstance(tags, dict) and all(isinstance(value, str) for value in tags.values())):
        yield Finding(Code.INVALID_RECORD, "/tags", f"tags must map names to text, but is {excerpt(tags)}.", "tags")
    if meta is not None and not (isinstance(meta, list) and all(isinstance(item, dict) for item in meta)):
        yield Finding(Code.INVALID_RECORD, "/meta", f"meta must be a list of objects, not {excerpt(meta)}.", "meta")
    if ancestry is not None and ancestry != {"parents": parents(record)}:
        message = f'ancestry must be {{"parents": [...]}}, not {excerpt(ancestry)}.'
        yield Finding(Code.INVALID_ANCESTRY, "/ancestry", message, "malformed")
    for position, parent in enumerate(parents(record)):
        if not isinstance(parent, str) or not parent_reference(parent):
            message = f"The parent {excerpt(parent)} does not have the form id:version."
            yield Finding(Code.INVALID_ANCESTRY, pointer("ancestry", "parents", position), message, "malformed")
