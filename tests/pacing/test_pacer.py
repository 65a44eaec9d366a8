"""The pacer against simulated platforms. Time is simulated too, so every figure is exact and repeatable."""

from random import Random
from statistics import median

import pytest

from tests.pacing.simulation import Platform, Simulation, random_platform

RECORDS = 42_917


def test_every_load_finishes_on_hundreds_of_random_platforms():
    ratios, queued = [], 0
    for seed in range(400):
        platform = random_platform(Random(seed))
        records = min(max(platform.slots * 5000, 10_000), 100_000)
        result = Simulation(platform, records, seed).run()
        assert records <= result.stored <= 1.1 * records, platform
        assert (result.late, result.most_in_flight <= 64) == (0, True), platform
        ratios.append(result.seconds / platform.floor(records))
        queued += median(result.waits) > 2
    print(f"Against the floor: median {median(ratios):.2f}, worst {max(ratios):.2f}. Queues built: {queued}.")
    assert (median(ratios) < 1.15, max(ratios) < 3, queued < 25) == (True, True, True)


@pytest.mark.parametrize(
    ("platform", "most"),
    [
        (Platform(8), 1.05),
        (Platform(64), 1.6),
        (Platform(4, "queue", gateway=30), 1.05),
        (Platform(8, gateway=15), 1.1),
        (Platform(8, gateway=15, lands=False), 1.1),
        (Platform(4, "queue", gateway=60, change=(60, 32)), 1.6),
        (Platform(8, "queue", change=(100, 4)), 1.1),
        (Platform(8, "share"), 1.1),
        (Platform(8, noise=0.3), 1.15),
    ],
    ids=str,
)
def test_it_finds_the_limit_and_builds_no_queue(platform, most):
    result = Simulation(platform, RECORDS).run()
    assert (result.stored, median(result.waits) < 2) == (RECORDS, True)
    assert result.seconds < most * platform.floor(RECORDS)


def test_a_platform_that_slows_down_by_itself_is_not_taken_for_a_queue():
    simulation = Simulation(platform := Platform(8), 3 * RECORDS)
    simulation.at(100, lambda: setattr(platform, "per_record", 0.1))
    simulation.run()
    assert simulation.pacer.limit == 8


def test_the_caps_are_hard():
    result = Simulation(Platform(64), RECORDS, concurrency=12, batch_size=30).run()
    assert (result.most_in_flight, result.writes >= RECORDS / 30) == (12, True)
