"""The MCP server: an agent records its rationale, and asks why it was blocked. Answers are bounded and masked."""

import asyncio
import getpass
from collections.abc import Callable
from itertools import accumulate, islice
from typing import Annotated, Any, TypeVar

import msgspec
from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel, Field

from hooktrail import __version__
from hooktrail.analysis.chain import parents_first
from hooktrail.clock import now_ms, parse_time
from hooktrail.errors import HooktrailError, InputError
from hooktrail.ledger.log import DecisionLog
from hooktrail.masking import mask
from hooktrail.model.entry import TRACE, Entry
from hooktrail.model.events import key_of
from hooktrail.model.filter import AMONG_SESSIONS, Term
from hooktrail.model.ids import is_entry_id
from hooktrail.model.sources import Sources
from hooktrail.present.report import masked_value
from hooktrail.service import traces
from hooktrail.service.entries import find_entry, newest_entries
from hooktrail.service.filter import from_options, parse
from hooktrail.service.health import checkup, with_beats_only
from hooktrail.service.history import History, ask
from hooktrail.service.sessions import sessions
from hooktrail.service.trees import branch_at, entity_tree

T = TypeVar("T")
MAX_ITEMS, MAX_TEXT, MAX_ANSWER = 200, 1000, 60_000  # the last two are characters
Limit = Annotated[int, Field(ge=1, le=MAX_ITEMS)]
Time = Annotated[str | None, Field(description="ISO 8601, or an age such as 2h or 7d")]
_READ_ONLY = ToolAnnotations(read_only_hint=True)


class EntryOut(BaseModel):
    id: str
    created_at: str
    session_id: str
    kind: str
    event: str
    action: str
    summary: str
    source_file: str | None = None
    tool_name: str | None = None
    tool_use_id: str | None = None
    message: str | None = None
    outcome: str | None = None
    blocked_by: str | None = None
    hook_status: str | None = None
    agent_id: str | None = None
    parent_id: str | None = None
    rationale: str | None = None
    entity_refs: list[str] = []
    input: str | None = None
    output: str | None = None


class EntriesOut(BaseModel):
    entries: list[EntryOut]
    truncated: bool


class FindingOut(BaseModel):
    finding: str
    session_id: str | None
    event: str | None
    hook: str | None
    message: str
    fix: str
    decision_ids: list[str]


class FindingsOut(BaseModel):
    findings: list[FindingOut]
    truncated: bool


def _masked(value: object) -> Any:
    return masked_value(value, limit=MAX_TEXT)


def _out(entry: Entry) -> EntryOut:
    fields = {name: getattr(entry, name) for name in EntryOut.model_fields if name not in ("input", "output")}
    detail = entry.detail if entry.event == TRACE else {}
    bodies: dict[str, Any] = {
        name: msgspec.json.encode(_masked(detail[name])).decode()[:MAX_TEXT]
        for name in ("input", "output")
        if detail.get(name) is not None
    }
    return EntryOut(**{name: _masked(value) for name, value in fields.items()}, **bodies)


def _fitting(items: list[Any]) -> int:
    """How many of the items fit in an answer."""
    sizes = accumulate(len(item.model_dump_json()) for item in items)
    return sum(size <= MAX_ANSWER for size in sizes)


class Scope:
    """The sessions that the server may read. Traces that it records go to a session of the project's own."""

    def __init__(self, sources: Sources, project: str, is_everything: bool) -> None:
        self.sources, self.project, self.is_everything = sources, project, is_everything
        self.trace_session = f"traces-{key_of(project):014x}"

    def sessions(self, history: History) -> set[str] | None:
        """None for all. `traces` belongs to no project, and is shared."""
        if self.is_everything:
            return None
        own = {one.id for one in sessions(history) if one.project == self.project or self._is_inside(one.project)}
        return own | {self.trace_session, "traces"}

    def _is_inside(self, project: str) -> bool:
        return project.startswith(self.project + "/.claude/worktrees/")

    async def read(self, query: Callable[[History, set[str] | None], T]) -> T:
        def run(history: History) -> T:
            return query(history, self.sessions(history))

        try:
            return await asyncio.to_thread(ask, self.sources, run)
        except HooktrailError as error:
            raise ToolError(mask(str(error))) from None


def _find(history: History, allowed: set[str] | None, typed: str) -> Entry:
    entry = find_entry(history, typed)
    if allowed is not None and entry.session_id not in allowed:
        raise InputError(f"there is no entry {typed} in this project")
    return entry


def _parent(history: History, allowed: set[str] | None, typed: str) -> str:
    try:
        return _find(history, allowed, typed).id
    except InputError as error:
        raise InputError(f"unknown parent: {error}") from None


def build(scope: Scope) -> MCPServer[Any]:
    server: MCPServer[Any] = MCPServer("hooktrail", version=__version__, log_level="WARNING")

    @server.tool()
    async def record_decision(
        tool_name: Annotated[str, Field(description="What was done, such as issue_create", max_length=200)],
        rationale: Annotated[str | None, Field(description="Why", max_length=20_000)] = None,
        entity_refs: Annotated[
            list[str] | None, Field(description="Such as issue:TRL-5 or file:src/cart.py", max_length=50)
        ] = None,
        parent_id: Annotated[str | None, Field(description="The id of the decision that led to this one")] = None,
        input: dict[str, Any] | None = None,
        output: dict[str, Any] | None = None,
        agent_id: str | None = None,
    ) -> EntryOut:
        """Store a decision and the reason for it, so that it can be traced later."""
        parent = await scope.read(lambda history, allowed: _parent(history, allowed, parent_id)) if parent_id else None
        trace = (
            tool_name,
            input,
            output,
            rationale,
            entity_refs or (),
            parent,
            agent_id or getpass.getuser(),
            scope.trace_session,
        )
        try:
            async with await DecisionLog.open(scope.sources.ledger) as log:
                return _out(await traces.store(log, traces.trace_decision(now_ms(), *trace)))
        except HooktrailError as error:
            raise ToolError(mask(str(error))) from None

    @server.tool(annotations=_READ_ONLY)
    async def query_decisions(
        filter: Annotated[str, Field(description='Such as: outcome:blocked by:hook "force push"')] = "",
        tool: Annotated[str | None, Field(description="A tool's name, or a glob")] = None,
        entity: str | None = None,
        agent_id: str | None = None,
        since: Time = None,
        until: Time = None,
        limit: Limit = 20,
    ) -> EntriesOut:
        """The newest decisions of hooks, rules, the user and agents, oldest first.

        To learn why a call was blocked, use the filter outcome:blocked.
        """

        def query(history: History, allowed: set[str] | None) -> EntriesOut:
            terms = parse(filter) + from_options(tool=tool, entity=entity, agent=agent_id, since=since, until=until)
            if allowed is not None:
                terms += (Term(AMONG_SESSIONS, tuple(allowed)),)
            found = newest_entries(history, terms, limit + 1)[::-1]
            shown = list(map(_out, found[:limit]))
            shown = shown[: _fitting(shown)]
            return EntriesOut(entries=shown[::-1], truncated=len(shown) < len(found))

        return await scope.read(query)

    @server.tool(annotations=_READ_ONLY)
    async def decision_chain(
        target: Annotated[str, Field(description="An entity such as issue:TRL-5, or a decision's id")],
        limit: Limit = 50,
    ) -> EntriesOut:
        """An entity's or a decision's chain, parents first. For a blocked call it holds the retries."""

        def query(history: History, allowed: set[str] | None) -> EntriesOut:
            try:
                roots = (
                    branch_at(history, _find(history, allowed, target))
                    if is_entry_id(target)
                    else entity_tree(history, target)
                )
            except InputError:
                if is_entry_id(target):
                    raise
                roots = []
            visible = (entry for entry in parents_first(roots) if allowed is None or entry.session_id in allowed)
            found = list(map(_out, islice(visible, limit + 1)))
            shown = found[: _fitting(found[:limit])]
            return EntriesOut(entries=shown, truncated=len(shown) < len(found))

        return await scope.read(query)

    @server.tool(annotations=_READ_ONLY)
    async def doctor(since: Time = "7d") -> FindingsOut:
        """Find hooks that are silent, dead, crashing, slow or miswired, each with a suggested fix."""

        def query(history: History, allowed: set[str] | None) -> FindingsOut:
            recent = with_beats_only(history, since=parse_time(since or "7d"))
            findings = checkup(
                history, [one for one in recent if allowed is None or one.id in allowed], scope.project
            ).findings
            shown = [FindingOut(**_masked(msgspec.to_builtins(finding))) for finding in findings[:MAX_ITEMS]]
            shown = shown[: _fitting(shown)]
            return FindingsOut(findings=shown, truncated=len(shown) < len(findings))

        return await scope.read(query)

    return server


def serve(sources: Sources, project: str, is_everything: bool) -> None:
    build(Scope(sources, project, is_everything)).run("stdio")
