"""Lets corrected records keep their ids, and tells the history which id each record without one has."""

from collections.abc import Collection, Iterator

from osdu_ingest.common.json_text import encode
from osdu_ingest.history.history import History
from osdu_ingest.history.keys import KeyedManifest, KeyedRecord
from osdu_ingest.history.recorder import record_aside
from osdu_ingest.history.tables import digest
from osdu_ingest.stages.check.anonymous import Digests, Manifest, anonymous_manifests
from osdu_ingest.stages.check.corrections import Corrections
from osdu_ingest.stages.check.earlier_records import EarlierRecords
from osdu_ingest.stages.pipeline import Job
from osdu_ingest.state.load import Load
from osdu_ingest.state.renames import rename_entries
from osdu_ingest.state.stages import Stage
from osdu_ingest.state.work_folder import RecordTexts


def keep_earlier_ids(load: Load, texts: RecordTexts, job: Job) -> None:
    """Rename the corrections, and reject the records that may or may not be one."""
    if not job.history or all(entry.surrogate_key is None for entry in load.entries):
        return
    records = _AnonymousRecords(load, texts, job.history)
    if not load.state.dry_run:
        _record(list(records.news(records.manifests)), job.history, job)
    for index, derived in records.derived.items():
        if doubt := records.corrections.doubts.get(derived):
            load.reject(index, [doubt])
    load.state.renames = records.corrections.renames
    rename_entries(load.entries, load.state.renames)


def note_handed_out(load: Load, indexes: Collection[int], job: Job) -> None:
    """Notes these records' derived ids in the history. Call it before writing a file that shows them to the user."""
    if not job.history or not indexes or job.work.latest_stage(load.parts) is Stage.VALIDATE:
        return
    news: list[KeyedManifest] = []
    if load.state.dry_run:  # its check has recorded nothing
        validated, handed_out = job.work.read(load.parts, Stage.VALIDATE), set(indexes)
        with RecordTexts(job.work, validated) as texts:
            records = _AnonymousRecords(validated, texts, job.history)
            news += records.news([each for each in records.manifests if not handed_out.isdisjoint(each.anonymous)])
    ids = {load.entries[index].id for index in indexes}
    if new_ids := ids - EarlierRecords(job.history).handed_out(ids):
        news.append(KeyedManifest(handed_out=sorted(new_ids)))
    _record(news, job.history, job)


def _record(news: list[KeyedManifest], history: History, job: Job) -> None:
    if news:
        record_aside(history, job.run, keyed=news)


class _AnonymousRecords:
    """Compares a validated load's records that have derived ids with the history."""

    def __init__(self, load: Load, texts: RecordTexts, history: History) -> None:
        self._entries, self._earlier = load.entries, EarlierRecords(history)
        self.manifests = anonymous_manifests(load, texts)
        self.derived = {index: load.entries[index].id for each in self.manifests for index in each.anonymous}
        self._digests = Digests(texts, self.derived, load.state.uploads)
        self.corrections = Corrections(load, self.manifests, self.derived, self._digests, self._earlier)

    def news(self, manifests: list[Manifest]) -> Iterator[KeyedManifest]:
        """What the history lacks. A record in doubt is left out, or the next run would take it as settled."""
        renames, doubts = self.corrections.renames, self.corrections.doubts
        known: set[tuple[str, str, str, str]] = set()
        homes: dict[tuple[str | None, str], list[str]] = {}
        appearances = self._earlier.appearances([*self.derived.values(), *renames.values()])
        for derived, key, record_id, name, source, has_datasets in appearances:
            known.add((name, derived, key, record_id))
            if not has_datasets:
                homes.setdefault((source, record_id), []).append(name)
        known_names = {name for name, *_ in known}
        for manifest in manifests:
            datasets = manifest.kept_datasets(renames)
            name = _name(manifest.source, datasets) if datasets else self._name_without_datasets(manifest, homes)
            records = []
            for index in manifest.anonymous:
                derived, key = self.derived[index], self._entries[index].surrogate_key or ""
                if derived not in doubts and (name, derived, key, renames.get(derived, derived)) not in known:
                    records.append(KeyedRecord(derived, key, self._digests[index], renames.get(derived)))
            if records:
                new_datasets = [] if name in known_names else datasets
                yield KeyedManifest(name=name, source=manifest.source, datasets=new_datasets, records=records)

    def _name_without_datasets(self, manifest: Manifest, homes: dict[tuple[str | None, str], list[str]]) -> str:
        """Reuses the name of an earlier manifest from the same source. The record in the fewest of them decides."""
        ids = [self.corrections.renames.get(each, each) for each in map(self.derived.__getitem__, manifest.anonymous)]
        earlier = min(filter(None, (homes.get((manifest.source, each)) for each in ids)), key=len, default=None)
        return earlier[0] if earlier else _name(manifest.source, ids)


def _name(source: str | None, ids: list[str]) -> str:
    return digest(encode([source, ids])).hex()
