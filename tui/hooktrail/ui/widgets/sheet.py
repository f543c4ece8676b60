"""A page of text over the views: help, a report, or what is wrong with the sources."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.screen import ModalScreen

from hooktrail.present.lines import Line
from hooktrail.ui.widgets.pager import Pager


class Sheet(ModalScreen[None]):
    BINDINGS = [Binding("escape,q,question_mark", "dismiss", "close")]

    def __init__(self, title: str, lines: list[Line]) -> None:
        super().__init__()
        self._pager, self._lines = Pager(f"{title} · Esc closes"), lines

    def compose(self) -> ComposeResult:
        yield self._pager

    def on_mount(self) -> None:
        self._pager.show(self._lines)
        self._pager.take_focus()
