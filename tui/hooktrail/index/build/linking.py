"""Works out which entries change when a session gains events or ledger rows, reading only the time they affect."""

from collections import defaultdict
from typing import NamedTuple

from hooktrail.claude.events import Event
from hooktrail.claude.hook_output import TOOL_EVENTS
from hooktrail.index import events as stored
from hooktrail.index.events import clamped
from hooktrail.index.projection import UNATTRIBUTED
from hooktrail.index.schema import ENTRIES_AT, IS_ADRIFT
from hooktrail.index.store import Index, as_json
from hooktrail.ledger.statements import WINDOW_MS
from hooktrail.times import LATEST
from hooktrail.trail.attribution import EARLY_MS, Attributor, names_of
from hooktrail.trail.entry import Entry
from hooktrail.trail.merge import entries_of

SLICE = 20_000  # rows, and events, at a time

_ABOUT_NO_CALL = f"tool_digest IS NULL AND event NOT IN {TOOL_EVENTS}"


class StoredRow(NamedTuple):
    """A ledger row as it was written, and where the index has it attached."""

    row: Entry
    anchor: int | None
    grade: str


class Relinked(NamedTuple):
    anchors: list[int]  # whose entries are replaced
    entries: list[Entry]
    link_from: int | None  # where the next slice starts


def ledger_rows(index: Index, clauses: str, *values: object) -> list[StoredRow]:
    query = f"{UNATTRIBUTED}, entries.anchor, entries.attribution FROM entries WHERE row_id IS NOT NULL AND {clauses}"
    found = [StoredRow(Entry(*row[:-2]), row[-2], row[-1]) for row in index.all(query, *values)]
    return sorted(found, key=lambda one: one.row.position)


def _slice_end(index: Index, session_id: str, since: int) -> int:
    ends = (
        index.one(
            f"SELECT ts_ms FROM {table} WHERE session_id = ? AND ts_ms >= ? ORDER BY ts_ms LIMIT 1 OFFSET {SLICE}",
            session_id,
            since,
        )
        for table in ("entries", "events")
    )
    return min((end for end in ends if end is not None), default=LATEST)


def reach(index: Index, session_id: str, events: list[Event]) -> int:
    """The time of the earliest row about a call that these events could claim."""
    since = min(event.ts_ms for event in events) - EARLY_MS
    query = (
        "SELECT ts_ms, event_uuid, tool_use_id FROM entries INDEXED BY entries_adrift WHERE session_id = ? "
        f"AND {IS_ADRIFT}"
    )
    if adrift := index.all(query, session_id):
        names = {name for event in events for name in names_of(event)}
        since = min([since, *(ts_ms for ts_ms, *named in adrift if not names.isdisjoint(named))])
    return since


def attributor_for(
    index: Index, session_id: str, rows: list[Entry], touched: dict[int, Event], window_ms: int = WINDOW_MS
) -> tuple[Attributor, dict[int, Event]]:
    """An attributor that knows every event that these rows could belong to, and those events."""
    reach_ms = max(window_ms, WINDOW_MS)
    near = stored.overlapping(index, session_id, rows[0].ts_ms - reach_ms, rows[-1].ts_ms + reach_ms) | touched
    if named := {name for row in rows for name in (row.event_uuid, row.tool_use_id) if name}:
        named -= {name for event in near.values() for name in names_of(event)}
        near = stored.by_names(index, session_id, named) | near
    return Attributor(near.values(), window_ms), near


def relink(index: Index, session_id: str, touched: dict[int, Event], since: int | None) -> Relinked:
    """Attributes the rows from `since` on, and remakes the entries of each event that changed or whose rows did.

    With no `since`, the rows stay where they are.
    """
    found: list[StoredRow] = []
    until = LATEST
    if since is not None:
        until = _slice_end(index, session_id, since)
        # A row about no call goes to the nearest event, which can be a whole window later.
        before = (session_id, clamped(since - WINDOW_MS), since)
        found = ledger_rows(index, f"session_id = ? AND ts_ms >= ? AND ts_ms < ? AND {_ABOUT_NO_CALL}", *before)
        found += ledger_rows(index, "session_id = ? AND ts_ms BETWEEN ? AND ?", session_id, since, until)
    dirty, near = set(touched), touched
    attached: dict[int | None, list[Entry]] = defaultdict(list)
    if found:
        attributor, near = attributor_for(index, session_id, [one.row for one in found], touched)
        earlier = f"SELECT anchor, source, kind, event FROM entries WHERE {ENTRIES_AT} AND row_id AND +ts_ms < ?"
        attributor.recall(index.all(earlier, as_json(list(near)), session_id, since))
        for row, old_anchor, old_grade in found:
            link = attributor.link(row)
            anchor, row.attribution = (link.anchor, link.grade) if link else (None, row.attribution)
            if anchor is not None or old_anchor is not None:
                attached[anchor].append(row)
            if (anchor, row.attribution) != (old_anchor, old_grade):
                dirty.update(changed for changed in (anchor, old_anchor) if changed is not None)
    redone = {one.row.row_id for one in found}
    for row, anchor, grade in ledger_rows(index, ENTRIES_AT, as_json(list(dirty)), session_id):
        if row.row_id not in redone:
            row.attribution = grade
            attached[anchor].append(row)
    near = stored.by_anchors(index, session_id, dirty - near.keys()) | near
    entries = attached.pop(None, [])
    for anchor in dirty:
        event, rows = near[anchor], attached.get(anchor)
        if rows or event.runs or event.result or event.kind == "call":
            entries += entries_of(session_id, event, anchor, sorted(rows, key=lambda row: row.position) if rows else ())
    return Relinked(list(dirty), entries, None if until == LATEST else until + 1)
