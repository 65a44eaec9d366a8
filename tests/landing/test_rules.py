import random
from datetime import UTC, date, datetime

import pytest

from osdu_ingest.errors import UsageError
from osdu_ingest.inputs.division import divide
from osdu_ingest.inputs.sources import Source
from osdu_ingest.landing.ledger import Ledger
from osdu_ingest.landing.periods import PERIODS, end_of_folder

MB = 2**20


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


@pytest.mark.parametrize(
    ("name", "period", "end"),
    [
        ("2026-03-02", "day", "2026-03-03"),
        ("2024-12-31", "day", "2025-01-01"),
        ("2026-03-04", "week", "2026-03-09"),
        ("2026-03-04", "quarter", "2026-04-01"),
        ("2025-W01", "week", "2025-01-06"),
        ("2026-W53", "week", "2027-01-04"),
        ("2026-12", "day", "2027-01-01"),
        ("2026-Q2", "quarter", "2026-07-01"),
        *((name, "day", None) for name in ("fixes", "2026-02-30", "2026-13", "2026-Q5", "20260302", "9999-12-31")),
    ],
)
def test_the_end_of_a_dated_folder(name, period, end):
    assert end_of_folder(name, period) == (end and datetime.fromisoformat(end).replace(tzinfo=UTC))


def test_a_ledger_of_another_format_is_refused(tmp_path):
    (tmp_path / "20260303T000000.000000Z.json").write_text('{"format":2,"ids":[]}')
    ledger = Ledger(tmp_path, tmp_path / "reports", "opendes")
    with pytest.raises(UsageError, match="no ledger file that this version can read"):
        ledger.ranks(ledger.files(()))
