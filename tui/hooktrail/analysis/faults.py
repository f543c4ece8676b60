"""Findings that a session's entries show by themselves, whatever the settings say today."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from statistics import median

from hooktrail.claude.commands import short_name
from hooktrail.claude.hook_events import GATE_EVENTS, STOP_EVENTS
from hooktrail.model.entry import FAULTS, OURS, Entry
from hooktrail.model.finding import MAX_IDS, Finding
from hooktrail.text import one_line, plural
from hooktrail.times import MINUTE, SECOND, local, span

SLOW_MS, SLOW_RUNS, SLOW_TOTAL_MS = SECOND, 3, 10 * SECOND
LOOP_STOPS, LOOP_STOPS_UNSEEN = 3, 5  # the second is for a session with no transcript to show its prompts


def groups(entries: Iterable[Entry], key: Callable[[Entry], Hashable]) -> list[list[Entry]]:
    grouped = defaultdict(list)
    for entry in entries:
        grouped[key(entry)].append(entry)
    return list(grouped.values())


def _finding(name: str, entries: list[Entry], message: str, fix: str, hook: str = "") -> Finding:
    last = entries[-1]
    evidence = [
        f"{local(entry.ts_ms)}  {entry.summary}"
        + f": {one_line(entry.message or '', 120)}" * bool(entry.tool_use_id and entry.message)
        for entry in entries[-3:]
    ]
    ids = [entry.id for entry in entries[-MAX_IDS:]]
    return Finding(name, last.session_id, last.event, hook or last.kind, message, ids, fix, evidence, len(entries))


def _times(entries: list[Entry]) -> str:
    return "once" if len(entries) == 1 else plural(len(entries), "time")


def _failures(entries: list[Entry]) -> Iterator[Finding]:
    for group in groups((e for e in entries if e.hook_status in FAULTS), lambda e: (e.hook_status, e.kind, e.event)):
        last, unguarded = group[-1], sum(entry.has_run for entry in group)
        after = ""
        if last.event in GATE_EVENTS and unguarded:
            after = f", and {'the call' if len(group) == 1 else plural(unguarded, 'call')} ran unguarded"
        elif last.event in GATE_EVENTS and all(entry.outcome == "blocked" for entry in group):
            after = ", but the call was blocked by other means"
        if last.hook_status == "crashed":
            message = f"{last.kind} crashed {_times(group)} on {last.event}{after}: {one_line(last.message or '', 120)}"
            fix = "Run the hook by hand on that input. Any exit status but 0 and 2 lets the call through."
            yield _finding("hook-crashed", group, message, fix)
        else:
            fix = "Make the hook faster, or raise its `timeout`. A hook that times out lets the call through."
            yield _finding(
                "hook-timed-out", group, f"{last.kind} timed out {_times(group)} on {last.event}{after}", fix
            )


def _is_certain(entry: Entry) -> bool:
    return bool(entry.tool_use_id) and entry.attribution in ("exact", "strong")


def _ignored_denials(entries: list[Entry]) -> Iterator[Finding]:
    denials = (e for e in entries if e.action == "block" and e.event == "PreToolUse" and e.has_run and _is_certain(e))
    for group in groups(denials, lambda e: e.kind):
        message = f"{group[0].kind} denied {plural(len(group), 'call')} that ran anyway"
        fix = 'To block, exit 2 or print `permissionDecision: "deny"`, in time and without `async`.'
        yield _finding("denied-but-ran", group, message, fix)


def _run_identity(entry: Entry) -> Hashable:
    """Equal for two records of one hook on one call. A rule may say several different things in one run."""
    if entry.row_id is None or entry.source == OURS:
        return entry.tool_use_id, entry.event, entry.source, entry.command
    return entry.tool_use_id, entry.event, entry.source, entry.kind, entry.source_file, entry.action, entry.message


def _doubles(entries: list[Entry]) -> Iterator[Finding]:
    runs = (e for e in entries if _is_certain(e) and (e.command or e.row_id is not None))
    repeats = (entry for group in groups(runs, _run_identity) if len(group) > 1 for entry in group)
    for group in groups(repeats, lambda e: (e.kind, e.event)):
        calls = plural(len({entry.tool_use_id for entry in group}), "call")
        fix = "Look for it in two settings files, in a plugin, or under two matchers, and keep one."
        yield _finding("fired-twice", group, f"{group[0].kind} ran more than once on {group[0].event} for {calls}", fix)


def _stop_loops(entries: list[Entry], prompts: list[int] | None) -> Iterator[Finding]:
    blocks = (entry for entry in entries if entry.action == "block" and entry.event in STOP_EVENTS)
    for group in groups(blocks, lambda e: (e.kind, e.event, e.agent_id)):
        streaks: list[list[Entry]] = [[group[0]]]
        for entry in group[1:]:
            last = streaks[-1][-1]
            if prompts is None:
                is_new = entry.ts_ms - last.ts_ms > MINUTE
            else:
                is_new = bisect_right(prompts, entry.ts_ms) != bisect_right(prompts, last.ts_ms)
            if is_new:
                streaks.append([entry])
            elif entry.ts_ms != last.ts_ms:  # other writers can store one row twice
                streaks[-1].append(entry)
        longest = max(streaks, key=len)
        if len(longest) >= (LOOP_STOPS_UNSEEN if prompts is None else LOOP_STOPS):
            message = f"{longest[0].kind} blocked {longest[0].event} {len(longest)} times in a row"
            fix = "Let the agent stop when the payload's `stop_hook_active` is true."
            yield _finding("stop-loop", longest, message, fix)


def _slow_hooks(entries: list[Entry]) -> Iterator[Finding]:
    timed = (entry for entry in entries if entry.duration_ms is not None and entry.hook_status != "timed_out")
    for group in groups(timed, lambda e: (e.command or e.kind, e.event)):
        durations = [entry.duration_ms or 0 for entry in group]
        slow = [entry for entry in group if (entry.duration_ms or 0) >= SLOW_MS]
        is_always = len(group) >= SLOW_RUNS and median(durations) >= SLOW_MS
        if is_always or sum(entry.duration_ms or 0 for entry in slow) >= SLOW_TOTAL_MS:
            name = short_name(group[0].command) if group[0].command else group[0].kind
            figures = f"{span(median(durations))} a run, {span(sum(durations))} over {plural(len(group), 'timed run')}"
            fix = "Narrow its matcher, start it faster, or set `async` if nothing waits for its verdict."
            yield _finding("slow-hook", slow, f"{name} is slow on {group[0].event}: {figures}", fix, name)


def faults(entries: list[Entry], prompts: list[int] | None) -> list[Finding]:
    """`prompts` are the times of the session's prompts, or None where it has no transcript."""
    checks = (_ignored_denials(entries), _failures(entries), _stop_loops(entries, prompts), _doubles(entries))
    return [finding for check in (*checks, _slow_hooks(entries)) for finding in check]
