"""Lines name terminal colours. These are their values, chosen to read well on any dark or light theme."""

from rich.color import parse_rgb_hex
from rich.terminal_theme import TerminalTheme


def _palette(*, background: str, foreground: str, colours: list[str]) -> TerminalTheme:
    """The colours are red, green, yellow, blue, magenta and cyan."""
    return TerminalTheme(
        background=parse_rgb_hex(background),
        foreground=parse_rgb_hex(foreground),
        normal=[parse_rgb_hex(colour) for colour in (background, *colours, foreground)],
    )


DARK = _palette(
    background="121212", foreground="e0e0e0", colours=["ff6b6b", "69db7c", "ffd43b", "74b0fc", "e599f7", "4dd4e0"]
)
LIGHT = _palette(
    background="ffffff", foreground="1f1f1f", colours=["c01c28", "1a7032", "8a5a00", "1c5fc4", "9c27b0", "00707d"]
)
