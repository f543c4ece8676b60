"""Which hooks and permission rules match a call, and which matchers can match nothing."""

import os
import re
from fnmatch import fnmatchcase

from hooktrail.claude.calls import SPAWNING_TOOLS, expand, home_of
from hooktrail.claude.hook_events import TOOL_EVENTS
from hooktrail.values import as_text

EVENTS = """PreToolUse PostToolUse PostToolUseFailure PostToolBatch Notification UserPromptSubmit UserPromptExpansion
    SessionStart SessionEnd Stop StopFailure Interrupt SubagentStart SubagentStop PreCompact PostCompact PreModelSwitch
    PostModelSwitch PermissionRequest PermissionDenied Setup TeammateIdle TaskCreated TaskCompleted Elicitation
    ElicitationResult ConfigChange WorktreeCreate WorktreeRemove InstructionsLoaded CwdChanged FileChanged
    DirectoryAdded MessageDisplay PreSkillShellCommand""".split()  # noqa: SIM905
TOOLS = """Agent AskUserQuestion Bash BashOutput Edit EnterPlanMode ExitPlanMode Glob Grep KillShell LS LSP Monitor
    MultiEdit NotebookEdit NotebookRead PowerShell Read Skill SlashCommand Task TaskCreate TaskGet TaskList TaskOutput
    TaskStop TaskUpdate TodoRead TodoWrite ToolSearch WebFetch WebSearch Write""".split()  # noqa: SIM905
_SUBJECTS = {"SessionStart": ["startup", "resume", "clear", "compact", "fork"], "PreCompact": ["manual", "auto"]}
_NO_MATCHER = ("UserPromptSubmit", "Stop")
_EDITING_TOOLS = ("Edit", "MultiEdit", "NotebookEdit", "Write")


def _names(matcher: str) -> list[str] | None:
    """The exact names that a matcher lists; None where it is a regular expression."""
    if not matcher.isascii() or not all(mark.isalnum() or mark in "_-|, " for mark in matcher):
        return None
    return [name.strip() for name in matcher.replace(",", "|").split("|")]


def _pattern(matcher: str) -> re.Pattern[str]:
    return re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", matcher))  # JavaScript spells named groups without the P


def matches(matcher: str, event: str, subject: str) -> bool:
    """Whether a hook runs for this subject: a tool's name, how a session started, and so on."""
    if matcher in ("", "*") or event in _NO_MATCHER:
        return True
    subjects = SPAWNING_TOOLS if subject == "Agent" else (subject,)  # the tool's old name still matches
    if (names := _names(matcher)) is not None:
        return any(one in names for one in subjects)
    try:
        return any(map(_pattern(matcher).search, subjects))
    except re.error:
        return False


def why_never(matcher: str, event: str) -> str:
    """Why the matcher can match nothing; empty where it might match. Clients gain tools, so a new name is trusted."""
    known = TOOLS if event in TOOL_EVENTS else _SUBJECTS.get(event)
    if known is None or any(matches(matcher, event, subject) for subject in known):
        return ""
    if (names := _names(matcher)) is None:
        if re.match(r"[A-Z]\w+\([\w./~*][^|]*\)$", matcher) and matcher.partition("(")[0] in TOOLS:
            return "it is a permission rule, but a matcher sees only the tool's name"
        try:
            _pattern(matcher)
        except re.error as error:
            return f"it is not a valid regular expression ({error.msg})"
        lowered = [subject for subject in known if re.search(_pattern(matcher).pattern, subject, re.IGNORECASE)]
        return f"matchers are case-sensitive: try {lowered[0]}" if lowered and "mcp" not in matcher else ""
    reasons = [_why_no_such(name, known) for name in names if name]
    return reasons[0] if reasons and all(reasons) else ""


def _why_no_such(name: str, known: list[str]) -> str:
    from difflib import get_close_matches

    if name.startswith("mcp__"):
        return "" if "__" in name[5:].rstrip("_") else f"it names a server, not a tool: try {name.rstrip('_')}__.*"
    by_lowercase = {subject.lower(): subject for subject in known}
    if close := get_close_matches(name.lower(), by_lowercase, 1, 0.74 if len(name) < 6 else 0.88):
        return f"nothing is called {name}: try {by_lowercase[close[0]]}"
    if known is not TOOLS:
        return f"it must be one of {', '.join(known)}"
    return "" if re.fullmatch(r"[A-Z]\w+", name) else f"no tool is called {name}"


def rule_matches(rule: str, tool: str, arguments: dict[str, object], project: str) -> bool:
    """Whether a permission rule covers the call. It serves to name the likely rule, never to decide."""
    name, _, spec = rule.removesuffix(")").partition("(")
    families = {"Edit": _EDITING_TOOLS, "Read": ("Read", "Grep", "Glob"), "Task": SPAWNING_TOOLS}
    if not (fnmatchcase(tool, name) or tool.startswith(name + "__") or tool in families.get(name, ())):
        return False
    if spec in ("", "*"):
        return True
    if command := as_text(arguments.get("command")):
        pattern = spec.removesuffix(":*") + " *" if spec.endswith(":*") else spec
        parts = [command, *(part.strip() for part in re.split(r"&&|[;|\n]", command))]
        return any(fnmatchcase(part, pattern) or part == pattern.removesuffix(" *") for part in parts)
    if spec.startswith("domain:"):
        return fnmatchcase([*as_text(arguments.get("url")).split("/"), "", ""][2], spec.removeprefix("domain:"))
    if path := as_text(arguments.get("file_path") or arguments.get("notebook_path") or arguments.get("path")):
        if spec.startswith(("//", "~/")):
            pattern = spec[1:] if spec[0] == "/" else home_of(project) + spec[1:]
        else:
            pattern = os.path.normpath(f"{project}/{spec}") if "/" in spec else f"*/{spec}"
        path = expand(path, project)
        return any(fnmatchcase(path, form) for form in (pattern, pattern + "/*", pattern.replace("/**/", "/")))
    return spec in arguments.values()
