"""Judges a command line from its simple commands, and from the way that they are put together."""

from dataclasses import replace
from functools import cached_property

from hooktrail.claude.permissions.folders import Moves, names_the_current_folder
from hooktrail.claude.permissions.hazards import find_hazard, makes_a_repository
from hooktrail.claude.permissions.one_command import Outcome, judge_command, restricting_rule
from hooktrail.claude.permissions.policy import Judgement, Policy, by_rule, too_complex
from hooktrail.claude.permissions.script import Command, Obstacle, Script
from hooktrail.claude.permissions.shell import parse
from hooktrail.claude.permissions.syntax import BASH
from hooktrail.claude.permissions.wrappers import forms_for_allow, forms_of_the_whole, program_words
from hooktrail.model.permission import Behavior, Part, Reason, Rule

NEEDS_NO_RULE = (Reason.READ_ONLY, Reason.MODE)
_BEYOND_ANY_RULE = (Reason.RULE, Reason.PROTECTED_PATH, Reason.DANGEROUS_REMOVAL)


def script_of(line: str, cwd: str, home: str) -> Script:
    """The client drops a leading `cd` to where it already is. Spaces keep the rest of the line in its place."""
    prefix = f"cd {cwd} && "
    if line.startswith(prefix):
        line = " " * len(prefix) + line.removeprefix(prefix)
    return parse(line, home)


class CommandLine:
    """One command line, under one policy."""

    def __init__(self, policy: Policy, line: str, cwd: str) -> None:
        self._policy = policy
        self._cwd = cwd
        self._script = script_of(line, cwd, policy.rule_set.home)
        self._line = self._script.source.strip()

    def judge(self) -> list[Part]:
        script = self._script
        parts = self._judge_by_patterns()
        is_allowed = all(part.verdict == Behavior.ALLOW for part in parts)
        if script.misreading:
            return [self._obstructed(script.misreading), *parts]
        # The client first judges each piece of a pipeline without its redirections.
        are_pieces_allowed = script.has_pipe and all(part.verdict == Behavior.ALLOW or part.is_write for part in parts)
        if script.background and (is_allowed or are_pieces_allowed) and not script.obstacle:
            return [*parts, self._obstructed(script.background)]
        if is_allowed and not script.obstacle:
            parts = self._last_checks(parts)
        if rule := self._policy.allow.for_whole_tool(BASH):
            return [_under_rule_for_all(rule, part) for part in parts]
        return parts

    def allow_rules(self, parts: list[Part]) -> list[Rule]:
        """The allow rules that match these parts, whatever else does."""
        spans = {part.span for part in parts}
        commands = [command for command in self._script.commands if command.span in spans]
        found = [self._policy.allow.commands.matching(forms_for_allow(command)) for command in commands]
        return [rule for rule in found if rule]

    def _whole(self, rule: Rule) -> Part:
        start = self._script.source.find(self._line)
        return Part(self._line, (start, start + len(self._line)), *by_rule(rule))

    def _obstructed(self, obstacle: Obstacle) -> Part:
        start, end = obstacle.span
        return Part(self._script.source[start:end], obstacle.span, *too_complex(obstacle.name))

    def _judge_by_patterns(self) -> list[Part]:
        script = self._script
        outcomes = self._judge_commands()
        parts = [
            _part(command, judgement)
            for command, outcome in zip(script.commands, outcomes, strict=True)
            for judgement in (outcome.judgement, *outcome.lesser)
        ]
        if script.obstacle:
            parts = [self._obstructed(script.obstacle), *filter(_is_stopped_by_a_rule, parts)]
        elif script.subshell:
            parts.append(self._obstructed(script.subshell))
        stopped = [outcome for outcome in outcomes if outcome.judgement.verdict != Behavior.ALLOW]
        is_doubted = any(script.has_pipe or outcome.is_objection for outcome in stopped)
        is_doubted = is_doubted or script.obstacle is not None or script.subshell is not None
        is_settled = script.obstacle is None and any(map(_is_stopped_by_a_rule, parts))
        rule = self._restricting_the_whole(by_wildcard=is_doubted and not is_settled)
        if rule and not any(part.rule == rule for part in parts):
            return [self._whole(rule), *parts]
        if not any(map(_is_stopped_by_a_rule, parts)) and (rule := self._allowing_the_whole(stopped)):
            return [self._whole(rule)]
        return parts

    def _restricting_the_whole(self, *, by_wildcard: bool) -> Rule | None:
        """A wildcard sees the operators only where the line would ask for more than the lack of a rule."""
        if [self._line] == [command.text for command in self._script.commands]:  # one command, which has been judged
            return None
        for rules in (self._policy.deny.commands, self._policy.ask.commands):
            if not rules:
                continue
            forms = forms_of_the_whole(self._script)
            for form in (self._line, *forms):
                if rule := rules.spelling_out(form, or_as_prefix=True):
                    return rule
            if by_wildcard and (rule := rules.matching(forms)):
                return rule
        return None

    def _allowing_the_whole(self, stopped: list[Outcome]) -> Rule | None:
        """A rule that spells out the whole line allows some that no other rule can."""
        script, rules = self._script, self._policy.allow.commands
        rule = rules.spelling_out(self._line, or_as_prefix=True)
        if rule is None:
            return None
        if script.obstacle or any(map(find_hazard, script.commands)):
            return rules.spelling_out(self._line)
        if script.has_pipe or script.subshell:
            return None
        if len(stopped) == 1 and stopped[0].is_objection:
            return None
        return rule

    def _judge_commands(self) -> list[Outcome]:
        if self._script.obstacle:
            return [self._judge_by_text(command) for command in self._script.commands]
        moves = Moves(self._script, self._policy.places, self._cwd)
        return [self._judge_command(command, moves) for command in self._script.commands]

    def _judge_by_text(self, command: Command) -> Outcome:
        rule = restricting_rule(self._policy, command)
        return Outcome(by_rule(rule) if rule else Judgement(Behavior.ASK, Reason.NO_RULE))

    def _judge_command(self, command: Command, moves: Moves) -> Outcome:
        if names_the_current_folder(command, self._cwd):
            return Outcome(Judgement(Behavior.ALLOW, Reason.WORKING_FOLDER))
        outcome = judge_command(self._policy, command, moves.folder_of(command))
        if outcome.judgement.reason == Reason.RULE and outcome.is_objection:
            return outcome
        if obstacle := find_hazard(command) or self._obstacle_from_the_others(command, moves):
            return Outcome(too_complex(obstacle), is_objection=True)
        if outcome.judgement.verdict == Behavior.ASK and not outcome.is_objection:
            return self._with_its_errors_piped(command) or outcome
        return outcome

    def _obstacle_from_the_others(self, command: Command, moves: Moves) -> str:
        if moves.is_a_later_move(command):
            return "a second change of folder"
        words = program_words(command)
        if words[:1] == ("git",) or (words[:1] == ("xargs",) and "git" in words):
            if moves.leaves_the_folder:
                return "`git` beside a change of folder"
            if self._makes_a_repository:
                return "`git` beside a command that makes the files of a repository"
        return ""

    @cached_property
    def _makes_a_repository(self) -> bool:
        return any(map(makes_a_repository, self._script.commands))

    def _with_its_errors_piped(self, command: Command) -> Outcome | None:
        """Before a pipe, a rule may spell out the `2>&1` too."""
        if not self._script.source.startswith(" 2>&1 |", command.span[1]):
            return None
        rule = self._policy.allow.commands.spelling_out(command.text + " 2>&1")
        return Outcome(by_rule(rule)) if rule else None

    def _last_checks(self, parts: list[Part]) -> list[Part]:
        """What can still make the client ask when every command is allowed."""
        script = self._script
        if script.assigned_variable and not self._policy.allow.commands.spelling_out(self._line):
            return [*parts, self._obstructed(script.assigned_variable)]
        if script.is_plain or not self._policy.rule_set.is_in_an_app:
            return parts
        return [
            replace(part, verdict=Behavior.ASK, reason=Reason.NOT_PLAIN) if part.reason in NEEDS_NO_RULE else part
            for part in parts
        ]


def _part(command: Command, judgement: Judgement) -> Part:
    return Part(command.source, command.span, *judgement)


def _is_stopped_by_a_rule(part: Part) -> bool:
    return part.reason == Reason.RULE and part.verdict != Behavior.ALLOW


def _under_rule_for_all(rule: Rule, part: Part) -> Part:
    """What a rule for the whole Bash tool makes of a part."""
    if part.verdict == Behavior.ALLOW or part.reason in _BEYOND_ANY_RULE:
        return part
    return Part(part.text, part.span, Behavior.ALLOW, Reason.RULE, rule)
