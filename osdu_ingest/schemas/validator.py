"""Checks records against one kind's schema. fastjsonschema accepts; jsonschema decides and explains the rest."""

from collections.abc import Callable
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any

import fastjsonschema

from osdu_ingest.errors import UnusableSchema
from osdu_ingest.findings import Finding
from osdu_ingest.jsontext import decode, encode
from osdu_ingest.limits import MAX_FINDINGS_PER_RECORD
from osdu_ingest.references import Record
from osdu_ingest.schemas.formats import FORMATS
from osdu_ingest.schemas.rules import Piece, pieces

if TYPE_CHECKING:
    from osdu_ingest.schemas.authority import Authority

# Compiling a piece costs about as much as interpreting it this many times.
RECORDS_THAT_REPAY_COMPILING = 30


class Check:
    """One piece of a schema, shared by all kinds that have it."""

    def __init__(self, piece: Piece) -> None:
        self.key = piece.key
        self.accept: Callable[[Any], object] | None = None  # raises for a value that it does not accept
        self._schema, self._compilable = piece.schema, piece.compilable
        self._expected = 0

    def expect(self, records: int) -> None:
        self._expected += records
        if self._compilable and self._expected >= RECORDS_THAT_REPAY_COMPILING:
            self._compilable = False
            self.accept = _compile(self._schema)

    def findings(self, value: Any) -> list[Finding]:
        try:
            return list(islice(self._authority.findings(value, self.key), MAX_FINDINGS_PER_RECORD))
        except Exception as error:  # jsonschema raises anything at all when the schema itself is malformed
            raise UnusableSchema(f"it is no valid JSON Schema ({type(error).__name__})") from None

    @cached_property
    def _authority(self) -> "Authority":
        from osdu_ingest.schemas.authority import Authority  # a tenth of a second that a clean load can skip

        return Authority(self._schema)


class Validator:
    def __init__(self, schema: Any, shared: dict[bytes, Check]) -> None:
        """Raises UnusableSchema."""
        self._checks = [shared.setdefault(encode(piece), Check(piece)) for piece in pieces(schema)]

    def expect(self, records: int) -> None:
        """Announce records that are about to be checked."""
        for check in self._checks:
            check.expect(records)

    def findings(self, record: Record) -> list[Finding]:
        """Raises UnusableSchema."""
        found: list[Finding] = []
        for check in self._checks:
            if (key := check.key) is None:
                value: Any = record
            elif key in record:
                value = record[key]
            else:
                continue
            if check.accept is not None:
                try:
                    check.accept(value)
                    continue
                except Exception:  # whatever the cause, the authority has the last word
                    pass
            found += check.findings(value)
        return found


def _compile(schema: Any) -> Callable[[Any], object] | None:
    # A copy, since fastjsonschema edits what it is given.
    definition = {"$schema": "http://json-schema.org/draft-07/schema#", "allOf": [True]}
    definition |= decode(encode(schema)) if isinstance(schema, dict) else {"allOf": [schema]}
    try:
        accept: Callable[[Any], object] = fastjsonschema.compile(
            definition, formats=FORMATS, use_default=False, detailed_exceptions=b'"const"' in encode(schema)
        )
    except Exception:  # it fails on some valid schemas, such as those too deep for Python's compiler
        return None
    return accept
