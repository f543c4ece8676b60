"""Judges a command line, one simple command at a time."""

import os
import re
from dataclasses import replace

from hooktrail.claude.permissions import lists, sed
from hooktrail.claude.permissions.command_files import Folder, objections
from hooktrail.claude.permissions.hazards import find_hazard
from hooktrail.claude.permissions.policy import Judgement, Policy, by_rule, too_complex
from hooktrail.claude.permissions.read_only import is_read_only
from hooktrail.claude.permissions.script import Command, Obstacle, Script
from hooktrail.claude.permissions.shell import parse
from hooktrail.claude.permissions.syntax import BASH
from hooktrail.claude.permissions.wrappers import (
    HARMLESS_VARIABLES,
    Words,
    forms_for_allow,
    forms_for_deny,
    unwrapped,
)
from hooktrail.model.permission import Behavior, Part, Reason, Rule

_CHANGING_FOLDER = lists.words("programs", "changing_folder")
_EDITING = lists.words("programs", "editing")
_TRANSPARENT = frozenset({"builtin", "command", "env", "nice", "noglob", "nohup", "stdbuf", "time", "timeout"})
_NEEDS_NO_RULE = (Reason.READ_ONLY, Reason.MODE)
_BEYOND_ANY_RULE = (Reason.RULE, Reason.PROTECTED_PATH, Reason.DANGEROUS_REMOVAL)
_GRAVITY = (Reason.DANGEROUS_REMOVAL, Reason.PROTECTED_PATH, Reason.OUTSIDE_FOLDERS, Reason.TOO_COMPLEX)


def program_words(command: Command) -> Words:
    return unwrapped(command.words, _TRANSPARENT)


def _program(command: Command) -> str:
    return next(iter(program_words(command)), "")


def _part(command: Command, judgement: Judgement) -> Part:
    return Part(command.source, command.span, *judgement)


class CommandLine:
    """One command line, under one policy."""

    def __init__(self, policy: Policy, line: str, cwd: str) -> None:
        self._policy = policy
        self._cwd = cwd
        self._script: Script = parse(line, policy.rule_set.home)
        self._line = line.strip()

    def judge(self) -> list[Part]:
        parts = self._judge_by_patterns()
        if all(part.verdict == Behavior.ALLOW for part in parts):
            parts = self._last_checks(parts)
            if self._script.background:
                return parts
        if rule := self._policy.allow.for_whole_tool(BASH):
            return [_allowed_by(rule, part) for part in parts]
        return parts

    def allow_rules(self, parts: list[Part]) -> list[Rule]:
        """The allow rules that match these parts, whatever else does."""
        spans = {part.span for part in parts}
        commands = [command for command in self._script.commands if command.span in spans]
        found = [self._policy.allow.commands.matching(forms_for_allow(command)) for command in commands]
        return [rule for rule in found if rule]

    def _whole(self, judgement: Judgement) -> Part:
        start = self._script.source.find(self._line)
        return Part(self._line, (start, start + len(self._line)), *judgement)

    def _obstructed(self, obstacle: Obstacle) -> Part:
        start, end = obstacle.span
        return Part(self._script.source[start:end], obstacle.span, *too_complex(obstacle.name))

    def _judge_by_patterns(self) -> list[Part]:
        script = self._script
        unchecked = self._unchecked_part()
        if unchecked:
            restricted = [_part(one, by_rule(rule)) for one in script.commands if (rule := self._restricting(one))]
            parts = [*restricted, unchecked]
        else:
            parts = self._judge_commands()
        whole_rule = self._restricting_the_whole(is_unchecked=unchecked is not None)
        if whole_rule and not any(part.rule == whole_rule for part in parts):
            return [self._whole(by_rule(whole_rule)), *parts]
        if any(part.verdict != Behavior.ALLOW and part.reason == Reason.RULE for part in parts):
            return parts
        if script.subshell and not unchecked:
            return [*parts, self._obstructed(script.subshell)]
        if rule := self._allowing_the_whole(parts, is_unchecked=unchecked is not None):
            return [self._whole(by_rule(rule))]
        return parts

    def _unchecked_part(self) -> Part | None:
        """What keeps the client from judging the commands one by one."""
        if self._script.obstacle:
            return self._obstructed(self._script.obstacle)
        for command in self._script.commands:
            if hazard := find_hazard(command, program_words(command)):
                return _part(command, too_complex(hazard))
        return None

    def _restricting(self, command: Command) -> Rule | None:
        deny, ask = self._policy.deny.commands, self._policy.ask.commands
        if not deny and not ask:
            return None
        forms = forms_for_deny(command)
        return deny.matching(forms) or ask.matching(forms)

    def _restricting_the_whole(self, *, is_unchecked: bool) -> Rule | None:
        """A wildcard sees the operators only in a pipeline, and in a line that cannot be taken apart."""
        for rules in (self._policy.deny.commands, self._policy.ask.commands):
            if not rules:
                continue
            rule = rules.spelling_out(self._line, or_as_prefix=True)
            if rule is None and (is_unchecked or self._script.has_pipe):
                rule = rules.matching([self._line, " ".join(self._script.outline)])
            if rule:
                return rule
        return None

    def _allowing_the_whole(self, parts: list[Part], *, is_unchecked: bool) -> Rule | None:
        rules = self._policy.allow.commands
        if is_unchecked:
            return rules.spelling_out(self._line)
        rule = rules.spelling_out(self._line, or_as_prefix=True)
        if rule is None or self._script.has_pipe:
            return None
        asking = [part for part in parts if part.verdict != Behavior.ALLOW]
        if len(asking) == 1 and (asking[0].path or asking[0].reason != Reason.NO_RULE):
            return None
        return rule

    def _judge_commands(self) -> list[Part]:
        commands = self._script.commands
        moves = [one for one in commands if _program(one) in _CHANGING_FOLDER and not self._stays_put(one)]
        parts = []
        for command in commands:
            if command.text == f"cd {self._cwd}" and not command.redirects:
                judgement = Judgement(Behavior.ALLOW, Reason.WORKING_FOLDER)
            else:
                judgement = self._judge_command(command, self._folder_of(command, moves))
            if moves and judgement.verdict == Behavior.ALLOW:
                if command in moves[1:]:
                    judgement = too_complex("a second change of folder")
                elif _program(command) == "git":
                    judgement = too_complex("`git` beside a change of folder")
            parts.append(_part(command, judgement))
        return parts

    def _destination(self, move: Command) -> str:
        arguments = program_words(move)[1:]
        return self._policy.places.absolute(arguments[-1] if arguments else "~", self._cwd)

    def _stays_put(self, move: Command) -> bool:
        return _program(move) == "cd" and self._destination(move) == self._cwd

    def _folder_of(self, command: Command, moves: list[Command]) -> Folder:
        """The client follows a `cd` only to an absolute path, at the start, with nothing but `&&` and `|` after it."""
        if not moves or command in moves:
            return Folder(self._cwd)
        move = moves[0]
        is_certain = not any(operator in self._script.outline for operator in (";", "||", "&"))
        is_first = move is self._script.commands[0]
        if is_certain and is_first and _program(move) == "cd" and os.path.isabs(move.words[-1]):
            return Folder(self._destination(move))
        return Folder(self._cwd, perhaps=self._destination(move))

    def _judge_command(self, command: Command, folder: Folder) -> Judgement:
        words = program_words(command)
        restricting = self._restricting(command)
        if restricting and restricting.behavior == Behavior.DENY:
            return by_rule(restricting)
        against = list(objections(self._policy, command, words, folder))
        for objection in against:
            if objection.verdict == Behavior.DENY:
                return objection
        if restricting:
            return by_rule(restricting)
        if against:
            return min(against, key=_gravity)
        if rule := self._policy.allow.commands.matching(self._allowable_forms(command)):
            return by_rule(rule)
        if self._is_accepted_edit(command, words):
            return Judgement(Behavior.ALLOW, Reason.MODE)
        if is_read_only(command):
            return Judgement(Behavior.ALLOW, Reason.READ_ONLY)
        return Judgement(Behavior.ASK, Reason.NO_RULE)

    def _allowable_forms(self, command: Command) -> list[str]:
        forms = forms_for_allow(command)
        if self._script.has_pipe and self._script.source.startswith(" 2>&1", command.span[1]):
            forms.insert(0, command.text + " 2>&1")
        return forms

    def _is_accepted_edit(self, command: Command, words: Words) -> bool:
        if not self._policy.accepts_edits or not words or words[0] not in _EDITING:
            return False
        if words[0] == "sed" and not sed.only_edits(words[1:]):
            return False
        return HARMLESS_VARIABLES.issuperset(command.variables) and not re.match(r"env\b", command.text)

    def _last_checks(self, parts: list[Part]) -> list[Part]:
        """What can still make the client ask when every command is allowed."""
        script = self._script
        if script.obstacle:
            return parts
        if script.background:
            return [*parts, self._obstructed(script.background)]
        is_spelled_out = self._policy.allow.commands.spelling_out(self._line)
        if script.assigned_variable and not is_spelled_out:
            return [*parts, self._obstructed(script.assigned_variable)]
        if script.is_plain:
            return parts
        return [
            replace(part, verdict=Behavior.ASK, reason=Reason.NOT_PLAIN) if part.reason in _NEEDS_NO_RULE else part
            for part in parts
        ]


def _gravity(objection: Judgement) -> int:
    return _GRAVITY.index(objection.reason) if objection.reason in _GRAVITY else len(_GRAVITY)


def _allowed_by(rule: Rule, part: Part) -> Part:
    """What a rule for the whole Bash tool makes of a part."""
    if part.verdict == Behavior.ALLOW or part.reason in _BEYOND_ANY_RULE:
        return part
    return Part(part.text, part.span, Behavior.ALLOW, Reason.RULE, rule)
