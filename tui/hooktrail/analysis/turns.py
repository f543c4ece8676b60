"""Divides a session into turns."""

from bisect import bisect_right
from collections.abc import Mapping

from hooktrail.analysis.grouping import groups
from hooktrail.claude.hook_events import END_TURN, USER_PROMPT_SUBMIT
from hooktrail.model.entry import Entry
from hooktrail.model.events import Event
from hooktrail.model.session import Session
from hooktrail.model.turn import Turn
from hooktrail.times import DAY


def _starts_a_turn(event: Event) -> bool:
    """A prompt that a hook blocked does too, and so does a background task's notice."""
    return event.kind == "prompt" or event.occasion == USER_PROMPT_SUBMIT


def turns_of(
    session: Session, events: Mapping[int, Event], entries: list[Entry], starters: dict[str, str]
) -> list[Turn]:
    """`events` are by their anchors, oldest first."""
    turns: list[Turn] = []
    start_times: list[int] = []
    turn_by_event: dict[str, Turn] = {}

    def turn_at(ts_ms: int) -> Turn:
        return turns[max(bisect_right(start_times, ts_ms) - 1, 0)]

    for event in events.values():
        if not turns or (_starts_a_turn(event) and not event.agent):
            turns.append(Turn(id=event.id, session=session, starters=starters))
            start_times.append(event.ts_ms)
        # A subagent in the background can outlast the turn that started it.
        turn = turn_by_event.get(starters.get(event.agent or "", ""), turns[-1])
        turn.events.append(event)
        turn_by_event[event.id] = turn
    for entry in entries:
        attached_to = events.get(entry.anchor or 0)
        turn = turn_by_event[attached_to.id] if attached_to else turn_at(entry.ts_ms)
        turn.entries.append(entry)
    return turns


def days_of(session: Session, events: Mapping[int, Event], entries: list[Entry]) -> list[Turn]:
    """For a session whose prompts are gone, or were never known."""

    def day(entry: Entry) -> int:
        return (events.get(entry.anchor or 0) or entry).ts_ms // DAY

    days = []
    for same_day in groups(entries, day):
        anchors = dict.fromkeys(entry.anchor or 0 for entry in same_day)
        own_events = [events[anchor] for anchor in anchors if anchor in events]
        days.append(Turn(id=str(day(same_day[0])), session=session, events=own_events, entries=same_day))
    return days


def may_go_on(turn: Turn, is_last: bool) -> bool:
    """Whether more may yet be added to it, if its client still runs."""
    if any(event.kind == "call" and event.result is None for event in turn.events):
        return True
    steps = [event for event in turn.events if event.kind in ("prompt", "call", "reply") and not event.agent]
    return is_last and bool(steps) and steps[-1].subject != END_TURN
