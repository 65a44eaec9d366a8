"""A change says what was removed, added or changed, and with which values."""

import pytest

from osdu_ingest import undo, verify
from osdu_ingest.records.changes import changes_between
from osdu_ingest.report.files import render
from osdu_ingest.report.text import render_text
from osdu_ingest.testing.builders import manifest, well
from tests.support.builders import well_id
from tests.support.loading import load, settings_for
from tests.support.pages import downloaded, rows

GUESTS = "data.guests.viewers@opendes.example.com"


def with_guests(record):
    return record | {"acl": record["acl"] | {"viewers": [*record["acl"]["viewers"], GUESTS]}}


BEFORE = manifest(well("renamed"), well("opened"), well("trimmed", Notes="Old"))
AFTER = manifest(well("renamed", Name="New", Notes="Fresh"), with_guests(well("opened")), well("trimmed"))


@pytest.mark.parametrize(
    ("dry_run", "title"), [(False, "What the updates changed"), (True, "What the updates would change")]
)
def test_removals_come_first_and_then_access(show, sandbox, dry_run, title):
    load(sandbox, BEFORE)
    report = load(sandbox, AFTER, dry_run=dry_run)
    assert f"""{title}
  {well_id("trimmed")}
    removed  /data/Notes: "Old"
  {well_id("opened")}
    added    items of /acl/viewers: ["{GUESTS}"]
  {well_id("renamed")}
    changed  /data/Name: "Well" -> "New"
    added    /data/Notes: "Fresh"
""" in render_text(report)
    assert b'/data/Notes,"removed  /data/Notes: ""Old""",' in render(report, "csv")
    page = show(report)
    assert page.inner_text("#changes h2") == title
    assert downloaded(page.locator("#changes [name=download]")) == [
        ["Change", "Record", "Field", "Old value", "New value", "Place"],
        ["removed", well_id("trimmed"), "/data/Notes", '"Old"', "", "input-1#/MasterData/2"],
        ["added", well_id("opened"), "items of /acl/viewers", "", f'["{GUESTS}"]', "input-1#/MasterData/1"],
        ["changed", well_id("renamed"), "/data/Name", '"Well"', '"New"', "input-1#/MasterData/0"],
        ["added", well_id("renamed"), "/data/Notes", "", '"Fresh"', "input-1#/MasterData/0"],
    ]


def test_a_verification_says_which_side_has_each_value(show, sandbox):
    load(sandbox, BEFORE)
    page = show(verify(AFTER, settings=settings_for(sandbox)))
    assert page.locator("#changes th").all_inner_texts()[-2:] == ["On the platform", "In the input"]
    assert [row[0] for row in rows(page, "changes")] == ["only stored", "only in input", "differs", "only in input"]


@pytest.mark.parametrize(("dry_run", "verb"), [(False, "changed"), (True, "would change")])
def test_an_undo_shows_what_it_takes_away(sandbox, dry_run, verb):
    load(sandbox, BEFORE)
    text = render_text(undo(load(sandbox, AFTER).run, settings=settings_for(sandbox), dry_run=dry_run))
    assert f"What the undo {verb}\n" in text
    assert f'removed  items of /acl/viewers: ["{GUESTS}"]' in text
    assert 'removed  /data/Notes: "Fresh"\n    changed  /data/Name: "New" -> "Well"' in text


def test_a_summary_of_many_updates_counts_the_removals_and_changes_of_access(sandbox):
    load(sandbox, manifest(well("z"), *(well(f"w{number}", Notes="Old") for number in range(12))))
    report = load(sandbox, manifest(with_guests(well("z")), *(well(f"w{number}") for number in range(12))))
    assert "  12 records lost a value and 1 record got another acl or legal block.\n" in render_text(report)


def test_neither_a_late_removal_nor_access_is_crowded_out():
    changes = changes_between(well("a", Values=[0] * 2000, Notes="Old"), well("a", Values=[1] * 2000))
    assert (changes.shown[0].path, len(changes.shown), changes.more) == ("/data/Notes", 20, 1981)
    changes = changes_between(well("a", **{f"Field{number}": 1 for number in range(30)}), with_guests(well("a")))
    assert (changes.shown[-1].path, changes.more) == ("/acl/viewers", 11)


def test_changes_that_are_left_out_are_counted_in_each_format(sandbox):
    load(sandbox, well("a", ExtensionProperties={"Values": [0] * 25}))
    report = load(sandbox, well("a", ExtensionProperties={"Values": [1] * 25}))
    for form in "text", "csv", "html":
        assert b"and 5 more changes. A report keeps 20 for each record" in render(report, form), form


def test_long_values_are_shown_where_they_differ():
    (value,) = changes_between(*(well("a", Name="x" * 500 + word + "y" * 500) for word in ("old", "new"))).shown
    assert (value.old, value.new) == tuple(f"...{'x' * 30}{word}{'y' * 87}..." for word in ("old", "new"))


def test_a_long_list_names_the_items_that_it_loses():
    items = [{"Name": f"Alias {number}"} for number in range(100)]
    (value,) = changes_between(well("a", Aliases=items), well("a", Aliases=items[:70] + items[71:])).shown
    assert (value.removed_items, value.added_items) == ('[{"Name":"Alias 70"}]', None)
