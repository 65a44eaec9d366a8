"""Takes back what a run changed in the records of a named load."""

from collections import Counter, defaultdict

from osdu_ingest.history.recorder import Recorder
from osdu_ingest.stages.save.membership import Members
from osdu_ingest.stages.save.trails import Trails

_CHANGES = "SELECT ord, name FROM member_changes JOIN segments USING (ord) ORDER BY ord"


class MembershipChanges:
    """The records that a run added to or removed from a name, less what an earlier undo has taken back."""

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
        """Make the records that the run removed members again.

        `pruned` are about to be restored. If the run was killed, it may be a later one that noted their removal.
        """
        for members in self._members:
            left = set(-self._net[members.name]).union(pruned if members.name == self._own_name else ())
            members.change(joined=sorted(left - members.ids))

    def leave(self, staying: set[str]) -> None:
        """Remove the records that the run added. Those in `staying` could not be taken back, and remain members."""
        for members in self._members:
            members.change(left=sorted(members.ids.intersection(+self._net[members.name]) - staying))
