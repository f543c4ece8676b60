"""Sets what was observed of a session's hooks beside what its settings and its transcript lead us to expect."""

import os
from collections import defaultdict
from collections.abc import Iterator, Mapping
from itertools import zip_longest

from msgspec import Struct

from hooktrail.claude.calls import SPAWNING_TOOLS
from hooktrail.claude.commands import short_name
from hooktrail.claude.installed import LAUNCHER, is_other_dispatcher, is_our_beat, unwrapped
from hooktrail.claude.matchers import matches
from hooktrail.claude.settings import Hook
from hooktrail.model.events import Event
from hooktrail.model.finding import Finding
from hooktrail.text import plural
from hooktrail.times import HOUR, SECOND, local

HEALTHY, NOT_WIRED, NO_OCCASION, NO_EVIDENCE, SILENT, STOPPED = (
    "healthy",
    "not wired",
    "no occasion",
    "no evidence",
    "silent",
    "stopped",
)
COUNTED_EVENTS = ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "SubagentStop", "PreCompact")
KEPT_TIMES = 10
MISSED_TO_STOP = 2  # one missed beat has innocent causes, such as Esc
GRACE_MS = 10 * SECOND  # for a beat that is still on its way
LONGEST_WAIT_MS = 12 * HOUR


class Seen(Struct, frozen=True, array_like=True):
    """How often something happened, and the latest times that it did."""

    count: int
    times: list[int]


class Cell(Struct, frozen=True):
    event: str
    state: str
    count: int = 0  # of beats, or else of hook runs in the transcript
    last_ms: int | None = None
    expected: int | None = None  # None for an event that transcripts do not show
    hooks: list[str] = []
    evidence: list[str] = []
    finding: Finding | None = None


def _occasions(events: list[Event]) -> Iterator[tuple[str, str, int]]:
    """Only those where a wired hook must have run. A hook's beat comes after the time given."""
    main = [event for event in events if not event.agent and event.kind in ("prompt", "reply", "call", "notice")]
    if events and not events[0].is_copy and main:
        yield "SessionStart", "startup", events[0].ts_ms - GRACE_MS
    for event, following in zip_longest(main, main[1:]):
        is_final = event.runs or (event.subject == "end_turn" if following is None else following.kind == "prompt")
        if event.occasion == "Stop" and is_final and not event.is_copy:
            yield "Stop", "", event.ts_ms
    for event in events:
        result, tool = event.result, event.tool or ""
        if event.is_copy:
            continue
        if event.kind == "prompt" and event.subject:
            yield "UserPromptSubmit", "", event.ts_ms
        elif event.kind == "compaction":
            yield "PreCompact", event.subject, events[0].ts_ms
        elif event.kind == "call" and result and not result.is_unhooked:
            is_read_rule = result.outcome == "blocked" and result.by == "rule" and tool != "Bash"
            if not (
                is_read_rule or result.outcome == "interrupted" or (result.outcome, result.by) == ("blocked", "user")
            ):
                yield "PreToolUse", tool, event.ts_ms
            if result.outcome == "ran":
                yield "PostToolUse", tool, event.ts_ms
    ends = {event.agent: event for event in events if event.agent}
    workers = {event.agent for event in events if event.kind == "call"}
    if any(event.tool in SPAWNING_TOOLS for event in events):
        for agent, last in ends.items():
            if agent in workers and last.subject == "end_turn" and not last.is_copy:
                yield "SubagentStop", "", last.ts_ms


def occasions(events: list[Event]) -> dict[str, dict[str, Seen]]:
    """For each hook event, and each subject that a matcher could see."""
    times: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for event, subject, ts_ms in _occasions(events):
        times[event][subject].append(ts_ms)
    return {
        event: {name: Seen(len(all_), all_[-KEPT_TIMES:]) for name, all_ in by.items()} for event, by in times.items()
    }


def unstarted(events: list[Event]) -> list[Event]:
    """The calls of the current turn that have neither started nor ended."""
    turn_ms = max((event.ts_ms for event in events if event.kind == "prompt" and event.subject), default=0)
    return [e for e in events if e.kind == "call" and not (e.result or e.started_ms) and e.ts_ms >= turn_ms][
        -KEPT_TIMES:
    ]


def waiting_since(call_ms: int, last_result_ms: int, beats: Mapping[str, Seen], now: int) -> int | None:
    """When the user was asked about a call that has not started, if they have yet to answer."""
    last = {event: beat.times[-1] for event, beat in beats.items()}
    # A Notification follows a PermissionRequest by seconds, so the request tells the time where there is one.
    asked = next(
        (last[e] for e in ("PermissionRequest", "Notification") if last.get(e, 0) >= max(call_ms, last_result_ms)), None
    )
    return asked if asked and asked > last.get("SessionEnd", 0) and now - asked < LONGEST_WAIT_MS else None


def dispatchers(hooks: list[Hook]) -> list[tuple[Hook, int]]:
    """The hooks that must beat, and since when. Ours gives way to any other, and does nothing until it is installed."""
    if others := [hook for hook in hooks if is_other_dispatcher(hook.command)]:
        return [(hook, hook.file.changed_ms) for hook in others]
    launcher = os.path.expanduser(LAUNCHER)
    return [
        (hook, max(hook.file.changed_ms, int(os.stat(launcher).st_mtime * 1000) if LAUNCHER in hook.command else 0))
        for hook in hooks
        if is_our_beat(hook.command) and (LAUNCHER not in hook.command or os.path.exists(launcher))
    ]


class Observed(Struct, frozen=True):
    """All that is known of one hook event in one session."""

    session_id: str
    event: str
    beat: Seen | None
    runs: Seen | None
    occasions: Mapping[str, Seen] | None  # None where there is no transcript to count them
    period: tuple[int, int]  # in which a missing beat counts: the ledger was there to take it, and it is overdue


def _matching(seen: Observed, hooks: list[Hook]) -> list[Seen]:
    return [
        times
        for subject, times in (seen.occasions or {}).items()
        if any(matches(hook.matcher, seen.event, subject) for hook in hooks)
    ]


def _gap(seen: Observed, hooks: list[Hook]) -> Finding | None:
    after = max(seen.period[0], seen.beat.times[-1] if seen.beat else 0)
    for hook, wired_ms in dispatchers(hooks):
        if hook.entry.get("if") or hook.entry.get("once"):
            continue
        missed = [
            ts for one in _matching(seen, [hook]) for ts in one.times if max(after, wired_ms) < ts < seen.period[1]
        ]
        if len(missed) < (MISSED_TO_STOP if seen.beat else 1):
            continue
        name, last = short_name(hook.command), f"the last at {local(max(missed))}"
        evidence = [
            f"{hook.file.path} has wired it since {local(wired_ms)}",
            f"{seen.event} happened with no beat, {last}",
        ]
        fix = "Run its command by hand. A session that began before it was wired may need a restart."
        if seen.beat:
            message = f"{name} last beat for {seen.event} at {local(after)}, and the event went on happening"
            return Finding("stopped-beating", seen.session_id, seen.event, name, message, [], fix, evidence)
        message = f"{name} is wired for {seen.event}, which happened, but it never beat"
        return Finding("silent-hook", seen.session_id, seen.event, name, message, [], fix, evidence)
    return None


def cell(seen: Observed, hooks: list[Hook]) -> Cell:
    """`hooks` are those wired for the event today."""
    matching = _matching(seen, hooks) if hooks else list((seen.occasions or {}).values())
    is_counted = seen.occasions is not None and seen.event in COUNTED_EVENTS
    expected = sum(one.count for one in matching) if is_counted else None
    evidence = [
        f"Wired: {unwrapped(hook.command) or hook.entry.get('type')} for {hook.matcher or 'everything'}, in "
        f"{hook.file.path}"
        for hook in hooks
    ] or ["No settings file wires a hook for it today."]
    if expected is not None:
        evidence.append(f"Expected: the transcript shows {plural(expected, 'occasion')}.")
    if seen.beat:
        times = " to ".join(dict.fromkeys(map(local, seen.beat.times)))
        evidence.append(f"Observed: {plural(seen.beat.count, 'beat')}, {times}.")
    if seen.runs:
        evidence.append(
            f"Observed: {plural(seen.runs.count, 'verdict')} from hooks, the last at {local(seen.runs.times[-1])}."
        )
    finding, sign = _gap(seen, hooks), seen.beat or seen.runs
    if finding:
        state, sign = STOPPED if seen.beat else SILENT, seen.beat
    elif sign or not hooks:
        state = HEALTHY if sign else NOT_WIRED
    elif not expected:
        state = NO_OCCASION if is_counted or seen.occasions is not None else NO_EVIDENCE
    elif max(one.times[-1] for one in matching) < min(hook.file.changed_ms for hook in hooks):
        state = NO_OCCASION
        evidence.append("The settings have changed since the last occasion, so this session may not have had the hook.")
    else:
        state = NO_EVIDENCE
        evidence.append("A hook that says nothing leaves no trace. `hooktrail install` records every run.")
    names = [short_name(unwrapped(hook.command)) for hook in hooks]
    return Cell(
        seen.event,
        state,
        sign.count if sign else 0,
        sign.times[-1] if sign else None,
        expected,
        names,
        evidence,
        finding,
    )
