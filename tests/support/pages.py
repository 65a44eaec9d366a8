"""Reads a report's page in Chromium."""

import csv
from pathlib import Path

from playwright.sync_api import expect


def expect_records(page, *keys):
    expect(page.locator("#records .id")).to_have_text([f"opendes:master-data--{key}" for key in keys])


def expect_position(page, section, position):
    expect(page.locator(f"#{section} [role=status]")).to_have_text(position)


def sections(page):
    return page.locator("section").evaluate_all("sections => sections.map(section => section.id)")


def cells(page, section):
    return page.locator(f"#{section} td").all_inner_texts()


def rows(page, section):
    return [row.locator("td").all_inner_texts() for row in page.locator(f"#{section} tbody tr").all()]


def downloaded(button):
    """The rows of the CSV file that pressing the button saves."""
    with button.page.expect_download() as started:
        button.click()
    with Path(started.value.path()).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))
