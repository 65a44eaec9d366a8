"""Keeps findings small: a million records mostly fail in the same few ways."""

from collections.abc import Sequence
from functools import lru_cache

from osdu_ingest.records.findings import LONGEST_TEXT, Code, Finding, shortened
from osdu_ingest.records.limits import MAX_FINDINGS_PER_RECORD

# Enough for what repeats. To remember every finding would cost more than it saves.
_REMEMBERED = 2**14
_MORE_FINDINGS = Finding(
    Code.MORE_FINDINGS, "", f"Only {MAX_FINDINGS_PER_RECORD} findings are kept for a record, so there may be more."
)


class FindingPool:
    """Cuts overlong texts and lists, and makes equal texts, findings and lists of findings one object."""

    def __init__(self) -> None:
        recent = lru_cache(_REMEMBERED)
        text = recent(str)

        @recent
        def finding(new: Finding) -> Finding:
            return Finding(new.code, text(new.path), text(new.message), text(new.subject), new.hint and text(new.hint))

        # A copy has no spare room, which would double the size of a short list.
        self._list = recent(lambda *findings: [finding(each) for each in findings].copy())

    def share(self, findings: Sequence[Finding]) -> list[Finding]:
        """Other records may hold the same list, so it must not be changed."""
        return self._list(*map(_bounded, findings if len(findings) < MAX_FINDINGS_PER_RECORD else _cut(findings)))


def _cut(findings: Sequence[Finding]) -> list[Finding]:
    """Every missing reference is kept, so that one further load can supply them all. A last finding marks a cut."""
    kept, others = [], 0
    for finding in findings:
        if finding.code is not Code.MORE_FINDINGS:
            others += finding.code is not Code.MISSING_REFERENCE
            if others <= MAX_FINDINGS_PER_RECORD or finding.code is Code.MISSING_REFERENCE:
                kept.append(finding)
    # The check of a schema stops at the limit, so reaching it is all that can be known.
    return [*kept, _MORE_FINDINGS] if others >= MAX_FINDINGS_PER_RECORD else kept


def _bounded(finding: Finding) -> Finding:
    path, message, subject, hint = finding.path, finding.message, finding.subject, finding.hint
    if len(path) + len(message) + len(subject) + len(hint or "") <= LONGEST_TEXT:
        return finding
    return Finding(finding.code, shortened(path), shortened(message), shortened(subject), hint and shortened(hint))
