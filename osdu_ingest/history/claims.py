"""Which interval of a landing DAG last stored each record.

A *rank* is the end of an interval in UTC, written so that later ones sort last.
"""

import sqlite3
from typing import Literal

import msgspec

TABLES = """
    CREATE TABLE claims (scope TEXT, id TEXT, rank TEXT, ord INTEGER, PRIMARY KEY (scope, id, rank)) WITHOUT ROWID;
    CREATE TABLE intents (scope TEXT, id TEXT, rank TEXT, ord INTEGER, PRIMARY KEY (scope, id, ord)) WITHOUT ROWID;
    CREATE TABLE ledger_files (scope TEXT, name TEXT, PRIMARY KEY (scope, name)) WITHOUT ROWID;
"""
BEFORE_ALL = 0  # the order of what a ledger claimed, which is older than anything in the history

_STATEMENTS = {
    "intended": ["INSERT OR REPLACE INTO intents VALUES (?1, ?2, ?3, ?4)"],
    "confirmed": [
        "INSERT OR REPLACE INTO claims VALUES (?1, ?2, ?3, ?4)",
        "DELETE FROM intents WHERE scope = ?1 AND id = ?2 AND ord < ?4",
    ],
    "ledger": ["INSERT OR IGNORE INTO claims VALUES (?1, ?2, ?3, ?4)"],
}


class Claim(msgspec.Struct, kw_only=True, omit_defaults=True):
    """Records that belong to intervals. Part of the stored format.

    An `intended` claim is made before saving, and counts only for the records that its run then stores.
    A `confirmed` one is made after saving. It also covers the records that the interval pruned.
    """

    scope: str  # the id of the DAG
    basis: Literal["intended", "confirmed", "ledger"]
    ids: dict[str, list[str]]  # by rank
    ledger_files: list[str] = []  # the names of the ledger files of release 0.1 that it takes over

    def apply(self, index: sqlite3.Connection, order: int) -> None:
        order = BEFORE_ALL if self.basis == "ledger" else order
        for statement in _STATEMENTS[self.basis]:
            rows = ((self.scope, each, rank, order) for rank, ids in self.ids.items() for each in ids)
            index.executemany(statement, rows)
        index.executemany(
            "INSERT OR IGNORE INTO ledger_files VALUES (?, ?)", ((self.scope, name) for name in self.ledger_files)
        )
