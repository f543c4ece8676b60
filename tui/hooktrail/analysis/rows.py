"""Which entries share a row of the stream."""

from collections import defaultdict

from hooktrail.model.entry import TRACE, Entry


def join_rows(entries: list[Entry]) -> None:
    """Takes one event's entries. Those about its call make one row, as do the others of each hook event."""
    rows: dict[str | None, list[Entry]] = defaultdict(list)
    for entry in entries:
        if entry.event != TRACE:
            rows[None if entry.tool_use_id else entry.event].append(entry)
    for row in rows.values():
        if len(row) > 1:
            first = min(row, key=lambda entry: entry.position)
            for entry in row:
                entry.lead_seq = first.seq
