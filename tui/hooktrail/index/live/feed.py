"""Entries as they arrive, for `list --follow`."""

from collections.abc import Iterator
from queue import SimpleQueue

from hooktrail.index.build.intake import ledger_mark
from hooktrail.index.changes import changes_since, current_rev
from hooktrail.index.live.follow import Follower
from hooktrail.index.query.filter import Filter
from hooktrail.index.query.queries import OLDEST_FIRST, Entries
from hooktrail.index.store import Index
from hooktrail.times import EARLIEST
from hooktrail.trail.entry import Entry


class Feed:
    """Each ledger row comes once. So does a transcript's entry, but a pending call comes again when it ends."""

    def __init__(self, index: Index, terms: Filter) -> None:
        self.index, self.terms, self.entries = index, terms, Entries(index)
        self._rev = current_rev(index)
        self._last_old_row, self._ledger = self._ledger_state()
        self._rows: set[int] = set()
        known = (
            "SELECT key, outcome IS 'pending' FROM entries INDEXED BY entries_by_anchor WHERE anchor IS NOT NULL "
            "AND key IS NOT NULL"
        )
        self._is_pending: dict[int | None, bool] = dict(index.all(known))

    def _ledger_state(self) -> tuple[int, str]:
        last_id, identity, _ = ledger_mark(self.index)
        return last_id, identity.rpartition(" ")[0]

    def fresh(self, entries: list[Entry]) -> list[Entry]:
        """Those that have not been given yet, which now count as given."""
        found = []
        for entry in entries:
            is_pending = entry.outcome == "pending" and entry.action == "allow"
            if entry.row_id is None:
                was_pending = self._is_pending.get(entry.key)
                found += [entry] * (
                    was_pending is None or (was_pending and entry.key == entry.anchor and not is_pending)
                )
            elif entry.row_id > self._last_old_row and entry.row_id not in self._rows:
                self._rows.add(entry.row_id)
                found.append(entry)
            self._is_pending[entry.key] = is_pending
        return found

    def __iter__(self) -> Iterator[tuple[list[Entry], list[str]]]:
        """New entries, and what is wrong with the sources now."""
        for status in Follower(self.index, SimpleQueue()).run():
            self._rev, changed = changes_since(self.index, self._rev)
            if (ledger := self._ledger_state()[1]) and ledger != self._ledger:  # its ids now mean other rows
                self._last_old_row, self._ledger, self._rows = 0, ledger, set()
            sql, bound = self.entries.condition(self.terms)
            found = []
            for session_id, since in {None: EARLIEST}.items() if None in changed else changed.items():
                scope = "session_id = ?" if session_id is not None else "? IS NULL"
                new = f"{scope} AND ts_ms >= ? AND (row_id IS NULL OR row_id > ?) AND {sql} {OLDEST_FIRST}"
                found += self.entries.select(new, session_id, since, self._last_old_row, *bound)
            yield self.fresh(sorted(found, key=lambda entry: entry.position)), status.troubles
