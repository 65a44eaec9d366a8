"""Every option works as it reads, and following a hint cures what it is about."""

import gc
import json
import re
import shlex
import threading

import pytest

from harness.paths import SAMPLE_SCHEMAS
from osdu_ingest import AuthSettings, LoadOptions, PlatformSettings, UsageError, ingest, validate, verify
from osdu_ingest.testing import manifest, reference, well, wellbore
from tests.support.loading import cli, codes, counts, load, settings_for, write_json

VALUES = {
    "--owner": "data.x@{{NAMESPACE}}.example.com",
    "--viewer": "data.x@<namespace>.example.com",
    "--legal-tag": "{{data-partition-id}}-public",
    "--country": "NO",
}


def in_partition(name, record):
    return json.loads(json.dumps(record).replace('"opendes:', f'"{name}:'))


def trigger(*records, **context):
    return {"runId": "1", "executionContext": {"manifest": manifest(*records), **context}}


@pytest.mark.parametrize(
    "content",
    [
        [in_partition("one", well("a")), in_partition("two", wellbore("b", well("a")))],
        [well("a"), in_partition("one", wellbore("b", well("a"))) | {"id": wellbore("b", well("a"))["id"]}],
        well("a") | {"acl": {}, "legal": {}},
        well("a") | {"acl": {"owners": ["{{GROUP}}"], "viewers": ["{{GROUP}}"]}},
        trigger(well("a"), dry_run=True),
        trigger(well("a"), Payload={"data-partition-id": "other"}),
        trigger(well("a"), well("a", Name="{{N}}"), variables={"N": "it's"}, on_conflict="last", strict=True),
        trigger(well("a"), countries=["NL", "GB"], overwrite=True, reference_whitelist=['"(?P<value>x)"']),
    ],
)
def test_following_the_hints_makes_the_load_succeed(sandbox, tmp_path, content):
    command = ["run", write_json(tmp_path / "in.json", content), "--report", tmp_path / "report.json"]
    first = cli(sandbox, *command)
    report = json.loads((tmp_path / "report.json").read_text())
    hints = {each["hint"] for one in report["rejected"] + report["rejected_files"] for each in one["findings"]}
    assert first.returncode in (1, 2)
    for hint in filter(None, hints):
        assert hint.partition("Add ")[2] in first.stdout or "to fill it" in hint
        words = shlex.split(re.sub(r" to [a-z ]+\.$|\.$", "", re.split(r"Add |, or ", hint)[-1]))
        command += [*words, VALUES[words[0]]] if words[0] in VALUES and len(words) == 1 else words
    command = [str(word).replace("=VALUE", f"={VALUES['--owner']}") for word in command]
    assert cli(sandbox, *command).returncode == 0, command


@pytest.mark.parametrize(
    "body",
    [
        trigger(well("a"), dry_run=True),
        trigger(well("a"), dryRun=True),
        {"manifest": manifest(well("a")), "dry_run": True},
        {"manifest": manifest(well("a")), "partition": "other"},
        trigger(well("a")) | {"legal_tags": ["opendes-secret"], "overwrite": True},
    ],
)
def test_a_trigger_body_with_other_options_writes_nothing(sandbox, body):
    report = load(sandbox, body)
    assert (report.exit_code, report.rejected_files[0].findings[0].code) == (2, "conflicting-options")
    assert not sandbox.records()


@pytest.mark.parametrize("name", ["OPENDES", "{{data-partition-id}}", "<namespace>", "{{UNSET}}", "<your partition>"])
def test_a_trigger_body_for_this_or_no_partition_loads(sandbox, name):
    assert load(sandbox, trigger(well("a"), Payload={"data-partition-id": name})).ok


@pytest.mark.parametrize("named", ["opendes:dataset--File.Generic:1", ["opendes:dataset--File.Generic:1"]])
def test_one_body_that_names_a_dataset_costs_only_itself(sandbox, named):
    report = load(sandbox, [trigger(well("a")), {"executionContext": {"manifest": named}}])
    assert (report.exit_code, counts(report), report.rejected_files[0].source) == (1, {"created": 1}, "input-1#/1")


def test_the_whitelist_is_on_the_command_line_and_ignores_case(sandbox, tmp_path):
    source = write_json(tmp_path / "in.json", well("a", Loose="opendes:master-data--Well:absent:"))
    assert cli(sandbox, "run", source).returncode == 1
    assert cli(sandbox, "run", source, "--reference-whitelist", '"LOOSE": "(?P<value>[^"]+)"').returncode == 0


def cycle(size):
    return [well(str(number), Next=reference(well(str((number + 1) % size)))) for number in range(size)]


@pytest.mark.parametrize(
    ("records", "rejected"),
    [
        (cycle(500), 0),
        ([*cycle(501), wellbore("b", well("0"))], 502),
        ([well("a", Name=1), wellbore("b", well("a")), well("c")], 2),
        ([well("a", Other="elsewhere:master-data--Well:x:"), well("c")], 1),
        ([well("a", Other=f"opendes:master-data--Well:{'x' * 600}:")], 1),
        ([well("a", Other=well("b")["id"]), well("b", Name=1)], 2),
    ],
)
def test_all_commands_agree_where_they_can_know_the_same(sandbox, records, rejected):
    offline = validate(records, schemas=SAMPLE_SCHEMAS, partition="opendes")
    others = [verify(records, settings=settings_for(sandbox)), load(sandbox, records, dry_run=True)]
    assert len(offline.rejected) == rejected
    assert [codes(report) for report in (*others, load(sandbox, records))] == [codes(offline)] * 3


def test_the_hint_on_a_large_cycle_works(sandbox):
    assert load(sandbox, [well(str(number)) for number in range(501)]).ok
    assert counts(load(sandbox, cycle(501))) == {"updated": 501}


@pytest.mark.parametrize(
    ("call", "said"),
    [
        (lambda: LoadOptions(on_conflict="x"), "on_conflict: Input should be"),
        (lambda: LoadOptions(dryrun=True), "dryrun"),
        (lambda: AuthSettings(), "give exactly one"),
        (lambda: PlatformSettings(url="http://h", partition="p", auth={"token": "a b"}), "auth.token: must be"),
        (lambda: ingest(well("a"), settings={"url": "x"}), "Expected PlatformSettings"),
        (lambda: validate({1, 2}, schemas=SAMPLE_SCHEMAS), "neither a path nor JSON"),
        (lambda: validate(well("a"), schemas=SAMPLE_SCHEMAS, options={"strict": True}), "Expected LoadOptions"),
        (lambda: validate(well("a"), schemas=SAMPLE_SCHEMAS, partition='a"b'), "may hold only"),
    ],
)
def test_wrong_usage_raises_usage_error(call, said):
    with pytest.raises(UsageError, match=said):
        call()


def test_overlapping_loads_leave_the_garbage_collector_as_it_was():
    before, second_started, first_ended = gc.get_threshold(), threading.Event(), threading.Event()

    def second_progress(*_):
        second_started.set()
        first_ended.wait()

    def first_progress(*_):
        second.start()
        second_started.wait()

    options = {"schemas": SAMPLE_SCHEMAS, "progress": second_progress}
    second = threading.Thread(target=validate, args=[well("b")], kwargs=options)
    validate(well("a"), schemas=SAMPLE_SCHEMAS, progress=first_progress)
    first_ended.set()
    second.join()
    assert gc.get_threshold() == before
