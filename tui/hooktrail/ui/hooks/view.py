"""The Hooks view."""

from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding

from hooktrail.analysis.figures import HOOK, PROMPT, Figures
from hooktrail.model.entry import Entry
from hooktrail.model.filter import Term
from hooktrail.present.health import COLUMNS, figures_head, figures_line, figures_lines, sorted_figures
from hooktrail.present.lines import Line
from hooktrail.service.entries import newest_entries
from hooktrail.service.figures import hook_figures
from hooktrail.service.filter import parse, quoted
from hooktrail.ui.places import StreamPlace
from hooktrail.ui.widgets.bar import Bar
from hooktrail.ui.widgets.pager import Pager
from hooktrail.ui.widgets.rows import Rows
from hooktrail.ui.widgets.view import View

ORDERS = (*(column.title for column in COLUMNS), "name")


class FiguresTable(Rows):
    BINDINGS = [Binding("enter", "choose", "filter the stream")]

    def __init__(self) -> None:
        super().__init__(id="figures")
        self.rows: list[Figures] = []

    @property
    def count(self) -> int:
        return len(self.rows)

    @property
    def current(self) -> Figures | None:
        return self.rows[self.cursor] if self.rows else None

    def row(self, at: int, width: int) -> list[Line]:
        return [figures_line(self.rows[at], width)]


def _filter_for(row: Figures) -> str:
    if row.type == HOOK:
        return f"kind:{quoted(row.name)}"
    who = "by:user,approval" if row.type == PROMPT else "action:block by:rule,classifier"
    return f"{who} tool:{quoted(row.tool or '*')}" + f' "{quoted(row.name).strip(chr(34))}"' * (row.tool == "Bash")


class HooksView(View):
    BINDINGS = [
        Binding("s", "sort(1)", "sort", tooltip="Sort by the next column"),
        Binding("S", "sort(-1)", show=False, tooltip="Sort by the previous column"),
        Binding("a", "scope", "scope", tooltip="Count the selected session alone, or all sessions"),
    ]
    main: FiguresTable

    def __init__(self) -> None:
        super().__init__()
        self._order, self._is_all = "fires", True
        self._counted: object = None

    def compose(self) -> ComposeResult:
        self._head, self.main, self.side = Bar(), FiguresTable(), Pager(id="summary")
        self.main.why_empty = "Counting…"
        yield from (self._head, self.main, self.side)

    @property
    def _session_id(self) -> str | None:
        return None if self._is_all else self.shell.session_id

    @property
    def entry(self) -> Entry | None:
        """The row's latest."""
        if (row := self.main.current) is None:
            return None
        terms = (*parse(_filter_for(row)), Term("until", (str(row.last_ms),)))
        return next(iter(self.shell.data.read(lambda history: newest_entries(history, terms, 1))), None)

    def enter(self) -> None:
        self.health_changed()

    def health_changed(self) -> None:
        session_id, worker = self._session_id, self.shell.data.worker("figures")
        state = (session_id, self.shell.monitor.status.vitals)
        if state != self._counted and not worker.is_busy:
            self._counted = state
            worker.ask(
                lambda history: hook_figures(history, None if session_id is None else [session_id]),
                self._show,
            )
        one = self.shell.monitor.session(session_id)
        self.side.set_title(one.heading if one else "All sessions")

    def _show(self, rows: list[Figures]) -> None:
        shown = self.main.current if self.main.cursor else None
        self.main.rows = sorted_figures(rows, self._order)
        self.main.why_empty = (
            "No hook, rule or permission prompt has left a trace. A hook that says nothing leaves none: "
            "`hooktrail install` records every run."
        )
        self.main.shift(
            next(
                (
                    at
                    for at, row in enumerate(self.main.rows)
                    if shown and (row.type, row.name) == (shown.type, shown.name)
                ),
                0,
            )
        )
        self.on_resize()
        self.on_rows_moved()

    def on_resize(self) -> None:
        titles = figures_head(self.size.width - 2, self._order)
        self._head.show(
            [([(" ", "")], None), *(([span], partial(self._sort_by, span[0].strip(" ▾"))) for span in titles)]
        )

    def _sort_by(self, title: str) -> None:
        self._order, self.main.cursor = title if title in ORDERS else "name", 0
        self._show(self.main.rows)

    def action_sort(self, step: int) -> None:
        heads = "".join(text for text, _ in figures_head(self.size.width - 2))
        orders = [order for order in ORDERS if order in heads or order in ("name", self._order)]
        self._sort_by(orders[(orders.index(self._order) + step) % len(orders)])

    def action_scope(self) -> None:
        self._is_all = not self._is_all
        self.shell.data.worker("figures").cancel()
        self.health_changed()

    def on_rows_moved(self) -> None:
        self.side.show(figures_lines(self.main.current) if self.main.current else [])

    async def chosen(self, rows: Rows) -> None:
        if row := self.main.current:
            await self.shell.visit("stream", StreamPlace(self._session_id, _filter_for(row)))
