"""Warnings that only the whole load can show, and what a strict load does with any warning."""

from osdu_ingest.common.json_text import excerpt, pointer
from osdu_ingest.records.findings import Code, Finding
from osdu_ingest.state.load import Load, Outcome


def warn_of_unused_stamps(load: Load) -> None:
    """Whoever gives a legal tag that no record takes probably believes that the records now have it."""
    passed_over, load.state.stamps_passed_over = load.state.stamps_passed_over, {}
    for option, block, key, values in load.options.stamps:
        if option not in load.state.stamps_applied:
            message = f"{option} {excerpt(values)} changed no record, because each has its own {block}.{key}."
            hint = "Add --overwrite to replace them."
            warning = Finding(Code.UNUSED_STAMP, pointer(block, key), message, option, hint)
            for index in passed_over.get(option, ()):
                load.warn(index, [warning])


def reject_for_warnings(load: Load) -> None:
    while load.state.warnings:
        index, warnings = load.state.warnings.popitem()
        if load.state.outcomes[index] is not Outcome.DUPLICATE:
            load.reject(index, warnings)
