"""A pane that draws only the lines on screen."""

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.content import Content
from textual.geometry import Region
from textual.strip import Strip

from hooktrail.present.lines import Line, flat
from hooktrail.ui.widgets.drawing import strip
from hooktrail.ui.widgets.part import Part

WHEEL_LINES = 3


class Scroller(Part, can_focus=True):
    """It draws its own scrollbar.

    A ScrollView lays the screen out again whenever it grows, which a live list always does.
    """

    ALLOW_SELECT = False
    COMPONENT_CLASSES = {"scroller--cursor", "scroller--bar"}

    def __init__(self, title: str = "", id: str | None = None) -> None:
        super().__init__(id=id)
        self.top = 0
        self._title = ""
        self._is_dragging = False
        self.set_title(title)

    def set_title(self, title: str) -> None:
        if title != self._title:
            self._title, self.border_title = title, Content(flat(title))

    @property
    def line_count(self) -> int:
        raise NotImplementedError

    def line_at(self, y: int, width: int) -> tuple[Line, bool]:
        """The line, and whether the cursor is on it."""
        raise NotImplementedError

    def clicked(self, y: int, event: events.Click) -> None:
        raise NotImplementedError

    @property
    def last_top(self) -> int:
        return max(self.line_count - self.size.height, 0)

    def scroll_lines_to(self, top: int) -> None:
        self.top = min(max(top, 0), self.last_top)
        self.refresh()

    def reveal(self, first: int, last: int) -> None:
        if self.size.height:
            self.top = min(max(min(self.top, first), last - self.size.height + 1, 0), self.last_top)
        self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        self._base = self.rich_style
        self._highlight = self._base + Style(bgcolor=self.get_component_rich_style("scroller--cursor").bgcolor)
        self._bar = self._base + Style(color=self.get_component_rich_style("scroller--bar").color)
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        width, height = self.size
        line, is_current = self.line_at(self.top + y, width - 2)
        drawn = strip(
            [("▌" if is_current else " ", "blue"), *line], width - 1, self._highlight if is_current else self._base
        )
        thumb = max(height * height // max(self.line_count, 1), 1)
        start = self.last_top and round(self.top * (height - thumb) / self.last_top)
        return Strip([*drawn, Segment("▐" if self.last_top and start <= y < start + thumb else " ", self._bar)], width)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        event.stop()
        self.scroll_lines_to(self.top + WHEEL_LINES)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        event.stop()
        self.scroll_lines_to(self.top - WHEEL_LINES)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if self.last_top and event.x >= self.size.width - 1:
            self._is_dragging = True
            self.capture_mouse()
            self.on_mouse_move(event)

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        if self._is_dragging:
            self.scroll_lines_to(round((event.y - self.gutter.top) * self.last_top / max(self.size.height - 1, 1)))

    def on_mouse_up(self) -> None:
        self._is_dragging = False
        self.release_mouse()

    def on_click(self, event: events.Click) -> None:
        if (offset := event.get_content_offset(self)) and offset.x < self.size.width - 1:
            self.clicked(self.top + offset.y, event)
