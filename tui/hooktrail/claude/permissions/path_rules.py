"""Matches a path against the patterns of `Read(…)` and `Edit(…)` rules, which are gitignore's with a root."""

import os
import re
from collections.abc import Iterable
from functools import lru_cache

from pathspec import GitIgnoreSpec

from hooktrail.model.permission import Behavior, Rule, RuleSet


def is_within(path: str, folder: str) -> bool:
    return path == folder or path.startswith(folder.rstrip("/") + "/")


def rooted(rule: Rule, content: str, rule_set: RuleSet) -> tuple[str, str]:
    """The folder that a pattern starts from, and the gitignore pattern under it."""
    if content.startswith("//"):
        root, pattern = "/", content[1:]
    elif content.startswith("~/"):
        root, pattern = rule_set.home, content[1:]
    elif content.startswith("/") and rule.scope == "user":
        root, pattern = rule_set.claude_dir or os.path.join(rule_set.home, ".claude"), content
    else:
        root, pattern = rule_set.project, content.removeprefix("./")
    folder = pattern.removesuffix("/**")
    if folder == pattern or not folder:
        return root, pattern
    if rule.behavior == Behavior.ALLOW and "/" not in folder:
        return root, "/" + folder
    return root, folder


@lru_cache(maxsize=4096)
def _compiled(pattern: str) -> GitIgnoreSpec | None:
    try:
        return GitIgnoreSpec.from_lines([pattern.lower()], backend="simple")
    except (ValueError, re.error):  # such as a backslash at the end
        return None


def pattern_matches(root: str, pattern: str, path: str) -> bool:
    if path == root or not is_within(path, root):
        return False
    spec = _compiled(pattern)
    if spec is None:
        return False
    relative = path[len(root) :].lstrip("/").lower()
    if spec.match_file(relative):
        return True
    # What matches a folder matches all that is in it.
    while pattern.endswith("/*") and (relative := os.path.dirname(relative)):
        if spec.match_file(relative):
            return True
    return False


class PathRules:
    """One list's rules for one kind of access. A later `!pattern` takes paths back from an earlier rule."""

    def __init__(self, rules: Iterable[tuple[Rule, str]], rule_set: RuleSet) -> None:
        self._patterns = [
            (rule, content.startswith("!"), *rooted(rule, content.removeprefix("!"), rule_set))
            for rule, content in rules
        ]
        self._found: dict[str, Rule | None] = {}

    def __bool__(self) -> bool:
        return bool(self._patterns)

    def matching(self, path: str) -> Rule | None:
        if not self._patterns:
            return None
        if path not in self._found:
            self._found[path] = self._search(path)
        return self._found[path]

    def _search(self, path: str) -> Rule | None:
        found = None
        for rule, is_exception, root, pattern in self._patterns:
            if is_exception:
                if found and pattern_matches(root, pattern, path):
                    found = None
            elif found is None and pattern_matches(root, pattern, path):
                found = rule
        return found
