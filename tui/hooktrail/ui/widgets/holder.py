"""Widgets that only lay out others."""

from textual.geometry import Region
from textual.strip import Strip
from textual.widget import Widget


class Holder(Widget):
    def render_lines(self, crop: Region) -> list[Strip]:
        """The screen shows through. Textual would fill each holder with blanks for every frame, at 0.3 ms apiece."""
        return []


class Panes(Holder):
    """A list and its side pane."""

    DEFAULT_CSS = "Panes { width: 1fr; height: 1fr; overflow: hidden hidden; }"

    def __init__(self, *panes: Widget) -> None:
        super().__init__(*panes, classes="panes")
