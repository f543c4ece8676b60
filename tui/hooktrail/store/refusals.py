"""Who refused which call. A hook's refusal may be known from the ledger alone, so the entries are asked."""

from hooktrail.model.enums import Cause, Decider
from hooktrail.store.index import Index
from hooktrail.store.schema import IS_PROBLEM

_REFUSERS = (Decider.USER, Decider.RULE, Decider.HOOK, Decider.CLASSIFIER)


def refusers_by_call(index: Index) -> dict[str, Decider]:
    """By the call's id. A call that only lacked somebody to ask, or a classifier, was not refused."""
    query = f"""SELECT tool_use_id, blocked_by FROM entries INDEXED BY entries_problems
        WHERE {IS_PROBLEM} AND tool_use_id IS NOT NULL AND blocked_by IN (?, ?, ?, ?) AND cause IS NOT ?"""
    rows = index.all(query, *_REFUSERS, Cause.CLASSIFIER_UNAVAILABLE)
    return {call_id: Decider(blocked_by) for call_id, blocked_by in rows}
