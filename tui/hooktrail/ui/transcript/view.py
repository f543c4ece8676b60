"""The Transcript view."""

from typing import NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container

from hooktrail.analysis.chain import lead_of
from hooktrail.ledger.statements import WINDOW_MS
from hooktrail.model.entry import Entry
from hooktrail.present.detail import body_sections, hook_work, raw_section
from hooktrail.present.inquiry import inquiry_lines
from hooktrail.present.lines import Line, section
from hooktrail.service.entries import entries_on
from hooktrail.service.events import read_body
from hooktrail.service.history import History
from hooktrail.service.inquiry import inquire
from hooktrail.service.outline import Outline, search
from hooktrail.times import HOUR, MINUTE, SECOND, span
from hooktrail.ui.transcript.events import EventList
from hooktrail.ui.widgets.pager import Pager
from hooktrail.ui.widgets.prompt import Prompt
from hooktrail.ui.widgets.view import Changes, View

WINDOWS = (0, 100, SECOND, 5 * SECOND, 30 * SECOND, MINUTE, WINDOW_MS, 15 * MINUTE, HOUR)


class _Place(NamedTuple):
    session_id: str | None
    anchor: int | None


class TranscriptView(View):
    BINDINGS = [
        Binding("slash", "search", "search", tooltip="Search the text, inputs and results"),
        Binding("n", "next(True)", "next", show=False, tooltip="The next match"),
        Binding("N", "next(False)", "previous", show=False, tooltip="The previous match"),
        Binding("minus", "window(-1)", "narrower", tooltip="Narrow the attribution window"),
        Binding("plus,equals_sign", "window(1)", "wider", tooltip="Widen the attribution window"),
        Binding("K", "kind", "kind", tooltip="Consider one kind of decision, then the next"),
        Binding("space,l,h,right,left", "fold", "fold", tooltip="Open or fold a subagent"),
    ]
    main: EventList

    def __init__(self) -> None:
        super().__init__()
        self._window_ms, self._word = WINDOW_MS, ""
        self._kind: str | None = None
        self._is_stale = False

    def compose(self) -> ComposeResult:
        self.main, self.side = EventList(), Pager("Attribution", is_menu=True)
        self._prompt = Prompt("Search this session", self._search)
        self._prompt.display = False
        yield Container(self.main, self.side, classes="panes")
        yield self._prompt

    @property
    def entry(self) -> Entry | None:
        return lead_of(found[1]) if (found := self.main.current) and found[1] else None

    def _open(self, session_id: str | None, anchor: int | None) -> None:
        one = self.shell.monitor.session(session_id)
        self.main.set_title(one.heading if one else "Transcript")
        self.main.why_empty = "Choose a session in the Stream view: press 1, then s."
        if one:
            self.main.why_empty = (
                "Nothing has been said yet."
                if one.path
                else (
                    "Only the ledger knows this session: its transcript is gone, or was never written. Press 1 "
                    "for its decisions."
                )
            )

        def read(history: History) -> Outline | None:
            if one is None:
                return None
            self.main.opened |= Outline.agents_above(history, one.id, anchor)
            return Outline(history, one.id, self.main.opened)

        self.shell.data.worker("outline").cancel()
        self.main.show(self.shell.data.read(read), anchor, is_jump=True)

    def enter(self) -> None:
        is_same = self.main.outline and self.main.outline.session_id == self.shell.session_id
        self._open(
            self.shell.session_id, self.main.selected if is_same and self.main.cursor < self.main.count - 1 else None
        )

    async def go_to(self, target: object) -> None:
        assert isinstance(target, Entry | _Place)
        self.shell.choose_session(target.session_id)
        self._open(target.session_id, target.anchor)

    def bookmark(self) -> _Place:
        return _Place(self.shell.session_id, self.main.selected)

    def changed(self, changes: Changes) -> None:
        session_id, worker, opened = self.shell.session_id, self.shell.data.worker("outline"), set(self.main.opened)
        self._is_stale |= None in changes or session_id in changes

        def show(outline: Outline) -> None:
            self.main.show(
                outline,
                self.main.selected if self.main.cursor < self.main.count - 1 or self.side.is_current else None,
                False,
            )
            self.changed({})

        if session_id and self._is_stale and not worker.is_busy:
            self._is_stale = False
            worker.ask(lambda history: Outline(history, session_id, opened), show)

    def status(self) -> Line:
        return [(f"window {span(self._window_ms)} · kind {self._kind or 'any'}", "dim")] * (self.app.size.width >= 100)

    def on_rows_moved(self) -> None:
        found, outline, window_ms, kind = self.main.current, self.main.outline, self._window_ms, self._kind
        width = min((self.side.size.width or 50) - 2, 70)

        def make(history: History) -> list[Line]:
            if not (found and outline):
                return []
            event, entries = found
            body = read_body(history, outline.session_id, event)
            outcome = next((entry.outcome for entry in entries if entry.outcome), None)
            lines = inquiry_lines(inquire(history, outline.session_id, event, window_ms, kind), width)
            return (
                lines
                + body_sections(event, body, outcome)
                + section("What hooks changed", hook_work(event))
                + raw_section(body)
            )

        self.fill_side(found[0].id if found else "", make)
        self.shell.update_bars()

    def action_window(self, step: int) -> None:
        self._window_ms = WINDOWS[min(max(WINDOWS.index(self._window_ms) + step, 0), len(WINDOWS) - 1)]
        self.on_rows_moved()

    def action_kind(self) -> None:
        """Steps through the kinds of decision near this event, its own first."""
        if not ((found := self.main.current) and (outline := self.main.outline)):
            return
        near = list(outline.anchors[max(self.main.cursor - 50, 0) : self.main.cursor + 50])
        others = self.shell.data.read(lambda history: entries_on(history, outline.session_id, near))
        kinds = [
            None,
            *dict.fromkeys(entry.kind for entry in (*found[1], *(e for e in others if e.row_id is not None))),
        ]
        self._kind = kinds[(kinds.index(self._kind) + 1) % len(kinds) if self._kind in kinds else 0]
        self.on_rows_moved()

    def action_fold(self) -> None:
        if not ((found := self.main.current) and (outline := self.main.outline)):
            return
        if agent := outline.started.get(self.main.selected or 0) or found[0].agent:
            self.main.opened ^= {agent}
            self._open(outline.session_id, outline.starters.get(agent, self.main.selected))

    def action_search(self) -> None:
        self._prompt.display, self._prompt.input.value = True, ""
        self.screen.set_focus(self._prompt.input)

    def _search(self, typed: str) -> None:
        self.main.take_focus()
        self._word, self._prompt.display = typed.strip(), False
        self.action_next(True)

    async def action_escape(self) -> None:
        self._prompt.display = False
        await super().action_escape()

    def action_next(self, is_forward: bool) -> None:
        if not (self._word and (outline := self.main.outline)):
            return
        word, start = self._word, self.main.selected

        def land(anchor: int | None) -> None:
            if anchor is None:
                self.shell.say(f"Nothing in this session holds “{word}”.")
            elif outline.session_id == self.shell.session_id:
                self._open(outline.session_id, anchor)

        self.shell.data.worker("seek").ask(
            lambda history: search(history, outline.session_id, word, start, is_forward), land
        )
