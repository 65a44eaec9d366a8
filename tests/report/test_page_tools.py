"""The page's search, downloads and printing, and how it shows unusual characters."""

import html

import pytest
from playwright.sync_api import expect

from osdu_ingest.records.findings import ADVICE, Code, Finding
from osdu_ingest.report.build import build_report
from osdu_ingest.report.files import render
from osdu_ingest.state.load import Outcome
from tests.support.builders import well_id
from tests.support.pages import downloaded, expect_position, expect_records
from tests.support.reports import UNKNOWN_FIELD, load_of

KEYS = ["km%2Fs", "M%2FS", "m%2Fs2", "m%2Fs", "m%252Fs", "deg%20C", "%C2%B5m", "100%25", "a1", "a"]


def report_with_keys(keys):
    made = load_of(*[Outcome.CREATED] * len(keys))
    for entry, key in zip(made.entries, keys, strict=True):
        entry.id = well_id(key)
    return build_report(made)


def report_with_messages(*messages):
    """Each record has a cause of its own."""
    made = load_of(*[Outcome.PENDING] * len(messages))
    for index, message in enumerate(messages):
        made.reject(index, [Finding(Code.INVALID_RECORD, "/data", message, str(index))])
    return build_report(made)


def test_search_reads_references_and_encodings_and_puts_an_exact_match_first(show):
    page = show(report_with_keys(KEYS))
    speeds = ["m%2Fs", "m%252Fs", "M%2FS", "km%2Fs", "m%2Fs2"]
    for typed, keys in {
        "m/s": speeds,
        f"{well_id('a')}:": ["a"],
        "m%2Fs": speeds,
        well_id("a"): ["a", "a1"],
        f'"{well_id("m/s2")}:",': ["m%2Fs2"],
        f"{well_id('a')}:1700000000": ["a"],
        "deg C": ["deg%20C"],
        "\u00b5m": ["%C2%B5m"],
        "100%": ["100%25"],
        "wells.json#/MasterData/8": ["a1"],
    }.items():
        page.fill("#records input", typed)
        expect_records(page, *(f"Well:{key}" for key in keys))


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("\u6771\u4eac\u3000\u4e00", None),
        ("\u0645\u06cc\u200c\u062e\u0648\u0627\u0647\u0645", None),
        ("a\u200cb \u0645\u200c a\u200bb", "a\\u200cb \u0645\\u200c a\\u200bb"),
        ("\u0645\u202e\u0645\u3000\x1b\u00a0", "\u0645\\u202e\u0645\u3000\\x1b\\xa0"),
        ("a\u3164", "a\\u3164"),
    ],
)
def test_spaces_that_spell_a_word_are_text_and_invisible_characters_are_not(show, text, shown):
    report = report_with_messages(f"<{text}>")
    expected = f"<{shown or text}>"
    assert show(report).locator("#records .finding div").last.text_content() == expected
    assert all(expected.encode() in render(report, form) for form in ("text", "csv"))


def test_a_download_has_all_that_the_filter_finds_and_no_formula(show):
    messages = ["=1+1", ' "@x";-2', "\uff1d1", 'say "a",\nb', *["plain"] * 20]
    page = show(report_with_messages(*messages))
    header, *records = downloaded(page.locator("#records [name=download]"))
    assert header == ["outcome", "id", "kind", "source", "code", "path", "message", "hint"]
    assert [record[6] for record in records] == ["'=1+1", "' \"@x\";'-2", "'\uff1d1", 'say "a",\\nb', *["plain"] * 20]
    page.fill("#records input", "plain")
    expect_position(page, "records", "1 to 10 of 20")
    assert downloaded(page.locator("#records [name=download]"))[1:] == records[4:]


def test_every_list_has_a_download_that_works_in_a_sandboxed_frame(browser):
    made = load_of(Outcome.CREATED, Outcome.PENDING)
    made.reject(1, [Finding(Code.MISSING_REFERENCE, "/data/WellID", "It is absent.", well_id("absent"))])
    made.warn(0, [UNKNOWN_FIELD])
    made.state.pruned, made.state.withdrawn = [well_id("pruned")], [well_id("withdrawn")]
    source = html.escape(render(build_report(made), "html").decode())
    with browser.new_context() as context:
        page = context.new_page()
        page.set_content(f'<iframe sandbox="allow-scripts allow-downloads" width=1200 height=700 srcdoc="{source}">')
        frame = page.frame_locator("iframe")
        assert downloaded(frame.get_by_text("Download the missing id")) == [["id"], [well_id("absent")]]
        lists = "causes", "pruned", "withdrawn", "warnings", "records", "inputs"
        assert [len(downloaded(frame.locator(f"#{name} [name=download]"))) for name in lists] == [2, 2, 2, 2, 3, 2]


def test_printing_opens_every_cause_and_says_what_it_leaves_out(show):
    page = show(report_with_messages(*["It is wrong."] * 120))
    page.locator("#causes summary").nth(1).click()
    page.evaluate("""addEventListener("beforeprint", () => (window.printed = document.body.innerText))""")
    page.pdf()
    printed = page.evaluate("window.printed")
    assert printed.count(ADVICE[Code.INVALID_RECORD].remedy) == 100
    assert printed.count("1 to 100 of 120. The rest is not printed") == 2
    expect_position(page, "causes", "1 to 12 of 120")
    expect(page.locator("#causes details[open]")).to_have_count(1)
