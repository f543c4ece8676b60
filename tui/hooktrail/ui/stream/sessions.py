"""The list of sessions, by recency, with those that wait for their user on top."""

from hooktrail.clock import age, now_ms
from hooktrail.model.session import Session
from hooktrail.present.entries import session_marker
from hooktrail.present.lines import Line, fit
from hooktrail.text import plural
from hooktrail.times import span
from hooktrail.ui.monitor import Monitor
from hooktrail.ui.widgets.rows import Rows


class SessionList(Rows):
    row_height = 2

    def __init__(self, monitor: Monitor) -> None:
        super().__init__("Sessions", "sessions")
        self._monitor = monitor
        self._sessions: list[Session] = []
        self._shown: str | None = None

    @property
    def count(self) -> int:
        return len(self._sessions) + 1

    @property
    def selected(self) -> str | None:
        """None for all sessions."""
        return self._sessions[self.cursor - 1].id if self.cursor else None

    def update(self, sessions: list[Session], selected: str | None) -> None:
        waiting = self._monitor.waiting
        self._sessions = sorted(sessions, key=lambda one: one.id not in waiting) if waiting else sessions
        at = next((at for at, one in enumerate(self._sessions, 1) if one.id == selected), 0)
        if self.top and selected == self._shown:
            self.shift(at)
        else:
            self.place(at)
        self._shown = selected

    def row(self, at: int, width: int) -> list[Line]:
        if at == 0:
            return [[("≡ All sessions", "bold")], [("  " + plural(len(self._sessions), "session"), "dim")]]
        one = self._sessions[at - 1]
        findings, waiting = self._monitor.badges.get(one.id, 0), self._monitor.waiting.get(one.id)
        marker = session_marker(one.is_live, bool(waiting))
        tail = [
            (f" {age(one.last_ms)}", "dim"),
            (f" {one.blocks}✗" * bool(one.blocks), "red"),
            (f" {findings}⚠" * bool(findings), "magenta"),
        ]
        name = (fit(one.name, width - 2 - sum(len(text) for text, _ in tail)), "bold")
        if waiting:
            below = (fit(f"waits {span(now_ms() - waiting.since_ms)}: {waiting.call.text}", width - 2), "yellow")
        else:
            below = (fit(one.label, width - 2), "dim")
        return [[marker, name, *tail], [("  ", ""), below]]
