"""What `hook` and `wrap` share: their options, the payload, and the settings in force."""

import json
import os

from hooktrail.claude.settings import Hook, Wiring
from hooktrail.paths import absolute, default_claude_dirs, default_ledger
from hooktrail.values import as_object, as_text


def split_options(arguments: list[str]) -> tuple[dict[str, str], list[str]]:
    """The leading `--db` and `--claude-dir`, and what follows them and any `--`."""
    options, rest = {}, list(arguments)
    while rest and rest[0].partition("=")[0] in ("--db", "--claude-dir"):
        name, has_value, value = rest.pop(0).partition("=")
        options[name] = absolute(value if has_value or not rest else rest.pop(0))
    return options, rest[rest[:1] == ["--"] :]


class Payload:
    """Raises ValueError for what is not a hook's payload."""

    def __init__(self, data: bytes, options: dict[str, str]) -> None:
        self.fields = as_object(json.loads(data.decode("utf-8-sig", "replace")))
        self.session_id, self.event = self.text("session_id"), self.text("hook_event_name")
        if not (self.session_id and self.event):
            raise ValueError("the payload names no session or no event")
        self.ledger = options.get("--db") or default_ledger()
        self.claude_dir = options.get("--claude-dir")
        self.project = os.environ.get("CLAUDE_PROJECT_DIR") or self.text("cwd")

    def text(self, name: str) -> str:
        return as_text(self.fields.get(name))

    def wired(self) -> list[Hook]:
        """The hooks for this event."""
        folder = self.claude_dir or next(filter(os.path.isdir, default_claude_dirs()), "/nonexistent")
        return [hook for hook in Wiring(folder, self.project).hooks if hook.event == self.event]
