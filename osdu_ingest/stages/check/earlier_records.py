"""Asks the history about the records without an id that earlier loads had."""

from collections.abc import Container, Iterable, Iterator
from typing import Any

from osdu_ingest.common.batches import evenly
from osdu_ingest.common.json_text import encode
from osdu_ingest.history.history import History

Role = tuple[str, str]
"""A record's surrogate key and its type."""

_GIVEN = "IN (SELECT value FROM json_each(?))"
_IDS_PER_QUESTION = 5000


def role_of(key: str, record_id: str) -> Role:
    return key, record_id.split(":")[1]


class EarlierRecords:
    """Each question is about many records at once. Manifests go by the names that the history has for them."""

    def __init__(self, history: History) -> None:
        self._history = history

    def aliases(self, derived: Iterable[str]) -> dict[str, str]:
        return dict(self._rows(f"SELECT derived, id FROM aliases WHERE derived {_GIVEN}", derived))

    def handed_out(self, ids: Iterable[str]) -> set[str]:
        return {each for (each,) in self._rows(f"SELECT id FROM handed_out WHERE id {_GIVEN}", ids)}

    def in_use(self, ids: Iterable[str]) -> set[str]:
        """Those that were stored or handed out, and that no run has deleted since."""
        found = set()
        for some in _batches(ids):
            past = self._history.latest(some)
            found |= {each for each, notes in past.items() if notes[-1].action != "delete"}
            found |= self.handed_out(each for each in some if each not in past)
        return found

    def manifests_with_datasets(self, datasets: Iterable[str]) -> Iterator[tuple[str, str | None, str]]:
        """Rows of dataset, source and manifest."""
        tables = "manifest_datasets JOIN manifests ON name = manifest"
        return self._rows(f"SELECT dataset, source, name FROM {tables} WHERE dataset {_GIVEN}", datasets)

    def manifests_with_texts(self, digests: Iterable[str]) -> Iterator[tuple[str, str | None, str]]:
        """Rows of digest, source and manifest."""
        tables = "keys JOIN manifests ON name = manifest"
        return self._rows(f"SELECT DISTINCT digest, source, name FROM {tables} WHERE digest {_GIVEN}", digests)

    def appearances(self, derived: Iterable[str]) -> Iterator[tuple[str, str, str, str, str | None, bool]]:
        """Rows of derived id, key, id, manifest, its source and whether it has datasets."""
        columns, tables = "derived, key, id, name, source, has_datasets", "keys JOIN manifests ON name = manifest"
        return self._rows(f"SELECT {columns} FROM {tables} WHERE derived {_GIVEN} ORDER BY name", derived)

    def vanished(self, manifests: Iterable[str], present: Container[str]) -> dict[str, dict[Role, set[str]]]:
        """By manifest and role, the ids in use that are not present."""
        statement = f"SELECT manifest, key, id FROM keys WHERE manifest {_GIVEN}"
        rows = [row for row in self._rows(statement, manifests) if row[2] not in present]
        in_use = self.in_use(record_id for _, _, record_id in rows)
        found: dict[str, dict[Role, set[str]]] = {}
        for manifest, key, record_id in rows:
            if record_id in in_use:
                found.setdefault(manifest, {}).setdefault(role_of(key, record_id), set()).add(record_id)
        return found

    def _rows(self, statement: str, values: Iterable[str]) -> Iterator[Any]:
        for some in _batches(values):
            yield from self._history.query(statement, encode(some).decode())


def _batches(values: Iterable[str]) -> Iterator[list[str]]:
    return map(list, evenly(list(dict.fromkeys(values)), _IDS_PER_QUESTION))
