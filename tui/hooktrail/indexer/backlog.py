"""Finds out which sessions are behind their sources."""

import os
from collections.abc import Iterable
from contextlib import suppress

from hooktrail.claude.discover import session_of, walk
from hooktrail.errors import LedgerError
from hooktrail.indexer.jobs import LEDGER_SESSION_COST, SESSION_COST, Job
from hooktrail.store import files
from hooktrail.store.forks import settle_forks, shared_anchors
from hooktrail.store.index import Index
from hooktrail.store.ledger_mark import survey
from hooktrail.store.sessions import delete_session, sessions_behind
from hooktrail.store.siblings import remove_stale_siblings
from hooktrail.times import EARLIEST


def survey_ledger(index: Index, troubles: list[str], first: str | None = None, may_count: bool = True) -> bool:
    """Returns whether the index was emptied."""
    try:
        is_emptied = survey(index, first, may_count)
    except LedgerError as error:
        troubles.append(str(error))
        return False
    if is_emptied:
        remove_stale_siblings(index, (), has_emptied=True)
    return is_emptied


def forget(index: Index, session_ids: Iterable[str]) -> None:
    """Drops all that was read for these sessions."""
    with index.writing():
        for session_id in session_ids:
            hosts = [path for path, cursor in files.cursors(index, session_id).items() if cursor.is_guest]
            anchors = delete_session(index, session_id)
            for path in filter(os.path.exists, hosts):
                files.add_guest(index, session_id, path)
            settle_forks(index, shared_anchors(index, session_id, anchors))


def _stats(paths: Iterable[str]) -> dict[str, os.stat_result]:
    found = {}
    for path in paths:
        with suppress(OSError):
            if os.path.isfile(path):
                found[path] = os.stat(path)
    return found


def changed_transcripts(index: Index, troubles: list[str], paths: set[str] | None = None) -> dict[str, Job]:
    """Looks at these paths, or at every transcript. A session that lost a file is forgotten, to be read again."""
    stamps = files.stamps(index, paths)
    if paths is None:
        present = {path: stat for root in index.sources.roots for path, stat in walk(root, troubles.append)}
    else:
        present = _stats(paths)
    changed = {
        path: stat
        for path, stat in present.items()
        if stamps.pop(path, None) != files.stamp(stat.st_ino, stat.st_size, stat.st_mtime_ns)
    }
    gone = list(stamps)
    if bereft := {file.session_id for file in files.known_files(index, gone)}:
        changed |= _stats(path for session_id in bereft for path in files.cursors(index, session_id))
        forget(index, bereft)
    if gone or paths is None:
        remove_stale_siblings(index, present, has_emptied=False)
    return _jobs_for(index, changed, troubles)


def _jobs_for(index: Index, changed: dict[str, os.stat_result], troubles: list[str]) -> dict[str, Job]:
    readers = files.known_files(index, changed)
    for path in changed.keys() - {file.path for file in readers if not file.is_guest}:
        try:
            if session_id := session_of(path):
                readers.append(files.KnownFile(path, session_id))
        except OSError as error:
            troubles.append(f"cannot read {path}: {error.strerror}")
    jobs: dict[str, Job] = {}
    for path, session_id, size, _ in readers:
        job = jobs.setdefault(session_id, Job(session_id, size=SESSION_COST))
        job.paths.append(path)
        job.size += abs(changed[path].st_size - size)
        job.last_ms = max(job.last_ms, changed[path].st_mtime_ns // 1_000_000)
    return jobs


def with_ledger_work(index: Index, jobs: dict[str, Job], since: int = EARLIEST) -> list[Job]:
    """The jobs, and those for new ledger rows, newest first. Sessions with only rows before `since` are left."""
    more = {}
    for session_id, last_ms, is_new in sessions_behind(index, since):
        size = LEDGER_SESSION_COST if is_new else SESSION_COST
        more[session_id] = Job(session_id, size=size, last_ms=last_ms)
    return sorted((more | jobs).values(), key=lambda job: -job.last_ms)
