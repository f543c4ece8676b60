"""A row of the stream."""

from msgspec import Struct

from hooktrail.model.entry import Entry
from hooktrail.model.events import Event
from hooktrail.model.positions import Position


class StreamRow(Struct, frozen=True):
    """A call with all its entries, the hooks that ran for something else, or a prompt."""

    position: Position
    session_id: str
    entries: list[Entry] = []  # oldest first; none for a prompt
    prompt: Event | None = None
    attempt: int = 1  # more than 1 for a blocked call that tries an earlier blocked one again
