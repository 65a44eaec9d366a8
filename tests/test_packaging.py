"""`pip install .` takes only what setup.cfg lists, which the editable install of the other tests hides."""

from configparser import ConfigParser
from pathlib import Path

ROOT = Path(__file__).parent.parent
SETUP = ConfigParser()
SETUP.read(ROOT / "setup.cfg")


def package_of(folder):
    return ".".join(folder.relative_to(ROOT).parts)


def test_every_folder_of_modules_is_installed():
    packages = {package_of(module.parent) for module in ROOT.glob("osdu_ingest/**/*.py")}
    assert packages - set(SETUP["options"]["packages"].split()) == set()


def test_every_other_file_is_installed():
    listed, patterns = set(), SETUP["options.package_data"]
    for folder in (module.parent for module in ROOT.glob("osdu_ingest/**/__init__.py")):
        for pattern in f"{patterns.get(package_of(folder), '')} {patterns.get('*', '')}".replace(",", " ").split():
            listed.update(folder.glob(pattern))
    files = {
        path for path in ROOT.glob("osdu_ingest/**/[!.]*") if path.is_file() and path.suffix not in (".py", ".pyc")
    }
    assert files - listed == set()
