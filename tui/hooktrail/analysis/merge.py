"""Makes one event's entries, from what the transcript says of it and the ledger rows attributed to it."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from hooktrail.analysis.kinds import is_about_a_call, stops_call
from hooktrail.claude.commands import program_of, short_name
from hooktrail.claude.hook_events import GATE_EVENTS, TOOL_EVENTS
from hooktrail.claude.installed import is_other_dispatcher
from hooktrail.model.entry import FAULTS, OURS, PERMISSION, TRANSCRIPT, Entry
from hooktrail.model.events import Event, Place, Run, key_of
from hooktrail.text import one_line
from hooktrail.times import span

_INJECTING = ("warn", "nudge")


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def _seq(place: Place, key: int) -> int:
    """File order within a millisecond, after any ledger row of that millisecond."""
    return 1 << 62 | (place.offset & 0x3FFFFFFF) << 32 | key & 0xFFFFFFFF


def _is_repeated(echo: Run, runs: list[Run]) -> bool:
    for run in runs:
        if run.event != echo.event:
            continue
        if echo.action == "allow":
            if run.command == echo.command:
                run.duration_ms = run.duration_ms or echo.duration_ms
                return True
        elif (run.action == "block" if echo.action == "block" else echo.message in (run.context, run.message)) or (
            echo.action == "warn" and run.command and run.status == "ok" and run.action in ("block", "note")
        ):
            return True
    return False


def distinct_runs(event: Event) -> list[Run]:
    """One record for each run of a hook. The client writes up to three."""
    runs = [replace(run) for run in event.runs if not run.is_echo]
    firsthand = list(runs)
    listed = [run for run in event.runs if run.is_echo and run.action == "allow"]
    for echo in event.runs:
        if echo.is_echo and echo.action != "allow" and not _is_repeated(echo, firsthand):
            only_hook = listed[0].command if echo.action == "block" and len(listed) == 1 else ""
            runs.append(replace(echo, command=echo.command or only_hook))
    if any(run.action == "block" and not run.command for run in runs):
        listed = [run for run in listed if run.duration_ms is not None]  # one of the others is the unnamed blocker
    runs += [echo for echo in listed if not _is_repeated(echo, runs)]
    went_on = event.result and event.result.outcome != "interrupted" and event.result.by != "user"
    for run in runs:
        if run.status == "cancelled":
            run.status = "timed_out" if went_on or (event.result and event.result.outcome == "ran") else None
            run.message = "Cancelled"
        if run.status == "timed_out":
            run.message = f"Timed out after {span(run.duration_ms)}" if run.duration_ms else "Timed out"
    return runs


def _run_entry(session_id: str, event: Event, run: Run) -> Entry:
    key, command = key_of(run.id), run.command
    entry = Entry(
        run.ts_ms,
        _seq(run.place, key),
        session_id,
        TRANSCRIPT,
        short_name(command),
        program_of(command),
        run.event,
        run.action,
        one_line(run.message),
        "exact",
        _json({"command": command}) if command else "{}",
    )
    entry.key, entry.event_uuid, entry.message = key, run.place.uuid, run.message or None
    entry.hook_status, entry.duration_ms, entry.command = run.status, run.duration_ms, command or None
    if run.event in TOOL_EVENTS and event.kind in ("call", "orphan"):
        entry.tool_use_id = event.id
    return entry


def _own_entry(session_id: str, call: Event, anchor: int) -> Entry:
    """The call's own verdict. Its id stays the same from pending to allowed or blocked."""
    seq, uuid = _seq(call.place, anchor), call.place.uuid
    entry = Entry(call.ts_ms, seq, session_id, TRANSCRIPT, PERMISSION, "", "PreToolUse", "allow", "", "exact")
    entry.key, entry.event_uuid, entry.tool_use_id = anchor, uuid, call.id
    return entry


def _affinity(row: Entry, said: Entry, run: Run | None) -> int:
    """How surely the row and the transcript's record are one verdict; 0 where they are two."""
    if row.event != said.event and not (stops_call(row) and stops_call(said)):
        return 0
    also = {*(_INJECTING if run.context else ()), *(("allow",) if run.grants else ())} if run else set()
    if row.action != said.action and row.action not in also and not {row.action, said.action} <= {*_INJECTING}:
        return 0
    if said.kind == PERMISSION or (said.hook_status in FAULTS and not row.command):
        return 0
    ours, theirs = (row.message or "").strip(), f"{said.message or ''}\n{run.context if run else ''}".strip()
    agrees = bool(ours and theirs) and (ours[:1000] in theirs or theirs in ours)
    if row.source == OURS and row.command:  # `wrap` knows the command, and the words
        is_same_hook = row.kind == said.kind if said.command else agrees or not theirs
        return is_same_hook and 2 + agrees + (row.command == said.command)
    is_named = said.kind in (row.kind, row.source_file.rpartition("/")[2]) or is_other_dispatcher(said.command or "")
    if said.command and not (is_named or agrees):
        return 0
    return 1 + 2 * agrees + is_named + (row.action == said.action)


def _absorb(rows: Sequence[Entry], spoken: list[tuple[Entry, Run | None]]) -> list[Entry]:
    """Folds each of the transcript's records into the row that is the same verdict, and returns the others."""
    pairs = [(_affinity(row, *said), -r, -s) for r, row in enumerate(rows) for s, said in enumerate(spoken)]
    used_rows, used_records = set(), set()
    for _, r, s in sorted((pair for pair in pairs if pair[0]), reverse=True):
        if r not in used_rows and s not in used_records:
            used_rows.add(r)
            used_records.add(s)
            row, said = rows[-r], spoken[-s][0]
            row.key, row.command = said.key, row.command or said.command
            row.hook_status = said.hook_status if said.hook_status in FAULTS else row.hook_status or said.hook_status
            row.duration_ms = said.duration_ms if row.duration_ms is None else row.duration_ms
    return [said for s, (said, _) in enumerate(spoken) if -s not in used_records]


def _fate(call: Event, entries: list[Entry]) -> tuple[str, str | None, str | None]:
    """The call's outcome, who blocked it and who allowed it."""
    result = call.result
    if (result is None or result.is_unmarked) and any(stops_call(entry) for entry in entries):
        return "blocked", "hook", None
    if result is None:
        return "pending", None, None
    if result.outcome == "blocked":
        return "blocked", result.by, None
    is_granted = not result.by and any(run.grants and run.event in GATE_EVENTS for run in call.runs)
    return result.outcome, None, "hook" if is_granted else result.by


def entries_of(session_id: str, event: Event, anchor: int, rows: Sequence[Entry]) -> list[Entry]:
    """`rows` are in time order, with their grades, and are filled in and returned among the entries."""
    result = event.result
    spoken: list[tuple[Entry, Run | None]] = []
    if event.runs:
        spoken = [(_run_entry(session_id, event, run), run) for run in distinct_runs(event)]
    if result and result.outcome == "blocked" and not (result.by == "hook" and any(stops_call(e) for e, _ in spoken)):
        if result.by == "hook":
            run = Run(event.id, event.place, event.ts_ms, "PreToolUse", "block", result.message, result.command, "ok")
            verdict = _run_entry(session_id, event, run)
        else:
            verdict = _own_entry(session_id, event, anchor)
            verdict.action, verdict.message = "block", result.message or None
        spoken.append((verdict, None))
    entries = [*rows, *_absorb(rows, spoken)] if rows and spoken else [*rows, *(entry for entry, _ in spoken)]
    if event.kind == "call" or result:
        about = [e for e in entries if e.tool_use_id or e.attribution == "exact" or is_about_a_call(e)]
        if not about:
            about.append(_own_entry(session_id, event, anchor))
            entries += about
        _describe(event, about)
    for entry in entries:
        entry.anchor, entry.agent_id = anchor, entry.agent_id or event.agent
    return entries


def _describe(call: Event, entries: list[Entry]) -> None:
    fate = _fate(call, entries)
    refs = [f"file:{file}" for file in call.files]
    for entry in entries:
        entry.outcome, entry.blocked_by, entry.allowed_by = fate
        entry.tool_use_id, entry.summary = call.id, call.text or entry.summary
        if entry.row_id is None:
            entry.tool_name, entry.tool_digest = call.tool, call.digest
        if refs:
            entry.refs_json = _json(list(dict.fromkeys([*entry.entity_refs, *refs])) if entry.refs_json else refs)
