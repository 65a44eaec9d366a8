"""Tells which input, and which place in it, each record of a load came from."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable
from itertools import groupby
from operator import attrgetter

from osdu_ingest.report.model import Input, Places
from osdu_ingest.state.load import Load, Outcome


def summarise_inputs(load: Load) -> list[Input]:
    inputs, outcomes = load.state.inputs, load.state.outcomes
    ends = [*(each.first_record for each in inputs), len(outcomes)][1:]
    return [
        Input(
            name=each.name,
            sha256=each.sha256,
            counts={str(outcome): count for outcome, count in Counter(outcomes[each.first_record : end]).items()},
        )
        for each, end in zip(inputs, ends, strict=True)
    ]


def file_finder(load: Load) -> Callable[[int], str | None]:
    """Gives the function that names the input of a record. An undo has no inputs."""
    firsts = [each.first_record for each in load.state.inputs]
    names = [None, *(each.name for each in load.state.inputs)]
    return lambda index: names[bisect_right(firsts, index)]


def ids_and_places(load: Load) -> tuple[dict[str, list[str]], dict[str, list[Places]]]:
    """Those of the records that are not rejected, by outcome."""
    ids: dict[str, list[str]] = {}
    places: dict[str, list[Places]] = {}
    for outcome in dict.fromkeys(load.state.outcomes):
        if outcome is Outcome.REJECTED:
            continue
        entries = [load.entries[index] for index in load.having(outcome)]
        ids[str(outcome)] = [entry.id for entry in entries]
        places[str(outcome)] = [
            Places(section=section, positions=[entry.position for entry in neighbours])
            for section, neighbours in groupby(entries, attrgetter("section"))
        ]
    return ids, places
