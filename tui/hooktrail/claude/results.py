"""What became of a call, read from its result: by the verdict's fields, or in older clients by its opening words."""

import re

from hooktrail.claude.calls import SPAWNING_TOOLS
from hooktrail.claude.installed import unwrapped
from hooktrail.claude.lines import Block, Line, Permission, text_of
from hooktrail.model.events import Place, Result
from hooktrail.text import clip

MESSAGE_CHARS = 4000

_HOOK = re.compile(
    r"(?:PreToolUse|PermissionRequest):\S+ hook (?:blocking )?error:\s*|Hook \w+:\S+ denied this tool$"
    r"|\S+ operation blocked by hook:\s*(?:- )?|(?=Permission denied by (?:PermissionRequest )?hook)"
)
_OPENINGS = {
    "user": re.compile(r"The user doesn't want to (?:proceed with this tool use|take this action right now)"),
    "approval": re.compile(
        r"This command requires approval|This Bash command contains multiple operations\. The following parts? require"
        r"|Claude requested permissions to .{1,4096}?, but you haven't granted it yet",
        re.DOTALL,
    ),
    "classifier": re.compile(r"Permission for this action was denied by the Claude Code auto mode classifier"),
    "rule": re.compile(
        r"Permission to (?:use|read|edit|write) .*?has been denied"
        r"|File is in a directory that is denied by your permission settings"
        r"|(?!Exit code )[^\n]{1,4096}? was blocked\. For security, Claude Code may only",
        re.DOTALL,
    ),
}
_USERS_WORDS = re.compile(r"(?:the user said|the following reason for the rejection):\s*(.*)", re.DOTALL)
_NAMED = re.compile(r"\[(.{1,8192}?)]: ?", re.DOTALL)
_AGENT = re.compile(rb'"agentId": ?"([\w-]+)"')
_NO_PERMISSION = Permission()


def named_hook(text: str) -> tuple[str, str]:
    """Splits `[command]: message`. The command is empty where the text does not name one."""
    named = _NAMED.match(text)
    command, message = (unwrapped(named[1]), text[named.end() :]) if named else ("", text)
    return command, clip(message.strip(), MESSAGE_CHARS)


def _decider(permission: Permission) -> str | None:
    """Who the newest clients say decided. The reason's type is believed before the source, which misleads."""
    kind, source = permission.reason_type.lower(), permission.source
    if "classifier" in kind or "classifier" in source:
        return "classifier"
    if kind == "hook" or source == "hook":
        return "hook"
    if kind == "rule" or permission.reason_code.startswith("rule:"):
        return "rule"
    if kind == "asyncagent":
        return "approval"
    if source.startswith("user_"):
        return "user"
    return "mode" if kind == "mode" else None


def _blocker(line: Line, permission: Permission, text: str) -> str | None:
    if line.tool_denial_by_person:
        return "user"
    decider = _decider(permission) if permission.decision else None
    if decider not in (None, "mode"):
        return decider
    if _HOOK.match(text):
        return "hook"
    by_words = next((by for by, opening in _OPENINGS.items() if opening.match(text)), None)
    if permission.decision:  # a rule would have been named, so nobody was there to ask
        return "approval" if by_words in (None, "user") or "Miss" in permission.reason_code else by_words
    if by_words or not line.tool_denial_kind:
        return by_words
    # A rule always uses its own words, so other words under its kind are a hook's.
    kinds = {"permission-rule": "hook", "user-rejected": "approval", "automode-blocked": "classifier"}
    return kinds.get(line.tool_denial_kind)


def read_result(line: Line, block: Block, place: Place, ts_ms: int, tool: str) -> Result:
    permission = line.permission_decision or _NO_PERMISSION
    accepted = permission.decision == "accept"
    allowed_by = _decider(permission) if accepted else None
    if not block.is_error:
        agent = _AGENT.search(memoryview(line.tool_use_result)) if tool in SPAWNING_TOOLS else None
        return Result(place, ts_ms, "ran", allowed_by, agent=agent[1].decode() if agent else "")
    text = text_of(block.content).strip()
    is_unhooked = text.startswith("<tool_use_error>")
    text = text.removeprefix("<tool_use_error>").removesuffix("</tool_use_error>")
    if line.tool_call_ended.startswith("stopped") or text.startswith(("[Request interrupted", "Interrupted by user")):
        return Result(place, ts_ms, "interrupted", allowed_by)
    by = None if accepted else _blocker(line, permission, text)
    if by is None:
        if accepted and _OPENINGS["user"].match(text):
            return Result(place, ts_ms, "interrupted", allowed_by)
        is_unmarked = not (accepted or is_unhooked or text.startswith("Exit code "))
        return Result(place, ts_ms, "failed", allowed_by, is_unmarked=is_unmarked, is_unhooked=is_unhooked)
    command = ""
    if by == "hook":
        lead = _HOOK.match(text)
        command, text = named_hook(text[lead.end() :] if lead else text)
    elif by == "user":
        said = _USERS_WORDS.search(text)
        text = line.user_feedback or (said[1] if said else "" if _OPENINGS["user"].match(text) else text)
    elif by in ("rule", "approval"):
        text = text.partition(" IMPORTANT: ")[0]  # advice to the model follows
    return Result(place, ts_ms, "blocked", by, clip(text, MESSAGE_CHARS), command, is_unhooked=is_unhooked)
