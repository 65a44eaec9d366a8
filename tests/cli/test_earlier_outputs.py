"""An earlier run's output never passes for this run's, and moving it away loses nothing."""

import json
import os
import signal

import pytest

from harness.paths import SAMPLE_SCHEMAS
from osdu_ingest import UsageError, ingest, undo, validate, verify
from osdu_ingest.common.locations import locate
from osdu_ingest.stages import local_run
from osdu_ingest.testing import manifest, well
from tests.support.builders import wells
from tests.support.loading import cli, counts, settings_for, write_json
from tests.support.signals import stop_when_a_call_hangs

REPORTS = ["r.json", "r.html", "r.csv", "r.txt"]
ALL = [*REPORTS, "rejected.json", "resolved.json"]
TO_REPORTS = " ".join(f"--report {name}" for name in REPORTS)
TO_ALL = f"{TO_REPORTS} --rejected rejected.json --resolved=resolved.json"


def files():
    return {entry.name: locate(entry.path).read_bytes() for entry in os.scandir() if entry.is_file()}


@pytest.fixture
def load(sandbox):
    def run(*sources, **keywords):
        outputs = {"report_to": REPORTS, "rejected_to": "rejected.json", "resolved_to": "resolved.json"}
        return ingest(*sources or ["in.json"], **{"settings": settings_for(sandbox)} | outputs | keywords)

    return run


@pytest.fixture(autouse=True)
def earlier(load, tmp_path, monkeypatch):
    """The files in the current folder after a first run."""
    monkeypatch.chdir(tmp_path)
    write_json(tmp_path / "in.json", manifest(well("a"), well("b", Name=404)))
    load()
    return files()


def with_set_aside(earlier, names, ending="previous"):
    return {f"{name}.{ending}" if name in names else name: content for name, content in earlier.items()}


def correct(path="rejected.json"):
    locate(path).write_bytes(corrected := locate(path).read_bytes().replace(b": 404", b': "B"'))
    return corrected


@pytest.mark.parametrize(
    ("arguments", "moved"),
    [
        (f"run in.json --no-such-option {TO_ALL}", ALL),
        (f"run in.json {TO_ALL} --owner", ALL),
        (f"rnu in.json {TO_ALL}", ALL),
        (f"run {TO_ALL}", ALL),
        (f"run in.json --concurrency 0 --files . {TO_ALL}", ALL),
        (f"run absent.json {TO_ALL}", ALL),
        (f"validate in.json --schemas absent {TO_ALL}", ALL),
        (f"verify in.json --search-seconds 1 {TO_REPORTS}", REPORTS),
        (f"undo no-such-run {TO_REPORTS}", REPORTS),
        (f"demo surplus {TO_REPORTS}", REPORTS),
        ("report in.json -o r.html", ["r.html"]),
    ],
)
def test_wrong_usage_leaves_no_earlier_output_in_place(sandbox, earlier, arguments, moved):
    result = cli(sandbox, *arguments.split())
    assert (result.returncode, files()) == (2, with_set_aside(earlier, moved))
    assert "This run wrote no r.html. The earlier file is now r.html.previous." in result.stderr


def test_help_moves_nothing(earlier):
    assert (cli(None, "run", *TO_ALL.split(), "-h").returncode, files()) == (0, earlier)


@pytest.mark.parametrize(
    "call",
    [
        lambda: ingest("in.json", report_to=REPORTS, settings="wrong"),
        lambda: validate("in.json", report_to=REPORTS, schemas=SAMPLE_SCHEMAS, partition="a b"),
        lambda: verify("in.json", report_to=REPORTS, search_seconds=1),
        lambda: undo(None, report_to=REPORTS),
    ],
)
def test_the_api_moves_them_before_it_checks_anything(earlier, call):
    with pytest.raises(UsageError):
        call()
    assert files() == with_set_aside(earlier, REPORTS)


def test_a_crash_leaves_none_and_the_next_run_tidies_up(earlier, load):
    for _ in range(2):
        with pytest.raises(ZeroDivisionError):
            load(progress=lambda *_: 1 / 0)
        assert files() == with_set_aside(earlier, ALL)
    load()
    assert files().keys() == earlier.keys()


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL], ids=lambda number: number.name)
def test_a_signal_before_the_input_is_read_leaves_none(sandbox, earlier, number):
    stop_when_a_call_hangs(sandbox, "schema", number, "run", "in.json", *TO_ALL.split())
    assert files() == with_set_aside(earlier, ALL)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM], ids=lambda number: number.name)
def test_an_interrupted_undo_reports_what_it_took_back(sandbox, load, number):
    run, stored = load(wells(20)).run, set(sandbox.records())
    arguments = "undo", run, "--report", "r.json", "--batch-size", "5", "--concurrency", "1"
    code, output = stop_when_a_call_hangs(sandbox, "storage.delete", number, *arguments, after=1)
    report = json.loads(files()["r.json"])
    assert (code, report["mode"], report["status"], report["counts"]["pending"]) == (130, "undo", "unfinished", 15)
    assert set(report["ids"]["deleted"]) == stored - sandbox.records().keys()
    assert "5 deleted" in output
    sandbox.recover()
    assert undo(run, settings=settings_for(sandbox)).ok
    assert list(sandbox.records()) == [well("a")["id"]]


def test_an_interrupt_after_the_last_write_still_gives_a_report(load, monkeypatch):
    monkeypatch.setattr(local_run, "write_rejected", lambda *_: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        load(well("c"))
    report = json.loads(files()["r.json"])
    assert (report["status"], report["ids"]) == ("unfinished", {"created": [well("c")["id"]]})
    assert "rejected.json" not in files()


@pytest.mark.parametrize("source", ["rejected.json", ".", "lists/sequence.json", "links"])
@pytest.mark.parametrize("edited", [True, False])
def test_an_output_that_is_also_an_input_stays(load, tmp_path, source, edited):
    write_json(tmp_path / "lists" / "sequence.json", [{"FileName": "rejected.json"}])
    (tmp_path / "links").mkdir()
    (tmp_path / "links" / "link.json").symlink_to("../rejected.json")
    content = correct() if edited else files()["rejected.json"]
    with pytest.raises(UsageError, match="is an input"):
        load(source)
    assert files()["rejected.json"] == content


@pytest.mark.parametrize("more", ["", "--no-such-option"])
def test_it_stays_on_the_command_line_too(sandbox, earlier, more):
    result = cli(sandbox, "run", "rejected.json", "--rejected", "rejected.json", *more.split())
    assert (result.returncode, files()) == (2, earlier)


def test_a_source_that_was_given_as_an_output_by_mistake_stays(sandbox, earlier):
    assert (cli(sandbox, "run", "--rejected", "in.json").returncode, files()) == (2, earlier)


def test_corrections_outlast_any_number_of_runs(earlier, load, caplog):
    first = correct()
    load()
    load()
    second = correct()
    with pytest.raises(UsageError):
        load("absent.json")
    assert "rejected.json" not in files()
    load()
    kept = {name: content for name, content in files().items() if name not in earlier}
    assert kept == {"rejected.json.kept": first, "rejected.json.kept-2": second}
    assert "renamed to rejected.json.kept-2" in caplog.text
    assert counts(load("rejected.json.kept")) == {"created": 1}


@pytest.mark.parametrize("edited", [True, False])
def test_a_previous_file_that_is_edited_or_loaded_is_not_removed(load, edited):
    with pytest.raises(UsageError):
        load("absent.json")
    content = correct("rejected.json.previous") if edited else files()["rejected.json.previous"]
    for _ in range(2):
        load("in.json" if edited else "rejected.json.previous")
    assert content in [content for name, content in files().items() if name.startswith("rejected.json.")]


@pytest.mark.parametrize("keyword", ["report_to", "rejected_to"])
def test_an_unrelated_file_stays_until_it_is_replaced_and_is_then_kept(load, tmp_path, keyword):
    (tmp_path / "notes").write_text("My notes")
    with pytest.raises(UsageError):
        load("absent.json", **{keyword: "notes"})
    assert files()["notes"] == b"My notes"
    load(**{keyword: "notes"})
    assert (files()["notes"][:1], files()["notes.kept"]) == (b"{", b"My notes")


def test_outputs_are_recognised_by_their_content_alone(earlier, load):
    for name in ALL:
        os.utime(name, (0, 0))  # as after copying them, or as an earlier release wrote them
    with pytest.raises(UsageError):
        load("absent.json")
    assert files() == with_set_aside(with_set_aside(earlier, ["r.json"]), ALL, "kept")


def test_a_link_leads_to_the_new_output(load, tmp_path):
    (tmp_path / "latest.json").symlink_to("r.json")
    load(report_to="latest.json")
    assert (tmp_path / "latest.json").is_symlink()
    assert json.loads(files()["r.json"])["counts"]["unchanged"] == 1


def test_outputs_in_an_object_store_are_moved_too(load, tmp_path):
    folder = locate(f"memory://{tmp_path.name}")
    outputs = {"report_to": f"{folder}/r.html", "rejected_to": f"{folder}/rejected.json"}
    for _ in range(3):
        load(**outputs)
    with pytest.raises(UsageError):
        load("absent.json", **outputs)
    assert sorted(path.name for path in folder.iterdir()) == ["r.html.previous", "rejected.json.previous"]


def test_a_file_that_cannot_be_renamed_stops_the_load_and_is_named_once(sandbox, earlier):
    os.rename("r.html", name := f"{'r' * 245}.html")  # with .previous, the name is too long
    sandbox.clear_calls()
    result = cli(sandbox, "run", "in.json", "--report", name)
    assert (result.returncode, sandbox.calls, result.stderr.count("Close it if another program")) == (2, [], 1)
