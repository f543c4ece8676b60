"""Findings in the settings themselves."""

import os
import shutil
from collections import defaultdict
from collections.abc import Iterator
from difflib import get_close_matches

from msgspec.structs import replace

from hooktrail.claude.commands import needs, short_name
from hooktrail.claude.installed import is_our_beat, unwrapped
from hooktrail.claude.matchers import EVENTS, why_never
from hooktrail.claude.settings import Hook, SettingsFile, Wiring
from hooktrail.model.finding import Finding
from hooktrail.text import one_line, plural
from hooktrail.values import as_list, as_object, as_text

_TYPES = ("command", "prompt", "agent", "http", "mcp_tool")
_SHELL_WORDS = """. : [ alias break case cd command echo eval exec exit export false for function if kill
    printf pwd read
    return set shift source test time trap true type ulimit umask unset until wait while""".split()  # noqa: SIM905


def _finding(name: str, file: SettingsFile, event: str | None, hook: str | None, message: str, fix: str) -> Finding:
    return Finding(name, None, event, hook, message, [], fix, [f"in {file.path}"], file=file.path)


def _shape(file: SettingsFile) -> Iterator[Finding]:
    hooks = file.data.get("hooks", {})
    if file.error or not isinstance(hooks, dict | None):
        message = f"{file.path} cannot be used: {file.error or '`hooks` is not an object'}"
        yield _finding("bad-settings", file, None, None, message, "Mend the file. Until then none of its hooks run.")
    for event, listed in as_object(hooks).items():
        if event not in EVENTS:
            by_lowercase = {known.lower(): known for known in EVENTS}
            close = get_close_matches(event.lower(), by_lowercase, 1)
            fix = f"Rename it to {by_lowercase[close[0]]}." if close else "Use one of the client's event names."
            yield _finding(
                "bad-matcher", file, event, None, f"{event} is not a hook event, so its hooks never run", fix
            )
        elif not isinstance(listed, list) or not all(isinstance(as_object(g).get("hooks"), list) for g in listed):
            fix = 'Write it as [{"matcher": "…", "hooks": [{"type": "command", "command": "…"}]}].'
            yield _finding("bad-settings", file, event, None, f"{event} is not a list of matchers with `hooks`", fix)
        elif not all(isinstance(as_object(group).get("matcher"), str | None) for group in as_list(listed)):
            yield _finding(
                "bad-settings", file, event, None, f"a matcher of {event} is not text", 'Write "Edit|Write".'
            )


def _entry_flaw(entry: dict[str, object]) -> str:
    """Clients gain types of hook, so an unknown one is trusted unless it looks like a slip."""
    kind, timeout = entry.get("type"), entry.get("timeout", 1)
    if not isinstance(kind, str) or (kind not in _TYPES and get_close_matches(kind.lower(), _TYPES, 1, 0.8)):
        return f'its `type` is {kind!r}, where "command" or another of the client\'s types belongs'
    if kind == "command" and not as_text(entry.get("command")):
        return "it has no `command`"
    return (
        ""
        if isinstance(timeout, int | float) and timeout > 0
        else f"its `timeout` is {timeout!r}, not a number of seconds"
    )


def _command(hook: Hook, project: str) -> Iterator[Finding]:
    command = unwrapped(hook.command)
    if not command or is_our_beat(command) or hook.entry.get("shell") == "powershell":
        return
    for path, must_run in needs(command, project, hook.file.plugin_root):
        if "/" not in path:
            if path in _SHELL_WORDS or shutil.which(path):
                continue
            problem, fix = "is not on the PATH", "Install it, or name it by its full path."
        elif not os.path.exists(path):
            problem, fix = "does not exist", "Restore the file, or correct the command."
        elif must_run and not (os.path.isfile(path) and os.access(path, os.X_OK)):
            problem, fix = "is not executable", "Make it executable with `chmod +x`."
        else:
            continue
        yield _finding("missing-command", hook.file, hook.event, short_name(command), f"{path} {problem}", fix)
        return


def lint(wiring: Wiring) -> list[Finding]:
    """One flaw under several events is one finding."""
    repeats: dict[tuple[str, str], list[Finding]] = defaultdict(list)
    for finding in _flaws(wiring):
        repeats[finding.file, finding.message].append(finding)
    return [replace(same[0], count=len(same)) for same in repeats.values()]


def _flaws(wiring: Wiring) -> Iterator[Finding]:
    for file in wiring.files:
        yield from _shape(file)
    if wiring.disabled_by and (off := len(wiring.declared) - len(wiring.hooks)):
        message = f"disableAllHooks in {wiring.disabled_by.path} turns off {plural(off, 'hook')}"
        yield _finding("hooks-disabled", wiring.disabled_by, None, None, message, "Remove it, or set it to false.")
    for hook in wiring.declared:
        if not wiring.lets_run(hook.file):
            continue
        if flaw := _entry_flaw(hook.entry):
            yield _finding(
                "bad-settings",
                hook.file,
                hook.event,
                None,
                f"a {hook.event} hook is invalid: {flaw}",
                "Correct the entry.",
            )
        if why := why_never(hook.matcher, hook.event):
            message = f'the matcher "{one_line(hook.matcher, 80)}" can match nothing: {why.why}'
            name = short_name(unwrapped(hook.command))
            yield _finding("bad-matcher", hook.file, hook.event, name, message, "Correct the matcher.")
        yield from _command(hook, wiring.project)
