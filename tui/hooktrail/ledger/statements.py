"""The SQL that the library, the recorder and the viewer share."""

WINDOW_MS = 300_000  # how far a row may be from its event, unless the caller says otherwise

COLUMNS = (
    "ts_ms, session_id, source, kind, source_file, event, action, tool_name, tool_digest, event_uuid, message,"
    " detail_json"
)

# Skips a row only where its UNIQUE key is taken. Unlike OR IGNORE, it still reports a bad value.
INSERT = f"INSERT INTO decisions ({COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO NOTHING"

# NULLs are distinct in a UNIQUE key, so a repeated digestless row has to be looked for.
INSERT_ONCE = f"""
INSERT INTO decisions ({COLUMNS}) SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12
WHERE ?9 IS NOT NULL OR NOT EXISTS (
    SELECT 1 FROM decisions WHERE session_id = ?2 AND ts_ms = ?1 AND source = ?3 AND kind = ?4 AND tool_digest IS NULL
    AND (source_file, event, action, tool_name, event_uuid, message, detail_json) IS (?5, ?6, ?7, ?8, ?10, ?11, ?12))
ON CONFLICT DO NOTHING"""

FOR_SESSION = f"SELECT id, {COLUMNS} FROM decisions WHERE session_id = ? ORDER BY ts_ms, id"

# Takes the session, digest, time and window.
ATTRIBUTE_TOOL = f"""
SELECT id, {COLUMNS} FROM decisions INDEXED BY idx_decisions_session_ts
WHERE session_id = ?1 AND tool_digest = ?2 AND ts_ms BETWEEN ?3 - ?4 AND ?3 ORDER BY ts_ms DESC, id DESC LIMIT 1"""

# Takes the session, event, time, window and kind. It walks outward from the time and stops at the first match on each
# side, where sorting by distance would read the whole window.
_MATCHING = (
    "FROM decisions INDEXED BY idx_decisions_session_ts WHERE session_id = ?1 AND event = ?2 AND (?5 IS NULL "
    "OR kind = ?5)"
)
ATTRIBUTE_NEAREST = f"""
SELECT id, {COLUMNS} {_MATCHING} AND ts_ms IN (
    (SELECT ts_ms {_MATCHING} AND ts_ms BETWEEN ?3 - ?4 AND ?3 ORDER BY ts_ms DESC LIMIT 1),
    (SELECT ts_ms {_MATCHING} AND ts_ms BETWEEN ?3 AND ?3 + ?4 ORDER BY ts_ms LIMIT 1))
ORDER BY abs(ts_ms - ?3), id DESC LIMIT 1"""

BEAT = """
INSERT INTO dispatch_heartbeats VALUES (?1, ?2, ?3, ?3, 1)
ON CONFLICT (session_id, event) DO UPDATE SET last_ts_ms = ?3, count = count + 1"""

BEATS_FOR_SESSION = "SELECT * FROM dispatch_heartbeats WHERE session_id = ? ORDER BY first_ts_ms, event"


# An archive row keeps a block or an approval that only a transcript held. It has no digest, and an event of its own,
# so the two lookups never give it.
ARCHIVE_SOURCE, ARCHIVE_KIND, ARCHIVE_EVENT = "hooktrail", "archive", "Archive"
IS_ARCHIVE_ROW = f"(event = '{ARCHIVE_EVENT}' AND source = '{ARCHIVE_SOURCE}' AND kind = '{ARCHIVE_KIND}')"

ARCHIVED_IDS = f"""SELECT json_extract(detail_json, '$.id') FROM decisions
    WHERE session_id = ? AND {IS_ARCHIVE_ROW} AND json_valid(detail_json)"""
