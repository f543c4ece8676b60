"""What every view knows of the sessions: their list, their health, and who waits."""

import os
from collections.abc import Callable
from typing import TYPE_CHECKING

from hooktrail.clock import now_ms
from hooktrail.model.session import Session
from hooktrail.model.status import Status
from hooktrail.service.history import History
from hooktrail.service.sessions import session, sessions
from hooktrail.ui.data import Data
from hooktrail.ui.preferences import Preferences

if TYPE_CHECKING:
    from hooktrail.service.health import Checkup, Waiting

FIRST_SESSIONS, CHECKED_SESSIONS = 60, 200


class Monitor:
    def __init__(
        self, data: Data, preferences: Preferences, updated: Callable[[], None], alert: Callable[[str], None]
    ) -> None:
        self._data, self._preferences, self._updated, self._alert = data, preferences, updated, alert
        self.status = Status()
        self.has_status = False
        self.sessions: list[Session] = []
        self._by_id: dict[str, Session] = {}
        self.checkup: Checkup | None = None
        self.waiting: dict[str, Waiting] = {}
        self.badges: dict[str | None, int] = {}
        self._alerted: set[object] | None = None
        self.needs_sessions = self.needs_checkup = True

    @property
    def is_indexing(self) -> bool:
        return not self.has_status or bool(self.status.total)

    def session(self, session_id: str | None) -> Session | None:
        if session_id is not None and session_id not in self._by_id:
            return self._data.read(lambda history: session(history, session_id))
        return self._by_id.get(session_id or "")

    def _hold(self, found: list[Session]) -> None:
        self.sessions, self._by_id = found, {one.id: one for one in found}

    def start(self) -> None:
        self._hold(self._data.read(lambda history: sessions(history, FIRST_SESSIONS)))

    def changed(self, session_ids: list[str | None]) -> None:
        """A few sessions are read at once. Many wait for `catch_up`."""
        if None in session_ids or len(session_ids) > 25 or self._data.lane("sessions").is_busy:
            self.needs_sessions = True
            return
        for session_id in filter(None, session_ids):
            self._by_id.pop(session_id, None)
            if (one := self.session(session_id)) and (one.last_ms or one.calls):
                self._by_id[session_id] = one
        self.sessions = sorted(self._by_id.values(), key=lambda one: one.last_ms, reverse=True)

    def catch_up(self, selected: str | None) -> None:
        """Starts the slow reads that are due, unless they are under way."""
        if self.needs_sessions and not self._data.lane("sessions").is_busy:
            self.needs_sessions = False
            self._data.lane("sessions").ask(sessions, self._listed)
        if self.needs_checkup and not self._data.lane("health").is_busy:
            self.needs_checkup = False
            self._data.lane("health").ask(lambda history: _check(history, selected), self._checked)

    def _listed(self, found: list[Session]) -> None:
        self._hold(found)
        self._updated()

    def _checked(self, checkup: "Checkup") -> None:
        self.checkup = checkup
        self.waiting = {health.session.id: health.waiting for health in checkup.sessions if health.waiting}
        self.count_badges()
        news: dict[object, str] = {}
        for health in checkup.sessions:
            if health.waiting:
                news[health.waiting.call.id] = f"{health.session.name} waits for you: {health.waiting.call.text}"
            if health.session.is_live:
                news |= {finding.key: f"{health.session.name}: {finding.message}" for finding in health.findings}
        known = {finding.key for finding in checkup.findings} | set(news)
        for key in news.keys() - self._alerted - set(self._preferences.dismissed) if self._alerted is not None else ():
            self._alert(news[key])
        if self._alerted is not None or self.status.is_settled:  # what was there at the start is not news
            self._alerted = known | (self._alerted or set())
        self._updated()

    def count_badges(self) -> None:
        dismissed, self.badges = set(self._preferences.dismissed), {}
        for finding in self.checkup.findings if self.checkup else ():
            if finding.key not in dismissed:
                self.badges[finding.session_id] = self.badges.get(finding.session_id, 0) + 1


def _check(history: History, selected: str | None) -> "Checkup":
    """The last week's sessions, or the newest few if it was quiet, and the selected one."""
    from hooktrail.service.health import RECENT_MS, checkup, with_beats_only

    newest = with_beats_only(history, CHECKED_SESSIONS)
    chosen = [one for at, one in enumerate(newest) if at < 20 or now_ms() - one.last_ms < RECENT_MS]
    if selected and all(one.id != selected for one in chosen):
        chosen += filter(None, [session(history, selected)])
    return checkup(history, chosen, os.getcwd())
