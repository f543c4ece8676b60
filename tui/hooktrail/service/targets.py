"""Finds what a typed id names."""

from contextlib import suppress

from hooktrail.errors import InputError
from hooktrail.model.entry import Entry, id_for_key
from hooktrail.model.events import key_of
from hooktrail.model.ids import is_entry_id
from hooktrail.model.session import Session
from hooktrail.service.entries import find_entry
from hooktrail.service.history import History
from hooktrail.service.sessions import find_session
from hooktrail.text import well_formed


def _verdict_on_call(history: History, call_id: str) -> Entry:
    return find_entry(history, id_for_key(key_of(well_formed(call_id.strip()))))


def named_entry(history: History, typed: str) -> Entry:
    """By its own id, or by its call's, which is the one that hooks and their logs know."""
    if not is_entry_id(typed):
        with suppress(InputError):
            return _verdict_on_call(history, typed)
    return find_entry(history, typed)


def entry_or_session(history: History, typed: str) -> Entry | Session:
    """`d42` can start a session's id too. The entry wins; `session:d42` names the session."""
    if is_entry_id(typed):
        try:
            return find_entry(history, typed)
        except InputError:
            with suppress(InputError):
                return find_session(history, typed)
            raise
    try:
        return find_session(history, typed)
    except InputError:
        with suppress(InputError):
            return _verdict_on_call(history, typed)
        raise
