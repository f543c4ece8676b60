"""What hooktrail needs of any Textual app: keys taken in order, the error behind a crash, and a sturdy palette."""

import sys
from collections.abc import Callable
from typing import Protocol, runtime_checkable

from textual import events
from textual.app import App
from textual.theme import ThemeProvider


@runtime_checkable
class TextField(Protocol):
    """Textual's Input, which is slow to import."""

    def insert_text_at_cursor(self, text: str) -> None: ...


class OrderlyApp(App[None]):
    ALLOW_SELECT = False  # with it, Textual raises on a click on a widget that has just gone, such as a toast
    crash: BaseException | None = None

    @property
    def is_typing(self) -> bool:
        return isinstance(self.focused, TextField)

    @property
    def is_covered(self) -> bool:
        """Whether a sheet or the palette is in front."""
        return len(self.screen_stack) > 1

    def if_running(self, callback: Callable[[], object]) -> Callable[[], None]:
        """For a timer or a thread. The app's own callbacks can still come after its widgets have gone."""

        def call() -> None:
            if self.is_running:
                callback()

        return call

    async def on_event(self, event: events.Event) -> None:
        if isinstance(event, events.Key) and await self._take_key(event):
            return
        await super().on_event(event)

    async def _take_key(self, event: events.Key) -> bool:
        """Acts on a key before the next is routed. Returns whether it did.

        Left to bubble, keys that arrive together go to the pane that had the focus before the first of them moved it.
        """
        if event.is_forwarded or self.is_covered:
            return False
        if event.is_printable and event.character and isinstance(self.focused, TextField):
            self.focused.insert_text_at_cursor(event.character)
            return True
        active = self.screen.active_bindings.get(event.key)
        if active and active.enabled and await self.run_action(active.binding.action, active.node):
            self.app_focus = True
            return True
        return False

    def bell(self) -> None:
        """Textual rings while it handles a crash, and keeps the error private. This is the one chance to see it."""
        if self.crash is None and self.return_code:
            self.crash = sys.exception()
        super().bell()

    def action_command_palette(self) -> None:
        from hooktrail.ui.widgets.palette import Palette

        if not self.is_covered:
            self.push_screen(Palette(id="--command-palette"))

    def search_themes(self) -> None:
        from hooktrail.ui.widgets.palette import Palette

        self.push_screen(Palette(providers=[ThemeProvider], placeholder="Search for themes…"))
