"""`rules`, `rules suggest` and `rules try` over the whole corpus, and a typed rule's way to its preview."""

import json
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

from measure import HOOKTRAIL, build_index, medians, report, run
from terminal import Terminal

PERMISSIONS = {
    "allow": ["Bash(git status:*)", "Bash(pytest:*)", "Bash(npm test:*)", "Edit(src/**)", "mcp__tracker"],
    "ask": ["Bash(git push:*)"],
    "deny": ["Read(./.env)", "Bash(rm -rf:*)"],
}
COMMANDS = [
    ["rules"],
    ["rules", "suggest"],
    ["rules", "try", "--deny", "Bash(pytest *)"],
    ["rules", "try", "--allow", "Bash(python *)"],
]
TYPED_RULES = ["deny Bash(pytest *", "ask Bash(grep *", "deny Bash(git *", "ask Edit(src/**", "deny Read(src/**"]
PREVIEW_SECONDS = 0.1


@contextmanager
def _users_rules(home):
    """In the user's settings, so that the calls of every project count."""
    path = home / ".claude/settings.json"
    with path.open("x") as file:
        json.dump({"permissions": PERMISSIONS}, file)
    try:
        yield
    finally:
        path.unlink()


def _previews(home):
    """Each rule is pasted whole, so that no earlier keystroke has judged its calls."""
    with Terminal([HOOKTRAIL], home) as terminal:
        terminal.seen("Rules")
        terminal.rest(2)
        terminal.type("6")
        terminal.seen("User settings")
        for rule in TYPED_RULES:
            terminal.type("/")
            terminal.seen("Type a rule")
            terminal.rest(0.3)
            typed = terminal.type(f"\x1b[200~{rule}\x1b[201~")
            yield terminal.seen("would change") - typed
            terminal.type("\x1b")
            terminal.rest(0.5)


def rules(home, peers):
    def seconds(*command):
        return run(command, home)[0]

    def theirs():
        command = (peers / "cc-transcript/bin/cc-transcript", "permissions", "--all", "--json")
        return min(seconds(*command), seconds(*command))

    with _users_rules(home):
        build_index(home)
        *ours, peer = medians(*(partial(seconds, HOOKTRAIL, *words, "--json") for words in COMMANDS), theirs, rounds=3)
        for words, figure in zip(COMMANDS, ours, strict=True):
            report(f"`{' '.join(words)}`", figure, "cc-transcript", peer, 0.5)
        report("a typed rule to its preview", median(_previews(home)), "the limit", PREVIEW_SECONDS, 1)


if __name__ == "__main__":
    rules(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
