"""The tables of the sessions' summaries."""

# When a session is forgotten, its rows go from each table that has a `session_id`, and these are emptied.
SHARED_TABLES = ("rollup",)

SUMMARY_DDL = """
CREATE TABLE vitals (session_id TEXT PRIMARY KEY, rev INTEGER NOT NULL, signs BLOB NOT NULL, tallies BLOB NOT NULL);
CREATE INDEX vitals_by_rev ON vitals (session_id, rev);
-- One row: the tallies of all old sessions, added up.
CREATE TABLE rollup (signature TEXT NOT NULL, tallies BLOB NOT NULL);
"""
