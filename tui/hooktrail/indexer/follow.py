"""Keeps the index current for as long as someone watches: the newest session first, then the rest, then each change."""

import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from itertools import accumulate
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING

from msgspec import Struct

from hooktrail.claude.discover import folder_name
from hooktrail.clock import now_ms
from hooktrail.indexer.backlog import changed_transcripts, survey_ledger, with_ledger_work
from hooktrail.indexer.jobs import Job, batches
from hooktrail.indexer.steps import catch_up
from hooktrail.indexer.troubles import skipped_lines
from hooktrail.indexer.workers import Done, Pool
from hooktrail.model.status import Status
from hooktrail.store.changes import EVERYTHING, LEDGER, current_rev
from hooktrail.store.files import recent_paths
from hooktrail.store.index import Index
from hooktrail.times import EARLIEST, HOUR, LATEST

if TYPE_CHECKING:  # these are imported after the first session is on screen
    from hooktrail.indexer.background import Chores
    from hooktrail.indexer.watch import Watcher

INLINE_BYTES = 4 << 20  # more than this goes to the workers, so that live sessions do not wait
TICK, SCAN, BLIND_SCAN, BRIEF_LOCK = 0.5, 30.0, 1.0, 2.0  # seconds
# The write to the WAL wakes us before its commit can be seen, and nothing wakes us when it can.
RECHECKS = (2.0, 0.25, 0.06, 0.03, 0.015, 0.007, 0.003, 0.001, 0.0)


class Focus(Struct, frozen=True):
    """Asks for a session to be done before the rest of the backlog."""

    session_id: str


def _stamps(ledger: str) -> list[tuple[int, int, int]]:
    stamps = []
    for path in (ledger, ledger + "-wal"):
        with suppress(OSError):
            stat = os.stat(path)
            stamps.append((stat.st_ino, stat.st_size, stat.st_mtime_ns))
    return stamps


class Follower:
    def __init__(self, index: Index, inbox: "SimpleQueue[str | Done | Focus]", does_chores: bool = False) -> None:
        self.index, self.inbox, self._does_chores = index, inbox, does_chores
        index.ledger_busy_ms = 50  # a locked ledger is tried again, and must not hold up the transcripts
        self._chores: Chores | None = None
        self._pool: Pool | None = None
        self._queued: dict[str, Job] = {}
        self._done = self._vitals = 0
        self._file_troubles: list[str] = []
        self._ledger_troubles: list[str] = []
        self._ledger_stamps = _stamps(index.ledger_path)
        self._rechecks: list[float] = []
        self._next_tick = self._last_scan = self._scan_cost = 0.0
        self._ledger_read = time.monotonic()

    def _status(self) -> Status:
        is_brief = time.monotonic() - self._ledger_read < BRIEF_LOCK  # every writer locks it for a moment as it closes
        troubles = [trouble for trouble in self._ledger_troubles if not (is_brief and "locked" in trouble)]
        troubles = list(dict.fromkeys([*troubles, *self._file_troubles, *skipped_lines(self.index)]))
        is_settled = not self._queued and self._chores is not None and self._chores.is_done
        total = self._done + len(self._queued)
        return Status(current_rev(self.index), self._vitals, self._done, total, troubles, is_settled)

    def first(self, folder: str, session_id: str | None) -> Status:
        """Reads the session that will be shown: the one asked for, else the folder's newest, else the newest."""
        jobs = changed_transcripts(self.index, self._file_troubles)
        spelled = folder_name(folder)

        def rank(job: Job) -> tuple[bool, bool, int]:
            is_here = any(f"/{spelled}/" in path for path in job.paths)
            return bool(session_id and job.session_id.startswith(session_id)), is_here, job.last_ms

        is_small = sum(job.size for job in jobs.values()) < INLINE_BYTES
        chosen = list(jobs.values()) if is_small else [max(jobs.values(), key=rank)]
        survey_ledger(
            self.index, self._ledger_troubles, max(chosen, key=rank).session_id if chosen else "", may_count=False
        )
        newest = with_ledger_work(self.index, {})[:1]
        self._note(catch_up(self.index, chosen + [job for job in newest if job.session_id not in jobs]))
        return self._status()

    def run(self) -> Iterator[Status]:
        """Yields each time that something has changed."""
        from hooktrail.indexer.background import Chores
        from hooktrail.indexer.watch import Watcher

        with ExitStack() as stack:
            watcher = stack.enter_context(closing(Watcher(self.index.sources, self.inbox.put)))
            self._chores = stack.enter_context(closing(Chores(self.index))) if self._does_chores else None
            stack.callback(self._close_pool)
            last, woken = None, {EVERYTHING}
            while True:
                now = time.monotonic()
                if now >= self._next_tick:
                    self._next_tick = now + TICK
                    woken |= self._poll(watcher)
                if LEDGER in woken:
                    self._rechecks = [now + delay for delay in RECHECKS]
                if woken or self._rechecks:
                    self._sync(None if EVERYTHING in woken else woken - {LEDGER})
                if (status := self._status()) != last:
                    yield (last := status)
                if self._chores and not self._chores.is_done and now >= self._chores.due:
                    self._vitals += self._chores.step(may_spawn=not self._queued)
                    woken = set()
                else:
                    woken = self._wait()

    def _poll(self, watcher: "Watcher") -> set[str]:
        """File events can be lost, a system can run out of watches, and macOS tells of an open file's writes late."""
        pause = max(BLIND_SCAN, 20 * self._scan_cost) if watcher.is_blind else max(SCAN, 1000 * self._scan_cost)
        is_scan_due = time.monotonic() - self._last_scan > pause
        found = {EVERYTHING} if watcher.adjust() | self.index.reopen_if_replaced() or is_scan_due else set()
        if watcher.is_blind or sys.platform != "linux":
            found.update(self._live_paths())
        if _stamps(self.index.ledger_path) != self._ledger_stamps:
            found.add(LEDGER)
        elif self._ledger_troubles:
            self._rechecks.append(0.0)
        return found

    def _live_paths(self) -> list[str]:
        return recent_paths(self.index, now_ms() - HOUR, 50)

    def _wait(self) -> set[str]:
        due = min([self._next_tick, *self._rechecks[-1:]])
        if self._chores and not self._chores.is_done:
            due = min(due, self._chores.due)
        woken = set()
        with suppress(Empty):
            message = self.inbox.get(timeout=max(0.0, due - time.monotonic()))
            while True:
                if isinstance(message, Done):
                    self._finish(message)
                elif isinstance(message, Focus):
                    catch_up(self.index, [self._queued.get(message.session_id) or Job(message.session_id)])
                else:
                    woken.add(message)
                message = self.inbox.get_nowait()
        return woken

    def _sync(self, paths: set[str] | None) -> None:
        if self._rechecks or paths is None:
            now = time.monotonic()
            self._ledger_read = self._ledger_read if self._ledger_troubles else now
            self._rechecks, self._ledger_troubles = [due for due in self._rechecks if due > now], []
            if survey_ledger(self.index, self._ledger_troubles, may_count=paths is None):
                paths = None
            if (stamps := _stamps(self.index.ledger_path)) != self._ledger_stamps or len(self._rechecks) <= 1:
                self._ledger_stamps, self._vitals = stamps, self._vitals + 1
        started = time.monotonic()
        if paths is None:
            self._file_troubles = []
        jobs = changed_transcripts(self.index, self._file_troubles, paths) if paths is None or paths else {}
        if paths is None:
            self._last_scan, self._scan_cost = started, time.monotonic() - started
        since = EARLIEST
        if self._ledger_troubles:
            since = LATEST  # rows cannot be copied now
        elif self._queued and paths is not None:
            since = now_ms() - HOUR  # the older sessions are queued already
        # A queued session that a file event names is live, and does not wait behind the backlog.
        live = {job.session_id for job in jobs.values() if paths and job.size < INLINE_BYTES}
        work = with_ledger_work(self.index, jobs, since)
        self._do([job for job in work if job.session_id in live or job.session_id not in self._queued])

    def _do(self, jobs: list[Job]) -> None:
        """The newest here and now, and the rest through the workers."""
        inline = sum(total <= INLINE_BYTES for total in accumulate(job.size for job in jobs))
        self._note(catch_up(self.index, jobs[:inline]))
        for batch in batches(jobs[inline:]):
            self._pool = self._pool or Pool(self.index.sources, self.inbox.put, niceness=10)
            self._pool.submit(batch)
            self._queued |= {job.session_id: job for job in batch}
        if not self._queued:
            self.index.vacuum_if_marked()

    def _note(self, troubles: list[str]) -> None:
        for trouble in troubles:
            kept = self._ledger_troubles if self.index.ledger_path in trouble else self._file_troubles
            kept += [trouble] * (trouble not in kept)

    def _finish(self, done: Done) -> None:
        self._note(catch_up(self.index, done.jobs) if done.troubles is None else done.troubles)
        for job in done.jobs:
            self._done += self._queued.pop(job.session_id, None) is not None
        if not self._queued:
            self._close_pool()
            self._done = 0
            if not done.troubles:  # a scan picks up what changed meanwhile; with a broken source it would never end
                self._last_scan = 0.0

    def _close_pool(self) -> None:
        if self._pool:
            self._pool.close()
            self._pool = None
