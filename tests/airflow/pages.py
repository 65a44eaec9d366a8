"""Opens Airflow's pages in Chromium as a user who has logged in."""

import pytest
from playwright.sync_api import expect

from harness.deployment import AIRFLOW_3, PASSWORD

PATIENCE_MS = 60_000

only_airflow_3 = pytest.mark.skipif(not AIRFLOW_3, reason="Airflow 2 has neither tabs for plugins nor a backfill form")


def new_context(browser, airflow, **options):
    context = browser.new_context(
        locale="en-US", viewport={"width": 1400, "height": 1000}, base_url=airflow.url, **options
    )
    context.set_default_timeout(PATIENCE_MS)
    expect.set_options(timeout=PATIENCE_MS)
    return context


def log_in(browser, airflow):
    """Gives the cookies of the login."""
    with new_context(browser, airflow) as context:
        page = context.new_page()
        page.goto("/")
        page.fill("input[name=username]", "admin")
        page.fill("input[name=password]", PASSWORD)
        page.press("input[name=password]", "Enter")
        page.wait_for_url(lambda url: "login" not in url)
        return context.cookies()
