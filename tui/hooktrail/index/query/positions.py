"""A filter's matches as a list that can be read at any place: only their positions are held."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterator

import msgspec

from hooktrail.index.build.zones import Period
from hooktrail.index.query.conditions import Sql
from hooktrail.index.query.queries import AMONG, NEWEST_FIRST, OLDEST_FIRST, Entries
from hooktrail.index.schema import IS_PROBLEM
from hooktrail.index.store import Index, as_json
from hooktrail.times import EARLIEST, LATEST
from hooktrail.trail.entry import Entry

MAX_ROWS = 2_000_000
FIRST_SLICE, SLICE = 2000, 50_000
Position = tuple[int, int]


class Positions:
    """Oldest first."""

    def __init__(self) -> None:
        self.times, self.seqs = array("q"), array("q")

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, at: int) -> Position:
        return self.times[at], self.seqs[at]

    def place_of(self, position: Position) -> int:
        """Where the position is, or would go."""
        ts_ms, seq = position
        return bisect_left(self.seqs, seq, bisect_left(self.times, ts_ms), bisect_right(self.times, ts_ms))

    def put(self, start: int, end: int, other: "Positions") -> None:
        self.times[start:end], self.seqs[start:end] = other.times, other.seqs


class Matches:
    """The entries that meet a condition, in one session or in all."""

    def __init__(self, index: Index, session_id: str | None, condition: Sql) -> None:
        self.index = index
        self._scope: Sql = ("1", []) if session_id is None else ("session_id = ?", [session_id])
        self._sql, self._bound = f"{self._scope[0]} AND {condition[0]}", [*self._scope[1], *condition[1]]

    def between(self, start: Position, end: Position) -> Positions:
        """From `start`, up to but not including `end`."""
        during = f"(ts_ms, seq) >= (?, ?) AND (ts_ms, seq) < (?, ?) AND {self._sql} {OLDEST_FIRST}"
        query = (
            "SELECT json_group_array(ts_ms), json_group_array(seq) FROM (SELECT ts_ms, seq FROM entries WHERE "
            f"{during} LIMIT -1)"
        )
        found = Positions()
        for column, text in zip(
            (found.times, found.seqs), self.index.all(query, *start, *end, *self._bound)[0], strict=True
        ):
            column.fromlist(msgspec.json.decode(text))
        return found

    def back(self, end: Position, count: int) -> Position:
        """The position that many entries before `end`, matching or not. It bounds the cost of a read."""
        query = (
            f"SELECT ts_ms, seq FROM entries WHERE {self._scope[0]} AND (ts_ms, seq) < (?, ?) {NEWEST_FIRST} "
            "LIMIT 1 OFFSET ?"
        )
        found: list[Position] = self.index.all(query, *self._scope[1], *end, count)
        return found[0] if found else (EARLIEST, EARLIEST)

    def slices(self, periods: list[Period]) -> Iterator[tuple[Position, Positions]]:
        """Every match in the periods, from the newest back, with how far back each slice has looked."""
        size = FIRST_SLICE
        for first, last in reversed(periods):
            end = (last, LATEST)
            while end > (first, EARLIEST):
                start = max(self.back(end, size), (first, EARLIEST))
                yield start, self.between(start, end)
                end, size = start, min(size * 5, SLICE)
        yield (EARLIEST, EARLIEST), Positions()

    def at(self, positions: list[Position]) -> list[Entry]:
        return Entries(self.index).select(f"{AMONG} AND +{self._scope[0]}", as_json(positions), *self._scope[1])

    def next_problem(self, after: Position, is_forward: bool) -> Position | None:
        side, order = (">", OLDEST_FIRST) if is_forward else ("<", NEWEST_FIRST)
        query = (
            f"SELECT ts_ms, seq FROM entries WHERE (ts_ms, seq) {side} (?, ?) AND {self._sql} AND +{IS_PROBLEM} "
            f"{order} LIMIT 1"
        )
        return next(iter(self.index.all(query, *after, *self._bound)), None)
