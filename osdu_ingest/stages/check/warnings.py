"""Warnings that only the whole load can show, and what a strict load does with any warning."""

from osdu_ingest.common.json_text import excerpt, pointer
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.state.load import Load, Outcome


def warn_of_unused_stamps(load: Load) -> None:
    """Whoever gives a legal tag that no record takes probably believes that the records now have it."""
    marks = load.state.stamp_marks
    for stamp in load.options.stamps:
        if not any(mark & stamp.filled for mark in set(marks)):
            option, block, key, values, _ = stamp
            message = f"{option} {excerpt(values)} changed no record, because each has its own {block}.{key}."
            hint = "Add --overwrite to replace them."
            warning = Finding(Code.UNUSED_STAMP, pointer(block, key), message, option, hint)
            for index, mark in enumerate(marks):
                if mark & stamp.passed_over:
                    load.warn(index, [warning])


def reject_for_warnings(load: Load) -> None:
    while load.state.warnings:
        index, warnings = load.state.warnings.popitem()
        if load.state.outcomes[index] is not Outcome.DUPLICATE:
            load.reject(index, warnings)
