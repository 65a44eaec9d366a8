"""Takes back what a run changed in the records of a named load."""

from collections import Counter, defaultdict

from osdu_ingest.history.recorder import Recorder
from osdu_ingest.stages.save.membership import Members
from osdu_ingest.stages.save.trails import Trails

_CHANGES = "SELECT ord, name FROM member_changes JOIN segments USING (ord) ORDER BY ord"


class MembershipChanges:
    """What is left of a run's changes, after any earlier undo of it."""

    def __init__(self, trails: Trails, run: str, recorder: Recorder | None) -> None:
        history, run_of = trails.history, trails.run_of
        files: dict[int, str] = dict(history.query(_CHANGES))
        self._net: dict[str, Counter[str]] = defaultdict(Counter)  # by name, above 0 for a record that joined
        undos = trails.standing([order for order in files if run_of[order] != run])
        for order, file in files.items():
            is_its_undo = order in undos and trails.undoes[run_of[order]] == run
            if (run_of[order] == run or is_its_undo) and (change := history.journal.read(file).membership):
                self._net[change.name].update(change.joined)
                self._net[change.name].subtract(change.left)
        self._own_name = trails.name_of[run]
        names = filter(None, {*self._net, self._own_name})
        self._members = [Members(name, history, recorder) for name in names]

    def rejoin(self, pruned: list[str]) -> None:
        """`pruned` are about to be restored. If the run was killed, a later one may have noted that they left."""
        for members in self._members:
            left = set(-self._net[members.name]).union(pruned if members.name == self._own_name else ())
            members.change(joined=sorted(left - members.ids))

    def leave(self, staying: set[str]) -> None:
        """A record that could not be taken back remains a member, so that it is not forgotten."""
        for members in self._members:
            members.change(left=sorted(members.ids.intersection(+self._net[members.name]) - staying))
