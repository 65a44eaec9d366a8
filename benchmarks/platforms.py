"""The platforms that a load must cope with, each with its floor: the least time that its writes can take."""

from dataclasses import dataclass
from typing import Any

LATENCY = 0.1  # a tenth of the model's times
_SECONDS_PER_WRITE, _SECONDS_PER_RECORD = 0.5, 0.048
_LARGEST_BATCH = 500
_LARGEST_REGISTRATION, _SECONDS_PER_REGISTERED_FILE = 20, 0.1


@dataclass(frozen=True)
class Platform:
    """A stand-in's capacity and gateway, with the goals for a load into it."""

    name: str
    most_ratio: float
    slots: int = 8
    queue: bool = False
    slot_changes: tuple[tuple[float, int], ...] = ()
    gateway_seconds: float | None = None
    timed_out_writes: str = "land"
    noise: float = 0
    latency: float = LATENCY
    most_writes: int | None = None

    def settings(self) -> dict[str, Any]:
        return {
            "latency": self.latency,
            "latency_noise": self.noise,
            "write_slots": self.slots,
            "write_queue": self.queue,
            "slot_changes": [(seconds * self.latency, slots) for seconds, slots in self.slot_changes],
            "gateway_timeout": self.gateway_seconds and self.gateway_seconds * self.latency,
            "timed_out_writes": self.timed_out_writes,
        }

    def floor_seconds(self, records: int, files: int = 0) -> float:
        """The real time of the writes alone, in the largest batches that pass, with every slot busy.

        `files` of the records are registered: 20 to a write, which holds its slot 0.1 s longer for each of them.
        Sending the files adds nothing, since it can go on beside the writes.
        """
        writes = (records - files) / self._largest_batch() + files / _LARGEST_REGISTRATION
        work = _SECONDS_PER_WRITE * max(writes, self.slots * bool(records)) + _SECONDS_PER_RECORD * records
        work += _SECONDS_PER_REGISTERED_FILE * files
        elapsed, slots = 0.0, self.slots
        for moment, next_slots in self.slot_changes:
            if work <= (moment - elapsed) * slots:
                break
            work -= (moment - elapsed) * slots
            elapsed, slots = moment, next_slots
        return (elapsed + work / slots) * self.latency

    def _largest_batch(self) -> int:
        if self.gateway_seconds is None:
            return _LARGEST_BATCH
        return min(_LARGEST_BATCH, int((self.gateway_seconds - _SECONDS_PER_WRITE) / _SECONDS_PER_RECORD))


USUAL = Platform("8 slots, then 429", 1.2, most_writes=160)
PLATFORMS = (
    USUAL,
    # At a tenth of the times, the client's own work would outweigh the writes.
    Platform("64 slots, then 429", 2.0, slots=64, latency=0.5),
    Platform("4 slots and a queue; 504 at 30 s and the write lands", 1.3, slots=4, queue=True, gateway_seconds=30),
    Platform("8 slots; 504 at 15 s and the write lands", 1.35, gateway_seconds=15),
    Platform("8 slots; 504 at 15 s and the write is dropped", 1.35, gateway_seconds=15, timed_out_writes="drop"),
    Platform(
        "4 slots and a queue, rising to 32 after 60 s; 504 at 60 s",
        2.0,
        slots=4,
        queue=True,
        slot_changes=((60, 32),),
        gateway_seconds=60,
    ),
    Platform("8 slots and a queue, falling to 4 after 100 s", 1.6, queue=True, slot_changes=((100, 4),)),
    Platform("8 slots with 429 and 30% noise", 1.6, noise=0.3),
    Platform(
        "4 slots and a queue with 30% noise; 504 at 60 s", 1.6, slots=4, queue=True, noise=0.3, gateway_seconds=60
    ),
    Platform("2 slots, then 429", 1.3, slots=2),
)
