"""The present, and times that people type, which are often counted from it."""

import re
import time
from datetime import date, datetime, timedelta

from hooktrail.errors import InputError
from hooktrail.times import DAY, HOUR, MINUTE, SECOND, span

_UNITS = {
    name: length
    for length, names in {
        1: "ms",
        SECOND: "s sec secs second seconds",
        MINUTE: "m min mins minute minutes",
        HOUR: "h hr hrs hour hours",
        DAY: "d day days",
        7 * DAY: "w wk week weeks",
    }.items()
    for name in names.split()
}
_AMOUNT = r"\s*([0-9]{1,12}(?:\.[0-9]+)?)\s*([a-z]+)"


def now_ms() -> int:
    return int(time.time() * 1000)


def _duration(text: str) -> int | None:
    if not re.fullmatch(f"(?:{_AMOUNT})+", text):
        return None
    amounts = re.findall(_AMOUNT, text)
    if any(unit not in _UNITS for _, unit in amounts):
        return None
    return min(round(sum(float(number) * _UNITS[unit] for number, unit in amounts)), 2**60)


def parse_duration(text: str) -> int:
    """Reads `90s`, `1h30m` or `2 days`. A bare number is milliseconds, as in the library's `window_ms`."""
    typed = text.strip().lower()
    length = _duration(typed + "ms" if typed.isdecimal() else typed)
    if length is None:
        raise InputError(f"{text!r} is not a duration: try 500ms, 30s, 5m, 2h or 7d")
    return length


def parse_time(text: str, *, end: bool = False) -> int:
    """Reads an ISO 8601 time (local unless it has a zone), an age, `today` or `yesterday`.

    A whole day stands for its first moment, or with `end` for its last.
    """
    typed = text.strip().lower()
    if (age := 0 if typed == "now" else _duration(typed.removesuffix(" ago"))) is not None:
        return now_ms() - age
    if typed in ("today", "yesterday"):
        typed = (date.today() - timedelta(days=typed == "yesterday")).isoformat()
    if day := re.match(r"(\d{4})[-/.](\d\d?)[-/.](\d\d?)(?!\d)", typed):
        typed = f"{day[1]}-{day[2]:0>2}-{day[3]:0>2}{typed[day.end() :]}"
    try:
        moment = datetime.fromisoformat(typed.upper())
        if end and len(typed) <= len("2026-04-01"):
            return round((moment + timedelta(days=1)).timestamp() * 1000) - 1
        return round(moment.timestamp() * 1000)
    except (ValueError, OverflowError, OSError) as error:
        if re.match(r"\d\d?[-/.]\d\d?[-/.]\d+$", typed):
            raise InputError(f"{text!r} could be day first or month first: write it as 2026-04-01") from None
        cause = f" ({error})" if day and "isoformat" not in str(error) else ""
        raise InputError(f"{text!r} is not a time{cause}: try 2026-04-01, 2026-04-01T14:30, 2h, 7d or today") from None


def age(ts_ms: int) -> str:
    passed = now_ms() - ts_ms
    if passed < -MINUTE:
        return "future"
    return "now" if passed < MINUTE else span(passed)
