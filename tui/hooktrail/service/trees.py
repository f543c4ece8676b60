"""Loads chains from the index, a branch at a time."""

from collections import defaultdict
from functools import cached_property, partial
from itertools import pairwise

from hooktrail.analysis.chain import Node, call_node, forest, path_to, starters, turn, walk
from hooktrail.claude.discover import declared_starter, is_subagent_file
from hooktrail.errors import InputError
from hooktrail.model.entry import TRACE, Entry
from hooktrail.model.events import Event, key_of
from hooktrail.model.session import Session
from hooktrail.service.filter import term
from hooktrail.service.history import History
from hooktrail.store import events as stored
from hooktrail.store.entries import Entries
from hooktrail.store.index import Index
from hooktrail.store.sessions import session
from hooktrail.store.tables import read_session, session_entries
from hooktrail.times import EARLIEST, LATEST, local

PART = 400  # entries in one branch; a longer turn is cut into parts


def session_node(one: Session) -> Node:
    return Node("session", f"session:{one.id}", one.heading, one.first_ms or one.last_ms)


def subagent_starters(index: Index, session_id: str) -> dict[str, str]:
    linking = stored.select(index, "INDEXED BY events_linking WHERE session_id = ? AND is_linking", session_id)
    paths = filter(is_subagent_file, stored.file_paths(index, session_id).values())
    found = starters(sorted(linking.values(), key=lambda event: event.ts_ms), dict(map(declared_starter, paths)))
    calls = {event.id for event in linking.values()}
    return {agent: call_id for agent, call_id in found.items() if call_id in calls}


def lineage(index: Index, session_id: str, anchor: int | None) -> list[Event]:
    """The event, the call that started its subagent, and so on up."""
    event = stored.by_anchor(index, session_id, anchor)
    started_by = subagent_starters(index, session_id) if event and event.agent else {}
    events = []
    while event:
        events.append(event)
        event = stored.by_anchor(index, session_id, key_of(started_by.pop(event.agent or "", "")))
    return events


class SessionTree:
    def __init__(self, history: History, one: Session) -> None:
        index = history.index
        self.index, self.id, self.entries = index, one.id, Entries(index)
        self.root = session_node(one)
        self.root.load = self._turns

    @cached_property
    def _starters(self) -> dict[str, str]:
        return subagent_starters(self.index, self.id)

    @cached_property
    def _agents(self) -> dict[str, int]:
        """When each subagent that made calls began to."""
        query = "SELECT agent, min(ts_ms) FROM events WHERE session_id = ? AND agent != '' AND kind = 'call' GROUP BY 1"
        return dict(self.index.all(query, self.id))

    def _branch(self, kind: str, key: str, text: str, agent: str, start: int, end: int) -> Node:
        return Node(kind, key, text, start, load=partial(self._period, agent, start, end), until_ms=end)

    def _turns(self) -> list[Node]:
        prompts = stored.select(
            self.index, f"WHERE session_id = ? AND kind = 'prompt' {stored.IN_ORDER}", self.id
        ).values()
        times = [*(prompt.ts_ms for prompt in prompts), LATEST]
        return self._period("", EARLIEST, times[0]) + [
            self._branch("prompt", f"prompt:{prompt.id}", prompt.text, "", *period)
            for prompt, period in zip(prompts, pairwise(times), strict=True)
        ]

    def _cuts(self, agent: str, start: int, end: int) -> list[int]:
        return read_session(self.index, self.id, lambda table: self._cuts_in(table, agent, start, end))

    def _cuts_in(self, table: str, agent: str, start: int, end: int) -> list[int]:
        source = "events WHERE agent = ?4 AND" if agent else f"{table} WHERE ?4 = '' AND"
        hop = (
            f"SELECT ts_ms FROM {source} session_id = ?1 AND ts_ms > ?2 AND ts_ms < ?3 ORDER BY ts_ms LIMIT 1 "
            f"OFFSET {PART}"
        )
        cuts = [start]
        while (cut := self.index.one(hop, self.id, cuts[-1], end, agent)) is not None:
            cuts.append(cut)
        return [*cuts, end]

    def _period(self, agent: str, start: int, end: int) -> list[Node]:
        if len(cuts := self._cuts(agent, start, end)) > 2:
            texts = ["from the start", *(f"from {local(cut)}" for cut in cuts[1:-1])]
            parts = zip(texts, pairwise(cuts), strict=True)
            return [self._branch("part", f"part:{agent}:{period[0]}", text, agent, *period) for text, period in parts]
        during = "session_id = ? AND ts_ms >= ? AND ts_ms < ?"
        events = stored.select(
            self.index, f"WHERE {during} AND agent = ? {stored.IN_ORDER}", self.id, start, end, agent
        )
        entries = self.entries.on_events(self.id, list(events))
        if not agent:
            entries += session_entries(
                self.index, self.id, ("ts_ms >= ? AND ts_ms < ? AND anchor IS NULL", [start, end])
            )
        subagents = defaultdict(list)
        for name, first_ms in self._agents.items() if events or not agent else ():
            call_id = self._starters.get(name, "")
            if name != agent and (call_id or (not agent and start <= first_ms < end)):
                node = self._branch("agent", f"agent:{name}", name, name, EARLIEST, LATEST)
                node.ts_ms = first_ms
                subagents[call_id].append(node)
        nodes = self._with_traces(turn(list(events.values()), entries, subagents), entries)
        return sorted(nodes + subagents[""], key=lambda node: node.ts_ms) if subagents[""] else nodes

    def _with_traces(self, nodes: list[Node], entries: list[Entry]) -> list[Node]:
        """Hangs each trace under the entry that it names as its parent."""
        if not self.entries.has_parents():
            return nodes
        linked = {node.key: node for node, _, _ in walk(forest(self.entries.chain(entries)), lambda _: True)}
        own = {entry.id for entry in entries}
        hung = {child.key for name in own for child in linked[name].children}
        nodes = [node for node in nodes if node.key not in hung]
        for node, _, _ in list(walk(nodes, lambda node: not node.load)):
            if node.entry and node.entry.id in own and all(child.key != node.entry.id for child in node.children):
                node.children += linked[node.entry.id].children
                node.flaw = linked[node.entry.id].flaw
        return nodes

    def path_to(self, entry: Entry) -> list[Node]:
        events = lineage(self.index, self.id, entry.anchor)
        agents = {event.agent for event in events if event.agent}
        times = [event.ts_ms for event in events] + [self._agents[name] for name in agents & self._agents.keys()] or [
            entry.ts_ms
        ]

        def may_hold(node: Node) -> bool:
            if node.kind in ("session", "agent"):
                return node.kind == "session" or node.text in agents
            return any(node.ts_ms <= ts_ms < node.until_ms for ts_ms in times)

        return path_to([self.root], lambda node: bool(node.entry and node.entry.id == entry.id), may_hold)


def linked_tree(history: History, seeds: list[Entry]) -> list[Node]:
    """The seeds with their ancestors and descendants. Calls are grouped by session, and their decisions by call."""
    index = history.index
    history.complete()
    top: list[Node] = []
    holders: dict[str, Node] = {}
    calls: dict[tuple[str, str], list[Node]] = defaultdict(list)
    for root in forest(Entries(index).chain(seeds)):
        entry = root.entry
        if entry and entry.event != TRACE and entry.tool_use_id and not root.flaw:
            calls[entry.session_id, entry.tool_use_id].append(root)
        else:
            top.append(root)
    for (session_id, _), roots in calls.items():
        if session_id not in holders and (one := session(index, session_id)):
            holders[session_id] = session_node(one)
            top.append(holders[session_id])
        node = call_node([root.entry for root in roots if root.entry])
        node.children = roots if node.children else roots[0].children
        (holders[session_id].children if session_id in holders else top).append(node)
    return sorted(top, key=lambda node: node.ts_ms)


def entity_tree(history: History, entity: str) -> list[Node]:
    index = history.index
    history.complete()
    if not (seeds := Entries(index).naming(term("entity", [entity]))):
        raise InputError(f"nothing names {entity}; entities look like issue:TRL-5 or file:src/cart.py")
    return linked_tree(history, seeds)


def tree_at(history: History, entry: Entry) -> tuple[list[Node], list[Node]]:
    """The tree that the entry belongs in, and the path to it there."""
    index = history.index
    history.complete()  # a trace in any session can hang under it
    one = session(index, entry.session_id)
    if one and entry.event != TRACE and not entry.parent_id:
        tree = SessionTree(history, one)
        return [tree.root], tree.path_to(entry)
    roots = linked_tree(history, [entry])
    return roots, path_to(roots, lambda node: node.key == entry.id, lambda _: True)


def branch_at(history: History, entry: Entry) -> list[Node]:
    """The entry's tree, cut down to the way there and the call or decision that holds it."""
    roots, path = tree_at(history, entry)
    if roots[0].kind == "session" and entry.event != TRACE:
        calls = [at for at, node in enumerate(path) if node.kind == "call" and not node.inferred]
        for parent, child in pairwise(path[: calls[-1] + 1] if calls else path):
            parent.children = [child]
    return roots
