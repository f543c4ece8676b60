"""Counts in words."""

from hooktrail.text import plural


def times(count: int) -> str:
    return "once" if count == 1 else plural(count, "time")
