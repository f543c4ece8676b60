"""Adds the recorder to a settings file, and takes it out again."""

import copy
import json
import os
import re
import shlex
import sys
from dataclasses import dataclass
from difflib import unified_diff
from typing import Any

import hooktrail
from hooktrail.claude.commands import short_name
from hooktrail.claude.installed import (
    BEAT_COMMAND,
    LAUNCHER,
    installed_original,
    is_other_dispatcher,
    is_our_beat,
    unwrapped,
    wrapped,
)
from hooktrail.claude.settings import Hook, SettingsFile, Wiring, settings_path
from hooktrail.errors import InputError
from hooktrail.paths import write_atomically

BEATEN_EVENTS = (
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PermissionRequest",
    "PostToolUse",
    "Notification",
    "Stop",
    "SubagentStop",
    "SessionEnd",
)
NEVER_WRAPPED = ("WorktreeCreate", "MessageDisplay")  # the first replaces a behaviour, and the second is hot

_LAUNCHER_TEXT = """#!/bin/sh
# Written by `hooktrail install`. If hooktrail is gone, a wrapped hook still runs and a beat does nothing.
if [ -x {python} ] && [ -f {package}/__main__.py ]; then
    command=$1
    shift
    exec {python} -I -c {code} "$command" {options}"$@"
fi
[ "$1" = wrap ] && exec /bin/sh -c "$3"
exit 0
"""


def write_launcher(ledger: str | None) -> None:
    """Settings name this script, so that they hold no path of this user's."""
    package = os.path.dirname(os.path.abspath(hooktrail.__file__))
    code = f"import sys; sys.path.append({os.path.dirname(package)!r}); from hooktrail.__main__ import main; main()"
    quoted = {
        name: shlex.quote(text) for name, text in {"python": sys.executable, "package": package, "code": code}.items()
    }
    text = os.fsencode(_LAUNCHER_TEXT.format(**quoted, options=f"--db {shlex.quote(ledger)} " if ledger else ""))
    path = os.path.expanduser(LAUNCHER)
    if SettingsFile(path, "").raw != text:  # its time tells since when beats are due
        write_atomically(path, text, 0o700)


@dataclass(frozen=True)
class Change:
    path: str
    before: bytes
    after: bytes
    notes: list[str]

    @property
    def is_needed(self) -> bool:
        return self.before != self.after

    def diff(self) -> list[str]:
        before, after = (data.decode("utf-8-sig").splitlines() for data in (self.before, self.after))
        return list(unified_diff(before, after, self.path, self.path, lineterm=""))

    def apply(self) -> None:
        if SettingsFile(self.path, "").raw != self.before:
            raise InputError(f"{self.path} has just changed, so it was left alone; run this again")
        if self.is_needed:
            write_atomically(self.path, self.after)


def _beat_group(keeps: list[str]) -> dict[str, Any]:
    """A comment in the command tells `uninstall` of an empty list or object that was there before."""
    return {"hooks": [{"type": "command", "command": BEAT_COMMAND + f" # keep {' '.join(keeps)}" * bool(keeps)}]}


def _why_not_wrapped(hook: Hook, elsewhere: list[Hook]) -> str:
    if "args" in hook.entry or hook.entry.get("shell") == "powershell":
        return "it is not run by /bin/sh"
    if hook.event in NEVER_WRAPPED:
        return f"{hook.event} hooks are never wrapped"
    twin = next((other for other in elsewhere if (other.event, other.command) == (hook.event, hook.command)), None)
    return f"it is in {twin.file.path} too, and the client runs identical commands only once" if twin else ""


def _install(file: SettingsFile, elsewhere: list[Hook]) -> list[str]:
    notes, own = [], file.hooks()
    for hook in own:
        command = hook.command
        if not command.strip() or unwrapped(command) != command or is_our_beat(command) or is_other_dispatcher(command):
            continue
        if why := _why_not_wrapped(hook, elsewhere):
            notes.append(f"{short_name(command)} is not wrapped: {why}.")
        else:
            hook.entry["command"] = wrapped(command)
    was_empty = file.data.get("hooks") == {}
    events: Any = file.data.setdefault("hooks", {})
    for event in BEATEN_EVENTS:
        if not any(
            hook.event == event and (is_our_beat(hook.command) or is_other_dispatcher(hook.command)) for hook in own
        ):
            keeps = ["hooks"] * was_empty + ["event"] * (events.get(event) == [])
            events.setdefault(event, []).append(_beat_group(keeps))
    return notes


def _uninstall(file: SettingsFile) -> None:
    beats = [hook for hook in file.hooks() if hook.command.startswith(BEAT_COMMAND)]
    for hook in file.hooks():
        if (original := installed_original(hook.command)) is not None:
            hook.entry["command"] = original
    events: Any = file.data.get("hooks")
    for beat in beats:
        group = next(group for group in events[beat.event] if any(entry is beat.entry for entry in group["hooks"]))
        group["hooks"] = [entry for entry in group["hooks"] if entry is not beat.entry]
        events[beat.event] = [other for other in events[beat.event] if other is not group or group["hooks"]]
        if not events[beat.event] and not beat.command.endswith(" event"):
            del events[beat.event]
    if beats and not events and not any("# keep hooks" in beat.command for beat in beats):
        del file.data["hooks"]


def _in_style_of(original: bytes, data: object) -> bytes:
    """With the file's own indentation, line ends, final newline and byte-order mark."""
    text = original.decode()
    indent = re.search(r"\n([ \t]+)\S", text)
    written = json.dumps(data, indent=indent[1] if indent else 2, ensure_ascii=False)
    written += "\n" * (text.endswith("\n") or not text.strip())
    written = written.replace("\n", "\r\n") if "\r\n" in text else written
    return ("\ufeff" * text.startswith("\ufeff") + written).encode(errors="backslashreplace")


def _check(file: SettingsFile) -> None:
    def unique(pairs: list[tuple[str, object]]) -> None:
        keys = [key for key, _ in pairs]
        if len(set(keys)) < len(keys):
            raise InputError(f"{file.path} was left alone: it has the key {max(keys, key=keys.count)!r} twice")

    events = file.data.get("hooks", {})
    is_sound = isinstance(events, dict) and all(
        isinstance(groups, list)
        and all(isinstance(group, dict) and isinstance(group.get("hooks"), list) for group in groups)
        for groups in events.values()
    )
    if file.error or not is_sound:
        raise InputError(f"{file.path} was left alone: {file.error or '`hooks` is not lists of matchers, by event'}")
    json.loads(file.raw.decode("utf-8-sig").strip() or "{}", object_pairs_hook=unique)


def _project_root(folder: str) -> str:
    """The nearest folder, from here up, that has settings or is a repository. The home's `.claude` is the user's."""
    above = folder
    while above not in ("/", os.path.expanduser("~")):
        if any(os.path.exists(os.path.join(above, name)) for name in (".claude", ".git")):
            return above
        above = os.path.dirname(above)
    return folder


def plan(scope: str, claude_dir: str, folder: str, is_installing: bool) -> Change:
    project = _project_root(folder)
    file = SettingsFile(settings_path(scope, claude_dir, project), scope)
    _check(file)
    original, notes = copy.deepcopy(file.data), []
    if is_installing:
        notes = _install(file, [hook for hook in Wiring(claude_dir, project).declared if hook.file.path != file.path])
    else:
        _uninstall(file)
    return Change(file.path, file.raw, file.raw if file.data == original else _in_style_of(file.raw, file.data), notes)
