"""Keeps track of the records that belong to a named load, and finds those that it no longer has."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from osdu_ingest.errors import UsageError
from osdu_ingest.history.history import History
from osdu_ingest.history.names import Membership
from osdu_ingest.history.recorder import Recorder
from osdu_ingest.settings import LoadOptions
from osdu_ingest.stages.pipeline import Job
from osdu_ingest.state.load import Load, Outcome

_DELETED = ("delete", "done")


class Members:
    """The records of one name as they were before this run, and the way to change them."""

    def __init__(self, name: str, history: History, recorder: Recorder | None) -> None:
        self.name, self._recorder = name, recorder
        self.ids = {record_id for (record_id,) in history.query("SELECT id FROM members WHERE name = ?", name)}

    def change(self, joined: Iterable[str] = (), left: Iterable[str] = ()) -> None:
        change = Membership(name=self.name, joined=list(joined), left=list(left))
        if self._recorder and (change.joined or change.left):
            self._recorder.write(membership=change)


def check_naming(options: LoadOptions, history: History | None) -> None:
    if options.prune and not options.name:
        raise UsageError("--prune needs --name, to know which earlier runs' records it may delete.")
    if options.name and not history:
        raise UsageError("--name and --prune need the history, which remembers the records of earlier runs.")


@contextmanager
def named_load(load: Load, job: Job, recorder: Recorder | None) -> Iterator[Members | None]:
    """Records become members before any is written, in case the run is killed. Rejected ones leave afterwards."""
    if not (job.history and (name := load.options.name) and load.state.inputs):
        yield None
        return
    members, entries = Members(name, job.history, recorder), load.entries
    lacking = sorted(members.ids.difference(entry.id for entry in entries))
    # A run that was killed can leave members that it never stored, or that it has pruned.
    latest = {record_id: notes[-1] for record_id, notes in job.history.latest(lacking).items()}
    gone = {each for each in lacking if each not in latest or (latest[each].action, latest[each].ending) == _DELETED}
    members.ids -= gone
    load.state.withdrawn = [each for each in lacking if each not in gone and each not in job.stored_later]
    joining = [index for index in load.having(Outcome.PENDING) if entries[index].id not in members.ids]
    members.change((entries[index].id for index in joining), sorted(gone))
    yield members
    members.change(left=(entries[index].id for index in joining if load.state.outcomes[index] is Outcome.REJECTED))
