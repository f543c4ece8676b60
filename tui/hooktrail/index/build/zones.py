"""Lets a search skip most of a long history: for each stretch of entries, the distinct words in it.

Zones are made after everything else, and a change drops those that it could touch. What has no zone is simply read.
"""

import re

from hooktrail.index.changes import current_rev
from hooktrail.index.query.conditions import COLUMNS, glob_match, joined
from hooktrail.index.query.filter import TEXT, Filter
from hooktrail.index.store import Index
from hooktrail.times import EARLIEST, LATEST

ZONE_ROWS = 25_000
Period = tuple[int, int]  # from the first millisecond to the last
ALWAYS = [(EARLIEST, LATEST)]

_TEXTS = ("summary", "nullif(message, summary)", "rationale")
_WORDS = ", ".join(
    [
        *(f"group_concat({text}, ' ')" for text in _TEXTS),
        *(f"group_concat(DISTINCT {name} || ' ')" for name in COLUMNS.values()),
    ]
)


def next_zone(index: Index) -> Period | None:
    """None where too few entries are left for one."""
    start = index.one("SELECT coalesce(max(end_ms) + 1, ?) FROM zones", EARLIEST)
    end = index.one(f"SELECT ts_ms FROM entries WHERE ts_ms >= ? ORDER BY ts_ms LIMIT 1 OFFSET {ZONE_ROWS}", start)
    return None if end in (None, LATEST) else (start, end)


def add_zone(index: Index) -> bool:
    """Returns whether it did."""
    with index.reading():
        if (zone := next_zone(index)) is None:
            return False
        rev, (start, end) = current_rev(index), zone
        (texts,) = index.all(f"SELECT {_WORDS} FROM entries WHERE ts_ms BETWEEN ? AND ?", start, end)
    words = " ".join({word for text in texts if text for word in text.replace("\0", " ").split(" ")})
    with index.writing():
        if index.one("SELECT 1 FROM changes WHERE rev > ? AND ts_ms <= ?", rev, end):
            return False
        index.insert("zones", [(end, start, words)])
    return True


def periods(index: Index, terms: Filter) -> list[Period]:
    """When a match could lie, oldest first."""
    needed = [
        joined(
            "OR",
            [
                joined("AND", [glob_match("words", f"*{part}*") for part in re.findall(r"[^ *?]+", value)[:4]])
                for value in term.values
            ],
        )
        for term in terms
        if not term.is_negated and (term.key == TEXT or term.key in COLUMNS)
    ]
    if not needed:
        return ALWAYS
    sql, bound = joined("AND", needed)
    found, start = [], EARLIEST
    for first, last in index.all(f"SELECT start_ms, end_ms FROM zones WHERE NOT {sql} ORDER BY end_ms", *bound):
        found += [(start, first - 1)] * (start < first)
        start = last + 1
    return [*found, (start, LATEST)]
