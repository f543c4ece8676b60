"""Past calls, as the permission rules saw them."""

from typing import Any

import msgspec
from msgspec.structs import replace

from hooktrail.analysis.rules.groups import search_text
from hooktrail.claude.calls import without_bodies
from hooktrail.claude.rewrites import final_input, is_rewritten
from hooktrail.model.call import Call
from hooktrail.model.rules import CallGroup
from hooktrail.service.calls import bodies, calls, judged_input
from hooktrail.service.history import History
from hooktrail.store.refusals import refusers_by_call
from hooktrail.times import EARLIEST


def input_for_rules(history: History, call: Call) -> dict[str, Any]:
    if is_rewritten(call.event) and (rewritten := final_input(next(bodies(history, [call])))):
        return without_bodies(rewritten)
    return judged_input(history, call)


def call_groups(history: History, since_ms: int) -> tuple[list[CallGroup], list[CallGroup]]:
    """The distinct calls since then, and those of all time. A refusal marks its group in both."""
    every = _grouped(history)
    if since_ms == EARLIEST:
        return every, every
    recent = [
        replace(group, calls=[call for call in group.calls if call.ts_ms >= since_ms])
        for group in every
        if group.last_ms >= since_ms
    ]
    return recent, every


def _grouped(history: History) -> list[CallGroup]:
    refusers = refusers_by_call(history.index)
    session_modes: dict[str, str] = {}
    groups: dict[tuple[object, ...], CallGroup] = {}
    for call in calls(history, ()):
        event = call.event
        if event.mode:
            session_modes[call.session_id] = event.mode
        mode = session_modes.get(call.session_id, "")  # a subagent's file does not record it
        written = event.short_input
        if not written or (event.runs and is_rewritten(event)):
            written = msgspec.json.encode(input_for_rules(history, call))
        key = (call.project, event.tool, written, event.cwd, mode)
        group = groups.get(key)
        if group is None:
            tool_input = msgspec.json.decode(written)
            text = search_text(call.cwd, tool_input.values())
            group = groups[key] = CallGroup(call.project, call.tool, tool_input, call.cwd, mode, text, [])
        group.calls.append(call)
        if event.id in refusers:
            group.refused_by, group.may_be_refused = refusers[event.id], True
        elif event.result and event.result.is_unclear:
            group.may_be_refused = True
    return list(groups.values())
