"""Two real exports of Norway's wellbore table, a year and a half apart, with colleagues at work in between."""

import csv
import json

from osdu_ingest.sandbox import Sandbox
from osdu_ingest.testing import record
from tests.support.builders import acl
from tests.support.loading import cli, write_json

COLUMNS = {
    "FacilityName": "wlbWellboreName",
    "Source": "wlbDrillingOperator",
    "wlbStatus": "wlbStatus",
    "wlbContent": "wlbContent",
    "wlbTotalDepth": "wlbTotalDepth",
    "wlbField": "wlbField",
}
PREFIX = "opendes:master-data--Wellbore:"


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    return {
        PREFIX + row["wlbNpdidWellbore"]: {
            field: row[column].strip() for field, column in COLUMNS.items() if row[column].strip()
        }
        for row in rows
    }


def test_each_step_gives_what_a_comparison_of_the_files_predicts(osdu_data, tmp_path):
    old, new = (table(osdu_data / "sodir-wellbores" / name) for name in ("2020-08.csv", "2022-03.csv"))
    same = [each for each in old if new.get(each) == old[each]]
    status_changed = [each for each in old if each in new and new[each].get("wlbStatus") != old[each].get("wlbStatus")]
    (enriched, restricted, deleted, kept), dropped = same[:4], same[4:14]
    merged, disputed = status_changed[:2]
    new = {each: data for each, data in new.items() if each not in (kept, *dropped)}

    with Sandbox(schemas=osdu_data / "osdu-schemas") as sandbox:

        def command(*arguments):
            code = cli(sandbox, *arguments, "--report", tmp_path / "report.json").returncode
            report = json.loads((tmp_path / "report.json").read_text())
            outcomes = {outcome: set(ids) for outcome, ids in report["ids"].items()}
            return code, outcomes, {each["id"]: each["findings"][0]["code"] for each in report["rejected"]}, report

        def load(rows, *options):
            kind = "osdu:wks:master-data--Wellbore:1.0.0"
            records = [record("master-data--Wellbore", None, data, id=each, kind=kind) for each, data in rows.items()]
            return command("run", write_json(tmp_path / "wellbores.json", records), "--name=sodir", *options)

        def visible():
            return {each: (stored["data"], sorted(stored["acl"].items())) for each, stored in sandbox.records().items()}

        assert load(old)[:2] == (0, {"created": set(old)})

        stored = sandbox.records()
        sandbox.put(
            stored[each] | {"data": old[each] | {"DDMSDatasets": ["urn://x"]}} for each in (enriched, merged, kept)
        )
        sandbox.put([stored[restricted] | {"acl": acl(viewers="data.restricted@opendes.example.com")}])
        sandbox.put([stored[disputed] | {"data": old[disputed] | {"wlbStatus": "UNDER REVIEW"}}])
        sandbox.delete(deleted)
        after_colleagues = visible()

        code, outcomes, rejected, report = load(new, "--prune")
        updated = {each for each in new if each in old and new[each] != old[each]} - {disputed}
        pruned = old.keys() - new.keys() - {kept}
        assert len(updated) > 20
        assert (code, rejected) == (1, {disputed: "changed-on-platform", deleted: "deleted-on-platform"})
        assert outcomes == {
            "created": new.keys() - old.keys(),
            "updated": updated,
            "superseded": {enriched, restricted},
            "unchanged": set(same) & new.keys() - {enriched, restricted, deleted},
        }
        assert (set(report["pruned"]), kept in report["withdrawn"]) == (pruned, True)
        expected = {each: data for each, (data, _) in after_colleagues.items() if each not in pruned}
        expected |= {each: new[each] for each in updated | outcomes["created"]}
        expected[merged] = new[merged] | {"DDMSDatasets": ["urn://x"]}
        assert {each: data for each, (data, _) in visible().items()} == expected

        undone = command("undo", report["run"])
        assert undone[:2] == (0, {"deleted": outcomes["created"], "restored": updated | pruned})
        assert visible() == after_colleagues
