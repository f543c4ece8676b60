"""The list of entries. It follows the tail until it is scrolled, and then keeps its place."""

from collections.abc import Callable

from textual.binding import Binding

from hooktrail.analysis.chain import lead_of
from hooktrail.model.entry import Entry
from hooktrail.model.filter import Filter, has_key
from hooktrail.model.positions import END, START, Position, Positions
from hooktrail.model.stream import StreamRow
from hooktrail.present.entries import stream_line
from hooktrail.present.lines import Line
from hooktrail.service import stream
from hooktrail.service.changes import changes_since, current_rev
from hooktrail.service.history import History
from hooktrail.service.stream import FIRST_SLICE, MAX_ROWS, Selection
from hooktrail.times import EARLIEST, LATEST
from hooktrail.ui.data import Data
from hooktrail.ui.widgets.rows import Rows

PAGE, CACHED, QUICK_ROWS = 64, 1500, 20_000
RELOAD_SECONDS = 1.0


class EntryList(Rows):
    BINDINGS = [Binding("enter", "choose", "explain")]

    def __init__(self, data: Data, project_of: Callable[[str], str]) -> None:
        super().__init__(id="entries")
        self._data, self._project_of = data, project_of
        self.session_id: str | None = None
        self.terms: Filter = ()
        self.is_following, self.is_loading = True, False
        self._positions, self._floor = Positions(), START  # nothing before the floor has been looked at
        self._selection = Selection(None)
        self._cache: dict[Position, StreamRow] = {}
        self._wanted: Position | None = None
        self._seen = END  # the last position when following stopped
        self._is_reload_due = False

    @property
    def count(self) -> int:
        return len(self._positions)

    @property
    def position(self) -> Position | None:
        return self._wanted or (self._positions[self.cursor] if self.count else None)

    @property
    def current(self) -> Entry | None:
        return self._entry(self.cursor) if self.count else None

    @property
    def unseen(self) -> int:
        return (
            0
            if self.is_following
            else self.count - self._positions.place_of((self._seen[0], min(self._seen[1] + 1, LATEST)))
        )

    @property
    def is_cut(self) -> bool:
        return not self.is_loading and self._floor != START

    def _entry(self, at: int) -> Entry | None:
        if self._positions[at] not in self._cache:
            if len(self._cache) > CACHED:
                self._cache.clear()
            near = (self._positions[each] for each in range(max(at - PAGE // 2, 0), min(at + PAGE, self.count)))
            missing = [position for position in near if position not in self._cache]
            self._cache |= {
                entry.position: entry
                for entry in self._data.read(lambda history: stream.rows_at(history, self._selection, missing))
            }
        row = self._cache.get(self._positions[at])
        return lead_of(row.entries) if row and row.entries else None

    def row(self, at: int, width: int) -> list[Line]:
        entry = self._entry(at)  # it may just have been replaced, and the news is on its way
        project = None if self.session_id or not entry else self._project_of(entry.session_id)
        return [stream_line(entry, width, project) if entry else []]

    def load(self, session_id: str | None, terms: Filter, at: Position | None = None) -> None:
        """Shows other entries, with the cursor at a position, or else following."""
        self.session_id, self.terms, self._wanted, self.is_following = session_id, terms, at, at is None
        self._cache.clear()
        self._seen = END
        if has_key(terms, "entity"):  # its chain is worked out off the UI's thread
            self._show(Selection(session_id, terms, ("0", [])), END, Positions())
        else:
            self._show(*self._data.read(self._first_slice))
        if self._floor == START:
            self._data.lane("entries").cancel()
            self._finish()
        else:
            self._reload(is_new=True)

    def _first_slice(self, history: History) -> tuple[Selection, Position, Positions]:
        condition = stream.select(history, self.session_id, self.terms)
        return condition, *stream.first_slice(history, condition)

    def _reload(self, is_new: bool = False) -> None:
        lane, session_id, terms = self._data.lane("entries"), self.session_id, self.terms
        self.is_loading, self._is_reload_due, shown = True, False, self.count if is_new else LATEST

        def read(history: History) -> tuple[int, Selection, Position, Positions]:
            rev, condition, found = current_rev(history), stream.select(history, session_id, terms), Positions()
            floor, told = START, shown
            for floor, older in stream.slices(history, condition):
                found.put(0, 0, older)
                if len(found) >= MAX_ROWS:
                    break
                if told < len(found) and told < FIRST_SLICE // 10:  # the first page need not wait for the rest
                    told, part = len(found), Positions()
                    part.put(0, 0, found)
                    lane.tell(lambda answer: self._show(*answer), (condition, floor, part))
            return rev, condition, floor, found

        def loaded(answer: tuple[int, Selection, Position, Positions]) -> None:
            self._cache.clear()
            self._show(*answer[1:])
            self._finish()
            self.changed(self._data.read(lambda history: changes_since(history, answer[0]))[1])

        lane.ask(read, loaded)

    def _finish(self) -> None:
        self.is_loading, self._wanted = False, None
        self.post_message(self.Moved(self))

    def _show(self, condition: Selection, floor: Position, positions: Positions) -> None:
        at = self.position
        self._selection, self._floor, self._positions = condition, floor, positions
        self._settle(at)

    def _settle(self, at: Position | None) -> None:
        if self.is_following or at is None:
            self.place(self.count - 1)
        elif self._wanted:
            self.place(self._positions.place_of(at), is_centred=True)
        else:
            self.shift(self._positions.place_of(at))
        if self._seen == END and self.count and not self.is_following:
            self._seen = self._positions[-1]
        self.post_message(self.Moved(self))

    def changed(self, changes: dict[str | None, int]) -> None:
        times = [
            ts_ms
            for session_id, ts_ms in changes.items()
            if self.session_id is None or session_id in (None, self.session_id)
        ]
        if not times:
            return
        wanted = max((min(times), EARLIEST), START if self.is_loading else self._floor)

        start, found = self._data.read(lambda history: stream.tail(history, self._selection, max(wanted, self._floor)))
        at = self.position
        self._positions.put(self._positions.place_of(start), self.count, found)
        self._cache = {position: entry for position, entry in self._cache.items() if position < wanted}
        self._settle(at)
        if (start > wanted or has_key(self.terms, "entity")) and not (self.is_loading or self._is_reload_due):
            self._is_reload_due = True
            self.set_timer(
                RELOAD_SECONDS if self.count else 0.01, lambda: self._reload() if self._is_reload_due else None
            )

    @property
    def is_busy(self) -> bool:
        return self.is_loading or self._is_reload_due

    def _set_following(self, is_following: bool) -> None:
        if self.is_following and not is_following and self.count:
            self._seen = self._positions[-1]
        self.is_following, self._wanted = is_following, None

    def move(self, at: int, is_centred: bool = False) -> None:
        self._set_following(at >= self.count - 1 and not is_centred)
        super().move(at, is_centred)

    def pause(self) -> None:
        self._set_following(False)
        self.post_message(self.Moved(self))

    def scroll_lines_to(self, top: int) -> None:
        super().scroll_lines_to(top)
        if top >= self.last_top:
            self.move(self.count - 1)
        else:
            self.move(min(max(self.cursor, self.top), self.top + self.size.height - 2))

    def seek_problem(self, is_forward: bool, otherwise: Callable[[], None]) -> None:
        def land(found: Position | None) -> None:
            if found is None:
                otherwise()
            else:
                self.move(self._positions.place_of(found), is_centred=True)
                self._wanted = found if self.is_loading else None

        if at := self.position:
            self._data.lane("seek").ask(
                lambda history: stream.next_problem(history, self._selection, at, is_forward), land
            )
