import random
from datetime import UTC, date, datetime, timedelta, timezone

import pytest

from osdu_ingest.errors import UsageError
from osdu_ingest.inputs.division import divide
from osdu_ingest.inputs.sources import Source
from osdu_ingest.landing.ledger import Ledger
from osdu_ingest.landing.periods import PERIODS

MB = 2**20
MONDAY, TUESDAY = datetime(2026, 3, 2, tzinfo=UTC), datetime(2026, 3, 3, tzinfo=UTC)


def files(*megabytes):
    return [Source(f"{number:03}.json", bytes, size * MB) for number, size in enumerate(megabytes)]


def sizes(shares):
    return [[source.size // MB for source in share] for share in shares]


def test_the_largest_files_are_placed_first():
    assert sizes(divide(files(10, 10, 10, 10, 40), 2, MB, keep_order=False)) == [[40], [10, 10, 10, 10]]


def test_a_small_load_is_one_share_and_no_share_is_empty():
    assert sizes(divide(files(1, 2, 3), 8, 64 * MB, keep_order=False)) == [[1, 2, 3]]
    assert sizes(divide(files(500), 8, 64 * MB, keep_order=False)) == [[500]]


@pytest.mark.parametrize("keep_order", [False, True])
def test_each_file_is_in_one_share_and_none_is_far_above_the_mean(keep_order):
    for seed in range(200):
        draw = random.Random(seed)
        sources = files(*(draw.randint(0, 90) for _ in range(draw.randint(1, 60))))
        shares = divide(sources, most := draw.randint(1, 8), 1, keep_order)
        joined = [source for share in shares for source in share]
        assert (joined if keep_order else sorted(joined, key=lambda source: source.name)) == sources
        assert max(map(sum, sizes(shares))) <= sum(map(sum, sizes(shares))) / most + 95


def test_folder_names():
    names = {name: period.folder_name(date(2024, 12, 30)) for name, period in PERIODS.items()}
    assert names == {"day": "2024-12-30", "week": "2025-W01", "month": "2024-12", "quarter": "2024-Q4"}


def test_the_ledgers_stored_format(tmp_path):
    with Ledger(tmp_path, MONDAY.astimezone(timezone(timedelta(hours=2)))).claiming({"b", "a"}):
        pass
    stored = {path.name: path.read_text() for path in tmp_path.iterdir()}
    assert stored == {"20260302T000000.000000Z.json": '{"format":1,"ids":["a","b"]}'}


def test_a_claim_outlives_a_crash_and_a_later_release(tmp_path):
    with pytest.raises(KeyboardInterrupt), Ledger(tmp_path, TUESDAY).claiming({"a"}):
        raise KeyboardInterrupt
    with Ledger(tmp_path, TUESDAY).claiming({"a", "b", "c"}) as released:
        released |= {"a", "b"}
    assert Ledger(tmp_path, MONDAY).stored_later({"a", "b", "c", "d"}) == {"a", "c"}
    assert Ledger(tmp_path, TUESDAY).stored_later({"a", "c"}) == set()


def test_a_ledger_of_another_format_is_refused(tmp_path):
    (tmp_path / "20260303T000000.000000Z.json").write_text('{"format":2,"ids":[]}')
    with pytest.raises(UsageError, match="no ledger file that this version can read"):
        Ledger(tmp_path, MONDAY).stored_later({"a"})
