"""The Workflow service."""

import logging
from typing import Literal
from urllib.parse import quote

import msgspec

from osdu_ingest.common.json_text import encode
from osdu_ingest.errors import Refusal, TransientError
from osdu_ingest.platform.client import Client, Operation

log = logging.getLogger(__name__)

Status = Literal["running", "finished", "failed"]

_PUT, _GET = Operation("workflow", "put", "PUT"), Operation("workflow", "get", "GET")
_FINAL = ("finished", "success", "failed")


class _Run(msgspec.Struct):
    status: str


class Workflow:
    """Reports a run's status to the service that triggered it."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def set_status(self, workflow_name: str, run_id: str, status: Status) -> None:
        """Safe to repeat: a run that is already final is left as it is."""
        path = f"/workflow/{quote(workflow_name, safe='')}/workflowRun/{quote(run_id, safe='')}"

        def attempt() -> None:
            try:
                self._client.attempt(_PUT, path, _Run, encode({"status": status}), 0)
            except Refusal as refusal:
                if refusal.status == 404:
                    # The service saves a run only after it has triggered Airflow.
                    raise TransientError(f"Workflow does not know the run {run_id} of {workflow_name}.") from None
                # A run that has ended is refused with a 400 that may not say why, so its status is read.
                if refusal.status != 400 or (held := self._client.call(_GET, path, _Run).status.lower()) not in _FINAL:
                    raise
                log.info("The Workflow run is already %s, which cannot be changed.", held)

        self._client.retries.run("workflow", attempt)
