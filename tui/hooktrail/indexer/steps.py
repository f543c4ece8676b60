"""Brings sessions up to date, a bounded step at a time.

A step is worked out without the write lock, and stored only if nobody has changed the session meanwhile. A new index
and a live session take the same steps.
"""

from msgspec import Struct

from hooktrail.claude.discover import home_folder, is_subagent_file
from hooktrail.claude.reader import Reader
from hooktrail.claude.tail import Cursor, ReplacedError, advance
from hooktrail.errors import LedgerError
from hooktrail.indexer.backlog import forget
from hooktrail.indexer.jobs import Job
from hooktrail.indexer.linking import Relinked, reach, relink
from hooktrail.model.events import Event, combine, key_of
from hooktrail.model.session import Session
from hooktrail.store import events
from hooktrail.store.attributed import replace_entries
from hooktrail.store.files import cursors, save_cursors
from hooktrail.store.forks import settle_forks, shared_anchors
from hooktrail.store.index import Index
from hooktrail.store.ledger_rows import take_in_rows
from hooktrail.store.sessions import progress_of, save_session
from hooktrail.times import LATEST

STEP_BYTES = 12 << 20


class _Step(Struct):
    job: Job
    rev: int | None  # of the session, when the step was worked out
    is_first: bool
    files: dict[str, Cursor]
    read: list[str]
    touched: dict[int, Event]
    change: Relinked
    is_last: bool


def _read(job: Job, files: dict[str, Cursor]) -> tuple[dict[str, Event], list[str], int]:
    """The parts of events that the next lines hold, the files that were read, and what is left of the step's bytes."""
    parts: dict[str, Event] = {}
    read, budget = [], STEP_BYTES
    for path in sorted(job.paths, key=is_subagent_file):
        if budget <= 0:
            break
        cursor = files.get(path) or Cursor()
        reader = Reader(job.session_id, events.file_name(path), home_folder(path), cursor.thread, parts)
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
    rev, since = progress_of(index, session_id)
    files = cursors(index, session_id)
    is_first = not files
    parts, read, budget = _read(job, files)
    if not read and since is None:
        return None
    touched = {key_of(name): part for name, part in parts.items()}
    if touched:
        known = {} if is_first else events.by_anchors(index, session_id, touched)
        reached = reach(index, session_id, [*touched.values(), *known.values()])
        since = reached if since is None else min(since, reached)
        touched |= {anchor: combine(old, touched[anchor]) for anchor, old in known.items()}
    if budget > 0:
        change = relink(index, session_id, touched, since)
    else:  # rows wait until the whole transcript is in
        change = relink(index, session_id, touched, None)._replace(link_from=since)
    is_last = budget > 0 and change.link_from is None
    return _Step(job, rev, is_first, files, read, touched, change, is_last)


def _described(session_id: str, files: dict[str, Cursor]) -> Session:
    path = min(files, key=lambda path: (is_subagent_file(path), not files[path].offset, path))
    main = files[path].thread
    threads = [files[other].thread for other in sorted(files)]
    last_ms = max(thread.latest_ms for thread in threads)
    return Session(
        id=session_id,
        project=next((thread.project for thread in (main, *threads) if thread.project), ""),
        title=main.title or main.first_prompt,
        version=main.version,
        first_ms=main.first_ms or last_ms,
        last_ms=last_ms,
        skipped=sum(cursor.skipped for cursor in files.values()),
        path=path,
        mode=main.mode,
    )


def _store(index: Index, step: _Step) -> None:
    session_id, change = step.job.session_id, step.change
    shared = shared_anchors(index, session_id, change.anchors)
    times = [entry.ts_ms for entry in change.entries] + [event.ts_ms for event in step.touched.values()]
    times += events.replace_events(index, session_id, step.touched, step.is_first)
    times += replace_entries(index, session_id, [] if step.is_first else change.anchors, change.entries)
    save_cursors(index, session_id, {path: step.files[path] for path in step.read})
    save_session(index, _described(session_id, step.files), change.link_from)
    index.note_change(session_id, min(times, default=LATEST))
    settle_forks(index, shared)


def _take_steps(index: Index, jobs: list[Job], troubles: list[str]) -> list[Job]:
    """One step for each job. Returns the jobs that are not done."""
    try:
        take_in_rows(index, [job.session_id for job in jobs], [job.session_id for job in jobs if job.paths])
    except LedgerError as error:
        troubles.append(str(error))
    steps, again = [], []
    for job in jobs:
        try:
            with index.reading():
                if step := _prepare(index, job):
                    steps.append(step)
        except ReplacedError:
            again.append(Job(job.session_id, list({*job.paths, *cursors(index, job.session_id)})))
            forget(index, [job.session_id])
        except OSError as error:
            troubles.append(f"cannot read {error.filename or job.paths[0]}: {error.strerror}")
    if not steps:
        return again
    with index.writing():
        # All are checked first, because storing one session's step can raise the revision of its fork.
        is_current = [step.rev == progress_of(index, step.job.session_id).rev for step in steps]
        for step, can_store in zip(steps, is_current, strict=True):
            if can_store:
                _store(index, step)
            if not (can_store and step.is_last):
                again.append(step.job)
    return again


def catch_up(index: Index, jobs: list[Job]) -> list[str]:
    """Does the jobs, and returns what went wrong with their sources."""
    troubles: list[str] = []
    while jobs:
        jobs = _take_steps(index, jobs, troubles)
    return troubles
