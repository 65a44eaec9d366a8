"""Which id each record without one was given, and in which manifest."""

import sqlite3

import msgspec

TABLES = """
    CREATE TABLE manifests (name TEXT PRIMARY KEY, source TEXT, has_datasets INTEGER) WITHOUT ROWID;
    CREATE TABLE manifest_datasets (dataset TEXT, manifest TEXT, PRIMARY KEY (dataset, manifest)) WITHOUT ROWID;
    CREATE TABLE keys (
        manifest TEXT, derived TEXT, key TEXT, id TEXT, digest TEXT, PRIMARY KEY (manifest, derived, key)
    ) WITHOUT ROWID;
    CREATE INDEX keys_by_derived ON keys (derived);
    CREATE INDEX keys_by_digest ON keys (digest);
    CREATE TABLE aliases (derived TEXT PRIMARY KEY, id TEXT) WITHOUT ROWID;
    CREATE TABLE handed_out (id TEXT PRIMARY KEY) WITHOUT ROWID;
"""


class KeyedRecord(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """One edition of a record that came without an id. It is part of the stored format."""

    derived: str  # the id that its content gives, which also names its type
    key: str  # its surrogate key, or empty
    digest: str  # of its content, with the links to datasets and to other such records left blank
    kept: str | None = None  # the id of the earlier record that it corrects


class KeyedManifest(msgspec.Struct, kw_only=True, omit_defaults=True, gc=False):
    """What is new about one manifest. One that --rejected or --resolved wrote has only `handed_out`.

    Part of the stored format.
    """

    name: str = ""  # the same for each edition of the manifest that has the same source and datasets
    source: str | None = None  # None for JSON that came inline
    datasets: list[str] = []  # the ids of the datasets that it holds or refers to, given only for a new name
    records: list[KeyedRecord] = []
    handed_out: list[str] = []

    def apply(self, index: sqlite3.Connection, order: int) -> None:
        if self.handed_out:
            index.executemany("INSERT OR IGNORE INTO handed_out VALUES (?)", zip(self.handed_out))
        if not self.name:
            return
        index.execute("INSERT OR IGNORE INTO manifests VALUES (?, ?, ?)", (self.name, self.source, bool(self.datasets)))
        datasets = [(each, self.name) for each in self.datasets]
        index.executemany("INSERT OR IGNORE INTO manifest_datasets VALUES (?, ?)", datasets)
        rows = ((self.name, each.derived, each.key, each.kept or each.derived, each.digest) for each in self.records)
        index.executemany("INSERT OR REPLACE INTO keys VALUES (?, ?, ?, ?, ?)", rows)
        if aliases := [(each.derived, each.kept) for each in self.records if each.kept]:
            index.executemany("INSERT OR REPLACE INTO aliases VALUES (?, ?)", aliases)
