"""A pane that draws only the lines on screen."""

from itertools import islice

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding
from textual.content import Content
from textual.geometry import Region
from textual.strip import Strip

from hooktrail.present.lines import Line, flat
from hooktrail.ui.widgets.drawing import strip
from hooktrail.ui.widgets.part import Part

WHEEL_LINES, FEW_ROWS = 3, 8


class Scroller(Part, can_focus=True):
    """It draws its own scrollbar.

    Textual's ScrollView lays the screen out again whenever it grows, which a live list always does. A new row then
    took 8 ms to draw, against 2 ms.
    """

    BINDINGS = [
        Binding("j,down", "step(1)", show=False),
        Binding("k,up", "step(-1)", show=False),
        Binding("pagedown,ctrl+d", "page(1)", show=False),
        Binding("pageup,ctrl+u", "page(-1)", show=False),
        Binding("g,home", "first", show=False),
        Binding("G,end", "last", show=False),
    ]
    COMPONENT_CLASSES = {"scroller--cursor", "scroller--bar"}

    def __init__(self, title: str = "", id: str | None = None) -> None:
        super().__init__(id=id)
        self.top = 0
        self._title = ""
        self._is_dragging = self._is_redraw_due = False
        self._drawn: dict[int, tuple[Line, bool, bool]] = {}
        self.set_title(title)

    def set_title(self, title: str) -> None:
        if title != self._title:
            self._title = title
            self.border_title = Content(f" {flat(title)} ") if title else None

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
        self.redraw()

    def reveal(self, first: int, last: int) -> None:
        if self.size.height:
            self.top = min(max(min(self.top, first), last - self.size.height + 1, 0), self.last_top)
        self.redraw()

    def render_lines(self, crop: Region) -> list[Strip]:
        self._base = self.rich_style
        self._highlight = self._base + Style(bgcolor=self.get_component_rich_style("scroller--cursor").bgcolor)
        self._bar = self._base + Style(color=self.get_component_rich_style("scroller--bar").color)
        return super().render_lines(crop)

    def _state(self, y: int) -> tuple[Line, bool, bool]:
        """What is on a row of the screen: its line, the cursor, the scrollbar's thumb."""
        width, height = self.size
        line, is_current = self.line_at(self.top + y, width - 2)
        return line, is_current, y in self._thumb(height)

    def _thumb(self, height: int) -> range:
        """The rows of the screen that the scrollbar's thumb covers."""
        if not self.last_top:
            return range(0)
        size = max(height * height // self.line_count, 1)
        start = round(self.top * (height - size) / self.last_top)
        return range(start, start + size)

    def redraw(self) -> None:
        """Repaints only the rows that differ, which in a paused list is hardly any."""
        if not self._is_redraw_due:
            self._is_redraw_due = self.call_later(self._redraw)

    def _redraw(self) -> None:
        self._is_redraw_due = False
        width, height = self.size
        stale = list(islice((y for y in range(height) if self._state(y) != self._drawn.get(y)), FEW_ROWS + 1))
        if len(stale) > FEW_ROWS:
            self.refresh()
        elif stale:
            self.refresh(*(Region(0, y, width, 1) for y in stale))

    def render_line(self, y: int) -> Strip:
        line, is_current, has_thumb = self._drawn[y] = self._state(y)
        width, base = self.size.width, self._highlight if is_current else self._base
        drawn = strip([("▌" if is_current else " ", "blue"), *line], width - 1, base)
        return Strip([*drawn, Segment("▐" if has_thumb else " ", self._bar)], width)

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
