"""Works out what health and the hooks' figures need of each session, once for each of its changes."""

from hooktrail.store.index import Index
from hooktrail.store.summaries import measure, stale


def stale_summaries(index: Index) -> list[str]:
    """The sessions whose summaries are behind, newest first."""
    return stale(index)


def summarise_stale(index: Index, session_ids: list[str] | None = None) -> None:
    """Of these sessions, or of all."""
    measure(index, stale(index, session_ids))
