"""Indented JSON a piece at a time, since the text of a million records does not fit in memory."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from pydantic import BaseModel

from osdu_ingest.common.batches import evenly
from osdu_ingest.common.json_text import encode


@dataclass(frozen=True)
class JsonPieces:
    """Walks models and dicts itself. `dump` gives the text of any other value, and of a long list's slices."""

    dump: Callable[[Any], bytes]
    indent: int  # as `dump` has it
    items_per_piece: int

    def of(self, value: Any, margin: bytes = b"\n") -> Iterator[bytes]:
        inner = margin + b" " * self.indent
        if isinstance(value, BaseModel | dict) and value:
            for number, (key, member) in enumerate(dict(value).items()):
                yield b"%s%s%s: " % (b"," if number else b"{", inner, encode(key))
                yield from self.of(member, inner)
            yield margin + b"}"
        elif isinstance(value, list) and value:
            # A model may hold a long list of its own.
            if isinstance(value[0], BaseModel):
                for number, item in enumerate(value):
                    yield (b"," if number else b"[") + inner
                    yield from self.of(item, inner)
            else:
                for number, items in enumerate(evenly(value, self.items_per_piece)):
                    yield b"," if number else b"["
                    yield self.dump(items)[1:-2].replace(b"\n", margin)
            yield margin + b"]"
        else:
            yield self.dump(value).replace(b"\n", margin)
