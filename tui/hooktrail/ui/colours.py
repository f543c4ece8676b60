"""Lines name terminal colours. These are their values, chosen to read well on any dark or light theme."""

from rich.terminal_theme import TerminalTheme


def _palette(background: str, foreground: str, colours: str) -> TerminalTheme:
    """The colours are red, green, yellow, blue, magenta and cyan."""
    back, fore, *named = (tuple(bytes.fromhex(colour)) for colour in (background, foreground, *colours.split()))
    return TerminalTheme(back, fore, [back, *named, fore])  # type: ignore[arg-type, list-item]


DARK = _palette("121212", "e0e0e0", "ff6b6b 69db7c ffd43b 74b0fc e599f7 4dd4e0")
LIGHT = _palette("ffffff", "1f1f1f", "c01c28 1a7032 8a5a00 1c5fc4 9c27b0 00707d")
