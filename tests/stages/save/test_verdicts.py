"""The verdict names what limited the writes. They run on a simulated clock, so the machine's speed plays no part."""

import pytest

from osdu_ingest.report.verdict import judge
from osdu_ingest.stages.save import saver
from osdu_ingest.state.meter import Call, StageMeasures, Step
from osdu_ingest.testing import reference, well
from tests.pacing.simulation import Platform, Simulation
from tests.support.builders import wells
from tests.support.faults import load


class MeasuredSimulation(Simulation):
    def verdict(self, share_held_up=0):
        self.submitted, self.finished = [], {}
        seconds = self.run().seconds
        calls = [self.call_of(write) for write in self.submitted]
        pacing = saver.pacing_of(self.pacer, share_held_up * seconds)
        stage = StageMeasures("save", 0, seconds, 0, {Step.WAIT_FOR_STORAGE: seconds}, calls, {}, pacing)
        return judge([stage], calls, stopped=False)

    def call_of(self, write):
        seconds = self.finished.get(write, write.arrived) - write.arrived
        return Call("storage", "write", write.arrived, seconds, int(write.reply), write.records)

    def submit(self, records):
        self.submitted.append(write := super().submit(records))
        return write

    def finish(self, write):
        self.finished[write] = self.now
        super().finish(write)


@pytest.mark.parametrize(
    ("platform", "limited_by"),
    [
        (Platform(2), "storage-throttled"),
        (Platform(1, when_full="queue"), "storage-queued"),
        (Platform(2, gateway=8, lands=True), "storage-gateway"),
        (Platform(2, gateway=8, lands=False), "storage-gateway"),
    ],
)
def test_it_names_the_platforms_limit(platform, limited_by):
    verdict = MeasuredSimulation(platform, 1600).verdict()
    assert (verdict.limited_by, "--concurrency" in verdict.advice) == (limited_by, False)


def test_it_says_when_the_users_cap_is_the_limit():
    verdict = MeasuredSimulation(Platform(2), 1000, concurrency=2, batch_size=70).verdict()
    assert (verdict.limited_by, "--concurrency" in verdict.advice) == ("concurrency", True)


def test_it_names_references_if_they_held_the_writes_up_for_most_of_the_time():
    assert MeasuredSimulation(Platform(8), 300).verdict(share_held_up=0.9).limited_by == "references"


def test_only_a_chain_counts_as_holding_the_writes_up(sandbox, monkeypatch):
    pacing_of, held_up = saver.pacing_of, []
    monkeypatch.setattr(saver, "pacing_of", lambda pacer, seconds: held_up.append(seconds) or pacing_of(pacer, seconds))
    load(sandbox, [well("0"), *(well(str(n), After=reference(well(str(n - 1)))) for n in range(1, 300))])
    load(sandbox, wells(300))
    assert [seconds > 0 for seconds in held_up] == [True, False]


def test_it_judges_nothing_after_an_outage(sandbox):
    sandbox.fail("storage.write", "throttle")
    assert load(sandbox, wells(1), retry_seconds=0).timing.verdict.limited_by == "outage"
