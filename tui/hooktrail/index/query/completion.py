"""Completes the last word of a filter, with keys and with the values that recent entries have."""

from hooktrail.index.query.conditions import COLUMNS
from hooktrail.index.query.filter import CHOICES, KEYS, quoted
from hooktrail.index.query.queries import NEWEST_FIRST
from hooktrail.index.store import Index

_RECENT = f"(SELECT * FROM entries {NEWEST_FIRST} LIMIT 3000)"
_QUERIES = {
    **{key: f"SELECT {column} FROM {_RECENT} GROUP BY 1 ORDER BY count(*) DESC" for key, column in COLUMNS.items()},
    "agent": f"SELECT DISTINCT agent_id FROM {_RECENT}",
    "entity": f"SELECT DISTINCT value FROM {_RECENT}, json_each(refs_json)",
    "session": "SELECT substr(id, 1, 8) FROM sessions ORDER BY last_ms DESC LIMIT 200",
    "project": "SELECT project FROM sessions GROUP BY 1 ORDER BY max(last_ms) DESC LIMIT 200",
}


def _values(index: Index, key: str) -> list[str]:
    if key in ("since", "until"):
        return ["1h", "1d", "7d", "today", "yesterday"]
    if key in CHOICES or key not in _QUERIES:
        return list(CHOICES.get(key, ()))
    found = (value for (value,) in index.all(_QUERIES[key]) if value and len(value) < 200 and value.isprintable())
    return [quoted(value.rpartition("/")[2] if key == "project" else value) for value in found]


def completions(index: Index, text: str) -> tuple[str, list[str]]:
    """The part of the text that stays, and the words that could follow it."""
    word = text.rpartition(" ")[2].removeprefix("-")
    key, has_key, values = word.partition(":")
    typed = values.rpartition(",")[2] if has_key else word
    options = _values(index, key.lower()) if has_key else [f"{key}:" for key in KEYS]
    return text[: len(text) - len(typed)], [option for option in options if option.lower().startswith(typed.lower())]
