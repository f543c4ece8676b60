"""A pane of wrapped text, with links that keys and the mouse can follow."""

import sys

from textual import events
from textual.binding import Binding

from hooktrail.present.lines import LINK, Line
from hooktrail.ui.widgets.drawing import length, wrapped
from hooktrail.ui.widgets.scroller import Scroller


class Pager(Scroller):
    BINDINGS = [
        Binding("n", "pick(1)", "next link", tooltip="Select the next link in the side pane"),
        Binding("N", "pick(-1)", "previous link", show=False),
        Binding("enter", "follow", "follow", tooltip="Follow the selected link"),
    ]

    def __init__(self, title: str = "", id: str | None = None, is_menu: bool = False) -> None:
        """In a menu, the arrow keys pick links before they scroll."""
        super().__init__(title, id)
        self.lines: list[Line] = []
        self._is_menu, self._subject = is_menu, ""
        self._links: list[tuple[int, str]] = []  # the line that each is on, and its target
        self._picked = -1
        self._rows: list[tuple[int, Line]] = []  # each wrapped line, and the line that it is part of
        self._wrapped = 0

    def show(self, lines: list[Line], subject: str = "") -> None:
        """The place is kept while the subject stays the same."""
        if (lines, subject) == (self.lines, self._subject):
            return
        had_links = bool(self._links)
        self._links = [(at, text) for at, line in enumerate(lines) for text, style in line if style == LINK]
        if subject != self._subject or self._picked >= len(self._links):
            self.top, self._picked = 0, 0 if self._is_menu else -1
        self.lines, self._subject = lines, subject
        self.on_resize()
        if had_links != bool(self._links) and self.has_focus:
            self.refresh_bindings()

    def on_resize(self) -> None:
        self._rows, self._wrapped = [], 0
        self.scroll_lines_to(self.top)

    def _wrap(self, rows: int) -> None:
        """Wrapping is slow, so it goes only as far as is shown."""
        while len(self._rows) < rows and self._wrapped < len(self.lines) and self.size.width:
            self._rows += [(self._wrapped, part) for part in wrapped(self.lines[self._wrapped], self.size.width - 2)]
            self._wrapped += 1

    @property
    def line_count(self) -> int:
        return len(self._rows) + len(self.lines) - self._wrapped

    def scroll_lines_to(self, top: int) -> None:
        self._wrap(top + self.size.height)
        super().scroll_lines_to(top)

    def line_at(self, y: int, width: int) -> tuple[Line, bool]:
        self._wrap(y + 1)
        if y >= len(self._rows):
            return [], False
        source, line = self._rows[y]
        if not (self.has_focus and 0 <= self._picked < len(self._links) and self._links[self._picked][0] == source):
            return line, False
        target = self._links[self._picked][1]
        return [(text, "reverse blue" if style == LINK and text in target else style) for text, style in line], True

    def clicked(self, y: int, event: events.Click) -> None:
        if y < len(self._rows):
            source, line = self._rows[y]
            under = [
                text
                for at, (text, style) in enumerate(line)
                if style == LINK and 0 <= event.x - 1 - length(line[:at]) < len(text)
            ]
            for at, target in self._links:
                if at == source and under and under[0] in target:
                    self.app.call_later(self.shell.follow_link, target)
                    return

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return {"pick": bool(self._links), "follow": 0 <= self._picked < len(self._links)}.get(action, True)

    def action_step(self, lines: int) -> None:
        if self._is_menu and 0 <= self._picked + lines < len(self._links) and self._is_on_screen(self._picked):
            self.action_pick(lines)
        else:
            self.scroll_lines_to(self.top + lines)

    def _row_of(self, link: int) -> int:
        while self._wrapped <= self._links[link][0] and self.size.width:
            self._wrap(len(self._rows) + 1)
        return next((y for y, (source, _) in enumerate(self._rows) if source == self._links[link][0]), 0)

    def _is_on_screen(self, link: int) -> bool:
        return self.top <= self._row_of(link) < self.top + self.size.height

    def action_page(self, pages: int) -> None:
        self.scroll_lines_to(self.top + pages * max(self.size.height - 1, 1))

    def action_first(self) -> None:
        self.scroll_lines_to(0)

    def action_last(self) -> None:
        self.scroll_lines_to(sys.maxsize // 2)

    def action_pick(self, step: int) -> None:
        self._picked = (max(self._picked, -1 if step > 0 else 0) + step) % len(self._links)
        self.reveal(row := self._row_of(self._picked), row + 1)
        self.refresh_bindings()

    async def action_follow(self) -> None:
        await self.shell.follow_link(self._links[self._picked][1])
