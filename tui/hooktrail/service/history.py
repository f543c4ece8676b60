"""The handle that every question is asked through. It knows how complete the index is, and completes it on demand."""

from collections.abc import Callable, Collection
from contextlib import closing
from typing import TypeVar

from hooktrail.indexer import refresh
from hooktrail.indexer.refresh import Progress
from hooktrail.indexer.troubles import skipped_lines
from hooktrail.model.filter import Filter, earliest, has_key
from hooktrail.model.sources import Sources
from hooktrail.store.database import is_damage
from hooktrail.store.index import Index
from hooktrail.times import EARLIEST

T = TypeVar("T")
FOLLOWED_BUSY_MS = 200  # a writer locks the ledger for a moment as it closes


class History:
    """Opening it reads every transcript. The rest is done when a question needs it, by the methods named `complete`.

    A followed history is kept current by the indexer's process, so questions take it as it is and never write.
    """

    def __init__(self, sources: Sources, is_followed: bool = False, progress: Progress | None = None) -> None:
        self.sources = sources
        self.is_followed = is_followed
        self.troubles: list[str] = []  # what is wrong with the sources
        self.index = Index(sources)  # for `service` alone
        self._progress = progress
        self._is_fresh = is_followed
        if is_followed:
            self.index.ledger_busy_ms = FOLLOWED_BUSY_MS

    def close(self) -> None:
        self.index.close()

    def interrupt_when(self, should_stop: Callable[[], bool]) -> None:
        """A running question ends with an error once this returns true."""
        self.index.interrupt_when(should_stop)

    def ask(self, question: Callable[["History"], T]) -> T:
        """Asks again on a new index if this one turns out to be damaged."""
        self.index.reopen_if_replaced()
        try:
            return self._ask(question)
        except Exception as error:
            if not is_damage(error):
                raise
        self.index.start_over()
        self._is_fresh = self.is_followed
        return self._ask(question)

    def _ask(self, question: Callable[["History"], T]) -> T:
        if not self._is_fresh:
            self.troubles = refresh.refresh(self.index, self._progress)
            self._is_fresh = True
        return question(self)

    def skipped_lines(self) -> list[str]:
        return skipped_lines(self.index)

    def _note(self, troubles: list[str]) -> None:
        self.troubles = list(dict.fromkeys([*self.troubles, *troubles]))

    def complete(self, since: int = EARLIEST) -> bool:
        """Takes in the sessions that only the ledger knows, if they reach this time. Returns whether there were any."""
        if self.is_followed:
            return False
        jobs = refresh.ledger_jobs(self.index, since)
        self._note(refresh.run_jobs(self.index, jobs, self._progress))
        return bool(jobs)

    def complete_sessions(self, session_ids: Collection[str]) -> None:
        if not self.is_followed:
            self._note(refresh.complete_sessions(self.index, session_ids))

    def complete_for(self, terms: Filter, since: int = EARLIEST) -> bool:
        """Readies all that could match from this time on. Returns whether anything was missing."""
        if self.is_followed:
            return False
        start = EARLIEST if has_key(terms, "entity") else max(since, earliest(terms))
        was_missing = self.complete(start)
        was_missing |= self.complete_aftermaths_for(terms, start)
        if terms and start == EARLIEST:  # the whole history is about to be searched, or just was
            refresh.complete_zones(self.index)
        return was_missing

    def complete_aftermaths_for(self, terms: Filter, since: int = EARLIEST) -> bool:
        if self.is_followed or all(term.key != "after" for term in terms):
            return False
        return refresh.complete_aftermaths(self.index, since)

    def complete_summaries(self, session_ids: list[str] | None = None) -> None:
        """Of these sessions, or of all."""
        if self.is_followed:
            return
        from hooktrail.indexer.summarise import summarise_stale

        if session_ids is None:
            self.complete()
        else:
            self.complete_sessions(session_ids)
        summarise_stale(self.index, session_ids)


def ask(sources: Sources, question: Callable[[History], T], progress: Progress | None = None) -> T:
    """For a program that asks once."""
    with closing(History(sources, progress=progress)) as history:
        return history.ask(question)
