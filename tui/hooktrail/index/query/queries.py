"""Finds entries, in the index or straight from a ledger."""

import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from hooktrail.errors import InputError, LedgerError
from hooktrail.index.build.intake import LEDGER_SESSIONS
from hooktrail.index.build.zones import ALWAYS, Period, periods
from hooktrail.index.projection import COLUMNS, FROM_LEDGER
from hooktrail.index.query.conditions import Sql, glob_match, joined, where
from hooktrail.index.query.filter import Filter, Term, earliest, has_key, latest
from hooktrail.index.schema import ENTRIES_AT
from hooktrail.index.store import Database, Index, as_json
from hooktrail.times import EARLIEST, LATEST
from hooktrail.trail.entry import Entry

DEFAULT_LIMIT = 100
PAGE = 5000
OLDEST_FIRST, NEWEST_FIRST = "ORDER BY ts_ms, seq", "ORDER BY ts_ms DESC, seq DESC"
AMONG = "(ts_ms, seq) IN (SELECT json_extract(value, '$[0]'), json_extract(value, '$[1]') FROM json_each(?))"

_ROWS = "row_id IN (SELECT value FROM json_each(?))"
_ID = re.compile(r"(?:decision:)?(?:d?([0-9]{1,18})|t([0-9a-f]{1,14}))")


def is_entry_id(typed: str) -> bool:
    return bool(_ID.fullmatch(typed.strip().lower()))


def row_id_in(typed: str) -> int | None:
    parts = _ID.fullmatch(typed.strip().lower())
    return int(parts[1]) if parts and parts[1] else None


def limit_for(terms: Filter, limit: int | None) -> int:
    """A chain is not cut unless a limit was asked for. 0 is no limit."""
    if limit is not None and not 0 <= limit <= LATEST:
        raise InputError(f"limit is {limit}; it must be a count, or 0 for all")
    return limit if limit is not None else 0 if has_key(terms, "entity") else DEFAULT_LIMIT


class Entries:
    """Queries on the index's entries."""

    table = "entries"

    def __init__(self, db: Database) -> None:
        self.db = db

    def select(self, clauses: str, *values: object) -> list[Entry]:
        return [Entry(*row) for row in self.db.all(f"SELECT {COLUMNS} FROM {self.table} WHERE {clauses}", *values)]

    def condition(self, terms: Filter, is_one_session: bool = False) -> Sql:
        return where(terms, lambda term: self._among(self.chain(self.naming(term))), is_one_session)

    def is_match(self, entry: Entry, terms: Filter) -> bool:
        sql, bound = self.condition(terms, is_one_session=True)
        return bool(self.select(f"ts_ms = ? AND seq = ? AND {sql}", *entry.position, *bound))

    def _among(self, entries: list[Entry]) -> Sql:
        return AMONG, [as_json([entry.position for entry in entries])]

    def newest(self, terms: Filter, limit: int) -> list[Entry]:
        """The newest matches, oldest first."""
        sql, bound = self.condition(terms)
        found: list[Entry] = []
        for period in reversed(self.periods(terms)):
            if not limit or len(found) < limit:
                found += self._newest(
                    f"ts_ms BETWEEN ? AND ? AND {sql}", [*period, *bound], limit - len(found) if limit else -1
                )
        return found[::-1]

    def periods(self, terms: Filter) -> list[Period]:
        """SQLite narrows a read by one bound on each side, so `since` and `until` are folded into the periods."""
        found = periods(self.db, terms) if isinstance(self.db, Index) else ALWAYS
        return [(max(start, earliest(terms)), min(end, latest(terms))) for start, end in found]

    def _newest(self, sql: str, bound: list[object], limit: int) -> list[Entry]:
        return self.select(f"{sql} {NEWEST_FIRST} LIMIT ?", *bound, limit)

    def stream(self, terms: Filter) -> Iterator[list[Entry]]:
        """Every match, oldest first, a page at a time and with no read left open between pages."""
        sql, bound = self.condition(terms)
        clauses = f"(ts_ms, seq) > (?, ?) AND ts_ms <= ? AND {sql} {OLDEST_FIRST} LIMIT {PAGE}"
        for start, end in self.periods(terms):
            after = (start, EARLIEST)
            while page := self.select(clauses, *after, end, *bound):
                yield page
                if len(page) < PAGE:
                    break
                after = page[-1].position

    def on_events(self, session_id: str, anchors: list[int]) -> list[Entry]:
        return sorted(self.select(ENTRIES_AT, as_json(anchors), session_id), key=lambda entry: entry.position)

    def by_rows(self, row_ids: list[int]) -> list[Entry]:
        """The index is ordered by time, so the ledger tells where to look."""
        query = "SELECT CAST(ts_ms AS INTEGER), id FROM ledger.decisions WHERE id IN (SELECT value FROM json_each(?))"
        with suppress(LedgerError), self.db.ledger() as is_there:
            return self.select(AMONG, as_json(self.db.all(query, as_json(row_ids)))) if is_there else []
        return self.select(_ROWS, as_json(row_ids))

    def _by_key(self, digits: str) -> list[Entry]:
        """An id outlives its entry: a call's plain allow gives way when a hook speaks, and then names that verdict."""
        low, high = (int(digits.ljust(14, filler), 16) for filler in "0f")
        found = self.select("key != anchor AND key BETWEEN ? AND ? LIMIT 50", low, high)
        for session_id, anchor in self.db.all(
            "SELECT session_id, anchor FROM events WHERE anchor BETWEEN ? AND ? LIMIT 200", low, high
        ):
            found += self.on_events(session_id, [anchor])
        leads: dict[int | None, Entry] = {}
        for entry in sorted(found, key=lambda e: (bool(e.made_in), e.key != e.anchor, not e.stops_call, e.position)):
            for name in (entry.key, entry.anchor):
                if name is not None and low <= name <= high:
                    leads.setdefault(name, entry)
        return list({entry.id: entry for entry in leads.values()}.values())

    def find(self, typed: str) -> Entry:
        """By `decision:d42`, `d42`, or a unique prefix of a `t` id."""
        if not (parts := _ID.fullmatch(typed.strip().lower())):
            raise InputError(f"{typed!r} is not an entry's id; they look like decision:d42, d42 or t3fa9c1")
        found = self.by_rows([int(parts[1])]) if parts[1] else self._by_key(parts[2])
        if not found:
            raise InputError(f"there is no entry {typed}")
        if len(found) > 1:
            raise InputError(f"{typed!r} starts several ids: {', '.join(entry.id for entry in found[:5])}")
        return found[0]

    def naming(self, term: Term) -> list[Entry]:
        """The entries that name any of the entities. An entry's own id is an entity too."""
        own = []
        for value in term.values:
            with suppress(InputError):
                own += [self.find(value)] if value.lower().startswith("decision:") else []
        patterns = [value.replace("file:./", "file:", 1) for value in term.values]
        sql, bound = joined("OR", [glob_match("value", pattern) for pattern in patterns])
        # Looking for the text first spares parsing most rows' JSON, where JSON spells the text as it is.
        is_plain = all(
            pattern.isascii() and as_json(pattern) == f'"{pattern}"' and "?" not in pattern for pattern in patterns
        )
        rough, hints = joined("OR", [glob_match("refs_json", f"*{pattern}*") for pattern in patterns if is_plain])
        clauses = f"refs_json IS NOT NULL AND {rough} AND EXISTS (SELECT 1 FROM json_each(refs_json) WHERE {sql})"
        return own + [entry for entry in self._having("refs", clauses, [*hints, *bound]) if not entry.made_in]

    def _having(self, link: str, clauses: str, bound: list[object]) -> list[Entry]:
        positions = f"SELECT ts_ms, seq FROM entries INDEXED BY entries_by_{link} WHERE {clauses}"
        return self.select(f"(ts_ms, seq) IN ({positions})", *bound)

    def chain(self, seeds: list[Entry]) -> list[Entry]:
        """The entries with their ancestors and descendants, oldest first. Each `parent_id` becomes its parent's id."""
        linked = self._having("parent", "parent_id IS NOT NULL", [])
        named = {name: _ID.fullmatch(name.lower()) for name in {entry.parent_id or "" for entry in linked}}
        rows = {entry.row_id: entry for entry in linked}
        missing = [int(parts[1]) for parts in named.values() if parts and parts[1] and int(parts[1]) not in rows]
        rows |= {entry.row_id: entry for entry in self.by_rows(missing)} if missing else {}
        neighbours: tuple[dict[str, list[Entry]], ...] = (defaultdict(list), defaultdict(list))
        for entry in linked:
            if parts := named[entry.parent_id or ""]:
                parents = [rows.get(int(parts[1]))] if parts[1] else self._by_key(parts[2])
                if len(parents) == 1 and (parent := parents[0]):
                    entry.parent_id = parent.id
                    neighbours[0][entry.id].append(parent)
                    neighbours[1][parent.id].append(entry)
        found = {entry.id: rows.get(entry.row_id, entry) for entry in seeds}
        starts = list(found)
        for direction in neighbours:
            waiting, seen = list(starts), set(starts)
            while waiting:
                for entry in direction.get(waiting.pop(), ()):
                    if entry.id not in seen:
                        seen.add(entry.id)
                        waiting.append(entry.id)
                        found[entry.id] = entry
        return sorted(found.values(), key=lambda entry: entry.position)


class LedgerEntries(Entries):
    """The same queries on an attached ledger alone, which has no index by time or by detail."""

    table = f"({FROM_LEDGER} FROM ledger.decisions)"

    def _among(self, entries: list[Entry]) -> Sql:
        return _ROWS, [as_json([entry.row_id for entry in entries])]

    def _newest(self, sql: str, bound: list[object], limit: int) -> list[Entry]:
        last = self.select(f"{sql} ORDER BY row_id DESC LIMIT ?", *bound, limit)
        if len(last) == limit:  # clocks go backwards, so an earlier row can be newer than the oldest of these
            later = f"SELECT id FROM ledger.decisions WHERE session_id IN ({LEDGER_SESSIONS}) AND ts_ms >= ? AND id < ?"
            oldest = min(entry.ts_ms for entry in last)
            last += super()._newest(f"row_id IN ({later}) AND {sql}", [oldest, last[-1].row_id, *bound], limit)
        return sorted(last, key=lambda entry: entry.position, reverse=True)[: limit if limit > 0 else None]

    def by_rows(self, row_ids: list[int]) -> list[Entry]:
        return self.select(_ROWS, as_json(row_ids))

    def _by_key(self, digits: str) -> list[Entry]:
        return []

    def _having(self, link: str, clauses: str, bound: list[object]) -> list[Entry]:
        return self.select(f"{_ROWS} AND {clauses}", self._linked, *bound)

    @cached_property
    def _linked(self) -> str:
        """The rows whose detail has a parent or entities, found in one pass."""
        has_links = """detail_json != '{}' AND (instr(detail_json, 'parent_id') OR instr(detail_json, 'entity_refs'))"""
        ids: str = self.db.one(f"SELECT json_group_array(id) FROM ledger.decisions WHERE {has_links}")
        return ids
