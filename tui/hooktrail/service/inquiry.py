"""Runs attribution for one transcript event, on demand."""

import os
import re
from contextlib import suppress

from msgspec import Struct

from hooktrail.analysis.attribution import names_of
from hooktrail.analysis.inquiry import Candidate, hook_event_of, likeliest_cause, reason_for, weigh
from hooktrail.errors import InputError, LedgerError
from hooktrail.indexer.linking import attributor_for
from hooktrail.ledger import statements
from hooktrail.ledger.statements import WINDOW_MS
from hooktrail.model.events import Event, key_of
from hooktrail.service.health import beats_of
from hooktrail.service.history import History
from hooktrail.store import events as stored
from hooktrail.store.attributed import rows_during, rows_on
from hooktrail.store.entries import Entries
from hooktrail.store.index import Index


class Inquiry(Struct, frozen=True):
    session_id: str
    event: Event
    window_ms: int
    kind: str | None
    attached: list[Candidate]
    passed: list[Candidate]
    plain: list[tuple[str, str | None]]  # each plain lookup whose answer differs, and the id that it gives
    cause: str | None  # why no ledger row is attached


def find_event(history: History, typed: str) -> tuple[str, Event]:
    """The session and event for a call's id or the uuid of any of its lines."""
    index = history.index
    name = typed.strip()
    name = name.lower() if re.fullmatch(r"[0-9A-Fa-f-]{36}", name) else name
    for where, value in (("anchor = ?", key_of(name)), ("instr(body, ?)", name.encode(errors="replace"))):
        query = f"SELECT session_id, anchor FROM events WHERE {where} ORDER BY made_in IS NOT NULL LIMIT 20"
        for session_id, anchor in index.all(query, value):
            event = stored.by_anchor(index, session_id, anchor)
            if event and name in names_of(event):
                return session_id, event
    raise InputError(f"no transcript event has the uuid or call id {typed!r}")


def _plain(
    index: Index, session_id: str, event: Event, window_ms: int, kind: str | None
) -> list[tuple[str, str | None]]:
    lookups: list[tuple[str, str, tuple[object, ...]]] = []
    if event.digest:
        moments = {"the call's time": event.ts_ms} | ({"the result's time": event.result.ts_ms} if event.result else {})
        lookups = [
            (f"attribute_tool at {moment}", statements.ATTRIBUTE_TOOL, (event.digest, ts_ms, window_ms))
            for moment, ts_ms in moments.items()
        ]
    elif event.occasion:
        lookups = [("attribute_nearest", statements.ATTRIBUTE_NEAREST, (event.occasion, event.ts_ms, window_ms, kind))]
    answers = [(question, index.from_ledger(sql, session_id, *values)) for question, sql, values in lookups]
    return [(question, f"decision:d{rows[0][0]}" if rows else None) for question, rows in answers]


def inquire(
    history: History, session_id: str, event: Event, window_ms: int = WINDOW_MS, kind: str | None = None
) -> Inquiry:
    """Runs attribution for one event, afresh."""
    index = history.index
    anchor, reach_ms = key_of(event.id), 2 * max(window_ms, WINDOW_MS)
    start, end = event.ts_ms - reach_ms, event.last_ms + reach_ms
    near = rows_during(index, session_id, start, end)
    named = [one for one in rows_on(index, session_id, [anchor]) if not start <= one.row.ts_ms <= end]
    rows = sorted((one.row for one in near + named if kind in (None, one.row.kind)), key=lambda row: row.position)
    attached, passed = (
        weigh(event, rows, attributor_for(index, session_id, rows, {}, window_ms)[0]) if rows else ([], [])
    )
    ids = [one.entry.id for one in attached]
    plain = [one for one in _plain(index, session_id, event, window_ms, kind) if list(filter(None, one[1:])) != ids]
    cause = None
    if not attached:
        beat = None
        with suppress(LedgerError):
            beat = beats_of(index, [session_id])[session_id].get(hook_event_of(event))
        times = (beat.times[0], beat.times[-1]) if beat else None
        cause = likeliest_cause(event, os.path.exists(index.ledger_path), times, kind)

    entries = Entries(index)
    merged = {entry.id: entry for entry in entries.by_rows([one.entry.row_id or 0 for one in attached + passed])}
    attached, passed = (
        [
            Candidate(
                m if (m := merged.get(c.entry.id)) and m.attribution == c.entry.attribution else c.entry, c.reason
            )
            for c in found
        ]
        for found in (attached, passed)
    )
    read = [e for e in entries.on_events(session_id, [anchor]) if e.row_id is None and kind in (None, e.kind)]
    attached = sorted(attached + [Candidate(e, reason_for(e, event)) for e in read], key=lambda one: one.entry.position)
    return Inquiry(session_id, event, window_ms, kind, attached, passed, plain, cause)
