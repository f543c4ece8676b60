"""Decides which transcript event a ledger row belongs to: by name, digest and time, never by message text."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import accumulate, islice
from typing import NamedTuple

from hooktrail.analysis.kinds import is_about_a_call, stops_call
from hooktrail.claude.hook_events import AFTER_CALL_EVENTS, GATE_EVENTS
from hooktrail.ledger.statements import WINDOW_MS
from hooktrail.model.entry import TRACE, Entry
from hooktrail.model.enums import Action, Decider, Grade, Outcome
from hooktrail.model.events import Event, key_of

EARLY_MS = 2000  # how long before its call's line a row may be stamped
MAX_TWINS = 64


class Link(NamedTuple):
    event: Event
    grade: Grade

    @property
    def anchor(self) -> int:
        return key_of(self.event.id)


def digests_of(call: Event) -> set[str | None]:
    """Every spelling of the input that a hook may have been sent."""
    return {call.digest, call.expanded_digest, *(run.rewrite_digest for run in call.runs)} - {None}


def names_of(event: Event) -> set[str]:
    return {event.id, *(place.uuid for place in event.places)}


def end_of(event: Event) -> int:
    """The end of the event's span. A call with no result yet is taken to run for one window."""
    return event.ts_ms + WINDOW_MS if event.kind == "call" and not event.result else event.last_ms


def distance(event: Event, ts_ms: int) -> int:
    return max(event.ts_ms - ts_ms, ts_ms - event.last_ms, 0)


class _Spans:
    """Events in time order."""

    def __init__(self, events: list[Event]) -> None:
        self.events = events
        self.starts = [event.ts_ms for event in events]
        self.ends = [end_of(event) for event in events]
        self.reach = list(accumulate(self.ends, max))

    def holding(self, ts_ms: int) -> Iterator[Event]:
        """The events whose span holds the time, latest first."""
        at = bisect_right(self.starts, ts_ms) - 1
        while at >= 0 and self.reach[at] >= ts_ms:
            if self.ends[at] >= ts_ms:
                yield self.events[at]
            at -= 1

    def before(self, ts_ms: int, window_ms: int) -> list[Event]:
        """The latest event to begin by the time, if it ended within the window."""
        at = bisect_right(self.starts, ts_ms) - 1
        while at >= 0 and self.reach[at] >= ts_ms - window_ms:
            if distance(self.events[at], ts_ms) <= window_ms:
                return [self.events[at]]
            at -= 1
        return []

    def after(self, ts_ms: int, window_ms: int) -> list[Event]:
        at = bisect_right(self.starts, ts_ms)
        return [event for event in self.events[at : at + 1] if event.ts_ms - ts_ms <= window_ms]


class Attributor:
    """Attributes one session's rows, which must come in time order.

    When identical calls run in parallel, each gets one of the matching rows.
    """

    def __init__(self, events: Iterable[Event], window_ms: int = WINDOW_MS) -> None:
        self.window_ms = window_ms
        self._events = sorted(events, key=lambda event: (event.ts_ms, event.place, event.id))
        self._groups: dict[tuple[str, str | None], list[Event]] = defaultdict(list)
        for event in self._events:
            if event.kind == "call":
                self._groups["tool", event.tool].append(event)
                for digest in digests_of(event) if event.runs or event.expanded_digest else (event.digest,):
                    self._groups["digest", digest].append(event)
            elif event.occasion:
                self._groups["occasion", event.occasion].append(event)
        self._groups["any", None] = self._events
        self._spans: dict[tuple[str, str | None], _Spans] = {}
        self._names: dict[str, Event] = {}
        self._taken: set[tuple[int, str, str, str]] = set()

    def recall(self, earlier: Iterable[tuple[int, str, str, str]]) -> None:
        """Tells of earlier rows that are already attributed: the anchor, source, kind and event of each."""
        self._taken.update(earlier)

    def link(self, row: Entry) -> Link | None:
        link = self._named(row) if row.tool_use_id or row.event_uuid else None
        if not (link or row.event == TRACE or row.tool_use_id):
            link = self._call(row) if is_about_a_call(row) else self._occasion(row)
        if link:
            self._taken.add((link.anchor, row.source, row.kind, row.event))
        return link

    def _named(self, row: Entry) -> Link | None:
        self._names = self._names or {name: event for event in self._events for name in names_of(event)}
        event = self._names.get(row.event_uuid or "") or self._names.get(row.tool_use_id or "")
        return Link(event, Grade.EXACT) if event else None

    def _among(self, group: str, value: str | None) -> _Spans:
        if (group, value) not in self._spans:
            self._spans[group, value] = _Spans(self._groups.get((group, value), []) if value or group == "any" else [])
        return self._spans[group, value]

    def _is_taken(self, call: Event, row: Entry) -> bool:
        return (key_of(call.id), row.source, row.kind, row.event) in self._taken

    def _best(self, calls: list[Event], row: Entry) -> Event:
        """Prefers a call that this rule has not spoken about, then one whose fate fits, then the first to end."""
        if len(calls) == 1:
            return calls[0]
        return min(reversed(calls), key=lambda call: (self._is_taken(call, row), -_fit(call, row), end_of(call)))

    def _holders(self, spans: _Spans, row: Entry) -> list[Event]:
        return list(islice(spans.holding(row.ts_ms), MAX_TWINS))

    def _call(self, row: Entry) -> Link | None:
        twins, same_tool = self._among("digest", row.tool_digest), self._among("tool", row.tool_name)
        if holders := self._holders(twins, row):
            return Link(self._best(holders, row), Grade.STRONG if len(holders) == 1 else Grade.LIKELY)
        is_gate = row.event in GATE_EVENTS
        near = twins.before(row.ts_ms, self.window_ms) + twins.after(row.ts_ms, min(self.window_ms, EARLY_MS))
        # A gate's row that fits no finished call is ahead of its own call's line, and waits for it.
        near = [call for call in near if _fit(call, row) >= 0 and not (is_gate and self._is_taken(call, row))]
        if near:
            earlier_first = not is_gate  # a hook that follows a call cannot come before it
            return Link(
                min(near, key=lambda c: (earlier_first and c.ts_ms > row.ts_ms, distance(c, row.ts_ms))), Grade.LIKELY
            )
        calls = self._holders(same_tool, row) or ([] if is_gate else same_tool.before(row.ts_ms, self.window_ms))
        calls = [call for call in calls if _fit(call, row) >= 0 and (call.result or not stops_call(row))]
        return Link(self._best(calls, row), Grade.LIKELY) if calls else None

    def _occasion(self, row: Entry) -> Link | None:
        for spans in (self._among("occasion", row.event), self._among("any", None)):
            near = self._holders(spans, row)[:1] or spans.before(row.ts_ms, self.window_ms)
            # Stop hooks run after the reply that ends the turn, however soon the next reply comes.
            later = spans.after(row.ts_ms, self.window_ms)
            near += [event for event in later if not (near and event.occasion == row.event and event.kind == "reply")]
            if near:
                return Link(min(near, key=lambda event: distance(event, row.ts_ms)), Grade.LIKELY)
        return None


def _fit(call: Event, row: Entry) -> int:
    """1 where the transcript records such a verdict on the call, -1 where the call's fate speaks against it."""
    result = call.result
    if result and stops_call(row):
        was_denied = result.outcome is Outcome.BLOCKED and result.by is Decider.HOOK
        return 1 if result.is_unmarked or was_denied else -1
    if result and result.outcome is Outcome.BLOCKED and row.event in AFTER_CALL_EVENTS:
        return -1
    is_silent = row.action == Action.ALLOW
    for run in call.runs:
        if run.event == row.event and not run.is_listed and (run.action is Action.ALLOW) == is_silent:
            return 1
    return 0
