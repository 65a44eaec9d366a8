"""The save stage of one interval, with the claims that it leaves in the history."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

from osdu_ingest.history.claims import Claim
from osdu_ingest.history.recorder import record_aside
from osdu_ingest.landing.ledger import Ledger
from osdu_ingest.landing.ranks import Ranking
from osdu_ingest.landing.standing import stored_later
from osdu_ingest.stages.pipeline import Job, run_stage
from osdu_ingest.stages.save.membership import Members
from osdu_ingest.state.load import STORED, Load, Outcome
from osdu_ingest.state.run_folders import RunFolders
from osdu_ingest.state.stages import Stage


@dataclass(frozen=True)
class Interval:
    """One run's place among the intervals of its scope, which is the DAG that has the schedule."""

    scope: str
    ranking: Ranking
    ledger: Ledger

    @classmethod
    def of(cls, scope: str, ranking: Ranking, folders: RunFolders, partition: str) -> "Interval":
        return cls(scope, ranking, Ledger(folders.ledger(scope, partition), folders.all_reports(scope), partition))

    def at_stake(self, load: Load, job: Job) -> tuple[dict[str, str], dict[str, str]]:
        """The ranks of the load's records, and those together with the ranks of all that it may withdraw."""
        ranks, name = self.ranking.of(load), load.options.name
        # What a later interval added to a named load is not withdrawn by an earlier one, which never had it.
        members = Members(name, job.history, None).ids if name and job.history else ()
        return ranks, dict.fromkeys(members, min(ranks.values(), default=self.ranking.floor)) | ranks

    def later(self, job: Job, ranks: Mapping[str, str], keeps_claims: bool) -> set[str]:
        """Those of the ids that a later interval has stored."""
        floor = self.ranking.floor
        raised = {each: max(rank, floor) for each, rank in ranks.items()}
        return _later(job, self.scope, raised, self.ledger, is_dry=not keeps_claims)


def save_interval(parts: Sequence[str], job: Job, interval: Interval) -> Load:
    """Only one interval of a scope may save at a time."""
    load = job.work.read(parts, Stage.CHECK)
    (ranks, at_stake), is_dry, scope = interval.at_stake(load, job), load.state.dry_run, interval.scope
    del load  # the stage reads its own copy
    later = interval.later(job, at_stake, keeps_claims=not is_dry)
    job = replace(job, stored_later=later)
    if is_dry:
        return run_stage(Stage.SAVE, parts, job)
    _keep(job, Claim(scope=scope, basis="intended", ids=_by_rank(ranks, ranks)))
    saved = run_stage(Stage.SAVE, parts, job)
    held = [saved.entries[index].id for index in saved.having(*STORED)]
    left_to_others = {saved.entries[index].id for index in saved.having(Outcome.SUPERSEDED)} - later
    _keep(
        job,
        Claim(scope=scope, basis="confirmed", ids=_by_rank([*held, *left_to_others, *saved.state.pruned], at_stake)),
    )
    return saved


def _later(job: Job, scope: str, ranks: Mapping[str, str], ledger: Ledger, is_dry: bool) -> set[str]:
    assert job.platform
    if not job.history:
        return {each for each, rank in ledger.ranks(ledger.files(())).items() if rank > ranks.get(each, rank)}
    files = ledger.files(
        {name for (name,) in job.history.query("SELECT name FROM ledger_files WHERE scope = ?", scope)}
    )
    from_ledger = ledger.ranks(files)
    if not is_dry:
        _keep(job, Claim(scope=scope, basis="ledger", ids=_by_rank(from_ledger, from_ledger), ledger_files=files))
    return stored_later(job.history, job.platform.storage, scope, ranks, from_ledger)


def _by_rank(ids: Iterable[str], ranks: Mapping[str, str]) -> dict[str, list[str]]:
    grouped: dict[str, list[str]] = {}
    for record_id in ids:
        if record_id in ranks:
            grouped.setdefault(ranks[record_id], []).append(record_id)
    return grouped


def _keep(job: Job, claim: Claim) -> None:
    if job.history and (claim.ids or claim.ledger_files):
        record_aside(job.history, job.run, claim=claim)
