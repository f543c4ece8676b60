"""Finds what a typed id names."""

from contextlib import suppress

from hooktrail.errors import InputError
from hooktrail.model.entry import Entry
from hooktrail.model.ids import is_entry_id
from hooktrail.model.session import Session
from hooktrail.service.entries import find_entry
from hooktrail.service.history import History
from hooktrail.service.sessions import find_session


def entry_or_session(history: History, typed: str) -> Entry | Session:
    """`d42` can start a session's id too. The entry wins; `session:d42` names the session."""
    if not is_entry_id(typed):
        return find_session(history, typed)
    try:
        return find_entry(history, typed)
    except InputError:
        with suppress(InputError):
            return find_session(history, typed)
        raise
