"""Brings the whole index up to date, for a command that runs once."""

from collections.abc import Callable
from contextlib import closing
from typing import TypeVar

from hooktrail.index.build.backlog import batches, changed_transcripts, survey_ledger, with_ledger_work
from hooktrail.index.build.extend import Job, catch_up
from hooktrail.index.build.zones import add_zone
from hooktrail.index.query.filter import Filter, earliest, has_key
from hooktrail.index.query.queries import Entries, row_id_in
from hooktrail.index.sessions import Session, find_session
from hooktrail.index.sources import Sources
from hooktrail.index.store import Index, is_damage
from hooktrail.times import EARLIEST
from hooktrail.trail.entry import Entry

T = TypeVar("T")
Progress = Callable[[int, int], None]
BATCH_BYTES = 32 << 20  # each batch is one commit
POOL_BYTES = 24 << 20  # less than this is read sooner than workers start


def run_jobs(index: Index, jobs: list[Job], progress: Progress | None = None) -> list[str]:
    total = sum(job.size for job in jobs)
    if total < POOL_BYTES:
        return [trouble for batch in batches(jobs) for trouble in catch_up(index, batch)]
    from queue import SimpleQueue

    from hooktrail.index.build.workers import Done, Pool

    results: SimpleQueue[Done] = SimpleQueue()
    troubles, left = [], total
    with closing(Pool(index.sources, results.put)) as pool:
        for batch in batches(jobs, min(total // 8, BATCH_BYTES)):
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
    """Returns what is wrong with the sources.

    Sessions that only the ledger knows are left if they end before `since`.
    """
    troubles: list[str] = []
    survey_ledger(index, troubles)
    is_readable = not troubles
    jobs = changed_transcripts(index, troubles)
    if not is_readable:
        index.ledger_busy_ms = 0
    troubles += run_jobs(index, with_ledger_work(index, jobs, since), progress)
    index.scrub()
    return list(dict.fromkeys(troubles))


def entry_by_id(index: Index, typed: str) -> Entry:
    """For after a `refresh` that left the ledger's own sessions, as are the next three. Each copies what it needs."""
    if row_id := row_id_in(typed):
        with index.ledger():  # raises what is wrong with it, which is more use than "no such entry"
            holders = index.from_ledger("SELECT session_id FROM ledger.decisions WHERE id = ?", row_id)
        catch_up(index, [Job(session_id) for (session_id,) in holders])
    return Entries(index).find(typed)


def session_by_id(index: Index, typed: str) -> Session:
    catch_up(index, [Job(find_session(index, typed).id)])
    return find_session(index, typed)


def cover(index: Index, terms: Filter, since: int = EARLIEST, progress: Progress | None = None) -> bool:
    """Copies the sessions that could hold a match from this time on. Returns whether there were any."""
    jobs = with_ledger_work(index, {}, EARLIEST if has_key(terms, "entity") else max(since, earliest(terms)))
    run_jobs(index, jobs, progress)
    if terms and since == EARLIEST == earliest(terms):  # the whole history is about to be searched, or just was
        while add_zone(index):
            pass
    return bool(jobs)


def newest_entries(index: Index, terms: Filter, limit: int, progress: Progress | None = None) -> list[Entry]:
    found = Entries(index).newest(terms, limit)
    is_short = cover(index, terms, found[0].ts_ms if len(found) == limit else EARLIEST, progress)
    return Entries(index).newest(terms, limit) if is_short else found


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
