"""Brings the whole index up to date, for a command that runs once."""

from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

from hooktrail.index.backlog import batches, changed_transcripts, survey_ledger, with_ledger_work
from hooktrail.index.extend import Job, catch_up
from hooktrail.index.sources import Sources
from hooktrail.index.store import Index, is_damage
from hooktrail.times import EARLIEST, LATEST
from hooktrail.trail.entry import Entry
from hooktrail.index.filter import Filter, earliest, has_key
from hooktrail.index.queries import Entries, row_id_in

T = TypeVar("T")
Progress = Callable[[int, int], None]
POOL_BYTES = 24 << 20  # less than this is read sooner than workers start


def run_jobs(index: Index, jobs: list[Job], progress: Progress | None = None) -> list[str]:
    total = sum(job.size for job in jobs)
    if total < POOL_BYTES:
        return [trouble for batch in batches(jobs) for trouble in catch_up(index, batch)]
    from queue import SimpleQueue

    from hooktrail.index.workers import Done, Pool

    results: SimpleQueue[Done] = SimpleQueue()
    troubles, left = [], total
    with closing(Pool(index.sources, results.put)) as pool:
        for batch in batches(jobs):
            pool.submit(batch)
        while left:
            if progress:
                progress(total - left, total)
            done = results.get()
            troubles += catch_up(index, done.jobs) if done.troubles is None else done.troubles
            left -= sum(job.size for job in done.jobs)
    if progress:
        progress(total, total)
    return troubles


def refresh(index: Index, since: int = EARLIEST, progress: Progress | None = None) -> list[str]:
    """Returns what is wrong with the sources. Sessions that only the ledger knows are left if they end before `since`."""
    troubles: list[str] = []
    survey_ledger(index, troubles)
    is_readable = not troubles
    jobs = changed_transcripts(index, troubles)
    if not is_readable:
        index.ledger_busy_ms = 0
    troubles += run_jobs(index, with_ledger_work(index, jobs, since), progress)
    index.scrub()
    return list(dict.fromkeys(troubles))


def find_entry(index: Index, typed: str, progress: Progress | None = None) -> Entry:
    """Refreshes what it takes to find one entry."""
    refresh(index, LATEST, progress)
    if row_id := row_id_in(typed):
        with index.ledger():  # raises what is wrong with it, which is more use than "no such entry"
            holders = index.from_ledger("SELECT session_id FROM ledger.decisions WHERE id = ?", row_id)
        catch_up(index, [Job(session_id) for (session_id,) in holders])
    return Entries(index).find(typed)


def newest_entries(index: Index, terms: Filter, limit: int, progress: Progress | None = None) -> list[Entry]:
    """The newest matches, after a `refresh` that left the ledger's own sessions: copies those that could hold one."""
    found = Entries(index).newest(terms, limit) if limit else []
    since = found[0].ts_ms if found and len(found) == limit else earliest(terms)
    jobs = with_ledger_work(index, {}, EARLIEST if has_key(terms, "entity") else since)
    run_jobs(index, jobs, progress)
    return Entries(index).newest(terms, limit) if jobs or not limit else found


def with_index(sources: Sources, work: Callable[[Index], T]) -> T:
    """Does the work, and does it again on a new index if this one turns out to be damaged."""
    with Index(sources) as index:
        try:
            return work(index)
        except Exception as error:
            if not is_damage(error):
                raise
        index.start_over()
        return work(index)
