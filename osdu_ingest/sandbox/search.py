"""Search's POST /query, for queries by id."""

import re
from fnmatch import fnmatchcase

import msgspec

from osdu_ingest.sandbox.json_values import value_at
from osdu_ingest.sandbox.messages import Refusal, Reply, Request, Route, json_reply
from osdu_ingest.sandbox.search_index import SearchIndex
from osdu_ingest.sandbox.settings import Settings
from osdu_ingest.sandbox.store import Entry, Record, Store

_QUOTED = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)"')
# The query's outline, once each quoted value has become a lone quote.
_OR = r"\s+(?:OR\s+)?"
_CLAUSE = rf'id:\s*(?:"|\(\s*"(?:{_OR}")*\s*\))'
_ID_QUERY = re.compile(rf"\s*{_CLAUSE}(?:{_OR}{_CLAUSE})*\s*")
_KIND_PATTERN = re.compile(r"[\w.*-]+:[\w.*-]+:[\w.*-]+:[\d.*]+", re.ASCII)
_MAX_KIND_CHARACTERS = 3840
_DEFAULT_LIMIT = 10
_MAX_LIMIT = 1000
_WINDOW = 10_000


class _Query(msgspec.Struct, rename="camel"):
    kind: str | list[str] = ""
    query: str | None = None
    returned_fields: list[str] | None = None
    limit: int = 0
    offset: int = 0
    track_total_count: bool = False


class Search:
    """Answers queries from the lagging index."""

    def __init__(self, settings: Settings, store: Store, index: SearchIndex) -> None:
        self._settings = settings
        self._store = store
        self._index = index
        self.routes = [Route("search", "POST", "/api/search/v2/query", self._query, _asked_ids)]

    def _query(self, request: Request) -> Reply:
        query = request.parse(_Query)
        patterns = _kind_patterns(query.kind)
        limit = min(query.limit or _DEFAULT_LIMIT, _MAX_LIMIT)
        if limit < 0 or query.offset < 0 or query.offset + limit > _WINDOW:
            raise _bad_query(f"offset and limit may not be negative, nor add up to more than {_WINDOW}")
        ids = _asked_ids(request)
        if len(ids) > self._settings.max_clauses:
            raise _bad_query(f"too_many_clauses: maxClauseCount is set to {self._settings.max_clauses}")

        entries = self._index.find(list(dict.fromkeys(ids)) or self._store.ids())
        kinds = {kind for kind in {entry.kind for entry in entries} if _is_among(kind, patterns)}
        hits = [entry for entry in entries if entry.kind in kinds and self._settings.in_any_group(entry.readers)]
        hits = hits[: request.spared("partial-search", len(hits))]
        results = [self._result(hit, query.returned_fields) for hit in hits[query.offset : query.offset + limit]]
        total = len(hits) if query.track_total_count else min(len(hits), _WINDOW)
        return json_reply({"results": results, "totalCount": total, "aggregations": [], "phraseSuggestions": []})

    def _result(self, entry: Entry, fields: list[str] | None) -> Record:
        if not fields:
            return self._store.record(entry)
        result: Record = {}
        for name in fields:
            value = getattr(entry, name) if name in ("id", "version", "kind") else self._stored_value(entry, name)
            if value is not None:
                block, _, key = name.partition(".")
                result[block] = result.get(block, {}) | {key: value} if key else value
        return result

    def _stored_value(self, entry: Entry, name: str) -> object:
        return value_at(self._store.record(entry), name)


def _asked_ids(request: Request) -> list[str]:
    """Empty for a query that matches everything."""
    text = request.parse(_Query).query or ""
    if text.strip() in ("", "*"):
        return []
    if text.replace("\\\\", "").replace('\\"', "").count('"') % 2 or not _ID_QUERY.fullmatch(_QUOTED.sub('"', text)):
        raise _bad_query('The sandbox answers only queries such as id:("a" OR "b")')
    return [re.sub(r"\\(.)", r"\1", value) if "\\" in value else value for value in _QUOTED.findall(text)]


def _kind_patterns(kind: str | list[str]) -> list[str]:
    joined = kind if isinstance(kind, str) else ",".join(kind)
    patterns = joined.lower().split(",")
    if len(joined) > _MAX_KIND_CHARACTERS or not all(map(_KIND_PATTERN.fullmatch, patterns)):
        raise _bad_query(f"Not a valid record kind format. Found: {joined}")
    return patterns


def _is_among(kind: str, patterns: list[str]) -> bool:
    kind = kind.lower()
    is_system = kind.startswith("system-meta-data:")
    return any(fnmatchcase(kind, pattern) and not (is_system and pattern[0] == "*") for pattern in patterns)


def _bad_query(error: str) -> Refusal:
    message = "Invalid parameters were given on search request"
    return Refusal(400, body={"code": 400, "reason": "Bad Request", "message": message, "errors": [error]})
