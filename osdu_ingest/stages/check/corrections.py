"""Finds the earlier record that a record without an id corrects, so that the correction is not stored beside it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from enum import Enum
from itertools import islice

from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.stages.check.anonymous import Digests, Manifest
from osdu_ingest.stages.check.earlier_records import EarlierRecords, Role, role_of
from osdu_ingest.state.load import Load

_IDS_NAMED = 3
_HINT_FOR_A_GUESS = "Give it the id of the record that it corrects, or add --on-edit add to store it as a new record."


class _Evidence(Enum):
    """What ties a manifest to an earlier one, strongest first."""

    SOURCE_AND_DATASET = "from the same source with a dataset in common"
    SOURCE_AND_WHOLE_TEXT = "from the same source with the same text, but other bytes in a file"
    DATASET = "from another source with a dataset in common"
    SOURCE_AND_TEXT = "from the same source, in a manifest that has a record's text but no dataset in common"


_CERTAIN = _Evidence.SOURCE_AND_DATASET, _Evidence.SOURCE_AND_WHOLE_TEXT


class Corrections:
    """Decides which derived ids give way to earlier ones, and which records are in doubt. It changes nothing."""

    def __init__(
        self, load: Load, manifests: list[Manifest], derived: dict[int, str], digests: Digests, earlier: EarlierRecords
    ) -> None:
        self._entries, self._uploads, self._on_edit = load.entries, load.state.uploads, load.options.on_edit
        self._manifests, self._digests, self._earlier = manifests, digests, earlier
        self.renames = earlier.aliases(derived.values())
        self.doubts: dict[str, Finding] = {}  # by derived id
        self._open = set(derived.values()) - self.renames.keys()
        self._open -= earlier.in_use(self._open)
        for evidence in _Evidence:
            if self._open and (evidence in _CERTAIN or self._on_edit != "add"):
                self._settle(self._candidates(evidence), evidence)

    def _candidates(self, evidence: _Evidence) -> dict[str, set[str]]:
        """For each open id, the earlier records with its role that this load lacks."""
        entries = self._entries
        manifests = [
            manifest
            for manifest in self._manifests
            if (manifest.source or evidence is _Evidence.DATASET)
            and any(entries[index].id in self._open for index in manifest.anonymous)
            and (
                evidence is not _Evidence.SOURCE_AND_WHOLE_TEXT
                or not self._uploads.keys().isdisjoint(manifest.anonymous)
            )
        ]
        names, relatives_of = self._relatives(manifests, evidence)
        if not names:
            return {}
        vanished = self._earlier.vanished(names, {self.renames.get(entry.id, entry.id) for entry in entries})
        candidates: dict[str, set[str]] = {}
        for manifest in manifests if vanished else ():
            roles = [
                (entry.id, role_of(entry.surrogate_key or "", entry.id))
                for entry in map(entries.__getitem__, manifest.anonymous)
                if entry.id in self._open
            ]
            found = _holders({role for _, role in roles}, filter(None, map(vanished.get, relatives_of(manifest))))
            for derived, role in roles:
                if role in found:
                    candidates.setdefault(derived, set()).update(found[role])
        return candidates

    def _relatives(
        self, manifests: list[Manifest], evidence: _Evidence
    ) -> tuple[set[str], Callable[[Manifest], Iterator[str]]]:
        """Gives all earlier manifests that the evidence ties to these, and a function that lists them for one."""
        by_whole_text, any_source = evidence is _Evidence.SOURCE_AND_WHOLE_TEXT, evidence is _Evidence.DATASET
        by_text = by_whole_text or evidence is _Evidence.SOURCE_AND_TEXT

        def ties(manifest: Manifest) -> Iterable[str]:
            return (
                map(self._digests.__getitem__, manifest.anonymous) if by_text else manifest.kept_datasets(self.renames)
            )

        ask = self._earlier.manifests_with_texts if by_text else self._earlier.manifests_with_datasets
        sources = {manifest.source for manifest in manifests}
        sharing: dict[tuple[str, str | None], dict[str, None]] = {}
        for tie, source, name in ask(tie for manifest in manifests for tie in ties(manifest)):
            if any_source or source in sources:
                sharing.setdefault((tie, None if any_source else source), {})[name] = None

        def relatives_of(manifest: Manifest) -> Iterator[str]:
            source, seen = None if any_source else manifest.source, set()
            groups = [sharing.get((tie, source), {}) for tie in dict.fromkeys(ties(manifest))]
            for group in [min(groups, key=len)] if by_whole_text else groups:
                for name in group:
                    if name not in seen and (not by_whole_text or all(name in other for other in groups)):
                        seen.add(name)
                        yield name

        return {name for names in sharing.values() for name in names}, relatives_of

    def _settle(self, candidates: dict[str, set[str]], evidence: _Evidence) -> None:
        claims = Counter(each for ids in candidates.values() for each in ids)
        may_update = evidence in _CERTAIN or self._on_edit == "update"
        for derived, ids in candidates.items():
            self._open.remove(derived)
            is_contested = len(ids) == 1 and claims[min(ids)] > 1
            if may_update and len(ids) == 1 and not is_contested:
                self.renames[derived] = min(ids)
            elif self._on_edit != "add":
                self.doubts[derived] = _doubt(sorted(ids), is_contested, evidence)


def _holders(wanted: set[Role], relatives: Iterable[dict[Role, set[str]]]) -> dict[Role, set[str]]:
    """The ids that had each role. It stops at a few, or the time would grow with the square of the load."""
    found: dict[Role, set[str]] = {}
    for roles in relatives:
        for role in roles.keys() & wanted:
            found.setdefault(role, set()).update(islice(roles[role], _IDS_NAMED + 1))
            if len(found[role]) > _IDS_NAMED:
                wanted.remove(role)
        if not wanted:
            break
    return found


def _doubt(ids: list[str], is_contested: bool, evidence: _Evidence) -> Finding:
    named = " or ".join(ids[:_IDS_NAMED]) + " or others" * (len(ids) > _IDS_NAMED)
    message = f"It may be a correction of {named}, which came {evidence.value}."
    if is_contested:
        message += " So may another record of this load."
    if is_contested or len(ids) > 1:
        return Finding(Code.POSSIBLE_DUPLICATE, "/id", message, "several matches", _HINT_FOR_A_GUESS)
    return Finding(Code.POSSIBLE_DUPLICATE, "/id", message, "one match")
