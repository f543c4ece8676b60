"""What hooktrail needs of any Textual app: keys taken in order, the error behind a crash, and a sturdy palette."""

import sys

from textual import events
from textual.app import App
from textual.theme import ThemeProvider


class OrderlyApp(App[None]):
    crash: BaseException | None = None

    async def on_event(self, event: events.Event) -> None:
        """Acts on each key before the next is routed.

        Left to bubble, keys that arrive together go to the pane that had the focus before the first of them moved it.
        """
        if isinstance(event, events.Key) and not event.is_forwarded and len(self.screen_stack) == 1:
            if (
                event.is_printable
                and event.character
                and (type_in := getattr(self.focused, "insert_text_at_cursor", None))
            ):
                type_in(event.character)
                return
            active = self.screen.active_bindings.get(event.key)
            if active and active.enabled and await self.run_action(active.binding.action, active.node):
                self.app_focus = True
                return
        await super().on_event(event)

    def bell(self) -> None:
        self.crash = (
            self.crash or sys.exception()
        )  # Textual rings while it handles a crash, and keeps the error private
        super().bell()

    def action_command_palette(self) -> None:
        from hooktrail.ui.widgets.palette import Palette

        if len(self.screen_stack) == 1:
            self.push_screen(Palette(id="--command-palette"))

    def search_themes(self) -> None:
        from hooktrail.ui.widgets.palette import Palette

        self.push_screen(Palette(providers=[ThemeProvider], placeholder="Search for themes…"))
