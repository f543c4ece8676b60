"""The filter language: text in, terms out."""

import re
from collections.abc import Iterable

from msgspec import Struct

from hooktrail.errors import InputError
from hooktrail.ledger.records import ACTIONS
from hooktrail.text import well_formed
from hooktrail.times import EARLIEST, LATEST, parse_time
from hooktrail.trail.entry import DECIDERS, FAULTS, GRADES, OUTCOMES

MAX_CHARS, MAX_VALUES = 4000, 100
TEXT = "text"
KEYS = (
    "action", "outcome", "by", "tool", "kind", "event", "status", "source",
    "session", "project", "agent", "entity", "attribution", "is", "since", "until",
)  # fmt: skip
CHOICES = {
    "action": ACTIONS,
    "outcome": OUTCOMES,
    "by": DECIDERS,
    "status": ("ok", *FAULTS),
    "attribution": GRADES,
    "is": ("problem", "plain"),
}

_TOKEN = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|[^\s"])+|\"""", re.DOTALL)
_KEYED = re.compile(r"([A-Za-z_]+):(?!//)(.*)", re.DOTALL)
_VALUE = re.compile(r"""(?:"(?:[^"\\]|\\.)*"|[^,"])+""", re.DOTALL)
_QUOTED = re.compile(r'"((?:[^"\\]|\\.)*)"', re.DOTALL)


class FilterError(InputError):
    """A filter that cannot be read."""


class Term(Struct, frozen=True):
    """Holds for an entry whose `key` matches any of the values. A time is in milliseconds."""

    key: str
    values: tuple[str, ...]
    is_negated: bool = False


Filter = tuple[Term, ...]


def quoted(value: str) -> str:
    """The value as it must be typed."""
    return value if re.fullmatch(r'[^\s",]+', value) else '"' + re.sub(r'(["\\])', r"\\\1", value) + '"'


def _unquoted(value: str) -> str:
    return _QUOTED.sub(lambda found: re.sub(r'\\(["\\])', r"\1", found[1]), value)


def _hint(typed: str, known: Iterable[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(typed, list(known), 1)
    return f"did you mean {close[0]}?" if close else f"use one of {', '.join(known)}"


def term(key: str, values: Iterable[str], is_negated: bool = False) -> Term:
    """A checked term."""
    checked = [well_formed(value) for value in values]
    if not checked or not all(checked):
        raise FilterError(f"{key}: needs a value" + (f": {', '.join(CHOICES[key])}" if key in CHOICES else ""))
    if any("\0" in value or len(value) > MAX_CHARS for value in checked):
        raise FilterError(f"a value cannot hold a NUL or be over {MAX_CHARS} characters long")
    if key in ("since", "until"):
        if len(checked) > 1:
            raise FilterError(f"{key}: takes one time")
        try:
            checked = [str(parse_time(checked[0], end=key == "until"))]
        except InputError as error:
            raise FilterError(f"{key}: {error}") from None
    elif key in CHOICES:
        checked = [value.lower().replace("-", "_") for value in checked]
        for value in checked:
            if value not in CHOICES[key] and (key == "is" or not {"*", "?"} & set(value)):
                raise FilterError(f"{key}: has no value {value!r}; {_hint(value, CHOICES[key])}")
    return Term(key, tuple(checked), is_negated)


def _term_of(token: str) -> Term | None:
    if token == '"':
        raise FilterError('a quote is not closed; to search for one, write "\\""')
    is_negated = len(token) > 1 and token[0] == "-" and token[1] != "-"  # `--force` is a word
    token = token[is_negated:]
    if not (keyed := _KEYED.fullmatch(token)):
        words = [word for word in map(_unquoted, _VALUE.findall(token) or [token]) if word]
        return term(TEXT, words, is_negated) if words else None
    if (key := keyed[1].lower()) not in KEYS:
        raise FilterError(f"there is no key {keyed[1]!r}; {_hint(key, KEYS)} (to search for the text, quote it)")
    return term(key, map(_unquoted, _VALUE.findall(keyed[2])), is_negated)


def parse(text: str) -> Filter:
    if len(text) > MAX_CHARS:
        raise FilterError(f"a filter can be at most {MAX_CHARS} characters long")
    terms = tuple(filter(None, map(_term_of, _TOKEN.findall(text.replace("“", '"').replace("”", '"')))))
    if sum(len(one.values) for one in terms) > MAX_VALUES:
        raise FilterError(f"a filter can hold at most {MAX_VALUES} values")
    return terms


def from_words(words: Iterable[str]) -> Filter:
    """A filter from a command line. The shell has taken the quotes off a phrase, but a whole filter can be one word."""
    typed = []
    for word in words:
        tokens = [token.removeprefix("-") for token in word.split()]
        keys = [keyed[1].lower() if (keyed := _KEYED.match(token)) else "" for token in tokens]
        if len(tokens) > 1 and '"' not in word and not any(key in KEYS for key in keys):
            word = quoted(word)
        elif len(tokens) > 1 and '"' not in word and keys[0] in ("since", "until", "entity", "kind", "project"):
            is_one_value = not any(key in KEYS for key in keys[1:])
            word = "{}:{}".format(word.split(":", 1)[0], quoted(word.split(":", 1)[1])) if is_one_value else word
        typed.append(word)
    return parse(" ".join(typed))


def from_options(**options: str | None) -> Filter:
    """A filter from named values, each taken whole."""
    return tuple(term(key, [value]) for key, value in options.items() if value is not None)


def has_key(terms: Filter, key: str) -> bool:
    return any(one.key == key and not one.is_negated for one in terms)


def earliest(terms: Filter) -> int:
    """No entry before this time can match."""
    return max((int(one.values[0]) for one in terms if one.key == "since" and not one.is_negated), default=EARLIEST)


def latest(terms: Filter) -> int:
    return min((int(one.values[0]) for one in terms if one.key == "until" and not one.is_negated), default=LATEST)
