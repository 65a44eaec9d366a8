"""The manual's examples run, and its tables agree with the code."""

import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import click
import pytest

from harness.paths import COMMAND
from osdu_ingest.cli.main import cli
from osdu_ingest.records.findings import ADVICE, Code
from osdu_ingest.state.load import Outcome
from tests.support.loading import environment_for

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / "docs" / name).read_text()


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


@pytest.fixture
def clone(tmp_path):
    for samples in "osdu_ingest/demo/manifests", "osdu_ingest/demo/files":
        shutil.copytree(ROOT / samples, tmp_path / samples)
    return tmp_path


@pytest.mark.parametrize(
    "path", [path for path in PAGES if "```console" in path.read_text()], ids=lambda path: path.name
)
def test_each_command_prints_what_the_page_shows(path, sandbox, clone):
    environment = environment_for(sandbox)
    environment["PATH"] = f"{Path(COMMAND).parent}:{environment['PATH']}"
    with ExitStack() as stack:
        for example in re.split(r"^\$ ", "".join(blocks(path.read_text(), "console")), flags=re.MULTILINE)[1:]:
            command, _, shown = example.partition("\n")
            if command == "osdu-ingest sandbox":
                server = stack.enter_context(subprocess.Popen([COMMAND, "sandbox"], stdout=subprocess.PIPE, text=True))
                stack.callback(server.terminate)
                printed = "".join(server.stdout.readline() for _ in range(3))
                environment |= dict(re.findall(r"export (\w+)=(.*)", printed))
            else:
                done = subprocess.run(command, shell=True, cwd=clone, env=environment, capture_output=True, text=True)
                assert done.returncode == (1 if "rejected." in shown else 0), (command, done.stderr)
                printed = done.stdout
            assert shown in printed, command


@pytest.mark.parametrize("name", ["python.md", "sandbox.md"])
def test_the_python_examples_run(name, sandbox, clone):
    examples = blocks(page(name), "python")
    assert examples
    for example in examples:
        subprocess.run([sys.executable, "-Ic", example], cwd=clone, env=environment_for(sandbox), check=True)


def test_every_code_and_outcome_has_its_row():
    rows = {
        code: (cause, remedy)
        for code, cause, remedy in re.findall(
            r"^\| (.+) \| (.+) \| (.+) \|$", page("findings.md").replace("`", ""), re.MULTILINE
        )
    }
    del rows["Code"]
    assert rows == {code: (ADVICE[code].cause, ADVICE[code].remedy.rstrip(".")) for code in Code}
    assert [outcome for outcome in Outcome if f"`{outcome}`" not in page("findings.md")] == []


def test_every_option_is_documented():
    commands = [*cli.commands.values(), *cli.commands["schemas"].commands.values()]
    options = {option.opts[0] for command in commands for option in command.params if isinstance(option, click.Option)}
    assert [option for option in options if option not in page("cli.md") + page("sandbox.md")] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text()):
        target = path.parent / file if file else path
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_the_architecture_lists_every_folder():
    folders = [path.parent.relative_to(ROOT / "osdu_ingest") for path in ROOT.glob("osdu_ingest/*/**/__init__.py")]
    assert [folder for folder in folders if f"`{folder}/`" not in page("architecture.md")] == []
