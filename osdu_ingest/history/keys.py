"""Which id each record without one was given."""

import sqlite3

import msgspec

TABLES = "CREATE TABLE keys (derived TEXT PRIMARY KEY, id TEXT) WITHOUT ROWID;"


class KeyedManifest(msgspec.Struct, kw_only=True):
    """The records of one manifest that came without an id. Part of the stored format."""

    ids: dict[str, str]  # by the id that each one's content gives

    def apply(self, index: sqlite3.Connection, order: int) -> None:
        index.executemany("INSERT OR REPLACE INTO keys VALUES (?, ?)", self.ids.items())
