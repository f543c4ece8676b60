"""What the views have in common: a main list, a side pane, and a way to be found again."""

from collections.abc import Callable

from textual.binding import Binding

from hooktrail.model.entry import Entry
from hooktrail.present.lines import Line, plain
from hooktrail.service.history import History
from hooktrail.ui.widgets.pager import Pager
from hooktrail.ui.widgets.part import Part
from hooktrail.ui.widgets.rows import Rows

Changes = dict[str | None, int]
SETTLE_SECONDS = 0.03  # the side pane waits this long, so that a moving cursor is drawn first


class View(Part):
    BINDINGS = [Binding("escape", "escape", "back", tooltip="Close the side pane or the filter, or go back")]

    main: Rows
    side: Pager

    def __init__(self) -> None:
        super().__init__(classes="view")
        self._side_query: Callable[[], None] | None = None

    @property
    def entry(self) -> Entry | None:
        """The entry that `t`, `c`, `r` and `o` act on."""
        return None

    @property
    def settings_file(self) -> str:
        """The file that `o` opens, where that is not the entry's."""
        return ""

    @property
    def is_busy(self) -> bool:
        return self._side_query is not None

    def enter(self) -> None:
        """The view has come to the front, and may have missed changes."""

    def changed(self, changes: Changes) -> None:
        """These sessions differ from these times on."""

    def health_changed(self) -> None:
        """There is a new checkup, or time has passed."""

    async def go_to(self, target: object) -> None:
        """Lands on an entry, or on whatever `bookmark` gave."""

    def bookmark(self) -> object:
        return None

    def status(self) -> Line:
        return []

    def copied_text(self) -> str:
        """The side pane, without the raw records: they can hold a blocked prompt."""
        return plain(self.side.lines).partition("\n\nRaw records\n")[0]

    def fill_side(self, subject: str, make: Callable[[History], list[Line]]) -> None:
        def ask() -> None:
            query, self._side_query = self._side_query, None
            if query:
                query()

        if self._side_query is None:
            self.set_timer(SETTLE_SECONDS, ask)
        self._side_query = lambda: self.shell.data.lane("side").ask(make, lambda lines: self.side.show(lines, subject))

    def explain_in_side(self, entry: Entry | None) -> None:
        def make(history: History) -> list[Line]:
            from hooktrail.present.detail import detail
            from hooktrail.service.explain import explain

            return detail(explain(history, entry), with_raw=True) if entry else []

        self.side.set_title(entry.id if entry else "Detail")
        self.fill_side(entry.id if entry else "", make)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "escape" or self.can_escape

    @property
    def can_escape(self) -> bool:
        return True

    async def chosen(self, rows: Rows) -> None:
        """Enter was pressed on a row."""
        self.open_side()

    def open_side(self) -> None:
        self.add_class("-zoomed")
        self.side.take_focus()

    def on_descendant_focus(self) -> None:
        if not self.side.is_current:
            self.remove_class("-zoomed")

    async def action_escape(self) -> None:
        if self.main.is_current:
            await self.shell.go_back()
        else:
            self.remove_class("-zoomed")
            self.main.take_focus()
