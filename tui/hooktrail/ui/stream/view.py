"""The Stream view."""

from typing import TYPE_CHECKING, NamedTuple

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Container

from hooktrail.clock import now_ms
from hooktrail.model.entry import Entry
from hooktrail.model.filter import Filter
from hooktrail.model.positions import Position
from hooktrail.present.lines import Line
from hooktrail.service.entries import is_match
from hooktrail.service.filter import FilterError, parse, term
from hooktrail.service.stream import MAX_ROWS, position_of
from hooktrail.times import local
from hooktrail.ui.stream.entries import EntryList
from hooktrail.ui.stream.sessions import SessionList
from hooktrail.ui.widgets.pager import Pager
from hooktrail.ui.widgets.rows import Rows
from hooktrail.ui.widgets.view import Changes, View

if TYPE_CHECKING:
    from hooktrail.ui.widgets.prompt import Prompt


class StreamPlace(NamedTuple):
    session_id: str | None
    filter: str = ""
    hides_allows: bool = False
    position: Position | None = None  # None follows the tail


class StreamView(View):
    BINDINGS = [
        Binding("slash", "filter", "filter", tooltip="Filter as you type"),
        Binding("s", "sessions", "sessions", tooltip="Choose a session"),
        Binding(
            "right_square_bracket,n", "problem(True)", "problem", tooltip="Jump to the next block, crash or time-out"
        ),
        Binding(
            "left_square_bracket,N",
            "problem(False)",
            "previous problem",
            show=False,
            tooltip="Jump to the previous one",
        ),
        Binding("a", "allows", "allows", tooltip="Hide or show plain allows"),
        Binding("f", "follow", "follow", tooltip="Follow the tail, or pause"),
    ]
    main: EntryList

    def __init__(self) -> None:
        super().__init__()
        self._prompt: Prompt | None = None
        self._filter, self._hides_allows = "", False
        self._terms: Filter = ()
        self._explained: Entry | None = None

    def compose(self) -> ComposeResult:
        self.sessions = SessionList(self.shell.monitor)
        self.main, self.side = EntryList(self.shell.data, self._project_of), Pager("Detail")
        yield self.sessions
        yield Container(self.main, self.side, classes="panes")

    def _project_of(self, session_id: str) -> str:
        one = self.shell.monitor.session(session_id)
        return one.name if one else session_id

    @property
    def entry(self) -> Entry | None:
        return self.main.current

    @property
    def is_busy(self) -> bool:
        return super().is_busy or self.main.is_busy

    @property
    def can_escape(self) -> bool:
        return bool(self.shell.history or self._filter or not self.main.is_current)

    @property
    def is_undisturbed(self) -> bool:
        return self.main.is_following and not self._filter and not self.side.is_current and not self.sessions.is_current

    def _load(self, at: Position | None = None) -> None:
        hidden = (term("is", ["plain"], is_negated=True),) * self._hides_allows
        self.main.load(self.shell.session_id, self._terms + hidden, at)
        self.health_changed()

    def _place(self) -> Position | None:
        return None if self.main.is_following else self.main.position

    def enter(self) -> None:
        self._explained = None
        self._load(self._place() if self.main.session_id == self.shell.session_id else None)

    def changed(self, changes: Changes) -> None:
        self.main.changed(changes)
        if (shown := self._explained) and shown.outcome == "blocked" and shown.session_id in changes:
            self._explained = None  # its aftermath may have grown

    def health_changed(self) -> None:
        shell, one = self.shell, self.shell.monitor.session(self.shell.session_id)
        self.sessions.update(
            shell.monitor.sessions, self.sessions.selected if self.sessions.is_current else shell.session_id
        )
        title = one.heading if one else "All sessions"
        if one and (day := local(one.last_ms, "%b %d")) != local(now_ms(), "%b %d"):
            title = f"{day} · {title}"
        self.main.set_title(
            title + " · allows hidden" * self._hides_allows + f" · the newest {MAX_ROWS:,}" * self.main.is_cut
        )
        if not self.main.count:
            self.main.why_empty = self._why_empty()
            self.main.redraw()

    def _why_empty(self) -> str:
        shell = self.shell
        if self.main.is_loading or (shell.monitor.is_indexing and not self._terms):
            return "Reading…"
        if self._terms:
            wider = " Press s and choose All sessions to search them all." * bool(shell.session_id)
            return f"Nothing matches this filter.{wider} Esc clears it."
        if self._hides_allows:
            return "There are only plain allows here. Press a to show them."
        if shell.monitor.sessions:
            return (
                "Nothing has been decided here yet. Calls appear as the agent makes them, and s chooses "
                "another session."
            )
        sources = shell.data.sources
        return (
            "No sessions yet.\n\nStart Claude Code in another terminal, and its decisions appear here as "
            "they are made. "
            "To look around first, quit with q and run: hooktrail demo\n\n"
            f"Transcripts: {shell.tilde(sources.roots[0])}  (--claude-dir)\nLedger: "
            f"{shell.tilde(sources.ledger)}  (--db)"
        )

    def status(self) -> Line:
        if self.main.is_following:
            return []
        return [(f"{self.main.unseen:,} new ↓", "bold yellow")] if self.main.unseen else [("paused", "dim")]

    def bookmark(self) -> StreamPlace:
        return StreamPlace(self.shell.session_id, self._filter, self._hides_allows, self._place())

    async def go_to(self, target: object) -> None:
        if isinstance(target, Entry):
            entry = target
            shown = self.shell.data.read(lambda history: is_match(history, entry, self.main.terms))
            kept = (self._filter, self._hides_allows) if shown else ("", False)
            position = self.shell.data.read(lambda history: position_of(history, entry))
            target = StreamPlace(target.session_id, *kept, position)
        assert isinstance(target, StreamPlace)
        self.shell.choose_session(target.session_id)
        self._filter, self._terms, self._hides_allows, self._explained = (
            target.filter,
            parse(target.filter),
            target.hides_allows,
            None,
        )
        if self._filter or self._prompt:
            prompt = await self._show_prompt()
            prompt.input.value, prompt.display = self._filter, bool(self._filter)
        self._load(target.position)

    def _show_selected_session(self) -> None:
        if self.sessions.selected != self.shell.session_id:
            self.shell.choose_session(self.sessions.selected)
            self._load()

    def on_rows_moved(self, message: Rows.Moved) -> None:
        if message.rows is self.sessions:
            self._show_selected_session()
        elif message.rows is self.main:
            if (entry := self.main.current) != self._explained or entry is None:
                self._explained = entry
                self.explain_in_side(entry)
            if entry is None:
                self.health_changed()
            self.shell.update_bars()

    async def chosen(self, rows: Rows) -> None:
        if rows is self.sessions:
            self._show_selected_session()
            self.shell.choose_session(self.sessions.selected)
            await self.action_escape()
        else:
            self.main.pause()
            self.open_side()

    def on_descendant_focus(self) -> None:
        self.set_class(self.sessions.is_current, "-choosing")

    async def action_escape(self) -> None:
        is_typing = bool(self._prompt and self.screen.focused is self._prompt.input)
        if self._prompt and self._prompt.display and (is_typing or (self.main.is_current and not self.shell.history)):
            self.main.take_focus()
            self._prompt.input.value, self._prompt.display = "", False
            self._apply("")
        else:
            self.remove_class("-choosing")
            await super().action_escape()

    def action_sessions(self) -> None:
        self.remove_class("-zoomed")
        self.add_class("-choosing")
        self.sessions.take_focus()

    def action_allows(self) -> None:
        self._hides_allows = not self._hides_allows
        self._load(self._place())

    def action_follow(self) -> None:
        if self.main.is_following:
            self.main.pause()
        else:
            self.main.action_last()

    def action_problem(self, is_forward: bool) -> None:
        hint = "No later problem. [ goes back to the previous one." if is_forward else "No earlier problem."
        self.main.seek_problem(is_forward, lambda: self.shell.say(hint))

    async def _show_prompt(self) -> "Prompt":
        if self._prompt is None:
            from hooktrail.service.completion import completions
            from hooktrail.ui.widgets.prompt import Prompt

            example = 'outcome:blocked tool:Bash since:2h "force push"'
            self._prompt = Prompt(
                example, self._submit, lambda text: self.shell.data.read(lambda i: completions(i, text))
            )
            await self.mount(self._prompt)
        self._prompt.display = True
        return self._prompt

    async def action_filter(self) -> None:
        prompt = await self._show_prompt()
        self.screen.set_focus(prompt.input)
        prompt.explain()

    def _apply(self, typed: str) -> str:
        """Returns the mistake, if any. While the last term is unfinished or wrong, the others still apply."""
        mistakes = []
        for text in (typed.strip(), typed.rpartition(" ")[0].strip()):
            try:
                terms = parse(text)
            except FilterError as error:
                mistakes.append(str(error))
                continue
            if text != self._filter:
                self._filter, self._terms = text, terms
                self._load(self._place())
            break
        return mistakes[0] if mistakes else ""

    def on_input_changed(self) -> None:
        assert self._prompt
        self._prompt.explain(self._apply(self._prompt.input.value))

    def _submit(self, typed: str) -> None:
        assert self._prompt
        self._prompt.complain(mistake := self._apply(typed))
        if not mistake:
            self.main.take_focus()
            self._prompt.display = bool(self._filter)
