"""Gathers what a bug report tells."""

from hooktrail.model.entry import Entry
from hooktrail.model.explanation import BugReport
from hooktrail.model.session import Session
from hooktrail.service.entries import newest_entries
from hooktrail.service.explain import explain
from hooktrail.service.filter import term
from hooktrail.service.health import checkup
from hooktrail.service.history import History

MAX_PROBLEMS = 20


def gather(history: History, session: Session | None, entry: Entry | None = None) -> BugReport:
    """On one entry, or else on the session's latest problems."""
    entries = [entry] if entry else []
    if session and not entry:
        entries = newest_entries(history, (term("session", [session.id]), term("is", ["problem"])), MAX_PROBLEMS + 1)
    return BugReport(
        session=session,
        explanations=[explain(history, one) for one in entries[-MAX_PROBLEMS:]],
        is_cut=len(entries) > MAX_PROBLEMS,
        findings=checkup(history, [session]).findings if session else [],
    )
