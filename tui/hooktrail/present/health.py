"""Heartbeat cells, findings and hooks' figures, as lines."""

import os
import re
from collections.abc import Callable
from typing import NamedTuple

from hooktrail.analysis import health
from hooktrail.analysis.figures import HOOK, Figures
from hooktrail.analysis.health import Cell
from hooktrail.claude.commands import without_project_variable
from hooktrail.clock import age
from hooktrail.model.finding import Finding
from hooktrail.present.entries import short_id
from hooktrail.present.lines import LINK, Line, fit, flat
from hooktrail.text import plural
from hooktrail.times import local, span

CELL_WIDTH = 14
_STATES = {
    health.HEALTHY: ("●", "green"),
    health.NOT_WIRED: ("·", "dim"),
    health.NO_OCCASION: ("○", "cyan"),
    health.NO_EVIDENCE: ("?", "blue"),
    health.SILENT: ("✗", "bold red"),
    health.STOPPED: ("■", "bold red"),
}
_BARS = "▁▂▃▄▅▆▇"


def _said(text: str) -> str:
    home = os.path.expanduser("~")
    return flat(re.sub(rf"(?<!\S){re.escape(home)}/", "~/", without_project_variable(text)))


def cell_span(cell: Cell | None) -> tuple[str, str]:
    """A healthy cell shows its count, of how many were expected if that is more, and its age."""
    state = cell.state if cell else health.NOT_WIRED
    symbol, style = _STATES[state]
    if cell and cell.last_ms is not None:
        words = (
            state
            if state == health.STOPPED
            else f"{cell.count}{f'/{cell.expected}' * (cell.count < (cell.expected or 0))} ·"
        )
        return f"{symbol} {words} {age(cell.last_ms).replace(' ', '').replace('min', 'm')}", style
    return f"{symbol} {state}", style


def cell_lines(cell: Cell) -> list[Line]:
    symbol, style = _STATES[cell.state]
    head = [(f"{symbol} {flat(cell.event)}: {cell.state}", "bold " + style.removeprefix("bold "))]
    finding = [*finding_lines(cell.finding), []] if cell.finding else []
    return [head, *finding, *([(_said(line), "")] for line in cell.evidence)]


def finding_head(finding: Finding) -> Line:
    return [(f"⚠ {finding.finding} ", "bold magenta"), (_said(finding.message), "")]


def finding_lines(finding: Finding) -> list[Line]:
    lines = [finding_head(finding), *([("  " + _said(line), "dim")] for line in finding.evidence)]
    ids = [span for name in finding.decision_ids[-6:] for span in ((" ", ""), (short_id(name), LINK))]
    return [*lines, *[[("  entries:", "dim"), *ids]] * bool(ids), [("  Fix: ", "bold"), (flat(finding.fix), "")]]


def sparkline(counts: list[int]) -> str:
    top = max(counts, default=0)
    return "".join(_BARS[(count * len(_BARS) - 1) // top] if count else "·" for count in counts)


class Column(NamedTuple):
    title: str
    width: int
    value: Callable[[Figures], int | None]
    style: str = ""
    is_time: bool = False
    needs: int = 0  # the narrowest table that has room for it


COLUMNS = (
    Column("fires", 7, lambda row: row.fires),
    Column("blocks", 7, lambda row: row.blocks, "red"),
    Column("crashes", 8, lambda row: row.crashes, "magenta"),
    Column("timeouts", 9, lambda row: row.timeouts, "magenta", needs=110),
    Column("p50", 7, lambda row: row.p50_ms, is_time=True),
    Column("p95", 7, lambda row: row.p95_ms, is_time=True),
    Column("added", 7, lambda row: row.added_ms, "bold", is_time=True),
    Column("timed", 6, lambda row: row.timed_runs or None, "dim"),
)


def sorted_figures(rows: list[Figures], title: str) -> list[Figures]:
    """By a column, largest first, or by name."""
    column = next((column for column in COLUMNS if column.title == title), None)
    return sorted(rows, key=lambda row: (-(column.value(row) or 0) if column else 0, row.type, row.name.casefold()))


def _layout(width: int) -> tuple[int, int, list[Column]]:
    columns = [column for column in COLUMNS if width >= column.needs]
    spark = 13 if width >= 90 else 7
    return min(width - sum(column.width for column in columns) - spark, 60), spark, columns


def figures_head(width: int, sorted_by: str = "") -> Line:
    name, spark, columns = _layout(width)
    titles = [(fit("▾" * (c.title == sorted_by) + c.title, c.width, right=True), "bold") for c in columns]
    return [
        (fit("▾" * (sorted_by == "name") + "hook or rule", name), "bold"),
        *titles,
        (fit(" activity" if spark > 8 else " trend", spark), "bold"),
    ]


def figures_line(row: Figures, width: int) -> Line:
    name, spark, columns = _layout(width)
    label = flat(row.name)[: name - 1] + " "
    line = [(label, ""), (fit(", ".join(row.events) if row.type == HOOK else row.type, name - len(label)), "dim")]
    if not label.isascii():
        line = [(fit(label, name), "")]
    for column in columns if row.type == HOOK else columns[:2]:
        value = column.value(row)
        text = "–" if value is None else span(value) if column.is_time else f"{value:,}"
        line.append((fit(text, column.width, right=True), column.style if value else "dim"))
    if row.type != HOOK:
        answers = f"{row.approved} approved, {row.refused} refused" if row.approved is not None else "denied by a rule"
        line.append((fit(answers, sum(column.width for column in columns[2:]), right=True), "dim"))
    counts = row.activity if spark > 8 else [sum(row.activity[at : at + 2]) for at in range(0, len(row.activity), 2)]
    return [*line, (" " + sparkline(counts), "cyan")]


def figures_lines(row: Figures) -> list[Line]:
    """The row in words."""
    counts = [plural(row.fires, "fire"), plural(row.blocks, "block")]
    if row.type == HOOK:
        counts += [plural(row.crashes, "crash", "crashes"), plural(row.timeouts, "time-out")]
    elif row.approved is not None and row.refused is not None:
        counts = [
            f"{row.approved} approved",
            f"{row.refused} refused",
            f"{row.blocks - row.refused} with nobody to ask",
        ]
    lines = [[(flat(row.name) + " ", "bold"), (flat(f"{', '.join(counts)}. Last: {local(row.last_ms)}"), "")]]
    if row.type != HOOK:
        return lines
    if row.added_ms is None:
        return [*lines, [("No run was timed. `hooktrail install` times every run of a command hook.", "dim")]]
    added = f"It added {span(row.added_ms)} over {plural(row.timed_runs, 'timed run')}. "
    return [*lines, [(added, ""), ("Hooks run in parallel, so each wait is charged to the slowest alone.", "dim")]]
