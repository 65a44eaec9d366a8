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
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
RUN_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]+")


def page(name):
    return (ROOT / "docs" / name).read_text()


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)


def files_to_save(text):
    """A block that opens like ```json title="wells.json" is a file that the page's commands use."""
    return re.findall(r'^```\w+ title="(.+?)"\n(.*?)^```', text, re.MULTILINE | re.DOTALL)


def commands_and_outputs(text):
    examples = re.split(r"^\$ ", "".join(blocks(text, "console")).replace("\\\n", ""), flags=re.MULTILINE)
    return [example.split("\n", 1) for example in examples[1:]]


@pytest.fixture
def clone(tmp_path):
    for samples in "osdu_ingest/demo/manifests", "osdu_ingest/demo/files":
        shutil.copytree(ROOT / samples, tmp_path / samples)
    return tmp_path


@pytest.mark.parametrize(
    "path",
    [path for path in PAGES if "```console" in path.read_text() and path.name != "quick-start.md"],  # it has its own
    ids=lambda path: path.name,
)
def test_each_command_prints_what_the_page_shows(path, sandbox, clone):
    environment = environment_for(sandbox)
    environment["PATH"] = f"{Path(COMMAND).parent}:{environment['PATH']}"
    for name, content in files_to_save(path.read_text()):
        (clone / name).write_text(content)
    latest_run = ""  # stands in for any run's id on the page, since ids differ each time
    with ExitStack() as stack:
        for written, shown in commands_and_outputs(path.read_text()):
            command = RUN_ID.sub(latest_run, written)
            if command == "osdu-ingest sandbox":
                server = stack.enter_context(subprocess.Popen([COMMAND, "sandbox"], stdout=subprocess.PIPE, text=True))
                stack.callback(server.terminate)
                printed = "".join(server.stdout.readline() for _ in range(3))
                environment |= dict(re.findall(r"export (\w+)=(.*)", printed))
            else:
                done = subprocess.run(command, shell=True, cwd=clone, env=environment, capture_output=True, text=True)
                assert done.returncode == (1 if "rejected." in shown else 0), (command, done.stderr)
                printed = done.stdout
            assert RUN_ID.sub("RUN", shown) in RUN_ID.sub("RUN", printed), command
            latest_run = [latest_run, *RUN_ID.findall(printed)][-1]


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


def test_the_modules_that_the_architecture_names_exist():
    modules = re.findall(r"`([\w/]+\.py)`", page("architecture.md"))
    assert modules
    assert [module for module in modules if not any((ROOT / "osdu_ingest").rglob(module))] == []
