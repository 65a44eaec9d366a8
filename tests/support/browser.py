"""Headless Chromium, for the tests of the report page and of Airflow's UI."""

import os
import shutil

import pytest
from playwright.sync_api import sync_playwright

# Chromium otherwise calls its makers' servers on its own, and Airflow's pages may name others.
_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-domain-reliability",
    "--disable-sync",
    "--no-pings",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


@pytest.fixture(scope="session")
def browser():
    executable = shutil.which("chromium") or shutil.which("chromium-browser")
    if not executable:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up("Chromium is not on PATH")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=executable, args=_OFFLINE) as opened,
    ):
        yield opened
