"""Judges the files that one command of a command line reads and writes."""

import os
import re
from collections.abc import Iterator
from typing import NamedTuple

from hooktrail.claude.permissions import operands
from hooktrail.claude.permissions.policy import Judgement, Policy, by_rule, too_complex
from hooktrail.claude.permissions.script import Command
from hooktrail.claude.permissions.syntax import READ
from hooktrail.claude.permissions.wrappers import Words
from hooktrail.model.permission import Behavior, Reason

_MIGHT_EXPAND = re.compile(r"[$`]|^=|^~[^/]")
_WILDCARD = re.compile(r"[*?\[]")
_CLIMBS_BACK = re.compile(r"(?:^|/)(?!\.\.?/)[^/]+/(?:\./)*\.\.(?:/|$)")  # through what may be a symbolic link
_ALSO_READ_WHAT_THEY_WRITE = ("mv", "sed")


class Folder(NamedTuple):
    """Where a command runs."""

    path: str
    perhaps: str = ""  # where an earlier `cd` may have led, if the client does not follow it


def objections(policy: Policy, command: Command, words: Words, folder: Folder) -> Iterator[Judgement]:
    """A judgement for each file that is not simply allowed. `words` are the command's, without its wrappers."""
    for redirect in command.redirects:
        if not redirect.is_output:
            yield from _reading(policy, redirect.target, folder)
        elif redirect.target.startswith("~"):
            yield from _denial(policy, redirect.target, folder, is_write=True)
            yield too_complex("a redirection to a path with ~")
        else:
            yield from _writing(policy, redirect.target, folder)
    read, written = operands.files_of(words)
    for path in read:
        yield from _reading(policy, path, folder)
    for path in written:
        yield from _changing(policy, words[0], path, folder)
    if written and words[0] in ("cp", "mv") and any(word.startswith("-") for word in words):
        yield too_complex(f"`{words[0]}` with options")


def _denial(policy: Policy, path: str, folder: Folder, *, is_write: bool) -> Iterator[Judgement]:
    rules = policy.deny.edits if is_write else policy.deny.reads
    if not rules:
        return
    for start in filter(None, folder):
        absolute = policy.places.absolute(path, start)
        if rule := policy.restricting(rules, absolute):
            yield by_rule(rule, absolute)


def _reading(policy: Policy, path: str, folder: Folder) -> Iterator[Judgement]:
    if _MIGHT_EXPAND.search(path):
        yield too_complex("a path that the shell might expand")
        return
    yield from _denial(policy, path, folder, is_write=False)
    if _CLIMBS_BACK.search(path):
        yield too_complex("a path with .. after a folder's name")
    if folder.perhaps and not os.path.isabs(path) and (policy.deny.reads or policy.deny.for_whole_tool(READ)):
        yield too_complex("a `cd` before a read, while a rule denies some reads")
    if wildcard := _WILDCARD.search(path):
        path = os.path.dirname(path[: wildcard.start()])
    judgement = policy.judge_reading(policy.places.absolute(path, folder.path))
    if judgement.verdict != Behavior.ALLOW:
        yield judgement


def _writing(policy: Policy, path: str, folder: Folder) -> Iterator[Judgement]:
    yield from _denial(policy, path, folder, is_write=True)
    if _MIGHT_EXPAND.search(path) or _WILDCARD.search(path) or _CLIMBS_BACK.search(path):
        yield too_complex("a wildcard or an unclear path among the files that it changes")
        return
    if folder.perhaps:
        yield too_complex("a `cd` in a command that changes files")
    judgement = policy.judge_writing(policy.places.absolute(path, folder.path))
    if judgement.verdict != Behavior.ALLOW:
        yield judgement


def _changing(policy: Policy, program: str, path: str, folder: Folder) -> Iterator[Judgement]:
    absolute = policy.places.absolute(path, folder.path)
    if program in ("rm", "rmdir") and policy.places.is_dangerous_to_remove(absolute):
        yield Judgement(Behavior.ASK, Reason.DANGEROUS_REMOVAL, path=absolute)
    if program in _ALSO_READ_WHAT_THEY_WRITE:
        yield from _denial(policy, path, folder, is_write=False)
    # Inside the working folders, it is enough for a rule to allow the program itself.
    yield from (one for one in _writing(policy, path, folder) if one.reason not in (Reason.NO_RULE, Reason.MODE))
