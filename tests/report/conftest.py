import pytest

from osdu_ingest.report.files import write_report


@pytest.fixture(scope="module")
def tab(browser):
    with browser.new_context() as context:
        yield context.new_page()


@pytest.fixture
def show(tab, tmp_path):
    """Opens a report's page. The test fails if it then asks for anything else or writes to the console."""
    file = tmp_path / "report.html"
    requests, complaints = set(), []
    listeners = {
        "request": lambda request: requests.add(request.url),
        "console": lambda message: complaints.append(message.text),
        "pageerror": lambda error: complaints.append(error.message),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def open_page(report, width=1280):
        write_report(report, file)
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(file.as_uri())
        return tab

    yield open_page
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert requests == {file.as_uri()}
    assert complaints == []
