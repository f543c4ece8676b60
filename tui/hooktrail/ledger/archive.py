"""Writes archive rows, each once."""

import sqlite3
from contextlib import closing

import msgspec

from hooktrail.ledger.file import failure, open_for_writing
from hooktrail.ledger.statements import ARCHIVE_EVENT, ARCHIVE_KIND, ARCHIVE_SOURCE, ARCHIVED_IDS, INSERT
from hooktrail.model.archive import Archived
from hooktrail.model.enums import Action

BUSY_SECONDS = 30


def store_archived(path: str, sessions: dict[str, list[Archived]], *, may_create: bool = True) -> int:
    """Returns how many were new. A session is one transaction, so neither a rival nor a kill can double a row."""
    stored = 0
    try:
        with closing(open_for_writing(path, BUSY_SECONDS, may_create=may_create)) as db:
            for session_id, events in sessions.items():
                with db:
                    db.execute("BEGIN IMMEDIATE")
                    present = {name for (name,) in db.execute(ARCHIVED_IDS, (session_id,))}
                    rows = [_row(session_id, archived) for archived in events if archived.id not in present]
                    db.executemany(INSERT, rows)
                stored += len(rows)
    except sqlite3.Error as error:
        raise failure(path, error) from error
    return stored


def _row(session_id: str, archived: Archived) -> tuple[object, ...]:
    """A note with no tool, digest or message, so that another program does not count it as a verdict."""
    columns = {
        "ts_ms": archived.ts_ms,
        "session_id": session_id,
        "source": ARCHIVE_SOURCE,
        "kind": ARCHIVE_KIND,
        "source_file": "",
        "event": ARCHIVE_EVENT,
        "action": Action.NOTE,
        "tool_name": None,
        "tool_digest": None,
        "event_uuid": None,
        "message": None,
        "detail_json": msgspec.json.encode(archived).decode(),
    }
    return tuple(columns.values())
