"""The transcripts that have been read, and how far."""

from collections.abc import Collection
from typing import NamedTuple

import msgspec

from hooktrail.claude.tail import Cursor
from hooktrail.store.index import Index
from hooktrail.store.sql import LISTED, as_json

_decode_cursor = msgspec.msgpack.Decoder(Cursor).decode


class KnownFile(NamedTuple):
    path: str
    session_id: str
    size: int  # how much of it has been read


def stamp(inode: int, size: int, changed_ns: int) -> int:
    """Differs when a file has changed. Python's hash of integers is the same in every process."""
    return hash((inode, size, changed_ns))


def stamps(index: Index, paths: Collection[str] | None) -> dict[str, int]:
    """Of these files, or of all."""
    query = "SELECT CAST(json_group_object(path, stamp) AS BLOB) FROM files"  # one value is read faster than many rows
    if paths is None:
        return msgspec.json.decode(index.one(query), type=dict[str, int])
    return msgspec.json.decode(index.one(f"{query} WHERE path IN {LISTED}", as_json(list(paths))), type=dict[str, int])


def known_files(index: Index, paths: Collection[str]) -> list[KnownFile]:
    rows = index.all(f"SELECT path, session_id, size FROM files WHERE path IN {LISTED}", as_json(list(paths)))
    return [KnownFile(*row) for row in rows]


def cursors(index: Index, session_id: str) -> dict[str, Cursor]:
    rows = index.all("SELECT path, cursor FROM files WHERE session_id = ?", session_id)
    return {path: _decode_cursor(cursor) for path, cursor in rows}


def save_cursors(index: Index, session_id: str, files: dict[str, Cursor]) -> None:
    rows = []
    for path, cursor in files.items():
        unfinished_ms = cursor.changed_ns // 1_000_000 if cursor.size > cursor.offset else None
        file_stamp = stamp(cursor.inode, cursor.size, cursor.changed_ns)
        rows.append((session_id, path, file_stamp, cursor.offset, msgspec.msgpack.encode(cursor), unfinished_ms))
    index.insert("files", rows)


def recent_paths(index: Index, since: int, sessions: int) -> list[str]:
    recent = "SELECT id FROM sessions WHERE last_ms > ? ORDER BY last_ms DESC LIMIT ?"
    return [path for (path,) in index.all(f"SELECT path FROM files WHERE session_id IN ({recent})", since, sessions)]


def damaged_files(index: Index) -> dict[str, Cursor]:
    """Those with lines that could not be read."""
    found: dict[str, Cursor] = {}
    for (session_id,) in index.all("SELECT id FROM sessions WHERE skipped > 0"):
        found |= {path: cursor for path, cursor in cursors(index, session_id).items() if cursor.skipped}
    return found


def unfinished_files(index: Index, still_since: int) -> list[str]:
    """Those that end in part of a line."""
    return [path for (path,) in index.all("SELECT path FROM files WHERE unfinished_ms BETWEEN 1 AND ?", still_since)]
