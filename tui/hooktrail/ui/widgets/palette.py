"""Textual's command palette, without two of its crashes."""

from textual.await_complete import AwaitComplete
from textual.command import CommandPalette
from textual.widgets import OptionList


class Palette(CommandPalette):
    def dismiss(self, result: None = None) -> AwaitComplete:
        """A click on a command can count as a click outside as well, and close the palette twice."""
        return super().dismiss(result) if self.app.screen is self else AwaitComplete()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        """Paging a list that has not been laid out raises."""
        options = self.query(OptionList)
        return action != "command_list" or any(one.option_count and one.visible and one.size for one in options)
