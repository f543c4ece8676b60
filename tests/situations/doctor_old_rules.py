"""Asks a client, best one before 2.1.47, whether it ignores a file for one rule, and checks that `doctor` agrees.

The answers are left in the home's `answers.jsonl`, from which `tests/data/settings/VERSION.jsonl` is copied.
"""

import json
import shutil

FILES = [".claude/settings.json", "shop/.claude/settings.json", "shop/.claude/settings.local.json"]
RULES = [
    *("", 5, "npm test", "Npm test", "*", "Bash(ls)", "Bash(ls", "Bash()", "Bash (ls)", "Bash(echo ())"),
    *("Bash(*)", "Bash(:*)", "Bash(npm:*)", "Bash(npm *)", "Bash(a:* b)", "Bash(ls *.py:*)", "Bash(a\\(\\))"),
    *("Read(a:*)", "Read(a*b)", "Write(x/a*b)", "Read(a*.b)", "Read(a/*b)", "Read(a*)", "Edit(src/**)", "Grep(a:*)"),
    *("WebFetch(*)", "WebFetch(a.com)", "WebFetch(domain:*.a.com)", "WebFetch(domain:https://a.com)"),
    *("WebSearch(a)", "WebSearch(a*)", "mcp__a__*", "mcp__a__b(x:y)"),
]

put("bin/mark", '#!/bin/sh\ncat >/dev/null; echo "$1" >> /home/dev/marks\n')
answers = []
for start in range(0, len(RULES), len(FILES)):
    tried = {}
    for path, behavior, rule in zip(FILES, ("allow", "ask", "deny"), RULES[start:], strict=False):
        tried[path] = {"permissions": {behavior: [rule]}}
        put(path, {**tried[path], "hooks": {"SessionStart": [hook(f"mark {path}")]}})
    shutil.rmtree(HOME / ".claude/projects", ignore_errors=True)
    put("marks", "")
    claude()
    loaded = (HOME / "marks").read_text().split()
    named = [one["file"] for one in rows("doctor") if one["finding"] == "settings-ignored"]
    for path, document in tried.items():
        is_ignored = path not in loaded
        answers.append(json.dumps({"is_ignored": is_ignored, "settings": document}) + "\n")
        check(f"ignored by the client: {is_ignored}", is_ignored == (str(HOME / path) in named), document)
put("answers.jsonl", "".join(answers))
