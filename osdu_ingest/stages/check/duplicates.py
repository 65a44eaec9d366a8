"""Settles which record stands for an id that occurs more than once."""

from itertools import islice

from osdu_ingest.common.json_text import decode
from osdu_ingest.records.equality import differences
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.state.load import Load, Outcome
from osdu_ingest.state.work_folder import RecordTexts

_PLACES_NAMED = 10


def settle_duplicates(load: Load, texts: RecordTexts, on_conflict: str) -> dict[str, int]:
    """Mark duplicates and conflicts, and return the index of the record that stands for each id."""
    by_id: dict[str, int] = {}
    repeated: dict[str, list[int]] = {}
    # A record outside the manifest's sections is already rejected, and must not conflict with one inside them.
    strays = {index for index, findings in load.state.findings.items() if findings[0].code is Code.UNKNOWN_SECTION}
    for index, entry in enumerate(load.entries):
        if entry.id and index not in strays and (first := by_id.setdefault(entry.id, index)) != index:
            repeated.setdefault(entry.id, [first]).append(index)
    for record_id, copies in repeated.items():
        winner = copies[-1] if on_conflict == "last" else copies[0]
        differing = {copy: path for copy in copies if (path := _first_difference(load, texts, winner, copy))}
        if differing and on_conflict == "reject":
            _reject_all(load, copies, next(iter(differing.values())))
            continue
        by_id[record_id] = winner
        for copy in copies:
            if copy != winner:
                load.state.outcomes[copy] = Outcome.DUPLICATE
                load.state.findings.pop(copy, None)
        load.state.overridden |= dict.fromkeys(differing, winner)
    for index in sorted(strays):
        by_id.setdefault(load.entries[index].id, index)
    return by_id


def _first_difference(load: Load, texts: RecordTexts, one: int, other: int) -> str | None:
    first, second = texts.one(one), texts.one(other)
    findings = load.state.findings
    if first == second and first and findings.get(one) == findings.get(other):
        return None
    if one in findings or other in findings:
        # A rejected copy may have any shape, so it equals only its exact twin.
        return "/" if one != other else None
    return next((each.path for each in differences(decode(first), decode(second))), None)


def _reject_all(load: Load, copies: list[int], path: str) -> None:
    places = ", ".join(load.entries[copy].source for copy in islice(copies, _PLACES_NAMED))
    if len(copies) > _PLACES_NAMED:
        places += f" and {len(copies) - _PLACES_NAMED:,} more"
    where = "" if path == "/" else f", first at {path}"
    message = (
        f"The id {load.entries[copies[0]].id} stands {len(copies):,} times with different content{where}: {places}."
    )
    for copy in copies:
        load.reject(copy, [Finding(Code.CONFLICTING_DUPLICATE, "/id", message)])
