"""A session's events as a virtual list."""

from textual.binding import Binding

from hooktrail.model.entry import Entry
from hooktrail.model.events import Event
from hooktrail.present.inquiry import event_line
from hooktrail.present.lines import Line
from hooktrail.service.entries import entries_on
from hooktrail.service.events import events_at
from hooktrail.service.history import History
from hooktrail.service.outline import Outline
from hooktrail.ui.data import Data
from hooktrail.ui.widgets.rows import Rows

PAGE, CACHED = 64, 1000


class EventList(Rows):
    BINDINGS = [Binding("enter", "choose", "candidates")]

    def __init__(self, data: Data) -> None:
        super().__init__()
        self._data = data
        self.outline: Outline | None = None
        self.opened: set[str] = set()
        self._cache: dict[int, tuple[Event, list[Entry]]] = {}

    @property
    def count(self) -> int:
        return len(self.outline.anchors) if self.outline else 0

    @property
    def selected(self) -> int | None:
        return self.outline.anchors[self.cursor] if self.outline and self.count else None

    @property
    def current(self) -> tuple[Event, list[Entry]] | None:
        return self._at(self.cursor) if self.count else None

    def show(self, outline: Outline | None, anchor: int | None, is_jump: bool) -> None:
        """With the cursor on the anchor's event, or else on the last."""
        self.outline = outline
        self._cache.clear()
        if not (outline and anchor is not None and anchor in outline.anchors):
            self.place(self.count - 1)
        elif is_jump:
            self.place(outline.anchors.index(anchor), is_centred=True)
        else:
            self.shift(outline.anchors.index(anchor))
        self.post_message(self.Moved(self))

    def _at(self, at: int) -> tuple[Event, list[Entry]] | None:
        outline = self.outline
        assert outline

        def read(history: History) -> None:
            anchors = list(outline.anchors[max(at - PAGE // 2, 0) : at + PAGE])
            page: dict[int | None, tuple[Event, list[Entry]]] = {
                anchor: (event, []) for anchor, event in events_at(history, outline.session_id, anchors).items()
            }
            for entry in entries_on(history, outline.session_id, anchors):
                if entry.anchor in page:
                    page[entry.anchor][1].append(entry)
            self._cache = (self._cache if len(self._cache) < CACHED else {}) | page  # type: ignore[assignment]

        if outline.anchors[at] not in self._cache:
            self._data.read(read)
        return self._cache.get(outline.anchors[at])

    def row(self, at: int, width: int) -> list[Line]:
        if not (self.outline and (found := self._at(at))):
            return [[]]
        agent = self.outline.started.get(self.outline.anchors[at])
        fold = "" if agent is None else "▾ " if agent in self.opened else "▸ "
        return [event_line(*found, width, fold, self.outline.depths.get(found[0].agent or "", 1))]
