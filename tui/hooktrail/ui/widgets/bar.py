"""One line of chrome: the tabs at the top, the key hints at the bottom, a banner."""

from collections.abc import Callable

from textual import events
from textual.strip import Strip
from textual.widget import Widget

from hooktrail.present.lines import Line
from hooktrail.ui.widgets.drawing import length, strip

Item = tuple[Line, Callable[[], object] | None]  # what is drawn, and what a click on it does


class Bar(Widget):
    """Items on the left give way, from the last, to those on the right."""

    ALLOW_SELECT = False

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id=id)
        self._left: list[Item] = []
        self._right: list[Item] = []

    def show(self, left: list[Item], right: list[Item] | None = None) -> None:
        is_same = [line for line, _ in left + (right or [])] == [line for line, _ in self._left + self._right]
        self._left, self._right = left, right or []
        if not is_same:
            self.refresh()

    def _items(self) -> list[Item]:
        room = self.size.width - sum(length(line) for line, _ in self._right)
        shown: list[Item] = []
        for item in self._left:
            if length(item[0]) > room and shown:
                break
            shown.append(item)
            room -= length(item[0])
        return [*shown, ([(" " * room, "")], None), *self._right]

    def render_line(self, y: int) -> Strip:
        return strip([span for line, _ in self._items() for span in line], self.size.width, self.rich_style)

    def on_click(self, event: events.Click) -> None:
        x = event.x
        for line, act in self._items():
            if 0 <= x < length(line) and act:
                act()
            x -= length(line)
