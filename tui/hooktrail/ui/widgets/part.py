"""The base of our widgets."""

from typing import cast

from textual.widget import Widget

from hooktrail.ui.shell import Shell


class Part(Widget):
    @property
    def shell(self) -> Shell:
        return cast(Shell, self.app)

    def take_focus(self) -> None:
        """Moves the focus at once. `focus` would queue the move behind the next key."""
        self.screen.set_focus(self, scroll_visible=False)

    @property
    def is_current(self) -> bool:
        """Whether it has the focus. `has_focus` learns of that a little later."""
        return self.screen.focused is self
