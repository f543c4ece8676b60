"""What is worked out from the index once it is current: vitals and zones.

A small session is done on the spot. The rest goes to a short-lived process, so that live sessions do not wait for it
and the keeper's memory does not grow with the session that it follows.
"""

import os
import sys
import time
from subprocess import Popen

import msgspec

from hooktrail.indexer.aftermaths import infer_stale
from hooktrail.indexer.process import obey, spawn
from hooktrail.indexer.summarise import stale_summaries, summarise_stale
from hooktrail.model.sources import Sources
from hooktrail.store.changes import current_rev
from hooktrail.store.index import Index
from hooktrail.store.tables import has_more_entries
from hooktrail.store.zones import add_zone, next_zone

SMALL_ENTRIES, FEW_SESSIONS = 1000, 25
PAUSE_SECONDS, POLL_SECONDS = 0.25, 0.1


class Chores:
    def __init__(self, index: Index) -> None:
        self.index = index
        self.due = 0.0  # on the monotonic clock
        self._done_rev = -1
        self._helper: Popen[bytes] | None = None
        self._helper_started = self._helper_due = 0.0

    @property
    def is_done(self) -> bool:
        return self._done_rev == current_rev(self.index)

    def _is_small(self, session_id: str) -> bool:
        return not has_more_entries(self.index, session_id, SMALL_ENTRIES)

    def step(self, may_spawn: bool) -> bool:
        """Returns whether any vitals may have changed."""
        started, has_ended = time.monotonic(), False
        if started < self.due or self.is_done:
            return False
        if self._helper and self._helper.poll() is not None:
            rest = 30 if self._helper.returncode else 4 * (started - self._helper_started)
            self._helper_due, has_ended = started + rest, True
            self.close()
        rev, waiting = current_rev(self.index), stale_summaries(self.index)
        small = list(filter(self._is_small, waiting[:FEW_SESSIONS]))
        summarise_stale(self.index, small)
        if len(small) == len(waiting) and not (self._helper or next_zone(self.index)):
            self._done_rev = rev
        elif may_spawn and not self._helper and started >= self._helper_due:
            self._helper, self._helper_started = spawn(__name__, self.index.sources), started
        ended = time.monotonic()
        self.due = ended + max(POLL_SECONDS if self._helper else PAUSE_SECONDS, 10 * (ended - started))
        return has_ended or bool(small)

    def close(self) -> None:
        if self._helper:
            self._helper.kill()
            self._helper.communicate()
            self._helper = None


def _help() -> None:
    os.nice(10)
    obey(lambda _: None)
    with Index(msgspec.json.decode(sys.argv[1], type=Sources)) as index:
        summarise_stale(index)
        infer_stale(index)
        while add_zone(index):
            pass
    os._exit(0)  # without waiting for the thread that listens


if __name__ == "__main__":
    _help()
