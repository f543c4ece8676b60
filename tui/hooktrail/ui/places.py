"""Places that one view can send the user to in another."""

from typing import NamedTuple

from hooktrail.model.entry import Entry
from hooktrail.model.hooks import HookId
from hooktrail.model.positions import Position


class StreamPlace(NamedTuple):
    session_id: str | None  # None for all sessions
    filter: str = ""
    hides_plain: bool = False
    position: Position | None = None  # None follows the tail


class EntityPlace(NamedTuple):
    """The chain of a file, a command or whatever else entries refer to."""

    entity: str


class ReplayPlace(NamedTuple):
    """A hook to run again, with its latest entry."""

    hook: HookId | None
    entry: Entry | None
