"""Finds out which sessions are behind their sources."""

import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain

import msgspec

from hooktrail.claude.discover import session_of, walk
from hooktrail.errors import LedgerError
from hooktrail.index.build.extend import Job, stamp
from hooktrail.index.build.intake import survey
from hooktrail.index.sessions import forget
from hooktrail.index.store import Index, as_json
from hooktrail.times import EARLIEST

SESSION_COST = 40_000  # what any session costs, as bytes of transcript
LEDGER_SESSION_COST = 200_000
_AMONG = " WHERE path IN (SELECT value FROM json_each(?))"


def survey_ledger(index: Index, troubles: list[str], first: str | None = None) -> bool:
    """Returns whether the index was emptied."""
    try:
        return survey(index, first)
    except LedgerError as error:
        troubles.append(str(error))
        return False


def _stats(paths: Iterable[str]) -> Iterator[tuple[str, os.stat_result]]:
    for path in paths:
        with suppress(OSError):
            if os.path.isfile(path):
                yield path, os.stat(path)


def changed_transcripts(index: Index, troubles: list[str], paths: set[str] | None = None) -> dict[str, Job]:
    """Looks at these paths, or at every transcript. A session that lost a file is forgotten, to be read again."""
    query = "SELECT CAST(json_group_object(path, stamp) AS BLOB) FROM files"  # one value is read faster than many rows
    if paths is None:
        stamps = msgspec.json.decode(index.one(query))
        found = chain.from_iterable(walk(root, troubles.append) for root in index.sources.roots)
    else:
        stamps = msgspec.json.decode(index.one(query + _AMONG, as_json(list(paths))))
        found = chain(_stats(paths))
    changed = {p: s for p, s in found if stamps.pop(p, None) != stamp(s.st_ino, s.st_size, s.st_mtime_ns)}
    for (session_id,) in index.all("SELECT DISTINCT session_id FROM files" + _AMONG, as_json(list(stamps))):
        others = [path for (path,) in index.all("SELECT path FROM files WHERE session_id = ?", session_id)]
        forget(index, session_id)
        changed |= _stats(others)
    if stamps or paths is None:
        index.remove_stale_siblings(list(stamps))
    rows = index.all("SELECT path, session_id, size FROM files" + _AMONG, as_json(list(changed)))
    known = {path: (session_id, size) for path, session_id, size in rows}
    jobs: dict[str, Job] = {}
    for path, stat in changed.items():
        session_id, size = known.get(path) or (None, 0)
        try:
            session_id = session_id or session_of(path)
        except OSError as error:
            troubles.append(f"cannot read {path}: {error.strerror}")
        if session_id:
            job = jobs.setdefault(session_id, Job(session_id, size=SESSION_COST))
            job.paths.append(path)
            job.size += abs(stat.st_size - size)
            job.last_ms = max(job.last_ms, stat.st_mtime_ns // 1_000_000)
    return jobs


def with_ledger_work(index: Index, jobs: dict[str, Job], since: int = EARLIEST) -> list[Job]:
    """The jobs, and those for new ledger rows, newest first. Sessions with only rows before `since` are left."""
    behind = """SELECT id, last_ms, copy_from FROM sessions INDEXED BY sessions_behind
        WHERE (copy_from IS NOT NULL OR link_from IS NOT NULL) AND (path IS NOT NULL OR last_ms >= ? OR NOT last_ms)"""
    more = {
        session_id: Job(session_id, [], LEDGER_SESSION_COST if copy_from == EARLIEST else SESSION_COST, last_ms)
        for session_id, last_ms, copy_from in index.all(behind, since)
    }
    return sorted((more | jobs).values(), key=lambda job: -job.last_ms)


def batches(jobs: list[Job], size: int = 8 << 20) -> Iterator[list[Job]]:
    batch: list[Job] = []
    room = size
    for job in jobs:
        if batch and job.size > room:
            yield batch
            batch, room = [], size
        batch.append(job)
        room -= job.size
    if batch:
        yield batch
