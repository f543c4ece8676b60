"""Styled lines. They are plain data, never markup; whoever draws one passes its text through `visible`."""

from collections.abc import Iterable

from rich.cells import cell_len, set_cell_size

from hooktrail.text import one_line, plural, visible

Span = tuple[str, str]  # the text, and its style: a terminal colour, `bold`, `dim`, `italic`, `underline`, or LINK
Line = list[Span]

LINK = "underline blue"
MAX_LINES, MAX_CHARS = 200, 12_000


def flat(text: str) -> str:
    return visible(one_line(text))


def fit(text: str, width: int, right: bool = False) -> str:
    """The text on one line, padded or cut to exactly this many cells."""
    text = flat(text)
    length = len(text) if text.isascii() else cell_len(text)
    if length > width:
        return set_cell_size(text, width - 1) + "…" if width > 0 else ""
    return " " * (width - length) + text if right else text + " " * (width - length)


def excerpt(text: str, max_lines: int = MAX_LINES, max_chars: int = MAX_CHARS) -> tuple[str, list[Line]]:
    """As much of the text as is worth drawing, and a line that says what was left off."""
    text = text.rstrip()
    kept = "\n".join(text[:max_chars].split("\n")[:max_lines])
    return kept, [[(f"… {plural(len(text) - len(kept), 'more character')}", "dim")]] * (len(kept) < len(text))


def paragraph(text: str, style: str = "", max_lines: int = MAX_LINES, max_chars: int = MAX_CHARS) -> list[Line]:
    kept, rest = excerpt(text, max_lines, max_chars)
    return [[(line, style)] for line in visible(kept).split("\n")] + rest if kept else []


def section(title: str, lines: list[Line]) -> list[Line]:
    return [[], [(title, "bold dim")], *lines] if lines else []


def field(name: str, *spans: Span) -> Line:
    return [(f"{name:<9}", "dim"), *((one_line(text, 2000), style) for text, style in spans)]


def plain(lines: Iterable[Line]) -> str:
    return "\n".join(visible("".join(text for text, _ in line)).rstrip() for line in lines)
