"""Explains attribution in words: why a row is on an event, and why its neighbours are not."""

from collections.abc import Iterable

from msgspec import Struct

from hooktrail.analysis.attribution import Attributor, Link, digests_of, distance, end_of
from hooktrail.analysis.kinds import is_about_a_call
from hooktrail.model.entry import TRACE, Entry
from hooktrail.model.events import Event
from hooktrail.times import span

LISTED = 8


class Candidate(Struct, frozen=True):
    entry: Entry
    reason: str


def _timing(row: Entry, event: Event) -> str:
    noun = {"call": "the call", "reply": "the reply", "prompt": "the prompt"}.get(event.kind, "the event")
    if row.ts_ms < event.ts_ms:
        return f"{span(event.ts_ms - row.ts_ms)} before {noun}"
    if event.kind != "call":
        return f"{span(row.ts_ms - event.ts_ms)} after {noun}"
    if row.ts_ms <= end_of(event):
        return f"{span(row.ts_ms - event.ts_ms)} into the call"
    return f"{span(row.ts_ms - event.last_ms)} after the call ended"


def reason_for(entry: Entry, event: Event | None) -> str:
    """Why the entry has the grade that it has."""
    if entry.row_id is None:
        return "read from the transcript's own record"
    if entry.attribution == "exact":
        return "the row names its event" if entry.event_uuid else "the row names its call"
    if event is None:
        return (
            "a trace stands by itself"
            if entry.event == TRACE
            else "no transcript event fits it, or none has been written yet"
        )
    timing = _timing(entry, event)
    if not is_about_a_call(entry):
        return f"the nearest {'occasion for ' + entry.event if event.occasion == entry.event else 'event'}, {timing}"
    if entry.tool_digest not in digests_of(event):
        return f"same tool but {'another' if entry.tool_digest else 'no'} digest, {timing}"
    notes = [f"same digest, {timing}"]
    if entry.tool_digest != event.digest:
        notes.append(
            "the path was expanded" if entry.tool_digest == event.expanded_digest else "a hook rewrote the input"
        )
    if entry.attribution == "likely" and event.ts_ms <= entry.ts_ms <= end_of(event):
        notes.append("one of identical parallel calls")
    return "; ".join(notes)


def _why_not(row: Entry, link: Link | None, event: Event, window_ms: int) -> str | None:
    """None for a row that was never a candidate."""
    is_twin = row.tool_digest in digests_of(event)
    is_alike = row.event == event.occasion or (row.tool_name == event.tool and distance(event, row.ts_ms) == 0)
    if not (is_twin or is_alike) or row.event == TRACE:
        return None
    timing = _timing(row, event)
    if distance(event, row.ts_ms) > window_ms:
        return f"outside the window, {timing}"
    if link is None:
        return f"{timing}, and it does not fit what became of this one"
    if event.kind != "call":
        return f"nearer to another {link.event.kind}, {timing}"
    return f"another identical call's, {timing}" if is_twin else f"another digest: it is on `{link.event.text}`"


def weigh(event: Event, rows: Iterable[Entry], attributor: Attributor) -> tuple[list[Candidate], list[Candidate]]:
    """The rows that are the event's, and the nearest of those that were passed over."""
    attached, passed = [], []
    for row in rows:
        link = attributor.link(row)
        row.attribution = link.grade if link else row.attribution
        if link and link.event.id == event.id:
            attached.append(Candidate(row, reason_for(row, event)))
        elif why := _why_not(row, link, event, attributor.window_ms):
            passed.append(Candidate(row, why))
    nearest = sorted(passed, key=lambda one: distance(event, one.entry.ts_ms))[:LISTED]
    return attached, sorted(nearest, key=lambda one: one.entry.position)


def hook_event_of(event: Event) -> str:
    return "PreToolUse" if event.kind in ("call", "orphan") else event.occasion


def likeliest_cause(event: Event, has_ledger: bool, beat: tuple[int, int] | None, kind: str | None) -> str:
    """Why no row is the event's. `beat` is the first and last heartbeat for its hook event."""
    hook_event = hook_event_of(event)
    if not hook_event:
        return "No hook runs for an event of this kind."
    if not has_ledger:
        return "There is no ledger, so only the transcript can speak. `hooktrail install` starts one."
    if event.result and event.result.is_unhooked:
        return "The client refused the call before any hook could run."
    if beat is None:
        return f"There is no heartbeat for {hook_event} in this session: no dispatcher ran for it."
    if beat[1] < event.ts_ms:
        return (
            f"The last heartbeat for {hook_event} was {span(event.ts_ms - beat[1])} earlier: no dispatcher "
            "ran for this."
        )
    return f"The hook ran and said nothing{f' of kind {kind}' if kind else ''}: {hook_event} has heartbeats."
