"""`rules`, `rules suggest` and `rules try` over the whole corpus, and a typed rule's way to its preview."""

import json
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

from agreement_cases import PARTS, Maker
from measure import HOOKTRAIL, build_index, medians, report, run
from terminal import Terminal

FEW_RULES = {
    "allow": ["Bash(git status:*)", "Bash(pytest:*)", "Bash(npm test:*)", "Edit(src/**)", "mcp__tracker"],
    "ask": ["Bash(git push:*)"],
    "deny": ["Read(./.env)", "Bash(rm -rf:*)"],
}
COMMANDS = [
    ["rules"],
    ["rules", "suggest"],
    ["rules", "try", "--deny", "Bash(pytest *)"],
    ["rules", "try", "--allow", "Bash(python *)"],
    ["rules", "try", "--deny", "Read(src/**)"],  # it changes over half of all calls
]
TYPED_RULES = ["deny Bash(pytest *", "ask Bash(grep *", "deny Bash(git *", "ask Edit(src/**", "deny Read(src/**"]
PREVIEW_SECONDS = 0.1


def many_rules(count):
    """Made-up rules of the kinds that people write, of which some match nearly every call."""
    maker = Maker(seed=1)
    stop = [rule for rule in PARTS["rules"]["stop"] if not rule.startswith("Bash(* ")]
    allow = dict.fromkeys([*FEW_RULES["allow"], *PARTS["rules"]["allow"]])
    while len(allow) + len(stop) < count:
        allow[maker.command_rule()] = None
    return {"allow": list(allow), "ask": stop[::2], "deny": stop[1::2]}


@contextmanager
def _users_rules(home, permissions):
    """In the user's settings, so that the calls of every project count."""
    path = home / ".claude/settings.json"
    with path.open("x") as file:
        json.dump({"permissions": permissions}, file)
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
        terminal.seen(" calls")  # in the title, once the history is judged
        for rule in TYPED_RULES:
            terminal.type("/")
            terminal.seen("Type a rule")
            terminal.rest(0.3)
            typed = terminal.type(f"\x1b[200~{rule}\x1b[201~")
            yield terminal.seen("would change") - typed
            terminal.type("\x1b")
            terminal.rest(0.5)


def _measure(home, peers, permissions):
    def seconds(*command):
        return run(command, home)[0]

    def theirs():
        command = (peers / "cc-transcript/bin/cc-transcript", "permissions", "--all", "--json")
        return min(seconds(*command), seconds(*command))

    size = f"with {sum(map(len, permissions.values()))} rules"
    with _users_rules(home, permissions):
        build_index(home)
        *ours, peer = medians(*(partial(seconds, HOOKTRAIL, *words, "--json") for words in COMMANDS), theirs, rounds=3)
        for words, figure in zip(COMMANDS, ours, strict=True):
            report(f"`{' '.join(words)}`, {size}", figure, "cc-transcript", peer, 0.5)
        report(f"a typed rule to its preview, {size}", median(_previews(home)), "the limit", PREVIEW_SECONDS, 1)


def rules(home, peers):
    for permissions in (FEW_RULES, many_rules(300)):
        _measure(home, peers, permissions)


if __name__ == "__main__":
    rules(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve())
