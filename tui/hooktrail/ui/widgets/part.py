"""A widget that knows the app it is part of."""

from typing import TYPE_CHECKING, cast

from textual.widget import Widget

if TYPE_CHECKING:
    from hooktrail.ui.app import Hooktrail


class Part(Widget):
    @property
    def shell(self) -> "Hooktrail":
        return cast("Hooktrail", self.app)

    def take_focus(self) -> None:
        """At once, where `focus` would wait its turn behind the next key."""
        self.screen.set_focus(self, scroll_visible=False)

    @property
    def is_current(self) -> bool:
        """Whether it has the focus. `has_focus` learns of that a little later."""
        return self.screen.focused is self
