"""A transcript event with its attribution: what is attached, what was passed over, and when."""

from hooktrail.analysis.chain import lead_of
from hooktrail.analysis.inquiry import Candidate
from hooktrail.claude.calls import tool_label
from hooktrail.claude.commands import short_name
from hooktrail.model.entry import PERMISSION, Entry
from hooktrail.model.events import Event
from hooktrail.present.entries import mark_of, short_id, speaker_of, verdict
from hooktrail.present.lines import LINK, Line, field, fit, flat, section
from hooktrail.service.inquiry import Inquiry
from hooktrail.times import local, span

_KINDS = {
    "prompt": ("❯ prompt", "bold blue"),
    "brief": ("❯ brief", "blue"),
    "reply": ("‹ reply", "dim"),
    "compaction": ("≡ compact", "magenta"),
    "notice": ("· notice", "dim"),
    "hook": ("⚙ hook", "yellow"),
    "orphan": ("? result", "dim"),
}
_OUTCOME_STYLES = {"blocked": "red", "failed": "yellow", "interrupted": "yellow", "pending": "cyan"}


def event_head(event: Event) -> tuple[str, str]:
    return _KINDS.get(event.kind) or ("▪ " + tool_label(event.tool or ""), "bold")


def event_line(event: Event, entries: list[Entry], width: int, fold: str, depth: int) -> Line:
    """A row of the transcript. The gutter marks an event that a hook, rule or person spoke about."""
    spoken = [entry for entry in entries if entry.says_something]
    mark = mark_of(lead_of(spoken)) if spoken else None
    gutter = (f"{mark.symbol}{min(len(spoken), 9) if len(spoken) > 1 else ' '} ", mark.style) if mark else ("   ", "")
    head, style = event_head(event)
    line = [gutter, (local(event.ts_ms, "%H:%M:%S ") + "│ " * min(depth, 5), "dim")]
    line += [(fit(head, max(9, min(len(head), width // 4))) + " ", style), (fold, "blue")]
    outcome = next((entry.outcome for entry in entries if entry.outcome), "").rjust(8)
    hooks = ", ".join(dict.fromkeys(short_name(run.command) for run in event.runs if run.command))
    room = width - sum(len(text) for text, _ in line) - len(outcome) - 1
    hooks = (
        fit(f" ⚙ {hooks}", min(len(hooks) + 3, max(room - len(event.text), 0)))
        if hooks and room - len(event.text) > 8
        else ""
    )
    line += [(fit(event.text, room - len(hooks)), "bold" if event.kind == "prompt" else ""), (hooks + " ", "dim")]
    return [*line, (outcome, _OUTCOME_STYLES.get(outcome.strip(), "dim"))]


def time_line(it: Inquiry, width: int) -> list[Line]:
    """The event's span as a bar, with each row's number where it was stamped. Far rows are pinned to the edges."""
    event, width = it.event, max(width, 20)
    margin = max(event.last_ms - event.ts_ms, 200)
    start, length = event.ts_ms - margin, event.last_ms - event.ts_ms + 2 * margin

    def column(ts_ms: int) -> int:
        return min(max((ts_ms - start) * (width - 1) // length, 0), width - 1)

    first, last = column(event.ts_ms), column(event.last_ms)
    bar = "├" + "─" * (last - first - 1) + "┤" if last > first else "│"
    cells: Line = [(" ", "")] * width
    for number, one in enumerate(candidates(it)[:9], 1):
        free = [at for at, (text, _) in enumerate(cells) if text == " "]
        ts_ms = one.entry.ts_ms
        spot = min(free, key=lambda at: abs(at - column(ts_ms)))
        cells[spot] = (str(number), mark_of(one.entry).style if one in it.attached else "dim")
    name = "call" if event.kind == "call" else event.kind
    end = f"{'result' if event.result else 'last record'} +{span(event.last_ms - event.ts_ms)}" if last > first else ""
    legend = name.rjust(first + 1) + " " * max(last - first - 1, 1) + end
    return [
        cells,
        [("·" * first, "dim"), (bar, "bold"), ("·" * (width - first - len(bar)), "dim")],
        [(legend[:width], "dim")],
    ]


def candidates(it: Inquiry) -> list[Candidate]:
    return it.attached + it.passed


def candidate_lines(it: Inquiry, at: int) -> list[Line]:
    one, is_attached = candidates(it)[at], at < len(it.attached)
    entry = one.entry
    name = [(f"{at + 1} ", "dim"), *verdict(entry), (flat(speaker_of(entry) or PERMISSION) + " ", "bold")]
    grade = (f"  {entry.attribution}: ", "green") if is_attached else ("  passed over: ", "yellow")
    return [[*name, (short_id(entry.id), LINK), (" " + flat(entry.message or ""), "")], [grade, (flat(one.reason), "")]]


def findings_of(it: Inquiry) -> list[Line]:
    """Why no row matches, and where the plain lookups disagree."""
    plain = [[(f"{question}: ", "dim"), (answer or "nothing", "")] for question, answer in it.plain]
    return section("No ledger row matches", [[(flat(it.cause), "")]] if it.cause else []) + section(
        "The plain lookup differs", plain
    )


def controls(it: Inquiry) -> Line:
    return field("window", (span(it.window_ms), "bold"), ("   kind ", "dim"), (it.kind or "any", "bold"))


def inquiry_lines(it: Inquiry, width: int) -> list[Line]:
    head, style = event_head(it.event)
    lines = [[(flat(head) + " ", style), (flat(it.event.text), "")], controls(it), [], *time_line(it, width), []]
    return lines + [line for at in range(len(candidates(it))) for line in candidate_lines(it, at)] + findings_of(it)


def inquiry_dict(it: Inquiry) -> dict[str, object]:
    event = it.event
    named = {"session_id": it.session_id, "event_uuid": event.place.uuid, "kind": event.kind, "ts_ms": event.ts_ms}
    return {
        "event": named | {"tool_use_id": event.id if event.kind == "call" else None, "summary": event.text},
        "window_ms": it.window_ms,
        "kind": it.kind,
        "attached": [one.entry.as_dict() | {"reason": one.reason} for one in it.attached],
        "passed_over": [one.entry.as_dict() | {"reason": one.reason} for one in it.passed],
        "plain": [{"lookup": question, "id": answer} for question, answer in it.plain],
        "cause": it.cause,
    }
