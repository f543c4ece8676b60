"""A chain as lines with guides."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from hooktrail.analysis.chain import Node, walk
from hooktrail.model.entry import TRACE
from hooktrail.present.entries import mark_of, speaker_of, subject_of
from hooktrail.present.lines import Line, flat
from hooktrail.times import local

MAX_INDENT = 12  # deeper nodes show their depth as a number


class Row(NamedTuple):
    node: Node
    depth: int
    guide: str
    parent: Node | None


def rows(roots: list[Node], is_open: Callable[[Node], bool]) -> Iterator[Row]:
    trunks: list[str] = []
    path: list[Node] = []
    for node, depth, is_last in walk(roots, is_open):
        del path[depth:]
        if depth <= MAX_INDENT:
            guide = "".join(trunks[1:depth]) + ("└ " if is_last else "├ ") * bool(depth)
            trunks[depth:] = ["  " if is_last else "│ "]
        else:
            guide = "".join(trunks[1:MAX_INDENT]) + f"⋮{depth} "
        yield Row(node, depth, guide, path[-1] if path else None)
        path.append(node)


def _label(row: Row) -> Line:
    node, entry = row.node, row.node.entry
    if entry is None:
        lead, style = {"prompt": ("❯ ", "bold"), "agent": ("subagent ", "blue"), "session": ("", "bold blue")}.get(
            node.kind, ("", "dim")
        )
        when = (
            local(node.ts_ms, "  %Y-%m-%d %H:%M" if node.kind == "session" else "  %H:%M")
            if node.kind in ("session", "prompt")
            else ""
        )
        return [(lead + flat(node.text), style), (when, "dim")]
    mark = mark_of(entry)
    if node.kind == "call":
        is_blocked = entry.outcome == "blocked"
        word = ("blocked" if is_blocked else mark.word) + f" ×{node.repeats}" * (node.repeats > 1)
        said = [
            (flat(subject_of(entry)) + " ", "bold"),
            (flat(entry.summary), ""),
            ("  " + flat(speaker_of(entry)), "dim"),
        ]
        return [(f"{mark.symbol} {word} ", mark.style), *said]
    line = [(f"{mark.symbol} {flat(mark.word)} ", mark.style)]
    if entry.event == TRACE:
        refs = flat(" ".join(entry.entity_refs))
        return [
            *line,
            (flat(subject_of(entry)) + " ", "bold"),
            (flat(entry.summary), ""),
            (f"  {refs}  d{entry.row_id}", "dim"),
        ]
    is_under_call = row.parent is not None and row.parent.kind == "call"
    subject = flat(entry.event if is_under_call else subject_of(entry))
    return [*line, (flat(speaker_of(entry)) + " ", "bold"), (flat(entry.message or ""), ""), (f"  {subject}", "dim")]


def row_line(row: Row, toggle: str = "") -> Line:
    node = row.node
    inferred = [(f"⇢ {node.inferred} ", "italic cyan")] if node.inferred else []
    after = [(" (inferred)", "dim italic")] * bool(node.inferred) + [(f"  ⚠ {flat(node.flaw)}", "magenta")] * bool(
        node.flaw
    )
    return [(row.guide, "dim"), (toggle, "blue"), *inferred, *_label(row), *after]
