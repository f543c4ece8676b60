"""Heartbeat cells and findings, as lines."""

import os
import re

from hooktrail.claude.commands import without_project_variable
from hooktrail.clock import age
from hooktrail.model.finding import COMMENT, Finding
from hooktrail.model.health import Cell, CellState, Checkup, Diagnosis
from hooktrail.present.entries import short_id
from hooktrail.present.lines import Line, Link, Span, fit, flat
from hooktrail.text import one_line, plural, visible

CELL_WIDTH = 14
_MESSAGE_CHARS = 2000
_LINKED_ENTRIES = 6
_LOOKS = {
    CellState.HEALTHY: ("●", "green"),
    CellState.NOT_WIRED: ("·", "dim"),
    CellState.UNKNOWN: ("?", "dim"),
    CellState.NO_OCCASION: ("○", "cyan"),
    CellState.NO_EVIDENCE: ("?", "blue"),
    CellState.SILENT: ("✗", "bold red"),
    CellState.STOPPED: ("■", "bold red"),
}


def _readable(text: str) -> str:
    """On one line, with paths as short as they can be."""
    home = re.escape(os.path.expanduser("~"))
    return visible(one_line(re.sub(rf"(?<!\S){home}/", "~/", without_project_variable(text)), _MESSAGE_CHARS))


def cell_span(cell: Cell) -> Span:
    """A healthy cell has its count and its age."""
    symbol, style = _LOOKS[cell.state]
    if cell.last_ms is None:
        return f"{symbol} {cell.state}", style
    short_age = age(cell.last_ms).replace(" ", "").replace("min", "m")
    if cell.state == CellState.HEALTHY:
        return f"{symbol} {cell.count} · {short_age}", style
    return f"{symbol} {cell.state} {short_age}", style


def cell_lines(cell: Cell) -> list[Line]:
    symbol, style = _LOOKS[cell.state]
    lines: list[Line] = [[(f"{symbol} {flat(cell.event)}: {cell.state}", "bold " + style.removeprefix("bold "))]]
    if cell.finding:
        lines += [*finding_lines(cell.finding), []]
    return [*lines, *([(_readable(line), "")] for line in cell.evidence)]


def matrix_lines(checkup: Checkup) -> list[Line]:
    if not checkup.sessions:
        return [[("No sessions yet.", "")]]
    widths = {event: max(CELL_WIDTH, min(len(event), 24)) + 1 for event in checkup.events}
    lines: list[Line] = [[(fit("session", 22), "bold"), *((fit(event, widths[event]), "bold") for event in widths)]]
    for health in checkup.sessions:
        line = [(fit(health.session.id[:8], 9), "dim"), (fit(health.session.name, 12) + " ", "")]
        for event, width in widths.items():
            text, style = cell_span(health.cell(event))
            line.append((fit(text, width), style))
        lines.append(line)
        if wait := health.waiting:
            lines.append([(f"  waits for its user ({age(wait.since_ms)}): {flat(wait.call.text)}", "yellow")])
    return lines


def finding_head(finding: Finding) -> Line:
    return [(f"⚠ {finding.finding} ", "bold magenta"), (_readable(finding.message), "")]


def _fix_lines(fix: str) -> list[Line]:
    """What is to be pasted is neither shortened nor cut."""
    sentence, *to_paste = visible(fix).split("\n")
    lines: list[Line] = [[("  Fix: ", "bold"), (sentence, "")]]
    for line in to_paste:
        lines.append([("    " + line, "dim" if line.startswith(COMMENT) else "cyan")])
    return lines


def finding_lines(finding: Finding) -> list[Line]:
    lines = [finding_head(finding), *([("  " + _readable(line), "dim")] for line in finding.evidence)]
    if finding.decision_ids:
        links: Line = [("  entries:", "dim")]
        for entry_id in finding.decision_ids[-_LINKED_ENTRIES:]:
            links += [(" ", ""), (short_id(entry_id), Link(entry_id))]
        lines.append(links)
    return [*lines, *_fix_lines(finding.fix)]


def _other_names(finding: Finding, findings: list[Finding]) -> Line:
    """Of the findings that only repeat this one."""
    others = [
        one.finding
        for one in findings
        if one.repeats == finding.finding and (one.file, one.hook) == (finding.file, finding.hook)
    ]
    return [(f" (also {', '.join(dict.fromkeys(others))})", "dim")] if others else []


def diagnosis_lines(diagnosis: Diagnosis) -> list[Line]:
    """A fault that a newer session has too gets only its headline."""
    by_session: dict[str | None, list[Finding]] = {}
    for finding in diagnosis.findings:
        by_session.setdefault(finding.session_id, []).append(finding)
    lines: list[Line] = []
    explained_in: dict[tuple[str | None, ...], str | None] = {}
    for session_id, findings in by_session.items():
        one = diagnosis.sessions.get(session_id or "")
        lines.append([(flat(f"{one.name} · {one.id}") if one else "Settings", "bold")])
        for finding in findings:
            if finding.repeats:
                continue
            head, *rest = finding_lines(finding)
            lines.append([*head, *_other_names(finding, findings)])
            fault = (finding.finding, finding.hook, finding.event, finding.file, finding.fix.partition("\n")[0])
            if explained_in.setdefault(fault, session_id) == session_id:
                lines += rest
            lines.append([])
    count = sum(not finding.repeats for finding in diagnosis.findings)
    return [*lines, [(f"{plural(count, 'finding')} in {plural(diagnosis.session_count, 'session')}.", "bold")]]
