"""Questions about what is left only in the archive."""

from hooktrail.model.archive import ArchivedRule, is_archived
from hooktrail.model.events import Event
from hooktrail.service.history import History
from hooktrail.store.archive import read_archived


def archived_rule(history: History, event: Event) -> ArchivedRule | None:
    """The rule that decided an archived call, as it was known when the call was archived."""
    found = read_archived(history.index, [event.place.offset]) if is_archived(event) else {}
    return next((archived.rule for archived in found.values()), None)
