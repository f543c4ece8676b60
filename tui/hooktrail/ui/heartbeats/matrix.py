"""Sessions by hook events, with a cursor on one cell."""

from textual import events
from textual.binding import Binding

from hooktrail.claude.hook_events import PERMISSION_REQUEST, POST_TOOL_USE_FAILURE, PRE_TOOL_USE, USER_PROMPT_SUBMIT
from hooktrail.model.health import Cell, Checkup, Health
from hooktrail.present.entries import session_marker
from hooktrail.present.health import CELL_WIDTH, cell_span
from hooktrail.present.lines import Line, fit
from hooktrail.ui.widgets.bar import Bar
from hooktrail.ui.widgets.rows import Rows

_SHORT = {USER_PROMPT_SUBMIT: "Prompt", PERMISSION_REQUEST: "Permission", POST_TOOL_USE_FAILURE: "ToolFailure"}


class Matrix(Rows):
    BINDINGS = [
        Binding("enter", "choose", "evidence"),
        Binding("l,right", "column(1)", "next event"),
        Binding("h,left", "column(-1)", show=False),
    ]

    def __init__(self, head: Bar) -> None:
        super().__init__(id="matrix")
        self._head = head
        self._sessions: list[Health] = []
        self._events: list[str] = []
        self._column, self._first = 1, 0

    @property
    def count(self) -> int:
        return len(self._sessions)

    @property
    def health(self) -> Health | None:
        return self._sessions[self.cursor] if self._sessions else None

    @property
    def cell(self) -> Cell | None:
        return self.health.cell(self._events[self._column]) if self.health else None

    def show(self, checkup: Checkup, session_id: str | None) -> None:
        event = self._events[self._column] if self._events else PRE_TOOL_USE
        self._sessions, self._events = sorted(checkup.sessions, key=lambda health: not health.waiting), checkup.events
        self._column = self._events.index(event) if event in self._events else 0
        self.shift(
            next((at for at, health in enumerate(self._sessions) if health.session.id == session_id), self.cursor)
        )
        self.styles.height = max(self.count, 3)
        self._draw_head()

    def _layout(self) -> tuple[int, list[str]]:
        """The width of a session's name, and the events that fit beside it."""
        width = self.size.width - 2
        room = max((width - 16) // (CELL_WIDTH + 1), 1)
        if width > 0:  # it has been laid out
            self._first = max(min(self._first, self._column, len(self._events) - room), self._column - room + 1, 0)
        shown = self._events[self._first : self._first + room]
        return min(width - len(shown) * (CELL_WIDTH + 1), 44), shown

    def _draw_head(self) -> None:
        name, shown = self._layout()
        before, after = "‹" * bool(self._first), "›" * (self._first + len(shown) < len(self._events))
        titles = [(fit(_SHORT.get(event, event), CELL_WIDTH + (event != shown[-1])), "bold") for event in shown]
        self._head.show(
            [([(" " + fit("Session", name - 2), "bold"), (fit(before, 2), "blue"), *titles, (after, "blue")], None)]
        )

    def on_resize(self) -> None:
        self._draw_head()

    def row(self, at: int, width: int) -> list[Line]:
        health, (name, shown) = self._sessions[at], self._layout()
        one = health.session
        marker = session_marker(one.is_live, bool(health.waiting))
        title = fit(one.name, min(len(one.name), name - 4)) + " "
        line = [marker, (title, "bold"), (fit(one.label, name - 3 - len(title)) + " ", "dim")]
        for event in shown:
            text, style = cell_span(health.cell(event))
            is_current = at == self.cursor and event == self._events[self._column]
            line += [(fit(text, CELL_WIDTH), style.replace("dim", "") + " reverse" if is_current else style), (" ", "")]
        return [line]

    def action_column(self, step: int) -> None:
        self._column = min(max(self._column + step, 0), max(len(self._events) - 1, 0))
        self._draw_head()
        self.move(self.cursor)

    def clicked(self, y: int, event: events.Click) -> None:
        if event.x > (name := self._layout()[0]):
            self.action_column(self._first + (event.x - 1 - name) // (CELL_WIDTH + 1) - self._column)
        super().clicked(y, event)
