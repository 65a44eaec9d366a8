"""Replies that come slowly, and what a failed exchange tells the caller."""

import socket
import threading
import time
from contextlib import contextmanager, suppress

import pytest
import requests

from osdu_ingest.errors import PlatformError, TransientError
from osdu_ingest.platform.downloads import download
from osdu_ingest.platform.retries import Retries
from osdu_ingest.platform.transport import Transport
from osdu_ingest.state.meter import Meter

HEAD = b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n"


@contextmanager
def server(pieces, pause=0.02):
    """Answers one request, piece by piece."""

    def serve():
        with suppress(OSError), listener.accept()[0] as connection:
            connection.recv(65536)
            for piece in pieces:
                connection.sendall(piece)
                time.sleep(pause)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"


def failure_of(url):
    with pytest.raises(TransientError) as caught:
        Transport(0.3).send("Storage", requests.Request("GET", url))
    return caught.value


@pytest.mark.parametrize("start", [b"HTTP/1.1 200 OK\r\nX-Slow: ", HEAD % 500], ids=["headers", "body"])
def test_a_reply_that_drips_meets_the_timeout(start):
    with server([start, *[b"x"] * 500]) as url:
        error = failure_of(url)
    assert "did not answer in time" in str(error)
    assert error.may_still_run


def test_a_request_that_was_never_sent_cannot_still_run():
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        assert not failure_of(f"http://127.0.0.1:{not_listening.getsockname()[1]}").may_still_run


def test_a_download_may_outlast_the_timeout_while_it_keeps_coming():
    with server([HEAD % (15 * 2**20), *[bytes(2**20)] * 15], pause=0.1) as url:
        assert len(download(url, Transport(1), Retries(0, Meter()))) == 15 * 2**20


def test_a_download_that_drips_is_given_up_on():
    with server([HEAD % 500, *[b"x"] * 500]) as url, pytest.raises(PlatformError, match="did not answer in time"):
        download(url, Transport(0.3), Retries(0, Meter()))


@pytest.mark.parametrize(
    ("header", "seconds"),
    [("7", 7), ("Wed, 21 Oct 2015 07:28:30 GMT", 30), ("Wed, 21 Oct 2015 07:00:00 GMT", 0), ("soon", 0), ("-1", 0)],
)
def test_retry_after_is_seconds_or_a_date_on_the_servers_clock(header, seconds):
    reply = f"HTTP/1.1 429 Busy\r\nDate: Wed, 21 Oct 2015 07:28:00 GMT\r\nRetry-After: {header}\r\n\r\n"
    with server([reply.encode()], pause=0) as url:
        assert failure_of(url).retry_after == seconds
