"""Divides a load's files among the tasks or processes that validate them."""

from collections.abc import Sequence
from math import ceil

from osdu_ingest.common.batches import balanced
from osdu_ingest.inputs.sources import Source

_COST_OF_OPENING = 64 * 1024  # opening a file takes as long as validating this many bytes


def divide(sources: Sequence[Source], most: int, bytes_per_share: int, keep_order: bool) -> list[list[Source]]:
    """Shares of about equal size.

    With `keep_order` each is a stretch of the sources, so that the first and last copy of an id stay what they are.
    """
    weights = [0 if source.ignored_because else source.size + _COST_OF_OPENING for source in sources]
    total = max(sum(weights), 1)
    count = min(most, ceil(total / bytes_per_share))
    if keep_order:
        shares: list[list[int]] = [[] for _ in range(count)]
        before = 0
        for index, weight in enumerate(weights):
            shares[min((before + weight // 2) * count // total, count - 1)].append(index)
            before += weight
    else:
        # Ignored files join the first share, so that no share consists only of them.
        shares = [[index for index in share if weights[index]] for share in balanced(weights, count)]
        shares[0] += [index for index, weight in enumerate(weights) if not weight]
    return [[sources[index] for index in sorted(share)] for share in shares if share]
