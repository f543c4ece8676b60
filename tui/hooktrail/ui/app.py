"""The app: it holds the views, the selected session and the way back, and passes the indexer's news on."""

import gc
import os
from collections.abc import Callable, Iterable
from importlib import import_module

from textual.app import ComposeResult, SystemCommand
from textual.binding import Binding
from textual.screen import Screen

from hooktrail.errors import HooktrailError
from hooktrail.model.ids import is_entry_id
from hooktrail.model.sources import Sources
from hooktrail.model.status import Status
from hooktrail.present.lines import flat
from hooktrail.service.changes import changes_since, current_rev
from hooktrail.service.entries import find_entry
from hooktrail.service.indexing import LiveIndexer
from hooktrail.service.sessions import newest_session
from hooktrail.ui import chrome, colours
from hooktrail.ui.base import OrderlyApp
from hooktrail.ui.data import Data
from hooktrail.ui.monitor import Monitor
from hooktrail.ui.preferences import Preferences
from hooktrail.ui.stream.view import StreamPlace, StreamView
from hooktrail.ui.widgets.bar import Bar, Item
from hooktrail.ui.widgets.view import View

TICK_SECONDS, LIST_SECONDS = 0.5, 0.15
SETTINGS_TICKS, WATCHED_SETTINGS_TICKS = 60, 6  # the second is for the Heartbeats view
FIRST_NEWS_SECONDS = 0.15  # the first frame waits this long for the newest session


class Hooktrail(OrderlyApp):
    TITLE = "hooktrail"
    CSS_PATH = "hooktrail.tcss"
    AUTO_FOCUS = None
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (104, "-medium"), (140, "-wide")]
    BINDINGS = [
        *(
            Binding(str(n), f"view('{name}')", show=False, tooltip=f"The {name.title()} view")
            for n, name in enumerate(chrome.VIEWS, 1)
        ),
        Binding("t", "locate('transcript')", "transcript", tooltip="Show the entry's event in the transcript"),
        Binding("c", "locate('chain')", "chain", tooltip="Show the entry in its chain"),
        Binding("y", "copy", "copy", tooltip="Copy the explanation"),
        Binding("r", "errand('show_report')", "report", tooltip="Copy a Markdown report, with secrets masked"),
        Binding("o", "errand('open_editor')", "edit hook", tooltip="Open the deciding hook's file in $EDITOR"),
        Binding("u", "errand('copy_resume')", show=False, tooltip="Copy the claude --resume command"),
        Binding("w", "waiting", show=False, tooltip="Jump to a session that waits for you"),
        Binding("b", "errand('cycle_alerts')", show=False, tooltip="Alerts: off, bell, or desktop notification"),
        Binding("exclamation_mark", "troubles", show=False, tooltip="List skipped lines and unreadable sources"),
        Binding("question_mark", "help", show=False, tooltip="Help"),
        Binding("q", "quit", "quit", tooltip="Quit"),
    ]

    def __init__(self, sources: Sources, indexer: LiveIndexer, session_id: str | None = None) -> None:
        super().__init__()
        self._sources, self._indexer = sources, indexer
        self.session_id, self._is_session_chosen = session_id, session_id is not None
        self.view_name = "stream"
        self.history: list[tuple[str, object]] = []
        self.stream = StreamView()
        self._views: dict[str, View] = {"stream": self.stream}
        self._tabs, self._banner, self._hints = Bar("tabs"), Bar("banner"), Bar("hints")
        self._rev = self._ticks = 0
        self._is_list_due = False
        self.preferences = Preferences()
        self.ansi_theme_dark, self.ansi_theme_light = colours.DARK, colours.LIGHT
        if (theme := self.preferences.text("theme", self.theme)) in self.available_themes:
            self.theme = theme

    @property
    def view(self) -> View:
        return self._views[self.view_name]

    @property
    def is_settled(self) -> bool:
        """Whether everything that is known has been drawn."""
        monitor = self.monitor
        is_due = monitor.needs_sessions or monitor.needs_checkup or self.data.is_busy or self.view.is_busy
        return monitor.status.is_settled and not (is_due or self._is_list_due)

    def compose(self) -> ComposeResult:
        self.data = Data(self._sources, self._indexer, self.call_later, self.say)
        self.monitor = Monitor(self.data, self.preferences, self._monitor_updated, self._alert)
        self._banner.display = False
        yield from (self._tabs, self.stream, self._banner, self._hints)

    def on_mount(self) -> None:
        if status := self.data.news(FIRST_NEWS_SECONDS):
            self.monitor.status, self.monitor.has_status = status, True
        self._rev = self.data.read(current_rev)
        self.monitor.start()
        self._follow_newest()
        self.stream.enter()
        self.stream.main.take_focus()
        self.data.listen(self._heard)
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self.update_bars())
        self.call_after_refresh(self._started)

    def _started(self) -> None:
        gc.freeze()
        gc.enable()
        self.watch(self, "theme", self._theme_changed, init=False)
        self.set_timer(0.06, self._tick)
        self.set_interval(TICK_SECONDS, self._tick)

    def on_unmount(self) -> None:
        self.data.close()

    def say(self, text: str) -> None:
        self.notify(flat(text), markup=False, timeout=4)

    def tilde(self, text: str) -> str:
        return text.replace(os.path.expanduser("~") + "/", "~/")

    def attempt(self, work: Callable[[], object]) -> None:
        try:
            work()
        except (HooktrailError, OSError) as error:
            self.say(str(error))

    def _theme_changed(self, theme: str) -> None:
        self.attempt(lambda: self.preferences.set("theme", theme))

    def _alert(self, text: str) -> None:
        from hooktrail.ui.errands import alert

        alert(self, text)

    def _heard(self, status: Status) -> None:
        monitor, was_starting = self.monitor, self.monitor.is_indexing
        monitor.needs_checkup |= (status.vitals, status.is_settled) != (
            monitor.status.vitals,
            monitor.status.is_settled,
        )
        monitor.status, monitor.has_status = status, True
        self._rev, changes = self.data.read(lambda history: changes_since(history, self._rev))
        if not self._is_list_due:  # the entries are drawn first, and many live sessions reorder their list once
            self._is_list_due = True
            self.set_timer(LIST_SECONDS, self._update_list)
        if changes:
            monitor.changed(list(changes))
            if self.view is self.stream and self.stream.is_undisturbed and self._follow_newest(was_starting):
                self.stream.enter()
            else:
                self.view.changed(changes)
        self.update_bars()

    def _update_list(self) -> None:
        self._is_list_due = False
        if self.view is self.stream:
            self.stream.health_changed()

    def _follow_newest(self, is_starting: bool = True) -> bool:
        """Until a session is chosen, a newly begun one takes the screen. Returns whether one has."""
        if self._is_session_chosen:
            return False
        newest = self.data.read(lambda history: newest_session(history, os.getcwd()))
        if not newest or newest.id == self.session_id:
            return False
        shown = self.monitor.session(self.session_id)
        if shown and not is_starting and shown.is_live and newest.first_ms < shown.last_ms:
            return False
        self.session_id = newest.id
        return True

    def _tick(self) -> None:
        self._ticks += 1
        is_due = (
            self._ticks % (WATCHED_SETTINGS_TICKS if self.view_name == "heartbeats" else SETTINGS_TICKS) == 0
        )  # settings files are not watched, and ages grow
        self.monitor.needs_checkup |= is_due
        self.monitor.catch_up(self.session_id)
        if self.monitor.waiting:
            self.stream.sessions.redraw()
            self.update_bars()

    def _monitor_updated(self) -> None:
        self.view.health_changed()
        self.update_bars()

    def update_bars(self) -> None:
        self._tabs.show(chrome.tabs(self), chrome.signs(self))
        left, right = chrome.banner(self)
        self._banner.show(left, right)
        self._banner.display = bool(left)
        if len(self.screen_stack) == 1:
            corner: list[Item] = [
                ([(" ", ""), *self.view.status()], None),
                ([(" ? ", "bold blue"), ("help ", "")], self.action_help),
            ]
            self._hints.show(chrome.hints(self), corner)

    def on_descendant_focus(self) -> None:
        self.update_bars()

    def on_resize(self) -> None:
        self.call_later(self.update_bars)

    def choose_session(self, session_id: str | None) -> None:
        self._is_session_chosen = True
        if session_id != self.session_id:
            self.session_id, self.monitor.needs_checkup = session_id, True
            if session_id and self.monitor.is_indexing:
                self.data.prefer(session_id)

    async def _switch(self, name: str, target: object) -> None:
        self.view.display = False
        self.view.remove_class("-zoomed")
        if name not in self._views:
            self._views[name] = getattr(import_module(f"hooktrail.ui.{name}.view"), f"{name.title()}View")()
            await self.screen.mount(self._views[name], after=self.stream)
        self.view_name = name
        self.view.display = True
        self.view.main.take_focus()
        if target is None:
            self.view.enter()
        else:
            await self.view.go_to(target)
        self.update_bars()
        self.refresh_bindings()

    async def visit(self, name: str, target: object) -> None:
        """Goes to a place in a view. Esc comes back."""
        self.history = [*self.history[-50:], (self.view_name, self.view.bookmark())]
        await self._switch(name, target)

    async def go_back(self) -> None:
        if self.history:
            await self._switch(*self.history.pop())
        elif self.view is not self.stream:
            await self._switch("stream", None)

    async def action_view(self, name: str) -> None:
        if name != self.view_name:
            if self.session_id is None and name in ("transcript", "chain") and (entry := self.view.entry):
                await self.visit(name, entry)
            else:
                self.history = []
                await self._switch(name, None)

    async def action_locate(self, name: str) -> None:
        if (entry := self.view.entry) is None:
            self.say("Select an entry first.")
        elif name == "transcript" and entry.anchor is None:
            self.say("This entry is attached to no transcript event.")
        else:
            await self.visit(name, entry)

    async def follow_link(self, target: str) -> None:
        """A short id leads to its entry, and a parent or an entity to its chain."""
        if not is_entry_id(target):
            await self.visit("chain", target)
            return
        try:
            entry = self.data.read(lambda history: find_entry(history, target))
        except HooktrailError as error:
            self.say(str(error))
        else:
            await self.visit("chain" if ":" in target else "stream", entry)

    async def action_waiting(self) -> None:
        ids = list(self.monitor.waiting)
        if not ids:
            self.say("No session waits for you. This needs the recorder: hooktrail install")
            return
        await self.visit(
            "stream", StreamPlace(ids[(ids.index(self.session_id) + 1) % len(ids) if self.session_id in ids else 0])
        )

    def action_copy(self) -> None:
        from hooktrail.ui.errands import copy

        copy(self, self.view.copied_text(), "the explanation")

    def action_errand(self, name: str) -> None:
        self.attempt(lambda: getattr(import_module("hooktrail.ui.errands"), name)(self))

    def action_help(self) -> None:
        from hooktrail.ui.help import help_lines
        from hooktrail.ui.widgets.sheet import Sheet

        self.push_screen(Sheet("Help", help_lines(self)))

    def action_troubles(self) -> None:
        from hooktrail.ui.widgets.sheet import Sheet

        troubles = self.monitor.status.troubles or ["Every source was read in full."]
        self.push_screen(Sheet("Sources", [[(self.tilde(trouble), "")] for trouble in troubles]))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return not (action == "locate" and self.view_name in parameters)

    def get_system_commands(self, screen: Screen[object]) -> Iterable[SystemCommand]:
        from hooktrail.ui.help import commands

        return commands(self)
