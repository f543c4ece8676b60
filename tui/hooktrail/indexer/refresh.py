"""Brings the whole index up to date, for a command that runs once."""

from collections.abc import Callable, Collection
from contextlib import closing

from hooktrail.indexer.backlog import changed_transcripts, survey_ledger, with_ledger_work
from hooktrail.indexer.jobs import Job, batches
from hooktrail.indexer.steps import catch_up
from hooktrail.store.index import Index
from hooktrail.store.sessions import behind_among
from hooktrail.store.zones import add_zone
from hooktrail.times import LATEST

Progress = Callable[[int, int], None]
BATCH_BYTES = 32 << 20  # each batch is one commit
POOL_BYTES = 24 << 20  # less than this is read sooner than workers start


def run_jobs(index: Index, jobs: list[Job], progress: Progress | None = None) -> list[str]:
    total = sum(job.size for job in jobs)
    if total < POOL_BYTES:
        return [trouble for batch in batches(jobs) for trouble in catch_up(index, batch)]
    from queue import SimpleQueue

    from hooktrail.indexer.workers import Done, Pool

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


def ledger_jobs(index: Index, since: int) -> list[Job]:
    return with_ledger_work(index, {}, since)


def refresh(index: Index, progress: Progress | None = None) -> list[str]:
    """Reads every transcript, with its session's ledger rows. Returns what is wrong with the sources."""
    troubles: list[str] = []
    survey_ledger(index, troubles)
    if troubles:
        index.ledger_busy_ms = 0  # it has been waited for once
    jobs = changed_transcripts(index, troubles)
    troubles += run_jobs(index, with_ledger_work(index, jobs, LATEST), progress)
    index.vacuum_if_marked()
    return list(dict.fromkeys(troubles))


def complete_sessions(index: Index, session_ids: Collection[str]) -> list[str]:
    return run_jobs(index, [Job(session_id) for session_id in behind_among(index, session_ids)])


def complete_zones(index: Index) -> None:
    while add_zone(index):
        pass


def complete_aftermaths(index: Index, since: int) -> bool:
    """Returns whether any were missing."""
    from hooktrail.indexer.aftermaths import infer_stale

    return infer_stale(index, since)
