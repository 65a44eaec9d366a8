"""The controller that owns both the number of requests in flight and their size.

It opens with a few small requests. To widen, it sends small extra ones, the probes: a free slot answers one quickly,
while a full platform refuses it or makes it wait. It narrows after a 429, and when the time per record grows.
"""

from dataclasses import dataclass
from math import ceil, inf
from statistics import fmean

from osdu_ingest.pacing.copying import Copying
from osdu_ingest.pacing.latency import LatencyWatch
from osdu_ingest.pacing.probing import Probing
from osdu_ingest.pacing.sizing import Sizing

FEWEST_WORTH_A_REQUEST = 20

_OPENING_SPREAD = 1.8  # an opening request that takes this many times as long as the first has queued


@dataclass(eq=False, slots=True)
class Slot:
    """The right to have one request in flight, held for as long as a batch needs it."""

    size: int  # the most records to take
    is_probe: bool = False
    not_before: float = -inf
    registers: bool = False  # its batch is one full registration of datasets
    # Of its latest request:
    records: int = 0
    sent: float = 0.0
    epoch: int = 0
    opening: bool = False
    cut_after: float | None = None


class Pacer:
    """Every time is in seconds on the caller's clock. `overhead` is a request's own cost, in records."""

    def __init__(
        self, most_in_flight: int, most_records: int, first_in_flight: int, first_records: int, overhead: int
    ) -> None:
        self.most_in_flight, self._overhead = most_in_flight, overhead
        self.limit = min(first_in_flight, most_in_flight)
        self.sizing, self.latency = Sizing(first_records, most_records), LatencyWatch()
        self._held: set[Slot] = set()
        self._in_flight: set[Slot] = set()
        self._epoch = 0  # how often the limit has changed
        self._opening: list[tuple[float, float]] = []  # the seconds and pace of each opening request that did not wait
        self.longest_answer = self._last_late_landing = 0.0
        self._probing, self._copying = Probing(), Copying()

    # What may be sent

    @property
    def free(self) -> int:
        return self.limit - ceil(self._slots_taken(self._held))

    def offer(self, records_left: int, now: float) -> Slot | None:
        """Gives a free slot to `hold`, or None. Its size is chosen so that all slots finish at about the same time."""
        if len(self._held) >= self.most_in_flight:
            return None
        regular = [slot for slot in self._held if not slot.is_probe]
        size = self.sizing.size
        if self.free <= 0:
            if not self._probing.to_offer and not (self._wave_is_due(now) and records_left > self.limit * size / 2):
                return None
            # A probe proves a free slot only if it cannot overtake a larger request on its way to the service.
            pause = self.expected_seconds(FEWEST_WORTH_A_REQUEST) / 2
            return Slot(min(FEWEST_WORTH_A_REQUEST, size), is_probe=True, not_before=now + pause)
        if self._opening and all(slot.size <= size for slot in regular):
            size = max(size, self.sizing.trial_size(now))
        share = (records_left + sum(self._records_to_go(slot, now) for slot in regular)) / self.limit
        if share <= 2 * size:
            size = min(size, max(ceil(share / max(ceil(share / size), 1)), FEWEST_WORTH_A_REQUEST))
        return Slot(size)

    def hold(self, slot: Slot, records: int) -> None:
        slot.size = slot.records = records
        self._held.add(slot)
        if slot.is_probe:
            self._probing.start_one(self.limit, self.most_in_flight)

    def release(self, slot: Slot, now: float) -> None:
        self.ended(slot, now)
        self._held.discard(slot)

    def may_send(self, slot: Slot) -> bool:
        """False while a lowered limit leaves no room for a slot that is already held."""
        return slot.is_probe or self._slots_taken(self._in_flight) < self.limit

    def most_records(self, slot: Slot) -> int:
        """A trial may be larger than the common size, but only until a request has been cut off."""
        return max(self.sizing.size, min(slot.size, self.sizing.ceiling) if slot.cut_after is None else 0)

    def expected_seconds(self, records: int) -> float:
        return self.latency.unloaded_pace * (records + self._overhead)

    # What happened

    def sent(self, slot: Slot, records: int, now: float) -> None:
        slot.records, slot.sent, slot.epoch, slot.opening = records, now, self._epoch, not self._opening
        slot.size = min(slot.size, max(records, self.sizing.size))
        slot.cut_after = None
        self._in_flight.add(slot)

    def answered(self, slot: Slot, now: float) -> None:
        """The request succeeded. For one that was cut off, `now` is when its effect was seen."""
        self._in_flight.discard(slot)
        seconds = max(now - slot.sent, 1e-9)
        if slot.cut_after is None:
            self.longest_answer = max(self.longest_answer, seconds)
            self.sizing.passed(slot.records)
        else:
            self._last_late_landing = now
        if slot.is_probe:
            self._judge_probe(slot, seconds, now)
        elif slot.opening:
            self._judge_opening(slot, seconds, now)
        elif slot.epoch == self._epoch and 2 * slot.records >= self.sizing.size:
            limit = self.latency.limit_after(seconds / (slot.records + self._overhead), self.limit)
            self._set_limit(limit, now)

    def registered(self, slot: Slot, now: float) -> None:
        """A registration succeeded. It also copies files, so its time says nothing about that of a write."""
        if slot.registers and slot.records == slot.size and slot.cut_after is None:
            self._copying.answered(now - slot.sent)
        self.ended(slot, now)

    def throttled(self, slot: Slot, now: float) -> None:
        was_probe = slot.is_probe
        self.ended(slot, now)
        if not was_probe:
            self._copying.overdid()
            self._narrow(max(ceil(self._slots_taken(self._in_flight)), self.limit // 2), now)

    def cut_off(self, slot: Slot, now: float, timed_out: bool) -> None:
        """The request may still be running, so its slot stays busy until `answered` or `ended`."""
        seconds = slot.cut_after = now - slot.sent
        if not timed_out:
            return
        if seconds < 0.9 * self.longest_answer:
            self.sizing.stumbled(slot.records)
            return
        if self._opening and self.expected_seconds(slot.records) > 0.6 * seconds:
            self.sizing.too_slow(min(slot.records, seconds / self.latency.unloaded_pace - self._overhead), seconds, now)
            return
        # Its size is not known to explain the delay: it may have waited its turn, or the platform has slowed down.
        is_current = slot.epoch == self._epoch and not slot.is_probe
        if not self._opening or (is_current and self.limit == 1):
            self.sizing.shrink(slot.records // 4)
        else:
            self.sizing.stumbled(slot.records)
        if is_current:
            self._narrow(self.limit // 2, now)

    def ended(self, slot: Slot, now: float) -> None:
        """The request is over, and its time says nothing about the platform's speed."""
        self._in_flight.discard(slot)
        if slot.is_probe:
            self._end_probe(slot, False, now)

    def over_by(self, slot: Slot, margin: float = 1) -> float:
        """The time by which a request that was cut off must have ended, even if it was queued behind others."""
        pace = max(self.latency.unloaded_pace, self.latency.recent_pace)
        waited = slot.cut_after or 0
        allowance = 2 * max(waited, pace * (slot.records + self._overhead)) if pace else 4 * waited
        return max(slot.sent, self._last_late_landing) + margin * allowance

    # The decisions

    def _slots_taken(self, slots: set[Slot]) -> float:
        return sum(1 - slot.registers * self._copying.share for slot in slots if not slot.is_probe)

    def _judge_opening(self, slot: Slot, seconds: float, now: float) -> None:
        pace = seconds / (slot.records + self._overhead)
        first_seconds, first_pace = self._opening[0] if self._opening else (seconds, pace)
        if seconds > _OPENING_SPREAD * first_seconds and pace > _OPENING_SPREAD * first_pace:
            if slot.epoch == self._epoch:
                self.latency.found_queue = True
                self._narrow(len(self._opening), now)
            return
        self._opening.append((seconds, pace))
        # The larger requests count for more, since the overhead is only a guess.
        self.latency.unloaded_pace = sum(s for s, _ in self._opening) / sum(s / p for s, p in self._opening)

    def _wave_is_due(self, now: float) -> bool:
        return (
            self._probing.is_due(now)
            and self.limit < self.most_in_flight
            and bool(self._opening)
            and not self.latency.testing
            and not any(slot.opening for slot in self._in_flight)
        )

    @property
    def _requests_outlast_probes(self) -> bool:
        return self.sizing.size + self._overhead >= 3 * (FEWEST_WORTH_A_REQUEST + self._overhead)

    def _judge_probe(self, slot: Slot, seconds: float, now: float) -> None:
        opening_seconds = fmean(seconds for seconds, _ in self._opening)
        if quick := self._probing.is_quick(
            seconds / self.expected_seconds(slot.records), seconds < 1.3 * opening_seconds
        ):
            # The probe may have used a slot that one of our own requests freed, which proves no extra capacity.
            before = slot.sent - self.expected_seconds(FEWEST_WORTH_A_REQUEST) / 4
            alongside = sum(not other.is_probe and other.sent <= before for other in self._in_flight)
            busy = alongside if self._requests_outlast_probes else self._probing.limit_before
            if (proven := min(busy + self._probing.quick + 1, self.most_in_flight)) > self.limit:
                self.latency.restart()
                self._set_limit(proven, now)
        self._end_probe(slot, quick, now)

    def _end_probe(self, slot: Slot, quick: bool, now: float) -> None:
        slot.is_probe = False
        self._probing.end_one(quick, self.limit, now, self.expected_seconds(self.sizing.size))

    def _narrow(self, limit: int, now: float) -> None:
        if max(limit, 1) < self.limit:
            self.latency.restart()
            self._set_limit(max(limit, 1), now)

    def _set_limit(self, limit: int, now: float) -> None:
        if limit != self.limit:
            narrower, self.limit = limit < self.limit, limit
            self._epoch += 1
            if narrower:
                self._probing.narrowed(limit, now, self.expected_seconds(self.sizing.size))

    def _records_to_go(self, slot: Slot, now: float) -> float:
        if slot not in self._in_flight or not self._opening:
            return slot.records
        return max(slot.records - (now - slot.sent) / self.latency.unloaded_pace, 0)


def write_pacer(most_in_flight: int, most_records: int) -> Pacer:
    """OSDU's published figures make a write cost as much as ten records, and 50 records take three seconds."""
    return Pacer(most_in_flight, most_records, first_in_flight=8, first_records=50, overhead=10)


def read_pacer(most_in_flight: int) -> Pacer:
    """The callers size their reads, so only their number is paced. A read's time hardly depends on its size."""
    return Pacer(most_in_flight, most_records=1, first_in_flight=16, first_records=1, overhead=100)
