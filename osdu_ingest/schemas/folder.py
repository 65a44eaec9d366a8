"""Schemas read from a folder, in the form that the Schema service gives them."""

import re
import stat
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import msgspec

from osdu_ingest.common.json_text import encode, to_utf8
from osdu_ingest.common.writing import write_atomically
from osdu_ingest.errors import UnusableSchema, UsageError
from osdu_ingest.records.ids import KIND
from osdu_ingest.schemas.source import SchemaInfo

_REFERENCE_TO_KIND = re.compile(rb'("\$ref"\s*:\s*")([\w.-]+:[\w.-]+:[\w.-]+:[\d.]+)"')


class SchemaFolder:
    """Holds registration bodies (`schemaInfo`, `schema`), as OSDU publishes them, or bare schemas.

    A bare schema is known by its `x-osdu-schema-source`, else by a file name that is its kind.
    """

    def __init__(self, folder: str | Path) -> None:
        if not Path(folder).is_dir():
            raise UsageError(f"The schema folder {folder} does not exist.")
        self._paths = sorted(Path(folder).rglob("*.json"))
        self._by_name: dict[str, list[Path]] = {}
        for path in self._paths:
            self._by_name.setdefault(path.stem, []).append(path)
        self._files: dict[Path, _SchemaFile] = {}

    def fetch(self, kind: str) -> dict[str, Any] | None:
        root = self._find(kind)
        if root is None:
            return None
        definitions: dict[str, Any] = {}
        wanted = list(root.refers_to)
        while wanted:
            name = wanted.pop()
            if name not in definitions and (found := self._find(name)):
                definitions[name] = found.schema
                wanted += found.refers_to
        own = root.schema.get("definitions")
        # Anything but an object defines nothing, which matters only to a $ref that leads there.
        return {**root.schema, "definitions": definitions | (own if isinstance(own, dict) else {})}

    def kinds(self) -> list[str]:
        return list(self._by_kind)

    def versions(self, kind: str) -> list[str]:
        family = kind.rpartition(":")[0]
        return [known for known in self._by_kind if known.rpartition(":")[0] == family]

    def _find(self, kind: str) -> "_SchemaFile | None":
        # If the file has the name that OSDU gives it, no other file need be opened.
        for file in self._open(self._by_name.get(_file_stem(kind), [])):
            if file.kind == kind:
                return file
            if file.fault:
                raise UnusableSchema(file.fault)
        return self._by_kind.get(kind)

    @cached_property
    def _by_kind(self) -> dict[str, "_SchemaFile"]:
        return {file.kind: file for file in self._open(self._paths) if KIND.fullmatch(file.kind)}

    def _open(self, paths: list[Path]) -> Iterator["_SchemaFile"]:
        for path in paths:
            if path not in self._files:
                self._files[path] = _SchemaFile(path)
            yield self._files[path]


def store_schema(folder: Path, kind: str, schema: dict[str, Any]) -> Path:
    """Save a schema from the service as a registration body, under the name that OSDU would give it."""
    authority, source, entity, _ = kind.split(":")
    path = folder / f"{authority}.{source}.{entity.partition('--')[0]}" / f"{_file_stem(kind)}.json"
    with write_atomically(path) as file:
        file.write(msgspec.json.format(encode({"schemaInfo": {"schemaIdentity": {"id": kind}}, "schema": schema})))
    return path


def _file_stem(kind: str) -> str:
    entity, version = kind.split(":")[-2:]
    return f"{entity.rpartition('--')[2]}.{version}"


class _Header(msgspec.Struct, rename={"info": "schemaInfo", "source": "x-osdu-schema-source"}):
    info: SchemaInfo | None = None
    source: str | None = None
    schema: msgspec.Raw = msgspec.Raw()


class _SchemaFile:
    def __init__(self, path: Path) -> None:
        self.kind = self.fault = ""
        try:
            if not stat.S_ISREG(path.stat().st_mode):
                raise OSError("it is not a regular file")  # reading a pipe or a device may never end
            text = to_utf8(path.read_bytes()).replace(b"{{schema-authority}}", b"osdu")
            header = msgspec.json.decode(text, type=_Header)
        except (OSError, ValueError, RecursionError) as error:
            self.fault = f"{path} cannot be read: {error}"
            return
        self.kind = header.info.schema_identity.id if header.info else header.source or unquote(path.stem)
        self._text = bytes(header.schema) if header.info else text

    @cached_property
    def refers_to(self) -> list[str]:
        return [kind.decode() for _, kind in _REFERENCE_TO_KIND.findall(self._text)]

    @cached_property
    def schema(self) -> dict[str, Any]:
        try:
            return msgspec.json.decode(_REFERENCE_TO_KIND.sub(rb'\1#/definitions/\2"', self._text), type=dict[str, Any])
        except (ValueError, RecursionError) as error:
            raise UnusableSchema(f"the file of {self.kind} holds no schema: {error}") from None
