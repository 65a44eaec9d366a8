"""Loading again beside other people's changes, with and without a history."""

import pytest

from osdu_ingest import LoadOptions, ingest, verify
from osdu_ingest.sandbox import Sandbox
from osdu_ingest.testing import well, wellbore
from tests.support.builders import OWNERS, VIEWERS, acl, child_of, edit, legal, wells
from tests.support.loading import cli, codes, counts, load, settings_for, write_json

WELL = well("w", Notes="ours")
ID = WELL["id"]
RESTRICTED = "data.restricted@opendes.example.com"


def without_history(sandbox, *sources, **options):
    return ingest(*sources, settings=settings_for(sandbox), options=LoadOptions(**options), history=False)


@pytest.mark.parametrize(
    "change",
    [
        {"data": {"DDMSDatasets": ["urn://x"], "Notes": "theirs", "Name": "Well"}},
        {"data": {"Name": "Well"}},
        {"acl": acl(viewers=RESTRICTED)},
        {"legal": legal(["opendes-secret"])},
        {"tags": {"reviewed": "yes"}},
        {"meta": [{"name": "m"}]},
    ],
    ids=str,
)
def test_an_unedited_source_leaves_their_change_alone(sandbox, change):
    load(sandbox, WELL)
    sandbox.put([WELL | change])
    theirs = sandbox.records()
    for report in load(sandbox, WELL, dry_run=True), load(sandbox, WELL), load(sandbox, WELL):
        assert (report.exit_code, counts(report), sandbox.records()) == (0, {"superseded": 1}, theirs)
    assert counts(verify(WELL, settings=settings_for(sandbox))) == {"different": 1}


def test_changes_to_different_fields_are_both_kept_week_after_week(sandbox):
    load(sandbox, WELL)
    edit(sandbox, ID, Theirs=2**70 + 1, **{"a/b": 1})
    for name in ("Second", "Third"):
        report = load(sandbox, well("w", Name=name))
        assert sandbox.records()[ID]["data"] == {"Name": name, "Theirs": 2**70 + 1, "a/b": 1}
    assert [(value.path, value.old, value.new) for value in report.changes[0].values] == [
        ("/data/Name", '"Second"', '"Third"')
    ]


def test_a_real_run_says_what_it_removed_first(sandbox, tmp_path):
    load(sandbox, WELL)
    printed = cli(sandbox, "run", write_json(tmp_path / "in.json", well("w", Name="New"))).stdout
    assert f'What the updates changed\n  {ID}\n    removed  /data/Notes: "ours"\n    changed  /data/Name: ' in printed


@pytest.mark.parametrize(
    ("remedy", "outcome", "stored"),
    [({"Notes": "theirs"}, "unchanged", "theirs"), ({"on_drift": "overwrite"}, "updated", "newer")],
)
def test_the_same_field_changed_on_both_sides_shows_three_values(sandbox, remedy, outcome, stored):
    load(sandbox, WELL)
    edit(sandbox, ID, Notes="theirs")
    (finding,) = load(sandbox, well("w", Notes="newer")).rejected[0].findings
    assert (finding.code, finding.path) == ("changed-on-platform", "/data/Notes")
    assert finding.message == 'The last load had "ours". The platform now has "theirs", and the source has "newer".'
    mended = load(sandbox, well("w", Notes=remedy.get("Notes", "newer")), on_drift=remedy.get("on_drift", "merge"))
    assert (counts(mended), sandbox.records()[ID]["data"]["Notes"]) == ({outcome: 1}, stored)
    assert counts(load(sandbox, well("w", Notes="next week"))) == {"updated": 1}


def test_a_merge_must_pass_the_schema(sandbox):
    load(sandbox, WELL)
    edit(sandbox, ID, SpudDate="never")
    (finding,) = load(sandbox, well("w", Notes="newer")).rejected[0].findings
    assert (finding.code, finding.path) == ("changed-on-platform", "/data/SpudDate")


def test_reject_refuses_any_record_that_changed(sandbox):
    load(sandbox, WELL, well("other"))
    edit(sandbox, ID, Theirs=1)
    report = load(sandbox, WELL, well("other", Name="New"), on_drift="reject")
    assert (counts(report), codes(report)) == ({"updated": 1, "rejected": 1}, {"w": ["changed-on-platform"]})


def test_a_deleted_record_stays_deleted_with_what_needs_it(sandbox):
    load(sandbox, WELL)
    sandbox.delete(ID)
    report = load(sandbox, WELL, wellbore("b", WELL))
    assert (codes(report), sandbox.records()) == ({"w": ["deleted-on-platform"], "b": ["rejected-reference"]}, {})
    assert counts(load(sandbox, WELL, on_drift="overwrite")) == {"created": 1}


def test_a_rebuilt_platform_is_filled_again_without_a_call_for_each_record():
    with Sandbox() as first:
        load(first, wells(1000))
    with Sandbox(port=first.port) as rebuilt:
        assert counts(load(rebuilt, wells(1000))) == {"created": 1000}
        assert 0 < rebuilt.count("storage.versions") <= 30


def test_all_records_deleted_is_no_rebuilt_platform(sandbox):
    load(sandbox, wells(30))
    for record_id in sandbox.records():
        sandbox.delete(record_id)
    assert counts(load(sandbox, wells(30))) == {"rejected": 30}


def test_a_record_found_unchanged_is_protected_from_then_on(sandbox):
    sandbox.put([WELL])
    assert counts(load(sandbox, WELL)) == {"unchanged": 1}
    edit(sandbox, ID, Notes="theirs")
    assert counts(load(sandbox, WELL)) == {"superseded": 1}


def test_an_edit_made_while_the_load_runs_is_kept(sandbox):
    records = wells(300)
    load(sandbox, records)

    class EditsTheLastAtTheFirstWrite:
        def __contains__(self, _):
            sandbox.refuse_ids = ()
            edit(sandbox, records[-1]["id"], Theirs=1)

    sandbox.refuse_ids = EditsTheLastAtTheFirstWrite()
    assert counts(load(sandbox, wells(300, tags={"new": "1"}), settings={"concurrency": 1})) == {"updated": 300}
    assert sandbox.records()[records[-1]["id"]]["data"]["Theirs"] == 1


def test_inherited_legal_tags_are_nobodys_change(sandbox):
    def family(parents_tag, own_tag):
        parent = well("parent") | {"legal": legal([parents_tag])}
        return [parent, child_of(parent, "child") | {"legal": legal([own_tag])}]

    load(sandbox, family("wrong-tag", "own-tag"))
    assert counts(load(sandbox, family("right-tag", "new-tag"))) == {"updated": 2}
    assert sandbox.records()[well("child")["id"]]["legal"]["legaltags"] == ["new-tag", "right-tag"]


def test_without_history_the_source_wins_but_what_services_added_stays(sandbox):
    added = {"DDMSDatasets": ["urn://x"], "Artefacts": [], "ExtensionProperties": {"wdms": {"bulkURI": "urn://y"}}}
    sandbox.put([well("w", Notes="theirs", **added)])
    assert counts(without_history(sandbox, well("w", ExtensionProperties={"own": 1}))) == {"updated": 1}
    added["ExtensionProperties"]["own"] = 1
    assert sandbox.records()[ID]["data"] == {"Name": "Well", **added}


def test_without_history_a_stamp_replaces_no_stored_access_unless_told_to(sandbox):
    sandbox.put([WELL | {"acl": acl(viewers=RESTRICTED)}])
    blank, stamps = WELL | {"acl": {}}, {"owners": [OWNERS], "viewers": [VIEWERS]}
    assert counts(without_history(sandbox, blank, **stamps)) == {"superseded": 1}
    assert counts(without_history(sandbox, blank, **stamps, overwrite=True)) == {"updated": 1}


def test_without_history_an_edited_record_with_a_derived_id_keeps_their_work_and_only_narrows(sandbox):
    def with_access(viewers, tags):
        return well(None) | {"acl": {"owners": [OWNERS], "viewers": viewers}, "legal": legal(tags)}

    without_history(sandbox, with_access([VIEWERS, RESTRICTED], ["tag-a"]))
    (record_id,) = sandbox.records()
    edit(sandbox, record_id, Name="Theirs")
    assert counts(without_history(sandbox, with_access([VIEWERS, RESTRICTED, OWNERS], ["tag-a"]))) == {"superseded": 1}
    assert counts(without_history(sandbox, with_access([RESTRICTED, OWNERS], ["tag-b"]))) == {"updated": 1}
    stored = sandbox.records()[record_id]
    assert (stored["data"], stored["acl"]["viewers"]) == ({"Name": "Theirs"}, [RESTRICTED])
    assert stored["legal"]["legaltags"] == ["tag-a", "tag-b"]
