"""Which records belong to each named, recurring load."""

import sqlite3

import msgspec

TABLES = """
    CREATE TABLE members (name TEXT, id TEXT, PRIMARY KEY (name, id)) WITHOUT ROWID;
    CREATE TABLE member_changes (ord INTEGER);
"""


class Membership(msgspec.Struct, kw_only=True):
    """How a run changed the records of its name. Part of the stored format."""

    name: str
    joined: list[str] = []
    left: list[str] = []

    def apply(self, index: sqlite3.Connection, order: int) -> None:
        index.executemany("INSERT OR IGNORE INTO members VALUES (?, ?)", ((self.name, each) for each in self.joined))
        index.executemany("DELETE FROM members WHERE name = ? AND id = ?", ((self.name, each) for each in self.left))
        index.execute("INSERT INTO member_changes VALUES (?)", (order,))
