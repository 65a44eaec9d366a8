"""Which interval of a landing DAG last stored each record."""

import sqlite3

import msgspec

TABLES = "CREATE TABLE claims (scope TEXT, id TEXT, rank TEXT, ord INTEGER, PRIMARY KEY (scope, id)) WITHOUT ROWID;"


class Claim(msgspec.Struct, kw_only=True):
    """The records that the platform holds as one interval has them. Part of the stored format."""

    scope: str  # the DAG
    rank: str  # the interval's end in UTC, written so that later ones sort last
    ids: list[str]

    def apply(self, index: sqlite3.Connection, order: int) -> None:
        rows = ((self.scope, each, self.rank, order) for each in self.ids)
        index.executemany("INSERT OR REPLACE INTO claims VALUES (?, ?, ?, ?)", rows)
