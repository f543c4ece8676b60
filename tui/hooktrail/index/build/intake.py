"""Brings new ledger rows into the index."""

import os
from collections.abc import Iterable
from zlib import crc32

from hooktrail.index.projection import FROM_LEDGER
from hooktrail.index.sessions import recount
from hooktrail.index.store import Index, as_json
from hooktrail.times import EARLIEST, LATEST

SLICE_ROWS = 50_000

# Hops from one session to the next along the ledger's index, in place of reading every row.
LEDGER_SESSIONS = """
WITH RECURSIVE known(id) AS (
    SELECT min(session_id) FROM ledger.decisions
    UNION ALL SELECT (SELECT min(session_id) FROM ledger.decisions WHERE session_id > known.id) FROM known
    WHERE id IS NOT NULL)
SELECT id FROM known WHERE id IS NOT NULL"""

_WHOLE = f"""
SELECT id, {EARLIEST}, (SELECT CAST(max(ts_ms) AS INTEGER) FROM ledger.decisions WHERE session_id = s.id) AS last
FROM ({{}}) AS s WHERE typeof(id) = 'text' AND last IS NOT NULL"""
_NEW = """
SELECT session_id, min(CAST(ts_ms AS INTEGER)), max(CAST(ts_ms AS INTEGER)) FROM ledger.decisions NOT INDEXED
WHERE id > ? AND typeof(session_id) = 'text' GROUP BY 1"""
_ENLIST = """
INSERT INTO sessions (id, copy_from, last_ms) {} ON CONFLICT DO UPDATE SET
copy_from = min(coalesce(copy_from, excluded.copy_from), excluded.copy_from), last_ms = max(last_ms,
    excluded.last_ms)"""
_LAST_ID = "SELECT max(id) FROM ledger.decisions"


def _identity(index: Index, last_id: int) -> str:
    """Changes when the file is replaced, so that its ids mean other rows."""
    first, last = (index.all("SELECT * FROM ledger.decisions WHERE id >= ? LIMIT 1", end) for end in (0, last_id))
    return f"{os.stat(index.ledger_path).st_ino} {crc32(repr(first).encode())} {crc32(repr(last).encode())}"


def ledger_mark(index: Index) -> tuple[int, str, bool]:
    """The last row that was seen, the ledger's identity then, and whether every session was surveyed."""
    return next(iter(index.all("SELECT * FROM ledger_mark")), (0, "", False))


def survey(index: Index, first: str | None = None) -> bool:
    """Marks the sessions that have rows to copy. With `first`, a new index marks only that one and the newest.

    Returns whether the ledger was replaced, which empties the index.
    """
    with index.ledger() as is_there:
        last_id = (is_there and index.one(_LAST_ID)) or 0
        if ledger_mark(index) == ((last_id, _identity(index, last_id), True) if last_id else (0, "", False)):
            return False
        with index.writing():
            seen, identity, is_whole = ledger_mark(index)
            is_replaced = bool(seen) and not (is_there and identity == _identity(index, seen))
            if is_replaced:
                index.clear()
                seen, is_whole = 0, False
            if not (last_id := is_there and index.one(_LAST_ID)):
                return is_replaced
            if seen:
                index.all(_ENLIST.format(_NEW), seen)
            if not is_whole and first is None:
                index.all(_ENLIST.format(_WHOLE.format(LEDGER_SESSIONS)))
            elif not is_whole:
                chosen = "SELECT ? AS id UNION SELECT session_id FROM ledger.decisions WHERE id = ?"
                index.all(_ENLIST.format(_WHOLE.format(chosen)), first, last_id)
            index.all("DELETE FROM ledger_mark")
            index.insert("ledger_mark", [(last_id, _identity(index, last_id), is_whole or first is None)])
            return is_replaced


def copy_rows(index: Index, session_ids: Iterable[str]) -> None:
    """Copies the rows that these sessions are marked for, a slice at a time, so that other writers get their turn."""
    marked = "SELECT id, copy_from FROM sessions WHERE id IN (SELECT value FROM json_each(?)) AND copy_from IS NOT NULL"
    wanted = as_json(list(session_ids))
    while index.all(marked, wanted):
        with index.ledger() as is_there, index.writing():
            last_id, identity, _ = ledger_mark(index)
            if not is_there or identity != _identity(index, last_id):
                return  # the next survey starts over
            room = SLICE_ROWS
            for session_id, copy_from in index.all(marked, wanted):
                if room > 0:
                    room -= _copy_slice(index, session_id, copy_from, last_id)


def _copy_slice(index: Index, session_id: str, copy_from: int, last_id: int) -> int:
    rows = "FROM ledger.decisions INDEXED BY idx_decisions_session_ts WHERE session_id = ?1 AND ts_ms >= ?2"
    until = index.one(f"SELECT ts_ms {rows} ORDER BY ts_ms LIMIT 1 OFFSET {SLICE_ROWS}", session_id, copy_from)
    is_last = not isinstance(until, int) or until == LATEST
    bounds = "AND id <= ?3" if is_last else f"AND id <= ?3 AND ts_ms <= {until}"
    insert = f"INSERT OR IGNORE INTO entries {FROM_LEDGER} {rows} {bounds}"
    copied = index.db.execute(insert, (session_id, copy_from, last_id)).rowcount
    first, last = index.all(
        """SELECT (SELECT min(ts_ms) FROM entries WHERE session_id = ?1 AND ts_ms >= ?2),
                  (SELECT max(ts_ms) FROM entries WHERE session_id = ?1)""",
        session_id,
        copy_from,
    )[0]
    index.all("UPDATE sessions SET copy_from = ? WHERE id = ?", None if is_last else until + 1, session_id)
    if first is None:
        index.all("DELETE FROM sessions WHERE id = ? AND path IS NULL AND ? IS NULL", session_id, last)
    elif copied:
        index.all(
            """UPDATE sessions SET last_ms = max(last_ms, ?3),
            link_from = CASE WHEN path IS NOT NULL THEN min(coalesce(link_from, ?2), ?2) END WHERE id = ?1""",
            session_id,
            first,
            last,
        )
        recount(index, session_id)
        index.note_change(session_id, first)
    return copied
