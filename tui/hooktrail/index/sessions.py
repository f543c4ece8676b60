"""The index's sessions: their counts, which of them made a forked call, and forgetting one."""

import os

import msgspec
from msgspec import Struct

from hooktrail.claude.tail import Cursor
from hooktrail.errors import InputError
from hooktrail.index.schema import IS_PROBLEM
from hooktrail.index.store import Index, as_json
from hooktrail.text import plural
from hooktrail.times import EARLIEST, LATEST, MINUTE, now_ms

LIVE_MS = 2 * MINUTE
decode_cursor = msgspec.msgpack.Decoder(Cursor).decode


class Session(Struct, frozen=True, gc=False):
    id: str
    project: str
    title: str
    version: str
    first_ms: int
    last_ms: int
    calls: int
    blocks: int
    faults: int
    skipped: int
    path: str | None  # None where only the ledger knows the session

    @property
    def name(self) -> str:
        return os.path.basename(self.project) or self.id[:8]

    @property
    def label(self) -> str:
        if self.title or not self.path:
            return self.title or "(ledger only)"
        return "(a blocked prompt)" if self.blocks and not self.calls else "(no prompt)"

    @property
    def heading(self) -> str:
        return f"{self.name} · {self.label}"

    @property
    def is_live(self) -> bool:
        return abs(now_ms() - self.last_ms) < LIVE_MS


def _select(index: Index, clauses: str, *values: object) -> list[Session]:
    rows = index.all(f"SELECT {', '.join(Session.__struct_fields__)} FROM sessions {clauses}", *values)
    return [Session(*row) for row in rows]


def sessions(index: Index, limit: int = 0, since: int = EARLIEST, skip: int = 0) -> list[Session]:
    """Newest first. A file with no dated line is not a session yet."""
    clauses = (
        "WHERE last_ms >= ? AND (last_ms OR calls OR path IS NULL) ORDER BY last_ms DESC, id DESC LIMIT ? OFFSET ?"
    )
    return _select(index, clauses, since, limit or -1, skip)


def session(index: Index, session_id: str) -> Session | None:
    return next(iter(_select(index, "WHERE id = ?", session_id)), None)


def find_session(index: Index, typed: str) -> Session:
    """By its id or a unique prefix."""
    prefix = typed.strip().removeprefix("session:")
    found = _select(index, "WHERE id = ?", prefix) or _select(
        index, "WHERE lower(substr(id, 1, length(?1))) = lower(?1) AND ?1 != '' LIMIT 6", prefix
    )
    if not found:
        raise InputError(f"no session starts with {typed!r}; `hooktrail sessions` lists them")
    if len(found) > 1:
        raise InputError(f"{typed!r} starts several sessions: {', '.join(one.id for one in found)}")
    return found[0]


def newest_session(index: Index, folder: str = "") -> Session | None:
    """Of the project that holds the folder, if it has one. A session dated in the future comes last."""
    inside = "WHERE last_ms AND project != '' AND (?2 = project OR substr(?2, 1, length(project) + 1) = project || '/')"
    for horizon in (now_ms() + MINUTE, LATEST):
        own = f"{inside} AND last_ms <= ?1 AND project NOT IN ('/', ?3) ORDER BY length(project) DESC, last_ms DESC"
        home = os.path.expanduser("~")
        found = _select(index, own + " LIMIT 1", horizon, folder, "/" if folder == home else home) or _select(
            index, "WHERE last_ms AND last_ms <= ? ORDER BY last_ms DESC LIMIT 1", horizon
        )
        if found:
            return found[0]
    return None


def cursors(index: Index, session_id: str) -> dict[str, Cursor]:
    rows = index.all("SELECT path, cursor FROM files WHERE session_id = ?", session_id)
    return {path: decode_cursor(cursor) for path, cursor in rows}


def skipped_lines(index: Index) -> list[str]:
    """One sentence for each file that has lines that could not be read."""
    found = []
    for (session_id,) in index.all("SELECT id FROM sessions WHERE skipped > 0"):
        for path, cursor in cursors(index, session_id).items():
            if cursor.skipped:
                lines = ", ".join(map(str, cursor.skipped_lines)) + ", …" * (cursor.skipped > len(cursor.skipped_lines))
                found.append(f"skipped {plural(cursor.skipped, 'damaged line')} in {path} (line {lines})")
    stuck = index.all("SELECT path FROM files WHERE unfinished_ms BETWEEN 1 AND ?", now_ms() - MINUTE)
    return found + [f"skipped the last line of {path}, which is unfinished" for (path,) in stuck]


def recount(index: Index, session_id: str) -> None:
    problems = f"FROM entries INDEXED BY entries_problems WHERE session_id = ?1 AND {IS_PROBLEM} AND made_in IS NULL"
    calls = "SELECT count(*) FROM events WHERE session_id = ?1 AND kind = 'call'"
    index.all(
        f"""UPDATE sessions SET calls = ({calls}) - ({calls} AND made_in IS NOT NULL),
        (blocks, faults) = (SELECT total(action = 'block'), total(action != 'block') {problems}) WHERE id = ?1""",
        session_id,
    )


def shared_anchors(index: Index, session_id: str, anchors: list[int]) -> list[int]:
    """Those of the anchors that another session holds too."""
    query = "SELECT DISTINCT anchor FROM json_each(?) CROSS JOIN events ON anchor = value WHERE +session_id != ?"
    return [anchor for (anchor,) in index.all(query, as_json(anchors), session_id)]


def settle_forks(index: Index, anchors: list[int]) -> None:
    """Decides afresh, among all that hold each event, which session made it, so the order of reading does not matter.

    It is one that does not call it a copy: the one whose hooks wrote ledger rows for it, else the oldest.
    """
    if not anchors:
        return
    maker = """(
        SELECT held.session_id FROM events AS held JOIN sessions ON sessions.id = held.session_id
        WHERE held.anchor = events.anchor ORDER BY held.is_copy, NOT EXISTS (
            SELECT 1 FROM entries WHERE anchor = held.anchor AND session_id = held.session_id AND row_id IS NOT NULL
        ), sessions.first_ms, sessions.id LIMIT 1)"""
    among = f"anchor IN (SELECT value FROM json_each('{as_json(anchors)}'))"
    index.all(f"UPDATE events SET made_in = nullif({maker}, session_id) WHERE {among}")
    made_in = "(SELECT made_in FROM events WHERE anchor = entries.anchor AND +session_id = entries.session_id)"
    for session_id, ts_ms in index.all(f"SELECT session_id, min(ts_ms) FROM events WHERE {among} GROUP BY +session_id"):
        index.all(
            f"UPDATE entries SET made_in = {made_in} WHERE {among} AND session_id = ? AND row_id IS NULL", session_id
        )
        recount(index, session_id)
        index.note_change(session_id, ts_ms - MINUTE)


def forget(index: Index, session_id: str) -> None:
    """Drops all that was read for the session. Its ledger rows are marked to be copied again."""
    with index.writing():
        first_ms = index.one("SELECT min(ts_ms) FROM entries WHERE session_id = ?", session_id)
        anchors = [row[0] for row in index.all("DELETE FROM events WHERE session_id = ? RETURNING anchor", session_id)]
        for table in ("entries", "files", "vitals"):
            index.all(f"DELETE FROM {table} WHERE session_id = ?", session_id)
        index.all("DELETE FROM rollup")
        index.all("DELETE FROM sessions WHERE id = ?", session_id)
        index.all("INSERT INTO sessions (id, copy_from) SELECT ?, ? FROM ledger_mark", session_id, EARLIEST)
        settle_forks(index, shared_anchors(index, session_id, anchors))
        index.note_change(session_id, 0 if first_ms is None else first_ms)
        index.owe_scrub()
