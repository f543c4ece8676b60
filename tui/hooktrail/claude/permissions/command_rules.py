"""Matches the text of a command against the patterns of `Bash(…)` rules."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from hooktrail.model.permission import Rule

_BLANKS = re.compile(r"[ \t]+")
_STAR = re.compile(r"(?<!\\)\*")


def _with_single_spaces(text: str) -> str:
    return _BLANKS.sub(" ", text) if "  " in text or "\t" in text else text


def fits(pieces: tuple[str, ...], text: str) -> bool:
    """Whether the text is these two or more pieces with anything between them. It never backtracks."""
    first, *middle, last = pieces
    end = len(text) - len(last)
    if end < len(first) or not text.startswith(first) or not text.endswith(last):
        return False
    position = len(first)
    for piece in middle:
        position = text.find(piece, position, end)
        if position < 0:
            return False
        position += len(piece)
    return True


@dataclass(frozen=True, slots=True)
class CommandPattern:
    """An exact command; a prefix, written `x:*` or `x *`; or a pattern with other wildcards."""

    pieces: tuple[str, ...]  # the text between the wildcards
    prefix: str | None = None

    @classmethod
    def of(cls, content: str) -> "CommandPattern":
        if content.endswith(":*"):
            prefix = _with_single_spaces(content[:-2])
            return cls((prefix + " ", ""), prefix)
        if not _STAR.search(content):
            return cls((content,))
        written = _STAR.split(_with_single_spaces(content.strip()))
        pieces = tuple(piece.replace("\\*", "*") for piece in written)
        if len(pieces) == 2 and pieces[0].endswith(" ") and not pieces[1]:
            return cls(pieces, pieces[0][:-1])
        return cls(pieces)

    @property
    def is_exact(self) -> bool:
        return len(self.pieces) == 1

    @property
    def first_word(self) -> str | None:
        """The word that every matching command starts with, if there is one."""
        word, space, _ = self.pieces[0].partition(" ")
        return word if space or self.is_exact else None

    def matches(self, text: str) -> bool:
        if self.is_exact:
            return text == self.pieces[0]
        text = _with_single_spaces(text)
        return text == self.prefix or fits(self.pieces, text)


class CommandRules:
    """One list's Bash rules, indexed by their first word."""

    def __init__(self, rules: Iterable[tuple[Rule, str]]) -> None:
        self._exact: dict[str, Rule] = {}
        self._by_first_word: dict[str | None, list[tuple[CommandPattern, Rule]]] = {}
        self._whole_prefixes: dict[str, Rule] = {}
        for rule, content in rules:
            self._exact.setdefault(content, rule)
            if content.endswith(":*"):
                self._whole_prefixes.setdefault(content[:-2], rule)
            pattern = CommandPattern.of(content)
            if not pattern.is_exact:
                self._by_first_word.setdefault(pattern.first_word, []).append((pattern, rule))

    def __bool__(self) -> bool:
        return bool(self._exact)

    def spelling_out(self, line: str, *, or_as_prefix: bool = False) -> Rule | None:
        """The rule that is this very text."""
        rule = self._exact.get(line)
        if rule and "*" in line and not CommandPattern.of(line).is_exact:
            rule = None
        if rule is None and or_as_prefix:
            return self._whole_prefixes.get(line)
        return rule

    def matching(self, texts: Iterable[str]) -> Rule | None:
        for text in texts:
            if rule := self._exact.get(text) or self.matching_by_pattern(text):
                return rule
        return None

    def matching_by_pattern(self, text: str) -> Rule | None:
        for first_word in (text.partition(" ")[0].partition("\t")[0], None):
            for pattern, rule in self._by_first_word.get(first_word, ()):
                if pattern.matches(text):
                    return rule
        return None
