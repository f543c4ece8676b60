"""Reads what a session's turns are made of."""

from hooktrail.model.entry import Entry
from hooktrail.model.events import Event
from hooktrail.store.events import IN_ORDER, select
from hooktrail.store.index import Index
from hooktrail.store.tables import session_entries


def own_events_and_entries(index: Index, session_id: str) -> tuple[dict[int, Event], list[Entry]]:
    """Oldest first, less those that a fork copied from another session."""
    events = select(index, f"WHERE session_id = ? AND made_in IS NULL {IN_ORDER}", session_id)
    return events, session_entries(index, session_id, ("made_in IS NULL", []))
