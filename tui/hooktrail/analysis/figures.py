"""Figures for each hook, rule and permission prompt."""

from collections.abc import Iterable
from math import ceil
from operator import attrgetter

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from hooktrail.analysis.faults import groups
from hooktrail.claude.calls import tool_label
from hooktrail.model.entry import PERMISSION, Entry
from hooktrail.times import DAY

HOOK, PROMPT, RULE = "hook", "prompt", "rule"
BUCKETS, ACTIVITY_MS = 12, 14 * DAY


class Tally(Struct, array_like=True, gc=False):
    """One session's share of a row."""

    type: str
    name: str
    tool: str
    events: str  # joined by commas
    fires: int
    blocks: int
    crashes: int
    timeouts: int
    first_ms: int
    last_ms: int
    times: bytes  # of each fire, as a JSON list, read only for recent sessions
    approved: int = 0
    refused: int = 0
    added_ms: int = 0
    durations: tuple[int, ...] = ()


class Figures(Struct, frozen=True):
    type: str
    name: str
    tool: str | None
    events: list[str]
    fires: int
    blocks: int
    crashes: int
    timeouts: int
    approved: int | None
    refused: int | None
    timed_runs: int
    p50_ms: int | None
    p95_ms: int | None
    added_ms: int | None
    last_ms: int
    activity: list[int]  # fires in equal periods, the same for every row


def add_timings(tallies: list[Tally], entries: list[Entry]) -> None:
    """Hooks for one event run in parallel, so each wait is charged once, to the slowest of them."""
    timed = [entry for entry in entries if entry.duration_ms is not None]
    by_name = {tally.name: tally for tally in tallies if tally.type == HOOK}
    for group in groups(timed, lambda entry: entry.kind):
        if tally := by_name.get(group[0].kind):
            tally.durations = tuple(entry.duration_ms or 0 for entry in group)
    for group in groups(timed, lambda entry: (entry.anchor or entry.tool_use_id or entry.id, entry.event)):
        slowest = max(group, key=lambda entry: entry.duration_ms or 0)
        if tally := by_name.get(slowest.kind):
            tally.added_ms += slowest.duration_ms or 0


def _command_of(entry: Entry) -> str:
    """A shell command by its program and subcommand; any other tool by its name."""
    if entry.tool_name != "Bash":
        return ""
    words = entry.summary.split()[:2]
    return " ".join(words if words[-1:] and words[-1].replace("-", "").isalpha() and words[-1][0] != "-" else words[:1])


def _permission_type(entry: Entry) -> str | None:
    if entry.allowed_by == "user" or entry.blocked_by in ("user", "approval"):
        return PROMPT
    return RULE if entry.kind == PERMISSION and entry.action == "block" else None


def permission_tallies(entries: list[Entry]) -> list[Tally]:
    calls = {entry.tool_use_id: entry for entry in entries if entry.tool_use_id and _permission_type(entry)}
    tallies = []
    for group in groups(calls.values(), lambda entry: (_permission_type(entry), entry.tool_name, _command_of(entry))):
        first, times = group[0], [entry.ts_ms for entry in group]
        tool, blocks = first.tool_name or "", sum(entry.outcome == "blocked" for entry in group)
        named = (_permission_type(first) or "", _command_of(first) or tool_label(tool), tool, "PreToolUse")
        tally = Tally(*named, len(group), blocks, 0, 0, min(times), max(times), msgspec.json.encode(times))
        tally.approved, tally.refused = len(group) - blocks, sum(entry.blocked_by == "user" for entry in group)
        tallies.append(tally)
    return tallies


def _percentile(ordered: tuple[int, ...], share: float) -> int | None:
    return ordered[ceil(len(ordered) * share) - 1] if ordered else None


def _activity(tallies: list[Tally], start: int, end: int) -> list[int]:
    counts = [0] * BUCKETS
    for tally in tallies:
        if tally.last_ms >= start:
            for ts_ms in msgspec.json.decode(tally.times):
                if start <= ts_ms <= end:
                    counts[(ts_ms - start) * BUCKETS // (end - start + 1)] += 1
    return counts


def _rows(tallies: Iterable[Tally]) -> list[list[Tally]]:
    rows: dict[tuple[str, str, str], list[Tally]] = {}
    for tally in tallies:
        rows.setdefault((tally.type, tally.name, tally.tool), []).append(tally)
    return list(rows.values())


def _sum(row: list[Tally]) -> Tally:
    total = replace(row[0], times=b"[]", first_ms=min(t.first_ms for t in row), last_ms=max(t.last_ms for t in row))
    for name in ("fires", "blocks", "crashes", "timeouts", "approved", "refused", "added_ms"):
        setattr(total, name, sum(map(attrgetter(name), row)))
    total.events = ",".join(sorted({event for events in {t.events for t in row} for event in events.split(",")}))
    total.durations = tuple(sorted(duration for tally in row for duration in tally.durations))
    return total


def added_up(tallies: Iterable[Tally]) -> list[Tally]:
    """One tally a row, without the times of its fires."""
    return list(map(_sum, _rows(tallies)))


def figures(tallies: Iterable[Tally], end: int) -> list[Figures]:
    """The activity covers the two weeks up to `end`, or as much of them as has any."""
    rows = _rows(tallies)
    totals = list(map(_sum, rows))
    start = max(end - ACTIVITY_MS, min((total.first_ms for total in totals), default=0))
    return [
        Figures(
            total.type,
            total.name,
            total.tool or None,
            total.events.split(","),
            total.fires,
            total.blocks,
            total.crashes,
            total.timeouts,
            total.approved if total.type == PROMPT else None,
            total.refused if total.type == PROMPT else None,
            len(total.durations),
            _percentile(total.durations, 0.5),
            _percentile(total.durations, 0.95),
            total.added_ms if total.durations else None,
            total.last_ms,
            _activity(row, start, end),
        )
        for row, total in zip(rows, totals, strict=True)
    ]
