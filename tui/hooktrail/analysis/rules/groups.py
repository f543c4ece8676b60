"""The history's distinct calls, and which of them a rule could touch. Judging a call costs a hundred such tests."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from typing import Any

from msgspec.structs import replace

from hooktrail.claude.permissions import lists
from hooktrail.claude.permissions.compare import could_match
from hooktrail.claude.permissions.rule_list import names_tool
from hooktrail.claude.permissions.syntax import (
    BASH,
    EDIT,
    EDITING_TOOLS,
    FILE_TOOLS,
    READ,
    ParsedRule,
    current_name,
    parse_rule,
    why_malformed,
)
from hooktrail.model.permission import Behavior, Rule
from hooktrail.model.rules import CallGroup

# A symbolic link lets a call reach a denied path without naming it. Up to this many calls, all are judged to find out.
MAX_SEARCHED_FOR_LINKS = 1000

_CAN_REACH_ANY_PATH = re.compile(r"[*?$]|\b(?:cd|pushd) ")
_WRITING_PROGRAMS = "|".join(sorted(lists.words("operands", "written") | lists.words("programs", "editing")))
_CAN_WRITE = re.compile(rf">|\b(?:{_WRITING_PROGRAMS})\b")
_WILDCARD_CLASS = re.compile(r"\[.*?]")


def new_group(project: str, tool: str, tool_input: dict[str, Any], cwd: str, mode: str = "") -> CallGroup:
    text = " ".join([cwd, *tool_input, *map(str, tool_input.values())]).lower()
    unquoted = text.replace('"', "").replace("'", "").replace("\\", "")
    return CallGroup(project, tool, tool_input, cwd, mode, search_text=unquoted, calls=[])


def made_since(groups: Iterable[CallGroup], since_ms: int) -> Iterator[CallGroup]:
    """Without their earlier calls. A refusal marks its group however old it is."""
    for group in groups:
        if group.calls and group.calls[0].event.ts_ms >= since_ms:
            yield group
        elif recent := [call for call in group.calls if call.ts_ms >= since_ms]:
            yield replace(group, calls=recent)


class CallGroups:
    def __init__(self, groups: list[CallGroup]) -> None:
        self.all = groups
        self._by_project: dict[str, dict[str, list[CallGroup]]] = defaultdict(lambda: defaultdict(list))
        for group in groups:
            self._by_project[group.project][group.tool].append(group)

    def within(self, projects: Collection[str]) -> list[CallGroup]:
        return [group for group in self.all if group.project in projects]

    def touched_by(self, rule: Rule, projects: Collection[str]) -> list[CallGroup]:
        """At least those in these projects that the rule matches."""
        if why_malformed(rule.text, rule.behavior):
            return []
        parsed = parse_rule(rule.text)
        groups = self._for_tool(parsed, projects)
        if parsed.content is None:
            return groups
        if parsed.tool == EDIT:
            groups = _for_an_edit_rule(groups, parsed.content)
        if parsed.tool in (READ, EDIT):
            return _naming_the_path(groups, parsed.content, rule.behavior)
        if parsed.tool != BASH:
            return groups
        if not parsed.parameter or parsed.content.endswith(":*"):
            for word in re.findall(r"\w+", parsed.content.lower())[:2]:
                groups = [group for group in groups if word in group.search_text or "$home" in group.search_text]
        test = could_match(rule.text)
        return [group for group in groups if test(group.tool, group.tool_input)]

    def _for_tool(self, rule: ParsedRule, projects: Collection[str]) -> list[CallGroup]:
        found = []
        for project in projects:
            for tool, groups in self._by_project.get(project, {}).items():
                uses_files = tool == BASH or tool in FILE_TOOLS
                if names_tool(rule.tool, current_name(tool)) or (uses_files and rule.tool in (READ, EDIT)):
                    found += groups
        return found


def _for_an_edit_rule(groups: list[CallGroup], pattern: str) -> list[CallGroup]:
    """It bears on what is written. Outside the project it also allows reading."""
    if pattern.startswith(("/", "~")):
        return groups
    return [
        group
        for group in groups
        if group.tool in EDITING_TOOLS or (group.tool == BASH and _CAN_WRITE.search(group.search_text))
    ]


def _naming_the_path(groups: list[CallGroup], pattern: str, behavior: Behavior) -> list[CallGroup]:
    if behavior != Behavior.ALLOW and len(groups) <= MAX_SEARCHED_FOR_LINKS:
        return groups
    words = re.findall(r"[\w.-]+", _WILDCARD_CLASS.sub("*", pattern.lower()))
    last_word = next((word for word in reversed(words) if word.strip(".")), "")
    return [
        group
        for group in groups
        if last_word in group.search_text or "~" in group.search_text or _may_reach_any_path(group)
    ]


def _may_reach_any_path(group: CallGroup) -> bool:
    return group.tool == BASH and _CAN_REACH_ANY_PATH.search(group.search_text) is not None
