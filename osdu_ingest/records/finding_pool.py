"""Keeps findings small: a million records mostly fail in the same few ways."""

from collections.abc import Iterable
from functools import lru_cache

from osdu_ingest.records.findings import LONGEST_TEXT, Finding, shortened

# Enough for what repeats. To remember every finding would cost more than it saves.
_REMEMBERED = 2**14


class FindingPool:
    """Cuts overlong texts, and makes equal texts, findings and lists of findings one object."""

    def __init__(self) -> None:
        recent = lru_cache(_REMEMBERED)
        text = recent(str)

        @recent
        def finding(new: Finding) -> Finding:
            return Finding(new.code, text(new.path), text(new.message), text(new.subject), new.hint and text(new.hint))

        # A copy has no spare room, which would double the size of a short list.
        self._list = recent(lambda *findings: [finding(each) for each in findings].copy())

    def share(self, findings: Iterable[Finding]) -> list[Finding]:
        """Other records may hold the same list, so it must not be changed."""
        return self._list(*map(_bounded, findings))


def _bounded(finding: Finding) -> Finding:
    path, message, subject, hint = finding.path, finding.message, finding.subject, finding.hint
    if len(path) + len(message) + len(subject) + len(hint or "") <= LONGEST_TEXT:
        return finding
    return Finding(finding.code, shortened(path), shortened(message), shortened(subject), hint and shortened(hint))
