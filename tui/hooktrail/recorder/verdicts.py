"""Stores a wrapped hook's verdict: the call's digest and a short masked summary, never a body or a prompt."""

import json
import os
import shlex
import sqlite3
import time

from hooktrail.claude.calls import files_of, gist
from hooktrail.claude.commands import program_of, script_of, short_name
from hooktrail.claude.hook_output import Verdict, without_prompt
from hooktrail.claude.installed import unwrapped
from hooktrail.ledger.digest import digest_or_none
from hooktrail.ledger.statements import INSERT
from hooktrail.masking import mask_secrets
from hooktrail.recorder.payload import Payload, split_options
from hooktrail.recorder.writing import write
from hooktrail.text import clip, one_line, well_formed
from hooktrail.values import as_object

MESSAGE_CHARS, SUMMARY_CHARS = 2000, 200
DEFAULT_TIMEOUT_SECONDS = 60


def _masked(text: str, limit: int) -> str:
    return well_formed(clip(mask_secrets(text[: limit * 4]), limit))


def _has_timed_out(payload: Payload, command: str, duration_ms: int) -> bool:
    """The client ends a hook in the same way for a time-out and for Esc."""
    timeouts = (hook.entry.get("timeout") for hook in payload.wired() if unwrapped(hook.command) == command)
    timeout = next((seconds for seconds in timeouts if isinstance(seconds, int | float)), DEFAULT_TIMEOUT_SECONDS)
    return duration_ms >= timeout * 1000 - min(500, timeout * 250)


def _about_call(payload: Payload, tool: str) -> dict[str, object]:
    arguments = as_object(payload.fields.get("tool_input"))
    files = files_of(tool, arguments, payload.text("cwd"), payload.project)
    first_line, has_more, _ = gist(arguments, files).strip().partition("\n")  # the rest may be a here-document
    return {
        "tool_use_id": payload.text("tool_use_id"),
        "summary": one_line(_masked(first_line + " …" * bool(has_more), SUMMARY_CHARS)),
        "entity_refs": [f"file:{well_formed(file)}" for file in files],
    }


def _insert(db: sqlite3.Connection, ts_ms: int, rest: tuple[object, ...]) -> None:
    while not db.execute(INSERT, (ts_ms, *rest)).rowcount:
        ts_ms += 1  # an identical call took the UNIQUE key in this millisecond


def record(
    options: list[str],
    words: list[str],
    sent: bytes,
    status: int,
    stdout: bytes,
    stderr: bytes,
    duration_ms: int,
    signalled: int,
) -> None:
    now_ms, payload = int(time.time() * 1000), Payload(sent, split_options(options)[0])
    command = words[0] if len(words) == 1 else shlex.join(words)
    verdict = Verdict(payload.event, status, stdout.decode(errors="replace"), stderr.decode(errors="replace"))
    action, message, state = verdict.action, without_prompt(verdict.message, payload.text("prompt")), verdict.status
    if signalled and _has_timed_out(payload, command, duration_ms):
        action, message, state = "note", f"Timed out after {duration_ms / 1000:.1f} s", "timed_out"
    elif signalled:
        action, message, state = "note", "Cancelled", ""
    tool = payload.text("tool_name")
    detail = {"command": _masked(command, MESSAGE_CHARS), "hook_status": state, "agent_id": payload.text("agent_id")}
    stored = {name: value for name, value in (detail | (_about_call(payload, tool) if tool else {})).items() if value}
    digest = digest_or_none(tool, payload.fields.get("tool_input")) if tool else None
    file = _masked(
        script_of(command, payload.project, os.environ.get("CLAUDE_PLUGIN_ROOT", "")) or program_of(command), 500
    )
    row = (
        payload.session_id,
        "hooktrail",
        _masked(short_name(command), 60),
        file,
        payload.event,
        action,
        tool or None,
        digest,
        None,
    )
    rest = (
        _masked(message, MESSAGE_CHARS) or None,
        json.dumps(stored | {"duration_ms": duration_ms, "exit_code": status}),
    )
    write(payload.ledger, lambda db: _insert(db, now_ms, (*row, *rest)))
