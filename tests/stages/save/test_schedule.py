"""Which records go into which write."""

from osdu_ingest.stages.save.schedule import Schedule


def noted(count, needs, parents=None, unchanged=()):
    schedule = Schedule(count, range(count), needs, parents or {})
    for index in schedule.order:
        schedule.note(index, index not in unchanged)
    return schedule


def take(schedule, most_ready=100, most_records=100, most_bytes=100):
    return schedule.take(most_ready, most_records, most_bytes, lambda _: 1)


def test_the_longest_chain_goes_first_and_dependants_ride_along():
    assert take(noted(5, {2: [3], 3: [4]}), most_ready=1) == [4, 3, 2]


def test_a_batch_waits_only_for_those_that_it_depends_on():
    schedule = noted(4, {2: [0], 3: [1]})
    slow, quick = take(schedule, most_records=1), take(schedule, most_records=1)
    assert take(schedule) == []
    schedule.finish(quick)
    assert (slow, quick, take(schedule)) == ([0], [1], [3])


def test_a_cycle_is_never_split_and_a_parent_never_shares_a_batch_with_its_child():
    schedule = noted(4, {0: [1], 1: [2], 2: [0], 3: [0]}, parents={3: [0]})
    assert sorted(take(schedule, most_records=2)) == [0, 1, 2]
    schedule = noted(2, {1: [0]}, parents={1: [0]})
    assert take(schedule) == [0]
    schedule.finish([0])
    assert take(schedule) == [1]


def test_an_unchanged_record_holds_nothing_up_and_bytes_bound_a_batch():
    assert take(noted(4, {1: [0], 2: [0], 3: [0]}, unchanged=[0]), most_bytes=2) == [1, 2]
