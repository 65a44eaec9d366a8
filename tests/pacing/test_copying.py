"""Registrations may outnumber Storage's slots, but only while the platform keeps up."""

import pytest

from osdu_ingest.pacing.pacer import write_pacer


def widths(pacer, seconds_for):
    """How many registrations are in flight in each round. `seconds_for` gives None for a 429."""
    now, found = 0.0, []
    for _ in range(60):
        slots = []
        while slot := pacer.offer(10**6, now):
            slot.registers = True
            pacer.hold(slot, 20)
            pacer.sent(slot, 20, now)
            slots.append(slot)
        for position, slot in reversed(list(enumerate(slots))):
            seconds = seconds_for(position)
            pacer.throttled(slot, now) if seconds is None else pacer.registered(slot, now + seconds)
            pacer.release(slot, now)
        now += 10
        found.append(len(slots))
    return found


def test_they_widen_to_twice_the_slots_but_never_past_the_users_cap():
    assert 15 <= max(widths(write_pacer(64, 500), lambda _: 3)) <= 16
    assert max(widths(write_pacer(4, 500), lambda _: 3)) == 4


@pytest.mark.parametrize("beyond_eight", [None, 6])
def test_they_stay_narrow_where_copying_is_free(beyond_eight):
    found = widths(write_pacer(64, 500), lambda position: 3 if position < 8 else beyond_eight)
    assert 8 <= min(found) <= max(found) <= 11
