"""The commands that the recorder puts in settings, and how to know them again. Hooks import this."""

import os
import shlex

from hooktrail.claude.commands import program_of, words_of

# The launcher is named through `~`, so a shared settings file holds no user's path. Where it is absent, the shell
# runs the hook by itself, and the beat does nothing.
LAUNCHER = "~/.hooktrail/hooktrail"
BEAT_COMMAND = f"{LAUNCHER} hook 2>/dev/null || true"
_WRAP_TAIL = f'; test -x {LAUNCHER} && exec {LAUNCHER} wrap -- "$hook_"; eval "$hook_"'


def wrapped(command: str) -> str:
    return f"hook_={shlex.quote(command)}{_WRAP_TAIL}"


def installed_original(command: str) -> str | None:
    """The command that `wrapped` was given, if this is its work."""
    if not (command.startswith("hook_=") and command.endswith(_WRAP_TAIL)):
        return None
    quoted = command.removeprefix("hook_=").removesuffix(_WRAP_TAIL)
    return quoted[1:-1].replace("'\"'\"'", "'") if quoted.startswith("'") else quoted


def _after_hooktrail(command: str) -> list[str]:
    words = words_of(command) if "hooktrail" in command else []
    return next((words[at + 1 :] for at, word in enumerate(words) if os.path.basename(word) == "hooktrail"), [])


def unwrapped(command: str) -> str:
    """The hook's own command, whether `install` or a person put `wrap` around it."""
    if (original := installed_original(command)) is not None:
        return original
    rest = _after_hooktrail(command)
    if rest[:1] != ["wrap"] or "--" not in rest:
        return command
    inner = rest[rest.index("--") + 1 :]
    return inner[0] if len(inner) == 1 else shlex.join(inner)


def is_our_beat(command: str) -> bool:
    return [word.rstrip(";") for word in _after_hooktrail(command)[:1]] == ["hook"]


def is_other_dispatcher(command: str) -> bool:
    """Whether the command runs captain-hook, directly or from its plugin."""
    if "capt" not in command:
        return False
    name, *_ = program_of(unwrapped(command)).lstrip("/").replace("@", "=").split("=")
    return os.path.basename(name) in ("capt-hook", "captain-hook", "captain_hook") or "/captain-hook/" in command
