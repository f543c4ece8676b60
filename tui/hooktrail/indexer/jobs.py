"""A unit of the indexer's work."""

from collections.abc import Iterator

from msgspec import Struct

SESSION_COST = 40_000  # what any session costs, as bytes of transcript
LEDGER_SESSION_COST = 60_000


class Job(Struct):
    """A session that is behind its sources."""

    session_id: str
    paths: list[str] = []  # transcripts that have changed
    size: int = 0  # roughly, the bytes to read
    last_ms: int = 0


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


def one_for_each_session(jobs: list[Job]) -> list[Job]:
    paths: dict[str, list[str]] = {}
    for job in jobs:
        paths.setdefault(job.session_id, []).extend(job.paths)
    return [Job(session_id, list(dict.fromkeys(listed))) for session_id, listed in paths.items()]
