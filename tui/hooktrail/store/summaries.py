"""What health and the hooks' figures need of each session, worked out once for each of its changes."""

from collections.abc import Iterable, Iterator
from itertools import islice

import msgspec
from msgspec import Struct

from hooktrail.analysis.faults import faults
from hooktrail.analysis.figures import (
    ACTIVITY_MS,
    HOOK,
    Figures,
    Tally,
    add_timings,
    added_up,
    figures,
    permission_tallies,
)
from hooktrail.analysis.health import Seen, occasions, unstarted
from hooktrail.clock import now_ms
from hooktrail.model.entry import PERMISSION, TRACE
from hooktrail.model.events import Event, key_of
from hooktrail.model.finding import Finding
from hooktrail.store import events as stored
from hooktrail.store.files import cursors
from hooktrail.store.index import Index
from hooktrail.store.schema import IS_PROBLEM
from hooktrail.store.sql import as_json
from hooktrail.store.tables import OLDEST_FIRST, read_session, select_entries
from hooktrail.times import DAY

_OWN = "session_id = ? AND made_in IS NULL"
_FROM_HOOKS = f"FROM {{table}} WHERE {_OWN} AND event != '{TRACE}' AND (kind != '{PERMISSION}' OR row_id IS NOT NULL)"
_TALLIES = f"""
SELECT '{HOOK}', kind, '', group_concat(DISTINCT event), count(*), sum(action = 'block'), sum(hook_status IS 'crashed'),
    sum(hook_status IS 'timed_out'), min(ts_ms), max(ts_ms), CAST(json_group_array(ts_ms) AS BLOB)
{_FROM_HOOKS} GROUP BY kind"""
_RUNS = f"SELECT event, count(*), max(ts_ms) {_FROM_HOOKS} GROUP BY event"
# The few entries that can bear on a finding or a figure; a million plain ledger rows stay in SQL.
_NOTABLE = f"""{_OWN} AND (duration_ms IS NOT NULL OR allowed_by = 'user' OR command IS NOT NULL
    OR (anchor IS NOT NULL AND row_id IS NOT NULL)
    OR ({IS_PROBLEM} AND (anchor IS NOT NULL OR action != 'block' OR event LIKE '%Stop')))"""


class Signs(Struct, frozen=True, array_like=True):
    occasions: dict[str, dict[str, Seen]] | None = None  # None where no transcript says which hooks were due
    runs: dict[str, Seen] = {}
    findings: list[Finding] = []
    unstarted: list[Event] = []
    last_result_ms: dict[str, int] = {}  # for each agent


_decode_signs = msgspec.msgpack.Decoder(Signs).decode
_decode_tallies = msgspec.msgpack.Decoder(list[Tally]).decode


def _measure(index: Index, session_id: str) -> tuple[object, ...] | None:
    return read_session(index, session_id, lambda table: _measure_in(index, session_id, table))


def _measure_in(index: Index, session_id: str, table: str) -> tuple[object, ...] | None:
    with index.reading():
        rows = index.all("SELECT rev, path FROM sessions WHERE id = ?", session_id)
        events = list(stored.select(index, f"WHERE session_id = ? {stored.IN_ORDER}", session_id).values())
        copies = index.all("SELECT anchor FROM events WHERE session_id = ? AND made_in IS NOT NULL", session_id)
        threads = [cursor.thread for cursor in cursors(index, session_id).values()]
        notable = select_entries(index, [table], (_NOTABLE, [session_id]), OLDEST_FIRST)
        tallies = [Tally(*row) for row in index.all(_TALLIES.replace("{table}", table), session_id)]
        runs = {
            event: Seen(count, [last_ms])
            for event, count, last_ms in index.all(_RUNS.replace("{table}", table), session_id)
        }
    if not rows:
        return None
    rev, path = rows[0]
    if copied := {anchor for (anchor,) in copies}:
        for event in events:
            event.is_copy |= key_of(event.id) in copied
    add_timings(tallies, notable)
    prompts = [event.ts_ms for event in events if event.occasion == "UserPromptSubmit"] if path else None
    results = {event.agent or "": event.result.ts_ms for event in events if event.result}
    expected = occasions(events) if path and not any(thread.is_embedded for thread in threads) else None
    signs = Signs(expected, runs, faults(notable, prompts), unstarted(events), results)
    return session_id, rev, msgspec.msgpack.encode(signs), msgspec.msgpack.encode(tallies + permission_tallies(notable))


def stale(index: Index, session_ids: list[str] | None = None) -> list[str]:
    """The sessions whose vitals are behind, newest first."""
    among = "?1 IS NULL" if session_ids is None else "id IN (SELECT value FROM json_each(?1))"
    query = f"""SELECT id FROM sessions LEFT JOIN vitals INDEXED BY vitals_by_rev ON session_id = id
        WHERE vitals.rev IS NOT sessions.rev AND copy_from IS NULL AND {among} ORDER BY +last_ms DESC"""
    return [session_id for (session_id,) in index.all(query, None if session_ids is None else as_json(session_ids))]


def measure(index: Index, session_ids: Iterable[str]) -> None:
    waiting = iter(session_ids)
    while batch := list(islice(waiting, 200)):
        rows = [row for session_id in batch if (row := _measure(index, session_id))]
        with index.writing():  # a session that was forgotten meanwhile must not get its text back
            index.insert(
                "vitals",
                [
                    row
                    for row in rows
                    if index.one("SELECT path IS NOT NULL OR rev = ?2 FROM sessions WHERE id = ?1", *row[:2])
                ],
            )


def signs_of(index: Index, session_ids: list[str]) -> dict[str, Signs]:
    query = "SELECT session_id, signs FROM vitals WHERE session_id IN (SELECT value FROM json_each(?))"
    return {session_id: _decode_signs(blob) for session_id, blob in index.all(query, as_json(session_ids))}


def _tallies(index: Index, condition: str, *values: object) -> Iterator[Tally]:
    query = (
        f"SELECT tallies FROM sessions CROSS JOIN vitals ON session_id = id WHERE {condition} AND length(tallies) > 1"
    )
    return (tally for (blob,) in index.all(query, *values) for tally in _decode_tallies(blob))


def _rollup(index: Index, before: int) -> list[Tally]:
    """The tallies of the sessions that ended before this time, which seldom change."""
    old = "sessions CROSS JOIN vitals INDEXED BY vitals_by_rev ON session_id = id WHERE last_ms < ?"
    sign = f"SELECT count(*) || ' ' || coalesce(sum(vitals.rev % 1000000007), 0) FROM {old}"
    signature = index.one(sign, before)
    if blob := index.one("SELECT tallies FROM rollup WHERE signature = ?", signature):
        return _decode_tallies(blob)
    tallies = added_up(_tallies(index, "last_ms < ?", before))
    with index.writing():
        if index.one(sign, before) == signature:
            index.all("DELETE FROM rollup")
            index.insert("rollup", [(signature, msgspec.msgpack.encode(tallies))])
    return tallies


def stored_figures(index: Index, session_ids: list[str] | None) -> list[Figures]:
    """For these sessions, or all."""
    if session_ids is not None:
        tallies = list(_tallies(index, "id IN (SELECT value FROM json_each(?))", as_json(session_ids)))
        return figures(tallies, min(now_ms(), max((tally.last_ms for tally in tallies), default=0)))
    end = min(now_ms(), index.one("SELECT max(last_ms) FROM sessions") or 0)
    recent = (end - ACTIVITY_MS) // DAY * DAY
    return figures([*_rollup(index, recent), *_tallies(index, "last_ms >= ?", recent)], end)
