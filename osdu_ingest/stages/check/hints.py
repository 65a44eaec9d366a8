"""Suggests near matches for a missing reference. None is applied, as `ft` is a foot and `fT` a femtotesla."""

from collections.abc import Iterable
from urllib.parse import unquote

from osdu_ingest.records.ids import split_reference

_MOST_SHOWN = 3


class NearMatches:
    """Suggests the id that a missing reference may have meant."""

    def __init__(self, known_ids: Iterable[str], partition: str | None) -> None:
        self._partition = partition
        self._by_loose_form: dict[str, list[str]] = {}
        for known in known_ids:
            self._by_loose_form.setdefault(_loose(known), []).append(known)

    def hint(self, reference: str) -> str | None:
        missing, version = split_reference(reference)
        if version is not None and reference in self._by_loose_form.get(_loose(reference), ()):
            return f"The id {reference} exists; a reference to it needs a trailing colon: {reference}:"
        own = missing.partition(":")[0]
        move = f"Add --from-partition {own} to move ids and references." if self._partition not in (own, None) else None
        near = [known for known in self._by_loose_form.get(_loose(missing), ()) if known != missing]
        if not near:
            return move and f"It is in the partition {own}, not {self._partition}. {move}"
        shown = " or ".join(f"{known} ({_difference(missing, known)})" for known in near[:_MOST_SHOWN])
        shown += " or others" * (len(near) > _MOST_SHOWN)
        return " ".join(filter(None, (f"Did you mean {shown}?", move)))


def _loose(record_id: str) -> str:
    key = record_id.partition(":")[2]
    return unquote(unquote(key)).rstrip(":").casefold()


def _difference(missing: str, known: str) -> str:
    (partition, _, key), (known_partition, _, known_key) = missing.partition(":"), known.partition(":")
    if partition != known_partition:
        return "another partition"
    if key.rstrip(":") == known_key.rstrip(":"):
        return "differs by a trailing colon"
    return "differs by case" if key.casefold() == known_key.casefold() else "differs by percent-encoding"
