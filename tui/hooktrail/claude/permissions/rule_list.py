"""One of the three lists of rules, sorted by what each rule can match."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

from hooktrail.claude.permissions.command_rules import CommandRules
from hooktrail.claude.permissions.path_rules import PathRules
from hooktrail.claude.permissions.syntax import BASH, EDIT, MCP_PREFIX, READ, parse_rule, why_malformed
from hooktrail.model.permission import Rule, RuleSet


def names_tool(name: str, tool: str) -> bool:
    """Whether the name in a rule, which may be an MCP server's or have a wildcard, stands for the tool."""
    if name.startswith(MCP_PREFIX) and name.count("__") == 1 and tool.startswith(name + "__"):
        return True
    return name == tool or ("*" in name and fnmatchcase(tool, name))


class RuleList:
    def __init__(self, rules: Iterable[Rule], rule_set: RuleSet) -> None:
        self._whole_tools: list[tuple[Rule, str]] = []
        self._with_parameters: dict[str, list[tuple[Rule, str, str]]] = defaultdict(list)
        self.with_content: dict[str, list[tuple[Rule, str]]] = defaultdict(list)
        for rule in rules:
            if why_malformed(rule.text, rule.behavior):
                continue
            parsed = parse_rule(rule.text)
            if parsed.content is None:
                self._whole_tools.append((rule, parsed.tool))
                continue
            self.with_content[parsed.tool].append((rule, parsed.content))
            if (parameter := parsed.parameter) and parameter[1] != "*":  # which is a command's prefix
                self._with_parameters[parsed.tool].append((rule, *parameter))
        self.commands = CommandRules(self.with_content[BASH])
        self.reads = PathRules(self.with_content[READ], rule_set)
        self.edits = PathRules(self.with_content[EDIT], rule_set)
        self._by_tool: dict[str, Rule | None] = {}

    def for_whole_tool(self, tool: str) -> Rule | None:
        if tool not in self._by_tool:
            matching = [rule for rule, name in self._whole_tools if names_tool(name, tool)]
            self._by_tool[tool] = min(matching, key=lambda rule: parse_rule(rule.text).has_star, default=None)
        return self._by_tool[tool]

    def for_parameter(self, tool: str, tool_input: Mapping[str, object]) -> Rule | None:
        """A rule such as `Bash(run_in_background:true)`. A tool's main argument cannot be matched this way."""
        for rule, name, pattern in self._with_parameters.get(tool, ()):
            value = tool_input.get(name)
            if value is None or name in ("command", "file_path", "url"):
                continue
            written = str(value).lower() if isinstance(value, bool) else str(value)
            if fnmatchcase(written, pattern):
                return rule
        return None
