"""Times as people type and read them. Inside, a time is milliseconds since the epoch."""

import re
import time
from datetime import UTC, date, datetime, timedelta

from hooktrail.errors import InputError

SECOND, MINUTE, HOUR, DAY = 1000, 60_000, 3_600_000, 86_400_000
EARLIEST, LATEST = -(2**63), 2**63 - 1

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


def _moment(ts_ms: int) -> datetime:
    """Other writers' clocks can be anything; the calendar ends with the year 9999."""
    return datetime.fromtimestamp(min(max(ts_ms, 0), 253_402_000_000_000) / 1000, UTC)


def iso(ts_ms: int) -> str:
    return _moment(ts_ms).isoformat(timespec="milliseconds").replace("+00:00", "Z")


def local(ts_ms: int, pattern: str = "%Y-%m-%d %H:%M:%S") -> str:
    return _moment(ts_ms).astimezone().strftime(pattern)


def span(ms: float) -> str:
    """A length of time in the unit that suits it."""
    if ms < SECOND:
        return f"{ms:.0f} ms"
    if ms < MINUTE:
        return f"{ms / SECOND:.{int(ms < 10 * SECOND)}f} s"
    if ms < HOUR:
        return f"{ms // MINUTE:.0f} min"
    return f"{ms // HOUR:.0f} h" if ms < 2 * DAY else f"{ms // DAY:.0f} d"


def age(ts_ms: int) -> str:
    passed = now_ms() - ts_ms
    if passed < -MINUTE:
        return "future"
    return "now" if passed < MINUTE else span(passed)
