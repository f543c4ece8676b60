"""The library's traces: decisions that an agent or a person records, with a rationale, entities and a parent."""

import asyncio
import getpass
import json
from collections.abc import Callable, Iterable
from datetime import date
from typing import TypeVar

from hooktrail.clock import now_ms
from hooktrail.errors import InputError, LedgerError
from hooktrail.ledger.log import DecisionLog
from hooktrail.ledger.records import Decision
from hooktrail.model.entry import OURS, TRACE, Entry
from hooktrail.model.sources import Sources
from hooktrail.service.entries import find_entry
from hooktrail.service.filter import from_options, limit_for
from hooktrail.service.history import ask
from hooktrail.service.sources import locate
from hooktrail.store.database import Database
from hooktrail.store.entries import LedgerEntries
from hooktrail.text import well_formed

T = TypeVar("T")


async def _ask(log: DecisionLog, query: Callable[[LedgerEntries], T]) -> T:
    def run() -> T:
        with Database(log.path) as db, db.ledger() as is_there:
            if not is_there:
                raise LedgerError(f"the ledger {log.path} is gone")
            return query(LedgerEntries(db))

    return await asyncio.to_thread(run)


async def _parent(log: DecisionLog, typed: str, sources: Sources | None) -> str:
    """The parent's full id. An entry that was read from a transcript is known only to the index."""

    try:
        if not typed.strip().lower().removeprefix("decision:").startswith("t"):
            return (await _ask(log, lambda entries: entries.find(typed))).id
        return (
            await asyncio.to_thread(ask, sources or locate(log.path), lambda history: find_entry(history, typed))
        ).id
    except InputError as error:
        raise InputError(f"unknown parent: {error}") from None


def _checked(name: str, value: object) -> object:
    try:
        json.dumps(value, allow_nan=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise InputError(f"{name} is not valid JSON: {error}") from None
    return value


def trace_decision(
    ts_ms: int,
    tool_name: str,
    input: object,
    output: object,
    rationale: str | None,
    entity_refs: Iterable[str],
    parent_id: str | None,
    agent_id: str,
    session_id: str,
) -> Decision:
    """A trace's ledger row. With no digest, it is never lost to the UNIQUE key."""
    refs = [entity_refs] if isinstance(entity_refs, str) else list(entity_refs or ())
    if not all(isinstance(text, str) and text.strip() for text in (tool_name, *refs)):
        raise InputError("the tool's name and each entity ref must be text, and not empty")
    detail = {
        "input": _checked("input", input),
        "output": _checked("output", output),
        "rationale": rationale and well_formed(rationale),
        "entity_refs": list(dict.fromkeys(well_formed(ref.strip()) for ref in refs)),
        "parent_id": parent_id,
        "agent_id": well_formed(agent_id),
    }
    return Decision(
        ts_ms, well_formed(session_id), OURS, "trace", "", TRACE, "note", well_formed(tool_name), detail=detail
    )


async def store(log: DecisionLog, trace: Decision) -> Entry:
    row_id = await log.insert(trace)
    return await _ask(log, lambda entries: entries.find(f"d{row_id}"))


async def record_decision(
    log: DecisionLog,
    *,
    tool_name: str,
    input: object = None,
    output: object = None,
    rationale: str | None = None,
    entity_refs: Iterable[str] = (),
    parent_id: str | None = None,
    agent_id: str | None = None,
    session_id: str | None = None,
    sources: Sources | None = None,
) -> Entry:
    """Stores a trace and returns it. Raises ValueError, and stores nothing, for an unknown parent or a bad value."""
    parent = await _parent(log, parent_id, sources) if parent_id else None
    who = (agent_id or getpass.getuser(), session_id or "traces")
    return await store(log, trace_decision(now_ms(), tool_name, input, output, rationale, entity_refs, parent, *who))


async def query_decisions(
    log: DecisionLog,
    *,
    tool: str | None = None,
    entity: str | None = None,
    agent_id: str | None = None,
    since: str | date | None = None,
    until: str | date | None = None,
    limit: int | None = None,
) -> list[Entry]:
    """The newest matching rows of this log, oldest first: 100 of them, or an entity's whole chain. 0 is no limit."""
    start, end = (moment.isoformat() if isinstance(moment, date) else moment for moment in (since, until))
    terms = from_options(tool=tool, entity=entity, agent=agent_id, since=start, until=end)
    count = limit_for(terms, limit)
    return await _ask(log, lambda entries: entries.newest(terms, count))
