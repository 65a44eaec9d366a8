"""What the report says is true for each kind of run."""

import pytest

from osdu_ingest.records.findings import Code
from osdu_ingest.report import fates, guidance, sentences
from osdu_ingest.report.build import build_report
from osdu_ingest.report.cause_titles import cause_title
from osdu_ingest.state.load import Outcome
from osdu_ingest.testing.builders import manifest, well
from tests.support.loading import load
from tests.support.reports import UNKNOWN_FIELD, load_of


def report_of(kind, outcomes, **state):
    made = load_of(*map(Outcome, outcomes.split()))
    for index in list(made.having(Outcome.REJECTED)):
        made.reject(index, [UNKNOWN_FIELD])
    for name, value in state.items():
        setattr(made.state, name, value)
    made.state.undoes = "R" if "undo" in kind else None
    return build_report(made, "dry-run" if kind == "dry undo" else kind)


@pytest.mark.parametrize(
    ("kind", "outcomes", "said"),
    [
        ("load", "", "The input holds no records. "),
        ("load", "created", "Every record is on the platform. The record that was read is on the platform."),
        ("load", "rejected", "1 of 1 record rejected. There are no other records."),
        ("load", "rejected created updated", "1 of 3 records rejected. The other 2 records are on the platform."),
        (
            "load",
            "superseded created",
            "No record was rejected. "
            "Of the 2 records that were read, 1 is on the platform and 1 is left alone because of a later change.",
        ),
        (
            "load",
            "pending rejected",
            "The load is unfinished. Run it again. It then does only what is still left to do.",
        ),
        (
            "dry-run",
            "rejected created unchanged",
            "1 of 3 records would be rejected. "
            "Of the other 2 records, 1 would be written and 1 is already on the platform.",
        ),
        ("dry-run", "pending", "The dry run is unfinished. Run it again. It has changed nothing on the platform."),
        (
            "validate",
            "rejected valid",
            "1 of 2 records failed the offline checks. The other record passed the offline checks.",
        ),
        (
            "verify",
            "rejected unchanged",
            "1 of 2 records could not be compared. The other record is already on the platform.",
        ),
        (
            "verify",
            "rejected missing",
            "The platform differs from the input. "
            "1 record could not be compared. The other record is not on the platform.",
        ),
        ("undo", "deleted restored", "The run R is undone. Of the 2 records, 1 was soft-deleted and 1 was restored."),
        ("undo", "unchanged", "The run R has nothing to take back. The record has nothing to take back."),
        (
            "undo",
            "rejected",
            "The run R cannot be undone any further. 1 record cannot be taken back. There are no other records.",
        ),
        (
            "dry undo",
            "rejected deleted",
            "The run R would be undone in part. 1 record cannot be taken back. The other record would be soft-deleted.",
        ),
        (
            "dry undo",
            "pending",
            "The dry run of an undo is unfinished. Run it again. It has changed nothing on the platform.",
        ),
    ],
)
def test_the_status(kind, outcomes, said):
    assert ". ".join(sentences.status(report_of(kind, outcomes))) == said


def test_copies_of_rejected_records_are_not_said_to_be_stored(sandbox):
    faulty = [well("a", Name=1)] * 3
    assert sentences.status(load(sandbox, manifest(*faulty))).detail == "The other 2 records repeat a rejected record."
    assert fates.fate_of_the_rest(load(sandbox, manifest(*faulty, well("b"), well("b")))) == (
        "Of the other 4 records, 1 is on the platform, 1 repeats the id of another record "
        "and 2 repeat a rejected record."
    )


@pytest.mark.parametrize(
    ("kind", "meaning"),
    [("load", "not known to be stored"), ("verify", "not fully checked"), ("undo", "not known to be taken back")],
)
def test_pending_claims_no_knowledge(kind, meaning):
    assert fates.meanings(report_of(kind, "pending"))["pending"] == meaning


@pytest.mark.parametrize(
    ("kind", "pruned", "refused"),
    [
        ("load", "Pruning soft-deleted 1 record", "Nothing was pruned. Too many."),
        ("dry-run", "Pruning would soft-delete 1 record", "Nothing would be pruned. Too many."),
    ],
)
def test_pruning_is_told_as_done_or_as_foreseen(kind, pruned, refused):
    assert pruned in sentences.status(report_of(kind, "unchanged", pruned=["x"])).detail
    assert sentences.status(report_of(kind, "unchanged", not_pruned="Too many.")).detail.endswith(refused)


@pytest.mark.parametrize(
    ("kind", "outcomes", "name", "unchecked", "next_step"),
    [
        ("load", "created", "load", "Whether Search shows", "Nothing needs doing."),
        ("load", "rejected", "load", "Whether Search shows", "Apply the fixes below"),
        ("dry-run", "created", "dry run", "Your right to write", "without the dry run"),
        ("validate", "valid", "validation", "records outside the input exist", "osdu-ingest run --dry-run"),
        ("verify", "missing", "verification", "only with --search", "load it with osdu-ingest run"),
        ("undo", "deleted", "undo", "other tools", "correct its input"),
        ("dry undo", "deleted", "dry run of an undo", "only in a real undo", "run the undo again without"),
    ],
)
def test_each_page_says_what_it_is_what_was_not_checked_and_what_comes_next(
    show, kind, outcomes, name, unchecked, next_step
):
    report = report_of(kind, outcomes)
    page = show(report)
    guide = dict(zip(*(page.locator(f"#guide {tag}").all_inner_texts() for tag in ("dt", "dd")), strict=True))
    assert page.inner_text(".product") == f"OSDU report: {name}"
    assert page.locator(".badge").count() == (kind not in ("load", "undo"))
    assert guide["This run"] == guidance.purpose(report)
    assert guide["Input"] == "wells.json"
    assert unchecked in guide["Not checked"]
    assert next_step in guide["Next"]


@pytest.mark.parametrize(
    ("topic", "title"),
    [
        ("/data/A b is not of type string", "2 records have an invalid A b (not of type string)."),
        ("/data/Items/*/Id is missing", "2 records lack the required field Items/*/Id."),
        ("/acl/x is not allowed", "2 records have a field that is not allowed (acl/x)."),
        ("/data/a|b does not match its pattern", "2 records have an invalid a|b (does not match its pattern)."),
    ],
)
def test_a_breach_of_the_schema_is_told_by_its_field(topic, title):
    assert cause_title(Code.SCHEMA_VIOLATION, topic, 2, 0, 0) == title


def test_an_unfinished_run_does_not_pass_for_a_full_check():
    stopped = "The run stopped early, so the counts may lack records, and more may be rejected."
    assert guidance.unchecked(report_of("load", "pending")) == stopped
    assert guidance.unchecked(report_of("dry-run", "pending")).endswith(f"reject records. {stopped}")
