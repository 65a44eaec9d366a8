"""Setting a run's status is safe to repeat."""

import pytest

from osdu_ingest import PlatformError
from osdu_ingest.platform.services import Platform
from osdu_ingest.sandbox import Faults
from osdu_ingest.state.meter import Meter
from tests.support.faults import GENERAL_FAULTS, client_of
from tests.support.loading import settings_for

pytestmark = pytest.mark.usefixtures("instant_waits")

RUN = ("Osdu_ingest", "manual__2025-01-01T00:00:00+00:00")


@pytest.fixture
def workflow(sandbox):
    sandbox.add_workflow_run(*RUN)
    with Platform(settings_for(sandbox, auth=client_of(sandbox), retry_seconds=120), Meter()) as platform:
        yield platform.workflow


@pytest.mark.parametrize("kind", [*GENERAL_FAULTS, "token-expiry"])
def test_a_final_status_arrives_through_any_fault(sandbox, workflow, kind):
    sandbox.faults = Faults(rate=0, hang_seconds=0).fail("workflow", kind, times=3)
    workflow.set_status(*RUN, "finished")
    assert sandbox.workflow_status(*RUN) == "finished"


@pytest.mark.parametrize("later", ["running", "finished", "failed"])
def test_a_final_status_stays(sandbox, workflow, later):
    for status in ("running", "running", "failed", later):
        workflow.set_status(*RUN, status)
    assert sandbox.workflow_status(*RUN) == "failed"


def test_a_run_that_the_service_never_saves_is_waited_for_and_then_named(sandbox, workflow):
    with pytest.raises(PlatformError, match="does not know the run other"):
        workflow.set_status("Osdu_ingest", "other", "running")
    assert sandbox.count("workflow") > 1
