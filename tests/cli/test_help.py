"""The help's examples are accepted, and the commands that messages suggest work."""

import re
import shlex

import pytest

from osdu_ingest.cli.main import cli as group
from osdu_ingest.testing import well
from tests.support.loading import cli, write_json

COMMANDS = {name: each for name, each in group.commands.items() if name != "schemas"}
COMMANDS["schemas pull"] = group.commands["schemas"].commands["pull"]


@pytest.mark.parametrize("name", COMMANDS)
def test_the_help_has_every_option_and_examples_that_are_accepted(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "schemas").mkdir()
    command, shown = COMMANDS[name], cli(None, *name.split(), "-h").stdout
    options = [option.opts[0] for option in command.params if option.opts[0].startswith("-") and not option.hidden]
    assert [option for option in options if not re.search(rf"^  (-\w, )?{option}\b", shown, re.MULTILINE)] == []
    examples = re.findall(rf"^  osdu-ingest {name}([^>\n]*)", shown, re.MULTILINE)
    assert examples
    for example in examples:
        command.make_context(name, shlex.split(example))


def test_the_suggested_undo_finds_the_run_wherever_its_history_is(sandbox, tmp_path):
    write_json(tmp_path / "in.json", well("a"))
    url = f"{sandbox.url}/"
    summary = cli(sandbox, "run", "in.json", "--history", "my history", "--url", url, cwd=tmp_path).stdout
    words = shlex.split(re.search(r"osdu-ingest (undo .*)", summary)[1])
    assert words[2:] == ["--history", "my history", "--url", url]
    assert (cli(sandbox, *words, cwd=tmp_path).returncode, sandbox.records()) == (0, {})
