"""An entry in one line. A symbol and a word always go with a colour."""

from typing import NamedTuple

from hooktrail.claude.calls import tool_label
from hooktrail.model.entry import TRACE, Entry
from hooktrail.present.lines import Line, Span, fit, flat
from hooktrail.times import local


class Mark(NamedTuple):
    symbol: str
    word: str
    style: str


_ACTIONS = {
    "allow": Mark("✓", "allow", "green"),
    "block": Mark("✗", "block", "bold red"),
    "warn": Mark("!", "warn", "yellow"),
    "nudge": Mark("→", "nudge", "cyan"),
    "note": Mark("•", "note", "blue"),
}
_FAULTS = {"crashed": Mark("⚠", "crash", "bold magenta"), "timed_out": Mark("⚠", "timeout", "bold magenta")}
_BLOCKERS = {"rule": "rule", "user": "the user", "approval": "no approval", "classifier": "classifier"}
_SHORT_EVENTS = {"UserPromptSubmit": "Prompt", "SessionStart": "Session"}


def session_marker(is_live: bool, is_waiting: bool) -> Span:
    return ("◆ ", "bold yellow") if is_waiting else ("● ", "green") if is_live else ("○ ", "dim")


def short_id(entry_id: str) -> str:
    """A prefix that commands take."""
    short = entry_id.removeprefix("decision:")
    return short[:11] if short.startswith("t") else short


def mark_of(entry: Entry) -> Mark:
    if entry.hook_status in _FAULTS:
        return _FAULTS[entry.hook_status]
    if entry.action == "allow" and entry.outcome == "pending":
        return Mark("…", "pending", "cyan")
    if entry.event == TRACE:
        return Mark("◆", "trace", "blue")
    return _ACTIONS.get(entry.action) or Mark("?", entry.action, "")


def subject_of(entry: Entry) -> str:
    return tool_label(entry.tool_name) if entry.tool_name else _SHORT_EVENTS.get(entry.event, entry.event)


def speaker_of(entry: Entry) -> str:
    """Who spoke, or for a plain allow whatever is worth a glance."""
    if entry.event == TRACE:
        return entry.agent_id or ""
    if not entry.is_permission:
        return entry.kind
    if entry.blocked_by:
        return _BLOCKERS.get(entry.blocked_by, entry.blocked_by)
    if entry.outcome in ("failed", "interrupted"):
        return entry.outcome
    return "approved" if entry.allowed_by == "user" else ""


def verdict(entry: Entry) -> Line:
    mark = mark_of(entry)
    return [(f"{mark.symbol} {fit(mark.word, 7)} ", mark.style)]


def stream_line(entry: Entry, width: int, project: str | None = None) -> Line:
    """For a list on the screen. Where it spans sessions, each row has its day and its project."""
    subject, speaker = subject_of(entry), speaker_of(entry)
    line = [(local(entry.ts_ms, "%H:%M:%S " if project is None or width < 70 else "%b %d %H:%M:%S "), "dim")]
    if project is not None and width >= 60:
        line.append((fit(project, 8) + " ", "blue"))
    line += [*verdict(entry), (fit(subject, max(6, min(len(subject), width // 4))) + " ", "bold")]
    if entry.agent_id and entry.event != TRACE:
        line.append(("↳ ", "dim"))
    room = width - sum(len(text) for text, _ in line)
    tail = min(len(speaker) + 1, max(room // 3, room - len(entry.summary), 0)) if speaker else 0
    style = "dim" if entry.action == "allow" else mark_of(entry).style.removeprefix("bold ")
    return [
        *line,
        (fit(entry.summary, room - tail), ""),
        (" " + fit(speaker, tail - 1, right=True) if tail else "", style),
    ]


def list_line(entry: Entry) -> Line:
    """For the command line: nothing is cut, and the id comes first."""
    line = [(f"{short_id(entry.id):<11} {local(entry.ts_ms)} ", "dim"), *verdict(entry)]
    line += [(f"{flat(subject_of(entry)):<6} ", "bold"), (flat(entry.summary), "")]
    said = flat(entry.message or "")
    words = ": ".join(filter(None, (flat(speaker_of(entry)), said if said != line[-1][0] else "")))
    return [*line, (f"  ({words})", "dim")] if words else line
