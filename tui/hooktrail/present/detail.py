"""One entry in full. The answer comes first and the raw record last."""

import os

from hooktrail.analysis.aftermath import in_words
from hooktrail.analysis.merge import distinct_runs
from hooktrail.claude.commands import short_name, without_project_variable
from hooktrail.claude.installed import unwrapped
from hooktrail.model.entry import FAULTS, PERMISSION, TRACE, Entry
from hooktrail.model.events import Body, Event
from hooktrail.present.calls import as_json, call_lines
from hooktrail.present.entries import mark_of, speaker_of, verdict
from hooktrail.present.lines import LINK, Line, field, flat, paragraph, section
from hooktrail.service.explain import Explanation
from hooktrail.times import local, span

_BLOCKED = {
    "rule": "Blocked by a permission rule",
    "user": "Refused by the user",
    "approval": "Blocked: it needed approval, and nobody was there to ask",
    "classifier": "Blocked by auto mode's classifier",
}
_ALLOWED = {
    "hook": "Allowed by a hook",
    "rule": "Allowed by a permission rule",
    "user": "Approved by the user",
    "mode": "Allowed by the permission mode",
    "classifier": "Allowed by auto mode's classifier",
}
_BLOCKS = {"UserPromptSubmit": "Prompt blocked", "Stop": "Stop blocked", "SubagentStop": "Stop blocked"}
_VERBS = {"allow": "Allowed by", "warn": "Warning from", "nudge": "Context added by", "note": "Note from"}
_OUTCOMES = {"ran": "The call ran.", "failed": "The call ran and failed.", "interrupted": "The call was interrupted."}
_OUTCOMES |= {"pending": "The call has no result yet.", "blocked": "The call did not run."}


def headline(entry: Entry) -> str:
    if entry.event == TRACE:
        return f"{entry.tool_name}, recorded by {entry.agent_id or entry.source}"
    if entry.is_permission:
        if entry.outcome == "pending":
            return "Waiting for a result"
        return _BLOCKED.get(entry.blocked_by or "") or _ALLOWED.get(
            entry.allowed_by or "", "Allowed: nothing spoke against it"
        )
    file = os.path.basename(entry.source_file)
    who = entry.kind + f" ({file})" * (file not in ("", entry.kind))
    who = "a hook" if who == "hook" else who
    if entry.hook_status in FAULTS:
        unguarded = entry.event == "PreToolUse" and entry.has_run
        return f"{who} {entry.hook_status.replace('_', ' ')}" + ", and the call ran unguarded" * unguarded
    if entry.action != "block":
        return f"{_VERBS.get(entry.action, entry.action)} {who}" + "; no result yet" * (entry.outcome == "pending")
    if entry.event.startswith("PostToolUse"):
        return f"{who} objected after the call"
    return f"{_BLOCKS.get(entry.event, 'Blocked')} by {who}" + ", but the call ran" * entry.has_run


def short_path(path: str, project: str) -> str:
    for folder, written in ((project, ""), (os.path.expanduser("~"), "~/")):
        if folder and path.startswith(folder + "/"):
            return written + path[len(folder) + 1 :]
    return path


def _who(it: Explanation) -> list[Line]:
    entry, project = it.entry, it.session.project if it.session else ""
    lines = []
    if entry.command:
        lines.append(field("command", (entry.command, "")))
    if it.file:
        lines.append(field("file", (short_path(it.file, project), "")))
    for hook in it.hooks[:8]:
        where = f"{hook.event}{f' [{hook.matcher}]' * bool(hook.matcher)} in {short_path(hook.file.path, project)}"
        command = without_project_variable(unwrapped(hook.command)) or f"a {hook.entry.get('type')} hook"
        lines.append(
            field("wired", (where, "")) if entry.command else field("matches", (command, ""), (f"  {where}", "dim"))
        )
    lines += [
        field("matches", (rule, "bold"), (f"  in {short_path(file, project)}", "dim")) for rule, file in it.rules[:8]
    ]
    if entry.duration_ms is not None:
        lines.append(field("took", (span(entry.duration_ms), "")))
    if it.aftermath:
        lines.append(field("next", (in_words(it.aftermath), ""), (" (inferred)", "dim")))
    return lines


def hook_work(event: Event) -> list[Line]:
    """What hooks injected or rewrote."""
    lines: list[Line] = []
    for run in distinct_runs(event):
        name = (flat(short_name(run.command) if run.command else "a hook"), "bold")
        if run.rewrite:
            lines.append([name, (" rewrote the call to ", "dim"), (flat(run.rewrite), "")])
        if run.context:
            lines += [[name, (f" added context on {flat(run.event)}:", "dim")], *paragraph(run.context, max_lines=12)]
    return lines


def body_sections(event: Event, body: Body, outcome: str | None) -> list[Line]:
    if event.kind != "call":
        return section(event.kind.title(), paragraph(body.text)) if event.kind not in ("hook", "orphan") else []
    call = (
        call_lines(event.tool or "", body.input, event.files) if body.input else paragraph(f"{event.tool} {event.text}")
    )
    result = paragraph(_OUTCOMES.get(outcome or "", "")) + paragraph(body.output, "dim", 25, 3000)
    return section("Call", call) + section("Result", result)


def raw_section(body: Body) -> list[Line]:
    return section("Raw records", [line for record in body.raw[:8] for line in as_json(record, 3000, "dim")])


def detail(it: Explanation, with_raw: bool) -> list[Line]:
    """`with_raw` is for the screen alone: a raw record can hold a blocked prompt."""
    entry, mark = it.entry, mark_of(it.entry)
    lines: list[Line] = [[(f"{mark.symbol} {flat(headline(entry))}", "bold " + mark.style.removeprefix("bold "))]]
    words = entry.message or entry.rationale or ""
    lines += paragraph(
        f"“{words}”" if words and entry.kind == PERMISSION and entry.blocked_by == "user" else words, "", 40
    )
    if who := _who(it):
        lines += [[], *who]
    if it.event and (entry.tool_use_id or it.event.kind != "call"):
        lines += body_sections(it.event, it.body, entry.outcome) + section("What hooks changed", hook_work(it.event))
    elif entry.event == TRACE:
        for name in ("input", "output"):
            lines += section(name.title(), as_json(entry.detail[name]) if entry.detail.get(name) is not None else [])
    elif entry.tool_name:
        called = entry.summary if "summary" in entry.detail else "(no transcript shows its input)"
        lines += section("Call", [[(flat(entry.tool_name) + " ", "bold"), (flat(called), "")]])
    others = [
        [*verdict(other), (flat(speaker_of(other)) + " ", "bold"), (flat(other.message or ""), "")]
        for other in it.others[:12]
    ]
    lines += section("Also said", others)
    lines += section("Prompt", paragraph(it.prompt) if not it.event or it.event.kind != "prompt" else [])
    lines += section("Attribution", [[(entry.attribution + ": ", "bold"), (flat(it.reason), "")]])
    session = f"{it.session.name} · {entry.session_id}" if it.session and it.session.project else entry.session_id
    facts = {
        "id": entry.id,
        "time": local(entry.ts_ms),
        "event": f"{entry.event}, from {entry.source}",
        "session": session,
    }
    facts |= {"made in": entry.made_in or "", "agent": entry.agent_id or "", "call": entry.tool_use_id or ""}
    lines += [[], *(field(name, (value, "")) for name, value in facts.items() if value)]
    lines += [field("parent", (entry.parent_id, LINK))] if entry.parent_id else []
    lines += [field("entity", (ref, LINK)) for ref in entry.entity_refs[:50]]
    if entry.row_id is not None:
        names = ("ts_ms", "session_id", "source", "kind", "source_file", "event", "action", "tool_name", "tool_digest")
        row = {"id": entry.row_id} | {
            name: getattr(entry, name) for name in (*names, "event_uuid", "message", "detail")
        }
        lines += section("Ledger row", as_json(row, style="dim"))
    return lines + (raw_section(it.body) if with_raw else [])


def explanation_dict(it: Explanation) -> dict[str, object]:
    """The entry, and what `detail` adds to it."""
    is_call = bool(it.event and it.event.kind == "call" and it.entry.tool_use_id)
    return it.entry.as_dict() | {
        "verdict": headline(it.entry),
        "hook_command": it.entry.command,
        "hook_file": it.file or None,
        "matching_hooks": [
            {"command": unwrapped(h.command), "matcher": h.matcher, "file": h.file.path} for h in it.hooks
        ],
        "matching_rules": [{"rule": rule, "file": file} for rule, file in it.rules],
        "input": it.body.input if is_call else it.entry.detail.get("input"),
        "output": it.body.output if is_call else it.entry.detail.get("output"),
        "prompt": it.prompt or None,
        "aftermath": [
            {"how": how, "tool_use_id": call and call.id, "summary": call and call.text} for how, call in it.aftermath
        ],
        "attribution_reason": it.reason,
    }
