"""What a viewer is told as the index changes, and how it learns what to read again."""

from hooktrail.store.index import Index
from hooktrail.times import EARLIEST


def current_rev(index: Index) -> int:
    return index.one("SELECT max(rev) FROM changes") or 0


def changes_since(index: Index, rev: int) -> tuple[int, dict[str | None, int]]:
    """The current revision, and the time from which each changed session differs. None stands for every session."""
    rows = index.all("SELECT session_id, min(ts_ms), min(rev), max(rev) FROM changes WHERE rev > ? GROUP BY 1", rev)
    if not rows:
        now = current_rev(index)
        return (rev, {}) if now >= rev else (now, {None: EARLIEST})
    is_gapless = min(row[2] for row in rows) == rev + 1
    return max(row[3] for row in rows), {row[0]: row[1] for row in rows} if is_gapless else {None: EARLIEST}
