import json
import os
from pathlib import Path

import pytest

from osdu_ingest import LoadOptions, ingest, verify
from osdu_ingest.history.history import History, history_root
from osdu_ingest.testing import manifest, record, reference, well, wellbore, work_product
from tests.support.loading import cli, counts, load, settings_for, write_json

CORRECTED = {"updated": 1, "unchanged": 2}


def delivery(name="A", **log_data):
    file, log, product = work_product(name)
    log["data"] |= log_data
    return [file, log, product]


def moved(records, to="/elsewhere.las"):
    records[0]["data"]["DatasetProperties"]["FileSourceInfo"]["FileSource"] = to
    return records


def logs(sandbox):
    return {key: each["data"]["Name"] for key, each in sandbox.records().items() if "--WellLog:" in key}


def findings(report):
    return [each for rejected in report.rejected for each in rejected.findings if each.code == "possible-duplicate"]


def journal():
    return sorted(Path(os.environ["OSDU_HISTORY"]).rglob("*.json.gz"))


def keyed(sandbox):
    with History(history_root(), settings_for(sandbox)) as history:
        return [each for name in history.journal.names() for each in history.journal.read(name).keyed]


@pytest.fixture
def run(sandbox, tmp_path):
    def run(records, file="a.json", rejected_to=None, resolved_to=None, **options):
        source = write_json(tmp_path / file, manifest(*records))
        outputs = {"rejected_to": rejected_to, "resolved_to": resolved_to}
        return ingest(source, settings=settings_for(sandbox), options=LoadOptions(**options), **outputs)

    return run


def test_a_correction_keeps_its_id_through_further_edits_and_back(sandbox, run):
    first = run(delivery())
    (log_id,) = logs(sandbox)
    for name in "B", "C", "A", "B":
        report = run(delivery(Name=name))
        assert counts(report) == CORRECTED
        assert report.derived_ids == first.derived_ids
        assert logs(sandbox) == {log_id: name}
        assert counts(run(delivery(Name=name))) == {"unchanged": 3}
    assert len(sandbox.records()) == 3


def test_the_history_grows_only_with_changes(sandbox, run):
    site = well("surrogate-key:well")
    for name in "A", "B":
        run(delivery(Name=name))
        run([site, wellbore(None, site, Name=name)], "b.json", on_edit="update")
    before = keyed(sandbox)
    assert [len(each.records) for each in before] == [3, 2, 2, 1]
    run(delivery(Name="B"))
    run([site, wellbore(None, site, Name="B")], "b.json")
    assert keyed(sandbox) == before


def test_a_dry_run_and_verify_see_the_correction_and_record_nothing(sandbox, run, tmp_path):
    run(delivery())
    before = journal()
    assert counts(run(delivery(Name="B"), dry_run=True, rejected_to=tmp_path / "rejected.json")) == CORRECTED
    assert counts(verify(tmp_path / "a.json", settings=settings_for(sandbox))) == {"different": 1, "unchanged": 2}
    assert journal() == before


def test_a_dataset_that_is_only_referred_to_is_one_in_common(sandbox, run):
    file = record("dataset--File.Generic", "stored", delivery()[0]["data"])
    sandbox.put([file])
    run(delivery(Datasets=[reference(file)])[1:])
    assert counts(run(delivery(Datasets=[reference(file)], Name="B")[1:])) == {"updated": 1, "unchanged": 1}


def test_a_child_names_the_kept_id_of_its_corrected_parent(sandbox, run):
    child = well("child") | {"ancestry": {"parents": ["surrogate-key:log"]}}
    run([*delivery(), child])
    assert counts(run([*delivery(Name="B"), child])) == {"updated": 2, "unchanged": 2}
    (log_id,) = logs(sandbox)
    assert sandbox.records()[child["id"]]["ancestry"]["parents"] == [f"{log_id}:{sandbox.versions(log_id)[-1]}"]


@pytest.mark.parametrize("on_edit", ["update", "add"])
@pytest.mark.parametrize("case", ["another source", "inline", "another dataset"])
def test_a_doubtful_record_is_rejected_until_the_option_settles_it(sandbox, run, case, on_edit):
    def attempt(**options):
        if case == "inline":
            return load(sandbox, manifest(*delivery(Name="B")), **options)
        return (
            run(delivery(Name="B"), "b.json", **options)
            if case == "another source"
            else run(moved(delivery()), **options)
        )

    load(sandbox, manifest(*delivery())) if case == "inline" else run(delivery())
    (log_id,) = logs(sandbox)
    doubtful = 3 if case == "another dataset" else 2
    for _ in range(2):
        report = attempt()
        assert len(findings(report)) == report.counts["rejected"] == doubtful
        assert any(log_id in each.message for each in findings(report))
    settled = attempt(on_edit=on_edit)
    assert counts(settled) == CORRECTED if on_edit == "update" else settled.counts["created"] == doubtful
    assert len(sandbox.records()) == 3 + doubtful * (on_edit == "add")
    assert counts(attempt()) == {"unchanged": 3}


def test_the_command_follows_the_hint(sandbox, run, tmp_path):
    run(delivery())
    source = write_json(tmp_path / "b.json", manifest(*delivery(Name="B")))
    refused = cli(sandbox, "run", source)
    assert refused.returncode == 1
    assert "--on-edit" in refused.stdout
    assert cli(sandbox, "run", source, "--on-edit", "update").returncode == 0
    assert list(logs(sandbox).values()) == ["B"]


def test_a_doubtful_record_is_written_out_without_its_id(sandbox, run, tmp_path):
    run(delivery())
    run(delivery(Name="B"), "b.json", rejected_to=(rejected := tmp_path / "rejected.json"))
    assert len(findings(load(sandbox, rejected))) == 2
    assert counts(load(sandbox, rejected, on_edit="update")) == {"updated": 1, "unchanged": 1}
    assert counts(run(delivery(Name="B"), "b.json")) == {"unchanged": 3}


def test_a_new_delivery_under_a_reused_name_is_new_and_can_be_corrected(sandbox, run):
    run(delivery("A"))
    assert counts(run(delivery("B"), on_edit="update")) == {"created": 3}
    assert counts(run(delivery("B", Name="C"))) == CORRECTED
    assert sorted(logs(sandbox).values()) == ["A", "C"]


def test_a_record_that_the_load_still_has_is_not_corrected(sandbox, run):
    run(delivery())
    file, log, _ = delivery(Name="B")
    old_log = delivery()[1] | {"id": "surrogate-key:old"}
    assert counts(run([file, log, old_log])) == {"created": 1, "unchanged": 2}


@pytest.mark.parametrize(("before", "after"), [("AB", "C"), ("A", "CD")])
@pytest.mark.parametrize("remedy", ["id", "add"])
def test_nothing_is_overwritten_on_a_guess(sandbox, run, before, after, remedy):
    def keyless(names):
        return [delivery()[0], *(delivery(Name=name)[1] | {"id": None} for name in names)]

    run(keyless(before))
    stored = logs(sandbox)
    doubts = findings(run(keyless(after), on_edit="update"))
    assert len(doubts) == len(after)
    assert all(each in doubts[0].message for each in stored)
    assert "Give it the id" in doubts[0].hint
    assert logs(sandbox) == stored
    records = keyless(after)
    if remedy == "id":
        records[1]["id"] = min(stored)
    report = run(records, on_edit="add" if remedy == "add" else "reject")
    assert (report.counts["updated"], report.counts["created"]) == (remedy == "id", len(after) - (remedy == "id"))


@pytest.mark.parametrize("dry_run", [False, True])
def test_correcting_the_rejected_file_and_then_the_source_leaves_one_of_each(sandbox, run, tmp_path, dry_run):
    run(delivery(Name=7), rejected_to=(rejected := tmp_path / "rejected.json"), dry_run=dry_run)
    handed_out = json.loads(rejected.read_text())
    (log,) = handed_out["Data"]["WorkProductComponents"]
    log["data"]["Name"] = "B"
    if not dry_run:
        assert counts(load(sandbox, write_json(rejected, handed_out))) == {"created": 2}
    assert counts(run(delivery(Name="B"))) == {"created" if dry_run else "unchanged": 3}
    assert counts(load(sandbox, write_json(rejected, handed_out))) == {"unchanged": 2}
    assert logs(sandbox) == {log["id"]: "B"}


def test_ids_that_a_dry_run_resolves_are_kept_without_listing_a_run(sandbox, run, tmp_path):
    run(delivery(), resolved_to=(resolved := tmp_path / "resolved.json"), dry_run=True)
    with History(history_root(), settings_for(sandbox)) as history:
        assert history.query("SELECT id FROM runs") == []
    load(sandbox, resolved)
    assert counts(run(delivery(Name="B"), resolved_to=resolved)) == CORRECTED
    assert counts(load(sandbox, resolved)) == {"unchanged": 3}


def test_a_record_that_was_neither_stored_nor_handed_out_raises_no_doubt(run):
    run(delivery(Name=7))
    assert counts(run(delivery(Name="B"), "b.json")) == {"created": 2, "unchanged": 1}


def test_an_invalid_correction_is_rejected_under_the_kept_id(sandbox, run):
    run(delivery())
    assert [each.id for each in run(delivery(Name=7)).rejected] == list(logs(sandbox))
    assert counts(run(delivery(Name="B"))) == CORRECTED


def test_each_of_many_manifests_with_the_same_keys_is_corrected_by_itself(sandbox, tmp_path):
    def load_all(suffix):
        manifests = [manifest(*delivery(str(number), Name=f"{number}{suffix}")) for number in range(1000)]
        return load(sandbox, write_json(tmp_path / "all.json", manifests))

    load_all("")
    before = logs(sandbox)
    assert counts(load_all(" mended")) == {"updated": 1000, "unchanged": 2000}
    assert logs(sandbox) == {key: f"{name} mended" for key, name in before.items()}


def test_manifests_without_datasets_in_one_file_stay_apart(sandbox, tmp_path):
    def load_all(suffix, **options):
        sites = [well("surrogate-key:well", Name=name) for name in "AB"]
        manifests = [manifest(each, wellbore(None, each, Name=each["data"]["Name"] + suffix)) for each in sites]
        return load(sandbox, write_json(tmp_path / "all.json", manifests), **options)

    load_all("1")
    assert len(findings(load_all("2"))) == 2
    for suffix in "23":
        assert counts(load_all(suffix, on_edit="update")) == {"updated": 2, "unchanged": 2}
