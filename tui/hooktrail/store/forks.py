"""Which session made an event that several hold, as a fork and its original do."""

from hooktrail.store.index import Index
from hooktrail.store.sessions import count_problems
from hooktrail.store.sql import as_json
from hooktrail.times import MINUTE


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
        calls = "SELECT count(*) FROM events WHERE session_id = ?1 AND kind = 'call'"
        index.all(
            f"UPDATE sessions SET calls = ({calls}) - ({calls} AND made_in IS NOT NULL) WHERE id = ?1", session_id
        )
        count_problems(index, session_id)
        index.note_change(session_id, ts_ms - MINUTE)
