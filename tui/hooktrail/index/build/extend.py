"""Brings sessions up to date, a bounded step at a time.

A step is worked out without the write lock, and stored only if nobody has changed the session meanwhile. A new index
and a live session take the same steps.
"""

from msgspec import Struct
from msgspec.msgpack import encode
from msgspec.structs import astuple

from hooktrail.claude.discover import home_folder, is_subagent_file
from hooktrail.claude.events import Event, combine, key_of
from hooktrail.claude.reader import Reader
from hooktrail.claude.tail import Cursor, ReplacedError, advance
from hooktrail.errors import LedgerError
from hooktrail.index import events as stored
from hooktrail.index.build.intake import copy_rows
from hooktrail.index.build.linking import Relinked, reach, relink
from hooktrail.index.schema import ENTRIES_AT, EVENTS_AT
from hooktrail.index.sessions import cursors, forget, recount, settle_forks, shared_anchors
from hooktrail.index.store import Index, as_json
from hooktrail.times import LATEST

STEP_BYTES = 12 << 20


class Job(Struct):
    """A session that is behind its sources."""

    session_id: str
    paths: list[str] = []  # transcripts that have changed
    size: int = 0  # roughly, the bytes to read
    last_ms: int = 0


class _Step(Struct):
    job: Job
    rev: int | None
    files: dict[str, Cursor]
    read: list[str]
    touched: dict[int, Event]
    change: Relinked
    is_last: bool


def stamp(inode: int, size: int, changed_ns: int) -> int:
    """Differs when a file has changed. Python's hash of integers is the same in every process."""
    return hash((inode, size, changed_ns))


def _read(job: Job, files: dict[str, Cursor]) -> tuple[dict[str, Event], list[str], int]:
    parts: dict[str, Event] = {}
    read, budget = [], STEP_BYTES
    for path in sorted(job.paths, key=is_subagent_file):
        if budget > 0:
            cursor = files.get(path) or Cursor()
            reader = Reader(job.session_id, stored.file_name(path), home_folder(path), cursor.thread, parts)
            before = cursor.offset, cursor.size, cursor.inode
            try:
                budget = advance(path, cursor, reader, budget)
            except FileNotFoundError:
                continue  # the next scan forgets it
            if before != (cursor.offset, cursor.size, cursor.inode):
                files[path] = cursor
                read.append(path)
    return parts, read, budget


def _prepare(index: Index, job: Job) -> _Step | None:
    session_id = job.session_id
    rev, since = next(iter(index.all("SELECT rev, link_from FROM sessions WHERE id = ?", session_id)), (None, None))
    files = cursors(index, session_id)
    is_new = not files
    parts, read, budget = _read(job, files)
    if not read and since is None:
        return None
    touched = {key_of(name): part for name, part in parts.items()}
    if touched:
        known = {} if is_new else stored.by_anchors(index, session_id, touched)
        reached = reach(index, session_id, [*touched.values(), *known.values()])
        since = reached if since is None else min(since, reached)
        touched |= {anchor: combine(old, touched[anchor]) for anchor, old in known.items()}
    if budget > 0:
        change = relink(index, session_id, touched, since)
    else:  # rows wait until the whole transcript is in
        change = relink(index, session_id, touched, None)._replace(link_from=since)
    return _Step(job, rev, files, read, touched, change, budget > 0 and change.link_from is None)


def _file_row(session_id: str, path: str, cursor: Cursor) -> tuple[object, ...]:
    unfinished_ms = cursor.changed_ns // 1_000_000 if cursor.size > cursor.offset else None
    return (
        session_id,
        path,
        stamp(cursor.inode, cursor.size, cursor.changed_ns),
        cursor.offset,
        encode(cursor),
        unfinished_ms,
    )


def _store(index: Index, step: _Step) -> None:
    session_id, (anchors, entries, link_from) = step.job.session_id, step.change
    shared = shared_anchors(index, session_id, anchors)
    times = [entry.ts_ms for entry in entries] + [event.ts_ms for event in step.touched.values()]
    if index.one("SELECT path FROM sessions WHERE id = ?", session_id):
        for rows, replaced in (
            (f"entries WHERE {ENTRIES_AT}", anchors),
            (f"events WHERE {EVENTS_AT}", list(step.touched)),
        ):
            times += [row[0] for row in index.all(f"DELETE FROM {rows} RETURNING ts_ms", as_json(replaced), session_id)]
    index.insert("events", [stored.as_row(session_id, anchor, event) for anchor, event in step.touched.items()])
    index.insert("entries", list(map(astuple, sorted(entries, key=lambda entry: entry.ts_ms))))
    index.insert("files", [_file_row(session_id, path, step.files[path]) for path in step.read])

    path = min(step.files, key=lambda path: (is_subagent_file(path), not step.files[path].offset, path))
    main, threads = step.files[path].thread, [cursor.thread for _, cursor in sorted(step.files.items())]
    last_ms = max(thread.latest_ms for thread in threads)
    index.all("INSERT OR IGNORE INTO sessions (id) VALUES (?)", session_id)
    index.all(
        """UPDATE sessions SET project = ?, title = ?, version = ?, first_ms = ?, last_ms = max(last_ms, ?),
        skipped = ?, path = ?, link_from = ? WHERE id = ?""",
        next((thread.project for thread in (main, *threads) if thread.project), ""),
        main.title or main.first_prompt,
        main.version,
        main.first_ms or last_ms,
        last_ms,
        sum(cursor.skipped for cursor in step.files.values()),
        path,
        link_from,
        session_id,
    )
    recount(index, session_id)
    index.note_change(session_id, min(times, default=LATEST))
    settle_forks(index, shared)


def _state(index: Index, session_id: str) -> int | None:
    rev: int | None = index.one("SELECT rev FROM sessions WHERE id = ?", session_id)
    return rev


def catch_up(index: Index, jobs: list[Job]) -> list[str]:
    """Does the jobs, and returns what went wrong with their sources."""
    troubles = []
    while jobs:
        try:
            copy_rows(index, (job.session_id for job in jobs))
        except LedgerError as error:
            troubles.append(str(error))
        steps: list[_Step] = []
        again = []
        for job in jobs:
            try:
                with index.reading():
                    steps += filter(None, [_prepare(index, job)])
            except ReplacedError:
                again.append(Job(job.session_id, list({*job.paths, *cursors(index, job.session_id)})))
                forget(index, job.session_id)
            except OSError as error:
                troubles.append(f"cannot read {error.filename or job.paths[0]}: {error.strerror}")
        if steps:
            with index.writing():
                is_current = [step.rev == _state(index, step.job.session_id) for step in steps]
                for step, can_store in zip(steps, is_current, strict=True):
                    if can_store:
                        _store(index, step)
                    if not (can_store and step.is_last):
                        again.append(step.job)
        jobs = again
    return troubles
