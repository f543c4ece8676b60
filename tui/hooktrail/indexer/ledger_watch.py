"""Decides when the ledger is looked at again, and remembers what is wrong with it."""

import time

from hooktrail.indexer.backlog import survey_ledger
from hooktrail.ledger.file import stamp_of
from hooktrail.store.database import VIEWER_BUSY_MS
from hooktrail.store.index import Index
from hooktrail.store.ledger_mark import ledger_mark
from hooktrail.times import EARLIEST

# The write to the WAL wakes us before its commit can be seen, and nothing wakes us when it can. In seconds.
RECHECKS = (2.0, 0.25, 0.06, 0.03, 0.015, 0.007, 0.003, 0.001, 0.0)
LATE_RECHECKS = 4  # are kept once new rows have been seen, in case another commit was under way
QUIET_TROUBLE_SECONDS = 2.0  # every writer locks the ledger for a moment as it closes


class LedgerWatch:
    def __init__(self, index: Index) -> None:
        self._index = index
        self.troubles: list[str] = []
        self.looks = 0  # moves when a heartbeat may have been written
        self._rechecks: list[float] = []  # the soonest is last
        self._stamp = stamp_of(index.ledger_path)
        self._last_read = time.monotonic()

    @property
    def next_look(self) -> float | None:
        return self._rechecks[-1] if self._rechecks else None

    @property
    def is_due(self) -> bool:
        return bool(self._rechecks) and self._rechecks[-1] <= time.monotonic()

    @property
    def lasting_troubles(self) -> list[str]:
        return self.troubles if time.monotonic() - self._last_read > QUIET_TROUBLE_SECONDS else []

    def woken(self) -> None:
        now = time.monotonic()
        self._rechecks = [now + delay for delay in RECHECKS]

    def poll(self) -> None:
        if stamp_of(self._index.ledger_path) != self._stamp:
            self.woken()
        elif self.troubles:
            self._rechecks.append(0.0)

    def look(self, is_thorough: bool) -> bool:
        """Marks the sessions that have new rows. Returns whether the index was emptied."""
        now, had_troubles = time.monotonic(), bool(self.troubles)
        if not had_troubles:
            self._last_read = now
        had_rechecks = bool(self._rechecks)
        self._rechecks, self.troubles = [due for due in self._rechecks if due > now], []
        has_gone_quiet = had_rechecks and not self._rechecks
        last_id = ledger_mark(self._index).last_id
        is_emptied = survey_ledger(self._index, self.troubles, may_count=is_thorough or has_gone_quiet)
        if ledger_mark(self._index).last_id != last_id:
            del self._rechecks[LATE_RECHECKS:]
        if had_troubles and not self.troubles and now - self._last_read > VIEWER_BUSY_MS / 1000:
            with self._index.writing():  # viewers have had to leave out the sessions that only the ledger holds
                self._index.tell_viewers(None, EARLIEST)
        stamp = stamp_of(self._index.ledger_path)
        if stamp != self._stamp or len(self._rechecks) <= 1:
            self._stamp = stamp
            self.looks += 1
        return is_emptied
