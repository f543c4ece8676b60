"""Turns styled lines into what Textual draws. All outside text reaches the screen through here."""

from functools import lru_cache

from rich.cells import cell_len
from rich.segment import Segment
from rich.style import Style
from rich.text import Text
from textual.strip import Strip

from hooktrail.present.lines import Line
from hooktrail.text import visible


@lru_cache(maxsize=512)
def _style(base: Style, name: str) -> Style:
    return base + Style.parse(name) if name else base


def strip(line: Line, width: int, base: Style) -> Strip:
    texts = ((visible(text).replace("\n", " ").expandtabs(4), style) for text, style in line)
    drawn = Strip([Segment(text, _style(base, style)) for text, style in texts if text])
    if drawn.cell_length > width > 0:
        return Strip([*drawn.crop(0, width - 1), Segment("…", base)], width)
    return drawn.adjust_cell_length(width, base)


def fold_mark(is_open: bool) -> str:
    return "▾ " if is_open else "▸ "


def length(line: Line) -> int:
    return sum(cell_len(visible(text)) for text, _ in line)


def wrapped(line: Line, width: int) -> list[Line]:
    """Breaks a line between words. What follows hangs under the text, past any indent or field name."""
    line = [(visible(text).expandtabs(4), style) for text, style in line]
    if length(line) <= width or width < 10:
        return [line]
    from rich.console import Console

    first = line[0][0]
    is_field = len(line) > 1 and len(first) == 9 and first.endswith(" ")
    indent = min(len(first) if is_field else len(first) - len(first.lstrip(" ")), width // 3)
    lead, body = (first[:indent], line[0][1]), Text.assemble((first[indent:], line[0][1]), *line[1:])
    parts = body.wrap(Console(width=width), width - indent, overflow="fold")
    return [[lead if at == 0 else (" " * indent, ""), *_spans(part)] for at, part in enumerate(parts)]


def _spans(text: Text) -> Line:
    line, done = [], 0
    for start, end, style in text.spans:
        line += [(text.plain[done:start], ""), (text.plain[start:end], str(style))]
        done = end
    return [*line, (text.plain[done:], "")]
