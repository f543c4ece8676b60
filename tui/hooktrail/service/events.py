"""Questions about a transcript's events."""

from collections.abc import Iterable

from hooktrail.claude.bodies import body_of
from hooktrail.model.events import Body, Event
from hooktrail.service.history import History
from hooktrail.store import events as stored


def events_at(history: History, session_id: str, anchors: Iterable[int]) -> dict[int, Event]:
    return stored.by_anchors(history.index, session_id, anchors)


def read_body(history: History, session_id: str, event: Event) -> Body:
    """The full text, input and output, from the transcript."""
    return body_of(event, stored.file_paths(history.index, session_id))
