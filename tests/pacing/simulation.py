"""Platforms and a loader on a simulated clock, to run the pacer through hours of writes in milliseconds."""

import heapq
from collections import deque
from dataclasses import dataclass, field, replace
from itertools import count
from math import inf
from random import Random

from osdu_ingest.pacing.pacer import write_pacer


@dataclass
class Platform:
    """When it is full it refuses, queues, or shares its time among all requests."""

    slots: int
    when_full: str = "429"
    gateway: float = inf
    lands: bool = True
    noise: float = 0
    change: tuple[float, int] | None = None  # from when it has how many slots
    per_request: float = 0.5
    per_record: float = 0.048

    def slots_at(self, moment):
        return self.change[1] if self.change and moment >= self.change[0] else self.slots

    def floor(self, records):
        """The writes alone, in the largest batches that pass, with every slot that the pacer may use busy."""
        size = max(int(min(500, (self.gateway / (1 + self.noise) - self.per_request) / self.per_record)), 1)
        work = records * (self.per_record + self.per_request / size)
        when, later = self.change or (inf, 1)
        first, later = min(self.slots, 64), min(later, 64)
        return work / first if work / first <= when else when + (work - first * when) / later


def random_platform(random):
    slots = random.choice([1, 2, 3, 4, 6, 8, 12, 16, 32, 64, 128])
    speed = random.choice([0.3, 1, 1, 1, 3])
    change = (random.uniform(20, 200), max(1, round(slots * random.choice([0.25, 0.5, 2, 4]))))
    return Platform(
        slots,
        when_full=random.choice(["429", "429", "queue", "queue", "share"]),
        gateway=random.choice([15, 30, 60, inf]),
        lands=random.random() < 0.5,
        noise=random.choice([0, 0.1, 0.3]),
        change=change if random.random() < 0.3 else None,
        per_request=speed * random.choice([0.1, 0.5, 0.5, 1.5]),
        per_record=speed * 0.048,
    )


@dataclass(eq=False)
class Write:
    records: int
    arrived: float
    state: str = "queued"
    reply: str | None = None


@dataclass
class Result:
    seconds: float = 0
    stored: int = 0  # counting each time that a record was written
    writes: int = 0
    late: int = 0  # writes that were still to land when the load ended
    waits: list[float] = field(default_factory=list)
    most_in_flight: int = 0


class Simulation:
    def __init__(self, platform, records, seed=0, concurrency=64, batch_size=500):
        self.platform, self.random, self.left = platform, Random(seed), records
        self.pacer, self.result = write_pacer(concurrency, batch_size), Result()
        self.now, self.events, self.numbers = 0.0, [], count()
        self.queue, self.running, self.waiting, self.batches, self.written_off = deque(), set(), [], 0, []

    def run(self):
        if self.platform.change:
            self.at(self.platform.change[0], self.admit)
        self.launch()
        while self.left or self.batches:
            assert self.result.writes < 1_000_000, "the load does not finish"
            self.step()
        self.result.seconds = max([self.now, *(self.pacer.over_by(slot, margin=2) for slot in self.written_off)])
        while self.events and self.events[0][0] <= self.result.seconds:
            self.step()
        self.result.late = len(self.running) + len(self.queue)
        return self.result

    def step(self):
        self.now, _, action = heapq.heappop(self.events)
        action()
        # A batch that waits for something looks again after every event.
        waiting, self.waiting = self.waiting, []
        for batch, condition in waiting:
            self.resume(batch) if condition() else self.waiting.append((batch, condition))
        self.launch()

    def at(self, moment, action):
        heapq.heappush(self.events, (moment, next(self.numbers), action))

    # The loader

    def launch(self):
        while self.left and (slot := self.pacer.offer(self.left, self.now)):
            records = min(slot.size, self.left)
            self.left -= records
            self.batches += 1
            self.pacer.hold(slot, records)
            self.resume(self.batch(slot, records))

    def resume(self, batch):
        """A batch yields the seconds to sleep, or a condition to wait for."""
        match next(batch, None):
            case None:
                self.batches -= 1
            case float(seconds):
                self.at(self.now + seconds, lambda: self.resume(batch))
            case condition:
                self.resume(batch) if condition() else self.waiting.append((batch, condition))

    def batch(self, slot, records):
        pacer, pieces = self.pacer, [records]
        yield max(slot.not_before - self.now, 0.0)
        while pieces:
            yield lambda: pacer.may_send(slot)
            records = pieces.pop()
            while records > pacer.most_records(slot):
                pieces.append(records // 2)
                records -= records // 2
            pacer.sent(slot, records, self.now)
            write = self.submit(records)
            yield lambda write=write: write.reply
            if write.reply == "504":
                pacer.cut_off(slot, self.now, timed_out=True)
                while write.state != "stored" and self.now < pacer.over_by(slot):
                    yield (self.now - slot.sent) / 10
            if write.state == "stored":
                pacer.answered(slot, self.now)
                continue
            pieces.append(records)
            if write.reply == "429":
                pacer.throttled(slot, self.now)
                yield 0.1
            else:
                self.written_off.append(replace(slot))
                pacer.ended(slot, self.now)
        pacer.release(slot, self.now)

    # The platform

    def submit(self, records):
        platform, write = self.platform, Write(records, self.now)
        self.result.writes += 1
        if platform.when_full == "429" and len(self.running) >= platform.slots_at(self.now):
            self.at(self.now + 0.02, lambda: setattr(write, "reply", "429"))
            return write
        self.queue.append(write)
        self.admit()
        self.result.most_in_flight = max(self.result.most_in_flight, len(self.running) + len(self.queue))
        if platform.gateway < inf:
            self.at(self.now + platform.gateway, lambda: self.time_out(write))
        return write

    def admit(self):
        platform = self.platform
        while self.queue and (platform.when_full == "share" or len(self.running) < platform.slots_at(self.now)):
            write = self.queue.popleft()
            self.running.add(write)
            self.result.waits.append(self.now - write.arrived)
            seconds = platform.per_request + platform.per_record * write.records
            seconds *= 1 + self.random.uniform(-platform.noise, platform.noise)
            if platform.when_full == "share":
                seconds *= max(len(self.running) / platform.slots_at(self.now), 1)
            self.at(self.now + seconds, lambda write=write: self.finish(write))

    def finish(self, write):
        if write in self.running:
            self.running.remove(write)
            write.state, write.reply = "stored", write.reply or "201"
            self.result.stored += write.records
            self.admit()

    def time_out(self, write):
        if write.reply:
            return
        write.reply = "504"
        if not self.platform.lands:
            self.running.discard(write) if write in self.running else self.queue.remove(write)
            self.admit()
